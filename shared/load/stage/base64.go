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
	if v.Kind != record.String || !mayBeDecimal(v.Text) || !r.Schemaless && !isFlattenedEvent(r) {
		return
	}
	// Three bytes need no padding, and have the length of many a word.
	oddlyCased := len(v.Text) == 4 && bytes.ContainsFunc(v.Text, unicode.IsLower) && bytes.ContainsFunc(v.Text[1:], unicode.IsUpper)
	t.merge(Base64Tally{Values: 1, Telling: bytes.HasSuffix(v.Text, []byte("=")) || oddlyCased})
}

// mayBeDecimal stops short of 16 bytes, which are far more often a digest or a UUID.
func mayBeDecimal(text []byte) bool {
	var number [15]byte
	if len(text) == 0 || len(text)%4 != 0 || len(text) > base64.StdEncoding.EncodedLen(len(number)) {
		return false
	}
	_, err := base64.StdEncoding.Strict().Decode(number[:], text)
	return err == nil
}

func isFlattenedEvent(r *record.Record) bool {
	return slices.ContainsFunc(r.Fields, func(f record.Field) bool { return f.Name == "__op" || f.Name == "__deleted" })
}

// base64Hint adds to the reason why a column of decimals rejects a value, if that may be one of them.
func base64Hint(r *record.Record, c *column, v record.Value) string {
	var tally Base64Tally
	if tally.observe(r, v); tally.Values == 0 || c.Type.Kind != coltype.Decimal || c.options.Parse != "" {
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
