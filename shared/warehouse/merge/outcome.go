package merge

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/shared/warehouse/session"
)

// ErrUnaccounted means that some records were neither written, nor seen to be superseded.
var ErrUnaccounted = errors.New("some records were neither written nor superseded, so the batch was rolled back")

// Outcome counts what became of the staged records that weren't refused. Each count is observed.
type Outcome struct {
	Applied, Superseded int64
	// Filtered records were kept from the table by a trigger or the like, and it can't be told which they were.
	Filtered int64
	// Tied are those of the superseded that were retried, and gave way to a stored row of their own version.
	Tied int64
	// Standing is a number of rows that the batch is sure to have left in the table. There may be more.
	Standing int64
}

// Add sums other into o.
func (o *Outcome) Add(other Outcome) {
	o.Applied += other.Applied
	o.Superseded += other.Superseded
	o.Filtered += other.Filtered
	o.Tied += other.Tied
	o.Standing += other.Standing
}

// Tally is what the writes made of a source's records. If nothing interferes, its two counts add up to the source's size.
type Tally struct {
	// Written counts rows, of which a key may have several. A delete counts when it is remembered.
	Written int64
	// Stale counts the records that the table, or a remembered delete, outranks.
	Stale int64
	// StaleDeletes are among them.
	StaleDeletes int64
	// Standing counts the written rows that aren't deletes.
	Standing int64
}

// Narrow takes the records in Staging down to a source for the writes, and counts those that it leaves out.
// Settled is as in Cursor.
func (r *Run) Narrow(ctx context.Context, staged int64, settled bool) (Source, error) {
	left, err := r.BeforeWinners(ctx, staged)
	if err != nil {
		return Source{}, err
	}
	return r.PickWinners(ctx, left, settled)
}

// BeforeWinners is the first half of Narrow. It counts the records that are left in Staging.
func (r *Run) BeforeWinners(ctx context.Context, staged int64) (int64, error) {
	tied, err := r.DropTied(ctx)
	if err != nil {
		return 0, err
	}
	return staged - tied, r.NoteBefore(ctx)
}

// PickWinners is the second half.
func (r *Run) PickWinners(ctx context.Context, staged int64, settled bool) (Source, error) {
	steps, source := r.Reduce(settled)
	source.Size = staged
	for _, step := range steps {
		winners, err := r.Do(ctx, step)
		if err != nil {
			return Source{}, err
		}
		r.Outcome.Superseded += source.Size - winners
		source.Size = winners
	}
	return source, nil
}

// DropTied takes the retried records that tie out of Staging, and counts them. It also has those below a floor lose to it,
// and notes a set's rivals.
func (r *Run) DropTied(ctx context.Context) (int64, error) {
	if err := r.findRivals(ctx); err != nil {
		return 0, err
	}
	if _, err := r.Do(ctx, r.rememberFloors()...); err != nil {
		return 0, err
	}
	tied, err := r.Do(ctx, r.ties()...)
	r.Outcome.Add(Outcome{Superseded: tied, Tied: tied})
	return tied, err
}

// CountsStaleFirst says whether the writes may change which records look stale, or their counts may mislead.
// Otherwise stale records are counted afterwards, and only if some weren't written.
func (p *Plan) CountsStaleFirst() bool {
	return p.Keyed() && (p.Found.Intercepted || p.MayRepeatKeys || p.IsSnapshot())
}

// CountStale counts those of some records that are stale now.
func (r *Run) CountStale(ctx context.Context, records string) (int64, error) {
	return r.Count(ctx, nest(r.Stale(records))+" _s")
}

// Count counts the rows of what follows FROM.
func (r *Run) Count(ctx context.Context, from string) (int64, error) {
	rows, err := r.Session.Query(ctx, "SELECT COUNT(*) FROM "+from)
	if err != nil {
		return 0, err
	}
	return session.Number(rows[0][0]), nil
}

// Seqs lists, once each and in order, the records that are _s in what follows FROM.
func (r *Run) Seqs(ctx context.Context, from string) (seqs []Seq, _ error) {
	err := r.EachSeq(ctx, from, func(seq Seq) { seqs = append(seqs, seq) })
	return seqs, err
}

// EachSeq visits what Seqs would list.
func (r *Run) EachSeq(ctx context.Context, from string, visit func(Seq)) error {
	return r.Session.Each(ctx, fmt.Sprintf("SELECT DISTINCT _s.%s FROM %s\nORDER BY 1", SeqColumn, from), func(row [][]byte) {
		visit(ParseSeq(string(row[0])))
	})
}
