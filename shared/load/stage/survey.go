package stage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
)

// Survey is what a pass saw that its layout has no place for. It is plain data.
type Survey struct {
	Fields    findings
	Claims    claims
	Spellings Spellings
	// Crowded are the objects that showed too many members to survey.
	Crowded []string
	// Records counts those that weren't rejected, in files that weren't set aside.
	Records int64
	// StreamKey and KeyCarried are as in Decisions. Finding either ends the pass.
	StreamKey  []string
	KeyCarried bool
	// KeyFiles marks the files that showed them.
	KeyFiles map[int]bool
}

// Merge takes in, and uses up, the survey of other files. Surveys may be merged in any order.
func (s *Survey) Merge(other *Survey) {
	if s.Fields == nil {
		s.Fields = findings{}
	}
	s.Fields.merge(other.Fields)
	s.Spellings.merge(other.Spellings)
	if s.Claims == nil {
		s.Claims = claims{}
	}
	s.Claims.merge(other.Claims)
	s.Records += other.Records
	s.Crowded = append(s.Crowded, other.Crowded...)
	s.KeyCarried = s.KeyCarried || other.KeyCarried
	if slices.Compare(other.StreamKey, s.StreamKey) > 0 {
		s.StreamKey = other.StreamKey
	}
	if s.KeyFiles == nil {
		s.KeyFiles = map[int]bool{}
	}
	maps.Copy(s.KeyFiles, other.KeyFiles)
}

func (s *Survey) foundKey() bool { return s.StreamKey != nil || s.KeyCarried }

// fits says that there is nothing left to decide, so that the pass's rows are the batch's.
func (s *Survey) fits(l *layout) bool {
	return !s.foundKey() && len(s.Fields)+len(s.Crowded) == 0 && len(s.Spellings.misread()) == 0 && (s.Records == 0 || !l.hasProvisional())
}

// Finding is what was seen of a column that is new, untyped or too narrow.
type Finding struct {
	Guess     coltype.Guess
	Declared  coltype.Declarations
	Base64    Base64Tally
	Records   int64
	HasValues bool
	First     Place
	Samples   map[coltype.Shape]Sample
}

// Place is where a field was seen. It orders new columns.
type Place struct {
	File   int
	Record int64
	Field  int
}

func (p Place) compare(other Place) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Record, other.Record), cmp.Compare(p.Field, other.Field))
}

// findings are by the column's name.
type findings map[string]*Finding

// observe takes in those of a record's values that their columns can't take yet.
func (all findings) observe(r *record.Record, observed []observation, at Place, private bool) {
	for _, o := range observed {
		at.Field = o.field
		if o.slot.finding == nil {
			o.slot.finding = all.of(o.slot.Name, at)
		}
		f := o.slot.finding
		value := r.Fields[o.field].Value
		f.Records++
		f.Declared.Observe(value)
		if f.Base64.Values == f.Guess.Values { // one other value settles it
			f.Base64.observe(r, value)
		}
		f.HasValues = f.HasValues || value.Kind != record.Null
		if shape := f.Guess.Observe(value, &o.slot.reading); f.Guess.Shapes[shape] == 1 {
			sample := Sample{Place: at, Line: r.Line}
			if !private {
				sample.Value = sampleText(value)
			}
			f.keepSample(shape, sample)
		}
	}
}

func (all findings) of(column string, first Place) *Finding {
	if all[column] == nil {
		all[column] = &Finding{First: first}
	}
	return all[column]
}

func (all findings) merge(more findings) {
	for name, f := range more {
		known := all[name]
		if known == nil {
			all[name] = f
			continue
		}
		known.Guess.Merge(&f.Guess)
		known.Declared.Merge(f.Declared)
		known.Base64.merge(f.Base64)
		for shape, sample := range f.Samples {
			known.keepSample(shape, sample)
		}
		known.Records, known.HasValues = known.Records+f.Records, known.HasValues || f.HasValues
		if f.First.compare(known.First) < 0 {
			known.First = f.First
		}
	}
}
