package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/snapshot"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// maxRegathers is how often a set that changes while it is read is looked at again, before it is left to wait.
const maxRegathers = 3

// setLoad is one load of a snapshot table. Each set is a batch of its own, so that several give what they would one by one.
type setLoad struct {
	loader  *Loader
	table   config.Table
	batches []journal.Batch
	// rest has the files that needed no batch, and whatever else there is to say.
	rest journal.Batch
	// waiting are the sets that aren't whole.
	waiting []*snapshot.Set
	// due says that some scope's set may have to refill rows.
	due bool
}

// loadSets returns the last batch that committed or failed, with the others in it.
func (l *Loader) loadSets(ctx context.Context, table config.Table, inputs []pending.Input) (journal.Batch, error) {
	s := &setLoad{loader: l, table: table, rest: journal.NewBatch(table.Name.String())}
	s.rest.Outcome = journal.Unchanged
	err := s.run(ctx, inputs)
	if err != nil && !slices.ContainsFunc(s.batches, func(b journal.Batch) bool { return b.Outcome == journal.Failed }) {
		err = warehouse.Explain(err)
		s.batches = append(s.batches, l.recordFailure(ctx, newAttempt(l, table), err))
	}
	all, chief := append([]journal.Batch{s.rest}, s.batches...), 0
	for i, b := range all {
		if b.Outcome == journal.Failed || all[chief].Outcome == journal.Unchanged || b.Outcome == all[chief].Outcome {
			chief = i
		}
	}
	batch := all[chief]
	batch.Others = slices.Delete(all, chief, chief+1)
	return batch, err
}

func (s *setLoad) gather(ctx context.Context, inputs []pending.Input) ([]*snapshot.Set, error) {
	g := snapshot.Gatherer{Table: s.table, Files: s.loader.Files, Router: s.loader.Router, Now: time.Now(), Room: newRoom().checkListing}
	return g.Gather(ctx, inputs)
}

func (s *setLoad) run(ctx context.Context, inputs []pending.Input) error {
	// The watcher announces a growing file again once it is at rest.
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(in pending.Input) bool { return in.Growing })
	if waits, err := s.stillWaits(ctx, inputs); err != nil {
		return err
	} else if waits {
		return s.reportWaiting(ctx)
	}
	r := &reconciliation{loader: s.loader, table: s.table, inputs: inputs}
	view, err := r.run(ctx)
	s.rest.Changes, s.rest.Alerts, s.rest.Harmless = r.changes, r.alerts, r.harmless
	if err != nil {
		return err
	}
	requests, skipped, err := s.request(ctx, view, r.inputs)
	if err != nil {
		return err
	}
	if requests, err = s.withoutLoaded(ctx, view, requests); err != nil {
		return err
	}
	// Even with nothing to load, a batch settles any that were left in doubt.
	if len(skipped) > 0 || len(requests) == 0 {
		if _, err := s.batch(ctx, skipped, nil); err != nil {
			return err
		}
	}
	s.due = len(view.Table().Memory.Due) > 0
	if err := s.loadAll(ctx, requests); err != nil {
		return err
	}
	return cmp.Or(s.reportWaiting(ctx), r.finish(ctx))
}

// stillWaits spares the warehouse a look at files that have been held back before, and whose sets are still not whole.
func (s *setLoad) stillWaits(ctx context.Context, inputs []pending.Input) (bool, error) {
	if len(inputs) == 0 || slices.ContainsFunc(inputs, func(in pending.Input) bool { return in.Hold == nil || !in.Hold.ForSet || in.SetAside != "" }) {
		return false, nil
	}
	sets, err := s.gather(ctx, inputs)
	if err != nil || slices.ContainsFunc(sets, func(set *snapshot.Set) bool { return set.WaitsFor == "" }) {
		return false, err
	}
	s.waiting = sets
	return true, nil
}

