package hub

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/snakeq/snakeq/internal/storage/remote"
)

// settings are what the variables and the token file of the Hub's own tools say.
type settings struct {
	endpoint *url.URL
	token    atomic.Pointer[token]
}

// A token is empty if there is none.
type token struct {
	text   string
	origin string // for messages
}

func readSettings() (*settings, error) {
	endpoint, isValid := remote.ParseEndpoint(strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"))
	if !isValid {
		return nil, errors.New("HF_ENDPOINT is not http[s]://host[:port]")
	}
	s := &settings{endpoint: endpoint}
	t, err := readToken()
	s.token.Store(&t)
	return s, err
}

func readToken() (token, error) {
	t := token{text: strings.TrimSpace(os.Getenv("HF_TOKEN")), origin: "HF_TOKEN"}
	if path := tokenFile(); t.text == "" && path != "" {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return token{}, fmt.Errorf("cannot read the Hub's token: %w", err)
		}
		t = token{text: strings.TrimSpace(string(data)), origin: path}
	}
	if strings.ContainsFunc(t.text, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return token{}, fmt.Errorf("%s holds more than a token", t.origin)
	}
	return t, nil
}

// renewToken reads the token again after one has been refused, and reports whether it is another.
func (s *settings) renewToken(refused token) bool {
	t, err := readToken()
	if err != nil || t.text == refused.text {
		return false
	}
	s.token.Store(&t)
	return true
}

// tokenFile returns "" if there is no place for one.
func tokenFile() string {
	home, _ := os.UserHomeDir() // without one, it is empty
	switch path, own, caches := os.Getenv("HF_TOKEN_PATH"), os.Getenv("HF_HOME"), os.Getenv("XDG_CACHE_HOME"); {
	case path != "":
		return path
	case own != "":
		return filepath.Join(own, "token")
	case caches != "":
		return filepath.Join(caches, "huggingface", "token")
	case home != "":
		return filepath.Join(home, ".cache", "huggingface", "token")
	}
	return ""
}

// url returns the Hub's address for a path that is percent-encoded.
func (s *settings) url(path string) (*url.URL, error) {
	return url.Parse(s.endpoint.String() + path)
}

// isAtHub reports whether an address has the Hub's scheme, host and port.
func (s *settings) isAtHub(u *url.URL) bool {
	return remote.Origin(remote.LocationOf(u)) == remote.Origin(remote.LocationOf(s.endpoint))
}
