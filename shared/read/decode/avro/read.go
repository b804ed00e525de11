// Package avro reads Avro object container files.
//
// It uses twmb/avro for schemas and codecs, but reads blocks itself. The library's container reader
// yields only Go values, takes over twice as long, and refuses a schema whose default doesn't fit its
// type: see TestValues.
package avro

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/twmb/avro/ocf"

	"github.com/penstock/penstock/shared/read/decode/row"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/record"
)

const (
	magic         = "Obj\x01"
	syncSize      = 16
	maxSchemaSize = 4 << 20
)

// Read hands each record to emit. Errors of r and emit are returned as they are; a file that is at
// fault gives a *record.BadFileError. Blocks that lie within the first so many records are left out.
func Read(r io.Reader, first int64, emit record.Emit) error {
	c := container{in: bufio.NewReader(r)}
	schema, codec := c.readHeader()
	if c.err != nil {
		return c.err
	}
	root, err := compile(schema)
	if err != nil {
		return err
	}
	decompress, release, err := decompressor(codec)
	if err != nil {
		return err
	}
	defer release()

	d := decoder{Builder: row.New(emit)}
	for c.more() {
		count, block := c.readBlock()
		if c.err != nil {
			return c.err
		}
		d.Allow(int64(len(block) + syncSize))
		if d.Skips(count, first) {
			continue
		}
		if block, err = decompress(block, limit.Block); err != nil {
			return damaged(fmt.Sprintf("a block doesn't unpack, or holds more than %d MiB", limit.Block>>20))
		}
		if err := d.readRecords(root, count, block); err != nil {
			return err
		}
	}
	return c.err
}

func damaged(what string) error {
	return &record.BadFileError{Reason: "the Avro file can't be read (" + what + "): write it again"}
}

// container reads a file's framing. After the first error, every method does nothing.
type container struct {
	in     *bufio.Reader
	err    error
	buffer bytes.Buffer
	sync   [syncSize]byte
}

func (c *container) fail(err error) {
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection, not a short file
		err = damaged("it is cut off")
	}
	if c.err == nil {
		c.err = err
	}
}

func (c *container) readHeader() (schema []byte, codec string) {
	if string(c.readExactly(int64(len(magic)))) != magic {
		c.fail(damaged("it is not an object container file"))
	}
	for count := c.readLong(); count != 0; count = c.readLong() {
		if count < 0 {
			count = -count
			c.readLong() // the entries' size in bytes
		}
		for ; count > 0 && c.err == nil; count-- {
			switch key := string(c.readBytes(maxSchemaSize)); key {
			case "avro.schema":
				schema = bytes.Clone(c.readBytes(maxSchemaSize))
			case "avro.codec":
				codec = string(c.readBytes(maxSchemaSize))
			default:
				c.readBytes(limit.Block)
			}
		}
	}
	copy(c.sync[:], c.readExactly(syncSize))
	return schema, codec
}

// more reports whether another block follows.
func (c *container) more() bool {
	_, err := c.in.Peek(1)
	if err != io.EOF {
		c.fail(err)
	}
	return err == nil
}

func (c *container) readBlock() (count int64, block []byte) {
	count = c.readLong()
	size := c.readSize(limit.Block)
	block = c.readExactly(size + syncSize)
	if c.err != nil {
		return 0, nil
	}
	if count < 0 || !bytes.Equal(block[size:], c.sync[:]) {
		c.fail(damaged("a block is damaged"))
	}
	return count, block[:size]
}

func (c *container) readLong() int64 {
	var digits [binary.MaxVarintLen64]byte
	for i := 0; i < len(digits) && c.err == nil; i++ {
		var err error
		if digits[i], err = c.in.ReadByte(); err != nil {
			c.fail(err)
		} else if n, size := binary.Varint(digits[:i+1]); size > 0 {
			return n
		}
	}
	c.fail(damaged("a length is damaged"))
	return 0
}

func (c *container) readSize(maxSize int64) int64 {
	size := c.readLong()
	if size < 0 || size > maxSize {
		c.fail(damaged(fmt.Sprintf("a length is damaged, or above %d MiB", maxSize>>20)))
	}
	return size
}

func (c *container) readBytes(maxSize int64) []byte { return c.readExactly(c.readSize(maxSize)) }

// readExactly takes memory as the bytes arrive, whatever length the file claims.
func (c *container) readExactly(n int64) []byte {
	c.buffer.Reset()
	if c.err == nil {
		if _, err := io.CopyN(&c.buffer, c.in, n); err != nil {
			c.fail(err)
		}
	}
	return c.buffer.Bytes()
}

func decompressor(name string) (decompress func(block []byte, maxSize int64) ([]byte, error), release func(), err error) {
	var codec ocf.Codec
	switch name {
	case "", "null":
		return func(block []byte, _ int64) ([]byte, error) { return block, nil }, func() {}, nil
	case "bzip2":
		return bunzip, func() {}, nil
	case "deflate":
		codec = ocf.DeflateCodec(0)
	case "snappy":
		codec = ocf.SnappyCodec()
	case "zstandard":
		if codec, err = ocf.ZstdCodec(nil, nil); err != nil {
			return nil, nil, err
		}
	}
	bounded, ok := codec.(ocf.BoundedDecompressor)
	if !ok {
		return nil, nil, &record.BadFileError{
			Reason: "the Avro file's codec is not supported: write it with null, deflate, snappy, zstandard or bzip2"}
	}
	return bounded.DecompressBounded, func() { _ = codec.Close() }, nil
}

func bunzip(block []byte, maxSize int64) ([]byte, error) {
	unpacked, err := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(block)), maxSize+1))
	if int64(len(unpacked)) > maxSize {
		return nil, io.ErrShortBuffer
	}
	return unpacked, err
}
