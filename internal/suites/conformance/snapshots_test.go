package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/source/partition"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

const idAndS = "SELECT id, s FROM $.t ORDER BY id"

// partFile is a file with its name=value folders, as routing gives it.
func partFile(r *rig.Rig, name string, lines ...string) pending.Input {
	input := r.File(name, lines...)
	input.Captures = partition.Capture(nil, name)
	return input
}

func ofDay(r *rig.Rig, day string, lines ...string) pending.Input {
	input := r.File(day+".csv", lines...)
	input.Captures = map[string]string{"day": day}
	return input
}

func numberedRows(r *rig.Rig, name string, from, to int) pending.Input {
	lines := []string{"id,s"}
	for id := from; id < to; id++ {
		lines = append(lines, fmt.Sprintf("%d,a", id))
	}
	return r.File(name, lines...)
}

func confirmations(r *rig.Rig, table config.Table) []pending.Input {
	inputs := r.Retries(table)
	for i := range inputs {
		inputs[i].Confirmed = true
	}
	return inputs
}

func incomplete(r *rig.Rig, table config.Table) (waits []string) {
	summary, err := r.Journal.Summary(r.T.Context(), table.Name.String())
	require.NoError(r.T, err)
	for _, set := range summary.Incomplete {
		waits = append(waits, set.WaitsFor)
	}
	return waits
}

func TestASnapshotWritesOnlyDifferences(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table(`mode: snapshot, key: id, history: true, snapshot: {order: "{day}"}`)
		table.Columns = []config.Column{{Name: "day", From: "{day}"}, {Name: "line", From: "$line"}}
		r.Load(table, ofDay(r, "2026-03-01", "id,s,n", "1,a,1.50", "2,b,", "3,c,3", "5,e,5"))
		batch := r.Load(table, ofDay(r, "2026-03-02", "id,s,n", "2,x,", "4,d,4", "1,a,1.50", "2,B,", `5,"e ",5`))
		require.Equal(t, journal.Counts{Read: 5, Applied: 3, Superseded: 2, Unchanged: 1, Removed: 1}, batch.Counts)
		r.Want("SELECT id, s, day FROM $.t ORDER BY id", "1|a|2026-03-01", "2|B|2026-03-02", "4|d|2026-03-02", "5|e |2026-03-02")
		r.Want("SELECT id, s, CAST(valid_from AS date), CAST(valid_to AS date) FROM $.t_history WHERE id < 5 ORDER BY id, valid_from",
			"1|a|2026-03-01|NULL", "2|b|2026-03-01|2026-03-02", "2|B|2026-03-02|NULL", "3|c|2026-03-01|2026-03-02", "4|d|2026-03-02|NULL")
		row := r.Rows("SELECT * FROM $.t WHERE id = 1")
		require.Regexp(t, `^1\|a\|1\.50*\|2026-03-01\|2$`, row[0], "with its first line, and no order column")

		late := r.Load(table, ofDay(r, "2026-02-28", "id,s,other", "9,old,x"))
		require.Equal(t, journal.Counts{Read: 1, Superseded: 1}, late.Counts)
		require.Contains(t, late.Alerts[0], "newer set")
		r.Want("SELECT * FROM $.t WHERE id IN (1, 9)", row...)
	})
}

