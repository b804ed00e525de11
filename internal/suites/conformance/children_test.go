package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

const itemRows = "SELECT _parent_id, _index, sku FROM $.t_items ORDER BY 1, 2"

func TestAnArraysElementsBecomeRows(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: [shop, id], children: {items: cart.products, tags: tags}")
		batch := r.Load(table, r.File("a.json",
			`{"shop":"x","id":1,"cart":{"products":[{"sku":"a","_index":"mine","_parent_id":"too"},{},{"sku":"c"}]},"tags":["u",null,"v"]}`))
		require.Equal(t, journal.Counts{Read: 1, Applied: 1}, batch.Counts)
		r.Want("SELECT * FROM $.t_items ORDER BY _index", "x|1|0|a|mine|too", "x|1|1|NULL|NULL|NULL", "x|1|2|c|NULL|NULL")
		r.Want("SELECT _parent_shop, _parent_id, _index, value FROM $.t_tags ORDER BY _index", "x|1|0|u", "x|1|1|NULL", "x|1|2|v")
		r.Want("SELECT attname FROM pg_attribute WHERE attname = 'tags'")

		r.Load(table, r.File("b.csv", "shop,id,tags", `x,1,"[""w""]"`))
		r.Want("SELECT (SELECT value FROM $.t_tags), COUNT(*) FROM $.t_items", "w|3")
		r.Load(table, r.File("c.json", `{"shop":"x","id":1,"cart":null}`))
		r.Want("SELECT (SELECT value FROM $.t_tags), COUNT(*) FROM $.t_items", "w|0")
	})
}

func TestALateRecordSetsAnArrayThatNoNewerOneHas(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		r.Load(r.Table("key: id, version: v"), r.File("before.json", `{"id":0,"v":9}`))
		table := r.Table("key: id, version: v, delete_when: {op: D}, children: {items: p}")
		r.Load(table, r.File("a.json", `{"id":1,"v":9}`, `{"id":2,"v":9,"p":[]}`, `{"id":3,"v":1,"p":[{"sku":"old"}]}`, `{"id":3,"v":9}`))
		r.Load(table, r.File("b.json", `{"id":0,"v":5,"p":[{"sku":"late"}]}`, `{"id":1,"v":5,"p":[{"sku":"late"}]}`,
			`{"id":2,"v":5,"p":[{"sku":"late"}]}`, `{"id":3,"v":5,"op":"D"}`))
		r.Load(table, r.File("c.json", `{"id":1,"v":4,"p":[{"sku":"later"}]}`, `{"id":3,"v":4,"p":[{"sku":"later"}]}`))
		r.Want(itemRows, "0|0|late", "1|0|late")
	})
}

func TestABadElementRejectsItsWholeRecord(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v, children: {items: p}")
		r.Load(table, r.File("a.json", `{"id":1,"v":1,"p":[{"sku":"a","n":1}]}`))
		r.Load(table, r.File("b.json", `{"id":1,"v":3,"p":[{"sku":"b","junk":1},{"n":"many"}]}`, `{"id":1,"v":2,"p":[{"sku":"next"}]}`,
			`{"id":2,"v":1,"p":7}`, `{"id":3,"v":1,"p":{"sku":"c"}}`))
		r.Want("SELECT id, v FROM $.t", "1|2")
		r.Want("SELECT * FROM $.t_items", "1|0|next|NULL")
		var columns []string
		for _, reject := range r.Rejects(table) {
			columns = append(columns, reject.Column)
		}
		require.Equal(t, []string{"p[1].n", "p", "p"}, columns)
	})
}

