package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// The columns that go with each staged record.
const (
	SeqColumn    = catalog.OwnPrefix + "seq"
	DeleteColumn = catalog.OwnPrefix + "delete"
	HasColumn    = catalog.OwnPrefix + "has"
	// FirstColumn is, among winners, the Seq of the key's first record.
	FirstColumn = catalog.OwnPrefix + "first"
)

// Plan builds a job's statements, and runs none. In them _s is the staged rows, _t the target, and
// _d the remembered deletes.
type Plan struct {
	Job
	Dialect Dialect
	// Number is the target's index among its feed's targets.
	Number int
	// Unbounded leaves the range of keys out of joins.
	Unbounded bool
	// MayRepeatKeys says that the table may well have several rows for a key.
	MayRepeatKeys bool
	// SeesOthers says that each statement sees what other writers have committed since the one before.
	SeesOthers bool
	// Watermark is set under the lock.
	Watermark Watermark
	// Notes says that some of the batch's records need notes.
	Notes bool
	// LateCount counts the rows of Late, once it is made.
	LateCount int64
}

// Target is the table's quoted name.
func (p *Plan) Target() string { return catalog.Qualified(p.Found.Name) }

// Deleted is the quoted name of the table of remembered deletes.
func (p *Plan) Deleted() string { return catalog.Qualified(p.Found.Deleted.Name) }

// TempName names a temporary table. Each target of a transaction has its own.
func (p *Plan) TempName(purpose string) string {
	if p.Number == 0 {
		return "penstock_" + purpose
	}
	return fmt.Sprintf("penstock_%s_%d", purpose, p.Number)
}

// Staging is the table of the records.
func (p *Plan) Staging() string { return p.TempName("staging") }

// Winners is the table of what is left of the records for each key.
func (p *Plan) Winners() string { return p.TempName("winners") }

// Remembers says whether the remembered deletes are there to be read.
func (p *Plan) Remembers() bool {
	return p.Keyed() && !p.IsSnapshot() && (p.Deletes || len(p.Floors) > 0 || p.Found.Deleted.Exists())
}

// MarksDeletes says whether staged rows have DeleteColumn.
func (p *Plan) MarksDeletes() bool { return p.Deletes || p.SharesStaged() }

// Marks are the columns that follow the carried ones in a staged row.
func (p *Plan) Marks() []catalog.Column {
	marks := []catalog.Column{p.Dialect.Column(SeqColumn, coltype.Type{Kind: coltype.Int64}, false)}
	if p.MarksDeletes() {
		marks = append(marks, p.Dialect.Column(DeleteColumn, coltype.Type{Kind: coltype.Bool}, false))
	}
	if p.Groups > 0 {
		marks = append(marks, p.Dialect.Column(HasColumn, coltype.Type{Kind: coltype.Text, Length: p.Groups}, false))
	}
	return marks
}

// Sent names the columns of a staged row, in order.
func (p *Plan) Sent() []string { return append(p.CarriedNames(), catalog.Names(p.Marks())...) }

// Temporary defines a table of staged rows. The user's SQL may name any of the target's columns,
// so where there is some, they are all there.
func (p *Plan) Temporary(name string, extra ...catalog.Column) catalog.Definition {
	var columns []catalog.Column
	for _, column := range p.Columns {
		if len(p.Table.Checks) > 0 || p.SharesStaged() || p.CarriedAt(column.Name) >= 0 {
			columns = append(columns, column.Bare())
		}
	}
	return p.besideTarget(catalog.Definition{Name: name, Temporary: true, Columns: slices.Concat(columns, p.Marks(), extra)})
}

// besideTarget spreads a table as the target is spread, so that joins between them are local.
func (p *Plan) besideTarget(table catalog.Definition) catalog.Definition {
	table.DistStyle = "even"
	key := p.Found.DistKey
	if !p.Found.Exists() {
		key = p.definition().DistKey
	}
	if _, ok := catalog.Find(table.Columns, key); ok {
		table.DistKey = key
	}
	return table
}

// SameKey joins two relations by the key.
func (p *Plan) SameKey(a, b string) string {
	terms := make([]string, len(p.Table.Key))
	for i, column := range p.Table.Key {
		terms[i] = catalog.Of(a, column) + " = " + catalog.Of(b, column)
	}
	return strings.Join(terms, " AND ")
}

