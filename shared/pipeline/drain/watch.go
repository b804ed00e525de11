package drain

import (
	"context"
	"errors"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/pending"
)

const (
	watchEvery = 50 * time.Millisecond
	// excessiveMemory is twice what any load should need. A shared process that dies with less in
	// use was killed for some other reason than its file.
	excessiveMemory = 512 << 20
	// gateTimeout is how long a table that waits on the warehouse or the network keeps others from reading.
	gateTimeout  = time.Second
	stallTimeout = 10 * time.Minute
)

var (
	errOutOfTime   = errors.New("the batch ran out of time; the next one takes less")
	errStalled     = errors.New("no byte of the files arrived for ten minutes")
	errOutOfMemory = errors.New("the batch ran out of memory; the next one takes less")
)

// gate bounds the memory and connections of a process that drains many tables.
type gate struct {
	once   sync.Once
	places chan struct{}
}

// watch runs beside an attempt. It keeps the leases, stops the load before time or memory run
// out, and tells whether a lone file is to blame.
type watch struct {
	d         *Drainer
	turn      Turn
	cancel    context.CancelCauseFunc
	stopTimer context.CancelFunc
	stopped   chan struct{}
	running   sync.WaitGroup

	mu         sync.Mutex
	slot       *pending.Slot
	inGate     bool
	isolated   bool
	began      time.Time
	activity   load.Progress
	progressed time.Time
	// records is the most that any pass has read.
	records int64
}

func startWatch(ctx context.Context, d *Drainer, t Turn, leaseExpires time.Time) (context.Context, *watch) {
	w := &watch{d: d, turn: t, stopped: make(chan struct{})}
	background := context.WithoutCancel(ctx)
	ctx, w.stopTimer = endEarly(ctx)
	ctx, w.cancel = context.WithCancelCause(ctx)
	w.running.Go(func() { w.run(background, leaseExpires) })
	return ctx, w
}

// endEarly leaves some of ctx's time for rolling back and writing down what happened.
func endEarly(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, deadline.Add(-min(time.Until(deadline)/4, 30*time.Second)))
}

// admit waits for the process's gate, and takes one of `max_loads`.
func (w *watch) admit(ctx context.Context) error {
	d := w.d
	if d.Pace.Readers > 0 {
		d.gate.once.Do(func() { d.gate.places = make(chan struct{}, d.Pace.Readers) })
		select {
		case d.gate.places <- struct{}{}:
			w.locked(func() { w.inGate, w.progressed = true, time.Now() })
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if d.Config.Warehouse.MaxLoads <= 0 {
		return nil
	}
	slot, err := d.Queue.TakeSlot(ctx, d.Config.Warehouse.MaxLoads, pending.Lease{Token: w.turn.Token, Expires: d.Now().Add(d.Pace.Lease)}, d.Now())
	if err == nil && slot == nil {
		return errNoSlot
	}
	w.locked(func() { w.slot = slot })
	return err
}

func (w *watch) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

// begin marks the start of the load. A file is isolated if failures have shrunk its batch to it alone.
func (w *watch) begin(isolated bool) {
	w.locked(func() { w.began, w.isolated = time.Now(), isolated })
}

func (w *watch) report(a load.Progress) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if a != w.activity {
		w.progressed = time.Now()
	}
	w.records = max(w.records, a.Records)
	w.activity = a
}

func (w *watch) run(ctx context.Context, expires time.Time) {
	d := w.d
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	renewAt, blamed := expires.Add(-d.Pace.Lease*2/3), false
	for {
		select {
		case <-w.stopped:
			return
		case <-ticker.C:
		}
		blame, slot := w.inspect()
		if blame == blamed && d.Now().Before(renewAt) {
			continue
		}
		call, cancel := context.WithTimeout(ctx, d.Pace.Lease)
		state, err := d.updateHeld(call, w.turn, func(s *pending.State) {
			renew(s, d.Now(), d.Pace.Lease)
			if s.Attempt != nil {
				s.Attempt.Blame = blame
			}
		})
		if err == nil && slot != nil {
			_, err = slot.HoldUntil(call, state.Expires)
		}
		cancel()
		if errors.Is(err, errLeaseLost) {
			w.cancel(errLeaseLost)
			return
		}
		// Any other failure risks only some wasted work.
		renewAt, blamed = d.Now().Add(d.Pace.Lease/3), blame
	}
}

// inspect stops a load that has stalled or is short of memory, and says whether a crash now would be the file's fault.
func (w *watch) inspect() (blame bool, slot *pending.Slot) {
	used, limit := memoryInUse(), w.d.Pace.Memory
	w.mu.Lock()
	defer w.mu.Unlock()
	quiet := time.Since(w.progressed)
	if quiet > gateTimeout {
		w.leaveGate()
	}
	if w.activity.Reading && limit > 0 && used > limit/10*9 {
		w.cancel(errOutOfMemory)
	}
	allRead := w.activity.Files > 0 && w.activity.Files >= w.activity.TotalFiles // and an early write has yet to end
	if w.activity.Reading && !allRead && quiet > stallTimeout {
		w.cancel(errStalled)
	}
	return w.isolated && w.activity.Reading && (limit > 0 || used > excessiveMemory), w.slot
}

func (w *watch) leaveGate() {
	if w.inGate {
		w.inGate = false
		<-w.d.gate.places
	}
}

// memoryInUse is what live and recent objects take.
func memoryInUse() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// explain replaces the error of a load that the watch stopped.
func (w *watch) explain(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	if err != nil && errors.Is(cause, context.DeadlineExceeded) {
		return errOutOfTime
	}
	if err != nil && (errors.Is(cause, errStalled) || errors.Is(cause, errOutOfMemory) || errors.Is(cause, errLeaseLost)) {
		return cause
	}
	return err
}

// usage says how many records the batch read, and whether twice as many would still have left it time to spare.
func (w *watch) usage(ctx context.Context) (records int64, quick bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	deadline, limited := ctx.Deadline()
	return w.records, !limited || 3*time.Since(w.began) < time.Until(deadline)
}

// stop frees what admit took, and says whether another table wants the slot.
func (w *watch) stop(ctx context.Context) (slotWanted bool) {
	close(w.stopped)
	w.running.Wait()
	w.cancel(nil)
	w.stopTimer()
	w.leaveGate()
	if w.slot == nil {
		return false
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	wanted, _ := w.slot.HoldUntil(ctx, time.Time{}) // if this fails, the slot expires
	return wanted
}
