package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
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

// A file that is too large for one batch is loaded like one that grows. Each slice has a ledger entry
// that says how far it read, and the next gives only the records after that. The table's memory has a
// bookmark too, which only saves going through the earlier ones.

// The parts of a loader's disk that go to a slice's rows, and to a file that is read by ranges. The
// rest is for rows that come out larger than was reckoned, for rejects, and for the batch's other files.
const rowsShare, rangesShare = 4, 8

const (
	// timeShare leaves time for a second reading, and for the warehouse.
	timeShare = 5
	// What a staged row takes beyond its text: its sort key and order, and a length for each field.
	rowOverhead, fieldOverhead = 100, 8
	// SmallestSlice is the fewest records to which a slice shrinks.
	SmallestSlice = 100
	maxBookmarks  = 16
)

// Sliceable says whether a table's files can be loaded in slices. The other modes promise one commit.
func Sliceable(table config.Table) bool {
	return table.Mode != config.Snapshot && table.Mode != config.Replace
}

// TooLarge says whether a file of this size is sure to need slices, on a loader with so much disk.
func TooLarge(size, disk int64) bool { return disk > 0 && size > disk/rowsShare }

// Smaller is the limit for the next slice, after one of so many records ran out of disk or time. It
// says false if there is none smaller.
func Smaller(limit, records int64) (int64, bool) {
	if limit > 0 {
		records = min(records, limit)
	}
	return max(records/4, SmallestSlice), records > SmallestSlice
}

// cutter decides where a file's slice ends. Its first full reading settles that for the others.
type cutter struct {
	maxBytes, maxRecords int64
	// deadline is zero if the batch has all the time that it needs.
	deadline time.Time
	// ready says that the batch was made for a cut: no file comes after this one, and one goroutine reads it.
	ready bool
	// end is the Start of the first record that is left, or zero until that is settled.
	end int64

	bytes, records, previous int64
	until                    time.Time
}

// newCutter gives nil if nothing limits the file.
func (a *attempt) newCutter(ctx context.Context, f *file) *cutter {
	if !Sliceable(a.table) || f.disk == 0 && f.input.MaxRecords == 0 {
		return nil
	}
	c := &cutter{maxBytes: cmp.Or(f.disk/rowsShare, math.MaxInt64/2), maxRecords: cmp.Or(f.input.MaxRecords, math.MaxInt64/2)}
	c.deadline, _ = ctx.Deadline()
	return c
}

// begin is called before each reading. A nil cutter ignores it.
func (c *cutter) begin() {
	if c != nil {
		c.bytes, c.records = 0, 0
	}
}

// ends is asked about each record in turn.
func (c *cutter) ends(r *record.Record) bool {
	if c.end > 0 {
		return r.Start >= c.end
	}
	if c.records > 0 && r.Start > c.previous && c.isFull(r) {
		c.end = r.Start
		return true
	}
	if c.records == 0 && !c.deadline.IsZero() {
		c.until = time.Now().Add(time.Until(c.deadline) / timeShare)
	}
	size := len(r.Text)
	for i := 0; r.Text == nil && i < len(r.Fields); i++ {
		size += len(r.Fields[i].Text)
	}
	c.records, c.previous = c.records+1, r.Start
	c.bytes += int64(size + rowOverhead + fieldOverhead*len(r.Fields))
	return false
}

// isFull lets a slice run over to reach a sound record, which is the only kind that JSON can go straight to.
func (c *cutter) isFull(next *record.Record) bool {
	const clockEvery = 256
	if next.Broken != nil {
		return c.bytes/2 >= c.maxBytes || c.records/2 >= c.maxRecords
	}
	return c.bytes >= c.maxBytes || c.records >= c.maxRecords || c.records%clockEvery == 0 && !c.until.IsZero() && time.Now().After(c.until)
}

func (f *file) cutBefore(r *record.Record) error {
	if !f.cutter.ready {
		return &oversizeError{f.turn}
	}
	f.slice.More = true
	return decode.StopBefore(r)
}

// endSlice follows a reading that went well. One that got to the file's end settles that there is no cut.
func (f *file) endSlice() {
	if !f.slice.More {
		f.cutter, f.to = nil, nil
	}
}

// oversizeError means that a file needs slices. The batch starts again, without those that arrived after it.
type oversizeError struct{ file turn }

func (e *oversizeError) Error() string { return e.file.url + " is too large for this batch" }

// turn is a file's place by arrival.
type turn struct {
	at  time.Time
	url string
}

