package hazard

import (
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/remedy"
)

const admission = "admissionregistration.k8s.io"

var webhookKinds = []string{"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"}

var webhookOutage = Hazard{
	ID: "webhook-outage",
	Doc: `An admission webhook that fails closed is left without a backend, and the API server then refuses every
request that the webhook matches. It is a note where that lasts for the restart of its only pod. It is an error where
the webhook outlives its Service, because it was a hook or is kept: delete the webhook's configuration first.
It is a warning where its Service stays, and selects no pod that the new version is seen to have.`,
	find: func(c *change) (found []component.Finding) {
		configurations := c.new.ofKind(admission, webhookKinds...)
		for _, old := range c.old.ofKind(admission, webhookKinds...) {
			if !c.new.has(old.Key()) && c.old.lasts(old) && !c.deletes(old) && !c.isAbsent(old.Key()) {
				configurations = append(configurations, old)
			}
		}
		for _, configuration := range configurations {
			for _, key := range failClosedServices(configuration) {
				service, was := c.old.byKey[key]
				if was && c.deletes(service) && !c.new.has(key) && c.taker(service) == nil {
					found = append(found, component.Finding{
						Severity: component.Error, Object: configuration.Ref,
						Headline: "delete the webhook that would lose its backend",
						Message:  "It fails closed and stays, while its Service " + key.Name + " is deleted.",
						Steps:    steps(c.fix.Delete(configuration.Ref, "Delete it first.")),
					})
				} else if c.losesPods(key) {
					found = append(found, component.Finding{
						Severity: component.Warning, Object: configuration.Ref,
						Headline: "check that the webhook keeps a backend",
						Message:  "It fails closed, and its Service " + key.Name + " selects no pod of the new version.",
						Steps:    steps(remedy.Edit("keep-backend", "Turn its server on in your values, or the webhook off.")),
					})
				} else if backend, isDown := c.goesDown(key); isDown {
					found = append(found, note(configuration.Ref, "",
						"It fails closed, so what it matches is refused while %s restarts.", backend))
				}
			}
		}
		return found
	},
}

func failClosedServices(configuration component.Object) (services []component.Key) {
	for _, webhook := range component.At[[]any](configuration.Body, "webhooks") {
		policy := component.Get(webhook, "failurePolicy")
		service := component.Get(webhook, "clientConfig", "service")
		key := component.Key{
			Kind: "Service", Namespace: component.At[string](service, "namespace"), Name: component.At[string](service, "name"),
		}
		if (policy == "Fail" || policy == nil && configuration.Version() == "v1") && !slices.Contains(services, key) {
			services = append(services, key)
		}
	}
	return services
}

// losesPods reports whether a Service that stays had workloads behind it, and has none after the upgrade.
func (c *change) losesPods(service component.Key) bool {
	next, stays := c.new.byKey[service]
	backends := c.old.behind(c.old.byKey[service])
	serves := func(other *change) bool { return len(other.new.behind(next)) > 0 }
	lingers := func(old component.Object) bool { return !c.new.has(old.Key()) && !c.deletes(old) }
	return stays && len(backends) > 0 && !serves(c) && !slices.ContainsFunc(backends, lingers) &&
		!slices.ContainsFunc(c.neighbours(), serves)
}

// goesDown returns a Service's only workload, if the upgrade leaves that with no pod for a while.
func (c *change) goesDown(service component.Key) (component.Ref, bool) {
	if backends := c.new.behind(c.new.byKey[service]); len(backends) == 1 {
		for _, u := range c.updates() {
			if u.new.Ref == backends[0].Ref {
				return u.new.Ref, restarts(u) && c.stopsServing(u.new) || len(c.frozen(u)) > 0 && !c.canAdoptPods(u.new)
			}
		}
	}
	return component.Ref{}, false
}
