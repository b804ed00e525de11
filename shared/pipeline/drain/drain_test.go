package drain_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse"
)

// rig is a state machine, a clock and a warehouse for one Drainer.
type rig struct {
	*testing.T
	drain.Drainer
	state   store.Store
	clock   atomic.Int64
	started []drain.Turn
	timeUp  func()

	onLoad           func(ctx context.Context, inputs []pending.Input, report func(load.Progress)) error
	busy             bool
	labels, ended    []string
	loaded, setAside []string
	// left is what the next batch leaves.
	left []pending.Input
}

func newRig(t *testing.T, settings string) *rig {
	cfg, err := config.Parse([]byte(settings+"\ntables:\n  a: {files: a/**}\n  b: {files: b/**}"), nil)
	require.NoError(t, err)
	r := &rig{T: t, state: store.NewFolder(t.TempDir())}
	r.clock.Store(time.Date(2026, 3, 4, 10, 1, 0, 0, time.UTC).UnixNano())
	r.Config, r.Queue, r.Starter, r.Log = cfg, pending.New(r.state), r, slog.New(slog.DiscardHandler)
	r.Journal = journal.New(r.state)
	r.Now = func() time.Time { return time.Unix(0, r.clock.Add(1)).UTC() }
	r.Pace = drain.Pace{Lease: time.Minute, Poll: time.Minute, FirstRetry: time.Second, LastRetry: time.Minute, Memory: 1 << 40}
	r.Connect = func(_ context.Context, label string) (drain.Session, error) {
		r.labels = append(r.labels, label)
		return r, nil
	}
	return r
}

func (r *rig) Start(_ context.Context, first drain.Turn) error {
	r.started = append(r.started, first)
	return nil
}
func (r *rig) Busy(context.Context) (bool, error) { return r.busy, nil }
func (r *rig) Close(context.Context) error        { return nil }
func (r *rig) EndSession(_ context.Context, label string) error {
	r.ended = append(r.ended, label)
	return nil
}

func (r *rig) Load(ctx context.Context, _ config.Table, inputs []pending.Input, report func(load.Progress)) (journal.Batch, error) {
	if r.onLoad != nil {
		if err := r.onLoad(ctx, inputs, report); err != nil {
			return journal.Batch{}, err
		}
	}
	for _, in := range inputs {
		if in.SetAside != "" {
			r.setAside = append(r.setAside, in.URL)
		} else {
			r.loaded = append(r.loaded, in.URL)
		}
	}
	left := r.left
	r.left = nil
	return journal.Batch{Outcome: journal.Committed, Left: left}, nil
}

// add queues files as one manifest, and returns the table's latest drain.
func (r *rig) add(table string, size int64, names ...string) drain.Turn {
	var inputs []pending.Input
	for _, name := range names {
		inputs = append(inputs, pending.Input{File: source.File{URL: name, Size: size}})
	}
	require.NoError(r, r.Queue.Add(r.Context(), table, inputs, r.Now()))
	require.NoError(r, r.Wake(r.Context(), table))
	return r.started[len(r.started)-1]
}

// take takes a turn, and lets its wait pass. If the turn dies, the same one is to be taken again.
func (r *rig) take(in drain.Turn) drain.Turn {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	r.timeUp = func() { cancel(context.DeadlineExceeded) }
	out, err, done := in, error(nil), make(chan struct{})
	out.More = true
	go func() {
		defer close(done)
		out, err = r.Take(ctx, in)
	}()
	<-done
	require.NoError(r, err)
	r.clock.Add(int64(out.Wait))
	return out
}

func TestIntervalAndBacklog(t *testing.T) {
	r := newRig(t, "")
	turn := r.add("a", 200<<20, "1", "2")
	r.add("a", 1, "3")
	require.Len(t, r.started, 1)
	turn = r.take(turn)
	require.Equal(t, []any{true, 0, []string{"1"}}, []any{turn.More, turn.WaitSeconds, r.loaded})
	require.False(t, r.take(turn).More)
	require.Equal(t, []string{"1", "2", "3"}, r.loaded)

	turn = r.take(r.add("a", 1, "4"))
	require.Equal(t, 60, turn.WaitSeconds)
	require.Len(t, r.labels, 2, "waiting needs no connection")
	require.NotNil(t, r.take(turn).Loaded)
}

