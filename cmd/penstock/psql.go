package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/operate"
)

func (a *app) psqlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "psql [-- ARGUMENT...]",
		Short:   "Open psql on the embedded PostgreSQL",
		Long:    "Open psql on the embedded PostgreSQL, which otherwise runs only while load or run does.",
		Example: "  penstock psql\n  penstock psql -- -c 'SELECT count(*) FROM orders'",
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := os.Stat(a.own("postgres")); err != nil {
				return operate.Usage("there is no embedded PostgreSQL in %s yet: `penstock load` makes it", a.own(""))
			}
			server, err := a.startEmbedded(cmd.Context())
			if err != nil {
				return err
			}
			defer a.closeEmbedded(server)
			signal.Notify(make(chan os.Signal, 1), os.Interrupt) // from here on, Ctrl-C is for psql
			psql, err := server.Psql(context.WithoutCancel(cmd.Context()), args...)
			if err != nil {
				return err
			}
			psql.Stdin, psql.Stdout, psql.Stderr = os.Stdin, a.out, a.errOut
			if err := psql.Run(); err != nil {
				return fmt.Errorf("psql: %w", err)
			}
			return nil
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w: put psql's own flags after --, as in `penstock psql -- -c 'SELECT 1'`", plainFlagError(err))
	})
	return cmd
}
