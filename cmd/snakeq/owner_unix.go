//go:build unix

package main

import (
	"os"
	"syscall"
)

// becomeOwner lets a container write to a mounted folder as the user who has mounted it, whom compose does not know.
// Docker makes a folder to mount for root if it is missing, so ownFolder, unless that is empty, is given to the user.
func becomeOwner(ownFolder string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	dir, err := syscall.Getwd() // "." could not be looked at, if only its owner may enter it
	if err != nil {
		return err
	}
	var folder syscall.Stat_t
	if err := syscall.Stat(dir, &folder); err != nil || folder.Uid == 0 {
		return err
	}
	// If root may not even look at it, it was not root who made it.
	if made := new(syscall.Stat_t); ownFolder != "" && syscall.Lstat(ownFolder, made) == nil && made.Uid == 0 {
		if err := os.Lchown(ownFolder, int(folder.Uid), int(folder.Gid)); err != nil {
			return err
		}
	}
	if err := syscall.Setgroups(nil); err != nil {
		return err
	}
	if err := syscall.Setgid(int(folder.Gid)); err != nil {
		return err
	}
	return syscall.Setuid(int(folder.Uid))
}
