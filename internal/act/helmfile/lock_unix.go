//go:build unix

package helmfile

import (
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// hold locks a file, and hands the lock to a command and all that it starts. They outlive a stile that is killed, and
// the lock then tells the next run that the release is not abandoned.
func hold(command *exec.Cmd, name string) (release func(), err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	command.ExtraFiles = []*os.File{file}
	return func() { _ = file.Close() }, nil // nothing was written
}
