package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/state/store"
)

// withheld takes the place of a message that quoted an erased value.
const withheld = "(erased)"

// Owner says whose record a reject is.
type Owner uint8

// The owners.
const (
	Unknown Owner = iota
	SomeoneElse
	ErasedPerson
)

// Withhold drops what a reject keeps of its record, if that may hold an erased value, and says whether it
// did. A retry then reads the record from its file.
func (r *Reject) Withhold(erased erasure.Filter, owner Owner) bool {
	if erased == nil {
		return false
	}
	texts := [][]byte{[]byte(r.Text), []byte(r.Value), r.Origin.Bytes, []byte(r.Origin.Folders)}
	for _, field := range r.Origin.Fields {
		texts = append(texts, field.Text)
	}
	if !slices.ContainsFunc(texts, func(text []byte) bool { return erased.Mentions(text, r.Origin.Arrival, owner == SomeoneElse) }) {
		return false
	}
	r.Text, r.Value, r.Origin.Bytes, r.Origin.Fields, r.Origin.Folders = "", "", nil, nil, ""
	return true
}

// Scrub takes erased people out of a table's rejects and batch records. It may be repeated.
type Scrub struct {
	Table  string
	Erased erasure.Filter
	// Whose is called by several goroutines at once.
	Whose func(Reject) Owner
	// DryRun only counts.
	DryRun bool
}

// Scrubbed counts what a Scrub changes.
type Scrubbed struct {
	// Rejects are removed. Withheld ones stay, without their text.
	Rejects  int64 `json:"rejects"`
	Withheld int64 `json:"rejects_withheld"`
	// Batches are records with a notice or an error that quoted a value.
	Batches int64 `json:"batch_records"`
}

// Add sums other into s.
func (s *Scrubbed) Add(other Scrubbed) {
	s.Rejects, s.Withheld, s.Batches = s.Rejects+other.Rejects, s.Withheld+other.Withheld, s.Batches+other.Batches
}

// Scrub needs the table's lock, under which no batch stores rejects.
func (j *Journal) Scrub(ctx context.Context, s Scrub) (sum Scrubbed, _ error) {
	var mu sync.Mutex
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	// A batch's record moves from the first of these to the second, so they are listed in that order.
	for _, prefix := range []string{state.Committing, state.Batches, state.Rejects} {
		scrub := j.scrubBatch
		if prefix == state.Rejects {
			scrub = j.scrubRejects
		}
		for object, err := range j.store.List(reading, state.Folder(prefix, s.Table), "") {
			group.Go(func() error {
				if err != nil {
					return err
				}
				counts, err := scrub(reading, s, object.Key)
				mu.Lock()
				defer mu.Unlock()
				sum.Add(counts)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil || s.DryRun {
		return sum, err
	}
	return sum, j.updateSummary(ctx, s.Table, func(summary *Summary) (bool, error) {
		return summary.Failure != nil && s.withhold(&summary.Failure.Error, true), nil
	})
}

// withhold clears a message that mentions an erased value. One of Penstock's own has short numbers of its own.
func (s Scrub) withhold(message *string, own bool) bool {
	if *message == withheld || !s.Erased.Mentions([]byte(*message), time.Time{}, own) {
		return false
	}
	*message = withheld
	return true
}

func (j *Journal) scrubBatch(ctx context.Context, s Scrub, key string) (counts Scrubbed, _ error) {
	_, err := store.Update(ctx, j.store, key, store.GetOrZero, func(b *Batch) (bool, error) {
		changed := s.withhold(&b.Error, true)
		for i := range b.Files {
			changed = s.withhold(&b.Files[i].Reason, true) || changed
		}
		for i := range b.Steps {
			changed = s.withhold(&b.Steps[i].Notice, false) || changed
		}
		if changed {
			counts.Batches = 1
		}
		return changed && !s.DryRun, nil
	})
	return counts, err
}

func (j *Journal) scrubRejects(ctx context.Context, s Scrub, key string) (counts Scrubbed, failure error) {
	batch := strings.TrimSuffix(strings.TrimPrefix(key, state.Folder(state.Rejects, s.Table)), rejectsSuffix)
	var packer Packer
	defer packer.Close()
	err := j.readRejects(ctx, s.Table, RejectSet{Batch: batch}, func(r Reject) bool {
		owner := s.Whose(r)
		if owner == ErasedPerson {
			counts.Rejects++
			return true
		}
		// A file's reason may quote the database's error.
		if quoted := s.withhold(&r.Reason, true); r.Withhold(s.Erased, owner) || quoted {
			counts.Withheld++
		}
		failure = packer.Add(r)
		return failure == nil
	})
	switch {
	case errors.Is(err, ErrRejectsLost) && s.DryRun:
		return counts, nil
	case errors.Is(err, ErrRejectsLost): // there is no telling what it holds, and a retry finds its rejects again
		return counts, j.store.Delete(ctx, key)
	case err != nil || failure != nil || s.DryRun || counts == Scrubbed{}:
		return counts, errors.Join(err, failure)
	}
	// The counts go first: once the rejects are rewritten, a second run would see nothing to mend.
	if err := j.recount(ctx, s, batch); err != nil {
		return counts, err
	}
	packed, err := packer.Finish()
	if err != nil {
		return counts, err
	}
	if packed == nil { // a missing object would be taken for lost
		packed = noRejects()
	}
	_, err = j.store.Put(ctx, key, packed, store.Condition{})
	return counts, err
}

func noRejects() io.ReadSeeker {
	var packed bytes.Buffer
	_ = gzip.NewWriter(&packed).Close() // a Buffer never fails
	return bytes.NewReader(packed.Bytes())
}

// recount leaves erased people out of a batch's count of open rejects, and closes it if they had them all.
func (j *Journal) recount(ctx context.Context, s Scrub, batch string) error {
	open := key(state.OpenRejects, s.Table, batch)
	set, err := store.Update(ctx, j.store, open, store.GetOrZero, func(set *RejectSet) (bool, error) {
		if set.Batch == "" {
			return false, nil
		}
		set.Records = 0
		return true, j.readRejects(ctx, s.Table, *set, func(r Reject) bool {
			if !r.WholeFile && s.Whose(r) != ErasedPerson {
				set.Records++
			}
			return true
		})
	})
	if err != nil || set.Batch == "" || set.Records+set.Files > 0 {
		return err
	}
	return j.store.Delete(ctx, open)
}
