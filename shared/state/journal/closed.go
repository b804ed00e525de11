package journal

import (
	"context"
	"errors"
	"io"

	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/store"
)

// Rejects expire with their batch, as they hold records' values. The places of dismissed ones are kept for
// good, so that no rebuild loads them.

func placesKey(table, batch string) string {
	return state.Folder(state.Dismissed, table) + batch + rejectsSuffix
}

// EachStored visits all of a batch's rejects, open or closed, or only their places once they have expired.
// It fails with ErrRejectsLost if there is neither.
func (j *Journal) EachStored(ctx context.Context, table, batch string, visit func(Reject)) error {
	each := func(r Reject) bool {
		visit(r)
		return true
	}
	err := j.readRejects(ctx, table, RejectSet{Batch: batch}, each)
	if errors.Is(err, ErrRejectsLost) {
		return j.readList(ctx, placesKey(table, batch), RejectSet{Batch: batch}, each)
	}
	return err
}

// StoreClosed keeps rejects as dismissed ones. Packed may be nil.
func (j *Journal) StoreClosed(ctx context.Context, table, batch string, packed io.ReadSeeker) error {
	if packed == nil {
		return nil
	}
	if _, err := j.store.Put(ctx, rejectsKey(table, batch), packed, store.Condition{}); err != nil {
		return err
	}
	return j.keepPlaces(ctx, table, batch)
}

func (j *Journal) keepPlaces(ctx context.Context, table, batch string) error {
	return j.copyList(ctx, table, batch, placesKey(table, batch), func(r Reject) Reject {
		origin := Origin{Size: r.Origin.Size, Start: r.Origin.Start, Ordinal: r.Origin.Ordinal, Part: r.Origin.Part}
		return Reject{Batch: r.Batch, File: r.File, WholeFile: r.WholeFile, Reason: "it was dismissed", Origin: origin}
	})
}

// copyList stores what change makes of a batch's rejects. It copies none if there are none, or they are damaged.
func (j *Journal) copyList(ctx context.Context, table, batch, to string, change func(Reject) Reject) (failure error) {
	var packer Packer
	defer packer.Close()
	err := j.readRejects(ctx, table, RejectSet{Batch: batch}, func(r Reject) bool {
		failure = packer.Add(change(r))
		return failure == nil
	})
	if errors.Is(err, ErrRejectsLost) {
		return nil
	}
	if err := errors.Join(err, failure); err != nil {
		return err
	}
	packed, err := packer.Finish()
	if packed != nil {
		_, err = j.store.Put(ctx, to, packed, store.Condition{})
	}
	return err
}
