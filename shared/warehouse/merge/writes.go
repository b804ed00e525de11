package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Source is staged rows with, for each key, at most one delete and one other record.
type Source struct {
	From string // a table, or a subquery in parentheses
	// Arrival is the column that orders new rows.
	Arrival string
	// Size counts the rows.
	Size int64
	// Spare, unless empty, names a temporary table that the writes may create on PostgreSQL.
	Spare string
	// Combined says that they are winners, and AllNew that the table has none of their keys.
	Combined, AllNew bool
}

// Writes applies a source. Each statement passes over the records that are stale. A delete comes
// before its key's other record, unless it is soft: then it flags what that record left.
func (p *Plan) Writes(source Source, lastNumber int64) []Step {
	var writes, deletes []Step
	if p.updates() && !source.AllNew {
		writes = append(writes, single(Update, p.update(source)))
	}
	writes = append(writes, single(Insert, p.insert(source, lastNumber)))
	if p.Deletes {
		deletes = []Step{single(Remember, p.remember(source.From, p.noNewerRow(), p.noNewerDelete())), single(Delete, p.delete(source.From))}
	}
	if p.Table.SoftDelete != "" {
		return append(writes, deletes...)
	}
	return append(deletes, writes...)
}

func (p *Plan) remember(from string, conditions ...string) string {
	return fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM %s _s%s",
		p.Deleted(), catalog.List("", p.identifying()), catalog.List("_s", p.identifying()), from,
		Where(append([]string{catalog.Of("_s", DeleteColumn)}, conditions...)...))
}

func (p *Plan) delete(from string) string {
	isDelete := catalog.Of("_s", DeleteColumn)
	if p.Table.SoftDelete == "" { // Redshift allows no alias for the target
		return fmt.Sprintf("DELETE FROM %s\nUSING %s _s%s", p.Target(), from, Where(p.matches(p.Target()), isDelete, p.yields(p.Target())))
	}
	return p.flag(from, isDelete, p.yields("_t"))
}

// flag applies soft deletes.
func (p *Plan) flag(from string, conditions ...string) string {
	assignments := []assignment{{p.Table.SoftDelete, "TRUE"}}
	for _, name := range p.identifying()[len(p.Table.Key):] {
		assignments = append(assignments, assignment{name, catalog.Of("_s", name)})
	}
	return p.set(assignments, from, conditions...)
}

// assignment is a column, and the SQL of its new value.
type assignment struct{ column, value string }

// assignments are what a record sets in its key's row.
func (p *Plan) assignments() (assignments []assignment) {
	for _, column := range p.Carried {
		// Where equal keys may be spelt differently, the newest spelling is kept.
		if column.Identity == catalog.Always || column.ByteEqual && slices.Contains(p.Table.Key, column.Name) {
			continue
		}
		assignments = append(assignments, assignment{column.Name, p.patched(column)})
	}
	if p.Table.SoftDelete != "" {
		assignments = append(assignments, assignment{p.Table.SoftDelete, "FALSE"})
	}
	return assignments
}

// updates says whether a record can change a row that is there.
func (p *Plan) updates() bool {
	return p.Keyed() && p.Table.Mode != config.Insert && len(p.assignments()) > 0
}

// update passes over combined patches if the row has come to outrank any of them since they were picked.
func (p *Plan) update(source Source) string {
	version := p.Table.Version
	if oldest := p.oldestVersion(); source.Combined && len(oldest) > 0 {
		version = catalog.Names(oldest)
	}
	return p.set(p.assignments(), source.From, p.NotDelete("_s"), not(p.outranksVersion("_t", version)))
}

func (p *Plan) set(assignments []assignment, from string, conditions ...string) string {
	assignments = slices.Concat(assignments, p.watermarks())
	list := make([]string, len(assignments))
	for i, set := range assignments {
		list[i] = catalog.Quote(set.column) + " = " + set.value
	}
	return fmt.Sprintf("UPDATE %s AS _t\nSET %s\nFROM %s _s%s",
		p.Target(), strings.Join(list, ",\n  "), from, Where(append([]string{p.matches("_t")}, conditions...)...))
}

func (p *Plan) insert(source Source, lastNumber int64) string {
	names, values := p.CarriedNames(), []string{}
	for _, column := range p.Carried {
		values = append(values, p.valueOr(column, column.Default))
	}
	if p.Table.SoftDelete != "" {
		names, values = append(names, p.Table.SoftDelete), append(values, "FALSE")
	}
	if p.Table.RowNumber != "" {
		number := fmt.Sprintf("%d + ROW_NUMBER() OVER (ORDER BY %s)", lastNumber, catalog.Of("_s", cmp.Or(source.Arrival, SeqColumn)))
		names, values = append(names, p.Table.RowNumber), append(values, number)
	}
	for _, set := range p.watermarks() {
		names, values = append(names, set.column), append(values, set.value)
	}
	overriding := ""
	if p.CarriesIdentity() {
		overriding = " OVERRIDING SYSTEM VALUE"
	}
	return fmt.Sprintf("INSERT INTO %s (%s)%s\nSELECT %s\nFROM %s", p.Target(), catalog.List("", names), overriding, strings.Join(values, ", "), p.NewRows(source.From))
}

// NewRows is what follows FROM to give, as _s, the records of a source that are to be inserted.
func (p *Plan) NewRows(from string) string {
	if !p.Keyed() {
		return from + " _s"
	}
	return from + " _s" + Where(p.NotDelete("_s"), p.noRow(), p.noNewerDelete())
}

// CarriesIdentity says whether the records bring ids for a column that refuses them by default.
func (p *Plan) CarriesIdentity() bool {
	return slices.ContainsFunc(p.Carried, func(c Carried) bool { return c.Identity == catalog.Always })
}

// InsertsAsStaged says whether a new row is just its staged values and the watermark, so that COPY could insert it.
func (p *Plan) InsertsAsStaged() bool {
	return p.Table.RowNumber == "" && p.Table.SoftDelete == "" && !slices.ContainsFunc(p.Carried, func(c Carried) bool {
		return c.Cast != "" || c.Group != Everywhere && (c.Default != "" || c.Identity != catalog.NoIdentity)
	})
}

// valueOr is a staged value or, where the record lacks it, another. An absent value is staged as NULL.
func (p *Plan) valueOr(column Carried, other string) string {
	value := catalog.Of("_s", column.Name)
	if column.Group == Everywhere || other == "" {
		return value
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", p.Has("_s", column.Group), value, other)
}
