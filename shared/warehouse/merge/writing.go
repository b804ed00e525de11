package merge

import (
	"context"
	"fmt"
)

// Write applies a source. It has each step run by write, which is told the tally so far and returns the rows written.
func (r *Run) Write(ctx context.Context, source Source, write func(Step, Tally) (int64, error)) (Tally, error) {
	w := writing{run: r, source: source, records: source.From, unwritten: source.Size, write: write}
	if err := w.begin(ctx); err != nil {
		return w.tally, err
	}
	for _, step := range r.Writes(source, r.LastNumber) {
		if err := w.do(ctx, step); err != nil {
			return w.tally, err
		}
	}
	return w.tally, nil
}

// writing is one source on its way into the table.
type writing struct {
	run    *Run
	source Source
	write  func(Step, Tally) (int64, error)
	tally  Tally
	// records are those that aren't deletes, and unwritten counts those of them that have had no row yet.
	records            string
	unwritten, deletes int64
}

func (w *writing) begin(ctx context.Context) (err error) {
	if w.run.Deletes {
		if w.deletes, err = w.run.Count(ctx, DeletesOf(w.source.From)+" _s"); err != nil {
			return err
		}
		w.records = nest("SELECT * FROM " + w.source.From + " _s" + Where(w.run.NotDelete("_s")))
		w.unwritten -= w.deletes
	}
	if w.run.CountsStaleFirst() {
		w.tally.Stale, err = w.run.CountStale(ctx, w.records)
	}
	return err
}

func (w *writing) do(ctx context.Context, step Step) error {
	if step.Kind == Insert {
		return w.insert(ctx, step)
	}
	rows, err := w.write(step, w.tally)
	switch step.Kind {
	case Remember: // which takes every delete that isn't stale
		w.tally.Written += rows
		w.tally.StaleDeletes = w.deletes - rows
		w.tally.Stale += w.tally.StaleDeletes
	case Update:
		w.tally.Written += rows
		w.tally.Standing += rows
		w.unwritten -= rows
	}
	return err
}

// insert adds the new rows, and then counts the stale records if any are left.
func (w *writing) insert(ctx context.Context, step Step) error {
	countsStale := w.run.Keyed() && !w.run.CountsStaleFirst()
	// Where few records are left, one pass over the table finds them for both the insert and the count.
	if countsStale && w.source.Spare != "" && w.unwritten > 0 && w.unwritten <= w.source.Size/4 {
		rest := w.source
		rest.From = rest.Spare
		step = single(Insert, w.run.insert(rest, w.run.LastNumber))
		keep := fmt.Sprintf("CREATE TEMP TABLE %s ON COMMIT DROP AS\nSELECT * FROM %s _s%s", rest.From, w.records, Where("NOT "+w.run.hasRow(w.run.yields("_t"))))
		step.Statements, w.records = append([]string{keep}, step.Statements...), rest.From
	}
	rows, err := w.write(step, w.tally)
	if err != nil {
		return err
	}
	w.tally.Written += rows
	w.tally.Standing += rows
	if w.run.Table.RowNumber != "" {
		w.run.LastNumber += rows
	}
	if !countsStale || rows == w.unwritten {
		return nil
	}
	stale, err := w.run.CountStale(ctx, w.records)
	if !w.run.updates() { // any row outranks, and so do those just inserted
		stale = max(stale-rows, 0)
	}
	w.tally.Stale += stale
	return err
}
