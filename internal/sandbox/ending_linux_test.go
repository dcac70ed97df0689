package sandbox_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"stile.dev/stile/internal/sandbox"
	"stile.dev/stile/internal/sandbox/sandboxtest"
)

const asParent = "STILE_TEST_SANDBOX_PARENT"

// TestNothingOutlivesTheParent runs itself again as the parent of a sandbox, and ends that parent in each way.
func TestNothingOutlivesTheParent(t *testing.T) {
	if os.Getenv(asParent) != "" {
		sandboxtest.New(t, sandbox.Options{Workloads: true})
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	for name, signal := range map[string]syscall.Signal{
		"Stop": 0, "Ctrl-C": syscall.SIGINT, "SIGTERM": syscall.SIGTERM, "kill -9": syscall.SIGKILL,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			temp := t.TempDir()
			parent, stdin := startParent(t, temp)
			if got := remains(temp); len(got) < 4 {
				t.Fatalf("want three programs and a directory to begin with, got %q", got)
			}
			if signal == 0 {
				stdin.Close()
			} else if err := syscall.Kill(-parent.Process.Pid, signal); err != nil { // its group, as a terminal does
				t.Fatal(err)
			}
			_ = parent.Wait()
			for deadline := time.Now().Add(time.Minute); len(remains(temp)) > 0; time.Sleep(20 * time.Millisecond) {
				if signal == 0 || time.Now().After(deadline) {
					t.Fatalf("left behind: %q", remains(temp))
				}
			}
		})
	}
}

func startParent(t *testing.T, temp string) (*exec.Cmd, io.Closer) {
	t.Helper()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestNothingOutlivesTheParent$")
	parent.Env = append(os.Environ(), asParent+"=1", "TMPDIR="+temp)
	parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, _ := parent.StdinPipe()
	stdout, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(stdout)
	if line, _ := output.ReadString('\n'); line != "ready\n" {
		rest, _ := io.ReadAll(output)
		t.Fatalf("the parent said: %s%s", line, rest)
	}
	return parent, stdin
}

// remains lists the files in a folder, and the processes whose arguments name it.
func remains(dir string) []string {
	found, _ := filepath.Glob(filepath.Join(dir, "*"))
	processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, process := range processes {
		if arguments, _ := os.ReadFile(process); bytes.Contains(arguments, []byte(dir)) {
			program, _, _ := bytes.Cut(arguments, []byte{0})
			found = append(found, string(program))
		}
	}
	return found
}
