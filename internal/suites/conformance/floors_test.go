package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

func TestAFloorRemovesTheRowsOfALowerOrder(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		ctx, table, w := t.Context(), r.Table("key: id, history: true"), r.Connect(nil)
		r.Load(table, numberedRows(r, "a.csv", 0, 100))
		r.Load(table, r.File("b.csv", "id,s", "1,b", "100,b"))
		floor := warehouse.Floor{Rank: "2", At: time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC), Number: 3}
		raise := func(removal merge.Removal) (merge.Removed, error) {
			view, err := w.Inspect(ctx, table.Name)
			require.NoError(t, err)
			removal.Below, removal.At, removal.MaxShrink = r.Rows("SELECT _penstock_order FROM $.t WHERE id = 1")[0], floor.At, 50
			found := view.Table()
			job := &merge.Job{Layout: merge.Layout{Table: table, Found: found, Columns: found.Columns, Memory: found.Memory, Removal: &removal}}
			tx, err := w.Begin(ctx, view, []*merge.Job{job}, merge.NewRefusals(), new(journal.Steps))
			require.NoError(t, err)
			defer tx.Close(ctx)
			if err := tx.Merge(ctx); err != nil || removal.Damage != "" {
				return tx.Removed(), err
			}
			require.NoError(t, tx.Record(ctx, "batch", []warehouse.Entry{floor.Entry()}))
			return tx.Removed(), tx.Commit(ctx)
		}

		_, err := raise(merge.Removal{})
		require.ErrorAs(t, err, new(*merge.GuardError))
		removed, err := raise(merge.Removal{Damage: "a part is set aside"})
		require.NoError(t, err)
		require.Equal(t, merge.Removed{Withheld: 99, Damage: "a part is set aside"}, removed)
		removed, err = raise(merge.Removal{Confirmed: true})
		require.NoError(t, err)
		require.Equal(t, merge.Removed{Rows: 99}, removed)
		r.Want(idAndS, "1|b", "100|b")
		r.Want("SELECT id, s FROM $.t_history WHERE valid_to IS NULL ORDER BY id", "1|b", "100|b")

		view, err := w.Inspect(ctx, table.Name)
		require.NoError(t, err)
		stored, err := w.Floor(ctx, view, "")
		require.NoError(t, err)
		floor.URL = floor.Entry().URL
		require.Equal(t, floor, stored)
	})
}
