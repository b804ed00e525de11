package warehouse

import (
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// planChildren moves what is kept of a table's children to the names that they must now be given. Where
// the ledger is copied, they stay with the successor.
func (r *relocation) planChildren(m move) (saving []string) {
	renamed := m.children()
	if m.inherits || len(renamed) == 0 {
		return nil
	}
	state := m.from.State
	state.Others = maps.Clone(state.Others)
	for old := range renamed {
		delete(state.Others, old.String())
	}
	for old, next := range renamed {
		state.Others[next.String()] = m.from.State.Others[old.String()]
		from, to := catalog.FeedOf(old).Deleted(), catalog.FeedOf(next).Deleted()
		leavesToo := slices.ContainsFunc(r.moves, func(other move) bool { return other.children()[next].Table != "" })
		if r.census.idOf(to) != "" && !leavesToo {
			r.drop(to)
		}
		if id := r.census.idOf(from); id != "" {
			r.rename(catalog.Relation{Name: from, ID: id}, to)
		}
	}
	return r.warehouse.writeState(catalog.FeedOf(m.to), m.from.stateRows, state)
}

// children maps the names under which the state knows the table's children to their new ones.
func (m move) children() map[config.TableName]config.TableName {
	renamed := map[config.TableName]config.TableName{}
	for known := range m.from.State.Others {
		old, _ := config.ParseTableName(known) // which String has spelt
		for name, table := range m.from.State.Memory.Children {
			// The memory lacks the present name of a child whose parent has been renamed twice between batches.
			parent := config.TableName{Schema: old.Schema, Table: strings.TrimSuffix(old.Table, "_"+name)}
			if old.Table == table || catalog.FeedOf(parent).State == m.from.Feed.State {
				renamed[old] = config.Table{Name: m.to}.Child(config.Child{Name: name}).Name
			}
		}
	}
	return renamed
}
