package load

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse"
)

// rewind takes back, in the journal, the batches that the ledger has lost to a restore, if any.
func (r *reconciliation) rewind(ctx context.Context, view *warehouse.View, head journal.Head) (journal.Head, error) {
	w, j, name := r.loader.Warehouse, r.loader.Journal, r.table.Name.String()
	if lost, err := w.HasLost(ctx, view, head.Number, head.Batch); err != nil || !lost {
		return head, err
	}
	var undone []journal.Batch
	// Batches can commit in another order than they started in, so the search goes on until no number is missing.
	kept, lostNumbers := journal.Head{}, map[int64]bool{}
	err := j.Backwards(ctx, name, func(b journal.Batch) (bool, error) {
		if b.Ledger != view.State.Ledger || b.Outcome != journal.Committed && !slices.Contains(head.Undone, b.ID) {
			return true, nil
		}
		lost, err := w.HasLost(ctx, view, b.Number, b.ID)
		if lost {
			lostNumbers[b.Number] = true
		} else if b.Number > kept.Number {
			kept = journal.Head{Number: b.Number, Batch: b.ID}
		}
		if lost && b.Outcome == journal.Committed {
			undone = append(undone, b)
		}
		return kept.Number == 0 || kept.Number+int64(len(lostNumbers)) < head.Number, err
	})
	if err != nil {
		return head, err
	}
	if unknown := head.Number - max(kept.Number, view.Head) - int64(len(lostNumbers)); unknown > 0 {
		r.alert("the database has lost batches, as in a restore, and this state store has no record of %d of them: `penstock replay --since` loads their files", unknown)
	}
	// A restore to a later backup than the last one brings back batches whose rejects that one dropped.
	back, err := j.WasUndone(ctx, name, view.HeadBatch)
	if err == nil && back {
		_, err = r.reopenLostRejects(ctx, view)
	}
	if err != nil {
		return head, err
	}
	return j.Undo(ctx, name, view.State.Ledger, undone, head, journal.Head{Number: view.Head, Batch: view.HeadBatch})
}

// redo puts the files of undone batches before the batch's own. With a queue, they all go there, and
// this batch takes only the oldest.
func (r *reconciliation) redo(ctx context.Context, view *warehouse.View, undone []string) error {
	j, name := r.loader.Journal, r.table.Name.String()
	if view.Afresh || r.table.Mode == config.Replace { // what the table had no longer matters
		return j.Redone(ctx, name, view.State.Ledger, undone)
	}
	var missing []pending.Input
	named, oldest := map[string]bool{}, 0
	for _, id := range undone {
		b, err := j.Batch(ctx, name, id)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		for _, file := range b.Files {
			if file.Status == journal.Repeat && named[file.URL] { // each `load` of a folder lists all of it
				continue
			}
			named[file.URL] = true
			missing = append(missing, r.announceAgain(ctx, file))
		}
		oldest = cmp.Or(oldest, len(missing))
	}
	replaceMoved(missing)
	r.harmlessAlert("the database has lost %d of this table's batches, as in a restore: their files are loaded again, and rejects that they had "+
		"loaded are open again", len(undone))
	inputs := slices.Concat(missing, r.inputs)
	if r.loader.Requeue != nil {
		if len(missing) > 0 {
			if err := r.loader.Requeue(ctx, name, inputs); err != nil {
				return err
			}
			inputs = missing[:oldest]
		}
		if err := j.Redone(ctx, name, view.State.Ledger, undone); err != nil {
			return err
		}
	}
	r.inputs, r.redone, r.ledger = inputs, undone, view.State.Ledger
	return nil
}

// announceAgain makes an input of a file as an earlier batch had it.
func (r *reconciliation) announceAgain(ctx context.Context, file journal.FileOutcome) pending.Input {
	input := r.loader.recall(ctx, r.table, source.File{URL: file.URL, Size: file.Size, Stamp: file.Stamp, Seen: file.Arrival}, file.Captures)
	if file.Skipped {
		input.SetAside = file.Reason
	}
	return input
}

// replaceMoved has a local file that is gone, but is among the inputs under another name, read there in its own turn.
func replaceMoved(inputs []pending.Input) {
	present := map[uint64]pending.Input{}
	for _, input := range inputs {
		if !input.Born.IsZero() {
			present[inodeOf(input.Stamp)] = input
		}
	}
	for i, input := range inputs {
		if moved := present[inodeOf(input.Stamp)]; input.Born.IsZero() && isOf(warehouse.Entry{Stamp: input.Stamp}, moved.File) {
			inputs[i].File, inputs[i].Captures = moved.File, moved.Captures
		}
	}
}

// recall makes an input of a file that only the journal or the ledger names.
func (l *Loader) recall(ctx context.Context, table config.Table, file source.File, captures map[string]string) pending.Input {
	if !source.IsS3(file.URL) { // the ledger may know a local file by its inode
		if now, err := l.describe(ctx, file.URL); err == nil {
			now.Seen = file.Seen
			file = now
		}
	}
	if captures == nil {
		captures, _ = l.route(table, file)
	}
	return pending.Input{File: file, Captures: captures}
}

// route says whether the config sends a file to a table, and with what captures.
func (l *Loader) route(table config.Table, file source.File) (captures map[string]string, routed bool) {
	if l.Router.Config == nil {
		return nil, false
	}
	for _, route := range l.Router.RoutesFrom(file, file.URL) {
		if route.Table == table.Name.String() {
			return route.Captures, true
		}
	}
	return nil, false
}

// keepForRestore adds to a batch what it takes to undo and redo it.
func (a *attempt) keepForRestore(ctx context.Context) (err error) {
	files := make(map[string]*file, len(a.chosen.files))
	for _, f := range a.chosen.files {
		files[f.url] = f
	}
	for i := range a.batch.Files {
		if outcome, f := &a.batch.Files[i], files[a.batch.Files[i].URL]; f != nil {
			outcome.Captures, outcome.Skipped = f.captures, f.skip != "" && outcome.Status == journal.SetAside
			if outcome.Status != journal.Repeat && !source.IsS3(f.url) { // its inode will find it if it is moved
				outcome.Stamp = f.seen.Stamp
			}
		}
	}
	a.batch.Reopens, err = a.loader.Journal.SetsClosedBy(ctx, a.batch)
	return err
}
