package conformance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// pair is two tables with the same settings. One process loads alone, and workers stage for shared.
type pair struct {
	*rig.Rig
	alone, shared config.Table
}

var pairs = 0

func newPair(t *testing.T, r *rig.Rig, settings string) *pair {
	pairs++
	r.T = t
	table := func(prefix string) config.Table {
		name := fmt.Sprintf("%s%03d", prefix, pairs)
		if strings.Contains(settings, "route:") {
			name += "_{route}"
		}
		parsed, err := config.Parse(fmt.Appendf(nil, "name: test\ntables:\n  test.%s: {files: '**', %s}\n", name, settings), os.LookupEnv)
		require.NoError(t, err)
		return parsed.Rules[0]
	}
	return &pair{Rig: r, alone: table("alone"), shared: table("share")}
}

// exec runs a statement on both tables, which it calls TABLE_NAME.
func (p *pair) exec(sql string) {
	p.Exec(strings.ReplaceAll(sql, "TABLE_NAME", p.alone.Name.String()), strings.ReplaceAll(sql, "TABLE_NAME", p.shared.Name.String()))
}

// load gives both tables a batch, which must leave them alike. It returns the rounds that the workers took.
func (p *pair) load(inputs ...pending.Input) []int {
	p.T.Helper()
	fanout := p.Fanout(p.shared, inputs...)
	p.finish(fanout, inputs...)
	require.NotEmpty(p.T, fanout.Rounds, "workers were asked for")
	return fanout.Rounds
}

func (p *pair) finish(fanout *rig.Fanout, inputs ...pending.Input) {
	p.T.Helper()
	batch, err := fanout.Finish()
	require.NoError(p.T, err)
	p.compare(batch, inputs...)
}

// compare has one process load the inputs of a batch that the other table has had.
func (p *pair) compare(batch journal.Batch, inputs ...pending.Input) {
	p.T.Helper()
	require.Empty(p.T, p.S3.Keys(p.T, "state", "staged/"))
	wanted, err := p.Try(p.alone, inputs...)
	require.NoError(p.T, err)
	require.Equal(p.T, p.describe(p.alone, wanted), p.describe(p.shared, batch))
}

// describe lists all that a person can see of a feed after a batch.
func (p *pair) describe(table config.Table, batch journal.Batch) (lines []string) {
	stem := table.Name.Table[:len("alone000")]
	for _, name := range p.Rows("SELECT relname FROM pg_class WHERE relkind = 'r' AND relname LIKE '" + stem + "%' AND relname NOT LIKE 'test%' ORDER BY 1") {
		lines = append(lines, p.Rows("SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid "+
			"WHERE relname = '"+name+"' AND attnum > 0 ORDER BY attnum")...)
		if exists := p.Rows("SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE nspname = 'test' AND relname = '" + name + "'"); len(exists) > 0 {
			lines = append(append(lines, name), slices.Sorted(slices.Values(p.Rows("SELECT * FROM test."+name)))...)
		}
	}
	lines = append(lines, fmt.Sprintf("%s %+v %q %q %q", batch.Outcome, batch.Counts, batch.Changes, batch.Alerts, batch.Warnings))
	for _, file := range batch.Files {
		lines = append(lines, fmt.Sprint(file.URL, file.Status, file.Size, file.Arrival.Unix(), file.Read, file.Rejected, file.Reason, file.OddValues))
	}
	for _, r := range p.Rejects(table) {
		lines = append(lines, fmt.Sprint(r.File, r.Line, r.Column, r.Reason, r.Value, r.Text, r.Origin.Ordinal, r.Origin.Start, r.Origin.Digest))
	}
	for i := range lines {
		lines[i] = strings.ReplaceAll(lines[i], stem, "t")
	}
	return lines
}

