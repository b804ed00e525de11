package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A key's children are those of its newest record that has the array, or is a delete. As a rule that
// record is the parent row's own, so its version needn't be kept. Where the row has moved on without the
// array, the child's Deleted table has the version at which its rows were last replaced, or NULL for never.

// The kinds of step that a child adds.
const (
	PickArrays    StepKind = "pick arrays"
	CompareArrays StepKind = "compare arrays"
	ClearChildren StepKind = "clear children"
	DateArrays    StepKind = "date arrays"
	MarkParents   StepKind = "mark parents"
)

// Parent ties a child's layout to its parent's.
type Parent struct {
	// Number is the parent's index among the feed's targets, and Path is the array's.
	Number int
	Path   string
	// Links are the child's columns for the parent's key, and then the one for an element's index.
	Links []string
	// Lacked says that some record is without the array.
	Lacked bool
}

// Arrays are a child's Rows: the elements of those records that may win.
type Arrays interface {
	// Without leaves out the records that the parent's table has refused.
	Without(refused *Refused)
	// Only leaves out all but some records, which are in order.
	Only(winners []Seq)
	// NewAbove says that no table has a key whose first column has a higher sort key. Such a key's one record
	// with the array wins without being among the Records. It needs Pruned.
	NewAbove(highest []byte)
	// Pruned says that each key has at most one record with the array and, before it, one without.
	Pruned() bool
	// Records has a row for each record, with some of the parent's columns. Its one group marks those that set the array.
	Records(carried []Carried) Rows
	// Holders refuses the records whose elements have been refused.
	Holders(elements *Refused, refuse func(Seq, *Refusal)) error
}

// Replacement finds the records that replace their key's children, and removes the old ones. It comes before
// the parent's writes, whose earlier versions it needs.
type Replacement struct {
	// Records is a run for the parent's table, of which only the staging is done.
	Records       *Run
	parent, child *Plan
	// elements is set by Compare.
	elements *Run
}

// NewReplacement takes a number for its temporary table that no target has.
func NewReplacement(parent, child *Run, number int, refusals *Refusals) *Replacement {
	records := &Run{Plan: parent.Plan, Session: parent.Session, Steps: parent.Steps, Refusals: refusals}
	records.Number, records.Carried, records.Groups, records.Deletes = number, nil, 1, false
	records.Table.Checks, records.Table.After = nil, nil
	records.Table.SoftDelete = "" // to the children, every delete is hard
	for _, name := range parent.identifying() {
		records.Carried = append(records.Carried, Carried{Column: parent.Column(name).Bare(), Group: Everywhere})
	}
	records.Rows = child.Arrays.Records(records.Carried)
	return &Replacement{Records: records, parent: &parent.Plan, child: &child.Plan}
}

// keepsVersions says whether a record can come too late for an array.
func (r *Replacement) keepsVersions() bool {
	return r.Records.Table.Mode != config.Insert && len(r.Records.Table.Version) > 0
}

// IsNeeded is false where there is nothing to replace or to remember, as in most first loads.
func (r *Replacement) IsNeeded() bool {
	p := r.Records
	return !p.StartsEmpty() || p.Remembers() || !r.child.StartsEmpty() || !r.child.Arrays.Pruned() || r.child.Parent.Lacked && r.keepsVersions()
}

// KeyHolder is a column that has the first column of some keys.
type KeyHolder struct{ Table, Column string }

// KeyHolders lists where a key may be known already. It is empty if the records can't be compared with those by their sort keys.
func (r *Replacement) KeyHolders() []KeyHolder {
	p := r.Records
	key, link := p.Column(p.Table.Key[0]), r.child.Column(r.child.Parent.Links[0])
	if !r.child.Arrays.Pruned() || !key.ByteOrder || link.SQL != key.SQL {
		return nil
	}
	holders := []KeyHolder{{p.Target(), key.Name}, {r.child.Target(), link.Name}}
	if p.Remembers() {
		holders = append(holders, KeyHolder{p.Deleted(), key.Name})
	}
	if r.keepsVersions() {
		holders = append(holders, KeyHolder{r.child.Deleted(), key.Name})
	}
	return holders
}

