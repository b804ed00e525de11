package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/load/zone"
	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
)

// file is one announced file of a batch.
type file struct {
	content
	mode config.Mode
	// fullLoad says that the file is part of a DMS full load.
	fullLoad bool
	// rank is then the time at which its rows rank, and listed the stamp that it had when that was decided.
	rank   time.Time
	listed string

	announced source.File
	// input is all its announcements in one, for a later batch.
	input pending.Input
	// stamps are those of all its announcements.
	stamps   []string
	captures map[string]string
	// again and skip are as Again and SetAside in pending.Input.
	again, skip string
	// forced is set where a replay asks for a file that was set aside.
	forced bool
	// overtaken is as in stage.Origin.
	overtaken bool
	precedent *Precedent

	// firstSeen, unless zero, stands in for a modification time that lay in the future.
	firstSeen time.Time
	zones     zone.Known
	turn      turn

	past past
	// revision counts the earlier loads under this name.
	revision int
	// copies are loads of the same Firehose name, and rotatedFrom those of each log that the name may come from.
	copies      past
	rotatedFrom []past
	repeat      bool
	// twin is the same file under another name, which this batch reads instead.
	twin *file
	// unreadable is why the file has to wait for another batch, if it has to.
	unreadable error
	// base is the earlier load that the file begins with, if any.
	base *warehouse.Entry
	// earlierRejects are the loads of a replayed file whose rejects no retry has loaded.
	earlierRejects []lostFile
	// undone is the entry of a file that a rebuild left out, and that has grown since.
	undone *warehouse.Entry
	// reloaded says that other bytes were loaded under this name.
	reloaded bool
	// abandons says that the file no longer has the bytes of its earlier slices.
	abandons bool
	// cutter is nil if the file is to be read to its end, however long that is.
	cutter *cutter
	slice  *stage.Slice

	// onlyCounted is set for a file of an outdated set, and notData for a marker that stands for an empty one.
	onlyCounted, notData bool
	// unfit is why it is set aside unread, as when its name doesn't suit a snapshot's settings.
	unfit   string
	counted int64

	// reading is the one that Open began.
	reading *reading
	gone    bool
	readTo  int64
	// regrown is where a record begins that had been rejected unfinished, and is whole now.
	regrown *int64
	// shortLine, unless zero, is a line that an earlier batch loaded before its end was written.
	shortLine int64
}

func (f *file) name() (string, int) { return f.url, f.revision }

// unread says that the file is a repeat, is to be skipped, or couldn't be compared with the ledger.
func (f *file) unread() bool { return f.repeat || f.skip != "" || f.unreadable != nil }

// arrival keeps the time at which a file from the future was first seen, whenever it is read.
func (f *file) arrival() time.Time { return f.zones.Arrival(f.asFirstSeen()) }

// dated lets a shadow rank the file as this load did, even once it has been uploaded again.
func (f *file) dated() int64 {
	file := f.asFirstSeen()
	at := nanoseconds(cmp.Or(file.Seen, file.Modified))
	if at == source.ParseStamp(file.Stamp).Modified {
		return 0
	}
	return at
}

func (f *file) asFirstSeen() source.File {
	seen := f.seen
	if !f.firstSeen.IsZero() && (!seen.Seen.IsZero() || seen.Modified.Equal(f.announced.Modified)) {
		seen.Seen = f.firstSeen
	}
	return seen
}

func (f *file) ranksAt() time.Time {
	if f.fullLoad {
		return cmp.Or(f.rank, time.Unix(0, 0))
	}
	return f.arrival()
}

// leaveOutIfUnreadable has the stager drop the file's records, as it would a bad file's. Later passes leave it out too.
func (f *file) leaveOutIfUnreadable(err error) error {
	if !errors.Is(err, source.ErrUnreadable) {
		return err
	}
	f.unreadable = err
	return &record.BadFileError{Reason: err.Error()}
}

