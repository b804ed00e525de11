package load

import (
	"context"
	"slices"

	"github.com/penstock/penstock/shared/warehouse"
)

// Files may spell one scope in several ways, such as m=03 and m=3. Each spelling has a floor in the ledger, and
// the latest of them holds for all. Which spellings are equal is known only once the set's columns have types.

// readFloor gives the floor in force, as far as is known, under the URL of the set's own spelling.
func (a *attempt) readFloor(ctx context.Context, view *warehouse.View) (warehouse.Floor, error) {
	floor, err := a.loader.Warehouse.Floor(ctx, view, a.set.Scope)
	if other := a.set.respelt; other.Number > floor.Number {
		other.URL = floor.URL
		return other, err
	}
	return floor, err
}

// recheckFloor makes sure, under the lock, that no other loader has applied a set to the scope meanwhile.
func (a *attempt) recheckFloor(ctx context.Context, locked *warehouse.View) error {
	if a.set == nil {
		return nil
	}
	floor, err := a.readFloor(ctx, locked)
	if err == nil && floor.Number != a.set.floor.Number {
		return warehouse.ErrChanged
	}
	return err
}

// findSpellings comes before a set's merge. It has the set judged again if another spelling has a later floor.
func (a *attempt) findSpellings(ctx context.Context, tx *warehouse.Transaction) (err error) {
	s := a.set
	if s == nil {
		return nil
	}
	if s.scope, err = tx.Scope(ctx); err != nil || s.scope == nil {
		return err
	}
	if s.spellings, err = a.loader.Warehouse.FloorsLabelled(ctx, tx.View, s.scope.Label); err != nil || len(s.spellings) == 0 {
		return err
	}
	if latest := s.spellings[len(s.spellings)-1]; latest.Number > s.floor.Number {
		s.respelt = latest
		return warehouse.ErrChanged
	}
	return nil
}

// isOwnFloor says whether a URL is that of the scope's floor, in any spelling.
func (s *setAttempt) isOwnFloor(url string) bool {
	return url == s.floor.URL || slices.ContainsFunc(s.spellings, func(f warehouse.Floor) bool { return f.URL == url })
}

// hasTwin says that the scope's last set came with this one, from a folder that spells the scope another way.
func (a *attempt) hasTwin() bool {
	s := a.set
	return s.Listed && s.respelt.Number > 0 && s.respelt.Rank == s.Rank()
}
