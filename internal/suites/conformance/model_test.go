package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/state/journal"
)

// model predicts a table, its history and each batch's counts from docs/reference/loading.md. It knows
// nothing of the loader, of SQL or of column names in the warehouse.
//
// Its only state is the list of commits, from which everything else is worked out on demand. So a
// write by someone else is one more commit, a restore cuts the list short, and a new rule of order
// changes only how the list is read.
type model struct {
	softDelete bool
	// screens says that the database judges even the records that are superseded.
	screens bool
	// failsCheck stands for the table's `checks`, and isRefused for its constraints and triggers.
	failsCheck, isRefused func(row) bool
	commits               []commit
}

// commit is one transaction: the files that it added to the ledger, and its valid records, in order.
type commit struct {
	files   []string
	changes []change
}

// modelFile is a source file's name and records.
type modelFile struct {
	name    string
	changes []change
}

// change is one record.
type change struct {
	key, version, arrival int
	isDelete              bool
	// failsWhere and isMalformed mark records that never get as far as the warehouse.
	failsWhere, isMalformed bool
	// values lacks the fields that the record lacks.
	values row
}

// row holds an int, a bool or nil, which is NULL, for each field.
type row map[string]any

var (
	fields   = []string{"a", "b", "c"}
	defaults = row{"a": nil, "b": 7, "c": nil}
)

func (r row) with(values row) row {
	patched := maps.Clone(r)
	maps.Copy(patched, values)
	return patched
}

func (r row) String() string {
	var texts []string
	for _, field := range fields {
		texts = append(texts, strings.NewReplacer("<nil>", "NULL", "true", "t", "false", "f").Replace(fmt.Sprint(r[field])))
	}
	return strings.Join(texts, "|")
}

// keyState is what is known of one key. Its version outlives a delete.
type keyState struct {
	version   int
	isDeleted bool
	// values is nil while the key has no row.
	values row
}

// apply gives a key's state after its next record.
func (m *model) apply(state keyState, c change) keyState {
	next := keyState{version: c.version, isDeleted: c.isDelete}
	switch {
	case c.isDelete && m.softDelete:
		next.values = state.values
	case c.isDelete:
	case state.values == nil:
		next.values = defaults.with(c.values)
	default:
		next.values = state.values.with(c.values)
	}
	return next
}

// rising lists all that is committed, and then some more, by version. Only a tie goes by the order of loading.
func (m *model) rising(more ...change) (changes []change) {
	for _, commit := range m.commits {
		changes = append(changes, commit.changes...)
	}
	changes = append(changes, more...)
	slices.SortStableFunc(changes, func(x, y change) int { return cmp.Compare(x.version, y.version) })
	return changes
}

func (m *model) states() map[int]keyState {
	states := map[int]keyState{}
	for _, c := range m.rising() {
		states[c.key] = m.apply(states[c.key], c)
	}
	return states
}

func (m *model) hasLoaded(name string) bool {
	return slices.ContainsFunc(m.commits, func(c commit) bool { return slices.Contains(c.files, name) })
}

// load commits one batch, and predicts its counts.
func (m *model) load(files []modelFile) journal.Counts {
	var batch commit
	var records []change
	for _, file := range files {
		if !m.hasLoaded(file.name) && !slices.Contains(batch.files, file.name) {
			batch.files = append(batch.files, file.name)
			records = append(records, file.changes...)
		}
	}
	slices.SortFunc(records, func(x, y change) int {
		return cmp.Or(cmp.Compare(x.version, y.version), cmp.Compare(x.arrival, y.arrival))
	})

	var want journal.Counts
	var valid []change
	for _, c := range records {
		want.Read++
		switch {
		case c.failsWhere:
			want.Filtered++
		case c.isMalformed || m.failsCheck(c.values):
			want.Rejected++
		default:
			valid = append(valid, c)
		}
	}
	m.countValid(valid, &want)
	batch.changes = slices.DeleteFunc(valid, func(c change) bool { return m.isRefused(c.values) })
	m.commits = append(m.commits, batch)
	return want
}

