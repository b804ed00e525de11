package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/operate/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [TABLE...]",
		Short: "Say whether the source, the ledger and the table agree",
		Long: `Name the files that no table matches, that aren't loaded, or that have changed since they were.
It changes nothing, and exits with 3 if there is a difference.`,
		Example: "  penstock verify\n  penstock verify sales.orders --deep",
	}
	a.warehouseFlags(cmd)
	deep := cmd.Flags().Bool("deep", false, "also build each table again beside itself, and name the rows that differ")
	return a.operation(cmd, func(ctx context.Context, o *operate.Operator, args []string) error {
		report, err := a.verifyFiles(ctx, o, args)
		if err == nil && *deep {
			err = a.verifyRows(ctx, o, report)
		}
		if err != nil {
			return err
		}
		if a.json {
			err = a.printJSON(report)
		} else {
			a.printVerified(o, report)
		}
		if err == nil && report.Differs() {
			return errNeedsPerson
		}
		return err
	})
}

// verifyFiles lists the config's source once for all its tables.
func (a *app) verifyFiles(ctx context.Context, o *operate.Operator, args []string) (report verify.Report, _ error) {
	tables, err := o.Tables(ctx, args...)
	if err != nil {
		return report, err
	}
	if len(o.Config.Rules) == 0 {
		return report, operate.Usage("there is nothing to verify (%s): no config has tables, and nothing has been loaded", o.Where())
	}
	configured := slices.DeleteFunc(slices.Clone(tables), func(name string) bool {
		_, known := o.Config.Table(name)
		return o.IsRecalled(name) || !known && len(args) == 0
	})
	if len(configured) > 0 || len(tables) == 0 {
		if report, err = runAt(ctx, a, o, "", verify.Files, verify.FilesRequest{Tables: configured, All: len(args) == 0}); err != nil {
			return report, err
		}
	}
	for _, name := range tables {
		if !o.IsRecalled(name) || slices.ContainsFunc(report.Tables, func(t verify.Table) bool { return t.Name == name }) {
			continue
		}
		own, err := runAt(ctx, a, o, name, verify.Files, verify.FilesRequest{Tables: []string{name}})
		if err != nil {
			return report, err
		}
		report.Tables = append(report.Tables, own.Tables...)
	}
	return report, nil
}

func (a *app) printVerified(o *operate.Operator, report verify.Report) {
	for _, t := range report.Tables {
		name := status.Quote(t.Name)
		a.say("%s: %s loaded%s", t.Name, plural(t.Loaded, "file"), also(t.Waiting, "on the way")+also(t.Expired, "expired")+also(t.LeftOut, "left out"))
		a.printFiles(o, t.NotLoaded, "Not loaded", "To load them: penstock replay "+name)
		a.printFiles(o, t.Changed, "Changed since the ledger had them", "To load what is new in them: penstock replay "+name)
		a.printFiles(o, t.SetAside, "Set aside", fmt.Sprintf("To see why: penstock rejects %s. After a fix: penstock replay %[1]s --rejects", name))
		a.printFiles(o, t.GoneInPart, "Loaded in part, and gone", fmt.Sprintf("To undo the part: penstock rebuild %s --without FILE. Or put the file back, and replay", name))
		if t.OpenRejects > 0 {
			a.say("  Rejected, and still open: %s. To see why: penstock rejects %s", plural(t.OpenRejects, "record"), name)
		}
		if t.Emptied {
			a.say("  The table is empty, though its files gave it rows. To bring them back: penstock rebuild %s", name)
		}
		a.printDeep(t.Name, t.Deep)
	}
	if report.Unmatched.Count > 0 {
		a.say("The source:")
		a.printFiles(o, report.Unmatched, "Matched by no table", status.StrayAdvice)
	}
	if !report.Differs() {
		a.say("No difference was found.")
	}
}

func also(count int, what string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(", %d %s", count, what)
}

func (a *app) printFiles(o *operate.Operator, files status.Files, heading, advice string) {
	if files.Count == 0 {
		return
	}
	a.say("  %s: %s", heading, plural(files.Count, "file"))
	for _, url := range files.Names {
		a.say("    %s", o.ShortName(url))
	}
	if more := files.Count - len(files.Names); more > 0 {
		a.say("    and %d more", more)
	}
	a.say("  %s", advice)
}
