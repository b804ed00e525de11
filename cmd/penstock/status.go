package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/operate/status"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [TABLE | FILE]",
		Short: "Show each table's lag, backlog, rejects and last error, or what became of one file",
		Long: `Show each table's lag, backlog, rejects and last error, and what to do about them. Given a table's
name, show only that table; given a file, what became of it. Exits with 3 when a person is needed.`,
		Example: "  penstock status\n  penstock status orders/2026/03/04/part-1.json.gz\n  penstock status --waiting sales.orders",
		Args:    cobra.MaximumNArgs(1),
	}
	waiting := cmd.Flags().Bool("waiting", false, "list the files that wait, oldest first")
	var since moment
	cmd.Flags().Var(&since, "since", "look for FILE only in batches since then, such as 7d or 2026-03-04")
	return a.operation(cmd, func(ctx context.Context, o *operate.Operator, args []string) error {
		tables, err := o.Tables(ctx, args...)
		if len(args) > 0 && !*waiting {
			known, listErr := o.Tables(ctx)
			// A rule for many tables accepts almost any name, so only a table that has had work counts.
			if listErr == nil && (err != nil || !slices.Contains(known, tables[0])) {
				return a.fileStatus(ctx, o, args[0], since.Time)
			}
			err = errors.Join(err, listErr)
		}
		if err != nil {
			return err
		}
		if *waiting {
			events, err := o.Status.Queued(ctx, tables, "")
			if err != nil {
				return err
			}
			return a.printFileEvents(o, events, "No file is waiting.")
		}
		report, err := o.Report(ctx, tables)
		if err != nil {
			return err
		}
		if len(args) == 0 {
			report.Unmatched, report.UnmatchedAmong = o.Strays(ctx)
		}
		if a.json {
			err = a.printJSON(report)
		} else {
			report.Write(a.out, time.Now())
		}
		if err == nil && report.NeedsPerson() {
			return errNeedsPerson
		}
		return err
	})
}

func (a *app) fileStatus(ctx context.Context, o *operate.Operator, name string, since time.Time) error {
	events, err := o.FileHistory(ctx, name, since)
	if err != nil {
		return err
	}
	if err := a.printFileEvents(o, events, o.ExplainNoHistory(ctx, name)); err != nil {
		return err
	}
	if len(events) == 0 || slices.ContainsFunc(events, func(f status.FileEvent) bool { return f.Open > 0 }) {
		return errNeedsPerson
	}
	return nil
}

func (a *app) printFileEvents(o *operate.Operator, events []status.FileEvent, none string) error {
	switch {
	case a.json:
		return a.printJSON(map[string]any{"files": append([]status.FileEvent{}, events...)})
	case len(events) == 0:
		a.say("%s", none)
	default:
		status.WriteFileEvents(a.out, events, o.ShortName)
	}
	return nil
}

func (a *app) logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logs [TABLE...]",
		Short:   "Show the steps of recent batches, with times and counts",
		Example: "  penstock logs\n  penstock logs sales.orders --since 2h",
	}
	last := cmd.Flags().UintP("last", "n", 5, "show only this many batches, or with 0 all (with --since, all by default)")
	var since moment
	cmd.Flags().Var(&since, "since", "show batches since then, such as 2h, 7d or 2026-03-04")
	return a.operation(cmd, func(ctx context.Context, o *operate.Operator, args []string) error {
		tables, err := o.Tables(ctx, args...)
		if err != nil {
			return err
		}
		if !since.IsZero() && !cmd.Flags().Changed("last") {
			*last = 0
		}
		batches, err := o.Status.Batches(ctx, tables, since.Time, int(*last))
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(map[string]any{"batches": batches})
		}
		if len(batches) == 0 {
			a.say("There are no batches to show (%s).", o.Where())
		}
		for i, batch := range batches {
			if i > 0 {
				fmt.Fprintln(a.out)
			}
			status.WriteBatch(a.out, batch)
		}
		return nil
	})
}
