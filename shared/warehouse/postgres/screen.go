package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// screens says whether the table's constraints and triggers must see every record. A superseded one
// would otherwise leave its row in the history, or some of its fields in the table.
func (m *merger) screens() bool {
	return m.Ranked() && (m.Table.History || m.Memory.Fed.Noted) && (m.Found.Intercepted || len(m.Found.Constraints) > 0)
}

func (m *merger) needsAll() bool { return m.NeedsAll() || m.screens() }

// screen refuses the staged records that the table would refuse if they came one at a time, takes them out,
// and counts them. The writes alone would let one pass whose bad value a newer record hides.
func (m *merger) screen(ctx context.Context) (int64, error) {
	if !m.screens() {
		return 0, nil
	}
	known := m.Refusals.Refused.Len()
	if err := m.refuseFailing(ctx, m.constraintTests()); err != nil {
		return 0, err
	}
	if m.needsRehearsal() {
		if err := m.Discard(ctx, m.Refusals.Refused); err != nil {
			return 0, err
		}
		err := m.Steps.Time("rehearse", func() (int64, error) {
			before := m.Refusals.Refused.Len()
			err := m.rehearse(ctx)
			return int64(m.Refusals.Refused.Len() - before), err
		})
		if err != nil {
			return 0, err
		}
	}
	if m.Refusals.Refused.Len() == known {
		return 0, nil
	}
	if err := m.checkLimit(); err != nil {
		return 0, err
	}
	return int64(m.Refusals.Refused.Len() - known), m.Discard(ctx, m.Refusals.Refused)
}

// needsRehearsal says whether it may take a write to show that a record is bad.
func (m *merger) needsRehearsal() bool {
	return m.Found.Intercepted || slices.ContainsFunc(m.Found.Constraints, func(c catalog.Constraint) bool {
		return c.Kind != foreignKey && len(c.Columns) > 1 && m.Notes
	})
}

// rehearse writes the records that are late or share a key, each key's first before any key's second, and
// undoes it all. It refuses those that a trigger or a CHECK refuses.
func (m *merger) rehearse(ctx context.Context) error {
	table, numbered := m.TempName("rehearsed"), m.LastNumber
	statements := []string{"SAVEPOINT penstock_rehearsal",
		fmt.Sprintf("CREATE TEMP TABLE %s ON COMMIT DROP AS\nSELECT * FROM (SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s) AS %s,\n"+
			"  COUNT(*) OVER (PARTITION BY %[2]s) AS %[5]s FROM %[6]s _s) _s\nWHERE %[5]s > 1 OR %[7]s IN (%[8]s)",
			table, catalog.List("_s", m.Table.Key), m.Rising("_s"), roundColumn, roundsColumn, m.Staging(), merge.SeqColumn, m.Stale(m.Staging())),
		fmt.Sprintf("CREATE INDEX ON %s (%s)", table, roundColumn)}
	statements = append(append(statements, m.catchUp(table)...), fmt.Sprintf("SELECT COALESCE(MAX(%s), 0) FROM %s", roundColumn, table))
	results, err := m.Session.Exec(ctx, statements...)
	if err != nil {
		return err
	}
	for round := int64(1); round <= number(results[len(results)-1]) && !m.Refusals.AnyOverLimit(); round++ {
		if err := m.rehearseRound(ctx, fmt.Sprintf("SELECT * FROM %s WHERE %s = %d", table, roundColumn, round)); err != nil {
			return err
		}
	}
	m.LastNumber = numbered
	return m.Session.Do(ctx, "ROLLBACK TO penstock_rehearsal", "RELEASE penstock_rehearsal")
}

const (
	roundColumn  = catalog.OwnPrefix + "round"
	roundsColumn = catalog.OwnPrefix + "rounds"
)

// catchUp gives each late record the version of what outranks it, so that it is written, and no trigger sees a
// version fall. A late delete is dropped instead, as the records after it would lack their row.
func (m *merger) catchUp(table string) (statements []string) {
	version := m.Table.Version
	holders := []string{m.Target()}
	if m.Remembers() {
		holders = append(holders, m.Deleted())
	}
	var queries, assignments []string
	for _, holder := range holders {
		queries = append(queries, fmt.Sprintf("SELECT %s FROM %s _t JOIN %s _s ON %s AND (%s) > (%s)",
			"_s."+merge.SeqColumn+", "+catalog.List("_t", version), holder, table, m.SameKey("_t", "_s"), catalog.List("_t", version), catalog.List("_s", version)))
	}
	for _, name := range version {
		assignments = append(assignments, catalog.Quote(name)+" = "+catalog.Of("_t", name))
	}
	if m.Deletes {
		statements = append(statements, fmt.Sprintf("DELETE FROM %s WHERE %s AND %s IN (%s)", table, merge.DeleteColumn, merge.SeqColumn, m.Stale(table)))
	}
	return append(statements, fmt.Sprintf("UPDATE %s _s SET %s\nFROM (SELECT DISTINCT ON (%[3]s) * FROM (%[4]s) _t ORDER BY %[3]s, (%[5]s) DESC) _t WHERE _t.%[3]s = _s.%[3]s",
		table, strings.Join(assignments, ", "), merge.SeqColumn, strings.Join(queries, "\nUNION ALL\n"), catalog.List("_t", version)))
}

// rehearseRound writes records of distinct keys. Unique indexes and foreign keys may hold of the whole batch
// and not of a round, so a failure of theirs refuses nothing here.
func (m *merger) rehearseRound(ctx context.Context, query string) error {
	from := "(" + query + ")"
	write := func(from string) error {
		return m.tryCall(ctx, func() error {
			size, err := m.Count(ctx, from+" _s")
			if err != nil {
				return err
			}
			result, err := m.apply(ctx, merge.Source{From: from, Size: size}, m.Exec)
			if err == nil && len(result.swallowed) > 0 {
				return errDropped
			}
			return err
		})
	}
	if err := write(from); m.refusal(err) == nil {
		return err
	}
	records, err := m.rank(ctx, "round", from+" _s", merge.SeqColumn)
	if err != nil {
		return err
	}
	var last error
	err = m.bisect(ctx, records, func(from string) error {
		last = write(from)
		return last
	}, func(place int64, why *merge.Refusal) error {
		if why.Unfamiliar != nil || dependsOnOthers(last) {
			return nil
		}
		seq, err := m.refuseAt(ctx, records, place, why)
		if err != nil {
			return err
		}
		return m.abandonIfOverLimit(ctx, seq.File(), []ranked{records})
	})
	if err != nil {
		return err
	}
	return m.Session.Do(ctx, "DROP TABLE "+records.table)
}

// dependsOnOthers says whether an error is that of a foreign key, a unique index or an exclusion.
func dependsOnOthers(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"23001", "23503", "23505", "23P01"}, server.Code)
}
