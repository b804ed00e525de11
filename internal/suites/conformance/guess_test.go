package conformance

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// A large batch is encoded, and on PostgreSQL written, by a guess from its first records. Blank lines
// make a small batch large, and the two must end alike.

// pastSample is more records than a sample takes, and enough for a second core to be used.
const pastSample = 5000

type guessCase struct {
	// create is the existing table, if any.
	create   []string
	settings string
	// earlier is a file that is loaded first, and then removed.
	earlier string
	// files hold lines, and are named .csv or .json by the first.
	files [][]string
	// early says that the rows stay as they were written during the reading.
	early bool
	// headStart says so of the newest file's rows.
	headStart bool
}

func csvRows(from int, more ...string) []string {
	rows := lines(pastSample, func(i int) string { return fmt.Sprintf("%d,%d,2026-03-01,x%d", from+i, i%7, i) })
	return slices.Concat([]string{"id,n,day,note"}, rows, more)
}

func jsonRows(more ...string) []string {
	return append(lines(pastSample, func(i int) string { return fmt.Sprintf(`{"id":%d,"n":%d,"note":null}`, i, i%7) }), more...)
}

func incompressible(size int) (text string) {
	for len(text) < size {
		text += fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	}
	return text
}

func guessCases() map[string]guessCase {
	const keyed, byNumber = "CREATE TABLE $.t (id bigint PRIMARY KEY, n int, day date, note varchar(20)", "key: id, version: n"
	table := func(more string, then ...string) []string { return append([]string{keyed + more + ")"}, then...) }
	numbered := []string{"CREATE TABLE $.t (row_id serial, id int, n int, day date, note text)"}
	one := func(lines []string) [][]string { return [][]string{lines} }
	textKeys := lines(pastSample, func(i int) string { return fmt.Sprintf(`{"id":"k%05d"}`, i) })
	// Four files of falling keys, of which the last gets a head start. Each has the version of its place.
	changes := func(older string) [][]string {
		files := [][]string{{older}, nil, nil, nil}
		for i := range files {
			rows := lines(50, func(j int) string { return fmt.Sprintf("%d,%d,,file %d", 60+5*i-j, 10+i, i) })
			files[i] = slices.Concat([]string{"id,n,day,note"}, rows, files[i])
		}
		return files
	}
	const stored, newerStored = "INSERT INTO $.t SELECT generate_series(1, 50), 0", "UPDATE $.t SET n = 20 WHERE id IN (30, 31)"
	const stream = "envelope: debezium, key: id"
	change := func(op, row string, lsn int) string { return debeziumEvent(op, row, 0, 0, wal("1", lsn)) }
	// Its rows rank above any file's, and are spelt as state format 1 had it.
	released := table(`, _penstock_order text COLLATE "C"`, "INSERT INTO $.t (id, _penstock_order) SELECT 30, '0|2099-01-01 00:00:00.000000|a'")
	return map[string]guessCase{
		"statement reads the staged rows": {
			create: table("", stored), files: changes(""), settings: byNumber + `, after: ["INSERT INTO $.t SELECT 0, COUNT(*) FROM {staged}"]`,
		},
		"log starts again": {
			settings: stream, earlier: debeziumEvent("c", `"id":1,"s":"old"`, 0, 0, binlog(900, 1, 0)),
			files: one([]string{debeziumEvent("u", `"id":1,"s":"new"`, 86400, 86400, binlog(1, 1, 0))}),
		},
		"moved row's key is reused": {
			settings: stream, earlier: change("c", `"id":1,"s":"long"`, 10),
			files: [][]string{
				{change("d", `"id":1`, 20), change("c", `"id":2,"s":`+unavailable, 20)},
				{change("c", `"id":3,"s":""`, 30)}, {change("c", `"id":4,"s":""`, 40)}, {change("c", `"id":1,"s":"another"`, 50)},
			},
		},
		"released orders":            {create: released, files: one(csvRows(0))},
		"released orders, few files": {create: released, files: changes("")},

		"head start":            {create: table("", stored), settings: byNumber, files: changes("30,13,,a tie"), headStart: true},
		"head start by arrival": {create: table("", stored), files: changes(""), headStart: true},
		"head start on a text key": {
			create:   []string{"CREATE TABLE $.t (id text PRIMARY KEY, n int, day date, note text)", stored},
			settings: byNumber, files: changes("70,14,,newer"), headStart: true,
		},
		"head start overtaken":    {create: table("", stored), settings: byNumber, files: changes("30,14,,newer"), headStart: true},
		"head start partly stale": {create: table("", stored, newerStored), settings: byNumber, files: changes(""), headStart: true},
		"stale and overtaken":     {create: table("", stored, newerStored), settings: byNumber, files: changes("30,21,,newest")},
		"older file has a delete": {create: table("", stored), settings: byNumber + ", delete_when: {n: 99}", files: changes("30,99,,")},
		"older file is refused":   {create: table(", CHECK (n < 99)", stored), settings: byNumber, files: changes("30,99,,")},
		"newest file is refused":  {create: table(", CHECK (n + id <> 53)", stored), settings: byNumber, files: changes("")},
		"older file is set aside": {create: table("", stored), settings: byNumber + ", max_rejects: 0", files: changes("a,b")},

		"new table":           {settings: byNumber, files: one(csvRows(0)), early: true},
		"new, by arrival":     {settings: "key: id", files: [][]string{csvRows(0), csvRows(pastSample)}, early: true},
		"new, appended":       {files: one(jsonRows(`{"id":1}`)), early: true},
		"empty table":         {create: table(""), files: [][]string{csvRows(0), csvRows(pastSample), csvRows(9 * pastSample)}, early: true},
		"rejects":             {create: table(""), files: one(csvRows(0, "x,1,,", "9000,y,,", "9001,1,,")), early: true},
		"some keys stored":    {create: table("", "INSERT INTO $.t VALUES (7, 9), (8, 0), (3000, 0)"), settings: byNumber, files: one(csvRows(0)), early: true},
		"generated numbers":   {create: numbered, files: [][]string{csvRows(pastSample), csvRows(0)}, early: true},
		"key found in a file": {create: []string{"CREATE TABLE $.t (id serial PRIMARY KEY, n int, day date, note text)"}, files: one(csvRows(0)), early: true},

		"new column":          {create: table(""), files: one(lines(pastSample, func(i int) string { return fmt.Sprintf(`{"id":%d,"m":1}`, i) }))},
		"late repeat":         {create: table(""), settings: byNumber, files: one(csvRows(0, "5000,0,,older"))},
		"late lower key":      {settings: byNumber, files: one(csvRows(0, "3,99,,newer"))},
		"files overlap":       {create: table(""), files: [][]string{csvRows(0), csvRows(pastSample - 1)}},
		"late delete":         {settings: "key: id, delete_when: {n: 99}", files: one(csvRows(0, "9000,99,,"))},
		"late patch":          {create: table("", "INSERT INTO $.t VALUES (9000, 9)"), files: one(jsonRows(`{"id":9000}`))},
		"late column":         {create: table(""), files: one(jsonRows(`{"id":9000,"n":1,"note":"x","day":"2026-01-01"}`))},
		"late default":        {create: []string{"CREATE TABLE $.t (id int, n int DEFAULT 42, note text)"}, files: one(jsonRows(`{"id":9000}`))},
		"late field":          {create: table(""), files: one(jsonRows(`{"id":9000,"n":1,"note":null,"more":true}`))},
		"late rival name":     {files: one(jsonRows(`{"id":9000,"n":1,"N":2}`))},
		"late decimal":        {files: one(csvRows(0, "9000,1.5,,"))},
		"late whole decimal":  {files: one(csvRows(0, "9000,1.0,,"))},
		"late text":           {files: one(csvRows(0, "9000,many,soon,"))},
		"late first value":    {files: one(jsonRows(`{"id":9000,"n":1,"note":3}`))},
		"late order of dates": {create: table(""), files: one(csvRows(0, "9000,1,3/4/2026,", "9001,1,25/4/2026,"))},
		"late escapes":        {create: table(""), files: one(csvRows(0, `9000,1,,\N`, `9001,1,\N,a\,b`))},
		"late refusal":        {create: table(", CHECK (n < 9)"), files: one(csvRows(0, "9000,9,,"))},
		"late huge key":       {settings: "key: id", files: one(append(textKeys, `{"id":"z`+incompressible(4000)+`"}`))},
		"file set aside":      {settings: "key: id, max_rejects: 0", files: [][]string{csvRows(0), csvRows(pastSample, "a,b")}},
		"only file set aside": {create: table(""), settings: "max_rejects: 0", files: one(csvRows(0, "a,b"))},
	}
}

