package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/member"
	"stile.dev/stile/internal/run"
)

// gatePatience is how long a plan that only waits keeps the others from having a turn.
const gatePatience = time.Minute

// runs takes the plans in turn, one at a time. All that it remembers only saves work.
type runs struct {
	*controller
	holder string
	rested map[types.UID]pause
}

// A pause is how a run has left a plan.
type pause struct {
	at         time.Time
	generation int64
	// groups tells the NodeGroups apart from how they were before.
	groups string
	// until is when the plan is due even if nothing changes. It is zero for never.
	until   time.Time
	trouble string
}

func (c *controller) addRuns(m manager.Manager) error {
	pod, _ := os.Hostname() // it only helps people
	r := &runs{controller: c, holder: fmt.Sprintf("%s/%s/%.6s", name, pod, rand.Text()), rested: map[types.UID]pause{}}
	return addLoop(m, "runs", r.next, &v1alpha1.UpdatePlan{}, &v1alpha1.NodeGroup{})
}

// next runs the plan that has gone longest without a turn. The plan of a fleet's attempt is its worker's to run.
func (r *runs) next(ctx context.Context) (wait time.Duration) {
	plans := slices.DeleteFunc(r.plans(ctx), func(plan v1alpha1.UpdatePlan) bool {
		return plan.Spec.ServiceAccountName == "" || plan.Status.Status.Ended() || !fleet.Begun(&plan) && !plan.Spec.Abort ||
			plan.Annotations[member.AttemptAnnotation] != ""
	})
	maps.DeleteFunc(r.rested, func(uid types.UID, _ pause) bool {
		return !slices.ContainsFunc(plans, func(plan v1alpha1.UpdatePlan) bool { return plan.UID == uid })
	})
	slices.SortFunc(plans, func(a, b v1alpha1.UpdatePlan) int {
		return cmp.Or(r.rested[a.UID].at.Compare(r.rested[b.UID].at),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	groups := r.groups(ctx)
	wait = resync
	for _, plan := range plans {
		if last, ran := r.rested[plan.UID]; ran && plan.Generation <= last.generation && groups == last.groups {
			if last.until.IsZero() {
				continue
			} else if left := time.Until(last.until); left > 0 {
				wait = min(wait, left)
				continue
			}
		}
		if r.vouch(ctx, &plan, plan.Spec.ServiceAccountName) != nil {
			wait = min(wait, policyRetry)
			continue
		}
		r.rested[plan.UID] = r.turn(ctx, &plan, groups)
		return 0
	}
	return wait
}

func (r *runs) groups(ctx context.Context) string {
	var list v1alpha1.NodeGroupList
	r.list(ctx, &list)
	return editions(list.Items)
}

// editions returns a text that changes whenever an object comes or goes, or its spec changes.
func editions[T any, P interface {
	*T
	client.Object
}](objects []T) string {
	each := make([]string, len(objects))
	for i := range objects {
		each[i] = fmt.Sprintln(P(&objects[i]).GetUID(), P(&objects[i]).GetGeneration())
	}
	slices.Sort(each)
	return strings.Join(each, "")
}

func (r *runs) turn(ctx context.Context, plan *v1alpha1.UpdatePlan, groups string) pause {
	key := client.ObjectKeyFromObject(plan)
	result, err := r.run(ctx, plan)
	left := pause{at: time.Now(), generation: plan.Generation, groups: groups, until: result.Again}
	if err == nil {
		return left
	}
	left.until = left.at.Add(r.LeaseDuration)
	held, isHeld := errors.AsType[*run.HeldError](err)
	if _, isRefused := errors.AsType[*refusal](err); isRefused || isHeld && held.Plan == key || ctx.Err() != nil {
		return left
	}
	left.trouble = fmt.Sprintf("The controller cannot run it now: %v.", err)
	if left.trouble != r.rested[plan.UID].trouble {
		r.showTrouble(ctx, key, left.trouble)
	}
	return left
}

// IsHolder reports whether a holder of the cluster's Lease is a replica of the controller.
func IsHolder(holder string) bool { return strings.HasPrefix(holder, name+"/") }

func (r *runs) run(ctx context.Context, before *v1alpha1.UpdatePlan) (run.Result, error) {
	key := client.ObjectKeyFromObject(before)
	account := client.ObjectKey{Namespace: before.Namespace, Name: before.Spec.ServiceAccountName}
	site, err := r.site(ctx, account)
	if err != nil {
		return run.Result{}, err
	}
	runner := &run.Runner{
		Site: site, Own: r.own, Holder: r.holder, Patience: gatePatience, HasStandby: true, LeaseTime: r.LeaseDuration,
		// A replica ends as it loses the lead, which is before another can have it.
		IsDead: IsHolder,
		Vouch:  r.voucherOf(ctx, account),
		Audit:  r.Audit,
		Say:    func(message string) { r.Log.Info(message, "namespace", key.Namespace, "name", key.Name) },
	}
	return member.RunRecorded(ctx, runner, before, r.folder("recordings", account))
}

// voucherOf returns what refuses a plan that may not be run as an account, also once the context has ended.
func (c *controller) voucherOf(ctx context.Context, account client.ObjectKey) func(*v1alpha1.UpdatePlan) error {
	return func(plan *v1alpha1.UpdatePlan) error {
		// Another plan may have taken its name, by someone who need not be allowed this account.
		if plan.Spec.ServiceAccountName != account.Name {
			return &refusal{message: "its service account has changed"}
		}
		return c.vouch(context.WithoutCancel(ctx), plan, account.Name)
	}
}

func (r *runs) showTrouble(ctx context.Context, key client.ObjectKey, trouble string) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	plan := &v1alpha1.UpdatePlan{}
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := r.own.Get(ctx, key, plan); err != nil || plan.Status.Status.Ended() {
			return err
		}
		plan.Status.Message = trouble
		return r.own.Status().Update(ctx, plan)
	})
	if err != nil {
		r.Log.Warn(trouble, "namespace", key.Namespace, "name", key.Name)
		return
	}
	r.event(ctx, plan, corev1.EventTypeWarning, "RunInterrupted", trouble)
}
