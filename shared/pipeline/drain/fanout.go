package drain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

const (
	// leastShares is how many times ShareBytes a backlog must have, to be worth the further turns.
	leastShares = 2
	// maxRounds is more than a batch needs, unless its table or its files keep changing.
	maxRounds = 24
	// maxRepeats is how often the same tasks are set again, when no worker has done any.
	maxRepeats = 2
)

// TurnsPerWorker is how much of Pace.MaxTurns a worker uses up, since it adds to the execution's history too.
const TurnsPerWorker = 2

// SharingSession is a Session whose batches can fan out.
type SharingSession interface {
	LoadShared(ctx context.Context, t config.Table, inputs []pending.Input, fanout load.Fanout, report func(load.Progress)) (journal.Batch, error)
}

// take gives the turn's work: that of the batch which is fanning out, or of a new one if the backlog is worth it, or else an ordinary batch.
func (t *turn) take(ctx context.Context) (pending.Work, error) {
	h, limit := &t.machine.state.History, t.limit(ctx)
	mayShare := t.drainer.Pace.Workers > 1 && load.MayShare(t.table) && h.Unshared == 0 && h.MinFiles == 0
	if h.Fanout != nil && mayShare && h.Fanout.Files <= limit.Files {
		return t.takeFiles(ctx, limit, h.Fanout.Files)
	}
	t.endFanout(ctx)
	work, err := t.drainer.Queue.Take(ctx, t.out.Table, limit)
	if err != nil || !mayShare || len(work.Inputs) == limit.Files || !work.More && !t.isWorthSharing(work.Inputs) {
		return work, err
	}
	backlog, err := t.takeBacklog(ctx, limit)
	if err != nil {
		return work, err
	}
	if t.isWorthSharing(backlog.Inputs) {
		h.Fanout = &pending.Fanout{ID: pending.NewToken(), Files: len(backlog.Inputs)}
		work, backlog = backlog, work
	}
	work.Damaged = slices.Concat(work.Damaged, backlog.Damaged)
	return work, nil
}

// takeBacklog takes as much as the workers can, up to the first input that they can't.
func (t *turn) takeBacklog(ctx context.Context, limit pending.Limit) (pending.Work, error) {
	pace := t.drainer.Pace
	limit.Bytes = int64(pace.Workers) * pace.ShareBytes
	backlog, err := t.drainer.Queue.Take(ctx, t.out.Table, limit)
	first := slices.IndexFunc(backlog.Inputs, func(w pending.Waiting) bool { return !load.MayShareInput(w.Input, pace.Disk) })
	switch {
	case err != nil || first < 0:
		return backlog, err
	case !t.isWorthSharing(backlog.Inputs[:first]):
		return pending.Work{Damaged: backlog.Damaged}, nil
	}
	work, err := t.takeFiles(ctx, limit, first)
	work.Damaged = slices.Concat(work.Damaged, backlog.Damaged)
	return work, err
}

func (t *turn) takeFiles(ctx context.Context, limit pending.Limit, files int) (pending.Work, error) {
	limit.Files, limit.Bytes = files, math.MaxInt64
	return t.drainer.Queue.Take(ctx, t.out.Table, limit)
}

func (t *turn) isWorthSharing(inputs []pending.Waiting) bool {
	size := int64(0)
	for _, input := range inputs {
		size += input.Size
	}
	return len(inputs) > 1 && size >= leastShares*t.drainer.Pace.ShareBytes
}

// loadWork is the session's Load, or for a batch that fans out its LoadShared.
func (t *turn) loadWork(ctx context.Context, session Session, inputs []pending.Input, report func(load.Progress)) (journal.Batch, error) {
	f, pace := t.machine.state.Fanout, t.drainer.Pace
	if f == nil {
		return session.Load(ctx, t.table, inputs, report)
	}
	sharing, ok := session.(SharingSession)
	if !ok {
		return journal.Batch{}, load.ErrUnshared
	}
	fanout := load.Fanout{ID: f.ID, Workers: pace.Workers, ShareBytes: pace.ShareBytes, Changes: f.Changes, Alerts: f.Alerts}
	return sharing.LoadShared(ctx, t.table, inputs, fanout, report)
}

// afterSharing leaves loading, if the load has left off for workers or for ordinary batches. Otherwise it says false.
func (t *turn) afterSharing(ctx context.Context, err error) (_ step, leftOff bool) {
	h := &t.machine.state.History
	awaited, awaits := errors.AsType[*load.AwaitError](err)
	switch {
	case err == nil:
		t.endFanout(ctx)
		h.Unshared = max(h.Unshared-len(t.outcome.work.Inputs), 0)
		if !t.outcome.work.More {
			h.Unshared = 0
		}
		return step{}, false
	case awaits:
		err = t.askWorkers(ctx, awaited)
	case !errors.Is(err, load.ErrUnshared):
		return step{}, false
	}
	if err != nil {
		t.log.WarnContext(ctx, "the backlog goes on in ordinary batches", "files", h.Fanout.Files, "reason", config.Redact(err.Error()))
		h.Unshared = h.Fanout.Files
		t.endFanout(ctx)
		t.reportLeftOff(ctx)
	}
	h.Attempt, t.machine.hurryNext = nil, true
	return waitFor(pending.Retry, 0), true
}

// reportLeftOff logs what the load has changed or noticed on its way, since the next may not see it again.
func (t *turn) reportLeftOff(ctx context.Context) {
	t.logAlerts(ctx, t.outcome.batch)
	for _, change := range t.outcome.batch.Changes {
		t.log.InfoContext(ctx, "table changed", "change", change)
	}
}

// askWorkers has the turn's result list the tasks. It fails if they seem to lead nowhere.
func (t *turn) askWorkers(ctx context.Context, awaited *load.AwaitError) error {
	h := &t.machine.state.History
	f := *h.Fanout
	f.Folder, f.Changes, f.Alerts = awaited.Folder, t.outcome.batch.Changes, t.outcome.batch.Alerts
	h.Fanout = &f
	if most := t.drainer.Pace.MaxTurns; most > 0 && t.out.Count+TurnsPerWorker*len(awaited.Tasks) >= most {
		t.out.Count = most // so that the drain hands over, and the next one asks
		return nil
	}
	asked := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(awaited.Tasks, " "))))
	if asked == f.Asked {
		f.Repeats++
	} else {
		f.Asked, f.Repeats = asked, 0
	}
	f.Rounds++
	switch {
	case f.Repeats > maxRepeats:
		return errors.New("its workers keep failing")
	case f.Rounds > maxRounds:
		return errors.New("the table or its files keep changing while the workers read")
	}
	for _, task := range awaited.Tasks {
		t.out.Shares = append(t.out.Shares, Share{Format: Format, Table: t.out.Table, Token: t.out.Token, Task: task})
	}
	t.log.InfoContext(ctx, "the backlog fans out", "files", f.Files, "workers", len(awaited.Tasks), "round", f.Rounds)
	return nil
}

// endFanout forgets the batch that was fanning out, if any, and removes what was staged for it.
func (t *turn) endFanout(ctx context.Context) {
	h := &t.machine.state.History
	if h.Fanout == nil {
		return
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if err := t.drainer.Queue.Discard(ctx, h.Fanout.Folder); err != nil {
		t.log.WarnContext(ctx, "staged objects stay until the table's next commit", "error", err)
	}
	h.Fanout = nil
}
