package stage

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/penstock/penstock/shared/config"
)

// router says, for one round, which table each value of a feed's route stands for.
//
// New values get tables as the crews meet them, so that this takes no round of its own. If room runs
// out, which values had them was chance: the round is then repeated, with those that come first in the files.
type router struct {
	round *round
	feed  config.Table
	// room is how many new tables the batch may make.
	room int
	// chosen, unless nil, holds the only names that may be new.
	chosen map[config.TableName]bool

	// mu guards the rest, the round's passes, and what the stager knows of tables. A guess's router has the same.
	mu       *sync.Mutex
	tables   map[config.TableName]*destination
	admitted int
	full     bool
	// firsts holds where the earliest new names were first seen.
	firsts map[config.TableName]Place
}

// destination is where the records with some value go.
type destination struct {
	// pass is nil for a table that is broken, and broken then says why.
	pass   *pass
	broken string
	// wanted is the new table that the value asks for, whether or not there was room.
	wanted config.TableName
	// foreign is the table of someone else's that the value would have picked.
	foreign config.TableName
	// overflow says that there was no room.
	overflow bool
}

func newRouter(r *round) *router {
	s := r.stager
	counted := 0
	for _, table := range s.Routed {
		if _, named := s.Table.Routed(config.TableName{Schema: s.Table.Name.Schema, Table: table}); !named {
			counted++
		}
	}
	return &router{
		round: r, feed: s.Table, room: max(s.Table.Route.Max-counted, 0), chosen: r.decided.routes, mu: &s.routing,
		tables: map[config.TableName]*destination{}, firsts: map[config.TableName]Place{},
	}
}

// openReplaced opens the tables that a replacing batch empties, whether or not it has records for them.
func (r *router) openReplaced(ctx context.Context) error {
	if r.feed.Mode != config.Replace {
		return nil
	}
	for _, table := range r.round.stager.Routed {
		if name := (config.TableName{Schema: r.feed.Name.Schema, Table: table}); !r.feed.Reserves(name) {
			if _, err := r.open(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// isRoutedTarget says whether a pass is for a routed table that the batch writes.
func (p *pass) isRoutedTarget() bool {
	l := p.reader.layout
	return p.array == nil && (p.survey.Records > 0 || l.table.Mode == config.Replace && l.found.Exists())
}

// made says whether the feed has made a table, though it may have been dropped since.
func (r *router) made(name config.TableName) bool {
	return slices.Contains(r.round.stager.Found.Memory.Routed, name.Table)
}

// nameFor gives a closing underscore to a name that another routed table may need for its history or a child.
func (r *router) nameFor(value string) config.TableName {
	if !config.IsRoute(value) {
		value = r.feed.Route.Else
	}
	name := r.feed.RoutedName(value)
	if _, named := r.feed.Routed(name); !named && !r.made(name) && r.feed.IsBesideRouted(name) {
		return r.feed.RoutedName(value + "_")
	}
	return name
}

func (r *router) find(ctx context.Context, value string) (*destination, error) {
	name := r.nameFor(value)
	r.mu.Lock()
	defer r.mu.Unlock()
	if d := r.tables[name]; d != nil {
		return d, nil
	}
	if _, named := r.feed.Routed(name); named || slices.Contains(r.round.stager.Routed, name.Table) && !r.feed.Reserves(name) {
		return r.open(ctx, name)
	}
	if r.admitted == r.room || r.chosen != nil && !r.chosen[name] && !r.round.stager.foreign[name] {
		r.full = true
		return r.divert(ctx, destination{wanted: name, overflow: true})
	}
	if foreign, err := r.isForeign(ctx, name); err != nil {
		return nil, err
	} else if foreign {
		r.tables[name], err = r.divert(ctx, destination{foreign: name})
		return r.tables[name], err
	}
	d, err := r.open(ctx, name)
	if err == nil {
		d.wanted = name
		r.admitted++
	}
	return d, err
}

// isForeign says whether a new table's name, or that of one beside it, is someone else's.
func (r *router) isForeign(ctx context.Context, name config.TableName) (foreign bool, err error) {
	s := r.round.stager
	if known, asked := s.foreign[name]; asked {
		return known, nil
	}
	foreign = r.feed.Reserves(name)
	if !foreign && !r.made(name) {
		table, _ := r.feed.Routed(name)
		foreign, err = s.Tables.IsTaken(ctx, table)
		if err != nil {
			return false, err
		}
	}
	if s.foreign == nil {
		s.foreign = map[config.TableName]bool{}
	}
	s.foreign[name] = foreign
	return foreign, nil
}

// divert sends a value's records to the table for all else. Changes are rejected instead, as there
// they would overwrite the rows of other source tables that have the same keys.
func (r *router) divert(ctx context.Context, d destination) (*destination, error) {
	if r.feed.SourceRoute() != "" {
		reason := "`route` has reached its `max`, so a further table's changes have nowhere to go"
		if d.foreign.Table != "" {
			reason = fmt.Sprintf("%s can't take its changes, as this rule didn't make it and it has no entry under `tables`", d.foreign)
		}
		return &destination{broken: reason, wanted: d.wanted}, nil
	}
	other, err := r.open(ctx, r.feed.RoutedName(r.feed.Route.Else))
	if err != nil {
		return nil, err
	}
	d.pass, d.broken = other.pass, other.broken
	return &d, nil
}

func (r *router) open(ctx context.Context, name config.TableName) (_ *destination, err error) {
	if d := r.tables[name]; d != nil {
		return d, nil
	}
	d := &destination{broken: r.round.stager.Broken[name.Table]}
	if d.broken == "" {
		table, _ := r.feed.Routed(name)
		if d.pass, err = r.round.addRouted(ctx, table); err != nil {
			return nil, blame(name, err)
		}
	}
	r.tables[name] = d
	return d, nil
}

// addFirsts takes in the new names of a file that isn't set aside. It keeps enough of them to fill the room,
// though some prove to be foreign.
func (r *router) addFirsts(firsts map[config.TableName]Place) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, place := range firsts {
		if known, ok := r.firsts[name]; !ok || place.compare(known) < 0 {
			r.firsts[name] = place
		}
	}
	if len(r.firsts) > 2*r.candidates() {
		for _, name := range r.earliest()[r.candidates():] {
			delete(r.firsts, name)
		}
	}
}

func (r *router) candidates() int { return 2 * r.room }

func (r *router) earliest() []config.TableName {
	return slices.SortedFunc(maps.Keys(r.firsts), func(a, b config.TableName) int { return r.firsts[a].compare(r.firsts[b]) })
}

// ranOutOfRoom says that chance has picked among the new values. It is false of a feed without a router.
func (r *router) ranOutOfRoom() bool { return r != nil && r.full && r.chosen == nil && r.room > 0 }

// choose gives the room to the values that came first, and has the next round start from nothing else.
func (r *router) choose(ctx context.Context) error {
	chosen := map[config.TableName]bool{}
	for _, name := range r.earliest() {
		if len(chosen) == r.room {
			break
		}
		if foreign, err := r.isForeign(ctx, name); err != nil {
			return err
		} else if !foreign {
			chosen[name] = true
		}
	}
	*r.round.decided = decisions{tables: map[string]Decisions{}, routes: chosen}
	return nil
}
