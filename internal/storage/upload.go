package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// S3 takes at most 10,000 parts. R2 wants all of one size, so they grow only after 39 GB.
const (
	partSize, largePartSize = 8 << 20, 32 << 20
	maxSmallParts, maxParts = 5000, 10_000
)

// writerKey names the metadata by which a writer knows its own object.
const writerKey = "snakeq-writer"

// An upload is a destination in S3. Its parts are sent while the next is filled. Without a whole part, it is one request.
type upload struct {
	client   *Client
	location location
	ctx      context.Context
	stop     context.CancelCauseFunc
	// lingering ends a moment after ctx. A request that is broken off may still reach the
	// server after the upload has been aborted, and leave a part or an upload that nobody knows.
	lingering context.Context

	id      *string // nil until it has begun
	writer  string  // a random name
	hasTwin bool    // a reply was lost when it began, so the server may have begun two
	size    int64
	part    part // that is being filled
	parts   []*types.CompletedPart
	sending sync.WaitGroup
}

func (c *Client) newUpload(ctx context.Context, p location) *upload {
	u := &upload{client: c, location: p, writer: rand.Text()}
	u.ctx, u.stop = context.WithCancelCause(ctx)
	lingering, stop := context.WithCancel(context.WithoutCancel(ctx))
	u.lingering = lingering
	context.AfterFunc(u.ctx, func() { time.AfterFunc(c.timings.Grace, stop) })
	return u
}

// createObject begins the upload at once, so that a job is not done for an object that may not be written.
func (c *Client) createObject(ctx context.Context, name string, opts OutputOptions) (*upload, error) {
	p, err := parseWritable(name)
	switch {
	case err != nil:
		return nil, err
	case p.path == p.asPrefix():
		return nil, unusable("it is a bucket or a prefix: add the name of an object")
	case slices.Contains(opts.Inputs, p.String()):
		return nil, fault.Mark(errIsInput, ErrUnusable)
	}
	u := c.newUpload(ctx, p)
	if err = u.begin(); hasStatus(err, http.StatusNotFound) {
		err = fault.Mark(err, ErrUnusable)
	}
	return u, err
}

func parseWritable(name string) (location, error) {
	p, err := parseLocation(name)
	switch {
	case err != nil:
		return p, fault.Mark(err, ErrUnusable)
	case !p.isS3():
		return p, unusable("only files of this machine and s3:// can be written")
	}
	return p, nil
}

func (u *upload) begin() error {
	in := &s3.CreateMultipartUploadInput{Bucket: &u.location.host, Key: &u.location.path, Metadata: map[string]string{writerKey: u.writer}}
	return u.client.retryS3(u.ctx, u.location, func(api *s3.Client) error {
		out, err := api.CreateMultipartUpload(u.lingering, in)
		switch {
		case err != nil:
			u.hasTwin = u.hasTwin || IsTransient(err)
			return err
		case out.UploadId == nil:
			return errS3Reply
		}
		u.id = out.UploadId
		return nil
	})
}

func (u *upload) Write(p []byte) (written int, _ error) {
	for len(p) > 0 {
		if u.part.size == u.fullPart() {
			if err := u.sendPart(); err != nil {
				return written, err
			}
		}
		n := min(len(p), u.fullPart()-u.part.size)
		u.part.add(p[:n])
		u.size, written, p = u.size+int64(n), written+n, p[n:]
	}
	return written, nil
}

func (u *upload) fullPart() int {
	if len(u.parts) < maxSmallParts {
		return partSize
	}
	return largePartSize
}

