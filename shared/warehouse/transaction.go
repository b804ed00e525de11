package warehouse

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// Transaction is one attempt to commit a batch to all of a feed's targets. It holds the feed's lock.
type Transaction struct {
	// View is as it was read under the lock.
	View *View
	Fate Fate

	warehouse *Warehouse
	session   *session.Session
	steps     *journal.Steps
	// targets are in the order of View.Targets.
	targets   []*target
	committed bool
	// batch and entries are what Record was given, and unsent is what must still run before the commit.
	batch   string
	entries int
	unsent  []string
	// stepLog says that the procedures for `after` are installed.
	stepLog bool
	// watermark is zero unless some target has a column for it.
	watermark merge.Watermark
	// readRows says that the plan rests on rows that were read before the lock.
	readRows bool
	// finishing is what earlier merges left to run before the commit.
	finishing []string
}

// target is one table's part in a transaction.
type target struct {
	run       *merge.Run
	merger    Merger
	reshaping merge.Reshaping
	renames   renames
	// begunWith is its first job's layout, and emptied says that later jobs must leave the table's rows.
	begunWith merge.Layout
	emptied   bool
	// reshaped is the table as it was found, unless describeReshaped has read it again.
	reshaped *catalog.Table
	// children are its children's targets, and child is nil unless it is one.
	children []*target
	child    *child
}

// newTransaction plans a job for each of the view's targets, and writes nothing.
func (w *Warehouse) newTransaction(ctx context.Context, view *View, jobs []*merge.Job, refusals *merge.Refusals, steps *journal.Steps) (*Transaction, error) {
	view = view.withTargets(jobs)
	t := &Transaction{View: view, warehouse: w, session: w.Session, steps: steps, stepLog: view.State.StepLog}
	for i, job := range jobs {
		plan := merge.Plan{Job: *job, Dialect: w.Driver, Number: i}
		if job.Parent != nil && t.startsOver(jobs[job.Parent.Number]) {
			plan.Table.Mode = config.Replace // or its rows would be orphans
		}
		if t.startsOver(&plan.Job) { // the remembered deletes and patches will have been dropped
			found := *job.Found
			for _, own := range found.Own() {
				*own = catalog.Relation{Name: own.Name}
			}
			plan.Found = &found
		}
		next := &target{run: &merge.Run{Plan: plan, Session: w.Session, Steps: steps, Refusals: refusals.Of(i)}, reshaped: job.Found, begunWith: job.Layout}
		if job.Reshapes() {
			renamed := renamedSince(&next.run.Plan, view.TargetState(i))
			readRows, err := next.run.LearnFed(ctx, renamed)
			if err != nil {
				return nil, next.blame(unlessMoved(err))
			}
			t.readRows = t.readRows || readRows
			next.renames = followRenames(&next.run.Plan, renamed)
			next.reshaping = next.run.Reshape()
		}
		if job.Parent != nil {
			t.adopt(next, len(jobs)+i, refusals)
		}
		var err error
		if next.merger, err = w.newMerger(view.Feed, next.run); err != nil {
			return nil, next.blame(err)
		}
		t.targets = append(t.targets, next)
	}
	return t, nil
}

// Begin locks the feed's ledger, and reshapes its targets. It fails with ErrChanged if a target is no longer as its job was
// staged for. The caller must Close the transaction.
func (w *Warehouse) Begin(ctx context.Context, staged *View, jobs []*merge.Job, refusals *merge.Refusals, steps *journal.Steps) (*Transaction, error) {
	if err := w.Reconnect(ctx); err != nil {
		return nil, err
	}
	t, err := w.newTransaction(ctx, staged, jobs, refusals, steps)
	if err != nil {
		return nil, err
	}
	if err = t.prepare(ctx); err == nil {
		before := len(*steps)
		err = w.patiently(ctx, func() error {
			*steps = (*steps)[:before]
			return t.open(ctx)
		})
	}
	if err != nil {
		t.Close(ctx)
		return nil, err
	}
	return t, nil
}

// prepare does what can't be done under the lock, or needn't be.
func (t *Transaction) prepare(ctx context.Context) error {
	w := t.warehouse
	if len(t.View.moves) > 0 {
		return ErrChanged
	}
	if !t.View.isSetUp() {
		defer w.Session.Rollback(ctx)
		if err := w.Driver.SetUp(ctx, w.Session, t.View.Feed, w.createLedger(t.View.Feed)); err != nil {
			return err
		}
	}
	if err := t.retypeAllAlone(ctx); err != nil {
		return err
	}
	for _, target := range t.targets {
		if err := t.installStepLog(ctx, target); err != nil {
			return err
		}
		if err := target.prepare(ctx); err != nil {
			return target.blame(err)
		}
	}
	return nil
}

