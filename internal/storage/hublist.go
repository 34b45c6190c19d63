package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/fault"
)

var (
	errNotOnHub = fault.Mark(errors.New("the dataset has no such file or folder"), fs.ErrNotExist)
	errHubReply = errors.New("the server's reply is not that of the Hub: check HF_ENDPOINT")
)

// findOnHub returns the files of a folder, or the one file that has the name.
func (c *Client) findOnHub(ctx context.Context, p location) ([]*Object, error) {
	repo, folder := p.inRepo()
	if repo == "" {
		return nil, errHubName
	}
	if _, err := c.commitOf(ctx, p); err != nil {
		return nil, err
	}
	objects, err := c.listOnHub(ctx, p, folder, "?recursive=true")
	if err == nil && len(objects) == 0 {
		err = errNotOnHub
	}
	if errors.Is(err, fs.ErrNotExist) && folder != "" && p.path != p.asPrefix() {
		return c.findOne(ctx, p)
	}
	return objects, err
}

// statOnHub finds a file in the list of its folder.
func (o *Object) statOnHub(ctx context.Context) error {
	_, name := o.location.inRepo()
	folder, _ := path.Split(name)
	neighbours, err := o.client.listOnHub(ctx, o.location, strings.TrimSuffix(folder, "/"), "")
	i := slices.IndexFunc(neighbours, func(other *Object) bool { return other.location.path == o.location.path })
	if i < 0 {
		return cmp.Or(err, errNotOnHub)
	}
	*o = *neighbours[i]
	return nil
}

// commitOf asks only once for each revision, so that all that a client lists is of one commit.
func (c *Client) commitOf(ctx context.Context, p location) (string, error) {
	repo, _ := p.inRepo()
	request := "/api/datasets/" + repo + "/revision/" + p.escapedRevision()
	if commit, isKnown := c.hub.commits.Load(request); isKnown {
		return commit.(string), nil
	}
	var commit string
	err := readHubPages(ctx, c, p, request, func(revision struct{ SHA string }) { commit = revision.SHA })
	if _, isValid := parseHubVersion(hubVersion{commit: commit}.String()); err != nil || !isValid {
		return "", cmp.Or(err, errHubReply)
	}
	first, _ := c.hub.commits.LoadOrStore(request, commit)
	return first.(string), nil
}

// A hubEntry is a file or a folder in a list.
type hubEntry struct {
	Type, Path, OID string
	Size            int64
	LFS             struct{ Size int64 }
}

// listOnHub lists a folder of the repository that p lies in.
func (c *Client) listOnHub(ctx context.Context, p location, folder, query string) (objects []*Object, _ error) {
	commit, err := c.commitOf(ctx, p)
	if err != nil {
		return nil, err
	}
	repo, _ := p.inRepo()
	request := strings.TrimSuffix("/api/datasets/"+repo+"/tree/"+commit+"/"+url.PathEscape(folder), "/") + query
	progress := c.newListProgress(p)
	err = readHubPages(ctx, c, p, request, func(entries []hubEntry) {
		for _, e := range entries {
			if e.Type == "file" {
				o := &Object{Size: cmp.Or(e.LFS.Size, e.Size), ETag: hubVersion{commit, cmp.Or(e.OID, commit)}.String(), client: c, location: p}
				o.location.path = repo + "/" + e.Path
				objects = append(objects, o)
			}
		}
		progress(len(entries))
	})
	if err != nil {
		return nil, err
	}
	return objects, nil
}

// maxHubPage bounds the bytes of one reply of the API.
const maxHubPage = 256 << 20

var nextPage = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="?next\b`)

// readHubPages decodes each page of the reply to a request of the API.
func readHubPages[Page any](ctx context.Context, c *Client, p location, request string, take func(Page)) error {
	s, err := c.hub.settings()
	if err != nil {
		return err
	}
	target, err := s.url(request)
	for seen := map[string]bool{}; err == nil; {
		if seen[target.String()] {
			return errEndlessList
		}
		seen[target.String()] = true
		var data []byte
		var links string
		err = c.newRetrier(p).do(ctx, func() error {
			resp, err := c.askHub(ctx, s, target, whole)
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			links = strings.Join(resp.Header.Values("Link"), ",")
			data, err = io.ReadAll(io.LimitReader(resp.Body, maxHubPage))
			return err
		})
		var page Page
		if err != nil || json.Unmarshal(data, &page) != nil {
			return cmp.Or(err, errHubReply)
		}
		take(page)
		next := nextPage.FindStringSubmatch(links)
		if next == nil {
			return nil
		}
		target, err = nextURL(target, next[1])
	}
	return err
}
