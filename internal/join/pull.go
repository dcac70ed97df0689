package join

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/ownapi"
)

const (
	// agentName is that of an agent's account on the hub, and of the chart's ClusterRole for all of them.
	agentName = "stile-agent"
	hubSecret = "stile-hub"
	// agentLifetime is that of an agent's first token. It makes the later ones itself.
	agentLifetime = 24 * time.Hour
)

// Agent says how a Pull cluster's agent is installed.
type Agent struct {
	Image, HubServer string
	// Trust lists the repositories that it may install from.
	Trust []string
	// Values lays the user's over those of the installed chart. It may be nil.
	Values func(installed component.Values) (component.Values, error)
}

func (a Agent) given() bool { return a.Image+a.HubServer != "" || len(a.Trust) > 0 || a.Values != nil }

func (j *Joining) planPull(ctx context.Context, r Request) (err error) {
	if found, err := j.hub.find(ctx, "", agentName, &rbacv1.ClusterRole{}); err != nil {
		return err
	} else if !found {
		return errors.New("the hub has no ClusterRole stile-agent: install or upgrade stile's chart there")
	}
	if j.agent, err = j.planAgent(ctx, r.Agent); err != nil {
		return err
	}
	if err := j.addPlanAccount(ctx, account(ownapi.Namespace, j.agent.account), r.ClusterRole); err != nil {
		return err
	}
	name, namespace := j.Cluster.Name, j.Cluster.Namespace
	who, group := account(namespace, agentName), v1alpha1.GroupVersion.Group
	j.addToHub(serviceAccount(who), clusterBinding(agentName+":"+namespace, agentName, who))
	j.addToHub(grant(named(namespace, agentName), who,
		rule(group, "fleetclusters", []string{name}, "get", "list", "watch"),
		rule(group, "fleetclusters/status", []string{name}, "update", "patch"),
		rule("", "serviceaccounts/token", []string{agentName}, "create"),
	)...)
	j.login = &login{
		at: j.hub.Side, account: who, lifetime: agentLifetime, flag: "--hub-server",
		secret: &corev1.Secret{ObjectMeta: named(ownapi.Namespace, hubSecret), Data: map[string][]byte{kubeconfigKey: nil}},
	}
	j.inMember = append(j.inMember, j.login.secret)
	var stored map[string][]byte
	if j.Again() { // otherwise it may be the way to another hub
		if stored, err = j.member.secret(ctx, ownapi.Namespace, hubSecret); err != nil {
			return err
		}
	}
	notes, err := j.login.locate(ctx, r.Agent.HubServer, stored[kubeconfigKey])
	j.Notes = append(j.Notes, notes...)
	return err
}

func (j *Joining) runPull(ctx context.Context) error {
	if err := j.hub.apply(ctx, j.onHub...); err != nil {
		return err
	}
	expires, err := j.login.issue(ctx)
	if err == nil {
		err = j.store(ctx, j.hub.Client)
	}
	if err == nil {
		err = j.member.apply(ctx, j.inMember...)
	}
	if err != nil {
		return err
	}
	if err := j.agent.install(); err != nil {
		return fmt.Errorf("installing the agent: %w", err)
	}
	j.note("The agent is the Helm release %s in %s. It renews its own token, and must first start before %s.",
		releaseName, ownapi.Namespace, moment(expires))
	return nil
}
