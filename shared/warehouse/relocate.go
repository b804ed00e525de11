package warehouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// relocation is the one transaction that carries out a view's moves. Names can be swapped, so each
// table first leaves for a name of its own, and only then arrives at its new one.
type relocation struct {
	warehouse *Warehouse
	census    *census
	moves     []move

	leaving, arriving []string
	// tables are those that are renamed or dropped, quoted.
	tables  []string
	changes []string
}

func (w *Warehouse) relocate(ctx context.Context, view *View, keepsHistory bool) (changes []string, err error) {
	defer w.Session.Rollback(ctx)
	err = w.patiently(ctx, func() error {
		r := &relocation{warehouse: w, moves: view.moves}
		if err := r.lock(ctx); err != nil {
			return err
		}
		var saving []string
		for _, m := range r.moves {
			r.planLedger(m)
			saving = append(saving, r.planChildren(m)...)
		}
		if err := r.planHistories(ctx, view.Feed.Name, keepsHistory); err != nil {
			return err
		}
		err := w.altering(ctx, r.tables, func() error { return w.Session.Do(ctx, slices.Concat(r.leaving, r.arriving, saving)...) })
		if err != nil {
			return err
		}
		for _, m := range r.moves {
			if err := r.finishCopy(ctx, m); err != nil {
				return err
			}
		}
		changes = r.changes
		return w.Session.Do(ctx, "COMMIT")
	})
	return changes, unlessMoved(err)
}

// lock takes the lock of each ledger that leaves, and makes sure that no other loader has moved it.
func (r *relocation) lock(ctx context.Context) (err error) {
	w := r.warehouse
	statements := w.Driver.Begin(ctx, r.moves[0].from.Feed)
	for _, m := range r.moves[1:] {
		statements = append(statements, "LOCK TABLE "+catalog.Qualified(m.from.Feed.State))
	}
	if err := w.Session.Do(ctx, statements...); err != nil {
		return err
	}
	if r.census, err = w.takeCensus(ctx); err != nil {
		return err
	}
	for i, m := range r.moves {
		now, err := r.census.read(ctx, m.from.Feed)
		if err != nil {
			return err
		}
		if now == nil || now.stateID != m.from.stateID || now.State.TableID != m.from.State.TableID {
			return ErrChanged
		}
		r.moves[i].from = now
	}
	return nil
}

func (r *relocation) planLedger(m move) {
	from, to := m.from.Feed, catalog.FeedOf(m.to)
	for _, pair := range [][2]config.TableName{{from.State, to.State}, {from.Ledger, to.Ledger}, {from.Deleted(), to.Deleted()}, {from.Patches(), to.Patches()}} {
		old, next := pair[0], pair[1]
		if r.census.idOf(next) != "" && !leaves(r.moves, to) { // it is about a table that is gone
			r.drop(next)
		}
		switch id := r.census.idOf(old); {
		case id == "":
		case m.inherits:
			r.copy(old, next)
		default:
			r.rename(catalog.Relation{Name: old, ID: id}, next)
		}
	}
	if !m.inherits {
		r.arriving = append(r.arriving, fmt.Sprintf("COMMENT ON TABLE %s IS %s", catalog.Qualified(to.Ledger), r.warehouse.Driver.Literal(formerLabel(from))))
	}
	r.changes = append(r.changes, fmt.Sprintf("the ledger followed its table, which is now named %s", m.to))
}

func (r *relocation) copy(table, to config.TableName) {
	r.arriving = append(r.arriving,
		"CREATE TABLE "+catalog.Qualified(to)+" "+fmt.Sprintf(r.warehouse.Driver.Keeping().Like, catalog.Qualified(table)),
		"INSERT INTO "+catalog.Qualified(to)+" SELECT * FROM "+catalog.Qualified(table))
}

func (r *relocation) drop(table config.TableName) {
	r.tables, r.leaving = append(r.tables, catalog.Qualified(table)), append(r.leaving, "DROP TABLE "+catalog.Qualified(table))
}

