package s3

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

// An operation is a method of the SDK's client.
type operation[In, Out any] func(*sdk.Client, context.Context, *In, ...func(*sdk.Options)) (*Out, error)

// call is retry for a request without a body.
func call[In, Out any](ctx context.Context, s *Store, at storage.Location, op operation[In, Out], in *In) (out *Out, _ error) {
	err := s.retry(ctx, at, func(api *sdk.Client) (err error) {
		out, err = op(api, ctx, in)
		return err
	})
	return out, err
}

// retry sends a request until it gets an answer, or the server is given up.
func (s *Store) retry(ctx context.Context, at storage.Location, send func(*sdk.Client) error) error {
	return s.Retry(ctx, at, func() error { return s.ask(at, send) })
}

// ask makes one try at a request, and another if the server names the bucket's region.
func (s *Store) ask(at storage.Location, send func(*sdk.Client) error) error {
	set, err := s.settings()
	if err != nil {
		return err
	}
	api := set.client
	if regional, isElsewhere := s.clients.Load(at.Top); isElsewhere {
		api = regional.(*sdk.Client)
	}
	err = send(api)
	if region := regionIn(err); region != "" {
		api = sdk.New(set.client.Options(), func(o *sdk.Options) { o.Region = region })
		s.clients.Store(at.Top, api)
		err = send(api)
	}
	return set.explain(err)
}

// refusalIn returns what a server has answered to a request that has failed, with its message. The status is 0 if it has not answered.
func refusalIn(err error) (refusal remote.Refusal, message string) {
	if reply, hasReply := errors.AsType[*smithyhttp.ResponseError](err); hasReply {
		refusal.Status = reply.HTTPStatusCode()
	}
	if said, hasSaid := errors.AsType[smithy.APIError](err); hasSaid {
		// For a reply without a body, the SDK makes a code of the status.
		if !strings.EqualFold(said.ErrorCode(), strings.ReplaceAll(http.StatusText(refusal.Status), " ", "")) {
			refusal.Code = remote.SafeCode(said.ErrorCode())
		}
		message = said.ErrorMessage()
	}
	return refusal, message
}

var (
	// regionCodes are those of a request that was signed for another region. The reply to a HEAD has none.
	regionCodes    = []string{"", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion"}
	regionSyntax   = regexp.MustCompile(`^[a-z0-9-]{1,40}$`)
	expectedRegion = regexp.MustCompile(`expecting ['"]([^'"]*)`)
)

// regionIn returns the bucket's region, if a request has failed because it was for another.
func regionIn(err error) string {
	refusal, message := refusalIn(err)
	isWrongRegion := refusal.Status == http.StatusBadRequest && slices.Contains(regionCodes, refusal.Code)
	if !isWrongRegion && refusal.Status/100 != 3 {
		return ""
	}
	if expected := expectedRegion.FindStringSubmatch(message); expected != nil {
		return regionSyntax.FindString(expected[1])
	}
	reply, _ := errors.AsType[*smithyhttp.ResponseError](err)
	return regionSyntax.FindString(reply.Response.Header.Get("X-Amz-Bucket-Region"))
}

var errReply = errors.New("the server's reply is not that of an S3 server: check the endpoint")

// transientCodes come with a status that is not transient by itself.
var transientCodes = []string{"RequestTimeout", "IncompleteBody", "BadDigest", "ConditionalRequestConflict", "OperationAborted"}

// explain takes the SDK's words off an error.
func (set *settings) explain(err error) error {
	if trouble, isTransient := errors.AsType[*remote.TransientError](err); isTransient {
		return trouble
	}
	if unsent, isUnsent := errors.AsType[*smithyhttp.RequestSendError](err); isUnsent {
		return unsent.Err
	}
	refusal, _ := refusalIn(err)
	switch region := regionIn(err); {
	case refusal.Status == 0:
		return err
	case refusal.Status/100 == 2:
		return errReply
	// A server that takes long to join an upload's parts sends 200 first, and any error later. The SDK then makes the status 500.
	case refusal.Status == http.StatusInternalServerError, slices.Contains(transientCodes, refusal.Code):
		return &remote.TransientError{Cause: refusal}
	case refusal.Code == "InvalidBucketName":
		return errBucketName
	case region != "":
		refusal.Detail = ": the bucket is in " + region + ", which this endpoint does not serve"
	case refusal.Status != http.StatusForbidden:
	case set.keysOrigin == "":
		refusal.Detail = ", with no keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
		return fault.Advise(refusal, instanceRoleAdvice)
	default:
		refusal.Detail = ", with " + set.keysOrigin
	}
	return refusal
}
