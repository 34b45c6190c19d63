// Package e2e tests the built binary against real servers, a browser and containers.
package e2e