// matches joins a stored relation to _s, within the batch's range of keys. The range changes no
// result, but lets the warehouse pass over blocks and partitions.
func (p *Plan) matches(stored string) string {
	join := p.SameKey(stored, "_s")
	if p.LowestKey == nil || p.Unbounded {
		return join
	}
	key := p.Column(p.Table.Key[0])
	bound := func(encoded []byte) string {
		return p.Dialect.Literal(string(coltype.AppendText(nil, key.Type, encoded)))
	}
	return fmt.Sprintf("%s AND %s BETWEEN %s AND %s", join, catalog.Of(stored, key.Name), bound(p.LowestKey), bound(p.HighestKey))
}

// outranks says that a stored row has a higher version than _s. A stored NULL is lowest, so where
// this is NULL it counts as false.
func (p *Plan) outranks(stored string) string { return p.outranksVersion(stored, p.Table.Version) }

// outranksVersion is outranks for a version that _s has in other columns.
func (p *Plan) outranksVersion(stored string, staged []string) string {
	if p.IsSnapshot() {
		return p.isStaleInSet(stored)
	}
	condition := "FALSE"
	for i, column := range slices.Backward(p.Table.Version) {
		left, right := catalog.Of(stored, column), catalog.Of("_s", staged[i])
		if i == len(p.Table.Version)-1 {
			condition = left + " > " + right
		} else {
			condition = fmt.Sprintf("(%s > %s OR (%s = %s AND %s))", left, right, left, right, condition)
		}
	}
	return condition
}

func (p *Plan) yields(stored string) string { return not(p.outranks(stored)) }

// not is true where a condition is false or NULL.
func not(condition string) string { return "NOT COALESCE(" + condition + ", FALSE)" }

// hasRow says that the table has a row, _t, with the key of _s and that meets the conditions.
func (p *Plan) hasRow(conditions ...string) string {
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s _t WHERE %s)", p.Target(), strings.Join(append([]string{p.matches("_t")}, conditions...), " AND "))
}

func (p *Plan) noRow() string { return "NOT " + p.hasRow() }

func (p *Plan) noNewerRow() string { return "NOT " + p.hasRow(p.outranks("_t")) }

func (p *Plan) hasNewerDelete() string {
	onlyDeletes := ""
	if p.Table.SoftDelete != "" {
		onlyDeletes = catalog.Of("_s", DeleteColumn)
	}
	return exists(p.Deleted()+" _d", p.matches("_d"), p.outranks("_d"), onlyDeletes)
}

// noNewerDelete is the condition that no remembered delete makes _s stale. A soft one does that only to deletes.
func (p *Plan) noNewerDelete() string {
	if !p.deletesOutrank() {
		return ""
	}
	return "NOT " + p.hasNewerDelete()
}

func (p *Plan) deletesOutrank() bool { return p.Remembers() && (p.Deletes || p.Table.SoftDelete == "") }

// NotDelete is the condition that a staged row is no delete, or empty if none is.
func (p *Plan) NotDelete(alias string) string {
	if !p.Deletes {
		return ""
	}
	return "NOT " + catalog.Of(alias, DeleteColumn)
}

// Has is the condition that a staged row has a group's columns.
func (p *Plan) Has(alias string, group int) string {
	if reader, ok := p.Dialect.(MarkReader); ok {
		return reader.IsMarked(catalog.Of(alias, HasColumn), group)
	}
	return fmt.Sprintf("SUBSTRING(%s, %d, 1) = '1'", catalog.Of(alias, HasColumn), group+1)
}

// Rising orders records by version, and then by arrival.
func (p *Plan) Rising(alias string) string {
	return catalog.List(alias, append(slices.Clone(p.Table.Version), SeqColumn))
}

// Where joins the conditions that aren't empty.
func Where(conditions ...string) string {
	conditions = slices.DeleteFunc(conditions, func(c string) bool { return c == "" })
	if len(conditions) == 0 {
		return ""
	}
	return "\nWHERE " + strings.Join(conditions, "\n  AND ")
}

// nest makes a query a subquery.
func nest(query string) string { return "(\n" + query + "\n)" }
