package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/store"
)

const (
	parallelReads = 32
	rejectsSuffix = ".jsonl.gz"
)

// ErrRejectsLost means that a batch's stored rejects are damaged or gone.
var ErrRejectsLost = errors.New("they are damaged or gone: `penstock replay --rejects` finds them again")

// RejectSet counts what one batch set aside that has not been loaded since.
type RejectSet struct {
	Format   int          `json:"format"`
	Batch    string       `json:"batch"`
	Ledger   string       `json:"ledger"`
	Number   int64        `json:"number"`
	Records  int64        `json:"records"`
	Files    int64        `json:"files"`
	Resolved []Resolution `json:"resolved,omitempty"`
}

func (s RejectSet) Versions() (stored, newest int) { return s.Format, Format }

func rejectsKey(table, batch string) string {
	return state.Folder(state.Rejects, table) + batch + rejectsSuffix
}

// OpenRejects lists a table's sets of rejects, oldest first.
func (j *Journal) OpenRejects(ctx context.Context, table string) ([]RejectSet, error) {
	sets, _, err := j.OldestRejects(ctx, table, math.MaxInt)
	return sets, err
}

// OldestRejects is OpenRejects at a bounded cost: it reads at most limit sets, and says whether there are more.
func (j *Journal) OldestRejects(ctx context.Context, table string, limit int) (sets []RejectSet, more bool, err error) {
	ids, more, err := j.listIDs(ctx, state.Folder(state.OpenRejects, table), "", limit)
	if err != nil || len(ids) == 0 {
		return nil, false, err
	}
	sets = make([]RejectSet, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, id := range ids {
		group.Go(func() (err error) {
			sets[i], err = j.RejectSet(ctx, table, id)
			if errors.Is(err, store.ErrNotFound) { // closed meanwhile
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, false, err
	}
	return slices.DeleteFunc(sets, func(s RejectSet) bool { return s.Batch == "" }), more, nil
}

// Dismiss closes rejects unloaded: all of a set's, or with a file's URL only that file's. It returns
// how many records and whole files it closed. They stay stored until their batch expires.
func (j *Journal) Dismiss(ctx context.Context, table string, set RejectSet, url string) (records, files int64, err error) {
	if set.Records > 0 {
		if err := j.keepPlaces(ctx, table, set.Batch); err != nil {
			return 0, 0, err
		}
	}
	if url == "" {
		return set.Records, set.Files, j.store.Delete(ctx, key(state.OpenRejects, table, set.Batch))
	}
	records, files, err = j.count(ctx, table, set, url)
	if err != nil || records+files == 0 {
		return 0, 0, err
	}
	both := []Resolution{{Batch: set.Batch, File: url}, {Batch: set.Batch, File: url, WholeFile: true}}
	return records, files, j.settleRejects(ctx, Batch{Table: table, Resolved: both})
}

// KeptAt is the URL of the folder that holds a table's rejects, open or closed.
func (j *Journal) KeptAt(table string) string { return j.store.URL(state.Folder(state.Rejects, table)) }

// RejectSet fails with store.ErrNotFound if none of the batch's rejects is open.
func (j *Journal) RejectSet(ctx context.Context, table, batch string) (RejectSet, error) {
	set, _, err := store.Get[RejectSet](ctx, j.store, key(state.OpenRejects, table, batch))
	if errors.Is(err, store.ErrCorrupt) {
		return j.rebuildSet(ctx, table, batch)
	}
	return set, err
}

// Rejects yields a batch's open rejects, file by file.
func (j *Journal) Rejects(ctx context.Context, table, batch string) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		set, err := j.RejectSet(ctx, table, batch)
		if errors.Is(err, store.ErrNotFound) {
			return
		}
		if err == nil {
			err = j.readRejects(ctx, table, set, func(r Reject) bool { return yield(r, nil) })
		}
		if err != nil {
			yield(Reject{}, err)
		}
	}
}

func (j *Journal) readRejects(ctx context.Context, table string, set RejectSet, yield func(Reject) bool) error {
	return j.readList(ctx, rejectsKey(table, set.Batch), set, yield)
}

func (j *Journal) readList(ctx context.Context, key string, set RejectSet, yield func(Reject) bool) error {
	body, _, err := j.store.Open(ctx, key)
	source := &watchedReader{Reader: body}
	failed := func(err error) error { // a failure of the store itself may pass
		if source.failure == nil {
			err = ErrRejectsLost
		}
		return fmt.Errorf("read the rejects of batch %s: %w", set.Batch, err)
	}
	if errors.Is(err, store.ErrNotFound) {
		return failed(err)
	} else if err != nil {
		return err
	}
	defer body.Close()
	unpacked, err := gzip.NewReader(source)
	if err != nil {
		return failed(err)
	}
	resolvedFrom := map[Resolution]int64{}
	for _, resolution := range set.Resolved {
		of := Resolution{File: resolution.File, WholeFile: resolution.WholeFile}
		if from, ok := resolvedFrom[of]; !ok || resolution.From < from {
			resolvedFrom[of] = resolution.From
		}
	}
	for lines := json.NewDecoder(unpacked); ; {
		var stored storedReject
		if err := lines.Decode(&stored); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return failed(err)
		}
		reject, err := stored.whole()
		if err != nil {
			return failed(err)
		}
		if from, ok := resolvedFrom[Resolution{File: reject.File, WholeFile: reject.WholeFile}]; ok && reject.Origin.Start >= from {
			continue
		}
		if !yield(reject) {
			return nil
		}
	}
}

// watchedReader remembers a failure to read, to tell it from damage in what was read.
type watchedReader struct {
	io.Reader
	failure error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.failure = err
	}
	return n, err
}

