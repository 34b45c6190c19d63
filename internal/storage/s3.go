package storage

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/snakeq/snakeq/internal/fault"
)

// s3Clients has a client for each bucket, since their regions may differ.
type s3Clients struct {
	settings func() (*s3Settings, error)

	mu      sync.Mutex
	buckets map[string]*minio.Core
}

// of returns a bucket's client. With a region, it replaces that with one for the region.
func (s *s3Clients) of(settings *s3Settings, bucket, region string) (*minio.Core, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.buckets[bucket]; known != nil && region == "" {
		return known, nil
	}
	core, err := settings.newCore(region)
	if err != nil {
		return nil, err
	}
	if s.buckets == nil {
		s.buckets = map[string]*minio.Core{}
	}
	s.buckets[bucket] = core
	return core, nil
}

var (
	regionSyntax = regexp.MustCompile(`^[a-z0-9-]{1,40}$`)
	codeSyntax   = regexp.MustCompile(`^[A-Za-z]{1,60}$`)
)

// askS3 makes one try at a request, and another if the server names the bucket's region.
func (c *Client) askS3(bucket string, ask func(*minio.Core) error) error {
	settings, err := c.s3.settings()
	if err != nil {
		return err
	}
	try := func(region string) error {
		core, err := c.s3.of(settings, bucket, region)
		if err != nil {
			return unusableError{err}
		}
		return ask(core)
	}
	err = try("")
	refusal := minio.ToErrorResponse(err)
	isMisplaced := refusal.StatusCode/100 == 3 || refusal.StatusCode == http.StatusBadRequest
	if isMisplaced && regionSyntax.MatchString(refusal.Region) {
		err = try(refusal.Region)
		refusal = minio.ToErrorResponse(err)
	}

	var ofURL *url.Error
	switch {
	case refusal.Code == minio.InvalidBucketName:
		return unusableError{errors.New("that is not the name of a bucket")}
	case refusal.StatusCode != 0:
		return settings.explain(refusal)
	case errors.As(err, &ofURL):
		return ofURL.Err
	}
	return err
}

func (s *s3Settings) explain(refusal minio.ErrorResponse) error {
	e := statusError{status: refusal.StatusCode}
	if codeSyntax.MatchString(refusal.Code) {
		e.detail = fmt.Sprintf(" (%s)", refusal.Code)
	}
	switch {
	case refusal.Code == "RequestTimeout" || refusal.Code == "ExpiredToken" && s.renews:
		s.keys.Expire()
		return &transientError{cause: e}
	case e.status == http.StatusForbidden:
		e.detail += ", with " + s.keysOrigin
		return fault.Advise(e, s.keysAdvice)
	}
	return e
}

func (o *Object) getFromS3(ctx context.Context, header http.Header) (*reply, error) {
	var opts minio.GetObjectOptions
	for name := range header {
		opts.Set(name, header.Get(name))
	}
	r := new(reply)
	err := o.client.askS3(o.location.host, func(core *minio.Core) (err error) {
		r.body, _, r.header, err = core.GetObject(ctx, o.location.host, o.location.path, opts)
		return err
	})
	if etag := r.header.Get("ETag"); etag != "" {
		r.header.Set("ETag", quoted(etag))
	}
	return r, err
}

// quoted gives an ETag one form, since servers differ between their lists and their headers.
func quoted(etag string) string {
	if etag = strings.Trim(etag, `"`); etag == "" || strings.HasPrefix(etag, "W/") {
		return ""
	}
	return `"` + etag + `"`
}

const objectsAPage = 1000

// listS3 returns every object under a prefix.
func (c *Client) listS3(ctx context.Context, p location) ([]*Object, error) {
	var objects []*Object
	page := minio.ListBucketV2Result{IsTruncated: true}
	retrier, lastWord := c.newRetrier(p).atFirstContact(), time.Now()
	for page.IsTruncated {
		token := page.NextContinuationToken
		err := retrier.do(ctx, func() error {
			return c.askS3(p.host, func(core *minio.Core) (err error) {
				page, err = core.ListObjectsV2(p.host, p.asPrefix(), "", token, "", objectsAPage)
				return err
			})
		})
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		retrier = c.newRetrier(p)
		for _, o := range page.Contents {
			objects = append(objects, &Object{Size: o.Size, ETag: quoted(o.ETag), client: c, location: location{scheme: p.scheme, host: p.host, path: o.Key}})
		}
		if time.Since(lastWord) > 5*c.timings.Beat {
			lastWord = time.Now()
			c.log.Info("still listing", "prefix", p.String(), "objects", len(objects))
		}
	}
	return objects, nil
}
