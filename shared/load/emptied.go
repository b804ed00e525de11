package load

import (
	"context"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// Emptied says whether a table has no rows, though its files gave some and none can have removed them all.
func (l *Loader) Emptied(ctx context.Context, table config.Table, view *warehouse.View, recent []journal.Brief) (bool, error) {
	found := view.Table()
	// The last batch that wrote or removed a row tells what was left.
	var last journal.Brief
	for _, batch := range slices.Backward(recent) {
		if batch.Counts.Applied+batch.Counts.Removed > 0 || batch.LeftRows != nil {
			last = batch
			break
		}
	}
	// Without a note, applied records left rows unless they were deletes. A truncate remembers none.
	leftRows := last.Counts.Applied > 0 && (found.Memory.Floors.Count == 0 || last.Counts.Removed == 0)
	if last.LeftRows != nil {
		leftRows = *last.LeftRows
	}
	if !leftRows || view.Head == 0 || view.Afresh || view.SeenRows || !found.Exists() || found.Intercepted || table.Mode == config.Replace || len(table.After) > 0 {
		return false, nil
	}
	// An erasure may have taken the last rows.
	if slices.ContainsFunc(view.State.Erased, func(e erasure.Erasure) bool { return e.At.After(last.Finished) }) {
		return false, nil
	}
	if hasRows, err := l.Warehouse.HasValues(ctx, found.Name, ""); err != nil || hasRows {
		return false, err
	}
	if last.LeftRows != nil || !deletesRows(table) {
		return true, nil
	}
	if !found.Deleted.Exists() {
		return false, nil
	}
	deleted, err := l.Warehouse.HasValues(ctx, found.Deleted.Name, "")
	return !deleted, err
}

// deletesRows says whether an applied record may leave no row. Even a soft delete does, if its key has none yet.
func deletesRows(table config.Table) bool {
	return table.Deletes() && table.Mode != config.Snapshot
}

// noteLeftRows lets Emptied tell the files' deletes from someone else's. Only a batch that did nothing but remove rows has to ask.
func (a *attempt) noteLeftRows(ctx context.Context, outcome merge.Outcome) (err error) {
	counts, target := a.batch.Counts, a.staged.batch.Targets[0]
	if !deletesRows(a.table) || a.table.Route != nil || counts.Applied+counts.Removed == 0 {
		return nil
	}
	left := counts.Removed == 0 && (!target.Deletes && len(target.Floors) == 0 || outcome.Standing > 0)
	if !left && !target.Found.Exists() { // the batch may have made no table
		return nil
	}
	if !left {
		left, err = a.loader.Warehouse.HasValues(ctx, target.Found.Name, "")
	}
	a.batch.LeftRows = &left
	return err
}

// inspect spares an upsert the statement that Emptied would send. Only an upsert is sure to have the right to read its table.
func (r *reconciliation) inspect(ctx context.Context) (*warehouse.View, error) {
	t := r.table
	if t.Mode == config.Upsert || t.Mode == "" && len(t.Key)+len(t.Version) > 0 {
		return r.loader.Warehouse.Glance(ctx, t.Name)
	}
	return r.loader.Warehouse.Inspect(ctx, t.Name)
}

// noteEmptied names the command that brings the rows back, as a load would not.
func (r *reconciliation) noteEmptied(ctx context.Context, view *warehouse.View, summary journal.Summary) error {
	if r.noBatch || r.loader.Precedent != nil {
		return nil
	}
	emptied, err := r.loader.Emptied(ctx, r.table, view, summary.Recent)
	if session.Code(err) == "42501" { // appending needs no right to read the table
		return nil
	}
	if emptied {
		r.alert("the table was found empty, though its ledger has loaded files, which are not loaded twice: to bring their rows back, run `penstock rebuild %s`",
			shellWord(r.table.Name.String()))
	}
	return err
}
