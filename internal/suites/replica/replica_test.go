package replica

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/internal/testkit/testdb"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/pending"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func TestTheCopyEqualsTheSource(t *testing.T) {
	const seed = 1
	s := runSource(t, rand.New(rand.NewPCG(seed, 0)))
	require.Equal(t, 2, s.count(func(c change) bool { return c.op == "TRUNCATE" }))
	require.Positive(t, s.count(func(c change) bool { return c.oldID == "" && c.logged["body"] == toasted }))
	require.Positive(t, s.count(func(c change) bool { return c.oldID != "" && c.logged["body"] == toasted }))

	const debezium = "envelope: debezium, truncate: apply, "
	for _, way := range []struct {
		name, settings string
		deliver        func(*delivery)
	}{
		{"debezium, shuffled", debezium, func(d *delivery) { d.inBatches(d.shuffled(d.debezium(s))) }},
		{"debezium, shuffled, with history", debezium + "history: true, ", func(d *delivery) { d.inBatches(d.shuffled(d.debezium(s))) }},
		{"debezium, shuffled in one batch", debezium, func(d *delivery) { d.Load(d.table, d.shuffled(d.debezium(s))...) }},
		{"dms, shuffled, with history", "envelope: dms, history: true, ", func(d *delivery) { d.dms(s) }},
	} {
		t.Run(way.name, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, n int, body varchar(4000))")
				d := &delivery{Rig: r, table: r.Table(way.settings + "key: id"), random: rand.New(rand.NewPCG(seed, 1))}
				way.deliver(d)
				require.Empty(t, r.Rejects(d.table))
				r.Want(fmt.Sprintf(allRows, "$.t"), s.rows...)
				if d.table.History {
					r.Want("SELECT COUNT(*) FROM $.t_history WHERE body IS NULL", "0")
					r.Want(fmt.Sprintf(allRows, "$.t_history WHERE valid_to IS NULL"), s.rows...)
				}
			})
		})
	}
}

type delivery struct {
	*rig.Rig
	table  config.Table
	random *rand.Rand
}

// shuffled also announces some of the files twice.
func (d *delivery) shuffled(files []pending.Input) []pending.Input {
	for range len(files) / 4 {
		files = append(files, files[d.random.IntN(len(files))])
	}
	d.random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	return files
}

func (d *delivery) inBatches(files []pending.Input) {
	for batch := range slices.Chunk(files, 2) {
		_, err := d.Try(d.table, batch...)
		require.NoError(d.T, err)
	}
}

// debezium writes the events. Some files begin with the end of the last, as after a restart.
func (d *delivery) debezium(s source) (files []pending.Input) {
	var events []string
	event := func(op string, r row, at time.Time, lastCommit *string, lsn int64) string {
		sequence, _ := json.Marshal([]*string{lastCommit, new(fmt.Sprint(lsn))})
		image := "null"
		if r != nil {
			body, _ := json.Marshal(strings.Replace(r["body"], toasted, "__debezium_unavailable_value", 1))
			image = fmt.Sprintf(`{"id":%s,"n":%s,"body":%s}`, r["id"], orNull(r["n"]), body)
		}
		side := map[bool]string{true: "before", false: "after"}[op == "d"]
		return fmt.Sprintf(`{"op":%q,%q:%s,"source":{"connector":"postgresql","name":"shop","ts_ms":%d,"sequence":%q,"lsn":%d}}`,
			op, side, image, at.UnixMilli(), sequence, lsn)
	}
	for _, id := range slices.Sorted(maps.Keys(s.snapshot.after)) {
		events = append(events, event("r", s.snapshot.after[id], s.snapshot.at, nil, s.snapshot.commitLSN))
	}
	var lastCommit *string
	for _, x := range s.transactions {
		for _, c := range x.changes {
			op := map[string]string{"INSERT": "c", "UPDATE": "u", "DELETE": "d", "TRUNCATE": "t"}[c.op]
			switch {
			case c.oldID != "":
				events = append(events, event("d", row{"id": c.oldID}, x.at, lastCommit, c.lsn), "null", event("c", c.logged, x.at, lastCommit, c.lsn))
			case op == "t":
				events = append(events, event(op, nil, x.at, lastCommit, c.lsn))
			default:
				events = append(events, event(op, c.logged, x.at, lastCommit, c.lsn))
			}
		}
		lastCommit = new(fmt.Sprint(x.commitLSN))
	}
	for from := 0; from < len(events); {
		to := min(from+5+d.random.IntN(15), len(events))
		files = append(files, d.File(fmt.Sprintf("%04d.json", from), events[max(from-d.random.IntN(4), 0):to]...))
		from = to
	}
	return files
}

func orNull(text string) string {
	if text == "" {
		return "null"
	}
	return text
}

// dms answers a truncate as DMS and its operator do: the table's files are deleted, and it is reloaded.
func (d *delivery) dms(s source) {
	var files []pending.Input
	var changes []string
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	write := func(name string, lines []string) {
		files = append(files, d.FileAt("t/"+name, now, append([]string{"Op,id,n,body,BI_id"}, lines...)...))
		now = now.Add(10 * time.Minute)
	}
	line := func(op string, r row, oldID string) string {
		return strings.Join([]string{op, r["id"], r["n"], r["body"], oldID}, ",")
	}
	fullLoad := func(rows map[string]row) {
		number := 0
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(rows)), 6) {
			var lines []string
			for _, id := range ids {
				lines = append(lines, line("I", rows[id], ""))
			}
			number++
			write(fmt.Sprintf("LOAD%08X.csv", number), lines)
		}
	}
	flush := func() {
		write(now.Format("20060102-150405")+"000.csv", changes)
		changes = nil
	}
	fullLoad(s.snapshot.after)
	for _, x := range s.transactions {
		if slices.ContainsFunc(x.changes, func(c change) bool { return c.op == "TRUNCATE" }) {
			d.inBatches(d.shuffled(files))
			require.NoError(d.T, os.RemoveAll(filepath.Join(d.Dir, "t")))
			files, changes = nil, nil
			fullLoad(x.after)
			continue
		}
		for _, c := range x.changes {
			changes = append(changes, line(c.op[:1], c.whole, c.oldID))
		}
		if len(changes) > 15 {
			flush()
		}
	}
	flush()
	d.inBatches(d.shuffled(files))
}
