package shadow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate/command"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse"
)

// turnBytes bounds the batches of a function, which has little time.
const turnBytes = 64 << 20

// turnDisk bounds a slice of a large file, so that it ends in time.
const turnDisk = 512 << 20

// Recipe is how a shadow departs from the live table.
type Recipe struct {
	// Name is one letter, which tells it from the source's other shadows.
	Name string
	// Retype takes the settings' new types, Undo leaves out the source's Without, and Retry tries the open rejects again.
	Retype, Undo, Retry bool
	// Earlier, unless nil, are settings that the table has had, to use in place of today's.
	Earlier *config.Table
}

// Shadow is one copy of a feed.
type Shadow struct {
	// Journal has its batches and rejects, and Ledger its entries as of the last build.
	Journal *journal.Journal
	Ledger  warehouse.Entries

	source   *Source
	recipe   Recipe
	prefix   string
	settings config.Table
	// model is the live feed, as the shadow's settings see it.
	model     warehouse.Copy
	warehouse *warehouse.Warehouse
}

// Shadow makes nothing yet.
func (s *Source) Shadow(ctx context.Context, recipe Recipe) (_ *Shadow, err error) {
	sh := &Shadow{source: s, recipe: recipe, prefix: s.prefix() + s.identity + recipe.Name + "_", settings: s.Settings.WithoutAfter(), model: s.Live}
	if recipe.Earlier != nil {
		sh.settings = s.settleMode(s.Settings.Shaped(*recipe.Earlier))
		if sh.model, err = s.Loader.Warehouse.InspectAll(ctx, sh.settings); err != nil {
			return nil, err
		}
	}
	own, err := store.Open(s.site.State.URL(state.Shadows+sh.prefix), s.site.Cloud)
	sh.warehouse, sh.Journal = s.Loader.Warehouse.Shadow(sh.prefix), journal.New(own)
	return sh, err
}

// build loads what the shadow lacks, and says how many batches that took.
func (sh *Shadow) build(ctx context.Context, overdue func() bool) (int, error) {
	s := sh.source
	if err := sh.create(ctx); err != nil {
		return 0, err
	}
	left, err := sh.left(ctx)
	if err != nil || len(left) == 0 {
		return 0, err
	}
	maxBytes := int64(math.MaxInt64)
	if !s.site.Until.IsZero() {
		maxBytes = turnBytes
	}
	all, files := batches(left, sh.settings, s.Live.View.State.Memory.Zones, load.MaxFiles, maxBytes), len(left)
	for i, batch := range all {
		if i > 0 && overdue() {
			return i, &command.Unfinished{Progress: fmt.Sprintf("%s: %s left to read", s.Settings.Name, status.Count(files, "file"))}
		}
		if err := sh.load(ctx, batch, overdue); err != nil {
			return i, err
		}
		files -= len(batch)
	}
	if left, err = sh.left(ctx); err == nil && len(left) > 0 {
		err = fmt.Errorf("%s couldn't be loaded again as it was: it can't be read, or its set is no longer whole", left[0].URL)
	}
	return len(all), err
}

// isDropped says whether an erasure or another run has taken the shadow away since it was made.
func (sh *Shadow) isDropped(ctx context.Context) bool {
	view, err := sh.warehouse.Inspect(ctx, sh.settings.Name)
	return sh.Ledger != nil && err == nil && !view.IsShadow()
}

func (sh *Shadow) create(ctx context.Context) error {
	view, err := sh.warehouse.Inspect(ctx, sh.settings.Name)
	if err != nil || view.IsShadow() {
		return err
	}
	if err := sh.source.forget(ctx, sh.prefix, ""); err != nil {
		return err
	}
	return sh.warehouse.CreateShadow(ctx, sh.settings, sh.model, sh.recipe.Retype)
}

