package stage

import (
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

// dispatcher hands one crew's records to their tables' workers.
type dispatcher struct {
	crew   *crew
	router *router
	find   func(value string) (*destination, error)
	known  nested.NameCache[*destination]

	// The rest is about the current file.
	firsts   map[config.TableName]Place
	mappings map[*pass]*detour
}

// begin gives the function that takes a file's records.
func (d *dispatcher) begin() func(*item) error {
	d.firsts, d.mappings = map[config.TableName]Place{}, map[*pass]*detour{}
	first := d.crew.worker(d.crew.round.first)
	return func(it *item) error {
		if it.Broken != nil || it.Filtered {
			return first.take(it)
		}
		if problem := it.Picks[0].Problem; problem != "" {
			return first.refuse(it, &record.Fault{Column: d.router.feed.Route.By, Reason: problem})
		}
		to, err := d.destination(it.Picks[0].Value)
		if err != nil {
			return err
		}
		if to.pass == nil {
			d.note(to, it)
			first.result.Routing.strand(to.broken)
			return first.refuse(it, &record.Fault{Reason: to.broken})
		}
		return d.send(to, it)
	}
}

func (d *dispatcher) destination(value record.Value) (*destination, error) {
	if value.Kind == record.Nested || value.Kind == record.Bytes {
		value.Text = nil
	}
	if to := d.known[string(value.Text)]; to != nil {
		return to, nil
	}
	text := string(value.Text)
	to, err := d.find(text)
	if err == nil {
		d.known.Put(text, to)
	}
	return to, err
}

func (d *dispatcher) send(to *destination, it *item) error {
	c := d.crew
	mapped := d.mappings[to.pass]
	if mapped == nil {
		mapped = to.pass.reader.newDetour(c.result.File, c.evidence, c.worker(to.pass).takeRouted)
		d.mappings[to.pass] = mapped
	}
	filtered := c.result.Filtered
	err := mapped.send(it)
	if c.result.Filtered == filtered {
		d.note(to, it)
	}
	return err
}

// note keeps what a record shows of the feed's room, and of others' tables.
func (d *dispatcher) note(to *destination, it *item) {
	routing := &d.crew.result.Routing
	if to.overflow {
		routing.Overflow++
	}
	if name := to.foreign.Table; name != "" && !slices.Contains(routing.Foreign, name) {
		routing.Foreign = append(routing.Foreign, name)
	}
	if to.wanted.Table == "" || len(d.firsts) == d.router.candidates() {
		return
	}
	if _, seen := d.firsts[to.wanted]; !seen {
		d.firsts[to.wanted] = Place{File: d.crew.index, Record: it.count}
	}
}

// Routing is what a file shows of its feed's routes, above all of the records that didn't reach their table.
type Routing struct {
	// Overflow counts those for which there was no room, and Foreign names the tables that are someone else's.
	Overflow int64
	Foreign  []string
	// Stranded counts those that were rejected because their table is broken, and Reasons says why.
	Stranded int64
	Reasons  []string
	// Sources has, for each routed table, the first two source tables of its changes.
	Sources map[string][]string
}

func (r *Routing) strand(reason string) {
	r.Stranded++
	if !slices.Contains(r.Reasons, reason) {
		r.Reasons = append(r.Reasons, reason)
	}
}
