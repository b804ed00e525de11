package merge

import (
	"bytes"
	"context"
	"errors"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// maxMissing bounds the keys that are held in memory. With more, the warehouse finds them.
const maxMissing = 1_000_000

var errIncomparable = errors.New("the rows must be compared by the warehouse")

// comparison walks the stored rows and the records side by side, both in order of their keys.
type comparison struct {
	// stored counts the rows that aren't flagged, and missing has the keys of those that no record has.
	stored    int64
	missing   []Key
	unchanged int64

	set        *setRows
	records    *setCursor
	refused    *Refused
	keyColumns []catalog.Column
	// skips says that an unchanged record needn't be sent.
	skips  bool
	prints fingerprinter
	// places are those of the compared columns among the carried, and values the record's in them.
	places []int
	values [][]byte

	// record is the current one. matches counts its key's rows so far, and differs says that one of them does.
	record  *Row
	matches int
	differs bool
	// key is the sort key of the last stored row.
	key, spare []byte
}

// compare narrows the set to the records that may differ. It returns nil if it leaves all of that to the warehouse.
func (r *Run) compare(ctx context.Context, set *setRows) (*comparison, error) {
	reader, ok := r.scopeReader()
	if !ok {
		return nil, nil
	}
	c := &comparison{
		set: set, records: set.openAll(), refused: r.Refusals.Refused, keyColumns: r.keyColumns(),
		skips:  len(r.Table.Checks) == 0 && !r.SharesStaged(), // the user's SQL is to see every record
		prints: fingerprinter{columns: r.comparedColumns()},
	}
	for _, column := range c.prints.columns {
		c.places, c.values = append(c.places, r.CarriedAt(column.Name)), append(c.values, nil)
	}
	err := r.Steps.Time(string(Compare), func() (int64, error) {
		err := c.advance()
		if err == nil {
			err = r.eachStored(ctx, reader, c.take)
		}
		for err == nil && c.record != nil {
			err = c.advance()
		}
		if errors.Is(err, errIncomparable) {
			ok, err = false, nil
		}
		return c.stored, err
	})
	if err != nil || !ok {
		return nil, err
	}
	set.narrowed, set.unchanged, set.repeats = c.skips, c.unchanged, c.records.repeats
	return c, nil
}

// advance settles the current record, and reads the next.
func (c *comparison) advance() (err error) {
	switch {
	case c.record == nil || !c.skips:
	case c.matches > 0 && !c.differs && !c.refused.Has(c.record.Seq):
		c.unchanged++
	default:
		if err := c.set.keep(c.record); err != nil {
			return err
		}
	}
	c.matches, c.differs = 0, false
	c.record, err = c.records.Next()
	return err
}

func (c *comparison) take(row storedRow) error {
	c.spare = c.spare[:0]
	for i, value := range row.key() {
		c.spare = coltype.AppendSortKey(c.spare, c.keyColumns[i].Type, value)
	}
	// A database that isn't in UTF-8 may order text otherwise.
	if bytes.Compare(c.spare, c.key) < 0 || len(c.missing) > maxMissing {
		return errIncomparable
	}
	c.key, c.spare = c.spare, c.key
	for c.record != nil && bytes.Compare(c.records.key, c.key) < 0 {
		if err := c.advance(); err != nil {
			return err
		}
	}
	if !row.flagged() {
		c.stored++
	}
	if c.record != nil && bytes.Equal(c.records.key, c.key) {
		for i, at := range c.places {
			c.values[i] = c.record.Values[at]
		}
		c.matches++
		c.differs = c.differs || row.flagged() || row.fingerprint() != c.prints.of(c.values)
	} else if !row.flagged() {
		c.missing = append(c.missing, row.key().clone())
	}
	return nil
}
