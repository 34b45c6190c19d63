package storage

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
)

// A Listing is what a URL names: one object, or those under a prefix.
type Listing struct {
	// Name is the URL without credentials or a query.
	Name string
	// Prefix begins the name of each object. It is empty if the URL names one.
	Prefix string
	// Objects are in the order in which a folder is walked.
	Objects []*Object
}

// List looks a URL up. The error is ErrUnusable for one that cannot be used, and fs.ErrNotExist if nothing is there.
func (c *Client) List(ctx context.Context, name string) (Listing, error) {
	p, err := parseLocation(name)
	if err != nil {
		return Listing{Name: Redact(name)}, unusableError{err}
	}
	l := Listing{Name: p.String()}
	err = errNoObjects
	if !p.isS3() || p.path != p.asPrefix() {
		// A redirect to another path of the same server is still the user's own.
		o := &Object{client: c, location: p, trusted: location{scheme: p.scheme, host: p.host}}
		err = o.stat(ctx)
		l.Objects = []*Object{o}
		// S3 also denies a missing key to those who may not list the whole bucket.
		if !p.isS3() || !hasStatus(err, http.StatusNotFound, http.StatusForbidden) {
			return l, err
		}
	}

	objects, listErr := c.listS3(ctx, p)
	switch {
	case listErr != nil && (errors.Is(err, errNoObjects) || !hasStatus(listErr, http.StatusForbidden)):
		return l, listErr
	case len(objects) == 0:
		return l, err
	}
	l.Prefix = location{scheme: p.scheme, host: p.host, path: p.asPrefix()}.String()
	// Tools mark a folder with an empty object.
	l.Objects = slices.DeleteFunc(objects, func(o *Object) bool { return o.Size == 0 && strings.HasSuffix(o.location.path, "/") })
	slices.SortFunc(l.Objects, func(a, b *Object) int { return compareAsFolders(a.location.path, b.location.path) })
	return l, nil
}

// compareAsFolders puts a/b before a.txt, as a walk does. S3 has them the other way round.
func compareAsFolders(a, b string) int {
	for a != "" || b != "" {
		var partOfA, partOfB string
		partOfA, a, _ = strings.Cut(a, "/")
		partOfB, b, _ = strings.Cut(b, "/")
		if partOfA != partOfB {
			return strings.Compare(partOfA, partOfB)
		}
	}
	return 0
}

// ErrUnusable is for a URL or an AWS setting that cannot be used.
var ErrUnusable = errors.New("unusable")

type unusableError struct{ error }

func (unusableError) Is(target error) bool { return target == ErrUnusable }

type missingError string

func (e missingError) Error() string      { return string(e) }
func (missingError) Is(target error) bool { return target == fs.ErrNotExist }

var errNoObjects error = missingError("no object has this prefix")

// stat sets the size and the ETag. It asks for one byte, since a signed URL allows no HEAD,
// and only an answer shows whether a server gives ranges.
func (o *Object) stat(ctx context.Context) error {
	var r *reply
	want := stretch{0, 1}
	err := o.client.newRetrier(o.location).atFirstContact().do(ctx, func() (err error) {
		r, err = o.get(ctx, want)
		if hasStatus(err, http.StatusRequestedRangeNotSatisfiable) { // it is empty
			r, err = o.get(ctx, whole)
		}
		return err
	})
	if err != nil {
		return err
	}
	r.finish()
	if r.isIndex {
		return unusableError{errors.New("it is a folder's web page, and a web server's folders are not listed: name each file")}
	}
	o.Size, o.ETag = r.size, r.etag
	if !r.isRange && r.size != 0 {
		o.Size = -1
	}
	return nil
}

// Beside looks up another object, by its path from the folder of this one.
func (o *Object) Beside(ctx context.Context, name string) (*Object, error) {
	other := &Object{client: o.client, location: o.location, trusted: o.trusted}
	if path.IsAbs(name) {
		return nil, fs.ErrNotExist // it is a file of another machine
	}
	other.location.path = strings.TrimPrefix(path.Join("/", path.Dir(o.location.path), o.location.escape(name)), "/")
	return other, other.stat(ctx)
}

// IsDenial reports whether a server has refused a request for lack of rights, as some do for what is not there.
func IsDenial(err error) bool { return hasStatus(err, http.StatusUnauthorized, http.StatusForbidden) }
