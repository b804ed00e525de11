package operate

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/state/journal"
)

const shownRejects = 5

// Tally accounts for every file and every record of a load.
type Tally struct {
	FilesLoaded   int `json:"files_loaded"`
	FilesRepeated int `json:"files_already_loaded"`
	FilesSetAside int `json:"files_set_aside"`
	FilesWaiting  int `json:"files_waiting,omitempty"`
	journal.Counts
}

// TableReport is one table's part of a load.
type TableReport struct {
	Table string `json:"table"`
	Tally
	Batches []string `json:"batches,omitempty"`
	Changes []string `json:"changes,omitempty"`
	Alerts  []string `json:"alerts,omitempty"`
	// Doubtful says that one of the alerts means that the table may be wrong.
	Doubtful bool `json:"doubtful,omitempty"`
	// OddValues name, for each new column that a few values made text, one of them.
	OddValues []string `json:"odd_values,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
	// Waiting says what a snapshot's incomplete sets wait for.
	Waiting []string         `json:"waiting,omitempty"`
	Rejects []journal.Reject `json:"first_rejects,omitempty"`
	// Unresolved counts the records and files that earlier loads set aside, and that still wait.
	Unresolved int64  `json:"earlier_rejects,omitempty"`
	Error      string `json:"error,omitempty"`

	// orphaned are the batches that rejected records for a missing parent row. They keep only the files that they set aside.
	orphaned []journal.Batch
	// unreadable counts the files that were left out, and whyUnreadable has the first few reasons.
	unreadable    int
	whyUnreadable []string
}

// addUnreadable notes the files that a batch left out, and counts them.
func (r *TableReport) addUnreadable(b journal.Batch) (files int) {
	for _, file := range b.Files {
		if file.Status != journal.Unreadable {
			continue
		}
		files++
		if len(r.whyUnreadable) < shownRejects {
			r.whyUnreadable = append(r.whyUnreadable, file.Reason)
		}
	}
	r.unreadable += files
	return files
}

// AddBatch counts a batch that was given so many files. Those that it leaves out were loaded already.
func (r *TableReport) AddBatch(b journal.Batch, files int) {
	var setAside []journal.FileOutcome
	for _, file := range b.Files {
		for _, odd := range file.OddValues {
			r.OddValues = append(r.OddValues, describeOdd(file.URL, odd))
		}
		switch file.Status {
		case journal.Loaded:
			r.FilesLoaded, files = r.FilesLoaded+1, files-1
		case journal.Waiting:
			r.FilesWaiting, files = r.FilesWaiting+1, files-1
			if !slices.Contains(r.Waiting, file.Reason) {
				r.Waiting = append(r.Waiting, file.Reason)
			}
		case journal.SetAside:
			r.FilesSetAside, files = r.FilesSetAside+1, files-1
			setAside = append(setAside, file)
			if file.Earlier != "" && len(r.Rejects) < shownRejects {
				r.Rejects = append(r.Rejects, journal.Reject{Batch: file.Earlier, File: file.URL, WholeFile: true, Reason: file.Reason})
			}
		}
	}
	r.FilesRepeated += max(files, 0) // after a restore, a batch takes more files than it was given
	r.Counts.Add(b.Counts)
	r.Changes, r.Alerts = append(r.Changes, b.Changes...), append(r.Alerts, b.Alerts...)
	r.Warnings, r.Doubtful = b.Warnings, r.Doubtful || b.Doubtful()
	if b.Outcome == journal.Committed {
		r.Batches = append(r.Batches, b.ID)
	}
	if b.Outcome == journal.Committed && b.Orphans > 0 {
		b.Files = setAside
		r.orphaned = append(r.orphaned, b)
	}
}

func describeOdd(file string, odd journal.OddValue) string {
	text := odd.Describe(file)
	if odd.Value != "" {
		text += `, value "` + odd.Value + `"`
	}
	return text + ": if it shouldn't be, alter the column. In a new table, --column NAME=TYPE sets its type, and NAME=,nulls=VALUE reads a value as NULL"
}

// Notes are the changes, odd values, alerts and warnings. A warning that was raised as an alert is given once.
func (r *TableReport) Notes() []string {
	warnings := slices.DeleteFunc(slices.Clone(r.Warnings), func(w string) bool { return slices.Contains(r.Alerts, w) })
	return slices.Concat(r.Changes, r.OddValues, r.Waiting, r.Alerts, warnings)
}

// SampleRejects keeps the first few of a batch's rejects.
func (r *TableReport) SampleRejects(ctx context.Context, j *journal.Journal, b journal.Batch) error {
	wanted := int(min(shownRejects, r.Rejected+int64(r.FilesSetAside)))
	if len(r.Rejects) >= wanted || b.Outcome != journal.Committed {
		return nil
	}
	for reject, err := range j.Rejects(ctx, r.Table, b.ID) {
		if err != nil {
			return fmt.Errorf("it is loaded, but its rejects can't be read: %w", err)
		}
		reject.Origin = journal.Origin{}
		r.Rejects = append(r.Rejects, reject)
		if len(r.Rejects) == wanted {
			break
		}
	}
	return nil
}

// countUnresolved is for a load that skipped loaded files, whose user may think that it retried their rejects.
func (r *TableReport) countUnresolved(ctx context.Context, j *journal.Journal) error {
	if r.FilesRepeated == 0 || r.Rejected > 0 || r.FilesSetAside > 0 {
		return nil
	}
	sets, err := j.OpenRejects(ctx, r.Table)
	for _, set := range sets {
		r.Unresolved += set.Records + set.Files
	}
	return err
}

// LoadReport is all of `penstock load`.
type LoadReport struct {
	Tally
	Seconds float64       `json:"seconds"`
	Tables  []TableReport `json:"tables"`
}

// NeedsPerson says that something was set aside, or that a table may be wrong.
func (r *LoadReport) NeedsPerson() bool {
	return r.Rejected > 0 || r.FilesSetAside > 0 || slices.ContainsFunc(r.Tables, func(t TableReport) bool { return t.Doubtful })
}

func (r *LoadReport) add(t TableReport) {
	r.Tables = append(r.Tables, t)
	r.FilesLoaded += t.FilesLoaded
	r.FilesRepeated += t.FilesRepeated
	r.FilesSetAside += t.FilesSetAside
	r.FilesWaiting += t.FilesWaiting
	r.Counts.Add(t.Counts)
}
