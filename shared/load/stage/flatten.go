package stage

import (
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/read/mongo"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// flattener turns the members of a record's objects into fields. It follows the mapping, so it never
// sees what is hashed or dropped.
type flattener struct {
	layout *layout
	within map[string][]flatColumn
	stems  map[string]bool
	root   member
	json   nested.Reader
	mongo  mongo.Reader
	// crowded are the objects of the current file that have shown too many members to keep track of.
	crowded []string
	// tallies has one for each of the layout's objects.
	tallies []tally

	// The rest is about the current record. filled holds its stamp for each column that it has a field for.
	stamp   uint64
	filled  []uint64
	cleared []flatColumn
	nulled  []int
	fields  []record.Field
	flat    record.Record
}

// member is what becomes of the values at one path.
type member struct {
	field string
	depth int
	// column is the one for the value as a whole, if there is one.
	column *column
	// inner are the columns of its members. mayHaveInner also counts those that no field has filled yet.
	inner        []flatColumn
	mayHaveInner bool
	// object is its place among the layout's objects, or -1.
	object int
	// whole says that an object stays JSON. Its members then fill only the columns that exist.
	whole bool
	// skipped is set if the value gets no field. fault is set if it rejects the record.
	skipped bool
	fault   *record.Fault

	members nested.NameCache[*member]
	// homeless counts the members that have no column.
	homeless int
}

// newFlattener gives nil for a table that isn't flattened.
func newFlattener(l *layout) *flattener {
	if !l.names.flattens {
		return nil
	}
	return &flattener{
		layout: l, within: l.flatColumns(), stems: l.columnStems(),
		tallies: make([]tally, len(l.objects)), filled: make([]uint64, len(l.columns)),
	}
}

// flatten gives a record that is good until the next call. It may be Broken.
func (f *flattener) flatten(r *record.Record) *record.Record {
	if f == nil || r.Broken != nil || r.Filtered {
		return r
	}
	f.stamp++
	f.json.Reset()
	f.mongo.Reset()
	f.flat, f.fields, f.cleared, f.nulled = *r, f.fields[:0], f.cleared[:0], f.nulled[:0]
	for _, field := range r.Fields {
		m := f.root.members[field.Name]
		if m == nil {
			m = f.newMember(&f.root, field.Name)
			f.root.members.Put(field.Name, m)
		}
		f.add(m, field.Value)
	}
	for _, c := range f.cleared {
		if f.filled[c.index] != f.stamp {
			f.filled[c.index], f.fields = f.stamp, append(f.fields, record.Field{Name: c.field})
		}
	}
	f.flat.Fields = f.fields
	return &f.flat
}

func (f *flattener) add(m *member, v record.Value) {
	if m.fault != nil && !f.flat.Delete {
		f.flat.Broken = m.fault
	}
	isObject := f.isObject(v)
	isNullObject := v.Kind == record.Null && m.mayHaveInner && m.column == nil
	switch {
	case m.skipped || isNullObject:
	case isObject && !m.whole:
		if m.column != nil { // it holds what the field was before it was an object
			f.cleared = append(f.cleared, flatColumn{m.field, m.column.index})
		}
	default:
		f.fields = append(f.fields, record.Field{Name: m.field, Value: v})
		if m.column != nil {
			f.filled[m.column.index] = f.stamp
		}
	}
	if !isObject {
		f.cleared = append(f.cleared, m.inner...)
		if m.object >= 0 {
			f.nulled = append(f.nulled, m.object)
		}
	} else if !m.whole || m.mayHaveInner {
		f.addMembers(m, v.Text)
	}
}

// isObject is false for MongoDB's {"$oid": …}, which is one value.
func (f *flattener) isObject(v record.Value) bool {
	if v.Kind != record.Nested || !nested.IsObject(v.Text) {
		return false
	}
	_, isValue := f.mongo.Value(v.Text)
	return !isValue
}

func (f *flattener) addMembers(parent *member, object []byte) {
	for w := nested.Walk(object); w.Next(); {
		m := parent.members[string(w.Key)]
		if m == nil {
			m = f.newMember(parent, parent.field+stepMark+string(f.json.String(w.Key)))
			if !f.json.Unpaired {
				parent.members.Put(string(w.Key), m)
			}
			f.countMember(parent, m)
		}
		value := f.json.Value(w.Value)
		if f.json.Unpaired && !f.flat.Delete {
			f.flat.Broken = &record.Fault{Column: dotted(parent.field), Reason: nested.UnpairedReason}
		}
		f.add(m, value)
	}
}

// countMember keeps an object whole from the moment that it is sure to be taken for a map.
func (f *flattener) countMember(parent, m *member) {
	if parent.whole || m.column != nil || m.mayHaveInner || !f.layout.takesNewFields() {
		return
	}
	parent.homeless++
	if parent.homeless > maxObjectColumns {
		parent.whole, f.crowded = true, append(f.crowded, parent.field)
	}
}

// takeCrowded is for the end of a file.
func (f *flattener) takeCrowded() (crowded []string) {
	if f != nil {
		crowded, f.crowded = f.crowded, nil
	}
	return crowded
}

func (f *flattener) newMember(parent *member, field string) *member {
	l, path := f.layout, pathOf(field)
	m := &member{field: field, depth: parent.depth + 1, inner: f.within[path]}
	m.mayHaveInner = len(m.inner) > 0 || f.stems[coltype.Joined(field)]
	if p := l.names.place(field); !p.foreign && !p.ambiguous {
		m.column = l.names.exact[p.columns[0]]
	}
	if m.column != nil && m.column.own {
		if parent != &f.root && m.column.Computed == "" {
			m.fault = &record.Fault{Column: dotted(field), Reason: "its flat name is that of a column which Penstock fills: rename that column, or drop the field"}
		}
		m.column = nil
	}
	m.skipped = parent.whole && m.column == nil
	m.whole = parent.whole || m.depth > l.table.Flatten || l.isMap(path) || l.holdsWhole(m.column)
	m.object = l.objectOf(m)
	if parent == &f.root {
		return m
	}
	// The mapping knows most spellings of a flat column's name. These are the rest.
	switch declared := l.names.declared[l.names.forNew(field)]; {
	case declared.Drop && !strings.Contains(declared.Name, "."), pathOf(strings.ReplaceAll(declared.From, ".", stepMark)) == path:
		m.skipped, m.whole, m.mayHaveInner = true, true, false
	case declared.Hash != "" && declared.From == "":
		m.skipped, m.fault = true, &record.Fault{Column: declared.Name, Reason: "a nested field is for this column, but `hash` can't find it by the column's name: give its path in `from`"}
	}
	return m
}

// holdsWhole says whether a column is meant for its field's value as it is, even an object.
func (l *layout) holdsWhole(c *column) bool {
	if c == nil {
		return false
	}
	_, declared := l.names.declared[c.Name]
	return declared || c.role != "" || c.Origin == catalog.Declared || c.NotNull || !l.takesNewFields()
}

func (l *layout) isMap(path string) bool {
	hasPath := func(field string) bool { return pathOf(field) == path }
	return slices.ContainsFunc(l.found.Memory.Flat.Maps, hasPath) || slices.ContainsFunc(l.decided.Maps, hasPath)
}
