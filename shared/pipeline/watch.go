package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/pipeline/lineup"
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

// sighting is when the watcher first saw a version of a file, and the file's Seen as it was then.
type sighting struct {
	first, seen time.Time
}

type watcher struct {
	pipeline *Pipeline
	settle   time.Duration
	scans    int
	marks    marks
	// recent has only the files that were modified lately, or in the future.
	recent map[mark]sighting
	// missed has the URLs of the files whose deletion would matter.
	missed  map[mark]string
	growing map[string]growth
	// damages is how many damaged manifests it has made up for.
	damages int64
}

// Watch queues the source's files, and then each new or changed one, until ctx ends. A local file
// must first have been left alone for settle, unless it is a log that never rests.
func (l *Local) Watch(ctx context.Context, settle time.Duration) {
	w := watcher{pipeline: l.Pipeline, settle: settle, recent: map[mark]sighting{}, missed: map[mark]string{}, growing: map[string]growth{}}
	period := 200 * time.Millisecond
	if source.IsS3(l.Config.Source) {
		period, w.settle = 2*time.Second, 0 // an object appears whole
	}
	l.settle.Store(int64(w.settle))
	failures := throttledLog{log: l.Log, what: "couldn't look for new files"}
	for {
		started := time.Now()
		if damages := l.drainer.Damages.Load(); damages > w.damages { // start again, to find what they listed
			w.damages, w.scans, w.marks = damages, 0, nil
		}
		var ready lineup.Lineup
		err := w.scan(ctx, &ready)
		trouble := ""
		if err != nil {
			trouble = err.Error()
		}
		l.listingTrouble.Store(trouble)
		// A large source is listed less often, so that watching takes a small part of a core.
		pause := max(period, min(5*time.Since(started), 30*time.Second))
		failures.report(ctx, errors.Join(err, w.queue(ctx, &ready)))
		ready.Close()
		if !delay.Sleep(ctx, pause) {
			return
		}
	}
}

// scan lines up the files that have just come to rest.
func (w *watcher) scan(ctx context.Context, ready *lineup.Lineup) (failure error) {
	w.scans++
	found := make(marks, 0, len(w.marks))
	for file, err := range w.pipeline.SourceFiles(ctx, "") {
		if err != nil {
			failure = err
			continue
		}
		m, err := w.see(file, ready)
		if err != nil { // some of the files are lost, and the rest mustn't overtake them
			ready.Close()
			*ready = lineup.Lineup{}
			return err
		}
		found = append(found, m)
	}
	slices.Sort(found)
	if failure != nil && !errors.Is(failure, source.ErrUnreadable) { // the listing didn't go on to its end
		w.marks = found.keeping(w.marks)
		return failure
	}
	w.marks = found
	maps.DeleteFunc(w.recent, func(m mark, s sighting) bool {
		seen, queued := found.find(m)
		return !seen || queued && s.seen.IsZero()
	})
	maps.DeleteFunc(w.growing, func(_ string, g growth) bool { return g.lastScan != w.scans })
	return cmp.Or(w.addDeletions(ready), failure)
}

// see lines a file up if it is due, and gives the mark to remember it by.
func (w *watcher) see(file source.File, ready *lineup.Lineup) (mark, error) {
	m := markOf(file)
	seenBefore, queued := w.marks.find(m)
	if queued {
		return m | queuedBit, nil
	}
	if !seenBefore && len(w.pipeline.Router.TruncatedBy(file.URL)) > 0 {
		w.missed[m] = file.URL
	}
	old := time.Since(file.Modified) >= w.settle
	s, known := w.recent[m]
	if !known && (!old || !file.Seen.IsZero()) {
		s = sighting{first: time.Now(), seen: file.Seen}
		w.recent[m] = s
	}
	atRest := w.settle == 0 || seenBefore && (old || time.Since(s.first) >= w.settle)
	growing := !atRest && (!old || w.scans > 1) && w.overdue(file) // the first scan may find millions of old files
	if !atRest && !growing {
		return m, nil
	}
	file.Seen = s.seen
	for _, route := range w.pipeline.Router.Routes(file) {
		if err := ready.Add(route.Table, pending.Input{File: file, Captures: route.Captures, Growing: growing}); err != nil {
			return m, err
		}
	}
	if atRest {
		m |= queuedBit
	}
	return m, nil
}

// addDeletions has a batch look at each DMS table that has lost a file, unless one is due anyway.
func (w *watcher) addDeletions(ready *lineup.Lineup) error {
	for m, url := range w.missed {
		if w.marks.has(m) {
			continue
		}
		for _, table := range w.pipeline.Router.TruncatedBy(url) {
			if ready.Has(table) {
				continue
			}
			if err := ready.Add(table, pending.Input{File: source.File{URL: url}, Deleted: true}); err != nil {
				return err
			}
		}
		delete(w.missed, m)
	}
	return nil
}

func (w *watcher) queue(ctx context.Context, ready *lineup.Lineup) error {
	tables, lines, err := ready.Sort()
	if err != nil {
		w.scans, w.marks = 0, nil
		return err
	}
	failures := parallel.Each(8, tables, func(_ int, table string) error { return w.queueTable(ctx, table, lines[table]) })
	for i, failure := range failures {
		if failure != nil { // the next scan finds these files anew
			w.unqueue(lines[tables[i]])
		}
	}
	return cmp.Or(failures...)
}

func (w *watcher) queueTable(ctx context.Context, table string, line *lineup.Line) error {
	starting := w.scans <= 2 // a local file that was there from the start comes to rest in the second scan
	add := func(inputs, _ []pending.Input) error {
		if len(inputs) == 0 {
			return nil
		}
		return w.pipeline.collector.Add(ctx, table, inputs, starting)
	}
	if starting {
		return w.pipeline.sift(ctx, table, line, firstScanTimeout, add)
	}
	for inputs, err := range line.Chunks(load.MaxFiles) {
		if err != nil {
			return err
		}
		if err := add(inputs, nil); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) unqueue(line *lineup.Line) {
	for inputs, err := range line.Chunks(load.MaxFiles) {
		if err != nil {
			w.scans, w.marks = 0, nil
		}
		for _, input := range inputs {
			w.marks.unqueue(markOf(input.File))
		}
	}
}
