package warehouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// move takes a ledger, which is named after its table, to that table's new name.
type move struct {
	// from has the ledger's state, and its names but not the table's.
	from *View
	to   config.TableName
	// successor is the table that now has the old name, if it has no ledger of its own. With rows it is
	// taken for a deep copy, and inherits: the ledger is then copied, not moved.
	successor catalog.Relation
	inherits  bool
	// copyID, unless empty, is that of a copy of the ledger's table, which is what now has the name to.
	copyID string
}

// census is one look at the ledgers of a database. It changes nothing.
type census struct {
	warehouse *Warehouse
	tables    []ownTable
}

// ownTable is a table in Penstock's schema that the user may read.
type ownTable struct{ name, id, comment string }

func (w *Warehouse) takeCensus(ctx context.Context) (*census, error) {
	rows, err := w.Session.Query(ctx, fmt.Sprintf(`SELECT relname, c.oid, obj_description(c.oid, 'pg_class') FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE nspname = '%s' AND relkind = 'r' AND has_table_privilege(c.oid, 'SELECT') ORDER BY c.oid`, catalog.Schema))
	c := &census{warehouse: w}
	for _, row := range rows {
		c.tables = append(c.tables, ownTable{name: row[0], id: row[1], comment: row[2]})
	}
	return c, err
}

// idOf is empty for a table that is missing.
func (c *census) idOf(name config.TableName) string {
	if at := slices.IndexFunc(c.tables, func(t ownTable) bool { return t.name == name.Table }); at >= 0 {
		return c.tables[at].id
	}
	return ""
}

// read gives a feed's state, or nil if it has none whose ids are from this database.
func (c *census) read(ctx context.Context, feed catalog.Feed) (*View, error) {
	view := &View{Feed: feed, stateID: c.idOf(feed.State)}
	if view.stateID == "" || c.idOf(feed.Ledger) == "" {
		return nil, nil
	}
	if err := c.warehouse.readState(ctx, view); err != nil {
		return nil, err
	}
	age, err := c.warehouse.readLedgerAge(ctx, view)
	if err != nil || age.restored || view.State.TableID == "" {
		return nil, err
	}
	return view, nil
}

// ledgerOf finds the ledger of the table with an id, whatever it is named after, or nil.
func (c *census) ledgerOf(ctx context.Context, tableID string) (*View, error) {
	for _, table := range c.tables {
		feed, isState := catalog.FeedWithState(table.name)
		if !isState || table.comment != "" && table.comment != label(tableID) {
			continue
		}
		if view, err := c.read(ctx, feed); err != nil || view != nil && view.State.TableID == tableID {
			return view, err
		}
	}
	return nil, nil
}

// tablesWhere lists the names and ids of the users' tables that meet a condition on pg_class.
func (w *Warehouse) tablesWhere(ctx context.Context, condition string) (tables []catalog.Relation, _ error) {
	rows, err := w.Session.Query(ctx, "SELECT nspname, relname, c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace\n"+
		"WHERE relkind IN ('r', 'p', 'f') AND "+condition)
	for _, row := range rows {
		tables = append(tables, catalog.Relation{Name: config.TableName{Schema: row[0], Table: row[1]}, ID: row[2]})
	}
	return tables, err
}

// namesakes finds the table, and the history, that now have the name that a ledger is named after.
func (w *Warehouse) namesakes(ctx context.Context, feed catalog.Feed) (table, history catalog.Relation, _ error) {
	candidates, err := w.tablesWhere(ctx, "relname LIKE "+w.Driver.Literal(strings.ReplaceAll(feed.NamePrefix(), `\`, "_")+"%"))
	for _, candidate := range candidates {
		owner, isHistory := strings.CutSuffix(candidate.Name.Table, catalog.HistorySuffix)
		if catalog.FeedOf(candidate.Name).State == feed.State {
			table = candidate
		} else if isHistory && catalog.FeedOf(config.TableName{Schema: candidate.Name.Schema, Table: owner}).State == feed.State {
			history = candidate
		}
	}
	return table, history, err
}

// findMoves lists what it takes for a table's name to have the right ledger: the table's own comes
// in, and any ledger that is in the way goes to where its table is now.
func (w *Warehouse) findMoves(ctx context.Context, table *catalog.Table) (moves []move, _ error) {
	c, err := w.takeCensus(ctx)
	if err != nil {
		return nil, err
	}
	if table.Exists() {
		own, err := c.ledgerOf(ctx, table.ID)
		if err != nil || own != nil && own.Feed.State == catalog.FeedOf(table.Name).State {
			return nil, err
		}
		if own != nil {
			moves = append(moves, move{from: own, to: table.Name})
		}
	}
	for name := table.Name; !leaves(moves, catalog.FeedOf(name)); name = moves[len(moves)-1].to {
		occupant, err := c.read(ctx, catalog.FeedOf(name))
		if err != nil {
			return nil, err
		}
		if occupant == nil {
			break
		}
		now, err := w.tablesWhere(ctx, "CAST(c.oid AS bigint) = "+w.Driver.Literal(occupant.State.TableID))
		if err != nil {
			return nil, err
		}
		if len(now) == 0 || now[0].Name == name {
			break
		}
		moves = append(moves, move{from: occupant, to: now[0].Name})
	}
	for i := range moves {
		if err := c.findSuccessor(ctx, &moves[i]); err != nil {
			return nil, err
		}
	}
	if len(moves) == 0 && table.Exists() {
		return c.findOriginal(ctx, table.Relation)
	}
	return moves, nil
}

func leaves(moves []move, feed catalog.Feed) bool {
	return slices.ContainsFunc(moves, func(m move) bool { return m.from.Feed.State == feed.State })
}

func (c *census) findSuccessor(ctx context.Context, m *move) error {
	table, _, err := c.warehouse.namesakes(ctx, m.from.Feed)
	if err != nil || !table.Exists() {
		return err
	}
	if own, err := c.ledgerOf(ctx, table.ID); err != nil || own != nil {
		return err
	}
	m.successor = table
	m.inherits, err = c.warehouse.HasValues(ctx, table.Name, "")
	return err
}

// follow gives the view as it will be once each ledger is with its table again.
func (w *Warehouse) follow(ctx context.Context, view *View) (*View, error) {
	if view.State.TableID == view.Table().ID && view.hasCurrentIDs() {
		return view, nil
	}
	moves, err := w.findMoves(ctx, view.Table())
	if err != nil || len(moves) == 0 {
		return view, err
	}
	switch first := moves[0]; {
	case first.to == view.Feed.Name: // its own ledger still has another name
		view = w.newView(view.targetNames())
		view.Feed.State, view.Feed.Ledger = first.from.Feed.State, first.from.Feed.Ledger
		view.Table().Deleted.Name, view.Table().Patches.Name = view.Feed.Deleted(), view.Feed.Patches()
		err = w.describe(ctx, view)
	case !first.inherits: // the ledger of this name leaves, and none takes its place
		view = w.newView(view.targetNames())
		_, err = w.Driver.Describe(ctx, w.Session, view.Feed, view.Targets)
		view.Table().Deleted, view.Table().Patches = catalog.Relation{Name: view.Feed.Deleted()}, catalog.Relation{Name: view.Feed.Patches()}
	}
	view.moves = moves
	return view, err
}
