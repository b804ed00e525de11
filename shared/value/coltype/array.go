package coltype

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

// maxDimensions is PostgreSQL's.
const maxDimensions = 6

// arrayReader rewrites a JSON array or an array literal as a literal of checked elements.
type arrayReader struct {
	element        *Encoder
	reading        Reading
	rest           []byte
	opener, closer byte
	json           nested.Reader
	// lengths has the length of the first row at each depth, and dimensions the depth of the elements.
	lengths    [maxDimensions]int
	dimensions int
}

func (e *Encoder) appendArray(dst, text []byte, column *Reading) ([]byte, error) {
	// An array has a syntax of its own, so its elements go by the settings and not by the file.
	r := arrayReader{element: e.element, reading: Reading{Settings: column.Settings}, rest: text, opener: '{', closer: '}'}
	if text[0] == '[' && json.Valid(text) {
		r.opener, r.closer = '[', ']'
	}
	if !r.take(r.opener) {
		return dst, errNotArray
	}
	out, err := r.appendRow(dst, 0)
	if err != nil {
		return dst, err
	} else if len(r.rest) > 0 {
		return dst, errNotArray
	}
	return out, nil
}

const arrayBlanks = " \t\n\r\v\f"

// take skips blanks, and then c if that is next.
func (r *arrayReader) take(c byte) bool {
	r.rest = bytes.TrimLeft(r.rest, arrayBlanks)
	if len(r.rest) == 0 || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

// appendRow begins after an opening bracket.
func (r *arrayReader) appendRow(dst []byte, depth int) ([]byte, error) {
	if depth == maxDimensions {
		return nil, errDeepArray
	}
	dst = append(dst, '{')
	if r.take(r.closer) {
		if depth > 0 {
			return nil, errRaggedArray
		}
		return append(dst, '}'), nil
	}
	// In an array of JSON values, a JSON array is a value and not a row.
	nests := r.opener == '{' || r.element.t.Kind != JSON && r.element.t.Kind != JSONB
	for length := 1; ; length++ {
		var err error
		switch {
		case nests && r.take(r.opener):
			dst, err = r.appendRow(dst, depth+1)
		case sameAsFirst(&r.dimensions, depth+1):
			dst, err = r.appendElement(dst)
		default:
			err = errRaggedArray
		}
		switch {
		case err != nil:
			return nil, err
		case r.take(','):
			dst = append(dst, ',')
		case !r.take(r.closer):
			return nil, errNotArray
		case !sameAsFirst(&r.lengths[depth], length):
			return nil, errRaggedArray
		default:
			return append(dst, '}'), nil
		}
	}
}

// sameAsFirst keeps the first value that it is given, and reports whether this is the same.
func sameAsFirst(first *int, value int) bool {
	if *first == 0 {
		*first = value
	}
	return *first == value
}

// appendElement uses the space after dst for its steps (unescape, encode, print, quote), so that it
// allocates nothing, and then moves the result to where the element began.
func (r *arrayReader) appendElement(dst []byte) ([]byte, error) {
	start := len(dst)
	var v record.Value
	var err error
	r.rest = bytes.TrimLeft(r.rest, arrayBlanks)
	if r.opener == '[' {
		v, err = r.jsonElement()
	} else {
		dst, v, err = r.literalElement(dst)
	}
	if err != nil {
		return nil, err
	} else if v.Kind == record.Null {
		return append(dst[:start], "NULL"...), nil
	}
	encoded := len(dst)
	dst, err = r.element.appendValue(dst, v, &r.reading)
	if errors.Is(err, ErrBlank) {
		return nil, errBlankElement
	} else if err != nil {
		return nil, fmt.Errorf("in the array: %w", err)
	}
	plain := len(dst)
	if r.element.t.Kind == Bytes {
		dst = append(dst, `\x`...)
	}
	dst = AppendText(dst, r.element.t, dst[encoded:plain])
	quoted := len(dst)
	dst = append(dst, '"')
	for _, c := range dst[plain:quoted] {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	dst = append(dst, '"')
	return append(dst[:start], dst[quoted:]...), nil
}

// jsonElement relies on the whole being valid JSON.
func (r *arrayReader) jsonElement() (record.Value, error) {
	end := nested.ValueLength(r.rest)
	text := r.rest[:end]
	r.rest = r.rest[end:]
	if _, why := unescapedSize(text); why != "" && text[0] == '"' {
		return record.Value{}, why
	}
	return r.json.Value(text), nil
}

// literalElement appends the element's unescaped text, which the value points to.
func (r *arrayReader) literalElement(dst []byte) ([]byte, record.Value, error) {
	start, end := len(dst), len(dst)
	quoted := r.take('"')
	escaped := false
	for len(r.rest) > 0 {
		c := r.rest[0]
		if quoted && c == '"' || !quoted && (c == ',' || c == '}' || c == '{' || c == '"') {
			break
		}
		literal := c == '\\' && len(r.rest) > 1
		if literal {
			r.rest, escaped = r.rest[1:], true
		}
		dst, r.rest = append(dst, r.rest[0]), r.rest[1:]
		if quoted || literal || c > ' ' {
			end = len(dst)
		}
	}
	v := record.Value{Kind: record.Cell, Text: dst[start:end]}
	switch kind := r.element.t.Kind; {
	case quoted && !r.take('"'), !quoted && start == end:
		return nil, v, errNotArray
	case !quoted && !escaped && isWord(v.Text, "null"):
		v.Kind = record.Null
	case kind != JSON && kind != JSONB:
		v.Kind = record.String
	}
	return dst, v, nil
}
