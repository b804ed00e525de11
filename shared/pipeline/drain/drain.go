// Package drain loads one table's pending work, a batch each turn, under a lease. See docs/internals/drain.md.
package drain

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// Format is the version of Turn.
const Format = 1

// Turn is a drain's payload. What one turn returns is, after its wait, the next one's input.
// It holds pointers and counts, never a record's values or an error's text.
type Turn struct {
	Format int    `json:"format"`
	Table  string `json:"table"`
	// Token is the lease's. It is new for each drain, and fit for an execution's name.
	Token string `json:"token"`
	Count int    `json:"turn"`

	// More asks for another turn after WaitSeconds.
	More        bool `json:"more"`
	WaitSeconds int  `json:"wait_seconds"`
	// Wait is WaitSeconds before it was rounded up.
	Wait time.Duration `json:"-"`
	// Failed says that this turn's batch didn't load. The log and `penstock status` say why.
	Failed bool `json:"failed"`
	// Stalled says that its input can't be loaded within the limits, and is tried again only after hours.
	Stalled bool `json:"stalled,omitempty"`
	// Alerts counts those that came without a commit, such as for a set that never completes.
	Alerts int `json:"-"`
	// Loaded is present only if this turn committed a batch.
	Loaded *Loaded `json:"loaded,omitempty"`
	// Shares are present only if each is to be given to Work, in place of the wait.
	Shares []Share `json:"shares,omitempty"`
}

// Loaded sums up a committed batch, and any before it whose turns died too soon to.
type Loaded struct {
	Table string `json:"table"`
	Batch string `json:"batch"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
	journal.Counts
	FilesSetAside int `json:"files_set_aside"`
	Alerts        int `json:"alerts"`
	// Doubtful says that one of the alerts means that the table may be wrong.
	Doubtful bool `json:"doubtful,omitempty"`
	// Seconds is how long the batch took, and LagSeconds how long its oldest file waited for the commit.
	Seconds    float64 `json:"seconds"`
	LagSeconds float64 `json:"lag_seconds"`
}

// Starter has turns taken, beginning with the given one, until one says there is no More.
// It returns without waiting for them.
type Starter interface {
	Start(ctx context.Context, first Turn) error
}

// Session is a connection to the warehouse.
type Session interface {
	// Load calls report, from any goroutine, as it goes.
	Load(ctx context.Context, t config.Table, inputs []pending.Input, report func(load.Progress)) (journal.Batch, error)
	Busy(ctx context.Context) (bool, error)
	EndSession(ctx context.Context, label string) error
	Close(ctx context.Context) error
}

// Pace suits a drain to where it runs.
type Pace struct {
	// Lease is how long a silent drain is presumed alive.
	Lease time.Duration
	// Poll is the wait before `busy` or `max_loads` is looked at again.
	Poll time.Duration
	// A failure is retried after FirstRetry, doubling up to LastRetry.
	FirstRetry, LastRetry time.Duration
	// MaxTurns, if not zero, is when a drain hands over to a new one.
	MaxTurns int
	// Memory, if not zero, says that a process takes one turn at a time and has that many bytes,
	// so that its death while it reads a lone file counts against the file.
	Memory int64
	// Disk, if not zero, is how many bytes a batch may stage. Larger files load in slices.
	Disk int64
	// Readers, if not zero, is how many of this process's tables may read files at once.
	Readers int
	// Workers, if more than one, is how many a backlog may fan out to. Each is given up to about ShareBytes of its files.
	Workers    int
	ShareBytes int64
}

// Drainer needs all of its exported fields but Starter, without which nothing is started.
type Drainer struct {
	Config  *config.Config
	Queue   *pending.Queue
	Journal *journal.Journal
	Connect func(ctx context.Context, label string) (Session, error)
	Starter Starter
	Pace    Pace
	Now     func() time.Time
	Log     *slog.Logger

	// Damages counts the manifests that were found damaged, whose files must be queued again.
	Damages atomic.Int64

	gate gate
}
