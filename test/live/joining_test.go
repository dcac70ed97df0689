package live

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// A pair is a hub with stile's chart and no controller, and one more cluster. The kubeconfig's contexts are hub, which
// is the current one, member and admin@twin for the other, and stuck for a server that only tells its version.
type pair struct {
	*site
	member *sandbox.Sandbox
}

func newPair(t *testing.T) *pair {
	p := &pair{newSite(t, sandboxtest.New(t, sandbox.Options{})), sandboxtest.New(t, sandbox.Options{AuditLog: true})}
	stuck := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/version" {
			<-r.Context().Done()
		}
		fmt.Fprint(w, `{"gitVersion": "v1.34.0"}`)
	}))
	t.Cleanup(stuck.Close)
	all := clientcmdapi.NewConfig()
	for name, box := range map[string]*sandbox.Sandbox{"hub": p.box, "member": p.member, "admin@twin": p.member} {
		one, err := clientcmd.LoadFromFile(box.Kubeconfig())
		p.must(err)
		all.Clusters[name], all.AuthInfos[name] = one.Clusters["sandbox"], one.AuthInfos["admin"]
		all.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	all.Clusters["stuck"], all.Contexts["stuck"] = &clientcmdapi.Cluster{Server: stuck.URL}, &clientcmdapi.Context{Cluster: "stuck"}
	all.CurrentContext, p.kubeconfig = "hub", filepath.Join(p.dir, "kubeconfig")
	p.must(clientcmd.WriteToFile(*all, p.kubeconfig))
	p.must(os.CopyFS(filepath.Join(p.dir, "stile"), os.DirFS("../../charts/stile")))
	p.run(`helm install stile ./stile -n stile-system --create-namespace --set image.repository=registry.example/stile,image.tag=v7
kubectl wait --for condition=Established crd --all`)
	p.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}`)
	p.create("{apiVersion: stile.dev/v1alpha1, kind: Fleet, metadata: {name: main}, spec: {waves: [{name: canary}, {name: prod}]}}")
	return p
}

func (p *pair) create(object string) {
	p.Helper()
	p.write("object.yaml", object)
	p.run("kubectl create -f object.yaml")
}

// fails runs a script that must end with an exit status, and print some words.
func (p *pair) fails(status int, script string, words ...string) string {
	p.Helper()
	output, err := p.try(script)
	if fmt.Sprint(err) != fmt.Sprint("exit status ", status) {
		p.Errorf("%s: got %v, want the status %d\n%s", script, err, status, output)
	}
	p.expectIn(strings.Join(strings.Fields(output), " "), words...)
	return output
}

func (p *pair) says(script string, words ...string) string {
	p.Helper()
	output := p.run(script)
	p.expectIn(strings.Join(strings.Fields(output), " "), words...)
	return output
}

// saveLogin writes the kubeconfig in a Secret to the file login, and returns it.
func (p *pair) saveLogin(where string) string {
	p.Helper()
	return p.run("kubectl " + where + " -o go-template='{{.data.kubeconfig | base64decode}}' > login; cat login")
}

// may checks what a login may do: each question is the arguments of kubectl auth can-i.
func (p *pair) may(login string, answers map[string]bool) {
	p.Helper()
	for question, want := range answers {
		p.await(fmt.Sprint(question, " to be ", want), func() bool {
			output, _ := p.try("kubectl auth can-i " + login + " " + question)
			return strings.HasSuffix(output, map[bool]string{true: "yes\n", false: "no\n"}[want])
		})
	}
}

const (
	memberSpec   = "kubectl -n stile-cluster-member get fleetcluster member -o jsonpath='{.spec}'"
	memberLogin  = "-n stile-cluster-member get secret stile-member-kubeconfig"
	asController = "--as system:serviceaccount:stile-system:stile"
	leave        = "kubectl delete fleetclusters --all -A"
)

func TestClustersJoinAndAreChecked(t *testing.T) {
	t.Parallel()
	first := newPair(t)
	for _, stage := range []struct {
		name string
		run  func(*pair)
	}{
		{"push", (*pair).joinsByPush}, {"check", (*pair).isChecked}, {"gitops", (*pair).joinsByGit},
		{"import", (*pair).isImported}, {"pull", (*pair).joinsByPull},
	} {
		t.Run(stage.name, func(t *testing.T) {
			s := *first.site
			s.TB = t
			stage.run(&pair{&s, first.member})
		})
	}
}

func (p *pair) joinsByPush() {
	p.says("stile fleet join member --dry-run", "kind: FleetCluster", "kubeconfig: (left out)", "every right in the cluster")
	p.fails(1, "stile fleet join member --cluster-role none", "no ClusterRole none")
	p.fails(1, "stile fleet join member --server http://member.example", "plain http", "--server")
	p.fails(1, "stile fleet join member --trusted-repository oci://registry.example", "for --mode pull")
	p.fails(1, "stile fleet join hub", "--mode local")
	p.fails(1, "stile fleet join hub --kube-context member", "no hub")
	if made := p.run("kubectl get namespaces; kubectl --context member get namespaces"); strings.Count(made, "stile-") != 1 {
		p.Errorf("a dry run or a refusal has made a namespace:\n%s", made)
	}

	p.says("stile fleet join member --channel edge --cluster-role system:discovery", "member has joined: fleet main, wave prod", "expires at")
	first := p.saveLogin(memberLogin)
	if strings.Contains(first, "client-key") {
		p.Error("the user's own login is stored")
	}
	p.says("kubectl --kubeconfig login auth whoami", "system:serviceaccount:stile-system:stile-hub")
	p.may("--kubeconfig login", map[string]bool{"delete nodes": false})
	p.may(asController+" -n stile-cluster-member", map[string]bool{
		"get secret/stile-member-kubeconfig": true, "get secret/other": false, "list secrets": false,
	})
	p.fails(1, "stile fleet join admin@twin", "joined already, as stile-cluster-member/member")

	p.run(`kubectl -n stile-cluster-member patch fleetcluster member --type merge -p '{"spec": {"pinnedVersion": "1.0.0"}}'`)
	elsewhere := p.member.Config().Host + "/"
	p.says("stile fleet join member --expires 2h --server "+elsewhere, "joined again", "ClusterRole system:discovery")
	p.run("stile fleet join member --cluster-role cluster-admin")
	p.says(memberSpec, `"channel":"edge"`, `"pinnedVersion":"1.0.0"`, `"wave":"prod"`)
	if second := p.saveLogin(memberLogin); second == first || !strings.Contains(second, "server: "+elsewhere+"\n") {
		p.Error("the token is not renewed, or the address is not kept")
	}
	p.may("--kubeconfig login", map[string]bool{"delete nodes": true})

	// This cluster runs no controller, so the test fills in the Secret of a token that lasts.
	p.says(`stile fleet join member --expires 0 &
