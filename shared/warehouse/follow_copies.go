package warehouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// A copy of a table has its rows but not its id, so nothing in the catalog ties it to the table's ledger.

// formerLabel is the comment on a ledger that has left a feed's name.
func formerLabel(feed catalog.Feed) string {
	return "Penstock's ledger, once named " + feed.Ledger.Table
}

// formerLedger finds the ledger that last left a feed's name, or nil. Its table doesn't exist if it has been dropped.
func (c *census) formerLedger(ctx context.Context, feed catalog.Feed) (_ *View, table catalog.Relation, _ error) {
	for _, own := range slices.Backward(c.tables) {
		if own.comment != formerLabel(feed) {
			continue
		}
		former, _ := catalog.FeedWithState(strings.TrimSuffix(own.name, "_ledger") + "_state")
		view, err := c.read(ctx, former)
		if err != nil || view == nil {
			return nil, table, err
		}
		tables, err := c.warehouse.tablesWhere(ctx, "CAST(c.oid AS bigint) = "+c.warehouse.Driver.Literal(view.State.TableID))
		if len(tables) > 0 {
			table = tables[0]
		}
		return view, table, err
	}
	return nil, table, nil
}

// findOriginal is for a table that was renamed, and then copied back to its old name. The copy gets the
// ledger if the original is gone, and a copy of it if both have as many rows.
func (c *census) findOriginal(ctx context.Context, table catalog.Relation) ([]move, error) {
	w, feed := c.warehouse, catalog.FeedOf(table.Name)
	if c.idOf(feed.State) != "" {
		return nil, nil
	}
	from, original, err := c.formerLedger(ctx, feed)
	if err != nil || from == nil {
		return nil, err
	}
	rows, err := w.countRows(ctx, table)
	if err != nil || rows == 0 {
		return nil, err
	}
	m := move{from: from, to: table.Name, copyID: table.ID}
	if !original.Exists() {
		err := c.findSuccessor(ctx, &m)
		return []move{m}, err
	}
	if theirs, err := w.countRows(ctx, original); err != nil || theirs != rows {
		return nil, err
	}
	m.successor, m.inherits = original, true
	return []move{m}, nil
}

func (w *Warehouse) countRows(ctx context.Context, table catalog.Relation) (int64, error) {
	rows, err := w.Session.Query(ctx, "SELECT COUNT(*) FROM "+catalog.Qualified(table.Name))
	if err != nil {
		return 0, err
	}
	return session.Number(rows[0][0]), nil
}

// CheckNotCopied stops the first append to a table that seems to be a copy of one which has loaded some of the files.
// That is one which had its name, or one that is gone and had as many rows.
func (w *Warehouse) CheckNotCopied(ctx context.Context, view *View, urls []string) error {
	table := view.Table().Relation
	if view.HeadBatch != "" || !table.Exists() || w.shadow != "" {
		return nil
	}
	c, err := w.takeCensus(ctx)
	if err != nil {
		return err
	}
	suspects, err := c.orphans(ctx)
	if err != nil {
		return err
	}
	former, original, err := c.formerLedger(ctx, view.Feed)
	if err != nil {
		return err
	}
	if original.Exists() {
		suspects = append(suspects, former)
	}
	for _, other := range suspects {
		entries, err := w.Entries(ctx, other, urls)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			continue
		}
		rows, err := w.countRows(ctx, table)
		if session.Code(err) == "42501" || err == nil && rows == 0 { // appending needs no right to read the table
			return nil
		} else if err != nil {
			return err
		}
		if other == former {
			return Misconfigured("%[1]s has rows, and its files were loaded into %[2]s, which had its name and has another number of rows, so they may be "+
				"appended twice: copy %[2]s again while nothing loads it, or empty %[1]s to load all the files afresh", table.Name, original.Name)
		}
		if err := w.checkCount(ctx, table, rows, other.Feed); err != nil {
			return err
		}
	}
	return nil
}

func (w *Warehouse) checkCount(ctx context.Context, table catalog.Relation, rows int64, dropped catalog.Feed) error {
	ledger := catalog.Qualified(dropped.Ledger)
	loaded, err := w.Session.Query(ctx, fmt.Sprintf("SELECT SUM(records - rejected) FROM %s WHERE status IN ('%s', '%s')", ledger, Loaded, Partial))
	if err != nil || session.Number(loaded[0][0]) != rows {
		return err
	}
	return Misconfigured("%s seems to be a copy of a dropped table that has loaded these files, so they would be appended twice: give it that table's name "+
		"for one load, and then rename it. If it is no copy, run: DROP TABLE %s, %s", table.Name, ledger, catalog.Qualified(dropped.State))
}

// orphans are the ledgers whose tables have been dropped. Their comments tell, so that no other feed's lock is waited for.
func (c *census) orphans(ctx context.Context) (views []*View, _ error) {
	states, ids := map[string]string{}, []string{}
	for _, own := range c.tables {
		if id, ok := strings.CutPrefix(own.comment, labelPrefix); ok {
			states[own.name], ids = id, append(ids, c.warehouse.Driver.Literal(id))
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	present, err := c.warehouse.tablesWhere(ctx, "CAST(c.oid AS bigint) IN ("+strings.Join(ids, ", ")+")")
	if err != nil {
		return nil, err
	}
	for name, id := range states {
		if slices.ContainsFunc(present, func(table catalog.Relation) bool { return table.ID == id }) {
			continue
		}
		feed, _ := catalog.FeedWithState(name)
		view, err := c.read(ctx, feed)
		if err != nil {
			return nil, unlessMoved(err)
		}
		if view != nil {
			views = append(views, view)
		}
	}
	return views, nil
}
