package faults

import (
	"bytes"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/source/event"
	"github.com/penstock/penstock/shared/source/partition"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// story is one event, and all that must be true once it has been dealt with. $ stands for the table.
type story struct {
	name string
	// suffix follows the table's name in the feed's.
	suffix   string
	create   string
	settings string
	// earlier is loaded first, with no fault.
	earlier []pending.Input
	// The event announces files or, under fixed settings, asks for the rejects to be retried.
	files []pending.Input
	fixed string
	// disk, unless zero, has them loaded in slices.
	disk int64

	want    map[string][]string
	counts  journal.Counts
	rejects []string
}

func stories(r *rig.Rig) []story {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	fmt.Fprint(writer, `{"n":3}`+"\n"+`{"n":`+"\n"+`{"n":4}`+"\n")
	require.NoError(r.T, writer.Close())
	day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }
	large := strings.Repeat(strings.Repeat(" ", 1<<20)+"\n", 8) // blank lines, which have PostgreSQL written to early
	inFolder := func(name string, lines ...string) pending.Input {
		input := r.File(name, lines...)
		input.Captures = partition.Capture(nil, name)
		return input
	}
	return []story{{
		name: "append", // to a table that has neither been made nor has a ledger
		files: []pending.Input{
			r.File("a.csv", "n", "1", "1", "2"), r.Bytes("b.json.gz", packed.Bytes()), r.Bytes("cut.json.gz", packed.Bytes()[:packed.Len()-9]),
		},
		want:    map[string][]string{"SELECT n FROM $ ORDER BY n": {"1", "1", "2", "3", "4"}},
		counts:  journal.Counts{Read: 6, Applied: 5, Rejected: 1},
		rejects: []string{"b.json.gz:2", "cut.json.gz:0"},
	}, {
		name:     "slices", // of two records each, while another file waits
		settings: "row_number: place, columns: {n: bigint}", disk: 800,
		files:   []pending.Input{r.File("large.csv", "n", "1", "2", "3", "four", "5"), r.File("behind.csv", "n", "6")},
		want:    map[string][]string{"SELECT place, n FROM $ ORDER BY place": {"1|1", "2|2", "3|3", "4|5", "5|6"}},
		counts:  journal.Counts{Read: 6, Applied: 5, Rejected: 1},
		rejects: []string{"large.csv:5"},
	}, {
		name:     "upsert",
		create:   "CREATE TABLE $ (id varchar(9) PRIMARY KEY, v bigint, x bigint NOT NULL, n bigint)",
		settings: "version: v, row_number: n, delete_when: {op: D}",
		earlier:  []pending.Input{r.File("old.csv", "id,v,x", "kept,5,1", "updated,5,1")},
		files: []pending.Input{r.File("changes.json",
			`{"id":"kept","v":4,"x":2}`, `{"id":"updated","v":6,"x":2}`, `{"id":"new","v":1,"x":2}`, `{"id":"wrong","v":1,"x":"two"}`,
			`{"id":"refused","v":1}`, `{"id":"gone","v":1,"x":2}`, `{"id":"gone","v":2,"op":"D"}`, `{"id":"last","v":1,"x":2}`)},
		want:    map[string][]string{"SELECT n, id, v, x FROM $ ORDER BY n": {"1|kept|5|1", "2|updated|6|2", "3|new|1|2", "4|last|1|2"}},
		counts:  journal.Counts{Read: 10, Applied: 6, Superseded: 2, Rejected: 2},
		rejects: []string{"changes.json:4", "changes.json:5"},
	}, {
		name:     "history", // with a new column, and a text that outgrows Redshift's first guess
		settings: "key: id, version: v, history: true, delete_when: {op: D}",
		earlier:  []pending.Input{r.File("first.csv", "id,v,x", "1,5,five", "2,5,five")},
		files:    []pending.Input{r.File("later.csv", "id,v,x,y,op", "1,7,"+strings.Repeat("7", 600)+",new,", "1,3,three,late,", "2,6,,,D")},
		want: map[string][]string{
			"SELECT id, v, LENGTH(x), y FROM $":                                       {"1|7|600|new"},
			"SELECT id, valid_from, valid_to, LENGTH(x) FROM $_history ORDER BY 1, 2": {"1|3|5|5", "1|5|7|4", "1|7||600", "2|5|6|4"},
		},
		counts: journal.Counts{Read: 5, Applied: 4, Superseded: 1},
	}, {
		name:     "children", // of which one is late, one is kept, and one is refused with its parent
		settings: "key: id, version: v, delete_when: {op: D}, checks: {small: v < 99}, children: {items: p}",
		earlier:  []pending.Input{r.File("carts.json", `{"id":1,"v":1,"p":[1,2]}`, `{"id":2,"v":5}`, `{"id":3,"v":1,"p":[3]}`, `{"id":4,"v":1,"p":[4]}`)},
		files: []pending.Input{r.File("more-carts.json",
			`{"id":1,"v":2,"p":[5]}`, `{"id":2,"v":2,"p":[6]}`, `{"id":3,"v":2}`, `{"id":3,"v":99,"p":[]}`, `{"id":4,"v":2,"op":"D"}`)},
		want: map[string][]string{
			"SELECT id, v FROM $ ORDER BY id":     {"1|2", "2|5", "3|2"},
			"SELECT * FROM $_items ORDER BY 1, 2": {"1|0|5", "2|0|6", "3|0|3"},
		},
		counts:  journal.Counts{Read: 9, Applied: 7, Superseded: 1, Rejected: 1},
		rejects: []string{"more-carts.json:4"},
	}, {
		name:   "routes", // to a table that exists, a new one, one that is broken, and one past max
		suffix: "_{route}", settings: "route: {by: type, max: 3}, checks: {has n: n > 0}",
		earlier: []pending.Input{r.File("event.json", `{"type":"old","n":1}`)},
		files:   []pending.Input{r.File("events.json", `{"type":"old","n":2}`, `{"type":"new","n":3}`, `{"type":"broken"}`, `{"type":"extra","n":4}`)},
		want:    map[string][]string{"SELECT n FROM $_old ORDER BY n": {"1", "2"}, "SELECT n FROM $_new": {"3"}, "SELECT n FROM $_other": {"4"}},
		counts:  journal.Counts{Read: 5, Applied: 4, Rejected: 1},
		rejects: []string{"events.json:3"},
	}, {
		name:     "replay", // of three rejects: one is fixed, one is too, but is stale, and one is still wrong
		create:   "CREATE TABLE $ (id bigint PRIMARY KEY, v bigint, day date)",
		earlier:  []pending.Input{r.File("days.csv", "id,v,day", "1,1,03/04/2026", "2,1,03/04/2026", "3,1,never", "2,2,2027-01-01")},
		settings: "version: v", fixed: "version: v, columns: {day: {parse: DD/MM/YYYY}}",
		want:    map[string][]string{"SELECT id, day FROM $ ORDER BY id": {"1|2026-04-03", "2|2027-01-01"}},
		counts:  journal.Counts{Read: 7, Applied: 2, Superseded: 1, Rejected: 4},
		rejects: []string{"days.csv:4"},
	}, {
		name:     "snapshots", // two at once, of which the later has a reject, and then one that is empty
		create:   "CREATE TABLE $ (id bigint PRIMARY KEY, x varchar(3))",
		settings: "mode: snapshot, history: true",
		earlier:  []pending.Input{r.File("mon.csv", "id,x", "1,a", "2,b", "3,c")},
		files:    []pending.Input{r.File("tue.csv", "id,x", "1,a", "2,B", "4,d"), r.File("wed.csv", "id,x", "1,A", "4,long"), r.File("thu.csv", "id,x")},
		want: map[string][]string{
			"SELECT id, x FROM $ ORDER BY id":                                       {"1|A", "4|d"},
			"SELECT id, x, valid_to IS NULL FROM $_history ORDER BY id, valid_from": {"1|a|f", "1|A|t", "2|b|f", "2|B|f", "3|c|f", "4|d|t"},
		},
		counts:  journal.Counts{Read: 8, Applied: 6, Superseded: 1, Rejected: 1, Unchanged: 1, Removed: 2},
		rejects: []string{"wed.csv:3", "thu.csv:0"},
	}, {
		name:     "folder", // whose parts replace the rows of a table without a key
		settings: "mode: snapshot, snapshot: {complete: _SUCCESS}",
		earlier:  []pending.Input{r.File("1/a.csv", "n", "1", "2"), r.File("1/_SUCCESS")},
		files:    []pending.Input{r.File("2/a.csv", "n", "2"), r.File("2/b.csv", "n", "2", "3"), r.File("2/_SUCCESS")},
		want:     map[string][]string{"SELECT n FROM $ ORDER BY n": {"2", "2", "3"}},
		counts:   journal.Counts{Read: 5, Applied: 5, Removed: 2},
	}, {
		name:     "refill", // in a second commit, of a key that a newer scope had taken and now drops
		settings: "mode: snapshot, key: id, snapshot: {scope: [side]}",
		earlier:  []pending.Input{inFolder("side=west/1.csv", "id,x", "1,west", "2,west"), inFolder("side=east/1.csv", "id,x", "1,east", "3,east")},
		files:    []pending.Input{inFolder("side=east/2.csv", "id,x", "3,east")},
		want:     map[string][]string{"SELECT id, x FROM $ ORDER BY id": {"1|west", "2|west", "3|east"}},
		counts:   journal.Counts{Read: 7, Applied: 5, Superseded: 2, Unchanged: 2, Removed: 1},
	}, {
		name:     "reload", // whose deletions take a second commit
		settings: "envelope: dms, key: id",
		earlier:  []pending.Input{r.FileAt("dms/20260102-000000000.csv", day(2), "Op,id,x", "I,1,old", "I,2,old")},
		files: []pending.Input{
			r.FileAt("dms/LOAD00000001.csv", day(3), "id,x", "1,new"), r.FileAt("dms/20260104-000000000.csv", day(4), "Op,id,x", "I,3,after"),
		},
		want:   map[string][]string{"SELECT id, x FROM $ ORDER BY id": {"1|new", "3|after"}},
		counts: journal.Counts{Read: 4, Applied: 4, Removed: 1},
	}, {
		name:    "early", // whose rows are appended while they are read
		files:   []pending.Input{r.File("early-1.json", `{"n":1}`, `{"n":`, large), r.File("early-2.json", `{"n":2}`)},
		want:    map[string][]string{"SELECT n FROM $ ORDER BY n": {"1", "2"}},
		counts:  journal.Counts{Read: 3, Applied: 2, Rejected: 1},
		rejects: []string{"early-1.json:2"},
	}, {
		name:     "ahead", // whose newest file gets a head start, and is partly overtaken
		settings: "key: id, version: v",
		earlier:  []pending.Input{r.File("ahead-0.csv", "id,v", "1,1", "2,1", "3,1")},
		files: []pending.Input{
			r.File("ahead-1.csv", "id,v", "3,2", "1,9", large), r.File("ahead-2.csv", "id,v", "6,2"),
			r.File("ahead-3.csv", "id,v", "4,3"), r.File("ahead-4.csv", "id,v", "1,4", "2,4", "5,4"),
		},
		want:   map[string][]string{"SELECT id, v FROM $ ORDER BY id": {"1|9", "2|4", "3|2", "4|3", "5|4", "6|2"}},
		counts: journal.Counts{Read: 10, Applied: 9, Superseded: 1},
	}, {
		name:   "waves", // of two files each, written while the next is read
		suffix: "_{route}", settings: "route: type, mode: insert, key: id",
		files: []pending.Input{
			r.File("wave-1.json", `{"type":"a","id":1}`), r.File("wave-2.json", `{"type":"b","id":2}`),
			r.File("wave-3.json", `{"type":"a","id":3}`), r.File("wave-4.json", `{"type":"b","id":4}`, large),
		},
		want:   map[string][]string{"SELECT id FROM $_a ORDER BY id": {"1", "3"}, "SELECT id FROM $_b ORDER BY id": {"2", "4"}},
		counts: journal.Counts{Read: 4, Applied: 4},
	}}
}

