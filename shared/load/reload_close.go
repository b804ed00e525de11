package load

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/reload"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/read/envelope"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// A reload's parts may take many batches. So it is closed by a batch of its own, with no files, which
// deletes the keys that it lacks. By then the ledger and the journal have all that became of the parts.

// obstacle is a kind of reason to leave a reload open. The state stores it, so that each is reported once.
type obstacle string

const (
	// The parts that are missing are on their way, so nothing is reported.
	missingParts obstacle = "parts"
	// So is a later change file, or it may well be.
	changeAwaited obstacle = "change"
	// Damage must be mended. A person can confirm the others.
	damaged        obstacle = "damage"
	noChange       obstacle = "no change"
	severalFolders obstacle = "folders"
	unlisted       obstacle = "unlisted"
	empty          obstacle = "empty"
	shrinks        obstacle = "shrinks"
)

// changePatience is how long after a reload's last part a pipeline waits for a change file, before it asks a person.
const changePatience = time.Hour

// closing is the part of an attempt that is about closing a table's open reloads.
type closing struct {
	// obstacle is empty if they can close. Otherwise reason has it in words.
	obstacle obstacle
	reason   string
	// outranked are the parts that must be read again, as they were loaded before the reload was seen.
	outranked []pending.Input
	// readIn has, for each of the others, the number of the batch that last read it.
	readIn map[string]int64
	// part is one that a question can name, and asks says that the batch has one.
	part string
	asks bool
	// waiter, unless empty, is the input that the pipeline is to try again while a change file is awaited.
	waiter string
}

func (c *closing) hinder(kind obstacle, format string, arguments ...any) {
	if c.obstacle == "" {
		c.obstacle, c.reason = kind, fmt.Sprintf(format, arguments...)
	}
}

// loadDMS is Load for a DMS table. It follows the batch with those that an open reload calls for.
func (l *Loader) loadDMS(ctx context.Context, table config.Table, inputs []pending.Input) (journal.Batch, error) {
	r := &reconciliation{loader: l, table: table, inputs: inputs}
	batch, err := l.loadBatch(ctx, r, nil)
	if err != nil || !r.reload.due {
		return batch, err
	}
	table.Mode = config.Upsert // a replace is done by now
	var others []journal.Batch
	follow := func(next *reconciliation) error {
		b, err := l.loadBatch(ctx, next, nil)
		if err != nil {
			batch, b = b, batch
		}
		others = append(others, b)
		return err
	}
	closer := &reconciliation{loader: l, table: table, reload: reloadStep{closes: true}}
	for _, input := range inputs {
		if l.Requeue != nil && input.URL != "" && !input.Deleted {
			closer.reload.waiter = input.URL
		}
	}
	err = follow(closer)
	switch outranked := closer.reload.outranked; {
	case err != nil || len(outranked) == 0:
	case l.Requeue == nil:
		if err = follow(&reconciliation{loader: l, table: table, inputs: outranked}); err == nil {
			err = follow(closer)
		}
	case batch.Outcome == journal.Committed: // or a part that can't be read would be queued for ever
		err = l.Requeue(ctx, table.Name.String(), outranked)
	}
	batch.Others = slices.DeleteFunc(others, func(b journal.Batch) bool { return b.Outcome == journal.Unchanged && len(b.Alerts)+len(b.Files) == 0 })
	return batch, err
}

// reloadStep is what one batch of a DMS table is asked, and what it leaves for the next.
type reloadStep struct {
	closes    bool
	waiter    string
	due       bool
	outranked []pending.Input
}

func (s *reloadStep) begin(a *attempt) {
	if s.closes {
		a.closing = &closing{readIn: map[string]int64{}, waiter: s.waiter}
	}
}

// end is for an attempt that has gone well.
func (s *reloadStep) end(a *attempt) {
	s.due = a.view.Table().Memory.Reloading.Due || a.staged.batch.Targets[0].Memory.Reloading.Due
	if a.closing != nil {
		s.outranked = a.closing.outranked
	}
}

// closeReload has the batch raise the reload's floor, or else remember what is in the way.
func (a *attempt) closeReload(ctx context.Context) error {
	c, memory := a.closing, &a.staged.batch.Targets[0].Memory
	open := openReloads(memory.FullLoads)
	if !memory.Reloading.Due || len(open) == 0 {
		return nil
	}
	if c.obstacle == "" { // unless the guard has refused it already
		if err := a.tryClosing(ctx, open); err != nil {
			return err
		}
	}
	switch progress := &memory.Reloading; c.obstacle {
	case missingParts:
		if progress.Confirmed { // for fewer parts than there are now
			*progress = catalog.Reloading{Due: true}
		}
	case changeAwaited:
	case "":
		*progress, memory.FullLoads = catalog.Reloading{}, maps.Clone(memory.FullLoads)
		for _, folder := range open {
			load := memory.FullLoads[folder]
			load.Open = false
			memory.FullLoads[folder] = load
		}
	case obstacle(progress.Obstacle):
		progress.Due = false
	case damaged:
		*progress = catalog.Reloading{Obstacle: string(damaged)}
	default:
		*progress, c.asks = catalog.Reloading{Obstacle: string(c.obstacle), Question: a.batch.ID, QuestionFile: c.part}, true
	}
	return nil
}

