package stage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/spool"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// A child's runs hold an entry for each of the parent's records, under the parent's sort key: a byte that
// says whether it sets the array, the count of elements, and then rows, each after its length. The first
// row has the parent's key and version, and the others are the elements'.
const entryHeader = 5

func appendEntry(entry []byte, parent *layout, parentRow []byte, sets bool, count int, rows []byte) []byte {
	entry = append(entry, 0)
	if sets {
		entry[0] = 1
	}
	entry = binary.LittleEndian.AppendUint32(entry, uint32(count))
	entry = append(append(entry, 0, 0, 0, 0), parentRow[:rowHeader]...)
	for values := parentRow[rowHeader:]; len(values) > 0; {
		at, _, rest := nextValue(values)
		if at < len(parent.columns) && (parent.columns[at].role != "" || parent.columns[at] == parent.order) {
			entry = append(entry, values[:len(values)-len(rest)]...)
		}
		values = rest
	}
	binary.LittleEndian.PutUint32(entry[entryHeader:], uint32(len(entry)-entryHeader-4))
	return append(entry, rows...)
}

func nextRow(rows []byte) (row, rest []byte) {
	end := 4 + binary.LittleEndian.Uint32(rows)
	return rows[4:end], rows[end:]
}

// arrays reads a child's runs, as merge.Arrays.
type arrays struct {
	rows
	parent  *rows
	refused *merge.Refused
	// winners, unless nil, are the only records whose elements are rows.
	winners []merge.Seq
	// highest, unless nil, bounds the keys that the warehouse knows. It is empty if that knows none.
	highest []byte
}

func (a *arrays) Without(refused *merge.Refused) { a.refused = refused }

func (a *arrays) Only(winners []merge.Seq) { a.winners = append([]merge.Seq{}, winners...) }

func (a *arrays) NewAbove(highest []byte) { a.highest = append([]byte{}, highest...) }

func (a *arrays) isNew(sortKey []byte) bool {
	return a.highest != nil && (len(a.highest) == 0 || bytes.Compare(sortKey[:min(len(sortKey), len(a.highest))], a.highest) > 0)
}

func (a *arrays) Pruned() bool {
	return a.parent.ordered() && a.parent.grouped() && !a.parent.target.YieldsTies()
}

// entry is one record's.
type entry struct {
	seq  merge.Seq
	sets bool
	// unrivalled says that it is the newest of a new key, and has the array.
	unrivalled bool
	// first numbers its first element among all of the child's.
	first            int64
	parent, elements []byte
}

// entries leaves out the records that are refused or, where it can tell, have no effect on the child.
type entries struct {
	arrays *arrays
	reader *spool.Reader
	pruned bool
	// elements counts those of all entries so far, so that an element's number doesn't depend on what is left out.
	elements int64
	// The rest is about the current key.
	key            []byte
	seen, finished bool
}

func (a *arrays) entries() *entries {
	return &entries{arrays: a, reader: spool.NewReader(a.disk, a.target.Runs), pruned: a.Pruned()}
}

// next says false at the end.
func (all *entries) next() (_ entry, ok bool, _ error) {
	a, table := all.arrays, &all.arrays.parent.target.Table
	for {
		sortKey, data, err := all.reader.Next()
		if errors.Is(err, io.EOF) {
			return entry{}, false, nil
		} else if err != nil {
			return entry{}, false, err
		}
		place := placeOf(sortKey, newestFirst(table))
		file := a.batch.Files[place.File()]
		e := entry{seq: merge.NewSeq(file.Place, place.Record()), sets: data[0] == 1, first: all.elements}
		all.elements += int64(binary.LittleEndian.Uint32(data[1:]))
		if file.SetAside != "" {
			continue
		}
		e.parent, e.elements = nextRow(data[entryHeader:])
		if _, keySize := readHeader(e.parent); !bytes.Equal(sortKey[:keySize], all.key) {
			all.key, all.seen, all.finished = append(all.key[:0], sortKey[:keySize]...), false, false
		}
		isSnapshot := table.Mode == config.Snapshot
		if a.refused.Has(e.seq) {
			all.finished = all.finished || isSnapshot // whose key keeps its row
			continue
		}
		if (all.pruned || isSnapshot) && (all.finished || all.seen && !e.sets) {
			continue
		}
		e.unrivalled = e.sets && !all.seen && a.isNew(sortKey)
		all.seen, all.finished = true, e.sets || table.Mode == config.Insert
		return e, true, nil
	}
}

