package drain_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// finish takes turns until the drain ends, and says how many of them stalled.
func (r *rig) finish(turn drain.Turn) (stalled int) {
	for turns := 0; turns == 0 || turn.More; turns++ {
		require.Less(r, turns, 200, "the drain never ends")
		turn = r.take(turn)
		if turn.Stalled {
			stalled++
		}
	}
	return stalled
}

func (r *rig) leaveRest(input pending.Input) {
	input.Slices = &pending.Slices{}
	r.left = []pending.Input{input}
}

func TestAFileInSlicesKeepsItsPlaceButLetsOthersByNowAndThen(t *testing.T) {
	r := newRig(t, "")
	turn := r.add("a", 300<<20, "large", "next")
	r.onLoad = func(_ context.Context, inputs []pending.Input, _ func(load.Progress)) error {
		r.clock.Add(int64(r.Pace.LastRetry))
		if inputs[0].URL == "large" && len(r.loaded) < 7 {
			r.leaveRest(inputs[0])
		}
		return nil
	}
	r.finish(turn)
	require.Equal(t, []string{"large", "large", "large", "next", "large", "large", "large", "large"}, r.loaded)
}

func TestSlicesShrinkUntilTheWarehouseCanTakeThem(t *testing.T) {
	r := newRig(t, "")
	left, limits := int64(64_000), []int64{}
	r.onLoad = func(_ context.Context, inputs []pending.Input, report func(load.Progress)) error {
		records := left
		if limit := inputs[0].MaxRecords; limit > 0 {
			records = min(left, limit)
		}
		limits = append(limits, inputs[0].MaxRecords)
		report(load.Progress{Records: records})
		if len(limits) < 3 {
			return warehouse.ErrTimeout
		}
		left -= records
		if left > 0 {
			r.leaveRest(inputs[0])
		}
		return nil
	}
	require.Zero(t, r.finish(r.add("a", 1, "slow")))
	require.Equal(t, []int64{0, 16_000, 4000, 8000, 16_000, 32_000, 64_000}, limits, "and they grow while they are quick")
	state, err := r.Queue.State(t.Context(), "a")
	require.NoError(t, err)
	require.Zero(t, state.MaxRecords)
}

func TestWhatCannotBeLoadedIsTriedOnlyEveryFewHours(t *testing.T) {
	for _, mode := range []config.Mode{config.Append, config.Snapshot} {
		for _, names := range [][]string{{"1"}, {"1", "2", "3", "4", "5", "6", "7", "8", "9"}} {
			r := newRig(t, "")
			r.Config.Rules[0].Mode, r.Pace.LastRetry = mode, 5*time.Minute
			var tries []time.Time
			r.onLoad = func(_ context.Context, _ []pending.Input, report func(load.Progress)) error {
				tries = append(tries, r.Now())
				report(load.Progress{Records: 6400})
				return warehouse.ErrTimeout
			}
			began, stalled := r.Now(), 0
			for turn := r.add("a", 1, names...); r.Now().Sub(began) < 72*time.Hour; {
				turn = r.take(turn)
				if turn.Stalled {
					stalled++
				}
				for drains := len(r.started); !turn.More && len(r.started) == drains; { // the timer
					r.clock.Add(int64(5 * time.Minute))
					if ready, _ := r.Queue.Ready(t.Context(), r.Now()); len(ready) > 0 {
						turn = r.add("a", 0)
					}
				}
			}
			late := slices.DeleteFunc(tries, func(at time.Time) bool { return at.Sub(began) < 24*time.Hour })
			require.NotEmpty(t, late)
			require.LessOrEqual(t, len(late), 7, "in two days")
			require.GreaterOrEqual(t, stalled, len(late), "each alerts")

			r.onLoad = nil
			require.NoError(t, r.Hurry(t.Context(), "a"))
			r.clock.Add(int64(8 * time.Hour))
			r.finish(r.add("a", 0))
			require.ElementsMatch(t, names, r.loaded)
			require.Empty(t, r.setAside)
		}
	}
}
