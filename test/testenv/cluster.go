//go:build full

package testenv

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

const slotCount = 16384

func init() {
	stores["cluster"] = func(t *testing.T) redisconn.Redis {
		return redisconn.Redis{URL: StartCluster(t, ClusterOptions{}).Addr}
	}
}

// A Cluster is a private Redis Cluster.
type Cluster struct {
	Nodes []*Redis
	// Proxies has one for each node, if they were asked for. The nodes then announce those.
	Proxies []*Proxy
	// Addr is that of the first node, or of its proxy.
	Addr   string
	Client *redis.ClusterClient
	t      testing.TB
}

// ClusterOptions shape a Cluster. The zero value has three masters and no replicas.
type ClusterOptions struct {
	Masters  int
	Replicas bool // one for each master
	// FailAfter is how long a master may be silent before it is replaced. Default: Redis's 15 s.
	FailAfter time.Duration
	// Proxied puts a proxy before each node, which a replica also goes through.
	Proxied bool
	Args    []string
	// Tune gives the nodes' clients what Args call for.
	Tune func(*redis.Options)
}

// StartCluster returns when every node takes commands.
func StartCluster(t testing.TB, opts ClusterOptions) *Cluster {
	t.Helper()
	if opts.Masters == 0 {
		opts.Masters = 3
	}
	c := &Cluster{t: t}
	count := opts.Masters
	if opts.Replicas {
		count *= 2
	}
	for range count {
		c.addNode(opts)
	}
	ctx := t.Context()
	for i, master := range c.Nodes[:opts.Masters] {
		Check(t, master.Client.ClusterAddSlotsRange(ctx, i*slotCount/opts.Masters, (i+1)*slotCount/opts.Masters-1).Err())
	}
	for i, node := range c.Nodes {
		Check(t, node.Client.Do(ctx, "cluster", "set-config-epoch", i+1).Err())
	}
	for i, node := range c.Nodes {
		for _, other := range c.Nodes[:i] {
			Check(t, node.Client.Do(ctx, "cluster", "meet", "127.0.0.1", other.Port, other.busPort).Err())
		}
	}
	for i, replica := range c.Nodes[opts.Masters:] {
		Eventually(t, "a replica knows its master", func() bool { return replica.Client.ClusterReplicate(ctx, c.id(c.Nodes[i])).Err() == nil })
	}
	c.Settle()

	c.Addr = c.Nodes[0].Addr
	if opts.Proxied {
		c.Addr = c.Proxies[0].Addr
	}
	own := c.Nodes[0].Client.Options()
	c.Client = redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{c.Addr}, Password: own.Password, TLSConfig: own.TLSConfig})
	t.Cleanup(func() { c.Client.Close() })
	return c
}

func (c *Cluster) addNode(opts ClusterOptions) {
	addr := FreeAddr(c.t)
	_, busPort, _ := net.SplitHostPort(FreeAddr(c.t))
	args := []string{"--cluster-enabled", "yes", "--cluster-port", busPort, "--repl-diskless-sync-delay", "0", "--cluster-replica-validity-factor", "0"}
	if opts.FailAfter > 0 {
		args = append(args, "--cluster-node-timeout", fmt.Sprint(opts.FailAfter.Milliseconds()))
	}
	if opts.Proxied {
		proxy := StartProxy(c.t, addr, Faults{})
		_, port, _ := net.SplitHostPort(proxy.Addr)
		args = append(args, "--cluster-announce-port", port, "--cluster-announce-bus-port", busPort)
		c.Proxies = append(c.Proxies, proxy)
	}
	node := startRedisAt(c.t, addr, opts.Tune, slices.Concat(args, opts.Args))
	node.busPort = busPort
	c.Nodes = append(c.Nodes, node)
}

func (c *Cluster) id(node *Redis) string {
	return Must(node.Client.Do(c.t.Context(), "cluster", "myid").Text())
}

// Settle waits until the nodes agree on who has which slots, and each replica has caught up.
func (c *Cluster) Settle() {
	c.t.Helper()
	Eventually(c.t, "the Cluster has settled", func() bool {
		layouts := map[string]bool{}
		for _, node := range c.Nodes {
			ctx := c.t.Context()
			nodes := node.Client.ClusterNodes(ctx).Val()
			isBehind := node.Info(c.t, "role") == "slave" && node.Info(c.t, "master_link_status") != "up"
			if isBehind || !strings.Contains(node.Client.ClusterInfo(ctx).Val(), "cluster_state:ok") ||
				strings.Count(nodes, " connected") != len(c.Nodes) || strings.Contains(nodes, "fail") || strings.Contains(nodes, "handshake") {
				return false
			}
			layout := fmt.Sprint(strings.Count(nodes, "slave"))
			for _, r := range node.Client.ClusterSlots(ctx).Val() { //nolint:staticcheck // Redis 6.2 lacks its successor
				layout += fmt.Sprint(" ", r.Start, r.Nodes[0].ID)
			}
			layouts[layout] = true
		}
		return len(layouts) == 1
	})
}

// Masters returns the nodes that run, and are masters now.
func (c *Cluster) Masters() []*Redis {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(node *Redis) bool { return node.Ended() || node.Info(c.t, "role") != "master" })
}

// MasterOf returns the node that holds a key.
func (c *Cluster) MasterOf(key string) (master *Redis) {
	c.t.Helper()
	Eventually(c.t, "a master has "+key, func() bool {
		for _, node := range c.Masters() {
			if node.Client.Exists(c.t.Context(), key).Err() == nil {
				master = node
			}
		}
		return master != nil
	})
	return master
}

// Replace kills a master, waits for its replica to take over, and starts it again as that one's replica.
func (c *Cluster) Replace(master *Redis) {
	c.t.Helper()
	before := len(c.Masters())
	master.Kill()
	Eventually(c.t, "a replica has taken over", func() bool { return len(c.Masters()) == before })
	master.Restart(c.t)
	c.Settle()
}

// MoveSlot moves a key's slot to the next master as redis-cli does, but one key at a time, and calls between after each.
func (c *Cluster) MoveSlot(key string, between func()) {
	c.t.Helper()
	ctx, masters, from := c.t.Context(), c.Masters(), c.MasterOf(key)
	to := masters[(slices.Index(masters, from)+1)%len(masters)]
	slot := int(Must(from.Client.ClusterKeySlot(ctx, key).Result()))
	Check(c.t, to.Client.Do(ctx, "cluster", "setslot", slot, "importing", c.id(from)).Err())
	Check(c.t, from.Client.Do(ctx, "cluster", "setslot", slot, "migrating", c.id(to)).Err())
	for keys := []string{""}; len(keys) > 0; between() {
		keys = Must(from.Client.ClusterGetKeysInSlot(ctx, slot, 1).Result())
		for _, key := range keys {
			Check(c.t, from.Client.Migrate(ctx, "127.0.0.1", to.Port, key, 0, Deadline).Err())
		}
	}
	for _, node := range slices.Concat([]*Redis{to, from}, masters) {
		Check(c.t, node.Client.Do(ctx, "cluster", "setslot", slot, "node", c.id(to)).Err())
	}
	c.Settle()
}