func TestUnchangedRowsOfEveryTypeAreLeftAlone(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TYPE $.mood AS ENUM ('up', 'down')",
		"CREATE TABLE $.t (m $.mood, k text, b bytea, j json, jb jsonb, n numeric(9,2), c char(4), a int[], ip inet, f float8, PRIMARY KEY (m, k, b))")
	table := r.Table("mode: snapshot")
	row := func(m, k, j string) string {
		return fmt.Sprintf(`{"m":%q,"k":%q,"b":"\\x00ff","j":%s,"jb":{"b":1,"a":2},"n":1.5,"c":"x","a":[1,2],"ip":"10.0.0.1","f":0.1}`, m, k, j)
	}
	r.Load(table, r.File("a.json", row("down", "é", "[1]"), row("up", "Z", "[1]"), row("up", "a", "[1]"), row("up", "it's", "[1]")))
	before := r.Rows("SELECT xmin FROM $.t WHERE k IN ('é', 'Z')")
	batch := r.Load(table, r.File("b.json", row("down", "é", "[1]"), row("up", "Z", "[1]"), row("up", "a", "[2]")))
	require.Equal(t, journal.Counts{Read: 3, Applied: 1, Superseded: 2, Unchanged: 2, Removed: 1}, batch.Counts)
	r.Want("SELECT xmin FROM $.t WHERE k IN ('é', 'Z')", before...)
}

func TestASnapshotGoesByTheWarehousesEqualityOfKeys(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE EXTENSION citext", "CREATE TABLE $.t (id citext PRIMARY KEY, s text)")
	table := r.Table("mode: snapshot")
	r.Load(table, r.File("a.csv", "id,s", "a,1", "b,2", "c,3"))
	batch := r.Load(table, r.File("b.csv", "id,s", "A,1", "b,2", "z,4"))
	require.Equal(t, journal.Counts{Read: 3, Applied: 2, Superseded: 1, Unchanged: 1, Removed: 1}, batch.Counts)
	r.Want(idAndS, "A|1", "b|2", "z|4")
}

func TestASnapshotClearsWhatItsRecordsLackButNotOthersColumns(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, s varchar(9), note varchar(9), mine varchar(9))")
		table := r.Table("mode: snapshot, soft_delete: gone")
		r.Load(table, r.File("a.json", `{"id":1,"s":"a","note":"n"}`, `{"id":2,"s":"b"}`, `{"id":3,"s":"c"}`))
		r.Exec("UPDATE $.t SET mine = 'm'")
		r.Load(table, r.File("b.json", `{"id":1,"s":"a"}`, `{"id":2}`))
		r.Want("SELECT * FROM $.t ORDER BY id", "1|a|NULL|m|f", "2|NULL|NULL|m|f", "3|c|NULL|m|t")
		batch := r.Load(table, r.File("c.json", `{"id":3,"s":"c"}`))
		require.Equal(t, journal.Counts{Read: 1, Applied: 1, Removed: 2}, batch.Counts)
		r.Want("SELECT id FROM $.t WHERE NOT gone", "3")
	})
}

func TestDamageDeletesNothing(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, s varchar(3))")
		table := r.Table("mode: snapshot, checks: {polite: s <> 'bad'}")
		r.Load(table, r.File("a.csv", "id,s", "1,a", "2,b", "3,c", "4,d"))

		batch := r.Load(table, r.File("b.csv", "id,s", "1,A", "2,too long", "3,bad"))
		require.Equal(t, journal.Counts{Read: 3, Applied: 1, Rejected: 2, Removed: 1}, batch.Counts)
		r.Want(idAndS, "1|A", "2|b", "3|c")

		for _, unreadable := range []string{"two,b", ",b", "2,b,surplus"} {
			batch = r.Load(table, r.File("c.csv", "id,s", "1,A", "5,e", "6,f", unreadable))
			require.Contains(t, batch.Alerts[0], "nothing was deleted, because line 5")
			r.Want(idAndS, "1|A", "2|b", "3|c", "5|e", "6|f")
		}

		// Read rightly, the set deletes after all. The rejects of the one before it are closed unloaded.
		r.Load(r.Table("mode: snapshot"), r.File("d.csv", "id,s", "1,A", "x,y"))
		r.Load(r.Table("mode: snapshot, where: {s: [A]}"), r.Retries(table)...)
		r.Want(idAndS, "1|A")
		require.Empty(t, r.Rejects(table))
	})
}

