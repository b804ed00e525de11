package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/operate/demo"
	"github.com/penstock/penstock/shared/warehouse/embedded"
)

func (a *app) demoCommand() *cobra.Command {
	var keep, sql bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole pipeline on this machine, with no set-up",
		Long: `Land a few Firehose-style files in a temporary folder, take them through the pipeline
into an embedded PostgreSQL, and check the table. Nothing is left behind.`,
		Example: "  penstock demo\n  penstock demo --keep",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.runDemo(cmd.Context(), keep, sql) },
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "stay up for a look, until Ctrl-C")
	cmd.Flags().BoolVar(&sql, "sql", false, "also print the transaction that ran for the update")
	return cmd
}

func (a *app) runDemo(ctx context.Context, keep, sql bool) error {
	dir, err := os.MkdirTemp("", "penstock-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := embedded.Start(ctx, embedded.Options{Settings: map[string]string{"fsync": "off"}, Notify: a.notify})
	if err != nil {
		return err
	}
	defer a.closeEmbedded(server)
	path := filepath.Join(dir, config.FileName)
	if err := os.WriteFile(path, []byte(demo.Config), 0o600); err != nil {
		return err
	}
	cfg, err := (&app{configPath: path}).config()
	if err != nil {
		return err
	}
	cfg.Warehouse.URL = server.URL()

	story := a
	if a.json {
		story = &app{out: io.Discard}
	}
	story.sayLines("Firehose-style objects land one by one, under this config:\n\n" + demo.Config)
	steps, err := demo.Play(ctx, cfg, story.printStep)
	if err != nil {
		return err
	}
	rows, err := demo.Rows(ctx, server.URL())
	if err != nil {
		return err
	}
	if sql {
		story.printTransaction(steps[1].SQL)
	}
	story.printDemoTable(rows)
	if !slices.EqualFunc(rows, demo.Answer(), slices.Equal) {
		return fmt.Errorf("the table is wrong, which is a bug in Penstock: it should be %q", demo.Answer())
	}
	story.say("\nChecked: the table is right. Try your own file: penstock load FILE --table NAME --key COLUMN")
	if a.json {
		err = a.printJSON(map[string]any{"steps": steps, "columns": rows[0], "rows": rows[1:]})
	}
	if keep && err == nil {
		a.warn("\nStill up, until Ctrl-C. In another terminal:\n  %s\n  penstock status --config %s", server.ConnectCommand(), path)
		<-ctx.Done()
	}
	return err
}

func (a *app) printStep(number int, step demo.Step) {
	a.say("\n%d. %s", number, step.Title)
	for _, record := range step.Records {
		a.say("     %s", record)
	}
	for _, change := range step.Changes {
		a.say("   %s", change)
	}
	for _, reject := range step.Rejects {
		reject.File = filepath.Base(reject.File)
		a.say("   set aside: %s", describeReject(reject))
	}
	a.say("   %s", describeCounts(step.Counts))
}

func (a *app) printTransaction(update []string) {
	a.say("\nThe transaction that ran for the update:\n")
	begin := slices.IndexFunc(update, func(sql string) bool { return strings.HasPrefix(sql, "BEGIN") })
	for _, sql := range update[max(0, begin):] {
		a.sayLines(sql + ";")
	}
}

func (a *app) printDemoTable(rows [][]string) {
	a.say("\nThe table:\n")
	columns := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		writeLine(columns, "  %s", []any{strings.Join(row, "\t")})
	}
	_ = columns.Flush() // as with every line of a report, a closed pipe is no failure
}
