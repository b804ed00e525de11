package load

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
)

// retry is a request to load an earlier batch's open rejects.
type retry struct {
	batch string
	// number is the batch's place in the ledger.
	number int64
	// open is false if there is nothing to do, and alert may then say why.
	open       bool
	alert      string
	wholeFiles []pending.Input
	files      []*rejected
	// unloadable are rejects that only a person can load. They stay open.
	unloadable []journal.Reject
}

// url is the retry's name in the ledger, which is what makes it happen once.
func (r *retry) url() string { return warehouse.RetryPrefix + r.batch }

func (a *attempt) readRetry(ctx context.Context, batch string) (*retry, error) {
	r := &retry{batch: batch}
	if err := a.closeIfLoaded(ctx, r); err != nil {
		return r, err
	}
	set, err := a.loader.Journal.RejectSet(ctx, a.batch.Table, batch)
	if errors.Is(err, store.ErrNotFound) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if set.Ledger == "" { // its record was damaged
		if set.Number, err = a.loader.Warehouse.NumberOf(ctx, a.view, batch); err != nil {
			return r, err
		}
	} else if set.Ledger != a.view.State.Ledger {
		r.alert = fmt.Sprintf("the rejects of batch %s are from a table of this name in another database, or one since renamed, and were left alone", batch)
		return r, nil
	}
	r.open, r.number = true, set.Number
	if held, err := a.loader.Warehouse.Holds(ctx, a.view, set.Number, batch); err != nil || !held || a.view.Afresh || set.Number < a.view.Table().Memory.Replaced {
		r.alert = fmt.Sprintf("the rejects of batch %s were closed unloaded, as the table has been replaced or re-created since: load their files again", batch)
		return r, err
	}
	err = r.addAll(ctx, a)
	if !errors.Is(err, journal.ErrRejectsLost) {
		return r, err
	}
	r = &retry{batch: batch, number: set.Number, open: true}
	if found, err := a.mendRejects(ctx, batch); err != nil || !found {
		return r, err
	}
	return r, r.addAll(ctx, a)
}

func (r *retry) addAll(ctx context.Context, a *attempt) error {
	for reject, err := range a.loader.Journal.Rejects(ctx, a.batch.Table, r.batch) {
		if err == nil {
			err = r.add(a, reject)
		}
		if err != nil {
			return err
		}
	}
	return r.flush()
}

// flush moves the last file's rejects to disk, so that a retry of many files holds none of theirs.
func (r *retry) flush() error {
	if len(r.files) == 0 {
		return nil
	}
	return r.files[len(r.files)-1].kept.flush()
}

func (r *retry) add(a *attempt, reject journal.Reject) error {
	origin := reject.Origin
	if origin.Unlisted == journal.ByHand {
		r.unloadable = append(r.unloadable, reject)
		return nil
	}
	if reject.Unconfirmed && a.table.Envelope == config.DMS { // a question about a reload, whose file is loaded
		return nil
	}
	if reject.WholeFile {
		input := pending.Input{File: source.File{URL: reject.File, Size: origin.Size, Seen: origin.Arrival}, Captures: origin.Captures}
		if origin.Unlisted == journal.ApplyAgain {
			input.Again = "0-" + r.batch // the token of a person's request sorts after it
		}
		r.wholeFiles = append(r.wholeFiles, input)
		return nil
	}
	if n := len(r.files); n == 0 || r.files[n-1].url != reject.File || r.files[n-1].digest != origin.Digest || r.files[n-1].file.Revision != origin.Revision ||
		!reflect.DeepEqual(r.files[n-1].slice, origin.Slice) {
		if err := r.flush(); err != nil {
			return err
		}
		bytes := a.newContent(reject.File)
		bytes.digest, bytes.seen.Size = origin.Digest, origin.Size
		bytes.pinTo(origin.Slice)
		r.files = append(r.files, &rejected{
			content: bytes,
			file:    stage.Origin{URL: reject.File, Captures: origin.Captures, Arrival: origin.Arrival, Rank: origin.Rank, Revision: origin.Revision, Retry: true, Overtaken: true},
			kept:    keptRejects{disk: &a.keptRejects},
			retry:   r.url(),
			slice:   origin.Slice,
		})
	}
	return r.files[len(r.files)-1].kept.add(reject)
}

