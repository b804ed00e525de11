package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// worthKeyLast is the size of rows from which building an index at once beats adding to it row by row.
const worthKeyLast = 4 << 20

// buildsKeyLast is for a table that this transaction has made, or a new shadow, so that no one else can miss its key.
func (m *merger) buildsKeyLast() bool {
	isNew := !m.Found.Exists() || m.Found.Unwritten && slices.Equal(m.Found.PrimaryKey, m.Table.Key)
	return isNew && !m.InWaves && m.Keyed() && m.Rows.Size() >= worthKeyLast
}

// withKeyLast takes the primary key off for as long as write takes. If that fails, the rollback brings
// the key back, as the search for a refused record needs it.
func (m *merger) withKeyLast(ctx context.Context, write func() error) error {
	if !m.buildsKeyLast() {
		return write()
	}
	names, err := m.Session.Query(ctx, fmt.Sprintf(
		"SELECT conname FROM pg_constraint WHERE conrelid = %s::regclass AND contype = 'p'", m.Dialect.Literal(m.Target())))
	if err != nil {
		return err
	}
	drop, add := m.keyStatements(names[0][0])
	if err := m.Session.Do(ctx, drop...); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return m.Steps.Time("build key", func() (int64, error) { return 0, m.Session.Do(ctx, add...) })
}

func (m *merger) keyStatements(name string) (drop, add []string) {
	if !m.buildsKeyLast() {
		return nil, nil
	}
	table, key := m.Target(), catalog.Quote(name)
	return []string{fmt.Sprintf("ALTER TABLE %s DROP CONSTRAINT %s", table, key)}, []string{
		"SET LOCAL maintenance_work_mem = '256MB'",
		fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY (%s)", table, key, catalog.List("", m.Table.Key)),
	}
}
