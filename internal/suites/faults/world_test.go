package faults

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/internal/testkit/testdb"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/pipeline"
	"github.com/penstock/penstock/shared/pipeline/collect"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/source/event"
	"github.com/penstock/penstock/shared/source/route"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/connect"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// turnTimeout is how long a turn may wait for a lock before the test gives up on it.
const turnTimeout = 30 * time.Second

// world is one table, with a state store of its own, and what AWS would do for it: deliver an event
// until it is acknowledged, run the drains that are started, and fire the restart timer. Its clock
// jumps over every wait.
type world struct {
	*testing.T
	rig     *rig.Rig
	admin   *warehouse.Warehouse
	table   string
	config  config.Config
	state   store.Store
	queue   *pending.Queue
	journal *journal.Journal
	skipped atomic.Int64
	// disk is the loaders'.
	disk int64

	// successorFault strikes the worker that takes over from a dead one.
	successorFault Fault
	unacknowledged []event.Message
	executions     []drain.Turn
	workers        []*worker
}

func newWorld(t *testing.T, r *rig.Rig, admin *warehouse.Warehouse, name string) *world {
	state, err := store.Open(r.State.URL(name), r.Cloud)
	require.NoError(t, err)
	return &world{T: t, rig: r, admin: admin, table: r.Schema + "." + name, state: state, queue: pending.New(state), journal: journal.New(state)}
}

func (w *world) configure(settings string) {
	parsed, err := config.Parse(fmt.Appendf(nil, "name: test\ntables:\n  %s: {files: '**', %s}\n", w.table, settings), os.LookupEnv)
	require.NoError(w, err)
	w.config = *parsed
	w.config.Source, w.config.Warehouse = w.rig.Dir, w.rig.Settings
}

func (w *world) now() time.Time { return time.Now().Add(time.Duration(w.skipped.Load())) }

// rows runs SQL in which $ stands for the table, without its route.
func (w *world) rows(sql string) []string {
	rows, err := w.admin.Session.Query(context.Background(), strings.ReplaceAll(sql, "$", strings.TrimSuffix(w.table, "_"+config.RoutePlaceholder)))
	require.NoError(w, err, sql)
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return lines
}

// worker is one process that collects and drains.
type worker struct {
	*Process
	ctx       context.Context
	world     *world
	collector *collect.Collector
	drainer   *drain.Drainer
}

type session struct {
	*warehouse.Warehouse
	loader load.Loader
}

func (s *session) Load(ctx context.Context, t config.Table, inputs []pending.Input, report func(load.Progress)) (journal.Batch, error) {
	s.loader.Progress = report
	return s.loader.Load(ctx, t, inputs)
}

func (w *world) newWorker(fault Fault) *worker {
	k := &worker{world: w}
	k.Process, k.ctx = NewProcess(w.Context(), fault)
	settings, state, log := w.config, k.Store(w.state), slog.New(slog.NewTextHandler(w.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	settings.Warehouse.URL = k.Warehouse(w, settings.Warehouse.URL)
	k.drainer = &drain.Drainer{
		Config: &settings, Queue: pending.New(state), Journal: journal.New(state), Starter: k, Pace: pipeline.LambdaPace(0), Now: w.now, Log: log,
		Connect: func(ctx context.Context, label string) (drain.Session, error) {
			opened, err := connect.Open(ctx, settings.Warehouse, connect.Options{Cloud: w.rig.Cloud, State: state, Label: label})
			return &session{opened, load.Loader{Warehouse: opened, Files: k.Files(w.rig.Files), Journal: journal.New(state), Disk: w.disk}}, err
		},
	}
	k.collector = &collect.Collector{
		Router: route.Router{Config: &settings, State: w.state.URL("")},
		Files:  w.rig.Files, Queue: k.drainer.Queue, Drains: k.drainer, Now: w.now, Log: log,
	}
	w.workers = append(w.workers, k)
	return k
}

func (k *worker) Start(_ context.Context, first drain.Turn) error {
	return k.Do("start drain", func() error {
		k.world.executions = append(k.world.executions, first)
		return nil
	})
}

// deliver sees an event through, to the point where nothing more would happen. Its first worker
// meets the fault, and is returned.
func (w *world) deliver(message event.Message, fault Fault) *worker {
	first := w.newWorker(fault)
	w.unacknowledged = append(w.unacknowledged, message)
	for k, rounds := first, 0; ; rounds++ {
		require.Less(w, rounds, 20, "the work never ends")
		if k.Dead() {
			k = w.newWorker(w.successorFault)
			w.successorFault = Fault{}
		}
		switch {
		case len(w.unacknowledged) > 0:
			k.collect()
		case len(w.executions) > 0:
			k.takeTurn()
		case !w.restart(k):
			return first
		}
	}
}

func (k *worker) collect() {
	failures := k.collector.Collect(k.ctx, k.world.unacknowledged)
	if errors.Join(failures...) == nil && k.Do("acknowledge", func() error { return nil }) == nil {
		k.world.unacknowledged = nil
	}
}

// takeTurn repeats a turn that fails or hangs, as the state machine does. A kill ends the execution
// too, which leaves the table to the timer.
func (k *worker) takeTurn() {
	w := k.world
	turn := w.executions[0]
	w.executions = w.executions[1:]
	ctx, cancel := context.WithCancel(k.ctx)
	defer time.AfterFunc(turnTimeout, cancel).Stop()
	next, err := k.drainer.Take(ctx, turn)
	switch {
	case k.Dead() && k.fault.Kind == Kill:
	case k.Dead():
		w.executions = append(w.executions, turn)
	case err != nil:
		require.NoError(w, ctx.Err(), "the table is jammed")
		w.executions = append(w.executions, turn)
	case next.More:
		w.skipped.Add(int64(next.Wait))
		w.executions = append(w.executions, next)
	}
}

// restart is the timer, once any lease has run out. It says whether there was work.
func (w *world) restart(k *worker) bool {
	w.skipped.Add(int64(k.drainer.Pace.Lease))
	tables, err := w.queue.Tables(w.Context())
	require.NoError(w, err)
	for _, table := range tables {
		require.NoError(w, k.drainer.Wake(k.ctx, table))
	}
	return len(tables) > 0
}