func TestADamagedPartDeletesNothingUntilItIsMended(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("mode: snapshot, key: id, snapshot: {complete: done}")
		r.Load(table, r.File("1/a.csv", "id,s", "1,a", "2,b", "3,c"), r.File("1/done"))
		batch := r.Load(table, r.File("2/a.csv", "id,s", "1,A"), r.Bytes("2/b.csv", []byte("\x1f\x8b\x08cut")), r.File("2/done"))
		require.Contains(t, batch.Alerts[0], "b.csv is set aside")
		r.Want(idAndS, "1|A", "2|b", "3|c")
		r.Load(table, r.File("2/b.csv", "id,s", "2,b"), r.File("2/done"))
		r.Want(idAndS, "1|A", "2|b")
		require.Empty(t, r.Rejects(table))
	})
}

func TestADamagedSetWithoutAKeyWaitsForAPerson(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id int, s varchar(3))")
		table := r.Table("mode: snapshot, checks: {polite: s <> 'bad'}")
		r.Load(table, r.File("a.csv", "id,s", "1,a", "2,b"))
		for _, damaged := range []string{"2,too long", "2,bad"} {
			batch := r.Load(table, r.File("b.csv", "id,s", "1,A", damaged))
			require.Contains(t, batch.Files[0].Reason, "without a key")
			r.Want(idAndS, "1|a", "2|b")
		}
		r.Load(table, confirmations(r, table)...)
		r.Want(idAndS, "1|A")
		r.Load(r.Table("mode: snapshot"), r.Retries(table)...)
		r.Want(idAndS, "1|A", "2|bad")
	})
}

func TestASetThatRemovesTooMuchWaitsForAPerson(t *testing.T) {
	for _, settings := range []string{"key: id, history: true", "sortkey: id"} {
		rig.Each(t, func(t *testing.T, r *rig.Rig) {
			const count = "SELECT COUNT(*) FROM $.t"
			table := r.Table("mode: snapshot, " + settings)
			r.Load(table, numberedRows(r, "a.csv", 0, 200))
			r.Load(table, numberedRows(r, "b.csv", 0, 100))
			batch := r.Load(table, numberedRows(r, "c.csv", 0, 49))
			require.Equal(t, "it would remove 51 of 100 rows, which is more than max_shrink allows (50%): if that is right, run `penstock confirm test.t`",
				strings.Replace(batch.Files[0].Reason, r.Schema, "test", 1))
			r.Load(table, r.Retries(table)...)
			r.Want(count, "100")

			stale := confirmations(r, table)
			numberedRows(r, "c.csv", 0, 48) // which nobody has seen
			r.Load(table, stale...)
			r.Want(count, "100")
			r.Load(table, confirmations(r, table)...)
			r.Want(count, "48")

			r.Load(table, r.File("d.csv", "id,s"))
			r.Load(table, numberedRows(r, "e.csv", 0, 1))
			r.Load(table, confirmations(r, table)...) // too late
			r.Want(count, "1")
			r.Load(table, r.Bytes("f.csv", nil))
			r.Want(count, "1")
			require.EqualValues(t, 1, r.Load(table, confirmations(r, table)...).Counts.Removed)
			r.Want(count, "0")
			require.Empty(t, r.Rejects(table))
			if table.History {
				r.Want("SELECT COUNT(*), COUNT(valid_to) FROM $.t_history", "200|200")
			}
		})
	}
}

