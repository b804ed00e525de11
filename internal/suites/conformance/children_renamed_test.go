package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestARenamedChildKeepsItsVersionsAndItsTypesStillWiden(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v, children: {items: p}")
		r.Load(table, r.File("a.json", `{"id":1,"v":1,"p":[{"n":1}]}`, `{"id":1,"v":5}`))
		r.Exec("ALTER TABLE $.t RENAME TO u")
		table.Name.Table = "u"
		late := r.File("b.json", `{"id":1,"v":3,"p":[{"n":1.5}]}`)
		_, err := r.Try(table, late)
		require.ErrorContains(t, err, "rename t_items to u_items")
		r.Exec("ALTER TABLE $.t_items RENAME TO u_items")
		r.Load(table, late)
		r.Want("SELECT COUNT(*) FROM $.u_items WHERE n = 1.5", "1")
	})
}
