//go:build full

package testenv

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
)

const nginxSettings = `daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off; sendfile on;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server { listen %s; root %s; %s }
}`

// StartNginx serves a folder, with more directives for its server block, and returns the address.
func StartNginx(t testing.TB, dir, directives string) string {
	t.Helper()
	addr, home := FreeAddr(t), t.TempDir()
	Check(t, os.WriteFile(filepath.Join(home, "nginx.conf"), fmt.Appendf(nil, nginxSettings, addr, dir, directives), 0o600))
	awaitListener(t, Start(t, Command(Need(t, "nginx", "/usr/sbin/nginx"), "-p", home, "-c", "nginx.conf", "-e", "stderr")), addr)
	return addr
}

func awaitListener(t testing.TB, p *Process, addr string) {
	t.Helper()
	Eventually(t, "it listens", func() bool {
		if p.Ended() {
			t.Fatalf("%v ended:\n%s", p.Args, p.Out.String())
		}
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
}
