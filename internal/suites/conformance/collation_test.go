package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
)

// caseless is a Redshift table whose key and name ignore case, in a database that doesn't.
func caseless(t *testing.T) *rig.Rig {
	r := rig.Standin(t, standin.Options{})
	r.Exec("CREATE TABLE $.t (id varchar(20) COLLATE CASE_INSENSITIVE, v bigint, name varchar(20) COLLATE CASE_INSENSITIVE, note varchar(20))")
	return r
}

func TestKeysCompareInTheirOwnCollation(t *testing.T) {
	r := caseless(t)
	table := r.Table("key: id, version: v, delete_when: {op: D}, history: true, children: {items: p}")
	r.Load(table, r.File("a.json", `{"id":"ann","v":1,"name":"a","note":"x","p":[{"sku":"old"}]}`, `{"id":"ANN","v":3,"name":"b"}`,
		`{"id":"bob","v":1,"name":"c","note":"y","p":[{"sku":"gone"}]}`))
	r.Load(table, r.File("b.json", `{"id":"Ann","v":2,"note":"late","p":[{"sku":"new"}]}`, `{"id":"BOB","v":5,"op":"D"}`))
	r.Load(table, r.File("c.json", `{"id":"Bob","v":4,"name":"stale"}`))
	r.Want("SELECT * FROM $.t", "ANN|3|b|late")
	r.Want("SELECT v, valid_to FROM $.t_history ORDER BY id, v", "1|2", "2|3", "3|NULL", "1|4", "4|5")
	r.Want("SELECT sku FROM $.t_items JOIN $.t ON _parent_id = id", "new")
	r.Want("SELECT COUNT(*) FROM $.t_items", "1")

	require.False(t, verifyDeep(r, table).Differs())
	r.Exec("UPDATE $.t SET name = 'B'")
	require.True(t, verifyDeep(r, table).Differs())
	mustRebuild(r, table, true)
	r.Want("SELECT name FROM $.t", "b")
}

func TestASnapshotSeesAChangeOfCase(t *testing.T) {
	r := caseless(t)
	table := r.Table("key: id, mode: snapshot, history: true")
	r.Load(table, r.File("a.csv", "id,name", "ann,a", "bob,b"))
	r.Load(table, r.File("b.csv", "id,name", "ANN,a", "bob,B"))
	r.Want("SELECT id, name FROM $.t ORDER BY id", "ANN|a", "bob|B")
}

func TestAHistoryWithoutTheCollationGoesOn(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	r.Exec("CREATE TABLE $.t (id bigint, v bigint, name varchar(20) COLLATE CASE_INSENSITIVE)",
		"CREATE TABLE $.t_history (id bigint, v bigint, name varchar(20), valid_from bigint, valid_to bigint)")
	table := r.Table("key: id, version: v, history: true")
	r.Load(table, r.File("a.csv", "id,v,name", "1,1,a", "1,2,b"))
	r.Statements()
	r.Load(table, r.File("b.csv", "id,v,name", "1,0,c"))
	r.Want("SELECT name FROM $.t_history ORDER BY v", "c", "a", "b")
	for _, sql := range r.Statements() {
		require.NotContains(t, sql, "COLLATE")
	}
}

func TestAColumnThatIsAddedByHandGivesTheHistoryItsCollation(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	table := r.Table("key: id, mode: snapshot, history: true")
	r.Load(table, r.File("a.csv", "id,n", "1,1", "2,1"))
	r.Exec("ALTER TABLE $.t ADD COLUMN name varchar(20) COLLATE CASE_INSENSITIVE")
	r.Load(table, r.File("b.csv", "id,n,name", "1,1,ann", "2,1,bob"))
	r.Load(table, r.File("c.csv", "id,n,name", "1,1,ANN", "2,1,bob"))
	r.Want("SELECT name FROM $.t ORDER BY id", "ANN", "bob")
	r.Want("SELECT COUNT(*) FROM $.t_history WHERE name = 'Ann'", "2")
}
