package drain

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/pending"
)

// turn is one call of Take. It does each phase's work, and asks its machine what follows.
type turn struct {
	drainer *Drainer
	log     *slog.Logger
	table   config.Table
	machine machine
	outcome outcome
	out     Turn
}

// Take loads one batch, if one is due, within ctx's deadline. A load that fails is not an error:
// the Turn then asks for a wait. An error means that the state store failed or that ctx was
// cancelled, and the same Turn may be taken again.
func (d *Drainer) Take(ctx context.Context, in Turn) (Turn, error) {
	if in.Format != Format || in.Table == "" || in.Token == "" {
		return Turn{}, fmt.Errorf("this is not a drain's payload of format %d; the timer starts a new drain where there is work", Format)
	}
	t := &turn{
		drainer: d, log: d.Log.With("table", in.Table),
		machine: machine{pace: d.Pace, maxWait: d.Config.Warehouse.MaxWait, serverless: d.Config.Warehouse.Serverless()},
		out:     Turn{Format: Format, Table: in.Table, Token: in.Token, Count: in.Count + 1 + TurnsPerWorker*len(in.Shares)},
	}
	err := t.run(ctx)
	if errors.Is(err, errLeaseLost) {
		t.out.More, t.out.Shares, err = false, nil, nil
	}
	return t.out, err
}

func (t *turn) run(ctx context.Context) (err error) {
	next := step{phase: checking}
	for err == nil {
		switch next.phase {
		case checking:
			next, err = t.check(ctx)
		case loading:
			next, err = t.load(ctx)
		case finishing:
			// The batch is loaded, so the rest of the turn outlives ctx.
			cleanup, cancel := cleanupContext(ctx)
			defer cancel()
			ctx, next = cleanup, t.finish(cleanup)
		case failing:
			next, err = t.fail(ctx, next)
		case waiting:
			return t.wait(ctx, next)
		case ending:
			t.endFanout(ctx)
			return t.end(ctx, next.workLeft)
		case abandoning:
			t.endFanout(ctx)
			return t.save(ctx, release)
		}
	}
	return err
}

func (t *turn) check(ctx context.Context) (step, error) {
	d, m := t.drainer, &t.machine
	stored, err := d.Queue.State(ctx, t.out.Table)
	if err != nil {
		return step{}, err
	}
	if stored.Token != t.out.Token {
		return step{}, errLeaseLost
	}
	m.state = stored
	if attempt := stored.Attempt; attempt != nil {
		t.log.WarnContext(ctx, "the last load never finished", "started", attempt.Started, "files", attempt.Files)
		recordCrash(&m.state.History, d.Now())
	}
	table, known := d.Config.Table(t.out.Table)
	if !known {
		recordFailure(&m.state.History, pending.Settings, errUnknownTable, d.Now())
		return step{phase: abandoning}, nil
	}
	if table.Mode == config.Replace { // it would swap the whole table for one batch
		t.out.Failed = true
		recordFailure(&m.state.History, pending.Settings, errReplaceMode, d.Now())
		return step{phase: abandoning}, nil
	}
	t.table, m.interval, m.sliceable = table, table.Interval, load.Sliceable(table)
	m.state.ForgetFuture(d.Now(), m.interval)
	oldest, err := t.oldest(ctx)
	if err == nil && oldest == nil {
		err = t.report(ctx) // the last turn may have emptied the queue, and died before it returned
	}
	return m.afterCheck(oldest, d.Now()), err
}

func (t *turn) load(ctx context.Context) (step, error) {
	t.outcome.started = t.drainer.Now()
	err := t.watchedAttempt(ctx)
	if errors.Is(err, errLeaseLost) {
		return step{}, err
	}
	if next, leftOff := t.afterSharing(ctx, err); leftOff {
		return next, nil
	}
	return t.machine.afterLoad(t.outcome, err, t.drainer.Now()), nil
}

