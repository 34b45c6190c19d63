package redisconn

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/timing"
)

// A master is a server that holds keys.
type master struct {
	redis.Cmdable
	addr  string // empty outside a Cluster
	probe string // a key that would lie on it, but never exists
}

// failed says on which master of a Cluster an error happened.
func (m *master) failed(err error) error {
	if err == nil || m.addr == "" {
		return err
	}
	return fmt.Errorf("master %s: %w", m.addr, explain(err))
}

// IsCluster reports whether keys of different hash tags may lie on different servers.
// No command, script or transaction may then join them.
func (c *Conn) IsCluster() bool { return c.cluster != nil }

func (c *Conn) masters() []master {
	if c.IsCluster() {
		return *c.cluster.masters.Load()
	}
	return []master{{Cmdable: c, probe: probeKey}}
}

// onEach asks all masters at once. It returns the first error that does not pass, or else the first.
func onEach(masters []master, ask func(i int, m *master) error) error {
	if len(masters) == 1 {
		return masters[0].failed(ask(0, &masters[0]))
	}
	errs := make([]error, len(masters))
	var asking sync.WaitGroup
	for i := range masters {
		asking.Go(func() { errs[i] = masters[i].failed(ask(i, &masters[i])) })
	}
	asking.Wait()
	var first error
	for _, err := range errs {
		if first == nil || err != nil && IsTransient(first) && !IsTransient(err) {
			first = err
		}
	}
	return first
}

// A cluster keeps track of the masters that have slots.
type cluster struct {
	client  *redis.ClusterClient
	masters atomic.Pointer[[]master] // by address
	stop    context.CancelFunc
}

// joinCluster finds the masters, and looks for changes until the Conn is closed.
func (c *Conn) joinCluster(ctx context.Context, client *redis.ClusterClient) error {
	client.OnNewNode(func(node *redis.Client) { node.AddHook(nodeHook{hook{c}}) })
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.cluster = &cluster{client: client, stop: stop}
	// The question may go to a master that is down, and has not been replaced yet.
	err := c.findMasters(ctx)
	for IsAway(err) && timing.Sleep(ctx, c.Timings.Beat/10) == nil {
		err = c.findMasters(ctx)
	}
	if err != nil {
		return err
	}
	interval := 2 * c.Timings.Beat
	go func() {
		for timing.Sleep(watching, interval) == nil {
			_ = c.findMasters(watching) // commands meet any trouble themselves
		}
	}()
	return nil
}

// maxProbes is so many that their keys reach every slot.
const maxProbes = 1 << 19

const errNoSlots = reply("CLUSTERDOWN no node has any slots")

func (c *Conn) findMasters(ctx context.Context) error {
	client := c.cluster.client
	ranges, err := client.ClusterSlots(ctx).Result() //nolint:staticcheck // Redis 6.2 lacks its successor
	if err == nil && len(ranges) == 0 {
		err = errNoSlots
	}
	if err != nil {
		return explain(err)
	}
	owners := map[string]bool{}
	for _, r := range ranges {
		owners[r.Nodes[0].ID] = true
	}
	// This makes go-redis read the layout anew. Its own list is of no use, since that
	// keeps the masters that have failed or have no slots.
	if err := client.ForEachMaster(ctx, func(context.Context, *redis.Client) error { return nil }); err != nil {
		return err
	}
	var found []master
	for n := 0; len(found) < len(owners) && n < maxProbes; n++ {
		key := probeKey + ":" + strconv.Itoa(n)
		node, err := client.MasterForKey(ctx, key)
		if err != nil {
			return explain(err)
		}
		if addr := node.Options().Addr; !hasMaster(found, addr) {
			found = append(found, master{node, addr, key})
		}
	}
	slices.SortFunc(found, func(a, b master) int { return strings.Compare(a.addr, b.addr) })

	if before := c.cluster.masters.Swap(&found); before != nil {
		// Commands that wait for a frozen master need not time out, once it has been replaced.
		for _, m := range *before {
			if !hasMaster(found, m.addr) {
				c.sockets.closeTo(m.addr)
			}
		}
	}
	return nil
}

func hasMaster(masters []master, addr string) bool {
	return slices.ContainsFunc(masters, func(m master) bool { return m.addr == addr })
}

// A nodeHook sees the connections to one node. The Cluster's own hook sees their errors.
type nodeHook struct{ hook }

func (h nodeHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() != "cluster" {
			return next(ctx, cmd)
		}
		// go-redis asks one node after another for the layout, and would wait long for a frozen one.
		ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
		defer cancel()
		return next(ctx, cmd)
	}
}

func (nodeHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