var all = flag.Bool("all", false, "run every case, which takes some minutes")

// chosen keeps `make test` quick. It runs the cases at a commit and at the record of one in doubt,
// and a share of the rest that falls on every kind of fault.
func chosen(fault Fault, n int) bool {
	name := fault.At.Name
	return *all || strings.HasSuffix(name, "COMMIT") || name == "put committing" || name == "delete committing" || n%17 == 0
}

func TestEveryStepFailsInTurn(t *testing.T) {
	t.Run("postgres", func(t *testing.T) { failEveryStep(t, rig.Postgres(t)) })
	t.Run("redshift", func(t *testing.T) { failEveryStep(t, rig.Standin(t, standin.Options{})) })
}

func failEveryStep(t *testing.T, r *rig.Rig) {
	r.Exec("CREATE SCHEMA penstock") // else only the first run would make it
	// A loader pauses before it retries, so several cases run at once.
	admins := make(chan *warehouse.Warehouse, 4)
	for range cap(admins) {
		admins <- r.Connect(nil)
	}
	for _, s := range stories(r) {
		t.Run(s.name, func(t *testing.T) {
			admin := <-admins
			steps := s.play(newWorld(t, r, admin, s.name), Fault{}).Steps()
			admins <- admin
			var running sync.WaitGroup
			cases, run := 0, 0
			for _, step := range steps {
				for _, fault := range step.Faults() {
					cases++
					if !chosen(fault, cases) {
						continue
					}
					run++
					admin, table := <-admins, fmt.Sprintf("%s_%d", s.name, cases)
					running.Go(func() {
						defer func() { admins <- admin }()
						t.Run(fmt.Sprintf("%s at %s", fault.Kind, fault.At), func(t *testing.T) {
							require.True(t, s.play(newWorld(t, r, admin, table), fault).Struck(), "the call never came")
						})
					})
				}
			}
			running.Wait()
			t.Logf("%d calls; %d of %d cases were run", len(steps), run, cases)
		})
	}
}

