package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/tests3"
	"github.com/penstock/penstock/internal/testkit/testdb"
	"github.com/penstock/penstock/shared/operate"
)

func TestLoadNamesItsRejectsAndKnowsItsFiles(t *testing.T) {
	t.Parallel()
	w, db := newWorkspace(t, map[string]string{
		"in/a.csv": "id,n,op\n1,1,\n2,\x1b[2Jx,\n3,3,\n3,3,D\n", "in/.hidden": "junk", "in/state/x": "junk",
	}), testdb.New(t)
	testdb.Exec(t, db, "CREATE TABLE t (id int PRIMARY KEY, n int)")
	args := []string{"load", "in", "in/a.csv", "--db", db, "--table", "T", "--delete-when", "op=D", "--state", "in/state"}

	out, errOut := w.run(exitSetAside, args...)
	require.Regexp(t, `^t: 1 file loaded, 0 already loaded; 4 records read: 2 applied, 1 superseded, 0 filtered, 1 rejected \(.*\)\n$`, out)
	require.Contains(t, errOut, `a.csv, line 3, column n, value "\x1b[2Jx": `)
	require.Equal(t, []string{"1|1"}, testdb.Rows(t, db, "SELECT id, n FROM t"))

	out, _ = w.run(exitOK, append(args, "--json")...)
	var report operate.LoadReport
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	require.Equal(t, operate.Tally{FilesRepeated: 1}, report.Tally)
	require.EqualValues(t, 1, report.Tables[0].Unresolved)

	w.write("cut.gz", "\x1f\x8b\x08\x00")
	for range 2 {
		_, errOut = w.run(exitSetAside, "load", "cut.gz", "--db", db, "--table", "t")
		require.Regexp(t, `Set aside: .*cut\.gz.*gzip`, errOut)
	}
}

func TestOnlyAnAlertOfAWrongTableChangesTheExitStatus(t *testing.T) {
	t.Parallel()
	w, db := newWorkspace(t, map[string]string{
		"penstock.yaml": "tables:\n  t: {files: 'in/t-{day}.csv', mode: snapshot, key: id, snapshot: {order: '{day}'}}\n  u: {files: in/u.csv, key: id}\nsource: .\n",
		"in/t-2.csv":    "id\n2\n", "in/u.csv": "id\n1\n",
	}), testdb.New(t)
	w.run(exitOK, "load", "--db", db)

	w.write("in/t-1.csv", "id\n1\n")
	_, errOut := w.run(exitOK, "load", "--db", db)
	require.Contains(t, errOut, "was not applied, as a newer set has been")

	testdb.Exec(t, db, "TRUNCATE u")
	out, _ := w.run(exitSetAside, "load", "--db", db, "--json")
	var report operate.LoadReport
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	require.Len(t, report.Tables, 2)
	require.Equal(t, []bool{false, true}, []bool{report.Tables[0].Doubtful, report.Tables[1].Doubtful})
}

func TestAFailingTableHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w, db := newWorkspace(t, map[string]string{
		"penstock.yaml": `tables:
  a: {files: a/**, after: SELECT 1/0}
  "b_{kind}": {files: "b/{kind}/{day}.json", columns: {day: {from: "{day}"}}}`,
		"a/1.json": `{"x":1}`, "b/One/mon.json": `{"x":2}{"x":2}`, "stray.json": `{"x":3}`,
	}), testdb.New(t)
	_, errOut := w.run(exitFailed, "load", ".", "--db", db)
	require.Contains(t, errOut, "match 1 file, such as "+filepath.Join(w.dir, "stray.json"))
	require.Contains(t, errOut, "penstock: a: ")
	require.Equal(t, []string{"2|mon", "2|mon"}, testdb.Rows(t, db, "SELECT x, day FROM b_one"))

	w.run(exitOK, "load", "b/One", "--db", db, "--table", "b_one", "--mode", "replace", "--key", "x")
	require.Equal(t, []string{"2|mon"}, testdb.Rows(t, db, "SELECT x, day FROM b_one"))
}

func TestLoadFromS3(t *testing.T) {
	s3, w, db := tests3.Start(t), newWorkspace(t, nil), testdb.New(t)
	s3.Bucket(t, "landing")
	s3.Put(t, "landing", "in/a b.json", []byte(`{"id":1}`))
	s3.Put(t, "landing", "in/processing-failed/x", []byte(`{"id":2}`))
	for range 2 {
		w.run(exitOK, "load", "s3://landing/", "--db", db, "--table", "t", "--state", "s3://landing/state")
	}
	require.Equal(t, []string{"1"}, testdb.Rows(t, db, "TABLE t"))
}

func TestFourLoadersShareTheEmbeddedServer(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, map[string]string{"in/a.json": `{"n":1}{"n":2}`, "in/b.json": `{"n":3}`})
	var loaders []*process
	for range 4 {
		loaders = append(loaders, w.start("load", "in", "--table", "t"))
	}
	for _, p := range loaders {
		_, errOut := w.wait(p, exitOK)
		require.Contains(t, errOut, "penstock psql")
	}
	out, _ := w.run(exitOK, "psql", "--", "-XAtc", "SELECT n FROM t ORDER BY n")
	require.Equal(t, []string{"1", "2", "3"}, strings.Fields(out))
	require.NoFileExists(t, filepath.Join(w.dir, ownFolder, "postgres", "data", "postmaster.pid"))
}

func TestCtrlCRollsBack(t *testing.T) {
	t.Parallel()
	w, db := newWorkspace(t, map[string]string{"a.json": `{"n":1}`}), testdb.New(t)
	testdb.Exec(t, db, "CREATE TABLE t (n int)")
	w.write("penstock.yaml", "tables: {t: {files: a.json, after: SELECT pg_advisory_xact_lock(1)}}")
	holder, err := pgx.Connect(t.Context(), db)
	require.NoError(t, err)
	_, err = holder.Exec(t.Context(), "SELECT pg_advisory_lock(1)")
	require.NoError(t, err)

	p := w.start("load", "a.json", "--db", db)
	require.Eventually(t, func() bool {
		return len(testdb.Rows(t, db, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()")) > 0
	}, time.Minute, 20*time.Millisecond)
	require.NoError(t, p.Process.Signal(os.Interrupt))
	_, errOut := w.wait(p, exitFailed)
	require.Contains(t, errOut, "interrupted")
	require.NoError(t, holder.Close(t.Context()))
	require.Empty(t, testdb.Rows(t, db, "TABLE t"))

	w.run(exitOK, "load", "a.json", "--db", db)
	require.Equal(t, []string{"1"}, testdb.Rows(t, db, "TABLE t"))
}

func TestPlanChangesNothing(t *testing.T) {
	t.Parallel()
	w, db := newWorkspace(t, map[string]string{"a.json": `{"id":1,"n":2}`}), testdb.New(t)
	args := []string{"plan", "a.json", "--table", "t", "--key", "id"}
	for _, where := range [][]string{nil, {"--db", db}} {
		out, _ := w.run(exitOK, append(args, where...)...)
		require.Contains(t, out, "CREATE TABLE")
	}
	out, _ := w.run(exitOK, append(args, "--dialect", "redshift")...)
	require.Contains(t, out, "COMPUPDATE OFF")
	require.Equal(t, []string{"NULL|NULL"}, testdb.Rows(t, db, "SELECT to_regclass('t'), to_regnamespace('penstock')"))
	require.NoDirExists(t, filepath.Join(w.dir, ownFolder))
}
