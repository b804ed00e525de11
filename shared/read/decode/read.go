// Package decode turns a file's bytes into records, whatever its format and compression.
//
// The JSON and CSV scanners are its own. No library resumes after a broken record with exact offsets,
// or tells "" from an empty cell, and those measured took more CPU time: encoding/csv 1.1 times as much,
// jsonparser, jsontext and fastjson 1.5 to 3.4 times, and encoding/json 18 times. For gzip, the standard
// library took 2.6 times as much as klauspost/compress.
package decode

import (
	"context"
	"errors"
	"io"
	"path"
	"sync/atomic"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/decode/avro"
	"github.com/penstock/penstock/shared/read/decode/parquet"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/value/record"
)

// Options is what a table's settings say about its files.
type Options struct {
	Format config.Format
	// Columns are the declared ones, which give a file without a header its order and spans.
	Columns []config.Column
	// TableColumns are those of the existing table, in order.
	TableColumns []string
	// FolderColumns are those that the file's folders fill, and that a file without a header may leave out.
	FolderColumns []string
	Envelope      config.Envelope
	// Wrappers are those of the Findings of the table's earlier files.
	Wrappers []string
	// Findings, unless nil, is added to.
	Findings *Findings
	// Dialects, unless nil, is told what a delimited file shows of its writer, and says what is known already.
	Dialects *Dialects
	// From, unless nil, is where an earlier reading stopped. The records before it may be left out.
	From *record.Place
	// Ranges, unless nil, has the same bytes as the stream, and saves copying a format that is read from its end.
	Ranges *io.SectionReader

	// SpareCore lets a large file's records be emitted from another goroutine, while later ones are parsed.
	// The reading can then not be ended by a Stop.
	SpareCore bool
	// Sample says that only the first records are wanted, which makes Ranges worth giving.
	Sample bool

	// file is the name that Read was given, which an archive's entries share.
	file string
}

// Read hands each record of a file to emit. A *record.BadFileError means that the file's bytes are
// at fault, and that the records already emitted must be dropped; no error of r or emit becomes one.
// The name is only a hint. Once Read returns, r is no longer in use.
func Read(ctx context.Context, name string, r io.Reader, o Options, emit record.Emit) error {
	o.file = name
	f := &file{ctx: ctx, source: r, options: o, from: o.From}
	err := f.readAll(name, emit)
	// Decompressors can't tell a failed read from a damaged file.
	if failure := f.failure.Load(); failure != nil {
		if _, blamesFile := errors.AsType[*record.BadFileError](err); err == nil || blamesFile {
			return *failure
		}
	}
	return err
}

// file is one call of Read.
type file struct {
	ctx     context.Context
	source  io.Reader
	options Options
	// from is Options.From, within the entry that is being read if the file is an archive.
	from *record.Place

	fetched, unpacked atomic.Int64
	// failure is the first error that is no fault of the file's.
	failure atomic.Pointer[error]
}

func (f *file) readAll(name string, emit record.Emit) error {
	parse := func(emit record.Emit) error { return f.read(name, f, 0, emit) }
	if f.options.SpareCore {
		return relayed(parse, emit)
	}
	return parse(emit)
}

func (f *file) Read(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, f.noteFailure(err)
	}
	n, err := f.source.Read(p)
	f.fetched.Add(int64(n))
	return n, f.noteFailure(err)
}

// noteFailure keeps the first error of the source or the context, and returns err.
func (f *file) noteFailure(err error) error {
	if err != nil && err != io.EOF { //nolint:errorlint // Only the bare value ends a stream.
		failure := err
		f.failure.CompareAndSwap(nil, &failure)
	}
	return err
}

