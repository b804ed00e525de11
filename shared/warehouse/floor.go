package warehouse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// What the URL of a ledger entry begins with, if it is a floor's, or a set's list of files.
const (
	FloorPrefix = "floor:"
	SetPrefix   = "set:"
)

// RankBytes bounds a floor's rank.
const RankBytes = 256

// Floor is a rank below which everything in a scope is gone. It is kept as an entry of the ledger, so it
// commits with its batch, and is restored or forgotten with the table.
type Floor struct {
	// URL names its scope in the ledger. An empty one stands for the whole table's.
	URL string
	// Label is as in Scope. The whole table's floor has none.
	Label string
	// Rank is ASCII, and sorts by its bytes. It is empty if the scope has no floor yet.
	Rank string
	// Basis says how ranks were made. Only those of one basis can be compared.
	Basis string
	// At is when the rows below it ended.
	At time.Time
	// Number is that of the batch that set it.
	Number int64
}

// EntryURL is a short name in the ledger for something that is no file.
func EntryURL(prefix, name string) string {
	sum := sha256.Sum256([]byte(name))
	return prefix + hex.EncodeToString(sum[:16])
}

// FloorURL is the URL of a scope's floor. The whole table's scope is empty.
func FloorURL(scope string) string { return EntryURL(FloorPrefix, scope) }

// Entry is what a batch records to set the floor.
func (f Floor) Entry() Entry {
	return Entry{URL: cmp.Or(f.URL, FloorURL("")), Status: Loaded, Stamp: f.Label, Request: f.Rank, Digest: f.Basis, Size: f.At.UnixMicro()}
}

// FloorOf reads a floor's entry.
func FloorOf(e Entry) Floor {
	return Floor{URL: e.URL, Label: e.Stamp, Rank: e.Request, Basis: e.Digest, At: time.UnixMicro(e.Size).UTC(), Number: e.Number}
}

// Floor reads a scope's floor.
func (w *Warehouse) Floor(ctx context.Context, view *View, scope string) (Floor, error) {
	url := FloorURL(scope)
	entries, err := w.entriesWhere(ctx, view, []string{fmt.Sprintf(`url = %[1]s AND "number" = (SELECT MAX("number") FROM %[2]s WHERE url = %[1]s)`,
		w.Driver.Literal(url), catalog.Qualified(view.Feed.Ledger))})
	if len(entries[url]) == 0 {
		return Floor{URL: url}, err
	}
	return FloorOf(entries[url][0]), nil
}

// IsFile says whether an entry is about a source file.
func (e Entry) IsFile() bool {
	others := []string{FloorPrefix, SetPrefix, RetryPrefix, DeletionPrefix, PlacesPrefix}
	return !slices.ContainsFunc(others, func(prefix string) bool { return strings.HasPrefix(e.URL, prefix) })
}

// newMerger is the driver's, with the job's removal around it if it has one.
func (w *Warehouse) newMerger(feed catalog.Feed, run *merge.Run) (Merger, error) {
	if run.Removal == nil {
		return w.Driver.NewMerger(feed, run)
	}
	remover := merge.NewRemover(run)
	writer, err := w.Driver.NewMerger(feed, run)
	return &removingMerger{writer: writer, remover: remover, hasRows: run.Rows != nil}, err
}

type removingMerger struct {
	writer  Merger
	remover *merge.Remover
	hasRows bool
}

func (m *removingMerger) Prepare(ctx context.Context) error { return m.writer.Prepare(ctx) }
func (m *removingMerger) Close(ctx context.Context)         { m.writer.Close(ctx) }
func (m *removingMerger) Finish() []string                  { return append(m.writer.Finish(), m.remover.Finish()...) }

func (m *removingMerger) Merge(ctx context.Context) error {
	return m.remover.Apply(ctx, func(ctx context.Context) error {
		if !m.hasRows {
			return nil
		}
		return m.writer.Merge(ctx)
	})
}

func (m *removingMerger) Preview() (writes []string, err error) {
	if m.hasRows {
		writes, err = m.writer.Preview()
	}
	return m.remover.Preview(writes), err
}

// Removed says what came of the first target's removal, once it is merged.
func (t *Transaction) Removed() merge.Removed {
	if m, ok := t.targets[0].merger.(*removingMerger); ok {
		return m.remover.Removed
	}
	return merge.Removed{}
}
