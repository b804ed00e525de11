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
	defer progress.Clear()
	loader.Progress = progress.Show
	var unreadable []string
	for batches := j.Batches(); len(batches) > 0; {
		inputs := batches[0]
		batches = batches[1:]
		batch, err := loader.LoadAround(ctx, j.Table, inputs)
		if failure, ok := errors.AsType[*load.UnexplainedError](err); ok && failure.Together {
			batches = slices.Insert(batches, 0, inputs[:len(inputs)/2], inputs[len(inputs)/2:])
			continue
		}
		if kept, ok := errors.AsType[*load.NotReplacedError](err); ok {
			report.Rejects = kept.Rejects[:min(len(kept.Rejects), shownRejects)]
		}
		for _, batch := range batch.All() {
			reasons, given := unreadableFiles(batch), len(inputs)
			if j.Table.Mode == config.Snapshot || j.Table.Envelope == config.DMS { // whose batches account for each of their files
				given = len(batch.Files)
			}
			unreadable = append(unreadable, reasons...)
			if batch.Outcome != journal.Failed {
				report.AddBatch(batch, given-len(reasons))
			}
			if err == nil {
				err = report.SampleRejects(ctx, loader.Journal, batch)
			}
		}
		if err != nil {
			return report, err
		}
	}
	if len(unreadable) > 0 {
		return report, fmt.Errorf("%s left out; mend that, and load again:\n%s",
			status.Count(len(unreadable), "file"), strings.Join(unreadable[:min(len(unreadable), shownRejects)], "\n"))
	}
	err := report.countUnresolved(ctx, loader.Journal)
	return report, err
}

func unreadableFiles(batch journal.Batch) (reasons []string) {
	for _, file := range batch.Files {
		if file.Status == journal.Unreadable {
			reasons = append(reasons, file.Reason)
		}
	}
	return reasons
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