// randomFiles have few keys and versions, so that most keys are in several shares, and many records tie.
func (p *pair) randomFiles(random *rand.Rand, fields ...string) (inputs []pending.Input) {
	folder := fmt.Sprint(random.Int())
	for file := range 5 {
		var lines []string
		for range 4 + random.IntN(10) {
			line := fmt.Sprintf(`{"id":%d,"v":%d,"type":"t%d"`, random.IntN(8), random.IntN(6), random.IntN(4))
			for _, field := range fields {
				if value := random.IntN(100); value < 10 {
					line += fmt.Sprintf(`,%q:null`, field)
				} else if value < 14 {
					line += fmt.Sprintf(`,%q:"odd"`, field)
				} else if value < 70 {
					line += fmt.Sprintf(`,%q:%d`, field, value)
				}
			}
			switch random.IntN(14) {
			case 0, 1:
				line += `,"op":"d"`
			case 2:
				line += `,,`
			}
			lines = append(lines, line+"}")
		}
		arrival := time.Date(2026, 1, 1, 0, 0, random.IntN(3), 0, time.UTC)
		inputs = append(inputs, p.FileAt(fmt.Sprintf("%s/%d.json", folder, file), arrival, lines...))
	}
	return inputs
}

func TestWorkersLeaveTheTableAsOneLoaderWould(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	const typed, deletes = "columns: {a: bigint, b: bigint}, ", "delete_when: {op: d}, "
	for seed, settings := range []string{
		"mode: append",
		typed + "mode: append, row_number: n",
		typed + "mode: insert, key: id",
		"key: id",
		typed + deletes + "key: id, version: v",
		typed + deletes + "key: id, version: v, soft_delete: gone",
		typed + deletes + "key: id, version: v, history: true",
		typed + deletes + "key: id, absent: 'null', where: {type: [t0, t1, t2]}",
		typed + "key: id, version: v, mismatch: rescue",
		typed + "key: id, version: v, max_rejects: 1",
		typed + deletes + "key: id, version: v, route: type",
		"mode: append, route: {by: type, max: 2}",
	} {
		t.Run(settings, func(t *testing.T) {
			p, random := newPair(t, r, settings), rand.New(rand.NewPCG(uint64(seed), 19))
			p.load(p.randomFiles(random, "a", "b")...)
			p.load(p.randomFiles(random, "a", "b", "c")...)
			p.load(p.randomFiles(random, "a")...)
		})
	}
}

