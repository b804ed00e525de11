package stage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/penstock/penstock/shared/load/spool"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Rows that come in order of key, each key once, need no sorting, nor do those without a key. The
// warehouse can write them while the rest are still being read.

// Early writes a batch's rows before it is known to be what its sample promised.
type Early interface {
	// Takes says whether rows of a layout may be written early.
	Takes(layout *merge.Layout) bool
	// Write takes a job for each target. It returns once it has written all the rows, or has failed and
	// taken them back. It commits nothing.
	Write(ctx context.Context, jobs ...*merge.Job) error
	// WriteMore follows it with other keys of the same targets. If it fails, all is taken back.
	WriteMore(ctx context.Context, jobs ...*merge.Job) error
	// Undo takes back whatever was written.
	Undo(ctx context.Context)
}

// earlyRows are a guessed round's rows on their way to the warehouse. As merge.Rows, they can be read once.
type earlyRows struct {
	// target is the sample's, which every row must be like.
	target *Target
	files  []*Result
	// expected says, by column, whether the rows carry it. required counts those that no row may lack.
	expected []expectation
	required int

	pipe *spool.Pipe
	// last is what ordered the row before.
	last          []byte
	opened, ended bool
}

type expectation uint8

const (
	notCarried expectation = iota
	mayLack
	mustHave
)

// newEarlyRows gives nil unless the sample's rows could have been written as they came.
func (s *Stager) newEarlyRows(ctx context.Context, sample *round) *earlyRows {
	if s.Early == nil || len(sample.passes) > 1 || !sample.hasRecords() {
		return nil
	}
	e := &earlyRows{target: s.earlyTarget(sample.first), files: placedByName(len(s.Sources))}
	target := e.target
	if target == nil || !cameInOrder(target, sample) {
		return nil
	}
	e.expect(sample.first.reader.layout)
	target.Runs = nil
	e.pipe = spool.NewPipe(ctx, len(s.Sources))
	return e
}

// earlyTarget describes a pass's rows so far. It gives nil unless they are whole records, which the warehouse takes early.
func (s *Stager) earlyTarget(p *pass) *Target {
	target, err := p.target(nil)
	if err != nil || !s.takesEarly(target) {
		return nil
	}
	return target
}

// takesEarly also takes the bounds off a target's keys, since more rows will come.
func (s *Stager) takesEarly(target *Target) bool {
	target.LowestKey, target.HighestKey = nil, nil
	return target.Groups == 0 && !target.Deletes && len(target.Moves) == 0 && s.Early.Takes(&target.Layout)
}

// placedByName stands in for the results of files that are still being read.
func placedByName(count int) []*Result {
	files := make([]*Result, count)
	for i := range files {
		files[i] = &Result{Place: i}
	}
	return files
}

// failingCursor is for a reader that wants more than one plain write.
func failingCursor(target *Target) merge.Cursor {
	return newCursor(target, nil, func() (_, _ []byte, _ error) { return nil, nil, ErrMisguessed })
}

// keepsOrder says whether it matters in which order the rows are written. Without a key, only a sequence shows that.
func keepsOrder(target *Target) bool {
	return len(target.Table.Key) > 0 || slices.ContainsFunc(target.Columns, func(c catalog.Column) bool { return c.Sequence != "" })
}

// cameInOrder says whether sorting has left the sample's rows as they were read, and all of them count.
func cameInOrder(target *Target, sample *round) bool {
	if !keepsOrder(target) {
		return true
	}
	sorted := &rows{batch: &Batch{Files: placedByName(len(sample.results))}, target: target, disk: sample.stager.Disk}
	cursor, last := sorted.Open(false, nil), merge.Seq(-1)
	for {
		row, err := cursor.Next()
		if row == nil || row.Seq < last {
			return row == nil && err == nil && sorted.OnePerKey() && cursor.Superseded() == 0
		}
		last = row.Seq
	}
}

func (e *earlyRows) expect(l *layout) {
	e.expected = make([]expectation, len(l.columns))
	for i, c := range l.columns {
		switch {
		case e.target.CarriedAt(c.Name) < 0:
		case l.carriesEverywhere(c, true):
			e.expected[i] = mayLack
		default:
			e.expected[i] = mustHave
			e.required++
		}
	}
}

// admits says whether a row with these columns is like the sample's.
func (e *earlyRows) admits(present []*slot) bool {
	required := 0
	for _, s := range present {
		switch e.expected[s.index] {
		case notCarried:
			return false
		case mustHave:
			required++
		}
	}
	return required == e.required
}

// sendEarly starts the warehouse on the rows, if it takes them, and returns the function that waits for it.
func (g *guess) sendEarly(ctx context.Context) (wait func()) {
	e := g.early
	if e == nil {
		return func() {}
	}
	var writing sync.WaitGroup
	writing.Go(func() {
		if err := g.round.stager.Early.Write(ctx, &merge.Job{Layout: e.target.Layout, Rows: e}); err != nil || !e.ended {
			g.fail()
		}
	})
	return func() {
		writing.Wait()
		e.pipe.Close()
	}
}

// sendRow is the end of spoolRow for a row that is written early.
func (w *worker) sendRow(it *item) error {
	if it.Delete || it.Moved || w.encoder.flattener.hasNulled() || !w.early.admits(w.encoder.present) {
		return ErrMisguessed
	}
	return w.inlet.Add(w.sortKey, w.encoder.row)
}

func (*earlyRows) OnePerKey() bool { return true }

// Size isn't known yet.
func (*earlyRows) Size() int64 { return math.MaxInt64 }

// Open fails unless it is for the one plain write.
func (e *earlyRows) Open(all bool, _ *merge.Refused) merge.Cursor {
	if all || e.opened {
		return failingCursor(e.target)
	}
	e.opened = true
	if keepsOrder(e.target) {
		return newCursor(e.target, e.files, e.nextInOrder)
	}
	return newCursor(e.target, e.files, e.next)
}

func (e *earlyRows) next() (sortKey, row []byte, err error) {
	sortKey, row, err = e.pipe.Next()
	e.ended = errors.Is(err, io.EOF)
	return sortKey, row, err
}

func (e *earlyRows) nextInOrder() (sortKey, row []byte, err error) {
	if sortKey, row, err = e.next(); err != nil {
		return nil, nil, err
	}
	order := orderOf(sortKey, row)
	if bytes.Compare(order, e.last) <= 0 {
		return nil, nil, ErrMisguessed
	}
	e.last = append(e.last[:0], order...)
	return sortKey, row, nil
}

// orderOf gives a row's key or, if it has none, its place in the order of arrival.
func orderOf(sortKey, row []byte) []byte {
	if _, keySize := readHeader(row); keySize > 0 {
		return sortKey[:keySize]
	}
	return sortKey
}
