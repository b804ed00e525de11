package conformance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// routed is the feed $.ev_{route}. Each further entry is a name without its schema, a colon, and settings.
func routed(r *rig.Rig, settings string, entries ...string) config.Table {
	r.T.Helper()
	text := "tables:\n  " + r.Schema + ".ev_{route}: {files: '**', " + strings.ReplaceAll(settings, "$.", r.Schema+".") + "}\n"
	for _, entry := range entries {
		text += "  " + r.Schema + "." + entry + "\n"
	}
	parsed, err := config.Parse([]byte(text), os.LookupEnv)
	require.NoError(r.T, err)
	return parsed.Rules[0]
}

func wantTables(r *rig.Rig, tables ...string) {
	r.T.Helper()
	require.ElementsMatch(r.T, tables, r.Rows("SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE nspname = '$' AND relkind = 'r'"))
}

func TestAValueNamesItsRecordsTable(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		feed := routed(r, "route: meta.type, key: id, where: {keep: y}, columns: {meta: drop}")
		line := func(id int, route, rest string) string {
			return fmt.Sprintf(`{"id":%d,"keep":"y","meta":{"type":%s}%s}`, id, route, rest)
		}
		batch := r.Load(feed, r.File("a.json",
			line(1, `"Page Viewed"`, `,"url":"/a"`), line(2, `"page-viewed"`, `,"url":"/b"`), line(3, `"paid"`, `,"url":5`), line(4, `404`, ""),
			line(5, `null`, ""), line(6, `""`, ""), line(7, `"');--"`, ""), line(8, `{"a":1}`, ""), `{"id":9,"keep":"y"}`,
			`{"id":10,"keep":"n","meta":{"type":"unwanted"}}`, `{"keep":"y","meta":{"type":"keyless"}}`, `{"id":`))
		require.Equal(t, journal.Counts{Read: 12, Applied: 9, Filtered: 1, Rejected: 2}, batch.Counts)
		wantTables(r, "ev_page_viewed", "ev_paid", "ev_404", "ev_other")
		r.Want("SELECT id, url FROM $.ev_page_viewed ORDER BY id", "1|/a", "2|/b")
		r.Want("SELECT id, url + 1 FROM $.ev_paid", "3|6")
		r.Want("SELECT id FROM $.ev_other ORDER BY id", "5", "6", "7", "8", "9")
		for _, reject := range r.Rejects(feed) {
			require.Empty(t, reject.Text, "the feed drops a field")
		}

		r.Load(feed, r.File("b.json", line(3, `"paid"`, `,"url":1.5,"more":true`)))
		r.Want("SELECT id, more FROM $.ev_paid WHERE url = 1.5", "3|t")
	})
}

func TestThirtyTablesTakeOneCommit(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	feed := routed(r, "route: type, mode: insert, key: id")
	file := func(name string, from int) pending.Input {
		var lines []string
		for n := range 90 {
			lines = append(lines, fmt.Sprintf(`{"id":%d,"type":"t%d","n":%[2]d}`, from+n, n%30))
		}
		return r.File(name, lines...)
	}
	r.Load(feed, file("a.json", 0))
	before := r.Standin.Stats().Commits
	require.Equal(t, journal.Counts{Read: 90, Applied: 60, Superseded: 30}, r.Load(feed, file("b.json", 60)).Counts)
	require.EqualValues(t, 1, r.Standin.Stats().Commits-before)
	r.Want("SELECT id FROM $.ev_t29 ORDER BY id", "29", "59", "89", "119", "149")
}

func TestTheFirstValuesGetTheRoom(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		feed := routed(r, "route: {by: type, max: 2, else: Rest}", "ev_vip: {}")
		var files []pending.Input
		for n := range 6 {
			files = append(files, r.File(fmt.Sprintf("%d.csv", n), "type", fmt.Sprint("k", n), "vip", fmt.Sprint("k", n)))
		}
		batch := r.Load(feed, files...)
		require.Contains(t, strings.Join(batch.Warnings, "\n"), "`max` of 2")
		r.Load(feed, r.File("more.csv", "type", "k9", "k1"))
		wantTables(r, "ev_k0", "ev_k1", "ev_vip", "ev_rest")
		r.Want("SELECT (SELECT COUNT(*) FROM $.ev_k1), (SELECT COUNT(*) FROM $.ev_vip), (SELECT COUNT(*) FROM $.ev_rest)", "3|6|9")

		r.Exec("DROP TABLE $.ev_k0")
		r.Load(feed, r.File("last.csv", "type", "k8", "k7"))
		wantTables(r, "ev_k8", "ev_k1", "ev_vip", "ev_rest")
	})
}

