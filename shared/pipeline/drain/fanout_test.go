package drain_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
)

const shareBytes = 256 << 20

// sharingRig loads a batch that fans out once a worker has stored its task's report.
type sharingRig struct {
	*rig
	// onShared, unless nil, comes before the commit.
	onShared func() error
	// shared has the size of each batch that fanned out and committed.
	shared []int
}

func newSharingRig(t *testing.T) *sharingRig {
	r := &sharingRig{rig: newRig(t, "")}
	r.Pace.Workers, r.Pace.ShareBytes = 4, shareBytes
	r.Connect = func(context.Context, string) (drain.Session, error) { return r, nil }
	return r
}

func (r *sharingRig) LoadShared(ctx context.Context, t config.Table, inputs []pending.Input, fanout load.Fanout, report func(load.Progress)) (journal.Batch, error) {
	folder := "staged/a/" + fanout.ID + "/"
	if _, _, err := r.state.Open(ctx, folder+"1/report"); errors.Is(err, store.ErrNotFound) {
		return journal.Batch{}, &load.AwaitError{Folder: folder, Tasks: []string{folder + "1/"}}
	}
	if r.onShared != nil {
		if err := r.onShared(); err != nil {
			return journal.Batch{}, err
		}
	}
	r.shared = append(r.shared, len(inputs))
	return r.Load(ctx, t, inputs, report)
}

func (r *sharingRig) stage(ctx context.Context, _ config.Table, task string) error {
	_, err := r.state.Put(ctx, task+"report", strings.NewReader("{}"), store.Condition{})
	return err
}

// backlog queues files of half a share each.
func (r *sharingRig) backlog(files int) drain.Turn {
	var names []string
	for i := range files {
		names = append(names, fmt.Sprint(i))
	}
	return r.add("a", shareBytes/2, names...)
}

func (r *sharingRig) work(turn drain.Turn) {
	for _, share := range turn.Shares {
		require.NoError(r, r.Work(r.Context(), share, r.stage))
	}
}

func (r *sharingRig) drainAll(turn drain.Turn) {
	for turn = r.take(turn); turn.More; turn = r.take(turn) {
		r.work(turn)
	}
	r.wantTidy()
}

func (r *sharingRig) wantTidy() {
	for object, err := range r.state.List(r.Context(), "staged/", "") {
		require.NoError(r, err)
		require.Fail(r, "left behind", object.Key)
	}
}

func TestOnlyABacklogThatIsWorthItFansOut(t *testing.T) {
	r := newSharingRig(t)
	r.drainAll(r.backlog(3))
	require.Empty(t, r.shared)

	r.drainAll(r.backlog(15))
	require.Equal(t, []int{8, 7}, r.shared, "a batch has what the workers can take")
	require.Len(t, r.loaded, 18)
}

func TestARetryOfRejectsEndsTheBatchThatFansOut(t *testing.T) {
	r := newSharingRig(t)
	turn := r.backlog(5)
	require.NoError(t, r.Queue.Add(t.Context(), "a", []pending.Input{{Rejects: "batch"}}, r.Now()))
	r.drainAll(turn)
	require.Equal(t, []int{5}, r.shared)
	require.Len(t, r.loaded, 6)
}

func TestFilesThatCannotFanOutGoInOrdinaryBatches(t *testing.T) {
	r := newSharingRig(t)
	r.onShared = func() error {
		r.onShared = nil
		return load.ErrUnshared
	}
	r.drainAll(r.backlog(14))
	require.Equal(t, []int{6}, r.shared, "those behind them fan out again")
	require.Len(t, r.loaded, 14)
}

func TestWorkersThatAlwaysFailHoldNothingUp(t *testing.T) {
	r := newSharingRig(t)
	maps := 0
	for turn := r.take(r.backlog(4)); turn.More; turn = r.take(turn) {
		for _, share := range turn.Shares {
			err := r.Work(t.Context(), share, func(context.Context, config.Table, string) error { return errors.New("a value") })
			require.ErrorContains(t, err, "its log says why")
			require.NotContains(t, err.Error(), "a value")
			maps++
		}
	}
	require.Equal(t, 3, maps)
	require.Len(t, r.loaded, 4)
}

func TestAMergeThatRunsOutOfTimeOrDiesTakesLess(t *testing.T) {
	for name, fail := range map[string]func(*sharingRig) error{
		"time":  func(r *sharingRig) error { r.timeUp(); return context.DeadlineExceeded },
		"death": func(*sharingRig) error { runtime.Goexit(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := newSharingRig(t)
			r.Pace.Workers = 8
			r.onShared = func() error {
				r.onShared = nil
				return fail(r)
			}
			r.drainAll(r.backlog(16))
			require.Equal(t, []int{4, 8, 4}, r.shared)
		})
	}
}

func TestAnOutageCostsNoWorkersReading(t *testing.T) {
	r := newSharingRig(t)
	turn := r.take(r.backlog(4))
	r.work(turn)
	r.onShared = func() error { return errors.New("the warehouse is down") }
	turn = r.take(turn)
	require.True(t, turn.Failed)
	r.onShared = nil
	require.NotNil(t, r.take(turn).Loaded)
	r.wantTidy()
}

func TestWorkersKeepTheLease(t *testing.T) {
	r := newSharingRig(t)
	turn := r.take(r.backlog(4))
	for range 5 {
		r.clock.Add(int64(r.Pace.Lease / 2))
		r.work(turn)
		require.NoError(t, r.Wake(t.Context(), "a"))
	}
	require.Len(t, r.started, 1)
}

func TestAnotherDrainGoesOnFromWhatWorkersHaveDone(t *testing.T) {
	r := newSharingRig(t)
	old := r.take(r.backlog(4))
	r.work(old)
	r.clock.Add(int64(time.Hour))
	require.NoError(t, r.Wake(t.Context(), "a"))
	require.NoError(t, r.Work(t.Context(), old.Shares[0], nil), "a worker of the old drain does nothing")
	require.NotNil(t, r.take(r.started[1]).Loaded)
	require.False(t, r.take(old).More)
	r.wantTidy()
}

func TestAPauseGivesTheBatchUp(t *testing.T) {
	r := newSharingRig(t)
	turn := r.take(r.backlog(4))
	require.NoError(t, r.Work(t.Context(), turn.Shares[0], func(ctx context.Context, table config.Table, task string) error {
		_, err := r.Queue.Pause(ctx, "a", r.Now())
		require.NoError(t, err)
		require.False(t, r.take(turn).More)
		return r.stage(ctx, table, task)
	}))
	require.Empty(t, r.loaded)
	r.wantTidy()
}

func TestADrainHandsOverBeforeWorkersFillItsHistory(t *testing.T) {
	r := newSharingRig(t)
	r.Pace.MaxTurns = 10
	turn := r.backlog(4)
	turn.Count = 7
	turn = r.take(turn)
	require.False(t, turn.More)
	require.Empty(t, turn.Shares)
	r.drainAll(r.started[1])
	require.Equal(t, []int{4}, r.shared)
}