func TestAPartitionIsReplacedOnceItsMarkerIsNewerThanItsParts(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		const all = "SELECT id, month FROM $.t ORDER BY id"
		table := r.Table("mode: snapshot, snapshot: {scope: [month], complete: _SUCCESS}")
		old := partFile(r, "month=03/a.csv", "id", "1", "2")
		null := partFile(r, "month=__HIVE_DEFAULT_PARTITION__/a.csv", "id", "8")
		r.Load(table, old, null, partFile(r, "month=04/a.csv", "id", "9"))
		require.Equal(t, []string{"its marker _SUCCESS", "its marker _SUCCESS", "its marker _SUCCESS"}, incomplete(r, table))
		r.Load(table, r.File("_SUCCESS")) // above them all, where Spark puts it
		r.Want(all, "1|3", "2|3", "8|NULL", "9|4")
		require.Empty(t, incomplete(r, table))

		require.NoError(t, os.Remove(old.URL))
		first, second := partFile(r, "month=03/b.csv", "id", "3"), partFile(r, "month=03/c.csv", "id,month", "4,3", "5,4")
		r.Load(table, first, partFile(r, "month=__HIVE_DEFAULT_PARTITION__/a.csv", "id", "7"))
		require.Contains(t, incomplete(r, table)[0], "a new _SUCCESS")
		marker := r.File("_SUCCESS")
		require.Contains(t, r.Load(table, first).Files[0].Reason, "not the value that its file's name gives the scope")
		r.Load(table, partFile(r, "month=03/c.csv", "id,month", "4,3"), r.File("_SUCCESS"))
		r.Want(all, "3|3", "4|3", "7|NULL", "9|4")

		require.NoError(t, os.Remove(second.URL)) // as by a rule that expires old files
		r.Load(table, first, marker)
		r.Want(all, "3|3", "4|3", "7|NULL", "9|4")
		r.Load(table, r.File("_SUCCESS"))
		r.Want(all, "3|3", "7|NULL", "9|4")

		require.NoError(t, os.Remove(first.URL))
		r.Load(table, partFile(r, "month=03/_SUCCESS"))
		r.Load(table, confirmations(r, table)...)
		r.Want(all, "7|NULL", "9|4")
	})
}

func TestAManifestNamesASetsParts(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("mode: snapshot, key: id, snapshot: {complete: manifest}")
		stray, first := r.File("x/0002_part_00", "id,s", "9,stray"), r.File("x/0000_part_00", "id,s", "1,a")
		r.Load(table, first)
		require.Equal(t, []string{"a manifest that names its files"}, incomplete(r, table))
		r.Load(table, r.File("x/manifest",
			`{"entries":[{"url":"s3://elsewhere/y/0000_part_00"},{"url":"s3://elsewhere/y/0001_part_00","meta":{"content_length":9}}]}`))
		r.Load(table, r.File("x/0001_part_00", "id,s"))
		require.Contains(t, incomplete(r, table)[0], "0001_part_00")
		r.Load(table, stray, r.File("x/0001_part_00", "id,s", "2,b"))
		r.Want(idAndS, "1|a", "2|b")
		require.Empty(t, incomplete(r, table))

		r.Load(table, r.File("x/0000_part_00", "id,s", "2,B")) // the next export, under the same names
		require.Contains(t, incomplete(r, table)[0], "0001_part_00 to be written again")
		r.Load(table, r.File("x/manifest", "0000_part_00", "0001_part_00"))
		r.Want(idAndS, "1|a", "2|b")
		r.Load(table, r.File("x/0001_part_00", "id,s", "1,A"))
		r.Want(idAndS, "1|A", "2|B")

		r.Load(table, r.File("x/0000_part_00", "id,s", "3,c"), r.File("x/0001_part_00", "id,s", "1,a")) // of an export with more parts
		require.Contains(t, incomplete(r, table)[0], "manifest to be written again")
		r.Want(idAndS, "1|A", "2|B")
		r.Load(table, r.File("x/0002_part_00", "id,s", "2,b"), r.File("x/manifest", "0000_part_00", "0001_part_00", "0002_part_00"))
		r.Want(idAndS, "1|a", "2|b", "3|c")
	})
}

