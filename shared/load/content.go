package load

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/value/record"
)

// errRewritten means that a file changed between two readings of one attempt.
var errRewritten = source.ErrReplaced

// content is a file's bytes. Its first whole reading settles which bytes those are.
type content struct {
	files  Files
	lakes  *source.LakeFinder
	meter  *meter
	url    string
	seen   source.File
	digest string
	// ahead, unless nil, delivers the file from a fetch that is under way.
	ahead chan fetched
	// movedTo, unless empty, is where the file is now.
	movedTo string

	// disk is the Loader's.
	disk int64
	// from and to, unless nil, bound the slice that is read. pinned then stands in for the digest, and
	// says that seen's stamp settles the bytes.
	from, to *record.Bookmark
	pinned   bool

	// looked is the local file that had the name when the ledger was asked.
	looked source.File
	// growing says that a last line without a line end is still being written, and leftOut is its size.
	growing bool
	leftOut int64
}

// cannotOpen says that a failure is about one file, and says nothing of its bytes.
func cannotOpen(err error) bool {
	return source.OutOfReach(err) || errors.Is(err, source.ErrUnreadable)
}

func ignoreCannotOpen(err error) error {
	if cannotOpen(err) {
		return nil
	}
	return err
}

func (a *attempt) newContent(url string) content {
	return content{files: a.loader.Files, lakes: &a.lakes, meter: &a.meter, url: url, disk: a.loader.Disk}
}

// large says that there may be no room to copy the file, nor time to read all of it.
func (c *content) large() bool { return c.pinned || c.disk > 0 && c.seen.Size > c.disk/rangesShare }

func (c *content) settled() bool { return c.digest != "" || c.pinned }

// differs says whether a file can't have the bytes that were settled. Only a local one can grow.
func (c *content) differs(now source.File) bool {
	grown := now.Size > c.seen.Size && !source.IsS3(c.url)
	return c.settled() && now.Size < c.seen.Size || c.pinned && !grown && !sameBytes(c.seen.Stamp, now.Stamp)
}

// open begins a reading. Any but the first gives the same bytes as that, however the file has grown.
func (c *content) open(ctx context.Context) (*reading, error) {
	body, now, err := c.fetch(ctx)
	replaced := c.looked.Stamp != "" && inodeOf(now.Stamp) != inodeOf(c.looked.Stamp)
	if source.OutOfReach(err) && (c.settled() || c.looked.Stamp != "") || err == nil && (replaced || c.differs(now)) {
		if err == nil {
			_ = body.Close()
		}
		return nil, fmt.Errorf("%s: %w", c.url, errRewritten)
	}
	if err != nil {
		return nil, err
	}
	if !c.settled() {
		c.seen = now
		if local, ok := body.(*source.Local); ok {
			c.seen = c.leaveLastLine(local, now)
		}
	}
	return &reading{
		ctx: ctx, content: c, body: body, rest: io.LimitReader(body, c.seen.Size), hash: sha256.New(),
		opened: now, justChanged: time.Since(now.Modified).Abs() < clockTick,
	}, nil
}

// digestAll settles the bytes without decoding them.
func (c *content) digestAll(ctx context.Context) error {
	r, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer r.body.Close()
	return r.finish()
}

func (c *content) fetch(ctx context.Context) (io.ReadCloser, source.File, error) {
	if ahead := c.ahead; ahead != nil {
		c.ahead = nil
		select {
		case <-ctx.Done():
			return nil, source.File{}, ctx.Err()
		case f := <-ahead:
			f.release()
			if f.data != nil {
				return io.NopCloser(bytes.NewReader(f.data)), f.file, nil
			}
		}
	}
	return c.files.Open(ctx, cmp.Or(c.movedTo, c.url))
}

// digestPrefixes digests a stream's beginnings of the given sizes, as far as it goes.
func digestPrefixes(r io.Reader, sizes []int64) (map[int64]string, error) {
	digests, hash, at := map[int64]string{}, sha256.New(), int64(0)
	for _, size := range slices.Sorted(slices.Values(sizes)) {
		if _, err := io.CopyN(hash, r, size-at); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return digests, err
		}
		digests[size], at = hex.EncodeToString(hash.Sum(nil)), size
	}
	return digests, nil
}
