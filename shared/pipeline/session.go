package pipeline

import (
	"context"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/connect"
)

// session is a warehouse with a loader on it.
type session struct {
	*warehouse.Warehouse
	loader   load.Loader
	pipeline *Pipeline
}

func (p *Pipeline) connect(ctx context.Context, label string) (*session, error) {
	w, err := connect.Open(ctx, p.Config.Warehouse, connect.Options{Cloud: p.Cloud, State: p.State, Label: label, Trace: p.trace})
	if err != nil {
		return nil, err
	}
	return &session{w, load.Loader{Warehouse: w, Files: p.Files, Journal: p.Journal, Secret: p.Cloud.Secret, Router: p.Router, Requeue: p.queueFirst}, p}, nil
}

// queueFirst queues inputs before all that wait.
func (p *Pipeline) queueFirst(ctx context.Context, table string, inputs []pending.Input) error {
	first := p.now()
	oldest, found, err := p.Queue.Oldest(ctx, table, first)
	if err != nil {
		return err
	}
	if found {
		first = oldest.Queued.Add(-time.Millisecond)
	}
	return p.Queue.Add(ctx, table, inputs, first)
}

func (s *session) Load(ctx context.Context, t config.Table, inputs []pending.Input, report func(load.Progress)) (journal.Batch, error) {
	if settle := time.Duration(s.pipeline.settle.Load()); settle > 0 {
		// A file that is being written again since it was queued is left for the watcher to announce again.
		inputs = slices.DeleteFunc(inputs, func(in pending.Input) bool {
			if in.URL == "" || source.IsS3(in.URL) || in.Again != "" || in.SetAside != "" || in.Growing {
				return false
			}
			now, err := s.pipeline.Files.Stat(ctx, in.URL)
			return err == nil && now.Stamp != in.Stamp && time.Since(now.Modified).Abs() < settle
		})
		if len(inputs) == 0 {
			return journal.Batch{Outcome: journal.Unchanged}, nil
		}
	}
	s.loader.Progress, s.loader.Disk = report, s.pipeline.drainer.Pace.Disk
	defer s.loader.ReportWaits(ctx, s.pipeline.Queue, t.Name)()
	return s.loadVersions(ctx, t, inputs)
}
