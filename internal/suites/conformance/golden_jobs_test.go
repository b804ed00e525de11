package conformance

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/operate/advise"
	"github.com/penstock/penstock/shared/operate/preflight"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/connect"
	"github.com/penstock/penstock/shared/warehouse/upkeep"
)

// goldenJobs between them send Redshift every form of statement. Give a new form a job here.
var goldenJobs = []struct {
	name string
	run  func(r *rig.Rig)
}{
	{"first-load", func(r *rig.Rig) {
		table := r.Table("key: [id, part], version: [v, w], sortkey: v")
		loadEach(r, table, `{"id":1,"part":"a","v":1,"w":1,"n":1,"s":"a","later":null}`,
			`{"id":1,"part":"a","v":2,"w":1,"n":1.5,"later":1,"s":"`+strings.Repeat("x", 300)+`"}`)
		r.Load(table, r.File("s-1-2026-03-04-10-15-30-0b9e1c1e-7a3d-4f6b-9d57-0a1b2c3d4e5f", `{"id":2,"part":"a","v":1,"w":1}`))
		table.Mode = config.Replace
		loadEach(r, table, `{"id":3,"part":"a","v":1,"w":1}`)
	}},
	{"late-patches", func(r *rig.Rig) {
		loadEach(r, r.Table("key: id, version: v, delete_when: {op: D}, history: true, flatten: 1"), disorder...)
	}},
	{"soft-deletes", func(r *rig.Rig) {
		loadEach(r, r.Table("key: id, version: v, delete_when: {op: D}, soft_delete: true, row_number: place, columns: {"+watermarks+"}"), disorder...)
		loadEach(r, r.Table("key: id, version: v, delete_when: {op: D}"), `{"id":3,"v":20,"op":"D"}`)
		loadEach(r, named(r.Table("key: id, version: v, delete_when: {op: D}"), "cleared"), disorder[0], `{"id":1,"v":9,"x":"b"}`, `{"id":1,"v":5,"op":"D"}`)
	}},
	{"arrival", func(r *rig.Rig) {
		loadEach(r, r.Table("key: id"), disorder[0])
		loadEach(r, r.Table("key: id, delete_when: {op: D}, history: true"), disorder[1:]...)
	}},
	{"rescue", func(r *rig.Rig) {
		loadEach(r, r.Table("key: id, version: v, history: true, mismatch: rescue, columns: {a: smallint, b: smallint}"),
			`{"id":1,"v":1,"a":"odd","b":1}`, `{"id":1,"v":5,"b":"odd"}`+"\n"+`{"id":1,"v":6}`, `{"id":1,"v":3,"a":"odder"}`)
	}},
	{"children", func(r *rig.Rig) {
		loadEach(r, r.Table("key: id, version: v, delete_when: {op: D}, children: {items: p}, columns: {"+watermarks+"}"), disorder...)
	}},
	{"routes", func(r *rig.Rig) {
		loadEach(r, routed(r, "route: kind, key: id, mode: insert, children: {items: p}"),
			`{"kind":"a","id":"x","p":[1]}`+"\n"+`{"kind":"b","id":"x"}`, `{"kind":"a","id":"x","p":[2]}`+"\n"+`{"kind":"a","id":"y","p":[2]}`)
	}},
	{"snapshots", func(r *rig.Rig) {
		table := r.Table("mode: snapshot, key: id, snapshot: {scope: region}, soft_delete: true, history: true, columns: {id: integer, n: integer}")
		r.Load(table, partFile(r, "region=1/a.csv", "id,n", "1,1", "2,1", "3,1", "4,1", "5,1"))
		r.Load(table, partFile(r, "region=2/a.csv", "id,n", "1,1", "6,1"))
		r.Load(table, partFile(r, "region=1/b.csv", "id,n", "2,2", "3,odd", "4,1"))
		loadEach(r, named(r.Table("mode: snapshot"), "unkeyed"), `{"n":1}`, `{"n":2}`)
		loadEach(r, named(r.Table("mode: snapshot, key: id, children: {items: p}, columns: {"+watermarks+"}"), "nested"),
			`{"id":1,"p":[1]}`+"\n"+`{"id":2,"p":[1]}`, `{"id":1,"p":[2]}`+"\n"+`{"id":3}`)
	}},
	{"floors", func(r *rig.Rig) {
		event := func(op string, lsn int, after string) string {
			return fmt.Sprintf(`{"op":%q,"before":null,"after":%s,"source":{"connector":"postgresql","name":"a","lsn":%d,"ts_ms":%[3]d}}`, op, after, lsn)
		}
		for name, settings := range []string{"history: true", "children: {items: p}", "soft_delete: true"} {
			loadEach(r, named(r.Table("key: id, envelope: debezium, truncate: apply, "+settings), fmt.Sprint("t", name)),
				event("c", 10, `{"id":1,"s":"a","p":[1]}`), event("t", 20, "null")+"\n"+event("c", 30, `{"id":2,"s":"a","p":[1]}`),
				event("c", 15, `{"id":3,"s":"a","p":[1]}`), event("u", 40, `{"id":2,"s":"__debezium_unavailable_value","p":[1]}`),
				event("t", 35, "null"))
		}
		reloaded := dmsTable{r, r.Table("envelope: dms, key: id, history: true")}
		reloaded.january()
		reloaded.load(reloaded.file("LOAD00000001.csv", "03-01 08:00", "I,1,march"))
		reloaded.confirm()
	}},
	{"refusals", func(r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint, v bigint, a bigint NOT NULL, at timetz)", "CREATE TABLE $.ids (id bigint IDENTITY(1, 1), n bigint)")
		settings := "key: id, version: v, delete_when: {op: D}, history: true"
		table := r.Table(settings + ", checks: {fraction: 6 / a > 1}")
		loadEach(r, table, `{"id":1,"v":1,"a":1,"at":"noon"}`+"\n"+`{"id":2,"v":1}`+"\n"+`{"id":3,"v":1,"a":0}`+"\n"+`{"id":4,"v":1,"a":9}`+"\n"+`{"id":5,"v":1,"a":1}`,
			`{"id":5,"v":9}`, `{"id":5,"v":5,"op":"D"}`)
		r.Load(r.Table(settings), r.Retries(table)...)
		loadEach(r, named(r.Table("key: id"), "ids"), `{"id":7,"n":1}`)
	}},
	{"verify-rebuild", func(r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id varchar(9) COLLATE CASE_INSENSITIVE, v bigint, place bigint, loaded_at timestamp, bytes varbyte(9))")
		settings := "key: id, version: v, history: true, row_number: place, columns: {loaded_at: {from: $loaded_at}, zip: %s}"
		loadEach(r, r.Table(fmt.Sprintf(settings, "{from: zip}")), `{"id":"a","v":1,"ok":true,"doc":{"a":1},"zip":1}`+"\n"+`{"id":"b","v":1,"zip":1}`)
		r.Exec("UPDATE $.t SET ok = FALSE WHERE id = 'a'", "DELETE FROM $.t WHERE id = 'b'", "INSERT INTO $.t (id) VALUES ('c')", "UPDATE $.t_history SET v = 9")
		verifyDeep(r, r.Table(fmt.Sprintf(settings, "{from: zip}")))
		mustRebuild(r, r.Table(fmt.Sprintf(settings, "text")), true)
	}},
	{"erase", func(r *rig.Rig) {
		table := r.Table("key: id, version: v, delete_when: {op: D}, history: true, children: {items: p}")
		loadEach(r, table, disorder...)
		erase(r, table, "x=a")
		erase(r, table, "id=2")
		loadEach(r, r.Table("key: id, version: v, columns: {x: {hash: secret}, o.n: {hash: secret}}"), `{"id":9,"v":1,"x":"a","o":{"n":1}}`)
	}},
	{"rename", func(r *rig.Rig) {
		table := r.Table("key: id, version: v, history: true, delete_when: {op: D}")
		loadEach(r, table, disorder[:2]...)
		r.Exec("ALTER TABLE $.t RENAME TO u", "ALTER TABLE $.u RENAME COLUMN x TO z")
		loadEach(r, named(table, "u"), `{"id":9,"v":1}`)
		r.Exec("ALTER TABLE $.u RENAME TO kept", "CREATE TABLE $.u (LIKE $.kept)", "INSERT INTO $.u SELECT * FROM $.kept",
			"ALTER TABLE $.u ADD COLUMN name varchar(9) COLLATE CASE_INSENSITIVE")
		loadEach(r, named(table, "kept"), `{"id":9,"v":2}`)
		loadEach(r, named(table, "u"), `{"id":9,"v":3,"name":"a"}`)
	}},
	{"after", func(r *rig.Rig) {
		loadEach(r, r.Table(`key: id, after: ["CALL penstock.audit(TRUE, 'fine')"]`), `{"id":1}`)
		upkeep.Keeper{Config: siteOf(r, r.Table("")).Pipeline.Config, Warehouse: r.Connect(nil), State: r.State}.Run(r.T.Context())
	}},
	{"looking-after", func(r *rig.Rig) {
		table := r.Table("key: id, version: v")
		loadEach(r, table, `{"id":1,"v":1}`)
		r.Exec("INSERT INTO $.t VALUES (1, 1)")
		ctx, w, site := r.T.Context(), r.Connect(nil), siteOf(r, table)
		preflight.Run(ctx, site.Pipeline, preflight.Options{})
		_, err := advise.Table(ctx, w, table, advise.Queries{})
		require.NoError(r.T, err)
		_, err = upkeep.ReadStatistics(ctx, w, table.Name)
		require.NoError(r.T, err)
		_, err = w.Busy(ctx)
		require.NoError(r.T, err)
		for _, verb := range []string{w.Driver.Maintenance().Analyze, w.Driver.Maintenance().Vacuum} {
			require.NoError(r.T, w.Session.Do(ctx, verb+" "+catalog.Qualified(table.Name)))
		}
		dead, err := connect.Open(ctx, r.Settings, connect.Options{Cloud: r.Cloud, State: r.State, Label: "dead"})
		require.NoError(r.T, err)
		require.NoError(r.T, dead.Session.Do(ctx, dead.Driver.Begin(ctx, catalog.FeedOf(table.Name))...))
		require.NoError(r.T, w.EndSession(ctx, "dead"))
		require.NoError(r.T, w.Session.Do(ctx, w.Driver.LockWait("", table.Name)))
	}},
	{"streams", func(r *rig.Rig) {
		deliverEvents(r, []string{
			debeziumEvent("c", `"id":1,"s":"a"`, 0, -1, binlog(2, 900, 0)), debeziumEvent("d", `"id":2`, 0, -1, binlog(2, 950, 0)),
			debeziumEvent("u", `"id":1,"s":"in doubt"`, 300, -1, binlog(1, 100, 0)),
		}, "01", "2")
		ctx, w := r.T.Context(), r.Connect(nil)
		view, err := w.Inspect(ctx, r.Table("").Name)
		require.NoError(r.T, err)
		_, highest := w.HighestOrder(ctx, view.Table(), "2")
		_, stored := w.StoredRows(ctx, view.Table(), []string{"id"}, [][]string{{"1"}, {"2"}}, view.Table().Columns)
		_, latest := w.LatestLoads(ctx, view, "request", 500)
		_, lost := w.HasLost(ctx, view, 1, "batch")
		_, number := w.NumberOf(ctx, view, "batch")
		require.NoError(r.T, errors.Join(highest, stored, latest, lost, number))
	}},
	{"objects", func(r *rig.Rig) {
		loadEach(r, r.Table("key: id, version: v, flatten: 1"), `{"id":1,"v":5,"o":1}`, `{"id":2,"v":5,"o":{"n":1}}`+"\n"+`{"id":3,"v":5,"o":null}`,
			`{"id":3,"v":3,"o":{"m":1}}`+"\n"+`{"id":1,"v":3,"o":{"n":2}}`)
		loadEach(r, named(r.Table("key: id, version: v, flatten: 1"), "nulled"),
			`{"id":1,"v":5,"o":{"n":1}}`, `{"id":1,"v":6,"o":null}`+"\n"+`{"id":2,"v":6,"o":{"n":1}}`)
	}},
	{"scopes", func(r *rig.Rig) {
		table := r.Table(`mode: snapshot, key: id, snapshot: {scope: region, order: "{day}"}`)
		for _, set := range [][3]string{{"1", "2", "1"}, {"2", "5", "1"}, {"3", "3", "1"}, {"2", "6", "2"}} {
			input := partFile(r, "region="+set[0]+"/"+set[1]+".csv", "id,s", set[2]+","+set[1])
			input.Captures["day"] = set[1]
			r.Load(table, input)
		}
		loadEach(r, named(r.Table("mode: snapshot, key: id, children: {items: p}"), "nested"), `{"id":1,"p":[{"a":1,"b":1}]}`, `{"id":1,"p":[{"a":1}]}`)
	}},
	{"unexplained", func(r *rig.Rig) {
		table := r.Table("key: id, history: true, columns: {file: {from: $file}}")
		undone, gone := r.File("undone.json", `{"id":2,"s":"a"}`), r.File("gone.json", `{"id":4,"s":"a"}`)
		r.Load(table, r.File("kept.json", `{"id":1,"s":"a"}`), undone, gone)
		require.NoError(r.T, os.Remove(gone.URL))
		r.Exec("UPDATE $.t SET s = 'b'", "INSERT INTO $.t (id) VALUES (3)")
		verifyDeep(r, table)
		report, err := tryRebuild(r, table, false, undone, gone)
		require.NoError(r.T, err)
		require.True(r.T, report.Refused)
	}},
	{"copies", func(r *rig.Rig) {
		file := r.File("a.csv", "x", "1")
		r.Load(r.Table(""), file)
		r.Exec("CREATE TABLE $.u AS SELECT * FROM $.t", "DROP TABLE $.t")
		_, err := r.Try(named(r.Table(""), "u"), file)
		require.ErrorContains(r.T, err, "seems to be a copy")
	}},
}

