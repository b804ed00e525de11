package journal

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/store"
)

// rebuildSet counts a batch's stored rejects, all as open. Without the batch's record, the set names no ledger.
func (j *Journal) rebuildSet(ctx context.Context, table, batch string) (set RejectSet, err error) {
	set = RejectSet{Format: Format, Batch: batch}
	if set.Records, set.Files, err = j.count(ctx, table, set, ""); errors.Is(err, ErrRejectsLost) {
		set.Files = 1 // so that it is seen, and a retry finds them again
	} else if err != nil {
		return set, err
	}
	b, err := j.Batch(ctx, table, batch)
	if errors.Is(err, store.ErrNotFound) {
		return set, nil
	}
	set.Ledger, set.Number = b.Ledger, b.Number
	return set, err
}

// salvage stands in for a prepared batch whose record is damaged. Unless it had been published, it names no ledger.
func (j *Journal) salvage(ctx context.Context, table, id string) (Batch, error) {
	if b, err := j.Batch(ctx, table, id); !errors.Is(err, store.ErrNotFound) {
		return b, err
	}
	b := Batch{Format: Format, ID: id, Table: table, Started: StartOf(id), Finished: StartOf(id)}
	err := j.readRejects(ctx, table, RejectSet{Batch: id}, func(r Reject) bool {
		if r.WholeFile {
			b.Files = append(b.Files, FileOutcome{URL: r.File, Status: SetAside, Reason: r.Reason})
		} else {
			b.Counts.Add(Counts{Read: 1, Rejected: 1})
		}
		return true
	})
	if errors.Is(err, ErrRejectsLost) {
		return b, nil
	}
	return b, err
}

// StoredRejects names the batches whose rejects are stored, open or closed, or were dismissed.
func (j *Journal) StoredRejects(ctx context.Context, table string) (map[string]bool, error) {
	batches := map[string]bool{}
	for _, folder := range []string{state.Folder(state.Rejects, table), state.Folder(state.Dismissed, table)} {
		for object, err := range j.store.List(ctx, folder, "") {
			if err != nil {
				return nil, err
			}
			batches[strings.TrimSuffix(strings.TrimPrefix(object.Key, folder), rejectsSuffix)] = true
		}
	}
	return batches, nil
}

// Reopen stores the rejects of a batch that committed earlier, as open.
func (j *Journal) Reopen(ctx context.Context, table string, set RejectSet, packed io.ReadSeeker) error {
	// The set goes first. One without its rejects can be mended by a retry, while the reverse looks dismissed.
	set.Format = Format
	if _, err := store.PutJSON(ctx, j.store, key(state.OpenRejects, table, set.Batch), set, store.Condition{}); err != nil {
		return err
	}
	_, err := j.store.Put(ctx, rejectsKey(table, set.Batch), packed, store.Condition{})
	return err
}

// Rename moves a ledger's open rejects, its batches in doubt, its recent ones and its head to its table's
// new name. It may be repeated.
func (j *Journal) Rename(ctx context.Context, ledger, from, to string, head Head) (moved int, _ error) {
	for b, err := range j.Prepared(ctx, from) {
		if err == nil && b.Ledger == ledger {
			err = j.movePrepared(ctx, b, to)
		}
		if err != nil {
			return 0, err
		}
	}
	sets, err := j.OpenRejects(ctx, from)
	if err != nil {
		return 0, err
	}
	for _, set := range sets {
		if set.Ledger != ledger {
			continue
		}
		if err := j.moveSet(ctx, set, from, to); err != nil {
			return moved, err
		}
		moved++
	}
	if err := j.moveRecent(ctx, ledger, from, to); err != nil {
		return moved, err
	}
	if err := j.Advance(ctx, to, ledger, head); err != nil {
		return moved, err
	}
	return moved, j.updateSummary(ctx, from, func(s *Summary) (bool, error) {
		s.setHead(ledger, Head{})
		return true, nil
	})
}

// moveRecent takes along the batches that a restore is likeliest to undo.
func (j *Journal) moveRecent(ctx context.Context, ledger, from, to string) error {
	left := recentBatches
	return j.Backwards(ctx, from, func(b Batch) (bool, error) {
		left--
		if b.Ledger != ledger {
			return left > 0, nil
		}
		b.Table = to
		if _, err := store.PutJSON(ctx, j.store, key(state.Batches, to, b.ID), b, store.Condition{}); err != nil {
			return false, err
		}
		return left > 0, j.store.Delete(ctx, key(state.Batches, from, b.ID))
	})
}

func (j *Journal) movePrepared(ctx context.Context, b Batch, to string) error {
	moved := b
	moved.Table = to
	if err := j.Prepare(ctx, moved, nil); err != nil {
		return err
	}
	if err := j.copyRejects(ctx, b.ID, b.Table, to); err != nil {
		return err
	}
	return j.Abandon(ctx, b)
}

func (j *Journal) moveSet(ctx context.Context, set RejectSet, from, to string) error {
	if err := j.copyRejects(ctx, set.Batch, from, to); err != nil {
		return err
	}
	if _, err := store.PutJSON(ctx, j.store, key(state.OpenRejects, to, set.Batch), set, store.Condition{}); err != nil {
		return err
	}
	return j.store.Delete(ctx, key(state.OpenRejects, from, set.Batch), rejectsKey(from, set.Batch))
}

func (j *Journal) copyRejects(ctx context.Context, batch, from, to string) error {
	return j.copyList(ctx, from, batch, rejectsKey(to, batch), func(r Reject) Reject { return r })
}
