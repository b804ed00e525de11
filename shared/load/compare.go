package load

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/warehouse"
)

// past is a file's ledger entries, oldest first.
type past []warehouse.Entry

func (p past) latest() warehouse.Entry {
	if len(p) == 0 {
		return warehouse.Entry{}
	}
	return p[len(p)-1]
}

func (p past) loaded() past {
	return slices.DeleteFunc(slices.Clone(p), func(e warehouse.Entry) bool { return e.Status != warehouse.Loaded })
}

func (p past) has(match func(warehouse.Entry) bool) bool { return slices.ContainsFunc(p, match) }

func (p past) sizes() (sizes []int64) {
	for _, e := range p {
		sizes = append(sizes, e.Size)
	}
	return sizes
}

// upserts says whether the file is for an upsert, which the files themselves may be what decides.
func (f *file) upserts() bool {
	return cmp.Or(f.mode, f.past.loaded().latest().Mode, config.Upsert) == config.Upsert
}

// current are the loads whose bytes needn't be loaded again. For an upsert or a snapshot that is only the last,
// since a return to earlier bytes undoes it.
func (f *file) current() past {
	loaded := f.past.loaded()
	if f.upserts() && len(f.past.unfinished()) > 0 {
		return nil
	}
	if f.upserts() || f.mode == config.Snapshot {
		return loaded[max(len(loaded)-1, 0):]
	}
	return loaded
}

// known is the entry, if any, by which the version with a stamp has been dealt with.
func (f *file) known(stamp string) *warehouse.Entry {
	latest := f.past.latest()
	if stamp == "" || latest.Status == warehouse.Partial {
		return nil
	}
	if latest.Status == warehouse.Skipped && latest.Stamp == stamp && latest.URL == f.url && !f.forced {
		return &latest
	}
	for _, e := range slices.Backward(f.current()) {
		if e.Stamp == stamp {
			return &e
		}
	}
	return nil
}

// allKnown says, without reading, that every announcement of the file has been dealt with.
func (f *file) allKnown() bool {
	return f.again == "" && !slices.ContainsFunc(f.stamps, func(stamp string) bool { return f.known(stamp) == nil })
}

// compare finds out whether a file that the ledger may have is the same, has grown, or is new.
func (f *file) compare(ctx context.Context) error {
	if out, err := f.staysOut(ctx); err != nil || out {
		return err
	}
	if f.again != "" && (!f.upserts() || f.past.has(func(e warehouse.Entry) bool { return e.Request == f.again })) {
		f.again = ""
	}
	f.repeat = f.allKnown()
	if f.repeat {
		f.noteNewName(f.announced)
	}
	if f.repeat || f.skip != "" {
		return nil
	}
	err := f.compareBytes(ctx)
	if source.OutOfReach(err) {
		// A late notice of a file that was loaded and then removed is no loss. A person's request would be.
		f.repeat = !f.forced && f.again == "" && !slices.ContainsFunc(f.stamps, func(stamp string) bool {
			return !f.past.loaded().has(func(e warehouse.Entry) bool { return stamp == "" || e.Stamp == stamp })
		})
		return nil
	}
	if errors.Is(err, source.ErrUnreadable) {
		f.unreadable = err
		return nil
	}
	return err
}

// noteNewName has a file that is known by another name remembered by this one too.
func (f *file) noteNewName(now source.File) {
	if e := f.known(now.Stamp); e != nil && e.URL != f.url {
		now.Born = f.looked.Born
		f.base, f.seen = e, now
	}
}

func (f *file) compareBytes(ctx context.Context) error {
	if resumed, err := f.resume(ctx); err != nil || resumed {
		return err
	}
	r, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer r.body.Close()
	f.repeat = f.again == "" && f.known(f.seen.Stamp) != nil
	if f.repeat {
		f.noteNewName(f.seen)
		return nil
	}
	loaded := f.past.loaded()
	// A line that is being written was partly loaded, so the finished lines alone would look like other bytes.
	f.repeat = loaded.has(func(e warehouse.Entry) bool { return f.seen.Size < e.Size && e.Size <= f.seen.Size+f.leftOut })
	if f.repeat {
		return nil
	}
	if other, err := f.beginsOtherwise(ctx); err != nil || other {
		f.reloaded = len(loaded) > 0
		return err
	}
	prefixes, err := digestPrefixes(r, loaded.sizes())
	if err == nil {
		err = r.finish()
	}
	if err != nil {
		return err
	}
	begins := func(e warehouse.Entry) bool { return prefixes[e.Size] == e.Digest }
	f.reloaded = loaded.has(func(e warehouse.Entry) bool { return !begins(e) })
	if f.again != "" {
		return nil
	}
	for _, e := range f.current() {
		if begins(e) && (f.base == nil || e.Size >= f.base.Size) {
			f.base = &e
		}
	}
	for _, e := range f.copies {
		if len(loaded) == 0 && e.Digest == f.digest {
			f.base = &e
		}
	}
	f.repeat = f.base != nil && f.base.Digest == f.digest
	if f.repeat || len(f.rotatedFrom) == 0 {
		return nil
	}
	rotated, err := f.findRotated(ctx)
	if rotated != nil && (f.base == nil || rotated.ReadTo > f.base.ReadTo) {
		f.base, f.repeat = rotated, rotated.Digest == f.digest
	}
	return err
}
