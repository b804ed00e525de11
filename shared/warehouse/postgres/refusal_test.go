package postgres_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

func numbered(count int, format string, value func(int) any) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf(format, i+1, value(i+1))
	}
	return lines
}

func TestACheckThatOneRowOfAThousandBreaks(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, n int CONSTRAINT positive CHECK (n > 0))")
	batch := r.Load(r.Table(""), r.File("a.json", numbered(1000, `{"id":%d,"n":%d}`, func(i int) any { return (i-700)*(i-700)*2 - 1 })...))
	require.Equal(t, journal.Counts{Read: 1000, Applied: 999, Rejected: 1}, batch.Counts)
	reject := r.Rejects(r.Table(""))[0]
	require.Equal(t, []any{int64(700), "n", "-1", `{"id":700,"n":-1}`}, []any{reject.Line, reject.Column, reject.Value, reject.Text})
	require.Contains(t, reject.Reason, "positive")
}

func TestMoreRefusalsThanOneStatementLists(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, v int, n int CHECK (n < 10))")
	lines := append(numbered(100_001, "%d,1,%d", func(int) any { return 0 }), "-1,1,10", "-1,2,5", "-2,1,10")
	batch := r.Load(r.Table("version: v, checks: {positive: n > 0}"), r.File("a.csv", append([]string{"id,v,n"}, lines...)...))
	require.Equal(t, journal.Counts{Read: 100_004, Applied: 1, Superseded: 1, Rejected: 100_002}, batch.Counts)
	r.Want("SELECT id, n FROM $.t", "-1|5")
}

func TestASecondUniqueIndex(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, v int, email text UNIQUE); INSERT INTO $.t VALUES (1, 0, 'a'), (2, 0, 'b')")
	r.Load(r.Table("version: v"), r.File("a.csv", "id,v,email",
		"1,1,spare", "2,2,a", "1,3,b", // a swap, which only works one record at a time
		"4,4,contested", "3,5,contested", "5,6,fine", "5,7,a"))
	r.Want("SELECT id, email FROM $.t ORDER BY id", "1|b", "2|a", "4|contested", "5|fine")
	require.ElementsMatch(t, []int64{6, 8}, rejectedLines(r))
	require.Equal(t, "contested", r.Rejects(r.Table(""))[0].Value)
}

func TestForeignKeysRefuseRecordsEvenWhenDeferred(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec(`CREATE TABLE $.parent (id int PRIMARY KEY); INSERT INTO $.parent VALUES (1);
		CREATE TABLE $.t (id int PRIMARY KEY, parent int REFERENCES $.parent DEFERRABLE INITIALLY DEFERRED); INSERT INTO $.t VALUES (9, 1);
		CREATE TABLE $.child (id int REFERENCES $.t); INSERT INTO $.child VALUES (9)`)
	r.Load(r.Table("delete_when: {op: D}, row_number: n"), r.File("a.csv", "id,parent,op", "3,1,", "2,2,", "9,,D", "1,1,"))
	r.Want("SELECT id, n FROM $.t ORDER BY id", "1|2", "3|1", "9|NULL")
	require.ElementsMatch(t, []int64{3, 4}, rejectedLines(r))
	for _, reject := range r.Rejects(r.Table("")) {
		require.Equal(t, reject.Line == 3, reject.MissingParent, "a parent with children lacks no parent")
	}
}

func TestForeignKeysOfSeveralColumnsAndToTheTableItself(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec(`CREATE TABLE $.parent (a int, "B" text, UNIQUE (a, "B")); INSERT INTO $.parent VALUES (1, 'x');
		CREATE TABLE $.t (id int PRIMARY KEY, "B" text, a int, boss int REFERENCES $.t, FOREIGN KEY (a, "B") REFERENCES $.parent (a, "B"))`)
	r.Load(r.Table(""), r.File("a.csv", "id,a,b,boss", "1,1,x,", "2,1,y,", "3,,y,1", "4,1,x,2"))
	r.Want("SELECT id FROM $.t ORDER BY id", "1", "3")
	require.ElementsMatch(t, []int64{3, 5}, rejectedLines(r))
}

func TestAnAppendOrADeleteBesideAUniqueIndex(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, email text UNIQUE)")
	r.Load(r.Table("mode: append"), r.File("a.csv", "id,email", "1,a", "2,", "3,", "1,b", "4,a", "5,b"))
	r.Want("SELECT id, email FROM $.t ORDER BY id", "1|a", "2|NULL", "3|NULL", "5|b")
	r.Load(r.Table("delete_when: {op: D}"), r.File("b.csv", "id,email,op", "1,,D", "2,a,", "1,c,", "3,b,"))
	r.Want("SELECT id, email FROM $.t ORDER BY id", "1|c", "2|a", "3|NULL", "5|b")
}

func TestAFileThatTheDatabaseKeepsRefusingIsSetAside(t *testing.T) {
	for _, constraint := range []string{"CHECK (n > 0)", "REFERENCES $.parent", "REFERENCES $.t"} {
		r := rig.Postgres(t)
		r.Exec("CREATE TABLE $.parent (id int PRIMARY KEY); INSERT INTO $.parent VALUES (1); CREATE TABLE $.t (id int PRIMARY KEY, n int " + constraint + ")")
		r.Exec("INSERT INTO $.t VALUES (1, 1)")
		refused := func(count int) []string {
			return append(numbered(count, `{"id":%d,"n":%d}`, func(int) any { return -1 }), `{"id":0,"n":1}`)
		}
		batch := r.Load(r.Table(""), r.File("a.json", refused(1001)...), r.File("b.json", refused(1000)...))
		require.Equal(t, journal.SetAside, batch.Files[0].Status)
		require.Equal(t, journal.Counts{Read: 1001, Applied: 1, Rejected: 1000}, batch.Counts)
		r.Want("SELECT COUNT(*) FROM $.t", "2")
	}
}

