package load

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/zone"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// searchTime bounds how long files are read again to list their lost rejects. A job that has
// a new state store each time pays that each time.
const searchTime = 10 * time.Second

// lostSet is what the ledger tells of one batch's open rejects.
type lostSet struct {
	number int64
	files  []lostFile
}

// lostFile is an entry that has rejects, or that set its file aside.
type lostFile struct {
	warehouse.Entry
	// revision counts the file's earlier loads.
	revision int
	// holder counts the rejects that are still open: it is the entry itself, or their last retry.
	holder warehouse.Entry
	// finished says that the file has grown past a last record that was rejected unfinished, which has loaded it.
	finished bool
	// places are those of the open rejects, where the ledger lists them.
	places filePlaces
}

// withPlaces gives the files that still have rejects, with their places.
func (s *lostSet) withPlaces(list *placeList) (files []lostFile) {
	for _, file := range s.files {
		held := holdingOf(file.holder, file.URL)
		if file.holder.Rejected > 0 && list.counts[held.entry] == file.holder.Rejected {
			file.places = list.files[held]
			if file.places.isEmpty() {
				continue
			}
		}
		if file.finished { // one of the places may be that record's
			file.places = filePlaces{}
		}
		files = append(files, file)
	}
	return files
}

// reopenLostRejects opens again the rejects that the ledger counts, and that the state store has lost, or
// dropped for a restore. It says of how many batches.
func (r *reconciliation) reopenLostRejects(ctx context.Context, view *warehouse.View) (reopened int, _ error) {
	j, name := r.loader.Journal, r.table.Name.String()
	sets, err := r.loader.lostSets(ctx, view)
	if err != nil {
		return 0, err
	}
	stored, err := j.StoredRejects(ctx, name)
	if err != nil {
		return 0, err
	}
	until := time.Now().Add(searchTime)
	for _, batch := range slices.Backward(slices.Sorted(maps.Keys(sets))) {
		undone, err := j.WasUndone(ctx, name, batch)
		if err != nil {
			return 0, err
		}
		if stored[batch] && !undone {
			continue
		}
		found, err := r.loader.reopen(ctx, r.table, view, batch, sets[batch], until)
		if err != nil {
			return 0, err
		}
		if found {
			reopened++
		}
	}
	return reopened, nil
}

// findLostRejects is for a state store that doesn't know the ledger.
func (r *reconciliation) findLostRejects(ctx context.Context, view *warehouse.View) error {
	reopened, err := r.reopenLostRejects(ctx, view)
	if err != nil {
		return err
	}
	const unknown = "the state store has no record of this table's batches, so it is new or was lost"
	switch {
	case reopened > 0:
		r.harmlessAlert(unknown+": the rejects that the ledger counts are open again, for `penstock rejects` and `penstock replay --rejects` (batches: %d)", reopened)
	case r.loader.Requeue != nil:
		r.harmlessAlert(unknown + ": if files were waiting in it, `penstock replay --since` loads them")
	}
	return nil
}

// lostSets reads, by batch, the rejects that no retry has loaded. Those that a retry rejected again are that retry's.
func (l *Loader) lostSets(ctx context.Context, view *warehouse.View) (map[string]*lostSet, error) {
	entries, err := l.Warehouse.Troubled(ctx, view)
	sets := map[string]*lostSet{}
	for _, url := range slices.Sorted(maps.Keys(entries)) {
		if !entries[url][0].IsFile() {
			continue
		}
		list := past(entries[url])
		for i, entry := range list {
			holder, open := entry, entry.SetAside() && i == len(list)-1
			if !entry.SetAside() {
				holder, open = lastRetry(entries, entry)
			}
			finished := entry.TailUnused && list[i+1:].has(func(e warehouse.Entry) bool { return e.Read > 0 })
			if !open || finished && entry.Rejected == 1 {
				continue
			}
			if sets[holder.Batch] == nil {
				sets[holder.Batch] = &lostSet{number: holder.Number}
			}
			file := lostFile{Entry: entry, revision: len(list[:i].loaded()), holder: holder, finished: finished}
			sets[holder.Batch].files = append(sets[holder.Batch].files, file)
		}
	}
	return sets, err
}

// findEarlierRejects tells each file that a replay applies again which batches hold its rejects.
func (a *attempt) findEarlierRejects(ctx context.Context, files []*file) error {
	replayed := map[string]*file{}
	for _, f := range files {
		for _, e := range f.past {
			if f.again != "" && e.Rejected > 0 {
				replayed[e.URL] = f
			}
		}
	}
	if len(replayed) == 0 {
		return nil
	}
	sets, err := a.loader.lostSets(ctx, a.view)
	for _, set := range sets {
		for _, lost := range set.files {
			if f := replayed[lost.URL]; f != nil && !lost.SetAside() {
				f.earlierRejects = append(f.earlierRejects, lost)
			}
		}
	}
	return err
}

// lastRetry follows an entry's rejects from one retry to the next, and says whether any are left.
func lastRetry(entries warehouse.Entries, entry warehouse.Entry) (_ warehouse.Entry, open bool) {
	for entry.Rejected > 0 {
		retries := entries[warehouse.RetryPrefix+entry.Batch]
		if len(retries) == 0 {
			return entry, true
		}
		entry = retries[0]
	}
	return entry, false
}

