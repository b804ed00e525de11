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

// Scope is a set's, as its table holds it.
type Scope struct {
	Text merge.ScopeText
	// Label names it by the values in its rows, where a floor's URL names it by those in its files' names.
	Label string
	// spell is as merge.Run.ScopeSpeller.
	spell func(merge.ScopeText) merge.ScopeText
}

func (s *Scope) labelOf(scope merge.ScopeText) string {
	name := ""
	for _, value := range s.spell(scope) {
		name += fmt.Sprintf("%t%q", value == nil, value)
	}
	return EntryURL("scope:", name)
}

// Scope is nil unless the batch applies a set to a part of its table.
func (t *Transaction) Scope(ctx context.Context) (_ *Scope, err error) {
	run, s := t.targets[0].run, &Scope{}
	if run.Removal == nil || len(run.Removal.Scope) == 0 {
		return nil, nil
	}
	if s.spell, err = run.ScopeSpeller(ctx); err != nil {
		return nil, err
	}
	if s.Text, err = run.OwnScope(ctx); err != nil {
		return nil, err
	}
	s.Label = s.labelOf(s.Text)
	return s, nil
}

// Rivals follows the merge of a set.
func (t *Transaction) Rivals(ctx context.Context, own *Scope) (rivals []Rival, _ error) {
	run, w := t.targets[0].run, t.warehouse
	var labels []string
	for _, rival := range run.Rivals {
		labels = append(labels, own.labelOf(rival.Scope))
	}
	floors, err := w.floorsWhere(ctx, t.View, w.isAmong("stamp", labels))
	if err != nil {
		return nil, err
	}
	byLabel := map[string]Floor{}
	for _, floor := range floors {
		byLabel[floor.Label] = floor
	}
	for i, rival := range run.Rivals {
		rivals = append(rivals, Rival{Rival: rival, Floor: byLabel[labels[i]]})
	}
	return rivals, nil
}

// Memory is what the batch will store of its first target. Its lists must be copied before they are changed.
func (t *Transaction) Memory() *catalog.Memory { return &t.targets[0].run.Memory }

// Floors reads the floors with some URLs.
func (w *Warehouse) Floors(ctx context.Context, view *View, urls []string) ([]Floor, error) {
	return w.floorsWhere(ctx, view, w.isAmong("url", urls))
}

// FloorsLabelled reads a floor for each way that files have spelt a scope. The last is in force.
func (w *Warehouse) FloorsLabelled(ctx context.Context, view *View, label string) ([]Floor, error) {
	return w.floorsWhere(ctx, view, w.isAmong("stamp", []string{label}))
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