// request turns inputs into sets, oldest first, and files that are to be set aside unread.
func (s *setLoad) request(ctx context.Context, view *warehouse.View, inputs []pending.Input) (requests []*setRequest, skipped []pending.Input, _ error) {
	var files, retries []pending.Input
	retried := map[string][]pending.Input{}
	for _, input := range inputs {
		switch {
		case input.Rejects != "":
			own, err := s.rejectedFiles(ctx, input.Rejects)
			if errors.Is(err, journal.ErrRejectsLost) {
				own, err = s.mendedFiles(ctx, view, input.Rejects)
			}
			if err != nil {
				return nil, nil, err
			}
			if at := slices.IndexFunc(retries, func(r pending.Input) bool { return r.Rejects == input.Rejects }); at >= 0 {
				retries[at].Confirmed = retries[at].Confirmed || input.Confirmed
			} else if len(own) > 0 {
				files, retries, retried[input.Rejects] = append(files, own...), append(retries, input), own
			}
		case input.SetAside != "":
			skipped = append(skipped, input)
		default:
			files = append(files, input)
		}
	}
	sets, err := s.gather(ctx, files)
	if err != nil {
		return nil, nil, err
	}
	byFile := map[string]*setRequest{}
	for _, set := range sets {
		request := &setRequest{Set: set}
		requests = append(requests, request)
		for _, input := range set.Announced {
			if set.WaitsFor == "" {
				byFile[input.URL] = request
			}
		}
	}
	for _, retry := range retries {
		requests = s.addRetry(ctx, requests, retry, retried[retry.Rejects], byFile)
	}
	return requests, skipped, nil
}

// addRetry gives a retry to the sets of its files or, if those are gone, a request of its own.
func (s *setLoad) addRetry(ctx context.Context, requests []*setRequest, retry pending.Input, files []pending.Input, byFile map[string]*setRequest) []*setRequest {
	for _, file := range files {
		request := byFile[file.URL]
		if _, err := s.loader.Files.Stat(ctx, file.URL); request != nil && (!errors.Is(err, source.ErrGone) || request.Listed) {
			request.retries = append(request.retries, retry)
			return requests
		}
		requests = slices.DeleteFunc(requests, func(r *setRequest) bool { return r == request })
	}
	return append(requests, &setRequest{Set: snapshot.Vanished(s.table, files[0]), retries: []pending.Input{retry}, gone: true})
}

// rejectedFiles lists the files that have open rejects in a batch.
func (s *setLoad) rejectedFiles(ctx context.Context, batch string) (files []pending.Input, _ error) {
	for reject, err := range s.loader.Journal.Rejects(ctx, s.table.Name.String(), batch) {
		if err != nil {
			return nil, err
		}
		if len(files) == 0 || files[len(files)-1].URL != reject.File {
			input := pending.Input{Captures: reject.Origin.Captures}
			input.URL, input.Modified = reject.File, reject.Origin.Arrival
			if snapshot.Vanished(s.table, input).Problem != "" { // today's pattern may capture what that one lacked
				input = s.loader.recall(ctx, s.table, input.File, nil)
			}
			files = append(files, input)
		}
	}
	return files, nil
}

// mendedFiles is rejectedFiles for a batch whose stored list is damaged or gone.
func (s *setLoad) mendedFiles(ctx context.Context, view *warehouse.View, batch string) ([]pending.Input, error) {
	a := newAttempt(s.loader, s.table)
	a.view = view
	if found, err := a.mendRejects(ctx, batch); !found || err != nil {
		return nil, err
	}
	return s.rejectedFiles(ctx, batch)
}

// withoutLoaded leaves the sets that may need a batch. It asks the ledger once, however many there are.
func (s *setLoad) withoutLoaded(ctx context.Context, view *warehouse.View, requests []*setRequest) (left []*setRequest, _ error) {
	var urls []string
	for _, r := range requests {
		urls = append(urls, r.url())
		for _, file := range r.Files {
			urls = append(urls, file.URL)
		}
	}
	entries, err := s.loader.Warehouse.Entries(ctx, view, urls)
	for _, r := range requests {
		loaded := !slices.ContainsFunc(r.Files, func(file pending.Input) bool {
			latest := past(entries[file.URL]).latest()
			return latest.Stamp != file.Stamp || latest.Status != warehouse.Loaded && latest.Status != warehouse.Skipped
		})
		r.WaitsFor = cmp.Or(r.WaitsFor, r.awaitedRewrite(entries))
		sameFiles := !r.Listed || r.WaitsFor != "" || r.Problem != "" || past(entries[r.url()]).latest().Digest == r.Listing()
		switch {
		case loaded && sameFiles && len(r.retries) == 0:
			s.rest.Files = append(s.rest.Files, outcomes(r.Set, journal.Repeat, "")...)
		case r.WaitsFor != "" && r.Problem == "":
			s.waiting = append(s.waiting, r.Set)
		default:
			left = append(left, r)
		}
	}
	return left, err
}

