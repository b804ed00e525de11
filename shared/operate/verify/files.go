// Package verify says whether the source, the ledger and the table agree. It changes none of them.
package verify

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/load/snapshot"
	"github.com/penstock/penstock/shared/operate/command"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/sys/parallel"
	"github.com/penstock/penstock/shared/warehouse"
)

// Files compares the source with the ledgers.
var Files = command.Command[FilesRequest, Report]{Name: "verify", Do: compareFiles}

// FilesRequest names the tables to look at.
type FilesRequest struct {
	Tables []string `json:"tables"`
	// All adds the tables that only files name so far, and the files that no table takes.
	All bool `json:"all,omitempty"`
}

// Report is all of `penstock verify`.
type Report struct {
	Unmatched status.Files `json:"unmatched"`
	Tables    []Table      `json:"tables"`
}

// Table is what was found of one table.
type Table struct {
	Name   string `json:"table"`
	Loaded int    `json:"loaded"`
	// Expired files were loaded and are gone. LeftOut ones were dismissed, or undone by a rebuild.
	Expired int `json:"expired"`
	LeftOut int `json:"left_out"`
	// Waiting files are on their way through a running pipeline.
	Waiting     int   `json:"waiting"`
	OpenRejects int64 `json:"open_rejects"`

	NotLoaded status.Files `json:"not_loaded"`
	Changed   status.Files `json:"changed"`
	SetAside  status.Files `json:"set_aside"`
	// GoneInPart files went after only some of their slices were loaded.
	GoneInPart status.Files `json:"gone_in_part"`
	Emptied    bool         `json:"emptied"`

	// Deep is nil unless the rows were compared.
	Deep *Deep `json:"deep,omitempty"`
}

// Differs says whether a person has something to mend.
func (t Table) Differs() bool {
	return t.NotLoaded.Count+t.Changed.Count+t.SetAside.Count+t.GoneInPart.Count > 0 || t.Emptied || t.Deep.Differs()
}

// Differs says whether a person has something to mend.
func (r Report) Differs() bool {
	return r.Unmatched.Count > 0 || slices.ContainsFunc(r.Tables, Table.Differs)
}

const (
	parallelFiles = 16
	// noticeTime is how long a running pipeline may take to queue a file.
	noticeTime = time.Minute
)

func compareFiles(ctx context.Context, site command.Site, request FilesRequest) (report Report, _ error) {
	listed := map[string][]source.File{}
	for _, name := range request.Tables {
		listed[name] = nil
	}
	if site.Config.Source != "" {
		isStray := site.Router.Strays()
		for file, err := range site.Files.List(ctx, site.Config.Source) {
			if errors.Is(err, source.ErrGone) {
				continue
			} else if err != nil {
				return report, err
			}
			routes := site.Router.Routes(file)
			if request.All && len(routes) == 0 && isStray(file) {
				report.Unmatched.Add(file.URL)
			}
			for _, to := range routes {
				if _, asked := listed[to.Table]; (asked || request.All) && !snapshot.IsSignal(to.Settings, file.URL) {
					listed[to.Table] = append(listed[to.Table], file)
				}
			}
		}
	}
	loader, err := site.OpenLoader(ctx)
	if err != nil {
		return report, err
	}
	defer loader.Warehouse.Close(ctx)
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		c := &comparison{site: site, table: Table{Name: name}}
		if err := c.run(ctx, loader, listed[name]); err != nil {
			return report, err
		}
		report.Tables = append(report.Tables, c.table)
	}
	return report, nil
}

// comparison is of one table's files with its ledger.
type comparison struct {
	site  command.Site
	table Table

	// running says that something will load the table's files unasked.
	running          bool
	queued, setAside map[string]bool
	entries          warehouse.Entries
	// byInode finds a local file that has been moved.
	byInode map[uint64]*warehouse.Entry
}

// verdict is how a file stands with the ledger.
type verdict int

const (
	loaded verdict = iota
	notLoaded
	changed
	putAside
	expired
)

// run reads the queue before the ledger, so that a file which moves from one to the other is in at least one.
func (c *comparison) run(ctx context.Context, loader *load.Loader, files []source.File) error {
	if err := c.readQueue(ctx); err != nil {
		return err
	}
	if err := c.readLedger(ctx, loader); err != nil {
		return err
	}
	if err := c.readRejects(ctx); err != nil {
		return err
	}
	files, err := c.addUnlisted(ctx, files)
	if err != nil {
		return err
	}
	verdicts := make([]verdict, len(files))
	err = cmp.Or(parallel.Each(parallelFiles, files, func(i int, file source.File) (err error) {
		verdicts[i], err = c.judge(ctx, file)
		return err
	})...)
	for i, file := range files {
		c.count(file, verdicts[i])
	}
	return err
}

func (c *comparison) readQueue(ctx context.Context) error {
	c.queued = map[string]bool{}
	for waiting, err := range c.site.Queue.All(ctx, c.table.Name) {
		if err != nil {
			return err
		}
		c.queued[waiting.URL] = waiting.Hold == nil
	}
	state, err := c.site.Queue.State(ctx, c.table.Name)
	if err != nil {
		return err
	}
	runs, err := c.site.Queue.Runs(ctx, time.Now())
	c.running = (c.site.Deployed || len(runs) > 0) && state.Paused.IsZero() && state.Failure == nil
	return err
}

