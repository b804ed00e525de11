package journal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/store"
)

const recentBatches = 120

// Summary is a table's recent past, in one object, so that reading it costs the same at any age.
type Summary struct {
	Format int    `json:"format"`
	Table  string `json:"table"`
	// Recent holds the latest committed batches, oldest first.
	Recent []Brief `json:"recent,omitempty"`
	// Heads holds the head of each ledger that has had the table's name.
	Heads map[string]Head `json:"heads,omitempty"`
	// Failure is set while no batch has committed since one failed.
	Failure *Failure `json:"failure,omitempty"`
	// Warnings are those of the latest batch that didn't fail.
	Warnings []string `json:"warnings,omitempty"`
	// Incomplete are the snapshot's sets that waited when the table was last loaded.
	Incomplete []IncompleteSet `json:"incomplete,omitempty"`
	// HasErasures spares other tables a look for theirs.
	HasErasures bool `json:"has_erasures,omitempty"`
}

// Brief is a committed batch in a few figures.
type Brief struct {
	ID       string    `json:"id"`
	Finished time.Time `json:"finished"`
	Files    int       `json:"files"`
	Counts   Counts    `json:"counts"`
	// Oldest is the earliest arrival among the files that it loaded.
	Oldest time.Time `json:"oldest,omitzero"`
	Alerts []string  `json:"alerts,omitempty"`
	// LeftRows is as in Batch.
	LeftRows *bool `json:"left_rows,omitempty"`
}

// Failure is a run of failed batches, with the latest one's error.
type Failure struct {
	Batch    string    `json:"batch"`
	Error    string    `json:"error"`
	Since    time.Time `json:"since"`
	Latest   time.Time `json:"latest"`
	Attempts int       `json:"attempts"`
}

func (s Summary) Versions() (stored, newest int) { return s.Format, Format }

// Summary is empty for a table that has had no batch, or whose summary is damaged.
func (j *Journal) Summary(ctx context.Context, table string) (Summary, error) {
	summary, _, err := store.GetOrZero[Summary](ctx, j.store, state.Key(state.Summaries, table))
	summary.Format, summary.Table = Format, table
	return summary, err
}

// CommittedSince reads the recent batches that committed at or after a time, but for one.
func (j *Journal) CommittedSince(ctx context.Context, table string, since time.Time, except string) (committed []Batch, _ error) {
	summary, err := j.Summary(ctx, table)
	if err != nil {
		return nil, err
	}
	for _, brief := range summary.Recent {
		if brief.ID == except || brief.Finished.Before(since) {
			continue
		}
		if b, err := j.Batch(ctx, table, brief.ID); err == nil {
			committed = append(committed, b)
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return committed, nil
}

// Tables names every table that has had a batch.
func (j *Journal) Tables(ctx context.Context) ([]string, error) {
	var tables []string
	for object, err := range j.store.List(ctx, state.Summaries, "") {
		if err != nil {
			return nil, err
		}
		summary, _, err := store.GetOrZero[Summary](ctx, j.store, object.Key)
		if err != nil {
			return nil, err
		}
		if summary.Table == "" { // it is damaged
			summary.Table = state.NameOf(state.Summaries, object.Key)
		}
		tables = append(tables, summary.Table)
	}
	slices.Sort(tables)
	return tables, nil
}

// Recover clears a table's failure, for when its work proved to be done already, and renews its warnings.
func (j *Journal) Recover(ctx context.Context, table string, warnings []string) error {
	return j.updateSummary(ctx, table, func(s *Summary) (bool, error) {
		changed := s.Failure != nil || len(s.Recent) > 0 && !slices.Equal(s.Warnings, warnings)
		s.Failure, s.Warnings = nil, warnings
		return changed, nil
	})
}

func (j *Journal) summarize(ctx context.Context, b Batch) error {
	return j.updateSummary(ctx, b.Table, func(s *Summary) (bool, error) {
		at, found := slices.BinarySearchFunc(s.Recent, b.ID, func(brief Brief, id string) int { return strings.Compare(brief.ID, id) })
		switch {
		case found:
			return false, nil
		case b.Outcome == Committed:
			if at == len(s.Recent) {
				s.Warnings = b.Warnings
			}
			s.Recent = slices.Insert(s.Recent, at, b.brief())
			s.Recent = s.Recent[max(0, len(s.Recent)-recentBatches):]
			s.Failure = nil
			s.advance(b.Ledger, b.Number, b.ID)
		default:
			if s.Failure == nil {
				s.Failure = &Failure{Since: b.Finished}
			}
			s.Failure.Batch, s.Failure.Error, s.Failure.Latest = b.ID, b.Error, b.Finished
			s.Failure.Attempts++
		}
		return true, nil
	})
}

func (j *Journal) updateSummary(ctx context.Context, table string, change func(*Summary) (bool, error)) error {
	_, err := store.Update(ctx, j.store, state.Key(state.Summaries, table), store.GetOrZero, func(s *Summary) (bool, error) {
		s.Format, s.Table = Format, table
		return change(s)
	})
	return err
}

func (b Batch) brief() Brief {
	brief := Brief{ID: b.ID, Finished: b.Finished, Counts: b.Counts, Alerts: b.Alerts, LeftRows: b.LeftRows}
	for _, file := range b.Files {
		if file.Status != Loaded {
			continue
		}
		brief.Files++
		if brief.Oldest.IsZero() || file.Arrival.Before(brief.Oldest) {
			brief.Oldest = file.Arrival
		}
	}
	return brief
}
