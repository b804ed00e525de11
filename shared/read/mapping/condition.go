package mapping

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/record"
)

// test is one field of a condition.
type test struct {
	path   string
	source int
	column int // the mapped column that it names instead, or -1
	values map[string]bool
	// alike are what the values might also be spelt as, in any case.
	alike [][]byte
}

var booleanSynonyms = map[string][]string{
	"true":  {"t", "yes", "y", "on", "1"},
	"false": {"f", "no", "n", "off", "0"},
}

func (m *Mapping) compile(condition config.Condition) []test {
	var tests []test
	for _, path := range slices.Sorted(maps.Keys(condition)) {
		t := test{path: path, source: m.readPaths.add(path), values: map[string]bool{}}
		t.column = slices.IndexFunc(m.columns, func(c column) bool { return samePath(c.name, path) })
		for _, v := range condition[path] {
			t.allow(v)
		}
		tests = append(tests, t)
	}
	return tests
}

func (t *test) allow(value string) {
	t.values[value] = true
	t.alike = append(t.alike, []byte(value))
	lower, upper := strings.ToLower(value), strings.ToUpper(value)
	synonyms, isBoolean := booleanSynonyms[lower]
	if !isBoolean {
		return
	}
	// JSON writes true, Python True and Excel TRUE.
	for _, spelling := range []string{lower, upper[:1] + lower[1:], upper} {
		t.values[spelling] = true
	}
	for _, synonym := range synonyms {
		t.alike = append(t.alike, []byte(synonym))
	}
}

func (t *test) holds(h *hit) bool {
	return h.found && (t.values[string(h.Text)] || h.Kind == record.Null && t.values["null"])
}

func (t *test) nearlyHolds(h *hit) bool {
	text := bytes.TrimSpace(h.Text)
	return h.found && slices.ContainsFunc(t.alike, func(value []byte) bool { return bytes.EqualFold(text, value) })
}

// deletes tests delete_when. If that fails only by a value's spelling, doubtful is that value's test:
// the marker is seldom stored, so loading such a record as an update would lose the delete unseen.
func (p *mapper) deletes(r *record.Record) (deletes bool, doubtful *test) {
	for i := range p.mapping.deleteWhen {
		t := &p.mapping.deleteWhen[i]
		switch h := p.tested(r, t); {
		case t.holds(h):
		case t.nearlyHolds(h):
			doubtful = t
		default:
			return false, nil
		}
	}
	return len(p.mapping.deleteWhen) > 0 && doubtful == nil, doubtful
}

// passesWhere tests where. A delete often carries only its key, with the rest left out or blank, so it
// skips the tests that it has no value for.
func (p *mapper) passesWhere(r *record.Record, isDelete bool) bool {
	for i := range p.mapping.where {
		t := &p.mapping.where[i]
		h := p.tested(r, t)
		skipped := isDelete && len(h.Text) == 0
		if !skipped && !t.holds(h) {
			return false
		}
	}
	return true
}

func (p *mapper) tested(r *record.Record, t *test) *hit {
	if t.column >= 0 {
		return p.columnSource(r, t.column)
	}
	return &p.finder.hits[t.source]
}
