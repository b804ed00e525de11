package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// canCopyStraightIn says that a row with a new key needs nothing but to be inserted as it is.
func (m *merger) canCopyStraightIn() bool {
	_, _, encodes := m.EncodedWatermarks()
	return m.InsertsAsStaged() && encodes && !m.needsAll() && !m.Notes && !m.SharesStaged() && !m.Deletes && len(m.Floors) == 0 &&
		!m.Found.Intercepted && (!m.Keyed() || m.Rows.OnePerKey())
}

// newKeyTest returns a test that is true of a row, and all after it, if they can be copied straight
// into the table, since it has never had so high a key.
func (m *merger) newKeyTest(ctx context.Context) (func(*merge.Row) bool, error) {
	always := func(*merge.Row) bool { return true }
	if !m.canCopyStraightIn() {
		return never, nil
	}
	if !m.Keyed() {
		return always, nil
	}
	var highest []byte
	at := m.CarriedAt(m.Table.Key[0])
	key := m.Carried[at]
	for _, table := range m.keyHolders() {
		if !key.ByteOrder || table == m.Target() && !m.leadsAnIndex(key.Name) {
			if rows, err := m.Session.Query(ctx, "SELECT 1 FROM "+table+" LIMIT 1"); err != nil || len(rows) > 0 {
				return never, err
			}
			continue
		}
		sortKey, err := m.highestSortKey(ctx, table, key.Name)
		if err != nil {
			return never, err
		}
		highest = slices.MaxFunc([][]byte{highest, sortKey}, bytes.Compare)
	}
	if highest == nil {
		return always, nil
	}
	var sortKey []byte
	return func(row *merge.Row) bool {
		sortKey = coltype.AppendSortKey(sortKey[:0], key.Type, row.Values[at])
		return bytes.Compare(sortKey, highest) > 0
	}, nil
}

// highestSortKey is for a column that has the type of the key's first. It is nil for an empty table.
func (m *merger) highestSortKey(ctx context.Context, table, column string) ([]byte, error) {
	value, err := m.Session.Binary(ctx, fmt.Sprintf("SELECT %[1]s FROM %[2]s WHERE %[1]s IS NOT NULL ORDER BY %[1]s DESC LIMIT 1", catalog.Quote(column), table))
	if value == nil {
		return nil, err
	}
	return coltype.AppendSortKey(nil, m.Column(m.Table.Key[0]).Type, value), err
}

// keyHolders are the tables that may know a key already.
func (m *merger) keyHolders() (tables []string) {
	if !m.StartsEmpty() {
		tables = append(tables, m.Target())
	}
	if m.Remembers() {
		tables = append(tables, m.Deleted())
	}
	return tables
}

func (m *merger) leadsAnIndex(column string) bool {
	return slices.ContainsFunc(m.Found.Indexes, func(index catalog.Index) bool { return index.Columns[0] == column })
}
