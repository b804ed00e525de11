package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/operate/erase"
)

// receipt is what `erase` reports. It holds no value.
type receipt struct {
	Lifted     bool          `json:"lifted,omitempty"`
	Tables     []load.Erased `json:"tables"`
	OutOfReach []string      `json:"out_of_reach,omitempty"`
}

func (a *app) eraseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erase TABLE... --where COLUMN=VALUE",
		Short: "Remove a person from all that Penstock keeps, and keep them out",
		Long: `Remove the rows that match, with their keys' history, children, remembered deletes and patches, and the
person's rejects. Salted hashes then keep them out of later loads. It shows what it will do, and asks.
If it is cut short, run it again. It exits with 3 if rows stay whose value differs only in case.`,
		Example: "  penstock erase crm.people sales.orders --where email=ann@example.com\n  penstock erase crm.people --where email=ann@example.com --lift",
	}
	where := cmd.Flags().StringArray("where", nil, "the person's `COLUMN=VALUE`; if repeated, a row must match all")
	lift := cmd.Flags().Bool("lift", false, "let files that have arrived since the erasure load the person again")
	ask := a.yesFlag(cmd)
	a.warehouseFlags(cmd)
	return a.operation(cmd, func(ctx context.Context, o *operate.Operator, args []string) (err error) {
		request := load.Erasing{Lift: *lift, DryRun: true}
		if request.Where, err = parseWhere(*where); err != nil {
			return err
		}
		if len(args) == 0 {
			return operate.Usage("name the tables to erase the person from")
		}
		tables, err := feedsNamed(ctx, o, args)
		if err != nil {
			return err
		}
		// Every table is looked at before any is changed, so that a wrong column changes none.
		plan, err := a.eraseFrom(ctx, o, tables, request)
		if err != nil {
			return err
		}
		for _, t := range plan.Tables {
			if *lift && t.Erasure == "" {
				return operate.Usage("nobody with that %s was erased from %s, so nothing was changed", strings.Join(t.Columns, " and "), t.Table)
			}
			a.warnLines(describeErased(t, *lift, "will be"))
		}
		if err := ask(ctx, "Go ahead?"); err != nil {
			return err
		}
		request.DryRun = false
		done, err := a.eraseFrom(ctx, o, tables, request)
		if err != nil {
			return fmt.Errorf("it is not finished, so run the command again: %w", err)
		}
		return a.printReceipt(done)
	})
}

// feedsNamed refuses a routed or child table. Its feed's other tables may have a column of the same name for something else.
func feedsNamed(ctx context.Context, o *operate.Operator, given []string) ([]string, error) {
	for _, text := range given {
		feeds, err := o.Tables(ctx, text)
		if err != nil {
			return nil, err
		}
		if name, err := config.ParseTableName(text); err == nil && name.String() != feeds[0] {
			return nil, operate.Usage("%s is loaded as a part of %s, whose tables are erased from together: name that, and a column of its own", name, feeds[0])
		}
	}
	return o.Tables(ctx, given...)
}

// parseWhere never quotes what it was given.
func parseWhere(given []string) (where []load.Equality, _ error) {
	for _, text := range given {
		column, value, _ := strings.Cut(text, "=")
		column = strings.TrimSpace(column)
		if column == "" || strings.TrimSpace(value) == "" {
			return nil, operate.Usage("write --where as COLUMN=VALUE, with neither left empty")
		}
		if slices.ContainsFunc(where, func(e load.Equality) bool { return strings.EqualFold(e.Column, column) }) {
			return nil, operate.Usage("--where names %s twice, and a row must match all: erase one person at a time", column)
		}
		where = append(where, load.Equality{Column: column, Value: value})
	}
	if len(where) == 0 {
		return nil, operate.Usage("say who is to be erased, with --where COLUMN=VALUE")
	}
	return where, nil
}

func (a *app) eraseFrom(ctx context.Context, o *operate.Operator, tables []string, request load.Erasing) (receipt, error) {
	r := receipt{Lifted: request.Lift}
	if !request.Lift {
		r.OutOfReach = erase.OutOfReach
	}
	for _, table := range tables {
		if o.Stack != nil {
			a.warn("%s: the stack is searching it", table)
		}
		erased, err := runAt(ctx, a, o, table, erase.Person, erase.Request{Table: table, Erasing: request})
		if err != nil {
			return r, err
		}
		r.Tables = append(r.Tables, erased)
	}
	return r, nil
}

// describeErased takes "will be" or "is".
func describeErased(t load.Erased, lift bool, tense string) string {
	who := fmt.Sprintf("%s: the person with that %s %s", t.Table, strings.Join(t.Columns, " and "), tense)
	if lift {
		return fmt.Sprintf("%s let in again, from files that arrived after %s", who, t.At.Format(time.RFC3339))
	}
	lines := []string{who + " erased, and kept out of later loads"}
	if len(t.Removed) == 0 {
		lines = append(lines, "No row has that value. Unless it was erased before, check its spelling.")
	}
	if t.Keys > 0 {
		lines = append(lines, plural(t.Keys, "key")+" with that value, now or in the past")
	}
	for _, removed := range t.Removed {
		lines = append(lines, fmt.Sprintf("%s of %s", plural(removed.Rows, "row"), removed.Table))
	}
	if t.Rejects > 0 {
		lines = append(lines, plural(t.Rejects, "reject"))
	}
	if t.Withheld > 0 {
		lines = append(lines, "the text of "+plural(t.Withheld, "reject")+" that may be theirs")
	}
	if t.Batches > 0 {
		lines = append(lines, "messages in "+plural(t.Batches, "batch record"))
	}
	if t.OtherCase > 0 {
		lines = append(lines, fmt.Sprintf("NOT %s whose value differs only in case: if that is the same person, erase that spelling too", plural(t.OtherCase, "row")))
	}
	if t.CaseHidden {
		lines = append(lines, "a value this long is looked for under its hash with a million likely mixes of capitals: `penstock verify --deep` lists any other as extra")
	}
	return strings.Join(lines, "\n  ")
}

func (a *app) printReceipt(r receipt) error {
	if a.json {
		if err := a.printJSON(r); err != nil {
			return err
		}
	} else {
		for _, t := range r.Tables {
			a.sayLines(describeErased(t, r.Lifted, "is"))
			a.say("  Erasure %s, of %s", t.Erasure, t.At.Format(time.RFC3339))
		}
		if len(r.OutOfReach) > 0 {
			a.sayLines("Penstock can't reach:\n  " + strings.Join(r.OutOfReach, "\n  "))
		}
	}
	if slices.ContainsFunc(r.Tables, func(t load.Erased) bool { return t.OtherCase > 0 }) {
		return errNeedsPerson
	}
	return nil
}