func (t *turn) finish(ctx context.Context) step {
	err := t.report(ctx)
	if err == nil {
		t.outcome.held, err = t.holdBack(ctx)
	}
	if err == nil {
		err = t.putBack(ctx)
	}
	if err == nil {
		err = t.drainer.Queue.Finish(ctx, t.outcome.work)
	}
	if err != nil {
		return step{phase: failing, kind: pending.Transient, err: fmt.Errorf("the batch is loaded, but is still listed as waiting: %w", err)}
	}
	t.machine.recordSuccess(t.outcome, t.out.Loaded != nil)
	oldest, err := t.oldest(ctx)
	if err != nil { // returning it would lose the batch's report, so the next turn looks again
		return waitFor(pending.Retry, t.drainer.Pace.FirstRetry)
	}
	return t.machine.afterFinish(t.outcome, oldest, t.drainer.Now())
}

func (t *turn) fail(ctx context.Context, failed step) (step, error) {
	if ctx.Err() != nil && !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		// Being asked to stop is no failure.
		return step{}, errors.Join(ctx.Err(), t.save(ctx, noChange))
	}
	t.out.Failed = true
	if t.outcome.overran {
		t.machine.recordOverrun(t.outcome)
	}
	if t.machine.stalled(t.outcome) {
		if err := t.holdStalled(ctx, failed.err); err != nil {
			return step{}, err
		}
	}
	next := t.machine.afterFailure(failed, t.outcome.attempt, t.drainer.Now())
	failure := *t.machine.state.Failure
	if failure.Kind == pending.Audit { // its message is the user's, and may quote a record
		failure.Error = "an `after` statement failed, and the batch was rolled back: `penstock status` has its message"
	}
	t.log.ErrorContext(ctx, "batch failed", "kind", failure.Kind, "failures", failure.Count, "retry_in", next.wait.Round(time.Millisecond), "error", failure.Error)
	return next, nil
}

// wait asks for another turn or, after MaxTurns, hands over to a new drain.
func (t *turn) wait(ctx context.Context, next step) error {
	d := t.drainer
	if d.Pace.MaxTurns > 0 && t.out.Count >= d.Pace.MaxTurns {
		if err := t.save(ctx, release); err != nil {
			return err
		}
		return d.Wake(ctx, t.out.Table)
	}
	wait := next.wait
	err := t.save(ctx, func(s *pending.State) { wait = sleep(s, next, d.Now(), d.Pace.Lease) })
	if next.why == pending.Interval && wait >= time.Second {
		t.log.InfoContext(ctx, "files wait for the table's `interval`", "next_batch_in", wait.Round(time.Second))
	}
	t.out.More, t.out.Wait, t.out.WaitSeconds = true, wait, int(math.Ceil(wait.Seconds()))
	return err
}

// end frees the lease, and then looks at the queue again: a collector that saw the lease held started no drain.
func (t *turn) end(ctx context.Context, workLeft bool) error {
	var hurried bool
	err := t.save(ctx, func(s *pending.State) {
		hurried = s.Hurry
		release(s)
		if !workLeft {
			s.Hurry, s.RetryHeld, s.Failure, s.BusySince = false, false, nil, time.Time{}
		}
	})
	if err != nil || !t.machine.state.Paused.IsZero() {
		return err
	}
	if oldest, err := t.oldest(ctx); oldest == nil {
		return err
	}
	// A hurry that was cleared above was meant for this new work.
	t.out.More, err = t.drainer.acquire(ctx, t.out, func(s *pending.State) { s.Hurry = s.Hurry || hurried })
	return err
}

func (t *turn) oldest(ctx context.Context) (*pending.Manifest, error) {
	manifest, found, err := t.drainer.Queue.Oldest(ctx, t.out.Table, t.machine.readyBy(t.drainer.Now()))
	if !found {
		return nil, err
	}
	return &manifest, nil
}

// save stores the machine's changes and one transition, in a single write.
func (t *turn) save(ctx context.Context, transition func(*pending.State)) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	stored, err := t.drainer.updateHeld(ctx, t.out, func(s *pending.State) {
		t.machine.mergeInto(s)
		transition(s)
	})
	if err == nil {
		t.machine.saved(stored)
	}
	return err
}
