package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

const patchedSettings = "key: id, version: v, delete_when: {op: D}, "

// oneByOne loads each record as a batch, and gives the last one's counts.
func oneByOne(r *rig.Rig, table config.Table, records ...string) (counts journal.Counts) {
	for _, record := range records {
		name := strings.NewReplacer(`"`, "", "{", "", "}", "", ":", "", ",", "_").Replace(record)
		counts = r.Load(table, r.File(name+".json", record)).Counts
	}
	return counts
}

func notesOf(r *rig.Rig) string {
	return catalog.Qualified(catalog.FeedOf(config.TableName{Schema: r.Schema, Table: "t"}).Patches())
}

func TestALateRecordFillsAColumnThatItAdds(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table(patchedSettings + "history: true")
		r.Load(table, r.File("a.json", `{"id":1,"v":5,"a":"a5"}`, `{"id":2,"v":5,"a":"a5"}`, `{"id":3,"v":5,"a":"a5"}`))
		require.Equal(t, journal.Counts{Read: 1, Applied: 1}, oneByOne(r, table, `{"id":3,"v":4,"op":"D"}`, `{"id":1,"v":2,"a":"a2","b":"b2"}`))
		oneByOne(r, table, `{"id":1,"v":4,"a":"a4","b":"b4"}`, `{"id":2,"v":4,"a":"a4","b":null}`, `{"id":4,"v":4,"a":"a4","b":null}`)
		for id := 1; id <= 4; id++ {
			require.Equal(t, journal.Counts{Read: 1, Superseded: 1}, oneByOne(r, table, fmt.Sprintf(`{"id":%d,"v":3,"a":"a3","b":"b3"}`, id)))
		}
		r.Want("SELECT id, v, a, b FROM $.t ORDER BY id", "1|5|a5|b4", "2|5|a5|NULL", "3|5|a5|NULL", "4|4|a4|NULL")
		r.Want("SELECT b FROM $.t_history WHERE v = 5 ORDER BY id", "b4", "NULL", "NULL")
	})
}

func TestWholeRecordsLeaveNoNotes(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id int, v int, a int, b int, never_fed int)")
		table := r.Table(patchedSettings)
		oneByOne(r, table, `{"id":1,"v":2,"a":1}`, `{"id":2,"v":1,"op":"D"}`, `{"id":1,"v":3,"a":1,"b":null}`, `{"id":1,"v":1,"a":0,"b":0}`, `{"id":3,"v":9,"a":1,"b":null}`)
		require.NotContains(t, strings.Join(r.Statements(), "\n"), "INSERT INTO "+notesOf(r))
		for v := 10; v < 15; v++ {
			oneByOne(r, table, fmt.Sprintf(`{"id":1,"v":%d,"a":2}`, v))
		}
		r.Want("SELECT id, v FROM "+notesOf(r)+" ORDER BY v", "1|3", "1|14")
		oneByOne(r, table, `{"id":1,"v":20,"a":1,"b":1}`)
		r.Want("SELECT id FROM " + notesOf(r))
	})
}

func TestRowsThatWereThereCountAsWhole(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id int, v int, a int, b int)", "INSERT INTO $.t VALUES (1, 3, 3, 3), (2, 3, 3, NULL)")
		oneByOne(r, r.Table(patchedSettings), `{"id":1,"v":5,"a":5}`, `{"id":1,"v":4,"b":4}`, `{"id":1,"v":2,"b":2}`, `{"id":2,"v":2,"b":2}`)
		r.Want("SELECT id, v, a, b FROM $.t ORDER BY id", "1|5|5|4", "2|3|3|NULL")
	})
}

func TestAbsentNullLeavesALateRecordNothingToFill(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		oneByOne(r, r.Table(patchedSettings+"absent: null"), `{"id":1,"v":5,"a":5}`, `{"id":1,"v":4,"b":4}`, `{"id":1,"v":3,"a":3,"b":3}`)
		r.Want("SELECT v, a, b FROM $.t", "5|5|NULL")
	})
}

func TestPatchesFollowArrival(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, history: true")
		first, second, third := r.File("1.json", `{"id":1,"a":1,"b":1,"c":1}`), r.File("2.json", `{"id":1,"a":2}`), r.File("3.json", `{"id":1,"b":3}`)
		r.Load(table, third)
		r.Load(table, first)
		r.Load(table, second)
		r.Want("SELECT a, b, c FROM $.t", "2|3|1")
		r.Want("SELECT a, b, c FROM $.t_history ORDER BY _penstock_order", "1|1|1", "2|1|1", "2|3|1")
	})
}

func TestNotesFollowColumnsThatAreRenamedOrDropped(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		oneByOne(r, r.Table(patchedSettings), `{"id":1,"v":1,"a":1,"b":1,"c":1}`, `{"id":1,"v":5,"b":5}`)
		r.Exec("ALTER TABLE $.t DROP COLUMN a", "ALTER TABLE $.t RENAME COLUMN b TO x", "ALTER TABLE $.t RENAME COLUMN c TO y", "ALTER TABLE $.t RENAME COLUMN v TO w")
		oneByOne(r, r.Table("key: id, version: w"), `{"id":1,"w":3,"a":3,"x":3,"y":3}`)
		r.Want("SELECT w, a, x, y FROM $.t", "5|3|5|3")
	})
}

