package stage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// A null object clears the columns that its members have yet to add, too. So where a record can come late,
// a row marks the objects that it nulls: each as a null at a place past the table's columns.

// findObjects lists the paths that may be objects, as they have members' columns or have only ever been null.
func (l *layout) findObjects() error {
	if !l.names.flattens || !(&merge.Layout{Table: l.table}).Ranked() {
		return nil
	}
	paths := l.columnStems()
	for path := range l.flatColumns() {
		paths[path] = true
	}
	for _, c := range l.columns {
		if c.Origin == catalog.Untyped {
			paths[l.pathOfColumn(c)] = true
		}
	}
	l.objects = slices.Sorted(maps.Keys(paths))
	return nil
}

func (l *layout) pathOfColumn(c *column) string { return pathOf(cmp.Or(l.names.owner[c.Name], c.Name)) }

// objectOf gives a member's place among the objects, or -1.
func (l *layout) objectOf(m *member) int {
	at, found := slices.BinarySearch(l.objects, pathOf(m.field))
	mayBeObject := !m.whole && (m.column == nil || m.column.Origin == catalog.Untyped)
	if !found || !mayBeObject && len(m.inner) == 0 {
		return -1
	}
	return at
}

func (f *flattener) hasNulled() bool { return f != nil && len(f.nulled) > 0 }

// appendNulled ends the row of a record that is no delete.
func (f *flattener) appendNulled(row []byte) []byte {
	if f == nil {
		return row
	}
	for _, object := range f.nulled {
		row = appendNull(row, len(f.layout.columns)+object)
	}
	return row
}

// tallyNulled is as tallyRow.
func (f *flattener) tallyNulled(hash uint64) {
	if f == nil {
		return
	}
	for _, object := range f.nulled {
		f.tallies[object].presence += hash
	}
}

func (f *flattener) addTallies(to []tally) {
	if f == nil {
		return
	}
	for object, t := range f.tallies {
		to[len(f.layout.columns)+object].add(t)
	}
}

// describeObjects gives out the last groups. Objects that the same rows null share one.
func (p *pass) describeObjects(target *Target) {
	l := p.reader.layout
	if len(l.objects) == 0 {
		return
	}
	within, scalars := l.flatColumns(), map[string]string{}
	for _, c := range l.columns {
		if c.Origin != catalog.Untyped && !c.own && !l.holdsWhole(c) {
			scalars[l.pathOfColumn(c)] = c.Name
		}
	}
	var groups []uint64
	for i, path := range l.objects {
		object, presence := merge.Object{Path: path, Scalar: scalars[path]}, p.tallies[len(l.columns)+i].presence
		if presence != 0 && !slices.Contains(groups, presence) {
			groups = append(groups, presence)
		}
		object.Nulled, object.Group = presence != 0, target.Groups+slices.Index(groups, presence)
		for _, c := range within[path] {
			object.Columns = append(object.Columns, l.columns[c.index].Name)
		}
		target.Objects, target.CarriedPlaces = append(target.Objects, object), append(target.CarriedPlaces, object.Group)
	}
	target.Groups += len(groups)
}
