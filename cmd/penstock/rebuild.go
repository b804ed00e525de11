package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/operate/rebuild"
	"github.com/penstock/penstock/shared/operate/status"
)

func (a *app) rebuildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rebuild TABLE",
		Short: "Load a table again from its files under today's config, and swap it in",
		Long: `Load a table again from its files under today's config, and swap it in with one commit. Loads go on
meanwhile. It refuses if a file is gone, or if the table holds something that no file explains.`,
		Example: "  penstock rebuild sales.orders\n  penstock rebuild sales.orders --without orders/2026/03/04/bad.json --yes",
		Args:    one("table"),
	}
	a.warehouseFlags(cmd)
	without := cmd.Flags().StringArray("without", nil, "undo this `file`, and keep it out; may be repeated")
	force := cmd.Flags().Bool("force", false, "go on though files are gone or rows unexplained, and lose those rows")
	ask := a.yesFlag(cmd)
	return a.operation(cmd, func(ctx context.Context, o *operate.Operator, args []string) error {
		tables, err := o.Tables(ctx, args...)
		if err != nil {
			return err
		}
		request := rebuild.Request{Table: tables[0], Force: *force}
		for _, name := range *without {
			request.Without = append(request.Without, o.Spellings(name))
		}
		report, err := runAt(ctx, a, o, request.Table, rebuild.Plan, request)
		if err != nil {
			return err
		}
		if !report.Refused {
			a.showRebuild(o, report, *force)
			if err := ask(ctx, "Rebuild "+request.Table+"?"); err != nil {
				return err
			}
			newTypes := report.NewTypes
			if report, err = runAt(ctx, a, o, request.Table, rebuild.Run, request); err != nil {
				return err
			}
			report.NewTypes = newTypes
		}
		return a.printRebuilt(o, report)
	})
}

// showRebuild says what will be done.
func (a *app) showRebuild(o *operate.Operator, plan rebuild.Report, force bool) {
	a.warn("%s will be loaded again from %s (%.1f MB), and swapped in with one commit. Neither `after` nor an AFTER trigger runs.",
		plan.Table, plural(plan.Files, "file"), float64(plan.Bytes)/1e6)
	for _, url := range plan.Without {
		a.warn("  %s is undone, and stays out.", o.ShortName(url))
	}
	for _, change := range plan.NewTypes {
		a.warn("  The %s.", change)
	}
	if !force {
		return
	}
	for _, lost := range []status.Files{plan.Lost.Gone, plan.Lost.Overwritten, plan.Lost.Replaced} {
		if lost.Count > 0 {
			a.warn("  What came from %s is lost: %s", plural(lost.Count, "file"), lost.List())
		}
	}
	a.warn("  Rows and values that no file explains are lost.")
}

func (a *app) printRebuilt(o *operate.Operator, report rebuild.Report) (err error) {
	switch {
	case a.json:
		err = a.printJSON(report)
	case report.Refused:
		a.printRefusal(o, report)
	default:
		for _, t := range report.Swapped {
			for _, change := range t.Changes {
				a.say("%s: %s", t.Table, change)
			}
			a.say("%s: rebuilt; %s inserted, %d updated, %d deleted", t.Table, plural(t.Inserted, "row"), t.Updated, t.Deleted)
		}
	}
	switch {
	case err != nil:
		return err
	case report.Refused:
		return errors.New("nothing was changed, as a rebuild would lose data: to go on all the same, add --force")
	case report.Rejected+int64(report.SetAside.Count) > 0:
		a.warn("Set aside: %s. To see why: penstock rejects %s", status.RecordsAndFiles(report.Rejected, int64(report.SetAside.Count)), status.Quote(report.Table))
		return errNeedsPerson
	}
	return nil
}

func (a *app) printRefusal(o *operate.Operator, report rebuild.Report) {
	const restore = "Put them back as they were, if you can."
	a.say("%s:", report.Table)
	a.printFiles(o, report.Lost.Gone, "Loaded, and gone", restore)
	a.printFiles(o, report.Lost.Overwritten, "Loaded, and overwritten", restore)
	a.printFiles(o, report.Lost.Replaced, "Loaded in an earlier version, which was overwritten", "What only that version gave can't be made again.")
	a.printFiles(o, report.SetAside, "Loaded, but refused by today's config", "Look at `format`, `max_rejects` and the types.")
	for _, t := range report.Unexplained {
		a.printRows(t.Rows, "In "+t.Table+", but in no loaded file")
		a.printRows(t.Values, "In "+t.Table+" with values that no loaded file explains")
	}
	if report.RetriedInserts {
		a.say("  Those may have been inserted before an older reject of their key was retried. --force gives each key its first record.")
	}
	if untraced := report.Untraced; untraced != nil {
		for _, url := range untraced.URLs {
			a.say("  %s is gone or overwritten.", o.ShortName(url))
		}
		a.say("  Without those bytes, what their %s gave can't be told from what others wrote, and --force loses both. "+
			"Put them back as they were and run this again, or look at the rows above first.", plural(untraced.Records, "record"))
	}
}