func TestNotesGoWithTheirTable(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table(patchedSettings)
		oneByOne(r, table, `{"id":1,"v":1,"a":1,"b":1}`, `{"id":1,"v":5,"a":5}`)
		r.Exec("DROP TABLE $.t")
		oneByOne(r, table, `{"id":1,"v":5,"a":5,"b":5}`, `{"id":1,"v":3,"b":3}`)
		r.Want("SELECT v, a, b FROM $.t", "5|5|5")
	})
}

func TestALateDeleteThatWouldClearARequiredColumnWaitsForItsInsert(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id int, v int, a int NOT NULL, b int, c int DEFAULT 7)")
		table := r.Table(patchedSettings)
		counts := oneByOne(r, table, `{"id":1,"v":1,"a":1,"b":1,"c":1}`, `{"id":1,"v":5,"b":5}`, `{"id":1,"v":2,"op":"D"}`)
		require.Equal(t, journal.Counts{Read: 1, Rejected: 1}, counts)
		oneByOne(r, table, `{"id":1,"v":3,"a":3}`)
		require.Equal(t, journal.Counts{Read: 1, Applied: 1}, r.Load(table, r.Retries(table)...).Counts)
		r.Want("SELECT v, a, b, c FROM $.t", "5|3|5|7")
	})
}

func TestARetriedPatchFillsItsPlace(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table(patchedSettings)
		oneByOne(r, r.Table(patchedSettings+"checks: {small: a < 9}"), `{"id":1,"v":1,"a":1,"b":1}`, `{"id":1,"v":2,"a":9,"b":2}`, `{"id":1,"v":3,"b":3}`)
		r.Load(table, r.Retries(table)...)
		r.Want("SELECT v, a, b FROM $.t", "3|9|3")
	})
}

func TestAHistoryThatBeginsWithAPatchedRowKeepsItsValues(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		oneByOne(r, r.Table(patchedSettings), `{"id":1,"v":1,"a":1,"b":1,"c":1}`, `{"id":1,"v":5,"a":5}`)
		oneByOne(r, r.Table(patchedSettings+"history: true"), `{"id":1,"v":3,"b":3}`)
		r.Want("SELECT a, b, c FROM $.t_history WHERE valid_to IS NULL", "5|3|1")
	})
}

func TestHistoryHasNoRowThatLacksARequiredValue(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id int, v int, a int NOT NULL, b int)")
		table := r.Table(patchedSettings + "history: true")
		batch := r.Load(table, r.File("a.json", `{"id":1,"v":1,"b":1}`, `{"id":1,"v":2,"a":2}`, `{"id":2,"v":2,"a":2}`))
		require.Equal(t, journal.Counts{Read: 3, Applied: 2, Rejected: 1}, batch.Counts)
		require.Equal(t, journal.Counts{Read: 1, Rejected: 1}, oneByOne(r, table, `{"id":2,"v":1,"b":1}`))
		r.Want("SELECT id, v, a, b FROM $.t ORDER BY id", "1|2|2|NULL", "2|2|2|NULL")
		r.Want("SELECT id, v, a, b FROM $.t_history ORDER BY id", "1|2|2|NULL", "2|2|2|NULL")
	})
}

func TestPostgresRefusesWhatALateOrHiddenPatchWouldBreak(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, v int, low int, high int, code int UNIQUE, CHECK (low <= high))", "CREATE PUBLICATION everything FOR ALL TABLES")
	table := r.Table(patchedSettings + "history: true")
	batch := r.Load(table, r.File("a.json", `{"id":1,"v":1,"low":1,"high":2,"code":1}`, `{"id":1,"v":2,"low":5}`, `{"id":1,"v":3,"high":9}`, `{"id":2,"v":9,"low":0}`, `{"id":3,"v":9,"low":0}`))
	require.Equal(t, journal.Counts{Read: 5, Applied: 3, Superseded: 1, Rejected: 1}, batch.Counts)
	batch = r.Load(table, r.File("b.json", `{"id":2,"v":1,"code":1}`, `{"id":3,"v":1,"code":3}`))
	require.Equal(t, journal.Counts{Read: 2, Applied: 1, Rejected: 1}, batch.Counts)
	r.Want("SELECT id, low, high, code FROM $.t ORDER BY id", "1|1|9|1", "2|0|NULL|NULL", "3|0|NULL|3")
	r.Want("SELECT id, v FROM $.t_history ORDER BY id, v", "1|1", "1|3", "2|9", "3|1", "3|9")
}

