package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/zone"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/pipeline/lineup"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/event"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/cloud"
)

// filesPerEvent keeps a message within 256 KB, with the longest keys.
const filesPerEvent = 200

// Selection chooses files of the source. Its zero value chooses all that any table takes.
type Selection struct {
	Tables       []string
	Prefix       string
	Since, Until time.Time // of arrival; Until is not included
	// ByPath has Since and Until go by the date in a file's path instead.
	ByPath bool
	Again  bool
	// DryRun only counts.
	DryRun bool
}

// inTime takes a day or an hour in a path if any of it is within the selection.
func (s Selection) inTime(file source.File, name string) bool {
	earlyEnough := func(at time.Time) bool { return s.Until.IsZero() || at.Before(s.Until) }
	if s.ByPath {
		start, end, dated := source.PathDate(name)
		return dated && end.After(s.Since) && earlyEnough(start)
	}
	// Only the warehouse knows a Firehose stream's time zone, so either reading of a name will do.
	within := func(at time.Time) bool { return !at.Before(s.Since) && earlyEnough(at) }
	return within(file.Arrival()) || within(zone.Guess(file))
}

// Replayed is what was asked of one table.
type Replayed struct {
	Table string `json:"table"`
	Files int64  `json:"files"`
	// Records counts rejects.
	Records int64 `json:"records"`
}

// Replay announces files again, oldest first. With source.ErrUnreadable it has still announced all that it could list.
func (o *Operator) Replay(ctx context.Context, s Selection) ([]Replayed, error) {
	var sources []*Operator
	if o.Config.Source != "" {
		sources = append(sources, o)
	}
	for _, table := range slices.Sorted(maps.Keys(o.recalled)) {
		if len(s.Tables) > 0 && !slices.Contains(s.Tables, table) {
			continue
		}
		other, err := o.withOwnSource(table)
		if err != nil {
			return nil, err
		}
		if other != nil {
			sources = append(sources, other)
		}
	}
	if len(sources) == 0 {
		return nil, Usage("there is no source to list: set `source` in the config, or give the files to `penstock load`, which applies none twice")
	}
	all := []Replayed{}
	var unlisted []error
	for _, from := range sources {
		replayed, err := from.replay(ctx, s)
		all = append(all, replayed...)
		if err != nil && !errors.Is(err, source.ErrUnreadable) {
			return all, err
		}
		unlisted = append(unlisted, err)
	}
	return all, errors.Join(unlisted...)
}

func (o *Operator) replay(ctx context.Context, s Selection) ([]Replayed, error) {
	if name, inside := source.Relative(o.Config.Source, s.Prefix); inside && o.Config.Source != "" {
		s.Prefix = name
	}
	var chosen lineup.Lineup
	defer chosen.Close()
	var unlisted []error
	for file, err := range o.Pipeline.SourceFiles(ctx, s.Prefix) {
		if errors.Is(err, source.ErrUnreadable) {
			unlisted = append(unlisted, err)
			continue
		} else if err != nil {
			return nil, err
		}
		if name, _ := source.Relative(o.Config.Source, file.URL); !s.inTime(file, name) {
			continue
		}
		for _, route := range o.Pipeline.Router.Routes(file) {
			if len(s.Tables) > 0 && !slices.Contains(s.Tables, route.Table) {
				continue
			}
			if err := chosen.Add(route.Table, pending.Input{File: file}); err != nil {
				return nil, err
			}
		}
	}
	tables, lines, err := chosen.Sort()
	if err != nil {
		return nil, err
	}
	request := event.Replay{}
	if s.Again {
		request.Again = pending.NewAgain()
		if s.Prefix == "" && s.Until.IsZero() && !s.ByPath {
			request.Again = pending.NewAgainSince(s.Since)
		}
		for _, table := range tables {
			if t, _ := o.Config.Table(table); t.FileMode() != "" && t.FileMode() != config.Upsert {
				return nil, Usage("--again is for upsert tables, and the mode of %s is %s: name the tables to replay", table, t.FileMode())
			}
		}
	}
	replayed := []Replayed{}
	for _, request.Table = range tables {
		if err := o.announce(ctx, s.DryRun, request, lines[request.Table]); err != nil {
			return replayed, err
		}
		replayed = append(replayed, Replayed{Table: request.Table, Files: int64(lines[request.Table].Len)})
	}
	return replayed, errors.Join(unlisted...)
}

