package load

import (
	"cmp"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/zone"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/warehouse"
)

// sharedFile is all that a worker needs to read a file as the loader would. The fields are those of file.
type sharedFile struct {
	// Index is its place among the batch's pieces, and Excluded why the stager has set it aside, if so.
	Index    int
	Excluded string

	Announced source.File
	Stamps    []string
	Captures  map[string]string
	Mode      config.Mode
	FullLoad  bool
	Rank      time.Time
	Listed    string
	Overtaken bool
	FirstSeen time.Time
	Zones     zone.Known
	Revision  int
	Base      *warehouse.Entry
	Looked    source.File
	Growing   bool
	// Before is what was known of it before any worker's reading.
	Before fileReading
}

// fileReading is what reading a file leaves in it.
type fileReading struct {
	Seen source.File
	// Born and Expires are those of Seen, whose JSON lacks them.
	Born, Expires time.Time
	Digest        string
	Unreadable    string
	Gone          bool
	LeftOut       int64
	ReadTo        int64
	Regrown       *int64
	ShortLine     int64
}

func (f *file) share(index int) sharedFile {
	return sharedFile{
		Index: index, Announced: f.announced, Stamps: f.stamps, Captures: f.captures, Mode: cmp.Or(f.mode, f.past.loaded().latest().Mode),
		FullLoad: f.fullLoad, Rank: f.rank, Listed: f.listed, Overtaken: f.overtaken, FirstSeen: f.firstSeen, Revision: f.revision,
		Base: f.base, Looked: f.looked, Growing: f.growing, Zones: f.zones.Of(f.url), Before: f.saveReading(),
	}
}

func (a *attempt) sharedFile(s sharedFile) *file {
	f := &file{
		content: a.newContent(s.Announced.URL), announced: s.Announced, stamps: s.Stamps, captures: s.Captures, mode: s.Mode,
		fullLoad: s.FullLoad, rank: s.Rank, listed: s.Listed, overtaken: s.Overtaken, firstSeen: s.FirstSeen, revision: s.Revision, base: s.Base,
	}
	f.looked, f.growing, f.zones = s.Looked, s.Growing, s.Zones
	f.restoreReading(s.Before)
	return f
}

func (f *file) saveReading() fileReading {
	r := fileReading{
		Seen: f.seen, Born: f.seen.Born, Expires: f.seen.Expires, Digest: f.digest, Gone: f.gone,
		LeftOut: f.leftOut, ReadTo: f.readTo, Regrown: f.regrown, ShortLine: f.shortLine,
	}
	if f.unreadable != nil {
		r.Unreadable = f.unreadable.Error()
	}
	return r
}

func (f *file) restoreReading(r fileReading) {
	f.seen, f.digest, f.gone, f.leftOut = r.Seen, r.Digest, r.Gone, r.LeftOut
	f.seen.Born, f.seen.Expires = r.Born, r.Expires
	f.readTo, f.regrown, f.shortLine = r.ReadTo, r.Regrown, r.ShortLine
	if r.Unreadable != "" {
		f.unreadable = unreadableError(r.Unreadable)
	}
}

// unreadableError is a source.ErrUnreadable that another process met.
type unreadableError string

func (e unreadableError) Error() string { return string(e) }

func (unreadableError) Unwrap() error { return source.ErrUnreadable }
