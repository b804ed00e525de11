package status

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
)

// Waiting is the status of a file that is still queued.
const Waiting journal.FileStatus = "waiting"

// FileEvent is one thing that happened to a file.
type FileEvent struct {
	Table string    `json:"table"`
	At    time.Time `json:"at"`
	Batch string    `json:"batch,omitempty"`
	journal.FileOutcome
	// Open counts its rejects from this batch that have not been loaded since.
	Open int64 `json:"open_rejects"`
}

// Queued lists the files that wait for the tables, or if url isn't empty only that one.
func (r Reader) Queued(ctx context.Context, tables []string, url string) ([]FileEvent, error) {
	events := []FileEvent{}
	for _, table := range tables {
		state, err := r.Queue.State(ctx, table)
		if err != nil {
			return nil, err
		}
		for w, err := range r.Queue.All(ctx, table) {
			if err != nil {
				return nil, err
			}
			file := journal.FileOutcome{URL: w.Name(), Status: Waiting, Size: w.Size}
			file.Reason = whyWaiting(w, state)
			if url == "" || url == w.Name() {
				events = append(events, FileEvent{Table: table, At: w.Manifest.Queued, FileOutcome: file})
			}
		}
	}
	return events, nil
}

func whyWaiting(w pending.Waiting, state pending.State) string {
	var notes []string
	if w.Rejects != "" {
		notes = append(notes, "a retry of this batch's rejects")
	}
	if w.Slices != nil {
		notes = append(notes, w.Slices.String())
	}
	if w.Hold != nil {
		notes = append(notes, oneLine(w.Hold.Reason))
	}
	switch f := state.Failure; {
	case state.Skipped(w):
		notes = append(notes, "to be skipped")
	case f != nil && f.Kind == pending.Audit && w.Manifest.Queued.Before(f.Since):
		notes = append(notes, "suspect: it came before the first failure")
	}
	return strings.Join(notes, "; ")
}

// File tells what became of a file in the batches since a time.
func (r Reader) File(ctx context.Context, tables []string, url string, since time.Time) ([]FileEvent, error) {
	events, err := r.Queued(ctx, tables, url)
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		past, err := r.past(ctx, table, url, since)
		if err != nil {
			return nil, err
		}
		events = append(events, past...)
	}
	slices.SortStableFunc(events, func(a, b FileEvent) int { return a.At.Compare(b.At) })
	return events, nil
}

func (r Reader) past(ctx context.Context, table, url string, since time.Time) (events []FileEvent, err error) {
	ids, err := r.Journal.BatchIDs(ctx, table, since, "")
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(ids, 4*parallelTables) {
		batches := make([]journal.Batch, len(chunk))
		for i, id := range chunk {
			batches[i] = journal.Batch{ID: id, Table: table}
		}
		if err := r.fill(ctx, batches); err != nil {
			return nil, err
		}
		for _, b := range batches {
			if b.Outcome == journal.Failed { // one that a restore undid still lists its files
				continue
			}
			for _, file := range b.Files {
				if file.URL != url {
					continue
				}
				event := FileEvent{Table: table, At: b.Finished, Batch: b.ID, FileOutcome: file}
				if event.Open, err = r.openRejects(ctx, event); err != nil {
					return nil, err
				}
				events = append(events, event)
			}
		}
	}
	return events, nil
}

func (r Reader) openRejects(ctx context.Context, f FileEvent) (open int64, err error) {
	if f.Rejected == 0 && f.Status != journal.SetAside {
		return 0, nil
	}
	for reject, err := range r.Journal.Rejects(ctx, f.Table, f.Batch) {
		if err != nil {
			return 0, err
		}
		if reject.File == f.URL {
			open++
		}
	}
	return open, nil
}

// fill reads the records of batches that have only their table and id.
func (r Reader) fill(ctx context.Context, batches []journal.Batch) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelTables)
	for i, stub := range batches {
		group.Go(func() error {
			b, err := r.Journal.Batch(ctx, stub.Table, stub.ID)
			if errors.Is(err, store.ErrNotFound) { // it expired meanwhile
				return nil
			}
			batches[i] = b
			return err
		})
	}
	return group.Wait()
}

// WriteFileEvents prints a row for each.
func WriteFileEvents(w io.Writer, events []FileEvent, shorten func(url string) string) {
	rows := [][]string{{"WHEN", "TABLE", "STATUS", "FILE", "DETAIL"}}
	for _, f := range events {
		detail := f.Reason
		if f.Status == journal.Loaded {
			detail = fmt.Sprintf("%s, %d rejected", Count(f.Read, "record"), f.Rejected)
		}
		if f.Open > 0 {
			detail += "; see penstock rejects " + Quote(f.Table)
		}
		rows = append(rows, []string{f.At.UTC().Format(clock), f.Table, string(f.Status), shorten(f.URL), detail})
	}
	Align(w, rows)
}
