package ownapi

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strconv"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Edit stores only what differs between two states of an object, and conflicts if it has changed meanwhile. An update
// would respell what a person has typed, such as 60s, and so count as an edit of a step that has started.
func Edit(ctx context.Context, c client.Writer, before, after client.Object) error {
	old, oldErr := json.Marshal(before)
	next, nextErr := json.Marshal(after)
	operations, err := jsonpatch.CreatePatch(old, next)
	if err = errors.Join(oldErr, nextErr, err); err != nil {
		return err
	}
	for i, operation := range operations {
		// The stored object may lack a field that is zero.
		if _, notIndex := strconv.Atoi(path.Base(operation.Path)); operation.Operation == "replace" && notIndex != nil {
			operations[i].Operation = "add"
		}
	}
	patch, err := json.Marshal(append(operations, jsonpatch.NewOperation("replace", "/metadata/resourceVersion", before.GetResourceVersion())))
	if err != nil {
		return err
	}
	return c.Patch(ctx, after, client.RawPatch(types.JSONPatchType, patch))
}
