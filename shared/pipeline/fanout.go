package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/parallel"
)

// Work is one worker's part in a batch that fans out.
func (p *Pipeline) Work(ctx context.Context, share drain.Share) error {
	return p.drainer.Work(ctx, share, func(ctx context.Context, table config.Table, task string) error {
		loader, err := p.OpenLoader(ctx)
		if err != nil {
			return err
		}
		defer loader.Warehouse.Close(context.WithoutCancel(ctx))
		return loader.StageShare(ctx, table, task)
	})
}

// LoadShared leaves an object with several versions to ordinary batches, as workers read only the current one.
// It looks once more before the commit, since each turn begins here.
func (s *session) LoadShared(ctx context.Context, t config.Table, inputs []pending.Input, fanout load.Fanout, report func(load.Progress)) (journal.Batch, error) {
	keys := versionedKeys(t, inputs)
	err := cmp.Or(parallel.Each(versionListings, slices.Collect(maps.Keys(keys)), func(_ int, url string) error {
		if err := keys[url].list(ctx, s.pipeline.Files, url); err != nil || !keys[url].overwritten() {
			return err
		}
		return fmt.Errorf("%w: %s has several versions", load.ErrUnshared, url)
	})...)
	if err != nil {
		return journal.Batch{Outcome: journal.Failed}, err
	}
	s.loader.Progress = report
	defer s.loader.ReportWaits(ctx, s.pipeline.Queue, t.Name)()
	return s.loader.LoadShared(ctx, t, inputs, fanout)
}
