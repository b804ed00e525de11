package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// A large batch for several tables is written in waves while it is read, and must end as a small one does.

type waveCase struct {
	settings string
	// earlier and second are files that are loaded first, one at a time. Then prepare runs.
	earlier, second string
	prepare         []string
	replaces        bool
	// late is a line of the last file, and short leaves the files after the first wave no others.
	late  string
	short bool
	// next is a file that is loaded after the batch.
	next string
	// inWaves says that the rows stay as they were written during the reading.
	inWaves bool
}

func waveEvent(id int, kind, n string) string {
	return fmt.Sprintf(`{"id":%d,"v":2,"type":%q,"n":%s,"items":[{"x":%[1]d},{"x":2}]}`, id, kind, n)
}

func waveCases() map[string]waveCase {
	const (
		inserts  = "route: type, mode: insert, key: id"
		families = "key: id, version: v, children: {items: items}"
		both     = "route: type, " + families + ", columns: {batch: {from: $batch}}"
		seen     = "CREATE TABLE $.seen (n bigint)"
		lacksN   = `{"id":800,"v":5,"type":"a","items":[{"x":1}]}`
	)
	// Of the stored keys, one is newer than the batch's record, and the others older.
	stored := strings.Join([]string{
		waveEvent(0, "a", "0"), waveEvent(1, "b", "0"), strings.Replace(waveEvent(102, "a", "0"), `"v":2`, `"v":3`, 1),
		strings.Replace(waveEvent(201, "b", "0"), `"v":2`, `"v":1`, 1),
	}, "\n")
	return map[string]waveCase{
		"new routes":          {settings: inserts, inWaves: true},
		"stored routes":       {settings: inserts, earlier: stored, inWaves: true},
		"appended":            {settings: "route: type, mode: append", earlier: stored, prepare: []string{"ALTER TABLE $.ev_a ADD row_id serial"}, inWaves: true},
		"replaced":            {settings: "route: type", earlier: stored, replaces: true, inWaves: true},
		"new children":        {settings: families, inWaves: true},
		"stored children":     {settings: families, earlier: stored, inWaves: true},
		"routes and children": {settings: both, earlier: stored, inWaves: true},
		"late reject":         {settings: inserts, earlier: stored, late: waveEvent(900, "a", `"many"`), inWaves: true},
		"late repeat":         {settings: inserts, late: waveEvent(4, "a", "9")},
		"late update":         {settings: both, late: strings.Replace(waveEvent(4, "a", "9"), `{"x":2}`, `{"x":3},{"x":4}`, 1)},
		"late route":          {settings: inserts, earlier: stored, late: waveEvent(900, "c", "1")},
		"late decimal":        {settings: inserts, late: waveEvent(900, "a", "0.5")},
		"late patch":          {settings: families, earlier: stored, late: `{"id":900,"v":1}`},
		"late refusal":        {settings: inserts, earlier: stored, prepare: []string{"ALTER TABLE $.ev_b ADD CHECK (n < 9)"}, late: waveEvent(901, "b", "9")},
		"refused element":     {settings: families, earlier: stored, prepare: []string{"ALTER TABLE $.t_items ADD CHECK (x < 900)"}, late: waveEvent(900, "a", "1")},
		"file set aside":      {settings: inserts + ", max_rejects: 0", late: "{oops"},
		"empty last wave": {
			settings: both + ", after: ['INSERT INTO $.seen SELECT COUNT(*) FROM {table}']", prepare: []string{seen},
			short: true, next: `{"id":4,"v":3,"type":"a"}`, inWaves: true,
		},
		"staged rows": {settings: families + ", after: ['INSERT INTO $.seen SELECT COUNT(*) FROM {staged} s']", prepare: []string{seen}},
		"late null in an added column": {
			settings: families, earlier: lacksN, second: waveEvent(1, "b", "0"),
			late: waveEvent(900, "a", "null"), next: `{"id":900,"v":1,"n":7}`,
		},
		"added column":      {settings: families, earlier: lacksN, second: waveEvent(1, "b", "0"), next: `{"id":4,"v":1,"n":7}`, inWaves: true},
		"late rescue fills": {settings: families + ", mismatch: rescue", earlier: stored + "\n" + lacksN, late: waveEvent(800, "a", `"many"`)},
		"late patches and deletes follow": {
			settings: both + ", delete_when: {op: D}, soft_delete: gone", earlier: stored, inWaves: true,
			next: `{"id":200,"v":1,"type":"a","items":[]}` + "\n" + `{"id":202,"v":3,"type":"a","op":"D"}` + "\n" + `{"id":204,"v":3,"type":"a","n":8}`,
		},
		"key in another spelling": {
			settings: "key: [id, type], version: v, children: {items: items}", short: true, late: waveEvent(59, "\uff42", "9"),
			prepare: []string{
				"CREATE COLLATION $.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
				"CREATE TABLE $.t (id bigint, type text COLLATE $.caseless, v bigint, n bigint, PRIMARY KEY (id, type))",
			},
		},
	}
}

// load gives all the tables' columns and rows, and the batch.
func (c waveCase) load(r *rig.Rig, padding string) (end []string, _ journal.Batch) {
	const files, inFile = 10, 30
	var table config.Table
	if strings.Contains(c.settings, "route") {
		table = routed(r, c.settings)
	} else {
		table = r.Table(c.settings)
	}
	loadAlone := func(name, text string) {
		if text != "" {
			r.Load(table, r.File(name, text))
		}
	}
	loadAlone("earlier.json", c.earlier)
	loadAlone("second.json", c.second)
	r.Exec(c.prepare...)
	if c.replaces {
		table.Mode = config.Replace
	}
	var inputs []pending.Input
	for file := range files {
		events := lines(inFile, func(i int) string { return waveEvent(file*inFile+i, string(rune('a'+i%2)), fmt.Sprint(i%7)) })
		if c.short && file >= 2 {
			events = []string{strings.Repeat(" ", file)}
		}
		if file == files-1 {
			events = append(events, c.late, padding)
		}
		inputs = append(inputs, r.File(fmt.Sprintf("%d.json", file), events...))
	}
	batch := r.Load(table, inputs...)
	loadAlone("next.json", c.next)
	end = r.Rows("SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_schema = '$' ORDER BY 1, ordinal_position")
	for _, name := range r.Rows("SELECT table_name FROM information_schema.tables WHERE table_schema = '$' ORDER BY 1") {
		end = append(end, slices.Sorted(slices.Values(r.Rows("SELECT * FROM $."+name)))...)
	}
	return end, batch
}

func TestABatchInWavesEndsAsASmallOne(t *testing.T) {
	for name, c := range waveCases() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, small := c.load(rig.Postgres(t), "")
			got, large := c.load(rig.Postgres(t), blankLines())
			require.Equal(t, want, got)
			require.Equal(t, small.Counts, large.Counts)
			require.Equal(t, small.Changes, large.Changes)
			before, after := copies(large)
			require.Equal(t, c.inWaves, before && !after, "all was written early")
		})
	}
}
