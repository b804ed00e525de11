// Package stage turns a batch's files into typed rows, sorted by key.
//
// A pass over the files encodes each record under a layout, and surveys the fields that the layout
// has no place for. If it finds any, the survey is turned into decisions (a key, new columns, wider
// types), and the files are read again under the layout that those give.
package stage

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// maxRounds is more than any batch needs: three for the dialect, a few for names, three for a change stream, one for the types, one to widen, one to encode.
const maxRounds = 18

// Stager reads one batch's files.
type Stager struct {
	Table   config.Table
	Found   *catalog.Table
	Dialect merge.Dialect
	Mapping *mapping.Mapping
	// Erased recognises the records that are filtered because their person was erased.
	Erased erasure.Filter
	// Sources are in order of their URLs.
	Sources   []Source
	HasValues HasValues
	// Tables is needed only for a feed with a route or children. Routed names the tables that it has made, and are there.
	Tables Tables
	Routed []string
	// Broken says, by name, why a routed table's records are to be rejected.
	Broken map[string]string
	Stored Stored
	// Inherited holds what Trace has found for each table, by its name.
	Inherited map[string]Inherited
	// ForTrace says that the rows are only for Trace, so they also hold their children's arrays.
	ForTrace bool
	// Reference is the name that a table's orders are spelt against, unless it has one already.
	Reference string
	// BeforePass is called before each pass over the sources, under a context that ends with the pass.
	// The pass reads from the source first to the last, and then those before it.
	BeforePass func(_ context.Context, first int)
	// Disk takes the rows and rejects that a Batch points to. Stage empties it first.
	Disk *scratch.Space
	// Sample, unless zero, is how many of the first Sources a guess is made from. Early may be nil.
	Sample int
	Early  Early
	// Workers, unless nil, read the Sources, and keep the rows and rejects.
	Workers Workers

	// excluded holds, by source, why a file was set aside after it had begun to shape the batch.
	excluded map[int]string
	// foreign says, of each new routed table that has been asked for, whether its name is someone else's.
	foreign map[config.TableName]bool
	routing sync.Mutex
	// dialects is what the passes have found out about the writer of delimited files.
	dialects decode.Dialects
	// streams holds each table's, by its name.
	streams map[string]*stream
	// guess is one that has been read beside the last round, and waits for that round's decisions.
	guess *guess
}

// HasValues says whether a column of the table holds anything but nulls.
type HasValues func(ctx context.Context, column string) (bool, error)

// Stage reads the sources, as often as it takes to settle their layout. After RejectRefused has set a
// file aside, it gives the batch without that file.
func (s *Stager) Stage(ctx context.Context) (*Batch, error) {
	s.dialects.Remembered = s.Found.Memory.Dialect
	for {
		batch, err := s.settle(ctx)
		if err != nil || !batch.WrittenEarly {
			s.dropGuess(ctx)
		}
		if !errors.Is(err, errExcluded) {
			return batch, err
		}
	}
}

func (s *Stager) settle(ctx context.Context) (*Batch, error) {
	decided, shapers := &decisions{tables: map[string]Decisions{}}, map[int]bool{}
	s.streams = map[string]*stream{}
	for rounds := 0; rounds < maxRounds; {
		r, err := s.nextRound(ctx, decided)
		if err != nil {
			return nil, err
		}
		if !r.foundKey() { // which cuts a round short, and each table does at most twice
			rounds++
		}
		if s.dialects.Revise() {
			s.guess = nil
			continue
		}
		if s.excludeSetAside(r.results, shapers) {
			return nil, errExcluded
		}
		rowsLeft := s.excludeSetAside(r.results, r.first.withRows())
		again, err := r.decide(ctx, shapers)
		switch {
		case err != nil:
			return nil, err
		case again:
			continue
		case rowsLeft && r.hasRecords():
			return nil, errExcluded
		}
		return r.batch()
	}
	return nil, fmt.Errorf("the columns that %s needs didn't settle", s.Found.Name)
}

// nextRound gives a finished round under the decisions. It reads the sources, unless a guess has done so.
func (s *Stager) nextRound(ctx context.Context, decided *decisions) (*round, error) {
	if g := s.guess; g != nil && g.holds(decided) {
		s.guess = nil
		return g.adopt(decided), nil
	}
	s.dropGuess(ctx)
	s.Disk.Close()
	r, err := s.newRound(ctx, decided)
	if err != nil {
		return nil, err
	}
	if s.Workers != nil {
		return r, r.runOnWorkers(ctx)
	}
	var g *guess
	if s.Sample > 0 && len(s.excluded) == 0 {
		g = s.newGuess(ctx, decided)
	}
	if g == nil {
		s.planHeadStart(r)
		return r, r.run(ctx)
	}
	s.Sample = 0 // a batch has one guess
	if g.needsSurvey {
		s.guess = g
		return r, g.run(ctx, r)
	}
	if err := g.run(ctx, nil); err != nil || !g.failed.Load() {
		return g.round, err
	}
	return s.nextRound(ctx, decided)
}

func (s *Stager) dropGuess(ctx context.Context) {
	s.guess = nil
	if s.Early != nil {
		s.Early.Undo(ctx)
	}
}
