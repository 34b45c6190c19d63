package testenv

import (
	"bytes"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"
)

// A Proxy stands between snakeq and a test's Redis, and makes trouble.
type Proxy struct {
	Addr string

	mu     sync.Mutex
	target string
	faults Faults
	rng    *rand.Rand
	counts Counts
	closed bool
}

// Faults are the troubles that a proxy makes.
type Faults struct {
	Delay       time.Duration // added to each round trip
	DropReplies float64       // the chance that a reply closes its connection in place of arriving
	Hold        string        // requests that hold this text wait until it changes
	HoldAfter   int           // so many of those pass first
	Down        bool          // every connection is closed
}

// Counts are what a proxy has done.
type Counts struct{ Connections, Dropped, Held int }

// StartProxy starts a proxy to target.
func StartProxy(t testing.TB, target string, faults Faults) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	p := &Proxy{Addr: listener.Addr().String(), target: target, faults: faults, rng: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(func() {
		listener.Close()
		p.locked(func() { p.closed = true })
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			var to string
			p.locked(func() {
				p.counts.Connections++
				to = p.target
			})
			if server, err := net.Dial("tcp", to); err != nil {
				client.Close()
			} else {
				go p.relay(client, server, false)
				go p.relay(server, client, true)
			}
		}
	}()
	return p
}

// Set replaces the faults.
func (p *Proxy) Set(faults Faults) { p.locked(func() { p.faults = faults }) }

// Retarget sends new connections elsewhere, as a host name does after a failover. Open ones stay.
func (p *Proxy) Retarget(target string) { p.locked(func() { p.target = target }) }

// Counts returns the counts so far.
func (p *Proxy) Counts() (c Counts) {
	p.locked(func() { c = p.counts })
	return c
}

func (p *Proxy) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

// relay reads and writes apart, so that a delay costs latency and not bandwidth.
func (p *Proxy) relay(from, to net.Conn, replies bool) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 1024)
	defer close(packets)
	go func() {
		for pkt := range packets {
			time.Sleep(time.Until(pkt.due))
			_, _ = to.Write(pkt.data) // the other direction notices a closed connection
		}
		to.Close()
	}()
	for buf := make([]byte, 256<<10); ; {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		delay, ok := p.pass(buf[:n], replies)
		if !ok {
			from.Close()
			return
		}
		packets <- packet{bytes.Clone(buf[:n]), time.Now().Add(delay)}
	}
}

// hold needs the lock, and gives it up while it waits.
func (p *Proxy) hold(text string) {
	if p.faults.HoldAfter > 0 {
		p.faults.HoldAfter--
		return
	}
	for p.counts.Held++; p.faults.Hold == text && !p.closed; p.mu.Lock() {
		p.mu.Unlock()
		time.Sleep(10 * time.Millisecond)
	}
}

func (p *Proxy) pass(data []byte, reply bool) (time.Duration, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if hold := p.faults.Hold; !reply && hold != "" && bytes.Contains(data, []byte(hold)) {
		p.hold(hold)
	}
	switch {
	case p.closed || p.faults.Down:
		return 0, false
	case !reply:
		return 0, true
	case p.rng.Float64() < p.faults.DropReplies:
		p.counts.Dropped++
		return 0, false
	}
	return p.faults.Delay, true
}