func TestMaxRejectsCountsRefusals(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (n int CHECK (n > 0))")
	r.Load(r.Table("max_rejects: 0"), r.File("a.csv", "n", "1", "0"), r.File("b.csv", "n", "2"))
	r.Want("SELECT n FROM $.t", "2")
	require.True(t, r.Rejects(r.Table(""))[0].WholeFile)
}

func TestAValueThatOnlyTheDatabaseParsesIsNamed(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (span interval, host inet)")
	r.Load(r.Table(""), r.File("a.csv", "span,host", "1 day,nowhere"))
	reject := r.Rejects(r.Table(""))[0]
	require.Equal(t, []string{"host", "nowhere", "not a value of type inet"}, []string{reject.Column, reject.Value, reject.Reason})
}

func TestAKeyTooLongForItsIndex(t *testing.T) {
	r := rig.Postgres(t)
	long := strings.Join(numbered(400, "%d%s", func(int) any { return rand.Text() }), "")
	r.Load(r.Table("key: id"), r.File("a.csv", "id", "a", long, "z"))
	r.Want("SELECT id FROM $.t ORDER BY id", "a", "z")
}

func TestARowTooWideForAPageCostsOnlyItself(t *testing.T) {
	const columns = 600
	for _, settings := range []string{"", "key: id, columns: {address: inet}"} {
		r := rig.Postgres(t)
		header := "id" + strings.Join(numbered(columns, ",c%d%s", func(int) any { return "" }), "")
		rows := numbered(300, "%d%s", func(i int) any {
			if i == 3 || i == 4 || i == 300 {
				return strings.Repeat(",some words here", columns)
			}
			return strings.Repeat(",a", columns)
		})
		r.Load(r.Table(settings), r.File("a.csv", append([]string{header}, rows...)...))
		r.Want("SELECT COUNT(*) FROM $.t", "297")
		require.Equal(t, []int64{4, 5, 301}, rejectedLines(r))
	}
}

func TestPatchesThatAddUpToTooWideARow(t *testing.T) {
	for _, settings := range []string{"version: v", "version: v, history: true, after: ['SELECT 1 FROM {staged}']"} {
		r := rig.Postgres(t)
		patch := func(id, version int, prefix string) string {
			fields := numbered(300, `,"`+prefix+`%d":%q`, func(int) any { return "some words here" })
			return fmt.Sprintf(`{"id":%d,"v":%d%s}`, id, version, strings.Join(fields, ""))
		}
		r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, v int" + strings.Join(numbered(300, ", a%d text, b%d text", func(i int) any { return i }), "") + ")")
		r.Load(r.Table(settings), r.File("a.json", patch(1, 1, "a"), patch(1, 2, "b"), `{"id":1,"v":3}`, patch(2, 1, "b")))
		r.Want("SELECT id, v, a1, b1 FROM $.t ORDER BY id", "1|3|some words here|NULL", "2|1|NULL|some words here")
		require.Equal(t, []int64{2}, rejectedLines(r))
	}
}

func TestACharacterThatTheDatabaseLacks(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
	server, _, _ := strings.Cut(strings.TrimPrefix(r.Settings.URL, "postgres://"), "/")
	r.Settings.URL = "postgres://" + server + "/latin"
	batch := r.Load(r.Table(""), r.File("a.csv", "x", "é", "大", "z"))
	require.Equal(t, journal.Counts{Read: 3, Applied: 2, Rejected: 1}, batch.Counts)
	require.Equal(t, []int64{3}, rejectedLines(r))
}

func TestReadersAreNotBlockedAndGrantsAreKept(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, v int); INSERT INTO $.t VALUES (1, 1); GRANT SELECT ON $.t TO PUBLIC", "BEGIN", "SELECT * FROM $.t")
	table := r.Table("version: v")
	r.Load(table, r.File("a.csv", "id,v", "1,2"))
	table.Mode = "replace"
	r.Load(table, r.File("b.csv", "id,v", "2,2"))
	r.Want("SELECT id, has_table_privilege('public', '$.t', 'SELECT') FROM $.t", "2|t")
}

func TestOneCommitAndOneLedgerInsert(t *testing.T) {
	r := rig.Postgres(t)
	table := r.Table("key: id, version: v")
	r.Load(table, r.File("a.csv", "id,v", "2,1"))
	r.Statements()
	r.Load(table, r.File("b.csv", "id,v", "1,1", "2,2"), r.File("c.csv", "id,v", "3,1"))
	sql := strings.Join(r.Statements(), "\n") + "\n"
	require.Equal(t, []int{1, 1, 0}, []int{strings.Count(sql, "\nCOMMIT\n"), strings.Count(sql, `INSERT INTO "penstock".`), strings.Count(sql, "ANALYZE")})
}

func TestAPlanChangesNothing(t *testing.T) {
	r := rig.Postgres(t)
	loader := r.Loader()
	sql, err := loader.Plan(context.Background(), loader.Warehouse.Inspect, r.Table("key: id"), []pending.Input{r.File("a.csv", "id", "1")})
	require.NoError(t, err)
	require.Contains(t, sql, `CREATE TABLE "test"."t"`)
	r.Want("SELECT COUNT(*) FROM pg_tables WHERE schemaname IN ('$', 'penstock')", "0")
}
