package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// errSetAside ends a transaction whose refusals cost a file, and so the rows that it had merged.
var errSetAside = errors.New("a file was set aside")

func (a *attempt) commit(ctx context.Context, refusals *merge.Refusals) error {
	tx, err := a.begin(ctx, refusals)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if err := a.recheck(ctx, tx.View); err != nil {
		return err
	}
	if _, err := a.settlePrepared(ctx, tx.View, true); err != nil {
		return err
	}
	if err := a.findSpellings(ctx, tx); err != nil {
		return err
	}
	// A merge that stopped for a file with too many refusals goes on here, to set that file aside.
	if err := a.merge(ctx, tx); err != nil && (!errors.Is(err, warehouse.ErrRefused) || !refusals.AnyOverLimit()) {
		return a.holdIfGuarded(err)
	}
	if err := a.checkRereading(refusals); err != nil {
		return err
	}
	if setAside, err := a.staged.stager.RejectRefused(ctx, a.staged.batch, refusals); err != nil {
		return err
	} else if setAside {
		return errSetAside
	}
	if err := a.meetRivals(ctx, tx); err != nil {
		return err
	}
	sum, err := a.summarize()
	if err != nil {
		return err
	}
	if len(sum.entries) == 0 { // all that was left has been set aside, just as it was before
		return a.unchanged(ctx, sum)
	}
	if a.rehearsal {
		a.applied = tx.Outcome().Applied
		return nil
	}
	if err := sum.count(tx.Outcome()); err != nil {
		return err
	}
	a.describe(sum, tx)
	if err := a.noteLeftRows(ctx, tx.Outcome()); err != nil {
		return err
	}
	if err := a.prepare(ctx, tx, sum); err != nil {
		return err
	}
	if err := tx.Record(ctx, a.batch.ID, sum.entries); err != nil {
		return err
	}
	if err := a.runAfter(ctx, tx); err != nil {
		return err
	}
	if err := tx.Commit(ctx); err != nil {
		return err
	}
	return a.publish(ctx)
}

// publish stores the record of a batch that has committed.
func (a *attempt) publish(ctx context.Context) error {
	a.batch.Outcome, a.batch.Steps, a.batch.Finished = journal.Committed, a.steps, time.Now().UTC()
	if err := a.confirm(ctx, a.batch); err != nil {
		return fmt.Errorf("the batch was loaded, but its record couldn't be stored; the table's next load will store it: %w", err)
	}
	return nil
}

// confirm removes the staged files first. If the process dies in between, the batch is still in
// doubt, and whoever settles it removes them.
func (a *attempt) confirm(ctx context.Context, committed journal.Batch) error {
	if err := a.loader.Warehouse.Driver.RemoveStaged(ctx, a.view.Feed); err != nil {
		return err
	}
	return a.loader.Journal.Confirm(ctx, committed)
}

// recheck makes sure, under the lock, that no other loader has had any of these files meanwhile.
func (a *attempt) recheck(ctx context.Context, locked *warehouse.View) error {
	if locked.Head == a.view.Head {
		return nil
	}
	if a.closing != nil { // which rests on the whole ledger
		return warehouse.ErrChanged
	}
	entries, err := a.loader.Warehouse.Entries(ctx, locked, a.chosen.urls)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(entries, a.chosen.entries) {
		return warehouse.ErrChanged
	}
	if err := a.recheckFloor(ctx, locked); err != nil {
		return err
	}
	return a.chosen.checkLookalikes(ctx, a.loader.Warehouse, locked)
}

func (a *attempt) describe(sum *summary, tx *warehouse.Transaction) {
	b := &a.batch
	b.Ledger, b.Number, b.Changes = tx.View.State.Ledger, tx.Number(), slices.Concat(b.Changes, tx.Changes(), a.staged.batch.Renamings())
	b.Files, b.Counts, b.Resolved, b.Retried, b.Alerts = sum.files, sum.counts, sum.resolved, sum.retried, slices.Concat(b.Alerts, sum.alerts)
	b.Steps, b.Finished = a.steps, time.Now().UTC()
	b.Warnings = slices.Concat(b.Warnings, sum.warnings)
	a.describeRemoval(tx.Removed())
}

// prepare stores the rejects before the commit that would otherwise lose them. Their places go to the ledger.
func (a *attempt) prepare(ctx context.Context, tx *warehouse.Transaction, sum *summary) error {
	var packer journal.Packer
	defer packer.Close()
	var places placeWriter
	defer places.disk.Close()
	for _, file := range sum.rejects {
		err := file.each(func(r *journal.Reject) error {
			r.Batch = a.batch.ID
			if r.MissingParent {
				a.batch.Orphans++
			}
			if file.held != nil {
				places.add(*file.held, placeOf(*r))
			}
			return cmp.Or(ctx.Err(), packer.Add(*r))
		})
		if err != nil {
			return err
		}
	}
	last, err := places.finish(func(page []warehouse.Entry) error { return tx.RecordAhead(ctx, a.batch.ID, page) })
	if err != nil {
		return err
	}
	sum.entries = append(sum.entries, last...)
	packed, err := packer.Finish()
	if err != nil {
		return err
	}
	if err := a.keepForRestore(ctx); err != nil {
		return err
	}
	a.inDoubt[a.batch.ID] = true
	return a.loader.Journal.Prepare(ctx, a.batch, packed)
}

// unchanged ends an attempt that has nothing to commit, perhaps because an earlier one did.
func (a *attempt) unchanged(ctx context.Context, sum *summary) error {
	own, err := a.settlePrepared(ctx, a.view, false)
	if err != nil {
		return err
	}
	for id := range a.inDoubt { // another loader may have been the one to confirm it
		if confirmed, err := a.loader.Journal.Batch(ctx, a.batch.Table, id); own == nil && err == nil {
			own = &confirmed
		}
	}
	if own != nil {
		a.batch = *own
		a.batch.Left = sum.left
		return nil
	}
	a.batch.Outcome, a.batch.Files, a.batch.Alerts, a.batch.Finished = journal.Unchanged, sum.files, slices.Concat(a.batch.Alerts, sum.alerts), time.Now().UTC()
	return a.loader.Journal.Recover(ctx, a.batch.Table, a.batch.Warnings)
}

// settlePrepared finishes what loaders that died, or lost a reply, left in the journal. Only under
// the lock is it certain that a batch which the ledger lacks will never commit.
func (a *attempt) settlePrepared(ctx context.Context, view *warehouse.View, locked bool) (own *journal.Batch, _ error) {
	for prepared, err := range a.loader.Journal.Prepared(ctx, a.batch.Table) {
		if err != nil {
			return nil, err
		}
		if prepared.Ledger == "" { // its record was damaged
			prepared.Ledger = view.State.Ledger
			if prepared.Number, err = a.loader.Warehouse.NumberOf(ctx, view, prepared.ID); err != nil {
				return nil, err
			}
		}
		committed, err := a.loader.Warehouse.Holds(ctx, view, prepared.Number, prepared.ID)
		switch {
		case err != nil:
		case committed:
			err = a.confirm(ctx, prepared)
			if a.inDoubt[prepared.ID] {
				prepared.Outcome = journal.Committed
				own = &prepared
			}
		case locked && prepared.Ledger == view.State.Ledger:
			err = a.loader.Journal.Abandon(ctx, prepared)
		}
		if err != nil {
			return nil, err
		}
	}
	return own, nil
}
