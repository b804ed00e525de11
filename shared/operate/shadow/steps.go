package shadow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/zone"
	"github.com/penstock/penstock/shared/read/envelope"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/sys/parallel"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

const parallelFiles = 32

// step is one load of one version of a file, which a shadow repeats.
type step struct {
	warehouse.Entry
	// counts says that the table would be another without it, and undone that it is to be left out.
	counts, undone bool
	// replaced says that other bytes have been loaded under its name since.
	replaced bool
	// again says that a replay loaded the same bytes once more.
	again bool
	found whereabouts
}

// version is some bytes under a name.
type version struct {
	url, stamp string
	size       int64
}

func versionOf(e warehouse.Entry) version { return version{e.URL, e.Stamp, e.Size} }

// whereabouts is the file that begins with a version's bytes now. Its URL is empty if there is none.
type whereabouts struct {
	source.File
	// overwritten says that the version's name has other bytes.
	overwritten bool
}

// asLoaded describes the file as the live table saw it.
func (s step) asLoaded() source.File {
	file := source.File{URL: s.URL, Size: s.Size, Stamp: s.Stamp, Modified: s.found.Modified, Seen: s.found.Seen}
	if dated := s.dated(); dated != 0 {
		file.Modified = time.Unix(0, dated).UTC()
	}
	if !file.Modified.Equal(s.found.Modified) { // or else the first release loaded it, and its date may lie ahead
		file.Seen = time.Time{}
	}
	if s.Status == warehouse.Partial { // whose Size is only what was read
		file.Size = s.found.Size
	}
	if s.Born != 0 {
		file.Born = time.Unix(0, s.Born)
	}
	return file
}

// dated is zero for an S3 object that the first release loaded.
func (s step) dated() int64 { return cmp.Or(s.Dated, source.ParseStamp(s.Stamp).Modified) }

// listSteps gives the loads that made the table what it is, in the order that they were made.
func listSteps(ledger warehouse.Entries, settings config.Table, memory catalog.Memory, without map[string]bool) (steps []step) {
	entries := slices.Concat(slices.Collect(maps.Values(ledger))...)
	slices.SortFunc(entries, func(a, b warehouse.Entry) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.URL, b.URL))
	})
	entries = slices.DeleteFunc(entries, func(e warehouse.Entry) bool { return e.Status != warehouse.Loaded || e.Number < memory.Replaced })
	if settings.Mode == config.Snapshot {
		return setSteps(entries, settings, without)
	}
	last, seen := map[string]step{}, map[string]bool{}
	for _, e := range entries {
		st, before := step{Entry: e, undone: without[e.URL]}, last[e.URL]
		// An entry without records is a new name or stamp of known bytes, or else a file in which none were found.
		switch {
		case !e.IsFile():
		case before.Digest != e.Digest && (e.Read > 0 || !seen[e.Digest]):
			st.counts = e.Read > 0
			steps, last[e.URL] = append(steps, st), st
		case isReplay(e) && upserts(settings) && (hasTies(settings) || st.dated() != before.dated()): // any other replay changed nothing
			st.again = true
			steps, last[e.URL] = append(steps, st), st
		}
		if e.Read > 0 {
			seen[e.Digest] = true
		}
	}
	var floor time.Time
	if memory.Floors.Highest != "" && !settings.History {
		floor = latestFloor(entries, settings, without)
	}
	for i, s := range steps {
		steps[i].replaced, steps[i].counts = last[s.URL].Digest != s.Digest, s.counts && !s.writtenBy().Before(floor)
	}
	return steps
}

// isReplay says whether `replay --again` applied the whole file.
func isReplay(e warehouse.Entry) bool {
	return e.Status == warehouse.Loaded && e.Mode == config.Upsert && e.Read > 0 && e.Request != ""
}

func upserts(t config.Table) bool { return t.Mode == "" || t.Mode == config.Upsert }

// hasTies says whether two records can rank alike, so that the one which is loaded later wins.
func hasTies(t config.Table) bool {
	return upserts(t) && len(t.Version) > 0 && !slices.Contains(t.Version, catalog.OrderColumn)
}

// latestFloor is the time of a change stream's last truncate or reload that stays. A file that was written
// before it has only changes that it has done away with.
func latestFloor(entries []warehouse.Entry, settings config.Table, without map[string]bool) (at time.Time) {
	undone := map[int64]bool{}
	for _, e := range entries {
		if without[e.URL] && envelope.FullLoad(settings.Envelope, e.URL) {
			return time.Time{}
		}
		undone[e.Number] = undone[e.Number] || without[e.URL]
	}
	for _, e := range entries {
		if floor := warehouse.FloorOf(e); strings.HasPrefix(e.URL, warehouse.FloorPrefix) && !undone[e.Number] && floor.At.After(at) {
			at = floor.At
		}
	}
	return at
}

// writtenBy is a time by which the step's bytes had been written. An S3 object's own is when its upload began.
func (s step) writtenBy() time.Time {
	if stamp := source.ParseStamp(s.Stamp); stamp.Inode != 0 {
		return time.Unix(0, stamp.Modified)
	}
	return journal.StartOf(s.Batch)
}

