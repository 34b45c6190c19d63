//go:build !unix

package testenv

import "os/exec"

// Adopt does nothing on a system without process groups.
func Adopt(*exec.Cmd) {}
