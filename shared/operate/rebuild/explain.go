package rebuild

import (
	"cmp"
	"context"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/order"
	"github.com/penstock/penstock/shared/operate/shadow"
	"github.com/penstock/penstock/shared/warehouse"
)

// explain refuses the swap if it would lose something that no loaded file gave.
func (r *rebuilding) explain(ctx context.Context, swap *warehouse.Swap, witnesses []warehouse.Copy) error {
	absent := r.source.Absent()
	for _, pair := range swap.Pairs {
		if !swap.Loses(pair) {
			continue
		}
		trace := r.trace(pair, absent)
		rows, values, err := pair.Unexplained(ctx, witnesses, trace)
		switch {
		case err != nil:
			return err
		case rows.Count+values.Count == 0:
			continue
		case len(r.unheard) > 0:
			return errUnexplained
		}
		r.report.Refused, r.report.RetriedInserts = true, r.source.HasRetriedInserts()
		r.report.Unexplained = append(r.report.Unexplained, Unexplained{Table: pair.Live.Name.String(), Rows: rows, Values: values})
		// A row that names a later file may still have values from an earlier one.
		isHistory := pair.Live.Name != pair.Owner.Name
		if len(absent.URLs) > 0 && (!pair.Traces(trace) || values.Count > 0 || isHistory) {
			r.report.Untraced = &absent
		}
	}
	return nil
}

// trace has no codes where not every order has one: DynamoDB's, and those of state format 1.
func (r *rebuilding) trace(pair *warehouse.Pair, absent shadow.Absent) warehouse.Trace {
	trace, own := warehouse.Trace{URLs: absent.URLs}, pair.Owner.Memory.Order
	if r.source.Settings.Envelope == config.DynamoDB || own.Long != "" {
		return trace
	}
	reference := cmp.Or(own.Reference, r.source.Live.View.State.Memory.Order.Reference)
	for _, url := range absent.URLs {
		trace.Codes = append(trace.Codes, order.Codes(order.Name(url, pair.Owner.NarrowText), reference)...)
	}
	return trace
}
