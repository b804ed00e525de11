package warehouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Pair is a live table or history with its shadow. In its SQL, _l is a live row and _s a shadow's.
type Pair struct {
	// Owner is the live table, or the one whose history this is.
	Owner        Described
	Live, Shadow catalog.Relation

	warehouse *Warehouse
	isHistory bool
	// key is empty where rows are told apart only by their values.
	key   []string
	roles map[string]role
	// wasEmpty says that a swap found the live table without rows.
	wasEmpty bool
	// lastNumber is the last row number that a swap has given out.
	lastNumber int64
}

// role says where a column's values come from.
type role int

const (
	fromFiles role = iota
	// defaulted is a generated column that only some records give a value.
	defaulted
	// kept is filled by the warehouse or by someone else, and stays as it is in a surviving row.
	kept
	numbered
	stamped
	// ranking is the order column, whose spelling can differ for the same order.
	ranking
)

// Pairs lists the tables and histories that a shadow has, parents first. It needs a transaction.
func (w *Warehouse) Pairs(ctx context.Context, live, shadow Copy) (pairs []*Pair, _ error) {
	if err := w.Session.Do(ctx, w.Driver.Swapping().Plan...); err != nil {
		return nil, err
	}
	for _, built := range shadow.Tables {
		if !built.Exists() {
			continue
		}
		owner := Described{built.Settings, live.named(built.Settings.Name)}
		if owner.Name.Table == "" { // a route that only the shadow has
			var err error
			if owner.Table, err = w.InspectTarget(ctx, live.View, built.Settings.Name.Table); err != nil {
				return nil, err
			}
			if owner.Exists() {
				return nil, Misconfigured("some records are for %s, which this rule didn't make: give it an entry under `tables`, or rename it", owner.Name)
			}
		}
		p := &Pair{Owner: owner, Live: owner.Relation, Shadow: built.Relation, warehouse: w, key: built.Key()}
		if err := p.assignRoles(ctx); err != nil {
			return nil, err
		}
		if err := p.checkKey(ctx); err != nil {
			return nil, err
		}
		pairs = append(pairs, p)
		if built.Settings.History && built.History.Exists() {
			pairs = append(pairs, &Pair{Owner: owner, Live: owner.History, Shadow: built.History, warehouse: w, isHistory: true, roles: p.roles})
		}
	}
	return pairs, nil
}

func (p *Pair) assignRoles(ctx context.Context) error {
	p.roles = map[string]role{catalog.OrderColumn: ranking}
	for _, column := range p.Live.Columns {
		if column.Computed != "" {
			p.roles[column.Name] = kept
		}
		if !isGenerated(column) || slices.Contains(p.key, column.Name) {
			continue
		}
		if _, ok := catalog.Find(p.Shadow.Columns, column.Name); !ok {
			continue
		}
		counts, err := p.counts(ctx, fmt.Sprintf("SELECT COUNT(*), COUNT(%s) FROM %s", catalog.Quote(column.Name), p.shadow()))
		if err != nil {
			return err
		}
		if counts[1] == 0 {
			p.roles[column.Name] = kept
		} else if counts[1] < counts[0] {
			p.roles[column.Name] = defaulted
		}
	}
	settings := p.Owner.Settings
	// A column that the live table lacks has no numbers to keep, and takes the shadow's.
	if column, ok := catalog.Named(p.Live.Columns, settings.RowNumber); ok && settings.RowNumber != "" {
		p.roles[column.Name] = numbered
	}
	for _, setting := range settings.Columns {
		if column, ok := catalog.Named(p.Shadow.Columns, setting.Name); ok && setting.IsWatermark() {
			p.roles[column.Name] = stamped
		}
	}
	return nil
}

// checkKey does without a key that the live table lacks, repeats or leaves NULL.
func (p *Pair) checkKey(ctx context.Context) error {
	if len(p.Owner.exactly(p.key)) == 0 {
		p.key = nil
		return nil
	}
	enforced := slices.ContainsFunc(p.Owner.Indexes, func(i catalog.Index) bool { return i.Unique && slices.Equal(i.Columns, p.key) })
	if enforced && slices.Equal(p.Owner.PrimaryKey, p.key) {
		return nil
	}
	faults := []string{"COUNT(*) > 1"}
	for _, name := range p.key {
		faults = append(faults, catalog.Quote(name)+" IS NULL")
	}
	rows, err := p.warehouse.Session.Query(ctx, fmt.Sprintf("SELECT 1 FROM %s GROUP BY %s HAVING %s LIMIT 1",
		p.live(), catalog.List("", p.key), strings.Join(faults, " OR ")))
	if len(rows) > 0 {
		p.key = nil
	}
	return err
}

