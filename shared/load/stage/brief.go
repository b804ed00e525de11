package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A round can be shared among workers. Each is given the Brief and reads some of the files, and their
// Reports add up to what the round would have gathered by itself. All deciding stays with one Stager.

// What makes a batch unfit for workers, though that shows only in its records.
var (
	ErrChildren = errors.New("a table has children")
	ErrOutdated = errors.New("a routed table changed while the workers read")
)

// Workers read a round's files in a Stager's place.
type Workers interface {
	// Read is told, by source, why some files are excluded. It may not keep the brief.
	Read(ctx context.Context, brief *Brief, excluded map[int]string) ([]*Report, error)
}

// Brief is what a round begins with, as plain data. Its maps are by table, unless they say otherwise.
type Brief struct {
	// Sources counts the batch's files.
	Sources   int
	Found     *catalog.Table
	Reference string
	Decisions map[string]Decisions
	// StoredOrders are as they were before the batch, and Orders what rows are spelt against.
	StoredOrders, Orders map[string]catalog.Order
	// Dialects are by file.
	Dialects map[string]record.Dialect

	// The rest is for a route. Routed and Broken are as in Stager.
	Routed []string
	Broken map[string]string
	// Made describes the tables of Routed, so that a change to one makes another brief.
	Made []*catalog.Table
	// Chosen, unless nil, are the only tables that may be new. Foreign ones are someone else's.
	Chosen, Foreign []config.TableName
}

// Report is what a worker's part of a round has gathered, as plain data.
type Report struct {
	// Results are by source, and only count their rejects. A round that finds a key lacks some.
	Results map[int]*Result
	Lessons map[string]decode.Lesson
	// Passes begin with that of the feed's first table.
	Passes []PassReport
	// The rest is as in router.
	Full              bool
	Admitted, Foreign []config.TableName
	Firsts            []First
}

// First is where a new routed table was first asked for.
type First struct {
	Table config.TableName
	Place Place
}

// PassReport is a pass without its rows.
type PassReport struct {
	// Routed is zero for the feed's first table. Found describes any other, as the worker saw it.
	Routed   config.TableName
	Found    string
	Survey   Survey
	Changes  map[int]*Changes
	Unkeyed  map[int]string
	Tallies  []Tally
	EveryRow uint64
	Deletes  bool
}

// Tally is a tally as plain data.
type Tally struct {
	Presence        uint64
	Rescued         int64
	Lowest, Highest []byte
}

// runOnWorkers is run for a Stager that has Workers.
func (r *round) runOnWorkers(ctx context.Context) error {
	s := r.stager
	brief, err := r.brief(ctx)
	if err != nil {
		return err
	}
	reports, err := s.Workers.Read(ctx, brief, s.excluded)
	if err != nil {
		return err
	}
	for number, report := range reports {
		if err := r.absorb(ctx, number, report); err != nil {
			return err
		}
	}
	return r.router.absorb(ctx, reports)
}

func (r *round) brief(ctx context.Context) (*Brief, error) {
	s := r.stager
	b := &Brief{
		Sources: len(s.Sources), Found: s.Found, Reference: s.Reference, Decisions: r.decided.tables, Dialects: s.dialects.Revised(),
		StoredOrders: map[string]catalog.Order{}, Orders: map[string]catalog.Order{},
		Routed: s.Routed, Broken: s.Broken, Foreign: marked(s.foreign),
	}
	for name, stream := range s.streams {
		b.StoredOrders[name], b.Orders[name] = stream.stored, stream.lesson.Order
	}
	if r.decided.routes != nil {
		b.Chosen = marked(r.decided.routes)
	}
	for _, name := range s.Routed {
		if s.Table.Route == nil || s.Broken[name] != "" {
			continue
		}
		table, _ := s.Table.Routed(config.TableName{Schema: s.Table.Name.Schema, Table: name})
		found, _, err := s.Tables.Open(ctx, table)
		if err != nil {
			return nil, blame(table.Name, err)
		}
		b.Made = append(b.Made, found)
	}
	return b, nil
}

// marked lists the names that are true, in order. It is never nil.
func marked(names map[config.TableName]bool) []config.TableName {
	list := slices.AppendSeq([]config.TableName{}, maps.Keys(names))
	slices.SortFunc(list, byName)
	return slices.DeleteFunc(list, func(name config.TableName) bool { return !names[name] })
}

func byName(a, b config.TableName) int { return cmp.Compare(a.Table, b.Table) }

// describe gives equal texts for equal tables.
func describe(table *catalog.Table) string {
	text, _ := json.Marshal(table) // it is plain data
	return string(text)
}

func (r *round) absorb(ctx context.Context, number int, report *Report) error {
	for index, result := range report.Results {
		r.results[index] = result
	}
	r.stager.dialects.Learn(report.Lessons)
	r.first.absorb(number, &report.Passes[0])
	for _, reported := range report.Passes[1:] {
		to, err := r.router.open(ctx, reported.Routed)
		if err != nil {
			return err
		}
		if describe(to.pass.reader.layout.found) != reported.Found {
			return ErrOutdated
		}
		to.pass.absorb(number, &reported)
	}
	return nil
}

func (p *pass) absorb(number int, report *PassReport) {
	p.survey.Merge(&report.Survey)
	maps.Copy(p.changes, report.Changes)
	maps.Copy(p.unkeyed, report.Unkeyed)
	// Workers give their rows the same hashes. An odd factor sets each one's sums apart, and keeps equal ones equal.
	factor := mix(uint64(number)+1) | 1
	for i, t := range report.Tallies {
		p.tallies[i].add(tally{presence: t.Presence * factor, rescued: t.Rescued, lowest: t.Lowest, highest: t.Highest})
	}
	p.everyRow, p.deletes = p.everyRow+report.EveryRow*factor, p.deletes || report.Deletes
}

// absorb finds out whether the workers have together made more tables than there is room for.
func (r *router) absorb(ctx context.Context, reports []*Report) error {
	if r == nil {
		return nil
	}
	admitted := map[config.TableName]bool{}
	for _, report := range reports {
		r.full = r.full || report.Full
		firsts := map[config.TableName]Place{}
		for _, first := range report.Firsts {
			firsts[first.Table] = first.Place
		}
		r.addFirsts(firsts)
		for _, name := range slices.Concat(report.Admitted, report.Foreign) {
			foreign, err := r.isForeign(ctx, name)
			if err != nil {
				return err
			}
			if foreign != slices.Contains(report.Foreign, name) {
				return ErrOutdated
			}
			admitted[name] = !foreign
		}
	}
	r.full = r.full || len(marked(admitted)) > r.room
	return nil
}
