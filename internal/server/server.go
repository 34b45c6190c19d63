// Package server has what the dashboard, the API and the metrics share: the HTTP server, its limits, and the list of batches.
package server

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// requestTime bounds the reading of a request, and each stretch of an answer.
const requestTime = 30 * time.Second

// Serve serves h on addr until ctx ends. wait returns when the server has stopped.
func Serve(ctx context.Context, addr string, h http.Handler) (url string, wait func() error, _ error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{
		Handler: h, MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: requestTime, WriteTimeout: requestTime, IdleTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx }, // so that an upload has time to say that it has stopped
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	return "http://" + listener.Addr().String() + "/", func() error {
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
		}
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if server.Shutdown(closing) != nil {
			return server.Close()
		}
		return nil
	}, nil
}

// Hostname returns the host of an address, in lower case.
func Hostname(address string) string { return strings.ToLower((&url.URL{Host: address}).Hostname()) }

// IsLoopback reports whether only this machine can reach an address.
func IsLoopback(address string) bool {
	host := Hostname(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// Health answers 200 while Redis does, and else 503.
func Health(conn *redisconn.Conn) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !conn.Answers(r.Context()) {
			http.Error(w, "Redis is down", http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok\n")) // a client that has left needs no answer
	}
}