// ending is all that a load leaves for a user to see.
type ending struct {
	Types, Rows, Rejects, Changes []string
	Counts                        journal.Counts
}

func (c guessCase) load(r *rig.Rig, padding string) (ending, journal.Batch) {
	r.Exec(c.create...)
	table := r.Table(c.settings)
	if c.earlier != "" {
		earlier := r.File("earlier.json", c.earlier)
		r.Load(table, earlier)
		require.NoError(r.T, os.Remove(earlier.URL))
	}
	var inputs []pending.Input
	for i, lines := range c.files {
		name := fmt.Sprintf("%d.csv", i)
		if strings.HasPrefix(lines[0], "{") {
			name = fmt.Sprintf("%d.json", i)
		}
		inputs = append(inputs, r.Bytes(name, []byte(strings.Join(lines, "\n")+"\n"+padding)))
	}
	batch := r.Load(table, inputs...)
	end := ending{Types: columnTypes(r), Counts: batch.Counts, Changes: batch.Changes}
	var columns []string
	for _, column := range end.Types {
		if name, _, _ := strings.Cut(column, "|"); !strings.HasPrefix(name, "_penstock") {
			columns = append(columns, `"`+name+`"`)
		}
	}
	end.Rows = slices.Sorted(slices.Values(r.Rows("SELECT " + strings.Join(columns, ", ") + " FROM $.t")))
	for _, reject := range r.Rejects(table) {
		end.Rejects = append(end.Rejects, fmt.Sprint(filepath.Base(reject.File), reject.Line, reject.Column, reject.Value))
	}
	return end, batch
}

