package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// search writes a batch a part at a time, to find the records that only a write shows to be bad.
//
// Deferred constraints and self-references may hold of the whole batch, but not of a part. So it first
// overlooks them, and holds each part to them only if the batch still fails without the records that it found.
type search struct {
	*merger
	links selfReferences
	// hasOrphan says that a self-reference has been violated.
	hasOrphan bool
	strict    bool

	// The rest is about one pass over the batch.

	// skipped says that a part was left unwritten because of a self-reference.
	skipped  bool
	filtered int64
	// unbalanced are the refused records that failed a test which others might have helped them pass.
	unbalanced []merge.Seq
}

// writeAroundRefusals writes what is staged. It fails with errSearchAgain if that must be done anew.
func (s *search) writeAroundRefusals(ctx context.Context) error {
	s.skipped, s.filtered, s.unbalanced = false, 0, nil
	if err := s.writeNothing(ctx); err != nil {
		return err
	}
	if err := s.NoteBefore(ctx); err != nil {
		return err
	}
	err := s.Steps.Time("find refusals", func() (int64, error) {
		before := s.Refusals.Refused.Len()
		err := s.writeInRanges(ctx)
		return int64(s.Refusals.Refused.Len() - before), err
	})
	if err != nil {
		return err
	}
	if err := s.checkLimit(); err != nil {
		return err
	}
	err = s.try(ctx, runChecks)
	if !s.strict && (s.refusal(err) != nil || err == nil && s.skipped) {
		s.strict, s.hasOrphan = true, s.hasOrphan || s.skipped || s.links.broken(err)
		return errSearchAgain
	}
	if err != nil {
		return err
	}
	if err := s.Discard(ctx, s.Refusals.Refused); err != nil {
		return err
	}
	if err := s.searchLate(ctx); err != nil {
		return err
	}
	if err := s.keepHistory(ctx); err != nil {
		return err
	}
	if err := s.checkVersions(ctx); err != nil {
		return err
	}
	return s.conclude(ctx)
}

// writeNothing runs the writes on no records. What fails then is the table's fault.
func (m *merger) writeNothing(ctx context.Context) error {
	for _, step := range m.Writes(merge.Source{From: none(m.Staging())}, m.LastNumber) {
		if _, err := m.Exec(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// keepHistory refuses the records that the table took, but its history won't.
func (m *merger) keepHistory(ctx context.Context) error {
	if !m.Table.History {
		return nil
	}
	return m.Steps.Time(string(merge.KeepHistory), func() (int64, error) {
		if err := m.Session.Do(ctx, m.CreateSpliced()...); err != nil {
			return 0, err
		}
		known, succeeded := m.Refusals.Refused.Len(), m.succeeded
		m.succeeded = false
		err := m.refuseWhereFails(ctx, m.Staging(), m.Rising(""), func(from string) error {
			return m.try(ctx, append(m.Splice(from), "TRUNCATE "+m.Spliced())...)
		})
		if err != nil || m.Refusals.Refused.Len() == known {
			m.succeeded = succeeded
			return 0, err
		}
		if err := m.checkLimit(); err != nil {
			return 0, err
		}
		return 0, errSearchAgain
	})
}

// conclude counts the records that were written as one write of them all would have, however they were split.
func (s *search) conclude(ctx context.Context) error {
	staged, err := s.Count(ctx, s.Staging())
	if err != nil {
		return err
	}
	winners := staged
	if s.Keyed() {
		current := fmt.Sprintf("(SELECT * FROM %s _s WHERE NOT %s)", s.Staging(), s.isStale())
		if winners, err = s.Count(ctx, s.WinnersOf(current).From+" _s"); err != nil {
			return err
		}
	}
	filtered := min(s.filtered, winners)
	s.Outcome.Add(merge.Outcome{Applied: winners - filtered, Superseded: staged - winners, Filtered: filtered})
	if len(s.sequenced()) > 0 {
		if _, err := merge.Settled(s.openNotingIDs()); err != nil {
			return err
		}
	}
	return s.Session.Do(ctx, s.ReduceAgain()...)
}

// unbalancedError is a failure of a part that might pass with more records.
type unbalancedError struct{ error }

func (e unbalancedError) Unwrap() error { return e.error }

func isUnbalanced(err error) bool { return errors.As(err, new(unbalancedError)) }

// tryWrites writes a source of records that aren't stale or, if any fails, none of them. It returns those that
// were swallowed, and keeps whatever the trigger did instead. Unless they may be, it fails with errSwallowed.
func (s *search) tryWrites(ctx context.Context, source merge.Source, maySwallow bool) ([]merge.Seq, error) {
	results, err := s.Session.Exec(ctx, trySavepoint, "SELECT COUNT(*) FROM "+source.From+" _s")
	var result applied
	lastNumber := s.LastNumber
	if err == nil {
		source.Size = number(results[1])
		result, err = s.apply(ctx, source, s.Exec)
	}
	switch {
	case err != nil:
	case result.Stale > 0 && !s.trusting && s.Table.Mode != config.Insert:
		err = merge.ErrUnaccounted
	case len(result.swallowed) > 0 && !maySwallow:
		err = errSwallowed
	default:
		err = s.endTry(ctx)
	}
	if err == nil {
		s.filtered += result.filtered
		s.succeeded = s.succeeded || result.changed
		return result.swallowed, nil
	}
	if !s.needsSearch(err) {
		return nil, err
	}
	s.LastNumber = lastNumber
	if err := s.undoTry(ctx); err != nil {
		return nil, err
	}
	switch {
	case !s.links.broken(err), s.strict && source.Size > 1:
		return nil, err
	case s.strict:
		return nil, unbalancedError{err}
	}
	s.skipped = true
	return nil, s.testNewRows(ctx, source)
}

// testNewRows is for a part that has broken a self-reference. Foreign keys are checked at the end of a
// statement, so its rows passed their other tests, but the insert may not have been reached.
func (s *search) testNewRows(ctx context.Context, source merge.Source) error {
	for _, step := range s.Writes(source, s.LastNumber) {
		if step.Kind != merge.Insert {
			continue
		}
		if err := s.try(ctx, step.Statements[0], "ROLLBACK TO "+trySavepoint); !s.links.broken(err) {
			return err
		}
	}
	return nil
}

// endTry keeps a part's writes. A strict search first has them checked, and blames a deferred trigger's
// failure on the part's being incomplete.
func (s *search) endTry(ctx context.Context) error {
	if !s.strict {
		return s.Session.Do(ctx, "RELEASE "+trySavepoint)
	}
	err := s.Session.Do(ctx, runChecks, deferChecks, "RELEASE "+trySavepoint)
	if why := s.refusal(err); why != nil && !why.MissingParent {
		return unbalancedError{err}
	}
	return err
}
