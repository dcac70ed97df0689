package test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

// TestGuides follows the README and each guide, from an empty folder and an empty home. Each sh block is run, and a
// text block that follows it is all that it prints. There … stands for any words, or on a line of its own for any lines.
// With -update, one that differs is replaced by the whole output. These marks may follow a block's language:
//
//	sh exit=N      it ends with that status
//	sh background  it runs until the guide ends
//	sh eventually  it is run again until its output is as shown
//	sh example     it needs the reader's own charts or clusters, and is only parsed
//	text timed     its times and durations may differ
func TestGuides(t *testing.T) {
	guides, err := filepath.Glob("../docs/guides/*.md")
	if err != nil || len(guides) == 0 {
		t.Fatal("no guide is found: ", err)
	}
	for _, path := range append(guides, "../README.md") {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".md"), func(t *testing.T) {
			t.Parallel()
			newFollower(t, readPage(t, path)).follow()
		})
	}
}

// A follower is a new user who does what a page says.
type follower struct {
	*testing.T
	page            *page
	dir, kubeconfig string
	env             []string
	contexts        *clientcmdapi.Config
	clusters        map[string]*sandbox.Sandbox
}

func newFollower(t *testing.T, p *page) *follower {
	home, path := t.TempDir(), []string{os.Getenv("PATH")}
	for _, name := range []string{"helm", "kubectl", "kube-apiserver"} {
		path = append(path, filepath.Dir(sandboxtest.Tool(t, name)))
	}
	return &follower{
		T: t, page: p, dir: t.TempDir(), kubeconfig: filepath.Join(home, ".kube", "config"),
		contexts: clientcmdapi.NewConfig(), clusters: map[string]*sandbox.Sandbox{},
		env: []string{
			"HOME=" + home, "PATH=" + strings.Join(path, ":"), "GIT_CONFIG_NOSYSTEM=1", "EMAIL=test@example.org",
			"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test",
		},
	}
}

func (f *follower) follow() {
	blocks, grown := f.page.blocks, 0
	for i, b := range blocks {
		if b.language != "sh" || slices.Contains(b.marks, "example") {
			continue
		}
		script := kindLine.ReplaceAllStringFunc(b.text, f.kind)
		if slices.Contains(b.marks, "background") {
			f.start(script)
			continue
		}
		shown := block{excerpt: excerpt{text: "…"}}
		if i+1 < len(blocks) && blocks[i+1].language == "text" {
			shown = blocks[i+1]
		}
		output := f.run(b, script)
		for end := time.Now().Add(3 * time.Minute); slices.Contains(b.marks, "eventually") && !shown.shows(output) && time.Now().Before(end); {
			time.Sleep(2 * time.Second)
			output = f.run(b, script)
		}
		switch {
		case shown.shows(output):
		case *update:
			source, at := readFile(f.T, f.page.path), shown.start+grown
			f.must(os.WriteFile(f.page.path, []byte(source[:at]+output+source[at+len(shown.text):]), 0o600))
			grown += len(output) - len(shown.text)
		default:
			f.Errorf("%s shows\n%s\nand the real output is\n%s", f.page.place(shown.excerpt), shown.text, output)
		}
	}
}

func (f *follower) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// This binary is the stile that go would build, and go test would run this test again.
const goStandIn = `go() { if [ "$1 $2" = "run ./cmd/stile" ]; then shift 2; stile "$@"; fi; }` + "\n"

func (f *follower) shell(ctx context.Context, script string, output *bytes.Buffer) *exec.Cmd {
	command := exec.CommandContext(ctx, "sh", "-ec", goStandIn+script)
	command.Dir, command.Env, command.Stdout, command.Stderr = f.dir, f.env, output, output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command
}

func (f *follower) run(b block, script string) string {
	ctx, cancel := context.WithTimeout(f.Context(), 5*time.Minute)
	defer cancel()
	var output bytes.Buffer
	command := f.shell(ctx, script, &output)
	err := command.Run()
	marked := slices.IndexFunc(b.marks, func(mark string) bool { return strings.HasPrefix(mark, "exit=") })
	if marked < 0 && err != nil || marked >= 0 && b.marks[marked] != fmt.Sprint("exit=", command.ProcessState.ExitCode()) {
		f.Fatalf("%s, marked %q, ended with the error %v:\n%s\n%s", f.page.place(b.excerpt), b.marks, err, script, &output)
	}
	return output.String()
}

