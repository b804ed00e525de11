package mapping

import (
	"bytes"

	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

// What each step of a match costs. The cheapest match of a path wins: exact names before folded ones,
// then a name with dots before a nested path, then, as in jsonb, the last of equals.
const (
	exactCost  = 1
	foldedCost = 1 << 16
)

func steps(cost int) int { return cost/foldedCost + cost%foldedCost }

// hit is the value that a record has at a path.
type hit struct {
	record.Value
	found    bool
	cost     int
	field    int // its index in the record, or -1 if it is nested
	visible  visibility
	within   []int // the nodes of the tree of hidden paths that apply inside it
	unpaired bool
	// conflicting says that another spelling of the path has another value, and tied that it is as
	// good a match.
	conflicting, tied bool
}

// finder finds every wanted path of a record in one walk.
type finder struct {
	hider    *hider
	paths    matcher
	hits     []hit // by node
	topLevel []topLevelMatch
	// previous has the last record's fields, by place. Most records have the same, which saves looking them up.
	previous []matchedField
}

type matchedField struct {
	name  string
	links []link
}

type topLevelMatch struct{ field, node int }

func newFinder(wanted tree, h *hider) finder {
	return finder{hider: h, paths: newMatcher(wanted), hits: make([]hit, len(wanted))}
}

func (f *finder) findAll(fields []record.Field) {
	f.hider.reset()
	clear(f.hits)
	f.topLevel = f.topLevel[:0]
	if len(f.hits) == 1 {
		return
	}
	for i := range fields {
		for _, l := range f.matchField(i, fields[i].Name) {
			if !l.camel {
				f.topLevel = append(f.topLevel, topLevelMatch{i, l.to})
			}
			h := hit{Value: fields[i].Value, cost: l.cost(), field: i}
			h.within, h.visible = f.hider.enterField(fields[i].Name)
			f.visit(l.to, &h)
		}
	}
}

// matchField must be given a record's fields in turn.
func (f *finder) matchField(place int, name string) []link {
	if place >= len(f.previous) || f.previous[place].name != name {
		f.previous = append(f.previous[:place], matchedField{name, f.paths.match(0, name)})
	}
	return f.previous[place].links
}

func (l link) cost() int {
	if l.exact {
		return exactCost
	}
	return foldedCost
}

func (f *finder) visit(at int, h *hit) {
	h.found = true
	best := &f.hits[at]
	differs := best.found && !bytes.Equal(best.Text, h.Text)
	conflicting := best.conflicting || differs && steps(best.cost) == steps(h.cost)
	tied := best.tied && best.cost <= h.cost || differs && best.cost == h.cost
	if !best.found || h.cost <= best.cost {
		*best = *h
	}
	best.conflicting, best.tied = conflicting, tied
	edges := f.paths.tree[at].edges
	if len(edges) == 0 {
		return
	}
	index := 0
	for w := nested.Walk(nested.Container(h.Value)); w.Next(); index++ {
		if w.Key != nil {
			for _, l := range f.paths.matchBytes(at, f.hider.json.String(w.Key)) {
				f.descend(l, h, &w, index)
			}
			continue
		}
		for _, e := range edges {
			if e.index == index {
				f.descend(link{to: e.to, exact: true}, h, &w, index)
			}
		}
	}
}

func (f *finder) descend(l link, parent *hit, w *nested.Walker, index int) {
	f.hider.json.Unpaired = false
	h := hit{Value: f.hider.json.Value(w.Value), cost: parent.cost + l.cost(), field: -1}
	h.unpaired = parent.unpaired || f.hider.json.Unpaired
	h.within, h.visible = f.hider.enterItem(parent.within, w.Key, index)
	f.visit(l.to, &h)
}
