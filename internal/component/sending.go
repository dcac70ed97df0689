package component

import (
	"slices"
	"strings"
)

// ArgoHook is the annotation that makes an object a hook to Argo CD.
const ArgoHook = "argocd.argoproj.io/hook"

// syncs reports whether the deployer is Argo CD, which reads annotations of its own beside Helm's.
func (b Behaviour) syncs() bool { return b.Keep == ArgoKeep }

// SyncOption reports whether an object has one of Argo CD's sync options, and the deployer heeds it.
func (b Behaviour) SyncOption(object Object, option string) bool {
	return b.syncs() && object.Has(Mark{ArgoKeep.Key, option})
}

// OriginOf returns the origin that the deployer sees in an object. kubectl knows no hooks.
func (b Behaviour) OriginOf(object Object) Origin {
	switch {
	case b.syncs() && object.Annotation(ArgoHook) != "":
		return FromHook
	case object.Origin == FromHook && !b.Stores && !b.syncs():
		return FromTemplate
	}
	return object.Origin
}

// ApplyModeOf returns how the deployer sends an object, which Argo CD lets each one choose.
func (b Behaviour) ApplyModeOf(object Object) ApplyMode {
	switch {
	case b.SyncOption(object, "ServerSideApply=false"):
		return KubectlClientSide
	case b.SyncOption(object, "ServerSideApply=true"):
		return ServerSide
	}
	return b.Apply
}

// Runs reports whether the deployer runs a hook in an install, or else in an upgrade. To Argo CD both are a sync.
func (b Behaviour) Runs(hook Object, installs bool) bool {
	onInstall, onUpgrade := hook.RunsOn("pre-install", "post-install"), hook.RunsOn("pre-upgrade", "post-upgrade")
	switch phases := hook.AnnotationList(ArgoHook); {
	case !b.Hooks:
		return false
	case b.syncs() && len(phases) > 0:
		return slices.Contains(phases, "PreSync") || slices.Contains(phases, "Sync") || slices.Contains(phases, "PostSync")
	case b.syncs():
		return onInstall || onUpgrade
	case installs:
		return onInstall
	}
	return onUpgrade
}

// DeletesFirst reports whether the deployer deletes what is there before it sends an object.
func (b Behaviour) DeletesFirst(object Object) bool {
	if b.OriginOf(object) == FromHook && b.deletesHook(object, "before-hook-creation", "BeforeHookCreation") {
		return true
	}
	// Argo CD updates these two kinds in place, whatever it is told.
	return b.SyncOption(object, "Force=true") && b.SyncOption(object, "Replace=true") &&
		!object.IsCRD() && !object.Is("", "Namespace")
}

// DeletesAfter reports whether the deployer deletes an object once it has succeeded as a hook.
func (b Behaviour) DeletesAfter(object Object) bool {
	return b.OriginOf(object) == FromHook && b.deletesHook(object, "hook-succeeded", "HookSucceeded")
}

// deletesHook takes a policy by Helm's name and Argo CD's. Helm never deletes a hook that is a CRD; Argo CD does.
func (b Behaviour) deletesHook(hook Object, helm, argo string) bool {
	policies := hook.AnnotationList("helm.sh/hook-delete-policy")
	if b.syncs() {
		policies = append(policies, hook.AnnotationList(ArgoHook+"-delete-policy")...)
	} else if hook.IsCRD() {
		return false
	}
	if len(policies) == 0 {
		return helm == "before-hook-creation"
	}
	return slices.ContainsFunc(policies, func(policy string) bool {
		return strings.EqualFold(policy, helm) || b.syncs() && policy == argo
	})
}