// play returns the worker that met the fault.
func (s story) play(w *world, fault Fault) *worker {
	w.table, w.disk = w.table+s.suffix, s.disk
	w.configure(s.settings)
	if s.create != "" {
		w.rows(s.create)
	}
	var message event.Message
	if s.earlier != nil {
		loader := load.Loader{Warehouse: w.admin, Files: w.rig.Files, Journal: w.journal}
		batch, err := loader.Load(w.Context(), w.config.Rules[0], s.earlier)
		require.NoError(w, err)
		if s.fixed != "" {
			w.configure(s.fixed)
			message.Replays = []event.Replay{{Table: w.table, Rejects: []string{batch.ID}}}
		}
	}
	for _, input := range s.files {
		message.Objects = append(message.Objects, event.Object{File: input.File})
	}
	struck := w.deliver(message, fault)
	if struck.Dead() && w.drainState().Token != "" {
		// The worker died after its work, but before it gave up its lease. The next event clears the expired lease.
		s.check(w)
		w.deliver(message, Fault{})
	}
	s.check(w)
	state := w.drainState()
	require.Equal(w, pending.State{Format: state.Format, History: pending.History{LastBatch: state.LastBatch, Orphans: state.Orphans, MaxFiles: state.MaxFiles}}, state)
	return struck
}

