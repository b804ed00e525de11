package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/penstock/penstock/shared/load/snapshot"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// setRequest asks for one of a snapshot's sets to be loaded.
type setRequest struct {
	*snapshot.Set
	// retries name earlier batches of the set whose rejects are to be tried again. The set is then read whole.
	retries []pending.Input
	// gone says that the set's files are no longer there, so that those rejects can at most be closed.
	gone bool
	// failure, unless empty, is a reason to set the files aside until a replay asks for them.
	failure string
	// changed is set by an attempt that found a file to be other than it was gathered.
	changed bool
	// refill is the floor that the set raised, if it is being read again to refill rows.
	refill *warehouse.Floor
	// leavesDue is set by an attempt after which some scope is due for that.
	leavesDue bool
	// respelt is set by an attempt that found a later floor under another spelling of the scope.
	respelt warehouse.Floor
}

// setAttempt is the part of an attempt that is about its set.
type setAttempt struct {
	*setRequest
	// floor is the scope's, as it was found.
	floor warehouse.Floor
	// unknown holds the URLs of the files that the ledger doesn't have as loaded.
	unknown map[string]bool
	// relisted says that the set has other files than when it was last loaded.
	relisted, retried, confirmed bool
	// outdated says that a newer set has been applied, and held why this one waits for a person.
	outdated bool
	held     string
	// scope and spellings are known under the lock.
	scope     *warehouse.Scope
	spellings []warehouse.Floor
	// newer is as in a removal.
	newer []merge.ScopeText

	// stored has the table's rows, once readingAhead is done.
	stored       merge.StoredRows
	readingAhead sync.WaitGroup
}

// of makes the attempt a set's, unless that is nil.
func (a *attempt) of(set *setRequest) *attempt {
	if set != nil {
		a.set = &setAttempt{setRequest: set, confirmed: a.loader.Precedent != nil || set.refill != nil}
	}
	return a
}

func (s *setRequest) url() string { return warehouse.EntryURL(warehouse.SetPrefix, s.ID) }

func (s *setRequest) giveUp(reason string) { s.Files, s.gone, s.failure = nil, true, reason }

// chooseSet has all of a set's files read, or none.
func (a *attempt) chooseSet(ctx context.Context) (err error) {
	if a.set == nil {
		return nil
	}
	w, s, chosen := a.loader.Warehouse, a.set, a.chosen
	if s.floor, err = a.readFloor(ctx, a.view); err != nil {
		return err
	}
	if s.refill != nil {
		a.chooseRefill()
		return nil
	}
	urls := []string{s.url()}
	for _, input := range s.retries {
		urls = append(urls, warehouse.RetryPrefix+input.Rejects)
	}
	entries, err := w.Entries(ctx, a.view, urls)
	if err != nil {
		return err
	}
	chosen.urls = append(chosen.urls, urls...)
	for url, list := range entries {
		chosen.entries[url] = list
	}
	height := snapshot.CompareFloors(a.ownFloor(), s.floor)
	s.outdated, s.unknown = height < 0, map[string]bool{}
	s.relisted = s.Listed && height > 0 && past(entries[s.url()]).latest().Digest != s.Listing()
	if err := a.chooseRetries(ctx); err != nil {
		return err
	}
	for _, f := range chosen.files {
		if !f.repeat && (!s.NoParts || height > 0) {
			s.unknown[f.url] = true
		}
	}
	chosen.pieces = nil
	for _, f := range chosen.files {
		if len(s.unknown) == 0 && !s.relisted && !s.retried {
			f.repeat = true
			continue
		}
		f.readWhole(s)
		if !f.unread() {
			chosen.pieces = append(chosen.pieces, f)
		}
	}
	return nil
}

