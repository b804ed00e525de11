// Package shadow builds a table again from its files beside the live one, by ordinary batches.
//
// A shadow repeats the loads that the live ledger lists, in their order. Its own ledger says how far it
// has come, so a build that is killed goes on where it stopped.
package shadow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate/command"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Source is what a feed's shadows are built from.
type Source struct {
	// Settings have the mode that the table was loaded in.
	Settings config.Table
	// Loader is the live table's. Its connection also builds the shadows.
	Loader  *load.Loader
	Live    warehouse.Copy
	Ledger  warehouse.Entries
	Rejects Rejects
	// Without holds the files to leave out, under all their names.
	Without map[string]bool

	site    command.Site
	purpose string
	steps   []step
	located map[version]whereabouts
	// identity changes with whatever makes a half-built shadow useless.
	identity string
}

// ErrNoFiles means that there is nothing to build a shadow from.
var ErrNoFiles = errors.New("its ledger has no file, as it was never loaded, or was dropped since: `penstock load` or `penstock replay` loads it")

// Open reads a table's ledger, and looks for its files. Shadows for different purposes leave each other
// alone. Each of without lists the URLs that a file's name may stand for. The caller must Close it.
func Open(ctx context.Context, site command.Site, purpose, table string, without [][]string) (_ *Source, err error) {
	s := &Source{site: site, purpose: purpose, located: map[version]whereabouts{}, Without: map[string]bool{}}
	if s.Settings, err = site.Table(table); err != nil {
		return nil, err
	}
	if s.Loader, err = site.OpenLoader(ctx); err != nil {
		return nil, err
	}
	if err := s.open(ctx, without); err != nil {
		s.Close(ctx)
		return nil, err
	}
	return s, nil
}

// Close ends the connection.
func (s *Source) Close(ctx context.Context) { _ = s.Loader.Warehouse.Close(ctx) }

func (s *Source) open(ctx context.Context, without [][]string) (err error) {
	w := s.Loader.Warehouse
	view, err := w.Inspect(ctx, s.Settings.Name)
	if err != nil {
		return err
	}
	if view.Head == 0 || view.Afresh {
		return ErrNoFiles
	}
	if !view.IsSettled() {
		return fmt.Errorf("%s has been renamed or restored, or Penstock upgraded, since its last batch: let one run first, with `penstock load` or `penstock replay`", s.Settings.Name)
	}
	if s.Ledger, err = w.EntriesAfter(ctx, view, 0); err != nil {
		return err
	}
	s.Settings = s.settleMode(s.Settings)
	if s.Live, err = w.InspectAll(ctx, s.Settings); err != nil {
		return err
	}
	for _, urls := range without {
		if err := s.leaveOut(urls); err != nil {
			return err
		}
	}
	s.identity = s.identify(s.Live)
	return s.plan(ctx)
}

// settleMode keeps a table that was appended to from taking its generated primary key for the files' key.
// A table that was replaced is built from its files since, in the mode that its key gives.
func (s *Source) settleMode(t config.Table) config.Table {
	if t.Mode == config.Replace {
		t.Mode = ""
	}
	if t.Mode != "" || len(t.Key) > 0 || t.Route != nil {
		return t
	}
	var latest warehouse.Entry
	for _, entries := range s.Ledger {
		for _, e := range entries {
			if e.Mode != "" && e.Read > 0 && e.Number > latest.Number {
				latest = e
			}
		}
	}
	if latest.Mode == config.Append {
		t.Mode = config.Append
	}
	return t
}

// leaveOut takes the first of some URLs that the ledger has, with the other names of the same file.
func (s *Source) leaveOut(urls []string) error {
	at := slices.IndexFunc(urls, func(url string) bool {
		return slices.ContainsFunc(s.Ledger[url], func(e warehouse.Entry) bool { return !e.SetAside() || e.Request == warehouse.Undone })
	})
	if at < 0 {
		return warehouse.Misconfigured("%s has not loaded %s, so there is nothing to undo: name the file as `penstock status FILE` finds it", s.Settings.Name, strings.Join(urls, " or "))
	}
	s.Without[urls[at]] = true
	for _, own := range s.Ledger[urls[at]] {
		for url, entries := range s.Ledger {
			if first := entries[0]; first.Status == warehouse.Loaded && first.Digest == own.Digest && (first.Read == 0 || s.Ledger[urls[at]][0].Read == 0) {
				s.Without[url] = true
			}
		}
	}
	return nil
}

