package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/review"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// attempt is one try at a batch: read the ledger, stage, lock, merge, commit.
type attempt struct {
	loader *Loader
	table  config.Table
	batch  journal.Batch
	steps  journal.Steps
	meter  meter
	lakes  source.LakeFinder
	// inDoubt holds the ids of earlier attempts that may have committed.
	inDoubt map[string]bool

	// rehearsal has the attempt roll back once its rows are merged, and applied counts those.
	rehearsal bool
	applied   int64

	// lastFile, unless nil, is one that needs slices. The batch takes none that arrived after it.
	lastFile *turn

	view   *warehouse.View
	chosen *selection
	// set is nil unless the batch is one of a snapshot's sets.
	set    *setAttempt
	staged staged
	// shares is nil unless workers read the files.
	shares *shares
	// early is nil for an attempt that only plans or rehearses.
	early *earlyWrite
	// fullLoads is for a DMS table, and closing is nil unless the batch is to close its reloads.
	fullLoads fullLoads
	closing   *closing
	floors    floorChange
	// firstBreak is the error of the first routed table that the batch has given up on.
	firstBreak error
	// hashKeys holds the key for each `hash` of the feed's tables.
	hashKeys map[string][]byte
	// disk holds the staged rows and rejects, and keptRejects those that are being retried.
	disk, keptRejects scratch.Space
}

// staged is a batch together with its stager, which can read its files again.
type staged struct {
	stager *stage.Stager
	batch  *stage.Batch
	// alerts are about the table's settings.
	alerts []string
}

func newAttempt(l *Loader, table config.Table) *attempt {
	return &attempt{
		loader: l, table: table, batch: journal.NewBatch(table.Name.String()), meter: meter{report: l.Progress},
		lakes: source.LakeFinder{Files: l.Files},
	}
}

func (a *attempt) close() {
	a.disk.Close()
	a.keptRejects.Close()
	if a.set != nil {
		a.set.stored.Close()
	}
}

func (a *attempt) run(ctx context.Context, inspect Inspect, inputs []pending.Input) (err error) {
	defer a.close()
	defer survivePanic(&err)
	if !a.rehearsal {
		a.early = &earlyWrite{attempt: a}
		defer a.early.Undo(ctx)
	}
	sum, err := a.stage(ctx, inspect, inputs)
	if err != nil {
		return err
	}
	if len(sum.entries) == 0 {
		return a.unchanged(ctx, sum)
	}
	refusals := merge.NewRefusals()
	for {
		undescribed := a.batch
		err := a.commit(ctx, refusals)
		if errors.Is(err, errSetAside) || errors.Is(err, stage.ErrMisguessed) || a.giveUpOn(err) {
			a.batch, refusals = undescribed, merge.NewRefusals()
			if err := a.decode(ctx); err != nil {
				return err
			}
		} else if !errors.Is(err, warehouse.ErrRefused) {
			return err
		}
	}
}

// Inspect describes a feed and its targets.
type Inspect func(ctx context.Context, targets ...config.TableName) (*warehouse.View, error)

// stage reads what the ledger doesn't have of the inputs, and changes nothing.
func (a *attempt) stage(ctx context.Context, inspect Inspect, inputs []pending.Input) (_ *summary, err error) {
	a.meter.update(func(p *Progress) { p.Reading = false })
	err = a.steps.Time("read ledger", func() (_ int64, err error) {
		if a.view, err = inspect(ctx, a.table.Name); err != nil {
			return 0, err
		}
		if a.chosen, err = a.choose(ctx, inputs); err != nil {
			return 0, err
		}
		if mayAppend(a.table) {
			if err := a.loader.Warehouse.CheckNotCopied(ctx, a.view, a.chosen.urls); err != nil {
				return 0, err
			}
		}
		return int64(len(a.chosen.urls)), a.chooseSet(ctx)
	})
	if err != nil {
		return nil, err
	}
	if a.staged.stager, err = a.newStager(ctx); err != nil {
		return nil, err
	}
	if err := a.fanOut(a.staged.stager); err != nil {
		return nil, err
	}
	a.offerShortcuts(a.staged.stager)
	a.readAhead(ctx)
	if err := a.decode(ctx); err != nil {
		return nil, err
	}
	return a.summarize()
}

