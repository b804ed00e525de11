package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse"
)

// Progress shows how far one table's load has come.
type Progress interface {
	Show(load.Progress)
	Clear()
}

// Load loads the jobs now, parents first, with no lease. It goes on to the other tables when one fails.
// The queue only takes what the loads wait for.
func Load(ctx context.Context, loader *load.Loader, queue *pending.Queue, jobs []*Job, progress func(table string) Progress) (LoadReport, error) {
	started := time.Now()
	report := LoadReport{Tables: []TableReport{}}
	var failures []error
	if len(jobs) > 0 {
		failures = append(failures, jobs[0].Unlisted)
	}
	jobs, cyclic := parentsFirst(ctx, loader.Warehouse, jobs)
	var tables []TableReport
	for _, j := range jobs {
		stop := loader.ReportWaits(ctx, queue, j.Table.Name)
		table, err := loadTable(ctx, loader, j, progress(j.Table.Name.String()))
		stop()
		if err != nil {
			table.Error = config.Redact(err.Error())
			failures = append(failures, fmt.Errorf("%s: %w", table.Table, err))
		}
		tables = append(tables, table)
		if ctx.Err() != nil {
			break
		}
	}
	if cyclic && ctx.Err() == nil {
		failures = append(failures, retryOrphans(ctx, loader, jobs, tables))
	}
	for _, table := range tables {
		report.add(table)
	}
	report.Seconds = time.Since(started).Seconds()
	return report, errors.Join(failures...)
}

func loadTable(ctx context.Context, loader *load.Loader, j *Job, progress Progress) (TableReport, error) {
	report := TableReport{Table: j.Table.Name.String()}
	if j.Unlisted != nil && j.Table.Mode == config.Replace {
		return report, errors.New("the table was not replaced, as not all files could be listed")
	}
	if err := load.CheckLoadSize(j.Table, j.Inputs.Len); err != nil { // before they are all in memory
		return report, err
	}
	defer progress.Clear()
	loader.Progress, loader.Disk = progress.Show, scratch.Limit()
	for inputs, err := range j.Batches() {
		if err != nil {
			return report, err
		}
		if err := loadAll(ctx, loader, j.Table, inputs, &report); err != nil {
			return report, err
		}
	}
	if report.unreadable > 0 {
		return report, fmt.Errorf("%s left out; mend that, and load again:\n%s", status.Count(report.unreadable, "file"), strings.Join(report.whyUnreadable, "\n"))
	}
	err := report.countUnresolved(ctx, loader.Journal)
	return report, err
}

// loadAll loads the inputs in one batch or, if they prove too much for that, in several.
func loadAll(ctx context.Context, loader *load.Loader, table config.Table, inputs []pending.Input, report *TableReport) error {
	for batches := [][]pending.Input{inputs}; len(batches) > 0; {
		next, err := loadBatch(ctx, *loader, table, batches[0], report)
		if err != nil {
			return err
		}
		batches = slices.Concat(next, batches[1:])
	}
	return nil
}

// loadBatch returns the batches that must follow it, or take its place.
func loadBatch(ctx context.Context, loader load.Loader, table config.Table, inputs []pending.Input, report *TableReport) (next [][]pending.Input, _ error) {
	show, records := loader.Progress, int64(0)
	loader.Progress = func(p load.Progress) {
		records = max(records, p.Records)
		show(p)
	}
	batch, err := loader.LoadAround(ctx, table, inputs)
	if smaller := smallerBatches(table, inputs, records, err); smaller != nil {
		return smaller, nil
	}
	if left := batch.AllLeft(); len(left) > 0 {
		next = append(next, left)
	}
	if kept, ok := errors.AsType[*load.NotReplacedError](err); ok {
		report.Rejects = kept.Rejects[:min(len(kept.Rejects), shownRejects)]
	}
	for _, batch := range batch.All() {
		given := filesGiven(table, batch, len(inputs)) - report.addUnreadable(batch)
		if batch.Outcome != journal.Failed {
			report.AddBatch(batch, given)
		}
		if err == nil {
			err = report.SampleRejects(ctx, loader.Journal, batch)
		}
	}
	return next, err
}

// CheckNameCase keeps --table Mixed from making a table mixed beside the "Mixed" that was meant.
// A shell removes double quotes, so they are easily lost.
func CheckNameCase(ctx context.Context, w *warehouse.Warehouse, given string) error {
	if given == strings.ToLower(given) || strings.Contains(given, `"`) {
		return nil
	}
	folded, err := config.ParseTableName(given)
	if err != nil {
		return err
	}
	exact := config.TableName{Table: strings.TrimSpace(given)}
	if schema, table, qualified := strings.Cut(exact.Table, "."); qualified {
		exact = config.TableName{Schema: schema, Table: table}
	}
	// The load that follows reports any failure to look.
	if view, err := w.Inspect(ctx, folded); err != nil || view.Table().Exists() {
		return nil
	}
	if view, err := w.Inspect(ctx, exact); err != nil || !view.Table().Exists() {
		return nil
	}
	return Usage("a name without double quotes is folded to lower case, so this would make a new table beside %s: "+
		"write --table '%[1]s' for that one, or --table %s for a new one", exact, folded)
}