// left lists the steps that the shadow's ledger lacks. A snapshot's set is loaded whole or not at all.
func (sh *Shadow) left(ctx context.Context) (left []step, _ error) {
	view, err := sh.warehouse.Inspect(ctx, sh.settings.Name)
	if err != nil {
		return nil, err
	}
	if sh.Ledger, err = sh.warehouse.EntriesAfter(ctx, view, 0); err != nil {
		return nil, err
	}
	type loading struct {
		version
		replay string
	}
	had := map[loading]warehouse.Entry{}
	for _, entries := range sh.Ledger {
		for _, e := range entries {
			if e.Status != warehouse.Partial {
				had[loading{versionOf(e), ""}], had[loading{versionOf(e), e.Request}] = e, e
			}
		}
	}
	for _, batch := range byNumber(sh.source.steps) {
		batch = slices.DeleteFunc(batch, func(st step) bool { return st.undone && sh.recipe.Undo })
		var present, lacking []step
		for _, st := range batch {
			wanted := loading{version: version{st.URL, st.Stamp, st.asLoaded().Size}}
			if st.again {
				wanted.replay = st.Request
			}
			e, done := had[wanted]
			if done && (e.Status == warehouse.Gone || e.Status == st.Status && e.Read > 0 && e.Digest != st.Digest) {
				return nil, fmt.Errorf("%s changed while it was read: run this again", st.URL)
			}
			if st.found.URL != "" {
				present = append(present, st)
			}
			if st.found.URL != "" && !done {
				lacking = append(lacking, st)
			}
		}
		switch {
		case sh.settings.Mode != config.Snapshot:
			left = append(left, lacking...)
		case len(lacking) > 0 && len(present) == len(batch):
			left = append(left, batch...)
		}
	}
	return left, nil
}

func (sh *Shadow) load(ctx context.Context, batch []step, overdue func() bool) error {
	s := sh.source
	files := pastFiles{now: s.Loader.Files, settings: sh.settings, steps: map[string]step{}}
	inputs := make([]pending.Input, len(batch))
	precedent := &load.Precedent{Refused: sh.Refused(), ReadTo: map[string]int64{}, FullLoads: s.Live.View.State.Memory.FullLoads}
	for i, st := range batch {
		files.steps[st.URL], inputs[i] = st, s.input(st)
		if st.again || hasTies(sh.settings) {
			inputs[i].Again = st.Request
		}
		if st.Status == warehouse.Partial {
			precedent.ReadTo[st.URL] = st.ReadTo
		}
	}
	loader := load.Loader{
		Warehouse: sh.warehouse, Files: files, Journal: sh.Journal, Secret: s.Loader.Secret, Router: s.Loader.Router,
		Progress: s.site.Progress, Precedent: precedent,
	}
	loader.Disk = scratch.Limit()
	if !s.site.Until.IsZero() {
		loader.Disk = cmp.Or(loader.Disk, turnDisk)
	}
	for {
		loaded, err := loader.Load(ctx, sh.settings, inputs)
		inputs = loaded.AllLeft()
		if err != nil || len(inputs) == 0 {
			return err
		}
		if overdue() {
			return &command.Unfinished{Progress: fmt.Sprintf("%s: %s: %v", s.Settings.Name, inputs[0].URL, cmp.Or(inputs[0].Slices, &pending.Slices{}))}
		}
	}
}

// Refused are the records that the shadow rejects only because the live table did.
func (sh *Shadow) Refused() load.Refusals {
	rejects := sh.source.Rejects
	if sh.recipe.Retry {
		return rejects.Dismissed
	}
	return rejects.Dismissed.With(rejects.Open)
}

// SetAside names the files that the live table has loaded, and the shadow wouldn't.
func (sh *Shadow) SetAside() (files status.Files) {
	for _, url := range slices.Sorted(maps.Keys(sh.Ledger)) {
		if slices.ContainsFunc(sh.Ledger[url], warehouse.Entry.SetAside) {
			files.Add(url)
		}
	}
	return files
}

func (s *Source) input(st step) pending.Input {
	file, router := st.asLoaded(), s.Loader.Router
	input := pending.Input{File: file, Captures: router.FoldersFrom(file, file.URL)}
	for _, to := range router.RoutesFrom(file, file.URL) {
		if to.Settings.Name == s.Settings.Name {
			input.Captures = to.Captures
		}
	}
	return input
}

// Publish opens the rejects of a batch that committed just as a build was killed.
func (sh *Shadow) Publish(ctx context.Context) error {
	view, err := sh.warehouse.Inspect(ctx, sh.settings.Name)
	if err != nil {
		return err
	}
	loader := load.Loader{Warehouse: sh.warehouse, Journal: sh.Journal}
	return loader.SettlePrepared(ctx, sh.settings, view)
}
