package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A snapshot has every key's array, and most are as they were. So its elements are first staged and
// compared, and only the arrays that differ are written.

// Compare returns a run that stages the child's rows for DropUnchanged, or nil if nothing is to be compared.
// It takes a number for its temporary table that no target has.
func (r *Replacement) Compare(number int, refusals *Refusals) *Run {
	if r.parent.IsSnapshot() && !r.parent.StartsEmpty() {
		r.elements = &Run{Plan: *r.child, Session: r.Records.Session, Steps: r.Records.Steps, Refusals: refusals}
		r.elements.Number = number
	}
	return r.elements
}

// DropUnchanged takes out the records whose keys have those children already.
func (r *Replacement) DropUnchanged(ctx context.Context) error {
	if _, err := r.Records.Do(ctx, r.unchanged()); err != nil {
		return err
	}
	return r.narrow(ctx)
}

// MarkChanged is the step, if one is needed, for the parents of the arrays that were left. It follows the
// parents' own writes, by which the database may refuse a record.
func (r *Replacement) MarkChanged() []Step {
	if r.elements == nil {
		return nil
	}
	return r.markParents()
}

func (r *Replacement) unchanged() Step {
	records, child := r.Records.Staging(), r.child
	var key, linked, same []string
	for i, link := range child.Parent.Links {
		stored, staged := catalog.Of("_c", link), catalog.Of("_e", link)
		linked = append(linked, stored+" = "+staged)
		if i < len(r.parent.Table.Key) {
			key = append(key, fmt.Sprintf("COALESCE(%s, %s) AS %s", stored, staged, catalog.Quote(r.parent.Table.Key[i])))
		}
	}
	for _, column := range child.Columns {
		same = append(same, child.holdsElement(column))
	}
	stored := fmt.Sprintf("SELECT _c.*\nFROM %s _c%s", child.Target(), Where(exists(records+" _s", child.linked("_c", r.parent))))
	differing := fmt.Sprintf("SELECT %s\nFROM %s _c\nFULL JOIN %s _e ON %s%s",
		strings.Join(key, ", "), nest(stored), r.elements.Staging(), strings.Join(linked, " AND "), Where("NOT "+allOf(same)))
	return single(CompareArrays, fmt.Sprintf("DELETE FROM %s\nWHERE NOT %s", records, exists(nest(differing)+" _d", r.parent.SameKey("_d", records))))
}

// holdsElement is the condition that a column of a child's row, _c, is as the element _e would make it.
// It is empty for a column of the user's that no file has filled.
func (p *Plan) holdsElement(column catalog.Column) string {
	switch at := p.CarriedAt(column.Name); {
	case at < 0 && column.Origin == catalog.Declared && !slices.Contains(p.Memory.Filled, column.Name):
		return ""
	case at < 0:
		return p.isUnset(column)
	case p.Carried[at].Group == Everywhere:
		return p.same(column, "_c", "_e")
	default:
		return fmt.Sprintf("(%[1]s AND %[2]s OR NOT %[1]s AND %[3]s)", p.Has("_e", p.Carried[at].Group), p.same(column, "_c", "_e"), p.isUnset(column))
	}
}

// isUnset is the condition that a column of _c is as an element without it would leave it.
func (p *Plan) isUnset(column catalog.Column) string {
	stored := catalog.Of("_c", column.Name)
	switch {
	case column.Identity != catalog.NoIdentity || varies(column.Default):
		return "TRUE"
	case column.Default == "":
		return stored + " IS NULL"
	}
	return "COALESCE(" + p.Dialect.Same(column, stored, fmt.Sprintf("CAST(%s AS %s)", column.Default, column.TypeName())) + ", FALSE)"
}
