package source

import (
	"context"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/penstock/penstock/shared/sys/cloud"
)

// Files reads both local paths and s3:// URLs.
type Files struct {
	clients *cloud.Clients
	pins    map[string]Pin
	after   string
	passed  func(url string) error
}

// NewFiles uses clients only for s3:// URLs.
func NewFiles(clients *cloud.Clients) *Files { return &Files{clients: clients} }

// After gives Files whose listings of S3, which are in order of URL, begin after this one. They call passed
// as they leave each object behind, even an ignored one, and end with its first error.
func (f *Files) After(url string, passed func(url string) error) *Files {
	resumed := *f
	resumed.after, resumed.passed = url, passed
	return &resumed
}

// Open returns exactly File.Size bytes, or fails. A local file's reader is a *Local.
func (f *Files) Open(ctx context.Context, url string) (io.ReadCloser, File, error) {
	if pin, pinned := f.pins[url]; pinned {
		return f.openPinned(ctx, pin)
	}
	if IsS3(url) {
		return f.openObject(ctx, url, nil)
	}
	body, file, err := openLocal(url)
	if err != nil {
		return nil, File{}, err
	}
	return body, file, nil
}

// Stat describes a file as it is now.
func (f *Files) Stat(ctx context.Context, url string) (File, error) {
	if IsS3(url) {
		return f.statObject(ctx, url)
	}
	return statLocal(url)
}

// List yields the file at location or else, at any depth, the files in that folder that are not
// Ignored. A missing path is ErrGone; an s3:// prefix may be empty. A folder that can't be read
// yields ErrUnreadable, after which the rest follows if the caller goes on.
func (f *Files) List(ctx context.Context, location string) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		for file, err := range f.ListWithMarkers(ctx, location) {
			if (filepath.Base(file.URL) != SuccessMarker || filepath.Base(location) == SuccessMarker) && !yield(file, err) {
				return
			}
		}
	}
}

// ListWithMarkers is List, but for also yielding each SuccessMarker.
func (f *Files) ListWithMarkers(ctx context.Context, location string) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		if IsS3(location) {
			f.listObjects(ctx, location, yield)
		} else {
			listLocal(ctx, location, yield)
		}
	}
}

// IsS3 tells an s3:// URL from a path.
func IsS3(location string) bool { return strings.HasPrefix(location, "s3://") }

// Absolute spells a location as File.URL does.
func Absolute(location string) (string, error) {
	switch {
	case IsS3(location):
		return location, nil
	case strings.Contains(location, "://"):
		return "", fmt.Errorf("can't read %s: name a file, a folder or an s3:// URL", location)
	}
	return filepath.Abs(location)
}

// Relative is a file's slash-separated name within root, if it is there.
func Relative(root, url string) (string, bool) {
	if !IsS3(url) {
		root, url = filepath.ToSlash(root), filepath.ToSlash(url)
	}
	return strings.CutPrefix(url, strings.TrimSuffix(root, "/")+"/")
}

// Join is the inverse of Relative. It keeps a trailing slash on a URL.
func Join(root, name string) string {
	if IsS3(root) {
		return strings.TrimSuffix(root, "/") + "/" + name
	}
	return filepath.Join(root, filepath.FromSlash(name))
}