func TestServerlessTablesWakeTogether(t *testing.T) {
	r := newRig(t, "warehouse: {url: 'redshift://u@w.123456789012.eu-west-1.redshift-serverless.amazonaws.com/dev'}")
	a, b := r.add("a", 1, "1"), r.add("b", 1, "2")
	a = r.take(a)
	require.Equal(t, "10:05:00", r.Now().Format(time.TimeOnly))
	require.NotNil(t, r.take(a).Loaded)
	require.NotNil(t, r.take(b).Loaded)
}

func TestBusyWaitsAtMostMaxWait(t *testing.T) {
	r := newRig(t, "warehouse: {url: 'postgres://localhost/x', max_wait: 3m}")
	r.busy = true
	turn := r.take(r.add("a", 1, "1"))
	r.add("a", 1, "2")
	for turn.Loaded == nil {
		turn = r.take(turn)
	}
	require.Equal(t, "10:04:00", r.Now().Format(time.TimeOnly))
	require.Equal(t, []string{"1", "2"}, r.loaded)
}

func TestMaxLoads(t *testing.T) {
	r := newRig(t, "warehouse: {url: 'postgres://localhost/x', max_loads: 1}")
	a, b := r.add("a", 1, "1"), r.add("b", 1, "2")
	r.onLoad = func(ctx context.Context, _ []pending.Input, _ func(load.Progress)) (err error) {
		r.onLoad = nil
		b, err = r.Take(ctx, b)
		return err
	}
	r.take(a)
	require.Equal(t, []string{"1"}, r.loaded)
	require.NotNil(t, r.take(b).Loaded)
}

func TestLeases(t *testing.T) {
	r := newRig(t, "")
	old := r.add("a", 1, "1")
	r.clock.Add(int64(2 * time.Minute))
	current := r.add("a", 1, "2")
	require.False(t, r.take(old).More)
	require.Empty(t, r.loaded)

	r.Pace.MaxTurns = 1
	r.onLoad = func(context.Context, []pending.Input, func(load.Progress)) error {
		r.add("a", 1, "3")
		return nil
	}
	require.False(t, r.take(current).More)
	require.Len(t, r.started, 3, "it hands over what came meanwhile")
}

func TestTheDeadlineBoundsABatch(t *testing.T) {
	r := newRig(t, "")
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	r.onLoad = func(loading context.Context, _ []pending.Input, _ func(load.Progress)) error {
		own, _ := loading.Deadline()
		whole, _ := ctx.Deadline()
		require.Equal(t, 30*time.Second, whole.Sub(own))
		return nil
	}
	_, err := r.Take(ctx, r.add("a", 50<<20, "1", "2"))
	require.NoError(t, err)
	require.Equal(t, []string{"1"}, r.loaded)
}

func TestABatchNeverReplacesATable(t *testing.T) {
	r := newRig(t, "")
	r.Config.Rules[0].Mode = config.Replace
	require.True(t, r.take(r.add("a", 1, "1")).Failed)
	require.Empty(t, r.labels)
}

