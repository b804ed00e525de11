package merge

import (
	"bytes"
	"encoding/binary"

	"github.com/penstock/penstock/shared/value/coltype"
)

// setRows are a snapshot's rows: the last of each key, without those that are known to be unchanged.
// An earlier record never stands in for a refused one, whose key keeps its row.
type setRows struct {
	all     Rows
	carried []Carried
	// keyPlaces are those of the key's columns in carried.
	keyPlaces []int
	// exact says that the warehouse takes keys for equal only if their sort keys are.
	exact bool
	// allStaged keeps rows from being copied straight into the table, as their keys will be looked for in Staging.
	allStaged bool

	// changed holds the rows that may differ, if narrowed is set: their values, and then Has and Seq.
	changed  rowFile
	narrowed bool
	// unchanged counts the records that it lacks, and repeats those that a later one of their key replaces.
	unchanged, repeats int64
}

func newSetRows(job *Job) *setRows {
	s := &setRows{all: job.Rows, carried: job.Carried, exact: true}
	for _, name := range job.Table.Key {
		s.keyPlaces, s.exact = append(s.keyPlaces, job.CarriedAt(name)), s.exact && job.Column(name).ByteEqual
	}
	return s
}

func (s *setRows) OnePerKey() bool { return s.exact && !s.allStaged }

func (s *setRows) Size() int64 { return s.all.Size() }

func (s *setRows) Open(_ bool, refused *Refused) Cursor {
	if s.narrowed {
		return &unrefused{next: s.readChanged(), refused: refused, settled: s.exact}
	}
	return &unrefused{next: s.openAll().Next, refused: refused, settled: s.exact}
}

func (s *setRows) openAll() *setCursor { return &setCursor{set: s, all: s.all.Open(true, nil)} }

func (s *setRows) keep(row *Row) error {
	size := len(row.Values)
	return s.changed.add(append(row.Values[:size:size], row.Has, binary.LittleEndian.AppendUint64(nil, uint64(row.Seq))))
}

func (s *setRows) readChanged() func() (*Row, error) {
	size := len(s.carried)
	next, values, row := s.changed.reader(), make([][]byte, size+2), &Row{}
	return func() (*Row, error) {
		if found, err := next(values); !found {
			return nil, err
		}
		row.Values, row.Has, row.Seq = values[:size], values[size], Seq(binary.LittleEndian.Uint64(values[size+1]))
		return row, nil
	}
}

// survey counts the repeats, lists the keys of the refused records, and says whether there are any others.
func (s *setRows) survey(refused *Refused) (keys []Key, others bool, _ error) {
	rows := s.openAll()
	for {
		row, err := rows.Next()
		switch {
		case row == nil:
			s.repeats = rows.repeats
			return keys, others, err
		case !refused.Has(row.Seq):
			others = true
			continue
		}
		var key Key
		for _, at := range s.keyPlaces {
			key = append(key, row.Values[at])
		}
		keys = append(keys, key.clone())
	}
}

// setCursor reads the last row of each key.
type setCursor struct {
	set *setRows
	all Cursor
	// key is the current row's sort key.
	key, spare []byte
	repeats    int64
}

func (c *setCursor) Next() (*Row, error) {
	for {
		row, err := c.all.Next()
		if row == nil {
			return nil, err
		}
		c.spare = c.spare[:0]
		for _, at := range c.set.keyPlaces {
			c.spare = coltype.AppendSortKey(c.spare, c.set.carried[at].Type, row.Values[at])
		}
		if !bytes.Equal(c.spare, c.key) { // a key's rows come from the newest down
			c.key, c.spare = c.spare, c.key
			return row, nil
		}
		c.repeats++
	}
}

// unrefused is the Cursor of setRows.
type unrefused struct {
	next    func() (*Row, error)
	refused *Refused
	settled bool
}

func (c *unrefused) Next() (*Row, error) {
	for {
		row, err := c.next()
		if row == nil || !c.refused.Has(row.Seq) {
			return row, err
		}
	}
}

func (c *unrefused) Settled() bool { return c.settled }

// Superseded is zero, as the Remover counts what is left out, however often the rows are read.
func (c *unrefused) Superseded() int64 { return 0 }