k="kubectl --context member -n stile-system"
until $k get secret stile-hub-token; do kill -0 $!; sleep 0.1; done
$k patch secret stile-hub-token -p '{"stringData": {"token": "'$($k create token stile-hub)'"}}'
wait $!`, "does not expire")
	p.says("stile fleet join member", "does not expire")
	p.says("stile fleet join member --expires 1h", "expires at", "stays good until you delete")
	p.says("stile fleet join hub --mode local --wave canary", "mode Local", "Add {namespace: stile-system, name: upgrader}")
}

// verdicts runs fleet check, and returns a line for each component and for each thing that was skipped.
func (p *pair) verdicts(status int, arguments string) string {
	p.Helper()
	output, err := p.try("stile fleet check -o json " + arguments)
	var got struct {
		Verdict    string
		Components []struct{ Cluster, Name, To, Verdict string }
		Skipped    []struct{ Cause string }
	}
	if json.Unmarshal([]byte(output), &got) != nil || (err != nil || status != 0) && fmt.Sprint(err) != fmt.Sprint("exit status ", status) {
		p.Fatalf("fleet check %s: got %v, want the status %d\n%s", arguments, err, status, output)
	}
	return fmt.Sprint(got)
}

func (p *pair) isChecked() {
	p.chart("1.0.0", files{"templates/all.yaml": `{{ if .Values.runs }}` + deployment("app", "old") + `{{ end }}`})
	p.chart("2.0.0", files{"templates/all.yaml": `{{ if .Values.runs }}` + deployment("app", "new") + `{{ end }}`})
	repository := p.publish("1.0.0", "2.0.0")
	p.run(`helm install app charts/app --version 1.0.0 -n SITE