func (o *Operator) announce(ctx context.Context, dryRun bool, request event.Replay, line *lineup.Line) error {
	for inputs, err := range line.Chunks(filesPerEvent) {
		if err != nil {
			return err
		}
		request.Files = nil
		for _, input := range inputs {
			request.Files = append(request.Files, input.File)
		}
		if err := o.sendUnless(ctx, dryRun, request); err != nil {
			return err
		}
	}
	return nil
}

func (o *Operator) sendUnless(ctx context.Context, dryRun bool, request event.Replay) error {
	if dryRun {
		return nil
	}
	return o.Send(ctx, request)
}

// ReplayRejects has what the tables set aside retried under today's config.
func (o *Operator) ReplayRejects(ctx context.Context, tables []string, dryRun bool) ([]Replayed, error) {
	replayed := []Replayed{}
	for _, table := range tables {
		sets, err := o.Pipeline.Journal.OpenRejects(ctx, table)
		if err != nil {
			return replayed, err
		}
		if _, configured := o.Config.Table(table); len(sets) > 0 && !configured {
			return replayed, Usage("%s has rejects, but no settings: add it to the config, or name the other tables", table)
		}
		total := Replayed{Table: table}
		for chunk := range slices.Chunk(sets, filesPerEvent) {
			request := event.Replay{Table: table}
			for _, set := range chunk {
				request.Rejects = append(request.Rejects, set.Batch)
				total.Records += set.Records
				total.Files += set.Files
			}
			if err := o.sendUnless(ctx, dryRun, request); err != nil {
				return replayed, err
			}
		}
		if len(sets) > 0 {
			replayed = append(replayed, total)
		}
	}
	return replayed, nil
}

