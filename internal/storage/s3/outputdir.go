package s3

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

// An outputDir implements storage.OutputDir.
type outputDir struct {
	store  *Store
	prefix storage.Location
}

const maxKey = 1024

var (
	errOutside = fault.Mark(errors.New("it is a place outside the folder that may be written"), storage.ErrBadName)
	errLongKey = fault.Mark(errors.New("its key is longer than the 1,024 bytes that S3 allows"), storage.ErrBadName)
)

// ResolveOutput refuses a prefix that a later download would follow elsewhere.
func (s *Store) ResolveOutput(l storage.Location) (storage.Location, error) {
	key := strings.TrimSuffix(l.Path, "/")
	if l.Path != "" && (!fs.ValidPath(key) || key == ".") {
		return l, storage.Unusable("its key has an empty part, a . or a ..")
	}
	return s.Resolve(l)
}

// OpenDir sends no request.
func (s *Store) OpenDir(root storage.Location, path string) (_ storage.OutputDir, err error) {
	d := outputDir{s, root}
	if path != "." {
		d.prefix, err = d.locate(path)
	}
	return d, err
}

// locate refuses a name that a server, or a later download, might follow out of the folder.
func (d outputDir) locate(name string) (storage.Location, error) {
	l := d.prefix.Join(name)
	switch {
	case !fs.ValidPath(name) || name == "." || !remote.StaysBeneath(name):
		return l, errOutside
	case len(l.Path) > maxKey:
		return l, errLongKey
	}
	return l, nil
}

func (outputDir) Close() error { return nil }

func (d outputDir) ReadFile(ctx context.Context, name string) ([]byte, error) {
	l, err := d.locate(name)
	if err != nil {
		return nil, err
	}
	return d.store.ReadAll(ctx, l, storage.MaxSmallFile, d.store.getter(l, ""))
}

func (d outputDir) WriteFile(ctx context.Context, name string, data []byte) error {
	return d.put(ctx, name, data, nil)
}

func (d outputDir) WriteNewFile(ctx context.Context, name string, data []byte) error {
	err := d.put(ctx, name, data, new("*"))
	switch refusal, _ := errors.AsType[remote.Refusal](err); {
	case refusal.Status == http.StatusPreconditionFailed:
		return fs.ErrExist
	case refusal.Status == http.StatusNotImplemented || refusal.Code == "NotImplemented":
		d.store.Warn("this server cannot create an object exclusively, so do not begin two jobs on one output folder at the same moment")
		return d.WriteFile(ctx, name, data)
	}
	return err
}

func (d outputDir) put(ctx context.Context, name string, data []byte, ifNoneMatch *string) error {
	l, err := d.locate(name)
	if err != nil {
		return err
	}
	var content part
	defer content.free()
	content.add(data)
	_, err = d.store.put(ctx, l, &content, ifNoneMatch)
	return err
}

func (d outputDir) Open(ctx context.Context, name string) (storage.File, error) {
	l, err := d.locate(name)
	if err != nil {
		return nil, err
	}
	head, err := d.store.head(ctx, l)
	if err != nil {
		return nil, err
	}
	return l.Open(ctx, storage.Stamp{Size: aws.ToInt64(head.ContentLength), ETag: quoted(head.ETag)})
}

func (d outputDir) List(ctx context.Context, folder string) (names []string, _ error) {
	for o, err := range d.store.list(ctx, d.prefix.Join(folder)) {
		if err != nil {
			return nil, err
		}
		names = append(names, path.Base(o.Location.Path))
	}
	return names, nil
}

func (d outputDir) nameOf(o storage.Entry) string {
	return strings.TrimPrefix(o.Location.Path, d.prefix.Prefix())
}

func (d outputDir) Contents(ctx context.Context) (storage.Contents, error) {
	stamps := map[string]storage.Stamp{}
	c := storage.Contents{
		Has:   func(name string) bool { return stamps[name] != storage.Stamp{} },
		Stamp: func(name string) (storage.Stamp, error) { return stamps[name], nil },
	}
	for o, err := range d.store.list(ctx, d.prefix) {
		if err != nil {
			return c, err
		}
		name := d.nameOf(o)
		stamps[name] = o.Stamp
		if !storage.IsHidden(name) {
			c.Visible = append(c.Visible, name)
		}
	}
	return c, nil
}

func (d outputDir) AnyVisibleFile(ctx context.Context) (string, error) {
	for o, err := range d.store.list(ctx, d.prefix) {
		if errors.Is(err, fs.ErrNotExist) { // a missing folder is going to be made, but not a missing bucket
			return "", fault.Mark(err, storage.ErrUnusable)
		}
		if err != nil {
			return "", err
		}
		if name := d.nameOf(o); !storage.IsHidden(name) {
			return name, nil
		}
	}
	return "", nil
}

func (d outputDir) Create(ctx context.Context, name string) (storage.Destination, error) {
	l, err := d.locate(name)
	if err != nil {
		return nil, err
	}
	return d.store.newUpload(ctx, l), nil
}

// RemoveAbandoned removes nothing, since an upload does not show whether its writer lives, or is snakeq at all.
func (outputDir) RemoveAbandoned() error { return nil }

func (d outputDir) RemoveUnfinished(ctx context.Context, names []string) error {
	isChosen := make(map[string]bool, len(names))
	for _, name := range names {
		isChosen[d.prefix.Join(name).Path] = true
	}
	start := d.prefix.Join("")
	if len(names) == 1 {
		start = d.prefix.Join(names[0]) // some servers list only the uploads of a whole key
	}
	d.store.abortUploads(ctx, start, func(key string) bool { return isChosen[key] })
	return ctx.Err()
}
