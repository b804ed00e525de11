package erasure

import (
	"bytes"
	"encoding/hex"
	"slices"
	"time"
)

// distinctive is the length from which a value is unlikely to stand for anything else in a record.
const distinctive = 8

// Filter has a test for each list of columns that erasures go by. It is safe for concurrent use.
type Filter []*Test

// Test holds the hashes of all marks that are about the same columns.
type Test struct {
	// Table is as in Mark.
	Table   string
	Columns []Column

	salt    string
	lengths []int
	// asked is set unless all its values are keys that were found.
	asked bool
	// until is the last arrival that each hash holds for. It is zero unless the erasure was lifted.
	until map[[hashBytes]byte]time.Time
	// beside has the Beside of each hash's erasure, for a value that was asked for alone.
	beside map[[hashBytes]byte][]string
}

// Filter is nil for an empty list.
func (l List) Filter() (f Filter) {
	for _, e := range l {
		for _, m := range e.Marks {
			at := slices.IndexFunc(f, func(t *Test) bool {
				return t.salt == e.Salt && t.Table == m.Table && slices.Equal(t.Columns, m.Columns)
			})
			if at < 0 {
				at, f = len(f), append(f, &Test{
					Table: m.Table, Columns: m.Columns, salt: e.Salt, until: map[[hashBytes]byte]time.Time{}, beside: map[[hashBytes]byte][]string{},
				})
			}
			f[at].add(e, m)
		}
	}
	return f
}

func (t *Test) add(e Erasure, m Mark) {
	t.asked = t.asked || !m.Key
	for _, length := range m.Lengths {
		if !slices.Contains(t.lengths, length) {
			t.lengths = append(t.lengths, length)
		}
	}
	for _, text := range m.Hashes {
		var sum [hashBytes]byte
		decoded, _ := hex.DecodeString(text) // Add wrote it
		copy(sum[:], decoded)
		if !m.Key && len(m.Columns) == 1 {
			t.beside[sum] = e.Beside
		}
		switch until, known := t.until[sum]; {
		case !e.Lifted:
			t.until[sum] = time.Time{}
		case !known || !until.IsZero() && until.Before(e.At):
			t.until[sum] = e.At
		}
	}
}

// Covers says whether the test is for a table.
func (t *Test) Covers(table string) bool { return t.Table == "" || t.Table == table }

// Matches says whether values, one for each column, are an erased person's in a file that arrived at some time.
func (t *Test) Matches(values [][]byte, arrival time.Time) bool {
	until, found := t.until[hash(t.salt, t.Columns, values)]
	return found && (until.IsZero() || !arrival.After(until))
}

// Suspects says whether a value is an erased address or UUID, or any erased id if it is its record's key. It also gives that erasure's Beside.
func (t *Test) Suspects(value []byte, isKey bool, arrival time.Time) (beside []string, suspect bool) {
	value = bytes.TrimSpace(value)
	mayBe := isKey || slices.Contains(t.lengths, len(value)) && isCaseless(value)
	if len(t.Columns) > 1 || !mayBe || !t.Matches([][]byte{value}, arrival) {
		return nil, false
	}
	beside, suspect = t.beside[hash(t.salt, t.Columns, [][]byte{value})]
	return beside, suspect
}

// Mentions says whether a text may hold an erased value, between other words. In a record that is known to be
// someone else's, a short value such as 7 is taken for chance.
func (f Filter) Mentions(text []byte, arrival time.Time, someoneElses bool) bool {
	for _, t := range f {
		if len(t.Columns) > 1 && t.asked && !someoneElses && len(text) > 0 { // there is no telling which words to put together
			return true
		}
		for _, length := range t.lengths {
			if (length >= distinctive || !someoneElses) && t.isWithin(text, length, arrival) {
				return true
			}
		}
	}
	return false
}

func (t *Test) isWithin(text []byte, length int, arrival time.Time) bool {
	isEdge := func(at int) bool {
		return at == 0 || at == len(text) || !isWordByte(text[at-1]) || !isWordByte(text[at])
	}
	for start := 0; start+length <= len(text); start++ {
		if isEdge(start) && isEdge(start+length) && t.Matches([][]byte{text[start : start+length]}, arrival) {
			return true
		}
	}
	return false
}

func isWordByte(c byte) bool { return c-'0' <= 9 || (c|0x20)-'a' <= 'z'-'a' }
