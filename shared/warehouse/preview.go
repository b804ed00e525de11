package warehouse

import (
	"context"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Preview lists the statements by which a batch would change the warehouse, if no record were refused.
// Those in late follow the writes only if a record proves older than its row.
// The state that it saves lacks what only a load can know: a new table's id, and the row numbers given out.
func (w *Warehouse) Preview(ctx context.Context, view *View, jobs []*merge.Job, batch string, entries []Entry) (statements, late []string, _ error) {
	t, err := w.newTransaction(ctx, view, jobs, merge.NewRefusals(), nil)
	if err != nil {
		return nil, nil, err
	}
	t.setWatermarkAbove(view.State.Watermark)
	var before, ddl, within, after []string
	if !view.isSetUp() {
		before = slices.Concat([]string{"BEGIN", "CREATE SCHEMA IF NOT EXISTS " + catalog.Schema}, w.createLedger(view.Feed), []string{"COMMIT"})
	}
	for _, target := range t.targets {
		for _, retype := range target.reshaping.Retypes {
			if statements, alone := w.Driver.Retype(target.beforeRenames(retype)); alone {
				before = append(before, statements...)
			}
		}
		for _, definition := range t.definitions(target) {
			ddl = append(ddl, definition.statements...)
		}
		late = append(late, target.run.PreviewLate()...)
	}
	for _, parent := range t.parents() {
		merging, err := t.previewFamily(parent)
		if err != nil {
			return nil, nil, err
		}
		within = append(within, merging...)
	}
	for _, statement := range t.afterStatements() {
		after = append(after, statement.sql)
	}
	return slices.Concat(before, w.Driver.Begin(ctx, view.Feed), ddl, within, t.recording(batch, entries), after, t.closing()), late, nil
}
