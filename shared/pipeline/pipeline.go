// Package pipeline wires the collector, the drains and the timers from a config, so that the
// Lambdas, `penstock run` and the demo are thin drivers of the same code.
//
// In the cloud, the collector function calls Collect, merge calls Turn, and upkeep calls Restart,
// Sweep and Upkeep. On one machine, NewLocal gives a Pipeline whose drains are goroutines.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/pipeline/collect"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/event"
	"github.com/penstock/penstock/shared/source/route"
	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/sys/cloud"
	"github.com/penstock/penstock/shared/sys/parallel"
	"github.com/penstock/penstock/shared/sys/scratch"
)

// Options all have defaults.
type Options struct {
	// Starter is nil for a process that only leaves work for others.
	Starter drain.Starter
	Pace    drain.Pace
	Cloud   *cloud.Clients
	// State takes the place of Config.State.
	State store.Store
	Log   *slog.Logger
	Now   func() time.Time
	// Trace is given each SQL statement before it runs.
	Trace func(sql string)
}

// lambdaDisk is the most that a function can have, and what the stack gives merge.
const lambdaDisk = 10 << 30

// LambdaPace is for a function with so many bytes of memory, under Step Functions.
func LambdaPace(memory int64) drain.Pace {
	return drain.Pace{
		Lease: 2 * time.Minute, Poll: 20 * time.Second, FirstRetry: 2 * time.Second, LastRetry: 5 * time.Minute,
		MaxTurns: 300, Memory: memory, Disk: min(lambdaDisk, cmp.Or(scratch.Limit(), lambdaDisk)),
	}
}

// Pipeline is safe for concurrent use.
type Pipeline struct {
	Config  *config.Config
	Cloud   *cloud.Clients
	State   store.Store
	Files   *source.Files
	Queue   *pending.Queue
	Journal *journal.Journal
	Router  route.Router
	Log     *slog.Logger

	now       func() time.Time
	trace     func(string)
	collector *collect.Collector
	drainer   *drain.Drainer
	begun     atomic.Bool
	// settle, if not zero, is the quiet that a watched local file needs before it is read.
	settle atomic.Int64
}

// New connects to nothing.
func New(cfg *config.Config, o Options) (*Pipeline, error) {
	p := &Pipeline{
		Config: cfg, Cloud: cmp.Or(o.Cloud, cloud.New()), State: o.State,
		Log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), now: o.Now, trace: o.Trace,
	}
	if p.now == nil {
		p.now = time.Now
	}
	if p.State == nil {
		var err error
		if p.State, err = store.Open(cfg.State, p.Cloud); err != nil {
			return nil, err
		}
	}
	p.Files, p.Queue, p.Journal = source.NewFiles(p.Cloud), pending.New(p.State), journal.New(p.State)
	p.Router = route.Router{Config: cfg, State: state.Root(p.State.URL(""))}
	p.drainer = &drain.Drainer{
		Config: cfg, Queue: p.Queue, Journal: p.Journal, Starter: o.Starter, Pace: cmp.Or(o.Pace, LambdaPace(0)), Now: p.now, Log: p.Log,
		Connect: func(ctx context.Context, label string) (drain.Session, error) { return p.connect(ctx, label) },
	}
	p.collector = &collect.Collector{Router: p.Router, Files: p.Files, Queue: p.Queue, Drains: p.drainer, Now: p.now, Log: p.Log}
	return p, nil
}

// Response names the messages of an SQS batch that must be delivered again, as Lambda expects.
type Response struct {
	Failures []Failure `json:"batchItemFailures"`
}

// Failure is one such message.
type Failure struct {
	ID string `json:"itemIdentifier"`
}

// Collect queues the files that an event announces. It fails only for an event that came through no queue.
func (p *Pipeline) Collect(ctx context.Context, payload []byte) (Response, error) {
	messages := event.Parse(payload)
	response := Response{Failures: []Failure{}}
	for i, err := range p.CollectMessages(ctx, messages) {
		if err == nil {
			continue
		}
		if messages[i].ID == "" {
			return response, err
		}
		response.Failures = append(response.Failures, Failure{messages[i].ID})
	}
	return response, nil
}

// CollectMessages returns nil for each message that may be acknowledged.
func (p *Pipeline) CollectMessages(ctx context.Context, messages []event.Message) []error {
	p.begin(ctx)
	failures := p.collector.Collect(ctx, messages)
	for i, err := range failures {
		if err != nil && ctx.Err() == nil {
			p.Log.ErrorContext(ctx, "an event was not queued", "message", messages[i].ID, "error", err)
		}
	}
	return failures
}

// begin marks the first deployment. If it fails, the next call tries again.
func (p *Pipeline) begin(ctx context.Context) {
	if !p.begun.Load() {
		_, err := p.Queue.Begin(ctx, p.now())
		p.begun.Store(err == nil)
	}
}

// Turn takes one turn of a table's drain.
func (p *Pipeline) Turn(ctx context.Context, in drain.Turn) (drain.Turn, error) {
	return p.drainer.Take(ctx, in)
}

// Restart starts a drain for each table that has pending work and none alive.
func (p *Pipeline) Restart(ctx context.Context) error { return p.eachPending(ctx, p.drainer.Wake) }

func (p *Pipeline) eachPending(ctx context.Context, do func(context.Context, string) error) error {
	p.begin(ctx)
	tables, err := p.Queue.Ready(ctx, p.now())
	tables = slices.DeleteFunc(tables, func(table string) bool {
		_, ours := p.Config.Table(table)
		return !ours
	})
	failures := parallel.Each(16, tables, func(_ int, table string) error { return do(ctx, table) })
	return errors.Join(err, errors.Join(failures...))
}