// chooseRetries takes up the requests that are still open.
func (a *attempt) chooseRetries(ctx context.Context) error {
	s := a.set
	for _, input := range s.retries {
		if len(a.chosen.entries[warehouse.RetryPrefix+input.Rejects]) > 0 {
			continue
		}
		r, err := a.readRetry(ctx, input.Rejects)
		if err != nil {
			return err
		}
		usable, records := r.open && r.alert == "", len(r.files) > 0
		r.files, r.wholeFiles, r.unloadable = nil, nil, nil
		a.chosen.retries = append(a.chosen.retries, r)
		switch {
		case !usable:
		case s.gone && (s.floor.Number > r.number || s.outdated):
			r.alert = fmt.Sprintf("the rejects of batch %s were closed unloaded, as a newer set has replaced theirs", r.batch)
		case s.gone:
			r.open, r.alert = false, fmt.Sprintf("the rejects of batch %s stay open, as a set is only loaded whole, and theirs no longer is: deliver it again", r.batch)
		default:
			// A file that has been touched since looks newer than the set that replaced it.
			changed := slices.ContainsFunc(a.chosen.files, func(f *file) bool { return !f.repeat && f.past.latest().Status == warehouse.Loaded })
			s.outdated = s.outdated || records && s.floor.Number > r.number && !changed
			s.retried, s.confirmed = true, s.confirmed || input.Confirmed && a.isAsSetAside(r.batch)
		}
	}
	return nil
}

// isAsSetAside says whether the files are still those that a person was asked about.
func (a *attempt) isAsSetAside(batch string) bool {
	asked := false
	for _, f := range a.chosen.files {
		latest := f.past.latest()
		if latest.Stamp != f.announced.Stamp {
			return false
		}
		asked = asked || latest.Batch == batch
	}
	return asked
}

// readWhole undoes what the ledger would have saved reading. A second name of one file stays unread.
func (f *file) readWhole(s *setAttempt) {
	if f.twin != nil {
		return
	}
	if latest := f.past.latest(); f.repeat && latest.Status == warehouse.Skipped && !s.retried {
		f.skip = "it was set aside in batch " + latest.Batch
	}
	f.repeat, f.base, f.forced = false, nil, s.retried
	f.onlyCounted, f.notData, f.unfit = s.outdated, s.NoParts, s.Problem
}

// judgeSet follows staging. It gives the batch its removal, or sets all of it aside.
func (a *attempt) judgeSet() {
	if a.set == nil {
		return
	}
	s, batch := a.set, a.staged.batch
	var read int64
	for _, result := range batch.Files {
		if result.SetAside == "" {
			read += result.Read - result.Filtered
		}
	}
	damage := a.damagedFile()
	if s.outdated || !a.readsAny() {
		return
	}
	if read == 0 && !s.confirmed {
		s.held = "it is empty, and would remove all the rows that it replaces"
	}
	if a.hasTwin() && !s.confirmed {
		s.held = "it would replace the rows of a folder that came with it, whose name spells the same scope another way"
	}
	if s.held != "" {
		batch.SetAsideAll(fmt.Sprintf("%s: if that is right, run `penstock confirm %s`", s.held, shellWord(a.batch.Table)))
		return
	}
	removal := batch.Removal()
	if removal != nil {
		removal.At, removal.Confirmed, removal.Damage = a.ownFloor().At, s.confirmed, cmp.Or(damage, removal.Damage)
		removal.Newer, removal.Stored = s.newer, &s.stored
	}
	batch.Targets[0].Removal = removal
}

// appliesSet says whether the batch raises its scope's floor.
func (a *attempt) appliesSet() bool { return !a.set.outdated && a.set.held == "" && a.readsAny() }

func (a *attempt) readsAny() bool {
	return slices.ContainsFunc(a.staged.batch.Files, func(r *stage.Result) bool { return r.SetAside == "" })
}

// damagedFile says which of the set's files is set aside, if any.
func (a *attempt) damagedFile() string {
	if a.set.refill != nil { // which may lack parts that were set aside
		return "the set is only read to refill rows"
	}
	for _, f := range a.chosen.files {
		if f.skip != "" {
			return f.url + " is set aside"
		}
	}
	for _, result := range a.staged.batch.Files {
		if result.SetAside != "" {
			return result.File.URL + " is set aside"
		}
	}
	return ""
}

