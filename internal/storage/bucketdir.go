package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// A bucketDir is an OutputDir in S3.
type bucketDir struct {
	client *Client
	location
}

const maxKey = 1024

var (
	errOutsideOutputDir = errors.New("it is a place outside the folder that may be written")
	errLongKey          = errors.New("its key is longer than the 1,024 bytes that S3 allows")
)

func (c *Client) openBucketDir(root, path string) (OutputDir, error) {
	p, err := parseWritable(root)
	if err != nil {
		return nil, err
	}
	d := bucketDir{c, p}
	if path != "." {
		d.location, err = d.locate(path)
	}
	return d, err
}

// locate refuses a name that a server, or a later download, might follow out of the folder.
func (d bucketDir) locate(name string) (location, error) {
	if !fs.ValidPath(name) || name == "." || !staysBeneath(name) {
		return location{}, errOutsideOutputDir
	}
	p := d.child(name)
	if len(p.path) > maxKey {
		return location{}, errLongKey
	}
	return p, nil
}

func (bucketDir) Close() error { return nil }

func (d bucketDir) ReadFile(ctx context.Context, name string) (data []byte, _ error) {
	p, err := d.locate(name)
	if err != nil {
		return nil, err
	}
	o := &Object{client: d.client, location: p}
	err = d.client.newRetrier(p).do(ctx, func() error {
		r, err := o.get(ctx, whole)
		if err != nil {
			return err
		}
		defer r.body.Close()
		data, err = io.ReadAll(io.LimitReader(r.body, maxSmallFile))
		return err
	})
	return data, err
}

func (d bucketDir) WriteFile(ctx context.Context, name string, data []byte) error {
	return d.put(ctx, name, data, nil)
}

func (d bucketDir) WriteNewFile(ctx context.Context, name string, data []byte) error {
	err := d.put(ctx, name, data, new("*"))
	switch refusal, _ := errors.AsType[statusError](err); {
	case refusal.status == http.StatusPreconditionFailed:
		return fs.ErrExist
	case refusal.status == http.StatusNotImplemented || refusal.code == "NotImplemented":
		d.client.warn("this server cannot create an object exclusively, so do not begin two jobs on one output folder at the same moment")
		return d.WriteFile(ctx, name, data)
	}
	return err
}

func (d bucketDir) put(ctx context.Context, name string, data []byte, ifNoneMatch *string) error {
	p, err := d.locate(name)
	if err != nil {
		return err
	}
	var content part
	defer content.free()
	content.add(data)
	_, err = d.client.putS3(ctx, p, &content, ifNoneMatch)
	return err
}

func (d bucketDir) Open(ctx context.Context, name string) (File, error) {
	p, err := d.locate(name)
	if err != nil {
		return nil, err
	}
	head, err := d.client.headS3(ctx, p)
	if err != nil {
		return nil, err
	}
	o := &Object{Size: aws.ToInt64(head.ContentLength), ETag: quoted(head.ETag), client: d.client, location: p}
	return o.Open(ctx), nil
}

func (d bucketDir) List(ctx context.Context, folder string) (names []string, _ error) {
	for o, err := range d.client.listS3(ctx, d.child(folder)) {
		if err != nil {
			return nil, err
		}
		names = append(names, path.Base(o.location.path))
	}
	return names, nil
}

func (d bucketDir) nameOf(o *Object) string { return strings.TrimPrefix(o.location.path, d.asPrefix()) }

func (d bucketDir) Contents(ctx context.Context) (Contents, error) {
	stamps := map[string]Stamp{}
	c := Contents{
		Has:   func(name string) bool { return stamps[name] != Stamp{} },
		Stamp: func(name string) (Stamp, error) { return stamps[name], nil },
	}
	for o, err := range d.client.listS3(ctx, d.location) {
		if err != nil {
			return c, err
		}
		name := d.nameOf(o)
		stamps[name] = Stamp{Size: o.Size, ETag: o.ETag}
		if !isHidden(name) {
			c.Visible = append(c.Visible, name)
		}
	}
	return c, nil
}

func (d bucketDir) AnyVisibleFile(ctx context.Context) (string, error) {
	for o, err := range d.client.listS3(ctx, d.location) {
		if err != nil {
			return "", err
		}
		if name := d.nameOf(o); !isHidden(name) {
			return name, nil
		}
	}
	return "", nil
}

func (d bucketDir) Create(ctx context.Context, name string, observer io.Writer) (*Output, error) {
	p, err := d.locate(name)
	if err != nil {
		return nil, err
	}
	u := d.client.newUpload(ctx, p)
	return newOutput(u, io.MultiWriter(u, observer), name), nil
}

// RemoveAbandoned removes nothing, since an upload does not show whether its writer lives, or is snakeq at all.
func (bucketDir) RemoveAbandoned() error { return nil }

func (d bucketDir) RemoveUnfinished(ctx context.Context, names []string) error {
	isChosen := make(map[string]bool, len(names))
	for _, name := range names {
		isChosen[d.child(name).path] = true
	}
	start := d.child("")
	if len(names) == 1 {
		start = d.child(names[0]) // some servers list only the uploads of a whole key
	}
	d.client.abortUploads(ctx, start, func(key string) bool { return isChosen[key] })
	return ctx.Err()
}