// awaitedRewrite says what a set waits for if it is being written over one that was loaded. A new manifest proves nothing, as a copy
// may bring it between the parts. Nor do new parts, as there may now be more. A part that had rejects may be mended by itself.
func (s *setRequest) awaitedRewrite(entries warehouse.Entries) string {
	rewritten, old := "", ""
	for _, file := range s.Files {
		latest := past(entries[file.URL]).latest()
		switch {
		case latest.Status != warehouse.Loaded:
		case latest.Stamp != file.Stamp:
			if latest.Rejected == 0 {
				rewritten = file.URL
			}
		// An S3 object that is written again with the same bytes keeps its stamp.
		case !source.IsS3(file.URL) || file.Modified.Before(journal.StartOf(latest.Batch)):
			old = file.URL
		}
	}
	if old == "" && past(entries[s.url()]).latest().Stamp == s.ManifestStamp {
		old = s.Name
	}
	if s.ManifestStamp == "" || rewritten == "" || old == "" {
		return ""
	}
	return fmt.Sprintf("%s to be written again, as %s has been", filepath.Base(old), filepath.Base(rewritten))
}

// loadAll goes on past a set that fails for no known reason. If another then loads, the table is well, and
// the set is set aside.
func (s *setLoad) loadAll(ctx context.Context, requests []*setRequest) error {
	var failed, held []*setRequest
	var cause error
	wrote := false
	for i, r := range requests {
		if err := s.refill(ctx, requests[i:]); err != nil {
			return err
		}
		known := len(s.batches)
		b, err := s.load(ctx, r)
		if b.Outcome == journal.Failed && s.loader.mayBeAFilesFault(err) {
			s.batches = s.batches[:known]
			b, err = s.load(ctx, r)
		}
		switch {
		case err == nil:
			wrote = wrote || b.Counts.Applied > 0
		case b.Outcome != journal.Failed || !s.loader.mayBeAFilesFault(err) || !wrote && len(failed) == maxWitnesses:
			return err
		default:
			r.failure = "it fails alone while other sets load: " + config.Redact(err.Error())
			failed, cause = append(failed, r), err
		}
		if b.Outcome == journal.Unchanged && slices.ContainsFunc(b.Files, func(f journal.FileOutcome) bool { return f.Earlier != "" }) {
			s.batches, held = s.batches[:known], append(held, r)
		}
	}
	if cause != nil && !wrote {
		return &UnexplainedError{Err: cause}
	}
	s.batches = slices.DeleteFunc(s.batches, func(b journal.Batch) bool { return b.Outcome == journal.Failed })
	// A set that was set aside before has its turn again, as a newer one may now have settled it.
	for _, r := range slices.Concat(failed, held) {
		if _, err := s.load(ctx, r); err != nil {
			return err
		}
	}
	return s.refill(ctx, nil)
}

// load gives one set its batch.
func (s *setLoad) load(ctx context.Context, r *setRequest) (journal.Batch, error) {
	for regathers := 0; ; regathers++ {
		files := slices.Clone(r.Files)
		for i := range files {
			files[i].SetAside = r.failure
		}
		b, err := s.batch(ctx, files, r)
		if err != nil || !r.changed {
			return b, err
		}
		sets, err := s.gather(ctx, r.Announced)
		at := slices.IndexFunc(sets, func(set *snapshot.Set) bool { return set.ID == r.ID })
		if err != nil || at < 0 {
			return b, err
		}
		r.Set, r.changed = sets[at], false
		if regathers == maxRegathers {
			r.WaitsFor = cmp.Or(r.WaitsFor, "its files to stop changing")
		}
		if r.WaitsFor != "" {
			s.waiting = append(s.waiting, r.Set)
			return b, nil
		}
	}
}