// giveTurns goes by all the files, so that each attempt at a batch finds the same order.
func (a *attempt) giveTurns(files map[string]*file) {
	var announced []source.File
	for _, url := range slices.Sorted(maps.Keys(files)) {
		announced = append(announced, files[url].announced)
	}
	zones := zone.Known(a.view.Table().Memory.Zones).Learn(announced)
	for _, f := range files {
		f.turn = turn{zones.Arrival(f.announced), f.url}
	}
}

func byTurn(x, y *file) int { return x.turn.compare(y.turn) }

func (t turn) compare(other turn) int {
	return cmp.Or(t.at.Compare(other.at), cmp.Compare(t.url, other.url))
}

// leaveLater takes the files that must wait out of the batch. One that a replay asks for stays, as the
// batch closes its reject.
func (a *attempt) leaveLater(files map[string]*file) (later []pending.Input) {
	if a.lastFile == nil {
		return nil
	}
	for _, f := range slices.SortedFunc(maps.Values(files), byTurn) {
		if !f.forced && f.skip == "" && f.turn.compare(*a.lastFile) > 0 {
			later = append(later, f.input)
			delete(files, f.url)
		}
	}
	return later
}

// planSlices gives the files their cutters and bookmarks.
func (a *attempt) planSlices(ctx context.Context, files []*file) error {
	files = slices.DeleteFunc(slices.Clone(files), (*file).unread)
	slices.SortFunc(files, byTurn)
	bookmarks := a.view.Table().Memory.Bookmarks
	for i, f := range files {
		if at := slices.IndexFunc(bookmarks, f.goesOnFrom); at >= 0 {
			f.from = &bookmarks[at]
		}
		f.cutter = a.newCutter(ctx, f)
		if f.cutter == nil {
			continue
		}
		likely := f.resumes() || f.input.MaxRecords > 0 || f.base == nil && TooLarge(f.announced.Size, f.disk)
		f.cutter.ready = likely && i == len(files)-1 || a.rehearsal || f.forced || a.lastFile != nil && f.url == a.lastFile.url
		if likely && !f.cutter.ready {
			return &oversizeError{f.turn}
		}
	}
	return nil
}

// resumes says whether the file goes on from an earlier slice.
func (f *file) resumes() bool { return f.base != nil && f.base.Status == warehouse.Partial }

func (f *file) goesOnFrom(b record.Bookmark) bool {
	return f.resumes() && b.Digest == f.base.Digest && b.Place.Start == f.base.ReadTo
}

// unfinished gives the entries of the slices since the file was last loaded to its end.
func (p past) unfinished() (entries past) {
	for _, e := range p {
		switch e.Status {
		case warehouse.Loaded:
			entries = nil
		case warehouse.Partial:
			entries = append(entries, e)
		}
	}
	return entries
}

func sameBytes(then, now string) bool {
	return then == now || source.ParseStamp(then).Unwritten(source.ParseStamp(now))
}

// resume has the file go on from its last slice, if it still begins with the bytes that were read.
// It says whether that leaves nothing to compare.
func (f *file) resume(ctx context.Context) (bool, error) {
	last := f.past.unfinished().latest()
	if last.Status == "" || f.again != "" {
		return false, nil
	}
	r, err := f.open(ctx)
	if err != nil {
		return false, err
	}
	defer r.body.Close()
	if !sameBytes(last.Stamp, f.seen.Stamp) {
		prefixes, err := digestPrefixes(r, []int64{last.Size})
		if err != nil {
			return false, err
		}
		if prefixes[last.Size] != last.Digest {
			return f.abandon(last), nil
		}
	}
	f.base, f.again, f.pinned = &last, last.Request, true
	return true, nil
}

// abandon is for a file that no longer has the bytes of its last slice. It says whether the file is to be
// set aside: a corrected one has the same records, and would append them twice.
func (f *file) abandon(last warehouse.Entry) bool {
	f.abandons = true
	if last.Mode != config.Append {
		return false
	}
	f.unfit = "the table has the first records of an earlier version, which never loaded to its end, and this one may repeat them: " +
		"undo those with `penstock rebuild --force` and replay it, or send only the other records under a new name"
	return true
}

