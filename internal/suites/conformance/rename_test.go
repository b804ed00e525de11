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
)

func named(table config.Table, name string) config.Table {
	table.Name.Table = name
	return table
}

func TestEverythingFollowsARenamedTable(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint, v bigint, x varchar(3))")
		table := r.Table("key: id, version: v, delete_when: {op: D}, history: true, row_number: n")
		first := r.File("a.json", `{"id":1,"v":1,"x":"a"}`, `{"id":2,"v":1,"x":"b"}`, `{"id":3,"v":1,"x":"too long"}`)
		r.Load(table, first)
		r.Load(table, r.File("b.json", `{"id":2,"v":5,"op":"D"}`))

		r.Exec("ALTER TABLE $.t RENAME TO u")
		renamed := named(table, "u")
		loader := r.Loader()
		plan, err := loader.Plan(t.Context(), loader.Warehouse.Inspect, renamed, []pending.Input{first})
		require.NoError(t, err)
		require.Contains(t, plan, "0 files to load")
		require.Equal(t, journal.Unchanged, r.Load(renamed, first).Outcome)
		wantRejects(t, r, table)
		wantRejects(t, r, renamed, "a.json:3:x:too long")

		r.Exec("ALTER TABLE $.u ALTER COLUMN x TYPE varchar(20)", "ALTER TABLE $.u_history ALTER COLUMN x TYPE varchar(20)")
		r.Load(renamed, append(r.Retries(renamed), r.File("late.json", `{"id":2,"v":4,"x":"c"}`))...)
		r.Want("SELECT id, n FROM $.u ORDER BY id", "1|1", "3|3")
		r.Want("SELECT valid_from, valid_to FROM $.u_history WHERE id = 2 ORDER BY 1", "1|4", "4|5")

		require.Equal(t, journal.Committed, r.Load(table, first).Outcome, "the old name is free for a new table")
	})
}

func TestALedgerFollowsItsTableToAnotherSchema(t *testing.T) {
	r := rig.Postgres(t)
	table, file := r.Table("key: id, version: v, history: true"), r.File("a.json", `{"id":1,"v":1}`, `{"id":1,"v":2}`)
	r.Load(table, file)
	r.Exec("CREATE SCHEMA archive", "ALTER TABLE $.t SET SCHEMA archive")
	table.Name.Schema = "archive"
	require.Equal(t, journal.Unchanged, r.Load(table, file).Outcome)
	r.Want("SELECT COUNT(*) FROM archive.t_history", "2")
}

// Each table ends with each file once, whichever of them is loaded first.
func TestLedgersFollowTablesThatTradeNames(t *testing.T) {
	for name, renames := range map[string][]string{
		"swapped":            {"t spare", "next t", "spare next"},
		"the old one kept":   {"t former", "next t"},
		"the old one gone":   {"t", "next t"},
		"a deep copy":        {"t former", "copy t"},
		"a new table":        {"t former", "empty t"},
		"the name left free": {"t former"},
	} {
		for _, order := range [][]string{{"t", "next", "former"}, {"former", "next", "t"}} {
			t.Run(name+"/"+order[0]+" first", func(t *testing.T) {
				rig.Each(t, func(_ *testing.T, r *rig.Rig) {
					table := r.Table("")
					a, b, c := r.File("a.csv", "x", "1"), r.File("b.csv", "x", "2"), r.File("c.csv", "x", "3")
					r.Load(table, a, b)
					r.Load(named(table, "next"), b, c)
					r.Exec("CREATE TABLE $.copy AS SELECT * FROM $.t", "CREATE TABLE $.empty (x bigint)")
					for _, rename := range renames {
						if from, to, isRename := strings.Cut(rename, " "); isRename {
							r.Exec("ALTER TABLE $." + from + " RENAME TO " + to)
						} else {
							r.Exec("DROP TABLE $." + from)
						}
					}
					for _, name := range order {
						r.Load(named(table, name), a, b, c)
						r.Want("SELECT x FROM $."+name+" ORDER BY x", "1", "2", "3")
					}
				})
			})
		}
	}
}