// Open sets aside a file that is out of reach.
func (f *file) Open(ctx context.Context) (_ stage.Origin, err error) {
	err = f.unreadable
	if f.unfit != "" {
		f.seen, err = f.announced, &record.BadFileError{Reason: f.unfit}
	} else if err == nil {
		f.reading, err = f.open(ctx)
	}
	f.gone = source.OutOfReach(err)
	switch {
	case errors.Is(err, source.ErrArchived):
		err = &record.BadFileError{Reason: "the object is archived: restore it with `aws s3api restore-object`, and replay it once that is done"}
	case f.gone:
		err = &record.BadFileError{Reason: "the file was gone when its turn came"}
	}
	if f.gone {
		f.seen = f.announced
	}
	origin := stage.Origin{URL: f.url, Captures: f.captures, Arrival: f.arrival(), Revision: f.revision, Overtaken: f.overtaken}
	f.slice = f.earlierSlices()
	origin.Rank, origin.Findings, origin.Slice = f.ranksAt(), new(decode.Findings), f.slice
	if err == nil && f.listed != "" && f.listed != f.seen.Stamp {
		_ = f.reading.body.Close()
		return origin, fmt.Errorf("%s: %w", f.url, errRewritten)
	}
	return origin, f.leaveOutIfUnreadable(err)
}

// Read gives the records that the ledger doesn't have.
func (f *file) Read(_ context.Context, options decode.Options, emit stage.Emit) error {
	defer func() { f.reading = nil }()
	if f.notData {
		defer f.reading.body.Close()
		return f.reading.finish()
	}
	f.cutter.begin()
	stopsAt := f.precedent.stopsAt(f.url)
	options.SpareCore = options.SpareCore && stopsAt == 0 && (f.cutter == nil || !f.cutter.ready)
	err := f.reading.decode(options, func(r *record.Record, ordinal int64) error {
		f.readTo = r.End
		switch {
		case f.onlyCounted:
			f.counted = ordinal
			return nil
		case stopsAt > 0 && r.Start >= stopsAt:
			return decode.StopBefore(r)
		case f.base == nil || r.Start >= f.base.ReadTo:
		case r.End <= f.base.ReadTo:
			return nil
		case f.base.TailUnused:
			f.regrown = new(r.Start)
		case f.upserts():
			f.shortLine = r.Line
		default:
			f.shortLine = r.Line
			grown := *r
			grown.Broken = &record.Fault{Reason: "this record has grown since it was loaded: delete the row that it made, then run `penstock replay --rejects`"}
			r = &grown
		}
		if f.cutter != nil && f.cutter.ends(r) {
			return f.cutBefore(r)
		}
		return emit(f.precedent.apply(f, r, ordinal), ordinal, nil)
	})
	if err == nil {
		f.endSlice()
	}
	return f.leaveOutIfUnreadable(err)
}

func (f *file) summarize(s *summary, result *stage.Result, staged *staged) {
	if f.unreadable != nil { // it is summed up with the unread files
		return
	}
	if result.SetAside != "" {
		status := warehouse.Bad
		if f.gone {
			status = warehouse.Gone
		}
		f.summarizeSetAside(s, status, result.SetAside)
		return
	}
	entry := f.entry(warehouse.Loaded)
	entry.Mode, entry.ReadTo, entry.TailUnused = staged.batch.Targets[0].Table.Mode, f.readTo, result.LastSkipped || result.LastRefused
	entry.Born, entry.Dated = nanoseconds(f.seen.Born), f.dated()
	entry.Read, entry.Rejected = result.Read, result.Rejected()
	if f.base != nil && result.Read == 0 {
		entry.TailUnused = f.base.TailUnused
	}
	s.entries = append(s.entries, entry)
	s.addRecords(&f.content, result, staged.stager.Disk)
	if f.to != nil {
		f.summarizeSlice(s)
	}
	f.resolveSetAside(s)
	f.resolveReplayed(s)
	if f.regrown != nil {
		read := f.baseAsRead()
		s.resolved = append(s.resolved, journal.Resolution{Batch: read.Batch, File: read.URL, From: *f.regrown})
	}
	if entry.Mode == config.Append && f.reloaded && f.base == nil && len(s.warnings) == 0 {
		s.warnings = append(s.warnings, fmt.Sprintf("%s came back with other bytes, and its earlier rows stay beside the new ones: if a corrected file should "+
			"replace its rows, use `mode: snapshot` with a `scope` column `from: $file`", f.url))
	}
	if f.shortLine != 0 {
		s.alerts = append(s.alerts, fmt.Sprintf(
			"line %d of %s was loaded before its end was written: look for a row with cut values, and have the writer finish each line at once", f.shortLine, f.url))
	}
}

