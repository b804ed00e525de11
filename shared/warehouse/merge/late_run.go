package merge

import (
	"context"
	"slices"
)

// NoteBefore comes before the writes, when Staging has just the records to be written.
func (r *Run) NoteBefore(ctx context.Context) (err error) {
	r.LateCount, err = r.Do(ctx, r.notesBefore()...)
	return err
}

// NoteAfter follows the writes, when Staging has lost the records that were refused. It makes ready for
// ApplyLate. Unless some staged records went unwritten, a batch of whole records need look for no late ones.
func (r *Run) NoteAfter(ctx context.Context, anyUnwritten bool) error {
	steps := r.notesAfter()
	if anyUnwritten && r.Ranked() && r.Deletes && r.Table.SoftDelete == "" && !r.Table.History {
		steps = append(steps, single(Remember, r.rememberLate()))
	}
	_, err := r.Do(ctx, steps...)
	if err == nil && anyUnwritten && !r.Notes && r.MayFill() {
		r.LateCount, err = r.Do(ctx, r.pickLate())
	}
	if err != nil || r.LateCount == 0 {
		return err
	}
	// A history's rows are about to be noted, if they are older than a column.
	r.Memory.Fed.Noted = r.Memory.Fed.Noted || r.Table.History
	step := r.createFills()
	r.created(step)
	return r.Session.Do(ctx, step.Statements...)
}

// LateWrites is what ApplyLate did.
type LateWrites struct {
	// Records counts the late records that filled or cleared something.
	Records int64
	// Unfilled says that fewer rows were filled than there were keys, and Unflagged that a soft delete is still overdue.
	Unfilled, Unflagged bool
}

// ApplyLate does what the writes have left undone for some staged records: it flags the new rows of keys
// that were soft-deleted already, and has late records fill fields. vet, unless nil, sees Fills before that.
func (r *Run) ApplyLate(ctx context.Context, records string, vet func(context.Context) error) (done LateWrites, err error) {
	if done.Unflagged, err = r.applyOverdue(ctx, records); err != nil || r.LateCount == 0 || len(r.fillable()) == 0 {
		return done, err
	}
	done.Records, err = r.Exec(ctx, Step{Statements: r.pickFills(records)})
	if err != nil || done.Records == 0 {
		return done, err
	}
	if vet != nil {
		if err := vet(ctx); err != nil {
			return done, err
		}
	}
	r.Memory.Fed.Noted = true
	keys, err := r.Count(ctx, r.keysOf(r.filling())+" _s")
	if err != nil {
		return done, err
	}
	rows, err := r.Exec(ctx, Step{Statements: slices.Concat(r.noteFills(), []string{r.fill()})})
	done.Unfilled = rows < keys
	return done, err
}

func (r *Run) applyOverdue(ctx context.Context, records string) (left bool, _ error) {
	if !r.Ranked() || !r.outlivesDeletes() {
		return false, nil
	}
	due, err := r.Count(ctx, r.overdue(records)+" _s")
	if err != nil || due == 0 {
		return false, err
	}
	r.Memory.Fed.Noted = true
	flagged, err := r.Exec(ctx, Step{Statements: r.flagOverdue(records)})
	return flagged < due, err
}

// PreviewLate lists the statements that change the table only if some record proves late.
func (p *Plan) PreviewLate() (statements []string) {
	if p.Rows == nil || p.StartsEmpty() {
		return nil
	}
	if p.Ranked() && p.outlivesDeletes() {
		statements = p.flagOverdue(p.Staging())
	}
	if !p.MayFill() || len(p.fillable()) == 0 {
		return statements
	}
	if !p.Notes {
		statements = append(statements, p.pickLate().Statements...)
	}
	return slices.Concat(statements, p.createFills().Statements, p.pickFills(p.Staging()), p.noteFills(), []string{p.fill()})
}

// HasLateWork says whether ApplyLate may have anything to do.
func (r *Run) HasLateWork() bool { return r.LateCount > 0 || r.Ranked() && r.outlivesDeletes() }

// TimeLate runs what applies the late records, if there may be any, and counts as applied those that it says have filled something.
func (r *Run) TimeLate(apply func() (filled int64, err error)) error {
	if !r.HasLateWork() {
		return nil
	}
	return r.Steps.Time(string(FillLate), func() (int64, error) {
		filled, err := apply()
		r.Outcome.Add(Outcome{Applied: filled, Superseded: -filled})
		return filled, err
	})
}