func TestATableThatIsCopiedBackToItsOldNameKeepsItsLedgerAndHistory(t *testing.T) {
	for settings, counted := range map[string]string{"": "t", "key: id, version: v, history: true": "t_history"} {
		for _, dropped := range []bool{false, true} {
			t.Run(fmt.Sprint(counted, " dropped=", dropped), func(t *testing.T) {
				rig.Each(t, func(t *testing.T, r *rig.Rig) {
					table := r.Table(settings)
					a, b := r.File("a.csv", "id,v", "1,1"), r.File("b.csv", "id,v", "1,2")
					r.Load(table, a, b)
					r.Exec("ALTER TABLE $.t RENAME TO u")
					r.Load(named(table, "u"), a, b)
					r.Exec("CREATE TABLE $.t AS SELECT * FROM $.u")
					if dropped {
						r.Exec("DROP TABLE $.u")
					}
					r.Load(table, b, r.File("c.csv", "id,v", "1,3"))
					r.Want("SELECT v FROM $."+counted+" ORDER BY v", "1", "2", "3")
					if !dropped {
						require.Equal(t, journal.Unchanged, r.Load(named(table, "u"), a, b).Outcome)
					}
				})
			})
		}
	}
}

func TestACopyThatMayHaveTheFilesIsNotAppendedTo(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("")
		a, b := r.File("a.csv", "x", "1"), r.File("b.csv", "x", "2")
		r.Load(table, a)
		r.Exec("ALTER TABLE $.t RENAME TO u")
		r.Load(named(table, "u"), a)
		r.Exec("CREATE TABLE $.t AS SELECT * FROM $.u")
		r.Load(named(table, "u"), b)
		_, err := r.Try(table, a, b)
		require.ErrorContains(t, err, "copy test.u again")

		r.Exec("DROP TABLE $.t", "CREATE TABLE $.copy AS SELECT * FROM $.u", "DROP TABLE $.u", "CREATE TABLE $.other AS SELECT 9 AS x")
		_, err = r.Try(named(table, "copy"), a, b)
		require.ErrorContains(t, err, "seems to be a copy")
		r.Load(named(table, "other"), a, b)
		r.Want("SELECT x FROM $.other ORDER BY x", "1", "2", "9")
	})
}

func TestASwappedTableBringsItsHistory(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v, history: true")
		r.Load(table, r.File("a.json", `{"id":1,"v":1}`))
		r.Load(named(table, "next"), r.File("b.json", `{"id":2,"v":1}`, `{"id":2,"v":2}`))
		r.Exec("ALTER TABLE $.t RENAME TO former", "ALTER TABLE $.next RENAME TO t")
		r.Load(table, r.File("c.json", `{"id":2,"v":3}`))
		r.Want("SELECT id, v FROM $.t_history ORDER BY v", "2|1", "2|2", "2|3")
		r.Want("SELECT id, v FROM $.former_history", "1|1")
	})
}

func TestDeletesAndHistoryFollowRenamedColumns(t *testing.T) {
	for _, copied := range []bool{false, true} { // a copy's columns have other numbers
		t.Run(fmt.Sprint("copied=", copied), func(t *testing.T) {
			rig.Each(t, func(_ *testing.T, r *rig.Rig) {
				const rest = ", delete_when: {op: D}, history: true"
				r.Load(r.Table("key: id, version: v"+rest), r.File("a.json", `{"id":1,"v":5,"op":"D"}`, `{"id":2,"v":5}`))
				if copied {
					r.Exec("CREATE TABLE $.copy AS SELECT * FROM $.t", "DROP TABLE $.t", "ALTER TABLE $.copy RENAME TO t")
				}
				r.Exec("ALTER TABLE $.t RENAME COLUMN v TO rev", "ALTER TABLE $.t RENAME COLUMN id TO ref")
				r.Load(r.Table("key: ref, version: rev"+rest), r.File("b.json", `{"ref":1,"rev":4}`, `{"ref":2,"rev":6}`))
				r.Want("SELECT ref, rev FROM $.t", "2|6")
				r.Want("SELECT * FROM $.t_history ORDER BY 1, 2", "1|4|4|5", "2|5|5|6", "2|6|6|NULL")
			})
		})
	}
}

func TestAReplacedVersionColumnIsNoRename(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		r.Load(r.Table("key: id, version: v, delete_when: {op: D}"), r.File("a.json", `{"id":1,"v":500,"op":"D"}`, `{"id":2,"v":5}`))
		r.Exec("ALTER TABLE $.t DROP COLUMN v", "ALTER TABLE $.t ADD COLUMN rev bigint")
		r.Load(r.Table("key: id, version: rev, delete_when: {op: D}"), r.File("b.json", `{"id":1,"rev":1}`))
		r.Want("SELECT id FROM $.t ORDER BY id", "1", "2")
	})
}