func blankLines() string { return strings.Repeat(strings.Repeat(" ", 1<<20)+"\n", 8) }

// copies says whether the transaction that committed was sent rows before the reading ended, and after.
func copies(batch journal.Batch) (before, after bool) {
	for _, step := range batch.Steps {
		switch {
		case step.Name == "lock":
			before, after = false, false
		case step.Name == "decode":
			before, after = after, false
		case strings.HasPrefix(step.Name, "copy"):
			after = true
		}
	}
	return before, after
}

func TestALargeBatchEndsAsASmallOne(t *testing.T) {
	for name, c := range guessCases() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, _ := c.load(rig.Postgres(t), "")
			large := rig.Postgres(t)
			got, batch := c.load(large, blankLines())
			require.Equal(t, want, got)
			before, after := copies(batch)
			require.Equal(t, c.early, before && !after, "all was written early")
			require.Equal(t, c.headStart, before && after, "some was written early")
			if c.create == nil && c.earlier == "" && strings.Contains(c.settings, "key") {
				large.Want("SELECT conname FROM pg_constraint WHERE conrelid = '$.t'::regclass AND contype = 'p'", "t_pkey")
			}
		})
	}
}

func TestALargeBatchEndsAsASmallOneOnRedshift(t *testing.T) {
	for _, name := range []string{"new table", "late decimal", "late lower key"} {
		t.Run(name, func(t *testing.T) {
			c := guessCases()[name]
			want, _ := c.load(rig.Standin(t, standin.Options{}), "")
			got, _ := c.load(rig.Standin(t, standin.Options{}), blankLines())
			require.Equal(t, want, got)
		})
	}
}

func TestALargeRoutedBatchEndsAsASmallOne(t *testing.T) {
	events := lines(pastSample, func(i int) string { return fmt.Sprintf(`{"id":%d,"type":"%c","n":%d}`, i, 'a'+i%3, i) })
	for name, late := range map[string]string{
		"as guessed": "", "late type": `{"id":0,"type":"d"}`, "late decimal": `{"id":0,"type":"a","n":0.5}`, "late overflow": `{"id":0,"type":"d"}{"id":0,"type":"e"}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			load := func(padding string) (end []string) {
				r := rig.Postgres(t)
				r.Load(routed(r, "route: {by: type, max: 4}, key: id, version: id"), r.File("a.json", append(slices.Clone(events), late, padding)...))
				end = r.Rows("SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_schema = '$' ORDER BY 1, ordinal_position")
				for _, table := range r.Rows("SELECT table_name FROM information_schema.tables WHERE table_schema = '$' ORDER BY 1") {
					end = append(end, r.Rows("SELECT * FROM $."+table+" ORDER BY id")...)
				}
				return end
			}
			want := load("")
			require.Greater(t, len(want), pastSample)
			require.Equal(t, want, load(blankLines()))
		})
	}
}
