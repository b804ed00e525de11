// Package erasure is the list of people who were erased from a feed. It holds no value, only salted
// hashes by which their records and rows can be recognised.
package erasure

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

// hashBytes is how much of a SHA-256 is kept. Every batch reads the list, so it should be short.
const hashBytes = 16

// List is a feed's erasures, in order of their ids.
type List []Erasure

// Erasure is one person's.
type Erasure struct {
	ID string `json:"id"`
	// Revision rises with each change, so that of two copies the later can be told.
	Revision int       `json:"revision"`
	At       time.Time `json:"at"`
	// Lifted lets the records of files that arrived after At load.
	Lifted bool   `json:"lifted,omitempty"`
	Salt   string `json:"salt"`
	Marks  []Mark `json:"marks"`
	// Beside has the folded names of the key's columns when the person was erased and, if that was by an address or a UUID, of all that could hold one.
	// In a column that came later, the value may be the person's own under a new name.
	Beside []string `json:"beside,omitempty"`
}

// Mark recognises the records that have certain values in some columns.
type Mark struct {
	// Table, unless empty, limits it to one routed table.
	Table   string   `json:"table,omitempty"`
	Columns []Column `json:"columns"`
	// Key is set if the values are the keys of the rows that were found, and not those that were asked for.
	Key    bool     `json:"key,omitempty"`
	Hashes []string `json:"hashes"`
	// Lengths are those of a single column's values, by which they can be found in text that doesn't parse.
	Lengths []int `json:"lengths,omitempty"`
	// Numbers are the columns' places in the table with the identity In. A rename keeps those.
	Numbers []int  `json:"numbers,omitempty"`
	In      string `json:"in,omitempty"`
}

// New begins an erasure. It shares the list's salt, so that a record is hashed once however many were erased.
func (l List) New() Erasure {
	e := Erasure{ID: strings.ToLower(rand.Text()[:12]), Salt: rand.Text()}
	if len(l) > 0 {
		e.Salt = l[0].Salt
	}
	return e
}

// Add gives the erasure with more values for a mark, of which only Table, Columns and Key are read.
func (e Erasure) Add(like Mark, values ...[]string) Erasure {
	if len(values) == 0 {
		return e
	}
	e.Marks = slices.Clone(e.Marks)
	at := slices.IndexFunc(e.Marks, func(m Mark) bool {
		return m.Table == like.Table && m.Key == like.Key && slices.Equal(m.Columns, like.Columns)
	})
	if at < 0 {
		at, e.Marks = len(e.Marks), append(e.Marks, Mark{Table: like.Table, Columns: like.Columns, Key: like.Key})
	}
	m := &e.Marks[at]
	hashes, lengths := slices.Clone(m.Hashes), slices.Clone(m.Lengths)
	for _, texts := range values {
		sum := hash(e.Salt, m.Columns, asBytes(texts))
		hashes = append(hashes, hex.EncodeToString(sum[:]))
		if len(texts) == 1 {
			lengths = append(lengths, len(m.Columns[0].Form.Spell(texts[0])))
		}
	}
	slices.Sort(hashes)
	slices.Sort(lengths)
	m.Hashes, m.Lengths = slices.Compact(hashes), slices.Compact(lengths)
	return e
}

// WasAskedFor says whether the erasure was made for these values, in columns of these names.
func (e Erasure) WasAskedFor(columns []Column, values []string) bool {
	return slices.ContainsFunc(e.Marks, func(m Mark) bool {
		var ordered []string
		for _, own := range m.Columns {
			if at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == own.Name }); at >= 0 {
				ordered = append(ordered, values[at])
			}
		}
		if m.Key || len(ordered) != len(m.Columns) || len(ordered) != len(columns) {
			return false
		}
		sum := hash(e.Salt, m.Columns, asBytes(ordered))
		return slices.Contains(m.Hashes, hex.EncodeToString(sum[:]))
	})
}

// Join has the erasures of both lists, each at its later revision. Of two that tie, the other list's is taken.
func (l List) Join(other List) List {
	all := slices.Concat(other, l)
	slices.SortStableFunc(all, func(a, b Erasure) int {
		if a.ID == b.ID {
			return b.Revision - a.Revision
		}
		return strings.Compare(a.ID, b.ID)
	})
	return slices.CompactFunc(all, func(a, b Erasure) bool { return a.ID == b.ID })
}

// Without gives the erasures that another list lacks, or has at an earlier revision.
func (l List) Without(other List) (newer List) {
	revisions := map[string]int{}
	for _, e := range other {
		revisions[e.ID] = e.Revision
	}
	for _, e := range l {
		if revisions[e.ID] < e.Revision {
			newer = append(newer, e)
		}
	}
	return newer
}

// Equal says whether two lists have the same erasures, at the same revisions.
func (l List) Equal(other List) bool {
	return slices.EqualFunc(l, other, func(a, b Erasure) bool { return a.ID == b.ID && a.Revision == b.Revision })
}

func hash(salt string, columns []Column, values [][]byte) [hashBytes]byte {
	text := append(make([]byte, 0, 256), salt...)
	for i, value := range values {
		text = columns[i].Form.spell(append(text, 0), value)
	}
	sum := sha256.Sum256(text)
	return [hashBytes]byte(sum[:hashBytes])
}

func asBytes(texts []string) [][]byte {
	values := make([][]byte, len(texts))
	for i, text := range texts {
		values[i] = []byte(text)
	}
	return values
}
