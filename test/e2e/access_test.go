//go:build unix && full

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

// works checks a whole job, with its housekeeping.
func (s shell) works() {
	s.t.Helper()
	d := testenv.NewDataset(s.t, "g.pbm", 5000, 16, 1)
	w := s.worker()
	defer w.Kill()
	s.run(0, "enqueue", "--batch", "b", d.Path)
	s.finish("b", d)
	s.run(0, "health")
	s.run(0, "cache", "stats")
	s.run(0, "rm", "b")
	lacks(s.t, w.Err.String(), "hunter2", "WARN", "ERROR")
}

func TestPasswordAndACLUser(t *testing.T) {
	// That user may run neither INFO nor CONFIG.
	s, r := withRedis(t, strings.Fields("--requirepass hunter2 "+documentedUser)...)
	s.fails(3, "status", "check the user and password")
	lacks(t, s.at("redis://:hunter3@"+r.Addr).fails(3, "status", "check the user and password").Err.String(), "hunter3")
	s.at("redis://:hunter2@" + r.Addr + "/3").works()
	s.at("redis://snakeq:hunter2%2F%40@" + r.Addr).works()
	s.at("redis://snakeq@" + r.Addr).with("SNAKEQ_REDIS_PASSWORD=hunter2/@").works()
}

func TestWithoutInfoOrConfig(t *testing.T) {
	s, _ := withRedis(t, "--rename-command", "INFO", "", "--rename-command", "CONFIG", "")
	s.works()
}

func TestAHiddenLimitIsReportedWhenItIsMet(t *testing.T) {
	s, _ := withRedis(t, "--maxmemory", "10mb", "--rename-command", "INFO", "", "--rename-command", "CONFIG", "")
	s.run(0, "gen", "--count", "20000", "-o", "g.pbm")
	s.fails(3, "enqueue g.pbm", "no room in Redis", "--backlog")
}

func TestAFailingCacheFailsNoBatch(t *testing.T) {
	s, _ := withRedis(t, "--rename-command", "MGET", "", "--rename-command", "MSET", "")
	d := testenv.NewDataset(t, "g.pbm", 5000, 16, 1)
	w, own := s.serve("worker", "--metrics", "127.0.0.1:0")
	s.run(0, "enqueue", "--batch", "b", d.Path)
	s.finish("b", d)
	s.fails(0, "results b", "the cache failed for 5,000 grids")
	contains(t, s.run(0, "cache", "stats").Out.String(), `"cache_failed":5000`, `"warning":"the cache fails`)
	testenv.Eventually(t, "the worker counts it", func() bool {
		return strings.Contains(get(t, own+"/metrics"), "snakeq_worker_cache_failed_grids_total 5000\n")
	})
	if n := strings.Count(w.Err.String(), "the cache fails"); n != 1 {
		t.Errorf("the worker warned %d times", n)
	}
}

func TestEvictionPolicies(t *testing.T) {
	s, r := withRedis(t, "--maxmemory", "50mb", "--maxmemory-policy", "allkeys-lru", "--user", "blind", "on", "nopass", "~*", "&*", "+@all", "-info")
	s.write("g.json", shaft)
	for _, args := range []string{"enqueue g.json", "worker", "run g.json", "health"} {
		s.fails(3, args, "allkeys-lru", "noeviction")
	}
	s.at("redis://blind:x@"+r.Addr).fails(3, "enqueue g.json", "allkeys-lru")
	r.Client.ConfigSet(t.Context(), "maxmemory-policy", "volatile-lru")
	s.fails(0, "enqueue g.json", "may evict")
	r.Client.Do(t.Context(), "config", "set", "maxmemory-policy", "allkeys-lru", "maxmemory", "0")
	s.run(0, "run", "g.json")
}

// issueCertificates writes ca.crt, host.crt and host.key, and returns the arguments that give them to Redis.
func (s shell) issueCertificates() []string {
	t := s.t
	issue := func(name string, cert, parent *x509.Certificate, signer *ecdsa.PrivateKey) *ecdsa.PrivateKey {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		testenv.Check(t, err)
		if cert.Subject.CommonName, cert.NotAfter = name, time.Now().Add(time.Hour); signer == nil {
			signer = key
		}
		der, err := x509.CreateCertificate(rand.Reader, cert, parent, key.Public(), signer)
		testenv.Check(t, err)
		secret, err := x509.MarshalPKCS8PrivateKey(key)
		testenv.Check(t, err)
		s.write(name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
		s.write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})))
		return key
	}
	ca := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	issue("host", &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, ca, issue("ca", ca, ca, nil))
	return []string{
		"--tls-ca-cert-file", filepath.Join(s.dir, "ca.crt"),
		"--tls-cert-file", filepath.Join(s.dir, "host.crt"), "--tls-key-file", filepath.Join(s.dir, "host.key"),
	}
}

func TestTLSWithAPrivateCA(t *testing.T) {
	s := newShell(t)
	addr := testenv.FreeAddr(t)
	_, port, _ := strings.Cut(addr, ":")
	testenv.StartRedis(t, append(s.issueCertificates(), "--tls-port", port)...)

	s.at(addr).fails(2, "status --redis-ca ca.crt", "rediss://")
	s = s.at("rediss://" + addr)
	s.fails(3, "status", "certificate", "--redis-ca")
	s.with("SNAKEQ_REDIS_CA=ca.crt", "SNAKEQ_REDIS_CERT=host.crt", "SNAKEQ_REDIS_KEY=host.key").works()
}
