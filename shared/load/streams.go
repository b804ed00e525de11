package load

import (
	"context"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/order"
	"github.com/penstock/penstock/shared/load/stage"
)

// prepareOrder gives a stager what it needs to rank its records, among themselves and against the table's.
func (a *attempt) prepareOrder(ctx context.Context, stager *stage.Stager) error {
	urls := make([]string, len(a.chosen.pieces))
	for i, p := range a.chosen.pieces {
		urls[i], _ = p.name()
	}
	stager.Stored, stager.Reference = storedBefore{a}, order.Reference(urls)
	if a.table.Envelope == config.DynamoDB {
		return a.dateExports(ctx, stager.Sources, urls)
	}
	return nil
}
