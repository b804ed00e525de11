package warehouse

import (
	"context"
	"fmt"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// RetryPrefix begins the URL of a retry's entry. The id of the batch whose rejects it retried follows.
const RetryPrefix = "rejects:"

// DeletionPrefix begins the URL of the entry which says that DMS's deleting a file has been reported.
const DeletionPrefix = "deleted:"

// HasLost says whether the ledger is without a batch that once committed, as after a restore. A ledger
// that has started over since has lost nothing: its numbers went on.
func (w *Warehouse) HasLost(ctx context.Context, view *View, batchNumber int64, batch string) (bool, error) {
	rows, err := w.Session.Query(ctx, fmt.Sprintf(`SELECT "number", batch FROM %s WHERE "number" >= %d ORDER BY "number" LIMIT 1`,
		catalog.Qualified(view.Feed.Ledger), batchNumber))
	if err != nil {
		return false, err
	}
	return len(rows) == 0 || session.Number(rows[0][0]) == batchNumber && rows[0][1] != batch, nil
}

// NumberOf gives a batch's place in the ledger, or 0. It is slower than Holds.
func (w *Warehouse) NumberOf(ctx context.Context, view *View, batch string) (int64, error) {
	if view.Head == 0 {
		return 0, nil
	}
	rows, err := w.Session.Query(ctx, fmt.Sprintf(`SELECT MAX("number") FROM %s WHERE batch = %s`, catalog.Qualified(view.Feed.Ledger), w.Driver.Literal(batch)))
	if err != nil {
		return 0, err
	}
	return session.Number(rows[0][0]), nil
}

// Troubled reads the entries of the retries, and of the files that were ever set aside or had a reject.
func (w *Warehouse) Troubled(ctx context.Context, view *View) (Entries, error) {
	return w.entriesWhere(ctx, view, []string{fmt.Sprintf(
		"url IN (SELECT url FROM %s WHERE rejected > 0 OR status <> '%s' OR url LIKE '%s%%')",
		catalog.Qualified(view.Feed.Ledger), Loaded, RetryPrefix)})
}
