package fix

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/backup"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/ownapi"
)

var patchTypes = map[string]types.PatchType{"merge": types.MergePatchType, "json": types.JSONPatchType}

func (p *pass) patch(ctx context.Context, change v1alpha1.Patch) (act.Outcome, error) {
	ref := act.Ref(change.Object)
	kind, known := patchTypes[change.Type]
	if !known || !json.Valid([]byte(change.Patch)) {
		return act.Outcome{}, act.Fail("the patch of %s must be JSON, of the type merge or json", ref)
	}
	live, err := p.find(ctx, ref)
	if live == nil {
		return act.Done("nothing to patch: %s does not exist", ref), err
	}
	if _, err := p.backUp(ctx, backup.Take, backup.Selection{Objects: []component.Ref{ref}}); err != nil {
		return act.Outcome{}, err
	}
	if err = live.Patch(ctx, ownapi.FieldManager, kind, []byte(change.Patch)); err == nil {
		err = disown(ctx, live)
	}
	return act.Done("patched %s", ref), refused(ref, err)
}
