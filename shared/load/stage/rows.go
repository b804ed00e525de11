package stage

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/spool"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// rows reads a target's spooled rows, as merge.Rows.
type rows struct {
	batch  *Batch
	target *Target
	disk   *scratch.Space
}

// ordered says whether rows are spooled in the order that the warehouse gives their versions.
func (r *rows) ordered() bool {
	return !slices.ContainsFunc(r.target.Table.Version, func(name string) bool { return !r.target.Column(name).ByteOrder })
}

// grouped says whether all the rows of what the warehouse takes for one key are spooled together.
func (r *rows) grouped() bool {
	return !slices.ContainsFunc(r.target.Table.Key, func(name string) bool { return !r.target.Column(name).ByteEqual })
}

func (r *rows) OnePerKey() bool {
	t := r.target
	return r.ordered() && r.grouped() && (t.Table.Mode == config.Insert || t.Groups == 0 && !t.Deletes)
}

func (r *rows) Size() (size int64) {
	for _, run := range r.target.Runs {
		size += run.Size
	}
	return size
}

func (r *rows) Open(all bool, refused *merge.Refused) merge.Cursor {
	return r.open(all, refused)
}

func (r *rows) open(all bool, refused *merge.Refused) *cursor {
	c := newCursor(r.target, r.batch.Files, spool.NewReader(r.disk, r.target.Runs).Next)
	c.refused, c.prunes, c.settled = refused, !all && r.ordered(), r.grouped()
	return c
}

func newCursor(t *Target, files []*Result, read func() (sortKey, row []byte, _ error)) *cursor {
	return &cursor{
		target: t, files: files, read: read, keyed: t.Keyed(), newestFirst: newestFirst(&t.Table), settled: true,
		row:     merge.Row{Values: make([][]byte, len(t.Carried)), Has: make([]byte, t.Groups)},
		covered: make([]byte, t.Groups),
	}
}

// cursor leaves out the rows that a later one of their key makes pointless. The warehouse would come
// to the same, but each row that it isn't sent is time saved.
type cursor struct {
	target  *Target
	files   []*Result
	read    func() (sortKey, row []byte, _ error)
	refused *merge.Refused
	row     merge.Row

	keyed, newestFirst, prunes, settled bool
	superseded                          int64

	// The rest is about the rows of the current key so far.
	key              []byte
	records, deletes int
	// covered marks the groups of columns that some record has had.
	covered []byte
	// finished is set once no further row of the key can matter.
	finished bool
}

func (c *cursor) Settled() bool { return c.settled }

func (c *cursor) Superseded() int64 { return c.superseded }

func (c *cursor) Next() (*merge.Row, error) {
	for {
		sortKey, data, err := c.read()
		if errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		place := placeOf(sortKey, c.newestFirst)
		file := c.files[place.File()]
		c.row.Seq = merge.NewSeq(file.Place, place.Record())
		if file.SetAside != "" || c.refused.Has(c.row.Seq) {
			continue
		}
		isDelete, keySize := readHeader(data)
		c.row.Delete = isDelete
		if !c.keyed {
			c.unpack(data)
			return &c.row, nil
		}
		if key := sortKey[:keySize]; !bytes.Equal(key, c.key) {
			c.key, c.records, c.deletes, c.finished = append(c.key[:0], key...), 0, 0, false
			clear(c.covered)
		}
		if c.finished {
			c.superseded++
			continue
		}
		c.unpack(data)
		if !c.prunes || c.matters() {
			c.count()
			return &c.row, nil
		}
		c.superseded++
	}
}

func (c *cursor) unpack(data []byte) {
	clear(c.row.Values)
	for i := range c.row.Has {
		c.row.Has[i] = '0'
	}
	for values := data[rowHeader:]; len(values) > 0; {
		var column int
		var value []byte
		column, value, values = nextValue(values)
		at := c.target.CarriedPlaces[column]
		if column >= len(c.target.Columns) { // a nulled object
			c.row.Has[at] = '1'
			continue
		}
		c.row.Values[at] = value
		if len(c.row.Has) > 0 && c.target.Carried[at].Group != merge.Everywhere {
			c.row.Has[c.target.Carried[at].Group] = '1'
		}
	}
}

// matters says whether the row adds anything to the newer ones of its key.
func (c *cursor) matters() bool {
	switch {
	case !c.newestFirst:
		c.finished = true
		return true
	case c.row.Delete && c.target.Table.SoftDelete != "":
		return c.records+c.deletes == 0
	case c.row.Delete: // even under a whole record, it resets the columns that no record has
		c.finished = true
		return true
	}
	adds := c.records == 0
	for group, has := range c.row.Has {
		if has == '1' && c.covered[group] == 0 {
			adds, c.covered[group] = true, 1
		}
	}
	c.finished = len(c.covered) == 0 && !c.target.Deletes
	return adds
}

func (c *cursor) count() {
	if c.row.Delete {
		c.deletes++
	} else {
		c.records++
	}
	if c.records > 1 || c.records+c.deletes > 1 && !c.prunes {
		c.settled = false
	}
}