func TestAValuePicksNoOneElsesTable(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.ev_users (id bigint, type varchar(20))", "CREATE TABLE $.ev_named (id bigint, type varchar(20))", "CREATE TABLE $.ev_old_history (x bigint)")
		feed := routed(r, "route: type, key: id, history: true, children: {items: items}", "ev_named: {}", "ev_apart: {files: 'apart/**'}")
		batch := r.Load(feed, r.File("a.csv", "id,type", "1,users", "2,named", "3,apart", "4,old", "5,a", "6,a_history", "7,a_items"))
		require.Contains(t, strings.Join(batch.Warnings, "\n"), "ev_users an entry")
		r.Want("SELECT id FROM $.ev_users")
		r.Want("SELECT id FROM $.ev_named", "2")
		r.Want("SELECT id FROM $.ev_other ORDER BY id", "1", "3", "4")
		r.Want("SELECT (SELECT id FROM $.ev_a_history), (SELECT id FROM $.ev_a_history_), (SELECT id FROM $.ev_a_items_)", "5|6|7")
	})
}

func TestAnEntryAddsSettingsToOneTable(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		feed := routed(r, "route: kind, columns: {kind: {from: t}, secret: drop}",
			"ev_user: {key: uid, columns: {uid: {from: who}, mail: {hash: k}}, checks: {known: uid > 0}}")
		r.Load(feed, r.File("a.json", `{"t":"user","who":1,"mail":"a","secret":1}`, `{"t":"user","who":1,"mail":"b"}`, `{"t":"click","who":1,"secret":1}`,
			`{"t":"click","who":1}`, `{"t":"user","who":0,"mail":"c"}`))
		r.Want("SELECT uid, LENGTH(mail) FROM $.ev_user", "1|64")
		r.Want("SELECT * FROM $.ev_click", "1|click", "1|click")
		rejects := r.Rejects(feed)
		require.Len(t, rejects, 1)
		require.Equal(t, []string{"uid", `fails the check "known" (for ev_user)`, ""}, []string{rejects[0].Column, rejects[0].Reason, rejects[0].Text})
	})
}

func TestABrokenTableCostsOnlyItsOwnRecords(t *testing.T) {
	type breakage struct {
		name, settings string
		breaks, mends  []string
		postgres       bool
	}
	for _, b := range []breakage{
		{name: "a view", breaks: []string{"ALTER TABLE $.ev_b RENAME TO kept", "CREATE VIEW $.ev_b AS SELECT * FROM $.kept"},
			mends: []string{"DROP VIEW $.ev_b", "ALTER TABLE $.kept RENAME TO ev_b"}},
		{name: "a check that can't run", settings: ", checks: {x: x IS NULL}", breaks: []string{"ALTER TABLE $.ev_b DROP COLUMN x"},
			mends: []string{"ALTER TABLE $.ev_b ADD COLUMN x bigint"}},
		{name: "a statement that can't run", settings: ", after: ['UPDATE {table} SET x = NULL WHERE id < 0']", breaks: []string{"ALTER TABLE $.ev_b DROP COLUMN x"},
			mends: []string{"ALTER TABLE $.ev_b ADD COLUMN x bigint"}},
		{name: "a constraint that nothing meets", postgres: true, breaks: []string{"ALTER TABLE $.ev_b ADD CONSTRAINT no CHECK (id < 0) NOT VALID"},
			mends: []string{"ALTER TABLE $.ev_b DROP CONSTRAINT no"}},
	} {
		test := func(t *testing.T, r *rig.Rig) {
			feed := routed(r, "route: type, key: id, max_rejects: 5"+b.settings)
			r.Load(feed, r.File("first.csv", "id,type,x", "0,a,", "0,b,"))
			r.Exec(b.breaks...)
			lines := []string{"id,type", "1,a", "1,c"}
			if b.settings != "" {
				lines = lines[:2]
			}
			others := int64(len(lines) - 1)
			for id := range 1200 {
				lines = append(lines, fmt.Sprint(id+1, ",b"))
			}
			batch := r.Load(feed, r.File("next.csv", lines...))
			require.Equal(t, journal.Counts{Read: 1200 + others, Applied: others, Rejected: 1200}, batch.Counts)
			require.Len(t, batch.Alerts, 1)
			require.Contains(t, batch.Alerts[0], "ev_b can't take its records")
			r.Want("SELECT id FROM $.ev_a ORDER BY id", "0", "1")

			r.Exec(b.mends...)
			require.Equal(t, journal.Counts{Read: 1200, Applied: 1200}, r.Load(feed, r.Retries(feed)...).Counts)
			r.Want("SELECT COUNT(*) FROM $.ev_b", "1201")
		}
		t.Run(b.name, func(t *testing.T) {
			if b.postgres {
				test(t, rig.Postgres(t))
			} else {
				rig.Each(t, test)
			}
		})
	}
}

