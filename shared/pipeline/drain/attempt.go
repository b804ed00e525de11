package drain

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

const (
	maxBatchBytes = 256 << 20
	// bytesPerSecond is a slow rate for compressed input, all the way to the commit.
	bytesPerSecond = 512 << 10
	maxStrikes     = 3
	// queryTimeout bounds the queries before a load.
	queryTimeout = 30 * time.Second
)

// Reasons for which a file is set aside unread.
const (
	reasonSkipped   = "skipped with `penstock skip`"
	reasonExhausted = "alone in its batch, it exhausted the loader's memory three times: split it, or load it with `penstock load`"
)

var (
	errNoSlot          = errors.New("`max_loads` tables are loading")
	errPausedOrSkipped = errors.New("a pause or a skip came while the batch was being made ready")
	errBusy            = errors.New("the warehouse is busy")
)

// outcome is what the loading phase leaves for those after it.
type outcome struct {
	started    time.Time
	work       pending.Work
	attempt    *pending.Attempt // nil if the load never began
	hurried    bool             // the attempt used up a request to hurry
	batch      journal.Batch
	held       bool // some of the work was queued again, to be tried by itself
	slotWanted bool // another table waits for one of `max_loads`

	// maxRecords was the limit on a lone input, and records is how many the batch read.
	maxRecords, records int64
	// overran says that a lone input ran out of time or disk, and quick that the batch used little of its time.
	overran, quick bool
	// giveWay says that a file in slices has had the table to itself for long enough.
	giveWay bool
}

func (o outcome) committed() bool { return o.batch.Outcome == journal.Committed }

func (t *turn) watchedAttempt(parent context.Context) (err error) {
	ctx, w := startWatch(parent, t.drainer, t.out, t.machine.state.Expires)
	defer func() {
		err = w.explain(ctx, err)
		t.outcome.slotWanted = w.stop(parent)
		if t.outcome.attempt != nil {
			t.outcome.attempt.Blame = errors.Is(err, errOutOfMemory)
			t.outcome.overran = len(t.outcome.work.Inputs) == 1 && classify(err) == pending.Exhausted && !t.outcome.attempt.Blame
			t.outcome.records, t.outcome.quick = w.usage(ctx)
		}
	}()
	if err := w.admit(ctx); err != nil {
		return err
	}
	return t.attempt(ctx, w)
}

func (t *turn) attempt(ctx context.Context, w *watch) (err error) {
	d, o := t.drainer, &t.outcome
	if o.work, err = t.take(ctx); err != nil {
		return err
	}
	for _, url := range o.work.Damaged {
		t.log.ErrorContext(ctx, "a manifest couldn't be read and was moved; the sweep or `penstock replay` queues its files again", "manifest", url)
		d.Damages.Add(1)
	}
	inputs := t.inputs(o.work)
	if len(inputs) == 0 {
		return nil
	}

	o.maxRecords = t.machine.sliceLimit(inputs)
	inputs[0].MaxRecords = o.maxRecords

	label := "penstock-" + pending.NewToken()
	session, err := d.Connect(ctx, label)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		_ = session.Close(ctx) // the batch has committed or failed by now
	}()
	queries, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := t.endOrphans(queries, session); err != nil {
		return err
	}
	if t.mustGiveWay(queries, session) {
		return errBusy
	}

	attempt := pending.Attempt{Session: label, Started: d.Now(), Files: len(inputs)}
	if len(inputs) == 1 {
		attempt.Alone = identify(inputs[0])
	}
	seen := t.machine.state
	err = t.save(ctx, func(s *pending.State) {
		renew(s, d.Now(), d.Pace.Lease)
		begin(s, seen, attempt)
	})
	if err != nil {
		return err
	}
	if t.machine.state.Attempt == nil {
		return errPausedOrSkipped
	}
	o.attempt, o.hurried = &attempt, seen.Hurry
	w.begin(attempt.Alone != "" && seen.MaxFiles == 1)
	o.batch, err = t.loadWork(ctx, session, inputs, w.report)
	return err
}

func (t *turn) limit(ctx context.Context) pending.Limit {
	limit := pending.Limit{Files: load.MaxFiles, Bytes: maxBatchBytes, AtLeast: t.machine.state.MinFiles, At: t.machine.readyBy(t.drainer.Now())}
	limit.PassRests = t.machine.state.GiveWay
	if t.machine.state.MaxFiles > 0 {
		limit.Files = t.machine.state.MaxFiles
	}
	if deadline, ok := ctx.Deadline(); ok {
		limit.Bytes = min(limit.Bytes, max(int64(time.Until(deadline).Seconds()*bytesPerSecond), 1))
	}
	return limit
}

func identify(in pending.Input) string { return in.URL + in.Rejects + " " + in.Stamp }

// inputs marks those that are to be set aside unread.
func (t *turn) inputs(work pending.Work) []pending.Input {
	var inputs []pending.Input
	for _, w := range work.Inputs {
		in := w.Input
		if s := t.machine.state.Suspect; s != nil && s.Strikes >= maxStrikes && s.Input == identify(in) {
			in.SetAside = reasonExhausted
		} else if t.machine.state.Skipped(w) {
			in.SetAside = reasonSkipped
		}
		if in.Rejects != "" && in.SetAside != "" {
			t.log.Warn("a retry of rejects was given up, and they stay open", "batch", in.Rejects, "reason", in.SetAside)
			continue
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// endOrphans ends the sessions of earlier attempts. Only an unreachable warehouse stops the load.
func (t *turn) endOrphans(ctx context.Context, session Session) error {
	h := &t.machine.state.History
	for len(h.Orphans) > 0 {
		err := session.EndSession(ctx, h.Orphans[0])
		if warehouse.Unreachable(err) {
			return err // if the load did connect, it might only wait for the orphan's lock
		}
		if err != nil {
			t.log.WarnContext(ctx, "couldn't end the last load's session", "session", h.Orphans[0], "error", err)
			break
		}
		h.Orphans = h.Orphans[1:]
	}
	return nil
}

// mustGiveWay runs the user's `busy` query, unless the table has already waited for `max_wait`.
func (t *turn) mustGiveWay(ctx context.Context, session Session) bool {
	h, now := &t.machine.state.History, t.drainer.Now()
	since := cmp.Or(h.BusySince, now)
	if now.Sub(since) >= t.machine.maxWait {
		return false
	}
	busy, err := session.Busy(ctx)
	if err != nil {
		t.log.WarnContext(ctx, "the `busy` query failed, so the load goes ahead", "error", err)
	}
	if err != nil || !busy {
		return false
	}
	if h.BusySince.IsZero() {
		t.log.InfoContext(ctx, "waiting while the warehouse is busy", "max_wait", t.machine.maxWait)
	}
	h.BusySince = since
	return true
}
