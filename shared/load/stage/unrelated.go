package stage

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// The partitions and shards of one source table may share a table. Unrelated tables would overwrite each
// other's rows there, and only their fields and names tell them apart.

// sourceTablePath, under `confirm`, says that a table's sources do belong together.
const sourceTablePath = "source.table"

// SourceShapes are what changes have shown of their source tables, by those tables' names.
type SourceShapes map[string]*catalog.SourceShape

func (l *layout) comparesSources() bool {
	return l.table.Envelope == config.Debezium && l.table.Mode != config.Append
}

// takeChange is take for a table that compares its sources.
func (w *worker) takeChange(it *item) error {
	if it.Broken == nil && !it.Filtered && it.Position != nil && len(it.Position.Table) > 0 {
		w.result.Shapes.note(it.Record)
	}
	return w.take(it)
}

func (s SourceShapes) note(r *record.Record) {
	shape := s[string(r.Position.Table)]
	if shape == nil {
		shape = &catalog.SourceShape{Name: string(r.Position.Table)}
		s[shape.Name] = shape
	}
	shape.Whole = shape.Whole || !r.Delete && !r.Partial
	for i, field := range r.Fields {
		addField(shape, i, field.Name)
	}
}

// addField first tries the place where the field usually is.
func addField(shape *catalog.SourceShape, place int, name string) {
	known := place < len(shape.Fields) && shape.Fields[place] == name || slices.Contains(shape.Fields, name)
	if !known && len(shape.Fields) < limit.Fields {
		shape.Fields = append(shape.Fields, name)
	}
}

func (s SourceShapes) merge(other *catalog.SourceShape) {
	if s[other.Name] == nil {
		s[other.Name] = &catalog.SourceShape{Name: other.Name, Words: tableWords(other.Name)}
	}
	shape := s[other.Name]
	shape.Whole = shape.Whole || other.Whole
	for i, name := range other.Fields {
		addField(shape, i, name)
	}
}

// compareSources fails if the batch has changes of unrelated tables, or of one unrelated to the earlier batches'.
func (p *pass) compareSources(target *Target) error {
	l, byName := p.reader.layout, SourceShapes{}
	for _, file := range p.results {
		if p.array == nil && file != nil && file.SetAside == "" {
			for _, shape := range file.Shapes {
				byName.merge(shape)
			}
		}
	}
	if len(byName) == 0 {
		return nil
	}
	var shapes []*catalog.SourceShape
	if earlier := target.Memory.SourceShape; earlier.Name != "" && l.table.Mode != config.Replace {
		shapes = append(shapes, &earlier)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		shapes = append(shapes, byName[name])
	}
	target.Memory.SourceShape = summarizeShapes(shapes)
	if len(l.key) == 0 || slices.Contains(l.table.Confirm, sourceTablePath) {
		return nil
	}
	if stranger := findStranger(shapes); stranger != nil {
		return warehouse.Misconfigured("the changes of %q and %q have different columns, and would overwrite each other in %s: "+
			"give each a table with `route: source.table`, or keep one with `files` or `where`; if they are parts of one table, list %s under `confirm` (--confirm)",
			shapes[0].Name, stranger.Name, target.Found.Name, sourceTablePath)
	}
	return nil
}

// summarizeShapes gives the last that had a whole row, with the words of all their names.
func summarizeShapes(shapes []*catalog.SourceShape) catalog.SourceShape {
	const maxWords = 256
	summary := *shapes[0]
	var words []string
	for _, shape := range shapes {
		if shape.Whole {
			summary = *shape
		}
		for _, word := range shape.Words {
			if len(words) < maxWords && !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	summary.Words = words
	return summary
}

// findStranger finds a table that is not related to the first, even through others. Partitions that are
// years apart may differ in many columns, but each is like the next.
func findStranger(shapes []*catalog.SourceShape) *catalog.SourceShape {
	family, rest := []*catalog.SourceShape{shapes[0]}, slices.Clone(shapes[1:])
	for i := 0; i < len(family) && len(rest) > 0; i++ {
		var unrelated []*catalog.SourceShape
		for _, other := range rest {
			if related(family[i], other) {
				family = append(family, other)
			} else {
				unrelated = append(unrelated, other)
			}
		}
		rest = unrelated
	}
	if len(rest) == 0 {
		return nil
	}
	return rest[0]
}

// related lets one of two tables with like names lack columns, as a shard does that is yet to be altered.
func related(a, b *catalog.SourceShape) bool {
	aLacks, bLacks := lacksFieldOf(a, b), lacksFieldOf(b, a)
	switch {
	case a.Name == b.Name, !aLacks && !bLacks:
		return true
	case aLacks && a.Whole && bLacks && b.Whole:
		return false
	}
	return slices.ContainsFunc(b.Words, func(word string) bool { return slices.Contains(a.Words, word) })
}

func lacksFieldOf(shape, other *catalog.SourceShape) bool {
	return slices.ContainsFunc(other.Fields, func(name string) bool { return !slices.Contains(shape.Fields, name) })
}

// tableWords splits a table's name, without its database and schema, at all but letters.
func tableWords(name string) []string {
	table := strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
	return strings.FieldsFunc(table, func(r rune) bool { return !unicode.IsLetter(r) })
}
