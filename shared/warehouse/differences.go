package warehouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// namedRows is how many rows of each kind are named, and namingColumns by how many columns if there is no key.
const (
	namedRows     = 20
	namingColumns = 4
)

// Rows counts some rows, and names the first few.
type Rows struct {
	Count int64    `json:"count"`
	Names []string `json:"names,omitempty"`
}

// Differences are how a live table departs from its shadow. Without a key, a changed row is one missing and one extra.
type Differences struct {
	Missing   Rows `json:"missing"`
	Extra     Rows `json:"extra"`
	Differing Rows `json:"differing"`
	// MissingColumns are those that the files fill, and the table lacks.
	MissingColumns []string `json:"missing_columns,omitempty"`
}

// Any says whether there are some.
func (d Differences) Any() bool {
	return d.Missing.Count+d.Extra.Count+d.Differing.Count > 0 || len(d.MissingColumns) > 0
}

func (p *Pair) counts(ctx context.Context, query string) (counts []int64, _ error) {
	rows, err := p.warehouse.Session.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	for _, text := range rows[0] {
		counts = append(counts, session.Number(text))
	}
	return counts, nil
}

// selection is some rows of a join: what follows FROM, and the alias and columns that name them.
type selection struct {
	from, where string
	table       catalog.Relation
	alias       string
	naming      []string
	// suspects are columns that are named too, in the rows that meet their conditions.
	suspects, conditions []string
}

// name lists the first rows of a selection, if it has any.
func (p *Pair) name(ctx context.Context, count int64, s selection) (Rows, error) {
	named := Rows{Count: count}
	if count == 0 || len(s.naming) == 0 {
		return named, nil
	}
	var values, order []string
	for i, name := range s.naming {
		column, _ := catalog.Find(s.table.Columns, name)
		values, order = append(values, p.warehouse.Driver.AsText(column, catalog.Of(s.alias, name))), append(order, fmt.Sprint(i+1))
	}
	for _, condition := range s.conditions {
		values = append(values, "CASE WHEN "+condition+" THEN 1 ELSE 0 END")
	}
	rows, err := p.warehouse.Session.Query(ctx, fmt.Sprintf("SELECT %s\nFROM %s\nWHERE %s\nORDER BY %s LIMIT %d",
		strings.Join(values, ", "), s.from, s.where, strings.Join(order, ", "), namedRows))
	for _, row := range rows {
		var terms, columns []string
		for i, name := range s.naming {
			terms = append(terms, fmt.Sprintf("%s=%.80s", name, row[i]))
		}
		for i, flag := range row[len(s.naming):] {
			if flag == "1" {
				columns = append(columns, s.suspects[i])
			}
		}
		text := strings.Join(terms, " ")
		if len(columns) > 0 {
			text += " (" + strings.Join(columns, ", ") + ")"
		}
		named.Names = append(named.Names, text)
	}
	return named, err
}

// surplus selects the rows of a table without a key whose line of a tally meets a condition.
func (p *Pair) surplus(table catalog.Relation, names []string, tally, condition string) selection {
	return selection{
		from: catalog.Qualified(table.Name) + " _x", table: table, alias: "_x", naming: names[:min(len(names), namingColumns)],
		where: fmt.Sprintf("%s IN (SELECT _hash FROM %s _d WHERE %s)", p.hash(table, "_x", names), tally, condition),
	}
}

// Compare names the differences. With partial set, the shadow lacks some files, so only rows of equal
// version can differ, and only where the shadow has a value.
func (p *Pair) Compare(ctx context.Context, partial bool) (d Differences, err error) {
	if !p.Live.Exists() {
		counts, err := p.counts(ctx, "SELECT COUNT(*) FROM "+p.shadow())
		if err == nil {
			d.Missing.Count = counts[0]
		}
		return d, err
	}
	if d.MissingColumns, err = p.missingColumns(ctx); err != nil {
		return d, err
	}
	query, selections := p.comparing(partial)
	counts, err := p.counts(ctx, query)
	for i, rows := range []*Rows{&d.Missing, &d.Extra, &d.Differing}[:len(selections)] {
		if err == nil {
			*rows, err = p.name(ctx, counts[i], selections[i])
		}
	}
	return d, err
}

func (p *Pair) missingColumns(ctx context.Context) (names []string, _ error) {
	for _, column := range p.Shadow.Columns {
		if _, ok := catalog.Find(p.Live.Columns, column.Name); ok || p.roles[column.Name] != fromFiles {
			continue
		}
		filled, err := p.warehouse.HasValues(ctx, p.Shadow.Name, column.Name)
		if err != nil {
			return nil, err
		}
		if filled {
			names = append(names, column.Name)
		}
	}
	return names, nil
}

// comparing gives a query that counts the missing, the extra and any differing rows, and a selection of each.
func (p *Pair) comparing(partial bool) (query string, _ []selection) {
	if len(p.key) == 0 {
		names := p.columns(fromFiles)
		tally := p.tally(names, "", p.Live, p.Shadow)
		return "SELECT SUM(GREATEST(_n1 - _n0, 0)), SUM(GREATEST(_n0 - _n1, 0)) FROM " + tally + " _d",
			[]selection{p.surplus(p.Shadow, names, tally, "_n1 > _n0"), p.surplus(p.Live, names, tally, "_n0 > _n1")}
	}
	join := p.fullJoin()
	differing := selection{from: join, table: p.Live, alias: "_l", naming: p.key, suspects: p.columns(fromFiles, defaulted)}
	for _, name := range differing.suspects {
		condition := "NOT " + p.same(name, p.Shadow, "_s")
		if partial {
			condition += " AND " + catalog.Of("_s", name) + " IS NOT NULL"
		}
		differing.conditions = append(differing.conditions, condition)
	}
	differing.where = p.inBoth() + " AND (" + strings.Join(differing.conditions, "\n  OR ") + ")"
	if partial {
		differing.where += " AND " + p.sameVersion()
	}
	missing := selection{from: join, where: p.absent("_l"), table: p.Shadow, alias: "_s", naming: p.key}
	extra := selection{from: join, where: p.absent("_s"), table: p.Live, alias: "_l", naming: p.key}
	return fmt.Sprintf("SELECT %s, %s, %s\nFROM %s", countWhere(missing.where), countWhere(extra.where), countWhere(differing.where), join),
		[]selection{missing, extra, differing}
}