// startsOver says whether what is remembered of a job's table is to be forgotten.
func (t *Transaction) startsOver(job *merge.Job) bool {
	isOther := job.Found.Name != t.View.Table().Name
	return t.View.Afresh || job.Table.Mode == config.Replace || isOther && !job.Found.Exists()
}

func (t *Transaction) open(ctx context.Context) error {
	err := t.steps.Time("lock", func() (int64, error) {
		locked, err := t.warehouse.lock(ctx, t.View)
		if err == nil && t.readRows && locked.Head != t.View.Head {
			return 0, ErrChanged
		}
		if err == nil {
			t.View = locked
		}
		return 0, err
	})
	for _, target := range t.targets {
		if err == nil {
			err = target.blame(t.reshape(ctx, target))
		}
	}
	return err
}

// lock begins a transaction, and reads a view again under its feed's lock. It fails with ErrChanged if
// the tables have changed, or the ledger has been replaced or restored, or someone has been erased.
func (w *Warehouse) lock(ctx context.Context, seen *View) (*View, error) {
	if err := w.Session.Do(ctx, w.Driver.Begin(ctx, seen.Feed)...); err != nil {
		return nil, unlessMoved(err)
	}
	locked := w.newView(seen.targetNames())
	if err := w.describe(ctx, locked); err != nil {
		return nil, err
	}
	replaced := seen.isSetUp() && locked.stateID != seen.stateID || locked.Head < seen.Head || !locked.State.Erased.Equal(seen.State.Erased)
	if replaced || locked.Afresh != seen.Afresh || !reflect.DeepEqual(locked.Targets, seen.Targets) {
		return nil, ErrChanged
	}
	return locked, nil
}

// unlessMoved takes a missing table for a ledger that another loader has just moved.
func unlessMoved(err error) error {
	if session.Code(err) == "42P01" {
		return ErrChanged
	}
	return err
}

// findLastNumber takes the higher of the state's and the table's: the highest row may have been deleted, and
// others may have inserted numbers.
func (t *Transaction) findLastNumber(ctx context.Context, run *merge.Run) error {
	column := run.Table.RowNumber
	last, known := t.View.TargetState(run.Number).renumbered(run.Found)[column]
	if t.startsOver(&run.Job) {
		last, known = 0, false
	}
	run.LastNumber = last
	if column == "" {
		return nil
	}
	rows, err := t.session.Query(ctx, fmt.Sprintf("SELECT MAX(%s) FROM %s", catalog.Quote(column), run.Target()))
	if err != nil {
		return err
	}
	if highest := session.Number(rows[0][0]); !known || highest > last {
		run.LastNumber = highest
	}
	return nil
}

// Outcome is what became of the records in all the targets.
func (t *Transaction) Outcome() (sum merge.Outcome) {
	for _, target := range t.targets {
		if target.child == nil { // whose rows are no records
			sum.Add(target.run.Outcome)
		}
	}
	return sum
}

// Changes says in words how the targets' definitions change.
func (t *Transaction) Changes() (changes []string) {
	for _, target := range t.targets {
		for _, change := range target.reshaping.Changes {
			changes = append(changes, target.label()+change)
		}
	}
	return changes
}

// Number is the batch's place in the ledger.
func (t *Transaction) Number() int64 { return t.View.Head + 1 }

// Record makes the batch's state and ledger entries ready. After or Commit sends them.
func (t *Transaction) Record(ctx context.Context, batch string, entries []Entry) error {
	err := t.describeReshaped(ctx)
	if err != nil {
		return err
	}
	var comment []string
	if id := t.targets[0].reshaped.ID; id != t.View.State.TableID {
		comment, err = t.warehouse.relabelIfOwned(ctx, t.View, id)
	}
	t.batch, t.entries, t.unsent = batch, len(entries), slices.Concat(comment, t.recording(batch, entries))
	return err
}

func (t *Transaction) recording(batch string, entries []Entry) []string {
	return append(t.saveState(), t.warehouse.insertEntries(t.View.Feed, t.Number(), batch, entries)...)
}

// Commit follows Record. After an error, only the ledger can tell whether it committed.
func (t *Transaction) Commit(ctx context.Context) error {
	return t.steps.Time("commit", func() (int64, error) {
		err := t.session.Do(ctx, append(t.unsent, t.closing()...)...)
		t.committed = err == nil
		return int64(t.entries), err
	})
}

func (t *Transaction) closing() []string {
	statements := slices.Clone(t.finishing)
	for _, target := range t.targets {
		for _, merger := range target.mergers() {
			statements = append(statements, merger.Finish()...)
		}
	}
	return append(statements, "COMMIT")
}

// Close rolls back, unless the transaction has committed.
func (t *Transaction) Close(ctx context.Context) {
	if t.committed {
		return
	}
	t.session.Rollback(ctx)
	for _, target := range t.targets {
		for _, merger := range target.mergers() {
			merger.Close(ctx)
		}
	}
}