helm install app charts/app --version 1.0.0 -n SITE --create-namespace --set runs=true --kube-context member
helm install only-here charts/app --version 1.0.0 -n SITE`)
	audited, err := os.ReadFile(p.member.AuditLog())
	p.must(err)

	const both = "--contexts hub,member --accept major-version "
	p.expectIn(p.verdicts(2, both+"--to app@2.0.0,only-here@2.0.0"),
		"{manual [{member app 2.0.0 manual} {hub app 2.0.0", "{hub only-here", "member: it has no release for only-here")
	p.fails(2, "stile fleet check "+both+"--to app@2.0.0", "app (member)", "kubectl --context member")
	p.verdicts(0, both+"--to app@2.0.0 --accept immutable-field")
	p.says("echo 'runs: false' | stile fleet check "+both+"--to app@2.0.0 -f - -o sarif --fail-on none", `"runs"`)
	p.fails(1, "stile fleet check "+both+"--to ap@2.0.0", "none of the clusters has ap")
	p.fails(1, "stile fleet check "+both+"--to app@3.0.0", "3.0.0")
	p.fails(1, "stile fleet check --to app@2.0.0", "--to needs --contexts")
	p.expectIn(p.verdicts(4, "--contexts stuck,gone --to app@2.0.0 --timeout 1s"), "{unknown [] ", "gone: ", "stuck: it took more than 1s")
	p.expectIn(p.verdicts(4, "--contexts hub,gone --to app@2.0.0 --accept major-version"), "{unknown [{hub app 2.0.0", "gone: ")

	p.create(`{apiVersion: stile.dev/v1alpha1, kind: PlatformRelease, metadata: {name: two}, spec: {version: 2.0.0,
  components: [{name: app, namespace: SITE, repository: "` + repository + `", version: 2.0.0}]}}`)
	p.create(`{apiVersion: stile.dev/v1alpha1, kind: FleetCluster, metadata: {name: far, namespace: SITE}, spec: {mode: Pull, wave: prod}}`)
	p.run(`kubectl -n SITE patch fleetcluster far --subresource status --type merge \
  -p '{"status": {"verdict": "clear", "assessment": {"version": "2.0.0"}}}'`)
	p.expectIn(p.verdicts(2, "--release v2.0.0"), "{member app 2.0.0 manual}", "{hub app 2.0.0", "far: ", "its own verdict is clear")
	p.verdicts(0, "--release 2.0.0 --wave canary --accept major-version")
	p.expectIn(p.verdicts(4, "member"), "member: the hub has not yet")
	p.fails(1, "stile fleet check --release 3.0.0", `no release "3.0.0"`)
	p.fails(1, "stile fleet check nobody", `no cluster "nobody"`)
	// A context of the same name stands in for the Secret, but only if it leads to that cluster.
	p.run("kubectl -n stile-cluster-member delete secret stile-member-kubeconfig")
	p.expectIn(p.verdicts(2, "--release 2.0.0 member"), "{member app 2.0.0 manual}")
	p.run("cp kubeconfig crossed; kubectl --kubeconfig crossed config set-context member --cluster hub --user hub")
	p.expectIn(p.verdicts(4, "--release 2.0.0 member --kubeconfig crossed"), "is another cluster")

	all, err := os.ReadFile(p.member.AuditLog())
	p.must(err)
	for line := range strings.Lines(string(all[len(audited):])) {
		if strings.Contains(line, `"userAgent":"stile`) && !strings.Contains(line, `"verb":"get"`) &&
			!strings.Contains(line, `"verb":"list"`) && !strings.Contains(line, "dryRun=All") {
			p.Errorf("a check has written: %s", line)
		}
	}
}

func (p *pair) joinsByGit() {
	const gitops = "stile fleet join member --mode gitops --git-url https://git.example/platform.git "
	p.write("git.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: git}, stringData: {username: me, password: s3cret, other: x}}")
	p.fails(1, "stile fleet join member --mode gitops", "needs --git-url")
	p.fails(1, gitops+"--git-folder ../up", "must lie in the repository")
	printed := p.says(gitops+"--git-login git.yaml --dry-run", "password: (left out)")
	printed += p.run(gitops + "--git-folder clusters/a --git-login - < git.yaml")
	if strings.Contains(printed, "s3cret") || strings.Contains(printed, base64.StdEncoding.EncodeToString([]byte("s3cret"))) {
		p.Errorf("the password is printed:\n%s", printed)
	}
	p.fails(1, "stile fleet join member --git-url https://other.example/platform.git", "the Git login is for git.example")
	p.run("kubectl -n SITE create -f git.yaml; stile fleet join member --git-branch next --git-secret SITE/git; stile fleet join member")
	p.says(memberSpec, `"git":{"branch":"next","folder":"clusters/a","secretName":"stile-member-git"`, `"mode":"GitOps"`)
	p.says("kubectl -n stile-cluster-member get secret stile-member-git -o jsonpath='{.data}'", `{"password":"czNjcmV0","username":"bWU="}`)
	p.may(asController+" -n stile-cluster-member", map[string]bool{"get secret/stile-member-git": true})
}

