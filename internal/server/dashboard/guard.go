package dashboard

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/server"
	"github.com/snakeq/snakeq/internal/server/api"
)

// CheckExposure refuses an address beyond loopback that nothing protects.
func CheckExposure(s *config.Settings) error {
	if server.IsLoopback(s.Listen) || s.Password != "" || s.NoPassword {
		return nil
	}
	return fault.Advise(fmt.Errorf("--listen %s can be reached from other hosts", s.Listen),
		"set SNAKEQ_PASSWORD, or add --no-password if something else protects it")
}

// guard stands before every route: the API's and asynqmon's too, which have no checks of their own.
func guard(s *config.Settings, next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	names := append([]string{"localhost", server.Hostname(s.Listen)}, s.AllowedHosts...)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		path := strings.TrimPrefix(r.URL.Path, s.BasePath)
		refuse := func(status int, why string) {
			if strings.HasPrefix(path, api.Root+"/") {
				api.Refuse(w, status, why)
			} else {
				http.Error(w, why, status)
			}
		}
		// /solve is not among these, since it writes to the cache.
		onlyReads := r.Method == http.MethodGet || r.Method == http.MethodHead || path == "/lookup" || path == api.Root+"/lookup"
		// Another site can point its own name at this server, but not an address.
		switch host := server.Hostname(r.Host); {
		case net.ParseIP(host) == nil && !slices.Contains(names, host):
			refuse(http.StatusForbidden, "unknown host name: add it with --allow-host")
		case s.Password != "" && path != "/healthz" && !hasPassword(r, s.Password):
			header.Set("WWW-Authenticate", `Basic realm="snakeq", charset="UTF-8"`)
			header.Add("WWW-Authenticate", `Bearer realm="snakeq"`)
			refuse(http.StatusUnauthorized, "a password is needed, with any user name or as a bearer token")
		case s.ReadOnly && !onlyReads:
			refuse(http.StatusForbidden, "the dashboard is read-only")
		case origins.Check(r) != nil:
			refuse(http.StatusForbidden, "a page of another origin may not send this; if a proxy is in between, it must pass the Host header on")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func hasPassword(r *http.Request, password string) bool {
	_, given, _ := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = token
	}
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(password))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
