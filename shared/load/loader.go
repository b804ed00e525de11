// Package load applies one batch of files to one table, in one commit with its ledger entries.
package load

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/route"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/delay"
	"github.com/penstock/penstock/shared/warehouse"
)

// MaxFiles is the most inputs that a batch should have, so that one INSERT holds its ledger entries.
const MaxFiles = 10_000

// How often a batch starts again at once: after a passing failure, and because another loader, or
// a producer, changed what it was staged from.
const (
	maxRetries  = 5
	maxRestages = 30
)

// firstRetry doubles with each retry.
const firstRetry = 100 * time.Millisecond

// ConfigError means that a table's settings can't work until a person changes something.
type ConfigError = warehouse.ConfigError

// Files opens source files.
type Files interface {
	Open(ctx context.Context, url string) (io.ReadCloser, source.File, error)
	Stat(ctx context.Context, url string) (source.File, error)
	source.Lister
}

// Loader loads one batch at a time.
type Loader struct {
	Warehouse *warehouse.Warehouse
	Files     Files
	Journal   *journal.Journal
	// Secret reads a hash key from Secrets Manager.
	Secret func(ctx context.Context, arn string) (string, error)
	// Progress, unless nil, is called often, from several goroutines but never by two at once.
	Progress func(Progress)
	// Router, unless it is zero, gives the captures of a file that only the ledger or a listing names.
	Router route.Router
	// Requeue, unless nil, puts inputs at the front of a table's queue. Without it, the files that a
	// restore has undone all join the batch that notices.
	Requeue func(ctx context.Context, table string, inputs []pending.Input) error
	// Disk, unless zero, is how many bytes a batch may stage. A file that needs more, or more time than
	// the context leaves, is then loaded in slices.
	Disk int64
	// Precedent is nil unless the loader builds a shadow.
	Precedent *Precedent

	// fanout is nil unless LoadShared has made the loader.
	fanout *Fanout
}

// Load applies the inputs that the table's ledger doesn't have yet. It may be repeated at any time,
// and by several loaders at once. It stores the batch's record and rejects. Each of a snapshot's sets
// is a batch of its own, and so is the closing of a DMS reload: see journal.Batch.All. Where a file is
// loaded in slices, the caller must load journal.Batch.AllLeft next.
func (l *Loader) Load(ctx context.Context, table config.Table, inputs []pending.Input) (journal.Batch, error) {
	if table.Mode == config.Snapshot {
		return l.loadSets(ctx, table, inputs)
	}
	if table.Envelope == config.DMS {
		return l.loadDMS(ctx, table, inputs)
	}
	return l.loadBatch(ctx, &reconciliation{loader: l, table: table, inputs: inputs}, nil)
}

// loadBatch loads a reconciliation's inputs. They are the files of the set, unless that is nil.
func (l *Loader) loadBatch(ctx context.Context, r *reconciliation, set *setRequest) (journal.Batch, error) {
	table, inDoubt := r.table, map[string]bool{}
	var lastFile *turn
	for retries, restages := 0, 0; ; {
		a := newAttempt(l, table).of(set)
		a.lastFile = lastFile
		r.reload.begin(a)
		var view *warehouse.View
		err := a.steps.Time("inspect", func() (_ int64, err error) {
			view, err = r.run(ctx)
			return 0, err
		})
		if err == nil {
			a.inDoubt, a.batch.Changes, a.batch.Alerts, a.batch.Harmless = inDoubt, r.changes, r.alerts, r.harmless
			err = a.run(ctx, known(view), r.inputs)
		}
		if retyped, ok := errors.AsType[*warehouse.RetypedError](err); ok {
			r.changes = slices.Concat(r.changes, retyped.Changes)
		}
		if large, ok := errors.AsType[*oversizeError](err); ok {
			lastFile = &large.file
			continue
		}
		switch {
		case err == nil && len(a.batch.Left) > 0: // so the files that a restore has undone may not all be loaded yet
			r.reload.end(a)
			return a.batch, nil
		case err == nil:
			r.reload.end(a)
			return a.batch, r.finish(ctx)
		case a.batch.Outcome == journal.Committed, leavesOff(err):
			return a.batch, err
		case (errors.Is(err, warehouse.ErrChanged) || errors.Is(err, errRewritten)) && restages < maxRestages:
			restages++
			continue
		case l.Warehouse.Transient(err) && retries < maxRetries && delay.Sleep(ctx, delay.Jitter(firstRetry<<retries)):
			retries++
			continue
		}
		err = blameType(table, warehouse.Explain(err))
		return l.recordFailure(ctx, a, err), err
	}
}

// blameType names the column whose declared type the warehouse doesn't have.
func blameType(table config.Table, err error) error {
	server, fromServer := errors.AsType[*pgconn.PgError](err)
	if !fromServer || server.Code != "42704" || errors.As(err, new(*warehouse.AuditError)) {
		return err
	}
	for _, column := range table.Columns {
		name, _, _ := strings.Cut(strings.ToLower(column.Type), "(")
		if name != "" && strings.Contains(server.Message, `"`+name+`"`) {
			return warehouse.Misconfigured("the warehouse has no type %s: correct the type of %s in `columns`, or create it", column.Type, column.Name)
		}
	}
	return err
}

// recordFailure gives the failure an id of its own, as the attempt may yet prove to have committed.
func (l *Loader) recordFailure(ctx context.Context, a *attempt, cause error) journal.Batch {
	failed := journal.NewBatch(a.batch.Table)
	failed.Started, failed.Finished, failed.Steps = a.batch.Started, time.Now().UTC(), a.steps
	failed.Outcome, failed.Error = journal.Failed, cause.Error()
	if errors.Is(cause, context.Canceled) { // stopped on purpose: nothing is wrong with the table
		return failed
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = l.Journal.Record(ctx, failed) // the cause matters more, and may well be the store
	return failed
}

// Unloaded picks the files that the ledger doesn't have as they are now. It reads none of them.
// After a rename, a restore or the loss of the state store it picks at least one, so that a batch follows.
func (l *Loader) Unloaded(ctx context.Context, table config.Table, files []source.File) ([]source.File, error) {
	view, err := l.Warehouse.Inspect(ctx, table.Name)
	if err != nil {
		return nil, warehouse.Explain(err)
	}
	urls := make([]string, len(files))
	for i, file := range files {
		urls[i] = file.URL
	}
	entries, err := l.Warehouse.Entries(ctx, view, urls)
	if err != nil {
		return nil, warehouse.Explain(err)
	}
	var unloaded []source.File
	for _, file := range files {
		if latest := past(entries[file.URL]).latest(); file.Stamp == "" || latest.Stamp != file.Stamp || latest.Status == warehouse.Gone || latest.Status == warehouse.Partial {
			unloaded = append(unloaded, file)
		}
	}
	if len(unloaded) > 0 || len(files) == 0 {
		return unloaded, nil
	}
	if needed, err := l.needsReconciling(ctx, table, view); err != nil || !needed {
		return nil, warehouse.Explain(err)
	}
	return files[:1], nil
}
