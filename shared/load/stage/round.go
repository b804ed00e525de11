package stage

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/shared/config"
)

// sortBudget is the memory that all crews together sort rows in.
const sortBudget = 48 << 20

// errKeyFound ends a round whose rows would have to be sorted by a key that has only now been seen.
var errKeyFound = errors.New("the key is known now")

// round is one reading of all the sources, on all cores. It makes a pass for each table that their records reach.
type round struct {
	stager  *Stager
	decided *decisions
	results []*Result
	// first is the pass of the table that the feed is named after. It is among the passes.
	first  *pass
	passes []*pass
	// router is nil unless the feed has a route.
	router *router
	// guess is nil unless the round is a guess's own, or is read beside one.
	guess *guess
	// readsFirst is the source to begin with. Unless it is zero, those from there on may get a headStart.
	readsFirst int
	headStart  *HeadStart
}

// decisions are what the rounds so far have settled.
type decisions struct {
	// tables holds each table's, by its name.
	tables map[string]Decisions
	// routes, unless nil, are the only new routed tables that there is room for.
	routes map[config.TableName]bool
}

func (s *Stager) newRound(ctx context.Context, decided *decisions) (*round, error) {
	r := &round{stager: s, decided: decided, results: make([]*Result, len(s.Sources))}
	l, err := newLayout(s.Table, s.Found, s.Dialect, r.decisionsFor(s.Found))
	if err != nil {
		return nil, err
	}
	r.first = r.addPass(s.newReader(l))
	if s.Table.Route != nil {
		r.router = newRouter(r)
		return r, r.router.openReplaced(ctx)
	}
	return r, r.addChildren(ctx, r.first)
}

func (r *round) addPass(table *reader) *pass {
	p := &pass{
		reader: table, number: len(r.passes), results: r.results, unkeyed: map[int]string{}, changes: map[int]*Changes{},
		survey: Survey{Fields: findings{}, KeyFiles: map[int]bool{}}, tallies: make([]tally, len(table.layout.columns)+len(table.layout.objects)),
	}
	r.passes = append(r.passes, p)
	return p
}

func (r *round) run(ctx context.Context) error {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	r.stager.BeforePass(reading, r.readsFirst)
	if err := r.readAll(ctx, runtime.GOMAXPROCS(0)); !errors.Is(err, errKeyFound) {
		return err
	}
	return nil
}

func (r *round) readAll(ctx context.Context, cores int) error {
	if waves := r.guess.inWaves(); waves != nil {
		return waves.read(ctx, r, cores)
	}
	if err := r.readFiles(ctx, r.readsFirst, len(r.results), cores); err != nil || r.readsFirst == 0 {
		return err
	}
	return r.readWithHeadStart(ctx, cores)
}

// readFiles reads a range of the sources, with a crew for each core.
func (r *round) readFiles(ctx context.Context, from, to, cores int) error {
	group, reading := errgroup.WithContext(ctx)
	crews := min(cores, to-from)
	var taken atomic.Int64
	next := func() int { return from + int(taken.Add(1)) - 1 }
	for id := range crews {
		group.Go(func() error {
			// A question to the warehouse outlives the reading: cutting it short would cost the connection.
			c := r.newCrew(ctx, from+id, sortBudget/max(crews, 2))
			for index := next(); index < to; index = next() {
				release := r.guess.inWaves().takeCore()
				err := c.readFile(reading, index)
				release()
				if err != nil {
					r.failGuess()
					return err
				}
			}
			return c.finish()
		})
	}
	return group.Wait()
}

func (r *round) failGuess() {
	if r.guess != nil {
		r.guess.fail()
	}
}

func (r *round) isGuess() bool { return r.guess != nil && r.guess.round == r }

// early is nil unless the round's rows go straight to the warehouse.
func (r *round) early() *earlyRows {
	if !r.isGuess() {
		return nil
	}
	return r.guess.early
}

// waves is nil unless the round's rows go to the warehouse in waves.
func (r *round) waves() *waves {
	if !r.isGuess() {
		return nil
	}
	return r.guess.waves
}

func (r *round) foundKey() bool {
	return slices.ContainsFunc(r.passes, func(p *pass) bool { return p.survey.foundKey() })
}

func (r *round) hasRecords() bool {
	return slices.ContainsFunc(r.passes, func(p *pass) bool { return p.survey.Records > 0 })
}

// decide adds to each table's decisions what the round calls for, and says whether that takes another.
// The tables go in step: a record that is held back for one's key or names is surveyed for none.
func (r *round) decide(ctx context.Context, shapers map[int]bool) (again bool, _ error) {
	foundKey := r.foundKey()
	if !foundKey && r.router.ranOutOfRoom() {
		r.first.addShapers(shapers)
		return true, r.router.choose(ctx)
	}
	if !foundKey && r.settleNames(shapers) {
		return true, nil
	}
	for _, p := range r.passes {
		l := p.reader.layout
		switch {
		case foundKey != p.survey.foundKey():
			continue
		case !foundKey && l.keyless != nil && p.survey.Records > 0:
			return false, blame(p.routed, l.keyless)
		case p.survey.fits(l):
			continue
		}
		p.addShapers(shapers)
		decided, err := l.decide(ctx, &p.survey, r.hasValues(p))
		if err != nil {
			return false, blame(p.routed, err)
		}
		r.decided.tables[p.name()], again = decided, true
	}
	if again {
		return true, nil
	}
	return r.reviseStreams(ctx)
}

// settleNames says whether any field now goes to another column.
func (r *round) settleNames(shapers map[int]bool) (moved bool) {
	for _, p := range r.passes {
		l := p.reader.layout
		if l.names.settle(p.survey.Claims) {
			p.addShapers(shapers)
			moved = true
		}
		l.decided.Owned = l.names.owned
		r.decided.tables[p.name()] = l.decided
	}
	return moved
}
