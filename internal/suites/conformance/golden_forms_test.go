package conformance

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
)

// TestGoldenForms keeps, for those who know Redshift to read, an example of each form of statement that it is sent.
// A job's file leaves out what an earlier job's has shown.
func TestGoldenForms(t *testing.T) {
	seen := forms{}
	for _, job := range goldenJobs {
		r := rig.Standin(t, standin.Options{})
		r.Standin.ResetStats()
		job.run(r)
		var examples strings.Builder
		for _, statement := range r.Standin.Stats().Statements {
			isTheTests := strings.Contains(statement.SQL, " "+r.Schema+".")
			if !isTheTests && seen.add(statement.SQL) {
				examples.WriteString(strings.ReplaceAll(statement.SQL, r.Dir, "/in") + ";\n\n")
			}
		}
		require.NotZero(t, examples.Len(), job.name)
		compareGolden(t, filepath.Join("testdata", "redshift", "forms", job.name+".sql"), withoutRandomParts(withoutRunDetails(examples.String())))
	}
}

// forms holds each run of three keywords, functions or operators that each kind of statement has had.
type forms map[[4]string]bool

var (
	quotedText = regexp.MustCompile(`'(?:[^'\\]|\\.|'')*'|"[^"]*"`)
	formWords  = regexp.MustCompile(`\b[A-Z][A-Z_0-9]+\b|\b(?:penstock|pg|sys|svv|stv)_[a-z_]*[a-z]|\b[a-z_]+\(|[<>=|~+*/]+`)
)

func (f forms) add(sql string) (isNew bool) {
	words := append(formWords.FindAllString(quotedText.ReplaceAllString(sql, ""), -1), "", "")
	for i := range len(words) - 2 {
		form := [4]string{words[0], words[i], words[i+1], words[i+2]}
		isNew, f[form] = isNew || !f[form], true
	}
	return isNew
}

// withoutRandomParts takes out the salts, names and times that only these jobs have.
func withoutRandomParts(sql string) string {
	for _, rule := range [][2]string{
		{`'[A-Z2-7]{26}'`, "'SALT'"},
		{`'(set:)?[0-9a-f]{32}'`, "'${1}HASH'"},
		{`"ledger":"[^"]+"`, `"ledger":"ID"`},
		{`(stamp, '-', 4\) IN) \(.*?\)`, "$1 ('INODE')"},
		{`CAST\('[\d :.-]+' AS timestamp\)`, "CAST('NOW' AS timestamp)"},
		{`(logged_at [<>=]+) '[^']+'`, "$1 'THEN'"},
		{`\w+\|\w{16}[\w.]+`, "ORDER"}, // which depends on the temporary folder's name
		{`/check-\w+`, "/check-ID"},
		{`/\w{12}/part`, "/ATTEMPT/part"},
		{`(table_id = |_moving_)\d+`, "${1}OID"},
		{`(c.oid AS bigint\) IN) \(.*?\)`, "$1 ('OID')"},
		{`(\|'\) \+ \d+), \d+\) = '[^']*'`, "$1, LENGTH) = 'FILE'"},
		{`(pg_terminate_backend)\(\d+\)`, "$1(PID)"},
		{`(_verify|_rebuild)_\w+?(_state|_ledger|_history|_deleted|_patches)?\b`, "${1}_ID$2"},
		{`/\* penstock \w+ \*/`, "/* penstock LABEL */"},
	} {
		sql = regexp.MustCompile(rule[0]).ReplaceAllString(sql, rule[1])
	}
	return sql
}
