package rebuild

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/operate/shadow"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse"
)

// A swap is a batch like any other: its record and rejects are stored before its commit, so whoever loads
// next can finish what a killed rebuild left. It closes the old rejects of the files that it loaded again.

// handover is what the live ledger and journal take over from a shadow's.
type handover struct {
	source *shadow.Source
	built  *shadow.Shadow
	live   *journal.Journal
	batch  journal.Batch
	// forgotten holds the URLs whose earlier loads no longer count.
	forgotten map[string]bool

	open, dismissed journal.Packer
	// dismissedBatch keeps the dismissed rejects, for the next rebuild to know them by.
	dismissedBatch        string
	hasOpen, hasDismissed map[string]bool
}

func (r *rebuilding) commit(ctx context.Context, swap *warehouse.Swap, locked shadow.Locked) error {
	view, name := locked.Live.View, r.source.Settings.Name.String()
	if err := locked.Loader.SettlePrepared(ctx, r.source.Settings, view); err != nil {
		return err
	}
	h := &handover{
		source: r.source, built: r.shadows[0], live: locked.Loader.Journal, dismissedBatch: journal.NewBatch(name).ID, batch: journal.NewBatch(name),
		forgotten: maps.Clone(r.source.Without), hasOpen: map[string]bool{}, hasDismissed: map[string]bool{},
	}
	defer h.open.Close()
	defer h.dismissed.Close()
	for _, url := range slices.Concat(r.source.Lost(), r.source.InPart(), slices.Collect(maps.Keys(h.built.Ledger))) {
		h.forgotten[url] = true
	}
	if err := h.takeNewRejects(ctx); err != nil {
		return err
	}
	if err := h.closeOldRejects(ctx); err != nil {
		return err
	}
	h.batch.Ledger, h.batch.Number = view.State.Ledger, view.Head+locked.Shadows[0].View.Head+1
	h.batch.Changes = describeSwap(*r.report)
	if len(swap.Pairs) > 0 { // so that nobody is told to fill a table that its files leave empty
		hasRows, err := locked.Loader.Warehouse.HasValues(ctx, swap.Pairs[0].Live.Name, "")
		if err != nil {
			return err
		}
		h.batch.LeftRows = &hasRows
	}
	if err := h.prepare(ctx); err != nil {
		return err
	}
	if err := swap.Commit(ctx, slices.Collect(maps.Keys(h.forgotten)), h.entries(view.Head)); err != nil {
		return err
	}
	r.report.Rejected = h.batch.Counts.Rejected
	if err := h.live.Confirm(ctx, h.batch); err != nil {
		return fmt.Errorf("the table was rebuilt, but the record of that couldn't be stored; its next load will store it: %w", err)
	}
	return nil
}

func describeSwap(report Report) []string {
	changes := []string{"rebuilt from " + status.Count(report.Files, "file")}
	for _, url := range report.Without {
		changes = append(changes, "left out "+url)
	}
	for _, t := range report.Swapped {
		changes = append(changes, fmt.Sprintf("%s: %d rows inserted, %d updated, %d deleted", t.Table, t.Inserted, t.Updated, t.Deleted))
		changes = append(changes, t.Changes...)
	}
	return changes
}

// eachOpen visits a journal's open rejects.
func (h *handover) eachOpen(ctx context.Context, j *journal.Journal, visit func(batch string, r journal.Reject) error) error {
	sets, err := j.OpenRejects(ctx, h.batch.Table)
	for _, set := range sets {
		for reject, err := range j.Rejects(ctx, h.batch.Table, set.Batch) {
			if err == nil {
				err = visit(set.Batch, reject)
			}
			if err != nil {
				return err
			}
		}
	}
	return err
}

func (h *handover) reopen(r journal.Reject) error {
	r.Batch, h.hasOpen[r.File] = h.batch.ID, true
	if r.WholeFile {
		h.batch.Files = append(h.batch.Files, journal.FileOutcome{URL: r.File, Status: journal.SetAside, Size: r.Origin.Size, Reason: r.Reason})
	} else {
		h.batch.Counts.Add(journal.Counts{Read: 1, Rejected: 1})
	}
	return h.open.Add(r)
}

func (h *handover) takeNewRejects(ctx context.Context) error {
	if err := h.built.Publish(ctx); err != nil {
		return err
	}
	old, refused := h.source.Rejects, h.built.Refused()
	return h.eachOpen(ctx, h.built.Journal, func(_ string, r journal.Reject) error {
		switch {
		case !r.WholeFile && (old.Dismissed.Has(r) || old.Unlisted[r.File] && !old.Open.Has(r)):
			r.Batch, h.hasDismissed[r.File] = h.dismissedBatch, true
			return h.dismissed.Add(r)
		case !r.WholeFile && refused.Has(r): // the old reject says more
			return nil
		}
		return h.reopen(r)
	})
}

// closeOldRejects carries over those that the shadow wasn't to try.
func (h *handover) closeOldRejects(ctx context.Context) error {
	refused, closed := h.built.Refused(), map[journal.Resolution]bool{}
	return h.eachOpen(ctx, h.live, func(batch string, r journal.Reject) error {
		if !h.forgotten[r.File] || r.WholeFile && r.Origin.Unlisted == "" {
			return nil
		}
		if resolution := (journal.Resolution{Batch: batch, File: r.File, WholeFile: r.WholeFile}); !closed[resolution] {
			closed[resolution], h.batch.Resolved = true, append(h.batch.Resolved, resolution)
		}
		if r.WholeFile || !refused.Has(r) || len(h.built.Ledger[r.File]) == 0 {
			return nil
		}
		return h.reopen(r)
	})
}

func (h *handover) prepare(ctx context.Context) error {
	dismissed, err := h.dismissed.Finish()
	if err != nil {
		return err
	}
	if err := h.live.StoreClosed(ctx, h.batch.Table, h.dismissedBatch, dismissed); err != nil {
		return err
	}
	open, err := h.open.Finish()
	if err != nil {
		return err
	}
	if h.batch.Reopens, err = h.live.SetsClosedBy(ctx, h.batch); err != nil {
		return err
	}
	h.batch.Finished = time.Now().UTC()
	return h.live.Prepare(ctx, h.batch, open)
}

// entries are the shadow's, numbered on from the live ledger's head, and those that keep files out.
func (h *handover) entries(head int64) []warehouse.Entry {
	entries := []warehouse.Entry{{Number: h.batch.Number, Batch: h.batch.ID, URL: warehouse.RebuildURL, Status: warehouse.Loaded}}
	for url, list := range h.built.Ledger {
		for _, e := range list {
			e.Number, e.Batch = head+e.Number, h.batch.ID
			if h.hasDismissed[url] && !h.hasOpen[url] {
				e.Batch = h.dismissedBatch
			}
			entries = append(entries, e)
		}
	}
	for url := range h.forgotten {
		list := h.source.Ledger[url]
		if len(list) == 0 {
			continue
		}
		latest := list[len(list)-1]
		latest.Number = h.batch.Number
		if h.source.Without[url] && (latest.Status == warehouse.Loaded || h.source.HasSlices(url)) {
			latest.Batch, latest.Status, latest.Request = h.batch.ID, warehouse.Skipped, warehouse.Undone
			latest.Read, latest.Rejected = 0, 0
		}
		if latest.SetAside() { // a version that was set aside stays the latest
			entries = append(entries, latest)
		}
	}
	return entries
}