func TestASetWithNoneOfTheEarlierFieldsWaitsForAPerson(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("mode: snapshot, snapshot: {scope: [side]}, columns: {file: {from: $file}}")
		r.Load(table, partFile(r, "side=a/1.json", `{"id":1,"s":"a"}`))
		r.Load(table, partFile(r, "side=a/2.json", `{"id":2,"other":"b"}`))
		r.Load(table, partFile(r, "side=a/3.json", `{"error":"rate limited"}`))
		r.Want(idAndS, "2|NULL")
		require.Contains(t, r.Rejects(table)[0].Reason, "none of the fields")
		r.Load(table, confirmations(r, table)...)
		r.Want("SELECT id, error FROM $.t", "NULL|rate limited")
	})
}

func TestADynamoDBExportIsASet(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("mode: snapshot, key: id, envelope: dynamodb, snapshot: {complete: manifest}")
		export := func(name string, records ...string) {
			var lines []string
			for n, record := range records {
				key := fmt.Sprintf("%s/data/%d.json", name, n)
				r.Load(table, r.File(key, record))
				lines = append(lines, fmt.Sprintf(`{"itemCount":1,"dataFileS3Key":"AWSDynamoDB/%s"}`, key))
			}
			r.Load(table, r.File(name+"/manifest-files.json", lines...), r.File(name+"/manifest-summary.json", `{"exportTime":"2026-03-01T00:00:00Z"}`))
		}
		export("first", `{"Item":{"id":{"N":"1"},"s":{"S":"a"}}}`, `{"Item":{"id":{"N":"2"},"s":{"S":"b"}}}`)
		export("second", `{"Item":{"id":{"N":"2"}}}`, `{"Item":{"id":{"N":"3"},"s":{"S":"c"}}}`)
		r.Want(idAndS, "2|NULL", "3|c")
		export("incremental", `{"Metadata":{"WriteTimestampMicros":{"N":"1"}},"Keys":{"id":{"N":"4"}},"NewImage":{"id":{"N":"4"}}}`)
		r.Want(idAndS, "2|NULL", "3|c")
		require.Contains(t, r.Rejects(table)[0].Reason, "only a full export")
	})
}

func TestAQuietFolderIsASet(t *testing.T) {
	r := rig.Postgres(t)
	table := r.Table("mode: snapshot, key: id, snapshot: {complete: 10m}")
	first, second := r.File("x/a.csv", "id,s", "1,a"), r.File("x/b.csv", "id,s", "2,b")
	written := func(ago time.Duration) {
		require.NoError(t, os.Chtimes(second.URL, time.Now().Add(-ago), time.Now().Add(-ago)))
	}
	written(9 * time.Minute)
	batch := r.Load(table, first)
	require.Equal(t, journal.Waiting, batch.All()[0].Files[0].Status)
	require.Empty(t, batch.All()[0].Alerts)
	written(11 * time.Minute)
	r.Load(table, first)
	r.Want(idAndS, "1|a", "2|b")
}

func TestASetThatNeverCompletesRaisesOneAlert(t *testing.T) {
	r := rig.Postgres(t)
	table, part := r.Table("mode: snapshot, snapshot: {complete: _SUCCESS}"), r.File("x/a.csv", "id", "1")
	require.Contains(t, r.Load(table, part).All()[0].Alerts[0], "still waits for its marker _SUCCESS")
	require.Empty(t, r.Load(table, part).All()[0].Alerts)
	require.NoError(t, os.RemoveAll(filepath.Dir(part.URL)))
	r.Load(table, r.File("y/a.csv", "id", "1"), r.File("y/_SUCCESS"))
	require.Empty(t, incomplete(r, table))
}

func TestAFileIsReadWholeHoweverItChanges(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("mode: snapshot, snapshot: {scope: [file]}, columns: {file: {from: $file}}")
		r.Load(table, r.File("it's.csv", "id,s", "9,z"))
		for _, rows := range [][]string{{"1,a"}, {"1,a", "2,b"}, {"1,a"}} {
			r.Load(table, r.File("a.csv", append([]string{"id,s"}, rows...)...))
			r.Want("SELECT CAST(id AS varchar) || ',' || s FROM $.t ORDER BY id", append(rows, "9,z")...)
		}
	})
}

