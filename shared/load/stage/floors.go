package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/load/order"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// takeTruncate notes the floor that a truncate sets. It makes no row, so here it counts as filtered.
func (w *worker) takeTruncate(it *item) error {
	fault := w.predatesFault(it.Record)
	switch {
	case !w.layout.ranksByOrder():
		fault = &record.Fault{Column: "op", Value: "t", Reason: "a truncate can't be put in order before the table has a key: set `key`, and retry it"}
	case len(w.pass.reader.stream.lesson.Order.Timelines) > 1:
		fault = &record.Fault{Column: "op", Value: "t", Reason: "several sources feed the table, and a truncate in one would remove the others' rows: remove its rows yourself"}
	case order.InDoubt(&w.pass.reader.stream.lesson.Order, it.Record):
		fault = &record.Fault{Column: "source", Reason: "earlier changes have a higher position in the source's log than this truncate, and would outlive it: " +
			"if the positions have started again, drop the table and load only the files from a new snapshot on; if not, retry it after later changes"}
	}
	if fault != nil {
		return w.reject(it, fault)
	}
	w.changes.Trail.Add(it.Record)
	rank := string(w.arrival.order.Append(nil, it.Record, it.ordinal))
	// What is cut off can only be part of a file's name, which breaks ties.
	floor := warehouse.Floor{Rank: strings.ToValidUTF8(rank[:min(len(rank), warehouse.RankBytes)], ""), Basis: warehouse.ByOrder, At: it.At}
	if floor.At.IsZero() {
		floor.At = w.result.File.Rank
	}
	w.result.Truncates = append(w.result.Truncates, floor)
	w.result.Filtered++
	w.result.LastSkipped = false
	return nil
}

// noteLowest takes in the order of the record that has just been encoded.
func (w *worker) noteLowest() {
	if w.result.Lowest == "" || string(w.order) < w.result.Lowest {
		w.result.Lowest = string(w.order)
	}
}

func (p *pass) hasTruncates() bool {
	return slices.ContainsFunc(p.results, func(r *Result) bool { return len(r.Truncates) > 0 })
}

// RanksByOrder says whether the order column alone decides between a key's records, as a floor needs.
func (t *Target) RanksByOrder() bool {
	return slices.Equal(t.Table.Version, []string{catalog.OrderColumn})
}

// ReloadFloor is the floor under a full load that ranks at a time.
func (s *Stager) ReloadFloor(ctx context.Context, at time.Time) (_ warehouse.Floor, err error) {
	known := s.Found.Memory.Order
	if !known.Begun {
		known.Long, err = s.Stored.HighestOrder(ctx, s.Found, order.ByTime)
	}
	return warehouse.Floor{Rank: order.Floor(known, at), Basis: warehouse.ByOrder, At: at}, err
}

// Raise has a staged batch remove what is below some new floors. It needs no rows of its own.
func (s *Stager) Raise(b *Batch, removal *merge.Removal) error {
	target := b.Targets[0]
	if stream := s.streamOf(s.Found); stream.learnt {
		target.Memory.Order = stream.lesson.Order
	}
	if target.StartsEmpty() {
		return nil
	}
	if target.Columns == nil {
		l, err := newLayout(s.Table, s.Found, s.Dialect, target.Decisions)
		if err != nil {
			return err
		}
		for i, c := range l.columns {
			if i < len(s.Found.Columns) || c.own {
				target.Columns = append(target.Columns, c.Column)
			}
		}
	}
	if !slices.ContainsFunc(target.Table.Key, func(name string) bool { return target.Column(name).Name == "" }) {
		target.Removal = removal
	}
	return nil
}

// KeysOf reads the keys of some rejected records, whose rows a floor must spare. If it can't read them all, damage says why.
func (s *Stager) KeysOf(ctx context.Context, sources []Source) (keys []merge.Key, damage string, _ error) {
	l, err := newLayout(s.Table, s.Found, s.Dialect, Decisions{})
	if err != nil {
		return nil, "", err
	}
	r, w := s.newReader(l), &worker{layout: l, encoder: newEncoder(l)}
	onlyDatabaseReads := slices.ContainsFunc(l.key, func(c *column) bool { return c.Cast != "" })
	for i, source := range sources {
		file, err := source.Open(ctx)
		if err != nil {
			return nil, "", err
		}
		w.encoder.beginReadings(i)
		err = r.read(ctx, source, file, nil, func(it *item) error {
			if it.Filtered || damage != "" {
				return nil
			}
			w.encoder.fields.arrange(it.Fields)
			switch key := w.readKey(it); {
			case key == nil || onlyDatabaseReads:
				damage = fmt.Sprintf("line %d of %s was rejected, and its key can't be read", it.original.Line, file.URL)
			case len(keys) == maxSpared:
				damage = fmt.Sprintf("more than %d of its records were rejected", maxSpared)
			default:
				keys = append(keys, key)
			}
			return nil
		})
		if err != nil || damage != "" {
			return nil, damage, err
		}
	}
	return keys, "", nil
}
