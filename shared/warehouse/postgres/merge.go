package postgres

import (
	"context"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/merge"
)

type merger struct {
	*merge.Run
	access
	// firstNumber is LastNumber before the batch.
	firstNumber int64
	// ids has read the rows that were written.
	ids *idCursor
	// succeeded says that the database has taken some record, so that the table itself is in order.
	succeeded bool
}

const (
	deferChecks = "SET CONSTRAINTS ALL DEFERRED"
	runChecks   = "SET CONSTRAINTS ALL IMMEDIATE"
	// endTurn is the last statement of a turn that has gone well.
	endTurn = "SET LOCAL lock_timeout TO DEFAULT"
)

// manyRows is the size from which a temporary table costs less than a pass over the rows.
const manyRows = 5000

// Rows are sent inside the transaction, and its temporary tables end with it.
func (*merger) Prepare(context.Context) error { return nil }
func (*merger) Close(context.Context)         {}

// restart undoes what this turn has staged and written.
func (m *merger) restart(ctx context.Context) error {
	m.reset()
	return m.Session.Do(ctx, "ROLLBACK TO SAVEPOINT penstock")
}

func (m *merger) reset() {
	m.LastNumber, m.Outcome, m.ids, m.succeeded = m.firstNumber, merge.Outcome{}, nil, false
}

// optimistic stages the rows whose keys may be in the table, and copies the rest straight in.
func (m *merger) optimistic(ctx context.Context) error {
	isNew, err := m.newKeyTest(ctx)
	if err != nil {
		return err
	}
	rows := &peekCursor{Cursor: m.openNotingIDs()}
	if err := rows.advance(); err != nil {
		return err
	}
	if rows.row != nil && !isNew(rows.row) {
		if err := m.throughStaging(ctx, rows, isNew); err != nil {
			return err
		}
	}
	if rows.row != nil && !m.OnlyStoredKeys {
		if err := m.withKeyLast(ctx, func() error { return m.copyStraightIn(ctx, rows) }); err != nil {
			return err
		}
	}
	m.Outcome.Superseded += rows.Superseded()
	return m.Session.Do(ctx, runChecks, endTurn)
}

func (m *merger) copyStraightIn(ctx context.Context, rows *peekCursor) error {
	return m.Steps.Time("copy new rows", func() (int64, error) {
		before := m.ids.rows - 1 // one row has been looked at
		count, err := m.copyRows(ctx, m.Target(), rows, false, never)
		m.Outcome.Add(merge.Outcome{Applied: count, Filtered: m.ids.rows - before - count})
		m.succeeded = m.succeeded || count > 0
		return count, err
	})
}

func never(*merge.Row) bool { return false }

func (m *merger) throughStaging(ctx context.Context, rows *peekCursor, stop func(*merge.Row) bool) error {
	staged, err := m.stage(ctx, rows, stop)
	if err != nil {
		return err
	}
	if m.needsParsing() {
		if err := m.parse(ctx, m.unparsed()); err != nil {
			return err
		}
	}
	failed, err := m.RunChecks(ctx)
	if err != nil {
		return err
	}
	refused, err := m.screen(ctx)
	if err != nil {
		return err
	}
	source, err := m.narrow(ctx, staged-failed-refused, rows.Settled())
	if err != nil {
		return err
	}
	source.AllNew = source.AllNew && !m.trusting // someone may have written since the table was emptied
	if source.Size >= manyRows {
		source.Spare = m.TempName("rest")
	}
	result, err := m.apply(ctx, source, m.doThroughIndex)
	if err != nil {
		return err
	}
	if len(result.swallowed) > 0 {
		return errSwallowed
	}
	m.succeeded = result.changed
	m.Outcome.Add(merge.Outcome{Applied: source.Size - result.Stale - result.filtered, Superseded: result.Stale, Filtered: result.filtered, Standing: result.Standing})
	if err := m.NoteAfter(ctx, m.Outcome.Superseded > 0); err != nil {
		return err
	}
	if err := m.TimeLate(func() (int64, error) { return m.applyLate(ctx, m.Staging()) }); err != nil {
		return err
	}
	if _, err := m.Do(ctx, m.History()...); err != nil {
		return err
	}
	return m.checkVersions(ctx)
}