func (f *follower) start(script string) {
	var output bytes.Buffer
	command := f.shell(f.Context(), script, &output)
	f.must(command.Start())
	f.Cleanup(func() {
		if err := command.Wait(); f.Failed() {
			f.Logf("%s\n%v\n%s", script, err, &output)
		}
	})
}

var kindLine = regexp.MustCompile(`(?m)^kind (create|delete) .*\n`)

// kind does what a line of that program would, with a sandbox for a cluster, before the rest of its block is run.
func (f *follower) kind(line string) string {
	words := strings.Fields(line)
	switch verb := strings.Join(words[1:3], " "); {
	case verb == "create cluster" && len(words) == 5 && words[3] == "--name":
		// A hub's pods are not run, which spares it the controllers.
		box := sandboxtest.New(f, sandbox.Options{Workloads: words[4] != "hub"})
		own, err := clientcmd.LoadFromFile(box.Kubeconfig())
		f.must(err)
		name, all := "kind-"+words[4], f.contexts
		f.clusters[words[4]], all.Clusters[name], all.AuthInfos[name] = box, own.Clusters["sandbox"], own.AuthInfos["admin"]
		all.CurrentContext, all.Contexts[name] = name, &clientcmdapi.Context{Cluster: name, AuthInfo: name}
		f.must(clientcmd.WriteToFile(*all, f.kubeconfig))
	case verb == "delete clusters":
		for _, name := range words[3:] {
			if f.clusters[name] == nil {
				f.Fatalf("%s has made no cluster %s", f.page.path, name)
			}
			f.must(f.clusters[name].Stop())
		}
	default:
		f.Fatalf("%s: a sandbox cannot stand in for %s", f.page.path, line)
	}
	return ""
}

var (
	times  = regexp.MustCompile(`\b(\d\d:\d\d(:\d\d)?|(\d+(\.\d+)?(h|ms|m|s))+)\b`)
	spaces = regexp.MustCompile(`\s+`)
)

func (b block) shows(output string) bool {
	shown := strings.TrimSpace(b.text)
	if output = strings.TrimSpace(output); slices.Contains(b.marks, "timed") {
		// A longer time moves columns, and the places where lines break.
		timeless := func(text string) string { return spaces.ReplaceAllString(times.ReplaceAllString(text, "TIME"), " ") }
		shown, output = timeless(shown), timeless(output)
		shown = regexp.MustCompile(` ?… ?`).ReplaceAllString(shown, "…")
	}
	pattern := regexp.MustCompile(`(?m)^…$\n?`).ReplaceAllLiteralString(regexp.QuoteMeta(shown), `(?s:.*)`)
	return regexp.MustCompile(`\A` + strings.ReplaceAll(pattern, "…", `.*`) + `\z`).MatchString(output)
}

func TestShownOutputIsHeldAgainstTheRealOne(t *testing.T) {
	const output = "clear: 1 upgrade.\n  1  done  9s  kiln\nNotes: none\n"
	for _, c := range []struct {
		shown, mark string
		holds       bool
	}{
		{output, "", true},
		{"clear: 1 upgrade.\n…\n", "", true},
		{"clear: …\n…\nNotes: none\n", "", true},
		{"clear: 1 upgrade.\n 1 done 1m2s kiln\nNotes: none\n", "timed", true},
		{"clear: 1 upgrade.\n 1 done 1m2s kiln\nNotes: none\n", "", false},
		{"clear: 1 upgrade.\n 2 done 9s kiln\nNotes: none\n", "timed", false},
		{"clear: …\nNotes: none\n", "", false},
		{"clear: 1 upgrade.\n", "", false},
		{"", "", false},
	} {
		if b := (block{excerpt: excerpt{text: c.shown}, marks: []string{c.mark}}); b.shows(output) != c.holds {
			t.Errorf("%q, marked %q: holds is not %v", c.shown, c.mark, c.holds)
		}
	}
}
