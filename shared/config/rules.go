package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readTables builds each table from its layers: the defaults, the rule that covers it, and its own entry.
func (d *document) readTables() error {
	if d.defaults != nil {
		if err := section(sharedKeys(new(Table))...).read("defaults", d.defaults); err != nil {
			return err
		}
	}
	if d.tables == nil {
		return nil
	}
	var headings, bodies []*yaml.Node
	first := map[TableName]int{}
	err := eachEntry("tables", d.tables, func(k, v *yaml.Node) error {
		name, err := ParseTableName(k.Value)
		if err != nil {
			return errorAt(k, "%v", err)
		}
		if line := first[name]; line != 0 {
			return errorAt(k, "%s is the table of line %d again: keep one entry", name, line)
		}
		first[name] = k.Line
		d.config.Rules, headings, bodies = append(d.config.Rules, Table{Name: name}), append(headings, k), append(bodies, v)
		return nil
	})
	if err != nil {
		return err
	}
	return d.readEntries(headings, bodies)
}

// readEntries reads the rules before the entries that they cover. An entry for a routed table ends up within its rule.
func (d *document) readEntries(headings, bodies []*yaml.Node) error {
	rules := d.config.Rules
	layers, routed := make([][]*yaml.Node, len(rules)), map[TableName]bool{}
	for _, generality := range []int{2, 1, 0} {
		for i := range rules {
			t := &rules[i]
			if t.Name.generality() != generality {
				continue
			}
			layers[i] = []*yaml.Node{d.defaults, bodies[i]}
			rule := coveringRule(rules, i, bodies[i])
			if rule >= 0 {
				layers[i] = append(slices.Clone(layers[rule]), bodies[i])
			}
			var err error
			if generality == 0 && rule >= 0 && rules[rule].Route != nil {
				routed[t.Name], err = true, d.readRoutedTable(t, layers[i], rules[rule])
			} else {
				err = d.readTable(t, layers[i])
			}
			if _, placed := errors.AsType[*Error](err); placed {
				return err
			} else if err != nil {
				return errorAt(keyAtFault(err, headings[i], layers[i]), "table %s: %v", t.Name, err)
			}
		}
	}
	d.config.Rules = slices.DeleteFunc(rules, func(t Table) bool { return routed[t.Name] })
	return reserveNames(d.config.Rules)
}

// generality is 2 for a name with a capture, 1 for one with only {route}, and 0 for an exact one.
func (n TableName) generality() int {
	switch {
	case (Table{Name: n, Route: &Route{}}).IsRule():
		return 2
	case n.IsRule():
		return 1
	}
	return 0
}

// coveringRule gives the rule whose settings an entry adds to, or -1. One with files of its own is no routed table.
func coveringRule(rules []Table, entry int, body *yaml.Node) int {
	name := rules[entry].Name
	files, _ := child(body, "files")
	return bestFit(rules, name, func(rule Table) bool {
		switch {
		case rule.Name.generality() <= name.generality():
			return false
		case name.IsRule():
			return rule.Route != nil
		}
		return rule.Route == nil || files == nil
	})
}

func (d *document) readRoutedTable(t *Table, layers []*yaml.Node, rule Table) error {
	if err := validateRoutedEntry(layers[len(layers)-1], rule.Name); err != nil {
		return err
	}
	if _, err := d.readLayers(t, layers); err != nil {
		return err
	}
	t.Route, t.Firehose = nil, false
	rule.Route.Entries = append(rule.Route.Entries, *t)
	if !slices.Contains([]Mode{"", Upsert, Append, Insert}, t.Mode) {
		return atKey(errors.New("a routed table's `mode` is upsert, append or insert"), "mode")
	}
	return t.Validate()
}

// readLayers returns the patterns of the layer before the last.
func (d *document) readLayers(t *Table, layers []*yaml.Node) (inherited []string, _ error) {
	t.Interval = d.config.Warehouse.DefaultInterval()
	for _, layer := range layers {
		if layer == nil {
			continue
		}
		inherited, t.Files = t.Files, nil
		if err := tableKeys(t).read(t.Name.String(), layer); err != nil {
			return nil, err
		}
	}
	t.giveChildrenColumns()
	return inherited, nil
}

func (d *document) readTable(t *Table, layers []*yaml.Node) error {
	inherited, err := d.readLayers(t, layers)
	if err != nil {
		return err
	}
	if err := t.Validate(); err != nil {
		return err
	}
	for _, pattern := range t.Files {
		pattern = strings.TrimPrefix(pattern, "!")
		if _, err := compilePattern(pattern); err != nil {
			return atKey(fmt.Errorf("the pattern %q is wrong: %w", pattern, err), "files")
		}
	}
	return t.validateFiles(slices.Concat(t.Files, inherited))
}

// validateFiles checks that the patterns supply all that the table draws from them.
func (t Table) validateFiles(patterns []string) error {
	includes := slices.DeleteFunc(patterns, func(p string) bool { return strings.HasPrefix(p, "!") })
	switch {
	case len(includes) == 0:
		return atKey(errors.New("it needs `files` that say what to load, such as orders/**"), "files")
	case t.Firehose && t.IsRule():
		return atKey(errors.New("`firehose` makes one stream for one table: give that table an entry of its own"), "firehose")
	}
	if t.Route == nil && strings.Contains(t.Name.Table, RoutePlaceholder) && !strings.Contains(strings.Join(includes, " "), RoutePlaceholder) {
		return errors.New("its name has {route}, so it needs `route`: the field whose value names a record's table")
	}
	supplied := func(text string) error {
		for _, name := range captureNames(text) {
			for _, pattern := range includes {
				if !slices.Contains(captureNames(pattern), name) {
					return fmt.Errorf("it uses {%s}, which the pattern %q doesn't capture: add it there", name, pattern)
				}
			}
		}
		return nil
	}
	for _, c := range t.Columns {
		if err := supplied(c.From); err != nil {
			return atKey(err, "columns", c.Name)
		}
	}
	return atKey(supplied(t.Name.Schema+"."+t.captured().Table), "files")
}

// keyAtFault finds the key that err is about, in the last layer that has it, or else returns the heading.
func keyAtFault(err error, heading *yaml.Node, layers []*yaml.Node) *yaml.Node {
	mistake, ok := errors.AsType[*settingError](err)
	if !ok {
		return heading
	}
	for _, n := range slices.Backward(layers) {
		var k *yaml.Node
		for _, name := range mistake.path {
			k, n = child(n, name)
		}
		if k != nil {
			return k
		}
	}
	return heading
}

func child(n *yaml.Node, name string) (k, v *yaml.Node) {
	for i := 0; n != nil && i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == name {
			return n.Content[i], resolveAlias(n.Content[i+1])
		}
	}
	return nil, nil
}
