package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// maxUnbalanced is the most refused records that are tried together, each left out in turn.
const maxUnbalanced = 200

// writeInOrder applies all the records of the winners, as _w, that meet a condition, in order of version.
func (s *search) writeInOrder(ctx context.Context, winners ranked, condition string) error {
	same := "_w." + merge.SeqColumn + " = _s." + merge.SeqColumn
	if s.Keyed() {
		same = s.SameKey("_w", "_s")
	}
	return s.writeRecords(ctx, fmt.Sprintf("EXISTS (SELECT 1 FROM %s _w WHERE %s AND %s)", winners.table, same, condition), winners)
}

// shallowDepth is how many of a key's newest records of each shape are tried before any older.
const shallowDepth = 32

const depthColumn = catalog.OwnPrefix + "depth"

// writeRecords applies the staged records that meet a condition, and refuses those that fail alone. As a rule
// one of a key's newest succeeds, and the rest are superseded. If not, it starts again with them all.
func (s *search) writeRecords(ctx context.Context, condition string, others ...ranked) error {
	if !s.Keyed() {
		return s.writeAll(ctx, s.Staging()+" _s"+merge.Where(condition), others)
	}
	all := s.Staging() + " _s" + merge.Where(condition, "NOT "+s.isStale())
	newest := fmt.Sprintf("(SELECT *, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s) AS %s FROM %s) _s WHERE %[3]s <= %[5]d",
		s.shape(), s.bestFirst(), depthColumn, all, shallowDepth)
	deepest, err := s.Seqs(ctx, fmt.Sprintf("%s AND %s = %d", newest, depthColumn, shallowDepth))
	if err != nil {
		return err
	}
	if err := s.Session.Do(ctx, "SAVEPOINT penstock_shallow"); err != nil {
		return err
	}
	restoreRefusals, lastNumber, filtered := s.Refusals.Mark(), s.LastNumber, s.filtered
	if err := s.writeAll(ctx, newest, others); err != nil {
		return err
	}
	if !slices.ContainsFunc(deepest, func(seq merge.Seq) bool { return s.Refusals.Refused.Has(seq) }) {
		return s.Session.Do(ctx, "RELEASE penstock_shallow")
	}
	restoreRefusals()
	s.LastNumber, s.filtered = lastNumber, filtered
	if err := s.Session.Do(ctx, "ROLLBACK TO penstock_shallow", "RELEASE penstock_shallow"); err != nil {
		return err
	}
	return s.writeAll(ctx, all, others)
}

// writeAll applies the records of what follows FROM, in order.
func (s *search) writeAll(ctx context.Context, from string, others []ranked) error {
	order := merge.SeqColumn
	if s.Keyed() {
		order = s.Rising("")
	}
	records, err := s.rank(ctx, "singles", from, order)
	if err != nil {
		return err
	}
	if _, err := s.writeHalves(ctx, records, 1, records.last, others); err != nil {
		return err
	}
	if err := s.excuse(ctx, records.table); err != nil {
		return err
	}
	if err := s.rebalance(ctx, records); err != nil {
		return err
	}
	return s.Session.Do(ctx, "DROP TABLE "+records.table)
}

// writeHalves covers a range, and returns the next place to write. Each part is reduced to its winners, so a
// key with thousands of records is written a few times, not once for each.
func (s *search) writeHalves(ctx context.Context, records ranked, first, last int64, others []ranked) (int64, error) {
	if first > last {
		return first, nil
	}
	var swallowed []merge.Seq
	end, err := s.stretch(records, last, func(end int64) (err error) {
		swallowed, err = s.tryWrites(ctx, s.reduced(records.between(first, end)), first == end)
		return err
	})
	why := s.refusal(err)
	switch {
	case err == nil && len(swallowed) == 0:
		return end + 1, nil
	case err == nil:
		why = swallowedRefusal(false)
	case !s.needsSearch(err):
		return 0, err
	case first < last:
		// The second part's size is odd so that, if every other record is bad, the first ends on a good one.
		next, err := s.writeHalves(ctx, records, first, last-((last-first+1)/2|1), others)
		if err != nil {
			return 0, err
		}
		return s.writeHalves(ctx, records, next, last, others)
	}
	seq, refuseErr := s.refuseAt(ctx, records, first, why)
	if refuseErr != nil {
		return 0, refuseErr
	}
	if isUnbalanced(err) {
		s.unbalanced = append(s.unbalanced, seq)
	}
	if s.Refusals.OverLimit(seq.File()) {
		if err := s.excuse(ctx, records.between(1, first)); err != nil {
			return 0, err
		}
	}
	return first + 1, s.abandonIfOverLimit(ctx, seq.File(), append(others, records))
}

// reduced makes a source of some ranked records.
func (m *merger) reduced(records string) merge.Source {
	if !m.Keyed() {
		return merge.Source{From: records}
	}
	return m.WinnersOf(records)
}

// rebalance looks for one record without which the others that a deferred test refused pass together.
func (s *search) rebalance(ctx context.Context, records ranked) error {
	seqs := slices.DeleteFunc(s.unbalanced, func(seq merge.Seq) bool { return !s.Refusals.Refused.Has(seq) })
	s.unbalanced = nil
	if len(seqs) < 2 || len(seqs) > maxUnbalanced {
		return nil
	}
	for left := len(seqs); left >= 0; left-- { // at first none is left out
		others := slices.Delete(slices.Clone(seqs), left, min(left+1, len(seqs)))
		from := fmt.Sprintf("(SELECT * FROM %s WHERE %s)", records.table, merge.AnyOf(merge.SeqColumn, others))
		_, err := s.tryWrites(ctx, s.reduced(from), false)
		if err == nil {
			for _, seq := range others {
				s.Refusals.Withdraw(seq)
			}
		}
		if !s.needsSearch(err) {
			return err
		}
	}
	return nil
}
