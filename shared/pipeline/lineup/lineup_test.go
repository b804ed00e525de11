package lineup_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/pipeline/lineup"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/pending"
)

func TestFewOrManyFilesComeByArrival(t *testing.T) {
	for _, count := range []int{100, 20_000, 45_000} {
		var l lineup.Lineup
		r, want := rand.New(rand.NewPCG(1, 2)), map[string][]pending.Input{}
		for i := range count {
			table := []string{"b", "a", "a"}[r.IntN(3)]
			input := pending.Input{
				File:     source.File{URL: fmt.Sprintf("/caf\xe9/%d", i), Stamp: "s", Modified: time.Unix(r.Int64N(20)-10, r.Int64N(3)).UTC()},
				Captures: map[string]string{"n": fmt.Sprint(i)},
			}
			want[table] = append(want[table], input)
			require.NoError(t, l.Add(table, input))
		}
		tables, lines, err := l.Sort()
		require.NoError(t, err)
		require.Equal(t, []string{"a", "b"}, tables)
		for _, table := range tables {
			var got []pending.Input
			for chunk, err := range lines[table].Chunks(7000) {
				require.NoError(t, err)
				require.LessOrEqual(t, len(chunk), 7000)
				got = append(got, chunk...)
			}
			source.SortByArrival(want[table], func(in pending.Input) source.File { return in.File })
			require.True(t, reflect.DeepEqual(want[table], got), "table %s of %d files", table, count)
		}
		l.Close()
	}
}
