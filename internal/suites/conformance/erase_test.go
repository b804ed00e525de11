package conformance

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate/rebuild"
	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/pending"
)

const ann = "ann@example.com"

func tryErase(r *rig.Rig, table config.Table, request load.Erasing, where ...string) (load.Erased, error) {
	for _, text := range where {
		column, value, _ := strings.Cut(text, "=")
		request.Where = append(request.Where, load.Equality{Column: column, Value: value})
	}
	return r.Loader().Erase(r.T.Context(), table, request, func(string) {})
}

func erase(r *rig.Rig, table config.Table, where ...string) load.Erased {
	r.T.Helper()
	erased, err := tryErase(r, table, load.Erasing{}, where...)
	require.NoError(r.T, err)
	return erased
}

func rowsRemoved(erased load.Erased) (sum int64) {
	for _, removed := range erased.Removed {
		sum += removed.Rows
	}
	return sum
}

// requireForgotten looks for a text in every object of the state store, and in the fields that rejects keep.
func requireForgotten(r *rig.Rig, table config.Table, text string) {
	r.T.Helper()
	for object, err := range r.State.List(r.T.Context(), "", "") {
		require.NoError(r.T, err)
		body, _, err := r.State.Open(r.T.Context(), object.Key)
		require.NoError(r.T, err)
		data, err := io.ReadAll(body)
		require.NoError(r.T, err)
		require.NoError(r.T, body.Close())
		if unpacked, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, err = io.ReadAll(unpacked)
			require.NoError(r.T, err)
		}
		require.NotContains(r.T, strings.ToLower(string(data)), text, object.Key)
	}
	for _, reject := range r.Rejects(table) {
		for _, field := range reject.Origin.Fields {
			require.NotContains(r.T, string(field.Text), text)
		}
	}
}

func ownTable(r *rig.Rig, table config.Table) (ledger, stateTable, deleted string) {
	view, err := r.Connect(nil).Inspect(r.T.Context(), table.Name)
	require.NoError(r.T, err)
	return view.Feed.Ledger.String(), view.Feed.State.String(), view.Table().Deleted.Name.String()
}

func TestErasingByAnotherColumnTakesAllThatHasTheKey(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v, history: true, delete_when: {op: D}, columns: {n: bigint}, children: {pets: pets}")
		first := r.File("a.json",
			`{"id":1,"v":1,"email":"old@example.com","n":1,"pets":["rex"]}`, `{"id":1,"v":2,"email":"Ann@Example.com","n":1}`, `{"id":1,"v":3,"n":2}`,
			`{"id":2,"v":1,"email":"bo@example.com","n":1,"pets":["tom"]}`, `{"id":3,"v":1,"email":"ann@example.com","n":1}`, `{"id":3,"v":2,"op":"D"}`,
			`{"id":1,"v":4,"n":"hers"}`, `{"id":2,"v":1,"n":"his"}`, `{"id":9,"v":1,"email":"ann@example.com",`)
		r.Load(table, first)
		planned, err := tryErase(r, table, load.Erasing{DryRun: true}, "Email="+ann)
		require.NoError(t, err)
		r.Want("SELECT id FROM $.t ORDER BY id", "1", "2")
		require.Len(t, r.Rejects(table), 3)

		r.Statements()
		erased := erase(r, table, "Email="+ann)
		require.NotContains(t, strings.ToLower(strings.Join(r.Statements(), "")), ann, "warehouses log statements")
		require.Equal(t, planned.Removed, erased.Removed)
		require.Equal(t, []int64{2, 1, 1}, []int64{int64(erased.Keys), erased.Rejects, erased.Withheld})
		_, _, deleted := ownTable(r, table)
		check := func() {
			r.Want("SELECT id FROM $.t", "2")
			r.Want("SELECT id FROM $.t_history", "2")
			r.Want("SELECT _parent_id FROM $.t_pets", "2")
			r.Want("SELECT id FROM " + deleted)
			r.Want("SELECT id FROM " + strings.TrimSuffix(deleted, "deleted") + "patches WHERE id <> 2")
			requireForgotten(r, table, ann)
			requireForgotten(r, table, "hers")
		}
		check()
		require.Len(t, r.Rejects(table), 2)

		later := r.Load(table, r.File("b.json", `{"id":1,"v":9,"n":5}`, `{"id":"3","v":9,"op":"D"}`, `{"id":4,"v":1,"email":" ANN@example.com"}`, `{"email":"ann@example.com`))
		require.Equal(t, int64(3), later.Counts.Filtered)
		r.Load(table, r.Retries(table)...)
		first.Again = pending.NewAgain()
		r.Load(table, first)
		check()
		require.Empty(t, erase(r, table, "email="+ann).Removed)
	})
}

