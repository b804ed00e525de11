package stage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Claim is what was seen of a field whose column has no owner yet, or is contested.
type Claim struct {
	First Place
	// Times is the most that one record had the field, if that was more than it has columns.
	Times int
	// Together says that a record had another field for the same column.
	Together bool
}

// claims are by column, and then by field.
type claims map[string]map[string]Claim

func (all claims) add(name, field string, s Claim) {
	if all[name] == nil {
		all[name] = map[string]Claim{}
	}
	if known, ok := all[name][field]; ok {
		s.Times, s.Together = max(s.Times, known.Times), s.Together || known.Together
		if known.First.compare(s.First) < 0 {
			s.First = known.First
		}
	}
	all[name][field] = s
}

// emptied has no claims, but keeps the maps for the next file, which is likely to have the same fields.
func (all claims) emptied() claims {
	if all == nil {
		return claims{}
	}
	for name, fields := range all {
		if len(fields) == 0 {
			delete(all, name)
		}
		clear(fields)
	}
	return all
}

func (all claims) merge(more claims) {
	for name, fields := range more {
		for field, s := range fields {
			all.add(name, field, s)
		}
	}
}

// settle gives each surveyed column an owner, and each field that can't share it columns of its own. It
// says whether any field now goes elsewhere, so that the files must be read again.
func (n *names) settle(seen claims) (moved bool) {
	newInSnakeCase := map[string]bool{}
	for name := range seen {
		if joined := coltype.Joined(name); joined != name && !n.taken(name) {
			newInSnakeCase[joined] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		// Where the batch brings both userId and user_id, the first finds the second's column in the next pass.
		if newInSnakeCase[name] && !n.taken(name) && allCamel(seen[name]) {
			moved = true
		} else {
			moved = n.settleColumn(name, seen) || moved
		}
	}
	return moved
}

func allCamel(fields map[string]Claim) bool {
	for field := range fields {
		if !coltype.IsCamel(field) {
			return false
		}
	}
	return true
}

func (n *names) settleColumn(name string, seen claims) (moved bool) {
	fields := n.inOrderOfRight(name, seen[name])
	if _, owned := n.owner[name]; !owned {
		// userId only borrows user_id, whose own field may yet come beside it.
		mayOwn := func(field string) bool {
			claim := seen[name][field]
			return n.signsFit(field, name) && (n.forNew(field) == n.forNew(name) || claim.Together || claim.Times > 0 || n.isFlat(field))
		}
		if i := slices.IndexFunc(fields, mayOwn); i >= 0 {
			n.own(fields[i], name)
			// A null object clears only the columns that its members are known to own.
			moved = n.isFlat(fields[i]) && n.exact[name] != nil && !n.exact[name].provisional
		}
	}
	// Of the fields that have been in one record, only one can stay.
	owner := n.owner[name]
	oneStays := seen[name][owner].Together
	for _, field := range fields {
		s := seen[name][field]
		switch {
		case field == owner && n.owned[field] != nil:
		case s.Together && oneStays, s.Times > 0 && n.owned[owner] != nil && n.owned[owner][0] != name:
			n.giveColumns(field, 1, seen)
			moved = true
		case !n.signsFit(field, name):
			if p := n.place(field); p.foreign || p.columns[0] == name { // else it shares the column just given to another
				n.giveColumns(field, 1, seen)
			}
			moved = true
		default:
			oneStays = oneStays || s.Together
		}
		if columns := n.place(field).columns; len(columns) < s.Times {
			n.giveColumns(n.owner[columns[0]], s.Times, seen)
			moved = true
		}
	}
	return moved
}

// inOrderOfRight sorts a column's fields as they were first seen, but for one that has the very name of a
// column which the table or the settings already have. Flat fields come last.
func (n *names) inOrderOfRight(name string, fields map[string]Claim) []string {
	rank := func(field string) int {
		if field == name && n.exact[name] != nil {
			return 0
		}
		if n.isFlat(field) {
			return 2
		}
		return 1
	}
	return slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), fields[a].First.compare(fields[b].First))
	})
}

// giveColumns has a field own so many columns. They take its name if that is free, and else _2, _3 and so on.
func (n *names) giveColumns(field string, count int, seen claims) {
	stem := strings.TrimSuffix(n.forNew(field), "_")
	name := n.forNew(field)
	for number := 2; len(n.owned[field]) < count; number++ {
		if n.isFree(name, number > 2) && seen[name] == nil {
			n.own(field, name)
		}
		name = n.forNew(stem + "_" + strconv.Itoa(number))
	}
}

// isFree allows a suffixed column that the user has made or declared, unless it is filled in another way.
func (n *names) isFree(name string, suffixed bool) bool {
	_, owned := n.owner[name]
	c := n.exact[name]
	setting, declared := n.declared[name]
	return !owned && (c == nil || suffixed && !c.own && (declared || c.Origin == catalog.Declared) && setting.From == "")
}

// ownersAmong keeps what is about these columns. A field whose column was dropped or renamed starts anew.
func ownersAmong(owned map[string][]string, columns []catalog.Column) map[string][]string {
	exists := make(map[string]bool, len(columns))
	for _, c := range columns {
		exists[c.Name] = true
	}
	kept := map[string][]string{}
	for field, names := range owned {
		for len(names) > 0 && !exists[names[len(names)-1]] {
			names = names[:len(names)-1]
		}
		if len(names) > 0 {
			kept[field] = names
		}
	}
	return kept
}

// plainOwnerBytes bounds what is remembered of fields that find their columns unaided, since every batch
// reads the table's state.
const plainOwnerBytes = 8 << 10

// toRemember has every owner with a sign or a suffixed column, and as many others as there is room for.
// A flattened table needs them all.
func (n *names) toRemember(columns []catalog.Column) map[string][]string {
	owned, size := ownersAmong(n.owned, columns), 0
	for _, c := range columns {
		field := n.owner[c.Name]
		if n.flattens || len(owned[field]) != 1 || n.forNew(field) != c.Name || coltype.Signs(field) != "" {
			continue
		}
		size += len(field) + len(c.Name) + len(`"":[""],`)
		if size > plainOwnerBytes {
			delete(owned, field)
		}
	}
	return owned
}

// Renamings says which of the new columns are not named as their fields would suggest.
func (t *Target) Renamings() (changes []string) {
	for field, names := range t.Memory.Fields {
		for _, name := range names {
			if _, old := catalog.Find(t.Found.Columns, name); !old && name != coltype.Fold(field) {
				changes = append(changes, fmt.Sprintf("column %s is for the field %q", name, dotted(field)))
			}
		}
	}
	slices.Sort(changes)
	return append(changes, t.mapChanges()...)
}
