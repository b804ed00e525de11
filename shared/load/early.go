package load

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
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
	// connection is held by whoever uses the warehouse while files are being read.
	connection sync.Mutex
	tx         *warehouse.Transaction
	refusals   *merge.Refusals
}

// offerShortcuts lets the stager guess from a sample, where that may save time.
func (a *attempt) offerShortcuts(stager *stage.Stager) {
	found := stager.Found
	if a.early != nil && a.set == nil && a.early.Takes(&merge.Layout{Table: a.table, Found: found, Columns: found.Columns}) {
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

func (e *earlyWrite) Write(ctx context.Context, jobs ...*merge.Job) error {
	return e.attemptWrite(ctx, func() (err error) {
		a := e.attempt
		for _, job := range jobs {
			job.Tentative = true
		}
		e.refusals = merge.NewRefusals()
		if e.tx, err = a.loader.Warehouse.Begin(ctx, a.view, jobs, e.refusals, &a.steps); err != nil {
			return err
		}
		return e.tx.Merge(ctx)
	})
}

func (e *earlyWrite) WriteMore(ctx context.Context, jobs ...*merge.Job) error {
	return e.attemptWrite(ctx, func() error {
		if e.tx == nil || !e.tx.Fits(jobs) {
			return stage.ErrMisguessed
		}
		return e.tx.MergeMore(ctx, jobs, e.refusals)
	})
}

func (e *earlyWrite) attemptWrite(ctx context.Context, write func() error) error {
	e.connection.Lock()
	defer e.connection.Unlock()
	err := func() (err error) {
		defer survivePanic(&err)
		return e.unlessHindered(write())
	}()
	if err != nil {
		e.Undo(ctx)
		// A session that was cut off may still hold the lock. The ordinary write meets any lasting error.
		_ = e.attempt.loader.Warehouse.Reconnect(ctx)
	}
	return err
}

// interrupt waits for the connection, and takes back what was written, so that a question finds the tables as they were.
func (e *earlyWrite) interrupt(ctx context.Context) (release func()) {
	if e == nil {
		return func() {}
	}
	e.connection.Lock()
	e.Undo(ctx)
	return e.connection.Unlock
}

// unlessHindered gives up for another writer, and at any refusal, since early rows can't say which file they are from.
func (e *earlyWrite) unlessHindered(err error) error {
	if e.refusals.Any() || errors.Is(err, merge.ErrGaveWay) {
		return stage.ErrMisguessed
	}
	return err
}

func (e *earlyWrite) Undo(ctx context.Context) {
	if e != nil && e.tx != nil {
		e.tx.Close(ctx)
		e.tx = nil
	}
}

// storedBefore answers the stager's questions about the rows that were there before the batch.
type storedBefore struct{ attempt *attempt }

// warehouse takes back any early write, whose rows would pass for stored ones.
func (s storedBefore) warehouse(ctx context.Context) *warehouse.Warehouse {
	s.attempt.awaitReadAhead()
	s.attempt.early.Undo(ctx)
	return s.attempt.loader.Warehouse
}

func (s storedBefore) HasValues(ctx context.Context, column string) (bool, error) {
	return s.warehouse(ctx).HasValues(ctx, s.attempt.view.Table().Name, column)
}

func (s storedBefore) HighestOrder(ctx context.Context, table *catalog.Table, below string) (string, error) {
	return s.warehouse(ctx).HighestOrder(ctx, table, below)
}

func (s storedBefore) StoredRows(ctx context.Context, table *catalog.Table, key []string, keys [][]string, columns []catalog.Column) ([][][]byte, error) {
	return s.warehouse(ctx).StoredRows(ctx, table, key, keys, columns)
}

// begin opens the staged batch's transaction, or takes over the one that has its rows already.
func (a *attempt) begin(ctx context.Context, refusals *merge.Refusals) (*warehouse.Transaction, error) {
	jobs := a.staged.batch.Jobs(&a.disk)
	if !a.staged.batch.WrittenEarly {
		return a.loader.Warehouse.Begin(ctx, a.view, jobs, refusals, &a.steps)
	}
	tx := a.early.tx
	if tx == nil || !tx.Fits(jobs) {
		a.early.Undo(ctx)
		return nil, stage.ErrMisguessed
	}
	tx.Complete(jobs)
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
		return a.early.unlessHindered(tx.MergeRest(ctx, batch.Rest(&a.disk, tx.Outcome().Superseded > 0)))
	}
}
