// Package embedded runs a stand-in for Redis inside the process, so that a program or a
// test can use clients and workers without a server.
//
// It keeps nothing after it stops. It has no memory limit, and nothing in it expires, so remove
// the batches that you are done with. Its cache takes about 8 MB, unless workers have a CacheTTL.
// To solve files in one process, [github.com/snakeq/snakeq/enqueue.Solve] is faster.
package embedded

import (
	"cmp"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/snakeq/snakeq/internal/batch/task"
)

// entryMemory is what a cache entry takes beyond its key and value.
const entryMemory = 320

// Redis is the same type as [github.com/snakeq/snakeq/enqueue.Redis], which describes its fields.
type Redis = struct{ URL, Password, CA, Cert, Key string }

// Options configure [Listen]. The zero value is the default.
type Options struct {
	// Addr is where the store listens. Default: a free port on loopback.
	Addr string
	// Password is what clients must give. Default: none.
	Password string
	// CacheBytes bounds the cache, since the store has no memory limit. Default: 8 MB.
	CacheBytes int64
	// OnCacheFull is called when the cache first drops what it is given.
	OnCacheFull func()
}

// Start starts a store on loopback, behind a random password.
func Start() (settings Redis, stop func(), _ error) { return Listen(Options{Password: rand.Text()}) }

// Listen starts a store that other processes can be told of.
func Listen(opts Options) (settings Redis, stop func(), _ error) {
	m := miniredis.NewMiniRedis()
	if opts.Password != "" {
		m.RequireAuth(opts.Password)
	}
	if err := m.StartAddr(cmp.Or(opts.Addr, "127.0.0.1:0")); err != nil {
		return Redis{}, nil, err
	}
	var full sync.Once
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
		if used.Load() > cmp.Or(opts.CacheBytes, 8<<20) {
			if opts.OnCacheFull != nil {
				full.Do(opts.OnCacheFull)
			}
			peer.WriteInt(0) // to MSETNX this is a refusal, and nobody reads the reply to MSET
			return true
		}
		for _, arg := range args {
			used.Add(int64(len(arg)) + entryMemory/2)
		}
		return false
	})
	return Redis{URL: m.Addr(), Password: opts.Password}, m.Close, nil
}
