package merge

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRefusedIsLikeAMap(t *testing.T) {
	random, set, want := rand.New(rand.NewPCG(1, 2)), new(Refused), map[Seq]*Refusal{}
	for range 20_000 {
		seq := NewSeq(random.IntN(3), random.Int64N(1000))
		require.Equal(t, want[seq], set.Why(seq))
		if random.IntN(3) == 0 {
			require.Equal(t, want[seq], set.remove(seq))
			delete(want, seq)
			continue
		}
		want[seq] = &Refusal{Reason: fmt.Sprint(random.IntN(3)), Unlimited: random.IntN(2) == 0}
		set.Put(seq, want[seq])
	}
	clone := set.Clone()
	require.True(t, clone.SameRecords(set))
	first, _ := set.First()
	set.remove(first)
	require.False(t, set.SameRecords(clone))
	require.Equal(t, len(want), clone.Len())
	require.Equal(t, want, maps.Collect(clone.All()))
	require.Equal(t, [][]Seq{slices.Sorted(maps.Keys(want))}, slices.Collect(clone.Chunks()))
}

func TestNeighboursWithOneReasonShareAGroup(t *testing.T) {
	set := new(Refused)
	for record := range int64(chunkSize + 1) {
		set.Put(NewSeq(0, record), &Refusal{Reason: "the same"})
	}
	for _, groups := range set.pages {
		require.Len(t, groups, 1)
	}
	chunks := slices.Collect(set.Chunks())
	require.Equal(t, []Seq{NewSeq(0, chunkSize)}, chunks[1])
}
