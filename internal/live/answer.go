package live

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/crd"
	"stile.dev/stile/internal/secret"
)

// errNoPatch marks an object for which the deployer would fail before it sends anything.
var errNoPatch = errors.New("no patch can be made")

// The API server has no codes for these causes, only words.
var (
	noRight     = regexp.MustCompile(`User ".*" cannot \w+ resource`)
	escalation  = regexp.MustCompile(`attempting to grant RBAC permissions|must have cluster-admin privileges`)
	webhookDown = regexp.MustCompile(`failed calling webhook (".*?")|conversion webhook for .* failed`)
	noDryRun    = regexp.MustCompile(`admission webhook (".*?") does not support dry run`)
	malformed   = regexp.MustCompile(`failed to create typed|failed to create manager for|denied the request`)
	wanting     = regexp.MustCompile(`"([^"]+)" not found|no PriorityClass with name (\S+) was found`)
	immutable   = regexp.MustCompile(`(?i)immutable|cannot change|can ?not be (changed|less than)|may not (be )?change|` +
		`updates to .* forbidden|not mutable|only dynamically provisioned pvc can be resized|` +
		`pod updates may not|to previous value|must not update from`)
	conflictWith = regexp.MustCompile(`^conflict with "((?:[^"\\]|\\.)*)"`)
	echoedValue  = regexp.MustCompile(`(?s)^((?:Invalid|Unsupported|Duplicate) value): "(?:[^"\\]|\\.)*"`)
)

// prerequisites are the kinds that admission looks for when another object names one.
var prerequisites = []string{"Namespace", "ServiceAccount", "PriorityClass", "RuntimeClass", "Role", "ClusterRole"}

func lacksRight(err error) bool {
	return apierrors.IsForbidden(err) && noRight.MatchString(err.Error())
}

// unjudged says why an error is no verdict on the object, or returns "" if it is one.
func unjudged(err error) string {
	if err == nil || errors.Is(err, errNoPatch) {
		return ""
	}
	words := err.Error()
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case lacksRight(err):
		return "your role does not allow it"
	case apierrors.IsForbidden(err) && escalation.MatchString(words):
		return "your role may not grant the rights that it names"
	case noDryRun.MatchString(words):
		return "the webhook " + noDryRun.FindStringSubmatch(words)[1] + " does not support dry runs"
	case webhookDown.MatchString(words):
		return strings.TrimSpace("the webhook "+webhookDown.FindStringSubmatch(words)[1]) + " does not answer"
	case !answered:
		return words
	case malformed.MatchString(words):
		return ""
	}
	verdicts := []int32{
		http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusRequestEntityTooLarge,
		http.StatusUnprocessableEntity,
	}
	// An internal error is also how the server refuses a patch that does not merge, or an object past etcd's limit.
	if slices.Contains(verdicts, status.ErrStatus.Code) || strings.Contains(words, "too large") {
		return ""
	}
	return words
}

// changes returns all that is rolled out together.
func (g *gathering) changes() []*component.Change {
	return append([]*component.Change{g.change}, g.change.Peers...)
}

// wantsWhatComes reports whether the server only misses something that the upgrade would have brought by then.
func (t trial) wantsWhatComes(err error) bool {
	match := wanting.FindStringSubmatch(err.Error())
	if match == nil || !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return false
	}
	name := match[1] + match[2]
	if strings.HasPrefix(match[0], `"`) && name == t.change.To.Namespace {
		return true // deployers make the release's own namespace
	}
	named := func(object component.Object) bool {
		return object.Name == name && object.Key() != t.object.Key() &&
			slices.Contains(prerequisites, object.Kind)
	}
	// A new namespace's default account is made a moment after it.
	return name == "default" || slices.ContainsFunc(t.change.Bystanders, named) ||
		slices.ContainsFunc(t.changes(), func(c *component.Change) bool {
			return c.New != nil && slices.ContainsFunc(c.New.Objects, named)
		})
}

// newSchemaComesFirst reports whether the object is a custom resource whose CRD the upgrade changes before it.
// The server would judge it by the schema of today.
func (t trial) newSchemaComesFirst() bool {
	if builtIn(t.object.Group()) {
		return false
	}
	name := t.write.Resource.String()
	return slices.ContainsFunc(t.changes(), func(c *component.Change) bool {
		if c.New == nil {
			return false
		}
		return slices.ContainsFunc(c.New.Objects, func(next component.Object) bool {
			if next.Name != name || !next.IsCRD() ||
				next.Origin == component.FromCRDsFolder && c.To.Behaviour().CRDs != component.CRDsApplied {
				return false
			}
			current := t.found[next.Key()]
			if old, was := byKey(c.Old)[next.Key()]; current == nil && was {
				current = &old
			}
			return current == nil || !crd.SameSpec(crd.Parse(*current), crd.Parse(next))
		})
	})
}

func causesOf(err error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}

func conflictsIn(err error) (conflicts []component.FieldConflict) {
	for _, cause := range causesOf(err) {
		if match := conflictWith.FindStringSubmatch(cause.Message); match != nil {
			field := strings.TrimPrefix(cause.Field, ".")
			conflicts = append(conflicts, component.FieldConflict{Manager: match[1], Field: field})
		}
	}
	return conflicts
}

// refusal sorts the server's complaints into the fields that it will not change, and the rest.
func refusal(err error, object component.Ref, censor secret.Censor) (frozen []string, rejection string) {
	causes := causesOf(err)
	if !apierrors.IsInvalid(err) || len(causes) == 0 || strings.Contains(err.Error(), "denied") {
		return nil, censor.Clean(err.Error())
	}
	var complaints []string
	for _, cause := range causes {
		if object.Is("", "Secret") {
			cause.Message = echoedValue.ReplaceAllString(cause.Message, "$1")
		}
		switch words := censor.Clean(cause.Message); {
		case immutable.MatchString(secret.Censor{}.Clean(cause.Message)) && cause.Field != "":
			frozen = append(frozen, cause.Field)
		case cause.Field == "" || cause.Field == "<nil>":
			complaints = append(complaints, words)
		default:
			complaints = append(complaints, cause.Field+": "+words)
		}
	}
	return slices.Compact(frozen), strings.Join(slices.Compact(complaints), "; ")
}
