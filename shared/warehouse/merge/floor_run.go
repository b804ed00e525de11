package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/session"
)

// RefusesRemovals is a Dialect whose constraints and triggers can refuse to let a row go.
type RefusesRemovals interface {
	// TryRemoval runs a statement and counts its rows. If it is refused, the transaction goes on without it.
	TryRemoval(ctx context.Context, s *session.Session, statement string) (rows int64, refused bool, err error)
	// EachRemoval is a statement that removes a table's keys one at a time, and passes over those that are refused.
	EachRemoval(keys string, remove func(keys string) string) string
}

// Remover carries out a job's Removal, around the writing of its rows.
type Remover struct {
	run *Run
	// set is nil unless the rows are a snapshot's, and have a key.
	set *setRows
	// stored counts the scope's rows before the batch, and gone those that are still to be removed.
	stored, gone int64
	temporaries  []string

	Removed Removed
}

// NewRemover must come before anything reads the run's rows.
func NewRemover(run *Run) *Remover {
	r := &Remover{run: run, Removed: Removed{Damage: run.Removal.Damage}}
	if run.IsSnapshot() && run.Keyed() && run.Rows != nil {
		r.set = newSetRows(&run.Job)
		run.Rows = r.set
	}
	return r
}

// Apply removes the rows that are below the floor, and has write apply the batch's own. It fails with
// *GuardError if a person must confirm that.
func (r *Remover) Apply(ctx context.Context, write func(context.Context) error) error {
	if !r.run.Keyed() {
		return r.swap(ctx, write)
	}
	if r.set != nil {
		defer r.set.changed.disk.Close()
	}
	if r.run.Removal.Below != "" {
		if err := r.raiseFloor(ctx); err != nil {
			return err
		}
		return write(ctx)
	}
	compared, err := r.removeMissing(ctx)
	if err == nil && !compared {
		err = r.countStored(ctx)
	}
	if err != nil {
		return err
	}
	findsInSQL := !compared && r.stored > 0
	if r.set != nil {
		r.set.allStaged = findsInSQL
	}
	if err := write(ctx); err != nil {
		return err
	}
	var refused []Key
	staged := false
	if r.set != nil && !compared {
		if refused, staged, err = r.set.survey(r.run.Refusals.Refused); err != nil {
			return err
		}
	}
	if r.set != nil {
		r.Removed.Unchanged = r.run.Outcome.Superseded + r.set.unchanged
		r.run.Outcome.Superseded += r.set.unchanged + r.set.repeats
	}
	if findsInSQL {
		if err := r.settleGone(ctx, []string{r.run.findGone(staged)}, slices.Concat(refused, r.run.Removal.Spared)); err != nil {
			return err
		}
	}
	return r.removeRest(ctx)
}

// swap is Apply for a table without a key, in which no record can be matched with its row.
func (r *Remover) swap(ctx context.Context, write func(context.Context) error) (err error) {
	run, removal := r.run, r.run.Removal
	if err := r.countStored(ctx); err != nil {
		return err
	}
	guarded := r.stored > 0 && !removal.Confirmed
	const unmatched = ", and without a key nothing tells which rows to keep"
	if guarded && removal.Damage != "" {
		return &GuardError{removal.Damage + unmatched}
	}
	if err := removal.guard(r.stored, r.stored-removal.Records); err != nil {
		return err
	}
	if r.stored > 0 {
		if r.Removed.Rows, err = run.Do(ctx, single(Remove, run.removeScope())); err != nil {
			return err
		}
	}
	if err := write(ctx); err != nil {
		return err
	}
	if seq, why := run.Refusals.Refused.First(); guarded && why != nil {
		return &GuardError{fmt.Sprintf("its record %d was refused (%s)%s", seq.Record(), why.Reason, unmatched)}
	}
	return nil
}

func (r *Remover) countStored(ctx context.Context) (err error) {
	if r.run.Found.Exists() {
		r.stored, err = r.run.Count(ctx, r.run.liveRows())
	}
	return err
}

// removeMissing compares the rows here, if the warehouse can hand them over. It removes the missing
// ones before the writes, which may need their unique values.
func (r *Remover) removeMissing(ctx context.Context) (compared bool, _ error) {
	if r.set == nil || !r.run.Found.Exists() {
		return false, nil
	}
	found, err := r.run.compare(ctx, r.set)
	if found == nil {
		return false, err
	}
	r.stored = found.stored
	if len(found.missing) == 0 {
		return true, nil
	}
	if err := r.settleGone(ctx, r.run.insertKeys(r.run.gone(), found.missing), r.run.Removal.Spared); err != nil {
		return true, err
	}
	return true, r.tryRemoval(ctx)
}

