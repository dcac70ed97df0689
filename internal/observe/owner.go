package observe

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/argocd"
)

// A key tells a component from every other.
type key struct{ namespace, name string }

// marks are what deployers and charts write on a workload of where it comes from.
type marks struct {
	release, kustomization     key
	application                string
	instance, product          string
	chart, version, appVersion string
}

func marksOf(meta *metav1.ObjectMeta, template *corev1.PodTemplateSpec) marks {
	labels, notes := meta.Labels, meta.Annotations
	tracked, _, _ := strings.Cut(notes["argocd.argoproj.io/tracking-id"], ":")
	application := cmp.Or(tracked, labels["argocd.argoproj.io/instance"])
	m := marks{
		release: key{cmp.Or(notes["meta.helm.sh/release-namespace"], meta.Namespace),
			notes["meta.helm.sh/release-name"]},
		kustomization: key{labels["kustomize.toolkit.fluxcd.io/namespace"], labels["kustomize.toolkit.fluxcd.io/name"]},
		// One outside Argo CD's own namespace is written NAMESPACE_NAME.
		application: application[strings.IndexByte(application, '_')+1:],
		instance:    labels["app.kubernetes.io/instance"],
		product:     cmp.Or(labels["app.kubernetes.io/part-of"], labels["app.kubernetes.io/name"]),
		appVersion:  labels["app.kubernetes.io/version"],
	}
	m.chart, m.version = component.ParseChartLabel(cmp.Or(labels["helm.sh/chart"], labels["chart"]))
	if m.appVersion == "" && len(template.Spec.Containers) > 0 {
		image, _, _ := strings.Cut(template.Spec.Containers[0].Image, "@")
		_, m.appVersion, _ = strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	}
	return m
}

// A grouping says which component a workload is part of, if any.
type grouping func(*workload) (key, bool)

// applications holds the releases that each of Argo CD's Applications installs.
type applications map[string][]key

func (a applications) add(application component.Object) {
	installed, _ := argocd.Components(application) // without its releases, its workloads take its own name
	for _, c := range installed {
		a[application.Name] = append(a[application.Name], key{c.Namespace, c.Name})
	}
}

// byMarks groups workloads as stile list names their components.
func byMarks(known applications, openShift bool) grouping {
	return func(w *workload) (key, bool) {
		releases := known[cmp.Or(w.application, w.instance)]
		own := slices.IndexFunc(releases, func(release key) bool { return release.name == w.instance })
		switch {
		case w.application != "" && len(releases) > 0:
			return releases[max(own, 0)], true
		case w.release.name != "":
			return w.release, true
		case w.application != "":
			return key{w.namespace, w.application}, true
		case openShift && strings.HasPrefix(w.namespace, "openshift-"): // a ClusterOperator speaks for it
			return key{}, false
		case len(releases) > 0 && releases[max(own, 0)].namespace == w.namespace: // Argo CD tracks it by that label
			return releases[max(own, 0)], true
		}
		return key{w.namespace, cmp.Or(w.instance, w.product, w.name)}, true
	}
}
