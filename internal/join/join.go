package join

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/ownapi"
)

const (
	// pushAccount is what the hub acts as in a member, and planAccount what a cluster's own controller runs plans as.
	pushAccount = "stile-hub"
	planAccount = "upgrader"
	// DefaultLifetime is that of the hub's token.
	DefaultLifetime = 365 * 24 * time.Hour
)

// A Request says how a cluster is to join. On a second run, what is empty stays as it is.
type Request struct {
	Place
	// ClusterRole is what upgrades may do in the cluster.
	ClusterRole string
	// Server is the cluster's address for the hub, and Lifetime that of the hub's token, with 0 for no end.
	Server   string
	Lifetime *time.Duration
	Git      Git
	Agent    Agent
}

// A Joining is all that is to be made for one cluster. Nothing is changed until it is run.
type Joining struct {
	Cluster *v1alpha1.FleetCluster
	// Notes are what the user should know. Run adds to them.
	Notes []string

	hub    *Hub
	member *Side
	before *v1alpha1.FleetCluster
	// namespace is empty where the hub has it.
	namespace, onHub, inMember []client.Object
	login                      *login
	agent                      *agentRelease
}

// Prepare reads both sides, and works out what joining takes.
func (h *Hub) Prepare(ctx context.Context, member *Side, r Request) (*Joining, error) {
	j, err := h.begin(ctx, member.ID, r.Place)
	if err != nil {
		return nil, err
	}
	j.member = member
	if err := r.suits(j.Cluster.Spec.Mode); err != nil {
		return nil, err
	}
	switch j.Cluster.Spec.Mode {
	case v1alpha1.Local:
		err = j.planLocal(ctx, r)
	case v1alpha1.Pull:
		err = j.planPull(ctx, r)
	default:
		err = j.planPush(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	return j, nil
}

func (r Request) suits(mode v1alpha1.Mode) error {
	switch {
	case r.Git.given() && mode != v1alpha1.GitOps:
		return fmt.Errorf("the --git flags are for --mode gitops, and the mode is %s", mode)
	case r.Agent.given() && mode != v1alpha1.Pull:
		return fmt.Errorf("--trusted-repository, --image, --hub-server and values are for --mode pull, and the mode is %s", mode)
	case (r.Server != "" || r.Lifetime != nil) && mode != v1alpha1.Push && mode != v1alpha1.GitOps:
		return fmt.Errorf("--server and --expires are for --mode push and gitops, and the mode is %s", mode)
	}
	return nil
}

func (h *Hub) begin(ctx context.Context, id string, p Place) (j *Joining, err error) {
	j = &Joining{hub: h}
	if j.Cluster, j.before, err = place(h.State, h.ID, id, p); err != nil {
		return nil, err
	}
	j.namespace, err = h.missingNamespace(ctx, j.Cluster.Namespace)
	return j, err
}

// Again reports whether the cluster has joined before.
func (j *Joining) Again() bool { return j.before != nil }

// addToHub labels objects as the cluster's, and has them made on the hub.
func (j *Joining) addToHub(objects ...client.Object) {
	for _, object := range objects {
		object.SetLabels(map[string]string{clusterLabel: j.Cluster.Name})
	}
	j.onHub = append(j.onHub, objects...)
}

// addAccount has an account made in the member, with the role that is asked for, else the one that it has.
func (j *Joining) addAccount(ctx context.Context, who rbacv1.Subject, binding, role string) error {
	var stored rbacv1.ClusterRoleBinding
	if _, err := j.member.find(ctx, "", binding, &stored); err != nil {
		return err
	}
	role = cmp.Or(role, stored.RoleRef.Name, "cluster-admin")
	if found, err := j.member.find(ctx, "", role, &rbacv1.ClusterRole{}); !found {
		return cmp.Or(err, fmt.Errorf("the cluster has no ClusterRole %s", role))
	}
	namespace, err := j.member.missingNamespace(ctx, who.Namespace)
	// The binding comes first, or a run that was cut off would leave an account that looks made by hand.
	j.inMember = slices.Concat(j.inMember, namespace, []client.Object{clusterBinding(binding, role, who), serviceAccount(who)})
	rights := "the ClusterRole " + role
	if role == "cluster-admin" {
		rights += ": every right in the cluster"
	}
	j.note("Upgrades run as the service account %s/%s, which has %s.", who.Namespace, who.Name, rights)
	return err
}

func (j *Joining) note(format string, arguments ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, arguments...))
}

