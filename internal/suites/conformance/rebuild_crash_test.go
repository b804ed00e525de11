package conformance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/operate/shadow"
)

func TestAShadowThatACrashEmptiedIsBegunAnew(t *testing.T) {
	r := rig.Postgres(t)
	table := r.Table("key: id, history: true")
	r.Load(table, r.File("a.csv", "id,s", "1,a"))
	source, err := shadow.Open(t.Context(), siteOf(r, table), "rebuild", table.Name.String(), nil)
	require.NoError(t, err)
	built, err := source.Shadow(t.Context(), shadow.Recipe{Name: "a", Retype: true, Undo: true})
	require.NoError(t, err)
	require.NoError(t, source.Level(t.Context(), []*shadow.Shadow{built}, func(shadow.Locked) error { return nil }))
	source.Close(t.Context())

	unlogged := r.Rows("SELECT oid::regclass FROM pg_class WHERE relkind = 'r' AND relpersistence = 'u'")
	require.Len(t, unlogged, 3)
	r.Exec("TRUNCATE " + strings.Join(unlogged, ", "))
	mustRebuild(r, table, false)
	r.Want(idAndS, "1|a")
	r.Want("SELECT id, s FROM $.t_history", "1|a")
	r.Want("SELECT relname FROM pg_class WHERE relpersistence = 'u'")
}