func (p *Pair) fullJoin() string {
	return fmt.Sprintf("%s _l FULL JOIN %s _s ON %s", p.live(), p.shadow(), p.matches(p.Shadow, "_s"))
}

func (p *Pair) inBoth() string { return "NOT " + p.absent("_l") + " AND NOT " + p.absent("_s") }

// sameVersion says that _l and _s are from one record, where that can be told.
func (p *Pair) sameVersion() string {
	version := p.Owner.exactly(p.Owner.Settings.Version)
	if len(version) == 0 {
		version = p.columns(ranking)
	}
	if len(version) == 0 || p.Owner.Settings.Mode == config.Insert {
		return "FALSE"
	}
	return p.allSame(version)
}

// SpareUnfilled stops comparing the user's columns that no file fills, and names those that hold anything.
// A table's history shares the result, so the table comes first.
func (p *Pair) SpareUnfilled(ctx context.Context) (names []string, _ error) {
	for _, name := range p.columns(fromFiles) {
		column, _ := catalog.Find(p.Live.Columns, name)
		if p.isHistory || column.Origin != catalog.Declared || slices.Contains(p.key, name) {
			continue
		}
		filled, err := p.warehouse.HasValues(ctx, p.Shadow.Name, name)
		if err != nil {
			return nil, err
		}
		if filled {
			continue
		}
		if used, err := p.warehouse.HasValues(ctx, p.Live.Name, name); err != nil {
			return nil, err
		} else if used {
			p.roles[name], names = kept, append(names, name)
		}
	}
	return names, nil
}

// Unexplained finds the live rows that neither the shadow nor any witness has, and those with a value that none has.
// The rows of a trace count as explained.
func (p *Pair) Unexplained(ctx context.Context, witnesses []Copy, undone Trace) (rows, values Rows, _ error) {
	if !p.Live.Exists() {
		return rows, values, nil
	}
	others := []catalog.Relation{p.Shadow}
	for _, witness := range witnesses {
		table := witness.named(p.Owner.Settings.Name)
		other := table.Relation
		if p.isHistory {
			other = table.History
		}
		lacks := func(name string) bool { return !slices.Contains(catalog.Names(other.Columns), name) }
		if other.Exists() && !slices.ContainsFunc(p.columns(fromFiles, defaulted), lacks) {
			others = append(others, other)
		}
	}
	if len(p.key) == 0 {
		rows, err := p.unexplainedRows(ctx, others, p.tracing(undone, "_t"))
		return rows, values, err
	}
	join, absent := p.live()+" _l", make([]string, len(others))
	for i, other := range others {
		alias := fmt.Sprint("_w", i)
		join += fmt.Sprintf("\nLEFT JOIN %s %s ON %s", catalog.Qualified(other.Name), alias, p.matches(other, alias))
		absent[i] = p.absent(alias)
	}
	strange := selection{from: join, where: strings.Join(absent, " AND "), table: p.Live, alias: "_l", naming: p.key}
	altered, traced := strange, p.tracing(undone, "_l")
	altered.suspects = p.columns(fromFiles, defaulted)
	for _, name := range altered.suspects {
		condition := catalog.Of("_l", name) + " IS NOT NULL"
		for i, other := range others {
			condition += fmt.Sprintf(" AND (%s OR NOT %s)", absent[i], p.same(name, other, fmt.Sprint("_w", i)))
		}
		if traced != "" {
			if filled, err := p.filesFill(ctx, name); err != nil {
				return rows, values, err
			} else if filled {
				condition += " AND NOT " + traced
			}
		}
		altered.conditions = append(altered.conditions, condition)
	}
	altered.where = fmt.Sprintf("NOT (%s) AND (%s)", strange.where, strings.Join(altered.conditions, "\n  OR "))
	if traced != "" {
		strange.where += " AND NOT " + traced
	}
	counts, err := p.counts(ctx, fmt.Sprintf("SELECT %s, %s\nFROM %s", countWhere(strange.where), countWhere(altered.where), join))
	if err != nil {
		return rows, values, err
	}
	if rows, err = p.name(ctx, counts[0], strange); err != nil {
		return rows, values, err
	}
	values, err = p.name(ctx, counts[1], altered)
	return rows, values, err
}

// unexplainedRows leaves out the end of a history's interval, which a record that now loads may move.
func (p *Pair) unexplainedRows(ctx context.Context, others []catalog.Relation, traced string) (Rows, error) {
	names := slices.DeleteFunc(p.columns(fromFiles), func(name string) bool { return p.isHistory && name == catalog.ValidTo })
	tally, most := p.tally(names, traced, append([]catalog.Relation{p.Live}, others...)...), "GREATEST(0"
	for i := range others {
		most += fmt.Sprint(", _n", i+1)
	}
	most += ")"
	counts, err := p.counts(ctx, fmt.Sprintf("SELECT SUM(_n0 - %[1]s) FROM %s _d WHERE _n0 > %[1]s", most, tally))
	if err != nil {
		return Rows{}, err
	}
	return p.name(ctx, counts[0], p.surplus(p.Live, names, tally, "_n0 > "+most))
}
