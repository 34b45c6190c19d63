package testenv

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The one bucket of an S3, and its keys.
const Bucket, AccessKey, SecretKey = "grids", "TESTACCESSKEY", "test-secret-key"

// An S3 is a private versitygw, which checks signatures.
type S3 struct {
	*Process
	Addr   string
	Client *minio.Client
}

// StartS3 starts a server with an empty Bucket.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	s := &S3{Addr: FreeAddr(t)}
	cmd := exec.Command(Need(t, "versitygw"), "--port", s.Addr, "--quiet", "--keep-alive", "posix", t.TempDir())
	cmd.Env = []string{"ROOT_ACCESS_KEY=" + AccessKey, "ROOT_SECRET_KEY=" + SecretKey}
	s.Process = Start(t, cmd)
	awaitListener(t, s.Process, s.Addr)
	s.Client = Must(minio.New(s.Addr, &minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: "us-east-1"}))
	Check(t, s.Client.MakeBucket(t.Context(), Bucket, minio.MakeBucketOptions{}))
	return s
}

// Env returns the variables for a process that is to reach the server at addr, which may be a proxy's.
func (s *S3) Env(addr string) []string {
	return []string{"AWS_ENDPOINT_URL=http://" + addr, "AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey}
}

var inOnePiece = minio.PutObjectOptions{DisableMultipart: true, DisableContentSha256: true}

// Put stores an object.
func (s *S3) Put(t testing.TB, key string, data []byte) {
	t.Helper()
	_, err := s.Client.PutObject(t.Context(), Bucket, key, bytes.NewReader(data), int64(len(data)), inOnePiece)
	Check(t, err)
}

// Upload stores a file.
func (s *S3) Upload(t testing.TB, key, path string) {
	t.Helper()
	_, err := s.Client.FPutObject(t.Context(), Bucket, key, path, inOnePiece)
	Check(t, err)
}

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
	awaitListener(t, Start(t, exec.Command(Need(t, "nginx", "/usr/sbin/nginx"), "-p", home, "-c", "nginx.conf", "-e", "stderr")), addr)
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