// disorder is batches of whole records, patches and deletes, of which the later ones come late.
var disorder = []string{
	`{"id":1,"v":1,"x":"a","y":true,"o":{"n":1},"p":[{"sku":"a"}]}` + "\n" + `{"id":2,"v":1,"x":"a","y":true,"o":{"n":1},"p":[]}`,
	`{"id":1,"v":8,"x":"b"}` + "\n" + `{"id":1,"v":9,"o":null}` + "\n" + `{"id":2,"v":9,"op":"D"}` + "\n" + `{"id":3,"v":9,"x":"c"}`,
	`{"id":1,"v":5,"y":false,"p":[{"sku":"b"}]}` + "\n" + `{"id":2,"v":5,"x":"d"}` + "\n" + `{"id":3,"v":5,"op":"D"}`,
	`{"id":1,"v":10,"x":"e","y":true,"o":{"n":2},"p":[]}` + "\n" + `{"id":3,"v":7,"x":"f","y":true,"o":{"n":2},"p":[{"sku":"c"}]}`,
}

// loadEach loads each text as a batch.
func loadEach(r *rig.Rig, table config.Table, texts ...string) {
	r.T.Helper()
	for _, text := range texts {
		earlier, err := os.ReadDir(r.Dir)
		require.NoError(r.T, err)
		_, err = r.Try(table, r.File(fmt.Sprintf("%d.json", len(earlier)), text))
		require.NoError(r.T, err)
	}
}
