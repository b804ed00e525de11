package stage

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

const (
	parentPrefix = "_parent_"
	indexColumn  = "_index"
)

// link is a column that ties a child's row to its parent: a part of the parent's key, or the element's index.
type link struct {
	*column
	// key is the parent's column, and nil for the index.
	key *column
	// given is the type that the value comes in. converter is nil where that is the column's.
	given     coltype.Type
	converter *coltype.Encoder
}

// links has the parent's key first, and the index last.
type links []link

// LinkName names the column of a child that holds a column of its parent's key.
func LinkName(key string, limits coltype.Limits) string {
	name := parentPrefix + key
	if len(name) > limits.NameBytes {
		return coltype.ColumnName(name, limits)
	}
	return name
}

// linkTo adds the links to a child's layout.
func (l *layout) linkTo(parent *layout, child config.Child) (all links, _ error) {
	if old := parent.found.Memory.Children[child.Name]; old != "" && old != l.found.Name.Table && !l.found.Exists() {
		return nil, warehouse.Misconfigured("%s has been renamed, and its child has not: rename %s to %s, in the same schema",
			parent.found.Name, old, l.found.Name.Table)
	}
	for _, key := range append(slices.Clone(parent.key), nil) {
		next, err := l.addLink(key)
		if err != nil {
			return nil, err
		}
		all = append(all, next)
	}
	l.required = slices.DeleteFunc(l.required, func(c *column) bool { return c.own })
	l.isChild = true
	if len(l.found.Columns) == len(all) { // its arrays have all been empty, so it has yet to get its columns
		l.table.NewFields = config.AddFields
	}
	return all, nil
}

func (l *layout) addLink(key *column) (_ link, err error) {
	wanted := l.dialect.Column(indexColumn, coltype.Type{Kind: coltype.Int32}, false)
	if key != nil {
		wanted = key.Bare()
		wanted.Name, wanted.Pinned = LinkName(key.Name, l.limits), ""
	}
	wanted.Origin = catalog.Inferred
	c := l.names.exact[wanted.Name]
	switch _, exists := catalog.Find(l.found.Columns, wanted.Name); {
	case !exists && l.found.Exists():
		return link{}, warehouse.Misconfigured("`children` needs the table %s, which exists and has no column %s: "+
			"give the child another name or, if the table is meant for it, that column", l.found.Name, wanted.Name)
	case c == nil:
		c = l.add(wanted)
	case !exists || c.Origin == catalog.Inferred && c.Pinned == "": // it widens as the parent's key does
		c.Column = wanted
	}
	c.own, c.provisional, c.role = true, false, "link"
	made := link{column: c, key: key, given: wanted.Type}
	if (key == nil || !key.provisional) && c.Type.String() != made.given.String() {
		made.converter, err = coltype.NewEncoder(c.Type, coltype.Options{Limits: l.limits})
	}
	return made, err
}

func (all links) has(name string) bool {
	return slices.ContainsFunc(all, func(l link) bool { return l.Name == name })
}

func (all links) names() []string {
	names := make([]string, len(all))
	for i, l := range all {
		names[i] = l.Name
	}
	return names
}

// append adds the links' values to an element's row.
func (all links) append(row []byte, parent *encoder, index int) ([]byte, *record.Fault) {
	for _, l := range all {
		start := len(row)
		row = startValue(row, l.index)
		if l.key == nil {
			row = binary.BigEndian.AppendUint32(row, uint32(index))
		} else {
			row = append(row, parent.value(l.key)...)
		}
		if l.converter != nil {
			text := coltype.AppendText(nil, l.given, row[start+valueHeader:])
			converted, err := l.converter.Append(row[:start+valueHeader], record.Value{Kind: record.Cell, Text: text}, new(coltype.Reading))
			if err != nil {
				return row[:start], &record.Fault{Column: l.Name, Value: string(text), Reason: err.Error()}
			}
			row = converted
		}
		row, _ = endValue(row, start)
	}
	return row, nil
}

// addChildTargets follows a table's target with its children's. A routed table has a child once it has had the array.
func (p *pass) addChildTargets(batch *Batch, parent *Target) (added []*pass, _ error) {
	number := len(batch.Targets) - 1
	for _, child := range p.children {
		a := child.array
		if !child.reader.layout.found.Exists() && (p.survey.Records == 0 || p.number > 0 && !a.set) {
			continue
		}
		target, err := child.target(nil)
		if err != nil {
			return nil, err
		}
		target.Parent = &merge.Parent{Number: number, Path: a.Path, Links: a.links.names(), Lacked: a.lacked}
		target.Columns = a.links.first(target.Columns)
		spreadLike(parent, target)
		if parent.IsSnapshot() {
			target.Memory.Filled = slices.Compact(slices.Sorted(slices.Values(slices.Concat(target.Memory.Filled, target.CarriedNames()))))
		}
		batch.Targets, added = append(batch.Targets, target), append(added, child)
		remembered := map[string]string{}
		maps.Copy(remembered, parent.Memory.Children)
		remembered[a.Name] = target.Found.Name.Table
		parent.Memory.Children = remembered
	}
	return added, nil
}

// first moves the links to the front of a child's columns.
func (all links) first(columns []catalog.Column) []catalog.Column {
	rank := func(c catalog.Column) int {
		if at := slices.Index(all.names(), c.Name); at >= 0 {
			return at
		}
		return len(all)
	}
	slices.SortStableFunc(columns, func(x, y catalog.Column) int { return rank(x) - rank(y) })
	return columns
}

// spreadLike has a new child's rows lie with their parent's. It has only the key to do that by.
func spreadLike(parent, child *Target) {
	key, style := parent.Table.DistKey, parent.Table.DistStyle
	if parent.Found.DistKey != "" {
		key, style = parent.Found.DistKey, ""
	}
	if style != "" && style != "key" {
		child.Table.DistStyle = style
		return
	}
	child.Table.DistKey = child.Parent.Links[max(slices.Index(parent.Table.Key, key), 0)]
}
