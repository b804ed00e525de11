package stage

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"sync/atomic"

	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/value/record"
)

// A large batch is mostly like its first records. So those are staged first, as a sample, and all the
// records are encoded by the sample's layout in the same reading that surveys them. If the survey then
// comes to that layout too, the rows are ready. A wrong guess costs time, and never changes a result.

// sampleRecords is how many records a sample takes from each of its files.
const sampleRecords = 2048

// ErrMisguessed ends a round, or a transaction, whose guess has proved wrong.
var ErrMisguessed = errors.New("the batch is not like its first records")

// guess is a round under the layout of a sample.
type guess struct {
	round *round
	// needsSurvey says that the layout has decisions which only the sample stands behind.
	needsSurvey bool
	// early is nil unless the warehouse takes the rows as they are made.
	early *earlyRows
	// waves is nil unless it takes them after each of several ranges of files.
	waves  *waves
	failed atomic.Bool
}

// inWaves gives nil for no guess, too.
func (g *guess) inWaves() *waves {
	if g == nil {
		return nil
	}
	return g.waves
}

// fail may be called by any goroutine.
func (g *guess) fail() {
	g.failed.Store(true)
	if g.early != nil {
		g.early.pipe.Close()
	}
}

// newGuess gives nil if the sample's layout takes more than one survey, or if a guess would save nothing.
func (s *Stager) newGuess(ctx context.Context, decided *decisions) *guess {
	sampler := s.newSampler()
	defer sampler.Disk.Close()
	guessed := &decisions{tables: maps.Clone(decided.tables), routes: decided.routes}
	for surveys := range 2 {
		sample, err := sampler.newRound(ctx, guessed)
		if err != nil || sample.run(ctx) != nil || sample.foundKey() || sampler.dialects.Revise() {
			return nil // the ordinary round meets the same
		}
		if again, err := sample.decide(ctx, map[int]bool{}); err != nil {
			return nil
		} else if !again {
			return s.guessFrom(ctx, sample, decided, surveys > 0)
		}
	}
	return nil
}

func (s *Stager) guessFrom(ctx context.Context, sample *round, decided *decisions, needsSurvey bool) *guess {
	g := &guess{needsSurvey: needsSurvey, early: s.newEarlyRows(ctx, sample)}
	inWaves := s.suitsWaves(sample)
	if !sample.hasRecords() || !needsSurvey && g.early == nil && !inWaves {
		return nil
	}
	if needsSurvey {
		decided = sample.decided
		for name, table := range decided.tables {
			table.Spellings.Files = nil // which would pass for all that those files have to show
			decided.tables[name] = table
		}
	}
	var err error
	if g.round, err = s.newRound(ctx, decided); err != nil {
		return nil
	}
	g.round.guess = g
	if inWaves {
		g.waves = &waves{round: g.round}
	}
	return g
}

// newSampler returns a Stager for the first records of the first sources. What it learns stays with it.
func (s *Stager) newSampler() *Stager {
	sampler := &Stager{
		Table: s.Table, Found: s.Found, Dialect: s.Dialect, Mapping: s.Mapping, Erased: s.Erased, HasValues: s.HasValues,
		Tables: s.Tables, Routed: s.Routed, Broken: s.Broken, Stored: s.Stored, Reference: s.Reference,
		BeforePass: func(context.Context, int) {}, Disk: new(scratch.Space), streams: map[string]*stream{},
	}
	sampler.dialects.Remembered = s.dialects.Remembered
	for _, source := range s.Sources[:s.Sample] {
		sampler.Sources = append(sampler.Sources, beginning{source})
	}
	return sampler
}

// beginning is a source's first records.
type beginning struct{ Source }

var errSampled = errors.New("the sample has enough records")

func (b beginning) Read(ctx context.Context, options decode.Options, emit Emit) error {
	count := 0
	options.Sample = true
	err := b.Source.Read(ctx, options, func(r *record.Record, ordinal int64, parts []int) error {
		count++
		if count > sampleRecords {
			return errSampled
		}
		return emit(r, ordinal, parts)
	})
	if errors.Is(err, errSampled) {
		return nil
	}
	return err
}

// run reads the sources once, for the guessed round and for the survey, which may be nil.
func (g *guess) run(ctx context.Context, survey *round) error {
	reading := g.round
	if survey != nil {
		reading, survey.guess = survey, g
	}
	awaitWarehouse := g.sendEarly(ctx)
	err := reading.run(ctx)
	awaitWarehouse()
	if survey == nil && g.failed.Load() {
		return nil // the ordinary round meets any real error again
	}
	return err
}

// holds says whether the guess has come to what a survey of all the records decided.
func (g *guess) holds(decided *decisions) bool {
	shape := func(d Decisions) Decisions {
		d.Spellings, d.Odd = Spellings{}, nil // the round has checked its own readings
		return d
	}
	guessed := g.round.decided
	return !g.failed.Load() && maps.Equal(decided.routes, guessed.routes) && maps.EqualFunc(decided.tables, guessed.tables, func(x, y Decisions) bool {
		return reflect.DeepEqual(shape(x), shape(y))
	})
}

// adopt makes the guessed round the one that follows from the decisions.
func (g *guess) adopt(decided *decisions) *round {
	g.round.decided = decided
	for _, p := range g.round.passes {
		p.reader.layout.decided = decided.tables[p.name()]
	}
	return g.round
}

// follower feeds a guessed round's crew from the reading of another.
type follower struct {
	guess *guess
	crew  *crew
	// copied is the other's record, since each round changes its fields in place.
	copied record.Record
	fields []record.Field
}

// beside returns the function that gives a file's records to both rounds.
func (f *follower) beside(survey Emit) Emit {
	guessed := f.crew.emitter()
	return func(r *record.Record, ordinal int64, parts []int) error {
		if f.guess.failed.Load() {
			return survey(r, ordinal, parts)
		}
		f.copied, f.fields = *r, append(f.fields[:0], r.Fields...)
		f.copied.Fields = f.fields
		f.failIf(guessed(r, ordinal, parts))
		return survey(&f.copied, ordinal, parts)
	}
}

func (f *follower) failIf(err error) {
	if err != nil {
		f.guess.fail()
	}
}
