package pipeline

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/load/snapshot"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/route"
	"github.com/penstock/penstock/shared/state/pending"
)

const (
	sweepWindow = 7 * 24 * time.Hour
	// One leg of a sweep lists for sweepBudget, or until it has maxUnconfirmed files to ask the ledger
	// about, and then asks for ledgerTimeout. Together they fit between two ticks of the stack's timer.
	sweepBudget    = 2 * time.Minute
	maxUnconfirmed = 200_000
	ledgerTimeout  = 2 * time.Minute
)

// Swept counts the files that a leg of a sweep looked at, and those whose event was lost.
type Swept struct {
	Files  int `json:"files"`
	Queued int `json:"queued"`
	// Unfinished says that ResumeSweep has more to do.
	Unfinished bool `json:"unfinished,omitempty"`
}

// Sweep queues the files of the last seven days, but none from before the pipeline first ran, that
// are neither loaded nor waiting. It reads no file, and wakes the warehouse only if some have come
// since the last sweep. It stops after a few minutes, and the next call goes on from there.
func (p *Pipeline) Sweep(ctx context.Context) (Swept, error) {
	place, err := p.Queue.SweepPlace(ctx)
	if err != nil {
		return Swept{}, err
	}
	if place.After == "" {
		if place.Since, err = p.Queue.Begin(ctx, p.now()); err != nil {
			return Swept{}, err
		}
		if start := p.now().Add(-sweepWindow); start.After(place.Since) {
			place.Since = start
		}
	}
	return p.sweepFrom(ctx, place)
}

// ResumeSweep goes on with a sweep that is unfinished, and begins none.
func (p *Pipeline) ResumeSweep(ctx context.Context) (Swept, error) {
	place, err := p.Queue.SweepPlace(ctx)
	if err != nil || place.After == "" {
		return Swept{}, err
	}
	return p.sweepFrom(ctx, place)
}

// sweepToTheEnd is for a process that has no time limit.
func (p *Pipeline) sweepToTheEnd(ctx context.Context) error {
	var failures []error
	for after := ""; ; {
		swept, err := p.Sweep(ctx)
		place, placeErr := p.Queue.SweepPlace(ctx)
		failures = append(failures, err, placeErr)
		if !swept.Unfinished || placeErr != nil || place.After == after {
			return errors.Join(failures...)
		}
		after = place.After
	}
}

// leg is what one call of a sweep has found.
type leg struct {
	Swept
	place       pending.SweepPlace
	unconfirmed map[string][]pending.Input
	failures    []error
}

func (p *Pipeline) sweepFrom(ctx context.Context, place pending.SweepPlace) (Swept, error) {
	known, err := p.Queue.Swept(ctx)
	if err != nil {
		return Swept{}, err
	}
	l := &leg{place: place, unconfirmed: map[string][]pending.Input{}}
	p.listLeg(ctx, l, known)
	p.confirmLeg(ctx, l)
	if !l.Unfinished {
		l.place.After = ""
		slices.Sort(l.place.Loaded)
		if !slices.Equal(l.place.Loaded, known) {
			l.failures = append(l.failures, p.Queue.SetSwept(ctx, l.place.Loaded))
		}
	}
	if l.place.After != place.After {
		l.failures = append(l.failures, p.Queue.SetSweepPlace(ctx, l.place))
	}
	return l.Swept, errors.Join(l.failures...)
}

// listLeg lists a folder to its end, since only S3 can list from a given name.
func (p *Pipeline) listLeg(ctx context.Context, l *leg, known []uint64) {
	deadline, unconfirmed := p.now().Add(sweepBudget), 0
	for file, err := range p.Router.List(ctx, p.Files.After(l.place.After), "") {
		if err != nil {
			l.failures = append(l.failures, err)
			continue
		}
		var routes []route.Route
		if !file.Modified.Before(l.place.Since) {
			routes = p.Router.Routes(file)
		}
		for _, r := range routes {
			if snapshot.IsSignal(r.Settings, file.URL) { // the ledger has the parts instead
				continue
			}
			l.Files++
			mark := fingerprint(r.Table, file)
			if _, found := slices.BinarySearch(known, mark); found {
				l.place.Loaded = append(l.place.Loaded, mark)
			} else {
				l.unconfirmed[r.Table] = append(l.unconfirmed[r.Table], pending.Input{File: file, Captures: r.Captures})
				unconfirmed++
			}
		}
		if source.IsS3(file.URL) && (unconfirmed >= maxUnconfirmed || p.now().After(deadline)) {
			l.place.After, l.Unfinished = file.URL, true
			return
		}
	}
}

func (p *Pipeline) confirmLeg(ctx context.Context, l *leg) {
	deadline := time.Now().Add(ledgerTimeout)
	for _, table := range slices.Sorted(maps.Keys(l.unconfirmed)) {
		missing, had, err := p.missing(ctx, table, l.unconfirmed[table], time.Until(deadline))
		if err == nil && len(missing) > 0 {
			p.Log.WarnContext(ctx, "the sweep found files whose event was lost", "table", table, "files", len(missing))
			err = p.collector.Add(ctx, table, missing, false)
			if err == nil {
				l.Queued += len(missing)
			}
		}
		if err != nil {
			l.failures = append(l.failures, fmt.Errorf("sweep %s: %w", table, err))
		}
		for _, input := range had {
			l.place.Loaded = append(l.place.Loaded, fingerprint(table, input.File))
		}
	}
}

func fingerprint(table string, file source.File) uint64 {
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%s\x00%s\x00%s", table, file.URL, file.Stamp)
	return hash.Sum64()
}

// missing leaves out the inputs that are waiting, and splits the rest by whether the ledger has
// them. If the ledger can't be asked, they are all missing: the drain asks again before it reads.
func (p *Pipeline) missing(ctx context.Context, table string, inputs []pending.Input, timeout time.Duration) (missing, loaded []pending.Input, err error) {
	waiting := map[uint64]bool{}
	for w, err := range p.Queue.All(ctx, table) {
		if err != nil {
			return nil, nil, err
		}
		waiting[fingerprint(table, w.File)] = true
	}
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(in pending.Input) bool { return waiting[fingerprint(table, in.File)] })
	if len(inputs) == 0 {
		return nil, nil, nil
	}
	s, err := p.connect(ctx, "penstock-"+pending.NewToken())
	if err != nil {
		return inputs, nil, nil
	}
	defer s.Close(ctx)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	settings, _ := p.Config.Table(table)
	for chunk := range slices.Chunk(inputs, load.MaxFiles) {
		files := make([]source.File, len(chunk))
		for i, input := range chunk {
			files[i] = input.File
		}
		unloaded, err := s.loader.Unloaded(ctx, settings, files)
		if err != nil {
			return append(missing, inputs[len(missing)+len(loaded):]...), loaded, nil
		}
		for _, input := range chunk {
			if len(unloaded) > 0 && unloaded[0].URL == input.URL {
				missing, unloaded = append(missing, input), unloaded[1:]
			} else {
				loaded = append(loaded, input)
			}
		}
	}
	return missing, loaded, nil
}

// SourceFiles lists the source's files whose names begin with prefix.
func (p *Pipeline) SourceFiles(ctx context.Context, prefix string) iter.Seq2[source.File, error] {
	return p.Router.List(ctx, p.Files, prefix)
}