// Open gives the elements. Each has a Seq of its own, so that the warehouse can refuse it.
func (a *arrays) Open(_ bool, refused *merge.Refused) merge.Cursor {
	row := merge.Row{Values: make([][]byte, len(a.target.Carried)), Has: make([]byte, a.target.Groups)}
	return &elementCursor{entries: a.entries(), values: cursor{target: a.target, refused: refused, row: row}}
}

func (a *arrays) Holders(elements *merge.Refused, refuse func(merge.Seq, *merge.Refusal)) error {
	for all := a.entries(); ; {
		e, ok, err := all.next()
		if !ok {
			return err
		}
		for index, rest := 0, e.elements; len(rest) > 0; index++ {
			_, rest = nextRow(rest)
			if why := elements.Why(merge.NewSeq(e.seq.File(), e.first+int64(index))); why != nil {
				refuse(e.seq, &merge.Refusal{
					Columns: []string{elementPath(a.target.Parent.Path, index, strings.Join(why.Columns, ", "))},
					Reason:  why.Reason, Detail: why.Detail, MissingParent: why.MissingParent, Unlimited: why.Unlimited,
				})
				break
			}
		}
	}
}

// elementCursor reads the elements of the winning records.
type elementCursor struct {
	entries *entries
	// values fills the row.
	values  cursor
	current entry
}

func (*elementCursor) Settled() bool     { return true }
func (*elementCursor) Superseded() int64 { return 0 }

func (c *elementCursor) Next() (*merge.Row, error) {
	for {
		if len(c.current.elements) == 0 {
			if ok, err := c.advance(); !ok {
				return nil, err
			}
			continue
		}
		var data []byte
		data, c.current.elements = nextRow(c.current.elements)
		row := &c.values.row
		row.Seq = merge.NewSeq(c.current.seq.File(), c.current.first)
		c.current.first++
		if !c.values.refused.Has(row.Seq) {
			c.values.unpack(data)
			return row, nil
		}
	}
}

func (c *elementCursor) advance() (ok bool, err error) {
	c.current, ok, err = c.entries.next()
	if winners := c.entries.arrays.winners; winners != nil && !c.current.unrivalled {
		if _, won := slices.BinarySearch(winners, c.current.seq); !won {
			c.current.elements = nil
		}
	}
	return ok, err
}

// Records gives a row for each record, with the columns of its key and version.
func (a *arrays) Records(carried []merge.Carried) merge.Rows {
	places := make([]int, len(a.parent.target.Columns))
	for i, column := range a.parent.target.Columns {
		places[i] = slices.IndexFunc(carried, func(c merge.Carried) bool { return c.Name == column.Name })
	}
	return &records{arrays: a, places: places, width: len(carried)}
}

// records reads the parent's side of the entries, as merge.Rows.
type records struct {
	arrays *arrays
	// places gives, for each of the parent's columns, its place in a row, or -1.
	places []int
	width  int
}

func (r *records) OnePerKey() bool { return false }
func (r *records) Size() int64     { return r.arrays.Size() }

func (r *records) Open(_ bool, refused *merge.Refused) merge.Cursor {
	return &recordCursor{entries: r.arrays.entries(), places: r.places, refused: refused, row: merge.Row{Values: make([][]byte, r.width), Has: []byte{'0'}}}
}

type recordCursor struct {
	entries *entries
	places  []int
	refused *merge.Refused
	row     merge.Row
}

func (*recordCursor) Settled() bool     { return false }
func (*recordCursor) Superseded() int64 { return 0 }

func (c *recordCursor) Next() (*merge.Row, error) {
	e, ok, err := c.entries.next()
	for ok && (e.unrivalled || c.refused.Has(e.seq)) {
		e, ok, err = c.entries.next()
	}
	if !ok {
		return nil, err
	}
	c.row.Seq, c.row.Has[0] = e.seq, '0'
	if e.sets {
		c.row.Has[0] = '1'
	}
	for values := e.parent[rowHeader:]; len(values) > 0; {
		var column int
		var value []byte
		column, value, values = nextValue(values)
		if at := c.places[column]; at >= 0 {
			c.row.Values[at] = value
		}
	}
	return &c.row, nil
}