func (j *Joining) planLocal(ctx context.Context, r Request) error {
	spec := &j.Cluster.Spec
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, planAccount)
	who := account(j.Cluster.Namespace, spec.ServiceAccountName)
	var allowed rbacv1.Role
	if _, err := j.hub.find(ctx, who.Namespace, "stile-plans", &allowed); err != nil {
		return err
	}
	if !slices.ContainsFunc(allowed.Rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.ResourceNames, who.Name) }) {
		j.note("Add {namespace: %s, name: %s} to accounts in the values of stile's chart.", who.Namespace, who.Name)
	}
	return j.addPlanAccount(ctx, who, r.ClusterRole)
}

// addPlanAccount leaves the rights of an account that was set up by hand as they are, unless a role is asked for.
func (j *Joining) addPlanAccount(ctx context.Context, who rbacv1.Subject, role string) error {
	binding := "stile-" + who.Name
	exists, err := j.member.find(ctx, who.Namespace, who.Name, &corev1.ServiceAccount{})
	if err != nil {
		return err
	}
	ours, err := j.member.find(ctx, "", binding, &rbacv1.ClusterRoleBinding{})
	if err == nil && exists && !ours && role == "" {
		j.note("Upgrades run as the service account %s/%s, which keeps the rights that it has; --cluster-role binds a role to it.",
			who.Namespace, who.Name)
		return nil
	}
	return cmp.Or(err, j.addAccount(ctx, who, binding, role))
}

func (j *Joining) planPush(ctx context.Context, r Request) error {
	who := account(ownapi.Namespace, pushAccount)
	if err := j.addAccount(ctx, who, pushAccount, r.ClusterRole); err != nil {
		return err
	}
	j.login = &login{at: j.member, account: who, flag: "--server", lifetime: DefaultLifetime}
	lasting, err := j.member.find(ctx, who.Namespace, j.login.lastingToken().Name, &corev1.Secret{})
	switch {
	case err != nil:
		return err
	case r.Lifetime != nil:
		j.login.lifetime = *r.Lifetime
	case lasting:
		j.login.lifetime = 0
	}
	if j.login.lifetime == 0 {
		j.inMember = append(j.inMember, j.login.lastingToken())
	} else if lasting {
		j.note("The token in the cluster's Secret %s/%s stays good until you delete that.", who.Namespace, j.login.lastingToken().Name)
	}
	var stored []byte
	if ref := j.Cluster.Spec.Kubeconfig; ref != nil {
		data, err := j.hub.secret(ctx, j.Cluster.Namespace, ref.SecretName)
		if stored = data[ref.Key]; err != nil {
			return err
		}
	}
	notes, err := j.login.locate(ctx, r.Server, stored)
	if err != nil {
		return err
	}
	j.Notes = append(j.Notes, notes...)
	j.login.secret = j.addKubeconfig(nil)
	delete(j.Cluster.Annotations, originAnnotation) // no import may take the new login away
	if err := j.planGit(ctx, r.Git); err != nil {
		return err
	}
	j.allowSecrets()
	return nil
}

func (j *Joining) addKubeconfig(text []byte) *corev1.Secret {
	secret := &corev1.Secret{
		ObjectMeta: named(j.Cluster.Namespace, "stile-"+j.Cluster.Name+"-kubeconfig"), Data: map[string][]byte{kubeconfigKey: text},
	}
	j.Cluster.Spec.Kubeconfig = &v1alpha1.KubeconfigRef{SecretName: secret.Name, Key: kubeconfigKey}
	j.addToHub(secret)
	return secret
}

// allowSecrets lets the controller get the Secrets that the cluster names, and no other.
func (j *Joining) allowSecrets() {
	names := []string{j.Cluster.Spec.Kubeconfig.SecretName}
	if git := j.Cluster.Spec.Git; git != nil && git.SecretName != "" {
		names = append(names, git.SecretName)
	}
	j.addToHub(grant(named(j.Cluster.Namespace, "stile-cluster-"+j.Cluster.Name), j.hub.controller, rule("", "secrets", names, "get"))...)
}
