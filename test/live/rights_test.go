package live

import (
	"os"
	"regexp"
	"strings"

	"stile.dev/stile/internal/machine"
	"stile.dev/stile/internal/ownapi"
)

// withRoles returns the site as a user sees it who has only some roles of the manual. NAMESPACE/ROLE binds one there.
func (s *site) withRoles(user string, roles ...string) *site {
	s.Helper()
	page, err := os.ReadFile("../../docs/rbac.md")
	s.must(err)
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1) {
		s.apply(string(block[1]))
	}
	for _, role := range roles {
		binding := "create clusterrolebinding"
		if namespace, name, inOne := strings.Cut(role, "/"); inOne {
			binding, role = "-n "+namespace+" create rolebinding", name
		}
		s.run("kubectl " + binding + " SITE-" + user + "-" + role + " --clusterrole " + role + " --user SITE-" + user)
	}
	// Bindings reach the authorizer in order, and this one is waited for.
	return s.as(user, `[{apiGroups: [""], resources: [services], verbs: [list]}]`)
}

// theManualsRoles checks, runs, watches and takes back an upgrade with the rights that the manual gives for each.
func theManualsRoles(s *site) {
	s.chart("1.0.0", files{"templates/app.yaml": deployment("app", "old")})
	s.chart("2.0.0", files{"templates/app.yaml": deployment("app", "new")})
	s.run("helm -n SITE install app ./1.0.0 --wait")
	own, err := ownapi.NewClient(s.box.Config())
	s.must(err)
	s.must(ownapi.Install(s.Context(), own, "updateplans"))
	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: stile-system}}")

	reader := s.withRoles("reader", "stile-reader")
	reader.exits(2, "stile check -n SITE --to app=./2.0.0", "immutable-field")
	reader.exits(0, "stile plan -n SITE --to app=./2.0.0", "Upgrade app")

	runner := s.withRoles("runner", "stile-reader", "stile-system/stile-runner", "SITE/cluster-admin")
	runner.exits(0, applyNew+"--yes --set password=not-to-be-shown", machine.PlanCompleted)
	s.isAt("2.0.0")
	runner.exits(0, "stile rollback SITE --yes", machine.PlanCompleted)
	s.isAt("1.0.0")

	watcher := s.withRoles("watcher", "stile-watcher")
	said := watcher.run("stile status -n SITE -v; stile status SITE; stile watch -n SITE -- true")
	if s.expectIn(said, "app"); regexp.MustCompile(`(?i)forbid|may not|not (seen|checked)`).MatchString(said) {
		s.Errorf("a right is missing:\n%s", said)
	}
}
