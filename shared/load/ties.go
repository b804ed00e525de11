package load

import (
	"context"
	"strings"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// laterLoadsChecked is how many of the ledger's newest loads, besides a replay's own, are looked at.
const laterLoadsChecked = 20

// markOvertaken finds the files that are being tried again, though a later load may have given their keys
// other values under the same version.
func (a *attempt) markOvertaken(ctx context.Context, files []*file) error {
	requests := map[string]map[string]*file{}
	for _, f := range files {
		latest := f.past.latest()
		switch {
		case f.unread():
		case latest.SetAside() && (f.forced || latest.Stamp == f.announced.Stamp):
			f.overtaken = latest.Number < a.view.Head || f.forced
		case f.again != "" && len(f.past.loaded()) > 0:
			if requests[f.again] == nil {
				requests[f.again] = map[string]*file{}
			}
			requests[f.again][f.url] = f
		}
	}
	for request, replayed := range requests {
		last, err := a.lastLoadLeftOut(ctx, request, replayed)
		if err != nil {
			return err
		}
		for _, f := range replayed {
			f.overtaken = f.past.loaded()[0].Number <= last
		}
	}
	return nil
}

// lastLoadLeftOut gives the number of the last batch with records that a replay won't apply again, or 0.
func (a *attempt) lastLoadLeftOut(ctx context.Context, request string, replayed map[string]*file) (int64, error) {
	limit, own := laterLoadsChecked, map[warehouse.Entry]bool{}
	for _, f := range replayed {
		limit += len(f.past)
		for _, entry := range f.past { // which has those of the names that it had before
			own[entry] = true
		}
	}
	loads, err := a.loader.Warehouse.LatestLoads(ctx, a.view, request, limit)
	if err != nil {
		return 0, err
	}
	since, toEnd := pending.CoversSince(request)
	checked, last := 0, int64(0)
	for _, load := range loads {
		if own[load] || replayed[load.URL] != nil {
			continue
		}
		if !toEnd {
			return load.Number, nil
		}
		if checked == laterLoadsChecked || strings.HasPrefix(load.URL, warehouse.RetryPrefix) {
			continue
		}
		checked++
		now, err := a.loader.whereabouts(ctx, a.view, load)
		switch {
		case source.OutOfReach(err):
			return max(last, load.Number), nil
		case ignoreCannotOpen(err) != nil:
			return 0, err
		case err == nil && now.Arrival().Before(since): // it lost the ties of its own batch, but won those of earlier ones
			last = max(last, load.Number-1)
		}
	}
	return last, nil
}
