package journal

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/shared/value/record"
)

// storedReject is a line of a batch's rejects. If all of a record's fields can be cut out of its text, it
// says where in place of Origin.Fields, which would double the bytes to compress.
type storedReject struct {
	Reject
	Names []string `json:"names"`
	// Cuts has three numbers for each name: the kind, how much text comes between the last field and this, and its size.
	Cuts []int `json:"cuts"`
}

// noText is the size of a field whose text is nil.
const noText = -1

var errBadCuts = errors.New("a reject's fields lie outside its text")

// whole gives the reject with its fields.
func (s *storedReject) whole() (Reject, error) {
	if len(s.Cuts) != 3*len(s.Names) {
		return Reject{}, errBadCuts
	}
	reject, rest := s.Reject, []byte(s.Text)
	for i, name := range s.Names {
		kind, gap, size := s.Cuts[3*i], s.Cuts[3*i+1], s.Cuts[3*i+2]
		value := record.Value{Kind: record.Kind(kind)}
		if size != noText {
			if gap < 0 || size < 0 || size > len(rest)-gap {
				return Reject{}, errBadCuts
			}
			value.Text, rest = slices.Clip(rest[gap:gap+size]), rest[gap+size:]
		}
		reject.Origin.Fields = append(reject.Origin.Fields, record.Field{Name: name, Value: value})
	}
	return reject, nil
}

// cutter spells Names and Cuts. It keeps the names, as the next record mostly has the same.
type cutter struct {
	names         []string
	spelt, places []byte
}

// cut says whether the reject's text has its fields, in their order.
func (c *cutter) cut(r *Reject) bool {
	fields, rest := r.Origin.Fields, r.Text
	if len(fields) == 0 || !utf8.ValidString(rest) { // which JSON would change
		return false
	}
	places := c.places[:0]
	for i := range fields {
		text := fields[i].Text
		gap, size := Gap(rest, text), len(text)
		if gap < 0 {
			return false
		}
		rest = rest[gap+size:]
		if text == nil {
			size = noText
		}
		places = appendCut(appendCut(appendCut(places, int(fields[i].Kind)), gap), size)
	}
	c.places = places
	if !HasNames(fields, c.names) {
		c.names, c.spelt = c.names[:0], c.spelt[:0]
		for _, field := range fields {
			c.names, c.spelt = append(c.names, field.Name), append(appendString(c.spelt, field.Name), ',')
		}
	}
	return true
}

// Gap says how far into a record's text a field's is, or gives -1.
func Gap(text string, field []byte) int {
	for gap := range min(2, len(text)-len(field)+1) { // where a cell is, as a rule
		if text[gap:gap+len(field)] == string(field) {
			return gap
		}
	}
	return strings.Index(text, string(field))
}

// HasNames says whether the fields have just these names.
func HasNames(fields []record.Field, names []string) bool {
	if len(fields) != len(names) {
		return false
	}
	for i, name := range names {
		if fields[i].Name != name {
			return false
		}
	}
	return true
}

func appendCut(line []byte, n int) []byte {
	if uint(n) < 10 {
		return append(line, '0'+byte(n), ',')
	}
	return append(strconv.AppendInt(line, int64(n), 10), ',')
}

// appendTo adds what cut has found to a line.
func (c *cutter) appendTo(line []byte) []byte {
	line = append(append(line, `,"names":[`...), c.spelt[:len(c.spelt)-1]...)
	line = append(append(line, `],"cuts":[`...), c.places[:len(c.places)-1]...)
	return append(line, ']')
}
