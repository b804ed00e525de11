package load

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/sys/parallel"
	"github.com/penstock/penstock/shared/warehouse"
)

// A file can come under a name that the ledger doesn't have it by. It is the same file if it is
// local and has the same inode and birth, or if Firehose named it and it has the same bytes.

func inodeOf(stamp string) uint64 { return source.ParseStamp(stamp).Inode }

// readLedger reads the files' entries. The same statement brings their lookalikes, as far as their announcements tell them.
func (s *selection) readLedger(ctx context.Context, w *warehouse.Warehouse, view *warehouse.View) (err error) {
	if s.urls != nil {
		s.likeness = likenessOf(s.files)
		s.likeness.URLs = append(s.likeness.URLs, s.urls...)
	}
	s.lookalikes, err = w.Lookalikes(ctx, view, s.likeness)
	s.entries = warehouse.Entries{}
	for _, url := range s.urls {
		if entries, known := s.lookalikes[url]; known {
			s.entries[url] = slices.Clone(entries)
		}
	}
	return err
}

// findLookalikes asks the ledger about the other names that the files may have had, unless readLedger has.
func (s *selection) findLookalikes(ctx context.Context, w *warehouse.Warehouse, view *warehouse.View, files []*file) (err error) {
	deadline := time.Now().Add(patience)
	err = cmp.Or(parallel.Each(probes, files, func(_ int, f *file) error {
		if source.IsS3(f.url) || f.skip != "" {
			return nil
		}
		if now, err := f.files.Stat(ctx, f.url); err == nil && !now.Born.IsZero() && !changedAMomentAgo(now) {
			f.looked = now // a file that is at rest needn't be opened for this
			return nil
		}
		return f.look(ctx, deadline)
	})...)
	if err != nil || s.urls == nil {
		return err
	}
	if wanted := likenessOf(files); !s.likeness.Covers(wanted) {
		s.likeness = wanted
		s.lookalikes, err = w.Lookalikes(ctx, view, wanted)
	}
	return err
}

func likenessOf(files []*file) (like warehouse.Likeness) {
	for _, f := range files {
		like.Inodes = append(like.Inodes, inodeOf(f.looked.Stamp), inodeOf(f.announced.Stamp))
		for _, e := range f.past {
			like.Inodes = append(like.Inodes, inodeOf(e.Stamp))
		}
		if source.FirehoseName(f.url) != "" {
			like.Endings = append(like.Endings, f.url)
		} else {
			like.URLs = append(like.URLs, source.EarlierNames(f.url)...)
		}
	}
	return like
}

// checkLookalikes fails if another loader has had one of the files meanwhile, under another name.
func (s *selection) checkLookalikes(ctx context.Context, w *warehouse.Warehouse, locked *warehouse.View) error {
	lookalikes, err := w.Lookalikes(ctx, locked, s.likeness)
	if err == nil && len(lookalikes)+len(s.lookalikes) > 0 && !reflect.DeepEqual(lookalikes, s.lookalikes) {
		return warehouse.ErrChanged
	}
	return err
}

// recognize gives each file the entries that are its own, whatever name they are under.
func (s *selection) recognize(files []*file) {
	byInode, byFirehoseName := map[uint64]past{}, map[string]past{}
	for _, url := range slices.Sorted(maps.Keys(s.lookalikes)) {
		name := source.FirehoseName(url)
		for _, e := range s.lookalikes[url] {
			if inode := inodeOf(e.Stamp); inode != 0 {
				byInode[inode] = append(byInode[inode], e)
			}
			if name != "" && e.Status == warehouse.Loaded {
				byFirehoseName[name] = append(byFirehoseName[name], e)
			}
		}
	}
	present := map[uint64][]*file{}
	for _, f := range files {
		if inode := inodeOf(f.looked.Stamp); inode != 0 {
			present[inode] = append(present[inode], f)
		}
	}
	for _, f := range files {
		if f.skip != "" {
			continue
		}
		if f.looked.Stamp == "" && !source.IsS3(f.url) {
			inode := inodeOf(f.announced.Stamp)
			f.repeat = f.movedBeforeItsTurn(byInode[inode], present[inode])
		} else {
			f.adoptPast(byInode, present)
		}
		if len(s.lookalikes) == 0 {
			continue
		}
		f.copies = byFirehoseName[source.FirehoseName(f.url)]
		for _, name := range source.EarlierNames(f.url) {
			if entries := past(s.lookalikes[name]).loaded(); len(entries) > 0 {
				f.rotatedFrom = append(f.rotatedFrom, entries)
			}
		}
	}
	for _, links := range present {
		keepOneLink(links)
	}
}

// isOf says whether an entry is about a local file. Inodes are reused, so it goes by birth too.
func isOf(e warehouse.Entry, file source.File) bool {
	then := source.ParseStamp(e.Stamp)
	switch {
	case file.Born.IsZero() || then.Inode != inodeOf(file.Stamp):
		return false
	case e.Born != 0:
		return e.Born == file.Born.UnixNano()
	}
	return file.Born.UnixNano() <= then.Changed // it was alive then, so the inode was no other file's
}

