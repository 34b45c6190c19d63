// Package embedded runs a stand-in for Redis inside the process, so that a program or a
// test can use clients and workers without a server.
//
// It keeps nothing after it stops. It has no memory limit, and nothing in it expires, so remove
// the batches that you are done with. Its cache takes about 8 MB, unless workers have a CacheTTL.
// To solve files in one process, [github.com/snakeq/snakeq/enqueue.Solve] is faster.
package embedded

import (
	"crypto/rand"
	"strings"
	"sync/atomic"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/snakeq/snakeq/internal/batch/task"
)

const (
	// maxCache bounds the cache, since miniredis has no memory limit.
	maxCache    = 8 << 20
	entryMemory = 320 // beyond its key and value
)

// Redis is the same type as [github.com/snakeq/snakeq/enqueue.Redis], which describes its fields.
type Redis = struct{ URL, Password, CA, Cert, Key string }

// Start starts a store on loopback, behind a random password.
func Start() (settings Redis, stop func(), _ error) {
	m := miniredis.NewMiniRedis()
	password := rand.Text()
	m.RequireAuth(password)
	if err := m.Start(); err != nil {
		return Redis{}, nil, err
	}
	var used atomic.Int64
	m.Server().SetPreHook(func(peer *server.Peer, command string, args ...string) bool {
		// Entries are deleted only when the whole cache is cleared.
		if command == "DEL" && len(args) > 0 && strings.HasPrefix(args[0], task.EntryPrefix) {
			used.Store(0)
		}
		// Only the cache is written with these commands, and it may drop what it is given.
		if command != "MSET" && command != "MSETNX" {
			return false
		}
		if used.Load() > maxCache {
			peer.WriteInt(0) // to MSETNX this is a refusal, and nobody reads the reply to MSET
			return true
		}
		for _, arg := range args {
			used.Add(int64(len(arg)) + entryMemory/2)
		}
		return false
	})
	return Redis{URL: m.Addr(), Password: password}, m.Close, nil
}
