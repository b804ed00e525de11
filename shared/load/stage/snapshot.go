package stage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/snapshot"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// maxSpared bounds the keys of one file's rejects that are held in memory.
const maxSpared = 100_000

// Coverage is what a snapshot's file says of the stored rows, besides its own.
type Coverage struct {
	// Scope is nil if the table has one, and the file's values don't fit its columns.
	Scope []merge.ScopeValue
	// Spared are the keys of its rejects. Damage says why some reject's key isn't among them, if so.
	Spared []merge.Key
	Damage string
}

func (l *layout) isSnapshot() bool { return l.table.Mode == config.Snapshot }

// settleScope names the scope's columns exactly.
func (l *layout) settleScope() error {
	if !l.isSnapshot() {
		return nil
	}
	for _, name := range l.table.Sets.Scope {
		known := len(l.columns)
		c := l.named(name)
		if c.own || c.index >= known && l.found.Exists() {
			return warehouse.Misconfigured("the scope needs a plain column %s, which %s lacks: add and fill it, so that the rows there can be told apart", name, l.found.Name)
		}
		l.scope = append(l.scope, c)
	}
	if from, ok := catalog.Find(l.found.History.Columns, catalog.ValidFrom); ok && l.table.History && from.Type.Kind != coltype.TimestampTZ {
		return warehouse.Misconfigured("the history of a snapshot goes by time, but that of %s goes by a version of type %s: rename that table", l.found.Name, from.SQL)
	}
	return nil
}

// encodeScope gives the values that a file's records must have.
func (e *encoder) encodeScope(file Origin) (scope []merge.ScopeValue) {
	values, _ := snapshot.ScopeOf(e.layout.table, file.URL, file.Captures) // a file without them is set aside unread
	for i, value := range values {
		s := e.slots[e.layout.scope[i].index]
		if value.Folder != "" {
			value.Value = *folderValue(record.Field{Name: value.Folder, Value: value.Value}, s.column)
		}
		encoded, err := e.encodeAlone(s, value.Value, false)
		if err != nil {
			return nil
		}
		scope = append(scope, merge.ScopeValue{Column: s.Name, Value: encoded})
	}
	return scope
}

var errUntyped = errors.New("the column has no type yet")

// encodeAlone encodes a value outside any row. NULL is nil.
func (e *encoder) encodeAlone(s *slot, value record.Value, decimalComma bool) ([]byte, error) {
	if value.Kind == record.Null {
		return nil, nil
	}
	if s.encoder == nil {
		return nil, errUntyped
	}
	e.adapter.adapt(s.column, &value)
	encoded, err := s.encoder.Append([]byte{}, value, e.readingFor(s, decimalComma))
	if errors.Is(err, coltype.ErrBlank) || errors.Is(err, coltype.ErrMissing) {
		return nil, nil
	}
	return encoded, err
}

// outsideScope finds fault with a record whose own field puts it among another set's rows.
func (w *worker) outsideScope() *record.Fault {
	e, scope := w.encoder, w.result.Coverage.Scope
	for i, c := range w.layout.scope {
		s := e.slots[c.index]
		isNull := s.stamp != e.stamp || s.null
		if scope == nil || isNull != (scope[i].Value == nil) || !isNull && !isEqual(c.Type, e.value(c), scope[i].Value) {
			return &record.Fault{Column: c.Name, Reason: "not the value that its file's name gives the scope"}
		}
	}
	return nil
}

func isEqual(t coltype.Type, a, b []byte) bool {
	return bytes.Equal(a, b) || bytes.Equal(coltype.AppendSortKey(nil, t, a), coltype.AppendSortKey(nil, t, b))
}

// spare notes the key of a snapshot's reject, whose row is to stay.
func (w *worker) spare(it *item, fault *record.Fault) {
	coverage := &w.result.Coverage
	if !w.layout.isSnapshot() || coverage.Damage != "" {
		return
	}
	where := fmt.Sprintf("line %d of %s was rejected (%s)", it.original.Line, w.result.File.URL, strings.TrimPrefix(fault.Column+": "+fault.Reason, ": "))
	switch key := w.readKey(it); {
	case len(w.layout.key) == 0:
		coverage.Damage = where
	case key == nil:
		coverage.Damage = where + ", and its key can't be read"
	case len(coverage.Spared) == maxSpared:
		coverage.Spared, coverage.Damage = nil, fmt.Sprintf("%s has more than %d rejects", w.result.File.URL, maxSpared)
	default:
		coverage.Spared = append(coverage.Spared, key)
	}
}

