package drain

import (
	"context"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/state/journal"
)

// report sums up this turn's batch, and any that committed in a turn that died before it could report.
func (t *turn) report(ctx context.Context) (err error) {
	o, history := t.outcome, &t.machine.state.History
	var batches []journal.Batch
	if since := history.Unreported; !since.IsZero() {
		if batches, err = t.drainer.Journal.CommittedSince(ctx, t.out.Table, since, o.batch.ID); err != nil {
			return err
		}
		history.Unreported = time.Time{}
	}
	for _, b := range o.batch.All() {
		if b.Outcome != journal.Committed {
			t.logAlerts(ctx, b)
			t.out.Alerts += len(b.Alerts)
		} else if !slices.ContainsFunc(batches, func(known journal.Batch) bool { return known.ID == b.ID }) {
			batches = append(batches, b)
		}
	}
	if len(batches) == 0 {
		t.log.DebugContext(ctx, "nothing new", "files", len(o.work.Inputs))
		return nil
	}
	t.out.Loaded = &Loaded{Table: t.out.Table}
	if o.attempt != nil {
		t.out.Loaded.Seconds = t.drainer.Now().Sub(o.attempt.Started).Round(time.Millisecond).Seconds()
		t.out.Loaded.LagSeconds = t.drainer.Now().Sub(o.work.Inputs[0].Manifest.Queued).Round(time.Millisecond).Seconds()
	}
	for _, b := range batches {
		t.add(ctx, b)
	}
	return nil
}

func (t *turn) add(ctx context.Context, b journal.Batch) {
	loaded, files, setAside := t.out.Loaded, 0, 0
	for _, file := range b.Files {
		switch {
		case file.Status == journal.Loaded:
			files++
			loaded.Bytes += file.Size
		case file.Status == journal.InPart:
			t.log.InfoContext(ctx, "slice loaded", "batch", b.ID, "file", file.URL, "progress", file.Reason)
		case file.Status == journal.SetAside && file.Earlier == "": // a repeat must not raise the alarm again
			setAside++
		}
	}
	loaded.Batch = b.ID
	loaded.Files += files
	loaded.FilesSetAside += setAside
	loaded.Alerts += len(b.Alerts)
	loaded.Doubtful = loaded.Doubtful || b.Doubtful()
	loaded.Counts.Add(b.Counts)

	t.logAlerts(ctx, b)
	log := t.log.With("batch", b.ID)
	log.InfoContext(ctx, "batch loaded", "files", files, "read", b.Counts.Read, "applied", b.Counts.Applied,
		"superseded", b.Counts.Superseded, "filtered", b.Counts.Filtered, "rejected", b.Counts.Rejected, "seconds", loaded.Seconds)
	if b.Counts.Rejected > 0 || setAside > 0 {
		log.WarnContext(ctx, "something was set aside: see `penstock rejects`", "records", b.Counts.Rejected, "files", setAside)
	}
	for _, change := range b.Changes {
		log.InfoContext(ctx, "table changed", "change", change)
	}
}

func (t *turn) logAlerts(ctx context.Context, b journal.Batch) {
	for _, alert := range b.Alerts {
		t.log.WarnContext(ctx, "alert", "batch", b.ID, "alert", alert)
	}
}
