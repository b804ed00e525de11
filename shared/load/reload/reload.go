// Package reload tells a DMS reload from a table's first full load, and which parts are its own.
//
// DMS marks neither. It writes a table's parts one after another, and no change file meanwhile. So the
// evidence is in the files' names and times, and in what the ledger has had under those names.
package reload

import (
	"slices"
	"time"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

const (
	day = 24 * time.Hour
	// promptly is how near to the time in its name DMS writes a change file. A copy's time is further off.
	promptly = 15 * time.Minute
	// A change must be this much older than a part, as the files of a young folder may be copied in any order.
	clearlyBefore = time.Minute
)

// Part is a file of a full load, as it is now.
type Part struct {
	URL     string
	Written time.Time
	// Loaded says that the ledger has it as it is, and New that it has never had these bytes under this name.
	Loaded, New bool
	// Replaces says that the remembered load had other bytes under this name, and Grown that these begin with those.
	Replaces, Grown bool
	// Damaged says that its last reading set it aside, or rejected records.
	Damaged bool
}

// Folder is the files of one source table.
type Folder struct {
	Parts   []Part
	Changes []source.File
	// LoadedChanges are the times in the names of the ledger's change files, which may be gone. They are
	// given only if a part that the ledger has is gone.
	LoadedChanges []time.Time
}

// Latest gives the folder's latest full load. It is a new reload if its Rank is not the known one's.
func (f Folder) Latest(known catalog.FullLoad) catalog.FullLoad {
	if len(f.Parts) == 0 {
		return known
	}
	e := newEvidence(f, known)
	known.Mended = e.mended
	start := e.start()
	reloaded := catalog.FullLoad{Began: start.UnixMicro(), Rank: start.UnixMicro()}
	if known.Began != 0 && !start.After(e.began) {
		if known.Rank == 0 && e.changedBetween(time.Time{}, start.Add(-clearlyBefore)) { // and those changes have come late
			return reloaded
		}
		known.Began = start.UnixMicro()
		return known
	}
	switch {
	case !e.anySince(start, func(p Part) bool { return p.New }):
	case e.showsReload(start):
		return reloaded
	case known.Began == 0:
		known.Began = start.UnixMicro()
	}
	return known
}

// RankOf is the time at which a part's rows rank.
func RankOf(load catalog.FullLoad, written time.Time) time.Time {
	if written.UnixMicro() < load.Began {
		return time.UnixMicro(0).UTC()
	}
	return time.UnixMicro(load.Rank).UTC()
}

// WrittenByDMS says that a change file has the time that its name gives it, and so is no later copy.
func WrittenByDMS(change source.File) bool {
	return change.Modified.Sub(NamedTime(change.URL)).Abs() <= promptly
}

type evidence struct {
	// Folder has its parts newest first, and those that were mended at the time of their load.
	Folder
	// began is the known load's, and 1970 if there is none.
	began  time.Time
	mended []int64
	// dated are the times of the change files that were written by DMS itself.
	dated []time.Time
}

func newEvidence(f Folder, known catalog.FullLoad) *evidence {
	e := &evidence{Folder: f, began: time.UnixMicro(known.Began), mended: slices.Clone(known.Mended), dated: trustedTimes(f.Changes)}
	e.Parts = slices.Clone(f.Parts)
	// If a sound part has been replaced too, it was no mending.
	mending := known.Began != 0 && !e.anySince(e.began, func(p Part) bool { return p.Replaces && !p.Damaged })
	for i, p := range f.Parts {
		written := p.Written.UnixMicro()
		othersStay := e.anySince(e.began, func(other Part) bool { return other.Loaded && other.Written.Before(p.Written) })
		if mending && p.New && p.Damaged && othersStay && !slices.Contains(e.mended, written) {
			e.mended = append(e.mended, written)
		}
		e.Parts[i].Written = time.UnixMicro(written)
		if mending && slices.Contains(e.mended, written) {
			e.Parts[i].Written = e.began
		}
	}
	slices.SortFunc(e.Parts, func(a, b Part) int { return b.Written.Compare(a.Written) })
	return e
}

// trustedTimes leaves out the files that were written within an hour of a copy. They may be the newest
// files of a busy folder, copied with the rest.
func trustedTimes(changes []source.File) (times []time.Time) {
	var copies []time.Time
	for _, change := range changes {
		if WrittenByDMS(change) {
			times = append(times, change.Modified)
		} else if !NamedTime(change.URL).IsZero() {
			copies = append(copies, change.Modified)
		}
	}
	slices.SortFunc(copies, time.Time.Compare)
	slices.SortFunc(times, time.Time.Compare)
	return slices.DeleteFunc(times, func(at time.Time) bool { return anyBetween(copies, at.Add(-time.Hour), at.Add(time.Hour)) })
}

// anyBetween takes sorted times, and leaves out both bounds.
func anyBetween(times []time.Time, from, to time.Time) bool {
	next, _ := slices.BinarySearchFunc(times, from.Add(time.Nanosecond), time.Time.Compare)
	return next < len(times) && times[next].Before(to)
}

func (e *evidence) changedBetween(from, to time.Time) bool { return anyBetween(e.dated, from, to) }

func (e *evidence) anySince(start time.Time, test func(Part) bool) bool {
	return slices.ContainsFunc(e.Parts, func(p Part) bool { return !p.Written.Before(start) && test(p) })
}

// start is when the latest load began. Only the first part of a series can begin one.
func (e *evidence) start() time.Time {
	lowest := map[string]uint64{}
	for _, p := range e.Parts {
		series, number := counter(p.URL)
		if known, ok := lowest[series]; !ok || number < known {
			lowest[series] = number
		}
	}
	var start time.Time
	begun := map[string]bool{}
	for _, p := range e.Parts {
		series, number := counter(p.URL)
		isFirst := number == lowest[series]
		if start.IsZero() && isFirst || !start.IsZero() && e.joins(p, start, begun[series]) {
			start, begun[series] = p.Written, begun[series] || isFirst
		}
	}
	return start
}

// joins says whether a part is of the same load as the newer ones, which go back to start. outOfTurn says
// that the first of its own series is among those.
func (e *evidence) joins(p Part, start time.Time, outOfTurn bool) bool {
	gap := start.Sub(p.Written)
	switch {
	case gap > day, p.Loaded && p.Written.Before(e.began):
		return false
	case e.changedBetween(p.Written, start):
		return gap <= time.Hour && !outOfTurn && (!p.Loaded || !e.overwrites(start))
	case p.Loaded && e.overwrites(start): // the times may be a copy's, but the ledger knows of two loads
		between := func(change source.File) bool {
			return change.Modified.After(p.Written) && change.Modified.Before(start)
		}
		return gap < p.Written.Sub(e.began) && !slices.ContainsFunc(e.Changes, between)
	}
	return true
}

// overwrites says that some of the known load's parts have been written anew. One that has only grown may
// have been read while it was being copied.
func (e *evidence) overwrites(start time.Time) bool {
	longAfter := e.began.UnixMicro() != 0 && start.Sub(e.began) > time.Hour
	return e.anySince(start, func(p Part) bool { return p.Replaces && (!p.Grown || longAfter) })
}

// showsReload says whether anything shows that the table had been loaded before start.
func (e *evidence) showsReload(start time.Time) bool {
	leftOver := func(p Part) bool {
		series, number := counter(p.URL)
		// One segment of a parallel load may end long before another begins.
		begunAgain := func(other Part) bool {
			otherSeries, _ := counter(other.URL)
			return series == otherSeries || series == "" || otherSeries == ""
		}
		return number > 1 && start.Sub(p.Written) > day && e.anySince(start, begunAgain)
	}
	emptied := slices.ContainsFunc(e.LoadedChanges, func(at time.Time) bool { return at.After(e.began) && at.Before(start) }) &&
		e.anySince(start, func(p Part) bool { return p.New && IsFirst(p.URL) })
	return e.overwrites(start) || e.changedBetween(e.began, start.Add(-clearlyBefore)) || emptied || slices.ContainsFunc(e.Parts, leftOver)
}

// IsFirst says whether a part's name is that of the first in a series.
func IsFirst(url string) bool {
	_, number := counter(url)
	return number <= 1
}
