package storage

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// s3Settings are what the AWS variables and files say.
type s3Settings struct {
	endpoint   *url.URL
	region     string
	transport  http.RoundTripper
	keys       *credentials.Credentials
	keysOrigin string // for messages
	keysAdvice string // for a command, if they are refused
	renews     bool   // new keys can be had when these expire
}

func (c *Client) readS3Settings(instanceRole bool) (*s3Settings, error) {
	p, err := readProfile()
	if err != nil {
		return nil, err
	}
	s := &s3Settings{transport: c.web, region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), p.values["region"], "us-east-1")}
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), p.values["endpoint_url"])
	// Passing over these would send the requests to Amazon.
	if endpoint == "" && (p.values["services"] != "" || strings.Contains(p.values["s3"], "endpoint_url")) {
		return nil, fmt.Errorf("the AWS profile %q sets endpoints by service, which snakeq does not read: set AWS_ENDPOINT_URL", p.name)
	}
	s.endpoint, err = url.Parse(cmp.Or(endpoint, "https://s3.amazonaws.com"))
	if u := s.endpoint; err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || len(u.Path) > 1 {
		return nil, errors.New("the S3 endpoint, as in AWS_ENDPOINT_URL, is not http[s]://host[:port]")
	}
	if bundle := cmp.Or(os.Getenv("AWS_CA_BUNDLE"), p.values["ca_bundle"]); bundle != "" {
		pem, err := os.ReadFile(bundle)
		authorities := x509.NewCertPool()
		if err != nil || !authorities.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the AWS CA bundle %s cannot be read as PEM certificates", bundle)
		}
		s.transport = c.newTransport(&tls.Config{RootCAs: authorities})
	}
	return s, s.findKeys(p, instanceRole)
}

// findKeys takes the first place that has any. minio-go's own chain would pass over one that
// fails, and go on without keys.
func (s *s3Settings) findKeys(p profile, instanceRole bool) error {
	id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	switch {
	case (id == "") != (secret == ""):
		return errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	case id != "":
		s.keys, s.keysOrigin = credentials.NewEnvAWS(), "the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
		return nil
	case p.values["role_arn"] != "":
		return fmt.Errorf(`the AWS profile %q assumes a role, which snakeq cannot: set the variables that "aws configure export-credentials" gives`, p.name)
	case p.hasKeys():
		s.keys, s.keysOrigin = credentials.NewFileAWSCredentials("", p.name), fmt.Sprintf("the keys of the AWS profile %q", p.name)
		s.renews = p.values["aws_access_key_id"] == ""
	case instanceRole:
		role := &credentials.IAM{Client: &http.Client{Transport: &http.Transport{}, Timeout: 5 * time.Second}}
		// The roles of containers have addresses of their own, which this one would replace.
		if os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") == "" {
			role.Endpoint = os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")
		}
		s.keys, s.keysOrigin, s.renews = credentials.New(role), "the keys of the instance role", true
	default:
		s.keys = credentials.NewStatic("", "", "", credentials.SignatureAnonymous)
		s.keysOrigin = "no keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
		s.keysAdvice = "to use the role of this machine or container, add --instance-role"
		return nil
	}
	if _, err := s.keys.GetWithContext(nil); err != nil {
		return fmt.Errorf("cannot get %s: %w", s.keysOrigin, err)
	}
	return nil
}

// newCore returns a client for a region, or else for the one that is set.
func (s *s3Settings) newCore(region string) (*minio.Core, error) {
	return minio.NewCore(s.endpoint.Host, &minio.Options{
		Creds: s.keys, Secure: s.endpoint.Scheme == "https", Region: cmp.Or(region, s.region), Transport: s.transport,
		MaxRetries: 1, // its own tries heed no Retry-After, and are silent
	})
}

// A profile is one section of the two AWS files.
type profile struct {
	name   string
	values map[string]string
}

func (p profile) hasKeys() bool {
	return cmp.Or(p.values["aws_access_key_id"], p.values["aws_secret_access_key"], p.values["credential_process"], p.values["sso_role_name"]) != ""
}

func readProfile() (profile, error) {
	p := profile{name: cmp.Or(os.Getenv("AWS_PROFILE"), "default"), values: map[string]string{}}
	found := p.name == "default"
	for _, f := range []struct{ variable, name string }{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		path := os.Getenv(f.variable)
		if home, err := os.UserHomeDir(); path == "" && err == nil {
			path = filepath.Join(home, ".aws", f.name)
		}
		// A file that is missing is empty. The parser's own message would quote a line, which may hold a key.
		file, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowPythonMultilineValues: true}, path)
		if err != nil {
			return p, fmt.Errorf("%s cannot be read as an AWS settings file", path)
		}
		for _, name := range []string{"profile " + p.name, p.name} {
			if section, err := file.GetSection(name); err == nil {
				found = true
				maps.Copy(p.values, section.KeysHash())
			}
		}
	}
	if !found {
		return p, fmt.Errorf("AWS_PROFILE names %q, which the AWS files do not have", p.name)
	}
	return p, nil
}
