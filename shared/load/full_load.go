package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/reload"
	"github.com/penstock/penstock/shared/read/envelope"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/cloud"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// fullLoads is what a batch makes of a DMS table's full loads.
type fullLoads struct {
	// byFolder has each folder's latest, as the batch will leave it.
	byFolder map[string]catalog.FullLoad
	// noticed are the folders whose reloads are new.
	noticed []string
	// confirmed are the batches whose rejects a person has confirmed.
	confirmed []string
	alerts    []string
}

// dmsFolder is one source table's files as they are now, with what the ledger says of its parts.
type dmsFolder struct {
	parts   []pending.Input
	changes []source.File
	entries warehouse.Entries
	// unlisted is why some may be missing, if so.
	unlisted error
}

// rankEntry is the ledger's account of the rank at which a reload's part was read.
func rankEntry(url string, rank int64) warehouse.Entry {
	return warehouse.Entry{URL: warehouse.EntryURL(warehouse.SetPrefix, url), Status: warehouse.Loaded, Digest: strconv.FormatInt(rank, 10)}
}

// rankedAt says whether a part was last read at a rank. Only a reload's parts have entries for that.
func (d *dmsFolder) rankedAt(url string, rank int64) bool {
	wanted := rankEntry(url, rank)
	return rank == 0 || past(d.entries[wanted.URL]).latest().Digest == wanted.Digest
}

func (d *dmsFolder) hasLoaded(part pending.Input) bool {
	latest := past(d.entries[part.URL]).latest()
	return latest.Status == warehouse.Loaded && latest.Stamp == part.Stamp
}

func (a *attempt) listDMS(ctx context.Context, folder string) (_ *dmsFolder, err error) {
	d := &dmsFolder{}
	var all, routed []pending.Input
	for file, err := range a.loader.Files.List(ctx, source.Join(folder, "")) {
		switch {
		case errors.Is(err, source.ErrUnreadable) || cloud.ErrorCode(err) == "AccessDenied":
			d.unlisted = err
		case err != nil && !errors.Is(err, source.ErrGone):
			return nil, err
		case err == nil && reload.FolderOf(file.URL) == folder:
			all, routed = append(all, pending.Input{File: file}), append(routed, a.route(file)...)
		}
	}
	if len(routed) > 0 { // otherwise a person has named the table, which takes every file
		all = routed
	}
	var urls []string
	for _, input := range all {
		if envelope.FullLoad(config.DMS, input.URL) {
			d.parts, urls = append(d.parts, input), append(urls, input.URL, rankEntry(input.URL, 0).URL)
		} else {
			d.changes = append(d.changes, input.File)
		}
	}
	if a.table.Mode != config.Replace {
		d.entries, err = a.loader.Warehouse.Entries(ctx, a.view, urls)
	}
	return d, err
}

// route gives the file as an input, if the config has it go to this table.
func (a *attempt) route(file source.File) []pending.Input {
	if a.loader.Router.Config == nil {
		return nil
	}
	for _, to := range a.loader.Router.Routes(file) {
		if to.Table == a.table.Name.String() {
			return []pending.Input{{File: file, Captures: to.Captures}}
		}
	}
	return nil
}

// rankParts gives each announced part of a full load its rank, and has it read again if that has changed.
func (a *attempt) rankParts(ctx context.Context, files []*file, inputs []pending.Input) error {
	if a.table.Envelope != config.DMS {
		return nil
	}
	loads := fullLoads{byFolder: map[string]catalog.FullLoad{}}
	if a.table.Mode != config.Replace {
		maps.Copy(loads.byFolder, a.view.Table().Memory.FullLoads)
	}
	for _, input := range inputs {
		if input.Confirmed {
			loads.confirmed = append(loads.confirmed, input.Rejects)
		}
	}
	a.fullLoads = loads
	parts, inDoubt := map[string][]*file{}, map[string]bool{}
	for _, f := range files {
		folder := reload.FolderOf(f.url)
		if f.fullLoad {
			parts[folder] = append(parts[folder], f)
		}
		inDoubt[folder] = inDoubt[folder] || f.bearsOn(loads.byFolder[folder])
	}
	for _, folder := range slices.Sorted(maps.Keys(inDoubt)) {
		if !inDoubt[folder] {
			continue
		}
		if err := a.rankFolder(ctx, folder, parts[folder]); err != nil {
			return err
		}
	}
	return nil
}