func TestAnOldFileThatIsTouchedOrSentAgainChangesNothing(t *testing.T) {
	r := rig.Postgres(t)
	table := r.Table("mode: snapshot, key: id")
	r.Load(table, r.File("mon.csv", "id,s", "1,a", "x"), r.File("tue.csv", "id,s", "2,b"))
	r.Load(table, r.File("mon.csv", "id,s", "1,a", "x"))
	r.Load(table, r.Retries(table)...)
	r.Want(idAndS, "2|b")
}

func TestASnapshotLeavesRowsThatTheDatabaseWontLetGo(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, s text UNIQUE CHECK (s <> 'bad'), boss int REFERENCES $.t)", "CREATE TABLE $.child (id int REFERENCES $.t)")
	table := r.Table("mode: snapshot, history: true")
	r.Load(table, r.File("a.csv", "id,s,boss", "1,a,", "2,b,1", "3,c,", "4,d,", "5,e,", "6,f,"))
	// A unique value is free once its row has gone.
	r.Load(table, r.File("b.csv", "id,s,boss", "1,a,", "2,b,1", "3,c,", "4,d,", "5,e,", "7,f,"))
	r.Exec("INSERT INTO $.child VALUES (3)")
	batch := r.Load(table, r.File("c.csv", "id,s,boss", "2,b,", "5,bad,", "7,f,"))
	require.Equal(t, journal.Counts{Read: 3, Applied: 1, Superseded: 1, Rejected: 1, Unchanged: 1, Removed: 2}, batch.Counts)
	require.Contains(t, batch.Alerts[0], "1 rows that the files lack stay")
	r.Want(idAndS, "2|b", "3|c", "5|e", "7|f")
	r.Want("SELECT id, s FROM $.t_history WHERE valid_to IS NULL ORDER BY id", "2|b", "3|c", "5|e", "7|f")
}

func TestASetThatFailsHoldsUpNoOther(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int UNIQUE, s text, p int)", "CREATE TABLE $.child (id int REFERENCES $.t (id))")
	table := r.Table("mode: snapshot, snapshot: {scope: [p]}")
	r.Load(table, partFile(r, "p=1/a.csv", "id,s", "1,a"))
	r.Exec("INSERT INTO $.child VALUES (1)")
	r.Load(table, partFile(r, "p=1/b.csv", "id,s", "1,A"), partFile(r, "p=2/a.csv", "id,s", "2,b"))
	r.Want(idAndS, "1|a", "2|b")
	require.Contains(t, r.Rejects(table)[0].Reason, "fails alone")
}

func TestAPlanShowsWhatASnapshotRemoves(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		table, loader := r.Table("mode: snapshot, key: id, history: true"), r.Loader()
		r.Load(table, r.File("a.csv", "id,s", "1,a"))
		plan, err := loader.Plan(t.Context(), loader.Warehouse.Inspect, table, []pending.Input{r.File("b.csv", "id,s", "2,b")})
		require.NoError(t, err)
		require.Regexp(t, `(?s)DELETE FROM "test"."t"\nUSING penstock_gone.*UPDATE "test"."t_history".*floor:.*COMMIT;\n$`, plan)
		r.Want(idAndS, "1|a")
	})
}

func TestReplacedFilesStayReplaced(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, replacing := r.Table("key: id"), r.Table("key: id")
		replacing.Mode = config.Replace
		mon, other, tue := r.File("mon.csv", "id,s", "1,a", "2,b"), r.File("other.csv", "id,s", "3,c"), r.File("tue.csv", "id,s", "1,A")
		r.Load(table, mon)
		r.Load(replacing, tue)
		r.Load(table, mon, other, tue)
		r.Want(idAndS, "1|A", "3|c")
	})
}

