package live

import (
	"fmt"
	"strings"
)

func templates(texts ...string) files { return files{"templates/all.yaml": strings.Join(texts, "\n")} }

// object returns an object of the core group, or of the API that its kind is prefixed with.
func object(kind, metadata, rest string) string {
	apiVersion := "v1"
	if at := strings.LastIndexByte(kind, '/'); at >= 0 {
		apiVersion, kind = kind[:at], kind[at+1:]
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", apiVersion, kind, metadata, rest)
}

const (
	podSpec   = `containers: [{name: main, image: "example.org/app:1"}]`
	claimSpec = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	// clientSide installs as Helm 3 does.
	clientSide = "h install app ./1.0.0 --server-side=false"
)

var filler = object("ConfigMap", "name: filler", "")

func statefulSet(app, claim string, spec ...string) string {
	return object("apps/v1/StatefulSet", "name: db", fmt.Sprintf(`spec:
  selector: {matchLabels: {app: %s}}
  template: {metadata: {labels: {app: %[1]s}}, spec: {%s}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {%s}}]
  %s`, app, podSpec, claim, strings.Join(spec, "\n  ")))
}

func job(argument string) string {
	return object("batch/v1/Job", "name: migrate",
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: app, args: ["+argument+"]}]}}}")
}

func binding(role string) string {
	return object("rbac.authorization.k8s.io/v1/RoleBinding", "name: app",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "+role+"}")
}

func priority(value string) string {
	return object("scheduling.k8s.io/v1/PriorityClass", "name: SITE", "value: "+value)
}

func service(spec string) string { return object("Service", "name: web", "spec: {"+spec+"}") }

func claim(spec string) string {
	return object("PersistentVolumeClaim", "name: data", "spec: {"+spec+"}")
}

const (
	dbIsUp  = "k rollout status statefulset/db --timeout=60s\n"
	isBound = "k wait --for=jsonpath={.status.phase}=Bound pvc/data --timeout=60s\n"
)

var frozenDrills = []drill{{
	name: "immutable-field selector",
	old:  templates(deployment("web", "a")), next: templates(deployment("web", "b")),
	refusal: "field is immutable",
	intact:  "is deployment/web .spec.selector.matchLabels.app b; k rollout status deployment/web --timeout=60s",
}, {
	name:    "immutable-field claim template",
	old:     templates(statefulSet("db", claimSpec)),
	next:    templates(statefulSet("db", strings.Replace(claimSpec, "1Gi", "2Gi", 1))),
	prepare: dbIsUp + "mark pod/db-0",
	refusal: "updates to statefulset spec",
	intact:  dbIsUp + "same pod/db-0; is statefulset/db ..storage 2Gi",
}, {
	name:    "immutable-field StatefulSet selector",
	old:     templates(statefulSet("a", claimSpec, "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}")),
	next:    templates(statefulSet("b", claimSpec, "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}")),
	prepare: dbIsUp + "mark pvc/data-db-0",
	refusal: "updates to statefulset spec",
	intact:  dbIsUp + "is pod/db-0 .metadata.labels.app b; same pvc/data-db-0; is pvc/data-db-0 ..deletionTimestamp ''",
}, {
	name: "immutable-field Job, binding and class", install: clientSide,
	old:     templates(job("one"), binding("view"), priority("1")),
	next:    templates(job("two"), binding("edit"), priority("2")),
	refusal: "cannot change roleRef",
	intact:  "is job/migrate ..args[0] two; is rolebinding/app .roleRef.name edit; is priorityclass/SITE .value 2",
}, {
	name: "immutable-field hook that is left",
	old:  templates(filler, hookJob("one", "hook-failed")), next: templates(filler, hookJob("two", "hook-failed")),
	refusal: "field is immutable",
	intact:  "is job/migrate ..args[0] two",
}, {
	name:   "immutable-field headless Service",
	old:    templates(service("clusterIP: None, ports: [{port: 80}]")),
	next:   templates(service("ports: [{port: 80}]")),
	intact: "k get service/web -o jsonpath={.spec.clusterIP} | grep 10.",
}, {
	name:    "immutable-field Secret",
	old:     templates(object("Secret", "name: login", "data: {password: eA==}")),
	next:    templates(object("Secret", "name: login", "type: kubernetes.io/basic-auth\ndata: {password: eA==}")),
	refusal: "field is immutable",
	intact:  "is secret/login .type kubernetes.io/basic-auth; is secret/login .data.password eA==",
}, {
	name:    "immutable-field rule of a CRD",
	old:     files{"crds/widgets.yaml": fixedSize, "templates/widget.yaml": widget("v1", "first", "{size: 1}")},
	next:    files{"crds/widgets.yaml": fixedSize, "templates/widget.yaml": widget("v1", "first", "{size: 2}")},
	refusal: "the size is set once",
	intact:  "is " + firstWidget + " .spec.size 2",
}}

// hookJob is a Job that runs on an install and on an upgrade.
func hookJob(argument, deletePolicy string) string {
	return strings.Replace(job(argument), "name: migrate", `name: migrate, annotations: {`+
		`helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: `+deletePolicy+"}", 1)
}

var fixedSize = widgets(version("v1", true, "properties: {size: {type: integer, "+
	"x-kubernetes-validations: [{rule: self == oldSelf, message: the size is set once}]}}"))

