package load

import (
	"context"
	"maps"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Precedent is what the live table has settled, for a loader that builds its shadow. Each set that
// such a loader is given was applied once, so none waits for a person.
type Precedent struct {
	// Refused are the records to reject, whether or not they would load today.
	Refused Refusals
	// ReadTo has, by URL, where to stop in a file of which it had only some slices.
	ReadTo map[string]int64
	// FullLoads are its DMS folders' latest. The files alone may no longer show that one was a reload.
	FullLoads map[string]catalog.FullLoad
}

// Refusals are rejects by their places. One record may have many parts, as CloudWatch's has events.
type Refusals map[recordID]map[int]*record.Fault

// recordID is a record's place in one version of a file.
type recordID struct {
	url                  string
	size, start, ordinal int64
}

func idOf(r journal.Reject) recordID {
	return recordID{url: r.File, size: r.Origin.Size, start: r.Origin.Start, ordinal: r.Origin.Ordinal}
}

// Add keeps a reject's place and reason.
func (all Refusals) Add(r journal.Reject) {
	id := idOf(r)
	if all[id] == nil {
		all[id] = map[int]*record.Fault{}
	}
	all[id][r.Origin.Part] = &record.Fault{Column: r.Column, Reason: r.Reason}
}

// Has says whether one of them is in a reject's place.
func (all Refusals) Has(r journal.Reject) bool {
	parts := all[idOf(r)]
	return parts[r.Origin.Part] != nil || parts[journal.AllParts] != nil || len(parts) > 0 && r.Origin.Part == journal.AllParts
}

// With gives both lists in one. A file's rejects are dismissed together, so no record is in both.
func (all Refusals) With(more Refusals) Refusals {
	both := maps.Clone(all)
	maps.Copy(both, more)
	return both
}

// stopsAt is the Start of the first record that the live table has not had, or zero if it has had them all.
func (p *Precedent) stopsAt(url string) int64 {
	if p == nil {
		return 0
	}
	return p.ReadTo[url]
}

// fullLoad is the live table's, if it has one for the folder.
func (p *Precedent) fullLoad(folder string) (load catalog.FullLoad, known bool) {
	if p != nil {
		load = p.FullLoads[folder]
	}
	return load, load.Began != 0
}

// apply gives the record as it is to be staged. A nil Precedent changes nothing.
func (p *Precedent) apply(f *file, r *record.Record, ordinal int64) *record.Record {
	if p == nil || len(p.Refused) == 0 {
		return r
	}
	parts := p.Refused[recordID{url: f.url, size: f.seen.Size, start: r.Start, ordinal: ordinal}]
	if parts == nil || r.Broken != nil {
		return r
	}
	refused := *r
	refused.Refused = parts
	return &refused
}

// NeverLoaded gives, by batch, the files of which the ledger counts records that no retry has loaded. Their
// rejects are open, or were dismissed.
func (l *Loader) NeverLoaded(ctx context.Context, view *warehouse.View) (map[string][]string, error) {
	sets, err := l.lostSets(ctx, view)
	urls := map[string][]string{}
	for batch, set := range sets {
		for _, file := range set.files {
			if !file.SetAside() {
				urls[batch] = append(urls[batch], file.URL)
			}
		}
	}
	return urls, err
}

// Digests gives the digests of a file's beginnings of some sizes, as far as it goes.
func (l *Loader) Digests(ctx context.Context, url string, sizes []int64) (map[int64]string, error) {
	body, _, err := l.Files.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return digestPrefixes(body, sizes)
}

// SettlePrepared publishes or removes the batches that are in doubt. The caller holds the table's lock.
func (l *Loader) SettlePrepared(ctx context.Context, table config.Table, locked *warehouse.View) error {
	a := newAttempt(l, table)
	a.view = locked
	_, err := a.settlePrepared(ctx, locked, true)
	return err
}

// staysOut says whether the file still begins with the bytes that a rebuild was told to do without.
// If it has grown, it is set aside, so that its new records don't go unnoticed.
func (f *file) staysOut(ctx context.Context) (bool, error) {
	latest := f.past.latest()
	if latest.Request != warehouse.Undone {
		return false, nil
	}
	body, now, err := f.files.Open(ctx, f.url)
	if err != nil {
		f.repeat = cannotOpen(err) && f.announced.Stamp == latest.Stamp
		return f.repeat, ignoreCannotOpen(err)
	}
	defer body.Close()
	prefixes, err := digestPrefixes(body, []int64{latest.Size})
	if err != nil || latest.Size == 0 || latest.Digest == "" || prefixes[latest.Size] != latest.Digest {
		return false, err
	}
	f.repeat = now.Size == latest.Size
	if !f.repeat {
		f.announced, f.undone = now, &latest
		f.skip = "it begins with what `rebuild --without` undid, so it stays out: deliver its later records under another name"
	}
	return true, nil
}
