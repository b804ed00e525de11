package pipeline

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/sys/delay"
	"github.com/penstock/penstock/shared/sys/scratch"
)

// Local is a Pipeline whose drains are goroutines. Feed it with Collect, Watch or ReadQueue.
type Local struct {
	*Pipeline
	// OnTurn, if set before any work is queued, is given each turn's result, from any goroutine.
	OnTurn func(drain.Turn)

	life   context.Context
	stop   context.CancelFunc
	mu     sync.Mutex
	drains int
	idle   *sync.Cond
	// asleep ends the sleep of each table's latest drain, for when a new one replaces it.
	asleep map[string]context.CancelFunc
	// listingTrouble is a string: why the last look at the source missed some of it.
	listingTrouble atomic.Value
}

// LocalPace lets another process take over within seconds.
func LocalPace() drain.Pace {
	return drain.Pace{
		Lease: 4 * time.Second, Poll: time.Second, FirstRetry: 500 * time.Millisecond, LastRetry: 15 * time.Second,
		Readers: max(runtime.GOMAXPROCS(0), 2), Disk: scratch.Limit(),
	}
}

// NewLocal returns a pipeline whose drains last until ctx ends or Close is called.
func NewLocal(ctx context.Context, cfg *config.Config, o Options) (*Local, error) {
	l := &Local{asleep: map[string]context.CancelFunc{}}
	l.idle = sync.NewCond(&l.mu)
	o.Starter, o.Pace = l, cmp.Or(o.Pace, LocalPace())
	var err error
	if l.Pipeline, err = New(cfg, o); err != nil {
		return nil, err
	}
	l.life, l.stop = context.WithCancel(ctx)
	return l, nil
}

// Start implements drain.Starter.
func (l *Local) Start(_ context.Context, first drain.Turn) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.life.Err(); err != nil {
		return err
	}
	if wake := l.asleep[first.Table]; wake != nil {
		wake()
	}
	current, wake := context.WithCancel(l.life)
	l.asleep[first.Table] = wake
	l.drains++
	go func() {
		l.drain(current, first)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.drains--
		l.idle.Broadcast()
	}()
	return nil
}

// drain does what the state machine does in the cloud.
func (l *Local) drain(current context.Context, turn drain.Turn) {
	for {
		next, err := l.Turn(l.life, turn)
		if l.OnTurn != nil && (err == nil || next.Loaded != nil) {
			l.OnTurn(next)
		}
		if err == nil && !next.More {
			return
		}
		if err != nil && l.life.Err() == nil {
			l.Log.Error("the drain stopped, and the timer will start it again", "table", turn.Table, "error", err)
		}
		if err != nil || !delay.Sleep(current, next.Wait) {
			_ = l.drainer.Abandon(l.life, turn) // if this fails, the lease expires
			return
		}
		turn = next
	}
}

// Wait returns once this process has no drain. A failing table's drain never ends by itself.
func (l *Local) Wait() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.drains > 0 {
		l.idle.Wait()
	}
}

// Close rolls back the batches in flight, and frees their leases. Their files stay queued.
func (l *Local) Close() {
	l.stop()
	l.Wait()
}

// TimerPeriod is how often Tend looks at the state store with this URL.
func TimerPeriod(state string) time.Duration {
	if source.IsS3(state) {
		return 3 * time.Second // each look is billed
	}
	return 400 * time.Millisecond
}

// Tend is the restart timer. It first ends any wait that an earlier process left behind.
func (l *Local) Tend(ctx context.Context) {
	period := TimerPeriod(l.Router.State)
	failures := throttledLog{log: l.Log, what: "couldn't look for waiting files"}
	for wake := l.drainer.Hurry; ; wake = l.drainer.Wake {
		failures.report(ctx, l.eachPending(ctx, wake))
		if !delay.Sleep(ctx, period) {
			return
		}
	}
}

// Daily calls work now, and once a day until ctx ends. After a failure it tries again in an hour.
func (l *Local) Daily(ctx context.Context, what string, work func(context.Context) error) {
	for {
		pause := 24 * time.Hour
		if err := work(ctx); err != nil && ctx.Err() == nil {
			l.Log.ErrorContext(ctx, what+" failed", "error", err)
			pause = time.Hour
		}
		if !delay.Sleep(ctx, pause) {
			return
		}
	}
}
