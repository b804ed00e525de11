package load

import (
	"context"
	"slices"

	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// A batch is sampled if its files have worthSampling bytes. The sample takes the beginnings of the first
// two, which shows whether their keys overlap, and of a few more if they are small.
const (
	worthSampling   = 8 << 20
	sampleBytes     = 1 << 20
	mostSampleFiles = 8
)

// earlyWrite is the transaction in which a batch's rows are written while its files are being read.
type earlyWrite struct {
	attempt *attempt
	tx      *warehouse.Transaction
	// layout is what the rows were written by.
	layout   merge.Layout
	refusals *merge.Refusals
}

// offerShortcuts lets the stager guess from a sample, where that may save time.
func (a *attempt) offerShortcuts(stager *stage.Stager) {
	found := stager.Found
	if a.early != nil && a.set == nil && a.table.Route == nil && a.early.Takes(&merge.Layout{Table: a.table, Found: found, Columns: found.Columns}) {
		stager.Early = a.early
	}
	if slices.ContainsFunc(a.chosen.files, (*file).resumes) || stager.Early == nil && (found.Exists() || len(stager.Routed) > 0) {
		return
	}
	var size int64
	sample := 0
	for i, p := range a.chosen.pieces {
		if i < 2 || i < mostSampleFiles && size < sampleBytes {
			sample++
		}
		if f, ok := p.(*file); ok {
			size += f.announced.Size
		}
	}
	if size >= worthSampling {
		stager.Sample = sample
	}
}

// Takes is false for a table whose rows have moved, since tracing a move reads what was stored before the batch.
func (e *earlyWrite) Takes(layout *merge.Layout) bool {
	return layout.Found.Memory.Stream.Moved == "" && e.attempt.loader.Warehouse.Driver.WritesEarly(layout)
}

func (e *earlyWrite) Write(ctx context.Context, job *merge.Job) (err error) {
	defer survivePanic(&err)
	a := e.attempt
	e.layout, e.refusals = job.Layout, merge.NewRefusals()
	if e.tx, err = a.loader.Warehouse.Begin(ctx, a.view, []*merge.Job{job}, e.refusals, &a.steps); err != nil {
		return err
	}
	return e.unlessRefused(e.tx.Merge(ctx))
}

// unlessRefused gives up at any refusal, since early rows can't say which file they are from.
func (e *earlyWrite) unlessRefused(err error) error {
	if len(e.refusals.Refused) > 0 {
		return stage.ErrMisguessed
	}
	return err
}

func (e *earlyWrite) Undo(ctx context.Context) {
	if e.tx != nil {
		e.tx.Close(ctx)
		e.tx = nil
	}
}

// begin opens the staged batch's transaction, or takes over the one that has its rows already.
func (a *attempt) begin(ctx context.Context, refusals *merge.Refusals) (*warehouse.Transaction, error) {
	jobs := a.staged.batch.Jobs(&a.disk)
	if !a.staged.batch.WrittenEarly {
		return a.loader.Warehouse.Begin(ctx, a.view, jobs, refusals, &a.steps)
	}
	tx := a.early.tx
	if tx == nil || !tx.Complete(a.early.layout, jobs[0].Layout) {
		a.early.Undo(ctx)
		return nil, stage.ErrMisguessed
	}
	a.early.tx = nil
	return tx, nil
}

// merge writes the rows that haven't been written early.
func (a *attempt) merge(ctx context.Context, tx *warehouse.Transaction) error {
	switch batch := a.staged.batch; {
	case !batch.WrittenEarly:
		return tx.Merge(ctx)
	case batch.HeadStart == nil:
		return nil
	default:
		return a.early.unlessRefused(tx.MergeRest(ctx, batch.Rest(&a.disk, tx.Outcome().Superseded > 0)))
	}
}