func TestWorkersShareWhatOnlySomeFilesShow(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	files := func(p *pair, extension string, contents ...string) (inputs []pending.Input) {
		for _, content := range contents {
			inputs = append(inputs, p.File(pending.NewToken()+extension, content))
		}
		return inputs
	}
	t.Run("a table that fits takes one round", func(t *testing.T) {
		p := newPair(t, r, "key: id")
		require.Equal(t, []int{3, 3}, p.load(files(p, ".csv", "id,a\n1,x", "id,a\n2,y", "id,a\n1,z")...))
		require.Equal(t, []int{3}, p.load(files(p, ".csv", "id,a\n1,p", "id,a\n3,q", "id,a\n3,r")...))
		require.Equal(t, []int{3, 3}, p.load(files(p, ".json", `{"id":1,"a":"s"}`, `{"id":3}`, `{"id":2,"a":"t"}`)...), "a patch in one share changes how all spell their rows")
	})
	t.Run("columns that the same row of two shares has", func(t *testing.T) {
		p := newPair(t, r, "key: id, columns: {id: bigint, a: bigint, b: bigint}")
		p.load(files(p, ".json", `{"id":1,"a":1,"b":1}`, `{"id":2,"a":2,"b":2}`)...)
		p.load(files(p, ".json", `{"id":1,"a":5}`, `{"id":2,"b":6}`)...)
	})
	t.Run("spellings", func(t *testing.T) {
		p := newPair(t, r, "mode: append")
		p.load(files(p, ".csv", "day;n\n03/04/2026;1,250", "day;n\n25/04/2026;3,5", "day;n\n05/04/2026;7")...)
		p = newPair(t, r, "format: {dates: dmy}")
		p.load(files(p, ".csv", "day,n\n03/04/2026,1", "day,n\n04/25/2026,2", "day,n\n05/04/2026,3")...)
	})
	t.Run("a dialect", func(t *testing.T) {
		p := newPair(t, r, "mode: append")
		p.load(files(p, ".csv", "a,b\n1,\"x\\\\y\"", "a,b\n2,\"say \\\"hi\\\", twice\"", "a,b\n3,\\N")...)
	})
	t.Run("names", func(t *testing.T) {
		p := newPair(t, r, "flatten: 2")
		p.load(files(p, ".json", `{"userId":1,"o":{"x":1}}`, `{"user_id":2,"userId":3}`, `{"o_x":4,"User Id":5}`)...)
	})
	t.Run("null objects", func(t *testing.T) {
		p := newPair(t, r, "flatten: 2, key: id, version: v")
		p.load(files(p, ".json", `{"id":1,"v":5,"o":null}`, `{"id":2,"v":5,"o":{"x":1}}`, `{"id":3,"v":5}`)...)
		p.load(files(p, ".json", `{"id":1,"v":1,"o":{"y":1}}`, `{"id":2,"v":6,"o":null}`, `{"id":3,"v":1,"o":{"y":3}}`)...)
	})
	t.Run("a longer text", func(t *testing.T) {
		p := newPair(t, r, "key: id")
		p.load(files(p, ".csv", "id,a\n1,x", "id,a\n2,y")...)
		p.load(files(p, ".csv", "id,a\n1,"+strings.Repeat("x", 900), "id,a\n2,"+strings.Repeat("y", 800))...)
	})
	t.Run("files that are corrupt, gone or alike", func(t *testing.T) {
		p := newPair(t, r, "mode: append")
		inputs := append(files(p, ".json", `{"a":1}`, `{"a":1}`, `{"a":2}`), p.Bytes("cut.json.gz", []byte("\x1f\x8b\x08\x00\x00")))
		for _, folder := range []string{"one/", "two/"} {
			inputs = append(inputs, p.File(folder+"s-1-2026-01-01-00-00-00-0a1b2c3d-0a1b-4a1b-8a1b-0a1b2c3d4e5f", `{"a":3}`))
		}
		require.NoError(t, os.Remove(inputs[2].URL))
		p.load(append(inputs, inputs[0])...)
	})
	t.Run("records that fail a check", func(t *testing.T) {
		p := newPair(t, r, "key: id, checks: {positive: a > 0}")
		p.load(files(p, ".csv", "id,a\n1,1\n2,2", "id,a\n1,-1\n3,3", "id,a\n2,5\n4,4")...)
	})
	t.Run("a change stream", func(t *testing.T) {
		change := func(op string, lsn, id int) string {
			return fmt.Sprintf(`{"op":%q,"before":{"id":%d},"after":{"id":%[2]d,"a":%d},"source":{"connector":"postgresql","lsn":%[3]d,"ts_ms":%d},"ts_ms":%[4]d}`, op, id, lsn, 1e12+lsn)
		}
		p := newPair(t, r, "envelope: debezium, key: id, history: true")
		p.load(files(p, ".json", change("u", 30, 1), change("c", 10, 1)+"\n"+change("c", 11, 2), change("d", 20, 2))...)
		p.load(files(p, ".json", change("u", 15, 2), change("u", 40, 3), change("d", 50, 1))...)
	})
}

func TestNoReportOutlivesWhatItRestsOn(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	for name, meanwhile := range map[string]func(*pair, []pending.Input){
		"a column is added":    func(p *pair, _ []pending.Input) { p.exec("ALTER TABLE TABLE_NAME ADD COLUMN b bigint") },
		"a column is dropped":  func(p *pair, _ []pending.Input) { p.exec("ALTER TABLE TABLE_NAME DROP COLUMN a") },
		"the table is dropped": func(p *pair, _ []pending.Input) { p.exec("DROP TABLE TABLE_NAME") },
		"another loader has a file": func(p *pair, inputs []pending.Input) {
			p.compare(p.Load(p.shared, inputs[0]), inputs[0])
		},
		"a person is erased": func(p *pair, _ []pending.Input) {
			erase(p.Rig, p.alone, "id=4")
			erase(p.Rig, p.shared, "id=4")
		},
		"the settings change": func(p *pair, _ []pending.Input) {
			p.alone.Columns = []config.Column{{Name: "a", Drop: true}}
			p.shared.Columns = p.alone.Columns
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, r, "mode: append")
			var inputs []pending.Input
			for n := range 7 {
				inputs = append(inputs, p.File(pending.NewToken()+".json", fmt.Sprintf(`{"id":%d,"a":%[1]d}`, n)))
			}
			p.load(inputs[:2]...)
			fanout := p.Fanout(p.shared, inputs[2:]...)
			_, tasks, err := fanout.Turn()
			require.NoError(t, err)
			fanout.Work(tasks...)
			fanout.Work(tasks...)
			meanwhile(p, inputs[2:])
			fanout.Table = p.shared
			p.finish(fanout, inputs[2:]...)
			require.Greater(t, len(fanout.Rounds), 1, "the workers read again")
		})
	}
}