// reloadFacts is what the ledger and the folders show of the open reloads.
type reloadFacts struct {
	// at is the rank of the earliest.
	at time.Time
	// folders are all that feed the table.
	folders map[string]bool
	// laterChange says that one has been loaded, and listedChange that one is in a folder.
	laterChange, listedChange bool
	// lastWritten is when the newest part was.
	lastWritten time.Time
	hasRecords  bool
	unlisted    error
}

func (a *attempt) tryClosing(ctx context.Context, open []string) error {
	c, found, target := a.closing, a.view.Table(), a.staged.batch.Targets[0]
	facts, err := a.surveyReloads(ctx, open)
	if err != nil || c.obstacle != "" {
		return err
	}
	removal := &merge.Removal{MaxShrink: a.table.Sets.ShrinkLimit(), Confirmed: found.Memory.Reloading.Confirmed}
	if live, settled := a.loader.Precedent.fullLoad(open[0]); settled && !live.Open {
		removal.Confirmed = true
	}
	if removal.Spared, err = a.rejectedKeys(ctx); err != nil || c.obstacle != "" {
		return err
	}
	floor, err := a.staged.stager.ReloadFloor(ctx, facts.at)
	if err != nil {
		return err
	}
	if !removal.Confirmed {
		if err := a.seekConsent(ctx, facts, floor); err != nil || c.obstacle != "" {
			return err
		}
	}
	if err := a.raiseFloors(ctx, []warehouse.Floor{floor}, removal); err != nil {
		return err
	}
	target.Memory.Floors.Folder = open[0]
	if len(facts.folders) > 1 { // whose late changes the floor must not hold back
		target.Memory.Floors = catalog.Floors{}
	}
	return nil
}

func (a *attempt) surveyReloads(ctx context.Context, open []string) (facts reloadFacts, _ error) {
	loads, later := a.view.Table().Memory.FullLoads, map[string]bool{}
	for _, folder := range open {
		load := loads[folder]
		at := time.UnixMicro(load.Rank).UTC()
		if facts.at.IsZero() || at.Before(facts.at) {
			facts.at = at
		}
		d, err := a.listDMS(ctx, folder)
		if err != nil {
			return facts, err
		}
		if d.unlisted != nil {
			facts.unlisted = d.unlisted
		}
		facts.hasRecords = a.closing.checkParts(folder, d, load) || facts.hasRecords
		for _, change := range d.changes {
			later[change.URL] = change.Arrival().After(at)
			facts.listedChange = facts.listedChange || later[change.URL]
		}
		for _, part := range d.parts {
			if part.Modified.After(facts.lastWritten) {
				facts.lastWritten = part.Modified
			}
		}
	}
	if a.closing.obstacle != "" {
		return facts, nil
	}
	facts.folders = map[string]bool{}
	return facts, a.loader.Warehouse.EachFile(ctx, a.view, func(url string) {
		facts.folders[reload.FolderOf(url)] = true
		facts.laterChange = facts.laterChange || later[url] || reload.NamedTime(url).After(facts.at)
	})
}

// checkParts finds the reload's parts that have not been loaded at its rank. It says whether the others hold any record.
func (c *closing) checkParts(folder string, d *dmsFolder, load catalog.FullLoad) (hasRecords bool) {
	c.part = folder
	setAside := ""
	for _, part := range d.parts {
		if part.Modified.UnixMicro() < load.Began {
			continue
		}
		c.part = part.URL
		entries := past(d.entries[part.URL])
		switch latest := entries.latest(); {
		case latest.Stamp != part.Stamp || latest.Status == warehouse.Partial:
			c.hinder(missingParts, "%s has not been loaded", part.URL)
		case latest.Status != warehouse.Loaded:
			setAside = part.URL
		case !d.rankedAt(part.URL, load.Rank):
			c.outranked = append(c.outranked, part)
			c.hinder(missingParts, "%s must be read again", part.URL)
		default:
			ranked := past(d.entries[rankEntry(part.URL, 0).URL]).latest().Number
			c.readIn[part.URL] = ranked
			hasRecords = hasRecords || entries.has(func(e warehouse.Entry) bool { return e.Number >= ranked && e.Read > 0 })
		}
	}
	if setAside != "" {
		c.hinder(damaged, "%s is set aside", setAside)
	}
	return hasRecords
}

