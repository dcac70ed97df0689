package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/run"
)

// marks are the fields of a step that let it go, and who is named for them.
type marks struct {
	ID          string          `json:"id"`
	Commence    bool            `json:"commence"`
	Confirmed   bool            `json:"confirmed"`
	SkipGates   []v1alpha1.Gate `json:"skipGates"`
	CommencedBy string          `json:"commencedBy"`
	// whole is the step but for commencedBy, as it is written, which is how the policy compares it.
	whole map[string]any
}

func (m marks) sameAs(other marks) bool {
	return m.Commence == other.Commence && m.Confirmed == other.Confirmed && slices.Equal(m.SkipGates, other.SkipGates) &&
		(!m.Commence || reflect.DeepEqual(m.whole, other.whole))
}

// stampable is what the webhook reads of a plan.
type stampable struct {
	annotations map[string]string
	steps       []marks
}

// readStampable leaves what does not fit to the CRD's schema, which refuses it in better words.
func readStampable(text []byte) stampable {
	var read struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Steps []json.RawMessage `json:"steps"`
		} `json:"spec"`
	}
	_ = json.Unmarshal(text, &read)
	steps := make([]marks, len(read.Spec.Steps))
	for i, step := range read.Spec.Steps {
		_, _ = json.Unmarshal(step, &steps[i]), json.Unmarshal(step, &steps[i].whole)
		delete(steps[i].whole, "commencedBy")
	}
	return stampable{read.Metadata.Annotations, steps}
}

// stamp fills in who has created a plan and commenced each step. It is the policy that refuses a false name.
func stamp(_ context.Context, request admission.Request) admission.Response {
	plan, old := readStampable(request.Object.Raw), readStampable(request.OldObject.Raw)
	var patches []webhook.JSONPatchOp
	set := func(path, is, want string) {
		switch want {
		case is:
		case "":
			patches = append(patches, webhook.JSONPatchOp{Operation: "remove", Path: path})
		default:
			patches = append(patches, webhook.JSONPatchOp{Operation: "add", Path: path, Value: want})
		}
	}

	creator := old.annotations[run.CreatedByAnnotation]
	if request.Operation == admissionv1.Create {
		creator = request.UserInfo.Username
	}
	if plan.annotations == nil && creator != "" {
		patches = append(patches, webhook.JSONPatchOp{Operation: "add", Path: "/metadata/annotations", Value: struct{}{}})
	}
	set("/metadata/annotations/"+strings.ReplaceAll(run.CreatedByAnnotation, "/", "~1"),
		plan.annotations[run.CreatedByAnnotation], creator)

	former := map[string]marks{}
	for _, step := range old.steps {
		former[step.ID] = step
	}
	for i, step := range plan.steps {
		by := request.UserInfo.Username
		if before := former[step.ID]; step.sameAs(before) {
			by = before.CommencedBy
		} else if step.sameAs(marks{}) {
			by = ""
		}
		set(fmt.Sprintf("/spec/steps/%d/commencedBy", i), step.CommencedBy, by)
	}
	return admission.Patched("", patches...)
}