func (p *Pair) live() string   { return catalog.Qualified(p.Live.Name) }
func (p *Pair) shadow() string { return catalog.Qualified(p.Shadow.Name) }

// columns names those that both tables have, in some roles.
func (p *Pair) columns(roles ...role) (names []string) {
	for _, column := range p.Live.Columns {
		if _, ok := catalog.Find(p.Shadow.Columns, column.Name); ok && slices.Contains(roles, p.roles[column.Name]) {
			names = append(names, column.Name)
		}
	}
	return names
}

func isAlike(a, b catalog.Column) bool {
	return a.Type.String() == b.Type.String() || a.Type.Kind == coltype.Text && b.Type.Kind == coltype.Text
}

// operands gives a column's value in _l and in another table, as text if their types differ.
func (p *Pair) operands(name string, other catalog.Relation, alias string) (_ catalog.Column, mine, theirs string) {
	driver := p.warehouse.Driver
	own, _ := catalog.Find(p.Live.Columns, name)
	their, _ := catalog.Find(other.Columns, name)
	mine, theirs = catalog.Of("_l", name), catalog.Of(alias, name)
	if isAlike(own, their) {
		return own, mine, theirs
	}
	return driver.Column(name, coltype.Type{Kind: coltype.Text}, false), driver.AsText(own, mine), driver.AsText(their, theirs)
}

// matches joins _l to another table by the key.
func (p *Pair) matches(other catalog.Relation, alias string) string {
	terms := make([]string, len(p.key))
	for i, name := range p.key {
		_, mine, theirs := p.operands(name, other, alias)
		terms[i] = mine + " = " + theirs
	}
	return strings.Join(terms, " AND ")
}

// same is never NULL.
func (p *Pair) same(name string, other catalog.Relation, alias string) string {
	column, mine, theirs := p.operands(name, other, alias)
	same := p.warehouse.Driver.Same(column, mine, theirs)
	if p.roles[name] == defaulted {
		return fmt.Sprintf("COALESCE(%s, %s IS NULL)", same, theirs)
	}
	return fmt.Sprintf("COALESCE(%s, %s IS NULL AND %s IS NULL)", same, mine, theirs)
}

// allSame says that _l and _s agree in some columns.
func (p *Pair) allSame(names []string) string {
	terms := []string{"TRUE"}
	for _, name := range names {
		terms = append(terms, p.same(name, p.Shadow, "_s"))
	}
	return "(" + strings.Join(terms, "\n  AND ") + ")"
}

// absent says that an outer join found no row.
func (p *Pair) absent(alias string) string { return catalog.Of(alias, p.key[0]) + " IS NULL" }

func (p *Pair) hash(table catalog.Relation, alias string, names []string) string {
	columns := make([]catalog.Column, len(names))
	for i, name := range names {
		columns[i], _ = catalog.Find(table.Columns, name)
	}
	return p.warehouse.Driver.RowHash(alias, columns)
}

// tally is a subquery of each distinct row's hash, _hash, and of how often each of some tables has it: _n0, _n1 and so on.
// Except, unless empty, leaves out the rows, _t, of the first table that meet it.
func (p *Pair) tally(names []string, except string, tables ...catalog.Relation) string {
	var selects, sums []string
	for i, table := range tables {
		selects = append(selects, fmt.Sprintf("SELECT %s AS _hash, %d AS _of FROM %s _t", p.hash(table, "_t", names), i, catalog.Qualified(table.Name)))
		sums = append(sums, fmt.Sprintf("%s AS _n%d", countWhere(fmt.Sprintf("_of = %d", i)), i))
	}
	if except != "" {
		selects[0] += " WHERE NOT " + except
	}
	return fmt.Sprintf("(SELECT _hash, %s FROM (%s) _u GROUP BY _hash)", strings.Join(sums, ", "), strings.Join(selects, "\nUNION ALL "))
}

func countWhere(condition string) string { return "COUNT(CASE WHEN " + condition + " THEN 1 END)" }