var plainWord = regexp.MustCompile(`^[\w.]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// holdIfGuarded turns a guard's refusal into a batch that asks a person.
func (a *attempt) holdIfGuarded(err error) error {
	guard, ok := errors.AsType[*merge.GuardError](err)
	switch {
	case ok && a.set != nil:
		a.set.held = guard.Reason
	case ok && a.closing != nil:
		a.closing.hinder(shrinks, "%s", guard.Reason)
	default:
		return err
	}
	return errSetAside
}

// summarizeSet adds the set's own entries, or takes back all of them if it must wait or brings nothing new.
func (a *attempt) summarizeSet(sum *summary) {
	if a.set == nil {
		return
	}
	s := a.set
	for _, f := range a.chosen.files {
		if f.unreadable != nil {
			*sum = summary{files: outcomes(s.Set, journal.Unreadable, f.unreadable.Error())}
			return
		}
		if !f.unread() && (f.seen.Stamp != f.announced.Stamp && f.announced.Stamp != "" || f.leftOut > 0) {
			*sum, s.changed = summary{}, true
			return
		}
	}
	if s.refill != nil {
		a.summarizeRefill(sum)
		return
	}
	if len(a.chosen.pieces) == 0 {
		return
	}
	if !s.retried && !s.relisted && !slices.ContainsFunc(sum.entries, func(e warehouse.Entry) bool { return s.unknown[e.URL] }) {
		*sum = summary{files: sum.files}
		for i, file := range sum.files {
			if file.Status == journal.Loaded {
				sum.files[i] = journal.FileOutcome{URL: file.URL, Status: journal.Repeat, Size: file.Size}
			}
		}
		return
	}
	if s.held != "" {
		for _, rejects := range sum.rejects {
			if rejects.whole != nil {
				rejects.whole.Unconfirmed = true
			}
		}
		return
	}
	if a.readsAny() {
		a.recordSet(sum)
	}
}

// recordSet is for a set that has been read, be it only to find it outdated.
func (a *attempt) recordSet(sum *summary) {
	s := a.set
	expected := s.retried || slices.ContainsFunc(a.chosen.files, func(f *file) bool { return f.past.latest().Status == warehouse.Bad })
	a.replaceLastReading(sum)
	if s.Listed {
		entry := warehouse.Entry{URL: s.url(), Status: warehouse.Loaded, Digest: s.Listing()}
		if len(s.unknown) > 0 { // or the manifest may have come ahead of its parts
			entry.Stamp = s.ManifestStamp
		}
		sum.entries = append(sum.entries, entry)
	}
	switch {
	case !s.outdated:
		sum.entries = append(sum.entries, a.ownFloor().Entry())
	case !expected:
		alert := s.Name + " was not applied, as a newer set has been"
		sum.alerts, a.batch.Harmless = append(sum.alerts, alert), append(slices.Clip(a.batch.Harmless), alert)
	}
}

// replaceLastReading closes the rejects that the loaded files had before, and adds the records that were only counted.
func (a *attempt) replaceLastReading(sum *summary) {
	loaded := map[string]bool{}
	for _, file := range sum.files {
		loaded[file.URL] = file.Status == journal.Loaded
	}
	for _, f := range a.chosen.files {
		if !loaded[f.url] {
			continue
		}
		sum.counts.Read, sum.counts.Superseded = sum.counts.Read+f.counted, sum.counts.Superseded+f.counted
		for _, e := range slices.Backward(f.past.loaded()) {
			if e.Rejected > 0 {
				sum.resolved = append(sum.resolved, journal.Resolution{Batch: e.Batch, File: e.URL})
			}
			if e.Read > 0 {
				break
			}
		}
	}
}

// outcomes gives each of the files that announced a set one fate.
func outcomes(set *snapshot.Set, status journal.FileStatus, reason string) (files []journal.FileOutcome) {
	seen := map[string]bool{}
	for _, input := range set.Announced {
		if !seen[input.URL] {
			seen[input.URL] = true
			files = append(files, journal.FileOutcome{URL: input.URL, Status: status, Size: input.Size, Reason: reason})
		}
	}
	return files
}

// describeRemoval adds what a floor did to the batch's record.
func (a *attempt) describeRemoval(removed merge.Removed) {
	b := &a.batch
	b.Counts.Removed, b.Counts.Unchanged = removed.Rows, removed.Unchanged
	if removed.Withheld > 0 && (a.set == nil || a.set.refill == nil) {
		b.Alerts = append(b.Alerts, fmt.Sprintf("nothing was deleted, because %s: %d rows that the files may lack stay until a whole set comes", removed.Damage, removed.Withheld))
	}
	if removed.Refused > 0 {
		b.Alerts = append(b.Alerts, fmt.Sprintf("%d rows that the files lack stay, as a foreign key or a trigger keeps them from being deleted", removed.Refused))
	}
}
