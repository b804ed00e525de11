package pending

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/store"
)

// Lease is held by whoever knows its token, until it expires. It only saves work.
type Lease struct {
	Token   string    `json:"token,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// Live says whether anyone holds the lease.
func (l Lease) Live(now time.Time) bool { return l.Token != "" && now.Before(l.Expires) }

// State is a table's drain: who holds it, what a person asked of it, and what it has been through.
type State struct {
	Format int `json:"format"`
	Lease
	// Waiting says why the lease's holder sleeps until Due, and is empty while it works.
	Waiting Reason    `json:"waiting,omitempty"`
	Due     time.Time `json:"due,omitzero"`

	Paused time.Time `json:"paused,omitzero"`
	Skips  []Skip    `json:"skips,omitempty"`
	// Hurry has the next batch ignore the interval.
	Hurry bool `json:"hurry,omitempty"`
	// RetryHeld has it take held inputs before they are due.
	RetryHeld bool `json:"retry_held,omitempty"`

	History
}

// History is what each turn leaves for the next. Only the holder of the lease changes it.
type History struct {
	LastBatch time.Time `json:"last_batch,omitzero"` // when it started
	// Unreported is when the first attempt began that may have committed without a turn saying so.
	Unreported time.Time `json:"unreported,omitzero"`
	BusySince  time.Time `json:"busy_since,omitzero"`

	// Attempt is stored before a load and removed after it, so one that is found means a crash.
	Attempt *Attempt `json:"attempt,omitempty"`
	// Orphans label the warehouse sessions that may still hold the table's lock.
	Orphans []string `json:"orphans,omitempty"`
	// MaxFiles, if not zero, keeps batches small after a time-out or a crash.
	MaxFiles int `json:"max_files,omitempty"`
	// MaxRecords, if not zero, does the same for the slices of a lone file.
	MaxRecords int64 `json:"max_records,omitempty"`
	// Stalls counts the batches, since the last commit, that ran out of time or disk and could have been no smaller.
	Stalls int `json:"stalls,omitempty"`
	// GiveWay has the next batch pass over the files that are loaded in part.
	GiveWay bool `json:"give_way,omitempty"`
	// MinFiles, if not zero, has a batch that fails unexplained take more files, to tell a bad file from a sick table.
	MinFiles int      `json:"min_files,omitempty"`
	Suspect  *Suspect `json:"suspect,omitempty"`
	Failure  *Failure `json:"failure,omitempty"`

	Fanout *Fanout `json:"fanout,omitempty"`
	// Unshared counts the oldest inputs that go in ordinary batches, since they couldn't fan out.
	Unshared int `json:"unshared,omitempty"`
}

func (s State) Versions() (stored, newest int) { return s.Format, format }

// Reason is why a drain waits.
type Reason string

// The reasons.
const (
	Interval Reason = "interval"
	Busy     Reason = "busy"
	MaxLoads Reason = "max_loads"
	Retry    Reason = "retry"
	Stalled  Reason = "stalled"
)

// Skip asks that a file, or a retry of a batch's rejects, be set aside unread.
type Skip struct {
	Name string `json:"name"`
	// Through is the ID of the last manifest that it applies to.
	Through string `json:"through"`
}

// Attempt is a load that has begun.
type Attempt struct {
	Session string    `json:"session"`
	Started time.Time `json:"started"`
	Files   int       `json:"files"`
	// Alone identifies the input, if there is just one.
	Alone string `json:"alone,omitempty"`
	// Blame says that, were the process to die now, that input would be the likely cause.
	Blame bool `json:"blame,omitempty"`
}

// Suspect is an input that, alone in its batch, has exhausted memory.
type Suspect struct {
	Input   string `json:"input"`
	Strikes int    `json:"strikes"`
}

// Failure describes the turns that have failed since the last one that loaded.
type Failure struct {
	Since time.Time `json:"since"`
	Count int       `json:"count"`
	Kind  Kind      `json:"kind"`
	Error string    `json:"error"`
}

// Kind sorts failures by what ends them.
type Kind string

// The kinds.
const (
	Transient Kind = "transient"
	Exhausted Kind = "exhausted" // out of time, memory or disk
	Crashed   Kind = "crashed"
	Settings  Kind = "settings"
	Audit     Kind = "audit"
)

func stateKey(table string) string { return state.Key(state.Drains, table) }

// State is the zero State for a table that has never had work.
func (q *Queue) State(ctx context.Context, table string) (State, error) {
	s, _, err := store.GetOrZero[State](ctx, q.store, stateKey(table))
	return s, err
}

// Known names the tables that have a State.
func (q *Queue) Known(ctx context.Context) ([]string, error) {
	var tables []string
	for object, err := range q.store.List(ctx, state.Drains, "") {
		if err != nil {
			return nil, err
		}
		table := state.NameOf(state.Drains, object.Key)
		if stateKey(table) == object.Key {
			tables = append(tables, table)
		}
	}
	return tables, nil
}

// Update changes a table's State atomically. change may be called more than once; its error, or
// its changing nothing, prevents the write.
func (q *Queue) Update(ctx context.Context, table string, change func(*State) error) (State, error) {
	return q.update(ctx, stateKey(table), change)
}

func (q *Queue) update(ctx context.Context, key string, change func(*State) error) (State, error) {
	return store.Update(ctx, q.store, key, store.GetOrZero, func(s *State) (bool, error) {
		s.Format = format
		before, _ := json.Marshal(s)
		if err := change(s); err != nil {
			return false, err
		}
		after, err := json.Marshal(s)
		return !bytes.Equal(before, after), err
	})
}

// Pause holds a table's loads, after the one in flight, while its files queue.
func (q *Queue) Pause(ctx context.Context, table string, now time.Time) (State, error) {
	return q.Update(ctx, table, func(s *State) error {
		if s.Paused.IsZero() {
			s.Paused = now
		}
		return nil
	})
}

// Resume undoes Pause. It starts no drain.
func (q *Queue) Resume(ctx context.Context, table string) (wasPaused bool, err error) {
	_, err = q.Update(ctx, table, func(s *State) error {
		wasPaused = !s.Paused.IsZero()
		s.Paused = time.Time{}
		return nil
	})
	return wasPaused, err
}

// Skip has the next batch set a waiting input aside, with its earlier announcements.
func (q *Queue) Skip(ctx context.Context, w Waiting) error {
	skip := Skip{Name: w.Name(), Through: w.Manifest.ID}
	_, err := q.Update(ctx, w.Manifest.Table, func(s *State) error {
		if !s.Skipped(w) {
			s.Skips = append(s.Skips, skip)
		}
		return nil
	})
	return err
}

// Skipped says whether Skip was called for w.
func (s State) Skipped(w Waiting) bool {
	return slices.ContainsFunc(s.Skips, func(skip Skip) bool { return skip.Name == w.Name() && w.Manifest.ID <= skip.Through })
}
