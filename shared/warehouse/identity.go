package warehouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// A state knows its table by the catalog's id, which a rename keeps. A dump and restore gives every
// table a new id, perhaps one that another had. So the state also holds its own table's id, as Home:
// once that is wrong, none of its ids means anything.

// home is what a view's state should hold as Home.
func (v *View) home() string { return v.stateID + "@" + v.server }

// ledgerAge is what the order of ids tells of a ledger.
type ledgerAge struct {
	// restored says that the ids in its state are from another database.
	restored bool
	// firstIndex is the lowest id among the ledger's indexes, or 0.
	firstIndex int64
}

func (w *Warehouse) readLedgerAge(ctx context.Context, view *View) (age ledgerAge, _ error) {
	if view.State.Home == view.home() {
		return age, nil
	}
	rows, err := w.Session.Query(ctx, fmt.Sprintf(`SELECT c.oid, i.indexrelid FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN pg_index i ON i.indrelid = c.oid
WHERE nspname = '%s' AND relname = %s ORDER BY 2`, catalog.Schema, w.Driver.Literal(view.Feed.Ledger.Table)))
	if err != nil || len(rows) == 0 {
		return age, err
	}
	// A state of the first release has no Home. That release made the state's table before the
	// ledger's, and a restore makes them in the order of their names.
	age.restored = view.State.Home != "" || session.Number(rows[0][0]) < session.Number(view.stateID)
	age.firstIndex = session.Number(rows[0][1])
	return age, nil
}

// isRecreated says whether the table that the ledger is about is gone, with its rows. A table that
// was deep-copied has a new id too, but still has rows. One that was restored with its ledger may have none.
func (w *Warehouse) isRecreated(ctx context.Context, view *View) (bool, error) {
	table, knownID := view.Table(), view.State.TableID
	if knownID == "" || knownID == table.ID {
		return false, nil
	}
	if !table.Exists() {
		return true, nil
	}
	if hasRows, err := w.HasValues(ctx, table.Name, ""); err != nil || hasRows {
		return false, err
	}
	age, err := w.readLedgerAge(ctx, view)
	// A restore makes all the tables before any index, so a table with a higher id came later.
	madeSince := age.firstIndex > 0 && session.Number(table.ID) > age.firstIndex
	return !age.restored || madeSince, err
}

// label is the comment on a state's table. It lets one query of the catalog find a table's ledger,
// where reading every state would wait for every other feed's lock.
func label(tableID string) string {
	if tableID == "" {
		return "Penstock's state of a table that is yet to be loaded"
	}
	return labelPrefix + tableID
}

const labelPrefix = "Penstock's state of the table with the OID "

func (w *Warehouse) relabel(feed catalog.Feed, tableID string) string {
	return fmt.Sprintf("COMMENT ON TABLE %s IS %s", catalog.Qualified(feed.State), w.Driver.Literal(label(tableID)))
}

// relabelIfOwned is for a state whose table has a new id. A user who was only granted the ledger can still load.
func (w *Warehouse) relabelIfOwned(ctx context.Context, view *View, tableID string) ([]string, error) {
	rows, err := w.Session.Query(ctx, fmt.Sprintf("SELECT 1 FROM pg_class c WHERE c.oid = %s AND %s", view.stateID, w.Driver.Privileges().OwnsTable))
	if len(rows) == 0 {
		return nil, err
	}
	return []string{w.relabel(view.Feed, tableID)}, nil
}

// hasCurrentIDs says whether the state's ids are those of today's database, or are about to be forgotten.
func (v *View) hasCurrentIDs() bool {
	return v.State.TableID == "" || v.Afresh || v.State.TableID == v.Table().ID && v.State.Home == v.home()
}

// renewIDs has a state take up the tables that have its names, after a restore or a deep copy.
// That is a commit of its own, since the tables may be renamed before they next have a file.
func (w *Warehouse) renewIDs(ctx context.Context, seen *View, keepsHistory bool) error {
	defer w.Session.Rollback(ctx)
	view, err := w.lock(ctx, seen)
	if err != nil || view.hasCurrentIDs() {
		return err
	}
	state, table := view.State, view.Table()
	state.Home, state.TableID, state.HistoryID, state.Columns = view.home(), table.ID, "", nil
	if keepsHistory {
		state.HistoryID = table.History.ID
	}
	comment, err := w.relabelIfOwned(ctx, view, table.ID)
	if err != nil {
		return err
	}
	return w.Session.Do(ctx, slices.Concat(w.writeState(view.Feed, view.stateRows, state), comment, []string{"COMMIT"})...)
}
