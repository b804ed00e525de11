package operate

import (
	"context"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// parentsFirst also says whether the tables' foreign keys form a cycle, in which some table comes before its parent.
func parentsFirst(ctx context.Context, w *warehouse.Warehouse, jobs []*Job) (ordered []*Job, cyclic bool) {
	names := make([]config.TableName, len(jobs))
	for i, j := range jobs {
		names[i] = j.Table.Name
	}
	order, cyclic, err := w.ParentsFirst(ctx, names)
	if err != nil { // the loads report what is wrong with the warehouse
		return jobs, false
	}
	for _, place := range order {
		ordered = append(ordered, jobs[place])
	}
	return ordered, cyclic
}

// retryOrphans tries again the rejects of batches that lacked parent rows, for as long as that loads any.
// The reports are those of the first jobs.
func retryOrphans(ctx context.Context, loader *load.Loader, jobs []*Job, reports []TableReport) error {
	loader.Progress = nil
	for loadedAny := true; loadedAny; {
		loadedAny = false
		for i := range reports {
			report := &reports[i]
			if len(report.orphaned) == 0 || report.Error != "" {
				continue
			}
			applied := report.Applied
			if err := report.retryOrphaned(ctx, loader, jobs[i].Table); err != nil {
				return err
			}
			loadedAny = loadedAny || report.Applied > applied
		}
	}
	return nil
}

// retryOrphaned tries each orphaned batch's rejects once, as many together as a batch has room for.
func (r *TableReport) retryOrphaned(ctx context.Context, loader *load.Loader, table config.Table) error {
	waiting := r.orphaned
	r.orphaned = nil
	for len(waiting) > 0 {
		var retries []pending.Input
		for _, batch := range waiting {
			retries = append(retries, pending.Input{Rejects: batch.ID})
		}
		retry, err := loader.LoadAround(ctx, table, retries)
		if err != nil {
			return err
		}
		taken := len(slices.DeleteFunc(retries, func(in pending.Input) bool { // those that are left are the last
			return slices.ContainsFunc(retry.Left, func(left pending.Input) bool { return left.Rejects == in.Rejects })
		}))
		if err := r.addRetry(ctx, loader.Journal, waiting[:taken], retry); err != nil {
			return err
		}
		waiting = waiting[taken:]
	}
	return nil
}

// addRetry counts what became of some orphaned batches' rejects in place of those.
func (r *TableReport) addRetry(ctx context.Context, j *journal.Journal, orphaned []journal.Batch, retry journal.Batch) error {
	if retry.Outcome != journal.Committed { // another loader has been quicker
		return nil
	}
	setAside := map[string]bool{}
	for _, b := range orphaned {
		r.Read, r.Rejected = r.Read-b.Counts.Rejected, r.Rejected-b.Counts.Rejected
		r.Rejects = slices.DeleteFunc(r.Rejects, func(reject journal.Reject) bool { return reject.Batch == b.ID })
		for _, file := range b.Files {
			if file.Status == journal.SetAside && file.Earlier == "" {
				setAside[file.URL] = true
			}
		}
	}
	// The other files have been counted as loaded already.
	retry.Files = slices.DeleteFunc(retry.Files, func(file journal.FileOutcome) bool { return !setAside[file.URL] })
	r.FilesSetAside -= len(setAside)
	r.AddBatch(retry, 0)
	return r.SampleRejects(ctx, j, retry)
}
