package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// s3Settings are what the AWS variables and files say.
type s3Settings struct {
	options s3.Options
	keys    *s3Keys // nil for anonymous access
}

func (c *Client) readS3Settings(instanceRole bool) (*s3Settings, error) {
	ctx := context.Background() // the settings outlive the request that first needs them
	if (os.Getenv("AWS_ACCESS_KEY_ID") == "") != (os.Getenv("AWS_SECRET_ACCESS_KEY") == "") {
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}
	cfg, err := c.loadAWSConfig(ctx)
	if err != nil {
		return nil, err
	}
	s := &s3Settings{options: s3.NewFromConfig(cfg).Options()}
	if err := c.suitLookAlikes(&s.options); err != nil {
		return nil, err
	}
	switch {
	case instanceRole || !hasKeysOfMachine(cfg):
		s.keys = &s3Keys{client: c, cache: cfg.Credentials.(*aws.CredentialsCache), origin: originOfKeys(cfg)}
		s.options.Credentials = s.keys
		_, err = s.keys.Retrieve(ctx)
	case hasKeysFrom(cfg, aws.CredentialSourceSTSAssumeRole):
		err = fault.Advise(fmt.Errorf("the AWS profile %q assumes its role with the keys of this machine or container", profileName()), instanceRoleAdvice)
	default:
		s.options.Credentials = aws.AnonymousCredentials{}
	}
	return s, err
}

const instanceRoleAdvice = "to use the role of this machine or container, add --instance-role"

func profileName() string {
	return cmp.Or(os.Getenv("AWS_PROFILE"), os.Getenv("AWS_DEFAULT_PROFILE"), "default")
}

// loadAWSConfig sends no request.
func (c *Client) loadAWSConfig(ctx context.Context) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithDefaultRegion("us-east-1"),
		config.WithDefaultsMode(aws.DefaultsModeLegacy), // the mode "auto" would ask the metadata service
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(c.timings.Silence)),
		config.WithLogger(logging.LoggerFunc(func(level logging.Classification, format string, args ...any) {
			if level == logging.Warn {
				c.warn("the AWS SDK warns", "text", fmt.Sprintf(format, args...))
			}
		})),
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if missing, isMissing := errors.AsType[config.SharedConfigProfileNotExistError](err); isMissing && missing.Profile == profileName() {
		// The default profile need not exist, but the SDK allows that only if it is not named.
		if os.Getenv("AWS_PROFILE") == "default" && os.Unsetenv("AWS_PROFILE") == nil {
			return c.loadAWSConfig(ctx)
		}
		return cfg, fmt.Errorf("AWS_PROFILE names %q, which the AWS files do not have", missing.Profile)
	} else if err != nil {
		return cfg, fmt.Errorf("cannot use the AWS variables and files: %w", err)
	}
	// The SDK takes a container's web identity before the profile's keys. Here it counts as the machine's role, which comes after them.
	if hasKeysFrom(cfg, aws.CredentialSourceEnvVarsSTSWebIDToken) {
		withProfile := append(slices.Clip(options), config.WithSharedConfigProfile(profileName()))
		if ofProfile, err := config.LoadDefaultConfig(ctx, withProfile...); err == nil && !hasKeysOfMachine(ofProfile) {
			cfg, options = ofProfile, withProfile
		}
	}
	if mended := withQuotesRestored(cfg); mended != nil {
		return config.LoadDefaultConfig(ctx, append(options, mended)...)
	}
	return cfg, nil
}

func hasKeysFrom(cfg aws.Config, sources ...aws.CredentialSource) bool {
	return slices.ContainsFunc(cfg.Credentials.(aws.CredentialProviderSource).ProviderSources(), func(source aws.CredentialSource) bool {
		return slices.Contains(sources, source)
	})
}

// hasKeysOfMachine is also true if nothing is set, since the SDK's search ends at the metadata service.
func hasKeysOfMachine(cfg aws.Config) bool {
	return hasKeysFrom(cfg, aws.CredentialSourceIMDS, aws.CredentialSourceHTTP, aws.CredentialSourceEnvVarsSTSWebIDToken)
}

func originOfKeys(cfg aws.Config) string {
	switch {
	case hasKeysFrom(cfg, aws.CredentialSourceEnvVars):
		return "the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	case hasKeysOfMachine(cfg) && !hasKeysFrom(cfg, aws.CredentialSourceSTSAssumeRole):
		return "the keys of the instance role"
	}
	return fmt.Sprintf("the keys of the AWS profile %q", profileName())
}

// bucketsAsHosts are the domains whose servers want a bucket's name in the host. Most others know it only in the path.
var bucketsAsHosts = []string{".amazonaws.com", ".amazonaws.com.cn", ".aliyuncs.com"}

// suitLookAlikes replaces those of the SDK's defaults that only Amazon's servers take.
func (c *Client) suitLookAlikes(o *s3.Options) error {
	if o.BaseEndpoint != nil {
		endpoint, isValid := parseEndpoint(*o.BaseEndpoint)
		if !isValid {
			return errors.New("the S3 endpoint, as in AWS_ENDPOINT_URL, is not http[s]://host[:port]")
		}
		o.UsePathStyle = !slices.ContainsFunc(bucketsAsHosts, func(domain string) bool { return strings.HasSuffix(endpoint.Hostname(), domain) })
	}
	// Uploads carry Content-MD5, which every server knows, in place of a checksum in a trailer.
	o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
	o.ContinueHeaderThresholdBytes = -1
	o.APIOptions = append(o.APIOptions, signOnlyWhatAllAccept)
	o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0 // its own tries heed no Retry-After, and are silent
	trusting := o.HTTPClient.(*awshttp.BuildableClient).GetTransport().TLSClientConfig
	o.HTTPClient = s3Transport{c.newTransport(trusting.RootCAs)}
	return nil
}

// parseEndpoint takes no password or query, which would reach messages.
func parseEndpoint(text string) (_ *url.URL, isValid bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && !strings.ContainsAny(text, "@?#")
}
