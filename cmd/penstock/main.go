// Command penstock keeps warehouse tables up to date from files that land in S3 or in a folder.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/sys/cloud"
)

// version is set by `make dist`.
var version string

const (
	exitOK       = 0
	exitFailed   = 1 // and safe to run again
	exitUsage    = 2
	exitSetAside = 3
)

const heapPerCore = 90 << 20

// errNeedsPerson ends a command that has done its work, and has said what a person should look at.
var errNeedsPerson = errors.New("a person should look")

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	if os.Getenv("GOMEMLIMIT") == "" { // collect garbage early rather than let huge records double the heap
		debug.SetMemoryLimit(heapPerCore * int64(max(runtime.GOMAXPROCS(0), 2)))
	}

	a := &app{out: os.Stdout, errOut: os.Stderr, cloud: cloud.New()}
	if path := os.Getenv("PENSTOCK_CPUPROFILE"); path != "" {
		file, err := os.Create(path)
		if err = errors.Join(err, pprof.StartCPUProfile(file)); err != nil {
			a.warn("penstock: PENSTOCK_CPUPROFILE: %v", err)
			return exitUsage
		}
		defer file.Close()
		defer pprof.StopCPUProfile()
	}

	root := a.root()
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = operate.Usage("%v", err)
	}
	return a.explain(ctx, cmd, err)
}

// explain prints a command's error, and gives its exit status.
func (a *app) explain(ctx context.Context, cmd *cobra.Command, err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errNeedsPerson):
		return exitSetAside
	case ctx.Err() != nil:
		a.warn("penstock: interrupted. What was not committed is rolled back; run it again to finish.")
		return exitFailed
	}
	a.warnLines("penstock: " + err.Error())
	if hint := connectHint(err); hint != "" {
		a.warn("%s", hint)
	}
	if errors.As(err, new(*operate.UsageError)) {
		a.warn("See `%s --help`.", cmd.CommandPath())
		return exitUsage
	}
	if errors.As(err, new(*config.Error)) || errors.As(err, new(*load.ConfigError)) {
		return exitUsage
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "penstock",
		Short: "Load files from S3 or folders into Redshift or PostgreSQL: once, and in order",
		Long: `Penstock loads files from S3 or folders into Redshift or PostgreSQL: once, and in order.

Exit status: 0 all loaded; 3 loaded, with something set aside; 1 failed, and safe to run again;
2 wrong usage or settings.`,
		Example:       "  penstock demo\n  penstock load orders/ --table orders --key id --version updated_at",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return plainFlagError(err) })
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "the config `file` (default "+config.FileName+", if there is one)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "report as JSON")
	root.AddCommand(a.demoCommand(), a.initCommand(), a.loadCommand(), a.planCommand(), a.psqlCommand())
	root.AddCommand(a.runCommand(), a.statusCommand(), a.logsCommand(), a.rejectsCommand(), a.replayCommand(), a.confirmCommand())
	root.AddCommand(a.pauseCommand(), a.resumeCommand(), a.skipCommand())
	root.AddCommand(a.verifyCommand(), a.rebuildCommand(), a.eraseCommand())
	root.AddCommand(a.checkCommand(), a.adviseCommand(), a.upkeepCommand())
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
