package mapping

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/value/spell"
)

// mapper maps the records of one file.
type mapper struct {
	mapping *Mapping
	finder  finder
	hider   *hider
	filler  filler
	file    Provenance
	next    record.Emit
	private bool
	// watchers are for the watched settings that the file hasn't matched yet.
	watchers []*watcher

	constants []record.Value // by column: its $file or {capture}
	macs      []hash.Hash    // by column
	consumed  []bool         // by field of the record

	spelled spell.Buffer
	scratch []byte
	out     record.Record
	fields  []record.Field
	hidden  []record.Field
	key     []string
	picked  []record.Pick
	fault   record.Fault
}

func newMapper(m *Mapping, f Provenance, next record.Emit) *mapper {
	hider := newHider(m.hiddenPaths)
	p := &mapper{
		mapping: m, finder: newFinder(m.readPaths, hider), hider: hider, filler: filler{folders: f.Folders}, file: f, next: next, private: m.Private(),
		constants: make([]record.Value, len(m.columns)), macs: make([]hash.Hash, len(m.columns)),
	}
	for i, c := range m.columns {
		if c.hashKey != nil {
			p.macs[i] = hmac.New(sha256.New, c.hashKey)
		}
		if c.from == "$file" {
			p.constants[i] = record.Value{Kind: record.String, Text: []byte(strings.ToValidUTF8(f.URL, "\uFFFD"))}
		} else if text, ok := f.Captures[strings.Trim(c.from, "{}")]; ok && c.source == 0 {
			p.constants[i] = record.Value{Kind: record.Cell, Text: []byte(strings.ToValidUTF8(text, "\uFFFD"))}
		}
	}
	for i := 0; i < len(m.watched) && f.Evidence != nil; i++ {
		w := &m.watched[i]
		p.watchers = append(p.watchers, &watcher{watched: w, leads: make([]nested.NameCache[[]lead], len(w.steps)+1)})
	}
	return p
}

func (p *mapper) emit(r *record.Record) error {
	p.out = *r
	if r.Broken == nil && !r.Filtered {
		r = p.filler.fill(r)
		p.apply(r)
		p.watch(r)
	}
	if p.out.Broken != nil || p.out.Filtered {
		p.out.Fields = nil
	}
	if p.out.Broken != nil && p.private {
		p.fault = record.Fault{Column: p.out.Broken.Column, Reason: p.out.Broken.Reason}
		p.out.Broken = &p.fault
	}
	return p.next(&p.out)
}

func (p *mapper) apply(r *record.Record) {
	p.spelled.Reset()
	p.finder.findAll(r.Fields)
	if len(p.mapping.picks) > 0 {
		p.pick(r)
		return
	}
	deletes, doubtful := p.deletes(r)
	p.out.Delete = p.out.Delete || deletes
	if !p.passesWhere(r, p.out.Delete || doubtful != nil) {
		p.out.Filtered = true
		return
	}
	if doubtful != nil && !p.out.Delete {
		p.reject(doubtful.path, "may be a delete, but delete_when spells its value otherwise: list this spelling too")
		return
	}
	if len(p.mapping.columns) == 0 && !p.private && len(p.file.Folders) == 0 {
		return
	}
	p.fields, p.hidden = p.fields[:0], p.hidden[:0]
	p.keepFields(r)
	p.addColumns(r)
	p.out.Fields, p.out.Hidden = p.fields, p.hidden
	p.renameKey(r)
}

// columnSource finds the value of column i, before it is hashed.
func (p *mapper) columnSource(r *record.Record, i int) *hit {
	c := &p.mapping.columns[i]
	h := &p.finder.hits[c.source]
	if c.source != 0 {
		if !h.found && c.fallsBack {
			return &p.finder.hits[c.nameNode]
		}
		return h
	}
	*h = hit{Value: p.constants[i], field: -1}
	switch {
	case c.from == "$line":
		h.Value = p.spelled.Int(r.Line)
	case c.from == "$arrival" && r.At.IsZero():
		h.Value = p.spelled.Timestamp(p.file.Arrival, true)
	case c.from == "$arrival":
		h.Value = p.spelled.Timestamp(r.At, true)
	}
	h.found = h.Kind != record.Null
	return h
}

