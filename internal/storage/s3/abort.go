package s3

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

const unfinishedCosts = "; the parts of one cost money until it is aborted, as a lifecycle rule can do"

// abortUpload only warns of a failure, since no object depends on it.
func (s *Store) abortUpload(ctx context.Context, l storage.Location, id *string) {
	in := &sdk.AbortMultipartUploadInput{Bucket: bucketOf(l), Key: &l.Path, UploadId: id}
	if _, err := call(ctx, s, l, (*sdk.Client).AbortMultipartUpload, in); err != nil && !isLost(err) {
		s.Warn("cannot abort an unfinished upload"+unfinishedCosts, "object", l.String(), "cause", err)
	}
}

// abortUploads aborts the chosen ones of the unfinished uploads whose keys begin with that of a location.
func (s *Store) abortUploads(ctx context.Context, start storage.Location, isChosen func(key string) bool) {
	in := &sdk.ListMultipartUploadsInput{Bucket: bucketOf(start), Prefix: &start.Path}
	for {
		page, err := call(ctx, s, start, (*sdk.Client).ListMultipartUploads, in)
		if err != nil {
			s.Warn("cannot look for unfinished uploads"+unfinishedCosts, "prefix", start.String(), "cause", err)
			return
		}
		for _, u := range page.Uploads {
			l := start
			l.Path = aws.ToString(u.Key)
			if isChosen(l.Path) {
				s.abortUpload(ctx, l, u.UploadId)
			}
		}
		hasSameKey := aws.ToString(page.NextKeyMarker) == aws.ToString(in.KeyMarker)
		hasSameUpload := aws.ToString(page.NextUploadIdMarker) == aws.ToString(in.UploadIdMarker)
		if !aws.ToBool(page.IsTruncated) || hasSameKey && hasSameUpload {
			return
		}
		in.KeyMarker, in.UploadIdMarker = page.NextKeyMarker, page.NextUploadIdMarker
	}
}

// isLost reports whether a server no longer has an upload, or its parts.
// versitygw reports missing parts if another process has aborted the upload.
func isLost(err error) bool {
	refusal, _ := errors.AsType[remote.Refusal](err)
	return refusal.Code == "NoSuchUpload" || refusal.Code == "InvalidPart"
}
