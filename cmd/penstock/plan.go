package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/pipeline/lineup"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse/connect"
)

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan SOURCE...",
		Short: "Print the SQL that load would run, and change nothing",
		Long: `Print the DDL and SQL that load would run with the same arguments, and change nothing.
With --dialect and no --db it connects to nothing, and treats each table as new.`,
		Example: "  penstock plan orders/ --table sales.orders --key id --dialect redshift",
	}
	a.warehouseFlags(cmd)
	flags := addTableFlags(cmd)
	dialect := cmd.Flags().String("dialect", "", "postgres or redshift: plan without a warehouse")
	return a.withConfig(cmd, func(ctx context.Context, cfg *config.Config, sources []string) error {
		var files lineup.Lineup
		defer files.Close()
		jobs, err := a.request(cfg, flags).Jobs(ctx, sources, &files)
		if err != nil {
			return err
		}
		if len(jobs) > 0 && jobs[0].Unlisted != nil {
			a.warnLines("Left out: " + jobs[0].Unlisted.Error())
		}
		offline := a.offlineDialect(cfg, *dialect)
		if offline == "" {
			return a.withLoader(ctx, cfg, func(loader *load.Loader, _ store.Store) error {
				return a.printPlans(ctx, loader, loader.Warehouse.Inspect, jobs)
			})
		}
		loader, _, err := a.newLoader(cfg)
		if err != nil {
			return err
		}
		if loader.Warehouse, err = connect.Offline(offline); err != nil {
			return err
		}
		return a.printPlans(ctx, loader, loader.Warehouse.AssumeNew, jobs)
	})
}

// offlineDialect is empty where there is a warehouse to ask.
func (a *app) offlineDialect(cfg *config.Config, dialect string) string {
	if dialect != "" && strings.HasPrefix(a.db, dialect) {
		return ""
	}
	if _, err := os.Stat(a.own("postgres")); dialect == "" && cfg.Warehouse.URL == "" && err != nil {
		return "postgres" // a plan doesn't create the embedded database
	}
	return dialect
}

func (a *app) printPlans(ctx context.Context, loader *load.Loader, inspect load.Inspect, jobs []*operate.Job) error {
	type plan struct {
		Table string `json:"table"`
		SQL   string `json:"sql"`
	}
	plans := []plan{}
	for _, j := range jobs {
		first, err := j.First(j.BatchSize())
		if err != nil {
			return err
		}
		sql, err := loader.Plan(ctx, inspect, j.Table, first)
		if err != nil {
			return fmt.Errorf("%s: %w", j.Table.Name, err)
		}
		if batches := (j.Inputs.Len + j.BatchSize() - 1) / j.BatchSize(); batches > 1 {
			sql += fmt.Sprintf("\n-- That is the first of %d batches.\n", batches)
		}
		plans = append(plans, plan{j.Table.Name.String(), sql})
	}
	if a.json {
		return a.printJSON(plans)
	}
	for _, p := range plans {
		a.sayLines(p.SQL)
	}
	if len(plans) == 0 {
		a.say("-- There are no files to load.")
	}
	return nil
}
