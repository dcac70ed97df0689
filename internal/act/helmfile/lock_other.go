//go:build !unix

package helmfile

import "os/exec"

// hold does nothing where a lock cannot be inherited.
func hold(*exec.Cmd, string) (release func(), err error) { return func() {}, nil }
