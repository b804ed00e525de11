package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// idCursor notes the highest id that its rows bring for each column with a sequence.
type idCursor struct {
	merge.Cursor
	// columns are places in Carried, and highest goes with them.
	columns []int
	highest []int64
	rows    int64
}

// openNotingIDs opens the rows that may have an effect.
func (m *merger) openNotingIDs() *idCursor {
	columns := m.sequenced()
	m.ids = &idCursor{Cursor: m.Rows.Open(m.needsAll(), m.Refusals.Refused), columns: columns, highest: make([]int64, len(columns))}
	return m.ids
}

func (c *idCursor) Next() (*merge.Row, error) {
	row, err := c.Cursor.Next()
	if row == nil {
		return nil, err
	}
	c.rows++
	for i, at := range c.columns {
		if row.Values[at] != nil && !row.Delete {
			c.highest[i] = max(c.highest[i], coltype.IntegerOf(row.Values[at]))
		}
	}
	return row, nil
}

// sequenced gives the places of the carried columns that have a sequence, and ids in the batch.
func (m *merger) sequenced() (places []int) {
	for at, column := range m.Carried {
		if column.Sequence != "" && column.Highest > 0 {
			places = append(places, at)
		}
	}
	return places
}

// Finish moves each sequence past the ids that were written. No rollback undoes that, so it comes last.
func (m *merger) Finish() (statements []string) {
	if m.ids == nil {
		return nil
	}
	for i, at := range m.ids.columns {
		column, highest := m.Carried[at], strconv.FormatInt(m.ids.highest[i], 10)
		if m.Outcome.Applied != m.ids.rows { // the highest may not be among those applied
			highest = fmt.Sprintf("(SELECT MAX(%[1]s) FROM %[2]s WHERE %[1]s <= %[3]s)", catalog.Quote(column.Name), m.Target(), highest)
		}
		statements = append(statements, "SELECT setval(seqrelid, LEAST(highest, seqmax)) FROM "+m.lagging(column, highest))
	}
	return statements
}

// lagging is what follows FROM to give a column's sequence, if it has yet to pass an id.
func (m *merger) lagging(column merge.Carried, id string) string {
	return fmt.Sprintf("pg_sequence, (SELECT %s AS highest) _s\n"+
		"WHERE seqrelid = %s::regclass AND seqincrement > 0 AND highest > COALESCE(pg_sequence_last_value(seqrelid), seqstart - 1)",
		id, m.Dialect.Literal(column.Sequence))
}

// clearWayForNewIDs is for a batch in which only some records bring an id. The others must be given higher
// ones, so it first finds which ids the table takes, by writing those records and undoing that.
func (m *merger) clearWayForNewIDs(ctx context.Context) error {
	var columns []int
	for _, at := range m.sequenced() {
		if column := m.Carried[at]; column.Group != merge.Everywhere {
			lags, err := m.Count(ctx, m.lagging(column, strconv.FormatInt(column.Highest, 10)))
			if err != nil {
				return err
			}
			if lags > 0 {
				columns = append(columns, at)
			}
		}
	}
	if len(columns) == 0 {
		return nil
	}
	all, restoreRefusals := m.Rows, m.Refusals.Mark()
	defer func() { m.Rows = all }()
	m.Rows = rowsWithIDs{Rows: all, columns: columns}
	err := m.write(ctx)
	if err == nil {
		err = m.Session.Do(ctx, m.Finish()...)
	}
	if err != nil && m.refusal(err) == nil { // a refusal is for the whole batch to judge
		return err
	}
	restoreRefusals()
	return m.restart(ctx)
}

// rowsWithIDs are the rows that have a value in any of some columns.
type rowsWithIDs struct {
	merge.Rows
	columns []int
}

func (r rowsWithIDs) Open(all bool, refused *merge.Refused) merge.Cursor {
	return withIDsCursor{Cursor: r.Rows.Open(all, refused), columns: r.columns}
}

type withIDsCursor struct {
	merge.Cursor
	columns []int
}

func (c withIDsCursor) Next() (*merge.Row, error) {
	for {
		row, err := c.Cursor.Next()
		if row == nil || slices.ContainsFunc(c.columns, func(at int) bool { return row.Values[at] != nil }) {
			return row, err
		}
	}
}
