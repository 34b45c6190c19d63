package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"gopkg.in/ini.v1"

	"github.com/snakeq/snakeq/internal/storage/remote"
)

// This file sets the SDK's options for the server that an endpoint names. The SDK's defaults suit only Amazon's.

var (
	amazonDomains = []string{".amazonaws.com", ".amazonaws.com.cn"}
	// virtualDomains are those of other servers that want a bucket's name in the host: Alibaba's, Tencent's and CoreWeave's.
	virtualDomains = []string{".aliyuncs.com", ".myqcloud.com", ".cwobject.com", ".cwlota.com"}
)

func suitEndpoint(o *sdk.Options, cfg aws.Config) error {
	isAmazon, wantsVirtual := true, true
	if o.BaseEndpoint != nil {
		endpoint, isValid := remote.ParseEndpoint(*o.BaseEndpoint)
		if !isValid {
			return errors.New("the S3 endpoint, as in AWS_ENDPOINT_URL, is not http[s]://host[:port]")
		}
		isIn := func(domain string) bool { return strings.HasSuffix("."+endpoint.Hostname(), domain) }
		isAmazon = slices.ContainsFunc(amazonDomains, isIn)
		wantsVirtual = isAmazon || slices.ContainsFunc(virtualDomains, isIn)
	}
	switch style := addressingStyle(); style {
	case "", "auto":
		o.UsePathStyle = !wantsVirtual
	case "path", "virtual":
		o.UsePathStyle = style == "path"
	default:
		return fmt.Errorf("the addressing style of S3 is auto, path or virtual, not %.20q", style)
	}
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired // a range has no checksum
	if isAmazon {
		return nil
	}
	// Many servers do not know the SDK's checksums. TLS, or else the signature, still covers each byte.
	if !choosesChecksums(cfg) {
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	}
	o.ContinueHeaderThresholdBytes = -1
	o.APIOptions = append(o.APIOptions, signOnlyWhatAllAccept)
	return nil
}

// addressingStyle reads the setting that the AWS CLI has, and that the SDK for Go does not read.
func addressingStyle() string {
	if style := os.Getenv("AWS_S3_ADDRESSING_STYLE"); style != "" {
		return style
	}
	name := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename())
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true, SkipUnrecognizableLines: true}, name)
	if err != nil {
		return "" // the SDK has reported a file that is there and cannot be used
	}
	for _, section := range []string{"profile " + profileName(), profileName()} {
		for _, line := range file.Section(section).Key("s3").NestedValues() {
			if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "addressing_style" {
				return strings.TrimSpace(value)
			}
		}
	}
	return ""
}

// choosesChecksums reports whether a variable or the profile says when a request gets a checksum.
func choosesChecksums(cfg aws.Config) bool {
	for _, source := range cfg.ConfigSources {
		env, _ := source.(config.EnvConfig)
		profile, _ := source.(config.SharedConfig)
		if cmp.Or(env.RequestChecksumCalculation, profile.RequestChecksumCalculation) != aws.RequestChecksumCalculationUnset {
			return true
		}
	}
	return false
}

// signOnlyWhatAllAccept takes two of the SDK's additions off a request. Google's servers change
// Accept-Encoding before they check the signature, and do not know the parameter x-id.
func signOnlyWhatAllAccept(stack *middleware.Stack) error {
	strip := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (
		middleware.FinalizeOutput, middleware.Metadata, error,
	) {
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
func acceptGzip(o *sdk.Options) {
	next := o.HTTPClient
	o.HTTPClient = smithyhttp.ClientDoFunc(func(req *http.Request) (*http.Response, error) {
		if req.Header.Get("Accept-Encoding") == "" { // else it has been signed, as it is for Amazon
			req.Header.Set("Accept-Encoding", "gzip")
		}
		return next.Do(req)
	})
}
