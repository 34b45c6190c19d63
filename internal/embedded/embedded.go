// Package embedded runs a Redis stand-in inside the process, so that a job
// without a server takes the same path as a fleet. It keeps nothing.
package embedded

import (
	"crypto/rand"
	"sync/atomic"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/snakeq/snakeq/internal/redisconn"
)

const (
	// maxCache bounds the cache, since miniredis has no memory limit.
	maxCache    = 8 << 20
	entryMemory = 320 // beyond its key and value
)

// Start starts a store on loopback, behind a random password.
func Start() (settings redisconn.Redis, stop func(), _ error) {
	m := miniredis.NewMiniRedis()
	password := rand.Text()
	m.RequireAuth(password)
	if err := m.Start(); err != nil {
		return redisconn.Redis{}, nil, err
	}
	var cache atomic.Int64
	// Only the cache is written with these commands, and it may drop what it is given.
	m.Server().SetPreHook(func(peer *server.Peer, command string, args ...string) bool {
		if command != "MSET" && command != "MSETNX" {
			return false
		}
		if cache.Load() > maxCache {
			peer.WriteInt(0) // to MSETNX this is a refusal, and nobody reads the reply to MSET
			return true
		}
		for _, arg := range args {
			cache.Add(int64(len(arg)) + entryMemory/2)
		}
		return false
	})
	return redisconn.Redis{URL: m.Addr(), Password: password}, m.Close, nil
}