func (w *world) drainState() pending.State {
	state, err := w.queue.State(w.Context(), w.table)
	require.NoError(w, err)
	return state
}

func (s story) check(w *world) {
	ctx := w.Context()
	for sql, rows := range s.want {
		require.Equal(w, rows, w.rows(sql), sql)
	}

	counts, rejects := audit(w.T, w.journal, w.table)
	require.Equal(w, s.counts, counts)
	require.ElementsMatch(w, s.rejects, rejects)

	for object, err := range w.state.List(ctx, "", "") {
		require.NoError(w, err)
		kind, _, _ := strings.Cut(object.Key, "/")
		require.Contains(w, []string{"batches", "summaries", "rejects", "open-rejects", "drains"}, kind, "%s is left", object.Key)
		if kind == "rejects" {
			batch, err := w.journal.Batch(ctx, w.table, strings.TrimSuffix(filepath.Base(object.Key), ".jsonl.gz"))
			require.NoError(w, err, "%s belongs to no batch", object.Key)
			require.Equal(w, journal.Committed, batch.Outcome)
		}
	}
	for _, k := range w.workers {
		for deadline := time.Now().Add(turnTimeout); k.InTransaction(); time.Sleep(5 * time.Millisecond) {
			require.True(w, time.Now().Before(deadline), "a transaction is left open")
		}
	}
}

// audit sums a table's committed batches, and lists its open rejects as file:line.
func audit(t *testing.T, j *journal.Journal, table string) (counts journal.Counts, rejects []string) {
	ctx := t.Context()
	for batch, err := range j.Batches(ctx, table, time.Time{}) {
		require.NoError(t, err)
		if batch.Outcome == journal.Committed {
			counts.Add(batch.Counts)
		}
	}
	summary, err := j.Summary(ctx, table)
	require.NoError(t, err)
	require.Nil(t, summary.Failure)
	var summarized journal.Counts
	for _, brief := range summary.Recent {
		summarized.Add(brief.Counts)
	}
	require.Equal(t, counts, summarized, "in the summary")
	for batch, err := range j.Prepared(ctx, table) {
		require.NoError(t, err)
		require.Fail(t, "a batch is left in doubt", batch.ID)
	}
	sets, err := j.OpenRejects(ctx, table)
	require.NoError(t, err)
	for _, set := range sets {
		for reject, err := range j.Rejects(ctx, table, set.Batch) {
			require.NoError(t, err)
			rejects = append(rejects, fmt.Sprintf("%s:%d", filepath.Base(reject.File), reject.Line))
		}
	}
	return counts, rejects
}

// An outage that leaves a session open may last long enough to fail the first try to end that session.
func TestAStrandedSessionIsEndedOnceTheWarehouseIsBack(t *testing.T) {
	for _, r := range []*rig.Rig{rig.Postgres(t), rig.Standin(t, standin.Options{})} {
		w := newWorld(t, r, r.Connect(nil), "t")
		w.successorFault = Fault{Error, Call{"connect", 1}}
		stories(r)[1].play(w, Fault{Freeze, Call{"put committing", 1}})
		require.True(t, w.workers[1].Struck())
	}
}
