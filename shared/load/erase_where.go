package load

import (
	"context"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// criteria are a request's values, as each of a feed's tables stores them.
type criteria []criterion

type criterion struct {
	found   *catalog.Table
	columns []erasure.Column
	// spellings each have a value for every column. Only a hashed column makes for more than one.
	spellings [][]string
}

func (all criteria) isIn(e erasure.Erasure) bool {
	return slices.ContainsFunc(all, func(c criterion) bool {
		return slices.ContainsFunc(c.spellings, func(values []string) bool { return e.WasAskedFor(c.columns, values) })
	})
}

func (all criteria) addTo(e erasure.Erasure) erasure.Erasure {
	for _, c := range all {
		e = e.Add(erasure.Mark{Columns: c.columns}, c.spellings...)
	}
	return e
}

// resolve fails unless some table has all the columns. None of its errors quotes a value.
func (p *purge) resolve(ctx context.Context, where []Equality) (all criteria, _ error) {
	where = slices.SortedFunc(slices.Values(where), func(a, b Equality) int { return strings.Compare(coltype.Fold(a.Column), coltype.Fold(b.Column)) })
	for _, f := range p.families {
		columns := f.columnsFor(where)
		if columns == nil {
			continue
		}
		stager, err := p.stagerFor(ctx, f)
		if err != nil {
			return nil, err
		}
		next := criterion{found: f.found, spellings: [][]string{nil}}
		for i, column := range columns {
			values, err := spellings(stager, column, where[i].Value)
			if err != nil {
				return nil, err
			}
			if _, hashes := stager.Mapping.Hashed(column.Name, ""); hashes && erasure.IgnoresCase(where[i].Value) {
				p.report.CaseHidden = true
			}
			next.add(erasure.ColumnOf(column.Name, column.Type), values)
		}
		all, p.report.Columns = append(all, next), catalog.Names(columns)
	}
	if len(all) == 0 {
		var names []string
		for _, e := range where {
			names = append(names, e.Column)
		}
		return nil, warehouse.Misconfigured("%s has no column %s, so nothing was changed: name columns that it has been loaded with", p.table.Name, strings.Join(names, " and "))
	}
	return all, nil
}

func (c *criterion) add(column erasure.Column, values []string) {
	var longer [][]string
	for _, earlier := range c.spellings {
		for _, value := range values {
			longer = append(longer, append(slices.Clone(earlier), value))
		}
	}
	c.columns, c.spellings = append(c.columns, column), longer
}

// columnsFor is nil unless the table has them all, or else the history that it has left behind.
func (f family) columnsFor(where []Equality) (columns []catalog.Column) {
	have := f.found.Columns
	if !f.found.Exists() && f.hasHistory() {
		have = f.found.History.Columns
	}
	for _, e := range where {
		column, ok := catalog.Named(have, e.Column)
		if !ok {
			return nil
		}
		columns = append(columns, column)
	}
	return columns
}

// spellings gives what a column may hold for a value that a person has typed.
func spellings(stager *stage.Stager, column catalog.Column, value string) ([]string, error) {
	if hashed, hashes := stager.Mapping.Hashed(column.Name, value); hashes {
		respelt, _ := stager.Mapping.Hashed(column.Name, erasure.Text.Spell(value))
		// The value itself outlasts a change of the key, and may be a hash that was copied from the table.
		return []string{hashed, respelt, value}, nil
	}
	switch column.Type.Kind {
	case coltype.JSON, coltype.JSONB, coltype.Array:
		return nil, warehouse.Misconfigured("%s holds nested values, which `erase` can't look into: name a plain column, such as the key", column.Name)
	}
	stored, fits, err := stager.AsStored(column.Name, value)
	if err != nil || fits {
		return []string{stored}, err
	}
	// A value that doesn't fit may have been rescued, and its row then wouldn't be found.
	_, rescues := catalog.Find(stager.Found.Columns, catalog.RescuedColumn)
	form := erasure.ColumnOf(column.Name, column.Type).Form
	if !form.Takes(value) || rescues && form == erasure.Text {
		return nil, warehouse.Misconfigured("the value for %s is no %s, so nothing was changed: write it as the table shows it", column.Name, column.SQL)
	}
	return []string{value}, nil
}

// countOtherCase looks for rows that a person may have meant, but that are as likely someone else's.
func (p *purge) countOtherCase(ctx context.Context, all criteria) error {
	for _, c := range all {
		folded, mayDiffer := slices.Clone(c.columns), false
		for i, column := range folded {
			if column.Form == erasure.Text && column.Form.Spell(strings.ToLower(c.spellings[0][i])) != column.Form.Spell(strings.ToUpper(c.spellings[0][i])) {
				folded[i].Form, mayDiffer = erasure.AnyCase, true
			}
		}
		if !mayDiffer {
			continue
		}
		person := erasure.List{}.New()
		found, err := p.loader.Warehouse.Find(ctx, warehouse.Search{
			Relation: c.found.Relation,
			Tests:    erasure.List{person.Add(erasure.Mark{Columns: folded}, c.spellings...)}.Filter(),
			Except:   erasure.List{criteria{c}.addTo(person)}.Filter(),
		})
		if err != nil {
			return err
		}
		p.report.OtherCase += found.Rows
	}
	return nil
}
