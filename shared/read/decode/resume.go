package decode

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/penstock/penstock/shared/value/record"
)

// Stop is the error with which emit ends a reading before the record that it was given. On its way
// out the readers add to Place, which a later reading can take as Options.From.
type Stop struct {
	Place record.Place
}

// StopBefore ends the reading before r.
func StopBefore(r *record.Record) *Stop {
	return &Stop{record.Place{Start: r.Start, Line: r.Line}}
}

func (*Stop) Error() string { return "the reading was stopped" }

// Skipper is a stream that can pass over bytes without fetching them.
type Skipper interface {
	Skip(n int64) error
}

func skip(r io.Reader, n int64) error {
	if skipper, ok := r.(Skipper); ok {
		return skipper.Skip(n)
	}
	_, err := io.CopyN(io.Discard, r, n)
	return err
}

func (f *file) Skip(n int64) error {
	f.fetched.Add(n)
	return f.noteFailure(skip(f.source, n))
}

// firstRow is where a format that counts records may begin.
func (f *file) firstRow() int64 {
	if f.from == nil {
		return 0
	}
	return f.from.Start
}

// jump goes to the place that the reading is from, if that lies ahead.
func (t *textFile) jump() error {
	from, w := t.from, t.window
	t.from = nil
	if from == nil || from.Start < w.offset {
		return nil
	}
	t.lineNo = from.Line
	t.records, t.accented, t.garbled, t.firstGarbled = from.Text.Records, from.Text.Accented, from.Text.Garbled, from.Text.FirstGarbled
	ahead := from.Start - w.offset
	if ahead <= int64(len(w.unread)) {
		w.advance(int(ahead))
		return nil
	}
	err := skip(w.r, ahead-int64(len(w.unread)))
	if err == io.EOF { //nolint:errorlint // Only the bare value ends a stream.
		return badFile("the file ends before the place that its last slice reached")
	} else if err != nil {
		return err
	}
	w.unread, w.offset = nil, from.Start
	return w.fill()
}

// noteCounts leaves out the record that the reading stopped at, which the next one begins with.
func (t *textFile) noteCounts(stop *Stop) {
	counts := record.TextCounts{Records: t.records - 1, Accented: t.accented, Garbled: t.garbled, FirstGarbled: t.firstGarbled}
	switch valid, ascii := checkUTF8(t.record.Text); {
	case ascii || t.record.Filtered:
	case valid:
		counts.Accented--
	default:
		counts.Garbled--
	}
	stop.Place.Text = counts
}

// recall has the rest of a file read in the dialect of its earlier rows.
func (c *csvReader) recall(from *record.Place) {
	if from != nil && from.CSV != nil {
		c.earlier = from.CSV
		c.known = c.earlier.Shown.Or(c.earlier.Assumed).Or(c.known)
	}
}

// resume passes over the earlier rows, unless a closing total must be compared with their sums.
func (c *csvReader) resume() error {
	if c.earlier == nil {
		return nil
	}
	c.evidence.shown = c.evidence.shown.And(c.earlier.Shown)
	if c.totals != nil && c.totals.sums != nil {
		return nil
	}
	return c.file.jump()
}

// end judges the dialect, whether the reading got to the end or not: one that stops at too many
// rejects may have shown why.
func (c *csvReader) end(err error) error {
	verdict, e := c.conclude(), &c.evidence
	if c.earlier != nil && e.shown.Contradicts(c.earlier.Assumed) {
		verdict = badFile("its later rows show that it quotes, escapes or marks NULL otherwise than its earlier slices were read: " +
			"set the format's `quote` and `escape`")
	}
	stop, stopped := errors.AsType[*Stop](err)
	if !stopped {
		return cmp.Or(err, verdict)
	}
	place := record.CSVPlace{Shown: e.shown, Assumed: e.assumed}
	if c.earlier != nil {
		place.Assumed = place.Assumed.Or(c.earlier.Assumed)
	}
	stop.Place.CSV = &place
	return cmp.Or(verdict, err)
}

func (j *jsonReader) resume() error {
	from := j.file.from
	if from == nil || from.JSON == nil || from.Start < j.in.offset || len(from.JSON.Wrappers) > 0 != (j.wrapper.path != "") {
		return nil
	}
	p := from.JSON
	j.arrays, j.inArray, j.sawObject, j.sawBroken, j.sawCommas = p.Arrays, p.InArray, true, p.SawBroken, p.SawCommas
	j.pretty, j.lineHasRecord, j.indent = p.Pretty, p.SharesLine, p.Indent
	j.wrapper.open, j.wrapper.listed, j.wrapper.found = slices.Clone(p.Wrappers), p.Listed, true
	return j.file.jump()
}

// notePlace is for an error from reading the value at an offset. Where a broken record ends depends on
// what came before it, so there is no going straight to one.
func (j *jsonReader) notePlace(err error, offset int64) error {
	if stop, stopped := errors.AsType[*Stop](err); stopped && j.file.record.Start == offset && !j.lastBroken {
		stop.Place.JSON = &record.JSONPlace{
			Arrays: j.arrays, InArray: j.inArray, SawBroken: j.sawBroken, SawCommas: j.sawCommas,
			Pretty: j.pretty, SharesLine: j.sharesLine, Indent: j.recordIndent, Wrappers: j.wrapper.open, Listed: j.wrapper.listed,
		}
	}
	return err
}

// enter says whether the archive's next entry is to be read, and gives the file the place within it.
func (j *joiner) enter() bool {
	j.entries++
	j.file.from = nil
	if j.from == nil || len(j.from.Members) == 0 {
		return true
	}
	member := j.from.Members[0]
	if j.entries-1 == member.Index {
		within := *j.from
		within.Start, within.Line, within.Members = within.Start-member.Start, within.Line-member.Line, within.Members[1:]
		j.base.offset, j.base.line = member.Start, member.Line
		j.file.from, j.end = &within, j.base
	}
	return j.entries > member.Index
}

func (j *joiner) noteMember(err error) {
	if stop, stopped := errors.AsType[*Stop](err); stopped {
		stop.Place.Members = slices.Insert(stop.Place.Members, 0, record.Member{Index: j.entries - 1, Start: j.base.offset, Line: j.base.line})
	}
}
