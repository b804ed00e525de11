package warehouse

import (
	"context"
	"fmt"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// raiseWatermark runs under the lock, so that watermarks rise in the order of commits whatever the clocks say.
func (t *Transaction) raiseWatermark(ctx context.Context) error {
	last := t.View.State.Watermark
	if last.Batch == 0 { // the rows may have been marked under another ledger, or by another loader
		for _, target := range t.targets {
			if err := t.includeStored(ctx, target.run, &last); err != nil {
				return err
			}
		}
	}
	t.setWatermarkAbove(last)
	return nil
}

// includeStored raises a watermark to the highest that a table holds.
func (t *Transaction) includeStored(ctx context.Context, run *merge.Run, last *merge.Watermark) error {
	for _, setting := range run.WatermarkColumns() {
		column, exists := catalog.Find(run.Found.Columns, setting.Name)
		if !exists {
			continue
		}
		query := "SELECT CAST(MAX(%s) AS bigint) FROM %s"
		if setting.From == config.FromLoadedAt {
			latest := "MAX(%s)"
			if column.Type.Kind == coltype.Timestamp { // from which Redshift extracts only an INTEGER, too small after 2038
				latest += " AT TIME ZONE 'UTC'"
			}
			query = "SELECT CAST(EXTRACT(EPOCH FROM " + latest + ") AS bigint) FROM %s WHERE %[1]s BETWEEN '1970-01-01' AND '9000-01-01'"
		}
		rows, err := t.session.Query(ctx, fmt.Sprintf(query, catalog.Quote(setting.Name), run.Target()))
		if err != nil {
			return err
		}
		if highest := session.Number(rows[0][0]); setting.From == config.FromBatch {
			last.Batch = max(last.Batch, highest)
		} else {
			last.LoadedAt = later(last.LoadedAt, time.Unix(highest+1, 0)) // the query lost the fraction
		}
	}
	return nil
}

// setWatermarkAbove leaves the state as it is if no target has a watermark column.
func (t *Transaction) setWatermarkAbove(last merge.Watermark) {
	tick, wanted := time.Microsecond, false
	for _, target := range t.targets {
		for _, setting := range target.run.WatermarkColumns() {
			tick, wanted = max(tick, time.Duration(target.run.Column(setting.Name).Type.Tick)*time.Microsecond), true
		}
	}
	if !wanted {
		return
	}
	t.watermark = merge.Watermark{Batch: max(t.Number(), last.Batch+1), LoadedAt: later(time.Now(), last.LoadedAt.Add(tick)).Truncate(tick).UTC()}
	for _, target := range t.targets {
		target.run.Watermark = t.watermark
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
