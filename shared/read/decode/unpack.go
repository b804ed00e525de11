package decode

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"

	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/record"
)

// opener starts to decompress a stream. done frees what that took, and may be nil.
type opener func(io.Reader) (r io.Reader, done func(), err error)

// compressionOf tells a compressed stream by its first bytes. For anything else, open is nil.
func compressionOf(name string, head []byte) (kind string, open opener) {
	switch {
	case hasPrefixAt(head, 0, "\x1F\x8B"):
		return "gzip", openGzip
	case hasPrefixAt(head, 0, "\x28\xB5\x2F\xFD"), at(head, 0)&0xF0 == 0x50 && len(head) > 0 && hasPrefixAt(head, 1, "\x2A\x4D\x18"):
		return "zstd", openZstd
	case hasPrefixAt(head, 0, "BZh") && isDigit(at(head, 3)) && (len(head) < 10 || hasPrefixAt(head, 4, "1AY&SY") || head[4] == 0x17):
		return "bzip2", func(r io.Reader) (io.Reader, func(), error) { return bzip2.NewReader(r), nil, nil }
	case hasPrefixAt(head, 0, "\xFD7zXZ\x00"):
		return "xz", openXZ
	case hasPrefixAt(head, 0, "\x04\x22\x4D\x18"):
		return "LZ4", openLZ4
	case isHadoopLZ4(name, head):
		return "LZ4", blocksOf(unpackLZ4, true)
	case isZlib(head):
		return "zlib", openZlib
	case hasPrefixAt(head, 0, "\xFF\x06\x00\x00"):
		return "Snappy", func(r io.Reader) (io.Reader, func(), error) { return snappy.NewReader(r), nil, nil }
	case hasPrefixAt(head, 0, xerialMagic):
		return "Snappy", blocksOf(unpackSnappy, false)
	case isHadoopSnappy(head):
		return "Snappy", blocksOf(unpackSnappy, true)
	}
	return "", nil
}

// Setting up a decompressor costs more than unpacking a small file, so they are kept.
var (
	gzipReaders = sync.Pool{New: func() any { return &gzipReader{input: bufio.NewReaderSize(nil, 32<<10)} }}
	zstdReaders sync.Pool
)

type gzipReader struct {
	input *bufio.Reader
	gzip.Reader
}

func openGzip(r io.Reader) (io.Reader, func(), error) {
	z := gzipReaders.Get().(*gzipReader)
	z.input.Reset(r)
	return z, func() { z.input.Reset(nil); gzipReaders.Put(z) }, z.Reset(z.input)
}

func openZstd(r io.Reader) (io.Reader, func(), error) {
	z, ok := zstdReaders.Get().(*zstd.Decoder)
	if !ok {
		var err error
		if z, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(limit.Block)); err != nil {
			return nil, nil, err
		}
	}
	return z, func() { _ = z.Reset(nil); zstdReaders.Put(z) }, z.Reset(r)
}

// openXZ uses a library that can refuse a huge dictionary. ulikunitz/xz allocates whatever a file asks for.
func openXZ(r io.Reader) (io.Reader, func(), error) {
	z, err := xz.NewReader(r, limit.Block)
	return z, nil, err
}

func openLZ4(r io.Reader) (io.Reader, func(), error) { return lz4.NewReader(r), nil, nil }

// unpacked is a decompressor's output: it is held to the limit on expansion, and its errors blame
// the file. If it was the source that failed, the package's Read returns the source's error instead.
type unpacked struct {
	r    io.Reader
	kind string
	file *file
}

func (u unpacked) Read(p []byte) (int, error) {
	if err := u.file.ctx.Err(); err != nil {
		return 0, u.file.noteFailure(err)
	}
	n, err := u.r.Read(p)
	if err := u.file.spend(n); err != nil {
		return n, err
	}
	if err != nil && err != io.EOF { //nolint:errorlint // Only the bare value ends a stream.
		err = damaged(u.kind, err)
	}
	return n, err
}

// spend counts unpacked bytes, and fails once they pass the limit on expansion.
func (f *file) spend(n int) error {
	if f.unpacked.Add(int64(n)) > limit.FreeExpansion+limit.Expansion*f.fetched.Load() {
		return badFile("the file unpacks to more than the limit of %d times its size: split it, or compress it less", limit.Expansion)
	}
	return nil
}

// damaged explains a decompressor's error, without its text, which may quote the file.
func damaged(kind string, err error) error {
	var bad *record.BadFileError
	switch {
	case errors.As(err, &bad):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, xz.ErrBuf):
		return badFile("the %s data is cut off: send the whole file again", kind)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.Is(err, xz.ErrMemlimit), errors.Is(err, errBlockSize):
		return badFile("the %s data is damaged, or needs a block above the limit of %d MB: compress it again at a usual level", kind, limit.Block>>20)
	}
	return badFile("the %s data is damaged: send the file again", kind)
}
