package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/pending"
)

func TestAFirstPlanSetsUpTheLedgerInACommitOfItsOwnAndSavesTheState(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		loader := r.Loader()
		plan, err := loader.Plan(t.Context(), loader.Warehouse.Inspect, r.Table("key: id"), []pending.Input{r.File("a.csv", "id", "1")})
		require.NoError(t, err)
		const setUp = `\nBEGIN;\nCREATE SCHEMA IF NOT EXISTS penstock;\nCREATE TABLE "penstock".*?\nCOMMIT;`
		const batch = `.*\nLOCK .*\nUPDATE "penstock"\."\w+_state" SET .*\nINSERT INTO "penstock"\."\w+_ledger".*\nCOMMIT;\n$`
		require.Regexp(t, `(?s)`+setUp+batch, plan)
	})
}

func TestAPlanShowsWhatALateRecordWouldRun(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		table, loader := r.Table("key: id, version: v"), r.Loader()
		late := []pending.Input{r.File("late.json", `{"id":1,"v":2,"a":2,"b":2}`)}
		r.Load(table, r.File("whole.json", `{"id":1,"v":1,"a":1,"b":1}`))
		plan, err := loader.Plan(t.Context(), loader.Warehouse.Inspect, table, late)
		require.NoError(t, err)
		require.NotContains(t, plan, "penstock_fills")

		r.Load(table, r.File("patch.json", `{"id":1,"v":3,"a":3}`))
		plan, err = loader.Plan(t.Context(), loader.Warehouse.Inspect, table, late)
		require.NoError(t, err)
		require.Regexp(t, `(?s)\n-- If a record proves older.*\n--   INSERT INTO penstock_fills\n.*\n--   UPDATE `, plan)
	})
}
