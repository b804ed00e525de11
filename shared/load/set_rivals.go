package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/snapshot"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// A key has one row, though the sets of several scopes may have it. The row is the newest set's, and the other
// scopes are displaced. Once any set has removed rows they are due: their sets are read again, to refill those rows.

// meetRivals follows a set's merge, and notes who is displaced. It fails with errSetAside if the set has taken
// rows from a newer one, so that it is merged again without those.
func (a *attempt) meetRivals(ctx context.Context, tx *warehouse.Transaction) error {
	s := a.set
	if s == nil || s.refill == nil && !a.appliesSet() {
		return nil
	}
	rivals, err := tx.Rivals(ctx, s.scope)
	if err != nil {
		return err
	}
	floor, known, shared := a.ownFloor(), len(s.newer), int64(0)
	others := func(urls []string) []string { return slices.DeleteFunc(slices.Clone(urls), s.isOwnFloor) }
	memory := tx.Memory()
	displaced, due := others(memory.Displaced), others(memory.Due)
	if tx.Removed().Rows > 0 {
		displaced, due = nil, append(due, displaced...)
	}
	for _, rival := range rivals {
		shared += rival.Rows
		isKnown := slices.ContainsFunc(s.newer, func(scope merge.ScopeText) bool { return compareScopes(scope, rival.Scope) == 0 })
		switch {
		case rival.Floor.URL == "":
		case cmp.Or(snapshot.CompareFloors(floor, rival.Floor), compareScopes(s.scope.Text, rival.Scope)) > 0:
			displaced = append(displaced, rival.Floor.URL)
		case isKnown:
			displaced = append(displaced, floor.URL)
		default:
			s.newer = append(s.newer, rival.Scope)
		}
	}
	if len(s.newer) > known {
		return errSetAside
	}
	memory.Displaced, memory.Due, s.leavesDue = sortedSet(displaced), sortedSet(due), len(due) > 0
	if shared > 0 && s.refill == nil {
		a.batch.Changes = append(slices.Clip(a.batch.Changes), fmt.Sprintf("%d of the keys of %s had rows in other scopes, and the newest set has each: "+
			"if those are different rows, add the scope's columns to `key`", shared, s.Name))
	}
	return nil
}

func sortedSet(urls []string) []string { return slices.Compact(slices.Sorted(slices.Values(urls))) }

// compareScopes breaks the tie of two sets that arrived together.
func compareScopes(x, y merge.ScopeText) int { return slices.CompareFunc(x, y, bytes.Compare) }

// ownFloor is the scope's, once the set is applied.
func (a *attempt) ownFloor() warehouse.Floor {
	s := a.set
	if s.refill != nil {
		return *s.refill
	}
	floor := s.Floor(a.table.Sets, s.floor)
	if s.scope != nil {
		floor.Label = s.scope.Label
	}
	return floor
}

// chooseRefill has the set read only if it is still its scope's, and its files are as they were loaded. If they
// have changed, the scope is about to get a new set.
func (a *attempt) chooseRefill() {
	s, chosen := a.set, a.chosen
	s.outdated = !slices.Contains(a.view.Table().Memory.Due, s.refill.URL) || !s.gone && s.floor.Number != s.refill.Number ||
		slices.ContainsFunc(chosen.files, func(f *file) bool { return !f.repeat })
	chosen.pieces = nil
	if s.outdated {
		chosen.files = nil
	}
	for _, f := range chosen.files {
		f.readWhole(s)
		if !f.unread() {
			chosen.pieces = append(chosen.pieces, f)
		}
	}
}

// summarizeRefill leaves the scope's floor as it is.
func (a *attempt) summarizeRefill(sum *summary) {
	s := a.set
	if s.outdated {
		return
	}
	a.replaceLastReading(sum)
	sum.entries = append(sum.entries, warehouse.Entry{URL: warehouse.EntryURL(warehouse.SetPrefix, s.refill.URL), Status: warehouse.Loaded})
	if s.gone {
		sum.alerts = append(sum.alerts, fmt.Sprintf("rows have been removed whose keys the set of %s may have, and it can't be read again (%s): "+
			"deliver it again under a new name", s.Name, s.failure))
	}
}

// refill reads the sets that are due, newest first, unless another set is coming to their scope.
func (s *setLoad) refill(ctx context.Context, upcoming []*setRequest) error {
	if !s.due {
		return nil
	}
	view, err := s.loader.Warehouse.Inspect(ctx, s.table.Name)
	if err != nil {
		return err
	}
	floors, err := s.loader.Warehouse.Floors(ctx, view, view.Table().Memory.Due)
	if err != nil {
		return err
	}
	s.due = len(floors) > 0
	coming := map[string]bool{}
	for _, set := range s.waiting {
		coming[warehouse.FloorURL(set.Scope)] = true
	}
	for _, r := range upcoming {
		coming[warehouse.FloorURL(r.Scope)] = true
	}
	slices.SortStableFunc(floors, func(x, y warehouse.Floor) int { return snapshot.CompareFloors(y, x) })
	for _, floor := range floors {
		if floor.Number < view.Table().Memory.Replaced || coming[floor.URL] {
			continue
		}
		r, err := s.refillRequest(ctx, view, floor)
		if err != nil {
			return err
		}
		if err := s.refillFrom(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// refillFrom gives a set up only if it fails twice, since one failure may be the state store's.
func (s *setLoad) refillFrom(ctx context.Context, r *setRequest) error {
	for tries := 1; ; tries++ {
		_, err := s.batch(ctx, r.Files, r)
		if !s.loader.mayBeAFilesFault(err) || r.gone {
			return err
		}
		s.batches = s.batches[:len(s.batches)-1]
		if tries == 2 {
			r.giveUp(config.Redact(err.Error()))
		}
	}
}

// refillRequest finds the files that set a floor, and their captures.
func (s *setLoad) refillRequest(ctx context.Context, view *warehouse.View, floor warehouse.Floor) (*setRequest, error) {
	entries, err := s.loader.Warehouse.LoadedIn(ctx, view, floor.Number)
	if err != nil || len(entries) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("the ledger has no files for batch number %d", floor.Number))
	}
	batch, err := s.loader.Journal.Batch(ctx, s.rest.Table, entries[0].Batch)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	captures := map[string]map[string]string{}
	for _, file := range batch.Files {
		captures[file.URL] = file.Captures
	}
	var files []pending.Input
	missing := ""
	for _, e := range entries {
		now, err := s.loader.Files.Stat(ctx, e.URL)
		if source.OutOfReach(err) {
			now, missing = source.File{URL: e.URL}, e.URL
		} else if err != nil && !errors.Is(err, source.ErrUnreadable) {
			return nil, err
		}
		now.URL = e.URL // which a file that can't be read may lack
		files = append(files, s.loader.recall(ctx, s.table, now, captures[e.URL]))
	}
	r := &setRequest{Set: snapshot.Vanished(s.table, files[0]), refill: &floor}
	r.Files = files
	if missing != "" {
		r.giveUp(missing + " is gone")
	} else if warehouse.FloorURL(r.Scope) != floor.URL {
		r.giveUp("its name no longer gives its scope")
	}
	return r, nil
}
