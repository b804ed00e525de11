package warehouse

import (
	"context"
	"fmt"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// EntriesAfter reads the entries of all batches after the one with this number.
func (w *Warehouse) EntriesAfter(ctx context.Context, view *View, number int64) (Entries, error) {
	return w.entriesWhere(ctx, view, []string{fmt.Sprintf(`"number" > %d`, number)})
}

// entriesInPage bounds a query's result, which takes several times the memory of its entries.
const entriesInPage = 10_000

// AllEntries reads the whole ledger, some batches at a time.
func (w *Warehouse) AllEntries(ctx context.Context, view *View) (Entries, error) {
	if view.Head == 0 {
		return Entries{}, nil
	}
	batches, err := w.Session.Query(ctx, fmt.Sprintf(`SELECT "number", COUNT(*) FROM %s GROUP BY 1 ORDER BY 1`, catalog.Qualified(view.Feed.Ledger)))
	if err != nil {
		return nil, err
	}
	var pages []string
	var after, entries int64
	for _, batch := range batches {
		entries += session.Number(batch[1])
		if entries >= entriesInPage {
			last := session.Number(batch[0])
			pages, after, entries = append(pages, fmt.Sprintf(`"number" > %d AND "number" <= %d`, after, last)), last, 0
		}
	}
	return w.entriesWhere(ctx, view, append(pages, fmt.Sprintf(`"number" > %d`, after)))
}