// reopen stores a batch's rejects anew, if it has any. Files are read for that until a deadline.
func (l *Loader) reopen(ctx context.Context, table config.Table, view *warehouse.View, batch string, lost *lostSet, until time.Time) (found bool, _ error) {
	var packer journal.Packer
	defer packer.Close()
	set := journal.RejectSet{Batch: batch, Ledger: view.State.Ledger, Number: lost.number}
	add := func(reject journal.Reject) error {
		reject.Batch = batch
		if reject.WholeFile {
			set.Files++
		} else {
			set.Records++
		}
		return packer.Add(reject)
	}
	var list placeList
	defer list.disk.Close()
	if err := list.read(ctx, l.Warehouse, view, lost.number); err != nil {
		return false, err
	}
	for _, file := range lost.withPlaces(&list) {
		input := l.recall(ctx, table, source.File{URL: file.URL, Size: file.Size}, nil)
		if source.IsS3(file.URL) && !file.places.isEmpty() { // only the object has its arrival
			now, _ := l.describe(ctx, file.URL)
			input.Modified = now.Modified
		}
		if err := l.reopenFile(ctx, table, view, input, file, until, add); err != nil {
			return false, err
		}
	}
	packed, err := packer.Finish()
	if err != nil || packed == nil {
		return false, err
	}
	return true, l.Journal.Reopen(ctx, table.Name.String(), set, packed)
}

func (l *Loader) reopenFile(ctx context.Context, table config.Table, view *warehouse.View, input pending.Input, file lostFile, until time.Time,
	add func(journal.Reject) error) error {
	if file.places.isEmpty() {
		listed, err := l.listAgain(ctx, table, view, input, file, until, add)
		if listed || err != nil {
			return err
		}
		return add(file.unlisted(input))
	}
	// A reading can only add the reasons.
	places, arrival := file.places.open(), zone.Known(view.State.Memory.Zones).Arrival(input.File)
	addUnexplained := func(p place) error { return add(file.fromLedger(p, input, arrival)) }
	_, err := l.listAgain(ctx, table, view, input, file, until, func(reject journal.Reject) error {
		if err := places.passTo(placeOf(reject), addUnexplained); err != nil || !places.take(placeOf(reject)) {
			return err
		}
		return add(reject)
	})
	if err != nil {
		return err
	}
	return places.passTo(place{ordinal: math.MaxInt64}, addUnexplained)
}

// listAgain reads a file without loading it. If it has the same bytes, and as many of its records are
// rejected as were then, those are taken to be the same records.
func (l *Loader) listAgain(ctx context.Context, table config.Table, view *warehouse.View, input pending.Input, file lostFile, until time.Time,
	add func(journal.Reject) error) (listed bool, _ error) {
	if file.Status != warehouse.Loaded || time.Now().After(until) {
		return false, nil
	}
	reading, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	withoutLedger := *view
	withoutLedger.Head = 0
	a := newAttempt(l, table)
	defer a.close()
	sum, err := func() (_ *summary, err error) {
		defer survivePanic(&err)
		return a.stage(reading, known(&withoutLedger), []pending.Input{input})
	}()
	if err != nil || len(sum.entries) == 0 {
		return false, ctx.Err()
	}
	if now := sum.entries[0]; now.Digest != file.Digest || now.Read != file.Read || now.Rejected != file.Rejected {
		return false, nil
	}
	return true, sum.eachReject(func(reject journal.Reject) error {
		reject.Origin.Revision = file.revision
		return add(reject)
	})
}

// known is an Inspect for a view that is at hand.
func known(view *warehouse.View) Inspect {
	return func(context.Context, ...config.TableName) (*warehouse.View, error) { return view, nil }
}

// fromLedger gives a reject as far as the ledger alone tells of it.
func (f lostFile) fromLedger(p place, input pending.Input, arrival time.Time) journal.Reject {
	return journal.Reject{
		File: f.URL, Line: p.line, Reason: "it was rejected, and the reason was lost: `penstock replay --rejects` tries it again",
		Origin: journal.Origin{
			Digest: f.Digest, Size: f.Size, Revision: f.revision, Arrival: arrival, Rank: arrival, Captures: input.Captures,
			Ordinal: p.ordinal, Start: p.start, Part: int(p.part),
		},
	}
}

// unlisted is one reject in place of a file's own.
func (f lostFile) unlisted(input pending.Input) journal.Reject {
	reject := journal.Reject{File: f.URL, WholeFile: true, Origin: journal.Origin{Digest: f.Digest, Size: f.Size, Captures: input.Captures}}
	lost := fmt.Sprintf("%d of its records were rejected, and the list of them was lost: ", f.Rejected)
	switch {
	case f.SetAside():
		reject.Reason = "it was set aside, and the reason was lost: `penstock replay --rejects` tries it again"
	case f.Mode == config.Upsert:
		reject.Origin.Unlisted, reject.Reason = journal.ApplyAgain, lost+"`penstock replay --rejects` applies the whole file again"
	default:
		reject.Origin.Unlisted, reject.Reason = journal.ByHand, lost+"the others are loaded, so deliver those that the table lacks in a new file, and dismiss this"
	}
	return reject
}

// mendRejects finds again the rejects of one batch, whose stored list is damaged or gone.
func (a *attempt) mendRejects(ctx context.Context, batch string) (found bool, _ error) {
	sets, err := a.loader.lostSets(ctx, a.view)
	if err != nil || sets[batch] == nil {
		return false, err
	}
	return a.loader.reopen(ctx, a.table, a.view, batch, sets[batch], time.Now().Add(searchTime))
}

// closeIfLoaded closes a batch's rejects if the ledger has a retry that loaded them all. A loader with
// another state store may have made it.
func (a *attempt) closeIfLoaded(ctx context.Context, r *retry) error {
	entries, err := a.loader.Warehouse.Entries(ctx, a.view, []string{r.url()})
	if done := entries[r.url()]; err != nil || len(done) == 0 || done[0].Rejected > 0 {
		return err
	}
	_, _, err = a.loader.Journal.Dismiss(ctx, a.batch.Table, journal.RejectSet{Batch: r.batch}, "")
	return err
}
