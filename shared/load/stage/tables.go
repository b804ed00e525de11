package stage

import (
	"context"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Tables tells a Stager of a feed's routed and child tables, as its records reach them. No two calls overlap.
type Tables interface {
	// Open describes a table, and compiles its settings. It answers alike each time.
	Open(ctx context.Context, table config.Table) (*catalog.Table, *mapping.Mapping, error)
	// IsTaken says whether the warehouse has anything by a table's name, or by that of its history or a child.
	IsTaken(ctx context.Context, table config.Table) (bool, error)
	HasValues(ctx context.Context, table config.TableName, column string) (bool, error)
}

// blame marks an error as being about one routed table.
func blame(table config.TableName, err error) error {
	if err == nil || table.Table == "" {
		return err
	}
	return &warehouse.TargetError{Table: table, Err: err}
}

// openTable gives the reader of one of the feed's other tables.
func (s *Stager) openTable(ctx context.Context, table config.Table, decided func(*catalog.Table) Decisions) (*reader, error) {
	found, compiled, err := s.Tables.Open(ctx, table)
	if err != nil {
		return nil, err
	}
	l, err := newLayout(table, found, s.Dialect, decided(found))
	if err != nil {
		return nil, err
	}
	r := s.newReader(l)
	r.mapping = compiled
	return r, nil
}

func (r *round) decisionsFor(found *catalog.Table) Decisions {
	return r.decided.tables[found.Name.String()]
}

// addRouted adds the passes of a routed table and its children.
func (r *round) addRouted(ctx context.Context, table config.Table) (*pass, error) {
	opened, err := r.stager.openTable(ctx, table, r.decisionsFor)
	if err != nil {
		return nil, err
	}
	p := r.addPass(opened)
	p.routed, opened.label = table.Name, table.Name.Table
	return p, r.addChildren(ctx, p)
}

// detour takes one file's records through a routed table's own mapping.
type detour struct {
	emit    record.Emit
	current item
}

func (r *reader) newDetour(file Origin, evidence mapping.Evidence, take func(*item) error) *detour {
	d := &detour{}
	d.emit = r.mapFile(file, evidence, func(mapped *record.Record) error {
		d.current.Record = mapped
		return take(&d.current)
	})
	return d
}

func (d *detour) send(it *item) error {
	d.current = *it
	return d.emit(it.Record)
}

func (r *round) hasValues(p *pass) HasValues {
	if p == r.first {
		return r.stager.HasValues
	}
	return func(ctx context.Context, column string) (bool, error) {
		return r.stager.Tables.HasValues(ctx, p.reader.layout.found.Name, column)
	}
}
