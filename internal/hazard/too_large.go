package hazard

import (
	"encoding/json"
	"fmt"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/remedy"
)

const (
	maxSecret      = 1 << 20
	maxAnnotations = 256 << 10
)

var tooLarge = Hazard{
	ID: "too-large",
	Doc: `Something outgrows a limit of Kubernetes. Helm stores each revision, chart and manifest, in one Secret of at
most 1 MiB: move the CRDs or other large files to a release of their own. Argo CD and kubectl by default copy each
object into an annotation of at most 256 KiB, which large CRDs exceed: apply server-side.`,
	find: func(c *change) (found []component.Finding) {
		if c.New != nil && c.does.Stores && c.New.StoredSize > maxSecret {
			found = append(found, component.Finding{
				Severity: component.Error, Headline: "split the release",
				Message: fmt.Sprintf("The stored release would take %d KiB, and a Secret holds 1024.", c.New.StoredSize>>10),
				Steps: steps(remedy.Edit("split-release",
					"Install the chart's CRDs or other large objects as a release of their own, and turn them off here.")),
			})
		}
		for _, object := range c.new.objects {
			if c.does.ApplyModeOf(object) != component.KubectlClientSide || !c.writes(object, true) ||
				c.does.SyncOption(object, "Replace=true") {
				continue
			}
			size := encodedSize(object)
			if size <= maxAnnotations {
				continue
			}
			finding := component.Finding{
				Severity: component.Error,
				Object:   object.Ref,
				Headline: "apply server-side",
				Message: fmt.Sprintf(
					"It takes %d KiB, and %s copies it into an annotation that holds 256.",
					size>>10,
					c.does.Title,
				),
				Steps: steps(c.fix.ApplyServerSide()),
			}
			// The old one got in somehow, by a setting that may not be in sight.
			if encodedSize(c.old.byKey[object.Key()]) > maxAnnotations && c.To.Owner.Kind == "" {
				finding.Severity, finding.Headline = component.Warning, "make sure that it is applied server-side"
			}
			found = append(found, finding)
		}
		return found
	},
}

func encodedSize(object component.Object) int {
	encoded, _ := json.Marshal(object.Body)
	return len(encoded)
}
