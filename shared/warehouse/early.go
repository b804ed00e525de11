package warehouse

import (
	"context"
	"reflect"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Complete is for a transaction that was begun, and merged, with the layout of its batch's first records.
// It takes the layout of them all, and says whether the same would have been written for that.
func (t *Transaction) Complete(first, whole merge.Layout) bool {
	run := t.targets[0].run
	if !reflect.DeepEqual(asWritten(first), asWritten(whole)) {
		return false
	}
	whole.Memory.Fed = run.Memory.Fed
	run.Memory = whole.Memory
	return true
}

// asWritten leaves out of a layout what doesn't bear on the statements.
func asWritten(l merge.Layout) merge.Layout {
	l.Memory, l.LowestKey, l.HighestKey, l.Carried = l.Found.Memory, nil, nil, slices.Clone(l.Carried)
	for i := range l.Carried {
		l.Carried[i].Highest = min(l.Carried[i].Highest, 1)
	}
	return l
}

// MergeRest follows Complete, where only some rows have been merged.
func (t *Transaction) MergeRest(ctx context.Context, rest merge.Rest) error {
	target := t.targets[0]
	run, first := target.run, target.run.Outcome
	t.finishing = target.merger.Finish()
	run.Rows, run.OnlyStoredKeys = rest, false
	if err := t.session.Do(ctx, "DISCARD TEMP"); err != nil {
		return err
	}
	if err := target.merger.Merge(ctx); err != nil {
		return err
	}
	first.Applied -= rest.Overtaken()
	first.Standing = max(first.Standing-rest.Overtaken(), 0)
	run.Outcome.Add(first)
	return nil
}
