// Package test runs stile as its users do. Each file of testdata/script is one story; go test ./test -update
// rewrites the output that they expect.
package test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"

	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/cli"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) {
	stile := func() { os.Exit(cli.Main()) }
	testscript.Main(m, map[string]func(){"stile": stile, "kubectl-stile": stile})
}

func TestScripts(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update, RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Setenv("HOME", home)
			env.Setenv("STILE_CACHE", filepath.Join(home, "cache"))
			env.Setenv("PROJECT", root)
			for _, role := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+role+"_NAME", "test")
				env.Setenv("GIT_"+role+"_EMAIL", "test@example.org")
			}
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "fits": fits, "serve": serve, "programs": programs, "cluster": cluster, "expand": expand,
			"assemble": assemble, "commit": commit, "judges": judges,
		},
	})
}

// exits STATUS PROGRAM [ARGUMENT]... runs a program that must end with that status. A report must fit its schema.
func exits(ts *testscript.TestScript, _ bool, arguments []string) {
	status := 0
	if err := ts.Exec(arguments[1], arguments[2:]...); err != nil {
		exit, isExit := errors.AsType[*exec.ExitError](err)
		if !isExit {
			ts.Fatalf("%v", err)
		}
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != arguments[0] {
		ts.Fatalf("the exit status is %d, not %s", status, arguments[0])
	}
	ts.Check(conforms(ts.ReadFile("stdout")))
}

// expand FILE fills the environment's variables, such as a server's address, into a file.
func expand(ts *testscript.TestScript, _ bool, arguments []string) {
	text := os.Expand(ts.ReadFile(arguments[0]), ts.Getenv)
	ts.Check(os.WriteFile(ts.MkAbs(arguments[0]), []byte(text), 0o600))
}

// fits COLUMNS holds every line of the last output to a width.
func fits(ts *testscript.TestScript, _ bool, arguments []string) {
	most, err := strconv.Atoi(arguments[0])
	ts.Check(err)
	for line := range strings.SplitSeq(ts.ReadFile("stdout"), "\n") {
		if utf8.RuneCountInString(line) > most {
			ts.Fatalf("wider than %d columns: %s", most, line)
		}
	}
}

// serve repository|registry NAME [USER:PASSWORD] FOLDER... publishes charts on loopback. It sets $NAME to the
// address, and writes NAME.config, the file that gives Helm the server and its login.
func serve(ts *testscript.TestScript, _ bool, arguments []string) {
	kind, name, folders := arguments[0], arguments[1], arguments[2:]
	var login charttest.Login
	if user, password, isLogin := strings.Cut(folders[0], ":"); isLogin {
		login, folders = charttest.Login{User: user, Password: password}, folders[1:]
	}
	var charts []charttest.Files
	for _, folder := range folders {
		files, err := charttest.Read(ts.MkAbs(folder))
		ts.Check(err)
		charts = append(charts, files)
	}
	start := charttest.NewRepository
	if kind == "registry" {
		start = charttest.NewRegistry
	}
	server := start(login, charts...)
	ts.Defer(server.Close)
	ts.Setenv(name, server.URL)
	ts.Check(os.WriteFile(ts.MkAbs(name+".config"), server.HelmConfig(strings.ToLower(name)), 0o600))
}