func TestARecordThatEitherTableRefusesIsInNeither(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id bigint PRIMARY KEY, v bigint, n bigint CHECK (n > 0))",
		"CREATE TABLE $.t_items (_parent_id integer NOT NULL REFERENCES $.t, _index smallint NOT NULL, sku text UNIQUE CHECK (sku <> 'no'))")
	table := r.Table("version: v, delete_when: {op: D}, children: {items: p}")
	r.Load(table, r.File("a.json", `{"id":1,"v":1,"p":[{"sku":"a"}]}`, `{"id":2,"v":1,"p":[{"sku":"b"}]}`, `{"id":3,"v":1,"p":[{"sku":"c"}]}`))
	batch := r.Load(table, r.File("b.json", `{"id":1,"v":2,"n":0,"p":[]}`, `{"id":2,"v":2,"p":[{"sku":"d"}]}`, `{"id":2,"v":3,"p":[{"sku":"e"},{"sku":"no"}]}`,
		`{"id":3,"v":2,"op":"D"}`, `{"id":4,"v":1,"p":[{"sku":"a"}]}`, `{"id":3000000000,"v":1,"p":[{"sku":"f"}]}`))
	require.Equal(t, journal.Counts{Read: 6, Applied: 2, Rejected: 4}, batch.Counts)
	r.Want("SELECT id, v FROM $.t ORDER BY id", "1|1", "2|2")
	r.Want(itemRows, "1|0|a", "2|0|d")

	r.Exec("ALTER TABLE $.t_items DROP CONSTRAINT t_items_sku_check")
	r.Load(table, r.Retries(table)...)
	r.Want(itemRows, "1|0|a", "2|0|e", "2|1|no")
}

func TestWhatIsHiddenStaysHiddenInChildren(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table(`key: id, children: {items: cart.p}, columns: {id: {hash: k}, cart.p.card: drop, cart.p.mail: {hash: k},
			phone: {from: 'cart.p[*].contact.tel', hash: k}, cart.p.n: smallint}`)
		r.Load(table, r.File("a.json",
			`{"id":"SECRET","cart":{"p":[{"n":1,"Card":"SECRET","mail":"SECRET","contact":{"tel":"SECRET","city":"X"}},[{"mail":"SECRET","card":"SECRET"}]]}}`,
			`{"id":"SECRET2","cart":{"p":[{"n":"SECRET","mail":"SECRET"}]}}`))
		r.Want("SELECT n, LENGTH(phone), mail = _parent_id FROM $.t_items, $.t WHERE _index = 0 AND id = _parent_id", "1|64|t")
		stored := append(r.Rows("SELECT * FROM $.t"), r.Rows("SELECT * FROM $.t_items")...)
		require.Len(t, r.Rejects(table), 1)
		for _, reject := range r.Rejects(table) {
			stored = append(stored, reject.Text, reject.Value, reject.Reason)
		}
		require.NotContains(t, strings.Join(stored, "\n"), "SECRET")

		for _, hiding := range []string{"cart: drop", "cart.p: {hash: k}"} {
			_, err := r.Try(r.Table("key: id, children: {items: cart.p}, columns: {"+hiding+"}"), r.File("b.json", `{"id":1}`))
			require.ErrorContains(t, err, "hashes or drops")
		}
	})
}

func TestChildrenGoWhenTheirTableStartsOver(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, children: {items: p}")
		r.Load(table, r.File("a.json", `{"id":1,"p":[{"sku":"a"}]}`))
		r.Exec("DROP TABLE $.t")
		r.Load(table, r.File("b.json", `{"id":2,"p":[{"sku":"b"}]}`))
		r.Want(itemRows, "2|0|b")
		table.Mode = config.Replace
		r.Load(table, r.File("c.json", `{"id":3,"p":[{"sku":"old"}]}`, `{"id":3,"p":[{"sku":"c"}]}`, `{"id":2}`))
		r.Want(itemRows, "3|0|c")
	})
}

func TestAChildNeedsAKeyAndATableOfItsOwn(t *testing.T) {
	r := rig.Postgres(t)
	file := r.File("a.json", `{"id":1,"p":[1]}`)
	_, err := r.Try(r.Table("children: {items: p}"), file)
	require.ErrorContains(t, err, "`children` needs a key")
	r.Exec("CREATE TABLE $.t_items (id bigint)")
	_, err = r.Try(r.Table("key: id, children: {items: p}"), file)
	require.ErrorContains(t, err, "has no column _parent_id")
}

func TestAChildsLinkWidensWithItsParentsKey(t *testing.T) {
	r := rig.Postgres(t)
	table := r.Table("key: id, children: {items: p}")
	r.Load(table, r.File("a.json", `{"id":1,"p":[{"sku":"a"}]}`))
	r.Load(table, r.File("b.json", `{"id":99999999999999999999,"p":[{"sku":"b"}]}`, `{"id":1,"p":[{"sku":"c"}]}`))
	r.Want(itemRows, "1|0|c", "99999999999999999999|0|b")
}

