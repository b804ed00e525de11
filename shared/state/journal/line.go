package journal

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"strconv"
	"unicode/utf8"

	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

// lineEncoder writes a reject as the JSON of a storedReject. It spells out the part that is about the
// record, as encoding/json would take several times as long as loading it.
type lineEncoder struct {
	// common is the last reject's part that is about its file. head is that as JSON, with `origin` left open.
	common Reject
	head   []byte
	cutter cutter
	// why is the JSON of the last reject's column and reason.
	column, reason string
	why, line      []byte
}

// encode gives a line that is good until the next call.
func (e *lineEncoder) encode(r *Reject) ([]byte, error) {
	if e.head == nil || !sameCommon(r, &e.common) {
		e.common = r.Common()
		whole, err := json.Marshal(e.common)
		if err != nil {
			return nil, err
		}
		e.head = bytes.TrimSuffix(whole, []byte("}}")) // Origin is the last field
	}
	line := e.line[:0]
	line = append(line, e.head...)
	line = appendNumber(line, `"ordinal":`, r.Origin.Ordinal)
	line = appendNumber(line, `"start":`, r.Origin.Start)
	line = appendNumber(line, `"part":`, int64(r.Origin.Part))
	line = appendFlag(line, `"decimal_comma":`, r.Origin.DecimalComma)
	line = appendText(line, `"folders":`, r.Origin.Folders)
	if len(r.Origin.Bytes) > 0 {
		line = appendBytes(appendKey(line, `"bytes":`), r.Origin.Bytes)
	}
	if e.cutter.cut(r) {
		line = e.cutter.appendTo(append(line, '}'))
	} else {
		line = append(appendFields(line, r.Origin.Fields), '}')
	}
	line = appendNumber(line, `"line":`, r.Line)
	if start := len(line); r.Column == e.column && r.Reason == e.reason {
		line = append(line, e.why...)
	} else {
		line = appendText(appendText(line, `"column":`, r.Column), `"reason":`, r.Reason)
		e.column, e.reason, e.why = r.Column, r.Reason, append(e.why[:0], line[start:]...)
	}
	line = appendFlag(line, `"missing_parent":`, r.MissingParent)
	line = appendText(line, `"value":`, r.Value)
	line = appendText(line, `"text":`, r.Text)
	line = append(line, "}\n"...)
	e.line = line
	return line, nil
}

func sameCommon(a, b *Reject) bool {
	x, y := &a.Origin, &b.Origin
	return a.Batch == b.Batch && a.File == b.File && a.WholeFile == b.WholeFile && a.Unconfirmed == b.Unconfirmed &&
		x.Digest == y.Digest && x.Size == y.Size && x.Arrival.Equal(y.Arrival) && x.Rank.Equal(y.Rank) &&
		x.Revision == y.Revision && x.Unlisted == y.Unlisted && x.Slice == y.Slice &&
		(len(x.Captures)+len(y.Captures) == 0 || maps.Equal(x.Captures, y.Captures))
}

func appendFields(line []byte, fields []record.Field) []byte {
	if len(fields) == 0 {
		return line
	}
	line = appendKey(line, `"fields":[`)
	for i := range fields {
		line = appendString(append(line, `{"Name":`...), fields[i].Name)
		line = strconv.AppendUint(append(line, `,"Kind":`...), uint64(fields[i].Kind), 10)
		line = append(appendBytes(append(line, `,"Text":`...), fields[i].Text), "},"...)
	}
	line[len(line)-1] = ']'
	return line
}

func appendKey(line []byte, key string) []byte { return append(nested.AppendItem(line, nil), key...) }

func appendNumber(line []byte, key string, n int64) []byte {
	if n == 0 {
		return line
	}
	return strconv.AppendInt(appendKey(line, key), n, 10)
}

func appendFlag(line []byte, key string, set bool) []byte {
	if !set {
		return line
	}
	return append(appendKey(line, key), "true"...)
}

func appendText(line []byte, key, text string) []byte {
	if text == "" {
		return line
	}
	return appendString(appendKey(line, key), text)
}

func appendString(line []byte, text string) []byte {
	if !utf8.ValidString(text) {
		text = string([]rune(text)) // which puts U+FFFD for each bad byte
	}
	return nested.AppendString(line, []byte(text))
}

func appendBytes(line, data []byte) []byte {
	if data == nil {
		return append(line, "null"...)
	}
	return append(base64.StdEncoding.AppendEncode(append(line, '"'), data), '"')
}
