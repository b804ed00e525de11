package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Staging is a Merger that goes no further than a run's staging table.
type Staging interface {
	lifecycle
	// HighestKey gives the highest sort key in some columns, or says that it isn't worth finding.
	HighestKey(ctx context.Context, holders []merge.KeyHolder) (sortKey []byte, found bool, _ error)
	// Stage fails with ErrRefused as Merge does.
	Stage(ctx context.Context) error
	PreviewStage() []string
}

// lifecycle is what comes before and after a Merger's writes.
type lifecycle interface {
	Prepare(ctx context.Context) error
	Finish() []string
	Close(ctx context.Context)
}

// child is what only a child's target has.
type child struct {
	parent      *target
	replacement *merge.Replacement
	// records stages the parent's records for it. It is nil where that isn't needed.
	records Staging
	// elements stages the child's own rows, where they are compared with the stored ones. unread are its refusals.
	elements Staging
	unread   *merge.Refusals
}

// adopt ties a child's target to its parent's. It takes a number for temporary tables that no target has.
func (t *Transaction) adopt(next *target, number int, refusals *merge.Refusals) {
	parent := t.targets[next.run.Parent.Number]
	next.child, parent.children = &child{parent: parent}, append(parent.children, next)
	t.planReplacement(next, number, refusals, &next.reshaping)
}

// planReplacement finds out what must make way for a child's rows.
func (t *Transaction) planReplacement(next *target, number int, refusals *merge.Refusals, reshaping *merge.Reshaping) {
	if next.run.Rows == nil {
		return
	}
	parent := next.child.parent
	next.run.Arrays.Without(parent.run.Refusals.Refused.Clone())
	replacement := merge.NewReplacement(parent.run, next.run, number, refusals.Of(number))
	replacement.Reshape(reshaping)
	if !replacement.IsNeeded() {
		return
	}
	c, driver := next.child, t.warehouse.Driver
	c.replacement, c.records = replacement, driver.NewStaging(t.View.Feed, replacement.Records)
	number += len(t.View.Targets) // past those of all the other children
	if elements := replacement.Compare(number, refusals.Of(number)); elements != nil {
		c.elements, c.unread = driver.NewStaging(t.View.Feed, elements), elements.Refusals
	}
}

// stagings are those that a target has beside its merger.
func (t *target) stagings() []Staging {
	if t.child == nil {
		return nil
	}
	return slices.DeleteFunc([]Staging{t.child.records, t.child.elements}, func(s Staging) bool { return s == nil })
}

// mergers are all that a target has.
func (t *target) mergers() (all []lifecycle) {
	for _, staging := range t.stagings() {
		all = append(all, staging)
	}
	return append(all, t.merger)
}

// prepare leaves the merger of a child that is compared to makeWay.
func (t *target) prepare(ctx context.Context) error {
	for _, staging := range t.stagings() {
		if err := staging.Prepare(ctx); err != nil {
			return err
		}
	}
	if t.child != nil && t.child.elements != nil {
		return nil
	}
	return t.merger.Prepare(ctx)
}

// blame marks an error in a routed table, or in its child, as that table's.
func (t *target) blame(err error) error {
	if t.child != nil {
		return t.child.parent.blame(err)
	}
	if err == nil || t.run.Number == 0 {
		return err
	}
	return &TargetError{Table: t.run.Table.Name, Err: err}
}

// label begins what is said of any target but the first.
func (t *target) label() string {
	if t.run.Number == 0 {
		return ""
	}
	return t.run.Found.Name.Table + ": "
}

// parents are the targets that are no one's children.
func (t *Transaction) parents() []*target {
	return slices.DeleteFunc(slices.Clone(t.targets), func(target *target) bool { return target.child != nil })
}

// Merge applies each target's rows.
func (t *Transaction) Merge(ctx context.Context) error {
	if err := t.raiseWatermark(ctx); err != nil {
		return err
	}
	return t.mergeFamilies(ctx)
}

func (t *Transaction) mergeFamilies(ctx context.Context) error {
	for _, parent := range t.parents() {
		err := t.mergeFamily(ctx, parent)
		// A file is set aside for so many refusals, but not for those of one of its routed tables.
		if refusals := parent.run.Refusals; errors.Is(err, ErrRefused) && parent.run.Number > 0 && refusals.AnyOverLimit() {
			_, first := refusals.Refused.First()
			err = fmt.Errorf("the database refused more than %d of one file's records; the first: %s", merge.MaxRefusals, first.Reason)
		}
		if err != nil {
			return parent.blame(err)
		}
	}
	return nil
}

