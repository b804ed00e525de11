package conformance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/journal"
)

func TestNamesakesInTwoSchemasNeverShareARoutedTable(t *testing.T) {
	event := func(schema, table string, lsn int) string {
		return fmt.Sprintf(`{"op":"c","after":{"id":1,"s":"%s%d"},"source":{"db":"shop","schema":%[1]q,"table":%[3]q,"ts_ms":%[2]d,"lsn":%[2]d}}`, schema, lsn, table)
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		feed := routed(r, "route: source.table, envelope: debezium, key: id")
		batch := r.Load(feed, r.File("a.json", event("eu", "users", 1), event("eu", "orders", 2)), r.File("b.json", event("us", "orders", 3)))
		require.Equal(t, journal.Counts{Read: 3, Applied: 1, Rejected: 2}, batch.Counts)
		require.Contains(t, batch.Alerts[0], `"shop.eu.orders" and "shop.us.orders"`)
		wantTables(r, "ev_users")

		batch = r.Load(feed, r.File("c.json", event("eu", "users", 4), event("us", "users", 5), event("eu", "Users", 6)))
		require.Equal(t, journal.Counts{Read: 3, Applied: 1, Rejected: 2}, batch.Counts)
		r.Want("SELECT s FROM $.ev_users", "eu4")
	})
}
