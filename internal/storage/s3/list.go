package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

var errNoObjects = fault.Mark(errors.New("no object has this prefix"), fs.ErrNotExist)

// Walk visits the object that has a key, or else those that have it as their prefix.
func (s *Store) Walk(ctx context.Context, start storage.Location, visit func(storage.Entry) bool) error {
	notFound := errNoObjects
	if !isPrefix(start) {
		object, err := s.Stat(ctx, start)
		if err == nil {
			visit(object)
		}
		// S3 also denies a missing key to those who may not list the whole bucket.
		if !remote.HasStatus(err, http.StatusNotFound, http.StatusForbidden) {
			return err
		}
		notFound = err
	}
	var objects []storage.Entry
	for object, err := range s.list(ctx, start) {
		if remote.HasStatus(err, http.StatusForbidden) && !isPrefix(start) {
			return notFound
		}
		if err != nil {
			return err
		}
		objects = append(objects, object)
	}
	if len(objects) == 0 {
		return notFound
	}
	remote.Visit(start, objects, visit)
	return nil
}

// list yields the objects under a prefix, but not the empty ones with which tools mark a folder.
func (s *Store) list(ctx context.Context, prefix storage.Location) iter.Seq2[storage.Entry, error] {
	return func(yield func(storage.Entry, error) bool) {
		// XML cannot hold every character of a key.
		in := &sdk.ListObjectsV2Input{Bucket: bucketOf(prefix), Prefix: new(prefix.Prefix()), EncodingType: types.EncodingTypeUrl}
		progress := s.NewListProgress(prefix)
		for {
			objects, next, err := s.listPage(ctx, prefix, in)
			if err != nil {
				yield(storage.Entry{}, err)
				return
			}
			for _, object := range objects {
				isFolderMark := object.Stamp.Size == 0 && isPrefix(object.Location)
				if !isFolderMark && !yield(object, nil) {
					return
				}
			}
			if next == nil {
				return
			}
			in.ContinuationToken = next
			progress(len(objects))
		}
	}
}

func (s *Store) listPage(
	ctx context.Context, prefix storage.Location, in *sdk.ListObjectsV2Input,
) (_ []storage.Entry, next *string, _ error) {
	page, err := call(ctx, s, prefix, (*sdk.Client).ListObjectsV2, in)
	if err != nil {
		return nil, nil, err
	}
	var objects []storage.Entry
	for _, listed := range page.Contents {
		l := prefix
		if l.Path, err = decodeKey(listed.Key, page.EncodingType); err != nil {
			return nil, nil, err
		}
		objects = append(objects, remote.NewEntry(l, storage.Stamp{Size: aws.ToInt64(listed.Size), ETag: quoted(listed.ETag)}))
	}
	if !aws.ToBool(page.IsTruncated) {
		return objects, nil, nil
	}
	if token := aws.ToString(page.NextContinuationToken); token == "" || token == aws.ToString(in.ContinuationToken) {
		return nil, nil, remote.ErrEndlessList
	}
	return objects, page.NextContinuationToken, nil
}

func decodeKey(key *string, encoding types.EncodingType) (string, error) {
	if encoding != types.EncodingTypeUrl {
		return aws.ToString(key), nil
	}
	plain, err := url.QueryUnescape(aws.ToString(key))
	if err != nil {
		return "", fmt.Errorf("the server lists a key that cannot be read: %w", err)
	}
	return plain, nil
}
