package conformance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/pending"
)

const byRegion = "mode: snapshot, key: id, snapshot: {scope: [region]}"

// Regions draw on the same few keys, and their sets come in any order. Each key's row is that of the newest set that has it.
func TestKeysThatMoveBetweenScopesDependOnlyOnTheFiles(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		for seed, more := range []string{"", ", history: true", ", soft_delete: gone, checks: {positive: id >= 0}"} {
			random, name, live := rand.New(rand.NewPCG(uint64(seed), 7)), fmt.Sprint("t", seed), ""
			table := r.Table(`mode: snapshot, key: id, snapshot: {scope: [region], order: "{day}"}` + more)
			table.Name.Table = name
			if table.SoftDelete != "" {
				live = " WHERE NOT gone"
			}
			days, keys := map[int]int{}, map[int][]int{}
			for n := range 14 {
				region, day, ids := random.IntN(3), 20*(n+random.IntN(4))+n+1, random.Perm(4)[:1+random.IntN(2)]
				lines := []string{"id,s"}
				for _, id := range ids {
					lines = append(lines, fmt.Sprintf("%d,%d", id, day))
				}
				input := partFile(r, fmt.Sprintf("%s/region=%d/%d.csv", name, region, day), lines...)
				input.Captures["day"] = fmt.Sprint(day)
				r.Load(table, input)
				if day > days[region] {
					days[region], keys[day] = day, ids
				}
				rows := map[int]string{}
				for _, day := range slices.Sorted(maps.Values(days)) {
					for _, id := range keys[day] {
						rows[id] = fmt.Sprintf("%d|%d", id, day)
					}
				}
				want := slices.Collect(maps.Values(rows))
				require.ElementsMatch(t, want, r.Rows("SELECT id, s FROM $."+name+live), "seed %d, set %d", seed, n)
				if table.History {
					require.ElementsMatch(t, want, r.Rows("SELECT id, s FROM $."+name+"_history WHERE valid_to IS NULL"))
				}
			}
		}
	})
}

func TestAKeySurvivesTheRewriteOfTheScopeThatItLeft(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table(byRegion + ", columns: {id: int, n: int}")
		r.Load(table, partFile(r, "region=west/a.csv", "id,s,n", "1,moved,1", "3,c,bad"))
		batch := r.Load(table, partFile(r, "region=east/a.csv", "id,s,n", "1,stale,1", "2,b,1"))
		require.Contains(t, batch.Changes[0], "had rows in other scopes")
		r.Exec("INSERT INTO $.t (id, s, region) VALUES (9, 'by hand', 'west')")
		for _, batch := range r.Load(table, partFile(r, "region=east/a.csv", "id,s,n", "2,b,1")).All() {
			require.Empty(t, batch.Alerts)
		}
		r.Want(idAndS, "1|moved", "2|b", "9|by hand")
		require.Len(t, r.Rejects(table), 1)
	})
}

func TestADisplacedSetThatIsGoneRaisesOneAlert(t *testing.T) {
	r := rig.Postgres(t)
	table, west := r.Table(byRegion), partFile(r, "region=west/a.csv", "id,s", "1,moved")
	r.Load(table, west, partFile(r, "region=east/a.csv", "id,s", "1,stale", "2,b"))
	require.NoError(t, os.Remove(west.URL))
	alerts := func(input pending.Input) (all []string) {
		for _, batch := range r.Load(table, input).All() {
			all = append(all, batch.Alerts...)
		}
		return all
	}
	require.Contains(t, alerts(partFile(r, "region=east/a.csv", "id,s", "2,b"))[0], west.URL+" is gone")
	require.Empty(t, alerts(partFile(r, "region=east/a.csv", "id,s", "4,d")))
}

func TestChildrenStayWithTheNewestSetThatHasTheirKey(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table(byRegion + ", children: {items: p}")
		older := partFile(r, "region=east/a.json", `{"id":1,"p":[{"sku":"east"}]}`, `{"id":2,"p":[{"sku":"own"}]}`)
		r.Load(table, partFile(r, "region=west/a.json", `{"id":1,"p":[{"sku":"west"}]}`))
		r.Load(table, older)
		r.Want(itemRows, "1|0|west", "2|0|own")
		r.Load(table, partFile(r, "region=west/a.json", `{"id":3}`))
		r.Want(itemRows, "1|0|east", "2|0|own")
	})
}
