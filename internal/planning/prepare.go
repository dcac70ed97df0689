package planning

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/component"
)

// prepare makes the request that of one cluster, and of what a plan will really do to it.
func (r *reading) prepare(ctx context.Context) (err error) {
	from, to := &r.request.From, &r.request.To
	from.Components, to.Components = slices.Clone(from.Components), slices.Clone(to.Components)
	fromCluster := slices.ContainsFunc(from.Components, func(c component.Component) bool { return c.Release != nil }) ||
		r.request.Whole
	if fromCluster {
		r.dropRemote()
	}
	if err := r.chooseCluster(); err != nil {
		return err
	}
	if r.request.Target != nil {
		asked := r.cluster
		if fromCluster {
			asked = ""
		}
		if r.target, err = r.request.Target(ctx, asked); err != nil {
			return err
		}
	}
	r.request.Target = func(context.Context, string) (check.Target, error) { return r.target, nil }
	if fromCluster {
		r.target.Installed = slices.Clone(from.Components)
	}
	if r.request.Direct {
		r.learnOwners(ctx, []component.Move{{From: &from.Components[0], To: &to.Components[0]}})
		return nil
	}
	moves := r.moves()
	for _, move := range moves {
		switch {
		case move.To != nil:
		case fromCluster && !r.Prune:
			to.Components = append(to.Components, *move.From)
			r.skipped = append(r.skipped, move.From.Name+" is in the cluster and not in the target; --prune would remove it")
		default:
			// The plan uninstalls it, whatever its deployer would do, so the hazards have to look at that.
			to.Uninstalled = append(slices.Clip(to.Uninstalled), *move.From)
		}
	}
	r.learnOwners(ctx, moves)
	return nil
}

func (r *reading) moves() []component.Move {
	return check.Moves(r.request.From.Components, r.request.To.Components, r.Records.Replaced)
}

// dropRemote leaves out the Applications that deploy to another cluster: their fixes would have to be made there.
func (r *reading) dropRemote() {
	remote := func(c component.Component) bool { return c.Release != nil && c.Cluster != "" }
	for _, move := range r.moves() {
		if move.To != nil && remote(*move.To) && !move.Idle {
			r.skipped = append(r.skipped, fmt.Sprintf("%s runs on another cluster, %s", move.To.Name, move.To.Cluster))
		}
	}
	r.request.From.Components = slices.DeleteFunc(r.request.From.Components, remote)
	r.request.To.Components = slices.DeleteFunc(r.request.To.Components, remote)
}

func (r *reading) chooseCluster() error {
	var names, moving []string
	for _, c := range slices.Concat(r.request.From.Components, r.request.To.Components) {
		if c.Cluster != "" {
			names = append(names, c.Cluster)
		}
	}
	if len(names) == 0 {
		return nil
	}
	for _, move := range r.moves() {
		if c := move.Component(); !move.Idle && (r.request.Only == nil || r.request.Only(c)) {
			moving = append(moving, c.Cluster)
		}
	}
	names, moving = slices.Compact(slices.Sorted(slices.Values(names))), slices.Compact(slices.Sorted(slices.Values(moving)))
	// Which of several a connected cluster is cannot be told from what differs.
	named := slices.ContainsFunc(r.request.From.Components, func(c component.Component) bool { return c.Cluster != "" })
	switch chosen := r.Cluster; {
	case slices.Contains(names, chosen):
		r.cluster = chosen
	case chosen != "" && len(names) > 1:
		return fmt.Errorf("no cluster is called %s; the clusters are %s", chosen, strings.Join(names, ", "))
	case len(names) == 1 && !slices.Contains(moving, ""), len(names) == 1 && !named:
		r.cluster = names[0]
	case named && len(moving) == 1:
		r.cluster = moving[0]
	case named && len(moving) == 0 && !r.request.WithIdle:
		r.cluster = names[0]
	case !named && slices.Contains(names, r.Context):
		r.cluster = r.Context
	default:
		return fmt.Errorf("a plan is for one cluster: choose one of %s with --cluster", strings.Join(names, ", "))
	}
	for _, side := range []*component.Inventory{&r.request.From, &r.request.To} {
		unnamed := !slices.ContainsFunc(side.Components, func(c component.Component) bool { return c.Cluster != "" })
		for i := range side.Components {
			if unnamed {
				side.Components[i].Cluster = r.cluster
			}
		}
		side.Components = slices.DeleteFunc(side.Components, func(c component.Component) bool { return c.Cluster != r.cluster })
	}
	return nil
}

// installed returns a component as the cluster has it, or nil.
func (r *reading) installed(c component.Component) *component.Component {
	for i, other := range r.target.Installed {
		if other.Name == c.Name && other.Namespace == c.Namespace && (other.Cluster == "" || other.Cluster == r.cluster) &&
			(other.Chart == c.Chart || other.Behaviour().Stores) {
			return &r.target.Installed[i]
		}
	}
	return nil
}

// learnOwners fills in what really owns each component that moves, since a chart or a recipe does not tell, and a
// cluster cannot tell helmfile or Terraform from Helm.
func (r *reading) learnOwners(ctx context.Context, moves []component.Move) {
	for _, move := range moves {
		if move.Idle || move.From == nil || move.To == nil {
			continue
		}
		owner := r.installed(*move.From)
		if owner == nil {
			continue
		}
		deployer := owner.Deployer
		if isPlainHelm(deployer) && r.Checkout != "" {
			found, _ := r.locate(ctx, *owner, move.To.Version) // a repository need not have every release
			deployer = cmp.Or(found.Declared.Deployer, deployer)
		}
		for _, side := range [][]component.Component{r.request.From.Components, r.request.To.Components} {
			for i := range side {
				if c := &side[i]; c.Name == owner.Name && c.Namespace == owner.Namespace && c.Custody == nil {
					if isPlainHelm(c.Deployer) || owner.Owner.Kind != "" {
						c.Deployer = deployer
					}
					c.Owner = cmp.Or(owner.Owner, c.Owner)
					if c.Release == nil {
						c.Options = owner.Options
					}
				}
			}
		}
	}
}

func isPlainHelm(deployer component.Deployer) bool {
	return deployer == "" || deployer == component.Helm
}