func (r *retry) summarize(s *summary) {
	if r.alert != "" {
		s.alerts = append(s.alerts, r.alert)
	}
	if r.open {
		s.entries = append(s.entries, warehouse.Entry{URL: r.url(), Status: warehouse.Loaded})
		s.retried = append(s.retried, r.batch)
	}
	for _, reject := range r.unloadable {
		s.files = append(s.files, journal.FileOutcome{URL: reject.File, Status: journal.SetAside, Size: reject.Origin.Size, Reason: reject.Reason})
		s.rejects = append(s.rejects, fileRejects{whole: &reject})
	}
}

// rejected is one file's rejected records, to be tried again.
type rejected struct {
	content
	file stage.Origin
	kept keptRejects
	// retry is the URL of the entry that counts those that are rejected again.
	retry string
	// readable says whether the file still gives them; nil until that is known.
	readable *bool
	// slice is nil unless they are from one.
	slice *journal.Slice
}

func (f *rejected) name() (string, int) { return f.url, f.file.Revision }

func (f *rejected) Open(context.Context) (stage.Origin, error) { return f.file, nil }

// Read takes the records from the file, as today's settings read it, if it is still there as it was.
// Otherwise it takes what was kept of them.
func (f *rejected) Read(ctx context.Context, options decode.Options, emit stage.Emit) error {
	if f.readable == nil {
		err := f.decode(ctx, options, func(*record.Record, int64) error { return nil })
		if _, bad := errors.AsType[*record.BadFileError](err); err != nil && !bad && !errors.Is(err, errRewritten) && !errors.Is(err, source.ErrUnreadable) {
			return err
		}
		f.readable = new(err == nil)
	}
	wanted := f.kept.read()
	if *f.readable {
		err := f.decode(ctx, options, func(r *record.Record, ordinal int64) error {
			return wanted.upTo(ordinal, func(kept *record.Record, keptOrdinal int64, parts []int) error {
				withinWrapper := kept.Start == 0 && r.Start > 0 // the reject was a wrapper, and this is only one of its records
				if keptOrdinal == ordinal && kept.Line == r.Line && !withinWrapper {
					return emit(r, ordinal, parts)
				}
				return emit(kept, keptOrdinal, parts)
			})
		})
		if err != nil {
			return err
		}
	}
	return wanted.upTo(math.MaxInt64, emit)
}

func (f *rejected) decode(ctx context.Context, options decode.Options, emit func(*record.Record, int64) error) error {
	r, err := f.open(ctx)
	if err != nil {
		return err
	}
	options.SpareCore = options.SpareCore && f.slice == nil
	return r.decode(options, func(rec *record.Record, ordinal int64) error {
		if f.slice != nil && rec.Start >= f.slice.End {
			return decode.StopBefore(rec)
		}
		return emit(rec, ordinal)
	})
}

// summarize carries the rejects over as they were if the database refused too many of them.
func (f *rejected) summarize(s *summary, result *stage.Result, staged *staged) {
	disk := staged.stager.Disk
	if result.SetAside != "" {
		all := f.kept.all()
		result, disk = &stage.Result{File: f.file, Read: all.Count, Rejects: all}, f.kept.disk
	}
	s.addRecords(&f.content, result, disk)
	if result.Rejected() > 0 {
		s.rejects[len(s.rejects)-1].slice = f.slice
		s.entries[slices.IndexFunc(s.entries, func(e warehouse.Entry) bool { return e.URL == f.retry })].Rejected += result.Rejected()
	}
}
