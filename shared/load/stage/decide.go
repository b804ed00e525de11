package stage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

const (
	// MaxStrayFields is how many new fields a record may have that hardly any other record has.
	MaxStrayFields = 100
	// spareColumns leaves room for Penstock's own, in the table, its history and its staging.
	spareColumns = 10
)

// Decisions are how the layout differs from what the table and its settings alone would give.
type Decisions struct {
	// StreamKey is the key that an envelope names. KeyCarried says that the records have the
	// table's generated primary key.
	StreamKey  []string
	KeyCarried bool
	// Owned gives the columns of each field, once a pass has shown the fields. See names.
	Owned   map[string][]string
	Added   []catalog.Column
	Retyped map[string]catalog.Column
	// Widest holds the columns that can't be made any wider for this batch.
	Widest map[string]bool
	// Closed is set once the new columns are chosen. Any other field is then one too many.
	Closed bool
	// Spellings are those that earlier passes found.
	Spellings Spellings
	Odd       []Odd
	// Maps and Rare add to those of catalog.Flat.
	Maps, Rare []string
}

// decide adds to the layout's decisions what a survey calls for: a key, or else columns and types.
func (l *layout) decide(ctx context.Context, survey *Survey, hasValues HasValues) (Decisions, error) {
	next := l.decided
	if survey.foundKey() {
		next.KeyCarried = next.KeyCarried || survey.KeyCarried
		if survey.StreamKey != nil {
			next.StreamKey = survey.StreamKey
		}
		return next, nil
	}
	newMaps, rare := l.findMaps(survey)
	if len(newMaps) > 0 { // they make other fields, which the next pass will show
		next.Maps, next.Closed = slices.Concat(next.Maps, newMaps), false
		return next, nil
	}
	if err := l.refuseBase64(survey.Fields); err != nil {
		return next, err
	}
	next.Rare = slices.Concat(next.Rare, rare)
	next.Closed, next.Retyped, next.Widest = true, map[string]catalog.Column{}, map[string]bool{}
	maps.Copy(next.Retyped, l.decided.Retyped)
	maps.Copy(next.Widest, l.decided.Widest)
	next.Spellings = Spellings{}
	next.Spellings.merge(l.decided.Spellings)
	next.Spellings.merge(survey.Spellings)
	survey.Spellings.settle(survey.Fields)
	fresh, misread := findings{}, survey.Spellings.misread()
	for name, f := range survey.Fields {
		switch c := l.names.exact[name]; {
		case c == nil || c.provisional:
			fresh[name] = f
		case c.Origin == catalog.Untyped:
			filled, err := hasValues(ctx, c.Name)
			if err != nil {
				return next, err
			}
			next.Retyped[name] = l.firstType(c, f, filled)
		case misread[name]: // read rightly, its values may fit
		default:
			wider, changed := f.Guess.Widen(c.Type, c.options)
			next.Widest[name] = !changed
			if changed {
				next.Retyped[name] = l.inferred(c.Name, wider, c.role)
			}
		}
	}
	next.Added = slices.Concat(next.Added, l.newColumns(fresh, survey.Records))
	next.Odd = slices.Concat(next.Odd, l.oddValues(survey.Fields, next))
	return next, nil
}

// newColumns are those for the new fields, and those that the settings name but no record has.
func (l *layout) newColumns(fresh findings, records int64) (added []catalog.Column) {
	for _, name := range l.withoutNullObjects(l.admit(fresh, records), fresh) {
		c := cmp.Or(l.names.exact[name], &column{Column: catalog.Column{Name: name}, options: l.options()})
		added = append(added, l.newColumn(c, fresh[name]))
	}
	for _, c := range l.columns {
		if c.provisional && fresh[c.Name] == nil {
			added = append(added, l.newColumn(c, &Finding{}))
		}
	}
	return added
}

// firstType types a column that was always null, unless someone else has filled it since.
func (l *layout) firstType(c *column, f *Finding, filled bool) catalog.Column {
	if filled || c.Pinned != "" {
		asItIs := c.Column
		asItIs.Origin = catalog.Inferred
		return asItIs
	}
	return l.newColumn(&column{Column: catalog.Column{Name: c.Name}, options: c.options, role: c.role}, f)
}

func (l *layout) newColumn(c *column, f *Finding) catalog.Column {
	if c.SQL != "" {
		return c.Column
	}
	isVersion := slices.Contains(l.version, c) || c.role == "version"
	// A version that is declared as text must still compare as the number or time that it spells.
	if t, ok := f.Declared.Type(&f.Guess, c.options); ok && (!isVersion || t.Kind != coltype.Text) {
		return l.inferred(c.Name, t, c.role)
	}
	t := f.Guess.Type(c.options)
	if isVersion {
		t = f.Guess.VersionType(c.options)
	}
	made := l.inferred(c.Name, t, c.role)
	if !f.HasValues && c.options.Parse == "" {
		made.Origin = catalog.Untyped
	}
	return made
}

func (l *layout) inferred(name string, t coltype.Type, role string) catalog.Column {
	made := l.dialect.Column(name, t, role == "key")
	made.Origin = catalog.Inferred
	return made
}

// admit picks the fields that get columns, in the order they were first seen. It leaves out those of
// a junk record, and then the rarest, as far as the table has no room.
func (l *layout) admit(fresh findings, records int64) []string {
	stray := func(name string) bool {
		f := fresh[name]
		return l.names.exact[name] == nil && f.Records <= 2 && (l.found.Exists() || 2*f.Records <= records)
	}
	recordOf := func(name string) Place { return Place{File: fresh[name].First.File, Record: fresh[name].First.Record} }
	strays := map[Place]int{}
	for name := range fresh {
		if stray(name) {
			strays[recordOf(name)]++
		}
	}
	var named, others []string
	for name := range fresh {
		if l.names.exact[name] != nil {
			named = append(named, name)
		} else if !stray(name) || strays[recordOf(name)] <= MaxStrayFields {
			others = append(others, name)
		}
	}
	byPlace := func(a, b string) int { return fresh[a].First.compare(fresh[b].First) }
	slices.SortFunc(others, func(a, b string) int { return cmp.Or(cmp.Compare(fresh[b].Records, fresh[a].Records), byPlace(a, b)) })
	room := max(l.limits.Columns-spareColumns-len(l.columns), 0)
	return slices.SortedFunc(slices.Values(append(named, others[:min(room, len(others))]...)), byPlace)
}