func (s *Source) plan(ctx context.Context) error {
	s.steps = append(listSteps(s.Ledger, s.Settings, s.Live.View.State.Memory, s.Without), s.undoneSlices()...)
	slices.SortStableFunc(s.steps, func(a, b step) int { return cmp.Compare(a.Number, b.Number) })
	if err := s.locate(ctx); err != nil {
		return err
	}
	return s.readRejects(ctx)
}

// identify digests the settings, the user's own columns, who was erased, and the last batch that changed what earlier ones had loaded.
func (s *Source) identify(live warehouse.Copy) string {
	var amended int64
	for url, entries := range s.Ledger {
		if strings.HasPrefix(url, warehouse.RetryPrefix) || url == warehouse.RebuildURL {
			amended = max(amended, entries[len(entries)-1].Number)
		}
	}
	hash, stored := sha256.New(), live.View.State
	_ = json.NewEncoder(hash).Encode(s.Settings) // settings always marshal
	fmt.Fprintln(hash, s.Without, amended, stored.Ledger, stored.TableID, stored.Memory.Replaced, stored.Erased)
	for _, d := range live.Tables {
		for _, column := range d.Columns {
			if column.Origin == catalog.Declared && (column.Default != "" || column.NotNull || d.Table == live.View.Table()) {
				fmt.Fprintln(hash, column.Name, column.SQL, column.Default, column.NotNull)
			}
		}
	}
	return fmt.Sprintf("%.4x", hash.Sum(nil))
}

// Losses are the loaded files that still count, and whose bytes are no longer to be had.
type Losses struct {
	Gone        status.Files `json:"gone"`
	Overwritten status.Files `json:"overwritten"`
	// Replaced ones were overwritten by a version that has been loaded too.
	Replaced status.Files `json:"replaced"`
}

// Count is of all three kinds.
func (l Losses) Count() int { return l.Gone.Count + l.Overwritten.Count + l.Replaced.Count }

// Files counts the files to load and their bytes, and names those that are lost.
func (s *Source) Files() (count int, bytes int64, losses Losses) {
	named := map[string]bool{}
	for _, st := range s.steps {
		switch {
		case st.undone || st.again:
		case st.found.URL != "":
			count, bytes = count+1, bytes+st.Size
		case !st.counts || named[st.URL]:
		case !st.found.overwritten:
			losses.Gone.Add(st.URL)
		case st.replaced:
			losses.Replaced.Add(st.URL)
		default:
			losses.Overwritten.Add(st.URL)
		}
		named[st.URL] = named[st.URL] || st.found.URL == "" && st.counts
	}
	return count, bytes, losses
}

// Lost lists the files of which no loaded version is left, or whose last one isn't.
func (s *Source) Lost() (urls []string) {
	for _, st := range s.steps {
		if st.counts && !st.undone && !st.replaced && st.found.URL == "" {
			urls = append(urls, st.URL)
		}
	}
	return urls
}

// Absent are the files to leave out that can't be read again, so that no shadow shows which rows they gave.
type Absent struct {
	URLs []string `json:"files"`
	// Records counts those that the ledger has from them, without rejects.
	Records int64 `json:"records"`
}

// Absent has no URLs if all the files to leave out are there.
func (s *Source) Absent() (absent Absent) {
	present := map[string]int64{}
	for _, st := range s.steps {
		switch {
		case !st.undone || st.again:
		case st.found.URL != "":
			present[st.URL] += st.Read - st.Rejected
		case !slices.Contains(absent.URLs, st.URL):
			absent.URLs = append(absent.URLs, st.URL)
		}
	}
	for _, url := range absent.URLs {
		absent.Records -= present[url]
		for _, e := range s.Ledger[url] {
			absent.Records += e.Read - e.Rejected
		}
	}
	return absent
}

// catchUps bounds how often a shadow catches up with a busy table before it holds that table's loads back.
const catchUps = 3

// Locked is a live table under its lock, and shadows that have had exactly the same loads.
type Locked struct {
	// Loader has the connection that holds the lock.
	Loader  *load.Loader
	Live    warehouse.Copy
	Shadows []warehouse.Copy
}

