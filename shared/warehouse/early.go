package warehouse

import (
	"context"
	"reflect"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Fits is for a transaction that was begun, and merged, with some of its batch's rows. It takes the jobs
// of others, and says whether the same would have been written for those.
func (t *Transaction) Fits(jobs []*merge.Job) bool {
	return slices.EqualFunc(t.targets, jobs, func(target *target, job *merge.Job) bool {
		return reflect.DeepEqual(asWritten(target.begunWith), asWritten(job.Layout))
	})
}

// Complete takes what the whole batch has learnt, from jobs that fit.
func (t *Transaction) Complete(whole []*merge.Job) {
	for i, target := range t.targets {
		fed := target.run.Memory.Fed
		target.run.Memory = whole[i].Memory
		target.run.Memory.Fed = fed
	}
}

// asWritten leaves out of a layout what doesn't bear on the statements.
func asWritten(l merge.Layout) merge.Layout {
	rescued := l.Memory.Rescued
	l.Memory, l.LowestKey, l.HighestKey, l.Carried = l.Found.Memory, nil, nil, slices.Clone(l.Carried)
	if l.Ranked() && !l.StartsEmpty() { // a late record fills in its rescued values by name
		l.Memory.Rescued = rescued
	}
	for i := range l.Carried {
		l.Carried[i].Highest = min(l.Carried[i].Highest, 1)
	}
	return l
}

// MergeMore follows Merge with further rows for each target. Refusals are those that the transaction began with.
func (t *Transaction) MergeMore(ctx context.Context, jobs []*merge.Job, refusals *merge.Refusals) error {
	earlier := make([]merge.Outcome, len(jobs))
	for i, target := range t.targets {
		run := target.run
		t.finishing = append(t.finishing, target.merger.Finish()...)
		earlier[i], run.Outcome = run.Outcome, merge.Outcome{}
		run.Rows, run.Arrays, run.OnlyStoredKeys = jobs[i].Rows, jobs[i].Arrays, false
		if err := run.CheckNotes(); err != nil {
			return err
		}
		if target.child != nil {
			target.child = &child{parent: target.child.parent}
			t.planReplacement(target, len(jobs)+i, refusals, new(merge.Reshaping)) // the tables have their shapes
		}
	}
	if err := t.session.Do(ctx, "DISCARD TEMP"); err != nil {
		return err
	}
	if err := t.mergeFamilies(ctx); err != nil {
		return err
	}
	for i, target := range t.targets {
		target.run.Outcome.Add(earlier[i])
	}
	return nil
}

// MergeRest is MergeMore for a lone target, whose rows may overtake those that have been merged.
func (t *Transaction) MergeRest(ctx context.Context, rest merge.Rest) error {
	run := t.targets[0].run
	if err := t.MergeMore(ctx, []*merge.Job{{Rows: rest}}, run.Refusals); err != nil {
		return err
	}
	run.Outcome.Applied -= rest.Overtaken()
	run.Outcome.Standing = max(run.Outcome.Standing-rest.Overtaken(), 0)
	return nil
}
