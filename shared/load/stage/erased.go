package stage

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
)

// sieve recognises the records of erased people. It serves one goroutine.
type sieve struct {
	encoder *encoder
	tests   []sieveTest
	// key is the table's, if that is a single column.
	key *sieveColumn
}

type sieveTest struct {
	*erasure.Test
	columns []sieveColumn
	values  [][]byte
}

// sieveColumn finds a test's column among a record's fields, whether or not the table has it yet.
type sieveColumn struct {
	name, folded string
	form         erasure.Form
	// slot is nil if the layout has no such column.
	slot *slot
	// takes remembers which fields are for it.
	takes         map[string]bool
	encoded, text []byte
}

// newSieve is nil if nobody was erased from the encoder's table.
func newSieve(erased erasure.Filter, e *encoder) *sieve {
	s := &sieve{encoder: e}
	for _, test := range erased {
		if !test.Covers(e.layout.table.Name.Table) {
			continue
		}
		next := sieveTest{Test: test, values: make([][]byte, len(test.Columns))}
		for _, wanted := range test.Columns {
			next.columns = append(next.columns, newSieveColumn(e, e.layout.takerOf(wanted.Name), wanted.Form))
		}
		s.tests = append(s.tests, next)
	}
	if len(s.tests) == 0 {
		return nil
	}
	if key := e.layout.table.Key; len(key) == 1 {
		s.key = new(newSieveColumn(e, key[0], erasure.Text))
	}
	return s
}

func newSieveColumn(e *encoder, name string, form erasure.Form) sieveColumn {
	column := sieveColumn{name: name, form: form, takes: map[string]bool{}, text: []byte{}}
	if c, _ := e.layout.names.match(name); c != nil {
		column.name, column.slot = c.Name, e.slots[c.index]
	}
	column.folded = coltype.Fold(column.name)
	return column
}

// takerOf names the column that a field of some name goes to: that of its name, unless only another's `from` asks for it.
func (l *layout) takerOf(name string) string {
	taker, folded := name, coltype.Fold(name)
	for _, c := range l.table.Columns {
		if coltype.Fold(c.Name) == folded {
			return name
		}
		if c.From != "" && coltype.Fold(c.From) == folded {
			taker = c.Name
		}
	}
	return taker
}

// catches says whether a record is an erased person's: as the table would store it, or before anything was hashed or dropped.
func (s *sieve) catches(r *record.Record, arrival time.Time) bool {
	return s != nil && (s.matches(r, nil, arrival) || len(r.Hidden) > 0 && s.matches(r, r.Hidden, arrival))
}

// matches takes a column's value from the preferred fields if they have it, and otherwise from the record's.
func (s *sieve) matches(r *record.Record, preferred []record.Field, arrival time.Time) bool {
	return slices.ContainsFunc(s.tests, func(t sieveTest) bool {
		for i := range t.columns {
			t.values[i] = t.columns[i].valueIn(preferred, r.DecimalComma, s.encoder)
			if t.values[i] == nil {
				t.values[i] = t.columns[i].valueIn(r.Fields, r.DecimalComma, s.encoder)
			}
			if t.values[i] == nil {
				return false
			}
		}
		return t.Matches(t.values, arrival)
	})
}

// doubt is for a record that lacks the column by which someone was erased, and has their address or UUID in a newer one, or their id as a newer key.
// That is either the same column under a new name, or someone else's mention of them.
func (s *sieve) doubt(r *record.Record, arrival time.Time) *record.Fault {
	if s == nil {
		return nil
	}
	for _, t := range s.tests {
		if t.values[0] != nil { // as catches has left it
			continue
		}
		for _, field := range r.Fields {
			if s.isSuspect(t.Test, field, r.Hidden, arrival) {
				return &record.Fault{Column: field.Name, Reason: fmt.Sprintf("it has an erased person's %[1]s, and the record has no %[1]s: if the field was "+
					"renamed, erase them by its new name too; if the record is someone else's, deliver it without that value", t.Columns[0].Name)}
			}
		}
	}
	return nil
}

func (s *sieve) isSuspect(t *erasure.Test, field record.Field, hidden []record.Field, arrival time.Time) bool {
	if at := slices.IndexFunc(hidden, func(f record.Field) bool { return f.Name == field.Name }); at >= 0 {
		field = hidden[at]
	}
	l := s.encoder.layout
	isKey := s.key != nil && s.key.isFor(field.Name, l)
	beside, suspect := t.Suspects(field.Text, isKey, arrival)
	if !suspect {
		return false
	}
	if c, _ := l.names.match(field.Name); c != nil {
		return !slices.Contains(beside, coltype.Fold(c.Name))
	}
	return l.table.NewFields != config.IgnoreFields && !slices.Contains(beside, coltype.Fold(field.Name))
}

