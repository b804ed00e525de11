package postgres

import (
	"cmp"
	"context"
	"errors"

	"github.com/penstock/penstock/shared/warehouse/merge"
)

// errDropped means that the table dropped a write with no error, where only a search can tell whose it was.
var errDropped = errors.New("the table dropped a write")

// applyLate applies some staged records that are late, and counts those that have filled something.
func (m *merger) applyLate(ctx context.Context, records string) (int64, error) {
	if err := m.lockLateRows(ctx, records); err != nil {
		return 0, err
	}
	done, err := m.ApplyLate(ctx, records, nil)
	switch {
	case err != nil:
		return 0, err
	case !done.Unfilled && !done.Unflagged:
		m.succeeded = m.succeeded || done.Records > 0
		return done.Records, nil
	case !m.trusting:
		return 0, merge.ErrUnaccounted
	case done.Unflagged:
		return 0, errDropped
	}
	// A trigger may skip a row that is already as its records say.
	left, err := m.Count(ctx, m.Unfilled())
	if err == nil && left > 0 {
		return 0, errDropped
	}
	return done.Records, err
}

// lockLateRows keeps another writer from setting a field between the choice of what to fill and the filling.
// Without a unique index, the whole table is locked already if it can be.
func (m *merger) lockLateRows(ctx context.Context, records string) error {
	if m.LateCount == 0 || m.exclusive || m.MayRepeatKeys || m.StartsEmpty() {
		return nil
	}
	_, err := m.Count(ctx, "(SELECT 1 FROM "+m.RowsOfLate(records)+"\nFOR NO KEY UPDATE OF _t) _s")
	return err
}

// searchLate refuses the late records whose fields the table won't take.
func (m *merger) searchLate(ctx context.Context) error {
	if err := m.NoteAfter(ctx, true); err != nil {
		return err
	}
	known := m.Refusals.Refused.Len()
	return m.TimeLate(func() (filled int64, err error) {
		err = m.refuseWhereFails(ctx, m.Staging(), m.Rising(""), func(from string) error {
			return m.tryCall(ctx, func() error {
				more, err := m.applyLate(ctx, from)
				filled += more
				return err
			})
		})
		if err != nil || m.Refusals.Refused.Len() == known {
			return filled, err
		}
		if err := m.checkLimit(); err != nil {
			return 0, err
		}
		return 0, errSearchAgain
	})
}

// tryCall is try for a function. Only an error that a record may have caused is undone.
func (m *merger) tryCall(ctx context.Context, call func() error) error {
	if err := m.Session.Do(ctx, trySavepoint); err != nil {
		return err
	}
	err := call()
	if err == nil {
		return m.Session.Do(ctx, "RELEASE "+trySavepoint)
	}
	if m.needsSearch(err) {
		if err := m.undoTry(ctx); err != nil {
			return err
		}
	}
	return err
}

// checkVersions fails with errSearchAgain if the history has shown some records to be incomplete.
func (m *merger) checkVersions(ctx context.Context) error {
	found, err := m.RefuseIncomplete(ctx)
	if err != nil || !found {
		return err
	}
	return cmp.Or(m.checkLimit(), errSearchAgain)
}
