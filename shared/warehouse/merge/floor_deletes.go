package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A change stream's floor acts as a delete of every key, at its rank. Most rows need only be removed.
// The delete is spelt out for a key where something else depends on it: a late record, or a history.

// Reshapes says whether the tables must be made to fit the job.
func (j *Job) Reshapes() bool { return j.Rows != nil || j.Removal != nil && len(j.Removal.Raised) > 0 }

// floorAbove is the SQL of the lowest floor above a row, or NULL. A row without an order is below them all.
func (p *Plan) floorAbove(alias string) string {
	var cases strings.Builder
	for _, floor := range p.Floors {
		fmt.Fprintf(&cases, " WHEN COALESCE(%s, '') < %[2]s THEN %[2]s", catalog.Of(alias, catalog.OrderColumn), p.Dialect.Literal(floor))
	}
	return fmt.Sprintf("CAST(CASE%s END AS %s)", cases.String(), p.Column(catalog.OrderColumn).TypeName())
}

// floorDeletes is a subquery for the keys of some rows, _t, each with the floor above it as its order.
func (p *Plan) floorDeletes(from string) string {
	return nest(fmt.Sprintf("SELECT DISTINCT %s, %s AS %s\nFROM %s", catalog.List("_t", p.Table.Key), p.floorAbove("_t"), catalog.OrderColumn, from))
}

// rememberFloors is the step, if one is needed, that gives the staged records below a floor a delete to lose to.
func (p *Plan) rememberFloors() []Step {
	if len(p.Floors) == 0 {
		return nil
	}
	below := catalog.Of("_t", catalog.OrderColumn) + " < " + p.Dialect.Literal(slices.Max(p.Floors))
	return []Step{single(Remember, fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM %s _s%s", p.Deleted(), catalog.List("", p.identifying()),
		catalog.List("_s", p.identifying()), p.floorDeletes(p.Staging()+" _t"+Where(below)), Where("NOT "+exists(p.Deleted()+" _d", p.sameRank("_d", "_s")))))}
}

// raiseFloor removes the rows before the batch's are written, as those may need their unique values.
func (r *Remover) raiseFloor(ctx context.Context) error {
	if err := r.countStored(ctx); err != nil {
		return err
	}
	if err := r.settleGone(ctx, []string{r.run.findGone(false)}, r.run.Removal.Spared); err != nil {
		return err
	}
	if err := r.removeRest(ctx); err != nil || r.Removed.Damage != "" {
		return err
	}
	if _, err := r.run.Do(ctx, r.run.clearBelowFloor()...); err != nil {
		return err
	}
	deletes := r.run.lateDeletes()
	if deletes == nil {
		return nil
	}
	err := r.run.Steps.Time(string(DeleteLate), func() (int64, error) { return deletes.applyLateDeletes(ctx) })
	r.run.Memory.Fed = deletes.Memory.Fed
	return err
}

// lateDeletes is a run for the deletes of the raised floors. It is nil if there is no history for them to enter.
func (r *Run) lateDeletes() *Run {
	if len(r.Removal.Raised) == 0 || !r.Table.History {
		return nil
	}
	deletes := &Run{Plan: r.Plan, Session: r.Session, Steps: new(journal.Steps), Refusals: NewRefusals()}
	deletes.Table.Checks, deletes.Table.After = nil, nil
	deletes.Carried, deletes.Groups, deletes.LowestKey, deletes.Retried = nil, 0, nil, nil
	deletes.Deletes, deletes.Notes, deletes.Objects = true, false, nil
	for _, name := range r.identifying() {
		deletes.Carried = append(deletes.Carried, Carried{Column: r.Column(name), Group: Everywhere})
	}
	return deletes
}

// stageFloorDeletes picks the keys that have a history just below a raised floor, but for those whose rows had to stay.
func (p *Plan) stageFloorDeletes() []string {
	var raised []string
	for _, floor := range p.Removal.Raised {
		raised = append(raised, p.Dialect.Literal(floor))
	}
	order := catalog.Of("_s", catalog.OrderColumn)
	stays := exists(p.Target()+" _t", p.SameKey("_t", "_s"), p.notFlagged("_t"), not(catalog.Of("_t", catalog.OrderColumn)+" >= "+order))
	return append(p.Dialect.Create(p.Temporary(p.Staging())),
		fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s, ROW_NUMBER() OVER (ORDER BY %[3]s), TRUE\nFROM %s _s%s", p.Staging(), catalog.List("", p.Sent()),
			catalog.List("_s", p.identifying()), p.floorDeletes(p.history()+" _t"), Where(order+" IN ("+strings.Join(raised, ", ")+")", "NOT "+stays)))
}

// applyLateDeletes drops its temporary tables, whose names the batch's own records need.
func (r *Run) applyLateDeletes(ctx context.Context) (int64, error) {
	r.created(Step{Creates: r.Staging()})
	count, err := r.Exec(ctx, Step{Statements: r.stageFloorDeletes()})
	if err != nil {
		return 0, err
	}
	if r.Table.SoftDelete == "" { // the patches above the floor lose what they carried over it
		if err := r.NoteAfter(ctx, true); err != nil {
			return 0, err
		}
	}
	if _, err := r.Do(ctx, r.History()...); err != nil {
		return 0, err
	}
	return count, r.Session.Do(ctx, "DROP TABLE "+strings.Join(r.Temporaries, ", "))
}

// previewFloor lists what raiseFloor runs, but for the statements that depend on what it finds.
func (r *Remover) previewFloor() []string {
	run := r.run
	r.temporaries = []string{run.gone()}
	statements := slices.Concat(run.createKeys(run.gone()), []string{run.findGone(false), run.remove(run.gone())}, run.closeGone())
	for _, step := range run.clearBelowFloor() {
		statements = append(statements, step.Statements...)
	}
	if deletes := run.lateDeletes(); deletes != nil {
		statements = slices.Concat(statements, deletes.stageFloorDeletes(), deletes.Preview(deletes.History()),
			[]string{"DROP TABLE " + run.Staging() + ", " + run.Spliced()})
	}
	return statements
}

// DeleteLate is the step in which a floor enters the history.
const DeleteLate StepKind = "floor's deletes"
