package stage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/load/spool"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// maxInherited bounds the bytes that a batch holds for one table's moved rows.
const maxInherited = 32 << 20

// heir is a move, with what has been found for it.
type heir struct {
	position string
	lacking  []string
	cells    []Cell
	// oldKey is that of the delete at its position, as text.
	oldKey []string
	// parent is the move that had made the old key's row, if that is in the batch too.
	parent *heir
	// began is an order just before that row was made, if the batch shows one.
	began string
	// stored are the values of the table's row for the old key, if that is the row which moved.
	stored []Cell
}

// tracing is the search for the values of one target's moves.
type tracing struct {
	target *Target
	// heirs has one for each position, though a move may have been sent twice.
	heirs map[string]*heir
	size  int
}

// Trace finds the values that a target's moves lack: in its rows for the old keys, or else in the table's.
func (s *Stager) Trace(ctx context.Context, target *Target) (Inherited, error) {
	t := &tracing{target: target, heirs: map[string]*heir{}}
	for _, move := range target.Moves {
		if move.Position != "" {
			t.heirs[move.Position] = &heir{position: move.Position, lacking: slices.Clone(move.Lacking)}
		}
	}
	if len(t.heirs) == 0 {
		return nil, nil
	}
	if err := t.inBatch(spool.NewReader(s.Disk, target.Runs)); err != nil {
		return nil, err
	}
	if err := t.inTable(ctx, s.Stored, s.Dialect.Limits()); err != nil {
		return nil, err
	}
	inherited := Inherited{}
	for _, position := range slices.Sorted(maps.Keys(t.heirs)) { // so that a parent is complete before its heir
		h := t.heirs[position]
		if h.parent != nil {
			t.give(h, h.parent.cells)
		}
		t.give(h, h.stored)
		inherited[position] = h.cells
	}
	return inherited, nil
}

func (t *tracing) give(h *heir, cells []Cell) {
	for _, c := range cells {
		if at := slices.Index(h.lacking, c.Column); at >= 0 && t.size+len(c.Value) <= maxInherited {
			c.Value = bytes.Clone(c.Value)
			h.cells, h.lacking = append(h.cells, c), slices.Delete(h.lacking, at, at+1)
			t.size += len(c.Value)
		}
	}
}

// inBatch reads the rows, in which an old key's records come right after its delete, newest first.
func (t *tracing) inBatch(rows *spool.Reader) error {
	var key []byte
	var current *heir
	var cells []Cell
	for {
		sortKey, row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		isDelete, keySize := readHeader(row)
		if !bytes.Equal(sortKey[:keySize], key) {
			key, current = append(key[:0], sortKey[:keySize]...), nil
		}
		if current != nil || isDelete {
			cells = t.appendCells(cells[:0], row)
			current = t.follow(current, cells, isDelete)
		}
	}
}

func (t *tracing) appendCells(cells []Cell, row []byte) []Cell {
	for rest := row[rowHeader:]; len(rest) > 0; {
		var index int
		var value []byte
		index, value, rest = nextValue(rest)
		switch {
		case index >= firstArray:
			cells = append(cells, Cell{Column: t.target.Table.Children[index-firstArray].Path, Value: value, IsArray: true})
		case index < len(t.target.Columns): // the others mark flattened objects as null
			column := &t.target.Columns[index]
			cells = append(cells, Cell{Column: column.Name, Type: column.Type, Value: value})
		}
	}
	return cells
}

func cellOf(cells []Cell, column string) Cell {
	if at := slices.IndexFunc(cells, func(c Cell) bool { return c.Column == column }); at >= 0 {
		return cells[at]
	}
	return Cell{}
}

// orderOf gives a row's order, or what stands in for it. It is empty if the row has none.
func (t *tracing) orderOf(cells []Cell) string {
	if t.target.RanksByOrder() {
		return string(cellOf(cells, catalog.OrderColumn).Value)
	}
	var order []byte
	for _, name := range t.target.Table.Version {
		c := cellOf(cells, name)
		if c.Value == nil {
			return ""
		}
		order = appendVersion(order, c.Type, c.Value)
	}
	return string(order) + "|"
}

// follow takes the current heir's search one record further back. It gives the heir whose search goes on, if any.
func (t *tracing) follow(current *heir, cells []Cell, isDelete bool) *heir {
	order := t.orderOf(cells)
	here := t.heirs[positionOf(order)]
	if !isDelete {
		t.give(current, cells)
		if here == nil || here == current {
			return current
		}
		current.parent, current.began = here, here.position
		return nil
	}
	if here == current { // the delete was sent twice
		return current
	}
	if current != nil {
		current.began = order
	}
	if here == nil || here.oldKey != nil {
		return nil
	}
	for _, name := range t.target.Table.Key {
		c := cellOf(cells, name)
		here.oldKey = append(here.oldKey, string(coltype.AppendText(nil, c.Type, c.Value)))
	}
	return here
}

// inTable asks for the stored rows of the old keys.
func (t *tracing) inTable(ctx context.Context, tables Stored, limits coltype.Limits) error {
	const keysAtOnce = 100
	found := t.target.Found
	var version []catalog.Column
	for _, name := range t.target.Table.Version {
		if _, ok := catalog.Find(found.Columns, name); !ok {
			return nil
		}
		version = append(version, t.target.Column(name))
	}
	open := slices.DeleteFunc(slices.Collect(maps.Values(t.heirs)), func(h *heir) bool { return h.oldKey == nil || len(h.lacking) == 0 })
	for some := range slices.Chunk(open, keysAtOnce) {
		var keys [][]string
		columns := slices.Clone(version)
		for _, h := range some {
			keys = append(keys, h.oldKey)
		}
		for _, column := range found.Columns {
			if slices.ContainsFunc(some, func(h *heir) bool { return slices.Contains(h.lacking, column.Name) }) {
				columns = append(columns, t.target.Column(column.Name))
			}
		}
		rows, err := tables.StoredRows(ctx, found, t.target.Table.Key, keys, columns)
		if err != nil {
			return err
		}
		for i, row := range rows {
			if row == nil {
				continue
			}
			h, cells := some[i], encodeStored(columns, row, limits)
			if order := t.orderOf(cells); order > h.began && positionOf(order) <= h.position {
				h.stored = cells
			}
		}
	}
	return nil
}

// encodeStored leaves out a value that only the database can read.
func encodeStored(columns []catalog.Column, row [][]byte, limits coltype.Limits) (cells []Cell) {
	for i, column := range columns {
		cell := Cell{Column: column.Name, Type: column.Type}
		encoder, err := coltype.NewEncoder(column.Type, coltype.Options{Limits: limits})
		if err == nil && row[i] != nil {
			cell.Value, err = encoder.Append([]byte{}, record.Value{Kind: record.Cell, Text: row[i]}, new(coltype.Reading))
		}
		if err == nil {
			cells = append(cells, cell)
		}
	}
	return cells
}
