package load

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/sys/cloud"
	"github.com/penstock/penstock/shared/value/record"
)

// reading digests the bytes as they are read.
type reading struct {
	ctx     context.Context
	content *content
	body    io.Closer
	// rest has the bytes from at on. After a seek it is a request of its own, which tail closes.
	rest io.Reader
	tail io.Closer
	at   int64
	// resumed is where a request last failed.
	resumed int64
	// hash has had the first hashed bytes, which an earlier slice may have taken beyond at.
	hash   hash.Hash
	hashed int64
	// state is the hash's after its last whole block. One taken within a block would hold the file's own bytes.
	state []byte
	// ranges is nil unless the file is too large to copy, or is only sampled.
	ranges *ranges
	// opened is the file as this reading found it.
	opened      source.File
	justChanged bool
	// inPlace is nil unless a format that is read from its end may do without a copy of a local file.
	inPlace *inPlace
}

func (r *reading) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.rest.Read(p)
	if local, ok := r.body.(*source.Local); ok && errors.Is(err, cloud.ErrCutShort) {
		err = r.awaitWriter(local)
	}
	r.at += int64(n)
	if fresh := r.at - r.hashed; fresh > 0 {
		r.digest(p[int64(n)-fresh : n])
	}
	r.content.meter.update(func(p *Progress) { p.Bytes += int64(n) })
	if err != nil && r.canResume() {
		r.resumed = r.at
		return n, r.seek(r.at)
	}
	return n, err
}

// canResume is for a request that has failed. S3 ends one that lies idle, as it does while its rows wait for the warehouse.
func (r *reading) canResume() bool {
	_, hasRanges := r.body.(source.Ranger)
	return hasRanges && source.IsS3(r.content.url) && r.resumed < r.at && r.at < r.content.seen.Size
}

func wholeBlocks(size int64) int64 { return size - size%sha256.BlockSize }

func (r *reading) digest(p []byte) {
	if whole := wholeBlocks(r.hashed+int64(len(p))) - r.hashed; whole >= 0 {
		r.hash.Write(p[:whole])
		r.state, _ = r.hash.(encoding.BinaryAppender).AppendBinary(r.state[:0]) // which SHA-256 never fails
		r.hashed, p = r.hashed+whole, p[whole:]
	}
	r.hash.Write(p)
	r.hashed += int64(len(p))
}

// Skip fetches none of the bytes, if the digest has had them.
func (r *reading) Skip(n int64) error {
	to := r.at + n
	if err := r.seek(min(to, r.hashed)); err != nil {
		return err
	}
	_, err := io.CopyN(io.Discard, r, to-r.at)
	return err
}

// seek makes a new request from an offset on. It does nothing for a file that has no ranges.
func (r *reading) seek(offset int64) error {
	file, ok := r.body.(source.Ranger)
	if !ok {
		return nil
	}
	rest, err := file.Range(r.ctx, offset, r.content.seen.Size-offset)
	if err != nil {
		return err
	}
	r.content.meter.update(func(p *Progress) { p.Bytes += offset - r.at })
	r.closeTail()
	r.rest, r.tail, r.at = rest, rest, offset
	return nil
}

func (r *reading) closeTail() {
	if r.tail != nil {
		_ = r.tail.Close() // it was only read
	}
}

func (r *reading) sum() string { return hex.EncodeToString(r.hash.Sum(nil)) }

// digestTo takes the digest at least as far as an offset.
func (r *reading) digestTo(offset int64) error {
	if offset <= r.hashed {
		return nil
	}
	// While a file is read by ranges, its first request lies idle, and S3 may have ended it.
	if r.at < r.hashed || r.ranges != nil && r.ranges.reached > 0 {
		if err := r.seek(r.hashed); err != nil {
			return err
		}
	}
	_, err := io.CopyN(io.Discard, r, offset-r.at)
	return err
}

// finish digests what is left, and makes sure that these are the bytes of any earlier reading.
func (r *reading) finish() error {
	c := r.content
	if err := r.digestTo(c.seen.Size); err != nil {
		return err
	}
	if c.digest != "" && c.digest != r.sum() {
		return fmt.Errorf("%s: %w", c.url, errRewritten)
	}
	if local, ok := r.body.(*source.Local); ok && (c.digest == "" || r.inPlace.wasRead()) {
		if err := r.checkUnspliced(local); err != nil {
			return err
		}
	}
	c.digest = r.sum()
	return nil
}

