package shadow

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Rejects are the records that the live table has never loaded.
type Rejects struct {
	Open, Dismissed load.Refusals
	// Unlisted holds the files with dismissed rejects whose list has expired.
	Unlisted map[string]bool
}

// readRejects takes a batch that is in doubt first: its rejects are stored, and about to be opened.
func (s *Source) readRejects(ctx context.Context) error {
	j, table := s.Loader.Journal, s.Settings.Name.String()
	inDoubt := map[string]bool{}
	for batch, err := range j.Prepared(ctx, table) {
		if err != nil {
			return err
		}
		inDoubt[batch.ID] = true
	}
	batches, err := s.Loader.NeverLoaded(ctx, s.Live.View)
	if err != nil {
		return err
	}
	s.Rejects = Rejects{Open: load.Refusals{}, Dismissed: load.Refusals{}, Unlisted: map[string]bool{}}
	for batch, urls := range batches {
		dismissed, outdated := map[string]bool{}, map[string]bool{}
		for _, url := range urls {
			outdated[url] = s.isReplayedSince(url, batch)
			dismissed[url] = !outdated[url]
		}
		for r, err := range j.Rejects(ctx, table, batch) {
			if err != nil {
				return err
			}
			if !r.WholeFile && !outdated[r.File] {
				s.Rejects.Open.Add(r)
				dismissed[r.File] = false
			}
		}
		err := j.EachStored(ctx, table, batch, func(r journal.Reject) {
			switch {
			case r.WholeFile || !dismissed[r.File]:
			case inDoubt[batch]:
				s.Rejects.Open.Add(r)
			default:
				s.Rejects.Dismissed.Add(r)
			}
		})
		if errors.Is(err, journal.ErrRejectsLost) {
			for _, url := range urls {
				if dismissed[url] {
					s.Rejects.Unlisted[url] = true
				}
			}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// isReplayedSince says whether a file was applied again after a batch. Only that replay's rejects are then left unloaded.
func (s *Source) isReplayedSince(url, batch string) bool {
	since := false
	for _, e := range s.Ledger[url] {
		if since && e.Batch != batch && isReplay(e) {
			return true
		}
		since = since || e.Batch == batch
	}
	return false
}

// HasOwnRules says whether the database holds rows to something that a shadow lacks: a trigger, a foreign
// key, a domain or another unique index.
func (s *Source) HasOwnRules() bool {
	return slices.ContainsFunc(s.Live.Tables, func(d warehouse.Described) bool {
		return d.Intercepted ||
			slices.ContainsFunc(d.Constraints, func(c catalog.Constraint) bool { return c.Kind != "check" }) ||
			slices.ContainsFunc(d.Columns, func(c catalog.Column) bool { return c.Domain != "" }) ||
			slices.ContainsFunc(d.Indexes, func(i catalog.Index) bool { return i.Unique && !slices.Equal(i.Columns, d.Key()) })
	})
}
