package shadow

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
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
	numbers := s.batchNumbers()
	for batch, urls := range batches {
		dismissed, outdated := map[string]bool{}, map[string]bool{}
		for _, url := range urls {
			outdated[url] = s.isReplayedSince(url, numbers[batch])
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

// batchNumbers has retries too. A rebuild's batch has several numbers, and goes by its last.
func (s *Source) batchNumbers() map[string]int64 {
	numbers := map[string]int64{}
	for _, entries := range s.Ledger {
		for _, e := range entries {
			numbers[e.Batch] = max(numbers[e.Batch], e.Number)
		}
	}
	return numbers
}

// isReplayedSince says whether a file was applied again after a batch. Only that replay's rejects are then left unloaded.
func (s *Source) isReplayedSince(url string, batch int64) bool {
	return slices.ContainsFunc(s.Ledger[url], func(e warehouse.Entry) bool { return e.Number > batch && isReplay(e) })
}

// HasRetriedInserts says whether a record may have lost its key only by being retried late. A shadow loads it in its file's turn.
func (s *Source) HasRetriedInserts() bool {
	inserts, retried := false, false
	for url, entries := range s.Ledger {
		retried = retried || strings.HasPrefix(url, warehouse.RetryPrefix) && s.isSinceRebuild(entries[0])
		inserts = inserts || entries[len(entries)-1].Mode == config.Insert
	}
	return inserts && retried
}

func (s *Source) isSinceRebuild(e warehouse.Entry) bool {
	return !slices.ContainsFunc(s.Ledger[warehouse.RebuildURL], func(rebuild warehouse.Entry) bool { return rebuild.Number >= e.Number })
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
