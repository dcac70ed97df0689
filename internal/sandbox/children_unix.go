//go:build unix

package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// children ties processes and a folder to the life of this process, however that ends. Two small shells do it, each
// waiting for the end of a pipe, which the kernel closes even after a kill -9. The first leads the children's process
// group, and kills it once this process is gone. The second deletes the folder once the children are gone too.
type children struct {
	killer, sweeper *watcher
}

func newChildren(dir string) (*children, error) {
	sweeper, err := watch(`rm -rf -- "$1"`, dir)
	if err != nil {
		return nil, err
	}
	killer, err := watch(`kill -s KILL 0`)
	if err != nil {
		return nil, errors.Join(err, sweeper.release())
	}
	return &children{killer: killer, sweeper: sweeper}, nil
}

func (c *children) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: c.killer.shell.Process.Pid}
	cmd.ExtraFiles = []*os.File{c.sweeper.pipe}
	return cmd.Start()
}

func (c *children) close() error {
	return errors.Join(c.killer.release(), c.sweeper.release())
}

// watcher is a shell that acts when the last holder of its pipe lets go.
type watcher struct {
	shell *exec.Cmd
	pipe  *os.File
}

func watch(action string, args ...string) (*watcher, error) {
	stdin, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	script := `trap '' HUP INT TERM; read -r _; ` + action
	shell := exec.Command("/bin/sh", append([]string{"-c", script, "stile-sandbox"}, args...)...)
	shell.Stdin = stdin
	shell.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := shell.Start(); err != nil {
		return nil, errors.Join(err, pipe.Close())
	}
	return &watcher{shell: shell, pipe: pipe}, nil
}

func (w *watcher) release() error {
	err := w.pipe.Close()
	_ = w.shell.Wait() // the killer ends by its own signal, and Stop deletes what the sweeper could not
	return err
}
