package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/penstock/penstock/shared/value/coltype"
)

// ValueField holds an array's element that is no object.
const ValueField = "value"

// Child is an array that is kept in a table of its own, with a row for each element.
type Child struct {
	Name string `json:"Name"`
	Path string `json:"Path"`
	// Columns are those of the entry's that lie within the array, with paths that start from an element.
	Columns []Column `json:"Columns,omitempty"`
}

func children(t *Table) value {
	return entries(func(name string) value {
		c := findOrAdd(&t.Children, Child{Name: name}, func(c Child) bool { return c.Name == name })
		return text(&c.Path).then(func(string, *yaml.Node) error {
			c.Path = strings.TrimSuffix(strings.TrimSuffix(c.Path, "[*]"), "[]")
			return nil
		})
	})
}

// Child gives the settings of a child's table.
func (t Table) Child(c Child) Table {
	name := TableName{Schema: t.Name.Schema, Table: t.Name.Table + "_" + c.Name}
	if len(name.Table) > maxNameBytes {
		name.Table = identifierPart(name.Table, maxNameBytes)
	}
	table := Table{Name: name, Mode: Append, NewFields: t.NewFields, Format: t.Format, Columns: slices.Clone(c.Columns)}
	table.Flatten, table.Mismatch = t.Flatten, t.Mismatch
	for _, column := range c.Columns {
		if column.Hash != "" { // an element may be an array of such objects, or hold one as text
			table.Columns = append(table.Columns, Column{Name: ValueField + "." + cmp.Or(column.From, column.Name), Drop: true})
		}
	}
	return table
}

// Hashes says whether the child's table stores the hash of what a path of the record holds.
func (c Child) Hashes(path string) bool {
	rest, within := c.within(path)
	return within && slices.ContainsFunc(c.Columns, func(column Column) bool {
		return column.Hash != "" && cmp.Or(column.From, column.Name) == rest
	})
}

// within gives the rest of a path that leads into each of the array's elements.
func (c Child) within(path string) (rest string, ok bool) {
	for _, each := range []string{"[*].", "[].", ".*.", "."} {
		if rest, ok := strings.CutPrefix(path, c.Path+each); ok {
			step, _, _ := strings.Cut(rest, ".")
			return rest, strings.Trim(step, "0123456789") != ""
		}
	}
	return "", false
}

// giveChildrenColumns moves the columns that lie within an array to its child. What is hashed there is dropped elsewhere.
func (t *Table) giveChildrenColumns() {
	var own []Column
	for _, column := range t.Columns {
		path, moved := cmp.Or(column.From, column.Name), false
		for i, c := range t.Children {
			rest, within := c.within(path)
			if !within || column.Drop {
				continue
			}
			inner := column
			if column.From == "" {
				inner.Name = rest
			} else {
				inner.From = rest
			}
			t.Children[i].Columns = append(t.Children[i].Columns, inner)
			moved = true
		}
		if !moved {
			own = append(own, column)
		} else if column.Hash != "" {
			own = append(own, Column{Name: path, Drop: true})
		}
	}
	t.Columns = own
}

func (t Table) validateChildren() error {
	for _, c := range t.Children {
		if err := t.validateChild(c); err != nil {
			return atKey(fmt.Errorf("the child %q: %w", c.Name, err), "children", c.Name)
		}
	}
	return nil
}

func (t Table) validateChild(c Child) error {
	switch {
	case !IsRoute(c.Name) || c.Name != coltype.Fold(c.Name):
		return errors.New("it is part of a table's name, so write it in lower case, with only letters, digits and underscores")
	case "_"+c.Name == historySuffix:
		return errors.New("that name is for the table's history: choose another")
	case strings.TrimSpace(c.Path) == "":
		return errors.New("it needs the path of an array, such as cart.products")
	case strings.Contains(c.Path, "*") || strings.Contains(c.Path, "[]"):
		return errors.New("an array within an array has no table of its own: name the outer one, and the inner stays JSON")
	case t.Mode == Append:
		return errors.New("it finds its parent by a key, which mode append lets repeat: use `mode: insert`, which adds a row for each new key")
	}
	return t.Child(c).validateColumns()
}

// WithChildren gives a table's settings, and then those of its children.
func (t Table) WithChildren() []Table {
	tables := []Table{t}
	for _, c := range t.Children {
		tables = append(tables, t.Child(c))
	}
	return tables
}