func TestErasingReadsAValueAsItsColumnDoes(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("mode: append, columns: {n: bigint, price: 'numeric(9,2)', day: {type: date, parse: DD/MM/YYYY}, at: timestamptz, u: uuid, mail: {hash: secret-key-for-tests}}")
		row := func(i string) string {
			return i + "," + i + ".50,0" + i + "/04/2026,2026-01-0" + i + "T10:00:00Z,abcdef0" + i + "-0000-4000-8000-000000000000,p" + i + "@example.com,name" + i
		}
		lines := []string{"n,price,day,at,u,mail,name"}
		for _, i := range "123456789" {
			lines = append(lines, row(string(i)))
		}
		r.Load(table, r.File("a.csv", lines...))
		for _, where := range [][]string{
			{"n=01"}, {"price=2.5"}, {"day=03/04/2026"}, {"day=2026-04-04"}, {"at=2026-01-05 12:00:00+02"},
			{"u=ABCDEF06-0000-4000-8000-000000000000"}, {"mail=P7@example.com"}, {"name=name8", "n=8"},
		} {
			require.Equal(t, int64(1), rowsRemoved(erase(r, table, where...)), where)
		}
		other := erase(r, table, "name=NAME9")
		require.Equal(t, []int64{0, 1}, []int64{rowsRemoved(other), other.OtherCase})
		for _, wrong := range []string{"n=" + ann, "nope=" + ann} {
			_, err := tryErase(r, table, load.Erasing{}, wrong)
			require.ErrorAs(t, err, new(*load.ConfigError))
			require.NotContains(t, err.Error(), ann)
		}
		require.Equal(t, int64(8), r.Load(table, r.File("b.csv", append(lines, "")...)).Counts.Filtered)
		r.Want("SELECT n FROM $.t", "9", "9")
	})
}

func TestAnErasureOutlivesTheTableTheLedgerAndTheStateStore(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: email")
		file := r.File("a.csv", "email,n", ann+",1", "bo@example.com,2")
		r.Load(table, file)
		ledger, stateTable, _ := ownTable(r, table)
		r.Exec("CREATE TABLE $.rows AS SELECT * FROM $.t", "CREATE TABLE $.state AS SELECT * FROM "+stateTable)
		erase(r, table, "email="+ann)
		const emails = "SELECT email FROM $.t"

		r.Exec("DELETE FROM $.t", "INSERT INTO $.t SELECT * FROM $.rows", "DELETE FROM "+stateTable, "INSERT INTO "+stateTable+" SELECT * FROM $.state")
		require.Contains(t, strings.Join(r.Load(table, file).Alerts, ""), "had been erased")
		r.Want(emails, "bo@example.com")

		require.NoError(t, r.State.Delete(t.Context(), state.Key(state.Erased, table.Name.String()), state.Key(state.Summaries, table.Name.String())))
		r.Exec("DROP TABLE $.t")
		r.Load(table, file)
		r.Want(emails, "bo@example.com")

		r.Exec("DROP TABLE $.t", "DROP TABLE "+ledger, "DROP TABLE "+stateTable)
		r.Load(table, file)
		r.Want(emails, "bo@example.com")
	})
}

func TestAnErasureIsAppliedToATableThatIsRestoredAlone(t *testing.T) {
	for name, makeWay := range map[string]string{"dropped": "DROP TABLE $.t", "swapped": "ALTER TABLE $.t RENAME TO earlier"} {
		t.Run(name, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				table := r.Table("mode: append")
				file := r.File("a.csv", "email,n", ann+",1", "bo@example.com,2", "cy@example.com,3")
				r.Load(table, file)
				r.Exec("CREATE TABLE $.saved AS SELECT * FROM $.t")
				erase(r, table, "email="+ann)
				erase(r, table, "email=cy@example.com")
				_, err := tryErase(r, table, load.Erasing{Lift: true}, "email=cy@example.com")
				require.NoError(t, err)
				r.Exec("INSERT INTO $.saved VALUES ('cy@example.com', 4)", "DELETE FROM $.saved WHERE n = 3")

				r.Exec(makeWay, "ALTER TABLE $.saved RENAME TO t")
				require.Contains(t, strings.Join(r.Load(table, file).Alerts, ""), "had been erased")
				r.Want("SELECT n FROM $.t ORDER BY n", "2", "4")
				require.Empty(t, r.Load(table, file).Alerts)
			})
		})
	}
}

