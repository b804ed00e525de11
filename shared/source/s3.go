package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/penstock/penstock/shared/sys/cloud"
)

// ETagStamp is the Stamp of an object. Headers and listings quote an ETag, and events don't.
func ETagStamp(etag string) string { return strings.Trim(etag, `"`) }

func objectFile(url string, size *int64, etag *string, modified *time.Time) File {
	// Headers have whole seconds, and some servers' listings have more.
	at := aws.ToTime(modified).UTC().Truncate(time.Second)
	file := File{URL: url, Size: aws.ToInt64(size), Stamp: ETagStamp(aws.ToString(etag)), Modified: at}
	file.noteFutureTime(at)
	return file
}

// openObject reads the current version if version is nil.
func (f *Files) openObject(ctx context.Context, url string, version *string) (io.ReadCloser, File, error) {
	body, file, err := f.getObject(ctx, url, version, nil)
	if err != nil {
		return nil, File{}, err
	}
	return objectBody{ReadCloser: body, files: f, file: file, version: version}, file, nil
}

// getObject reads all bytes if span is nil. The File's size is that of what it reads.
func (f *Files) getObject(ctx context.Context, url string, version, span *string) (io.ReadCloser, File, error) {
	bucket, key, _ := cloud.SplitS3(url)
	out, err := cloud.InBucket(ctx, f.clients, bucket, (*s3.Client).GetObject, &s3.GetObjectInput{Bucket: &bucket, Key: &key, VersionId: version, Range: span})
	switch code := cloud.ErrorCode(err); {
	case code == "NoSuchKey", code == "NoSuchVersion":
		err = ErrGone
	case code == "InvalidObjectState":
		err = ErrArchived
	case code == "AccessDenied", code == "Forbidden", code == "InvalidRequest", strings.HasPrefix(code, "KMS."):
		// An object can have an owner, a policy or an encryption key of its own.
		return nil, File{}, fmt.Errorf("%s %w: %w", url, ErrUnreadable, err)
	}
	if err != nil {
		return nil, File{}, fmt.Errorf("read %s: %w", url, err)
	}
	if out.ContentLength == nil {
		return nil, File{}, errors.Join(fmt.Errorf("read %s: the server didn't say its size", url), out.Body.Close())
	}
	file := objectFile(url, out.ContentLength, out.ETag, out.LastModified)
	file.Expires = expiry(aws.ToString(out.Expiration))
	return cloud.Exactly(out.Body, file.Size, url), file, nil
}

// expiry reads a header such as: expiry-date="Fri, 23 Dec 2012 00:00:00 GMT", rule-id="old". It is zero if there is none.
func expiry(header string) time.Time {
	_, rest, _ := strings.Cut(header, `expiry-date="`)
	date, _, _ := strings.Cut(rest, `"`)
	at, _ := time.Parse(time.RFC1123, date)
	return at
}

func (f *Files) statObject(ctx context.Context, url string) (File, error) {
	bucket, key, _ := cloud.SplitS3(url)
	out, err := cloud.InBucket(ctx, f.clients, bucket, (*s3.Client).HeadObject, &s3.HeadObjectInput{Bucket: &bucket, Key: &key})
	if err == nil {
		return objectFile(url, out.ContentLength, out.ETag, out.LastModified), nil
	}
	if code := cloud.ErrorCode(err); code != "NotFound" && code != "NoSuchKey" {
		return File{}, fmt.Errorf("read %s: %w", url, err)
	}
	// The answer to HEAD has no body to tell a missing key from a missing bucket.
	body, file, err := f.openObject(ctx, url, nil)
	if err != nil {
		return File{}, err
	}
	return file, body.Close()
}

func (f *Files) listObjects(ctx context.Context, location string, yield func(File, error) bool) {
	bucket, prefix, _ := cloud.SplitS3(location)
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		file, err := f.statObject(ctx, location)
		// A policy that allows only what is under the prefix refuses to say whether it is an object.
		if !errors.Is(err, ErrGone) && cloud.ErrorCode(err) != "Forbidden" {
			yield(file, err)
			return
		}
		found := false
		f.listObjects(ctx, location+"/", func(file File, err error) bool {
			found = true
			return yield(file, err)
		})
		if !found && !errors.Is(err, ErrGone) {
			yield(File{}, err)
		}
		return
	}
	_, after, _ := cloud.SplitS3(f.after)
	for object, err := range f.clients.Objects(ctx, bucket, prefix, after) {
		if err != nil {
			yield(File{}, err)
			return
		}
		key := aws.ToString(object.Key)
		name := strings.TrimPrefix(key, prefix)
		if (!Ignored(name) || IsMarker(name)) &&
			!yield(objectFile(cloud.S3URL(bucket, key), object.Size, object.ETag, object.LastModified), nil) {
			return
		}
		if f.passed == nil {
			continue
		}
		if err := f.passed(cloud.S3URL(bucket, key)); err != nil {
			yield(File{}, err)
			return
		}
	}
}