// mark describes a reading that has stopped, and digests the bytes that its records came from.
func (r *reading) mark(place record.Place, records int64) (*record.Bookmark, error) {
	var reached int64
	if r.inPlace.wasRead() {
		reached = r.content.seen.Size
	} else if r.ranges != nil {
		reached = r.ranges.reached
	}
	if err := r.digestTo(reached); err != nil {
		return nil, err
	}
	if local, ok := r.body.(*source.Local); ok {
		if err := r.checkUnspliced(local); err != nil {
			return nil, err
		}
	}
	return &record.Bookmark{Place: place, Records: records, Digest: r.sum(), Size: r.hashed, Hash: r.state}, nil
}

// prepare has the reading go on from the content's bookmark, and do without a copy of a large file.
func (r *reading) prepare(options *decode.Options) (records int64, _ error) {
	c := r.content
	if local, ok := r.body.(*source.Local); ok && !c.large() && !r.justChanged {
		r.inPlace = &inPlace{file: local}
		options.Ranges = io.NewSectionReader(r.inPlace, 0, c.seen.Size)
	} else if file, ok := r.body.(source.Ranger); ok && (c.large() || options.Sample) {
		r.ranges = newRanges(r.ctx, file, c.seen.Size, c.disk/rangesShare, c.meter)
		options.Ranges = io.NewSectionReader(r.ranges, 0, c.seen.Size)
	}
	if c.from == nil {
		return 0, nil
	}
	options.From, r.hashed, r.state = &c.from.Place, wholeBlocks(c.from.Size), bytes.Clone(c.from.Hash)
	if c.from.Hash == nil {
		return c.from.Records, nil
	}
	return c.from.Records, r.hash.(encoding.BinaryUnmarshaler).UnmarshalBinary(c.from.Hash)
}

// decode hands over the file's records, numbered from 1, and closes it. If emit returns a
// *decode.Stop, the content is left with a bookmark in place of a digest.
func (r *reading) decode(options decode.Options, emit func(r *record.Record, ordinal int64) error) (err error) {
	const reportEvery = 1 << 12
	defer r.body.Close()
	defer r.closeTail()
	defer survivePanic(&err)
	c, given := r.content, int64(0)
	earlier, err := r.prepare(&options)
	if r.ranges != nil {
		defer r.ranges.disk.Close()
	}
	count := func(rec *record.Record) error {
		if c.from != nil && rec.Start < c.from.Place.Start {
			return nil
		}
		given++
		if given == 1 && r.ranges != nil {
			r.ranges.noteRecord()
		}
		if given%reportEvery == 0 {
			c.meter.update(func(p *Progress) { p.Records += reportEvery })
		}
		return emit(rec, earlier+given)
	}
	if err == nil {
		err = refuseLakeFile(r.ctx, c.lakes, c.url)
	}
	if err == nil {
		err = decode.Read(r.ctx, c.url, r, options, count)
	}
	c.meter.update(func(p *Progress) { p.Files, p.Records = p.Files+1, p.Records+given%reportEvery })
	stop, stopped := errors.AsType[*decode.Stop](err)
	if c.from != nil && c.from.Hash == nil && (stopped || err == nil) { // a retry, which has no digest to keep
		return nil
	}
	if stopped {
		return r.stop(stop.Place, earlier+given-1)
	}
	// There may be no time to digest the rest of a large file that is bad.
	if _, bad := errors.AsType[*record.BadFileError](err); err == nil || bad && !c.large() {
		if err := r.finish(); err != nil {
			return err
		}
	}
	return err
}

// stop keeps the digest of the first reading that stopped. Later ones read ahead by other amounts.
func (r *reading) stop(place record.Place, records int64) (err error) {
	c := r.content
	c.pinned = true
	if c.to != nil && c.to.Place.Start == place.Start {
		c.to.Place, c.to.Records = place, records
		return nil
	}
	c.to, err = r.mark(place, records)
	return err
}