// sendPart waits only while the process has too many in flight. It returns the error of an earlier one.
func (u *upload) sendPart() error {
	if len(u.parts) == maxParts {
		return errors.New("it is over the size limit of 195 GB for an object")
	}
	if err := context.Cause(u.ctx); err != nil {
		return err
	}
	if u.id == nil {
		if err := u.begin(); err != nil {
			return err
		}
	}
	if u.client.partsInFlight.Acquire(u.ctx, 1) != nil {
		return context.Cause(u.ctx)
	}
	data, sent := u.part, &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}
	u.part, u.parts = part{}, append(u.parts, sent)
	u.sending.Go(func() {
		defer u.client.partsInFlight.Release(1)
		defer data.free()
		in := &s3.UploadPartInput{Bucket: &u.location.host, Key: &u.location.path, UploadId: u.id, PartNumber: sent.PartNumber, ContentMD5: data.contentMD5()}
		err := u.client.retryS3(u.ctx, u.location, func(api *s3.Client) error {
			in.Body = data.reader()
			out, err := api.UploadPart(u.lingering, in)
			if err == nil {
				sent.ETag = out.ETag
			}
			return err
		})
		if isUnknownUpload(err) {
			err = ErrOutputLost
		}
		if err != nil {
			u.stop(err)
		}
	})
	return context.Cause(u.ctx)
}

func isUnknownUpload(err error) bool {
	refusal, _ := errors.AsType[statusError](err)
	return refusal.code == "NoSuchUpload"
}

// Sync has nothing to do.
func (*upload) Sync() error { return nil }

func (u *upload) commit() (_ Stamp, err error) {
	var etag *string
	if u.id == nil {
		defer u.part.free()
		etag, err = u.client.putS3(u.ctx, u.location, &u.part, nil)
	} else {
		etag, err = u.complete()
	}
	if err != nil {
		return Stamp{}, err
	}
	u.abortTwins(u.ctx)
	return Stamp{Size: u.size, ETag: quoted(etag)}, nil
}

func (u *upload) complete() (etag *string, _ error) {
	err := u.sendPart()
	u.sending.Wait()
	if err := cmp.Or(err, context.Cause(u.ctx)); err != nil {
		return nil, err
	}
	parts := new(types.CompletedMultipartUpload)
	for _, sent := range u.parts {
		parts.Parts = append(parts.Parts, *sent)
	}
	in := &s3.CompleteMultipartUploadInput{Bucket: &u.location.host, Key: &u.location.path, UploadId: u.id, MultipartUpload: parts}
	err = u.client.retryS3(u.ctx, u.location, func(api *s3.Client) error {
		out, err := api.CompleteMultipartUpload(u.ctx, in)
		if err == nil && out.ETag == nil {
			return errCutShort
		} else if err == nil {
			etag = out.ETag
		}
		return err
	})
	if err != nil && !isUnknownUpload(err) {
		return nil, err
	}
	return u.confirm(etag)
}

// confirm looks whether the object is this writer's. A server may not know an upload that an earlier try has
// completed, and then etag is nil. Another, such as versitygw, reports success for one that has been aborted.
func (u *upload) confirm(etag *string) (*string, error) {
	head, err := u.client.headS3(u.ctx, u.location)
	switch {
	case etag != nil && IsDenial(err): // these keys may only write
		return etag, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrOutputLost
	case err != nil:
		return nil, err
	case head.Metadata[writerKey] != u.writer && (etag == nil || quoted(etag) != quoted(head.ETag)):
		return nil, ErrOutputLost
	}
	return head.ETag, nil
}

func (u *upload) interrupt() bool {
	u.stop(fs.ErrClosed)
	return true
}

// abort is patient only for a moment, since a command that has been interrupted waits for it.
func (u *upload) abort() (kept string) {
	u.sending.Wait()
	if u.id != nil {
		ctx, stop := context.WithTimeout(context.WithoutCancel(u.ctx), 3*u.client.timings.Grace)
		defer stop()
		u.client.abortUpload(ctx, u.location, u.id)
		u.abortTwins(ctx)
	}
	return ""
}

func (u *upload) abortTwins(ctx context.Context) {
	if u.hasTwin {
		u.client.abortUploads(ctx, u.location, func(key string) bool { return key == u.location.path })
	}
}
