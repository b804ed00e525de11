package conformance

import (
	"testing"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestRowNumbersPassThoseInsertedByHand(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("row_number: n")
		r.Load(table, r.File("a.csv", "x", "a"))
		r.Exec("INSERT INTO $.t (x, n) VALUES ('hand', 2)")
		r.Load(table, r.File("b.csv", "x", "b", "gone"))
		r.Exec("DELETE FROM $.t WHERE x = 'gone'")
		r.Load(table, r.File("c.csv", "x", "c"))
		r.Want("SELECT x, n FROM $.t ORDER BY n", "a|1", "hand|2", "b|3", "c|5")
	})
}

func TestARowNumberThatPenstockAddsIsIndexedOnce(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (x text)")
	loadEach(r, r.Table("row_number: n"), `{"x":"a"}`, `{"x":"b"}`)
	r.Want("SELECT indexname FROM pg_indexes WHERE tablename = 't'", "t_n_idx")
}