// CatchUp has a local pipeline's rejects brought up to date, in case the database was restored or the state
// store lost since the tables' last batches. It warns of what it finds.
func (o *Operator) CatchUp(ctx context.Context, r Request, tables []string) error {
	for _, name := range tables {
		_, configured := o.Config.Table(name)
		cfg, _, err := o.configFor(r, name)
		embedded := cfg.Warehouse.URL == "" && cfg.Warehouse.Secret == "" // which isn't worth starting for this
		if !configured || err != nil || embedded {
			continue
		}
		own, err := New(&cfg, nil, r.Cloud)
		if err != nil {
			return err
		}
		notes, err := own.Pipeline.CatchUp(ctx, cfg.Rules[0])
		for _, note := range notes {
			r.Warn(name + ": " + note)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// configFor is a config for one table alone, and the warehouse that it last loaded into. It says whether
// that warehouse's URL was recalled, and so has no password.
func (o *Operator) configFor(r Request, name string) (cfg config.Config, recalledURL bool, _ error) {
	table, _ := o.Config.Table(name)
	table, err := r.Override(table)
	if err != nil {
		return cfg, false, err
	}
	table.Interval = 0
	cfg = *o.Config
	cfg.Rules = []config.Table{table}
	last := o.lastLoad(name)
	recalledURL = r.Warehouse == "" && last.Warehouse != ""
	if recalledURL {
		cfg.Warehouse.URL, cfg.Warehouse.Secret = last.Warehouse, ""
	}
	cfg.Warehouse.CopyRole = cmp.Or(r.CopyRole, last.CopyRole, cfg.Warehouse.CopyRole)
	return cfg, recalledURL, nil
}

// LoadQueued loads a table's waiting work in this process, into the warehouse that it last loaded into.
func (o *Operator) LoadQueued(ctx context.Context, r Request, name string) ([]drain.Loaded, error) {
	cfg, recalledURL, err := o.configFor(r, name)
	if err != nil {
		return nil, err
	}
	release, err := r.EnsureWarehouse(ctx, &cfg)
	if err != nil {
		return nil, err
	}
	defer release()
	own, err := New(&cfg, nil, r.Cloud)
	if err != nil {
		return nil, err
	}
	batches, err := own.Pipeline.DrainNow(ctx, name)
	if err != nil && recalledURL {
		err = errors.Join(err, errors.New("No password is remembered: if the warehouse needs one, run this again with --db or PGPASSWORD"))
	}
	if err != nil {
		return batches, err
	}
	held, err := own.Pipeline.Queue.FirstHeld(ctx, name)
	if held != nil && held.Rejects == "" {
		err = fmt.Errorf("%s: a file stays queued: %s", name, held.Hold.Reason)
	}
	return batches, err
}

// CheckRetried explains a retry of rejects that committed nothing.
func (o *Operator) CheckRetried(ctx context.Context, table string) error {
	sets, _, err := o.Pipeline.Journal.OldestRejects(ctx, table, 1)
	if err != nil || len(sets) == 0 {
		return err
	}
	return fmt.Errorf("the rejects of %s are still open. If they are from a table of this name in another database, name it with --db. "+
		"If they are from one that has since been replaced, dismiss them", table)
}

// CheckLoadedHere fails for a warehouse that has had no batch, while the state has others.
func (o *Operator) CheckLoadedHere(ctx context.Context) error {
	tables, err := o.Pipeline.Journal.Tables(ctx)
	if err != nil || len(tables) > 0 || len(o.Home.Others) == 0 {
		return err
	}
	return fmt.Errorf("nothing has been loaded into %s from here, so any rejects are from another database: name that one with --db", o.Home.Name)
}

// DeadLetter is an event that the collector gave up on.
type DeadLetter struct {
	ID    string   `json:"id"`
	Files []string `json:"files,omitempty"`
	// Problem is set for a message that is no event, and so is left where it is.
	Problem string `json:"problem,omitempty"`
	Resent  bool   `json:"resent"`
}

// ReplayDeadLetters moves the stack's dead letters back to its queue.
func (o *Operator) ReplayDeadLetters(ctx context.Context, dryRun bool) (letters []DeadLetter, err error) {
	if o.Stack == nil {
		return nil, Usage("only a deployed stack has dead letters, and this pipeline is local")
	}
	dead, seen := o.Stack.DeadLetters, map[string]bool{}
	var left []cloud.Message // hidden in the queue until the end, so that the others are received
	defer func() {
		for _, m := range left {
			err = errors.Join(err, dead.Show(context.WithoutCancel(ctx), m))
		}
	}()
	for more := true; more; {
		messages, err := dead.Receive(ctx, time.Second, 5*time.Minute)
		if err != nil {
			return letters, err
		}
		more = false
		for _, m := range messages {
			if seen[m.ID] {
				continue
			}
			seen[m.ID], more = true, true
			letter := describe(event.ParseMessage(m.ID, m.Body))
			letter.Resent = !dryRun && letter.Problem == ""
			if !letter.Resent {
				left = append(left, m)
			} else if err := o.Stack.Events.Send(ctx, m.Body); err != nil {
				return letters, err
			} else if err := dead.Delete(ctx, m); err != nil {
				return letters, err
			}
			letters = append(letters, letter)
		}
	}
	return letters, nil
}

func describe(m event.Message) DeadLetter {
	letter := DeadLetter{ID: m.ID}
	if m.Err != nil {
		letter.Problem = m.Err.Error()
	}
	for _, object := range m.Objects {
		letter.Files = append(letter.Files, object.URL)
	}
	for _, replay := range m.Replays {
		for _, file := range replay.Files {
			letter.Files = append(letter.Files, file.URL)
		}
	}
	return letter
}
