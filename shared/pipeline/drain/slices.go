package drain

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/pending"
)

// After so many exhausted batches in a row that could have been no smaller, the input waits by itself.
// If others fare no better, the fault is the table's, and all of it waits.
const inputStalls, tableStalls = 3, 5

// The waits are multiples of Pace.LastRetry. In the stack they are ten minutes, one hour and eight.
const giveWayAfter, firstLongWait, lastLongWait = 2, 12, 96

// longWait doubles: it is as long as all the waiting so far.
func (p Pace) longWait(waited time.Duration) time.Duration {
	return min(max(waited, firstLongWait*p.LastRetry), lastLongWait*p.LastRetry)
}

// sliceLimit is the most records that a batch of these inputs may read, or zero.
func (m *machine) sliceLimit(inputs []pending.Input) int64 {
	switch {
	case len(inputs) > 1:
		return 0
	case inputs[0].IsStalled():
		return load.SmallestSlice
	}
	return m.state.MaxRecords
}

// recordOverrun is for a lone input that ran out of disk or time. The next batch takes a smaller slice, if there is one.
func (m *machine) recordOverrun(o outcome) {
	h := &m.state.History
	if limit, smaller := load.Smaller(o.maxRecords, o.records); smaller && m.sliceable {
		h.MaxRecords = limit
	} else {
		h.Stalls++
	}
}

// stalled says whether the input of a batch that has just failed is to wait by itself.
func (m *machine) stalled(o outcome) bool {
	return o.overran && (m.state.Stalls >= inputStalls || o.work.Inputs[0].IsStalled())
}

// recordSlice lets slices grow again, after one that took a small part of its time.
func (m *machine) recordSlice(o outcome) {
	h := &m.state.History
	h.GiveWay = o.giveWay
	if o.committed() {
		h.Stalls = 0
	}
	switch {
	case !o.work.More:
		h.MaxRecords = 0
	case o.maxRecords > 0 && o.records >= o.maxRecords && o.quick:
		h.MaxRecords = 2 * o.maxRecords
	case o.maxRecords > 0:
		h.MaxRecords = o.maxRecords
	}
}

// holdStalled takes a stalled batch's input out of the line, so that it is neither billed every few minutes nor in the way.
func (t *turn) holdStalled(ctx context.Context, cause error) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	d, w, now := t.drainer, t.outcome.work.Inputs[0], t.drainer.Now()
	hold := pending.Hold{Since: now, Stalled: true, Reason: fmt.Sprintf("no batch that could load it is small enough (%v): "+
		"look for a lock or a slow warehouse, or use `penstock load`, which has no deadline", cause)}
	if w.IsStalled() {
		hold.Since = w.Hold.Since
	}
	w.Hold = &hold
	wait := d.Pace.longWait(now.Sub(hold.Since))
	t.log.ErrorContext(ctx, "an input can't be loaded within the function's limits, and waits by itself", "input", w.Name(), "retry_in", wait)
	if err := d.Queue.HoldUntil(ctx, w.Manifest, []pending.Input{w.Input}, now.Add(wait)); err != nil {
		return err
	}
	t.out.Stalled = true
	return d.Queue.Finish(ctx, t.outcome.work)
}

// putBack queues again, at the front, what the batch has left. A file that has had the table to itself
// for long lets the others have the next batch.
func (t *turn) putBack(ctx context.Context) error {
	o, now := &t.outcome, t.drainer.Now()
	left := o.batch.AllLeft()
	if len(left) == 0 {
		return nil
	}
	o.work.More = true
	for i, input := range left {
		left[i].Hold = nil
		if input.Slices == nil {
			continue
		}
		input.Slices.Since = now
		at := slices.IndexFunc(o.work.Inputs, func(w pending.Waiting) bool { return w.URL == input.URL && w.Slices != nil })
		if at < 0 {
			continue
		}
		if since := o.work.Inputs[at].Slices.Since; now.Sub(since).Abs() < giveWayAfter*t.drainer.Pace.LastRetry {
			input.Slices.Since = since
		} else {
			o.giveWay = true
		}
	}
	return t.drainer.Queue.PutBack(ctx, o.work.Inputs[0].Manifest, left)
}
