//go:build unix && full

package stores_test

import (
	"cmp"
	"crypto/sha1"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
	"github.com/snakeq/snakeq/test/testenv"
)

// A keyFixture has an S3 server with the object g, and one stand-in for all of AWS's services that give keys.
type keyFixture struct {
	fixture
	home, services string
	env            []string

	asked     testenv.Buffer
	lifetime  time.Duration
	isFailing atomic.Bool
}

func newKeyFixture(t *testing.T) *keyFixture {
	s3 := testenv.StartS3(t)
	s3.Put(t, "g", []byte("x"))
	f := &keyFixture{fixture: newFixture(t), home: filepath.Join(t.TempDir(), "my home"), lifetime: time.Hour}
	f.services = f.serve(f.giveKeys)
	f.env = []string{"HOME=" + f.home, "AWS_CONFIG_FILE=" + f.home + "/config", "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_ENDPOINT_URL_S3=http://" + s3.Addr, "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + f.services}
	for _, service := range []string{"STS", "SSO", "SSO_OIDC"} { // the SDK does not send these to AWS_ENDPOINT_URL
		f.env = append(f.env, "AWS_ENDPOINT_URL_"+service+"="+f.services)
	}
	f.put("token", "identity")
	return f
}

func (f *keyFixture) giveKeys(w http.ResponseWriter, r *http.Request) {
	action, expiry := r.FormValue("Action"), time.Now().Add(f.lifetime).UTC()
	fmt.Fprintln(&f.asked, r.URL.Path, action, r.Header.Get("X-Amz-Sso_bearer_token"))
	switch {
	case f.isFailing.Load():
		http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>", http.StatusForbidden)
	case action != "":
		fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken></SessionToken>"+
			"<Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>", action, testenv.AccessKey, testenv.SecretKey, expiry.Format(time.RFC3339))
	case r.URL.Path == "/token":
		fmt.Fprint(w, `{"accessToken":"renewed","expiresIn":3600,"refreshToken":"next"}`)
	case r.URL.Path == "/federation/credentials":
		fmt.Fprintf(w, `{"roleCredentials":{"accessKeyId":%q,"secretAccessKey":%q,"sessionToken":"","expiration":%d}}`, testenv.AccessKey, testenv.SecretKey, expiry.UnixMilli())
	case strings.HasSuffix(r.URL.Path, "/role"):
		fmt.Fprint(w, keysAsJSON(expiry))
	default: // the metadata service's token, and its list of roles
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
		fmt.Fprint(w, "role")
	}
}

func keysAsJSON(expiry time.Time) string {
	return fmt.Sprintf(`{"Version":1,"Code":"Success","AccessKeyId":%q,"SecretAccessKey":%q,"Expiration":%q}`, testenv.AccessKey, testenv.SecretKey, expiry.Format(time.RFC3339Nano))
}

func (f *keyFixture) put(name, text string) (path string) {
	path = filepath.Join(f.home, name)
	testenv.Check(f.t, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)))
	return path
}

// start makes a new client, whose default profile has these lines.
func (f *keyFixture) start(profile string, instanceRole bool, env ...string) {
	f.put("config", "[default]\n"+profile)
	testenv.Setenv(f.t, slices.Concat(f.env, env)...)
	f.asked = testenv.Buffer{}
	f.fixture = fixtureWith(f.t, stores.Options{Timings: timing.Every(100 * time.Millisecond), InstanceRole: instanceRole})
}

func (f *keyFixture) try() error {
	_, err := f.list(bucket + "/g")
	return err
}

const (
	ownKeys     = "aws_access_key_id = " + testenv.AccessKey + "\naws_secret_access_key = " + testenv.SecretKey + "\n"
	role        = "role_arn = arn:aws:iam::123456789012:role/labeller\n"
	assumedRole = role + "source_profile = base\n[profile base]\naws_access_key_id = BASE\naws_secret_access_key = base\n"
	ssoLogin    = "sso_session = lab\nsso_account_id = 1\nsso_role_name = r\n[sso-session lab]\nsso_region = us-east-1\nsso_start_url = http://127.0.0.1/start\n"
)