func (m *merger) doThroughIndex(ctx context.Context, step merge.Step) (int64, error) {
	before, after := m.throughIndex(step.Kind)
	step.Statements = append(before, step.Statements...)
	affected, err := m.Do(ctx, step)
	if err != nil {
		return 0, err
	}
	return affected, m.Session.Do(ctx, after...)
}

// Preview stages every row, unless all are new. Merge would also pass by those above the table's highest key.
func (m *merger) Preview() (statements []string, _ error) {
	if m.MayRepeatKeys {
		statements = append(statements, m.lockStatement())
	}
	settled, err := merge.Settled(m.openNotingIDs())
	m.Outcome.Applied = m.ids.rows // for Finish
	if m.canCopyStraightIn() && (!m.Keyed() || len(m.keyHolders()) == 0) {
		statement, _ := m.copyInto(m.Target(), false)
		dropKey, addKey := m.keyStatements(m.Found.Name.Table + "_pkey")
		return slices.Concat(statements, dropKey, []string{statement}, addKey), err
	}
	table, creating := m.createStaging()
	statement, _ := m.copyInto(table, true)
	statements = append(append(statements, creating...), statement)
	if m.needsParsing() {
		statements = append(statements, m.parsing(table))
	}
	return append(statements, m.Plan.Preview(m.Script(settled, m.LastNumber))...), err
}

// throughIndex has rows changed in the order they were staged, which is the index's. The planner
// knows nothing of the staged rows, and would scan the table.
func (m *merger) throughIndex(kind merge.StepKind) (before, after []string) {
	if _, indexed := keyIndex(&m.Layout); !indexed || m.Found.Intercepted || kind != merge.Update && kind != merge.Delete {
		return nil, nil
	}
	return []string{"SET LOCAL enable_hashjoin = off", "SET LOCAL enable_mergejoin = off"},
		[]string{"SET LOCAL enable_hashjoin TO DEFAULT", "SET LOCAL enable_mergejoin TO DEFAULT"}
}

// keyIndex says whether an index makes the key unique, and whether one finds a key's rows.
func keyIndex(l *merge.Layout) (unique, indexed bool) {
	for _, index := range l.Found.Indexes {
		unique = unique || index.Unique && withinKey(l, index.Columns)
		indexed = indexed || len(index.Columns) >= len(l.Table.Key) && withinKey(l, index.Columns[:len(l.Table.Key)])
	}
	return unique, unique || indexed
}

func withinKey(l *merge.Layout, columns []string) bool {
	return !slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(l.Table.Key, name) })
}

func (m *merger) needsParsing() bool {
	return slices.ContainsFunc(m.Carried, func(c merge.Carried) bool { return c.Cast != "" })
}

// createStaging makes the staging table and, if the rows need parsing, the one before it. It names the one to copy into.
func (m *merger) createStaging() (first string, statements []string) {
	table := m.Temporary(m.Staging())
	statements = m.Dialect.Create(table)
	if m.needsParsing() {
		table.Name = m.unparsed()
		for i, column := range table.Columns {
			if column.Cast != "" {
				table.Columns[i].SQL = "text"
			}
		}
		statements = append(statements, m.Dialect.Create(table)...)
	}
	return table.Name, statements
}

func (m *merger) stage(ctx context.Context, rows *peekCursor, stop func(*merge.Row) bool) (count int64, err error) {
	table, statements := m.createStaging()
	err = m.Steps.Time("copy", func() (int64, error) {
		if err := m.Session.Do(ctx, statements...); err != nil {
			return 0, err
		}
		count, err = m.copyRows(ctx, table, rows, true, stop)
		return count, err
	})
	return count, err
}
