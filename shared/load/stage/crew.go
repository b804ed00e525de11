package stage

import (
	"cmp"
	"context"
	"errors"

	"github.com/penstock/penstock/shared/load/spool"
	"github.com/penstock/penstock/shared/read/envelope"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/value/record"
)

// crew is one goroutine's part in a round. It reads one file at a time, and has a worker for each table.
type crew struct {
	round   *round
	id      int
	writer  *spool.Writer
	workers map[*pass]*worker
	// dispatcher is nil unless the feed has a route.
	dispatcher *dispatcher
	// inlet takes the writer's place where the rows are written early.
	inlet *spool.Inlet
	// follower is nil unless a guess shares the reading.
	follower *follower

	// The rest is about the current file.
	index    int
	result   *Result
	evidence mapping.Evidence
	// begun are the workers that it has reached.
	begun []*worker
}

// newCrew returns a crew that holds about budget bytes of rows.
func (r *round) newCrew(ctx context.Context, id, budget int) *crew {
	c := &crew{round: r, id: id, writer: spool.NewWriter(r.stager.Disk, budget), workers: map[*pass]*worker{}}
	if r.router != nil {
		c.dispatcher = &dispatcher{crew: c, router: r.router, find: func(value string) (*destination, error) { return r.router.find(ctx, value) }}
	}
	if early := r.early(); early != nil {
		c.inlet = early.pipe.NewInlet(budget / 4)
	}
	if g := r.guess; g != nil && !r.isGuess() {
		c.follower = &follower{guess: g, crew: g.round.newCrew(ctx, id, budget)}
	}
	return c
}

func (c *crew) finish() error {
	if c.round.waves() != nil { // or every wave's last rows would stay in memory
		if err := c.writer.Spill(); err != nil {
			return err
		}
	}
	for _, w := range c.workers {
		w.finish()
	}
	if f := c.follower; f != nil {
		f.failIf(f.crew.finish())
	}
	return nil
}

// worker gives a pass's worker, ready for the current file.
func (c *crew) worker(p *pass) *worker {
	w := c.workers[p]
	if w == nil {
		w = newWorker(p, c.id, c.writer)
		w.guessed, w.early, w.inlet = c.round.isGuess(), c.round.early(), c.inlet
		w.inWaves = c.round.waves() != nil
		c.workers[p] = w
		for _, child := range p.children {
			w.splitters = append(w.splitters, &splitter{array: child.array, parent: w.encoder})
		}
	}
	if w.result != c.result {
		w.beginFile(c.index, c.result)
		c.begun = append(c.begun, w)
		for i, s := range w.splitters {
			s.beginFile(c.worker(p.children[i]))
		}
	}
	return w
}

func (c *crew) readFile(ctx context.Context, index int) error {
	source, f := c.round.stager.Sources[index], c.follower
	origin, err := source.Open(ctx)
	c.beginFile(index, origin)
	if f != nil {
		f.crew.beginFile(index, origin)
	}
	if err == nil {
		emit := c.emitter()
		if f != nil {
			emit = f.beside(emit)
		}
		err = source.Read(ctx, c.round.first.reader.optionsFor(origin), emit)
	}
	if f != nil && !f.guess.failed.Load() {
		f.failIf(f.crew.endFile(err))
	}
	return c.endFile(err)
}

func (c *crew) beginFile(index int, origin Origin) {
	c.index, c.result, c.evidence, c.begun = index, &Result{File: origin}, mapping.Evidence{}, c.begun[:0]
	c.round.results[index] = c.result
	if c.inlet != nil {
		c.inlet.Begin(index)
	}
}

// refusal says why the table's envelope can't have the current file, if so.
func (c *crew) refusal() string {
	return envelope.Refusal(c.round.stager.Table.Envelope, c.result.File.URL)
}

// emitter gives the function that takes the current file's records from its source.
func (c *crew) emitter() Emit {
	first := c.round.first.reader
	if reason := cmp.Or(c.round.stager.excluded[c.index], c.refusal()); reason != "" {
		return first.newFlow(c.result.File, nil, takeNone(reason))
	}
	return first.newFlow(c.result.File, c.evidence, c.taker())
}

// endFile takes the error that the reading ended with.
func (c *crew) endFile(err error) error {
	s, first, result := c.round.stager, c.round.first, c.result
	if bad, ok := errors.AsType[*record.BadFileError](err); ok {
		result.SetAside = cmp.Or(c.refusal(), bad.Reason)
	} else if err != nil {
		return err
	} else {
		result.SetAside = cmp.Or(result.overLimit(s.Table.MaxRejects, true), c.worker(first).changes.shift.verdict(first.reader.layout, result))
	}
	if c.inlet != nil {
		if result.SetAside != "" && result.Read > 0 {
			return ErrMisguessed
		}
		if err := c.inlet.End(); err != nil {
			return err
		}
	}
	if err := result.Rejects.Flush(s.Disk); err != nil || result.SetAside != "" {
		return err
	}
	result.Evidence = c.evidence
	for _, w := range c.begun {
		w.endFile()
	}
	if c.dispatcher != nil {
		c.round.router.addFirsts(c.dispatcher.firsts)
	}
	return nil
}

// taker gives the function that takes the current file's records.
func (c *crew) taker() func(*item) error {
	if c.dispatcher != nil {
		return c.dispatcher.begin()
	}
	w := c.worker(c.round.first)
	if w.layout.comparesSources() {
		c.result.Shapes = SourceShapes{}
		return w.takeChange
	}
	return w.take
}
