package stage

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/order"
	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/value/record"
)

// Share is a worker's part of a round, once it has been read.
type Share struct {
	round *round
	// indexes are those of its files among the batch's.
	indexes []int
}

// othersFile stands for a file of another share, so that each source has the index that it has in the batch.
type othersFile struct{}

var errOthersFile = &record.BadFileError{Reason: "another worker reads it"}

func (othersFile) Open(context.Context) (Origin, error)             { return Origin{}, errOthersFile }
func (othersFile) Read(context.Context, decode.Options, Emit) error { return errOthersFile }

// ReadShare reads the Stager's sources once, as a brief says. indexes gives their places among the batch's.
func (s *Stager) ReadShare(ctx context.Context, brief *Brief, indexes []int, excluded map[int]string) (*Share, error) {
	all := slices.Repeat([]Source{othersFile{}}, brief.Sources)
	for i, index := range indexes {
		all[index] = s.Sources[i]
	}
	s.Sources, s.excluded = all, excluded
	r, err := s.newRound(ctx, s.follow(brief))
	if err != nil {
		return nil, err
	}
	r.first.reader.options.SpareCore = len(indexes) < runtime.GOMAXPROCS(0)
	if err := r.run(ctx); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.passes, func(p *pass) bool { return len(p.reader.layout.table.Children) > 0 }) {
		return nil, ErrChildren
	}
	return &Share{round: r, indexes: indexes}, nil
}

// follow makes the Stager as the one that wrote the brief was.
func (s *Stager) follow(brief *Brief) *decisions {
	s.Found, s.Reference, s.Routed, s.Broken, s.foreign = brief.Found, brief.Reference, brief.Routed, brief.Broken, asSet(brief.Foreign)
	s.dialects.Remembered = s.Found.Memory.Dialect
	s.dialects.Follow(brief.Dialects)
	s.streams = map[string]*stream{}
	for name, stored := range brief.StoredOrders {
		s.streams[name] = &stream{stored: stored, lesson: order.Lesson{Order: brief.Orders[name]}}
	}
	decided := &decisions{tables: brief.Decisions}
	if brief.Chosen != nil {
		decided.routes = asSet(brief.Chosen)
	}
	return decided
}

func asSet(names []config.TableName) map[config.TableName]bool {
	set := map[config.TableName]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// LooksFinal says that the share shows no need for another round. Other shares may.
func (s *Share) LooksFinal() bool {
	return !slices.ContainsFunc(s.round.passes, func(p *pass) bool {
		l := p.reader.layout
		return !p.survey.fits(l) || p.survey.Records > 0 && len(l.columns) == 0
	})
}

// Report is for the Stager that wrote the brief.
func (s *Share) Report() *Report {
	r := s.round
	report := &Report{Results: map[int]*Result{}, Lessons: r.stager.dialects.Lessons()}
	for _, index := range s.indexes {
		if r.results[index] != nil {
			result := *r.results[index]
			result.Rejects = Pile{Count: result.Rejects.Count}
			report.Results[index] = &result
		}
	}
	for _, p := range r.passes {
		report.Passes = append(report.Passes, p.report())
	}
	if r.router == nil {
		return report
	}
	report.Full, report.Foreign = r.router.full, marked(r.stager.foreign)
	for _, name := range slices.SortedFunc(maps.Keys(r.router.tables), byName) {
		if r.router.tables[name].wanted == name {
			report.Admitted = append(report.Admitted, name)
		}
	}
	for name, place := range r.router.firsts {
		report.Firsts = append(report.Firsts, First{name, place})
	}
	return report
}

func (p *pass) report() PassReport {
	report := PassReport{Routed: p.routed, Survey: p.survey, Changes: p.changes, Unkeyed: p.unkeyed, EveryRow: p.everyRow, Deletes: p.deletes}
	if p.number > 0 {
		report.Found = describe(p.reader.layout.found)
	}
	for _, t := range p.tallies {
		report.Tallies = append(report.Tallies, Tally{t.presence, t.rescued, t.lowest, t.highest})
	}
	return report
}

// Rejects gives the piles of the files that aren't set aside, by source. They are wholly on the Stager's disk.
func (s *Share) Rejects() map[int]Pile {
	piles := map[int]Pile{}
	for _, index := range s.indexes {
		if result := s.round.results[index]; result.SetAside == "" && result.Rejects.Count > 0 {
			piles[index] = result.Rejects
		}
	}
	return piles
}
