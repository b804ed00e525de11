package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// reworksHistory says that a late record may come before stored patches, whose missing values are then worked
// out again. Each fed column is then a group of its own, as the notes may tell any two apart.
func (p *Plan) reworksHistory() bool { return p.LateCount > 0 }

// historyGroups counts the groups of columns, but for the last: those that no record has.
func (p *Plan) historyGroups() int {
	if p.reworksHistory() {
		return len(p.Memory.Fed.Columns)
	}
	return p.Groups
}

// reworkedGroup is historyGroup, where reworksHistory.
func (p *Plan) reworkedGroup(column catalog.Column) int {
	at, place := p.CarriedAt(column.Name), slices.Index(p.Memory.Fed.Columns, column.Name)
	switch {
	case slices.Contains(p.identifying(), column.Name):
		return Everywhere
	case place >= 0:
		return place
	case at >= 0 && p.Carried[at].Group == Everywhere:
		return Everywhere
	}
	return p.historyGroups()
}

// noteOlderVersions notes the rows of history that are older than a column, before they take a late record's value for it.
func (p *Plan) noteOlderVersions(records string) []string {
	unset := p.anyUnset("_t")
	if !p.reworksHistory() || len(unset) == 0 {
		return nil
	}
	rewritten := exists(records+" _s", p.sameRank("_t", "_s"))
	return []string{p.noteStored(p.history(), either(unset), exists(p.lateOf(records)+" _s", p.matches("_t")), "NOT "+rewritten)}
}

// notedVersions is a subquery for the stored rows that the records touch, with only the values that each
// row's own record set. A row with several notes comes once for each. One that is older than the records stays whole.
func (p *Plan) notedVersions(records string) string {
	has := fmt.Sprintf("CASE WHEN _n.%s IS NULL OR _h.%s < _s.%s THEN %s ELSE %s END || '1'",
		fieldsColumn, catalog.ValidFrom, sinceColumn, p.everyField("1"), p.notedFields())
	rows := nest(fmt.Sprintf("SELECT _h.*, %s AS %s\nFROM %s _h\nJOIN %s _s ON %s\nLEFT JOIN %s _n ON %s%s",
		has, HasColumn, p.history(), p.earliest(records), p.matches("_h"), p.Patches(), p.sameRank("_n", "_h"), Where(p.touched("_h"))))
	selected := catalog.ValidFrom + ", " + catalog.ValidTo + ", " + HasColumn
	for _, column := range p.versioned() {
		value := catalog.Quote(column.Name)
		if group := p.historyGroup(column); group != Everywhere {
			value = fmt.Sprintf("CASE WHEN %s THEN %s END AS %[2]s", p.Has("", group), value)
		}
		selected += ",\n  " + value
	}
	return nest(fmt.Sprintf("SELECT %s\nFROM %s _h", selected, rows))
}

// storedOr is the value that the row _s has in the history, _h, unless a delete has come before it. No earlier
// version explains a value if the history began with that row.
func (p *Plan) storedOr(column catalog.Column, fallback string) string {
	if fallback == "" {
		fallback = "NULL"
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", p.keepsStored(), catalog.Of("_h", column.Name), fallback)
}

// keepsStored is the condition that there is such a value.
func (p *Plan) keepsStored() string {
	kept := catalog.Of("_h", p.Table.Key[0]) + " IS NOT NULL"
	if p.hasLives() {
		kept += " AND _s." + lifeColumn + " = 0"
	}
	return kept
}

// hasLives says that a delete may start a key's new life, to which no value is carried.
func (p *Plan) hasLives() bool { return p.Table.SoftDelete == "" && p.Remembers() }

// RefuseIncomplete follows the history's step. It refuses the patches whose versions lack a NOT NULL column, which the
// table never saw as a later record supplied it, and says whether there were any. The batch must then be written again.
func (r *Run) RefuseIncomplete(ctx context.Context) (found bool, _ error) {
	if !r.Table.History || !r.Notes || r.Found.Intercepted {
		return false, nil
	}
	for _, column := range r.fedColumns() {
		if !column.Required() {
			continue
		}
		seqs, err := r.Seqs(ctx, fmt.Sprintf("%s _s, %s _h%s", r.Staging(), r.history(),
			Where(r.matches("_h"), r.sameRank("_h", "_s"), r.NotDelete("_s"), catalog.Of("_h", column.Name)+" IS NULL")))
		if err != nil {
			return false, err
		}
		for _, seq := range seqs {
			r.Refusals.Refuse(seq, &Refusal{Columns: []string{column.Name}, Reason: "missing from its version, but the column is NOT NULL and has no default"})
			found = true
		}
	}
	return found, nil
}
