package stage

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/spool"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// A key's winner is sure only once every file is read, but it is nearly always in the newest file that has
// the key. So an upsert reads its newest files first, and their rows for stored keys are written while the
// others are read. A row that is overtaken after all is written over, as it would be by a later batch.

// headStartPercent is the share of the files whose writing takes about as long as the reading of the rest.
const headStartPercent = 30

// HeadStart says which of a batch's rows have been written.
type HeadStart struct {
	// From is the first of the sources. Of their rows, the newest of each key is written.
	From int
	// Below, unless nil, is the lowest key that was left for later.
	Below []byte
}

// planHeadStart picks the sources to read first, if there are enough. Names rise with time, as a rule.
func (s *Stager) planHeadStart(r *round) {
	l := r.first.reader.layout
	planned := merge.Layout{Table: l.table, Found: s.Found}
	asFound := len(l.decided.Added)+len(l.decided.Retyped) == 0
	// The user's statements must find all of the batch's rows staged together.
	suits := l.table.Mode == config.Upsert && !planned.StartsEmpty() && !planned.SharesStaged()
	if s.Sample > 0 && s.Early != nil && asFound && suits && len(r.passes) == 1 && r.router == nil {
		r.readsFirst = (len(s.Sources) - len(s.Sources)*headStartPercent/100) % len(s.Sources)
	}
}

// readWithHeadStart reads the sources before readsFirst, while the warehouse starts on the rows so far.
func (r *round) readWithHeadStart(ctx context.Context, cores int) error {
	s, first := r.stager, r.firstRows()
	if first == nil {
		return r.readFiles(ctx, 0, r.readsFirst, cores)
	}
	s.Sample = 0
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		if s.Early.Write(ctx, &merge.Job{Layout: first.target.Layout, Rows: first, OnlyStoredKeys: true}) == nil {
			r.headStart = &HeadStart{From: r.readsFirst, Below: first.cursor.unsent}
		}
	})
	return r.readFiles(ctx, 0, r.readsFirst, max(cores-1, 1)) // the writing takes longer, so it gets a core
}

// firstRows gives the rows so far, or nil unless they are plain enough for a head start.
func (r *round) firstRows() *firstRows {
	s, p := r.stager, r.first
	setAside := slices.ContainsFunc(r.results[r.readsFirst:], func(file *Result) bool { return file.SetAside != "" })
	if setAside || !r.hasRecords() || !p.survey.fits(p.reader.layout) {
		return nil
	}
	first := &firstRows{rows: rows{batch: &Batch{Files: placedByName(len(s.Sources))}, target: s.earlyTarget(p), disk: s.Disk}}
	if first.target == nil || !first.OnePerKey() {
		return nil
	}
	return first
}

// firstRows are the head start's.
type firstRows struct {
	rows
	cursor *firstCursor
}

func (f *firstRows) Open(all bool, _ *merge.Refused) merge.Cursor {
	if all {
		return failingCursor(f.target)
	}
	f.cursor = &firstCursor{cursor: f.open(false, nil)}
	return f.cursor
}

// firstCursor notes the row that its reader stopped at. It leaves the superseded ones to be counted with the rest.
type firstCursor struct {
	*cursor
	unsent []byte
}

func (c *firstCursor) Next() (*merge.Row, error) {
	row, err := c.cursor.Next()
	c.unsent = nil
	if row != nil {
		c.unsent = c.key
	}
	return row, err
}

func (*firstCursor) Superseded() int64 { return 0 }

// Rest gives the rows that the head start left. If some of its own were stale, there is no telling whether
// one that is overtaken had been applied, and the rows then fail with ErrMisguessed.
func (b *Batch) Rest(disk *scratch.Space, someStale bool) merge.Rest {
	return &restRows{rows: rows{batch: b, target: b.Targets[0], disk: disk}, someStale: someStale}
}

type restRows struct {
	rows
	someStale bool
	cursor    *restCursor
}

func (r *restRows) Open(all bool, _ *merge.Refused) merge.Cursor {
	if all {
		return failingCursor(r.target)
	}
	r.cursor = &restCursor{rest: r, reader: spool.NewReader(r.disk, r.target.Runs)}
	r.cursor.Cursor = newCursor(r.target, r.batch.Files, r.cursor.nextWinner)
	return r.cursor
}

func (r *restRows) Overtaken() int64 { return r.cursor.overtaken }

// restCursor gives each key's newest row, unless the head start had it.
type restCursor struct {
	merge.Cursor
	rest                  *restRows
	reader                *spool.Reader
	superseded, overtaken int64

	key []byte
	// sawWritten says that the current key's row of the head start has been passed.
	sawWritten bool
}

func (c *restCursor) Superseded() int64 { return c.superseded }

func (c *restCursor) nextWinner() (sortKey, row []byte, err error) {
	for start := c.rest.batch.HeadStart; ; {
		if sortKey, row, err = c.reader.Next(); err != nil {
			return nil, nil, err
		}
		_, keySize := readHeader(row)
		key := sortKey[:keySize]
		isWinner := !bytes.Equal(key, c.key)
		if isWinner {
			c.key, c.sawWritten = append(c.key[:0], key...), false
		}
		written := !c.sawWritten && placeOf(sortKey, true).File() >= start.From && (start.Below == nil || bytes.Compare(key, start.Below) < 0)
		c.sawWritten = c.sawWritten || written
		switch {
		case isWinner && !written:
			return sortKey, row, nil
		case isWinner:
		case written && c.rest.someStale:
			return nil, nil, ErrMisguessed
		case written:
			c.superseded, c.overtaken = c.superseded+1, c.overtaken+1
		default:
			c.superseded++
		}
	}
}
