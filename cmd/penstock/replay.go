package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/operate"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/source"
)

type replayOptions struct {
	table                                            *tableFlags
	prefix                                           string
	since, until                                     moment
	all, byPath, rejects, again, deadLetters, dryRun bool
}

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [TABLE...]",
		Short: "Queue files, rejects or dead letters again",
		Long: `Queue the source's files again, by table, prefix or time; those that are loaded already are
not applied twice. With no arguments, send a deployed stack's dead letters again.

Locally, if no "penstock run" takes the work up, replay loads it. The flags of "load" then apply,
over the config or over the flags that the table was last loaded with.`,
		Example: `  penstock replay sales.orders --since 2026-03-01 --until 2026-03-04
  penstock replay --prefix orders/2026/03/
  penstock replay sales.orders --rejects
  penstock replay --dead-letters --dry-run`,
	}
	a.warehouseFlags(cmd)
	r := replayOptions{table: addTableFlags(cmd)}
	flags := cmd.Flags()
	flags.Lookup("table").Usage = "the same as naming a TABLE"
	flags.StringVar(&r.prefix, "prefix", "", "only files whose name in the source begins with this `text`")
	flags.Var(&r.since, "since", "only files that arrived since then, such as 2h, 7d or 2026-03-04")
	flags.Var(&r.until, "until", "only files that arrived before then")
	flags.BoolVar(&r.byPath, "by-path", false, "have --since and --until go by the date in a file's path, not by its arrival")
	flags.BoolVar(&r.all, "all", false, "every file of every table")
	flags.BoolVar(&r.rejects, "rejects", false, "retry what is set aside, under today's config")
	flags.BoolVar(&r.again, "again", false, "apply files that an upsert table has had once more")
	flags.BoolVar(&r.deadLetters, "dead-letters", false, "send the events that a stack couldn't collect again")
	flags.BoolVar(&r.dryRun, "dry-run", false, "only say what would be replayed")
	for _, choosesFiles := range []string{"prefix", "since", "until", "by-path", "again"} {
		cmd.MarkFlagsMutuallyExclusive("rejects", "dead-letters", choosesFiles)
	}
	return a.operation(cmd, func(ctx context.Context, o *operate.Operator, tables []string) error {
		if r.table.name != "" {
			tables = append(tables, r.table.name)
		}
		chosen := len(tables) > 0 || r.prefix != "" || !r.since.IsZero() || !r.until.IsZero() || r.all || r.rejects
		switch {
		case r.deadLetters && chosen:
			return operate.Usage("--dead-letters sends them all, whatever their table")
		case r.deadLetters || !chosen && !r.again && o.Stack != nil:
			return a.replayDeadLetters(ctx, o, r.dryRun)
		case !r.until.IsZero() && !r.since.Before(r.until.Time):
			return operate.Usage("--since must be earlier than --until")
		case r.byPath && r.since.IsZero() && r.until.IsZero():
			return operate.Usage("--by-path needs --since or --until")
		case !chosen:
			return operate.Usage("say what to replay: a table, --prefix, --since, --until, --rejects or --all")
		}
		return a.replay(ctx, o, r, tables)
	})
}

type replayReport struct {
	Replayed []operate.Replayed `json:"replayed"`
	DryRun   bool               `json:"dry_run"`
	// Loaded has the batches that this process committed.
	Loaded []drain.Loaded `json:"loaded"`
}

func (a *app) replay(ctx context.Context, o *operate.Operator, r replayOptions, given []string) (err error) {
	if o.Stack != nil && (a.db != "" || r.table.changesSettings()) {
		return operate.Usage("a stack loads under its own config: change %s and deploy it, or add --local", config.FileName)
	}
	if r.table.mode == string(config.Replace) {
		return operate.Usage("mode replace is only for `penstock load`")
	}
	tables, err := o.Tables(ctx, given...)
	if err != nil {
		return err
	}
	for _, name := range tables { // before anything is queued
		if table, known := o.Config.Table(name); known && r.table.changesSettings() && (len(given) > 0 || len(tables) == 1) {
			if _, err := r.table.apply(table); err != nil {
				return err
			}
		}
	}
	report := replayReport{DryRun: r.dryRun, Loaded: []drain.Loaded{}}
	var unasked error
	if r.rejects && !r.dryRun && o.Stack == nil {
		unasked = o.CatchUp(ctx, a.request(o.Config, r.table), tables)
	}
	if r.rejects {
		report.Replayed, err = o.ReplayRejects(ctx, tables, r.dryRun)
	} else {
		selection := operate.Selection{Prefix: r.prefix, Since: r.since.Time, Until: r.until.Time, ByPath: r.byPath, Again: r.again, DryRun: r.dryRun}
		if len(given) > 0 {
			selection.Tables = tables
		}
		report.Replayed, err = o.Replay(ctx, selection)
	}
	if err != nil && !errors.Is(err, source.ErrUnreadable) {
		return err
	}
	if unasked != nil && len(report.Replayed) == 0 { // otherwise a batch follows, and asks for itself
		a.warn("The ledger couldn't be asked for rejects that the state store lacks: %s", config.Redact(unasked.Error()))
	}
	if r.rejects && a.db != "" && len(report.Replayed) == 0 {
		if err := o.CheckLoadedHere(ctx); err != nil {
			return err
		}
	}
	if !a.json {
		a.printReplayed(report, r.rejects)
	}
	if !r.dryRun && o.Stack == nil {
		err = errors.Join(err, a.loadReplayed(ctx, o, r, &report))
	}
	return a.endReplay(report, err)
}

