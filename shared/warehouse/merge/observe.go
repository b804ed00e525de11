package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Stale is a query for the Seq of each record that something in the table, or a remembered delete, outranks.
func (p *Plan) Stale(from string) string { return p.outranked(from, p.deletesOutrank()) }

// outranked may be told conditions that any outranking row, _t, is sure to meet.
func (p *Plan) outranked(from string, byDeletes bool, ofRow ...string) string {
	selected := fmt.Sprintf("SELECT _s.%s FROM %s _s", SeqColumn, from)
	outranked, notOutranked := []string{p.hasRow(append(ofRow, p.outranks("_t"))...)}, p.noNewerRow()
	switch {
	case !p.updates():
		outranked, notOutranked = []string{p.NotDelete("_s"), p.hasRow()}, p.noRow()
	case p.MayRepeatKeys:
		outranked = append(outranked, "NOT "+p.hasRow(p.yields("_t")))
	}
	query := selected + Where(outranked...)
	if byDeletes {
		query += "\nUNION ALL\n" + selected + Where(notOutranked, p.hasNewerDelete())
	}
	return query
}

// DeletesOf is a subquery for the deletes among some records.
func DeletesOf(from string) string {
	return nest("SELECT * FROM " + from + " _s" + Where(catalog.Of("_s", DeleteColumn)))
}

// Reached is what follows FROM to give, as _s and _t, the records and the rows that an Update or a Delete is to change.
func (p *Plan) Reached(kind StepKind, from string, conditions ...string) string {
	wanted := []string{p.matches("_t"), p.yields("_t")}
	if kind == Update {
		wanted = append(wanted, p.NotDelete("_s"))
	} else {
		wanted = append(wanted, catalog.Of("_s", DeleteColumn), p.notFlagged("_t"))
	}
	return fmt.Sprintf("%s _s, %s _t%s", from, p.Target(), Where(append(wanted, conditions...)...))
}

// Unwritten is what follows FROM to give, as _s, the records whose row still has a lower version.
func (p *Plan) Unwritten(from string) string { return from + " _s" + Where(p.hasRow(p.Behind())) }

// Behind is the condition that the row _t has a lower version than the record _s.
func (p *Plan) Behind() string {
	if !p.updates() || len(p.Table.Version) == 0 {
		return "FALSE"
	}
	return fmt.Sprintf("%s AND NOT COALESCE(%s, FALSE)", p.yields("_t"), strings.Join(p.sameVersion("_t"), " AND "))
}

// Differs is the condition that the record _s would change the row _t. It compares text, as some types have no equality.
func (p *Plan) Differs() string { return differs(p.assignments()) }

func differs(assignments []assignment) string {
	var stored, wanted []string
	for _, set := range assignments {
		stored = append(stored, fmt.Sprintf("CAST(%s AS text)", catalog.Of("_t", set.column)))
		wanted = append(wanted, fmt.Sprintf("CAST(%s AS text)", set.value))
	}
	return fmt.Sprintf("(%s) IS DISTINCT FROM (%s)", strings.Join(stored, ", "), strings.Join(wanted, ", "))
}

// Forget is the statement that takes back the remembering of some of a source's deletes.
func (p *Plan) Forget(from string, seqs []Seq) string {
	same := append(p.sameVersion("_d"), p.matches("_d"), AnyOf("_s."+SeqColumn, seqs))
	return fmt.Sprintf("DELETE FROM %s _d\nUSING %s _s%s", p.Deleted(), from, Where(same...))
}

// notFlagged is the condition that a row isn't soft-deleted, or empty if none can be.
func (p *Plan) notFlagged(alias string) string {
	if p.Table.SoftDelete == "" {
		return ""
	}
	return not(catalog.Of(alias, p.Table.SoftDelete))
}

// ties is the step, if one is needed, that drops the retried records whose version the table has already had
// for their key. That may have come later, and nothing says which did.
func (p *Plan) ties() []Step {
	if !p.YieldsTies() {
		return nil
	}
	holders := []string{p.Target()}
	if p.Remembers() {
		holders = append(holders, p.Deleted())
	}
	if p.Found.Patches.Exists() && p.MayFill() {
		holders = append(holders, p.Patches())
	}
	if p.Table.History {
		holders = append(holders, p.history())
	}
	retried := AnyOf(fmt.Sprintf("_s.%s / %d", SeqColumn, NewSeq(1, 0)), p.Retried)
	queries := make([]string, len(holders))
	for i, holder := range holders {
		queries[i] = fmt.Sprintf("SELECT _s.%s FROM %s _s, %s _t%s", SeqColumn, p.Staging(), holder,
			Where(slices.Concat([]string{retried, p.matches("_t")}, p.sameVersion("_t"))...))
	}
	return []Step{single(DropTies, fmt.Sprintf("DELETE FROM %s WHERE %s IN %s", p.Staging(), SeqColumn, nest(strings.Join(queries, "\nUNION ALL\n"))))}
}
