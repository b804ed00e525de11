package pipeline

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/load/snapshot"
	"github.com/penstock/penstock/shared/pipeline/lineup"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/cloud"
)

const (
	sweepWindow = 7 * 24 * time.Hour
	// One leg of a sweep lists for sweepBudget, or until it has maxUnconfirmed files to ask the ledger
	// about, and then asks for ledgerTimeout. Together they fit between two ticks of the stack's timer.
	sweepBudget    = 2 * time.Minute
	maxUnconfirmed = 200_000
	ledgerTimeout  = 2 * time.Minute
	// maxRemembered bounds the loaded files that a sweep stores for the next, which asks the ledger about any others.
	maxRemembered = 1_000_000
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
	unconfirmed lineup.Lineup
	failures    []error
}

func (l *leg) remember(loaded uint64) {
	if len(l.place.Loaded) < maxRemembered {
		l.place.Loaded = append(l.place.Loaded, loaded)
	}
}

func (p *Pipeline) sweepFrom(ctx context.Context, place pending.SweepPlace) (Swept, error) {
	known, err := p.Queue.Swept(ctx)
	if err != nil {
		return Swept{}, err
	}
	l := &leg{place: place}
	defer l.unconfirmed.Close()
	if _, inside := source.Relative(p.Config.Source, place.After); !inside { // the source has changed
		l.place.After = ""
	}
	if err := p.listLeg(ctx, l, known); err != nil {
		return Swept{}, err
	}
	if err := p.confirmLeg(ctx, l); err != nil {
		return Swept{}, err
	}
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

var errLegEnded = errors.New("the sweep has used up its turn")

// listLeg lists a folder to its end, since only S3 can list from a given name.
func (p *Pipeline) listLeg(ctx context.Context, l *leg, known []uint64) error {
	deadline := p.now().Add(sweepBudget)
	files := p.Files.After(l.place.After, func(passed string) error {
		l.place.After = passed
		if l.unconfirmed.Len() >= maxUnconfirmed || p.now().After(deadline) {
			return errLegEnded
		}
		return nil
	})
	for file, err := range p.Router.List(ctx, files, "") {
		if errors.Is(err, errLegEnded) {
			l.Unfinished = true
			return nil
		}
		if err != nil {
			l.failures = append(l.failures, err)
			if l.place.After != "" && cloud.ErrorCode(err) != "AccessDenied" { // it may pass, and hours of listing needn't be repeated
				l.Unfinished = true
				return nil
			}
			continue
		}
		if err := p.sweepFile(l, file, known); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) sweepFile(l *leg, file source.File, known []uint64) error {
	if file.Modified.Before(l.place.Since) {
		return nil
	}
	for _, r := range p.Router.Routes(file) {
		if snapshot.IsSignal(r.Settings, file.URL) { // the ledger has the parts instead
			continue
		}
		l.Files++
		mark := fingerprint(r.Table, file)
		if _, found := slices.BinarySearch(known, mark); found {
			l.remember(mark)
		} else if err := l.unconfirmed.Add(r.Table, pending.Input{File: file, Captures: r.Captures}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) confirmLeg(ctx context.Context, l *leg) error {
	deadline := time.Now().Add(ledgerTimeout)
	tables, lines, err := l.unconfirmed.Sort()
	for _, table := range tables {
		err := p.sift(ctx, table, lines[table], time.Until(deadline), func(missing, loaded []pending.Input) error {
			for _, input := range loaded {
				l.remember(fingerprint(table, input.File))
			}
			if len(missing) == 0 {
				return nil
			}
			p.Log.WarnContext(ctx, "the sweep found files whose event was lost", "table", table, "files", len(missing))
			if err := p.collector.Add(ctx, table, missing, false); err != nil {
				return err
			}
			l.Queued += len(missing)
			return nil
		})
		if err != nil {
			l.failures = append(l.failures, fmt.Errorf("sweep %s: %w", table, err))
		}
	}
	return err
}

// SourceFiles lists the source's files whose names begin with prefix.
func (p *Pipeline) SourceFiles(ctx context.Context, prefix string) iter.Seq2[source.File, error] {
	return p.Router.List(ctx, p.Files, prefix)
}