func (s *setLoad) batch(ctx context.Context, files []pending.Input, set *setRequest) (journal.Batch, error) {
	table := s.table
	if set != nil {
		table = set.Settings(table)
	}
	// What a restore has undone is among the sets already.
	b, err := s.loader.loadBatch(ctx, &reconciliation{loader: s.loader, table: table, inputs: files, redone: []string{}}, set)
	s.batches, s.due = append(s.batches, b), s.due || set != nil && set.leavesDue
	return b, err
}

// reportWaiting tells of the sets that wait, and keeps them for `status` with those that waited before and still do.
func (s *setLoad) reportWaiting(ctx context.Context) error {
	for _, set := range s.waiting {
		s.rest.Files = append(s.rest.Files, outcomes(set, journal.Waiting, set.Name+" waits for "+set.WaitsFor)...)
	}
	summary, err := s.loader.Journal.Summary(ctx, s.rest.Table)
	if err != nil || len(summary.Incomplete)+len(s.waiting) == 0 {
		return err
	}
	var earlier []pending.Input
	alerted := map[string]bool{}
	for _, set := range summary.Incomplete {
		input := pending.Input{Captures: set.Captures}
		input.URL, alerted[set.Name] = set.File, set.Alerted
		if !s.gaveUp(set.File) {
			earlier = append(earlier, input)
		}
	}
	still, err := s.gather(ctx, earlier)
	if err != nil {
		return err
	}
	var incomplete []journal.IncompleteSet
	seen := map[string]bool{}
	for _, set := range slices.Concat(s.waiting, still) {
		if set.WaitsFor == "" || seen[set.Name] {
			continue
		}
		seen[set.Name] = true
		entry := journal.IncompleteSet{
			Name: set.Name, File: set.Announced[0].URL, Captures: set.Announced[0].Captures,
			WaitsFor: set.WaitsFor, Since: set.Arrival.Add(s.table.Sets.Quiet()).UTC(),
		}
		entry.Alerted = entry.Overdue(time.Now())
		if entry.Alerted && !alerted[set.Name] {
			s.rest.Alerts = append(s.rest.Alerts, fmt.Sprintf("%s has had no new file for over an hour, and still waits for %s: check the job that writes it", set.Name, set.WaitsFor))
		}
		incomplete = append(incomplete, entry)
	}
	slices.SortFunc(incomplete, func(x, y journal.IncompleteSet) int { return cmp.Compare(x.Name, y.Name) })
	return s.loader.Journal.SetIncomplete(ctx, s.rest.Table, incomplete)
}

// gaveUp says whether this load has set a file aside, as `penstock skip` asks.
func (s *setLoad) gaveUp(url string) bool {
	return slices.ContainsFunc(s.batches, func(b journal.Batch) bool {
		return slices.ContainsFunc(b.Files, func(f journal.FileOutcome) bool { return f.URL == url && f.Status == journal.SetAside })
	})
}

// planSets is Plan for each whole set, as if it were the next to load.
func (l *Loader) planSets(ctx context.Context, inspect Inspect, table config.Table, inputs []pending.Input) (string, error) {
	sets, err := (&setLoad{loader: l, table: table}).gather(ctx, inputs)
	if err != nil {
		return "", err
	}
	var all script
	for _, set := range sets {
		switch {
		case set.Problem != "":
			all.comment("Set aside: %s: %s", set.Name, set.Problem)
		case set.WaitsFor != "":
			all.comment("%s waits for %s.", set.Name, set.WaitsFor)
		default:
			all.comment("The set %s, as if it were the next to load:", set.Name)
			plan, err := l.planBatch(ctx, inspect, set.Settings(table), set.Files, &setRequest{Set: set})
			all.WriteString(plan)
			if err != nil {
				return all.String(), err
			}
		}
	}
	return all.String(), nil
}
