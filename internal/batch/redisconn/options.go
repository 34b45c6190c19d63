package redisconn

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
)

// Redis says how to reach a Redis server. It is an unnamed type, so that it is the same one as enqueue.Redis, which describes its fields.
type Redis = struct{ URL, Password, CA, Cert, Key string }

// ErrSettings is for a Redis address or certificate that cannot be used.
var ErrSettings = errors.New("bad Redis settings")

const (
	// ioTimeout lets the largest chunk, 32 MB, cross a link of about 2 MB/s.
	// The URL options read_timeout and write_timeout replace it.
	ioTimeout   = 20 * time.Second
	dialTimeout = 2 * time.Second
	poolSize    = 128
	// writeBufferSize lets the keys of a chunk go out in a few system calls.
	writeBufferSize = 128 << 10
	// noPipelinePool makes pipelines use the one pool, so a process holds fewer connections.
	noPipelinePool = -1
)

// The parsers' own errors quote the URL, password and all.
var errURL = fault.Advise(errors.New("the address is not host:port or redis[s]://[user:password@]host[:port][/db][?options]; "+
	"percent-encode special characters in a password"), "or give the password in SNAKEQ_REDIS_PASSWORD")

// An address is a URL, which may name several nodes of a Cluster.
type address struct {
	settings Redis
	url      url.URL
	hosts    []string
}

// clusterOptions are those of a URL that one node's client does not take.
var clusterOptions = []string{"addr", "max_redirects", "tls_verify_node_host"}

// hostList finds the hosts after the first. A comma in a password has an @ after it.
var hostList = regexp.MustCompile(`^(rediss?://(?:[^/?#]*@)?[^/?#@,]*),([^/?#@]*)([/?#].*)?$`)

// settingAfterHost finds "host:port,password=X", as .NET clients have it.
var settingAfterHost = regexp.MustCompile(`(?i)^[^?]*[,;]\s*(password|pwd)=`)

// isNoHost keeps what is not a host out of the errors that name the hosts.
func isNoHost(text string) bool {
	u, err := url.Parse("//" + strings.TrimSpace(text))
	return err != nil || strings.Contains(u.Host, "=")
}

// beatOption is an option of the URL by which a test gives all the processes of its fleet shorter timings.
const beatOption = "snakeq_beat"

// TimingsOf returns those of the fleet that uses a Redis.
func TimingsOf(settings Redis) timing.Timings {
	_, text, _ := strings.Cut(settings.URL, "?")
	query, _ := url.ParseQuery(text) // Open reports an address that cannot be used
	if beat, err := time.ParseDuration(query.Get(beatOption)); err == nil && beat > 0 {
		return timing.Every(beat)
	}
	return timing.Default()
}

func parseAddress(settings Redis) (*address, error) {
	text := cmp.Or(settings.URL, "localhost:6379")
	if !strings.Contains(text, "://") {
		text = "redis://" + text
	}
	var more []string
	if m := hostList.FindStringSubmatch(text); m != nil {
		text, more = m[1]+m[3], strings.Split(m[2], ",")
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil, errURL
	}
	// An unescaped / ? or # in a password would make part of it the host, which gets printed.
	strayAt := strings.Contains(text, "@") && u.User == nil && !u.Query().Has("password")
	if strayAt || u.Fragment != "" || settingAfterHost.MatchString(text) || slices.ContainsFunc(more, isNoHost) {
		return nil, errURL
	}
	if query := u.Query(); query.Has(beatOption) {
		query.Del(beatOption)
		u.RawQuery = query.Encode()
	}
	a := &address{settings: settings, url: *u, hosts: []string{u.Host}}
	if !a.isSentinel() {
		a.hosts = slices.Concat(a.hosts, more, u.Query()["addr"])
	} else if len(more) > 0 {
		a.url.RawQuery += "&" + url.Values{"addr": more}.Encode()
	}
	return a, nil
}

func (a *address) isSentinel() bool { return a.url.Query().Has("master_name") }