func TestAfterRunsForEachTableThatItNames(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.log (step bigint, n bigint)")
		feed := routed(r, `route: type, after: ['INSERT INTO $.log SELECT 1, 6 / MIN(n) FROM {table}', 'INSERT INTO $.log SELECT 2, COUNT(*) FROM $.log']`)
		r.Load(feed, r.File("a.csv", "type,n", "a,1", "b,2"))
		r.Want("SELECT step, n FROM $.log ORDER BY 1, 2", "1|3", "1|6", "2|2")

		_, err := r.Try(feed, r.File("b.csv", "type,n", "a,1", "b,0"))
		require.ErrorContains(t, err, "rolled back")
		r.Want("SELECT COUNT(*) FROM $.ev_a", "1")
	})
}

func TestARoutedFeedStartsAfreshOnceAllItsTablesAreGone(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		feed, file := routed(r, "route: type, key: id, history: true"), r.File("a.csv", "id,type", "1,a", "2,b")
		r.Load(feed, file)
		r.Exec("DROP TABLE $.ev_a")
		require.Equal(t, journal.Unchanged, r.Load(feed, file).Outcome)
		require.Contains(t, strings.Join(r.Load(feed, r.File("b.csv", "id,type", "3,a")).Alerts, "\n"), "ev_a was missing")
		r.Exec("DROP TABLE $.ev_a", "DROP TABLE $.ev_b")
		r.Load(feed, file)
		r.Want("SELECT (SELECT id FROM $.ev_a), (SELECT id FROM $.ev_b)", "1|2")
	})
}

func TestAMisspeltRouteLoadsNothing(t *testing.T) {
	r := rig.Postgres(t)
	_, err := r.Try(routed(r, "route: event_typ"), r.File("a.csv", "id,event_type", "1,a"))
	require.ErrorContains(t, err, `the records have "event_type"`)
	wantTables(r)
}

func TestAPlanShowsAllOfAFeedsTables(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		feed, loader := routed(r, "route: type, key: id, children: {items: items}"), r.Loader()
		file := r.File("a.json", `{"id":1,"type":"a","items":[1]}`, `{"id":2,"type":"a"}`, `{"id":3,"type":"b"}`)
		plan, err := loader.Plan(t.Context(), loader.Warehouse.AssumeNew, feed, []pending.Input{file})
		require.NoError(t, err)
		for _, table := range []string{"ev_a", "ev_a_items", "ev_b"} {
			require.Contains(t, plan, fmt.Sprintf("CREATE TABLE %q.%q (", r.Schema, table))
		}
		require.NotContains(t, plan, "ev_b_items")
		wantTables(r)
	})
}

func TestAValueThatNamesAnIndexJamsNothing(t *testing.T) {
	r := rig.Postgres(t)
	feed := routed(r, "route: type, key: id")
	require.Equal(t, journal.Counts{Read: 2, Applied: 1, Rejected: 1}, r.Load(feed, r.File("a.csv", "id,type", "1,a", "2,a_pkey")).Counts)
	r.Load(feed, r.Retries(feed)...)
	r.Want("SELECT id FROM $.ev_other", "2")
}

