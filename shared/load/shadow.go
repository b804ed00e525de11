package load

import (
	"context"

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
	Refused map[RecordID]*record.Fault
	// FullLoads are its DMS folders' latest. The files alone may no longer show that one was a reload.
	FullLoads map[string]catalog.FullLoad
}

// RecordID is a record's place in one version of a file.
type RecordID struct {
	URL                  string
	Size, Start, Ordinal int64
}

// IDOf gives the place of a rejected record.
func IDOf(r journal.Reject) RecordID {
	return RecordID{URL: r.File, Size: r.Origin.Size, Start: r.Origin.Start, Ordinal: r.Origin.Ordinal}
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
	fault := p.Refused[RecordID{URL: f.url, Size: f.seen.Size, Start: r.Start, Ordinal: ordinal}]
	if fault == nil || r.Broken != nil {
		return r
	}
	refused := *r
	refused.Refused = fault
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

// staysOut says whether the file still has the bytes that a rebuild was told to do without.
func (f *file) staysOut(ctx context.Context) (bool, error) {
	latest := f.past.latest()
	if latest.Request != warehouse.Undone {
		return false, nil
	}
	probe := content{files: f.files, meter: f.meter, url: f.url}
	err := probe.digestAll(ctx)
	return probe.digest == latest.Digest || cannotOpen(err) && f.announced.Stamp == latest.Stamp, ignoreCannotOpen(err)
}
