package status

import (
	"context"
	"fmt"
	"time"

	"github.com/penstock/penstock/shared/state/pending"
)

// waits is what holds a table up, as those who load it have left it in the state store.
type waits struct {
	lock *pending.Notice
	held *pending.Waiting
	// rest is the file that is loaded in part, if it is first in line.
	rest *pending.Input
}

func (r Reader) waits(ctx context.Context, t Table, now time.Time) (w waits, err error) {
	if w.lock, err = r.Queue.Wait(ctx, t.Name, now); err == nil && t.Waiting.Held > 0 {
		w.held, err = r.Queue.FirstHeld(ctx, t.Name)
	}
	if err == nil && t.Waiting.Files > t.Waiting.Held {
		w.rest, err = r.Queue.FirstRest(ctx, t.Name, now)
	}
	return w, err
}

// explainWaits says in WaitingFor, and in the notes, what the table's loads are waiting for.
func (t *Table) explainWaits(w waits, state pending.State, now time.Time) {
	say := func(what string) {
		t.WaitingFor = append(t.WaitingFor, what)
		t.Notes = append(t.Notes, "Waiting for "+what+".")
	}
	if w.lock != nil {
		say(fmt.Sprintf("%s (%s so far)", w.lock.Text, Span(now.Sub(w.lock.Since))))
		if t.Failure == nil && !t.Paused {
			t.State = "waiting (lock)"
		}
	}
	if why := drainWaits[state.Waiting]; why != "" && state.Live(now) && t.Waiting.Files > t.Waiting.Held {
		say(fmt.Sprintf("%s; it looks again in %s", why, Span(state.Due.Sub(now))))
	}
	if w.rest != nil && w.rest.Slices != nil {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: %s.", oneLine(w.rest.URL), w.rest.Slices))
	}
	if w.held == nil {
		return
	}
	progress := fmt.Sprintf("%s so far; next try in %s", Span(now.Sub(w.held.Hold.Since)), Span(w.held.Manifest.Due.Sub(now)))
	if w.held.IsStalled() {
		say(fmt.Sprintf("%s, which is retried by itself (%s): %s", oneLine(w.held.Name()), progress, oneLine(w.held.Hold.Reason)))
		t.Notes = append(t.Notes, fmt.Sprintf("To retry at once: penstock resume %s. To give it up: penstock skip FILE", Quote(t.Name)))
		t.NeedsPerson = true
		return
	}
	if w.held.Rejects != "" {
		say(fmt.Sprintf("parent rows that the rejects of batch %s refer to (%s)", w.held.Rejects, progress))
		return
	}
	say(fmt.Sprintf("a file that is retried by itself (%s): %s", progress, oneLine(w.held.Hold.Reason)))
	t.Notes = append(t.Notes, fmt.Sprintf("Make it readable, or give it up with `penstock skip FILE`. To list any others: penstock status --waiting %s", Quote(t.Name)))
	t.NeedsPerson = true
	if t.State == "waiting" {
		t.State = "waiting (unreadable file)"
	}
}

var drainWaits = map[pending.Reason]string{
	pending.Interval: "its `interval` to pass",
	pending.Busy:     "the warehouse to be less `busy`",
	pending.Stalled:  "hours, as even its smallest batches run out of time or disk",
	pending.MaxLoads: "another table to finish, as `max_loads` are loading",
}

// ListingTroubles says what each running `penstock run` can't list of its source.
func (r Reader) ListingTroubles(ctx context.Context) (troubles []string, _ error) {
	runs, err := r.Queue.Runs(ctx, r.Now())
	for _, run := range runs {
		if run.Text != "" {
			troubles = append(troubles, oneLine(run.Text))
		}
	}
	return troubles, err
}
