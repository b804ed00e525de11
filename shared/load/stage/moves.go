package stage

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Debezium reports a change of key as a delete and a create at one position. The create lacks the
// TOAST values, which only the old key's row has. Trace finds them, and the batch is then staged again.

// Move is a created row that lacks some columns.
type Move struct {
	// Source is its file's place among the Sources, and Ordinal its own place in that file.
	Source  int
	Ordinal int64
	// Position is its place in the source's log. It is empty if the table doesn't go by that.
	Position string
	Lacking  []string
}

// Inherited holds the values that one table's moves get, by their position.
type Inherited map[string][]Cell

// Cell is a column's encoded value, which is nil for a null.
type Cell struct {
	Column string
	Type   coltype.Type
	Value  []byte
	// IsArray says that Column is the path of a child's array, and Value its JSON.
	IsArray bool
}

// ranksByLSN says that the version is the log position of flattened events, which then stands in for the order.
func (l *layout) ranksByLSN() bool {
	return l.order == nil && len(l.version) > 0 && strings.HasSuffix(strings.ToLower(l.version[len(l.version)-1].Name), "lsn")
}

// appendLSNOrder spells the version of the record that has just been encoded as an order.
func appendLSNOrder(order []byte, version []*column, e *encoder) []byte {
	for _, c := range version {
		order = appendVersion(order, c.Type, e.value(c))
	}
	return append(order, '|')
}

func appendVersion(order []byte, t coltype.Type, value []byte) []byte {
	var sortKey [32]byte
	return hex.AppendEncode(order, coltype.AppendSortKey(sortKey[:0], t, value))
}

// inheritedArray is the array that a moved row takes from the old key's. It isn't Found if there is none.
func (w *worker) inheritedArray(it *item, path string) record.Pick {
	var order []byte
	switch e := w.encoder; {
	case len(e.observed) > 0 || e.deferred: // its version may have no type yet, and there will be another pass
	case w.layout.ranksByLSN():
		order = appendLSNOrder(nil, w.layout.version, e)
	case w.layout.ranksByOrder():
		order = w.arrival.order.Append(nil, it.Record, it.ordinal)
	}
	for _, c := range w.pass.reader.stream.inherited[positionOf(string(order))] {
		switch {
		case !c.IsArray || c.Column != path:
		case c.Value == nil:
			return record.Pick{Found: true}
		default:
			return record.Pick{Found: true, Value: record.Value{Kind: record.Nested, Text: c.Value}}
		}
	}
	return record.Pick{}
}

// firstArray is the place in a row of the first child's array. It is beyond any column's.
const firstArray = 0xf000

// appendArrays ends the current row with the arrays that its record sets.
func (w *worker) appendArrays() {
	e := w.encoder
	for i, s := range w.splitters {
		switch elements := nested.Container(s.pick.Value); {
		case !s.sets:
		case elements == nil:
			e.row = appendNull(e.row, firstArray+i)
		default:
			e.row, _ = endValue(append(startValue(e.row, firstArray+i), elements...), len(e.row))
		}
	}
}

// noteMove gives the record that has just been encoded its inherited values.
func (w *worker) noteMove(it *item) {
	e, move := w.encoder, Move{Source: w.arrival.index, Ordinal: it.ordinal}
	if w.layout.ranksByOrder() || w.layout.ranksByLSN() {
		move.Position = positionOf(string(w.order))
	}
	cells := w.pass.reader.stream.inherited[move.Position]
	for _, s := range e.slots {
		if s.stamp == e.stamp || s.own || s.Identity != catalog.NoIdentity {
			continue
		}
		at := slices.IndexFunc(cells, func(c Cell) bool { return !c.IsArray && c.Column == s.Name && c.Type.String() == s.Type.String() })
		if at < 0 {
			move.Lacking = append(move.Lacking, s.Name)
		} else {
			e.setCell(s, cells[at].Value)
		}
	}
	for _, s := range w.splitters {
		if !s.sets {
			move.Lacking = append(move.Lacking, s.array.Path)
		}
	}
	w.changes.Moves = append(w.changes.Moves, move)
}

func (e *encoder) setCell(s *slot, value []byte) {
	s.stamp, s.null, e.present = e.stamp, value == nil, append(e.present, s)
	if s.null {
		e.row = appendNull(e.row, s.index)
		return
	}
	e.row, s.start = endValue(append(startValue(e.row, s.index), value...), len(e.row))
	s.end = len(e.row)
}

// positionOf is the part of an order that places it in a log, or empty if it has none.
func positionOf(order string) string {
	if position, _, _ := strings.Cut(order, "|"); len(position) > 1 {
		return position
	}
	return ""
}

// Lowest is the lowest position of some files' changes, or empty if none has one.
func Lowest(files []*Result) (lowest string) {
	for _, file := range files {
		if position := positionOf(file.Lowest); position != "" && (lowest == "" || position < lowest) {
			lowest = position
		}
	}
	return lowest
}

// BearsOnMoves says whether the batch has a move, or a change from before one that was loaded earlier.
func (b *Batch) BearsOnMoves() bool {
	lowest := Lowest(b.Files)
	return lowest != "" && slices.ContainsFunc(b.Targets, func(t *Target) bool { return lowest <= t.Memory.Stream.Moved })
}

// describeMoves gives the target its moves, and names the columns that any still lacks.
func (p *pass) describeMoves(target *Target) (lost []string) {
	for _, changes := range p.changes {
		target.Moves = append(target.Moves, changes.Moves...)
	}
	for _, move := range target.Moves {
		target.Memory.Stream.Moved = max(target.Memory.Stream.Moved, move.Position)
		lost = append(lost, move.Lacking...)
	}
	slices.Sort(lost)
	return slices.Compact(lost)
}
