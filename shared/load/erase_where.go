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
	// near has those, and the hashes that may be someone else's.
	near [][]string
}

// spellings are what a column may hold for a value that a person has typed.
type spellings struct {
	same []string
	// otherCase are hashes in the table of values that differ only in case, where that may make them someone else's.
	otherCase []string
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
		next := criterion{found: f.found, spellings: [][]string{nil}, near: [][]string{nil}}
		for i, column := range columns {
			var values spellings
			if digest := stager.Mapping.Hasher(column.Name); digest != nil {
				values, err = p.hashedSpellings(ctx, f, column.Name, where[i].Value, digest)
			} else {
				values.same, err = plainSpellings(stager, column, where[i].Value)
			}
			if err != nil {
				return nil, err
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
		return nil, warehouse.Misconfigured("%s has no column %s, so nothing was changed: name columns that it has been loaded with "+
			"or, for a value within JSON, the person's key", p.table.Name, strings.Join(names, " and "))
	}
	return all, nil
}

func (c *criterion) add(column erasure.Column, values spellings) {
	c.columns = append(c.columns, column)
	c.spellings, c.near = extended(c.spellings, values.same), extended(c.near, slices.Concat(values.same, values.otherCase))
}

// extended has each list once with each of the values at its end.
func extended(lists [][]string, values []string) (longer [][]string) {
	for _, earlier := range lists {
		for _, value := range values {
			longer = append(longer, append(slices.Clone(earlier), value))
		}
	}
	return longer
}

// beside is for Erasure.Beside. An address or a UUID is taken for a person's wherever it stands, and another id only as the key.
func (p *purge) beside(where []Equality) (names []string) {
	if len(where) > 1 {
		return nil
	}
	for _, f := range p.families {
		key := slices.Concat(f.found.PrimaryKey, catalog.Names(f.key()))
		for _, column := range f.found.Columns {
			form := erasure.ColumnOf(column.Name, column.Type).Form
			mayMention := erasure.IgnoresCase(where[0].Value) && (form == erasure.Text || form == erasure.UUID)
			if (mayMention || slices.Contains(key, column.Name)) && !strings.HasPrefix(column.Name, catalog.OwnPrefix) {
				names = append(names, coltype.Fold(column.Name))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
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

// plainSpellings is for a column without `hash`.
func plainSpellings(stager *stage.Stager, column catalog.Column, value string) ([]string, error) {
	switch column.Type.Kind {
	case coltype.JSON, coltype.JSONB, coltype.Array:
		return nil, warehouse.Misconfigured("%s holds nested values, which `erase` can't look into: look up the person's key, and name that", column.Name)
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
			Tests:    erasure.List{person.Add(erasure.Mark{Columns: folded}, c.near...)}.Filter(),
			Except:   erasure.List{criteria{c}.addTo(person)}.Filter(),
		})
		if err != nil {
			return err
		}
		p.report.OtherCase += found.Rows
	}
	return nil
}