// valueIn gives the column's value as the table would store it, or nil.
func (c *sieveColumn) valueIn(fields []record.Field, decimalComma bool, e *encoder) []byte {
	at := slices.IndexFunc(fields, func(f record.Field) bool { return c.isFor(f.Name, e.layout) })
	if at < 0 || fields[at].Kind == record.Null {
		return nil
	}
	value, s := fields[at].Value, c.slot
	if s == nil {
		return value.Text
	}
	e.adapter.reset()
	e.adapter.adapt(s.column, &value)
	// What was erased as text is compared as it is written, whatever the column's type has become.
	if s.encoder == nil || c.form == erasure.Text && erasure.ColumnOf(s.Name, s.Type).Form != erasure.Text {
		return append(c.text[:0], value.Text...)
	}
	encoded, err := s.encoder.Append(c.encoded[:0], value, e.readingFor(s, decimalComma))
	if err != nil {
		return append(c.text[:0], value.Text...)
	}
	c.encoded, c.text = encoded, coltype.AppendText(c.text[:0], s.Type, encoded)
	return c.text
}

func (c *sieveColumn) isFor(field string, l *layout) bool {
	takes, known := c.takes[field]
	if known {
		return takes
	}
	if c.slot == nil {
		takes = coltype.Fold(field) == c.folded
	} else {
		column, _ := l.names.match(field)
		takes = column == c.slot.column
	}
	if len(c.takes) < maxNames {
		c.takes[field] = takes
	}
	return takes
}

// dropsErased counts an erased person's record as filtered, and says whether this is one.
func (w *worker) dropsErased(it *item) bool {
	caught := it.Broken == nil && w.sieve.catches(it.Record, w.result.File.Arrival)
	if caught {
		w.result.Filtered++
	}
	return caught
}

// ownerOf is for a record that the sieve has let through. A routed table's may be known by other names in another.
func (r *reader) ownerOf(it *item) journal.Owner {
	if it.Broken != nil || r.layout.table.Route != nil {
		return journal.Unknown
	}
	return journal.SomeoneElse
}

// Recogniser gives a function that says whose record a stored reject is. Several goroutines may call it.
func (s *Stager) Recogniser(ctx context.Context, kept func(journal.Reject) *record.Record) (func(journal.Reject) journal.Owner, error) {
	l, err := newLayout(s.Table, s.Found, s.Dialect, Decisions{})
	if err != nil {
		return nil, err
	}
	s.streams = map[string]*stream{}
	r, e := s.newReader(l), newEncoder(l)
	erased := newSieve(s.Erased, e)
	var mu sync.Mutex
	return func(reject journal.Reject) (owner journal.Owner) {
		mu.Lock()
		defer mu.Unlock()
		origin := Origin{URL: reject.File, Captures: reject.Origin.Captures, Arrival: reject.Origin.Arrival, Retry: true}
		e.beginReadings(0)
		err := r.read(ctx, keptSource{kept(reject), reject.Origin.Part}, origin, nil, func(it *item) error {
			if it.Broken != nil || it.Filtered {
				return nil
			}
			owner = max(owner, r.ownerOf(it))
			if erased.catches(e.flattener.flatten(it.Record), origin.Arrival) {
				owner = journal.ErasedPerson
			}
			return nil
		})
		if err != nil { // today's settings can't read it
			return journal.Unknown
		}
		return owner
	}, nil
}

// keptSource is one part of a record that a reject has kept.
type keptSource struct {
	record *record.Record
	part   int
}

func (keptSource) Open(context.Context) (Origin, error) { return Origin{}, nil }

func (k keptSource) Read(_ context.Context, _ decode.Options, emit Emit) error {
	return emit(k.record, 1, []int{k.part})
}

// AsStored reads a value as a file's would be read for a column, and spells it as the table would.
func (s *Stager) AsStored(name, text string) (stored string, fits bool, _ error) {
	l, err := newLayout(s.Table, s.Found, s.Dialect, Decisions{})
	if err != nil {
		return "", false, err
	}
	c, e := l.names.exact[name], newEncoder(l)
	if c == nil || c.encoder == nil {
		return text, true, nil
	}
	encoded, unfit := e.encodeAlone(e.slots[c.index], record.Value{Kind: record.Cell, Text: []byte(text)}, false)
	if unfit != nil || encoded == nil {
		return text, false, nil
	}
	return string(coltype.AppendText(nil, c.Type, encoded)), true, nil
}
