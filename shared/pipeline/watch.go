package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/delay"
	"github.com/penstock/penstock/shared/sys/parallel"
)

// firstScanTimeout is how long the ledger gets to say which of the files found at the start it has.
const firstScanTimeout = 5 * time.Second

// throttledLog logs an error that a loop keeps meeting only once a minute.
type throttledLog struct {
	log  *slog.Logger
	what string
	last time.Time
}

func (c *throttledLog) report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && time.Since(c.last) > time.Minute {
		c.log.ErrorContext(ctx, c.what, "error", err)
		c.last = time.Now()
	}
}

// sighting is a version of a file that the watcher has seen.
type sighting struct {
	first time.Time
	// seen is the file's Seen as it was at first.
	seen     time.Time
	lastScan int
	queued   bool
	// url is kept only if the file's deletion would matter.
	url string
}

type watcher struct {
	pipeline *Pipeline
	settle   time.Duration
	scans    int
	seen     map[uint64]sighting
	growing  map[string]growth
	// damages is how many damaged manifests it has made up for.
	damages int64
}

// Watch queues the source's files, and then each new or changed one, until ctx ends. A local file
// must first have been left alone for settle, unless it is a log that never rests.
func (l *Local) Watch(ctx context.Context, settle time.Duration) {
	w := watcher{pipeline: l.Pipeline, settle: settle, seen: map[uint64]sighting{}, growing: map[string]growth{}}
	period := 200 * time.Millisecond
	if source.IsS3(l.Config.Source) {
		period, w.settle = 2*time.Second, 0 // an object appears whole
	}
	l.settle.Store(int64(w.settle))
	failures := throttledLog{log: l.Log, what: "couldn't look for new files"}
	for {
		started := time.Now()
		if damages := l.drainer.Damages.Load(); damages > w.damages { // start again, to find what they listed
			w.damages, w.scans, w.seen = damages, 0, map[uint64]sighting{}
		}
		ready, err := w.scan(ctx)
		trouble := ""
		if err != nil {
			trouble = err.Error()
		}
		l.listingTrouble.Store(trouble)
		// A large source is listed less often, so that watching takes a small part of a core.
		pause := max(period, min(5*time.Since(started), 30*time.Second))
		failures.report(ctx, errors.Join(err, w.queue(ctx, ready)))
		if !delay.Sleep(ctx, pause) {
			return
		}
	}
}

// version tells a file's versions apart. An empty marker that is written again has the ETag that it had.
func version(file source.File) uint64 {
	if file.Size == 0 {
		return fingerprint(file.Modified.String(), file)
	}
	return fingerprint("", file)
}

// scan returns, by table, the files that have just come to rest.
func (w *watcher) scan(ctx context.Context) (ready map[string][]pending.Input, failure error) {
	w.scans++
	ready = map[string][]pending.Input{}
	for file, err := range w.pipeline.SourceFiles(ctx, "") {
		if err != nil {
			failure = err
			continue
		}
		mark := version(file)
		s, seenBefore := w.seen[mark]
		if !seenBefore {
			s.first, s.seen = time.Now(), file.Seen
			if len(w.pipeline.Router.TruncatedBy(file.URL)) > 0 {
				s.url = file.URL
			}
		}
		atRest := w.settle == 0 || seenBefore && (time.Since(s.first) >= w.settle || time.Since(file.Modified) >= w.settle)
		growing := !atRest && w.overdue(file)
		if atRest && !s.queued || growing {
			s.queued = atRest
			file.Seen = s.seen
			for _, route := range w.pipeline.Router.Routes(file) {
				ready[route.Table] = append(ready[route.Table], pending.Input{File: file, Captures: route.Captures, Growing: growing})
			}
		}
		s.lastScan = w.scans
		w.seen[mark] = s
	}
	if failure == nil || errors.Is(failure, source.ErrUnreadable) { // the listing went on to its end
		w.addDeletions(ready)
		maps.DeleteFunc(w.seen, func(_ uint64, s sighting) bool { return s.lastScan != w.scans })
		maps.DeleteFunc(w.growing, func(_ string, g growth) bool { return g.lastScan != w.scans })
	}
	return ready, failure
}

// addDeletions has a batch look at each DMS table that has lost a file, unless one is due anyway.
func (w *watcher) addDeletions(ready map[string][]pending.Input) {
	for _, s := range w.seen {
		if s.lastScan == w.scans || s.url == "" {
			continue
		}
		for _, table := range w.pipeline.Router.TruncatedBy(s.url) {
			if len(ready[table]) == 0 {
				ready[table] = []pending.Input{{File: source.File{URL: s.url}, Deleted: true}}
			}
		}
	}
}

func (w *watcher) queue(ctx context.Context, ready map[string][]pending.Input) error {
	starting := w.scans <= 2 // a local file that was there from the start comes to rest in the second scan
	tables := slices.Sorted(maps.Keys(ready))
	failures := parallel.Each(8, tables, func(_ int, table string) (err error) {
		inputs := ready[table]
		if starting {
			inputs, _, err = w.pipeline.missing(ctx, table, inputs, firstScanTimeout)
		}
		if err != nil || len(inputs) == 0 {
			return err
		}
		return w.pipeline.collector.Add(ctx, table, inputs, starting)
	})
	for i, err := range failures {
		if err != nil { // the next scan finds these files anew
			for _, input := range ready[tables[i]] {
				delete(w.seen, version(input.File))
			}
		}
	}
	return cmp.Or(failures...)
}
