package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/load"
)

func TestAnErasureFollowsARenamedColumn(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("")
		r.Load(table, r.File("a.csv", "first,n", "7,1", "8,7"))
		erase(r, table, "first=7")
		r.Exec("ALTER TABLE $.t RENAME COLUMN first TO next")
		r.Load(table, r.File("b.csv", "next,n", "7,1", "9,7"))
		r.Exec("CREATE TABLE $.copy AS SELECT n, next FROM $.t", "DROP TABLE $.t", "ALTER TABLE $.copy RENAME TO t")
		r.Load(table, r.File("c.csv", "first,n", "7,1"))
		r.Exec("ALTER TABLE $.t RENAME COLUMN next TO third")
		r.Load(r.Table("columns: {fourth: {from: third}}"), r.File("d.csv", "third,n", "7,1"))
		r.Load(table, r.File("e.csv", "third,n", "7,1"))
		r.Want("SELECT third FROM $.t ORDER BY 1", "8", "9")

		lifted, err := tryErase(r, table, load.Erasing{Lift: true}, "third=7")
		require.NoError(t, err)
		require.NotEmpty(t, lifted.Erasure)
	})
}

func TestAnErasureLeavesANameThatAnotherColumnHasTaken(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("")
		r.Load(table, r.File("a.csv", "id,next", "7,1", "8,7"))
		erase(r, table, "id=7")
		r.Exec("ALTER TABLE $.t RENAME COLUMN id TO former", "ALTER TABLE $.t RENAME COLUMN next TO id")
		r.Load(table, r.File("b.csv", "former,id", "7,1", "8,7"))
		r.Want("SELECT former, id FROM $.t", "8|7", "8|7")
	})
}

func TestAnErasedAddressInANewFieldIsRejected(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id")
		r.Load(table, r.File("a.csv", "id,email,friend", "1,"+ann+",bo@example.com"))
		erase(r, table, "email="+ann)
		r.Load(table, r.File("b.json", `{"id":2,"mail":"`+ann+`"}`, `{"id":3,"friend":"`+ann+`"}`, `{"id":4,"email":"bo@example.com","mail":"`+ann+`"}`))
		r.Want("SELECT id FROM $.t ORDER BY id", "3", "4")
		rejects := r.Rejects(table)
		require.Len(t, rejects, 1)
		require.Contains(t, rejects[0].Reason, "erase them by its new name")
		require.NotContains(t, rejects[0].Text+rejects[0].Value, ann)
	})
}

func TestErasingJustAfterARenameReachesTheHistory(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		const rest = ", version: v, history: true, delete_when: {op: D}"
		r.Load(r.Table("key: id"+rest), r.File("a.csv", "id,v,email,op", "1,1,"+ann+",", "1,2,,D", "2,1,bo@example.com,"))
		r.Exec("ALTER TABLE $.t RENAME COLUMN id TO ref", "ALTER TABLE $.t RENAME COLUMN email TO mail")
		require.EqualValues(t, 2, rowsRemoved(erase(r, r.Table("key: ref"+rest), "mail="+ann)), "a version and a remembered delete")
		r.Want("SELECT id FROM $.t_history", "2")
	})
}

func TestErasingRefusesAChildThatLacksTheRenamedKey(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Load(r.Table("key: id, children: {items: items}"), r.File("a.json", `{"id":1,"items":[{"n":1}]}`))
		r.Exec("ALTER TABLE $.t RENAME COLUMN id TO ref")
		table := r.Table("key: ref, children: {items: items}")
		_, err := tryErase(r, table, load.Erasing{}, "ref=1")
		require.ErrorContains(t, err, "t_items has no column _parent_ref")
		r.Exec("ALTER TABLE $.t_items RENAME COLUMN _parent_id TO _parent_ref")
		erase(r, table, "ref=1")
		r.Want("SELECT n FROM $.t_items")
	})
}

func TestANumericIDStaysErasedInARecreatedTable(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, a := r.Table("key: id"), r.File("a.csv", "id,n", "7,1", "8,7")
		r.Load(table, a)
		erase(r, table, "id=7")
		r.Exec("DROP TABLE $.t")
		r.Load(table, a)
		r.Want("SELECT id FROM $.t", "8")

		r.Exec("DROP TABLE $.t", "CREATE TABLE $.t (ref varchar(9) PRIMARY KEY, qty bigint)")
		table = r.Table("")
		r.Load(table, r.File("b.csv", "ref,qty", "7,1", "8,7", "9,1"))
		r.Want("SELECT ref FROM $.t ORDER BY 1", "8", "9")
		require.Contains(t, r.Rejects(table)[0].Reason, "erase them by its new name")
	})
}

func TestAnErasedIDIsNotLookedForInTheKeyThatTheTableHad(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id")
		r.Load(table, r.File("a.csv", "id,customer", "1,7"))
		erase(r, table, "customer=7")
		r.Load(table, r.File("b.csv", "id,qty", "7,7"))
		r.Want("SELECT id FROM $.t", "7")
	})
}
