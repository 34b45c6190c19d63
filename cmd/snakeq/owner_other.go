//go:build !unix

package main

// becomeOwner has nothing to do where there is no root.
func becomeOwner(string) error { return nil }
