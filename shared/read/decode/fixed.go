package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
)

// fixedReader reads records whose fields lie at set positions, counted in characters.
type fixedReader struct {
	in      *window
	file    *textFile
	columns []config.Column
	length  int // the end of the last span
	loneCR  bool
	// filler is set if the first record has text past the last span, so that later ones may.
	filler, begun bool

	fields []record.Field
	starts []int // of each character of a record that isn't ASCII
}

func hasSpan(c config.Column) bool { return c.At != config.Span{} }

func readFixed(t *textFile) error {
	f := fixedReader{in: t.window, file: t, loneCR: endsLinesWithCR(t.window.unread)}
	for _, column := range t.options.Columns {
		if hasSpan(column) {
			f.columns, f.length = append(f.columns, column), max(f.length, column.At.Last)
		}
	}
	if f.length == 0 || f.length > limit.RecordSize/utf8.UTFMax {
		return badFile("a fixed-width file needs `columns` that say where each field lies, such as `at: 1-10`, within %d characters", limit.RecordSize/utf8.UTFMax)
	}
	f.fields = make([]record.Field, len(f.columns))
	skip := 0
	if format := t.options.Format; format.Skip != nil {
		skip = *format.Skip
	}
	if header := t.options.Format.Header; header != nil && *header {
		skip++
	}

	if err := f.in.need(max(windowSize, utf8.UTFMax*f.length+2)); err != nil {
		return err
	}
	first, ended := lineAt(f.in.unread, 0, f.loneCR)
	alone := f.in.eof && blankCell(f.in.unread[first.next:])
	if !ended && !f.in.eof || alone && f.runsOn(f.in.unread[:first.end], first.end < first.next) {
		return f.readUnbroken(skip)
	}
	return f.readLines(skip)
}

// runsOn reports whether a file's only line holds several records.
func (f *fixedReader) runsOn(line []byte, ended bool) bool {
	n := utf8.RuneCount(line)
	return n >= 2*f.length || n > f.length && !ended
}

func (f *fixedReader) readLines(skip int) error {
	if err := f.file.skipLines(skip, f.loneCR); err != nil {
		return err
	}
	for ; ; f.file.lineNo++ {
		if f.begun { // the first record says what the others may have
			if err := f.file.jump(); err != nil {
				return err
			}
		}
		line, err := f.in.line(0, f.loneCR)
		switch {
		case errors.Is(err, errWindowFull):
			err = f.file.sendOversize(func() (int64, error) { return f.in.skipLine(f.loneCR) })
		case err != nil || line.missing():
			return err
		default:
			err = f.split(line.end)
			f.in.advance(line.next)
		}
		if err != nil {
			return err
		}
	}
}

// readUnbroken reads a file without line ends, whose records are as long as the spans reach.
func (f *fixedReader) readUnbroken(skip int) error {
	for ; ; f.file.lineNo++ {
		if err := f.in.need(utf8.UTFMax*f.length + 2); err != nil {
			return err
		}
		text := f.in.unread
		if f.in.eof {
			text = bytes.TrimRight(text, "\r\n\x1a")
		}
		end := f.length
		if len(text) < end || !isASCII(text[:end]) {
			f.index(text)
			if len(f.starts) <= f.length {
				if blankCell(text) {
					return nil
				}
				if f.file.garbled > f.file.accented {
					return f.file.wrongEncoding(f.file.firstGarbled)
				}
				return badFile("the file has no line ends, and is not a whole number of records of %d characters: "+
					"it is cut off, or `columns` must reach the end of the record (give any filler an `at` and `drop`)", f.length)
			}
			end = f.starts[f.length]
		}
		if f.file.lineNo > int64(skip) {
			if err := f.split(end); err != nil {
				return err
			}
		}
		f.in.advance(end)
	}
}

// index finds where each character starts, up to the one after the last span.
func (f *fixedReader) index(text []byte) {
	f.starts = append(f.starts[:0], 0)
	for i := 0; i < len(text) && len(f.starts) <= f.length; {
		_, size := utf8.DecodeRune(text[i:])
		i += size
		f.starts = append(f.starts, i)
	}
}

// split emits the first n unread bytes as a record, unless they are blank.
func (f *fixedReader) split(n int) error {
	text := f.in.unread[:n]
	if blankCell(text) {
		return nil
	}
	if f.file.isComment(0) {
		return f.file.sendFiltered(n)
	}
	ascii, characters := isASCII(text), len(text)
	if !ascii {
		f.index(text)
		characters = len(f.starts) - 1
	}
	place := func(character int) int {
		if ascii {
			return min(character, characters)
		}
		return f.starts[min(character, characters)]
	}

	var reason string
	for i := range f.columns {
		column := &f.columns[i]
		padded := text[place(column.At.First-1):place(column.At.Last)]
		if characters < column.At.Last && isCutShort(padded, column.Type) {
			reason = fmt.Sprintf("the line ends inside the field at %d-%d, whose value is aligned right and so is cut short", column.At.First, column.At.Last)
		}
		f.fields[i] = record.Field{Name: column.Name}
		if cell := trimPadding(padded); !f.file.takeNull(cell, f.file.options.Format.Nulls) {
			f.fields[i].Value = record.Value{Kind: record.Cell, Text: cell}
		}
	}
	overflows := !blankCell(text[place(f.length):])
	if !f.begun {
		if !slices.ContainsFunc(f.fields, isNotHeading) {
			return f.file.sendFiltered(n)
		}
		f.begun, f.filler = true, overflows
	}
	if overflows && !f.filler {
		reason = fmt.Sprintf("the line has text past character %d, where the first one ended, so its fields may be shifted: "+
			"mend it, or give the rest of the line a column with `at`", f.length)
	}
	return f.file.send(n, f.fields, reason)
}

// trimPadding is written out because bytes.TrimLeft and TrimRight made reading a third slower.
func trimPadding(b []byte) []byte {
	for len(b) > 0 && b[0] == ' ' {
		b = b[1:]
	}
	for len(b) > 0 && (last(b) == ' ' || last(b) == 0) {
		b = b[:len(b)-1]
	}
	return b[:len(b):len(b)]
}

func isNotHeading(f record.Field) bool { return coltype.Fold(string(f.Text)) != coltype.Fold(f.Name) }

// isCutShort tells a field that lost its end from one that only lost trailing blanks, as editors cause.
func isCutShort(padded []byte, sqlType string) bool {
	if blankCell(padded) || last(padded) == ' ' {
		return false
	}
	if padded[0] == ' ' {
		return isValue(padded)
	}
	sqlType = strings.ToLower(sqlType)
	textual := sqlType == "" || strings.Contains(sqlType, "char") || strings.Contains(sqlType, "text")
	return !textual && len(padded) > 1 && padded[0] == '0' && skipDigits(padded, 0) == len(padded)
}
