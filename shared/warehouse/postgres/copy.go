package postgres

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

const copyHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"

// peekCursor is a cursor whose next row can be looked at first, so that two COPYs can share it.
type peekCursor struct {
	merge.Cursor
	row *merge.Row
}

func (f *peekCursor) advance() (err error) {
	f.row, err = f.Next()
	return err
}

// copyRows sends rows until the cursor ends, or comes to one that stop is true of.
func (m *merger) copyRows(ctx context.Context, table string, rows *peekCursor, marked bool, stop func(*merge.Row) bool) (int64, error) {
	statement, format := m.copyInto(table, marked)
	return m.send(ctx, statement, format, rows, stop)
}

func (m *merger) send(ctx context.Context, statement string, format rowFormat, rows *peekCursor, stop func(*merge.Row) bool) (int64, error) {
	data := &copyData{rowFormat: format, rows: rows, stop: stop, pending: []byte(copyHeader)}
	count, err := m.Session.Copy(ctx, statement, data)
	if data.err != nil {
		return 0, data.err
	}
	return count, err
}

// copyInto gives a COPY statement, and the format of its rows.
func (m *merger) copyInto(table string, marked bool) (statement string, format rowFormat) {
	if marked {
		return copyStatement(table, m.Sent()), m.markedFormat(m.Sent())
	}
	names := m.CarriedNames()
	if watermarks, values, ok := m.EncodedWatermarks(); ok {
		names = append(names, watermarks...)
		for _, value := range values {
			format.watermarks = appendValue(format.watermarks, value)
		}
	}
	format.columns = uint16(len(names))
	return copyStatement(table, names), format
}

func copyStatement(table string, names []string) string {
	return fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", table, catalog.List("", names))
}

// markedFormat is for rows whose last columns are the marks.
func (m *merger) markedFormat(names []string) rowFormat {
	return rowFormat{columns: uint16(len(names)), seq: true, delete: m.MarksDeletes(), has: m.Groups > 0}
}

// rowFormat says how many columns a row has, and which marks are among them.
type rowFormat struct {
	columns          uint16
	seq, delete, has bool
	// watermarks end each row that goes straight into the table.
	watermarks []byte
}

// copyData is rows in COPY's binary format.
type copyData struct {
	rowFormat
	rows *peekCursor
	stop func(*merge.Row) bool

	buffer, pending []byte
	err             error
}

func (d *copyData) Read(p []byte) (int, error) {
	if len(d.pending) == 0 {
		d.buffer = d.buffer[:0]
		for len(d.buffer) < len(p)*15/16 && d.rows.row != nil && !d.stop(d.rows.row) {
			d.buffer = d.appendRow(d.buffer, d.rows.row)
			if d.err = d.rows.advance(); d.err != nil {
				return 0, d.err
			}
		}
		d.pending = d.buffer
		if len(d.pending) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, d.pending)
	d.pending = d.pending[n:]
	return n, nil
}

func (d rowFormat) appendRow(out []byte, row *merge.Row) []byte {
	out = binary.BigEndian.AppendUint16(out, d.columns)
	for _, value := range row.Values {
		out = appendValue(out, value)
	}
	if d.seq {
		out = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(out, 8), uint64(row.Seq))
	}
	if d.delete {
		out = append(binary.BigEndian.AppendUint32(out, 1), 0)
		if row.Delete {
			out[len(out)-1] = 1
		}
	}
	if d.has {
		out = appendValue(out, row.Has)
	}
	return append(out, d.watermarks...)
}

func appendValue(out, value []byte) []byte {
	if value == nil {
		return append(out, 0xff, 0xff, 0xff, 0xff)
	}
	return append(binary.BigEndian.AppendUint32(out, uint32(len(value))), value...)
}
