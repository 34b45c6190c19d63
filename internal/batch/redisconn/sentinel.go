package redisconn

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// greetingTimeout is how long a server may take to show that it is not frozen.
	greetingTimeout = time.Second
	// searchTimeout lets go-redis give up on the Sentinel that it knows, and ask the others.
	searchTimeout = 12 * time.Second
)

func newSentinelClient(address string, settings Redis) (*redis.Client, string, error) {
	o, err := redis.ParseFailoverURL(address)
	if err != nil {
		return nil, "", errURL
	}
	if o.RouteRandomly || o.RouteByLatency || o.ReplicaOnly {
		return nil, "", errors.New("snakeq needs the master: remove route_randomly, route_by_latency and replica_only from the address")
	}
	o.Password = cmp.Or(settings.Password, o.Password)
	o.ReadTimeout = cmp.Or(o.ReadTimeout, ioTimeout)
	o.DialerRetries = cmp.Or(o.DialerRetries, 1)
	o.PoolSize = cmp.Or(o.PoolSize, poolSize)
	o.PipelinePoolSize = cmp.Or(o.PipelinePoolSize, noPipelinePool)
	o.WriteBufferSize = cmp.Or(o.WriteBufferSize, writeBufferSize)
	o.ContextTimeoutEnabled = true
	o.DisableIdentity = true
	if o.TLSConfig != nil {
		o.TLSConfig.ServerName = "" // the master is another host than the Sentinel
	}
	if err := addCertificates(o.TLSConfig, settings); err != nil {
		return nil, "", err
	}
	dialer := greetingDialer{tls: o.TLSConfig, timeout: cmp.Or(o.DialTimeout, greetingTimeout)}
	o.Dialer = dialer.dial
	o.DialTimeout = max(searchTimeout, 12*dialer.timeout)
	return redis.NewFailoverClient(o), "Sentinel " + o.SentinelAddrs[0], nil
}

// A greetingDialer hands out only connections to servers that answer. The system
// accepts connections for a frozen Sentinel, and go-redis would wait for its reply
// even after another Sentinel has named the master.
type greetingDialer struct {
	tls     *tls.Config
	timeout time.Duration
}

func (d greetingDialer) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: 2 * d.timeout}
	connect := dialer.DialContext
	if d.tls != nil {
		connect = (&tls.Dialer{NetDialer: dialer, Config: d.tls}).DialContext
	}
	conn, err := connect(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	if err := d.greet(conn); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// greet waits for any reply to a PING. A refusal, such as NOAUTH, will do.
func (d greetingDialer) greet(conn net.Conn) error {
	if err := conn.SetDeadline(time.Now().Add(d.timeout)); err != nil {
		return err
	}
	if _, err := conn.Write([]byte("*1\r\n$4\r\nPING\r\n")); err != nil {
		return err
	}
	// Only one line comes, so the buffer takes nothing that is go-redis's.
	reply, err := bufio.NewReader(conn).ReadBytes('\n')
	if err := cmp.Or(refusedAtLimit(reply), err); err != nil {
		return err
	}
	return conn.SetDeadline(time.Time{})
}

var sentinelCause = cause{name: "this is a Sentinel, which holds no data", advice: "add its master's name to the address: ?master_name=NAME"}

// isSentinel asks the server once. The question may itself be an unknown command.
func (c *Conn) isSentinel(ctx context.Context) bool {
	if !c.askedMode.Swap(true) {
		info, _ := readInfo(ctx, c, "server")
		c.sentinel.Store(info["redis_mode"] == "sentinel")
	}
	return c.sentinel.Load()
}
