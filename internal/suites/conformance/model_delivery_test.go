package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// scenario is a kind of table, and the kinds of record that it is sent.
type scenario struct {
	name, settings         string
	keyType                string
	patches, deletes, ties bool
	// grows has the files gain a field now and then, so that a table first meets each in any batch.
	grows bool
	// refusal is SQL that makes PostgreSQL refuse a row in which a is 3.
	refusal string
	// busy has an application write to the table during each batch, and unindexed leaves out the primary key.
	busy, unindexed bool
}

func TestAnyDeliveryEqualsOneRecordAtATime(t *testing.T) {
	const check, constraint = "checks: {not three: a <> 3}", "ALTER TABLE $.t ADD CHECK (a <> 3)"
	onThree := func(action string) string {
		return `CREATE FUNCTION $.refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.a = 3 THEN ` + action + `; END IF; RETURN NEW; END $$;
			CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON $.t FOR EACH ROW EXECUTE FUNCTION $.refuse()`
	}
	trigger := onThree("RAISE 'no threes'")
	for i, s := range []scenario{
		{name: "whole records"},
		{name: "ties and deletes", deletes: true, ties: true},
		{name: "patches", patches: true, deletes: true, ties: true},
		{name: "text keys", keyType: "varchar(8)", patches: true, deletes: true, ties: true},
		{name: "soft deletes", settings: "soft_delete: gone", patches: true, deletes: true, ties: true},
		{name: "checks", settings: check, patches: true, deletes: true, ties: true},
		{name: "history", settings: "history: true", deletes: true, ties: true},
		{name: "history of patches", settings: "history: true, " + check, patches: true, deletes: true, ties: true},
		{name: "history with soft deletes", settings: "history: true, soft_delete: gone", patches: true, deletes: true},
		{name: "history of patches alone", settings: "history: true", patches: true, ties: true},
		{name: "new fields", grows: true, deletes: true, ties: true},
		{name: "history of new fields", settings: "history: true", grows: true, deletes: true, ties: true},
		{name: "history of new fields in patches", settings: "history: true", grows: true, patches: true, deletes: true},
		{name: "new fields and soft deletes", settings: "soft_delete: gone", grows: true, deletes: true, ties: true},
		{name: "history and a constraint", settings: "history: true", refusal: constraint, patches: true, deletes: true, ties: true},
		{name: "history and a trigger", settings: "history: true", refusal: trigger, deletes: true, ties: true},
		{name: "a constraint", refusal: constraint, patches: true, deletes: true, ties: true},
		{name: "a trigger", refusal: trigger, deletes: true, ties: true},
		{name: "a trigger on patches", refusal: trigger, patches: true, deletes: true, ties: true},
		{name: "a trigger and soft deletes", settings: "soft_delete: gone", refusal: trigger, deletes: true, ties: true},
		{name: "a trigger that swallows", refusal: onThree("RETURN NULL"), deletes: true, ties: true},
		{name: "a trigger that swallows patches", refusal: onThree("RETURN NULL"), patches: true},
		{name: "another writer", busy: true, ties: true},
		{name: "another writer, patches and deletes", busy: true, patches: true, deletes: true, ties: true},
		{name: "another writer and no index", busy: true, unindexed: true, deletes: true, ties: true},
		{name: "another writer and a constraint", busy: true, refusal: constraint, patches: true, ties: true},
		{name: "another writer and a trigger", busy: true, refusal: trigger, ties: true},
	} {
		t.Run(s.name, func(t *testing.T) {
			test := func(_ *testing.T, r *rig.Rig) {
				for seed := range uint64(3) {
					s.run(r, rand.New(rand.NewPCG(seed, uint64(i))))
					r.Exec("DROP SCHEMA $ CASCADE", "CREATE SCHEMA $")
				}
			}
			if s.refusal != "" || s.busy {
				test(t, rig.Postgres(t))
			} else {
				rig.Each(t, test)
			}
		})
	}
}

// run delivers random files in random batches, some of them twice.
func (s scenario) run(r *rig.Rig, random *rand.Rand) {
	table := newModelledTable(r, s)
	if s.busy {
		table.application = &application{table: table, session: r.Connect(nil).Session, random: random, raises: s.refusal == "", patched: s.patches}
	}
	files := s.files(random)
	for _, file := range files {
		table.write(file)
	}
	var delivery []modelFile
	for _, i := range append(random.Perm(len(files)), random.Perm(len(files))[:3]...) {
		delivery = append(delivery, files[i])
	}
	random.Shuffle(len(delivery), func(i, j int) { delivery[i], delivery[j] = delivery[j], delivery[i] })
	for len(delivery) > 0 {
		size := min(1+random.IntN(4), len(delivery))
		table.load(delivery[:size])
		table.requireRows()
		delivery = delivery[size:]
	}
}

// PostgreSQL is sent patches already combined only if a batch has thousands, and none is late.
func TestManyPatchesEqualOneRecordAtATime(t *testing.T) {
	for i, s := range []scenario{
		{name: "patches", patches: true, ties: true},
		{name: "deletes", patches: true, deletes: true, ties: true},
		{name: "history and checks", settings: "history: true, checks: {not three: a <> 3}", patches: true, deletes: true, ties: true},
		{name: "a constraint", refusal: "ALTER TABLE $.t ADD CHECK (a <> 3)", patches: true, deletes: true, ties: true},
	} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			s.runInCrowds(rig.Postgres(t), rand.New(rand.NewPCG(1, uint64(i))))
		})
	}
}

