package testenv

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Flaky server fails some requests, and cuts some requests and replies short.
type Flaky struct {
	Addr        string
	Failed, Cut atomic.Int64
}

// StartFlaky stands before a web or S3 server, and spoils a share of the replies.
func StartFlaky(t testing.TB, target string, share float64) *Flaky {
	f := new(Flaky)
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}
	var mu sync.Mutex
	rng := rand.New(rand.NewPCG(1, 2))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		isSpoilt, how, kept := rng.Float64() < share, rng.IntN(8), rng.Float64()
		mu.Unlock()
		if statuses := []int{500, 503, 429}; isSpoilt && how < len(statuses) {
			f.Failed.Add(1)
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(statuses[how])
			return
		}
		r.URL.Scheme, r.URL.Host, r.RequestURI = "http", target, ""
		if isSpoilt && how%2 == 0 && r.ContentLength > 0 {
			f.Cut.Add(1)
			r.Body = io.NopCloser(io.LimitReader(r.Body, int64(kept*float64(r.ContentLength))))
		}
		resp, err := transport.RoundTrip(r)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		defer resp.Body.Close()
		if isSpoilt && r.Method != http.MethodGet { // it has been done, but its sender does not hear so
			f.Cut.Add(1)
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), resp.Header)
		w.WriteHeader(resp.StatusCode)
		if !isSpoilt {
			_, _ = io.Copy(w, resp.Body) // the client may have had enough
			return
		}
		f.Cut.Add(1)
		_, _ = io.CopyN(w, resp.Body, int64(kept*float64(max(resp.ContentLength, 0))))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)
	f.Addr = server.Listener.Addr().String()
	return f
}

// StartDelay stands before a web or S3 server, and holds up each request. The system copies
// the replies, so that they cost the machine little.
func StartDelay(t testing.TB, target string, delay time.Duration) (addr string) {
	return startRelay(t, target, func(client, server net.Conn) {
		var err error
		for requests := bufio.NewReader(client); err == nil; {
			var head []byte
			var length int64
			if head, length, err = readHead(requests); err == nil {
				time.Sleep(delay)
				_, err = io.Copy(server, io.MultiReader(bytes.NewReader(head), io.LimitReader(requests, length)))
			}
		}
	})
}

// startRelay passes a server's replies on as they are, and leaves each client's requests to forward.
func startRelay(t testing.TB, target string, forward func(client, server net.Conn)) (addr string) {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		go func() {
			_, _ = io.Copy(client, server) // either side may hang up
			client.Close()
		}()
		forward(client, server)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

// readHead returns a request up to its body, and the length of that.
func readHead(in *bufio.Reader) (head []byte, length int64, err error) {
	for line := ""; line != "\r\n" && err == nil; head = append(head, line...) {
		line, err = in.ReadString('\n')
		_, _ = fmt.Sscanf(line, "Content-Length: %d", &length) // any other line leaves it
	}
	return head, length, err
}

// StartBefore stands before a web or S3 server. handle may pass a request on to that, unchanged, through next.
func StartBefore(t testing.TB, target string, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) (addr string) {
	next := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", target },
		Transport: &http.Transport{DisableCompression: true}, ErrorLog: log.New(io.Discard, "", 0),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, next) }))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.Listener.Addr().String()
}
