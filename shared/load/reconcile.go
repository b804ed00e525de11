package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// reconciliation brings a table, its ledger and its journal together again, after any of them was
// renamed, restored or lost. One serves all the attempts of a load, and keeps what they have to tell.
type reconciliation struct {
	loader *Loader
	table  config.Table
	// inputs are what the batch is to load.
	inputs          []pending.Input
	changes, alerts []string
	// harmless is as journal.Batch.Harmless.
	harmless []string
	// redone names the undone batches whose files have joined the inputs, and ledger is theirs.
	redone []string
	ledger string
	// noBatch says that no batch follows, so the files of undone ones are left to the next.
	noBatch bool
	reload  reloadStep
}

// CatchUp brings a table's rejects up to date after a rename, a restore or the loss of the state store,
// as its next batch would. It loads nothing, and says in words what it found.
func (l *Loader) CatchUp(ctx context.Context, table config.Table) (notes []string, _ error) {
	r := &reconciliation{loader: l, table: table, noBatch: true}
	_, err := r.run(ctx)
	return slices.Concat(r.changes, r.alerts), warehouse.Explain(err)
}

// run gives the view to load from. Where all is well, that takes one read of the state store more than an inspection.
func (r *reconciliation) run(ctx context.Context) (*warehouse.View, error) {
	w, j, name := r.loader.Warehouse, r.loader.Journal, r.table.Name.String()
	view, err := r.inspect(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.renewErasures(ctx, view); err != nil {
		return nil, err
	}
	view, changes, err := w.Settle(ctx, view, r.table.History)
	r.changes = append(r.changes, changes...)
	if err != nil {
		return nil, err
	}
	summary, err := j.Summary(ctx, name)
	if err != nil {
		return nil, err
	}
	if view.State.Ledger == "" {
		if len(summary.Recent) > 0 && r.loader.Requeue != nil && !r.noBatch {
			r.alert("the table had batches before, but has no ledger now, so it starts afresh: if the database was restored " +
				"to before its first batch, `penstock replay` loads the earlier files")
		}
		return r.shareErasures(ctx, view, summary)
	}
	if summary.Heads[view.State.Ledger].Batch == view.HeadBatch { // else a restore may have emptied it
		if err := r.noteEmptied(ctx, view, summary); err != nil {
			return nil, err
		}
	}
	if err := r.redateExports(ctx, view); err != nil {
		return nil, err
	}
	head, err := j.Head(ctx, summary, view.State.Ledger)
	if err == nil && head.Batch == "" && view.Head > 0 {
		head, err = r.findJournal(ctx, view, summary)
	}
	if err == nil && head.Batch != "" && head.Batch != view.HeadBatch {
		head, err = r.rewind(ctx, view, head)
	}
	switch {
	case err != nil:
	case len(head.Undone) == 0:
		if r.loader.Requeue != nil && !r.noBatch { // `load` is given all the files anyway
			err = r.followSwap(ctx, view, summary)
		}
	case r.noBatch:
		r.alert("the database has lost batches, as in a restore: the table's next batch loads their files again")
	case r.redone == nil:
		err = r.redo(ctx, view, head.Undone)
	}
	if err != nil {
		return nil, err
	}
	return r.shareErasures(ctx, view, summary)
}

// harmlessAlert tells of something that leaves the table right.
func (r *reconciliation) harmlessAlert(format string, arguments ...any) {
	r.alert(format, arguments...)
	r.harmless = append(r.harmless, r.alerts[len(r.alerts)-1])
}

func (r *reconciliation) alert(format string, arguments ...any) {
	alert := fmt.Sprintf(format, arguments...)
	if len(r.alerts) == 0 || r.alerts[len(r.alerts)-1] != alert {
		r.alerts = append(r.alerts, alert)
	}
}

// findJournal is for a ledger that has batches, of which this table's journal knows none.
func (r *reconciliation) findJournal(ctx context.Context, view *warehouse.View, summary journal.Summary) (journal.Head, error) {
	j, name, ledger := r.loader.Journal, r.table.Name.String(), view.State.Ledger
	// A first batch may be on its way from prepared to summarized, so those are read in that order.
	for prepared, err := range j.Prepared(ctx, name) {
		if err != nil || prepared.Ledger == ledger && prepared.Number == 1 {
			return journal.Head{}, err
		}
	}
	if again, err := j.Summary(ctx, name); err != nil || again.Heads[ledger].Batch != "" {
		return again.Heads[ledger], err
	}
	head, found, err := r.findUnderOtherName(ctx, view)
	if err != nil || found {
		return head, err
	}
	expired := summary.Heads == nil && len(summary.Recent) > 0 // the first release's summary has no head
	if !expired && !view.Afresh && r.table.Mode != config.Replace {
		if err := r.findLostRejects(ctx, view); err != nil {
			return head, err
		}
	}
	head = journal.Head{Number: view.Head, Batch: view.HeadBatch}
	return head, j.Advance(ctx, name, ledger, head)
}

// findUnderOtherName takes over the journal of the name that the table had before. One that is only
// another spelling of today's, such as with the schema, keeps its own.
func (r *reconciliation) findUnderOtherName(ctx context.Context, view *warehouse.View) (_ journal.Head, found bool, _ error) {
	j, name, ledger := r.loader.Journal, r.table.Name.String(), view.State.Ledger
	others, err := j.Tables(ctx)
	if err != nil {
		return journal.Head{}, false, err
	}
	for _, other := range others {
		parsed, err := config.ParseTableName(other)
		if err != nil || other == name {
			continue
		}
		summary, err := j.Summary(ctx, other)
		if err != nil {
			return journal.Head{}, false, err
		}
		head, err := j.Head(ctx, summary, ledger)
		if err != nil {
			return head, false, err
		}
		if head.Batch == "" {
			continue
		}
		located, err := r.loader.Warehouse.Locate(ctx, parsed)
		if err != nil {
			return head, false, err
		}
		if located.Feed.Name == view.Feed.Name {
			return head, true, j.Advance(ctx, name, ledger, head)
		}
		moved, err := j.Rename(ctx, ledger, other, name, head)
		if moved > 0 {
			r.changes = append(r.changes, "took over the open rejects of its old name, "+other)
		}
		return head, true, err
	}
	return journal.Head{}, false, nil
}

// needsReconciling says whether a batch would have something to mend, even one with no new file.
func (l *Loader) needsReconciling(ctx context.Context, table config.Table, view *warehouse.View) (bool, error) {
	if view.Head == 0 || !view.IsSettled() {
		return view.Head > 0, nil
	}
	summary, err := l.Journal.Summary(ctx, table.Name.String())
	if err != nil {
		return false, err
	}
	if summary.HasErasures {
		if all, err := l.erasures(ctx, view); err != nil || !all.Equal(view.State.Erased) {
			return err == nil, err
		}
	}
	head, err := l.Journal.Head(ctx, summary, view.State.Ledger)
	switch {
	case err != nil || head.Batch == view.HeadBatch && len(head.Undone) == 0:
		return false, err
	case head.Batch == "" || len(head.Undone) > 0:
		return true, nil
	}
	return l.Warehouse.HasLost(ctx, view, head.Number, head.Batch)
}

// finish follows a batch that has loaded the inputs.
func (r *reconciliation) finish(ctx context.Context) error {
	if len(r.redone) == 0 || r.loader.Requeue != nil {
		return nil
	}
	return r.loader.Journal.Redone(ctx, r.table.Name.String(), r.ledger, r.redone)
}
