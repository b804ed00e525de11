package rig

import (
	"context"
	"errors"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// Fanout is one batch that is shared among three workers, each with a loader of its own.
type Fanout struct {
	rig      *Rig
	Table    config.Table
	inputs   []pending.Input
	settings load.Fanout
	// Rounds has the number of tasks of each time that workers were asked for.
	Rounds []int
}

// Fanout runs nothing yet.
func (r *Rig) Fanout(table config.Table, inputs ...pending.Input) *Fanout {
	f := &Fanout{rig: r, Table: table, inputs: inputs, settings: load.Fanout{ID: pending.NewToken(), Workers: 3}}
	for _, input := range inputs {
		f.settings.ShareBytes += input.Size
	}
	f.settings.ShareBytes = max(f.settings.ShareBytes*2/3, 1)
	return f
}

// Turn runs the load until it commits, fails or has tasks for workers.
func (f *Fanout) Turn() (_ journal.Batch, tasks []string, _ error) {
	loader := f.rig.Loader()
	defer loader.Warehouse.Close(context.Background())
	batch, err := loader.LoadShared(context.Background(), f.Table, f.inputs, f.settings)
	if awaited, ok := errors.AsType[*load.AwaitError](err); ok {
		f.Rounds = append(f.Rounds, len(awaited.Tasks))
		f.settings.Changes, f.settings.Alerts = batch.Changes, batch.Alerts
		return batch, awaited.Tasks, nil
	}
	return batch, nil, err
}

// Work does tasks.
func (f *Fanout) Work(tasks ...string) {
	for _, task := range tasks {
		loader := f.rig.Loader()
		require.NoError(f.rig.T, loader.StageShare(context.Background(), f.Table, task))
		require.NoError(f.rig.T, loader.Warehouse.Close(context.Background()))
	}
}

// Finish takes turns, and does their tasks, until there are none.
func (f *Fanout) Finish() (journal.Batch, error) {
	for {
		batch, tasks, err := f.Turn()
		if len(tasks) == 0 {
			return batch, err
		}
		require.Less(f.rig.T, len(f.Rounds), 24, "the tasks keep changing")
		f.Work(tasks...)
	}
}
