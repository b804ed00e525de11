package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/operate/home"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/sys/cloud"
	"github.com/penstock/penstock/shared/warehouse/embedded"
)

// ownFolder, beside the config, holds the local state and the embedded PostgreSQL's data.
const ownFolder = ".penstock"

// app is what every command shares.
type app struct {
	out, errOut io.Writer
	cloud       *cloud.Clients

	configPath string
	json       bool
	// These override the config, in the commands that have their flags.
	db, state, copyRole string
	// configURL is the warehouse that the config itself names.
	configURL string
	// announced says that the embedded PostgreSQL has been, as a command may open it many times.
	announced bool
}

func (a *app) stateFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.state, "state", "", "the folder or s3:// `prefix` for rejects, batch records and Redshift's staged rows (default "+ownFolder+"/state)")
}

// warehouseFlags adds --db, --copy-role and --state.
func (a *app) warehouseFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.db, "db", "", "the warehouse's postgres:// or redshift:// `URL` (default the config's, else an embedded PostgreSQL)")
	cmd.Flags().StringVar(&a.copyRole, "copy-role", "", "the `ARN` of the IAM role with which Redshift reads staged rows")
	a.stateFlag(cmd)
}

func (a *app) own(name string) string {
	return filepath.Join(filepath.Dir(a.configPath), ownFolder, name)
}

// config reads the config, if there is one, and applies the flags. Its State is never empty.
func (a *app) config() (*config.Config, error) {
	cfg, err := config.Load(cmp.Or(a.configPath, config.FileName))
	switch {
	case errors.Is(err, fs.ErrNotExist) && a.configPath == "":
		cfg = config.Default()
	case errors.As(err, new(*fs.PathError)):
		return nil, operate.Usage("%v", err)
	case err != nil:
		return nil, err
	}
	a.configURL = cfg.Warehouse.URL
	if a.db != "" && a.db != cfg.Warehouse.URL {
		// The config's secret is for its own warehouse, and is never sent to another.
		cfg.Warehouse.URL, cfg.Warehouse.Secret = a.db, ""
		if err := cfg.Warehouse.Validate(); err != nil {
			return nil, operate.Usage("--db: %v", err)
		}
	}
	cfg.Warehouse.CopyRole = cmp.Or(a.copyRole, cfg.Warehouse.CopyRole)
	if cfg.State, err = source.Absolute(cmp.Or(a.state, cfg.State, a.own("state"))); err != nil {
		return nil, operate.Usage("--state: %v", err)
	}
	if info, err := os.Stat(cfg.State); err == nil && !info.IsDir() {
		return nil, operate.Usage("%s is a file: for `state` (--state), name a folder or an s3:// prefix", cfg.State)
	}
	return cfg, nil
}

// homes finds the part of the config's state store that is its warehouse's.
func (a *app) homes(cfg *config.Config) home.Finder {
	return home.Finder{Cloud: a.cloud, Root: cfg.State, Warehouse: cfg.Warehouse, ConfigURL: a.configURL, ConfigFile: cmp.Or(a.configPath, config.FileName)}
}

// claimState points the config at its warehouse's state, for a command that is about to load.
func (a *app) claimState(ctx context.Context, cfg *config.Config) error {
	claimed, err := a.homes(cfg).Claim(ctx)
	if err != nil {
		return fmt.Errorf("the state store can't be used: %w", err)
	}
	cfg.State = claimed.State
	return nil
}

// withConfig completes a command that starts from the config.
func (a *app) withConfig(cmd *cobra.Command, work func(ctx context.Context, cfg *config.Config, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := a.config()
		if err != nil {
			return err
		}
		return work(cmd.Context(), cfg, args)
	}
	return cmd
}

// request gathers the flags of a command that loads.
func (a *app) request(cfg *config.Config, flags *tableFlags) operate.Request {
	return operate.Request{
		Config: cfg, Cloud: a.cloud, ConfigFile: cmp.Or(a.configPath, config.FileName),
		Table: flags.name, Override: flags.apply, Warehouse: a.db, CopyRole: a.copyRole,
		EnsureWarehouse: a.ensureWarehouse, Warn: a.notify,
	}
}

// ensureWarehouse points a config that names no warehouse at the embedded one. Call release when done.
func (a *app) ensureWarehouse(ctx context.Context, cfg *config.Config) (release func(), err error) {
	if cfg.Warehouse.URL != "" {
		return func() {}, nil
	}
	server, err := a.startEmbedded(ctx)
	if err != nil {
		return nil, err
	}
	cfg.Warehouse.URL, cfg.Warehouse.Secret = server.URL(), ""
	if !a.announced {
		a.warn("Using the embedded PostgreSQL in %s. Connect with `penstock psql`, or while this runs with\n  %s", a.own("postgres"), server.ConnectCommand())
	}
	a.announced = true
	return func() { a.closeEmbedded(server) }, nil
}

func (a *app) startEmbedded(ctx context.Context) (*embedded.Server, error) {
	// The state store may have made our own folder first, and root's server runs under another account.
	if info, err := os.Lstat(a.own("")); err == nil && info.IsDir() && os.Geteuid() == 0 {
		_ = os.Chmod(a.own(""), info.Mode().Perm()|0o011) // if this fails, Start explains
	}
	return embedded.Start(ctx, embedded.Options{Dir: a.own("postgres"), Notify: a.notify})
}

func (a *app) notify(message string) { a.warn("%s", message) }

func (a *app) closeEmbedded(server *embedded.Server) {
	if err := server.Close(); err != nil {
		a.warn("penstock: %v", err)
	}
}
