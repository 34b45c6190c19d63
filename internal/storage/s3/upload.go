package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

// S3 takes at most 10,000 parts. R2 wants all of one size, so they grow only after 39 GB.
const (
	partSize, largePartSize = 8 << 20, 32 << 20
	maxSmallParts, maxParts = 5000, 10_000
)

// writerKey names the metadata by which a writer knows its own object.
const writerKey = "snakeq-writer"

// An upload is a storage.Destination. Its parts are sent while the next is filled. Without a whole part, it is one request.
type upload struct {
	store    *Store
	location storage.Location
	ctx      context.Context
	stop     context.CancelCauseFunc
	// lingering ends a moment after ctx. A request that is broken off may still reach the
	// server after the upload has been aborted, and leave a part or an upload that nobody knows.
	lingering context.Context

	id      *string // nil until it has begun
	writer  string  // a random name
	hasTwin bool    // a reply was lost when it began, so the server may have begun two
	// needsChecksums means that its completion must repeat those of its parts, as S3 Express wants.
	needsChecksums bool
	size           int64
	part           part // that is being filled
	parts          []*types.CompletedPart
	sending        sync.WaitGroup
}

func (s *Store) newUpload(ctx context.Context, l storage.Location) *upload {
	u := &upload{store: s, location: l, writer: rand.Text()}
	u.ctx, u.stop = context.WithCancelCause(ctx)
	lingering, stop := context.WithCancel(context.WithoutCancel(ctx))
	u.lingering = lingering
	context.AfterFunc(u.ctx, func() { time.AfterFunc(s.Timings.Grace, stop) })
	return u
}

// Create begins the upload at once, so that a job is not done for an object that may not be written.
func (s *Store) Create(ctx context.Context, l storage.Location, opts storage.OutputOptions) (storage.Destination, error) {
	switch {
	case isPrefix(l):
		return nil, storage.Unusable("it is a bucket or a prefix: add the name of an object")
	case slices.Contains(opts.Inputs, l.String()):
		return nil, storage.ErrIsInput
	}
	u := s.newUpload(ctx, l)
	err := u.begin()
	if remote.HasStatus(err, http.StatusNotFound) {
		err = fault.Mark(err, storage.ErrUnusable)
	}
	return u, err
}

func (u *upload) begin() error {
	in := &sdk.CreateMultipartUploadInput{
		Bucket: bucketOf(u.location), Key: &u.location.Path, Metadata: map[string]string{writerKey: u.writer},
	}
	return u.store.retry(u.ctx, u.location, func(api *sdk.Client) error {
		out, err := api.CreateMultipartUpload(u.lingering, in)
		switch {
		case err != nil:
			u.hasTwin = u.hasTwin || errors.Is(err, storage.ErrTransient)
			return err
		case out.UploadId == nil:
			return errReply
		}
		u.id, u.needsChecksums = out.UploadId, out.ChecksumAlgorithm == types.ChecksumAlgorithmCrc32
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
	if u.store.partsInFlight.Acquire(u.ctx, 1) != nil {
		return context.Cause(u.ctx)
	}
	data, sent := u.part, &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}
	u.part, u.parts = part{}, append(u.parts, sent)
	u.sending.Go(func() {
		defer u.store.partsInFlight.Release(1)
		defer data.free()
		in := &sdk.UploadPartInput{Bucket: bucketOf(u.location), Key: &u.location.Path, UploadId: u.id, PartNumber: sent.PartNumber}
		err := u.store.retry(u.ctx, u.location, func(api *sdk.Client) error {
			in.Body = data.reader()
			out, err := api.UploadPart(u.lingering, in)
			if err != nil {
				return err
			}
			sent.ETag = out.ETag
			if u.needsChecksums {
				sent.ChecksumCRC32 = out.ChecksumCRC32
			}
			return nil
		})
		if isLost(err) {
			err = storage.ErrOutputLost
		}
		if err != nil {
			u.stop(err)
		}
	})
	return context.Cause(u.ctx)
}

// Sync has nothing to do.
func (*upload) Sync() error { return nil }

func (u *upload) Commit() (_ storage.Stamp, err error) {
	var etag *string
	if u.id == nil {
		defer u.part.free()
		etag, err = u.store.put(u.ctx, u.location, &u.part, nil)
	} else {
		etag, err = u.complete()
	}
	if err != nil {
		return storage.Stamp{}, err
	}
	u.abortTwins(u.ctx)
	return storage.Stamp{Size: u.size, ETag: quoted(etag)}, nil
}

func (u *upload) complete() (etag *string, _ error) {
	err := u.sendPart()
	u.sending.Wait()
	if err == nil {
		err = context.Cause(u.ctx)
	}
	if err != nil {
		return nil, err
	}
	parts := new(types.CompletedMultipartUpload)
	for _, sent := range u.parts {
		parts.Parts = append(parts.Parts, *sent)
	}
	in := &sdk.CompleteMultipartUploadInput{Bucket: bucketOf(u.location), Key: &u.location.Path, UploadId: u.id, MultipartUpload: parts}
	err = u.store.retry(u.ctx, u.location, func(api *sdk.Client) error {
		out, err := api.CompleteMultipartUpload(u.ctx, in)
		if err == nil && out.ETag == nil {
			return remote.ErrCutShort
		} else if err == nil {
			etag = out.ETag
		}
		return err
	})
	if err != nil && !isLost(err) {
		return nil, err
	}
	return u.confirm(etag)
}

// confirm looks whether the object is this writer's. A server may not know an upload that an earlier try has
// completed, and then etag is nil. Another, such as versitygw, reports success for one that has been aborted.
func (u *upload) confirm(etag *string) (*string, error) {
	head, err := u.store.head(u.ctx, u.location)
	switch {
	case etag != nil && errors.Is(err, storage.ErrDenied): // these keys may only write
		return etag, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, storage.ErrOutputLost
	case err != nil:
		return nil, err
	case head.Metadata[writerKey] != u.writer && (etag == nil || quoted(etag) != quoted(head.ETag)):
		return nil, storage.ErrOutputLost
	}
	return head.ETag, nil
}

func (u *upload) Interrupt() bool {
	u.stop(fs.ErrClosed)
	return true
}

// Abort is patient only for a moment, since a command that has been interrupted waits for it.
func (u *upload) Abort() (kept string) {
	u.sending.Wait()
	if u.id != nil {
		ctx, stop := context.WithTimeout(context.WithoutCancel(u.ctx), 3*u.store.Timings.Grace)
		defer stop()
		u.store.abortUpload(ctx, u.location, u.id)
		u.abortTwins(ctx)
	}
	return ""
}

func (u *upload) abortTwins(ctx context.Context) {
	if u.hasTwin {
		u.store.abortUploads(ctx, u.location, func(key string) bool { return key == u.location.Path })
	}
}

// LocalName is the last part of the key, so what goes with the object lies in the current folder.
func (u *upload) LocalName() string { return path.Base(u.location.Path) }

func (*upload) TempDir() string { return "" }

// MayLeaveTraces is false for an object that takes one request.
func (u *upload) MayLeaveTraces() bool { return u.id != nil }
