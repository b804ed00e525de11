package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/operate/status"
)

func (a *app) rejectsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rejects [TABLE...]",
		Short: "List the records and files that are set aside, and why",
		Example: `  penstock rejects
  penstock rejects sales.orders --limit 0 --json   # all, with each record's text
  penstock rejects sales.orders --dismiss          # give up on them`,
	}
	limit := cmd.Flags().Uint("limit", 50, "show only this many, or with 0 all")
	dismiss := cmd.Flags().Bool("dismiss", false, "close the tables' rejects without loading them; they can't be replayed afterwards")
	file := cmd.Flags().String("file", "", "dismiss only the rejects of this `file`")
	cmd.MarkFlagsMutuallyExclusive("dismiss", "limit")
	return a.operation(cmd, func(ctx context.Context, o *operate.Operator, args []string) error {
		switch oneFile := cmd.Flags().Changed("file"); {
		case *dismiss && len(args) == 0:
			return operate.Usage("name the table whose rejects are to be dismissed")
		case oneFile && (!*dismiss || *file == ""):
			return operate.Usage("--file takes a file's name, and goes with --dismiss; `penstock status FILE` says what became of one")
		}
		tables, err := o.Tables(ctx, args...)
		if err != nil {
			return err
		}
		if *dismiss {
			if err := o.CheckWholeFeeds(args, tables); err != nil {
				return err
			}
			return a.dismiss(ctx, o, tables, *file)
		}
		rejects, err := o.Status.Rejects(ctx, tables, int(*limit))
		if err != nil {
			return err
		}
		if a.json {
			return rejects.WriteJSON(a.out)
		}
		return rejects.Write(a.out, o.ShortName)
	})
}

func (a *app) dismiss(ctx context.Context, o *operate.Operator, tables []string, file string) error {
	var all []operate.Dismissed
	for _, table := range tables {
		d, err := o.Dismiss(ctx, table, file)
		if err != nil {
			return err
		}
		all = append(all, d)
		switch {
		case a.json:
		case d.Records+d.Files == 0:
			a.say("%s: there is nothing to dismiss; `penstock rejects` lists what is open", table)
		default:
			a.say("%s: dismissed %s, kept in %s until `aws.retain` has passed.", table, status.RecordsAndFiles(d.Records, d.Files), d.KeptAt)
		}
	}
	if a.json {
		return a.printJSON(map[string]any{"dismissed": all})
	}
	return nil
}
