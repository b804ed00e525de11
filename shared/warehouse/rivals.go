package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Rival is another scope that has rows for some of a set's keys.
type Rival struct {
	merge.Rival
	// Floor has no URL if no set has been applied to the scope.
	Floor Floor
}

// ScopeLabel names a scope by the values in its rows, where a floor's URL names it by those in its files' names.
func ScopeLabel(scope merge.ScopeText) string {
	name := ""
	for _, value := range scope {
		name += fmt.Sprintf("%t%q", value == nil, value)
	}
	return EntryURL("scope:", name)
}

// Rivals follows the merge of a set. It gives the set's own scope, or nil if that can have no rivals.
func (t *Transaction) Rivals(ctx context.Context) (own merge.ScopeText, rivals []Rival, _ error) {
	run, w := t.targets[0].run, t.warehouse
	if !run.MayHaveRivals() {
		return nil, nil, nil
	}
	var labels []string
	for _, rival := range run.Rivals {
		labels = append(labels, ScopeLabel(rival.Scope))
	}
	floors, err := w.floorsWhere(ctx, t.View, w.isAmong("stamp", labels))
	if err != nil {
		return nil, nil, err
	}
	byLabel := map[string]Floor{}
	for _, floor := range floors {
		byLabel[floor.Label] = floor
	}
	for i, rival := range run.Rivals {
		rivals = append(rivals, Rival{Rival: rival, Floor: byLabel[labels[i]]})
	}
	own, err = run.OwnScope(ctx)
	return own, rivals, err
}

// Memory is what the batch will store of its first target. Its lists must be copied before they are changed.
func (t *Transaction) Memory() *catalog.Memory { return &t.targets[0].run.Memory }

// Floors reads the floors with some URLs.
func (w *Warehouse) Floors(ctx context.Context, view *View, urls []string) ([]Floor, error) {
	return w.floorsWhere(ctx, view, w.isAmong("url", urls))
}

// floorsWhere gives each scope's latest floor that meets any of the conditions, in the order that they were set.
func (w *Warehouse) floorsWhere(ctx context.Context, view *View, conditions []string) (floors []Floor, _ error) {
	entries, err := w.entriesWhere(ctx, view, conditions)
	for _, list := range entries {
		floors = append(floors, FloorOf(list[len(list)-1]))
	}
	slices.SortFunc(floors, func(x, y Floor) int { return cmp.Compare(x.Number, y.Number) })
	return floors, err
}

// LoadedIn lists the files that a batch loaded.
func (w *Warehouse) LoadedIn(ctx context.Context, view *View, number int64) ([]Entry, error) {
	entries, err := w.entriesWhere(ctx, view, []string{fmt.Sprintf(`"number" = %d`, number)})
	return slices.DeleteFunc(slices.Concat(slices.Collect(maps.Values(entries))...), func(e Entry) bool { return !e.IsFile() || e.Status != Loaded }), err
}
