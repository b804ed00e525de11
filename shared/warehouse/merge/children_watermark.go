package merge

import (
	"fmt"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Children have no watermark, so their parent's moves when they change, even if nothing else in its row does.
// That happens with a late record, and in a snapshot.

// markParents is the step, if one is needed, that moves the watermarks of the rows, _t, of some keys, _s.
func (r *Replacement) markParents(keys string, conditions ...string) []Step {
	if len(r.parent.WatermarkColumns()) == 0 {
		return nil
	}
	return []Step{single(MarkParents, r.parent.set(nil, keys, conditions...))}
}

// comparesChildren is for a snapshot, which replaces all children whether or not they have changed.
func (r *Replacement) comparesChildren() bool {
	return r.parent.IsSnapshot() && !r.parent.StartsEmpty() && len(r.parent.WatermarkColumns()) > 0
}

// old is the table of the children that were replaced.
func (r *Replacement) old() string { return r.Records.TempName("old_children") }

// comparedColumns leaves out those that the database fills anew for each row.
func (r *Replacement) comparedColumns() (columns []catalog.Column) {
	for _, column := range r.child.Columns {
		if r.child.CarriedAt(column.Name) >= 0 || column.Identity == catalog.NoIdentity && !varies(column.Default) {
			columns = append(columns, column.Bare())
		}
	}
	return columns
}

// stagedChildren is a query for the children that the staged records' keys have.
func (r *Replacement) stagedChildren() string {
	return fmt.Sprintf("SELECT %s\nFROM %s _c%s", catalog.List("_c", catalog.Names(r.comparedColumns())), r.child.Target(),
		Where(exists(r.Records.Staging()+" _s", r.child.linked("_c", r.parent))))
}

// saveOld is the step, if one is needed, that fills the table old.
func (r *Replacement) saveOld() []Step {
	if !r.comparesChildren() {
		return nil
	}
	creating := r.child.Dialect.Create(r.child.besideTarget(catalog.Definition{Name: r.old(), Temporary: true, Columns: r.comparedColumns()}))
	return []Step{{Kind: MarkParents, Statements: append(creating, "INSERT INTO "+r.old()+"\n"+r.stagedChildren()), Creates: r.old()}}
}

// MarkChanged is the step, if one is needed, that follows the new children.
func (r *Replacement) MarkChanged() []Step {
	if !r.comparesChildren() {
		return nil
	}
	var key, linked, same []string
	for i, link := range r.child.Parent.Links {
		before, now := catalog.Of("_o", link), catalog.Of("_n", link)
		linked = append(linked, before+" = "+now)
		if i < len(r.parent.Table.Key) {
			key = append(key, fmt.Sprintf("COALESCE(%s, %s) AS %s", before, now, catalog.Quote(r.parent.Table.Key[i])))
		}
	}
	for _, column := range r.comparedColumns() {
		same = append(same, r.child.same(column, "_o", "_n"))
	}
	return r.markParents(nest(fmt.Sprintf("SELECT DISTINCT %s\nFROM %s _o\nFULL JOIN %s _n ON %s%s",
		strings.Join(key, ", "), r.old(), nest(r.stagedChildren()), strings.Join(linked, " AND "), Where("NOT "+allOf(same)))))
}
