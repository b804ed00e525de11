package main

import (
	"context"
	"strings"

	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/operate/verify"
	"github.com/penstock/penstock/shared/warehouse"
)

// verifyRows adds each table's comparison with its shadow to the report.
func (a *app) verifyRows(ctx context.Context, o *operate.Operator, report verify.Report) error {
	for i, t := range report.Tables {
		deep, err := runAt(ctx, a, o, t.Name, verify.Rows, t.Name)
		if err != nil {
			return err
		}
		report.Tables[i].Deep = &deep
	}
	return nil
}

func (a *app) printDeep(table string, deep *verify.Deep) {
	if deep == nil {
		return
	}
	for _, t := range deep.Tables {
		a.printRows(t.Missing, "Missing from "+t.Name)
		a.printRows(t.Extra, "Extra in "+t.Name)
		a.printRows(t.Differing, "Differing in "+t.Name)
		if len(t.MissingColumns) > 0 {
			a.say("  Columns that the files fill, and %s lacks: %s", t.Name, strings.Join(t.MissingColumns, ", "))
		}
		if !t.Any() {
			a.say("  No row of %s differs from its files.", t.Name)
		}
	}
	for _, what := range deep.Unjudged {
		a.say("  Couldn't judge %s", what)
	}
	if deep.Differs() {
		a.say("  To make the rows what the files give: penstock rebuild %s, with --force to give up extra rows and other values", status.Quote(table))
	}
}

func (a *app) printRows(rows warehouse.Rows, heading string) {
	if rows.Count == 0 {
		return
	}
	a.say("  %s: %s", heading, plural(rows.Count, "row"))
	for _, name := range rows.Names {
		a.say("    %s", name)
	}
	if more := rows.Count - int64(len(rows.Names)); more > 0 && len(rows.Names) > 0 {
		a.say("    and %d more", more)
	}
}