// adoptPast replaces the past of the file's name with the file's own, if it has had another name.
// Otherwise it drops what is about files that have moved on from this name.
func (f *file) adoptPast(byInode map[uint64]past, present map[uint64][]*file) {
	own := slices.DeleteFunc(slices.Clone(byInode[inodeOf(f.looked.Stamp)]), func(e warehouse.Entry) bool { return !isOf(e, f.looked) })
	if own.has(func(e warehouse.Entry) bool { return e.URL != f.url }) {
		slices.SortStableFunc(own, func(a, b warehouse.Entry) int { return cmp.Compare(a.Number, b.Number) })
		f.past = own
		latest := own.latest()
		if latest.Status == warehouse.Skipped && latest.URL != f.url && !f.forced && source.ParseStamp(latest.Stamp).Unwritten(source.ParseStamp(f.looked.Stamp)) {
			f.skip = "it was set aside as " + latest.URL
		}
		return
	}
	type identity struct {
		inode uint64
		born  int64
	}
	movedOn, lastHere := map[identity]bool{}, map[uint64]int64{}
	for _, e := range f.past {
		lastHere[inodeOf(e.Stamp)] = e.Number
	}
	f.past = slices.DeleteFunc(slices.Clone(f.past), func(e warehouse.Entry) bool {
		id := identity{inodeOf(e.Stamp), e.Born}
		if e.Status != warehouse.Loaded && e.Status != warehouse.Partial || isOf(e, f.looked) {
			return false
		}
		if _, known := movedOn[id]; !known {
			movedOn[id] = slices.ContainsFunc(present[id.inode], func(other *file) bool { return isOf(e, other.looked) }) ||
				byInode[id.inode].has(func(later warehouse.Entry) bool {
					return later.URL != f.url && later.Number > lastHere[id.inode] && later.Born != 0 &&
						isOf(e, source.File{Stamp: later.Stamp, Born: time.Unix(0, later.Born)})
				})
		}
		return movedOn[id]
	})
}

// movedBeforeItsTurn says whether a file that can't be opened has been found under another name.
func (f *file) movedBeforeItsTurn(entries past, present []*file) bool {
	announced := warehouse.Entry{Stamp: f.announced.Stamp}
	return slices.ContainsFunc(present, func(other *file) bool { return isOf(announced, other.looked) }) ||
		entries.loaded().has(func(e warehouse.Entry) bool {
			return e.URL != f.url && e.Born != 0 && e.Size >= f.announced.Size && isOf(announced, source.File{Stamp: e.Stamp, Born: time.Unix(0, e.Born)})
		})
}

// keepOneLink has a file that comes under several names read once, by a name that is no symbolic link if it has one.
func keepOneLink(files []*file) {
	if len(files) < 2 {
		return
	}
	var direct, linked []*file
	for _, f := range files {
		if resolved, _ := filepath.EvalSymlinks(f.url); resolved == f.url {
			direct = append(direct, f)
		} else {
			linked = append(linked, f)
		}
	}
	read := map[int64]*file{}
	for _, f := range append(direct, linked...) {
		if born := f.looked.Born; !born.IsZero() {
			read[born.UnixNano()] = f.yieldTo(read[born.UnixNano()])
		}
	}
}

// keepOneCopy has a Firehose object that a batch has under several prefixes read once.
func keepOneCopy(ctx context.Context, files []*file) error {
	byName := map[string][]*file{}
	for _, f := range files {
		if name := source.FirehoseName(f.url); name != "" && !f.unread() {
			byName[name] = append(byName[name], f)
		}
	}
	namesakes := slices.DeleteFunc(slices.Collect(maps.Values(byName)), func(same []*file) bool { return len(same) < 2 })
	return cmp.Or(parallel.Each(probes, namesakes, func(_ int, same []*file) error {
		read := map[string]*file{}
		for _, f := range same {
			if err := f.digestAll(ctx); cannotOpen(err) {
				continue
			} else if err != nil {
				return err
			}
			read[f.digest] = f.yieldTo(read[f.digest])
		}
		return nil
	})...)
}

// yieldTo makes the file a repeat of its twin, if it has one, and returns whichever is to be read.
func (f *file) yieldTo(twin *file) *file {
	if twin == nil {
		return f
	}
	f.repeat, f.twin, f.base = true, twin, nil
	return twin
}

// rememberTwins enters each file that was read under another name under its own as well.
func rememberTwins(s *summary, files []*file) {
	loaded := map[string]int{}
	for i, e := range s.entries {
		if e.Status == warehouse.Loaded {
			loaded[e.URL] = i
		}
	}
	for _, f := range files {
		if f.twin == nil {
			continue
		}
		if at, ok := loaded[f.twin.url]; ok {
			entry := s.entries[at]
			entry.URL, entry.Read, entry.Rejected = f.url, 0, 0
			if f.digest != "" { // a copy, which was read to compare it
				entry.Stamp, entry.Born = f.seen.Stamp, nanoseconds(f.seen.Born)
			}
			s.entries = append(s.entries, entry)
		}
	}
}
