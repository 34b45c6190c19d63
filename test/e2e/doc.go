// Package e2e tests the built binary against real servers, a browser and containers.
// "go test ./..." runs a few everyday jobs. The other files have the build tag full, and "make test-full" runs them.
package e2e
