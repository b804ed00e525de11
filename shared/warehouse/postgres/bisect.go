package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// refuseWhereFails runs an attempt on all of a table's records or, failing that, on ranges of them, and refuses
// each record that fails alone.
func (m *merger) refuseWhereFails(ctx context.Context, table, order string, attempt func(from string) error) error {
	if err := attempt(table); m.refusal(err) == nil {
		return err
	}
	if err := attempt(none(table)); err != nil {
		return err
	}
	all, err := m.rank(ctx, "searched", table, order)
	if err != nil {
		return err
	}
	noteSuccess := func(from string) error {
		err := attempt(from)
		m.succeeded = m.succeeded || err == nil && !m.Refusals.AnyOverLimit() // an abandoned file's ranges are empty
		return err
	}
	err = m.bisect(ctx, all, noteSuccess, func(place int64, why *merge.Refusal) error {
		seq, err := m.refuseAt(ctx, all, place, why)
		if err != nil {
			return err
		}
		return m.abandonIfOverLimit(ctx, seq.File(), []ranked{all})
	})
	if err != nil {
		return err
	}
	return m.Session.Do(ctx, "DROP TABLE "+all.table)
}

// none is a subquery with a table's columns, and none of its rows.
func none(table string) string { return "(SELECT * FROM " + table + " LIMIT 0)" }

// maxFruitless is how many records may fail in an unfamiliar way, with none succeeding, before the search gives up.
const maxFruitless = 2 * merge.MaxRefusals

// refuseAt refuses one record.
func (m *merger) refuseAt(ctx context.Context, records ranked, place int64, why *merge.Refusal) (merge.Seq, error) {
	if why.Unfamiliar != nil && !m.succeeded && m.Refusals.Refused.Len() > maxFruitless {
		return 0, why.Unfamiliar
	}
	seqs, err := m.Seqs(ctx, records.between(place, place)+" _s")
	if err != nil {
		return 0, err
	}
	m.Refusals.Refuse(seqs[0], why)
	return seqs[0], nil
}

// abandonIfOverLimit spends no more time on a file that will be set aside.
func (m *merger) abandonIfOverLimit(ctx context.Context, file int, tables []ranked) error {
	if !m.Refusals.OverLimit(file) {
		return nil
	}
	var statements []string
	for _, table := range tables {
		statements = append(statements, fmt.Sprintf("DELETE FROM %s WHERE %s >= %d AND %[2]s < %[4]d",
			table.table, merge.SeqColumn, merge.NewSeq(file, 0), merge.NewSeq(file+1, 0)))
	}
	return m.Session.Do(ctx, statements...)
}

const placeColumn = catalog.OwnPrefix + "rank"

// ranked is a table whose records have places from 1 to last.
type ranked struct {
	table string
	last  int64
}

// rank numbers the rows of a relation, in a new temporary table.
func (m *merger) rank(ctx context.Context, purpose, from, order string) (ranked, error) {
	name := m.TempName(purpose)
	results, err := m.Session.Exec(ctx,
		fmt.Sprintf("CREATE TEMP TABLE %s ON COMMIT DROP AS\nSELECT *, DENSE_RANK() OVER (ORDER BY %s) AS %s FROM %s", name, order, placeColumn, from),
		fmt.Sprintf("CREATE INDEX ON %s (%s)", name, placeColumn),
		fmt.Sprintf("SELECT COALESCE(MAX(%s), 0) FROM %s", placeColumn, name))
	if err != nil {
		return ranked{}, err
	}
	return ranked{table: name, last: number(results[2])}, nil
}

// number reads the result of a query for one number.
func number(result session.Result) int64 { return session.Number(result.Rows[0][0]) }

// between has a LIMIT that cuts nothing, but tells the planner how few rows to expect.
func (r ranked) between(first, last int64) string {
	return fmt.Sprintf("(SELECT * FROM %s WHERE %s BETWEEN %d AND %d LIMIT %d)", r.table, placeColumn, first, last, 2*(last-first+1))
}

// bisect covers every place with attempts, and reports those that fail alone. Ranges grow while they
// succeed, so its cost follows the number of failures.
func (m *merger) bisect(ctx context.Context, records ranked, attempt func(from string) error, fail func(int64, *merge.Refusal) error) error {
	const widest = 1 << 16
	span, failsBy := int64(64), int64(0) // a failure is known to lie at or before failsBy
	for first := int64(1); first <= records.last && ctx.Err() == nil; {
		last := min(first+span-1, records.last)
		if failsBy >= first {
			last = first + (failsBy-first)/2
		}
		last, err := m.stretch(records, last, func(end int64) error { return attempt(records.between(first, end)) })
		switch why := m.refusal(err); {
		case err == nil:
			if failsBy < first {
				span = min(2*span, widest)
			}
			first = last + 1
		case why == nil:
			return err
		case last > first:
			failsBy = last
		default:
			if err := fail(first, why); err != nil {
				return err
			}
			first, failsBy, span = first+1, 0, max(span/2, 1)
		}
	}
	return ctx.Err()
}

// maxStretch is how many more records a range may take in, to complete a group that is checked as one.
const maxStretch = 16

// stretch makes an attempt on the range that ends at last and, while that leaves a group incomplete, on
// longer ones. It returns the end of the one that succeeded, or else last and the first error.
func (m *merger) stretch(records ranked, last int64, attempt func(end int64) error) (int64, error) {
	first := attempt(last)
	err := first
	for end := last + 1; isUnbalanced(err) && end <= min(last+maxStretch, records.last); end++ {
		if err = attempt(end); err == nil {
			return end, nil
		}
	}
	if err != nil && !m.needsSearch(err) {
		return last, err
	}
	return last, first
}

const trySavepoint = "SAVEPOINT penstock_try"

func (m *merger) undoTry(ctx context.Context) error {
	return m.Session.Do(ctx, "ROLLBACK TO "+trySavepoint, "RELEASE "+trySavepoint)
}

// try runs statements so that, if one fails, none has happened and the transaction goes on.
func (m *merger) try(ctx context.Context, statements ...string) error {
	err := m.Session.Do(ctx, slices.Concat([]string{trySavepoint}, statements, []string{"RELEASE " + trySavepoint})...)
	if session.Code(err) != "" && !m.Session.Broken() {
		if err := m.undoTry(ctx); err != nil {
			return err
		}
	}
	return err
}
