package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"stile.dev/stile/api/v1alpha1"
)

// marks are the fields of a step that let it go, and who is named for them.
type marks struct {
	ID          string          `json:"id"`
	Commence    bool            `json:"commence"`
	Confirmed   bool            `json:"confirmed"`
	SkipGates   []v1alpha1.Gate `json:"skipGates"`
	CommencedBy string          `json:"commencedBy"`
}

func (m marks) sameAs(other marks) bool {
	return m.Commence == other.Commence && m.Confirmed == other.Confirmed && slices.Equal(m.SkipGates, other.SkipGates)
}

func marksOf(plan []byte) []marks {
	var read struct {
		Spec struct {
			Steps []marks `json:"steps"`
		} `json:"spec"`
	}
	_ = json.Unmarshal(plan, &read) // what does not fit is refused by the CRD's schema, in better words
	return read.Spec.Steps
}

// stamp fills in commencedBy. It is a convenience: it is the policy that refuses a false one.
func stamp(_ context.Context, request admission.Request) admission.Response {
	former := map[string]marks{}
	for _, step := range marksOf(request.OldObject.Raw) {
		former[step.ID] = step
	}
	var patches []webhook.JSONPatchOp
	for i, step := range marksOf(request.Object.Raw) {
		by := request.UserInfo.Username
		if before := former[step.ID]; step.sameAs(before) {
			by = before.CommencedBy
		} else if step.sameAs(marks{}) {
			by = ""
		}
		switch path := fmt.Sprintf("/spec/steps/%d/commencedBy", i); by {
		case step.CommencedBy:
		case "":
			patches = append(patches, webhook.JSONPatchOp{Operation: "remove", Path: path})
		default:
			patches = append(patches, webhook.JSONPatchOp{Operation: "add", Path: path, Value: by})
		}
	}
	return admission.Patched("", patches...)
}
