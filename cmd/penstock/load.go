package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/pipeline/lineup"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/route"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse/connect"
)

func (a *app) loadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load SOURCE...",
		Short: "Load files, folders or s3:// prefixes now",
		Long: `Load files, folders or s3:// prefixes now. A file that the table has had is not applied again,
so the same command can be repeated at any time. With no SOURCE, it loads the config's.`,
		Example: `  penstock load orders.csv --table orders --key id
  penstock load s3://acme-landing/orders/ --db postgres://loader@db.example.com/shop \
    --table sales.orders --key id --version updated_at --delete-when op=D`,
	}
	a.warehouseFlags(cmd)
	flags := addTableFlags(cmd)
	return a.withConfig(cmd, func(ctx context.Context, cfg *config.Config, sources []string) error {
		request := a.request(cfg, flags)
		var files lineup.Lineup
		defer files.Close()
		jobs, err := request.Jobs(ctx, sources, &files)
		if err != nil {
			return err
		}
		if err := a.claimState(ctx, cfg); err != nil {
			return err
		}
		err = a.withLoader(ctx, cfg, func(loader *load.Loader, state store.Store) error {
			if err := operate.CheckNameCase(ctx, loader.Warehouse, flags.name); err != nil {
				return err
			}
			emptied, err := request.Emptied(ctx, loader.Journal, sources, jobs)
			if err != nil {
				return err
			}
			return a.loadAll(ctx, loader, pending.New(state), append(jobs, emptied...))
		})
		if err == nil || errors.Is(err, errNeedsPerson) {
			return cmp.Or(request.RememberLoad(ctx, sources, jobs), err)
		}
		return err
	})
}

// withLoader calls work with a loader on the config's warehouse, or on the embedded one.
func (a *app) withLoader(ctx context.Context, cfg *config.Config, work func(*load.Loader, store.Store) error) error {
	loader, state, err := a.newLoader(cfg)
	if err != nil {
		return err
	}
	release, err := a.ensureWarehouse(ctx, cfg)
	if err != nil {
		return err
	}
	defer release()
	if loader.Warehouse, err = connect.Open(ctx, cfg.Warehouse, connect.Options{Cloud: a.cloud, State: state, Label: "load-" + pending.NewToken()}); err != nil {
		return err
	}
	defer loader.Warehouse.Close(ctx)
	return work(loader, state)
}

// newLoader makes a loader that lacks only its warehouse.
func (a *app) newLoader(cfg *config.Config) (*load.Loader, store.Store, error) {
	state, err := store.Open(cfg.State, a.cloud)
	if err != nil {
		return nil, nil, operate.Usage("--state: %v", err)
	}
	return &load.Loader{Files: source.NewFiles(a.cloud), Journal: journal.New(state), Secret: a.cloud.Secret, Router: route.Router{Config: cfg}}, state, nil
}

func (a *app) loadAll(ctx context.Context, loader *load.Loader, queue *pending.Queue, jobs []*operate.Job) error {
	report, err := operate.Load(ctx, loader, queue, jobs, a.newProgress)
	if err := errors.Join(err, a.printLoad(report)); err != nil {
		return err
	}
	if report.NeedsPerson() {
		return errNeedsPerson
	}
	return nil
}

func describeTally(t operate.Tally) string {
	files := fmt.Sprintf("%s loaded, %d already loaded", plural(t.FilesLoaded, "file"), t.FilesRepeated)
	if t.FilesSetAside > 0 {
		files += fmt.Sprintf(", %d set aside", t.FilesSetAside)
	}
	if t.FilesWaiting > 0 {
		files += fmt.Sprintf(", %d waiting", t.FilesWaiting)
	}
	return files + "; " + describeCounts(t.Counts)
}

func describeCounts(c journal.Counts) string {
	text := fmt.Sprintf("%s read: %d applied, %d superseded, %d filtered, %d rejected",
		plural(c.Read, "record"), c.Applied, c.Superseded, c.Filtered, c.Rejected)
	if c.Unchanged+c.Removed > 0 {
		text += fmt.Sprintf("; %s unchanged, %d removed", plural(c.Unchanged, "row"), c.Removed)
	}
	if c.Rescued > 0 {
		text += "; " + plural(c.Rescued, "rescued value")
	}
	if c.Markers > 0 {
		text += "; " + plural(c.Markers, "missing-value marker") + " read as NULL"
	}
	return text
}

// printLoad ends with one line of counts, unless all that there is to say is an error.
func (a *app) printLoad(r operate.LoadReport) error {
	if a.json {
		return a.printJSON(r)
	}
	for _, t := range r.Tables {
		for _, note := range t.Notes() {
			a.warn("%s: %s", t.Table, note)
		}
		for _, reject := range t.Rejects {
			a.warn("Set aside: %s", describeReject(reject))
		}
		if t.Rejected > 0 || t.FilesSetAside > 0 {
			a.warn("`penstock rejects` lists all that %s has set aside.", t.Table)
		}
		if t.Unresolved > 0 {
			a.warn("%s has %s from earlier loads. After a fix, `penstock replay --rejects` loads them.", t.Table, plural(t.Unresolved, "reject"))
		}
		if len(r.Tables) > 1 && t.Error == "" {
			a.say("%s: %s", t.Table, describeTally(t.Tally))
		}
	}
	switch {
	case len(r.Tables) == 0:
		a.say("There are no files to load.")
	case len(r.Tables) > 1:
		a.say("In all: %s (%.2fs)", describeTally(r.Tally), r.Seconds)
	case r.Tables[0].Error == "" || r.Tally != operate.Tally{}:
		a.say("%s: %s (%.2fs)", r.Tables[0].Table, describeTally(r.Tally), r.Seconds)
	}
	return nil
}