func (r *relocation) rename(table catalog.Relation, to config.TableName) {
	between := config.TableName{Schema: table.Name.Schema, Table: catalog.OwnPrefix + "moving_" + table.ID}
	r.tables = append(r.tables, catalog.Qualified(table.Name))
	r.leaving = append(r.leaving, renameTable(table.Name, between.Table))
	if to.Schema != between.Schema {
		r.leaving = append(r.leaving, "ALTER TABLE "+catalog.Qualified(between)+" SET SCHEMA "+catalog.Quote(to.Schema))
		between.Schema = to.Schema
	}
	r.arriving = append(r.arriving, renameTable(between, to.Table))
}

func renameTable(table config.TableName, name string) string {
	return "ALTER TABLE " + catalog.Qualified(table) + " RENAME TO " + catalog.Quote(name)
}

// planHistories renames each history after its table, unless the user has renamed it, or it stays
// for a successor. Another table that has the new name is renamed out of the way.
func (r *relocation) planHistories(ctx context.Context, loading config.TableName, keepsHistory bool) error {
	w := r.warehouse
	var leaving, inTheWay []catalog.Relation
	for _, m := range r.moves {
		_, history, err := w.namesakes(ctx, m.from.Feed)
		if err != nil {
			return err
		}
		_, occupant, err := w.namesakes(ctx, catalog.FeedOf(m.to))
		if err != nil {
			return err
		}
		// A state of the first release doesn't know its history, so only the settings can say that it has one.
		presumed := m.from.State.Home == "" && m.to == loading && keepsHistory && !occupant.Exists()
		name := catalog.NewTable(m.to, w.Driver.Limits().NameBytes).History.Name
		switch {
		case !history.Exists() || history.ID != m.from.State.HistoryID && !presumed:
		case !m.successor.Exists():
			r.renameHistory(history, name)
			leaving, inTheWay = append(leaving, history), append(inTheWay, occupant)
		case m.copyID != "" && !occupant.Exists():
			r.copy(history.Name, name)
		}
	}
	for _, table := range inTheWay {
		if table.Exists() && !slices.ContainsFunc(leaving, func(history catalog.Relation) bool { return history.ID == table.ID }) {
			r.renameHistory(table, catalog.Suffixed(table.Name, "_"+table.ID, w.Driver.Limits().NameBytes))
		}
	}
	return nil
}

func (r *relocation) renameHistory(history catalog.Relation, to config.TableName) {
	r.rename(history, to)
	r.changes = append(r.changes, fmt.Sprintf("renamed %s to %s", history.Name, to))
}

// finishCopy tells two copies of a ledger apart. The one that stays is the successor's, and keeps the
// ledger's id, and with it the name's rejects.
func (r *relocation) finishCopy(ctx context.Context, m move) error {
	if !m.inherits {
		return nil
	}
	w, old := r.warehouse, m.from
	copied := w.newView([]config.TableName{m.to})
	var err error
	if copied.stateID, err = w.Driver.Describe(ctx, w.Session, copied.Feed, copied.Targets); err != nil {
		return err
	}
	copied.server, copied.State = old.server, old.State
	copied.State.Ledger, copied.State.Home, copied.State.HistoryID = newLedgerID(), copied.home(), ""
	if m.copyID != "" {
		copied.State.TableID, copied.State.Columns = m.copyID, nil
	}
	kept := old.State
	kept.Home, kept.TableID, kept.Columns = old.home(), m.successor.ID, nil
	comment, err := w.relabelIfOwned(ctx, old, kept.TableID)
	if err != nil {
		return err
	}
	var identities []string
	if old.published {
		if identities, err = w.replicaIdentities(ctx, old.Feed.State, copied.Feed.State); err != nil {
			return err
		}
	}
	return w.Session.Do(ctx, slices.Concat(identities, comment, []string{w.relabel(copied.Feed, copied.State.TableID)},
		w.writeState(old.Feed, old.stateRows, kept), w.writeState(copied.Feed, old.stateRows, copied.State))...)
}
