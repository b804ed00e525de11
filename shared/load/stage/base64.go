package stage

import (
	"bytes"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Debezium writes a decimal as its bytes in base64, and only a schema says where the point goes. Without one,
// a new column of such values would be taken for text.

// Base64Tally is the evidence that a column holds them.
type Base64Tally struct {
	// Values counts those that could be one, and Telling says that some of them could hardly be a word or a code.
	Values  int64
	Telling bool
}

func (t *Base64Tally) merge(other Base64Tally) {
	t.Values, t.Telling = t.Values+other.Values, t.Telling || other.Telling
}

func (t *Base64Tally) observe(r *record.Record, v record.Value) {
	number := decimalBytes(v)
	if number == nil || !r.Schemaless && !isFlattenedEvent(r) {
		return
	}
	// Three bytes need no padding, and have the length of many a word.
	oddlyCased := len(number) == 3 && bytes.ContainsFunc(v.Text, unicode.IsLower) && bytes.ContainsFunc(v.Text[1:], unicode.IsUpper)
	holdsText := len(number) >= 3 && !slices.ContainsFunc(number, func(b byte) bool { return b < ' ' || b > '~' })
	t.merge(Base64Tally{Values: 1, Telling: (len(number)%3 != 0 || oddlyCased) && !holdsText})
}

// decimalBytes is nil unless a value is a number's shortest two's complement, in base64.
func decimalBytes(v record.Value) []byte {
	const longest = 15 // 16 bytes are far more often a digest or a UUID
	if v.Kind != record.String || len(v.Text) > base64.StdEncoding.EncodedLen(longest) {
		return nil
	}
	number, err := base64.StdEncoding.Strict().AppendDecode(nil, v.Text)
	if err != nil || len(number) > 1 && (number[0] == 0 && number[1] < 0x80 || number[0] == 0xff && number[1] >= 0x80) {
		return nil
	}
	return number
}

func isFlattenedEvent(r *record.Record) bool {
	return slices.ContainsFunc(r.Fields, func(f record.Field) bool { return f.Name == "__op" || f.Name == "__deleted" })
}

// base64Hint adds to the reason why a column of decimals rejects a value, if that may be one of them.
func base64Hint(r *record.Record, c *column, v record.Value) string {
	if c.Type.Kind != coltype.Decimal || c.options.Parse != "" {
		return ""
	}
	var tally Base64Tally
	if tally.observe(r, v); tally.Values == 0 {
		return ""
	}
	return ": if it is one of Debezium's decimals, give the column `parse: base64` and the source's scale"
}

// refuseBase64 fails if a column that is about to get its type holds nothing but such values.
func (l *layout) refuseBase64(fields findings) error {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f, c := fields[name], l.names.exact[name]
		typed := c != nil && (c.encoder != nil || c.Origin == catalog.Declared || c.options.Parse != "")
		if !typed && f.Base64.Telling && f.Base64.Values == f.Guess.Values {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return warehouse.Misconfigured("the values of %s are in base64, as Debezium writes decimals, and no schema says where the point is: "+
		`declare each in `+"`columns`"+` with the source's scale, as %[2]s: {type: "numeric(10,2)", parse: base64}, or else as %[2]s: {type: text}`,
		strings.Join(names, ", "), names[0])
}
