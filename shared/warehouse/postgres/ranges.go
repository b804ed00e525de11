package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

const contestedColumn = catalog.OwnPrefix + "contested"

// writeInRanges applies the winners a range at a time. A key whose winners fail, or have a
// contested value, then has all its records applied in order of version. Those keys
// go last, so that a unique value that is moving between rows has been freed by then.
func (s *search) writeInRanges(ctx context.Context) error {
	source, err := s.pickWinners(ctx)
	if s.refusal(err) != nil { // some key's patches add up to too wide a row
		if err := s.Session.Do(ctx, s.CreateWinners()...); err != nil {
			return err
		}
		return s.writeRecords(ctx, "")
	} else if err != nil {
		return err
	}
	winners, err := s.rankWinners(ctx, source)
	if err != nil {
		return err
	}
	results, err := s.Session.Exec(ctx, fmt.Sprintf("SELECT MAX(%s) FROM %s WHERE NOT %s", placeColumn, winners.table, contestedColumn))
	if err != nil {
		return err
	}
	likely := winners
	likely.last = number(results[0])
	failed := []int64{0} // which is no place, and keeps the list from being empty
	var swallowed []merge.Seq
	err = s.bisect(ctx, likely, func(from string) error {
		source.From, source.Arrival = from, placeColumn
		more, err := s.tryWrites(ctx, source, true)
		swallowed = append(swallowed, more...)
		return err
	}, func(place int64, why *merge.Refusal) error {
		failed = append(failed, place)
		if len(failed) <= merge.MaxRefusals {
			return nil
		}
		if why.Unfamiliar != nil && !s.succeeded {
			return why.Unfamiliar
		}
		defer func() { failed = failed[:1] }()
		return s.writeInOrder(ctx, winners, merge.AnyOf("_w."+placeColumn, failed))
	})
	if err != nil {
		return err
	}
	if err := s.refuseSwallowed(ctx, swallowed); err != nil {
		return err
	}
	return s.writeInOrder(ctx, winners, fmt.Sprintf("(%s OR _w.%s > %d OR %s)",
		merge.AnyOf("_w."+placeColumn, failed), placeColumn, likely.last, merge.AnyOf("_w."+merge.SeqColumn, append(swallowed, -1))))
}

// pickWinners gives the winners that aren't stale.
func (s *search) pickWinners(ctx context.Context) (merge.Source, error) {
	steps, source := s.Reduce(false)
	source.AllNew = false
	if !s.Keyed() {
		return source, nil
	}
	if err := s.try(ctx, append(steps[0].Statements, fmt.Sprintf("DELETE FROM %s _s WHERE %s", source.From, s.isStale()))...); err != nil {
		return source, err
	}
	if len(s.links) == 0 || !s.strict {
		return source, nil
	}
	// New rows may be each other's parents, and those of changed rows, so they go first and together.
	fresh, err := s.rank(ctx, "fresh", s.NewRows(source.From)+"\n  AND "+s.isAlone(source.From), merge.SeqColumn)
	if err != nil {
		return source, err
	}
	together := source
	together.From = fresh.table
	if _, err := s.tryWrites(ctx, together, false); s.needsSearch(err) {
		return source, nil
	} else if err != nil {
		return source, err
	}
	return source, s.Session.Do(ctx, fmt.Sprintf("DELETE FROM %s _w USING %s _s WHERE %s", source.From, fresh.table, s.SameKey("_w", "_s")))
}

// isAlone is the condition that a table has no other record of the key of _s.
func (m *merger) isAlone(table string) string {
	return fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s _e WHERE %s AND _e.%s <> _s.%[3]s)", table, m.SameKey("_e", "_s"), merge.SeqColumn)
}

// refuseSwallowed refuses the swallowed winners that are one record's doing. Combined patches must be tried apart.
func (s *search) refuseSwallowed(ctx context.Context, swallowed []merge.Seq) (err error) {
	if len(swallowed) > 0 && s.Groups > 0 {
		if swallowed, err = s.Seqs(ctx, s.Staging()+" _s"+merge.Where(merge.AnyOf("_s."+merge.SeqColumn, swallowed), s.isAlone(s.Staging()))); err != nil {
			return err
		}
	}
	refused, why := new(merge.Refused), swallowedRefusal(true)
	for _, seq := range swallowed {
		refused.Put(seq, why)
	}
	s.Refusals.RefuseAll(refused)
	return s.Discard(ctx, refused)
}

// rankWinners puts the contested keys last, and otherwise in the order that decides which of two gets a
// contested value, or a row number. A key's delete and record share a place, so that they succeed or
// fail together.
func (m *merger) rankWinners(ctx context.Context, source merge.Source) (ranked, error) {
	const name, turn = "ranked", catalog.OwnPrefix + "turn"
	order := merge.SeqColumn
	if m.Keyed() {
		order = m.Rising("")
		if m.Table.RowNumber != "" {
			order = merge.FirstColumn
		}
	}
	if !m.Deletes {
		return m.rank(ctx, name, fmt.Sprintf("(SELECT *, %s AS %s FROM %s _s) _s", m.contested(), contestedColumn, source.From), contestedColumn+", "+order)
	}
	turns := fmt.Sprintf("SELECT *, %s AS %s_of_row, ROW_NUMBER() OVER (ORDER BY %s) AS %s_of_row FROM %s _s", m.contested(), contestedColumn, order, turn, source.From)
	return m.rank(ctx, name, fmt.Sprintf("(SELECT *, bool_or(%[1]s_of_row) OVER w AS %[1]s, MAX(%[2]s_of_row) OVER w AS %[2]s FROM (%[3]s) _s WINDOW w AS (PARTITION BY %[4]s)) _s",
		contestedColumn, turn, turns, catalog.List("", m.Table.Key)), contestedColumn+", "+turn)
}

// contested is the condition that a winner's values for a unique index are also another's, or another
// row's. Asking is much quicker than finding each of them by its failure.
func (m *merger) contested() string {
	conflicts := []string{"FALSE"}
	for _, index := range m.Found.Indexes {
		staged := !slices.ContainsFunc(index.Columns, func(name string) bool { return m.CarriedAt(name) < 0 })
		isKey := m.Keyed() && !slices.ContainsFunc(m.Table.Key, func(name string) bool { return !slices.Contains(index.Columns, name) })
		if !index.Unique || !staged || isKey {
			continue
		}
		values, anotherRow := catalog.List("_s", index.Columns), ""
		if m.Keyed() {
			anotherRow = " AND NOT (" + m.SameKey("_t", "_s") + ")"
		}
		conflicts = append(conflicts, fmt.Sprintf("(%[1]s) IS NOT NULL AND COUNT(*) OVER (PARTITION BY %[1]s) > 1 OR EXISTS (SELECT 1 FROM %[2]s _t WHERE (%[3]s) = (%[1]s)%[4]s)",
			values, m.Target(), catalog.List("_t", index.Columns), anotherRow))
	}
	return strings.Join(conflicts, "\n  OR ")
}