// countValid counts the records of a batch that only the database can still refuse.
func (m *model) countValid(records []change, want *journal.Counts) {
	stored := m.states()
	all := m.rising(slices.DeleteFunc(slices.Clone(records), func(c change) bool { return m.isRefused(c.values) })...)
	for i, c := range records {
		state := stored[c.key]
		makesFlaggedRow := m.softDelete && state.values == nil && !c.isDelete
		isLate := c.version < state.version && !makesFlaggedRow
		switch {
		case m.screens && m.isRefused(c.values):
			want.Rejected++
		case isLate && m.fills(c, all):
			want.Applied++
		case isLate || slices.ContainsFunc(records[i+1:], func(later change) bool { return m.supersedes(later, c) }):
			want.Superseded++
		case m.isRefused(c.values):
			want.Rejected++
		default:
			want.Applied++
		}
	}
}

// fills says whether a late record is the last of all to set some field. A hard delete sets every field that files have had.
func (m *model) fills(late change, all []change) bool {
	fed := row{}
	for _, c := range all {
		fed = fed.with(c.values)
	}
	lastToSet := map[string]int{}
	for _, c := range all {
		set := c.values.with(row{"kind": nil}) // which `where` asks of every record
		if c.isDelete && m.softDelete {
			continue
		} else if c.isDelete {
			set = set.with(fed)
		}
		for field := range set {
			if c.key == late.key {
				lastToSet[field] = c.arrival
			}
		}
	}
	return slices.Contains(slices.Collect(maps.Values(lastToSet)), late.arrival)
}

// supersedes says whether a later record of a batch replaces an earlier one, or takes in its fields.
func (m *model) supersedes(later, earlier change) bool {
	switch {
	case later.key != earlier.key || m.isRefused(later.values):
		return false
	case later.isDelete && !earlier.isDelete:
		return !m.softDelete // a flagged row keeps the earlier values
	case earlier.isDelete && !later.isDelete:
		return m.softDelete // a hard delete still clears the row that the later record would have updated
	default:
		return true
	}
}

// table spells the rows as key|version|fields, with the flag of a soft delete last.
func (m *model) table() (rows []string) {
	states := m.states()
	for _, key := range slices.Sorted(maps.Keys(states)) {
		state := states[key]
		if state.values == nil {
			continue
		}
		text := fmt.Sprintf("%d|%d|%s", key, state.version, state.values)
		if m.softDelete {
			text += "|" + fmt.Sprint(state.isDeleted)[:1]
		}
		rows = append(rows, text)
	}
	return rows
}

// history spells the intervals as key|from|to|fields.
func (m *model) history() (rows []string) {
	timelines := m.timelines()
	for _, key := range slices.Sorted(maps.Keys(timelines)) {
		versions := slices.Sorted(maps.Keys(timelines[key]))
		for i, version := range versions {
			end := "NULL"
			if i+1 < len(versions) {
				end = fmt.Sprint(versions[i+1])
			}
			state := timelines[key][version]
			if state.isDeleted {
				end = fmt.Sprint(version)
			}
			if state.values != nil {
				rows = append(rows, fmt.Sprintf("%d|%d|%s|%s", key, version, end, state.values))
			}
		}
	}
	return rows
}

// timeline holds one key's row at each version. A delete has no values, unless it is soft and ties a record.
type timeline map[int]keyState

func (m *model) timelines() map[int]timeline {
	timelines, states := map[int]timeline{}, map[int]keyState{}
	for _, c := range m.rising() {
		if timelines[c.key] == nil {
			timelines[c.key] = timeline{}
		}
		states[c.key] = m.apply(states[c.key], c)
		at := keyState{values: states[c.key].values, isDeleted: c.isDelete}
		if c.isDelete && m.softDelete {
			at.values = timelines[c.key][c.version].values
		} else if c.isDelete {
			at.values = nil
		}
		timelines[c.key][c.version] = at
	}
	return timelines
}
