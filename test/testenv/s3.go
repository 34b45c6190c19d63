//go:build full

package testenv

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// An S3 is a private versitygw, which checks signatures.
type S3 struct {
	*Process
	Addr   string
	Client *s3.Client
}

// StartS3 starts a server with an empty Bucket.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	s := &S3{Addr: FreeAddr(t)}
	cmd := Command(Need(t, "versitygw"), "--port", s.Addr, "--quiet", "--keep-alive", "posix", t.TempDir())
	cmd.Env = []string{"ROOT_ACCESS_KEY=" + AccessKey, "ROOT_SECRET_KEY=" + SecretKey}
	s.Process = Start(t, cmd)
	awaitListener(t, s.Process, s.Addr)
	s.Client = s3.New(s3.Options{
		BaseEndpoint: new("http://" + s.Addr), UsePathStyle: true, Region: "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	})
	_, err := s.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new(Bucket)})
	Check(t, err)
	return s
}

// Put stores an object.
func (s *S3) Put(t testing.TB, key string, data []byte) {
	t.Helper()
	s.put(t, key, bytes.NewReader(data))
}

// Upload stores a file.
func (s *S3) Upload(t testing.TB, key, path string) {
	t.Helper()
	file, err := os.Open(path)
	Check(t, err)
	defer file.Close()
	s.put(t, key, file)
}

func (s *S3) put(t testing.TB, key string, content io.Reader) {
	t.Helper()
	_, err := s.Client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new(Bucket), Key: &key, Body: content})
	Check(t, err)
}

// Get returns an object.
func (s *S3) Get(t testing.TB, key string) []byte {
	t.Helper()
	object, err := s.Client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: new(Bucket), Key: &key})
	Check(t, err)
	defer object.Body.Close()
	return Must(io.ReadAll(object.Body))
}

// Delete removes an object.
func (s *S3) Delete(t testing.TB, key string) {
	t.Helper()
	_, err := s.Client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: new(Bucket), Key: &key})
	Check(t, err)
}

// Keys lists the objects under a prefix, without that.
func (s *S3) Keys(t testing.TB, prefix string) (keys []string) {
	t.Helper()
	for pages := s3.NewListObjectsV2Paginator(s.Client, &s3.ListObjectsV2Input{Bucket: new(Bucket), Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(t.Context())
		Check(t, err)
		for _, object := range page.Contents {
			keys = append(keys, strings.TrimPrefix(*object.Key, prefix))
		}
	}
	return keys
}

// OpenToAll lets anyone read the objects under a prefix.
func (s *S3) OpenToAll(t testing.TB, prefix string) {
	t.Helper()
	policy := `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"s3:GetObject","Resource":"arn:aws:s3:::` + Bucket + "/" + prefix + `*"}]}`
	_, err := s.Client.PutBucketPolicy(t.Context(), &s3.PutBucketPolicyInput{Bucket: new(Bucket), Policy: &policy})
	Check(t, err)
}

// BeginUpload leaves an unfinished upload, as a writer does that is killed.
func (s *S3) BeginUpload(t testing.TB, key string) {
	t.Helper()
	_, err := s.Client.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: new(Bucket), Key: &key})
	Check(t, err)
}

// Unfinished returns the key of each unfinished upload.
func (s *S3) Unfinished(t testing.TB) (keys []string) {
	t.Helper()
	list, err := s.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: new(Bucket)})
	Check(t, err)
	for _, upload := range list.Uploads {
		keys = append(keys, aws.ToString(upload.Key))
	}
	return keys
}
