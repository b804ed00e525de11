package conformance

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/pending"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// TestGoldenTransactions keeps what a second batch really runs, from BEGIN to COMMIT.
func TestGoldenTransactions(t *testing.T) {
	const first, whole = `{"id":2,"v":1,"x":"a","n":1}`, `{"id":1,"v":2,"x":"b","n":2}` + "\n" + `{"id":3,"v":2,"x":"b","n":2}`
	const patches = `{"id":1,"v":2,"x":"b"}` + "\n" + `{"id":1,"v":3,"n":2}` + "\n" + `{"id":2,"v":2,"op":"D"}`
	for name, c := range map[string]struct{ settings, second string }{
		"append":      {"", whole},
		"upsert":      {"key: id, version: v", whole},
		"text-key":    {"key: x, version: v", whole},
		"insert":      {"key: id, mode: insert", whole},
		"patches":     {"key: id, version: v, delete_when: {op: D}", patches},
		"history":     {"key: id, version: v, delete_when: {op: D}, history: true", patches},
		"snapshot":    {"key: id, mode: snapshot, history: true", whole},
		"new-columns": {"key: id, version: v, row_number: place, checks: {positive: n > 0}", `{"id":1,"v":2,"n":2.5,"day":"2026-01-01"}`},
	} {
		for dialect, start := range map[string]func(testing.TB) *rig.Rig{
			"postgres": rig.Postgres,
			"redshift": func(t testing.TB) *rig.Rig { return rig.Standin(t, standin.Options{}) },
		} {
			t.Run(dialect+"/"+name, func(t *testing.T) {
				r := start(t)
				table := r.Table(c.settings)
				r.Load(table, r.File("a.json", first))
				r.Statements()
				_, err := r.Loader().Load(context.Background(), table, []pending.Input{r.File("b.json", c.second)})
				require.NoError(t, err)
				_, sql, _ := strings.Cut(strings.Join(r.Statements(), ";\n")+";\n", "BEGIN")
				compareGolden(t, filepath.Join("testdata", dialect, name+".sql"), withoutRunDetails(strings.ReplaceAll("BEGIN"+sql, r.Dir, "/in")))
			})
		}
	}
}

// TestGoldenBacklog keeps what a batch that has fanned out runs, from BEGIN to COMMIT.
func TestGoldenBacklog(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	table := r.Table("key: id, version: v")
	r.Load(table, r.File("a.json", `{"id":1,"v":1,"x":"a"}`))
	r.Statements()
	_, err := r.Fanout(table, r.File("b.json", `{"id":1,"v":2,"x":"b"}`), r.File("c.json", `{"id":1,"v":3,"x":"c"}`)).Finish()
	require.NoError(t, err)
	_, sql, _ := strings.Cut(strings.Join(r.Statements(), ";\n")+";\n", "BEGIN")
	compareGolden(t, filepath.Join("testdata", "redshift", "backlog.sql"), withoutRunDetails(strings.ReplaceAll("BEGIN"+sql, r.Dir, "/in")))
}

// withoutRunDetails takes out what differs from run to run.
func withoutRunDetails(sql string) string {
	for _, rule := range [][2]string{
		{`\d{8}T\d{6}\.\d{3}Z-\w+`, "BATCH"},
		{`\d{4}-\d\d-\d\d [\d:]+\.\d{6}\+00`, "NOW"},
		{`[0-9a-f]{64}`, "DIGEST"},
		{`[0-9a-f]+-[0-9a-f]{16}(-@?[0-9a-f]+)*`, "STAMP"},
		{`,"indexed":true`, ""}, // the first batch's doing
		{`/\w{12}/manifest`, "/ATTEMPT/manifest"},
		{`(oid|relid) = \d{5,}`, "$1 = OID"},
		{`"ledger":"\w+","home":"[\w@]+"`, `"ledger":"ID","home":"HOME"`},
		{`_id":"\d+"`, `_id":"OID"`},
	} {
		sql = regexp.MustCompile(rule[0]).ReplaceAllString(sql, rule[1])
	}
	return sql
}

func compareGolden(t *testing.T, path, got string) {
	if *update {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, []byte(got), 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(want), got, "run `make generate` if the change is meant")
}