func (f *keyFixture) logInLongAgo() {
	f.put(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("lab"))),
		`{"accessToken":"old","expiresAt":"2020-01-01T00:00:00Z","refreshToken":"r","clientId":"c","clientSecret":"s","registrationExpiresAt":"2999-01-01T00:00:00Z"}`)
}

func TestProfilesMeanWhatTheyDoToAWSsOwnTools(t *testing.T) {
	f := newKeyFixture(t)
	f.logInLongAgo()
	script := f.put("my keys", "#!/bin/sh\necho '"+keysAsJSON(time.Now().Add(time.Hour))+"'")
	bare := filepath.Join(t.TempDir(), "keys")
	testenv.Check(t, os.Symlink(script, bare))
	for profile, wantAsked := range map[string]string{
		"credential_process = " + bare: "", `credential_process = "` + script + `" --name a`: "",
		role + "source_profile = base\n[profile base]\ncredential_process = " + bare: "AssumeRole",
		assumedRole: "AssumeRole", ssoLogin: "/federation/credentials  renewed", role + "web_identity_token_file = " + f.home + "/token": "AssumeRoleWithWebIdentity",
	} {
		f.start(profile, false)
		if err := f.try(); err != nil || !strings.Contains(f.asked.String(), wantAsked) {
			t.Errorf("%q gives %v, after asking for:\n%s", profile, err, &f.asked)
		}
	}
}

func TestNoMetadataServiceIsAskedWithoutTheSetting(t *testing.T) {
	f := newKeyFixture(t)
	container := []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + f.services + "/role"}
	identity := []string{"AWS_WEB_IDENTITY_TOKEN_FILE=" + f.home + "/token", "AWS_ROLE_ARN=arn:aws:iam::123456789012:role/pod"}
	for _, c := range []struct {
		profile string
		env     []string
	}{
		{"", nil}, {"defaults_mode = auto", nil}, {"", container}, {"", identity}, {role, nil},
		{role + "credential_source = Ec2InstanceMetadata", nil}, {role + "credential_source = EcsContainer", container},
	} {
		f.start(c.profile, false, c.env...)
		if err := f.try(); err == nil || !strings.Contains(fault.Explain(err), "--instance-role") || f.asked.String() != "" {
			t.Errorf("%v gives %v, after asking for:\n%s", c, err, &f.asked)
		}
		f.start(c.profile, true, c.env...)
		if err := f.try(); err != nil {
			t.Errorf("%v gives %v with the setting", c, err)
		}
	}
	for _, env := range [][]string{nil, container} {
		f.start(ownKeys, true, env...)
		if err := f.try(); err != nil || f.asked.String() != "" {
			t.Errorf("a profile's keys with %v give %v, after asking for:\n%s", env, err, &f.asked)
		}
	}
}

func TestKeysThatHaveExpiredAreAskedForAgain(t *testing.T) {
	f := newKeyFixture(t)
	// The process fails once for each file that is named fail.
	script := f.put("keys", `cd "$HOME"; if [ -e fail ]; then rm fail; exit 7; fi; cat keys.json`)
	f.put("keys.json", keysAsJSON(time.Now().Add(-time.Second)))
	f.start("credential_process = sh '"+script+"'", false)
	testenv.Check(t, f.try())
	f.put("fail", "")
	testenv.Check(t, f.try())

	f.put("keys.json", strings.TrimSuffix(keysAsJSON(time.Now()), "}"))
	err := f.try()
	if !errors.Is(err, storage.ErrTransient) || !strings.Contains(err.Error(), `cannot get the keys of the AWS profile "default"`) {
		t.Errorf("the error is: %v", err)
	}
	if said := fmt.Sprint(err, f.log); strings.Contains(said, testenv.SecretKey) {
		t.Errorf("it shows the secret key: %s", said)
	}
}
