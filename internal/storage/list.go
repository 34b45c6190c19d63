package storage

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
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
		return Listing{Name: Redact(name)}, fault.Mark(err, ErrUnusable)
	}
	l := Listing{Name: p.String()}
	switch {
	case p.isS3():
		l.Objects, err = c.findInS3(ctx, p)
	case p.isHub():
		l.Objects, err = c.findOnHub(ctx, p)
	default:
		l.Objects, err = c.findOne(ctx, p)
	}
	if err != nil || len(l.Objects) == 1 && l.Objects[0].location.path == p.path {
		return l, err
	}
	p.path = p.asPrefix()
	l.Prefix = p.String()
	slices.SortFunc(l.Objects, func(a, b *Object) int { return compareAsFolders(a.location.path, b.location.path) })
	return l, nil
}

func (c *Client) findOne(ctx context.Context, p location) ([]*Object, error) {
	// A redirect to another path of the same server is still the user's own.
	o := &Object{client: c, location: p, trusted: location{scheme: p.scheme, host: p.host}}
	return []*Object{o}, o.stat(ctx)
}

// findInS3 returns the object that has a key, or else those that have it as their prefix.
func (c *Client) findInS3(ctx context.Context, p location) (objects []*Object, _ error) {
	notFound := errNoObjects
	if p.path != p.asPrefix() {
		one, err := c.findOne(ctx, p)
		// S3 also denies a missing key to those who may not list the whole bucket.
		if !hasStatus(err, http.StatusNotFound, http.StatusForbidden) {
			return one, err
		}
		notFound = err
	}
	for o, err := range c.listS3(ctx, p) {
		if hasStatus(err, http.StatusForbidden) && p.path != p.asPrefix() {
			return nil, notFound
		} else if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	if len(objects) == 0 {
		return nil, notFound
	}
	return objects, nil
}

// newListProgress returns a function that is told of more objects, and says now and then how many there are.
func (c *Client) newListProgress(p location) func(more int) {
	objects, lastWord := 0, time.Now()
	return func(more int) {
		if objects += more; time.Since(lastWord) > 5*c.timings.Beat {
			lastWord = time.Now()
			c.log.Info("still listing", "prefix", p.String(), "objects", objects)
		}
	}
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

// ErrUnusable is for a URL, or a setting for S3 or the Hub, that cannot be used.
var ErrUnusable = errors.New("unusable")

func unusable(text string) error { return fault.Mark(errors.New(text), ErrUnusable) }

var errNoObjects = fault.Mark(errors.New("no object has this prefix"), fs.ErrNotExist)
