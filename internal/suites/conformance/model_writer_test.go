package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// application writes to a table between the loader's statements. A write that isn't kept waiting has
// come before the batch, so it is one more commit of the model's.
type application struct {
	table   *modelledTable
	session *session.Session
	random  *rand.Rand
	// raises says that it may give a row a higher version.
	raises bool
	// patched says that the files hold patches.
	patched bool
}

// loadBeside loads one batch while the application writes.
func (a *application) loadBeside(files []modelFile, inputs []pending.Input) journal.Counts {
	r := a.table.rig
	deleted, highest := map[int]bool{}, map[int]int{}
	for _, file := range files {
		for _, c := range file.changes {
			deleted[c.key] = deleted[c.key] || c.isDelete
			highest[c.key] = max(highest[c.key], c.version)
		}
	}
	loader := r.Loader()
	loader.Warehouse = r.Connect(func(sql string) {
		writesTable := slices.ContainsFunc([]string{"UPDATE", "INSERT INTO", "DELETE FROM", "COPY"}, func(verb string) bool {
			return strings.HasPrefix(sql, fmt.Sprintf(`%s "%s"."t"`, verb, r.Schema))
		})
		if writesTable {
			key := 10 + a.random.IntN(12)
			if a.patched && deleted[key] && a.table.model.states()[key].values == nil {
				return // its insert could fall between a delete and a later patch, which no order of commits gives
			}
			// A higher version just after a delete may as well have come after the batch.
			a.write(key, a.raises && !deleted[key], highest[key])
		}
	})
	defer loader.Warehouse.Close(r.T.Context())
	batch, err := loader.Load(r.T.Context(), a.table.settings, inputs)
	require.NoError(r.T, err)
	return batch.Counts
}

func (a *application) write(key int, raise bool, highestInBatch int) {
	r, m := a.table.rig, &a.table.model
	state := m.states()[key]
	if state.isDeleted { // it knows nothing of remembered deletes
		return
	}
	c := change{key: key, version: state.version, arrival: -1, values: row{"a": 100 + a.random.IntN(100), "b": nil, "c": nil}}
	if raise {
		c.version += a.random.IntN(12)
	}
	// Among patches, a write counts as a whole record only if it makes the row, or gives it a version that stays.
	if a.patched && state.values != nil && c.version <= max(state.version, highestInBatch) {
		c.version, c.values = state.version, m.onlySetAt(key, state.version, c.values)
	}
	sql := fmt.Sprintf("INSERT INTO %s.t (id, v, a, b) VALUES (%d, %d, %d, NULL)", r.Schema, key, c.version, c.values["a"])
	if state.values != nil {
		assignments := fmt.Sprint("v = ", c.version)
		for field, value := range c.values {
			assignments += fmt.Sprintf(", %s = %v", field, cmp.Or[any](value, "NULL"))
		}
		sql = fmt.Sprintf("UPDATE %s.t SET %s WHERE id = %d", r.Schema, assignments, key)
	}
	err := a.session.Do(r.T.Context(), "SET lock_timeout = 5", sql)
	if session.Code(err) == "55P03" {
		return
	}
	require.NoError(r.T, err)
	m.commits = append(m.commits, commit{changes: []change{c}})
}

// onlySetAt leaves the values whose fields a key's records of one version have set.
func (m *model) onlySetAt(key, version int, values row) row {
	set := row{}
	for _, c := range m.rising() {
		if c.key == key && c.version == version {
			set = set.with(c.values)
		}
	}
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(field string, _ any) bool {
		_, isSet := set[field]
		return !isSet
	})
	return values
}

func TestALateRecordNeverFillsOverAnotherWriter(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, v int, a int, b int)")
	table := r.Table("key: id, version: v")
	r.Load(table, r.File("1.json", `{"id": 1, "v": 5, "a": 5}`, `{"id": 2, "v": 5, "b": 5}`))

	application, loader := r.Connect(nil).Session, r.Loader()
	var written sync.WaitGroup
	var writeErr error
	loader.Warehouse = r.Connect(func(sql string) {
		if strings.HasPrefix(sql, "SELECT COUNT(*)") && strings.Contains(sql, "penstock_fills") {
			written.Go(func() { writeErr = application.Do(t.Context(), "UPDATE "+r.Schema+".t SET v = 9, b = 9 WHERE id = 1") })
			time.Sleep(100 * time.Millisecond) // for it to be done, unless it is kept waiting
		}
	})
	defer loader.Warehouse.Close(t.Context())
	_, err := loader.Load(t.Context(), table, []pending.Input{r.File("2.json", `{"id": 1, "v": 2, "b": 2}`)})
	require.NoError(t, err)
	written.Wait()
	require.NoError(t, writeErr)
	r.Want("SELECT v, a, b FROM $.t WHERE id = 1", "9|5|9")
}
