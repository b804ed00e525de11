package drain

import (
	"errors"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/delay"
)

// phase is a state of the machine that docs/internals/drain.md draws.
type phase string

const (
	checking   phase = "checking"   // reads the state and the queue
	loading    phase = "loading"    // attempts one batch
	finishing  phase = "finishing"  // reports the batch, and takes it off the queue
	failing    phase = "failing"    // records why it didn't load
	waiting    phase = "waiting"    // keeps the lease, and asks for another turn
	ending     phase = "ending"     // frees the lease, and looks for work once more
	abandoning phase = "abandoning" // frees the lease of a table that can't be loaded
)

// step is the next phase, with what that phase needs to know.
type step struct {
	phase    phase
	why      pending.Reason // waiting
	wait     time.Duration  // waiting
	kind     pending.Kind   // failing
	err      error          // failing
	workLeft bool           // ending
}

func waitFor(why pending.Reason, wait time.Duration) step {
	return step{phase: waiting, why: why, wait: max(wait, 0)}
}

// machine decides what a turn does next. Its transitions read no store and no clock.
type machine struct {
	pace              Pace
	interval, maxWait time.Duration
	serverless        bool
	sliceable         bool

	// state is as it was last read or written, but for History, which changes here first.
	state pending.State
	// Others write Hurry and Skips too, so changes to them are kept apart, to be merged.
	hurryNext  bool
	spentSkips []pending.Skip
}

// mergeInto adds the turn's changes to the stored state, and keeps what others have asked meanwhile.
func (m *machine) mergeInto(stored *pending.State) {
	stored.History = m.state.History
	stored.Hurry = stored.Hurry || m.hurryNext
	stored.Skips = slices.DeleteFunc(stored.Skips, func(skip pending.Skip) bool { return slices.Contains(m.spentSkips, skip) })
}

func (m *machine) saved(stored pending.State) {
	m.state, m.hurryNext, m.spentSkips = stored, false, nil
}

// readyBy is the time by which held inputs must be due for the next batch to take them.
func (m *machine) readyBy(now time.Time) time.Time {
	if m.state.RetryHeld {
		return pending.AnyTime
	}
	return now
}

// afterCheck leaves checking. oldest is nil if nothing is queued.
func (m *machine) afterCheck(oldest *pending.Manifest, now time.Time) step {
	if oldest == nil || !m.state.Paused.IsZero() {
		return step{phase: ending, workLeft: oldest != nil}
	}
	if due := m.due(*oldest, now); due.After(now) {
		return waitFor(pending.Interval, due.Sub(now))
	}
	return step{phase: loading}
}

// afterLoad leaves loading.
func (m *machine) afterLoad(o outcome, err error, now time.Time) step {
	m.state.Attempt = nil
	if o.attempt != nil && err != nil {
		recordInterruption(&m.state.History, *o.attempt)
		m.hurryNext = o.hurried // the request is not met yet
	}
	switch {
	case err == nil:
		return step{phase: finishing}
	case errors.Is(err, errPausedOrSkipped):
		return waitFor(pending.Retry, 0)
	case errors.Is(err, errNoSlot):
		return waitFor(pending.MaxLoads, delay.Jitter(m.pace.Poll))
	case errors.Is(err, errBusy):
		return waitFor(pending.Busy, min(m.pace.Poll, m.state.BusySince.Add(m.maxWait).Sub(now)))
	}
	return step{phase: failing, kind: classify(err), err: err}
}

// afterFailure leaves failing, with a wait that doubles.
func (m *machine) afterFailure(failed step, attempt *pending.Attempt, now time.Time) step {
	if failed.kind == pending.Exhausted && attempt != nil {
		recordExhaustion(&m.state.History, *attempt)
	}
	m.state.MinFiles = 0
	if unexplained, ok := errors.AsType[*load.UnexplainedError](failed.err); ok && attempt != nil {
		recordUnexplained(&m.state.History, *attempt, unexplained.Together)
	}
	recordFailure(&m.state.History, failed.kind, failed.err, now)
	if failed.kind == pending.Exhausted && m.state.Stalls >= tableStalls {
		return waitFor(pending.Stalled, m.pace.longWait(now.Sub(m.state.Failure.Since)))
	}
	count := m.state.Failure.Count
	if count > 5 && m.interval > 0 && m.serverless {
		return waitFor(pending.Retry, m.nextTick(now).Sub(now))
	}
	return waitFor(pending.Retry, delay.Jitter(min(m.pace.FirstRetry<<min(count-1, 20), m.pace.LastRetry)))
}

// recordSuccess forgets the failures, and lets batches grow again.
func (m *machine) recordSuccess(o outcome, reported bool) {
	h := &m.state.History
	h.Failure, h.Suspect, h.MinFiles = nil, nil, 0
	if o.committed() {
		h.Orphans = nil // a commit needs the table's lock, so no earlier session still holds it
	}
	if reported {
		h.LastBatch = o.started
	}
	m.recordSlice(o)
	h.MaxFiles *= 2
	if h.MaxFiles >= load.MaxFiles || !o.work.More {
		h.MaxFiles = 0
	}
	if o.work.More {
		m.hurryNext = true // a backlog doesn't wait for the interval
	} else {
		h.BusySince = time.Time{}
	}
}

// afterFinish leaves finishing. oldest is nil if nothing is left in the queue.
func (m *machine) afterFinish(o outcome, oldest *pending.Manifest, now time.Time) step {
	for _, skip := range m.state.Skips {
		if !o.held && (oldest == nil || skip.Through < oldest.ID) {
			m.spentSkips = append(m.spentSkips, skip)
		}
	}
	switch {
	case oldest == nil:
		return step{phase: ending}
	case o.work.More && o.slotWanted:
		return waitFor(pending.MaxLoads, m.pace.Poll)
	}
	return waitFor(pending.Interval, m.due(*oldest, now).Sub(now))
}

// due is when the next batch may start.
func (m *machine) due(oldest pending.Manifest, now time.Time) time.Time {
	switch {
	case m.state.Hurry || m.hurryNext || m.interval <= 0 || pending.InFuture(oldest.Queued, now):
		return now
	case m.serverless && oldest.Queued.Before(now):
		return m.nextTick(oldest.Queued)
	case m.serverless:
		return m.nextTick(now)
	case m.state.LastBatch.After(now.Add(m.interval)):
		return now // the clock was set back
	}
	return m.state.LastBatch.Add(m.interval)
}

// nextTick is the same moment for all tables with one interval, since Serverless bills for each waking.
func (m *machine) nextTick(after time.Time) time.Time {
	return after.Truncate(m.interval).Add(m.interval)
}
