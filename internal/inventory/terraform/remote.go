package terraform

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"stile.dev/stile/internal/inventory/gitops"
)

var (
	mayInstallCharts = regexp.MustCompile(`(?i)helm|addon|kubernetes|k8s|argo|flux|karpenter`)
	// A provider's source has one slash, and a remote module's more.
	remoteSource = regexp.MustCompile(`\bsource\s*=\s*"[^"./][^"/]*/[^"/]*/[^"]*"`)
	removedBlock = regexp.MustCompile(`(?m)^removed\s*\{`)
)

// MayInstall reports whether a file may bring a release or let go of one, which makes its module worth evaluating.
func MayInstall(text []byte) bool {
	return bytes.Contains(text, []byte("helm_release")) || removedBlock.Match(text) ||
		slices.ContainsFunc(remoteSource.FindAll(text, -1), mayInstallCharts.Match)
}

// noteRemote names a module of another repository whose address suggests charts. Their pins are among its arguments.
func (m *module) noteRemote(call *hclsyntax.Block) {
	written, isLocal := localSource(m.folder, call)
	if isLocal || !mayInstallCharts.MatchString(written) {
		return
	}
	var arguments []any
	for _, each := range m.instancesOf(call) {
		arguments = append(arguments, toPlain(m.resource(call, each.scope)))
	}
	m.MissWith(placeOf(call.DefRange()), arguments, "the module %s is not fetched",
		gitops.AtVersion(strings.TrimPrefix(written, "git::"), text(m.attribute(call, "version", nil))))
}
