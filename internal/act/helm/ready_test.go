package helm

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/ready"
)

// The tests of package ready that need a cluster are here, to share this one's.

func (w *world) health(options ready.Options) action {
	return func(ctx context.Context) (act.Outcome, error) {
		installed, err := Deployer{}.Installed(ctx, w.job)
		w.must(err)
		for i := range installed.Objects {
			installed.Objects[i].Body = nil
		}
		problems, err := ready.Check(ctx, w.job.Site, installed.Objects, options)
		w.must(err)
		return act.Outcome{Done: len(problems) == 0, Message: strings.Join(problems, "\n")}, nil
	}
}

func webhook(service, policy string) string {
	return fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: "{{ .Release.Namespace }}-%s"}
webhooks:
- {name: %[1]s.example.test, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: %s,
   clientConfig: {service: {name: %[1]s, namespace: "{{ .Release.Namespace }}"}}}`, service, policy)
}

func service(name, spec string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: %s}\n"+
		"spec: {selector: {app: %[1]s}, ports: [{port: 443}], %s}", name, spec)
}

func TestAGoodUpgradeRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, version := range []string{"1.0.0", "2.0.0"} {
		held := neverReady // these pods are never made
		if version == "1.0.0" {
			held = ""
		}
		w.deploy(chartOf(version, w.crd("Namespaced"),
			strings.Replace(claim, "spec: {", "spec: {storageClassName: none, ", 1),
			workload("Deployment", "web", "replicas: 2", ""), service("web", "type: LoadBalancer"), webhook("web", "Fail"),
			workload("Deployment", "idle", "replicas: 0", neverReady), service("idle", ""), webhook("idle", "Ignore"),
			webhook("anothers", "Fail"), job("once", "", ""),
			workload("Deployment", "paused", fmt.Sprint("paused: ", held != ""), held),
			workload("StatefulSet", "staged", "updateStrategy: {rollingUpdate: {partition: 1}}", held),
			workload("StatefulSet", "by-hand", "updateStrategy: {type: OnDelete}", held),
			workload("DaemonSet", "agent", "updateStrategy: {type: OnDelete}", held),
		))
		w.until(w.health(ready.Options{Rolled: true}), "done")
	}
	w.until(w.health(ready.Options{}), "done")
}

func TestAProblemNamesItsCause(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", workload("Deployment", "web", "", "")))
	w.until(w.health(ready.Options{Rolled: true}), "done")
	w.deploy(chartOf("2.0.0",
		workload("Deployment", "web", "", neverReady),
		workload("DaemonSet", "agent", "", "sandbox.stile.dev/never-ready: ImagePullBackOff"),
		strings.Replace(workload("StatefulSet", "db", "", ""), "spec: {", "spec: {nodeSelector: {disk: none}, ", 1),
		strings.Replace(workload("Deployment", "lost", "", ""), "spec: {", "spec: {priorityClassName: none, ", 1),
		strings.Replace(workload("StatefulSet", "stray", "", ""), "spec: {", "spec: {runtimeClassName: none, ", 1),
		service("lost", ""), webhook("lost", "Fail"), job("once", "activeDeadlineSeconds: 1", neverReady),
	))
	check := "{apiVersion: v1, kind: ConfigMap, metadata: {name: proof, namespace: " + w.namespace + "}}"
	w.until(w.health(ready.Options{Rolled: true, HealthCheck: check}), "working",
		"/web has 1 of its old pods left: pod web-", "CrashLoopBackOff",
		"/agent has 0 of 3 pods available: pod agent-", "ImagePullBackOff", "(and 2 more)",
		"pod db-0 is unschedulable: 0/3 nodes", "no PriorityClass with name none", `RuntimeClass "none" not found`,
		"/lost has no ready endpoint", "/once has failed (DeadlineExceeded)", "there is no ConfigMap")
}

func TestAWorkloadThatIsDownOnPurpose(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.deploy(chartOf("1.0.0", workload("Deployment", "web", "", ""), service("web", ""), webhook("web", "Fail")))
	web := w.find("apps/v1/Deployment", "web")
	w.must(remove(t.Context(), web))
	w.until(w.health(ready.Options{}), "working", "/web does not exist", "no ready endpoint")
	w.until(w.health(ready.Options{Except: []component.Ref{web.Plain().Ref}}), "done")
}
