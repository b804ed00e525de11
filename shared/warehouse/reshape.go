package warehouse

import (
	"context"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// RetypedError is an ErrChanged of the batch's own making.
type RetypedError struct {
	Changes []string
}

func (*RetypedError) Error() string { return ErrChanged.Error() }
func (*RetypedError) Unwrap() error { return ErrChanged }

// retypeAlone makes the changes of type that no transaction may hold. The batch must then be staged
// again, for the table as it has become.
func (t *Transaction) retypeAlone(ctx context.Context, target *target) error {
	w := t.warehouse
	var done *RetypedError
	for _, retype := range target.reshaping.Retypes {
		statements, alone := w.Driver.Retype(target.beforeRenames(retype))
		if !alone {
			continue
		}
		// Such a statement can't be told how long to wait, so it goes only once the table has just been free.
		err := w.alterAlone(ctx, t.View.Feed, []string{retype.Table})
		if err == nil {
			err = t.session.Do(ctx, statements...)
		}
		if err != nil {
			return t.giveUp(ctx, target, err, retype.To.Name)
		}
		if done == nil {
			done = &RetypedError{}
		}
		if retype.Table == target.run.Target() {
			done.Changes = append(done.Changes, retype.String())
		}
	}
	if done == nil {
		return nil
	}
	return done
}

// definition is one change to a target or a table beside it.
type definition struct {
	statements []string
	// column is the one that it adds or retypes, if any.
	column string
}

// definitions lists the DDL that a target's transaction runs.
func (t *Transaction) definitions(target *target) (all []definition) {
	run := target.run
	for _, own := range t.View.Targets[run.Number].Own() {
		if t.startsOver(&run.Job) && own.Exists() {
			all = append(all, definition{statements: []string{"DROP TABLE " + catalog.Qualified(own.Name)}})
		}
	}
	if len(target.renames) > 0 {
		all = append(all, definition{statements: target.renames.statements()})
	}
	for _, retype := range target.reshaping.Retypes {
		if statements, alone := t.warehouse.Driver.Retype(retype); !alone {
			all = append(all, definition{statements, retype.To.Name})
		}
	}
	for _, statement := range target.reshaping.Statements {
		all = append(all, definition{[]string{statement}, target.reshaping.Adds[statement]})
	}
	return all
}

// altered names the existing tables that some of the definitions alter.
func altered(run *merge.Run, definitions []definition) (tables []string) {
	for _, relation := range []catalog.Relation{run.Found.Relation, run.Found.History, run.Found.Deleted, run.Found.Patches} {
		name := catalog.Qualified(relation.Name)
		alters := func(d definition) bool {
			return slices.ContainsFunc(d.statements, func(sql string) bool { return strings.HasPrefix(sql, "ALTER TABLE "+name+" ") })
		}
		if relation.Exists() && slices.ContainsFunc(definitions, alters) {
			tables = append(tables, name)
		}
	}
	return tables
}

// reshape makes a target's tables fit the batch.
func (t *Transaction) reshape(ctx context.Context, target *target) error {
	definitions := t.definitions(target)
	if len(definitions) == 0 {
		return nil
	}
	return t.steps.Time("reshape", func() (int64, error) {
		column := definitions[0].column // which a refused lock is blamed on
		err := t.warehouse.altering(ctx, altered(target.run, definitions), func() error {
			for _, d := range definitions {
				column = d.column
				if err := t.session.Do(ctx, d.statements...); err != nil {
					return err
				}
			}
			return nil
		})
		return 0, t.giveUp(ctx, target, err, column)
	})
}

// emptying gives the statements that empty the ledger of a table that starts afresh, and the rows of one that
// is replaced. That keeps its ledger, or the next load would bring the replaced files back.
func (t *Transaction) emptying(target *target) (statements []string) {
	run := target.run
	if run.Number == 0 && t.View.Afresh {
		statements = append(statements, "DELETE FROM "+catalog.Qualified(t.View.Feed.Ledger))
	}
	if run.Table.Mode == config.Replace && run.Found.Exists() { // TRUNCATE would block readers, or commit
		statements = append(statements, "DELETE FROM "+run.Target())
	}
	return statements
}

func (t *Transaction) empty(ctx context.Context, target *target) error {
	statements := t.emptying(target)
	if len(statements) == 0 || target.emptied {
		return nil
	}
	target.emptied = true
	return t.steps.Time("empty", func() (int64, error) { return 0, t.session.Do(ctx, statements...) })
}