func TestAFileIsNotLoadedAgainIfOneTableWouldAppendIt(t *testing.T) {
	r := rig.Postgres(t)
	feed, file := routed(r, "route: type, mode: upsert, key: id", "ev_log: {mode: append}"), r.File("a.csv", "id,type", "1,log", "1,user")
	r.Load(feed, file)
	file.Again = "1-request"
	r.Load(feed, file)
	r.Want("SELECT id FROM $.ev_log", "1")
}

func TestDebeziumsChangesAreRoutedByTheirSource(t *testing.T) {
	event := func(op, table string, lsn int, row string) string {
		return fmt.Sprintf(`{"op":%q,"before":%s,"after":%[2]s,"source":{"table":%q,"ts_ms":%d,"lsn":%[4]d}}`, op, row, table, lsn)
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.ev_theirs (id bigint)")
		feed := routed(r, "route: {by: source.table, max: 1}, envelope: debezium, key: id, columns: {card: drop}", "ev_lines: {key: [id, n]}")
		r.Load(feed, r.File("a.json", event("c", "users", 1, `{"id":1,"source":{"table":"x"},"card":1}`), event("c", "users", 2, `{"id":2}`),
			event("u", "lines", 5, `{"id":1,"n":1,"s":"new"}`), event("c", "lines", 6, `{"id":1,"n":2,"s":"too"}`)))
		batch := r.Load(feed, r.File("b.json", event("d", "users", 7, `{"id":2}`), event("c", "lines", 3, `{"id":1,"n":1,"s":"old"}`),
			event("c", "further", 8, `{"id":1}`), event("c", "theirs", 9, `{"id":1}`), `{"op":"c","after":{"id":1}}`))
		require.Equal(t, journal.Counts{Read: 5, Applied: 1, Superseded: 1, Rejected: 3}, batch.Counts)
		r.Want("SELECT u.id, n, s FROM $.ev_users u, $.ev_lines ORDER BY n", "1|1|new", "1|2|too")
		wantTables(r, "ev_users", "ev_lines", "ev_theirs")

		feed.Route.Max = 9
		r.Load(feed, r.Retries(feed)...)
		r.Want("SELECT id, (SELECT COUNT(*) FROM $.ev_theirs) FROM $.ev_further", "1|0")
	})
}

func TestReplacingARoutedFeedEmptiesAllItsTables(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		feed := routed(r, "route: type, key: id, children: {items: p}", "ev_c: {key: n}")
		r.Load(feed, r.File("a.json", `{"type":"a","id":1,"p":[1]}`, `{"type":"b","id":1,"p":[1]}`, `{"type":"c","n":1}`))
		feed.Mode = config.Replace
		r.Load(feed, r.File("b.json", `{"type":"a","id":2,"p":[2]}`, `{"type":"c","n":2}`))
		const rows = "SELECT id, value, n, (SELECT COUNT(*) FROM $.ev_b), (SELECT COUNT(*) FROM $.ev_b_items) FROM $.ev_a, $.ev_a_items, $.ev_c"
		r.Want(rows, "2|2|2|0|0")

		r.Exec("ALTER TABLE $.ev_a_items RENAME COLUMN _index TO place")
		_, err := r.Try(feed, r.File("c.json", `{"type":"a","id":3}`, `{"type":"c","n":3}`))
		require.ErrorContains(t, err, "_index")
		r.Want(rows, "2|2|2|0|0")
	})
}

func TestARenamedRoutedFeedDoesNotLoadItsFilesAgain(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		feed, file := routed(r, "route: type"), r.File("a.json", `{"type":"a"}`, `{"n":1}`)
		r.Load(feed, file)
		renamed := feed
		renamed.Name.Table = "new_{route}"
		r.Exec("ALTER TABLE $.ev_a RENAME TO new_a", "ALTER TABLE $.ev_other RENAME TO new_other")
		_, err := r.Try(renamed, file)
		require.ErrorContains(t, err, "can't follow a rename")
		r.Want("SELECT n FROM $.new_other", "1")

		r.Exec("DROP TABLE $.new_a", "DROP TABLE $.new_other")
		r.Load(renamed, file)
		wantTables(r, "new_a", "new_other")
	})
}
