package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

var (
	errNotFound = fault.Mark(errors.New("the dataset has no such file or folder"), fs.ErrNotExist)
	errReply    = errors.New("the server's reply is not that of the Hub: check HF_ENDPOINT")
)

// Walk visits the files of a folder, or else the one file that has the name.
func (s *Store) Walk(ctx context.Context, start storage.Location, visit func(storage.Entry) bool) error {
	n, err := nameOf(start)
	if err != nil || n.repo == "" {
		return errName
	}
	if _, err := s.commitOf(ctx, start, n); err != nil {
		return err
	}
	files, err := s.list(ctx, start, n, "?recursive=true")
	if err == nil && len(files) == 0 {
		err = errNotFound
	}
	mayBeFile := n.path != "" && !strings.HasSuffix(start.Path, "/")
	if errors.Is(err, fs.ErrNotExist) && mayBeFile {
		files = make([]storage.Entry, 1)
		files[0], err = s.Stat(ctx, start)
	}
	if err == nil {
		remote.Visit(start, files, visit)
	}
	return err
}

// Stat finds a file in the list of its folder.
func (s *Store) Stat(ctx context.Context, l storage.Location) (storage.Entry, error) {
	folder, _ := l.Parent()
	n, err := nameOf(folder)
	if err != nil || n.repo == "" {
		return storage.Entry{}, errNotFound
	}
	neighbours, err := s.list(ctx, folder, n, "")
	i := slices.IndexFunc(neighbours, func(e storage.Entry) bool { return e.Location.Path == l.Path })
	if i < 0 {
		return storage.Entry{}, cmp.Or(err, errNotFound)
	}
	return neighbours[i], nil
}

// commitOf asks only once for each revision, so that all that the store lists is of one commit.
func (s *Store) commitOf(ctx context.Context, l storage.Location, n name) (string, error) {
	path := "/api/datasets/" + n.repo + "/revision/" + url.PathEscape(cmp.Or(n.revision, "main"))
	if commit, isKnown := s.commits.Load(path); isKnown {
		return commit.(string), nil
	}
	var commit string
	if err := readPages(ctx, s, l, path, func(revision struct{ SHA string }) { commit = revision.SHA }); err != nil {
		return "", err
	}
	if !commitSyntax.MatchString(commit) {
		return "", errReply
	}
	first, _ := s.commits.LoadOrStore(path, commit)
	return first.(string), nil
}

// A treeEntry is a file or a folder, as the Hub lists it.
type treeEntry struct {
	Type, Path, OID string
	Size            int64
	LFS             struct{ Size int64 }
}

// list returns the files of a folder, whose name is n.
func (s *Store) list(ctx context.Context, folder storage.Location, n name, query string) (files []storage.Entry, _ error) {
	commit, err := s.commitOf(ctx, folder, n)
	if err != nil {
		return nil, err
	}
	path := strings.TrimSuffix("/api/datasets/"+n.repo+"/tree/"+commit+"/"+url.PathEscape(n.path), "/") + query
	progress := s.NewListProgress(folder)
	err = readPages(ctx, s, folder, path, func(entries []treeEntry) {
		for _, e := range entries {
			if e.Type == "file" {
				stamp := storage.Stamp{Size: cmp.Or(e.LFS.Size, e.Size), ETag: version{commit, cmp.Or(e.OID, commit)}.String()}
				files = append(files, remote.NewEntry(folder.Join(strings.TrimPrefix(e.Path, n.path+"/")), stamp))
			}
		}
		progress(len(entries))
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// maxPage bounds the bytes of one reply of the API.
const maxPage = 256 << 20

var nextPage = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="?next\b`)

// readPages decodes each page of the reply to a request of the API, which is about a location.
func readPages[Page any](ctx context.Context, s *Store, about storage.Location, path string, take func(Page)) error {
	set, err := s.settings()
	if err != nil {
		return err
	}
	target, err := set.url(path)
	for seen := map[string]bool{}; err == nil; {
		if seen[target.String()] {
			return remote.ErrEndlessList
		}
		seen[target.String()] = true
		var data []byte
		var links string
		err = s.Retry(ctx, about, func() error {
			resp, err := s.send(ctx, set, request{target: target, want: remote.Whole})
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			links = strings.Join(resp.Header.Values("Link"), ",")
			data, err = io.ReadAll(io.LimitReader(resp.Body, maxPage))
			return err
		})
		if err != nil {
			return err
		}
		var page Page
		if json.Unmarshal(data, &page) != nil {
			return errReply
		}
		take(page)
		next := nextPage.FindStringSubmatch(links)
		if next == nil {
			return nil
		}
		target, err = remote.NextURL(target, next[1])
	}
	return err
}