// read detects a stream's format and reads it. layers counts the compressions already removed.
func (f *file) read(name string, r io.Reader, layers int, emit record.Emit) error {
	w := newWindow(r)
	defer w.release()
	if err := w.fill(); err != nil || len(w.unread) == 0 {
		return err
	}
	head, format := w.unread, f.options.Format.Type
	if kind := sideFile(name, head); kind != "" {
		f.options.note("%q is %s, not data, and was left out", path.Base(name), kind)
		return nil
	}
	kind, open := compressionOf(name, head)
	switch {
	case (open != nil || isZip(head) || isTar(head)) && layers == limit.Layers:
		return badFile("the file is compressed more than the limit of %d times over: send it with fewer layers", limit.Layers)
	case isTar(head): // first, as it begins with an entry's name, which could look like any magic
		return f.readTar(w, layers, emit)
	case open != nil:
		plain, done, err := open(w)
		if done != nil {
			defer done()
		}
		if err != nil {
			return damaged(kind, err)
		}
		return f.readUnpacked(name, kind, plain, layers, emit)
	case isZip(head):
		return f.spool(w, layers, func(r io.ReaderAt, size int64) error { return f.readZip(r, size, layers, emit) })
	case isParquet(head):
		return f.spool(w, layers, func(r io.ReaderAt, size int64) error { return parquet.Read(r, size, f.firstRow(), emit) })
	case hasPrefixAt(head, 0, "Obj\x01"):
		return avro.Read(w, f.firstRow(), emit)
	case isORC(head):
		return badFile("the file is ORC, which can't be loaded: have its producer write Parquet, as Firehose, Hive and Athena can")
	case hasPrefixAt(head, 0, "\xD0\xCF\x11\xE0"):
		return badFile("the file is an old Excel workbook (.xls), one with a password, or another Office document: save it as .xlsx, without a password")
	case format == "avro" || format == "parquet" || format == "xlsx":
		return badFile("the file is not %s: correct the format's `type`, or leave it out", format)
	}
	return f.readText(name, w, emit)
}

func (f *file) readUnpacked(name, kind string, r io.Reader, layers int, emit record.Emit) error {
	plain := &readAhead{r: unpacked{r: r, kind: kind, file: f}}
	defer plain.stop()
	return f.read(name, plain, layers+1, emit)
}

func (f *file) readText(name string, w *window, emit record.Emit) error {
	o := &f.options
	if kind := unsupportedKind(w.unread); kind != "" {
		return unsupported(kind)
	}
	encoding, err := encodingOf(w.unread, o.Format.Encoding)
	if err != nil {
		return err
	}
	if encoding != nil {
		w = newWindow(toUTF8(w, encoding))
		defer w.release()
		if err := w.fill(); err != nil {
			return err
		}
	}
	for hasPrefixAt(w.unread, 0, utf8BOM) {
		w.advance(len(utf8BOM))
	}

	t := &textFile{window: w, name: name, options: o, emit: emit, from: f.from, lineNo: 1, decimalComma: o.Format.Decimal == ","}
	format := textFormat(name, w.unread, o)
	allowed := o.Format.Delimiter + hiveDelimiter
	if format == "fixed" {
		allowed = "\x00" // as padding
	}
	if !hasPrefixAt(w.unread, 0, `{"`) && isBinary(w.unread[:min(len(w.unread), sniffSize)], allowed) {
		return notText()
	}
	switch format {
	case "json":
		err = readJSON(t)
	case "fixed":
		err = readFixed(t)
	default:
		err = readCSV(t)
	}
	if stop, stopped := errors.AsType[*Stop](err); stopped {
		t.noteCounts(stop)
	}
	if err != nil {
		return err
	}
	return t.checkEncoding()
}

func unsupported(kind string) error {
	return badFile("the file is %s, which can't be loaded: send CSV, JSON, xlsx, Avro or Parquet (plain, or in gzip, zip or the like), or leave it out of the table's `files`", kind)
}

// spool copies a stream to a temporary file, for a format that is read from its end.
func (f *file) spool(r io.Reader, layers int, read func(io.ReaderAt, int64) error) error {
	if ranges := f.options.Ranges; ranges != nil && layers == 0 {
		f.fetched.Store(ranges.Size())
		return read(spooled{ranges, f}, ranges.Size())
	}
	temp := new(scratch.Space)
	defer temp.Close()
	size, err := io.Copy(temp, r)
	if err != nil {
		return err
	}
	return read(spooled{temp, f}, size)
}

type spooled struct {
	temp io.ReaderAt
	file *file
}

func (s spooled) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 { // which a damaged file can ask for
		return 0, io.ErrUnexpectedEOF
	}
	if err := s.file.ctx.Err(); err != nil {
		return 0, s.file.noteFailure(err)
	}
	n, err := s.temp.ReadAt(p, offset)
	return n, s.file.noteFailure(err)
}