// endReplay prints the report as JSON if that is wanted, and fails if the loads set anything aside or left a table in doubt.
func (a *app) endReplay(report replayReport, err error) error {
	if a.json {
		err = errors.Join(err, a.printJSON(report))
	}
	if err == nil && slices.ContainsFunc(report.Loaded, func(b drain.Loaded) bool { return b.Rejected > 0 || b.FilesSetAside > 0 }) {
		a.warn("Something is still set aside: see `penstock rejects`.")
		return errNeedsPerson
	}
	if err == nil && slices.ContainsFunc(report.Loaded, func(b drain.Loaded) bool { return b.Doubtful }) {
		return errNeedsPerson
	}
	return err
}

func (a *app) printReplayed(report replayReport, rejects bool) {
	verb := "queued"
	if report.DryRun {
		verb = "would be queued"
	}
	for _, t := range report.Replayed {
		what := plural(t.Files, "file")
		if rejects {
			what = status.RecordsAndFiles(t.Records, t.Files)
		}
		a.say("%s: %s %s", t.Table, what, verb)
	}
	if len(report.Replayed) == 0 {
		a.say("There is nothing to replay.")
	}
}

// loadReplayed loads what no `penstock run` takes up.
func (a *app) loadReplayed(ctx context.Context, o *operate.Operator, r replayOptions, report *replayReport) error {
	var failures []error
	for _, t := range report.Replayed {
		taken, err := o.AwaitPickup(ctx, t.Table)
		if err != nil {
			return err
		}
		state, err := o.Pipeline.Queue.State(ctx, t.Table)
		switch {
		case err != nil:
			return err
		case !state.Paused.IsZero():
			a.warn("%s is paused. To load this: penstock resume %s", t.Table, status.Quote(t.Table))
		case taken:
			a.warn("`penstock run` is loading %s under its own settings; `penstock status` shows the result.", t.Table)
		default:
			batches, err := o.LoadQueued(ctx, a.request(o.Config, r.table), t.Table)
			if err == nil && r.rejects && len(batches) == 0 {
				err = o.CheckRetried(ctx, t.Table)
			}
			report.Loaded, failures = append(report.Loaded, batches...), append(failures, err, a.warnOfAlerts(ctx, o, batches))
			if a.json {
				continue
			}
			for _, b := range batches {
				a.say("%s: %s", b.Table, describeCounts(b.Counts))
			}
			if len(batches) == 0 && err == nil {
				a.say("%s: it had all of that already", t.Table)
			}
		}
	}
	return errors.Join(failures...)
}

func (a *app) warnOfAlerts(ctx context.Context, o *operate.Operator, batches []drain.Loaded) error {
	for _, loaded := range batches {
		if loaded.Alerts == 0 {
			continue
		}
		batch, err := o.Pipeline.Journal.Batch(ctx, loaded.Table, loaded.Batch)
		if err != nil {
			return err
		}
		for _, alert := range batch.Alerts {
			a.warn("%s: %s", loaded.Table, alert)
		}
	}
	return nil
}

func (a *app) replayDeadLetters(ctx context.Context, o *operate.Operator, dryRun bool) error {
	letters, err := o.ReplayDeadLetters(ctx, dryRun)
	if a.json {
		return errors.Join(err, a.printJSON(map[string]any{"dead_letters": append([]operate.DeadLetter{}, letters...)}))
	}
	rows := [][]string{{"MESSAGE", "STATUS", "ABOUT"}}
	for _, letter := range letters {
		outcome := "left"
		if letter.Resent {
			outcome = "sent again"
		}
		rows = append(rows, []string{letter.ID, outcome, letter.Problem + strings.Join(letter.Files[:min(len(letter.Files), 3)], " ")})
	}
	if len(letters) > 0 {
		status.Align(a.out, rows)
	} else if err == nil {
		a.say("There are no dead letters.")
	}
	if slices.ContainsFunc(letters, func(l operate.DeadLetter) bool { return l.Problem != "" }) {
		a.warn("Once only messages that are no events are left, discard them: aws sqs purge-queue --queue-url %s", o.Stack.DeadLetters.URL())
	}
	return err
}
