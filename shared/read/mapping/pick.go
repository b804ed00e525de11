package mapping

import (
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

// A picker is a Mapping that changes no field. It finds a record's route, or its children's arrays,
// and gives them as the record's Picks.

// pick is one thing that a picker finds.
type pick struct {
	test
	// outer are the nodes of the objects on the way to it.
	outer []int
	// given says that the envelope has picked it already, from outside the row.
	given bool
}

// newRouter picks the route. The other settings are applied by each routed table's own Mapping.
func newRouter(t config.Table) (*Mapping, error) {
	naming := slices.DeleteFunc(slices.Clone(t.Columns), func(c config.Column) bool { return c.From == "" || !samePath(c.Name, t.Route.By) })
	for _, table := range append(t.RoutedTables(nil), t) {
		if _, err := newArrayPicker(table); err != nil {
			return nil, err
		}
	}
	m, err := New(config.Table{Columns: naming}, nil)
	if err != nil {
		return nil, err
	}
	m.addPick(t.Route.By)
	m.picks[0].given = t.SourceRoute() != ""
	m.followFlatten(t)
	m.privateFeed = slices.ContainsFunc(t.AllColumns(), func(c config.Column) bool { return c.Drop || c.Hash != "" })
	return m, nil
}

// pickArrays gives a table with children its picker.
func (m *Mapping) pickArrays(t config.Table) (err error) {
	if len(t.Children) > 0 {
		m.picker, err = newArrayPicker(t)
	}
	return err
}

// finderOf gives the Mapping that looks for a setting's path, or nil if that is another table's.
func (m *Mapping) finderOf(s Setting) *Mapping {
	switch isRouter := len(m.picks) > 0; {
	case isRouter != (s.Kind == routeKind):
		return nil
	case s.Kind == childrenKind:
		return m.picker
	}
	return m
}

// newArrayPicker picks the children's arrays, without what is hidden in them. It leaves a child what that child hashes.
func newArrayPicker(t config.Table) (*Mapping, error) {
	m := &Mapping{readPaths: newTree(), hiddenPaths: newTree()}
	for _, c := range t.Columns {
		path := origin(c)
		if !c.Drop && c.Hash == "" || fromFile(path) {
			continue
		}
		for _, child := range t.Children {
			if encloses(path, child.Path) {
				return nil, fmt.Errorf("the child %q would store %q, which %q hashes or drops; hide the fields within it instead, or remove one of the two",
					child.Name, child.Path, c.Name)
			}
		}
		// Where two children overlap, one may hash what the other would store.
		hashedByAll := !slices.ContainsFunc(t.Children, func(child config.Child) bool { return encloses(child.Path, path) && !child.Hashes(path) })
		if !hashedByAll || !slices.ContainsFunc(t.Children, func(child config.Child) bool { return child.Hashes(path) }) {
			m.hiddenPaths.add(path)
		}
	}
	for _, child := range t.Children {
		m.addPick(child.Path)
	}
	m.followFlatten(t)
	return m, nil
}

// encloses says whether one path is another, or leads to it.
func encloses(outer, inner string) bool {
	steps := splitPath(inner)
	return slices.ContainsFunc(steps, func(s step) bool { return spells(inner[:s.end], outer) || spells(outer, inner[:s.end]) }) || outer == inner
}

func (m *Mapping) addPick(path string) {
	p := pick{test: m.compile(config.Condition{path: nil})[0]}
	steps, at := splitPath(path), 0
	for _, s := range steps[:max(len(steps)-1, 0)] {
		at = m.readPaths.child(at, s.name)
		p.outer = append(p.outer, at)
	}
	m.picks = append(m.picks, p)
}

func (p *mapper) pick(r *record.Record) {
	p.picked = p.picked[:0]
	for i := range p.mapping.picks {
		p.picked = append(p.picked, p.pickOne(r, &p.mapping.picks[i]))
	}
	p.out.Picks = p.picked
}

func (p *mapper) pickOne(r *record.Record, wanted *pick) record.Pick {
	if wanted.given {
		return r.Picks[0]
	}
	h := &p.finder.hits[wanted.source]
	if wanted.column >= 0 {
		h = p.columnSource(r, wanted.column)
	}
	switch {
	case !h.found: // all within a null object is null
		return record.Pick{Found: slices.ContainsFunc(wanted.outer, func(at int) bool {
			return p.finder.hits[at].found && p.finder.hits[at].Kind == record.Null
		})}
	case h.tied:
		return record.Pick{Problem: "two fields, with different values, both have its path"}
	case h.unpaired:
		return record.Pick{Problem: nested.UnpairedReason}
	case h.visible != shown:
		return record.Pick{Problem: "it is hashed or dropped"}
	case len(h.within) == 0:
		return record.Pick{Value: h.Value, Found: true}
	}
	value, problem := p.hider.scrub(h.Value, h.within)
	return record.Pick{Value: value, Found: true, Problem: problem}
}