// Level builds the shadows, and calls work while no batch can commit. It fails with warehouse.ErrChanged if
// the shadows have to be built anew.
func (s *Source) Level(ctx context.Context, shadows []*Shadow, work func(Locked) error) error {
	if err := s.drop(ctx, s.identity); err != nil {
		return err
	}
	for range catchUps {
		loaded, err := s.catchUp(ctx, shadows, s.site.Overdue)
		if err != nil {
			return err
		}
		if loaded == 0 {
			break
		}
	}
	holder, err := s.site.OpenLoader(ctx)
	if err != nil {
		return err
	}
	defer holder.Warehouse.Close(ctx)
	return holder.Warehouse.Holding(ctx, s.Live.View, func() (err error) {
		if _, err := s.catchUp(ctx, shadows, func() bool { return false }); err != nil {
			return err
		}
		locked := Locked{Loader: holder}
		if locked.Live, err = holder.Warehouse.InspectAll(ctx, s.Settings); err != nil {
			return err
		}
		if locked.Live.View.Head != s.head() || locked.Live.View.Afresh || s.identify(locked.Live) != s.identity {
			return warehouse.ErrChanged
		}
		for _, sh := range shadows {
			built, err := holder.Warehouse.Shadow(sh.prefix).InspectAll(ctx, sh.settings)
			if err != nil {
				return err
			}
			if !built.View.IsShadow() { // another run has dropped it
				return warehouse.ErrChanged
			}
			locked.Shadows = append(locked.Shadows, built)
		}
		return work(locked)
	})
}

func (s *Source) head() (number int64) {
	for _, entries := range s.Ledger {
		number = max(number, entries[len(entries)-1].Number)
	}
	return number
}

// catchUp reads no more of the live feed than its ledger, since Redshift's lock keeps readers from the state.
func (s *Source) catchUp(ctx context.Context, shadows []*Shadow, overdue func() bool) (loaded int, _ error) {
	newer, err := s.Loader.Warehouse.EntriesAfter(ctx, s.Live.View, s.head())
	if err != nil {
		return 0, err
	}
	for url, entries := range newer {
		s.Ledger[url] = append(s.Ledger[url], entries...)
	}
	if len(newer) > 0 {
		if err := s.plan(ctx); err != nil {
			return 0, err
		}
	}
	if s.identify(s.Live) != s.identity {
		return 0, warehouse.ErrChanged
	}
	for _, sh := range shadows {
		batches, err := sh.build(ctx, overdue)
		if err != nil && sh.isDropped(ctx) {
			return 0, warehouse.ErrChanged
		}
		if err != nil {
			return 0, err
		}
		loaded += batches
	}
	return loaded, nil
}

func (s *Source) prefix() string { return warehouse.ShadowPrefix(s.Live.View.Feed, s.purpose) }

// drop removes the feed's shadows for this purpose, and their journals, but for those with an identity.
func (s *Source) drop(ctx context.Context, except string) error {
	if except != "" {
		except = s.prefix() + except
	}
	if err := s.Loader.Warehouse.DropShadows(ctx, s.prefix(), except); err != nil {
		return err
	}
	return s.forget(ctx, s.prefix(), except)
}

func (s *Source) forget(ctx context.Context, prefix, except string) error {
	var keys []string
	for object, err := range s.site.State.List(ctx, state.Shadows, "") {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(object.Key, state.Shadows)
		if strings.HasPrefix(name, prefix) && (except == "" || !strings.HasPrefix(name, except)) {
			keys = append(keys, object.Key)
		}
	}
	for some := range slices.Chunk(keys, 1000) {
		if err := s.site.State.Delete(ctx, some...); err != nil {
			return err
		}
	}
	return nil
}

// restarts bounds how often shadows are begun anew because the table has changed under them.
const restarts = 3

// With opens a source for work, and again if work fails with warehouse.ErrChanged. It then drops the shadows,
// unless work was only interrupted.
func With(ctx context.Context, open func() (*Source, error), work func(*Source) error) error {
	for range restarts {
		s, err := open()
		if err != nil {
			return err
		}
		err = work(s)
		changed := errors.Is(err, warehouse.ErrChanged)
		if !changed && ctx.Err() == nil && !warehouse.Unreachable(err) && !errors.As(err, new(*command.Unfinished)) {
			tidying, cancel := context.WithTimeout(ctx, time.Minute)
			_ = s.drop(tidying, "") // the next run drops what this one couldn't
			cancel()
		}
		s.Close(ctx)
		if !changed {
			return err
		}
	}
	return errors.New("the table kept changing, by retries of rejects or by new columns, so nothing was done: pause it, and run this again")
}