func (p *pair) isImported() {
	p.run(leave + "; kubectl config delete-context stuck")
	p.says("stile fleet import --from kubeconfig", "twin admin@twin to join prod", "hub hub skipped", "member: it has joined already", "Add --yes")
	p.says("kubectl get fleetclusters -A", "No resources")
	p.says("stile fleet import --from kubeconfig member --wave canary --yes", "member member joined canary")
	login, err := clientcmd.RESTConfigFromKubeConfig([]byte(p.saveLogin(memberLogin)))
	p.must(err)

	p.run(leave)
	for name, config := range map[string]any{
		"Shop": map[string]any{"bearerToken": login.BearerToken, "tlsClientConfig": map[string]any{"caData": login.CAData}},
		"eks":  map[string]any{"awsAuthConfig": map[string]any{"clusterName": "eks"}},
	} {
		text, err := json.Marshal(config)
		p.must(err)
		p.create(fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {name: %s, server: %q, config: %q},
  metadata: {generateName: cluster-, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}}`, name, login.Host, text))
	}
	p.says("stile fleet import --from argocd --yes", "joined prod stile-cluster-shop", "eks: its login needs a program", "stile fleet join")
	p.says("stile fleet import --from argocd shop --wave canary --yes", "renewed prod")
	p.saveLogin("-n stile-cluster-shop get secret stile-shop-kubeconfig")
	p.says("kubectl --kubeconfig login auth whoami", "stile-hub")

	p.fails(1, "stile fleet import --from cluster-api", "has no Cluster API")
	p.apply(anything("cluster.x-k8s.io", "v1beta1", "Cluster"))
	for _, name := range []string{"ready", "coming"} {
		p.apply("{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: " + name + "}}")
	}
	p.run("kubectl -n SITE create secret generic ready-kubeconfig --from-file value=login")
	p.says("stile fleet import --from cluster-api", "ready: it has joined already, as stile-cluster-shop/shop")
	p.says(leave+"; stile fleet import --from cluster-api --yes", "ready SITE/ready joined prod SITE", "coming-kubeconfig has no kubeconfig")
	p.says("kubectl -n SITE get fleetcluster ready -o jsonpath='{.spec.kubeconfig}'", `{"key":"value","secretName":"ready-kubeconfig"}`)
	p.may(asController+" -n SITE", map[string]bool{"get secret/ready-kubeconfig": true, "get secret/git": false})
}

func (p *pair) joinsByPull() {
	const (
		pull   = "stile fleet join member --mode pull "
		helm   = "helm --kube-context member -n stile-system "
		values = helm + "get values stile -o json"
	)
	p.run(leave)
	p.fails(1, pull, "needs --trusted-repository")
	p.fails(1, pull+"--trusted-repository registry.example", "trustedRepositories")
	p.says(pull+"--trusted-repository oci://registry.example/a --dry-run", "# cluster: member", "name: stile-hub")
	p.says(pull+"--trusted-repository oci://registry.example/a --set replicas=1", "mode Pull", "must first start before")
	p.says("kubectl --context member -n stile-system get deployment stile -o jsonpath='{.spec}'",
		`"replicas":1`, "registry.example/stile:v7", "--agent-cluster=member", "--account=stile-system/upgrader", "oci://registry.example/a")
	p.saveLogin("--context member -n stile-system get secret stile-hub")
	p.may("--kubeconfig login", map[string]bool{
		"watch fleetclusters/member": true, "update fleetclusters/member --subresource status": true, "list platformreleases": true,
		"create serviceaccounts/stile-agent --subresource token": true,
		"update fleetclusters/member":                            false, "get fleetclusters/other": false, "get fleetclusters/member -n SITE": false, "get secrets": false,
	})
	p.says("stile fleet join member >/dev/null; "+helm+"status stile", "REVISION: 1")
	p.says("stile fleet join member --trusted-repository oci://registry.example/b >/dev/null; "+values, `["oci://registry.example/b"]`, `"replicas":1`)
	p.says(helm+"upgrade stile ./stile --reuse-values --set replicas=2", "REVISION: 3")
	p.fails(1, "stile fleet join member --mode push", "have it leave")
}