// urlOf returns the URL of one host, without some options.
func (a *address) urlOf(host string, without ...string) string {
	u, query := a.url, a.url.Query()
	for _, option := range without {
		query.Del(option)
	}
	u.Host, u.RawQuery = strings.TrimSpace(host), query.Encode()
	return u.String()
}

// newClient returns a client of one of the hosts, and its address without credentials.
func (a *address) newClient(host string) (_ *redis.Client, addr string, err error) {
	// go-redis panics on options that it parsed but cannot use, such as a negative pool size.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the address has an option that cannot be used: %v", cause)
		}
	}()
	if a.isSentinel() {
		return newSentinelClient(a.url.String(), a.settings)
	}
	o, err := redis.ParseURL(a.urlOf(host, clusterOptions...))
	if err != nil {
		return nil, "", errURL
	}
	o.Password = cmp.Or(a.settings.Password, o.Password)
	o.ReadTimeout = cmp.Or(o.ReadTimeout, ioTimeout)
	o.DialTimeout = cmp.Or(o.DialTimeout, dialTimeout)
	o.DialerRetries = cmp.Or(o.DialerRetries, 1)
	o.PoolSize = cmp.Or(o.PoolSize, poolSize)
	o.PipelinePoolSize = cmp.Or(o.PipelinePoolSize, noPipelinePool)
	o.WriteBufferSize = cmp.Or(o.WriteBufferSize, writeBufferSize)
	o.ContextTimeoutEnabled = true
	// Each of these would cost every new connection a round trip.
	o.DisableIdentity = true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	if err := addCertificates(o.TLSConfig, a.settings); err != nil {
		return nil, "", err
	}
	return redis.NewClient(o), o.Addr, nil
}

// clusterTries is how often a command is sent again in a Cluster. The pauses add up to a second
// or two, in which a slot has usually been moved.
const clusterTries = 6

// newClusterClient returns a client that learns the other nodes from host.
func (a *address) newClusterClient(host string) (*redis.ClusterClient, error) {
	o, err := redis.ParseClusterURL(a.urlOf(host, "addr", "db"))
	if err != nil {
		return nil, errors.New("this is a Cluster, which needs a redis:// or rediss:// address, and does not take one of this one's options")
	}
	o.Password = cmp.Or(a.settings.Password, o.Password)
	o.ReadTimeout = cmp.Or(o.ReadTimeout, ioTimeout)
	o.DialTimeout = cmp.Or(o.DialTimeout, dialTimeout)
	o.DialerRetries = cmp.Or(o.DialerRetries, 1)
	o.PoolSize = cmp.Or(o.PoolSize, poolSize)
	o.PipelinePoolSize = cmp.Or(o.PipelinePoolSize, noPipelinePool)
	o.WriteBufferSize = cmp.Or(o.WriteBufferSize, writeBufferSize)
	o.MaxRedirects = cmp.Or(o.MaxRedirects, clusterTries)
	o.MaxRetries = -1 // the Cluster's client tries again, and a node's would multiply that
	o.ContextTimeoutEnabled = true
	o.DisableIdentity = true
	o.DisableRoutingPolicies = true // each command goes to one master
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	if err := addCertificates(o.TLSConfig, a.settings); err != nil {
		return nil, err
	}
	return redis.NewClusterClient(o), nil
}

func addCertificates(c *tls.Config, settings Redis) error {
	if c == nil && settings.CA+settings.Cert+settings.Key != "" {
		return errors.New("certificates are given, but the address does not begin with rediss://")
	}
	if settings.CA != "" {
		pem, err := os.ReadFile(settings.CA)
		if err != nil {
			return err
		}
		c.RootCAs = x509.NewCertPool()
		if !c.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no PEM certificate", settings.CA)
		}
	}
	if settings.Cert+settings.Key != "" {
		pair, err := tls.LoadX509KeyPair(settings.Cert, settings.Key)
		if err != nil {
			return fmt.Errorf("client certificate: %w", err)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	return nil
}