// setSteps gives the files of the sets that were applied. Without a history, only each scope's last one counts.
func setSteps(entries []warehouse.Entry, settings config.Table, without map[string]bool) (steps []step) {
	undone, applied, floors := map[int64]bool{}, map[int64]string{}, map[string]int64{}
	for _, e := range entries {
		undone[e.Number] = undone[e.Number] || without[e.URL]
	}
	for _, e := range entries {
		if strings.HasPrefix(e.URL, warehouse.FloorPrefix) {
			applied[e.Number] = e.URL
			if !undone[e.Number] {
				floors[e.URL] = e.Number
			}
		}
	}
	for _, e := range entries {
		// Files that were loaded before the table became a snapshot have no floor.
		if scope, ok := applied[e.Number]; e.IsFile() && (ok || e.Read > 0 && len(floors) == 0) {
			steps = append(steps, step{Entry: e, counts: settings.History || e.Number >= floors[scope], undone: without[e.URL]})
		}
	}
	return steps
}

// locate finds each step's bytes: under its own name, or under another that the ledger knows them by.
func (s *Source) locate(ctx context.Context) error {
	wanted := map[string][]*step{}
	for i := range s.steps {
		if _, known := s.located[versionOf(s.steps[i].Entry)]; !known {
			wanted[s.steps[i].URL] = append(wanted[s.steps[i].URL], &s.steps[i])
		}
	}
	if err := s.search(ctx, wanted); err != nil {
		return err
	}
	elsewhere, names := map[string][]*step{}, s.otherNames()
	for _, steps := range wanted {
		for _, st := range steps {
			if st.found.URL != "" {
				continue
			}
			others := slices.Concat(names[st.Digest], names[source.ParseStamp(st.Stamp).Inode])
			for _, url := range slices.Compact(slices.Sorted(slices.Values(others))) {
				if url != st.URL {
					elsewhere[url] = append(elsewhere[url], st)
				}
			}
		}
	}
	for url, steps := range elsewhere { // one at a time, as a step may be under several names
		if err := s.searchFile(ctx, url, steps); err != nil {
			return err
		}
	}
	for i, st := range s.steps {
		if _, known := s.located[versionOf(st.Entry)]; !known {
			s.located[versionOf(st.Entry)] = st.found
		}
		s.steps[i].found = s.located[versionOf(st.Entry)]
	}
	return nil
}

// otherNames gives the ledger's URLs by digest and by inode, hence the key's type.
func (s *Source) otherNames() map[any][]string {
	names := map[any][]string{}
	for url, entries := range s.Ledger {
		for _, e := range entries {
			if !e.IsFile() || e.Status != warehouse.Loaded {
				continue
			}
			names[e.Digest] = append(names[e.Digest], url)
			if inode := source.ParseStamp(e.Stamp).Inode; inode != 0 {
				names[inode] = append(names[inode], url)
			}
		}
	}
	return names
}

func (s *Source) search(ctx context.Context, wanted map[string][]*step) error {
	return cmp.Or(parallel.Each(parallelFiles, slices.Collect(maps.Keys(wanted)), func(_ int, url string) error {
		return s.searchFile(ctx, url, wanted[url])
	})...)
}

// searchFile reads a file only if its stamp doesn't tell.
func (s *Source) searchFile(ctx context.Context, url string, steps []*step) error {
	now, err := s.Loader.Files.Stat(ctx, url)
	if source.OutOfReach(err) {
		return nil
	} else if err != nil {
		return err
	}
	var sizes []int64
	for _, st := range steps {
		if st.found.URL == "" && st.Stamp != now.Stamp && st.Size <= now.Size {
			sizes = append(sizes, st.Size)
		}
	}
	var digests map[int64]string
	if len(sizes) > 0 {
		if digests, err = s.Loader.Digests(ctx, url, sizes); err != nil && !source.OutOfReach(err) {
			return err
		}
	}
	for _, st := range steps {
		switch {
		case st.found.URL != "":
		case st.Stamp == now.Stamp || digests[st.Size] == st.Digest:
			st.found = whereabouts{File: now}
		case url == st.URL:
			st.found.overwritten = true
		}
	}
	return nil
}

// batches groups steps into as few batches as give what theirs did. A batch applies its files by arrival,
// has each name once, and is one replay's or none's.
func batches(steps []step, settings config.Table, zones zone.Known, maxFiles int, maxBytes int64) (all [][]step) {
	var newest time.Time
	var size int64
	var request string
	names := map[string]bool{}
	for _, loaded := range byNumber(steps) {
		joins, latest := len(all) > 0 && settings.Mode != config.Snapshot && size < maxBytes, newest
		for _, st := range loaded {
			arrival := zones.Arrival(st.asLoaded())
			joins = joins && !names[st.URL] && st.Request == request && (settings.Mode == config.Append || arrival.After(newest))
			if arrival.After(latest) {
				latest = arrival
			}
		}
		if !joins || len(names)+len(loaded) > maxFiles {
			all, names, size = append(all, nil), map[string]bool{}, 0
		}
		for _, st := range loaded {
			names[st.URL], size = true, size+st.Size
		}
		all[len(all)-1], newest, request = append(all[len(all)-1], loaded...), latest, loaded[0].Request
	}
	return all
}

// byNumber splits steps into the live table's batches.
func byNumber(steps []step) (groups [][]step) {
	for i, st := range steps {
		if i == 0 || st.Number != steps[i-1].Number {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], st)
	}
	return groups
}