// beginsOtherwise says that a large file's first bytes show it to be none of those that were loaded
// under its name. There may be no time to read all of it.
func (f *file) beginsOtherwise(ctx context.Context) (bool, error) {
	if !f.large() || len(f.copies)+len(f.rotatedFrom) > 0 {
		return false, nil
	}
	var beginnings past
	for _, load := range f.past.loaded() {
		// The first entry of a version is that of its first slice, if it had several.
		first := slices.IndexFunc(f.past, func(e warehouse.Entry) bool { return !e.SetAside() && e.Stamp == load.Stamp })
		beginnings = append(beginnings, f.past[first])
	}
	prefixes, now, err := f.digestBeginnings(ctx, f.url, false, beginnings.sizes())
	if err != nil || now.Stamp != f.seen.Stamp || beginnings.has(func(e warehouse.Entry) bool { return prefixes[e.Size] == e.Digest }) {
		return false, err
	}
	f.pinned = true
	return true, nil
}

// earlierSlices adds up what max_rejects must count beside this batch's records.
func (f *file) earlierSlices() *stage.Slice {
	sum := &stage.Slice{}
	for _, e := range f.past.unfinished() {
		if f.resumes() && sameBytes(e.Stamp, f.base.Stamp) {
			sum.Read, sum.Rejected = sum.Read+e.Read, sum.Rejected+e.Rejected
		}
	}
	return sum
}

// rememberBookmarks has the batch store those of its slices, in place of the ones that it went on from.
func (a *attempt) rememberBookmarks() {
	bookmarks := slices.Clone(a.view.Table().Memory.Bookmarks)
	for i, p := range a.chosen.pieces {
		f, isFile := p.(*file)
		if !isFile || a.staged.batch.Files[i].SetAside != "" {
			continue
		}
		bookmarks = slices.DeleteFunc(bookmarks, f.goesOnFrom)
		if f.to != nil {
			bookmarks = append(bookmarks, *f.to)
		}
	}
	a.staged.batch.Targets[0].Memory.Bookmarks = bookmarks[max(len(bookmarks)-maxBookmarks, 0):]
}

// summarizeSlice amends what has just been summed up of a file that isn't loaded to its end.
func (f *file) summarizeSlice(s *summary) {
	entry, outcome, rest := &s.entries[len(s.entries)-1], &s.files[len(s.files)-1], f.input
	entry.Status, entry.Size, entry.Digest, entry.ReadTo, entry.TailUnused = warehouse.Partial, f.to.Size, f.to.Digest, f.to.Place.Start, false
	const almost = 99 // reading runs ahead of the records
	rest.Slices = &pending.Slices{Records: f.to.Records, Percent: min(100*f.to.Size/f.seen.Size, almost)}
	outcome.Status, outcome.Reason = journal.InPart, rest.Slices.String()
	s.left = append(s.left, rest)
}

// origin is what a retry needs to read the rejects of a slice again. It is nil for a file that was read whole.
func (c *content) origin() *journal.Slice {
	if c.from == nil && c.to == nil {
		return nil
	}
	origin := &journal.Slice{Stamp: c.seen.Stamp, End: math.MaxInt64}
	if c.from != nil {
		origin.From, origin.Records = c.from.Place, c.from.Records
	}
	if c.to != nil {
		origin.End = c.to.Place.Start
	}
	return origin
}

// pinTo has the content give a slice again, if there is one. Its stamp tells whether the file is as it was.
func (c *content) pinTo(slice *journal.Slice) {
	if slice != nil {
		c.digest, c.pinned, c.seen.Stamp = "", true, slice.Stamp
		c.from = &record.Bookmark{Place: slice.From, Records: slice.Records, Size: c.seen.Size}
	}
}

// explainSlices tells of the rows that a file's earlier slices have left, where the rest won't follow.
func (a *attempt) explainSlices(s *summary) {
	for _, f := range a.chosen.files {
		var records int64
		for _, e := range f.past.unfinished() {
			records += e.Read
		}
		if records == 0 || f.unfit != "" { // whose reason tells of them
			continue
		}
		stay := fmt.Sprintf("earlier slices have loaded %d of its records, which stay", records)
		table := shellWord(a.batch.Table)
		if slices.ContainsFunc(s.files, func(o journal.FileOutcome) bool { return o.URL == f.url && o.Status == journal.SetAside }) {
			s.alerts = append(s.alerts, fmt.Sprintf("%s was set aside, but %s: to undo them, run `penstock rebuild %s --without %s`", f.url, stay, table, shellWord(f.url)))
		} else if f.abandons {
			s.alerts = append(s.alerts, fmt.Sprintf("%s was overwritten, and is loaded as a new file, but %s: to undo them, run `penstock rebuild %s --force`", f.url, stay, table))
		}
	}
}