// bearsOn says whether a file is a reason to look at its folder. Most change files are none.
func (f *file) bearsOn(known catalog.FullLoad) bool {
	if f.fullLoad { // on S3, a reload's part can have the stamp that it had before
		return !f.repeat || known.Rank != 0
	}
	precedes := known.Rank == 0 && reload.WrittenByDMS(f.announced) && f.announced.Modified.UnixMicro() < known.Began
	return !f.repeat && (precedes || mayPrecede(f.announced, known))
}

func (a *attempt) rankFolder(ctx context.Context, folder string, announced []*file) error {
	d, err := a.listDMS(ctx, folder)
	if err != nil {
		return err
	}
	known := a.fullLoads.byFolder[folder]
	evidence, err := a.gatherEvidence(ctx, folder, d, announced)
	if err != nil {
		return err
	}
	latest := evidence.Latest(known)
	if len(announced) > 0 && latest.Transferred == catalog.Unstamped { // its first part may not have been there
		latest.Transferred = 0
	}
	if live, settled := a.loader.Precedent.fullLoad(folder); settled {
		latest = live
		latest.Open = known.Open
	} else if latest, err = a.dateCopiedLoad(ctx, latest, d); err != nil {
		return err
	}
	if latest.Rank != known.Rank {
		latest.Open, a.fullLoads.noticed = a.heedsFloors(), append(a.fullLoads.noticed, folder)
		a.reportReload(folder)
	}
	a.fullLoads.byFolder[folder] = latest
	for _, f := range announced {
		written := f.announced.Modified
		if at := slices.IndexFunc(d.parts, func(part pending.Input) bool { return part.URL == f.url }); at >= 0 {
			written, f.listed = d.parts[at].Modified, d.parts[at].Stamp
		}
		f.rank = reload.RankOf(latest, written)
		switch earlier := f.earlierBytes(); {
		case f.twin != nil || f.repeat && f.past.latest().Status == warehouse.Skipped:
		case a.heedsFloors() && f.listed != "" && !d.rankedAt(f.url, f.rank.UnixMicro()):
			f.repeat, f.base = false, nil
		case latest.Open && !f.repeat && f.base != nil && !f.resumes(): // so that one reading has all its rejects
			f.base = nil
		case !f.repeat && f.again == "" && earlier != nil && f.upserts(): // which would undo the later bytes
			f.repeat, f.base = true, earlier
		case !f.repeat && f.again == "" && f.reloaded && latest.Rank == known.Rank:
			a.fullLoads.alerts = append(a.fullLoads.alerts, fmt.Sprintf("%s came back with other bytes, and is taken for a correction that ranks "+
				"with the rest of its full load: if DMS has reloaded the table, and writes no other part, drop this table and load its files again", f.url))
		}
	}
	return nil
}

// earlierBytes is the entry, if any, of a load that had the file's present bytes.
func (f *file) earlierBytes() *warehouse.Entry {
	for _, e := range f.past.loaded() {
		if e.Digest == f.digest {
			return &e
		}
	}
	return nil
}

func (a *attempt) gatherEvidence(ctx context.Context, folder string, d *dmsFolder, announced []*file) (reload.Folder, error) {
	known, evidence, byURL := a.fullLoads.byFolder[folder], reload.Folder{Changes: d.changes}, map[string]*file{}
	for _, f := range announced {
		byURL[f.url] = f
		if d.unlisted != nil && !slices.ContainsFunc(d.parts, func(part pending.Input) bool { return part.URL == f.url }) {
			d.parts = append(d.parts, pending.Input{File: f.announced})
		}
	}
	// DMS may have deleted the change files before it reloaded.
	if witness := a.view.Table().Memory.Stream.Witness; reload.FolderOf(witness.URL) == folder && !envelope.FullLoad(config.DMS, witness.URL) {
		evidence.Changes = append(slices.Clip(d.changes), source.File{URL: witness.URL, Modified: time.UnixMilli(witness.Written)})
	}
	listed, mayBegin := map[string]bool{}, false
	for _, input := range d.parts {
		part := reload.Part{URL: input.URL, Written: input.Modified, Loaded: d.hasLoaded(input)}
		if f := byURL[input.URL]; f != nil && f.resumes() { // its first slice has shown what it could
			part.Loaded = true
		} else if f != nil && !f.repeat && f.unreadable == nil && f.earlierBytes() == nil {
			latest := f.past.latest()
			part.New, part.Grown = true, f.base != nil
			part.Replaces = len(f.past.loaded()) > 0 && d.rankedAt(f.url, known.Rank)
			part.Damaged = latest.SetAside() || f.lastReading().Rejected > 0
		}
		evidence.Parts, listed[input.URL], mayBegin = append(evidence.Parts, part), true, mayBegin || part.New && reload.IsFirst(part.URL)
	}
	if !mayBegin || d.unlisted != nil || a.table.Mode == config.Replace {
		return evidence, nil
	}
	var changes []time.Time
	partIsGone := false
	err := a.loader.Warehouse.EachFile(ctx, a.view, func(url string) {
		switch {
		case reload.FolderOf(url) != folder:
		case envelope.FullLoad(config.DMS, url):
			partIsGone = partIsGone || !listed[url]
		default:
			changes = append(changes, reload.NamedTime(url))
		}
	})
	if partIsGone {
		evidence.LoadedChanges = changes
	}
	return evidence, err
}

