// Package journal keeps, in the state store, what each batch did and what it set aside.
package journal

import (
	"slices"
	"time"

	"github.com/penstock/penstock/shared/state/pending"
)

// Batch is the record of one attempt to load some files into one table. It holds no record's values.
type Batch struct {
	Format   int           `json:"format"`
	ID       string        `json:"id"` // sorts by the time it started
	Table    string        `json:"table"`
	Started  time.Time     `json:"started"`
	Finished time.Time     `json:"finished,omitzero"`
	Outcome  Outcome       `json:"outcome"`
	Error    string        `json:"error,omitempty"`
	Counts   Counts        `json:"counts"`
	Files    []FileOutcome `json:"files"`
	// Ledger identifies the ledger that records the batch, as its Number-th. One state store may
	// serve tables of the same name in several databases.
	Ledger string `json:"ledger,omitempty"`
	Number int64  `json:"number,omitempty"`
	// Resolved names earlier rejects that this batch loaded from the file itself.
	Resolved []Resolution `json:"resolved,omitempty"`
	// Retried names the earlier batches whose rejects this one retried, and so closed.
	Retried []string `json:"retried,omitempty"`
	// Orphans counts the rejects that refer to a row which their parent table lacks.
	Orphans int64 `json:"orphans,omitempty"`
	// LeftRows says whether the table had rows afterwards. It is nil where the counts tell.
	LeftRows *bool `json:"left_rows,omitempty"`
	// Reopens holds the sets of rejects that it closed or lessened, as they were, in case a restore undoes it.
	Reopens []RejectSet `json:"reopens,omitempty"`
	// Changes are the changes to the table's definition, in words.
	Changes []string `json:"changes,omitempty"`
	// Alerts are things that a person should hear of, besides rejects.
	Alerts []string `json:"alerts,omitempty"`
	// Harmless are those of the alerts that leave the table right, such as for a restore that has been mended.
	Harmless []string `json:"-"`
	// Warnings are about the table's settings. They raise no alarm, and hold until a batch lacks them.
	Warnings []string `json:"warnings,omitempty"`
	Steps    []Step   `json:"steps,omitempty"`
	// Others are the batches that the same load made of a snapshot's other sets. They are stored by themselves.
	Others []Batch `json:"-"`
	// Left is what the next batch must load: the rest of a file that is too large for one, and the files behind it.
	Left []pending.Input `json:"-"`
}

// Doubtful says that an alert has given reason to think that the table is wrong.
func (b Batch) Doubtful() bool {
	return slices.ContainsFunc(b.Alerts, func(alert string) bool { return !slices.Contains(b.Harmless, alert) })
}

// AllLeft is Left, with that of the Others.
func (b Batch) AllLeft() (left []pending.Input) {
	for _, batch := range b.All() {
		left = append(left, batch.Left...)
	}
	return left
}

// Outcome is how a batch ended.
type Outcome string

// The outcomes.
const (
	Committed Outcome = "committed"
	Failed    Outcome = "failed"    // rolled back, or of unknown fate; safe to load again
	Unchanged Outcome = "unchanged" // every file was loaded before; such a batch is not stored
)

// Counts accounts for every record: Read is the sum of the next four.
type Counts struct {
	Read       int64 `json:"read"`
	Applied    int64 `json:"applied"`
	Superseded int64 `json:"superseded"`
	Filtered   int64 `json:"filtered"`
	Rejected   int64 `json:"rejected"`
	// Markers counts values and not records: those, such as NA, that were read as NULL.
	Markers int64 `json:"markers,omitempty"`
	// Rescued counts values too: those that didn't fit their columns, and were kept beside them.
	Rescued int64 `json:"rescued,omitempty"`
	// Unchanged counts those of the superseded whose row was already as a snapshot says.
	Unchanged int64 `json:"unchanged,omitempty"`
	// Removed counts rows and not records: those that a floor has deleted or flagged.
	Removed int64 `json:"removed,omitempty"`
}

// Add sums other into c.
func (c *Counts) Add(other Counts) {
	c.Read += other.Read
	c.Applied += other.Applied
	c.Superseded += other.Superseded
	c.Filtered += other.Filtered
	c.Rejected += other.Rejected
	c.Markers += other.Markers
	c.Rescued += other.Rescued
	c.Unchanged += other.Unchanged
	c.Removed += other.Removed
}

// FileOutcome is what a batch made of one file.
type FileOutcome struct {
	URL      string     `json:"url"`
	Status   FileStatus `json:"status"`
	Size     int64      `json:"size"`
	Arrival  time.Time  `json:"arrival,omitzero"`
	Read     int64      `json:"read,omitempty"`
	Rejected int64      `json:"rejected,omitempty"`
	Reason   string     `json:"reason,omitempty"` // why it was set aside
	// Earlier is the batch that set the same bytes aside before, and still holds their reject.
	Earlier string `json:"earlier,omitempty"`
	// Stamp, Captures and Skipped let the file be announced again as it was: Skipped, to be set aside unread.
	Stamp     string            `json:"stamp,omitempty"`
	Captures  map[string]string `json:"captures,omitempty"`
	Skipped   bool              `json:"skipped,omitempty"`
	OddValues []OddValue        `json:"odd_values,omitempty"`
}

// FileStatus is what became of a file.
type FileStatus string

// The fates of a file.
const (
	Loaded   FileStatus = "loaded"
	Repeat   FileStatus = "repeat" // the ledger had it already
	SetAside FileStatus = "set aside"
	InPart   FileStatus = "in part" // the batch had a slice of it, and others follow
	// Unreadable files are left out of the batch, and must be given to a later one.
	Unreadable FileStatus = "unreadable"
	// Waiting files are left out likewise, until the rest of their set is there.
	Waiting FileStatus = "waiting"
)