// settleGone fills the table gone, and holds it to the guards.
func (r *Remover) settleGone(ctx context.Context, filling []string, spared []Key) error {
	run := r.run
	r.temporaries = append(r.temporaries, run.gone())
	statements := slices.Concat(run.createKeys(run.gone()), filling)
	switch {
	case len(spared) == 0:
	case r.Removed.Damage == "" && run.parsesKey():
		r.Removed.Damage = "a record was rejected, and only the database can read its key"
	case r.Removed.Damage == "":
		statements, r.temporaries = append(statements, run.spare(spared)...), append(r.temporaries, run.spared())
	}
	err := run.Steps.Time(string(FindMissing), func() (_ int64, err error) {
		if err := run.Session.Do(ctx, statements...); err != nil {
			return 0, err
		}
		r.gone, err = run.Count(ctx, run.gone())
		return r.gone, err
	})
	if err != nil {
		return err
	}
	if r.Removed.Damage != "" {
		r.Removed.Withheld, r.gone = r.gone, 0
	}
	return run.Removal.guard(r.stored, r.gone)
}

// tryRemoval removes all that is gone, or leaves it for later if the database refuses any.
func (r *Remover) tryRemoval(ctx context.Context) error {
	if r.gone == 0 {
		return nil
	}
	run, rows, refused := r.run, int64(0), false
	err := run.Steps.Time(string(Remove), func() (_ int64, err error) {
		if careful, ok := run.Dialect.(RefusesRemovals); ok {
			rows, refused, err = careful.TryRemoval(ctx, run.Session, run.remove(run.gone()))
		} else {
			rows, err = run.Exec(ctx, single(Remove, run.remove(run.gone())))
		}
		return rows, err
	})
	if err != nil || refused {
		return err
	}
	return r.conclude(ctx, rows == r.gone)
}

// removeRest follows the writes, which may have freed rows that others referred to.
func (r *Remover) removeRest(ctx context.Context) error {
	if err := r.tryRemoval(ctx); err != nil || r.gone == 0 {
		return err
	}
	each := r.run.Dialect.(RefusesRemovals).EachRemoval(r.run.gone(), r.run.remove)
	if _, err := r.run.Do(ctx, single(Remove, each)); err != nil {
		return err
	}
	return r.conclude(ctx, false)
}

// conclude counts the rows that have gone, and ends their history.
func (r *Remover) conclude(ctx context.Context, allWent bool) (err error) {
	run := r.run
	r.Removed.Rows, r.gone = r.gone, 0
	if !allWent {
		if r.Removed.Refused, err = run.Exec(ctx, single(Remove, run.forgetStaying())); err != nil {
			return err
		}
		if r.Removed.Rows, err = run.Count(ctx, run.gone()); err != nil {
			return err
		}
	}
	return run.Session.Do(ctx, run.closeGone()...)
}

// Preview puts the removal's statements around those of the writes.
func (r *Remover) Preview(writes []string) []string {
	run := r.run
	switch {
	case !run.Found.Exists() || run.Removal.Damage != "":
		return writes
	case run.Removal.Below != "":
		return append(r.previewFloor(), writes...)
	case !run.Keyed():
		return append([]string{run.removeScope()}, writes...)
	}
	r.temporaries = []string{run.gone()}
	creating, removing := run.createKeys(run.gone()), append([]string{run.remove(run.gone())}, run.closeGone()...)
	if reader, ok := run.scopeReader(); ok && r.set != nil {
		query := "-- The rows are compared with the files. Missing keys go into " + run.gone() + ", and only new and changed records are sent.\n" +
			reader.ScopeQuery(&run.Plan, run.readColumns())
		return slices.Concat([]string{query}, creating, removing, writes)
	}
	return slices.Concat(writes, creating, []string{run.findGone(run.Rows != nil)}, removing)
}

// Finish drops the temporary tables, which on Redshift would outlast the commit.
func (r *Remover) Finish() []string {
	if len(r.temporaries) == 0 {
		return nil
	}
	return []string{"DROP TABLE " + strings.Join(r.temporaries, ", ")}
}

// The kinds of step that a floor adds.
const (
	Compare     StepKind = "compare"
	FindMissing StepKind = "find missing rows"
	Remove      StepKind = "remove"
)