// readKey returns nil unless the record has all of its key, exactly.
func (w *worker) readKey(it *item) (key merge.Key) {
	if it.Broken != nil {
		return nil
	}
	e := w.encoder
	for _, c := range w.layout.key {
		s := e.slots[c.index]
		if s.shape != e.fields.shape {
			return nil
		}
		value := it.Fields[s.place].Value
		encoded, err := e.encodeAlone(s, value, it.DecimalComma)
		if err != nil || encoded == nil || s.refusesRounded && coltype.IsRounded(value) {
			return nil
		}
		key = append(key, encoded)
	}
	return key
}

// clearsAbsent says whether a snapshot's record that lacks a column makes it NULL. It does in the
// columns that the files fill, or a row would depend on the sets before it. Others are someone else's.
func (l *layout) clearsAbsent(c *column, present bool) bool {
	return l.isSnapshot() && !c.own && !c.NotNull && c.Identity == catalog.NoIdentity && (present || slices.Contains(l.found.Memory.Filled, c.Name))
}

// describeSnapshot remembers the columns that the files fill, and marks those that only say where a row came from.
func (p *pass) describeSnapshot(target *Target) {
	l := p.reader.layout
	if !l.isSnapshot() {
		return
	}
	target.Memory.Filled, target.Unrelated = target.CarriedNames(), p.isUnrelated()
	for i, carried := range target.Carried {
		target.Carried[i].Incidental = snapshot.IsIncidental(l.table, carried.Name)
	}
	for _, c := range l.scope {
		target.ScopeColumns = append(target.ScopeColumns, c.Name)
	}
}

// isUnrelated tells a set that is no export of its table, such as an error message saved in its place.
func (p *pass) isUnrelated() (unrelated bool) {
	l := p.reader.layout
	for i, c := range l.columns {
		fromRecords := !c.own && !slices.Contains(l.scope, c) && !snapshot.IsIncidental(l.table, c.Name)
		if !fromRecords || !slices.Contains(l.found.Memory.Filled, c.Name) {
			continue
		}
		if p.tallies[i].presence != 0 {
			return false
		}
		unrelated = true
	}
	return unrelated
}

// Removal is what a batch's files, as one snapshot, say of the stored rows. It is nil if no row can be in their scope.
func (b *Batch) Removal() *merge.Removal {
	target := b.Targets[0]
	removal := &merge.Removal{MaxShrink: target.Table.Sets.ShrinkLimit()}
	for _, file := range b.Files {
		if file.SetAside != "" {
			continue
		}
		removal.Scope, removal.Records = file.Coverage.Scope, removal.Records+file.usable()
		removal.Spared, removal.Damage = append(removal.Spared, file.Coverage.Spared...), cmp.Or(removal.Damage, file.Coverage.Damage)
	}
	if target.Unrelated {
		removal.Damage = cmp.Or(removal.Damage, "it has none of the fields that earlier sets had")
	}
	if removal.Records == 0 {
		target.Columns = target.Found.Columns
	}
	lacks := func(name string) bool { return target.Column(name).Name == "" }
	if len(target.Columns) == 0 || len(removal.Scope) < len(target.Table.Sets.Scope) || slices.ContainsFunc(target.Table.Key, lacks) ||
		slices.ContainsFunc(removal.Scope, func(s merge.ScopeValue) bool { return lacks(s.Column) }) {
		return nil
	}
	return removal
}

// SetAsideAll leaves the batch without rows, and its table as it is. A file that was set aside keeps its own reason.
func (b *Batch) SetAsideAll(reason string) {
	for _, file := range b.Files {
		file.SetAside = cmp.Or(file.SetAside, reason)
	}
	for i, target := range b.Targets {
		b.Targets[i] = &Target{Layout: merge.Layout{Table: target.Table, Found: target.Found, Memory: target.Found.Memory}}
	}
}