var applyDrills = []drill{{
	name: "apply-rejected Recreate",
	old:  templates(deployment("web", "a")), next: templates(deployment("web", "a", "strategy: {type: Recreate}")),
	refusal: "may not be specified when strategy",
	intact:  "is deployment/web .spec.strategy.type Recreate",
}, {
	name: "apply-rejected OnDelete", install: clientSide,
	old:     templates(statefulSet("db", claimSpec)),
	next:    templates(statefulSet("db", claimSpec, "updateStrategy: {type: OnDelete}")),
	prepare: "mark statefulset/db",
	refusal: "only allowed for updateStrategy",
	intact:  "is statefulset/db .spec.updateStrategy.type OnDelete; same statefulset/db",
}, {
	name:    "apply-rejected as merged",
	old:     templates(service("ports: [{name: web, port: 80}]")),
	next:    templates(service("ports: [{name: web, port: 80}, {name: metrics, port: 9091}]")),
	objects: service("ports: [{name: metrics, port: 9090}]"),
	refusal: "Duplicate value",
	byHand:  `k patch service/web -p '{"spec": {"ports": [{"port": 9090, "$patch": "delete"}]}}'`,
	intact:  "is service/web '.spec.ports[*].port' '80 9091'",
}, {
	name: "apply-rejected two protocols on a port", install: clientSide,
	old:    templates(service("ports: [{name: udp, port: 53, protocol: UDP}]")),
	next:   templates(service("ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53, protocol: TCP}]")),
	intact: "is service/web '.spec.ports[*].protocol' 'UDP TCP'",
}, {
	name: "apply-rejected hook in the way", install: clientSide,
	old:     templates(filler, hookJob("one", "before-hook-creation")),
	next:    templates(filler, hookJob("one", "hook-succeeded")),
	refusal: "already exists",
	intact:  "h status app | grep 'REVISION: 2'",
}, {
	name: "field-conflict",
	old:  templates(deployment("web", "a", "replicas: 1")), next: templates(deployment("web", "a", "replicas: 2")),
	prepare: "k scale deployment/web --replicas=3; mark deployment/web",
	refusal: "conflict",
	intact:  "is deployment/web .spec.replicas 2; same deployment/web",
}}

const hook = ", annotations: {helm.sh/hook: post-install}"

func hookedWidget(spec string) string {
	return object("SITE.example.org/v1/Widget", "name: first"+hook, "spec: "+spec)
}

func hookedClaim(event string) string {
	return object("PersistentVolumeClaim", "name: data, annotations: {helm.sh/hook: "+event+"}", "spec: {"+claimSpec+"}")
}

var ownerDrills = []drill{{
	name: "ownership-conflict no one's",
	old:  templates(filler), next: templates(object("ConfigMap", "name: settings", "data: {mode: fast}")),
	prepare: "k create configmap settings --from-literal=mine=kept --from-literal=mode=slow",
	refusal: "invalid ownership metadata",
	intact:  "is configmap/settings .data.mode fast; is configmap/settings .data.mine kept",
}, {
	name: "ownership-conflict out of crds",
	old:  files{"crds/widgets.yaml": sized, "templates/all.yaml": filler}, next: templates(coloured),
	objects: oneWidget,
	refusal: "invalid ownership metadata",
	intact:  widgetIsThere + hasColour,
}, {
	name: "ownership-conflict out of crds, client-side", install: clientSide,
	old: files{"crds/widgets.yaml": sized, "templates/all.yaml": filler}, next: templates(coloured),
	objects: oneWidget,
	refusal: "invalid ownership metadata",
	intact:  widgetIsThere + hasColour,
}, {
	name: "hook-adopted", install: clientSide,
	old:  files{"crds/widgets.yaml": sized, "templates/all.yaml": filler + hookedWidget("{size: 1}")},
	next: files{"crds/widgets.yaml": sized, "templates/all.yaml": filler + widget("v1", "first", "{size: 2}")},
	prepare: "mark " + firstWidget + "\nk label " + firstWidget + " app.kubernetes.io/managed-by=Helm --overwrite\n" +
		"k annotate " + firstWidget + " meta.helm.sh/release-name=app meta.helm.sh/release-namespace=SITE --overwrite",
	intact: "is " + firstWidget + " .spec.size 2; same " + firstWidget,
}, {
	name: "object-moved",
	old:  templates(filler, sized), next: templates(filler),
	others:  map[string]files{"1.0.1": {}, "2.0.1": templates(sized)},
	install: "h install app ./1.0.0; h install crds ./1.0.1", to: "--to app=./2.0.0,crds=./2.0.1",
	objects: oneWidget,
	upgrade: "h upgrade app ./2.0.0; h upgrade crds ./2.0.1",
	intact:  widgetIsThere + "is crd/widgets.SITE.example.org '..meta\\.helm\\.sh/release-name' crds",
}, {
	name: "data-deleted claim",
	old:  templates(filler, claim(claimSpec)), next: templates(filler),
	prepare: isBound + "mark pvc/data",
	intact:  "same pvc/data; is pvc/data ..deletionTimestamp ''",
}, {
	name:    "data-deleted hook",
	old:     templates(filler, hookedClaim("pre-install")),
	next:    templates(filler, hookedClaim("pre-upgrade")),
	prepare: isBound + "mark pvc/data",
	byHand:  "sed -i.orig s/pre-upgrade/pre-install/ 2.0.0/templates/all.yaml; rm 2.0.0/templates/*.orig",
	intact:  "same pvc/data; is pvc/data ..deletionTimestamp ''",
}, {
	name: "data-deleted Namespace",
	old:  templates(filler, object("Namespace", "name: SITE-work", "")), next: templates(filler),
	objects: object("ConfigMap", "name: mine, namespace: SITE-work", ""),
	intact:  "is namespace/SITE-work .status.phase Active; kubectl -n SITE-work get configmap/mine",
}}