func TestWhatWorkersCannotStageIsLeftToOrdinaryBatches(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	for _, c := range []struct{ name, settings, table, reason string }{
		{"children", "key: id, children: {items: items}", "", "can't be shared"},
		{"a patch that makes no whole row", "key: id", "(id bigint, a bigint, b bigint NOT NULL)", "read the rows"},
		{"ids", "mode: append", "(id bigint IDENTITY(1, 1), a bigint, b bigint)", "read the rows"},
		{"checks that fail in every file", "checks: {large: a > 5}", "(id bigint, a bigint, b bigint)", "`checks`"},
		{"a routed table's refusal", "key: id, route: a, checks: {divides: 1 / (id - 1) > 0}", "", "read the rows"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newPair(t, r, c.settings)
			if c.table != "" {
				p.exec("CREATE TABLE TABLE_NAME " + c.table)
			}
			inputs := []pending.Input{p.File(c.name+"1.json", `{"id":1,"a":1}`), p.File(c.name+"2.json", `{"id":2,"a":2,"b":2}`)}
			_, err := p.Fanout(p.shared, inputs...).Finish()
			require.ErrorIs(t, err, load.ErrUnshared)
			require.ErrorContains(t, err, c.reason)
			p.compare(p.Load(p.shared, inputs...), inputs...)
		})
	}
}

func TestWorkersPartsOutlastATransactionThatFails(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	for _, fault := range []standin.Fault{{On: "COPY", Failure: standin.SerializationFailure}, {On: "COMMIT", Failure: standin.LostReply}} {
		p := newPair(t, r, "mode: append")
		p.load(p.File(fault.On+"1.csv", "a", "1"), p.File(fault.On+"2.csv", "a", "2"))
		inputs := []pending.Input{p.File(fault.On+"3.csv", "a", "3"), p.File(fault.On+"4.csv", "a", "4")}
		r.Standin.Inject(fault)
		require.Equal(t, []int{2}, p.load(inputs...))
		require.Zero(t, r.Standin.Disarm())
	}
}

func TestARowOfWorkersThatCopyRefusesLoadsNothing(t *testing.T) {
	p := newPair(t, rig.Standin(t, standin.Options{}), "mode: append")
	p.load(p.File("1.csv", "a", "1"), p.File("2.csv", "a", "2"))
	inputs := []pending.Input{p.File("3.csv", "a", "3"), p.File("4.csv", "a", "4")}
	p.Standin.Inject(standin.Fault{On: "COPY", Error: &pgconn.PgError{Severity: "ERROR", Code: "XX000", Message: "Load into table 'penstock_staging' failed."}})
	_, err := p.Fanout(p.shared, inputs...).Finish()
	require.ErrorIs(t, err, load.ErrUnshared)
	p.compare(p.Load(p.shared, inputs...), inputs...)
}

func TestAFileThatChangesBetweenWorkersRoundsLoadsNothing(t *testing.T) {
	p := newPair(t, rig.Standin(t, standin.Options{}), "mode: append")
	var inputs []pending.Input
	for _, key := range []string{"in/0.csv", "in/1.csv"} {
		p.S3.Put(t, "state", key, []byte("a\n1\n"))
		file, err := p.Files.Stat(t.Context(), "s3://state/"+key)
		require.NoError(t, err)
		inputs = append(inputs, pending.Input{File: file})
	}
	fanout := p.Fanout(p.shared, inputs...)
	_, tasks, err := fanout.Turn()
	require.NoError(t, err)
	fanout.Work(tasks...)
	p.S3.Put(t, "state", "in/1.csv", []byte("a\n3\n"))
	_, err = fanout.Finish()
	require.ErrorIs(t, err, load.ErrUnshared)
	require.ErrorContains(t, err, "changed while the workers read it")
	p.compare(p.Load(p.shared, inputs...), inputs...)
}
