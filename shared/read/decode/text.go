package decode

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/record"
)

// Control characters that some writers put between records, and after the last.
const recordSeparator, endOfFile = 0x1E, 0x1A

// After manyGarbled records that aren't valid text, a file may be refused for its encoding before its end.
const manyGarbled = 1000

// textFile is what the readers of text formats share: where they are, and how records leave.
type textFile struct {
	window  *window
	name    string
	options *Options
	emit    record.Emit
	lineNo  int64
	record  record.Record
	// from is nil unless the reading has yet to jump there.
	from *record.Place

	decimalComma bool
	// markers are those of the record that is about to be sent.
	markers int32
	// Counts of records: all, those with valid characters beyond ASCII, and those that aren't valid text.
	records, accented, garbled int64
	firstGarbled               int64
}

// send emits the first n unread bytes as a record, which is broken if there is a reason.
func (t *textFile) send(n int, fields []record.Field, reason string) error {
	text := t.window.unread[:n:n]
	if n > limit.RecordSize {
		text, reason = text[:limit.RecordSize], tooLarge()
	} else if valid, ascii := checkUTF8(text); !ascii {
		if valid {
			t.accented++
		} else {
			t.garbled++
			t.firstGarbled = cmp.Or(t.firstGarbled, t.lineNo)
			if t.garbled > manyGarbled && t.garbled > 2*t.accented {
				return t.wrongEncoding(t.firstGarbled)
			}
			reason = "the record is not valid " + t.encodingAdvice()
		}
	}
	r := t.begin(text)
	r.End = r.Start + int64(n)
	if reason == "" {
		r.Fields = fields
	} else {
		r.Broken = &record.Fault{Reason: reason}
	}
	return t.emit(r)
}

func (t *textFile) sendFiltered(n int) error {
	r := t.begin(t.window.unread[:n:n])
	r.Filtered = true
	return t.emit(r)
}

// takeNull reports a cell that is empty or among nulls, and counts it if the user has listed it.
func (t *textFile) takeNull(text []byte, nulls []string) bool {
	isNull := spellsNull(text, nulls)
	if isNull && len(text) > 0 && t.options.Format.Nulls != nil {
		t.markers++
	}
	return isNull
}

// isComment reports whether the line that begins at start is one, by the format's `comment`.
func (t *textFile) isComment(start int) bool {
	mark := t.options.Format.Comment
	return mark != "" && mark != config.None && hasPrefixAt(t.window.unread, start, mark)
}

// filterLine counts the next line as a filtered record, and passes it.
func (t *textFile) filterLine(loneCR bool) error {
	line, err := t.window.line(0, loneCR)
	if errors.Is(err, errWindowFull) {
		return t.skipLines(1, loneCR)
	} else if err != nil {
		return err
	}
	err = t.sendFiltered(line.end)
	t.window.advance(line.next)
	t.lineNo++
	return err
}

func (t *textFile) skipLines(n int, loneCR bool) error {
	for ; n > 0 && (len(t.window.unread) > 0 || !t.window.eof); n-- {
		if _, err := t.window.skipLine(loneCR); err != nil {
			return err
		}
		t.lineNo++
	}
	return nil
}

// begin readies the record that starts at the unread bytes.
func (t *textFile) begin(text []byte) *record.Record {
	t.records++
	r := &t.record
	*r = record.Record{}
	r.Line, r.Start, r.End = t.lineNo, t.window.offset, t.window.offset+int64(len(text))
	r.Text, r.DecimalComma = text, t.decimalComma
	r.Markers, t.markers = t.markers, 0
	return r
}

// sendOversize rejects a record that overflows the window. skip discards it and says where it ended.
func (t *textFile) sendOversize(skip func() (int64, error)) error {
	// The text stays in the old buffer while the rest of the record passes through the first one.
	r := t.begin(t.window.unread[:limit.RecordSize])
	r.Broken = &record.Fault{Reason: tooLarge()}
	t.window.buffer = t.window.pooled[:]
	var err error
	if r.End, err = skip(); err != nil {
		return err
	}
	return t.emit(r)
}

// checkEncoding tells a file in another encoding from a sound one with a damaged record or two.
func (t *textFile) checkEncoding() error {
	if t.garbled > t.accented && (t.garbled > 1 || t.records == 1) {
		return t.wrongEncoding(t.firstGarbled)
	}
	return nil
}

func (t *textFile) wrongEncoding(line int64) error {
	return badFile("from line %d, the file is not valid %s", line, t.encodingAdvice())
}

func (t *textFile) encodingAdvice() string {
	return cmp.Or(t.options.Format.Encoding, "UTF-8") + " text: set the format's `encoding` to the one it was written in, such as windows-1252"
}

func tooLarge() string {
	return fmt.Sprintf("the record is larger than the limit of %d MB: split it, or look for a missing line end or closing quote", limit.RecordSize>>20)
}

func tooManyFields() string {
	return fmt.Sprintf("the record has more than the limit of %d fields: nest some of them, or split it", limit.Fields)
}

func badFile(format string, args ...any) error {
	return &record.BadFileError{Reason: fmt.Sprintf(format, args...)}
}
