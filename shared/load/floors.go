package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/reload"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// floorChange is what a batch does to a change stream's floors.
type floorChange struct {
	// raised are the new ones, lowest first.
	raised []warehouse.Floor
	// truncates counts the records that asked for one.
	truncates int64
	alerts    []string
}

// judgeStream follows staging. It gives the batch the floors that its records must heed, and those that it raises.
func (a *attempt) judgeStream(ctx context.Context) error {
	a.floors = floorChange{}
	target := a.staged.batch.Targets[0]
	if a.table.Mode == config.Replace {
		target.Memory.Floors = catalog.Floors{}
	}
	a.rememberFullLoads()
	if a.table.Envelope == config.DynamoDB {
		a.rememberUndated()
	}
	if !target.RanksByOrder() {
		return nil
	}
	if a.closing != nil {
		return a.closeReload(ctx)
	}
	var truncates []warehouse.Floor
	lowest := target.Memory.Floors.Highest
	for _, result := range a.staged.batch.Files {
		if result.SetAside != "" {
			continue
		}
		if floors := target.Memory.Floors; floors.Folder != "" && floors.Folder != reload.FolderOf(result.File.URL) {
			target.Memory.Floors = catalog.Floors{}
			a.floors.alerts = append(a.floors.alerts, fmt.Sprintf("%s is from another folder than %s, which DMS has reloaded, so changes from before that reload "+
				"can now bring back deleted rows: if the folder was only moved, drop this table and load its files again", result.File.URL, floors.Folder))
		}
		truncates, lowest = append(truncates, result.Truncates...), min(lowest, cmp.Or(result.Lowest, lowest))
	}
	a.floors.truncates = int64(len(truncates))
	if len(truncates) == 0 && lowest >= target.Memory.Floors.Highest {
		return nil
	}
	return a.raiseFloors(ctx, truncates, &merge.Removal{Confirmed: true}) // a truncate is meant to remove all
}

// raiseFloors takes those of some floors that are new, and completes the removal for them.
func (a *attempt) raiseFloors(ctx context.Context, wanted []warehouse.Floor, removal *merge.Removal) (err error) {
	target := a.staged.batch.Targets[0]
	memory, keepsAll := &target.Memory.Floors, target.Table.History
	var ranks []string
	switch {
	case memory.Count == 0:
		memory.Since = a.view.Head + 1
	case keepsAll:
		if ranks, err = a.loader.Warehouse.OrderFloors(ctx, a.view, memory.Since); err != nil {
			return err
		}
	default:
		ranks = []string{memory.Highest}
	}
	slices.SortFunc(wanted, func(x, y warehouse.Floor) int { return cmp.Compare(x.Rank, y.Rank) })
	for i, floor := range wanted {
		isHighest := i == len(wanted)-1 && floor.Rank > memory.Highest
		if isHighest || keepsAll && !slices.Contains(ranks, floor.Rank) {
			a.floors.raised, ranks = append(a.floors.raised, floor), append(ranks, floor.Rank)
			removal.Raised, removal.Below, removal.At = append(removal.Raised, floor.Rank), floor.Rank, floor.At
		}
	}
	slices.Sort(ranks)
	if !keepsAll {
		ranks = ranks[len(ranks)-1:]
	}
	target.Floors = slices.Compact(ranks)
	memory.Highest, memory.Count = max(memory.Highest, removal.Below), memory.Count+len(removal.Raised)
	if len(removal.Raised) == 0 {
		return nil
	}
	return a.staged.stager.Raise(a.staged.batch, removal)
}

// summarizeFloors counts a truncate as applied, or as superseded if its floor adds nothing.
func (a *attempt) summarizeFloors(sum *summary) {
	for _, floor := range a.floors.raised {
		sum.entries = append(sum.entries, floor.Entry())
	}
	applied := min(a.floors.truncates, int64(len(a.floors.raised)))
	sum.counts.Filtered -= a.floors.truncates
	sum.counts.Applied += applied
	sum.counts.Superseded += a.floors.truncates - applied
	sum.alerts = append(sum.alerts, a.floors.alerts...)
	a.summarizeFullLoads(sum)
	a.summarizeClosing(sum)
}
