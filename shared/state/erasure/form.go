package erasure

import (
	"bytes"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
)

// Column is one that a mark is about.
type Column struct {
	Name string `json:"name"`
	Form Form   `json:"form"`
}

// Form says which spellings are the same value. It is stored, as the column's type may change.
type Form string

// The forms.
const (
	Text   Form = "text"
	Number Form = "number"
	Moment Form = "moment"
	UUID   Form = "uuid"
	Truth  Form = "truth"
	Bytes  Form = "bytes"
	// AnyCase is only for pointing out near misses. No stored mark has it.
	AnyCase Form = "any case"
)

// ColumnOf gives a column the form of its type.
func ColumnOf(name string, t coltype.Type) Column {
	form := Text
	switch t.Kind {
	case coltype.Int16, coltype.Int32, coltype.Int64, coltype.Decimal, coltype.Float32, coltype.Float64:
		form = Number
	case coltype.Date, coltype.Timestamp, coltype.TimestampTZ:
		form = Moment
	case coltype.UUID:
		form = UUID
	case coltype.Bool:
		form = Truth
	case coltype.Bytes:
		form = Bytes
	}
	return Column{Name: name, Form: form}
}

// parser reads a form's values, as the widest type that has that form.
type parser struct {
	coltype.Type
	encoder *coltype.Encoder
}

var parsers = map[Form]parser{
	Number: newParser(coltype.Decimal), Moment: newParser(coltype.TimestampTZ), UUID: newParser(coltype.UUID), Truth: newParser(coltype.Bool),
}

func newParser(kind coltype.Kind) parser {
	t := coltype.Type{Kind: kind}
	encoder, _ := coltype.NewEncoder(t, coltype.Options{}) // only options can be wrong
	return parser{t, encoder}
}

func (f Form) parse(text []byte) (plain []byte, ok bool) {
	p := parsers[f]
	encoded, err := p.encoder.Append(nil, record.Value{Kind: record.Cell, Text: text}, new(coltype.Reading))
	if err != nil {
		return nil, false
	}
	return coltype.AppendText(nil, p.Type, encoded), true
}

// Takes says whether a text is a value of the form.
func (f Form) Takes(text string) bool {
	if f == Text || f == Bytes {
		return true
	}
	_, ok := f.parse([]byte(text))
	return ok
}

// Spell gives the spelling that stands for all of a value's.
func (f Form) Spell(text string) string { return string(f.spell(nil, []byte(text))) }

// spell appends the one spelling that is hashed. Stored hashes depend on it, so it may never change.
func (f Form) spell(dst, text []byte) []byte {
	text = bytes.TrimSpace(text)
	switch {
	case f == Bytes:
		return append(dst, bytes.ToLower(bytes.TrimPrefix(text, []byte(`\x`)))...)
	case f == AnyCase, f == Text && isCaseless(text):
		return append(dst, bytes.ToLower(text)...)
	case f == Text, f == Number && isPlainInteger(text):
		return append(dst, text...)
	}
	plain, ok := f.parse(text)
	if !ok {
		return append(dst, text...)
	}
	if f == Number && bytes.ContainsRune(plain, '.') {
		plain = bytes.TrimSuffix(bytes.TrimRight(plain, "0"), []byte("."))
	}
	return append(dst, plain...)
}

// IgnoresCase says whether a text stands for the same person in any case.
func IgnoresCase(text string) bool { return isCaseless(bytes.TrimSpace([]byte(text))) }

// isCaseless is true of an email address and a UUID. Other ids that differ only in case may be other people's.
func isCaseless(text []byte) bool {
	const uuidLength = 36
	return bytes.IndexByte(text, '@') > 0 || len(text) == uuidLength && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-'
}

func isPlainInteger(text []byte) bool {
	return len(text) > 0 && text[0] != '0' && !bytes.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
