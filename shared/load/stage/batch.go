package stage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Batch is a staged batch. It is plain data, which can be stored together with the disk that its
// rows and rejects point into.
type Batch struct {
	// Targets are the tables that the batch writes, in one commit. The feed's first comes first, and children follow their parent.
	Targets []*Target
	// Files has a result for each of the Stager's Sources, in their order.
	Files []*Result
	// WrittenEarly says that the Stager's Early has had the rows: those of HeadStart or, if that is nil, all.
	WrittenEarly bool
	HeadStart    *HeadStart
}

// Target is one table's part of a batch.
type Target struct {
	merge.Layout
	Decisions Decisions
	// Runs hold the rows, each run sorted by key.
	Runs []scratch.Extent
	// Parts take their place, if workers have packed the rows.
	Parts *merge.Parts
	// CarriedPlaces gives, for each of Columns, its place in Carried.
	CarriedPlaces []int
	// Rescued counts, by column, the values that didn't fit.
	Rescued map[string]int64
	// Alerts are what a person should hear of its change stream.
	Alerts []string
	Moves  []Move
	// Unrelated says that a snapshot's records have none of the fields that earlier sets had.
	Unrelated bool
}

// Jobs gives the warehouse each target's rows.
func (b *Batch) Jobs(disk *scratch.Space) []*merge.Job {
	hasRows := b.hasRows()
	jobs := make([]*merge.Job, len(b.Targets))
	for i, target := range b.Targets {
		jobs[i] = &merge.Job{Layout: target.Layout}
		own := rows{batch: b, target: target, disk: disk}
		switch {
		case !hasRows || len(target.Columns) == 0:
		case target.Parts != nil:
			jobs[i].Rows = target.Parts
		case target.Parent == nil:
			jobs[i].Rows = &own
		default:
			elements := &arrays{rows: own, parent: &rows{batch: b, target: b.Targets[target.Parent.Number], disk: disk}}
			jobs[i].Rows, jobs[i].Arrays = elements, elements
		}
	}
	return jobs
}

func (b *Batch) hasRows() bool {
	return slices.ContainsFunc(b.Files, func(r *Result) bool { return r.usable() > 0 })
}

// Result is what became of one file's records.
type Result struct {
	File Origin
	// Place is the file's index when the batch's files are sorted by arrival.
	Place          int
	Read, Filtered int64
	// Markers counts the values, such as NA, that were read as NULL.
	Markers int64
	// Rescued counts those that didn't fit their columns.
	Rescued   int64
	OddValues []journal.OddValue
	// Rejects were found in reading, and Refused by the warehouse.
	Rejects, Refused Pile
	// FirstReject says where the first is, and why.
	FirstReject string
	// LastSkipped and LastRefused say that the last record was left out in reading, or by the warehouse.
	LastSkipped, LastRefused bool
	// SetAside is why none of the file is loaded, if so.
	SetAside string
	// Evidence is what its records show of the paths that the mapping watches.
	Evidence mapping.Evidence
	Routing  Routing
	Shapes   SourceShapes
	Coverage Coverage
	// Truncates are the floors that it sets, and Lowest is the lowest order of its changes.
	Truncates []warehouse.Floor
	Lowest    string
}

// Rejected counts the rejects of both kinds.
func (r *Result) Rejected() int64 { return r.Rejects.Count + r.Refused.Count }

// usable counts the records that were staged.
func (r *Result) usable() int64 {
	if r.SetAside != "" {
		return 0
	}
	return r.Read - r.Filtered - r.Rejects.Count
}

// overLimit says why a file has too many rejects, if it has. A percentage waits for its end.
func (r *Result) overLimit(limit *config.RejectLimit, ended bool) string {
	if limit == nil || r.File.Retry {
		return ""
	}
	others := cmp.Or(r.File.Slice, &Slice{})
	if limit.Percent && (!ended || others.More) {
		return ""
	}
	allowed, unit := limit.Amount, ""
	if limit.Percent {
		allowed, unit = limit.Amount*float64(others.Read+r.Read)/100, "%"
	}
	if float64(others.Rejected+r.Rejected()-r.Routing.Stranded) <= allowed {
		return ""
	}
	return fmt.Sprintf("has more rejects than max_rejects allows (%v%s); the first is at %s", limit.Amount, unit,
		cmp.Or(r.FirstReject, "an earlier slice"))
}

// Renamings are those of all the targets. Any but the first is named.
func (b *Batch) Renamings() (changes []string) {
	for number, target := range b.Targets {
		for _, change := range target.Renamings() {
			if number > 0 {
				change = target.Found.Name.Table + ": " + change
			}
			changes = append(changes, change)
		}
	}
	return changes
}