// lastReading passes over the entries that only gave the file a new stamp.
func (f *file) lastReading() warehouse.Entry {
	return slices.DeleteFunc(f.past.loaded(), func(e warehouse.Entry) bool { return e.Read == 0 }).latest()
}

// heedsFloors says whether the table's rows go by the order column alone.
func (a *attempt) heedsFloors() bool {
	t := a.table
	return t.Mode != config.Append && (len(t.Version) == 0 || slices.Equal(t.Version, []string{catalog.OrderColumn}))
}

// rememberFullLoads has the batch store its folders' loads, and whether it may have let a reload close.
func (a *attempt) rememberFullLoads() {
	if a.table.Envelope != config.DMS || a.closing != nil {
		return
	}
	memory := &a.staged.batch.Targets[0].Memory
	memory.FullLoads = a.fullLoads.byFolder
	progress := &memory.Reloading
	if len(openReloads(memory.FullLoads)) == 0 {
		*progress = catalog.Reloading{}
		return
	}
	if len(a.fullLoads.noticed) > 0 {
		*progress = catalog.Reloading{Due: true}
	}
	for _, r := range a.chosen.retries {
		if r.open && r.batch == progress.Question {
			*progress = catalog.Reloading{Confirmed: slices.Contains(a.fullLoads.confirmed, r.batch)}
		}
		progress.Due = progress.Due || r.open
	}
	for _, f := range a.chosen.files {
		progress.Due = progress.Due || !f.unread() && (f.fullLoad || obstacle(progress.Obstacle) == noChange)
	}
}

func openReloads(byFolder map[string]catalog.FullLoad) (folders []string) {
	for folder, load := range byFolder {
		if load.Open {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders
}

func (a *attempt) summarizeFullLoads(sum *summary) {
	if a.table.Envelope != config.DMS || len(sum.entries) == 0 && a.closing == nil {
		return
	}
	for i, p := range a.chosen.pieces {
		if f, isFile := p.(*file); isFile && f.fullLoad && !f.resumes() && f.rank.UnixMicro() > 0 && a.staged.batch.Files[i].SetAside == "" {
			sum.entries = append(sum.entries, rankEntry(f.url, f.rank.UnixMicro()))
		}
	}
	before, after := a.view.Table().Memory.Reloading, a.staged.batch.Targets[0].Memory.Reloading
	if before.Question != "" && before.Question != after.Question {
		sum.resolved = append(sum.resolved, journal.Resolution{Batch: before.Question, File: before.QuestionFile, WholeFile: true})
	}
	sum.alerts = append(sum.alerts, a.fullLoads.alerts...)
}

// reportReload raises an alert only if the table won't end as the reload has it.
func (a *attempt) reportReload(folder string) {
	reloaded := fmt.Sprintf("DMS has reloaded %s: ", folder)
	switch {
	case a.table.Mode == config.Append:
		a.fullLoads.alerts = append(a.fullLoads.alerts, reloaded+"its rows are added beside the earlier ones")
	case !a.heedsFloors():
		a.fullLoads.alerts = append(a.fullLoads.alerts, reloaded+"the keys that it lacks are not deleted, as the table has a `version` of its own")
	default:
		a.batch.Changes = append(slices.Clip(a.batch.Changes), reloaded+"the keys that it lacks are deleted once all its parts have loaded, and a later change file has come")
	}
}
