package source

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/penstock/penstock/shared/sys/cloud"
)

// Ranger is an open file that can be read from any place. All that Files.Open returns are.
type Ranger interface {
	// Range gives exactly size bytes of the version that was opened, or fails.
	Range(ctx context.Context, offset, size int64) (io.ReadCloser, error)
}

// ErrReplaced means that an object was overwritten or deleted while it was being read.
var ErrReplaced = errors.New("it keeps changing while it is read")

// Range reads the file as it is now.
func (l *Local) Range(_ context.Context, offset, size int64) (io.ReadCloser, error) {
	return cloud.Exactly(io.NopCloser(io.NewSectionReader(l.handle, offset, size)), size, l.handle.Name()), nil
}

// objectBody is an open S3 object.
type objectBody struct {
	io.ReadCloser
	files   *Files
	file    File
	version *string
}

func (o objectBody) Range(ctx context.Context, offset, size int64) (io.ReadCloser, error) {
	if size == 0 { // which HTTP can't ask for
		return cloud.Exactly(io.NopCloser(nil), 0, o.file.URL), nil
	}
	body, now, err := o.files.getObject(ctx, o.file.URL, o.version, new(fmt.Sprintf("bytes=%d-%d", offset, offset+size-1)))
	switch {
	case OutOfReach(err) || cloud.ErrorCode(err) == "InvalidRange":
		return nil, fmt.Errorf("%s: %w", o.file.URL, ErrReplaced)
	case err != nil:
		return nil, err
	case now.Stamp != o.file.Stamp:
		return nil, errors.Join(fmt.Errorf("%s: %w", o.file.URL, ErrReplaced), body.Close())
	case now.Size != size:
		return nil, errors.Join(fmt.Errorf("read %s: the server doesn't serve ranges", o.file.URL), body.Close())
	}
	return body, nil
}
