package stage

import (
	"maps"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A value such as 1,250 or 3/4/2026 is read by the evidence of its whole column, which is in only when
// the pass ends. So a pass reads it by what is known so far. If the rest of the evidence would have
// had it read otherwise, there is another pass, which begins with all of it.

// Spellings is what a batch's files show of how their numbers and dates are written.
type Spellings struct {
	// Columns has the evidence of all files together, by column.
	Columns map[string]coltype.Evidence
	// Files has the readings that rest on other evidence than each value's own, by source and column.
	Files map[int]map[string]coltype.Reading
}

// merge takes in other files' spellings. The order makes no difference.
func (s *Spellings) merge(more Spellings) {
	if s.Columns == nil {
		s.Columns, s.Files = map[string]coltype.Evidence{}, map[int]map[string]coltype.Reading{}
	}
	for name, evidence := range more.Columns {
		s.Columns[name] |= evidence
	}
	maps.Copy(s.Files, more.Files)
}

// each visits the readings, now with the evidence of all other files.
func (s *Spellings) each(visit func(column string, r *coltype.Reading)) {
	for _, readings := range s.Files {
		for name, r := range readings {
			r.Others |= s.Columns[name]
			visit(name, &r)
		}
	}
}

// misread gives the columns in which some value has to be read again.
func (s *Spellings) misread() map[string]bool {
	columns := map[string]bool{}
	s.each(func(name string, r *coltype.Reading) {
		if !r.Final && !r.Holds() {
			columns[name] = true
		}
	})
	return columns
}

// settle has the guesses follow the evidence that no file had alone.
func (s *Spellings) settle(fields findings) {
	s.each(func(name string, r *coltype.Reading) {
		if f := fields[name]; f != nil && !r.StandsAlone() {
			f.Guess.Settle(r)
		}
	})
}

// remember adds to the table's memory what its later files may go by.
func (s *Spellings) remember(memory catalog.Memory) catalog.Memory {
	lessons := maps.Clone(s.Columns)
	s.each(func(name string, r *coltype.Reading) { lessons[name] |= r.Lesson() })
	memory.Spellings = memory.Spellings.With(lessons)
	return memory
}

// beginReading is for a column's first value in a file.
func (e *encoder) beginReading(s *slot) {
	known := &e.layout.decided.Spellings
	s.reading = coltype.NewReading(s.options, e.layout.found.Memory.Spellings.Of(s.Name)|known.Columns[s.Name])
	if earlier, ok := known.Files[e.file][s.Name]; ok {
		s.reading.Seen, s.reading.Final = earlier.Seen, true
	}
	s.begun, e.begun = true, append(e.begun, s)
}

// readingFor gives the column's reading, ready for a value of the record.
func (e *encoder) readingFor(s *slot, decimalComma bool) *coltype.Reading {
	if !s.begun {
		e.beginReading(s)
	}
	s.reading.DecimalComma = decimalComma
	return &s.reading
}

func (e *encoder) beginReadings(file int) {
	for _, s := range e.begun {
		s.begun, s.finding = false, nil
	}
	e.file, e.begun = file, e.begun[:0]
}

// witness takes the evidence of a rejected record, which may be all that its file has.
func (e *encoder) witness(r *record.Record) {
	for i, field := range r.Fields {
		if s := e.fields.targets[i].slot; s != nil && (s.encoder == nil || s.encoder.GoesByEvidence()) {
			e.readingFor(s, r.DecimalComma).Witness(field.Value)
		}
	}
}

// witnessFiltered takes the evidence of a row that `where` leaves out. A file of cells has one writer
// for each column, whereas the filtered records of other formats are often of another kind.
func (e *encoder) witnessFiltered(r *record.Record) {
	for i := range r.Fields {
		field := &r.Fields[i]
		if field.Kind != record.Cell {
			continue
		}
		for len(e.filtered) <= i {
			e.filtered = append(e.filtered, filteredField{})
		}
		known := &e.filtered[i]
		if known.name != field.Name {
			*known = filteredField{name: field.Name}
			if c, _ := e.layout.names.match(field.Name); c != nil && c.encoder != nil && c.encoder.GoesByEvidence() && !e.layout.names.isMapped(c.Name) {
				known.slot = e.slots[c.index]
			}
		}
		if known.slot != nil {
			e.readingFor(known.slot, r.DecimalComma).Witness(field.Value)
		}
	}
}

// filteredField is a field of the last filtered row, with its slot if that has a use for evidence.
type filteredField struct {
	name string
	slot *slot
}

// endReadings gives the file's spellings, and has its guesses follow its own evidence.
func (e *encoder) endReadings(fields findings) Spellings {
	found := Spellings{Columns: map[string]coltype.Evidence{}}
	readings := map[string]coltype.Reading{}
	for _, s := range e.begun {
		if evidence := s.reading.Seen.ForOtherFiles(); evidence != 0 {
			found.Columns[s.Name] = evidence
		}
		if s.reading.Seen != e.layout.decided.Spellings.Files[e.file][s.Name].Seen {
			s.reading.Final = false // this pass has found more
		}
		if !s.reading.Plain() {
			readings[s.Name] = s.reading
		}
		if f := fields[s.Name]; f != nil {
			alone := s.reading
			alone.Others = 0
			f.Guess.Settle(&alone)
		}
	}
	if len(readings) > 0 {
		found.Files = map[int]map[string]coltype.Reading{e.file: readings}
	}
	return found
}
