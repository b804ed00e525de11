package conformance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func changeTo(table, op, row string, lsn int) string {
	return debeziumEvent(op, row, lsn, lsn, fmt.Sprintf(`"schema":"public","table":%q,"lsn":%d`, table, lsn))
}

func TestUnrelatedSourceTablesNeverShareATable(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		const settings = "envelope: debezium, key: id"
		table := r.Table(settings)
		order, user := changeTo("orders", "c", `"id":1,"kind":"sale"`, 1), changeTo("users", "c", `"id":1,"name":"ann"`, 2)
		mixed := r.File("mixed.json", order, user)
		_, err := r.Try(table, mixed)
		require.ErrorContains(t, err, "`route: source.table`")

		r.Load(r.Table(settings+", where: {kind: sale}"), mixed)
		for i, later := range []string{user, changeTo("users", "d", `"id":1`, 3), changeTo("orders_notes", "c", `"id":1,"note":"x"`, 4)} {
			_, err = r.Try(table, r.File(fmt.Sprint(i, ".json"), later))
			require.ErrorContains(t, err, `"public.orders" and`)
		}
		r.Want("SELECT id, kind FROM $.t", "1|sale")

		r.Load(r.Table(settings+", confirm: [source.table]"), r.File("meant.json", changeTo("sales", "c", `"id":2,"name":"bo"`, 5)))
		r.Want("SELECT id FROM $.t ORDER BY id", "1", "2")
	})
}

func TestPartitionsAndShardsShareATable(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("envelope: debezium, key: id")
		r.Load(table, r.File("a.json", changeTo("orders_1", "c", `"id":1,"a":1`, 1), changeTo("rest", "c", `"a":2,"id":2`, 2),
			changeTo("orders_2", "c", `"id":3,"a":3,"b":3`, 3), changeTo("orders_3", "c", `"id":4,"b":4`, 4)))
		r.Load(table, r.File("b.json", changeTo("orders_1", "d", `"id":1`, 5)))
		r.Want("SELECT id FROM $.t ORDER BY id", "2", "3", "4")
	})
}