// Reshape adds the table of versions to the child's reshaping. Parents that have no children yet have never had the array.
func (r *Replacement) Reshape(reshaping *Reshaping) {
	if !r.keepsVersions() {
		return
	}
	p, versions := r.Records, r.Records.deletedDefinition()
	versions.Name = r.child.Deleted()
	reshaping.fit(p.Dialect, r.child.Found.Deleted, versions)
	if !r.child.Found.Deleted.Exists() && !p.StartsEmpty() {
		reshaping.Statements = append(reshaping.Statements, fmt.Sprintf("INSERT INTO %s (%s)\nSELECT DISTINCT %s\nFROM %s _s%s",
			versions.Name, catalog.List("", p.Table.Key), catalog.List("_s", p.Table.Key), p.Target(),
			Where(fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s _c WHERE %s)", r.child.Target(), r.child.linked("_c", &p.Plan)))))
	}
}

// linked joins a child's rows to _s, which has its parent's key.
func (p *Plan) linked(child string, parent *Plan) string {
	terms := make([]string, len(parent.Table.Key))
	for i, name := range parent.Table.Key {
		terms[i] = catalog.Of(child, p.Parent.Links[i]) + " = " + catalog.Of("_s", name)
	}
	return strings.Join(terms, " AND ")
}

// AfterFloor gives a child's steps after its parent's floor has risen, if it has. The children of removed
// rows go, and so do those that a row above the floor has kept from a record below it.
func (p *Plan) AfterFloor(parent *Plan) []Step {
	removal := parent.Removal
	if removal == nil && len(parent.Floors) == 0 || !parent.Found.Exists() && parent.Rows == nil {
		return nil
	}
	steps := []Step{single(ClearChildren, fmt.Sprintf("DELETE FROM %s\nWHERE NOT %s",
		p.Target(), exists(parent.Target()+" _s", p.linked(p.Target(), parent), parent.notFlagged("_s"))))}
	hasVersions := p.Found.Deleted.Exists() || p.Rows != nil
	if removal == nil || removal.Below == "" || removal.Damage != "" || !hasVersions {
		return steps
	}
	floor := p.Dialect.Literal(removal.Below)
	return append(steps, single(ClearChildren, fmt.Sprintf("DELETE FROM %s\nUSING %s _s, %s _t%s", p.Target(), p.Deleted(), parent.Target(),
		Where(p.linked(p.Target(), parent), parent.SameKey("_t", "_s"),
			catalog.Of("_s", catalog.OrderColumn)+" < "+floor, catalog.Of("_t", catalog.OrderColumn)+" >= "+floor))))
}

func (r *Replacement) sets(alias string) string { return r.Records.Has(alias, 0) }

// hasVersion says that the table of versions has a row, _v, with the key of _s and that meets the conditions.
func (r *Replacement) hasVersion(conditions ...string) string {
	return exists(r.child.Deleted()+" _v", append([]string{r.Records.matches("_v")}, conditions...)...)
}

// hasOther is hasVersion for another staged record, _o.
func (r *Replacement) hasOther(conditions ...string) string {
	return exists(r.Records.Staging()+" _o", append([]string{r.Records.SameKey("_o", "_s")}, conditions...)...)
}

// losers are the steps that take out the records whose arrays have no effect.
func (r *Replacement) losers() []Step {
	p := r.Records
	steps := append(p.ties(), p.rememberFloors()...)
	drop := func(query string) {
		steps = append(steps, single(PickArrays, fmt.Sprintf("DELETE FROM %s WHERE %s IN %s", p.Staging(), SeqColumn, nest(query))))
	}
	switch {
	case p.Table.Mode == config.Insert:
		drop(p.Stale(p.Staging()))
	case r.keepsVersions():
		query := fmt.Sprintf("SELECT _s.%s FROM %s _s, %s _t%s", SeqColumn, p.Staging(), p.Target(),
			Where(r.sets("_s"), p.matches("_t"), p.outranks("_t"), "NOT "+r.hasVersion(p.yields("_v"))))
		if p.Remembers() {
			query += fmt.Sprintf("\nUNION ALL\nSELECT _s.%s FROM %s _s%s", SeqColumn, p.Staging(), Where(r.sets("_s"), p.hasNewerDelete()))
		}
		drop(query)
	case p.IsSnapshot() && p.Removal != nil && len(p.Removal.Newer) > 0:
		drop(fmt.Sprintf("SELECT _s.%s FROM %s _s, %s _t%s", SeqColumn, p.Staging(), p.Target(), Where(p.matches("_t"), either(r.parent.inNewerScopes("_t")))))
	}
	if !r.child.Arrays.Pruned() {
		order, rivals := p.Rising("_s"), ""
		if p.Table.Mode != config.Insert {
			order, rivals = strings.Join(suffixed("_s", append(slices.Clone(p.Table.Version), SeqColumn), " DESC"), ", "), r.sets("_s")
		}
		drop(fmt.Sprintf("SELECT %[1]s FROM (\n  SELECT _s.%[1]s, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s) AS %s\n  FROM %s _s%s\n) _s\nWHERE %[4]s > 1",
			SeqColumn, catalog.List("_s", p.Table.Key), order, placeColumn, p.Staging(), Where(rivals)))
	}
	return steps
}

func (r *Replacement) clear() Step {
	child := r.child.Target()
	return single(ClearChildren, fmt.Sprintf("DELETE FROM %s\nUSING %s _s%s", child, r.Records.Staging(), Where(r.child.linked(child, &r.Records.Plan), r.sets("_s"))))
}

func (r *Replacement) forget() Step {
	p, versions := r.Records, r.child.Deleted()
	return single(DateArrays, fmt.Sprintf("DELETE FROM %s\nUSING %s _s%s", versions, p.Staging(), Where(p.matches(versions), r.sets("_s"))))
}

// markParents is the step, if one is needed, that moves the watermarks of some records' rows. Children have no
// watermark, so their parent's moves when they change, even if nothing else in its row does.
func (r *Replacement) markParents(conditions ...string) []Step {
	if len(r.parent.WatermarkColumns()) == 0 {
		return nil
	}
	return []Step{single(MarkParents, r.parent.set(nil, r.Records.Staging(), conditions...))}
}

// remember keeps the versions of the arrays that will be older than their parents. Late says that a record may
// have set one under a newer row.
func (r *Replacement) remember(late bool) (steps []Step) {
	p := r.Records
	insert := func(values, from string, conditions ...string) {
		steps = append(steps, single(DateArrays, fmt.Sprintf("INSERT INTO %s (%s)\nSELECT DISTINCT %s\nFROM %s _s%s%s",
			r.child.Deleted(), catalog.List("", p.identifying()), values, p.Staging(), from, Where(conditions...))))
	}
	own := catalog.List("_s", p.identifying())
	if late {
		insert(own, "", r.sets("_s"), p.hasRow(p.outranks("_t")))
		steps = append(steps, r.markParents(r.sets("_s"), p.outranks("_t"))...)
	}
	if !r.child.Parent.Lacked {
		return steps
	}
	insert(own, "", r.sets("_s"), r.hasOther("NOT "+r.sets("_o"), p.outranks("_o")), "NOT "+r.hasVersion())
	stored := catalog.List("_s", p.Table.Key)
	for _, name := range p.identifying()[len(p.Table.Key):] {
		stored += ", " + catalog.Of("_t", name)
	}
	insert(stored, fmt.Sprintf("\nLEFT JOIN %s _t ON %s", p.Target(), p.matches("_t")),
		"NOT "+r.sets("_s"), p.yields("_t"), "NOT "+r.hasOther(r.sets("_o")), "NOT "+r.hasVersion())
	return steps
}

// DropLosers takes staged records. It says whether any has lost, so that the child now has fewer rows.
func (r *Replacement) DropLosers(ctx context.Context) (narrowed bool, _ error) {
	for _, step := range r.losers() {
		lost, err := r.Records.Do(ctx, step)
		if err != nil {
			return false, err
		}
		narrowed = narrowed || lost > 0
	}
	if !narrowed {
		return false, nil
	}
	return true, r.narrow(ctx)
}

// narrow leaves the child only the elements of the records that are still staged.
func (r *Replacement) narrow(ctx context.Context) error {
	winners, err := r.Records.Seqs(ctx, r.Records.Staging()+" _s"+Where(r.sets("_s")))
	if err == nil {
		r.child.Arrays.Only(winners)
	}
	return err
}

// Clear removes the children that those records replace.
func (r *Replacement) Clear(ctx context.Context) error {
	p := r.Records
	if _, err := p.Do(ctx, r.clear()); err != nil || !r.keepsVersions() {
		return err
	}
	forgotten, err := p.Do(ctx, r.forget())
	if err == nil {
		_, err = p.Do(ctx, r.remember(forgotten > 0)...)
	}
	return err
}

// Preview lists the statements by which it may write.
func (r *Replacement) Preview() []string {
	steps := r.losers()
	if r.elements != nil {
		steps = append(steps, r.unchanged())
	}
	steps = append(steps, r.clear())
	if r.keepsVersions() {
		steps = slices.Concat(steps, []Step{r.forget()}, r.remember(true))
	}
	return r.Records.Preview(steps)
}