func (c *comparison) readLedger(ctx context.Context, loader *load.Loader) error {
	w := loader.Warehouse
	settings, err := c.site.Table(c.table.Name)
	if err != nil {
		return err
	}
	view, err := w.Inspect(ctx, settings.Name)
	if err != nil {
		return err
	}
	summary, err := c.site.Journal.Summary(ctx, c.table.Name)
	if err != nil {
		return err
	}
	if c.table.Emptied, err = loader.Emptied(ctx, settings, view, summary.Recent); err != nil {
		return err
	}
	c.entries, err = w.AllEntries(ctx, view)
	maps.DeleteFunc(c.entries, func(_ string, list []warehouse.Entry) bool { return !list[0].IsFile() })
	c.byInode = map[uint64]*warehouse.Entry{}
	for _, list := range c.entries {
		latest := &list[len(list)-1]
		if inode := source.ParseStamp(latest.Stamp).Inode; inode != 0 && (c.byInode[inode] == nil || latest.Number > c.byInode[inode].Number) {
			c.byInode[inode] = latest
		}
	}
	return err
}

func (c *comparison) readRejects(ctx context.Context) error {
	sets, err := c.site.Journal.OpenRejects(ctx, c.table.Name)
	c.setAside = map[string]bool{}
	for _, set := range sets {
		c.table.OpenRejects += set.Records
		if set.Files == 0 {
			continue
		}
		for reject, err := range c.site.Journal.Rejects(ctx, c.table.Name, set.Batch) {
			if err != nil {
				return err
			}
			if reject.WholeFile {
				c.setAside[reject.File] = true
			}
		}
	}
	return err
}

// addUnlisted looks for the ledger's other files, which may be outside the source, and counts those that are gone.
func (c *comparison) addUnlisted(ctx context.Context, files []source.File) ([]source.File, error) {
	listed := map[string]bool{}
	for _, file := range files {
		listed[file.URL] = true
	}
	for _, url := range slices.Sorted(maps.Keys(c.entries)) {
		if listed[url] {
			continue
		}
		file, err := source.File{URL: url}, source.ErrGone
		if c.site.Config.Source == "" || len(c.site.Router.Routes(file)) == 0 { // the listing couldn't have had it
			file, err = c.site.Files.Stat(ctx, url)
		}
		switch {
		case err == nil:
			files = append(files, file)
		case !source.OutOfReach(err):
			return nil, err
		case c.setAside[url]:
			c.table.SetAside.Add(url)
		case c.endedInPart(url):
			c.table.GoneInPart.Add(url)
		default:
			c.table.Expired++
		}
	}
	return files, nil
}

// endedInPart says whether only some slices of a file were loaded, and it didn't go on under another name.
func (c *comparison) endedInPart(url string) bool {
	latest := c.entries[url][len(c.entries[url])-1]
	moved := c.byInode[source.ParseStamp(latest.Stamp).Inode]
	return latest.Status == warehouse.Partial && (moved == nil || moved.Number <= latest.Number || moved.Born != latest.Born)
}

// judge reads a file only if its stamp has changed and its size hasn't.
func (c *comparison) judge(ctx context.Context, file source.File) (verdict, error) {
	stamp := source.ParseStamp(file.Stamp)
	entry, known := c.byInode[stamp.Inode]
	moved := known && source.ParseStamp(entry.Stamp).Unwritten(stamp)
	if list := c.entries[file.URL]; len(list) > 0 && (!moved || entry.URL == file.URL) {
		entry = &list[len(list)-1]
	} else if !moved {
		return notLoaded, nil
	}
	if entry.Status == warehouse.Partial {
		return notLoaded, nil
	}
	neverRead := entry.SetAside() && entry.Digest == ""
	if entry.Stamp != file.Stamp && (entry.Size != file.Size || neverRead) {
		return changed, nil
	}
	if entry.Stamp != file.Stamp && entry.Digest != "" {
		switch digest, err := c.site.Files.Digest(ctx, file.URL, file.Size); {
		case source.OutOfReach(err):
			return expired, nil
		case err != nil || digest != entry.Digest:
			return changed, err
		}
	}
	if entry.Status != warehouse.Loaded {
		return putAside, nil
	}
	return loaded, nil
}

func (c *comparison) count(file source.File, v verdict) {
	t := &c.table
	switch {
	case v == loaded:
		t.Loaded++
	case v == expired:
		t.Expired++
	case v == putAside && c.setAside[file.URL]:
		t.SetAside.Add(file.URL)
	case v == putAside:
		t.LeftOut++
	case c.running && (c.queued[file.URL] || time.Since(file.Modified).Abs() < noticeTime):
		t.Waiting++
	case v == changed:
		t.Changed.Add(file.URL)
	default:
		t.NotLoaded.Add(file.URL)
	}
}
