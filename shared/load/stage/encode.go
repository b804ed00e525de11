package stage

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// encoder turns one worker's records into rows.
type encoder struct {
	layout  *layout
	slots   []*slot // by column
	fields  arranger
	adapter adapter
	// flattener is nil unless the table is flattened.
	flattener *flattener
	rescuer   rescuer

	// stamp tells this record from earlier ones.
	stamp uint64
	row   []byte
	// present lists the slots that the record has, and observed those that can't take its values yet.
	present  []*slot
	observed []observation
	// sawKey is set if the record has a generated primary key.
	sawKey bool
	// deferred is set if one of its values waits for more evidence. markers counts those that stand for NULL.
	deferred bool
	markers  int64

	// file is the source that is being read, and begun lists the slots that have a reading of it.
	file     int
	begun    []*slot
	filtered []filteredField
}

// slot is a column, with where the current record's value for it lies in the row.
type slot struct {
	*column
	// stamp equals the encoder's if the current record has the column.
	stamp      uint64
	start, end int
	null       bool
	tally      tally
	// shape equals the arranger's if one of the record's fields is for the column, and place says which.
	shape   uint64
	place   int
	reading coltype.Reading
	begun   bool
	// finding is the current file's, once a value has been observed.
	finding *Finding
}

type observation struct {
	slot  *slot
	field int
}

func newEncoder(l *layout) *encoder {
	e := &encoder{layout: l, flattener: newFlattener(l)}
	for _, c := range l.columns {
		e.slots = append(e.slots, &slot{column: c})
	}
	e.fields = newArranger(l, e.slots)
	return e
}

// encode fills the row, or says why the record is rejected. Its fields must have been arranged.
func (e *encoder) encode(r *record.Record) *record.Fault {
	e.stamp++
	e.adapter.reset()
	e.rescuer.reset()
	e.deferred, e.markers = false, int64(r.Markers)
	e.row, e.present, e.observed = startRow(e.row[:0], r.Delete), e.present[:0], e.observed[:0]
	var surplus *record.Field
	for i := range r.Fields {
		field := &r.Fields[i]
		t := e.fields.targets[i]
		s := t.slot
		switch {
		case r.Delete && (s == nil || s.role == "" && !s.wouldKey):
		case t.unaddable && field.Kind == record.Null:
		case t.surplus:
			surplus = cmp.Or(surplus, field)
		case s == nil && t.reason != "":
			return &record.Fault{Column: dotted(field.Name), Value: string(field.Text), Reason: t.reason}
		case s == nil:
		default:
			if reason := e.encodeField(s, field, i, r.DecimalComma); reason != "" {
				return &record.Fault{Column: s.Name, Value: string(field.Text), Reason: reason + base64Hint(r, s.column, field.Value)}
			}
		}
	}
	if !r.Delete {
		e.appendRescued()
		e.row = e.flattener.appendNulled(e.row)
	}
	return e.checkComplete(r, surplus)
}

func (e *encoder) encodeField(s *slot, field *record.Field, at int, decimalComma bool) (reason string) {
	e.adapter.adapt(s.column, &field.Value)
	s.null = field.Kind == record.Null
	reading := e.readingFor(s, decimalComma)
	if s.refusesRounded && coltype.IsRounded(field.Value) {
		return "a key whose last digits are lost, as a spreadsheet loses them: format the column as text there, and export it again"
	}
	if !s.null && s.encoder != nil {
		row, err := s.encoder.Append(startValue(e.row, s.index), field.Value, reading)
		switch {
		case err == nil:
			e.row, s.start = endValue(row, len(e.row))
			s.end = len(e.row)
		case errors.Is(err, coltype.ErrBlank) && field.Kind == record.Cell:
			s.null = true // a spreadsheet that quotes every cell quotes the empty ones too
		case errors.Is(err, coltype.ErrMissing):
			s.null, e.markers = true, e.markers+1
		case errors.Is(err, coltype.ErrWiden) && s.Pinned == "" && !e.layout.decided.Widest[s.Name]:
			e.observed = append(e.observed, observation{s, at})
		case s.encoder.GoesByEvidence() && reading.Defer(field.Value):
			e.deferred = true
		case e.rescue(s, field.Value):
		case errors.Is(err, coltype.ErrWiden):
			return e.tooNarrow(s.column, field.Value, reading)
		default:
			return err.Error()
		}
	} else if s.provisional || !s.null && s.encoder == nil {
		e.observed = append(e.observed, observation{s, at})
	}
	if s.null {
		switch {
		case s.role != "":
			return "the " + s.role + " is null"
		case s.Identity != catalog.NoIdentity || s.wouldKey:
			return "" // as if absent: the warehouse fills it
		case s.NotNull && !e.layout.found.Intercepted:
			return "null, but the column is NOT NULL"
		}
		e.row = appendNull(e.row, s.index)
	}
	e.sawKey = e.sawKey || s.wouldKey
	s.stamp, e.present = e.stamp, append(e.present, s)
	return ""
}

func (e *encoder) tooNarrow(c *column, value record.Value, reading *coltype.Reading) string {
	var guess coltype.Guess
	guess.Observe(value, reading)
	guess.Settle(reading)
	wider, changed := guess.Widen(c.Type, c.options)
	if !changed || c.Pinned == "" {
		return "doesn't fit " + c.SQL + ", and no wider type holds the column's other values too"
	}
	return fmt.Sprintf("doesn't fit %s, which can't be widened here because %s: change the column to %s, then run `penstock replay --rejects`",
		c.SQL, c.Pinned, e.layout.dialect.Column(c.Name, wider, false).SQL)
}

func missing(c *column) string { return "the " + c.role + " is missing" }

func (e *encoder) checkComplete(r *record.Record, surplus *record.Field) *record.Fault {
	for _, columns := range [...][]*column{e.layout.key, e.layout.version} {
		for _, c := range columns {
			if c != e.layout.order && e.slots[c.index].stamp != e.stamp {
				return &record.Fault{Column: c.Name, Reason: missing(c)}
			}
		}
	}
	if r.Delete {
		return nil
	}
	for _, c := range e.layout.required {
		if e.slots[c.index].stamp != e.stamp {
			return &record.Fault{Column: c.Name, Reason: "missing, but the column is NOT NULL and has no default"}
		}
	}
	if limit := e.layout.limits.RowBytes; limit > 0 && len(e.row) > limit {
		return &record.Fault{Reason: fmt.Sprintf("larger than the %d bytes that the warehouse takes in one row", limit)}
	}
	if surplus != nil {
		return &record.Fault{Column: dotted(surplus.Name), Value: string(surplus.Text), Reason: fmt.Sprintf(
			"too many new fields: a record may add %d that others lack, and a table may have %d; declare those you want in `columns`",
			MaxStrayFields, e.layout.limits.Columns-spareColumns)}
	}
	if len(e.present) == 0 && !e.layout.isChild {
		return &record.Fault{Reason: "has no field that is for a column of the table"}
	}
	return nil
}

// value is the current record's encoded value in a column.
func (e *encoder) value(c *column) []byte {
	s := e.slots[c.index]
	return e.row[s.start:s.end]
}