func TestOnlyAFileToBlameIsSetAside(t *testing.T) {
	type trouble = func(*rig, context.Context, func(load.Progress)) error
	die := func(reading bool) trouble {
		return func(r *rig, ctx context.Context, report func(load.Progress)) error {
			report(load.Progress{Reading: reading})
			for {
				// A lone file's blame is stored by the watch, a moment after the reading begins.
				state, _ := r.Queue.State(ctx, "a")
				if !reading || state.MaxFiles != 1 || state.Attempt.Blame {
					runtime.Goexit()
				}
				time.Sleep(5 * time.Millisecond)
			}
		}
	}
	outlast := func(reading bool, rate int64) trouble {
		return func(r *rig, ctx context.Context, report func(load.Progress)) error {
			for n := range int64(20) {
				time.Sleep(time.Millisecond)
				report(load.Progress{Reading: reading, Bytes: n * rate})
			}
			r.timeUp()
			return ctx.Err()
		}
	}
	fail := func(err error) trouble { return func(*rig, context.Context, func(load.Progress)) error { return err } }
	for name, c := range map[string]struct {
		trouble trouble
		blamed  bool
		// held says that it waits by itself, and is loaded after the others.
		held bool
	}{
		"crash while reading":    {die(true), true, false},
		"crash in the warehouse": {die(false), false, false},
		"endless file":           {outlast(true, 1<<20), false, true},
		"stalled network":        {outlast(true, 0), false, true},
		"locked table":           {outlast(false, 1<<20), false, true},
		"statement time-out":     {fail(warehouse.ErrTimeout), false, true},
		"no permission":          {fail(errors.New("denied")), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			var names []string
			for i := range 9 {
				names = append(names, fmt.Sprint(i))
			}
			troubles := 0
			r.onLoad = func(ctx context.Context, inputs []pending.Input, report func(load.Progress)) error {
				if (c.blamed || troubles < 8) && slices.ContainsFunc(inputs, func(in pending.Input) bool { return in.URL == "4" && in.SetAside == "" }) {
					troubles++
					return c.trouble(r, ctx, report)
				}
				return nil
			}
			for turn := r.take(r.add("a", 1, names...)); turn.More; turn = r.take(turn) {
				require.Less(t, troubles, 30)
			}
			if c.blamed {
				require.Equal(t, []string{"4"}, r.setAside)
				names = slices.Delete(names, 4, 5)
			}
			if c.held {
				troubles = 8
				r.clock.Add(int64(time.Hour))
				r.finish(r.add("a", 0))
				names = append(slices.Delete(names, 4, 5), "4")
			}
			require.Equal(t, names, r.loaded)
			require.Equal(t, r.labels[0], r.ended[0], "the failed load's session is ended")
		})
	}
}

// meanwhile has a person act once, after the turn has chosen its files and before it loads them.
func (r *rig) meanwhile(act func()) {
	connect := r.Connect
	r.Connect = func(ctx context.Context, label string) (drain.Session, error) {
		act()
		r.Connect = connect
		return connect(ctx, label)
	}
}

func TestAPauseOrSkipHoldsUntilTheLoadBegins(t *testing.T) {
	r := newRig(t, "")
	r.meanwhile(func() {
		state, err := r.Queue.Pause(t.Context(), "a", r.Now())
		require.NoError(t, err)
		require.Nil(t, state.Attempt, "so the person is told that no batch is in flight")
	})
	require.False(t, r.take(r.take(r.add("a", 1, "1"))).More)
	require.Empty(t, r.loaded)

	r.meanwhile(func() {
		work, err := r.Queue.Take(t.Context(), "b", pending.Limit{Files: 1, Bytes: 1})
		require.NoError(t, err)
		require.NoError(t, r.Queue.Skip(t.Context(), work.Inputs[0]))
	})
	require.False(t, r.take(r.take(r.add("b", 1, "2", "3"))).More)
	require.Equal(t, [][]string{{"2"}, {"3"}}, [][]string{r.setAside, r.loaded})
}

// afterListing calls then once, when the first listing has ended.
type afterListing struct {
	store.Store
	then func()
}

func (a *afterListing) List(ctx context.Context, prefix, after string) iter.Seq2[store.Object, error] {
	return func(yield func(store.Object, error) bool) {
		a.Store.List(ctx, prefix, after)(yield)
		if then := a.then; then != nil {
			a.then = nil
			then()
		}
	}
}

func TestAReplayThatMeetsAnEndingDrainDoesNotWait(t *testing.T) {
	r := newRig(t, "")
	r.take(r.add("a", 1, "1"))
	ending := r.add("a", 0)
	r.Queue = pending.New(&afterListing{r.state, func() {
		r.add("a", 1, "2")
		require.NoError(t, r.Hurry(t.Context(), "a"))
	}})
	require.NotNil(t, r.take(r.take(ending)).Loaded)
}
