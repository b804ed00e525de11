package drain

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/delay"
)

// Share is a worker's payload. Like a Turn, it holds no record's values.
type Share struct {
	Format int    `json:"format"`
	Table  string `json:"table"`
	Token  string `json:"token"`
	// Task is a folder of the state store.
	Task string `json:"task"`
}

// StageShare does the task in a folder.
type StageShare func(ctx context.Context, table config.Table, task string) error

var (
	errWorkerFailed = errors.New("the worker failed: its log says why")
	errGivenUp      = errors.New("the batch was given up, or the table was paused")
)

// Work does a share's task within ctx's deadline, and meanwhile keeps its drain's lease. It does nothing once the
// drain has no use for it. After an error, the same Share may be given again.
func (d *Drainer) Work(ctx context.Context, share Share, stage StageShare) error {
	if share.Format != Format {
		return fmt.Errorf("this is not a worker's payload of format %d; its drain's next turn sets the task again", Format)
	}
	table, known := d.Config.Table(share.Table)
	if !known {
		return nil
	}
	err := d.keepLease(ctx, share)
	if err == nil {
		err = d.whileWanted(ctx, share, func(ctx context.Context) error { return stage(ctx, table, share.Task) })
	}
	switch {
	case errors.Is(err, errGivenUp): // the drain may have tidied up before this worker's last write
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		_ = d.Queue.Discard(ctx, share.Task) // failing that, the table's next commit does
	case err != nil && !errors.Is(err, errLeaseLost):
		d.Log.ErrorContext(ctx, "a worker failed", "table", share.Table, "task", share.Task, "error", config.Redact(err.Error()))
		return errWorkerFailed
	}
	return nil
}

// whileWanted stops do when time is nearly up, or when keepLease finds the share unwanted.
func (d *Drainer) whileWanted(parent context.Context, share Share, do func(context.Context) error) error {
	ctx, cancel := context.WithCancel(parent)
	var running sync.WaitGroup
	running.Go(func() {
		for delay.Sleep(ctx, delay.Jitter(d.Pace.Lease/4)) {
			// Any other failure risks only some wasted work.
			if err := d.keepLease(ctx, share); isUnwanted(err) {
				cancel()
			}
		}
	})
	early, stopTimer := endEarly(ctx)
	defer stopTimer()
	err := do(early)
	cancel()
	running.Wait()
	if verdict := d.keepLease(parent, share); isUnwanted(verdict) {
		return verdict
	}
	return err
}

func isUnwanted(err error) bool { return errors.Is(err, errGivenUp) || errors.Is(err, errLeaseLost) }

// keepLease renews the lease only once a third of it has passed, so that of many workers few write.
func (d *Drainer) keepLease(ctx context.Context, share Share) error {
	_, err := d.Queue.Update(ctx, share.Table, func(s *pending.State) error {
		switch {
		case s.Fanout == nil || s.Fanout.Folder == "" || !strings.HasPrefix(share.Task, s.Fanout.Folder) || !s.Paused.IsZero():
			return errGivenUp
		case s.Token != share.Token:
			return errLeaseLost
		case s.Expires.Sub(d.Now()) < d.Pace.Lease*2/3:
			renew(s, d.Now(), d.Pace.Lease)
		}
		return nil
	})
	return err
}