func TestAFloorClearsWhatAPatchKeptFromBelowIt(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, w := r.Table("key: id"), r.Connect(nil)
		r.Load(table, r.File("1.json", `{"id":1,"a":1,"b":1}`, `{"id":2,"a":1,"b":1}`))
		r.Load(table, r.File("2.json", `{"id":1,"a":2}`, `{"id":2,"a":2,"b":2}`, `{"id":2,"a":3}`))
		view, err := w.Inspect(t.Context(), table.Name)
		require.NoError(t, err)
		found, removal := view.Table(), merge.Removal{Below: r.Rows("SELECT _penstock_order FROM $.t WHERE id = 1")[0]}
		table.Version = []string{catalog.OrderColumn}
		job := &merge.Job{Layout: merge.Layout{Table: table, Found: found, Columns: found.Columns, Memory: found.Memory, Removal: &removal}}
		tx, err := w.Begin(t.Context(), view, []*merge.Job{job}, merge.NewRefusals(), new(journal.Steps))
		require.NoError(t, err)
		defer tx.Close(t.Context())
		require.NoError(t, tx.Merge(t.Context()))
		require.NoError(t, tx.Commit(t.Context()))
		r.Want("SELECT id, a, b FROM $.t ORDER BY id", "1|2|NULL", "2|3|2")
	})
}

func TestLatePatchesOfAWideTable(t *testing.T) {
	const columns = 1500
	record := func(version, every int) string {
		text := fmt.Sprintf(`{"id":1,"v":%d`, version)
		for i := 0; i < columns; i += every {
			text += fmt.Sprintf(`,"c%d":%d`, i, version)
		}
		return text + "}"
	}
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		definition := "CREATE TABLE $.t (id int, v int"
		for i := range columns {
			definition += fmt.Sprintf(", c%d smallint", i)
		}
		r.Exec(definition + ")")
		table := r.Table(patchedSettings + "history: true")
		r.Load(table, r.File("a.json", record(1, 1), record(3, 3)))
		r.Load(table, r.File("b.json", record(2, 2)))
		r.Want("SELECT c1494, c1495, c1496 FROM $.t UNION ALL SELECT c1494, c1495, c1496 FROM $.t_history WHERE v = 3", "3|1|2", "3|1|2")
	})
}

func TestHistoryKeepsAVersionThatASoftDeleteTies(t *testing.T) {
	records := []string{`{"id":1,"v":1,"a":"a1","b":"b1"}`, `{"id":1,"v":2,"a":"a2"}`, `{"id":1,"v":2,"op":"D"}`, `{"id":1,"v":3,"b":"b3"}`}
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v, history: true, delete_when: {op: D}, soft_delete: gone")
		for _, batches := range []string{"0123", "01 2 3", "0 12 3", "3 1 2 0", "12 3 0"} {
			r.Exec("DROP TABLE IF EXISTS $.t", "DROP TABLE IF EXISTS $.t_history")
			deliverMore(r, table, records, strings.Fields(batches)...)
			r.Want("SELECT a, b FROM $.t", "a2|b3")
			r.Want("SELECT a, b, valid_from, valid_to FROM $.t_history ORDER BY v", "a1|b1|1|2", "a2|b1|2|2", "a2|b3|3|NULL")
		}
	})
}

func TestManyPatchesCombineAsAFewDo(t *testing.T) {
	const keys = 2000
	r := rig.Postgres(t)
	table := r.Table("key: [id, k], version: v, delete_when: {op: D}")
	file := func(name string, records ...string) pending.Input {
		var lines []string
		for id := range keys {
			for _, fields := range records {
				lines = append(lines, fmt.Sprintf(`{"id":%d,%s}`, id, fields))
			}
		}
		return r.File(name, lines...)
	}
	const rows = "SELECT k, v, a, b, c, COUNT(*) FROM $.t GROUP BY 1, 2, 3, 4, 5 ORDER BY 1"
	r.Load(table, file("a.json", `"k":"x","v":1,"a":"a1","b":"b1","c":"c1"`, `"k":"y","v":1,"a":"a1","b":"b1","c":"c1"`))
	batch := r.Load(table, file("b.json", `"k":"x","v":5,"a":null`, `"k":"x","v":3,"a":"a3","b":""`,
		`"k":"y","v":2,"c":"c2"`, `"k":"y","v":3,"op":"D"`, `"k":"y","v":4,"a":"a4"`, `"k":"y","v":5,"b":"b5"`))
	require.Equal(t, journal.Counts{Read: 6 * keys, Applied: 3 * keys, Superseded: 3 * keys}, batch.Counts)
	r.Want(rows, "x|5|NULL||c1|2000", "y|5|a4|b5|NULL|2000")

	r.Load(table, file("c.json", `"k":"x","v":4,"a":"a4","b":"b4"`, `"k":"x","v":6,"c":"c6"`, `"k":"y","v":2,"c":"late"`))
	r.Want(rows, "x|6|NULL|b4|c6|2000", "y|5|a4|b5|NULL|2000")
}

func TestASoftDeleteThatComesFirstEmptiesNoTable(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table(patchedSettings + "soft_delete: gone")
		r.Load(table, r.File("a.json", `{"id":1,"v":2,"op":"D"}`))
		require.Empty(t, r.Load(table, r.File("b.json", `{"id":1,"v":1,"a":1}`)).Alerts)
		r.Want("SELECT id, a FROM $.t WHERE gone", "1|1")
	})
}