// baseAsRead is the entry of the batch that read the base's last record. Later ones only renamed or restamped it.
func (f *file) baseAsRead() warehouse.Entry {
	for _, e := range slices.Backward(slices.Concat(slices.Concat(f.rotatedFrom...), f.past)) {
		if e.Status == warehouse.Loaded && e.ReadTo == f.base.ReadTo && e.Read > 0 {
			return e
		}
	}
	return *f.base
}

func nanoseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func (f *file) summarizeUnread(s *summary) {
	if f.unreadable != nil {
		s.files = append(s.files, journal.FileOutcome{URL: f.url, Status: journal.Unreadable, Size: f.announced.Size, Reason: f.unreadable.Error()})
		return
	}
	if !f.repeat {
		f.seen = f.announced
		f.summarizeSetAside(s, warehouse.Skipped, f.skip)
		return
	}
	s.files = append(s.files, journal.FileOutcome{URL: f.url, Status: journal.Repeat, Size: f.announced.Size})
	if f.base != nil { // the same bytes have a new stamp or name, and remembering it saves reading them next time
		entry := *f.base
		entry.URL, entry.Born = f.url, nanoseconds(f.seen.Born)
		entry.Stamp, entry.Request, entry.Read, entry.Rejected = f.seen.Stamp, "", 0, 0
		s.entries = append(s.entries, entry)
		f.resolveSetAside(s)
	}
}

func (f *file) entry(status warehouse.Status) warehouse.Entry {
	if f.undone != nil { // the same beginning still stays out
		return warehouse.Entry{URL: f.url, Status: status, Request: warehouse.Undone, Size: f.undone.Size, Stamp: f.seen.Stamp, Digest: f.undone.Digest}
	}
	return warehouse.Entry{URL: f.url, Status: status, Request: f.again, Size: f.seen.Size, Stamp: f.seen.Stamp, Digest: f.digest}
}

func (f *file) summarizeSetAside(s *summary, status warehouse.Status, reason string) {
	described := journal.FileOutcome{URL: f.url, Status: journal.SetAside, Size: f.seen.Size, Arrival: f.arrival(), Reason: reason}
	latest := f.past.latest()
	if latest.Status == status && latest.URL == f.url && latest.Stamp == cmp.Or(f.seen.Stamp, latest.Stamp) && !f.forced && f.again == "" {
		described.Earlier = latest.Batch
		s.files = append(s.files, described)
		return
	}
	s.files, s.entries = append(s.files, described), append(s.entries, f.entry(status))
	s.rejects = append(s.rejects, fileRejects{whole: &journal.Reject{
		File: f.url, WholeFile: true, Reason: reason,
		Origin: journal.Origin{Digest: f.digest, Size: f.seen.Size, Arrival: described.Arrival, Captures: f.captures},
	}})
	f.resolveSetAside(s)
}

// resolveSetAside closes the reject of a file whose turn has come again.
func (f *file) resolveSetAside(s *summary) {
	if latest := f.past.latest(); latest.SetAside() {
		s.resolved = append(s.resolved, journal.Resolution{Batch: latest.Batch, File: latest.URL, WholeFile: true})
	}
}

// resolveReplayed closes the earlier rejects of bytes that a replay has applied again. It has its own for those that still fail.
func (f *file) resolveReplayed(s *summary) {
	if f.to != nil { // there are slices to come
		return
	}
	hasAllEarlier := !f.reloaded && len(f.past.unfinished()) == 0
	for _, e := range f.earlierRejects {
		if e.Request != f.again && (hasAllEarlier || e.Digest == f.digest) {
			s.resolved = append(s.resolved, journal.Resolution{Batch: e.holder.Batch, File: e.URL})
		}
	}
}
