package conformance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestAnEmptiedTableIsToldFromOneThatItsDeletesEmptied(t *testing.T) {
	for name, c := range map[string]struct {
		last    []string
		emptied bool
	}{
		"a delete and a row":     {[]string{"1,2,D", "3,1,"}, true},
		"only a delete":          {[]string{"1,2,D"}, true},
		"deletes of all":         {[]string{"1,2,D", "2,2,D"}, false},
		"all, and a stale row":   {[]string{"1,2,D", "2,2,D", "9,1,"}, false},
		"all, and a passing row": {[]string{"1,2,D", "2,2,D", "3,1,", "3,2,D"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				table := r.Table("key: id, version: v, delete_when: {op: D}")
				r.Load(table, r.File("a.csv", "id,v,op", "1,1,", "2,1,", "9,5,D"))
				last := r.File("b.csv", append([]string{"id,v,op"}, c.last...)...)
				r.Load(table, last)
				r.Exec("DELETE FROM $.t")
				if c.emptied {
					require.Contains(t, fmt.Sprint(r.Load(table, last).Alerts), "penstock rebuild")
					mustRebuild(r, table, false)
				}
				require.Empty(t, r.Load(table, last).Alerts)
			})
		})
	}
}
