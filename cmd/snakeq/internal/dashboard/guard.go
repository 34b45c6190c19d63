package dashboard

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/config"
)

const maxBody = 2 << 20

// CheckExposure refuses an address beyond loopback that nothing protects.
func CheckExposure(s *config.Settings) error {
	if host := hostname(s.Listen); host == "localhost" || net.ParseIP(host).IsLoopback() || s.Password != "" || s.NoPassword {
		return nil
	}
	return fmt.Errorf("--listen %s can be reached from other hosts\nset SNAKEQ_PASSWORD, or add --no-password if something else protects it", s.Listen)
}

func hostname(address string) string { return strings.ToLower((&url.URL{Host: address}).Hostname()) }

// guard stands before every route, asynqmon's too, which has no checks of its own.
func guard(s *config.Settings, next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(next, maxBody))
	names := append([]string{"localhost", hostname(s.Listen)}, s.AllowedHosts...)
	want := sha256.Sum256([]byte(s.Password))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		_, password, _ := r.BasicAuth()
		got := sha256.Sum256([]byte(password))
		// Another site can point its own name at this server, but not an address.
		switch host := hostname(r.Host); {
		case net.ParseIP(host) == nil && !slices.Contains(names, host):
			http.Error(w, "unknown host name: add it with --allow-host", http.StatusForbidden)
		case s.Password != "" && r.URL.Path != "/healthz" && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			header.Set("WWW-Authenticate", `Basic realm="snakeq", charset="UTF-8"`)
			http.Error(w, "a password is needed, with any user name", http.StatusUnauthorized)
		case s.ReadOnly && r.Method != http.MethodGet && r.Method != http.MethodHead && r.URL.Path != "/lookup":
			http.Error(w, "the dashboard is read-only", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