func TestAnAppendSaysThatACorrectedFilesRowsStay(t *testing.T) {
	r := rig.Postgres(t)
	table := r.Table("")
	r.Load(table, r.File("a.csv", "n", "1"))
	require.Empty(t, r.Load(table, r.File("a.csv", "n", "1", "2")).Warnings)
	require.Regexp(t, "earlier rows stay.*snapshot", r.Load(table, r.File("a.csv", "n", "3")).Warnings[0])
}

func TestALargeSetIsComparedWithACopyMadeWhileItIsRead(t *testing.T) {
	r := rig.Postgres(t)
	table, padding := r.Table("mode: snapshot, key: id, soft_delete: gone"), strings.Repeat("x", 600)
	export := func(name, header string, from int, last ...string) pending.Input {
		lines := []string{header}
		for id := from; id < 2000; id++ {
			lines = append(lines, fmt.Sprintf("%d,%s,", id, padding))
		}
		return r.File(name, append(lines, last...)...)
	}
	r.Load(table, export("a.csv", "id,s,n", 0, "2000,a,1"))
	r.Statements()
	batch := r.Load(table, export("b.csv", "id,s,n", 1, "2000,a,2", "2001,,"))
	require.Equal(t, journal.Counts{Read: 2001, Applied: 2, Superseded: 1999, Unchanged: 1999, Removed: 1}, batch.Counts)
	before, within, _ := strings.Cut(strings.Join(r.Statements(), ";"), "BEGIN")
	require.Contains(t, before, `ORDER BY _t."id"`)
	require.NotContains(t, within, `ORDER BY _t."id"`)

	batch = r.Load(table, export("c.csv", "id,s,n", 0, "2000,a,2.5")) // a wider type makes the copy useless
	require.Equal(t, journal.Counts{Read: 2001, Applied: 2, Superseded: 1999, Unchanged: 1999, Removed: 1}, batch.Counts)
	r.Want("SELECT id, n, gone FROM $.t WHERE id IN (0, 2000, 2001) ORDER BY id", "0|NULL|f", "2000|2.5|f", "2001|NULL|t")
}

func TestAFileWithoutItsScopeLoadsOnceTheSettingsFit(t *testing.T) {
	r := rig.Postgres(t)
	table, file := r.Table("mode: snapshot, snapshot: {scope: [region]}"), r.File("eu.csv", "id,s", "1,a")
	require.Contains(t, r.Load(table, file).Files[0].Reason, "doesn't give the scope's region")
	file.Captures = map[string]string{"region": "eu"}
	r.Load(table, file)
	r.Want("SELECT id, region FROM $.t", "1|eu")
	require.Empty(t, r.Rejects(table))
}

func TestASetIsRetriedThoughItsRejectsAreLost(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, s varchar(3))")
	table := r.Table("mode: snapshot")
	r.Load(table, r.File("a.csv", "id,s", "1,a", "2,long"))
	for object, err := range r.State.List(t.Context(), "rejects/", "") {
		require.NoError(t, err)
		require.NoError(t, r.State.Delete(t.Context(), object.Key))
	}
	r.Exec("ALTER TABLE $.t ALTER s TYPE text")
	r.Load(table, r.Retries(table)...)
	r.Want(idAndS, "1|a", "2|long")
	require.Empty(t, r.Rejects(table))
}

func TestLoadersThatRaceEndWithTheNewestSet(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("mode: snapshot")
		r.Load(table, r.File("0.csv", "id,s", "0,a"))
		var group errgroup.Group
		for n := 1; n <= 4; n++ {
			file, loader := r.File(fmt.Sprint(n, ".csv"), "id,s", fmt.Sprint(n, ",a")), r.Loader()
			group.Go(func() error {
				_, err := loader.Load(t.Context(), table, []pending.Input{file})
				return err
			})
		}
		require.NoError(t, group.Wait())
		r.Want(idAndS, "4|a")
	})
}