// rejectedKeys reads the keys of the open rejects of the reloads' parts.
func (a *attempt) rejectedKeys(ctx context.Context) ([]merge.Key, error) {
	sets, err := a.loader.Journal.OpenRejects(ctx, a.batch.Table)
	if err != nil {
		return nil, err
	}
	isOwn := func(url string, written time.Time) bool {
		load := a.view.Table().Memory.FullLoads[reload.FolderOf(url)]
		return load.Open && envelope.FullLoad(config.DMS, url) && written.Unix() >= time.UnixMicro(load.Began).Unix()
	}
	var sources []stage.Source
	for _, set := range sets {
		r, err := a.readRetry(ctx, set.Batch)
		if err != nil {
			return nil, err
		}
		for _, input := range r.wholeFiles {
			if isOwn(input.URL, input.Seen) {
				a.closing.hinder(damaged, "%s is set aside", input.URL)
			}
		}
		for _, f := range r.files {
			if !a.staged.stager.Mapping.Private() { // the rejects have their fields, which saves reading the part
				f.readable = new(false)
			}
			if isOwn(f.url, f.file.Arrival) && set.Number >= a.closing.readIn[f.url] {
				sources = append(sources, f)
			}
		}
	}
	keys, damage, err := a.staged.stager.KeysOf(ctx, sources)
	if damage != "" {
		a.closing.hinder(damaged, "%s", damage)
	}
	return keys, err
}

// seekConsent finds what only a person can overrule. max_shrink is left to the removal's own guard.
func (a *attempt) seekConsent(ctx context.Context, facts reloadFacts, floor warehouse.Floor) error {
	c, found := a.closing, a.view.Table()
	switch {
	case len(facts.folders) > 1:
		c.hinder(severalFolders, "%d folders feed the table, and nothing tells whose rows are whose, so the older rows of all would go", len(facts.folders))
	case facts.unlisted != nil:
		c.hinder(unlisted, "it may have more parts: %v", facts.unlisted)
	case !facts.hasRecords:
		c.hinder(empty, "it is empty")
	case !facts.laterChange && (facts.listedChange || a.loader.Requeue != nil && time.Since(facts.lastWritten).Abs() < changePatience):
		c.hinder(changeAwaited, "no later change file has been loaded")
	case !facts.laterChange:
		c.hinder(noChange, "no later change file has come to show that DMS has written all its parts")
	default:
		return nil
	}
	var all, below int64
	if _, ordered := catalog.Find(found.Columns, catalog.OrderColumn); ordered {
		var err error
		if all, below, err = a.loader.Warehouse.CountBelow(ctx, found, floor.Rank, a.staged.batch.Targets[0].Table.SoftDelete); err != nil {
			return err
		}
	}
	c.reason += fmt.Sprintf("; it lacks %d of the table's %d rows", below, all)
	if below == 0 { // there is nothing to ask about
		c.obstacle = ""
	}
	return nil
}

// summarizeClosing gives the batch an entry if it has something to remember, and tells what is in the way.
func (a *attempt) summarizeClosing(sum *summary) {
	c, before := a.closing, a.view.Table().Memory.Reloading
	if c != nil && c.obstacle == changeAwaited && c.waiter != "" {
		sum.files = append(sum.files, journal.FileOutcome{URL: c.waiter, Status: journal.Waiting,
			Reason: "it has loaded, but DMS's reload deletes no key until a later change file has come"})
	}
	if c == nil || before == a.staged.batch.Targets[0].Memory.Reloading {
		return
	}
	sum.entries = append(sum.entries, warehouse.Entry{URL: warehouse.EntryURL(warehouse.SetPrefix, "reload"), Status: warehouse.Loaded})
	const stay = "the keys that DMS's reload lacks are not deleted yet, as "
	switch {
	case c.asks:
		reason := fmt.Sprintf("%s%s: to delete them now, run `penstock confirm %s`", stay, c.reason, shellWord(a.batch.Table))
		sum.alerts = append(sum.alerts, reason)
		sum.files = append(sum.files, journal.FileOutcome{URL: c.part, Status: journal.SetAside, Reason: reason})
		sum.rejects = append(sum.rejects, fileRejects{whole: &journal.Reject{File: c.part, WholeFile: true, Unconfirmed: true, Reason: reason}})
	case c.obstacle == damaged && obstacle(before.Obstacle) != damaged, c.obstacle == missingParts:
		sum.alerts = append(sum.alerts, stay+c.reason)
	}
}
