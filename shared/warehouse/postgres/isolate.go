package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

var (
	// errSwallowed means that the table dropped some records, so that those which they superseded are needed after all.
	errSwallowed = errors.New("the table dropped some records")
	// errSearchAgain means that a search has learnt something, but can't keep what it wrote.
	errSearchAgain = errors.New("the search for refusals must start again")
)

// write expects the database to take every record, and takes more care only once it hasn't.
func (m *merger) write(ctx context.Context) error {
	err := m.optimistic(ctx)
	if !m.needsSearch(err) {
		return err
	}
	err = m.isolateRefusals(ctx, err)
	if unfamiliar := m.Refusals.Unfamiliar(); unfamiliar != nil && !m.succeeded && (err == nil || errors.Is(err, warehouse.ErrRefused)) {
		return unfamiliar
	}
	if err != nil {
		return err
	}
	return m.Session.Do(ctx, endTurn)
}

func (m *merger) needsSearch(err error) bool {
	return errors.Is(err, errSwallowed) || errors.Is(err, errSearchAgain) || m.refusal(err) != nil
}

// isolateRefusals finds the records that the database refuses, and applies the rest. It stages them all,
// since a refused record no longer supersedes any.
func (m *merger) isolateRefusals(ctx context.Context, cause error) error {
	if err := m.restart(ctx); err != nil {
		return err
	}
	links, err := m.describeSelfReferences(ctx)
	if err != nil {
		return err
	}
	s, known := &search{merger: m, links: links, hasOrphan: links.broken(cause)}, m.Refusals.Refused.Len()
	for {
		if err := m.stageAll(ctx); err != nil {
			return err
		}
		if err := s.test(ctx); err != nil {
			return err
		}
		if m.Refusals.Refused.Len() == known {
			if err := s.writeAroundRefusals(ctx); !errors.Is(err, errSearchAgain) {
				return err
			}
			continue
		}
		// Those were probably all, and the optimistic way is much faster.
		if err := m.restart(ctx); err != nil {
			return err
		}
		err := m.optimistic(ctx)
		if !m.needsSearch(err) {
			return err
		}
		s.hasOrphan, known = s.hasOrphan || links.broken(err), m.Refusals.Refused.Len()
	}
}

// stale is the table of the Seq of each staged record that was stale before any was written.
func (m *merger) stale() string { return m.TempName("stale") }

// isStale is the condition that the record _s is one of those.
func (m *merger) isStale() string {
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s _o WHERE _o.%s = _s.%[2]s)", m.stale(), merge.SeqColumn)
}

func (m *merger) stageAll(ctx context.Context) error {
	fromStart := func(stage func(*peekCursor) error) error {
		rows := &peekCursor{Cursor: m.Rows.Open(true, m.Refusals.Refused)}
		if err := m.restart(ctx); err != nil {
			return err
		}
		if err := rows.advance(); err != nil {
			return err
		}
		return stage(rows)
	}
	err := fromStart(func(rows *peekCursor) error {
		_, err := m.stage(ctx, rows, never)
		return err
	})
	if m.refusal(err) != nil {
		err = fromStart(func(rows *peekCursor) error { return m.stageInPieces(ctx, rows) })
	}
	if err == nil && m.needsParsing() && !m.Refusals.AnyOverLimit() {
		err = m.refuseWhereFails(ctx, m.unparsed(), merge.SeqColumn, func(from string) error { return m.parse(ctx, from) })
	}
	if err != nil {
		return err
	}
	return m.checkLimit()
}

// checkLimit fails if a file has too many refusals, so that the batch must start again without it.
func (m *merger) checkLimit() error {
	if m.Refusals.AnyOverLimit() {
		return warehouse.ErrRefused
	}
	return nil
}

// test asks about the user's checks and the table's own, which is far quicker than having writes fail.
func (s *search) test(ctx context.Context) error {
	if err := s.refuseFailing(ctx, s.Checks()); err != nil {
		return err
	}
	if err := s.Discard(ctx, s.Refusals.Refused); err != nil {
		return err
	}
	if err := s.markStale(ctx); err != nil {
		return err
	}
	if err := s.refuseFailing(ctx, s.constraintTests()); err != nil {
		return err
	}
	if err := s.excuse(ctx, s.Staging()); err != nil {
		return err
	}
	if s.hasOrphan {
		if err := s.refuseOrphans(ctx); err != nil {
			return err
		}
	}
	return s.checkLimit()
}

func (m *merger) markStale(ctx context.Context) error {
	if !m.Keyed() {
		return nil
	}
	if _, err := m.DropTied(ctx); err != nil {
		return err
	}
	return m.Session.Do(ctx, fmt.Sprintf("CREATE TEMP TABLE %s ON COMMIT DROP AS\n%s", m.stale(), m.Stale(m.Staging())),
		fmt.Sprintf("CREATE INDEX ON %s (%s)", m.stale(), merge.SeqColumn))
}

func (m *merger) refuseFailing(ctx context.Context, tests []merge.Test) error {
	if len(tests) == 0 {
		return nil
	}
	return m.Steps.Time("checks", func() (int64, error) {
		before := m.Refusals.Refused.Len()
		err := m.refuseWhereFails(ctx, m.Staging(), merge.SeqColumn, func(from string) error {
			return m.tryCall(ctx, func() error {
				_, err := m.RefuseFailing(ctx, from, tests)
				return err
			})
		})
		return int64(m.Refusals.Refused.Len() - before), err
	})
}
