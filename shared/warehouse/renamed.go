package warehouse

import (
	"fmt"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// rename is a column of a table beside the target, that takes the new name of the target's.
type rename struct {
	table    string // quoted
	from, to string
}

type renames []rename

// renamedColumns maps old names to new ones, given a table's columns by their numbers, then and now.
func renamedColumns(then, now []string) map[string]string {
	renamed := map[string]string{}
	for i, old := range then[:min(len(then), len(now))] {
		if old != "" && now[i] != "" && old != now[i] {
			renamed[old] = now[i]
		}
	}
	return renamed
}

// followsRenames says whether anything beside the target knows its columns by their names.
func (t *target) followsRenames() bool {
	return t.run.Table.History || t.run.Remembers() || t.run.Memory.Fed.Version != "" || t.run.Table.RowNumber != ""
}

// renamedSince maps the names that the target's columns had at the last batch to their new ones.
func renamedSince(plan *merge.Plan, state TargetState) map[string]string {
	if state.Columns == nil {
		return guessRenames(plan)
	}
	return renamedColumns(state.Columns, plan.Found.Numbered)
}

// RenamedColumns is renamedSince for one of a feed's tables, which has a key, outside a batch.
func (v *View) RenamedColumns(table *catalog.Table, key []string, settings config.Table) map[string]string {
	settings.Key = key
	return renamedSince(&merge.Plan{Job: merge.Job{Layout: merge.Layout{Table: settings, Found: table}}}, v.State.of(v, table.Name))
}

// TableIdentity lasts as long as the numbers of the first target's columns do. It is empty without that table or a ledger.
func (v *View) TableIdentity() string {
	if !v.isSetUp() || !v.Table().Exists() {
		return ""
	}
	return v.Table().ID + "/" + v.home()
}

// followRenames has a plan see the tables beside its target as they will be after the renames that it returns.
func followRenames(plan *merge.Plan, renamed map[string]string) (all renames) {
	found := *plan.Found
	all = append(renameWithin(&found.Deleted, renamed), renameWithin(&found.Patches, renamed)...)
	if plan.Table.History {
		all = append(all, renameWithin(&found.History, renamed)...)
	}
	plan.Found = &found
	return all
}

// guessRenames is for a table whose columns' numbers aren't known, as after a restore. A key or version
// column is taken to be renamed if, in a table beside the target, a lost column of its kind has its place.
func guessRenames(plan *merge.Plan) map[string]string {
	renamed, target := map[string]string{}, plan.Found.Columns
	var identifying []string
	for _, name := range slices.Concat(plan.Table.Key, plan.Table.Version) {
		if !slices.Contains(identifying, name) {
			identifying = append(identifying, name)
		}
	}
	compare := func(names []string, beside []catalog.Column) {
		for i, old := range beside[:min(len(beside), len(names))] {
			column, exists := catalog.Find(target, names[i])
			_, stillThere := catalog.Find(target, old.Name)
			if exists && !stillThere && slices.Contains(identifying, column.Name) && column.Type.Kind == old.Type.Kind {
				renamed[old.Name] = column.Name
			}
		}
	}
	compare(slices.DeleteFunc(catalog.Names(target), func(name string) bool { return name == plan.Table.SoftDelete }),
		slices.DeleteFunc(slices.Clone(plan.Found.History.Columns), func(c catalog.Column) bool {
			return c.Name == catalog.ValidFrom || c.Name == catalog.ValidTo
		}))
	compare(identifying, plan.Found.Deleted.Columns)
	compare(identifying, plan.Found.Patches.Columns)
	return renamed
}

// renameWithin leaves out the renames whose new name the table has already, and keeps.
func renameWithin(table *catalog.Relation, renamed map[string]string) (done renames) {
	names, renamed := catalog.Names(table.Columns), maps.Clone(renamed)
	for before := -1; before != len(renamed); {
		before = len(renamed)
		maps.DeleteFunc(renamed, func(from, to string) bool {
			return !slices.Contains(names, from) || slices.Contains(names, to) && renamed[to] == ""
		})
	}
	table.Columns = slices.Clone(table.Columns)
	for i, name := range names {
		if to := renamed[name]; to != "" {
			table.Columns[i].Name, done = to, append(done, rename{table: catalog.Qualified(table.Name), from: name, to: to})
		}
	}
	return done
}

// statements go by way of spare names, since two columns may have swapped theirs.
func (all renames) statements() []string {
	var leaving, arriving []string
	for i, r := range all {
		alter, spare := "ALTER TABLE "+r.table+" RENAME COLUMN ", catalog.Quote(fmt.Sprint(catalog.OwnPrefix, "moving_", i))
		leaving = append(leaving, alter+catalog.Quote(r.from)+" TO "+spare)
		arriving = append(arriving, alter+spare+" TO "+catalog.Quote(r.to))
	}
	return append(leaving, arriving...)
}

// beforeRenames is a change of type as it must be made while the column still has its old name.
func (t *target) beforeRenames(retype merge.Retype) merge.Retype {
	at := slices.IndexFunc(t.renames, func(r rename) bool { return r.table == retype.Table && r.to == retype.To.Name })
	if at >= 0 {
		retype.To.Name = t.renames[at].from
	}
	return retype
}

// renumbered gives the last row numbers under their columns' present names.
func (s TargetState) renumbered(table *catalog.Table) map[string]int64 {
	numbers := map[string]int64{}
	maps.Copy(numbers, s.Numbers)
	for from, to := range renamedColumns(s.Columns, table.Numbered) {
		if last, numbered := s.Numbers[from]; numbered {
			numbers[to] = last
		}
	}
	return numbers
}