// settleRejects opens a committed batch's own rejects, and closes the earlier ones that it dealt with.
func (j *Journal) settleRejects(ctx context.Context, b Batch) error {
	own := RejectSet{Format: Format, Batch: b.ID, Ledger: b.Ledger, Number: b.Number, Records: b.Counts.Rejected}
	for _, file := range b.Files {
		if file.Status == SetAside && file.Earlier == "" {
			own.Files++
		}
	}
	if own.Records+own.Files > 0 {
		_, err := store.PutJSON(ctx, j.store, key(state.OpenRejects, b.Table, b.ID), own, store.Condition{Absent: true})
		if err != nil && !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	closed := slices.Clone(b.Retried)
	byBatch := map[string][]Resolution{}
	for _, resolution := range b.Resolved {
		byBatch[resolution.Batch] = append(byBatch[resolution.Batch], resolution)
	}
	for batch, resolutions := range byBatch {
		_, err := store.Update(ctx, j.store, key(state.OpenRejects, b.Table, batch), store.Get, func(set *RejectSet) (bool, error) {
			if set.Batch == "" {
				return false, nil
			}
			set.Resolved = append(set.Resolved, resolutions...)
			records, files, err := j.count(ctx, b.Table, *set, "")
			set.Records, set.Files = records, files
			if err == nil && set.Records+set.Files == 0 {
				closed = append(closed, batch)
				return false, nil
			}
			return true, err
		})
		if err != nil && !errors.Is(err, store.ErrCorrupt) && !errors.Is(err, ErrRejectsLost) { // a damaged set stays open
			return err
		}
	}
	for _, batch := range closed {
		if err := j.store.Delete(ctx, key(state.OpenRejects, b.Table, batch)); err != nil {
			return err
		}
	}
	return nil
}

// count reads a set's open rejects: one file's, or with no URL all of them.
func (j *Journal) count(ctx context.Context, table string, set RejectSet, url string) (records, files int64, err error) {
	err = j.readRejects(ctx, table, set, func(r Reject) bool {
		switch {
		case url != "" && r.File != url:
		case r.WholeFile:
			files++
		default:
			records++
		}
		return true
	})
	return records, files, err
}
