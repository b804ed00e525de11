package conformance

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

const watermarks = "batch: {from: $batch}, loaded_at: {from: $loaded_at}"

// wantRisingWatermarks checks that the two columns put the rows in one order.
func wantRisingWatermarks(r *rig.Rig) {
	r.Want("SELECT COUNT(*) FROM $.t a, $.t b WHERE a.loaded_at IS NULL OR a.batch < b.batch AND a.loaded_at >= b.loaded_at "+
		"OR a.batch = b.batch AND a.loaded_at <> b.loaded_at", "0")
}

func TestWatermarksMoveOnlyWithTheirRow(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		settings := "key: id, version: v, delete_when: {op: D}, soft_delete: true, history: true, columns: {n: %s, " + watermarks + "}"
		table := r.Table(fmt.Sprintf(settings, "bigint") + ", checks: {small: n < 10}")
		r.Load(table, r.File("a.json", lines(5, func(id int) string { return fmt.Sprintf(`{"id":%d,"v":5,"n":1,"batch":99}`, id) })...))
		r.Load(table, r.File("b.json", `{"id":1,"v":4,"n":2}`, `{"id":2,"v":6}`, `{"id":3,"v":6,"op":"D"}`, `{"id":4,"v":4,"op":"D"}`, `{"id":5,"v":6,"n":11}`, `{"id":6,"v":1}`))
		r.Want("SELECT id, batch FROM $.t ORDER BY id", "1|1", "2|2", "3|2", "4|1", "5|1", "6|2")
		r.Load(r.Table(fmt.Sprintf(settings, "bigint")), r.Retries(table)...)
		r.Want("SELECT id FROM $.t WHERE batch = 3", "5")
		r.Want("SELECT v, batch FROM $.t_history WHERE id = 5 ORDER BY v", "5|1", "6|3")
		wantRisingWatermarks(r)
	})
}

func TestWatermarksRiseAboveWhatTheTableHasHeld(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint, batch bigint NOT NULL, loaded_at timestamp NOT NULL)", "INSERT INTO $.t VALUES (0, 70, '2200-01-01 00:00:00')")
		table := r.Table("columns: {" + watermarks + "}")
		replace := table
		replace.Mode = config.Replace
		_, err := r.Try(replace, r.File("a.csv", "id", "1"))
		require.NoError(t, err)
		r.Load(table, r.File("b.csv", "id", "2"))
		r.Want("SELECT id, batch FROM $.t WHERE loaded_at > '2200-01-01' ORDER BY loaded_at", "1|71", "2|72")
		wantRisingWatermarks(r)

		r.Exec("DROP TABLE $.t")
		r.Load(table, r.File("c.csv", "id", "3"))
		r.Want("SELECT id, batch FROM $.t WHERE loaded_at > '2200-01-01'", "3|73")
	})
}

func TestWatermarksOfConcurrentLoadersRiseInCommitOrder(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("row_number: place, columns: {" + watermarks + "}")
		r.Load(table, r.File("first.json", `{"id":0}`))
		var group errgroup.Group
		for i := range 4 {
			loader, file := r.Loader(), r.File(fmt.Sprint(i, ".json"), `{"id":1}`)
			group.Go(func() error {
				_, err := loader.Load(t.Context(), table, []pending.Input{file})
				return err
			})
		}
		require.NoError(t, group.Wait())
		r.Want("SELECT batch FROM $.t ORDER BY place", "1", "2", "3", "4", "5")
		wantRisingWatermarks(r)
	})
}

func TestASnapshotMovesOnlyTheWatermarksOfRowsThatChange(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("mode: snapshot, key: id, soft_delete: true, history: true, flatten: 1, mismatch: rescue, columns: {n: bigint, " + watermarks + "}")
		r.Load(table, r.File("a.json", `{"id":1,"a":{"x":1},"n":"odd"}`, `{"id":2,"a":{"x":1}}`, `{"id":3}`, `{"id":4,"n":"odd"}`))
		r.Load(table, r.File("b.json", `{"id":1,"a":{"x":1},"n":"odd"}`, `{"id":2,"a":{"x":2}}`, `{"id":4,"n":"odder"}`, `{"id":5}`))
		r.Want("SELECT id, batch FROM $.t ORDER BY id", "1|1", "2|2", "3|2", "4|2", "5|2")
		wantRisingWatermarks(r)
	})
}

func TestRowsThatAreCopiedStraightInGetTheirWatermarks(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id bigint, small integer, exact numeric(9,2), plain timestamp(3))")
	table := r.Table("columns: {small: {from: $batch}, exact: {from: $batch}, plain: {from: $loaded_at}, zoned: {from: $loaded_at}}")
	batch := r.Load(table, r.File("a.json", `{"id":1}`))
	require.True(t, slices.ContainsFunc(batch.Steps, func(s journal.Step) bool { return s.Name == "copy new rows" }))
	r.Want("SELECT id, small, exact, plain = zoned AT TIME ZONE 'UTC', zoned > now() - interval '1 hour' FROM $.t", "1|1|1.00|t|t")
}