func TestChildrenShareTheirParentsDistribution(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	for settings, want := range map[string]string{"": `DISTKEY ("_parent_shop")`, ", distkey: id": `DISTKEY ("_parent_id")`, ", diststyle: all": "DISTSTYLE ALL"} {
		r.Load(r.Table("key: [shop, id], children: {items: p}"+settings), r.File("a.json", `{"shop":1,"id":1,"p":[1]}`))
		_, created, _ := strings.Cut(strings.Join(r.Statements(), ";"), `CREATE TABLE "test"."t_items"`)
		created, _, _ = strings.Cut(created, ";")
		require.Contains(t, created, want)
		r.Exec("DROP TABLE $.t", "DROP TABLE $.t_items")
	}
}

func TestALateArrayMovesItsParentsWatermark(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v, children: {items: p}, columns: {b: {from: $batch}}")
		r.Load(table, r.File("a.json", `{"id":1,"v":5}`, `{"id":2,"v":5,"p":[{"sku":"new"}]}`, `{"id":3,"v":5}`))
		r.Load(table, r.File("b.json", `{"id":1,"v":3,"p":[{"sku":"late"}]}`, `{"id":2,"v":3,"p":[{"sku":"late"}]}`, `{"id":3,"v":3}`))
		r.Want("SELECT id, v, b FROM $.t ORDER BY id", "1|5|2", "2|5|1", "3|5|1")
	})
}

func TestASnapshotReplacesChildren(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, mode: snapshot, checks: {small: n < 9}, children: {items: p}, columns: {b: {from: $batch}}")
		var first []string
		for _, id := range "1234567" {
			first = append(first, `{"id":`+string(id)+`,"n":1,"p":[{"sku":"a","more":{"k":1}}]}`)
		}
		r.Load(table, r.File("a.json", first...))
		r.Load(table, r.File("b.json", first[0], `{"id":2,"n":1,"p":[{"sku":"a","more":{"k":2}}]}`, `{"id":3,"n":1}`, `{"id":5,"n":1,"p":7}`,
			`{"id":6,"n":1,"p":[{"sku":"earlier"}]}`, `{"id":6,"n":9,"p":[{"sku":"refused"}]}`,
			`{"id":7,"n":1,"p":[{"sku":"earlier"}]}`, `{"id":7,"n":1,"p":[{"sku":"a","more":{"k":1}},{"sku":"b"}]}`))
		r.Want(itemRows, "1|0|a", "2|0|a", "5|0|a", "6|0|a", "7|0|a", "7|1|b")
		r.Want("SELECT id, b FROM $.t ORDER BY id", "1|1", "2|2", "3|2", "5|1", "6|1", "7|2")
		r.Load(table, r.File("c.json", first[0]))
		r.Want(itemRows, "1|0|a")
	})
}

func TestATruncateRemovesTheChildrenFromBeforeIt(t *testing.T) {
	event := func(op string, lsn int, row string) string {
		return fmt.Sprintf(`{"op":%q,"after":%s,"source":{"ts_ms":%d,"lsn":%[3]d}}`, op, row, lsn)
	}
	files := [][]string{
		{event("c", 1, `{"id":1,"p":[{"sku":"old"}]}`), event("c", 2, `{"id":2,"p":[{"sku":"old"}]}`), event("c", 3, `{"id":3,"p":[{"sku":"old"}]}`)},
		{event("t", 10, "null")},
		{event("c", 11, `{"id":2}`), event("c", 12, `{"id":3,"p":[{"sku":"new"}]}`), event("u", 13, `{"id":3}`)},
	}
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		for _, delivery := range []string{"0 1 2", "0 2 1", "0 12", "02 1", "2 0 1", "2 01", "1 2 0", "012"} {
			table := r.Table("key: id, envelope: debezium, truncate: apply, children: {items: p}")
			for batch := range strings.FieldsSeq(delivery) {
				var inputs []pending.Input
				for _, file := range batch {
					inputs = append(inputs, r.File(string(file)+".json", files[file-'0']...))
				}
				r.Load(table, inputs...)
			}
			r.Want(itemRows, "3|0|new")
			r.Exec("DROP TABLE $.t", "DROP TABLE $.t_items")
		}
	})
}
