package main

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/testdb"
)

func TestDismissedRejectsNeedNoPerson(t *testing.T) {
	db := testdb.New(t)
	testdb.Exec(t, db, "CREATE TABLE t (id int)")
	w := newWorkspace(t, map[string]string{"in/a\u200b.csv": "id\n1\nx\n", "in/b.csv": "id\n2\ny\n", "in/c.gz": "\x1f\x8b\x08broken"})
	w.run(3, "load", "in", "--table", "t", "--db", db)
	w.run(2, "rejects", "--dismiss")
	w.run(2, "status", "--state", "mistyped")
	out, _ := w.run(0, "rejects", "t", "--dismiss", "--file", `in/a\u200b.csv`) // as `rejects` shows it
	require.Contains(t, out, "dismissed 1 record, kept in")
	out, _ = w.run(3, "status")
	require.Contains(t, out, "1 record and 1 whole file")
	w.run(0, "rejects", "t", "--dismiss")
	w.run(0, "status")
	out, _ = w.run(0, "replay", "--rejects")
	require.Contains(t, out, "nothing to replay")
	kept, err := filepath.Glob(filepath.Join(w.dir, ".penstock/state/rejects/t/*"))
	require.NoError(t, err)
	require.Len(t, kept, 1)
}

func TestAReplaySaysWhenItsRecordsTie(t *testing.T) {
	db := testdb.New(t)
	w := newWorkspace(t, map[string]string{
		"penstock.yaml": "source: in\nwarehouse: {url: '" + db + "'}\ntables:\n  t: {files: '*.csv', key: id, version: v}\n",
		"in/a.csv":      "id,v,s\n1,1,new\n", "in/b.csv": "id,v,s\n1,1,paid\n",
	})
	w.run(0, "load", "in/a.csv")
	w.run(0, "load")
	_, errOut := w.run(3, "replay", "t", "--again", "--prefix", "a")
	require.Contains(t, errOut, "its rows stay")
	require.Equal(t, []string{"paid"}, testdb.Rows(t, db, "SELECT s FROM t"))
}

func TestReplayNeedsNoFlagAgain(t *testing.T) {
	db := testdb.New(t)
	address, err := url.Parse(db)
	require.NoError(t, err)
	password, _ := address.User.Password()
	t.Setenv("PGPASSWORD", password)
	testdb.Exec(t, db, "CREATE TABLE configured (id int CONSTRAINT small CHECK (id < 5))")
	w := newWorkspace(t, map[string]string{
		"penstock.yaml": "tables:\n  configured: {files: '*.csv'}\n", "c/1.csv": "id\n1\n7\n",
		"a/1.csv": "id,v\n1,a\n", "b/1.csv": "id,v\n1,b\n",
	})
	for _, table := range []string{"a", "b"} {
		w.run(0, "load", table, "--table", table, "--key", "id", "--db", db)
		testdb.Exec(t, db, "UPDATE "+table+" SET v = 'spoilt'")
	}
	w.run(0, "replay", "b", "--again")
	require.Equal(t, []string{"spoilt|b"}, testdb.Rows(t, db, "SELECT a.v, b.v FROM a, b"))

	w.run(3, "load", "c", "--db", db)
	testdb.Exec(t, db, "ALTER TABLE configured DROP CONSTRAINT small")
	_, errOut := w.run(1, "replay", "--rejects", "--db", testdb.New(t))
	require.Contains(t, errOut, "another database")
	w.run(0, "replay", "--rejects")
	require.Equal(t, []string{"1", "7"}, testdb.Rows(t, db, "SELECT id FROM configured ORDER BY 1"))
}

func TestReplayFindsTheRejectsOfALostStateStore(t *testing.T) {
	db := testdb.New(t)
	testdb.Exec(t, db, "CREATE TABLE t (id int CONSTRAINT small CHECK (id < 5))")
	w := newWorkspace(t, map[string]string{"penstock.yaml": "tables:\n  t: {files: '*.csv'}\n", "in/1.csv": "id\n1\n7\n"})
	w.run(3, "load", "in", "--db", db)
	require.NoError(t, os.RemoveAll(filepath.Join(w.dir, ".penstock")))
	testdb.Exec(t, db, "ALTER TABLE t DROP CONSTRAINT small")
	_, errOut := w.run(0, "replay", "--rejects", "--db", db)
	require.Contains(t, errOut, "was lost")
	require.Equal(t, []string{"1", "7"}, testdb.Rows(t, db, "SELECT id FROM t ORDER BY 1"))
}
