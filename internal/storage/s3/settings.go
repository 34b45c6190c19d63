package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

// settings are what the AWS variables and files say.
type settings struct {
	client     *sdk.Client
	keysOrigin string // for messages; empty for anonymous access
}

const instanceRoleAdvice = "to use the role of this machine or container, add --instance-role"

func readSettings(client *remote.Client, instanceRole bool) (*settings, error) {
	ctx := context.Background() // the settings outlive the request that first needs them
	cfg, err := loadConfig(ctx, client)
	if err != nil {
		return nil, err
	}
	options := sdk.NewFromConfig(cfg).Options()
	if err := suitEndpoint(&options, cfg); err != nil {
		return nil, err
	}
	// The SDK's own tries heed no Retry-After, are silent, and end where a body begins.
	options.Retryer, options.RetryMaxAttempts = aws.NopRetryer{}, 0
	authorities := options.HTTPClient.(*awshttp.BuildableClient).GetTransport().TLSClientConfig.RootCAs
	options.HTTPClient = smithyhttp.ClientDoFunc(client.NewTransport(authorities).RoundTrip)

	set := new(settings)
	switch {
	case instanceRole || !hasKeysOfMachine(cfg):
		set.keysOrigin = originOfKeys(cfg)
		options.Credentials = keys{cfg.Credentials, set.keysOrigin}
		if _, err := options.Credentials.Retrieve(ctx); err != nil {
			return nil, errors.Unwrap(err) // at the start, waiting does not help
		}
	case hasKeysFrom(cfg, aws.CredentialSourceSTSAssumeRole):
		err := fmt.Errorf("the AWS profile %q assumes its role with the keys of this machine or container", profileName())
		return nil, fault.Advise(err, instanceRoleAdvice)
	default:
		options.Credentials = aws.AnonymousCredentials{}
	}
	set.client = sdk.New(options)
	return set, nil
}

func profileName() string {
	return cmp.Or(os.Getenv("AWS_PROFILE"), os.Getenv("AWS_DEFAULT_PROFILE"), "default")
}

// loadConfig sends no request.
func loadConfig(ctx context.Context, client *remote.Client) (aws.Config, error) {
	if (os.Getenv("AWS_ACCESS_KEY_ID") == "") != (os.Getenv("AWS_SECRET_ACCESS_KEY") == "") {
		return aws.Config{}, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithDefaultRegion("us-east-1"),
		config.WithDefaultsMode(aws.DefaultsModeLegacy), // the mode "auto" would ask the metadata service
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(client.Timings.Silence)),
		config.WithLogger(logging.LoggerFunc(func(level logging.Classification, format string, args ...any) {
			if level == logging.Warn {
				client.Warn("the AWS SDK warns", "text", fmt.Sprintf(format, args...))
			}
		})),
	)
	if missing, isMissing := errors.AsType[config.SharedConfigProfileNotExistError](err); isMissing && missing.Profile == profileName() {
		return cfg, fmt.Errorf("AWS_PROFILE names %q, which the AWS files do not have", missing.Profile)
	}
	if err != nil {
		return cfg, fmt.Errorf("cannot use the AWS variables and files: %w", err)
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

// keys are the SDK's. A failure to renew them is transient, and its error is safe to print.
type keys struct {
	aws.CredentialsProvider
	origin string
}

func (k keys) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := k.CredentialsProvider.Retrieve(ctx)
	if err == nil {
		return credentials, nil
	}
	// The SDK quotes the output of a process that it cannot parse, which has the secret key.
	if errors.As(err, new(*processcreds.ProviderError)) {
		cause := errors.New("its credential_process has not printed JSON with Version 1, AccessKeyId and SecretAccessKey")
		if exit, hasExited := errors.AsType[*exec.ExitError](err); hasExited {
			cause = fmt.Errorf("its credential_process has failed: %w", exit)
		} else if start, hasNotStarted := errors.AsType[*exec.Error](err); hasNotStarted {
			cause = fmt.Errorf("its credential_process cannot be started: %w", start)
		}
		err = cause
	}
	return credentials, &remote.TransientError{Cause: fmt.Errorf("cannot get %s: %w", k.origin, err)}
}