// mayAppend says whether a file that is loaded twice may give its rows twice.
func mayAppend(t config.Table) bool {
	return t.Mode == config.Append || t.Mode == "" && len(t.Key)+len(t.Version) == 0
}

// decode stages the chosen files, but for those that it has had to set aside.
func (a *attempt) decode(ctx context.Context) error {
	for {
		if err := a.decodeOnce(ctx); err == nil {
			return a.checkSomeTableWorks()
		} else if !a.giveUpOn(err) {
			return err
		}
	}
}

func (a *attempt) decodeOnce(ctx context.Context) error {
	err := a.steps.Time("decode", func() (read int64, err error) {
		defer a.awaitReadAhead()
		if a.staged.batch, err = a.staged.stager.Stage(ctx); err != nil {
			return 0, err
		}
		for _, result := range a.staged.batch.Files {
			read += result.Read
		}
		return read, a.shares.collect(ctx, a.staged.batch)
	})
	if err != nil {
		return err
	}
	if again, err := a.traceMoves(ctx); err != nil {
		return err
	} else if again {
		return a.decodeOnce(ctx)
	}
	a.meter.update(func(p *Progress) { p.Reading = false })
	if err := a.reviewSettings(ctx); err != nil {
		return err
	}
	a.rememberBookmarks()
	a.judgeSet()
	return a.judgeStream(ctx)
}

func (a *attempt) newStager(ctx context.Context) (_ *stage.Stager, err error) {
	w, found := a.loader.Warehouse, a.view.Table()
	stager := &stage.Stager{
		Table: a.table, Found: found, Dialect: w.Driver, BeforePass: a.startPass, Disk: &a.disk, Erased: a.view.State.Erased.Filter(),
		Tables: &otherTables{attempt: a, opened: map[config.TableName]openTable{}}, Routed: a.view.Routed,
		HasValues: storedBefore{a}.HasValues,
	}
	for _, p := range a.chosen.pieces {
		stager.Sources = append(stager.Sources, p)
	}
	if err := a.prepareOrder(ctx, stager); err != nil {
		return nil, err
	}
	stager.Mapping, err = a.mapping(ctx, a.table)
	return stager, err
}

func (a *attempt) summarize() (*summary, error) {
	sum := a.chosen.summarize(&a.staged)
	a.batch.Left = sum.left
	a.explainSlices(sum)
	a.watchDeletion(sum)
	a.summarizeFloors(sum)
	sum.alerts = slices.Concat(sum.alerts, a.staged.alerts, a.staged.batch.Targets[0].Alerts)
	a.summarizeSet(sum)
	if a.table.Mode == config.Replace {
		return sum, sum.allowsReplace()
	}
	return sum, nil
}

func (a *attempt) mapping(ctx context.Context, table config.Table) (*mapping.Mapping, error) {
	if a.hashKeys == nil {
		a.hashKeys = map[string][]byte{}
	}
	keys := a.hashKeys
	for _, column := range table.Columns {
		key := column.Hash
		if strings.HasPrefix(key, "arn:") && keys[key] == nil {
			var err error
			if key, err = a.loader.Secret(ctx, key); err != nil {
				return nil, fmt.Errorf("read the hash key of column %s: %w", column.Name, err)
			}
		}
		if keys[column.Hash] == nil {
			keys[column.Hash] = []byte(key)
		}
	}
	compiled, err := mapping.New(table, keys)
	if err != nil {
		return nil, warehouse.Misconfigured("%v", err)
	}
	compiled.Watch(table, review.Unmatched(table, a.view.Table()))
	return compiled, nil
}
