package load

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/load/reload"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Copying a bucket resets its files' times, and so hides a reload. But with TimestampColumnName set, each row begins
// with a time: in a full load when it was transferred, and in a change file when it was committed.

const (
	dmsStampLayout = "2006-01-02 15:04:05.000000"
	// stampSlack is how far a change's commit may be from the time in its file's name.
	stampSlack = time.Hour
)

// isCopiedChange says that a change file's time is not the one at which DMS wrote it.
func isCopiedChange(file source.File) bool {
	return !reload.NamedTime(file.URL).IsZero() && !reload.WrittenByDMS(file)
}

// mayPrecede says that a copied change file may be from before what has been taken for a first load.
func mayPrecede(change source.File, load catalog.FullLoad) bool {
	precedes := load.Transferred == 0 || reload.NamedTime(change.URL).Add(stampSlack).UnixMicro() < load.Transferred
	return load.Began != 0 && load.Rank == 0 && isCopiedChange(change) && precedes
}

// dateCopiedLoad makes a first load a reload, if its rows were transferred after some change file was written.
func (a *attempt) dateCopiedLoad(ctx context.Context, load catalog.FullLoad, d *dmsFolder) (catalog.FullLoad, error) {
	copies := slices.DeleteFunc(slices.Clone(d.changes), func(change source.File) bool { return !mayPrecede(change, load) })
	if len(copies) == 0 {
		return load, nil
	}
	earliest := slices.MinFunc(copies, func(x, y source.File) int { return x.Arrival().Compare(y.Arrival()) })
	load.Transferred = catalog.Unstamped
	for _, part := range d.parts {
		if reload.IsFirst(part.URL) && part.Modified.UnixMicro() >= load.Began {
			transferred, err := a.firstStamp(ctx, part.URL)
			if err != nil {
				return load, err
			}
			if transferred.Nanosecond() != 0 { // a round time is the source's own, and may lie in the future
				load.Transferred = transferred.UnixMicro()
			}
			break
		}
	}
	if !mayPrecede(earliest, load) {
		return load, nil
	}
	committed, err := a.firstStamp(ctx, earliest.URL)
	if earliest.Arrival().Sub(committed).Abs() < stampSlack {
		load.Rank = load.Transferred
	}
	return load, err
}

// firstStamp is the time that a file's first row begins with, or zero. A file that can't be read has none.
func (a *attempt) firstStamp(ctx context.Context, url string) (stamp time.Time, _ error) {
	options, err := stage.DecodeOptions(a.table, a.view.Table(), a.loader.Warehouse.Driver)
	if err != nil {
		return stamp, err
	}
	file := a.newContent(url)
	file.meter, options.Sample = new(meter), true
	reading, err := file.open(ctx)
	if err != nil {
		return stamp, ignoreCannotOpen(err)
	}
	enough := errors.New("the first row has been read")
	err = reading.decode(options, func(r *record.Record, _ int64) error {
		stamp = stampOf(r)
		return enough
	})
	if _, bad := errors.AsType[*record.BadFileError](err); bad || errors.Is(err, enough) {
		return stamp, nil
	}
	return stamp, ignoreCannotOpen(err)
}

func stampOf(r *record.Record) time.Time {
	for _, field := range r.Fields {
		if isOp := field.Name == "Op" || field.Name == "op"; !isOp {
			stamp, _ := time.Parse(dmsStampLayout, string(field.Text)) // which is zero for any other value
			return stamp
		}
	}
	return time.Time{}
}