// keepFields hands on the fields that no column consumes or takes the place of.
func (p *mapper) keepFields(r *record.Record) {
	p.consumed = slices.Grow(p.consumed[:0], len(r.Fields))[:len(r.Fields)]
	clear(p.consumed)
	for _, c := range p.mapping.columns {
		if h := &p.finder.hits[c.source]; c.source != 0 && h.found && h.field >= 0 {
			p.consumed[h.field] = true
		}
	}
	for _, t := range p.finder.topLevel {
		p.consumed[t.field] = p.consumed[t.field] || p.mapping.named[t.node]
	}
	for i, f := range r.Fields {
		value := p.filler.stored(r, i)
		if p.consumed[i] || value == nil {
			continue
		}
		if within, v := p.hider.enterField(f.Name); v == shown {
			p.add(f.Name, *value, within)
		} else {
			p.hidden = append(p.hidden, f)
		}
	}
}

func (p *mapper) addColumns(r *record.Record) {
	for i := range p.mapping.columns {
		switch h := p.columnSource(r, i); {
		case !h.found:
		case p.isAmbiguous(i, h):
			p.reject(p.mapping.columns[i].name, "two fields, with different values, are both for this column")
		case h.unpaired:
			p.reject(p.mapping.columns[i].name, nested.UnpairedReason)
		case p.macs[i] != nil || h.visible != hidden:
			p.addColumn(i, h)
			if own := p.displaced(r, i, h); own != nil {
				p.addColumn(i, own)
			}
		}
	}
}

func (p *mapper) addColumn(i int, h *hit) {
	name := p.mapping.columns[i].name
	if p.macs[i] == nil {
		p.add(name, h.Value, h.within)
		return
	}
	p.hidden = append(p.hidden, record.Field{Name: name, Value: h.Value})
	p.add(name, p.hash(p.macs[i], h.Value), nil)
}

// isAmbiguous lets an exact spelling win over others, unless those would then be loaded nowhere.
func (p *mapper) isAmbiguous(column int, h *hit) bool {
	c := &p.mapping.columns[column]
	othersVanish := c.hashKey != nil || h == &p.finder.hits[c.nameNode]
	return h.tied || h.conflicting && othersVanish
}

func (p *mapper) add(name string, v record.Value, within []int) {
	if len(within) > 0 {
		var reason string
		v, reason = p.hider.scrub(v, within)
		if reason != "" {
			p.reject(name, reason)
		}
	}
	p.fields = append(p.fields, record.Field{Name: name, Value: v})
}

func (p *mapper) reject(column, reason string) {
	p.fault = record.Fault{Column: column, Reason: reason}
	p.out.Broken = &p.fault
}

func (p *mapper) hash(mac hash.Hash, v record.Value) record.Value {
	if v.Kind == record.Null {
		return v
	}
	if container := nested.Container(v); container != nil {
		p.scratch = nested.AppendCompact(p.scratch[:0], container)
		v.Text = p.scratch
	}
	mac.Reset()
	mac.Write(v.Text)
	p.scratch = mac.Sum(p.scratch[:0])
	p.scratch = hex.AppendEncode(p.scratch, p.scratch)
	return p.spelled.Copy(record.String, p.scratch[sha256.Size:])
}

// renameKey keeps a stream's key pointing at its fields when columns rename them.
func (p *mapper) renameKey(r *record.Record) {
	if len(r.Key) == 0 {
		return
	}
	p.key = append(p.key[:0], r.Key...)
	for i := range slices.Backward(p.mapping.columns) {
		if h := p.columnSource(r, i); h.found && h.field >= 0 {
			if k := slices.Index(r.Key, r.Fields[h.field].Name); k >= 0 {
				p.key[k] = p.mapping.columns[i].name
			}
		}
	}
	p.out.Key = p.key
}
