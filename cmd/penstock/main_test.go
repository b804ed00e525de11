package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/testdb"
)

// asCLI makes the test binary run main, so that tests drive a real process without a second build.
const asCLI = "PENSTOCK_TEST_AS_CLI"

func TestMain(m *testing.M) {
	if os.Getenv(asCLI) != "" {
		main()
	}
	testdb.Main(m)
}

// workspace is a user's working folder.
type workspace struct {
	*testing.T
	dir string
}

func newWorkspace(t *testing.T, files map[string]string) workspace {
	w := workspace{t, testdb.Dir(t)}
	for name, text := range files {
		w.write(name, text)
	}
	return w
}

func (w workspace) write(name, text string) {
	path := filepath.Join(w.dir, name)
	require.NoError(w, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(w, os.WriteFile(path, []byte(text), 0o600))
}

type process struct {
	*exec.Cmd
	out, errOut strings.Builder
}

func (w workspace) start(args ...string) *process {
	self, err := os.Executable()
	require.NoError(w, err)
	p := &process{Cmd: exec.CommandContext(w.Context(), self, args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = w.dir, append(os.Environ(), asCLI+"=1"), &p.out, &p.errOut
	require.NoError(w, p.Start())
	return p
}

// wait checks the exit status, and returns what was printed.
func (w workspace) wait(p *process, status int) (out, errOut string) {
	w.Helper()
	err := p.Wait()
	require.Equal(w, status, p.ProcessState.ExitCode(), "%v: %v\n%s%s", p.Args[1:], err, &p.out, &p.errOut)
	return p.out.String(), p.errOut.String()
}

func (w workspace) run(status int, args ...string) (out, errOut string) {
	w.Helper()
	return w.wait(w.start(args...), status)
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range new(app).root().Commands() {
		require.Contains(t, cmd.Example, "penstock "+cmd.Name())
	}
}

func TestWrongUsageSaysWhatToDo(t *testing.T) {
	w := newWorkspace(t, map[string]string{"a.csv": "id\n1\n", "bad.yaml": "name: a\ntabels: {}\n"})
	for args, want := range map[string]string{
		"lod":                                     "load",
		"init":                                    "init --help",
		"load a.csv":                              "--table",
		"load a.csv --tabel t":                    "unknown flag",
		"load --table t":                          "name the files",
		"load b.csv --table t":                    "no file or folder b.csv",
		"load a.csv --table a.b.c":                "schema.table",
		"load a.csv --table t --mode upsrt":       "`upsert`",
		"load a.csv --table t --delete-when op":   "FIELD=VALUE",
		"load a.csv --table t --format csv,sep=;": "delimiter",
		"load a.csv --table t --mode append --history":          "upsert",
		"load a.csv --table t --db mysql://u:hunter2@localhost": "postgres://",
		"load a.csv --config bad.yaml":                          "bad.yaml, line 2",
		"load a.csv --config none.yaml":                         "none.yaml",
		"load a.csv --table t --state a.csv":                    "name a folder",
		"load a.csv --history=maybe":                            "true or false",
		"logs -n -1":                                            "whole number",
		"run --interval 5":                                      "such as 30s",
		"plan a.csv --table t --dialect oracle":                 "redshift",
	} {
		out, errOut := w.run(exitUsage, strings.Fields(args)...)
		require.Empty(t, out, args)
		require.Contains(t, errOut, want, args)
		require.NotContains(t, errOut, "hunter2")
	}
	require.NoDirExists(t, filepath.Join(w.dir, ownFolder))
}

const demoOutput = `
1. A first load creates the table …
2. An update changes only the fields that it has …
3. The first file is announced again, and changes nothing …
4. A late, stale record loses to the newer row …
5. A delete removes its row …
6. A new field adds a column …
7. A bad record is set aside, and the rest of its file loads …
   set aside: … line 1, column amount, value "two pounds": not a number …

The transaction that ran for the update: …

  id  item    status   amount  coupon  updated_at
  1   kettle  shipped  24.50           2026-03-01 11:00:00+00
  3   mug     paid     6.25            2026-03-01 14:01:00+00
  4   tray    new      12.00   SPRING  2026-03-01 13:00:00+00

Checked: the table is right.
`

func TestDemoWorksFromAPrivateFolder(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, nil)
	require.NoError(t, os.Chmod(w.dir, 0o700))
	out, _ := w.run(exitOK, "demo", "--sql")
	for _, want := range []string{"1 superseded", "added column coupon", "COMMIT;"} {
		require.Contains(t, out, want)
	}
	require.Regexp(t, excerpt(demoOutput), out)
	left, err := os.ReadDir(w.dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestInitWritesAWorkingConfigWithNoGuessOn(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, map[string]string{
		"in/Orders [EU]/1.json": `{"id":1,"updated_at":"2026-01-02"}{"id":1,"op":"D","updated_at":"2026-01-03"}`,
		"in/people-2026-01.csv": "person_id,name\n1,a\n2,b\n",
		"in/people-2026-02.csv": "person_id,name\n3,c\n",
		"in/2026/01/x.json":     `{"a":1}`,
	})
	written, _ := w.run(exitOK, "init", "in")
	require.Contains(t, written, "# key: [person_id]")
	_, errOut := w.run(exitUsage, "init", "in")
	require.Contains(t, errOut, "exists already")

	const counts = `SELECT (SELECT count(*) FROM orders_eu), (SELECT count(*) FROM people), (SELECT count(*) FROM "in")`
	db := testdb.New(t)
	w.run(exitOK, "load", "--db", db)
	require.Equal(t, []string{"2|3|1"}, testdb.Rows(t, db, counts))

	for _, key := range []string{"key", "version", "delete_when"} {
		written = strings.Replace(strings.Replace(written, "# key: [COLUMN]", "#", 1), fmt.Sprintf("# %s:", key), key+":", 1)
	}
	w.write("penstock.yaml", written)
	db = testdb.New(t)
	w.run(exitOK, "load", "--db", db)
	require.Equal(t, []string{"0|3|1"}, testdb.Rows(t, db, counts))
}