// runInCrowds delivers two batches in order, each with a crowd of other keys, and then one whose records may be late.
func (s scenario) runInCrowds(r *rig.Rig, random *rand.Rand) {
	const crowd = 5000
	table, files := newModelledTable(r, s), s.files(random)
	for number, batch := range [][]modelFile{files[:3], files[3:6], files[6:]} {
		if number < 2 {
			others := modelFile{name: fmt.Sprintf("crowd-%d.json", number)}
			for i := range crowd {
				key := 10_000 + number*crowd + i
				others.changes = append(others.changes, change{key: key, version: 1, arrival: key, values: row{"a": 1}})
			}
			batch = append(slices.Clone(batch), others)
		}
		for _, file := range batch {
			for i := range file.changes {
				file.changes[i].version += []int{0, 30, 15}[number]
			}
			table.write(file)
		}
		table.load(batch)
		table.requireRows()
	}
}

const perFile = 18

// files are in order of arrival, which is not that of their names.
func (s scenario) files(random *rand.Rand) (files []modelFile) {
	const count = 8
	versions := random.Perm(count * perFile)
	for i, name := range random.Perm(count) {
		file := modelFile{name: fmt.Sprintf("%d.json", name)}
		for line := range perFile {
			arrival := i*perFile + line
			file.changes = append(file.changes, s.change(random, arrival, versions[arrival]+1))
		}
		files = append(files, file)
	}
	return files
}

func (s scenario) change(random *rand.Rand, arrival, version int) change {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	c := change{key: 10 + random.IntN(12), version: version, arrival: arrival, values: row{}}
	if s.ties {
		c.version = 1 + random.IntN(25)
	}
	c.isDelete, c.failsWhere = s.deletes && oneIn(6), oneIn(12)
	if c.isDelete {
		return c
	}
	c.isMalformed = oneIn(12)
	for i, value := range []any{random.IntN(8), random.IntN(100), oneIn(2)} {
		if oneIn(5) {
			value = nil
		}
		if (!s.patches || oneIn(2)) && (!s.grows || i <= arrival/(3*perFile)) {
			c.values[fields[i]] = value
		}
	}
	return c
}

// modelledTable is a real table beside its model. Whatever can happen to a table is a method that
// does it to both.
type modelledTable struct {
	rig      *rig.Rig
	settings config.Table
	model    model
	inputs   map[string]pending.Input
	// application is nil unless the scenario is busy.
	application *application
}

func newModelledTable(r *rig.Rig, s scenario) *modelledTable {
	r.Exec("CREATE TABLE $.t (id " + cmp.Or(s.keyType, "bigint") + " PRIMARY KEY, v integer, a integer, b integer DEFAULT 7, c boolean, kind varchar(8))")
	if s.unindexed {
		r.Exec("ALTER TABLE $.t DROP CONSTRAINT t_pkey")
	}
	if s.refusal != "" {
		r.Exec(s.refusal)
	}
	settings := r.Table("key: id, version: v, delete_when: {op: D}, where: {kind: wanted}, " + s.settings)
	return &modelledTable{rig: r, settings: settings, inputs: map[string]pending.Input{}, model: model{
		softDelete: settings.SoftDelete != "",
		screens:    settings.History || s.patches || settings.SoftDelete != "",
		failsCheck: func(values row) bool { return len(settings.Checks) > 0 && values["a"] == 3 },
		isRefused:  func(values row) bool { return s.refusal != "" && values["a"] == 3 },
	}}
}

func (t *modelledTable) write(file modelFile) {
	var lines []string
	for _, c := range file.changes {
		lines = append(lines, t.line(c))
	}
	t.inputs[file.name] = t.rig.File(file.name, lines...)
}

func (t *modelledTable) line(c change) string {
	object := c.values.with(row{"id": c.key, "v": c.version, "kind": "wanted"})
	if c.isDelete {
		object["op"] = "D"
	}
	if c.failsWhere {
		object["kind"] = "other"
	}
	if c.isMalformed {
		object["b"] = "many"
	}
	text, err := json.Marshal(object)
	require.NoError(t.rig.T, err)
	return string(text)
}

// load loads one batch, whose counts must be the model's.
func (t *modelledTable) load(files []modelFile) {
	var inputs []pending.Input
	for _, file := range files {
		inputs = append(inputs, t.inputs[file.name])
	}
	var got journal.Counts
	if t.application != nil {
		got = t.application.loadBeside(files, inputs)
	} else {
		got = t.rig.Load(t.settings, inputs...).Counts
	}
	require.Equal(t.rig.T, t.model.load(files), got)
}

func (t *modelledTable) requireRows() {
	columns := []string{"id", "v", "a", "b", "c"}
	if t.model.softDelete {
		columns = append(columns, t.settings.SoftDelete)
	}
	t.rig.Want("SELECT "+strings.Join(columns, ", ")+" FROM $.t ORDER BY id", t.model.table()...)
	if t.settings.History {
		t.rig.Want("SELECT id, valid_from, valid_to, a, b, c FROM $.t_history ORDER BY id, valid_from", t.model.history()...)
	}
}