func TestErasingAHashedValueFindsItsOtherCapitals(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id, history: true, columns: {email: {hash: secret-key-for-tests}}")
		r.Load(table, r.File("a.csv", "id,email", "1,aNN@eXAmPLE.cOM", "2,"+ann, "3,Ann@Example.com",
			"4,Alexandra.McDonald@Example.com", "5,ALEXANDRA.MCDONALD@example.com", "6,xy", "7,Xy", "8,cy@example.com"))
		r.Load(table, r.File("b.csv", "id,email", "1,changed@example.com"))
		require.False(t, erase(r, table, "email="+ann).CaseHidden)
		r.Want("SELECT id FROM $.t WHERE id < 4")
		require.True(t, erase(r, table, "email=alexandra.mcdonald@example.com").CaseHidden)
		require.EqualValues(t, 1, erase(r, table, "email=xy").OtherCase)
		r.Want("SELECT id FROM $.t ORDER BY id", "7", "8")
	})
}

func TestLiftingAnErasureLetsOnlyLaterFilesIn(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id")
		old := r.File("a.csv", "id,email,s", "1,"+ann+",old", "2,"+ann+",old")
		r.Load(table, old)
		erased := erase(r, table, "email="+ann)
		lifted, err := tryErase(r, table, load.Erasing{Lift: true}, "email="+ann)
		require.NoError(t, err)
		require.Equal(t, erased.Erasure, lifted.Erasure)

		later := r.File("b.csv", "id,email,s", "1,"+ann+",new")
		arriveAt(r, &later, time.Now())
		old.Again = pending.NewAgain()
		r.Load(table, old, later)
		r.Want(idAndS, "1|new")
		require.Equal(t, int64(1), rowsRemoved(erase(r, table, "email="+ann)))
	})
}

func arriveAt(r *rig.Rig, input *pending.Input, at time.Time) {
	require.NoError(r.T, os.Chtimes(input.URL, at, at))
	file, err := r.Files.Stat(r.T.Context(), input.URL)
	require.NoError(r.T, err)
	input.File = file
}

func TestABatchThatWasStagedBeforeAnErasureIsStagedAgain(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, loader, erased := r.Table("key: id"), r.Loader(), false
		r.Load(table, r.File("a.csv", "id,s", "1,a"))
		loader.Progress = func(p load.Progress) {
			if p.Reading && !erased {
				erased = true
				erase(r, table, "id=2")
			}
		}
		_, err := loader.Load(t.Context(), table, []pending.Input{r.File("b.csv", "id,s", "2,b", "3,c")})
		require.NoError(t, err)
		r.Want(idAndS, "1|a", "3|c")
	})
}

func TestErasingFromEveryRoutedTable(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		parsed, err := config.Parse([]byte("name: test\ntables:\n  '"+r.Schema+".ev_{route}': {files: '**', key: id, route: type}\n"), os.LookupEnv)
		require.NoError(t, err)
		table := parsed.Rules[0]
		r.Load(table, r.File("a.json", `{"type":"a","id":1,"who":7}`, `{"type":"a","id":2,"who":8}`, `{"type":"b","id":1,"who":8}`, `{"type":"b","id":2,"who":7}`))
		require.Equal(t, int64(2), rowsRemoved(erase(r, table, "who=7")))
		r.Load(table, r.File("b.json", `{"type":"a","id":1}`, `{"type":"b","id":1,"who":9}`, `{"type":"c","id":1,"who":7}`, `{"type":"c","id":2,"who":8}`))
		r.Want("SELECT id, who FROM $.ev_a", "2|8")
		r.Want("SELECT id, who FROM $.ev_b", "1|9")
		r.Want("SELECT id, who FROM $.ev_c", "2|8")
	})
}

func TestErasingFailsIfATriggerKeepsTheRow(t *testing.T) {
	r := rig.Postgres(t)
	table := r.Table("key: id")
	r.Load(table, r.File("a.csv", "id,s", "1,a"))
	r.Exec("CREATE FUNCTION $.keep() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NULL; END$$",
		"CREATE TRIGGER keep BEFORE DELETE ON $.t FOR EACH ROW EXECUTE FUNCTION $.keep()")
	_, err := tryErase(r, table, load.Erasing{}, "id=1")
	require.ErrorContains(t, err, "nothing was erased")
	r.Load(table, r.File("b.csv", "id,s", "1,b"))
	r.Want(idAndS, "1|b")
}

func TestARebuildThatAnErasureOvertakesLeavesThePersonOut(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, erased := r.Table("key: id, history: true"), false
		r.Load(table, r.File("a.csv", "id,s", "1,"+ann, "2,b"))
		site := siteOf(r, table)
		site.Progress = func(p load.Progress) {
			if p.Reading && !erased {
				erased = true
				erase(r, table, "s="+ann)
				r.Want("SELECT tablename FROM pg_tables WHERE tablename LIKE '_rebuild%'")
			}
		}
		_, err := rebuild.Run.Do(t.Context(), site, rebuild.Request{Table: table.Name.String()})
		require.NoError(t, err)
		require.True(t, erased)
		r.Want(idAndS, "2|b")
		mustRebuild(r, table, false)
		r.Want("SELECT id FROM $.t_history", "2")
	})
}
