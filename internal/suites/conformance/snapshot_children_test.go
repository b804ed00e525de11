package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/pending"
)

// arraysFrom1 is a file with a record for each array, whose ids count from 1.
func arraysFrom1(r *rig.Rig, name string, arrays ...string) pending.Input {
	var lines []string
	for i, array := range arrays {
		lines = append(lines, fmt.Sprintf(`{"id":%d,"p":%s}`, i+1, array))
	}
	return r.File(name, lines...)
}

func TestASnapshotWritesOnlyTheArraysThatDiffer(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t_items (_parent_id bigint, _index integer, sku varchar(9), n bigint DEFAULT 1, note varchar(9), mine varchar(9))")
		table := r.Table("key: id, mode: snapshot, children: {items: p}, columns: {b: {from: $batch}}")
		const a, ab = `[{"sku":"a"}]`, `[{"sku":"a"},{"sku":"b","n":2}]`
		r.Load(table, arraysFrom1(r, "a.json", ab, ab, a, ab, `[{"sku":"a","note":"x"}]`, `[{"sku":"a","n":2}]`, a, `[]`, a))
		r.Exec("UPDATE $.t_items SET mine = 'kept'") // which a row that is written again loses
		r.Load(table, arraysFrom1(r, "b.json", ab, a, ab, `[{"sku":"b","n":2},{"sku":"a"}]`, a, a, `[{"sku":"a "}]`, `null`, `[]`, a))
		r.Want("SELECT * FROM $.t_items ORDER BY 1, 2", "1|0|a|1|NULL|kept", "1|1|b|2|NULL|kept", "2|0|a|1|NULL|NULL", "3|0|a|1|NULL|NULL", "3|1|b|2|NULL|NULL",
			"4|0|b|2|NULL|NULL", "4|1|a|1|NULL|NULL", "5|0|a|1|NULL|NULL", "6|0|a|1|NULL|NULL", "7|0|a |1|NULL|NULL", "10|0|a|1|NULL|NULL")
		r.Want("SELECT id FROM $.t WHERE b = 1 ORDER BY id", "1", "8")

		r.Load(table, arraysFrom1(r, "c.json", `[]`, `[]`))
		r.Want(itemRows)
	})
}

func TestASnapshotComparesOnlyAWinningArrayThatTheDatabaseCanRead(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE EXTENSION citext", "CREATE TABLE $.t (id citext PRIMARY KEY)", "CREATE TABLE $.t_items (_parent_id citext, _index integer, value inet)")
	table := r.Table("mode: snapshot, children: {items: p}")
	r.Load(table, r.File("a.json", `{"id":"a","p":["10.0.0.1","10.0.0.2"]}`, `{"id":"b","p":["10.0.0.3"]}`))
	batch := r.Load(table, r.File("b.json", `{"id":"A","p":["10.0.0.1","10.0.0.2"]}`, `{"id":"a","p":["10.0.0.1"]}`, `{"id":"b","p":["none"]}`))
	require.EqualValues(t, 1, batch.Counts.Rejected)
	r.Want("SELECT _parent_id, host(value) FROM $.t_items ORDER BY 1", "a|10.0.0.1", "b|10.0.0.3")
}

func TestASetIsCopiedToRedshiftOnce(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	table := r.Table("key: id, mode: snapshot")
	r.Load(table, r.File("a.csv", "id,s", "1,a", "2,b"))
	r.Statements()
	r.Load(table, r.File("b.csv", "id,s", "1,A", "3,c"))
	require.Len(t, slices.DeleteFunc(r.Statements(), func(sql string) bool { return !strings.HasPrefix(sql, "COPY") }), 1)
	r.Want(idAndS, "1|A", "3|c")
}
