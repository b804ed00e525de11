// Package parquet reads Parquet files, holding one page of each column at a time.
//
// It uses parquet-go for Thrift and the dense encodings, but reads pages and runs itself. The library's
// reader allocates whatever a damaged file asks for, which ends the process, and it expands every run:
// see TestBadFilesAreRefusedInLittleMemory and TestLongRunsTakeNoMemory. Nor can it read BIT_PACKED
// levels or Hadoop's LZ4, which arrow-go lacks too.
package parquet

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/penstock/penstock/shared/read/decode/row"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8
	// maxHeld bounds the pages and dictionaries of all columns together. It leaves room for the largest
	// page, packed and unpacked, beside the columns that aren't spilled.
	maxHeld = 3 * limit.Block
)

// Read hands each row to emit. Errors of r and emit are returned as they are; a file that is at fault
// gives a *record.BadFileError. Row groups that lie within the first so many rows are left out.
func Read(r io.ReaderAt, size, first int64, emit record.Emit) error {
	f := &file{Builder: row.New(emit), r: r, size: size}
	defer f.codecs.release()
	defer f.spilled.Close()
	f.Allow(size)
	meta := f.readFooter()
	if f.err != nil {
		return f.err
	}
	f.sparkSchema = meta.value("org.apache.spark.sql.parquet.row.metadata")
	fields := f.compile(meta.Schema)
	if f.err == nil {
		f.findText(meta)
		f.findDurations(meta)
	}
	for i := 0; i < len(meta.RowGroups) && f.err == nil; i++ {
		if group := &meta.RowGroups[i]; !f.Skips(group.NumRows, first) {
			f.readGroup(group, fields)
		}
	}
	return f.err
}

// file is the state of one reading. The first error stays in err, and ends every loop.
type file struct {
	*row.Builder
	r       io.ReaderAt
	size    int64
	err     error
	columns []*column

	sparkSchema  string
	variantNames []byte // the metadata of the variant being read

	json    nested.Reader
	codecs  codecs
	raw     []byte        // the page being unpacked
	held    int           // bytes in all buffers
	spilled scratch.Space // the row group's columns that didn't fit in memory
}

func (f *file) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *file) refuse(reason string) { f.fail(&record.BadFileError{Reason: reason}) }

// check refuses the file, naming the damaged part, unless valid is true. It reports whether reading can go on.
func (f *file) check(valid bool, part string) bool {
	if !valid && f.err == nil {
		f.refuse("the Parquet file is damaged or cut off (" + part + "): write it again")
	}
	return f.err == nil
}

// resize gives a buffer n items. It refuses the file if all buffers together would pass maxHeld.
func resize[T any](f *file, buffer *[]T, n, itemSize int) bool {
	if n > cap(*buffer) {
		room := n + min(n/8, 64<<10)
		f.held += (room - cap(*buffer)) * itemSize
		if f.held > maxHeld {
			f.refuse(fmt.Sprintf("the Parquet file needs more than %d MiB at once: "+
				"write it with smaller pages or row groups", maxHeld>>20))
			return false
		}
		*buffer = make([]T, room)
	}
	*buffer = (*buffer)[:n]
	return true
}

func (f *file) readAt(buffer *[]byte, offset, n int64) bool {
	if !f.check(offset >= 0 && n >= 0 && n <= f.size-offset, "it points outside itself") || !resize(f, buffer, int(n), 1) {
		return false
	}
	if read, err := f.r.ReadAt(*buffer, offset); int64(read) < n && n > 0 {
		if err != io.EOF {
			f.fail(err)
		}
		return f.check(false, "it ends early")
	}
	return true
}

func (f *file) readFooter() *footer {
	var text []byte
	defer func() { f.held = 0 }()
	if !f.check(f.size >= int64(len(magic))+trailerSize, "it has no footer") || !f.readAt(&text, f.size-trailerSize, trailerSize) {
		return nil
	}
	const encrypted = "the Parquet file is encrypted: write it without Parquet's own encryption"
	length := int64(binary.LittleEndian.Uint32(text))
	if string(text[4:]) == encryptedMagic {
		f.refuse(encrypted)
	}
	if !f.check(string(text[4:]) == magic && length <= f.size, "it has no footer") {
		return nil
	}
	if length > limit.Block {
		f.refuse(fmt.Sprintf("the Parquet file's footer is above %d MiB: write it with fewer row groups", limit.Block>>20))
	}
	if !f.readAt(&text, f.size-trailerSize-length, length) {
		return nil
	}
	var meta footer
	_, err := decodeThrift(text, &meta)
	if f.check(err == nil, "its footer") && meta.Encryption != nil {
		f.refuse(encrypted)
	}
	rows := meta.NumRows
	for _, g := range meta.RowGroups {
		rows -= g.NumRows
	}
	f.check(rows <= 0, "row groups are missing") // some writers leave the total at 0
	return &meta
}

func (f *file) checkGroup(g *rowGroup) bool {
	return f.check(len(g.Columns) == len(f.columns) && len(f.columns) > 0 && g.NumRows > 0, "a row group")
}

func (f *file) readGroup(g *rowGroup, fields []*shape) {
	if g.NumRows == 0 || !f.checkGroup(g) {
		return
	}
	f.spilled.Close()
	for i, c := range f.columns {
		c.start(&g.Columns[i])
	}
	declared := make([]record.Declared, len(fields))
	for i, s := range fields {
		declared[i] = s.declared()
	}
	for range g.NumRows {
		for _, c := range f.columns {
			if !c.peek() || c.repetition != 0 {
				f.check(false, "its columns disagree")
				return
			}
		}
		for i, s := range fields {
			f.Field(s.name)
			f.assemble(s)
			f.Declare(declared[i])
		}
		if f.err == nil {
			f.err = f.Emit()
		}
		if f.err != nil {
			return
		}
		f.json.Reset()
	}
	for _, c := range f.columns {
		f.check(!c.peek(), "its columns disagree")
	}
}
