package storage

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// s3Clients has a client for each bucket, since their regions may differ.
type s3Clients struct {
	settings func() (*s3Settings, error)

	mu      sync.Mutex
	buckets map[string]*s3.Client
}

// of returns a bucket's client. With a region, it replaces that with one for the region.
func (s *s3Clients) of(settings *s3Settings, bucket, region string) *s3.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets[bucket] == nil || region != "" {
		s.buckets[bucket] = s3.New(settings.options, func(o *s3.Options) { o.Region = cmp.Or(region, o.Region) })
	}
	return s.buckets[bucket]
}

// askS3 makes one try at a request, and another if the server names the bucket's region.
func (c *Client) askS3(bucket string, ask func(*s3.Client) error) error {
	settings, err := c.s3.settings()
	if err != nil {
		return err
	}
	err = ask(c.s3.of(settings, bucket, ""))
	if refusal, _ := errors.AsType[statusError](err); refusal.region != "" {
		err = ask(c.s3.of(settings, bucket, refusal.region))
	}
	return settings.explain(err)
}

// retryS3 sends a request until it gets an answer, or the retrier gives up.
func (c *Client) retryS3(ctx context.Context, p location, ask func(*s3.Client) error) error {
	return c.newRetrier(p).do(ctx, func() error { return c.askS3(p.host, ask) })
}

var errS3Reply = errors.New("the server's reply is not that of an S3 server: check the endpoint")

// transientCodes come with a status that is not transient by itself.
var transientCodes = []string{"RequestTimeout", "IncompleteBody", "BadDigest", "ConditionalRequestConflict", "OperationAborted"}

// explain takes the SDK's words off an error.
func (s *s3Settings) explain(err error) error {
	if trouble, isTransient := errors.AsType[*transientError](err); isTransient {
		return trouble
	}
	if unsent, isUnsent := errors.AsType[*smithyhttp.RequestSendError](err); isUnsent {
		err = unsent.Err
	}
	// A server that takes long to join an upload's parts sends its status first, and any error later.
	if late, isLate := errors.AsType[smithy.APIError](err); isLate {
		return &transientError{cause: fmt.Errorf("the server has failed (%s)", codeSyntax.FindString(late.ErrorCode()))}
	}
	if errors.As(err, new(*smithy.DeserializationError)) {
		return errS3Reply
	}
	refusal, isRefusal := errors.AsType[statusError](err)
	switch {
	case !isRefusal:
		return err
	case slices.Contains(transientCodes, refusal.code) || s.keys != nil && s.keys.renewAfter(refusal):
		return &transientError{cause: refusal}
	case refusal.code == "InvalidBucketName":
		return errBucketName
	case refusal.region != "":
		refusal.detail = ": the bucket is in " + refusal.region + ", which this endpoint does not serve"
	case refusal.status != http.StatusForbidden:
	case s.keys == nil:
		refusal.detail = ", with no keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
		return fault.Advise(refusal, instanceRoleAdvice)
	default:
		refusal.detail = ", with " + s.keys.origin
	}
	return refusal
}

// An s3Transport sends the SDK's requests. It reads a refusal itself, since the SDK's error lacks the region that it may name.
type s3Transport struct{ http.RoundTripper }

var regionSyntax = regexp.MustCompile(`^[a-z0-9-]{1,40}$`)

// Do implements s3.HTTPClient.
func (t s3Transport) Do(req *http.Request) (*http.Response, error) {
	resp, err := t.RoundTrip(req)
	if err != nil || resp.StatusCode/100 == 2 {
		return resp, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	if err != nil {
		return nil, err
	}
	var said struct{ Code, Region string }
	_ = xml.Unmarshal(body, &said) // without it, the status has to do
	refusal := statusError{status: resp.StatusCode, code: codeSyntax.FindString(said.Code)}
	if refusal.status/100 == 3 || refusal.status == http.StatusBadRequest && slices.Contains(regionCodes, refusal.code) {
		refusal.region = regionSyntax.FindString(cmp.Or(said.Region, resp.Header.Get("X-Amz-Bucket-Region")))
	}
	return nil, refusal
}

// regionCodes are those of a request that was signed for another region. The reply to a HEAD has none.
var regionCodes = []string{"", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion"}

// signOnlyWhatAllAccept takes two of the SDK's additions off a request. Google's servers change
// Accept-Encoding before they check the signature, and do not know the parameter x-id.
func signOnlyWhatAllAccept(stack *middleware.Stack) error {
	strip := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
		req := in.Request.(*smithyhttp.Request)
		req.Header.Del("Accept-Encoding")
		query := req.URL.Query()
		query.Del("x-id")
		req.URL.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
		return next.HandleFinalize(ctx, in)
	}
	return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("signOnlyWhatAllAccept", strip), "Signing", middleware.Before)
}

// acceptGzip asks for an object's stored bytes. Without it, GCS and R2 decompress one that has the Content-Encoding gzip.
func acceptGzip(o *s3.Options) {
	next := o.HTTPClient
	o.HTTPClient = smithyhttp.ClientDoFunc(func(req *http.Request) (*http.Response, error) {
		req.Header.Set("Accept-Encoding", "gzip") // after the signing
		return next.Do(req)
	})
}