// mergeFamily removes old children before their parents are written, and adds new ones after, as a foreign key
// between them would need. A record is loaded whole or not at all, so any new refusal takes a new transaction.
func (t *Transaction) mergeFamily(ctx context.Context, parent *target) error {
	for _, target := range slices.Concat(parent.children, []*target{parent}) {
		if err := t.empty(ctx, target); err != nil {
			return err
		}
	}
	if parent.run.Rows == nil && parent.run.Removal == nil {
		return nil
	}
	for _, target := range parent.children {
		if err := target.makeWay(ctx); err != nil {
			return err
		}
	}
	refused := parent.run.Refusals.Refused.Clone()
	if err := t.findLastNumber(ctx, parent.run); err != nil {
		return err
	}
	if err := parent.merger.Merge(ctx); err != nil {
		return err
	}
	if len(parent.children) > 0 && !refused.SameRecords(parent.run.Refusals.Refused) {
		return ErrRefused
	}
	for _, target := range parent.children {
		if err := target.addChildren(ctx); err != nil {
			return err
		}
		if _, err := target.run.Do(ctx, target.lastSteps()...); err != nil {
			return err
		}
	}
	return nil
}

// makeWay removes the children that the batch replaces.
func (t *target) makeWay(ctx context.Context) error {
	c := t.child
	if c.records == nil {
		return nil
	}
	if highest, found, err := c.records.HighestKey(ctx, c.replacement.KeyHolders()); err != nil {
		return err
	} else if found {
		t.run.Arrays.NewAbove(highest)
	}
	err := c.records.Stage(ctx)
	if unread := c.replacement.Records.Refusals; unread.Refused.Len() > 0 && (err == nil || errors.Is(err, ErrRefused)) {
		c.parent.run.Refusals.RefuseAll(unread.Take())
		return ErrRefused
	}
	if err != nil {
		return err
	}
	narrowed, err := c.replacement.DropLosers(ctx)
	if err == nil && c.elements != nil {
		err = t.dropUnchanged(ctx, narrowed)
	}
	if err == nil {
		err = c.replacement.Clear(ctx)
	}
	if err != nil || !narrowed && c.elements == nil {
		return err
	}
	return t.merger.Prepare(ctx) // only now are its rows known
}

// dropUnchanged spares a snapshot the arrays that are stored already. Narrowed says that some records have lost.
func (t *target) dropUnchanged(ctx context.Context, narrowed bool) error {
	c := t.child
	if narrowed {
		if err := c.elements.Prepare(ctx); err != nil {
			return err
		}
	}
	if err := t.refuseHolders(c.unread, c.elements.Stage(ctx)); err != nil {
		return err
	}
	return c.replacement.DropUnchanged(ctx)
}

func (t *target) addChildren(ctx context.Context) error {
	if t.run.Rows == nil {
		return nil
	}
	return t.refuseHolders(t.run.Refusals, t.merger.Merge(ctx))
}

// refuseHolders follows a step that gave err, and may have refused elements. Their records are then refused whole.
func (t *target) refuseHolders(elements *merge.Refusals, err error) error {
	if elements.Refused.Len() == 0 || err != nil && !errors.Is(err, ErrRefused) {
		return err
	}
	if err := t.run.Arrays.Holders(elements.Take(), t.child.parent.run.Refusals.Refuse); err != nil {
		return err
	}
	return ErrRefused
}

// lastSteps follow a child's new rows.
func (t *target) lastSteps() []merge.Step {
	steps := t.run.AfterFloor(&t.child.parent.run.Plan)
	if t.child.replacement != nil {
		steps = append(steps, t.child.replacement.MarkChanged()...)
	}
	return steps
}

// previewFamily lists what mergeFamily would run.
func (t *Transaction) previewFamily(parent *target) (statements []string, _ error) {
	for _, target := range slices.Concat(parent.children, []*target{parent}) {
		statements = append(statements, t.emptying(target)...)
	}
	if parent.run.Rows == nil && parent.run.Removal == nil {
		return statements, nil
	}
	for _, target := range parent.children {
		for _, staging := range target.stagings() {
			statements = append(statements, staging.PreviewStage()...)
		}
		if replacement := target.child.replacement; replacement != nil {
			statements = append(statements, replacement.Preview()...)
		}
	}
	parent.run.LastNumber = t.View.TargetState(parent.run.Number).Numbers[parent.run.Table.RowNumber]
	for _, target := range slices.Concat([]*target{parent}, parent.children) {
		if target == parent || target.run.Rows != nil {
			merging, err := target.merger.Preview()
			if err != nil {
				return nil, err
			}
			statements = append(statements, merging...)
		}
		if target != parent {
			statements = append(statements, target.run.Plan.Preview(target.lastSteps())...)
		}
	}
	return statements, nil
}

// retypeAllAlone is retypeAlone for every target, so that they cost the batch one more staging between them.
func (t *Transaction) retypeAllAlone(ctx context.Context) error {
	var all *RetypedError
	for _, target := range t.targets {
		err := t.retypeAlone(ctx, target)
		if done, ok := errors.AsType[*RetypedError](err); ok {
			all = cmp.Or(all, &RetypedError{})
			for _, change := range done.Changes {
				all.Changes = append(all.Changes, target.label()+change)
			}
		} else if err != nil {
			return target.blame(err)
		}
	}
	if all == nil {
		return nil
	}
	return all
}
