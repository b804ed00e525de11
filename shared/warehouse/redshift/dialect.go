package redshift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// nullText stands for NULL in a part. Quoting isn't known to protect a text that equals it, so such
// a text is rejected.
const nullText = "~penstock~null~"

// keyBytes is the least room of a new text key: Redshift won't widen a column of a primary key.
const keyBytes = 1024

// Limits are Redshift's.
func (Driver) Limits() coltype.Limits {
	return coltype.Limits{
		NameBytes: 127, LowerNames: true, Columns: 1600, RowBytes: 4 << 20,
		TextBytes: 65535, NestedBytes: 4 << 20, BinaryBytes: 1_024_000, Precision: 38,
		FiniteOnly: true, ASCIIPadded: true, NoEmptyBytes: true, ReservedText: nullText,
	}
}

// Literal doubles backslashes too, which Redshift always takes for escapes.
func (Driver) Literal(text string) string {
	if strings.ContainsAny(text, `'\`) {
		text = strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", "''")
	}
	return "'" + text + "'"
}

// Column leaves equality and order of text to Redshift, which ignores trailing blanks and, in some
// databases, case. The order column ends in a digit, and is compared with its like.
func (d Driver) Column(name string, t coltype.Type, key bool) catalog.Column {
	t = t.Within(d.Limits())
	if key && t.Kind == coltype.Text {
		t.Length = max(t.Length, keyBytes)
	}
	exact := t.Ordered() && t.Kind != coltype.Text || name == catalog.OrderColumn
	return catalog.Column{Name: name, Type: t, SQL: spell(t), ByteEqual: exact, ByteOrder: exact}
}

func spell(t coltype.Type) string {
	switch t.Kind {
	case coltype.Text:
		if t.Padded {
			return fmt.Sprintf("char(%d)", t.Length)
		}
		return fmt.Sprintf("varchar(%d)", t.Length)
	case coltype.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case coltype.JSONB:
		return "super"
	case coltype.Bytes:
		return fmt.Sprintf("varbyte(%d)", t.Length)
	case coltype.Time:
		return "time"
	case coltype.Timestamp:
		return "timestamp"
	case coltype.TimestampTZ:
		return "timestamptz"
	}
	return t.String()
}

// Values leaves numbers and booleans unquoted.
func (d Driver) Values(columns []catalog.Column, rows [][]string) string {
	lists := make([]string, len(rows))
	for at, row := range rows {
		values := slices.Clone(row)
		for i, column := range columns {
			if kind := column.Type.Kind; kind != coltype.Int64 && kind != coltype.Bool {
				values[i] = d.Literal(values[i])
			}
		}
		lists[at] = "(" + strings.Join(values, ", ") + ")"
	}
	return "VALUES " + strings.Join(lists, ",\n  ")
}

// Create sorts a table by its first lookup, unless it has a sort key.
func (Driver) Create(table catalog.Definition) []string {
	if len(table.SortKey) == 0 && len(table.Lookups) > 0 {
		table.SortKey = table.Lookups[0]
	}
	unfit := func(name string) bool { // for a distribution or sort key
		column, _ := catalog.Find(table.Columns, name)
		return column.Type.Kind == coltype.Bytes || column.Type.Kind == coltype.JSONB
	}
	table.SortKey = slices.DeleteFunc(slices.Clone(table.SortKey), unfit)
	if unfit(table.DistKey) {
		table.DistKey, table.DistStyle = "", "even"
	}
	var parts []string
	for _, column := range table.Columns {
		part := catalog.Quote(column.Name) + " " + column.SQL
		// Left to itself, Redshift may move a VARCHAR to BYTEDICT, in which it can't be lengthened.
		if column.Type.Kind == coltype.Text && !table.Temporary && !slices.Contains(table.SortKey, column.Name) {
			part += " ENCODE ZSTD"
		}
		parts = append(parts, part+column.CollateClause())
	}
	if len(table.PrimaryKey) > 0 {
		parts = append(parts, "PRIMARY KEY ("+catalog.List("", table.PrimaryKey)+")")
	}
	sql := fmt.Sprintf("CREATE TABLE %s (\n  %s\n)", table.Name, strings.Join(parts, ",\n  "))
	if table.Temporary {
		sql = fmt.Sprintf("CREATE TEMP TABLE %s (%s)", table.Name, strings.Join(parts, ", "))
	}
	if table.DistKey != "" {
		sql += " DISTSTYLE KEY DISTKEY (" + catalog.Quote(table.DistKey) + ")"
	} else {
		sql += " DISTSTYLE " + strings.ToUpper(cmp.Or(table.DistStyle, "auto"))
	}
	if len(table.SortKey) > 0 {
		sql += " COMPOUND SORTKEY (" + catalog.List("", table.SortKey) + ")"
	}
	return []string{sql}
}

// Retype can resize a VARCHAR, but only outside a transaction. Any other change takes a new column.
func (Driver) Retype(r merge.Retype) ([]string, bool) {
	alter, name, next := "ALTER TABLE "+r.Table, catalog.Quote(r.To.Name), catalog.Quote(catalog.OwnPrefix+"next")
	if r.From.Type.Kind == coltype.Text && r.To.Type.Kind == coltype.Text {
		return []string{fmt.Sprintf("%s ALTER COLUMN %s TYPE %s", alter, name, r.To.SQL)}, true
	}
	statements := []string{fmt.Sprintf("%s ADD COLUMN %s %s", alter, next, r.To.SQL)}
	if r.From.Type.Kind != coltype.Text { // text becomes something else only while it is all NULL
		statements = append(statements, fmt.Sprintf("UPDATE %s SET %s = %s", r.Table, next, r.Cast()))
	}
	return append(statements, fmt.Sprintf("%s DROP COLUMN %s", alter, name), fmt.Sprintf("%s RENAME COLUMN %s TO %s", alter, next, name)), false
}

// Carry takes the latest value that isn't null, unless an explicit null came after it.
func (Driver) Carry(fill merge.Fill) merge.Filled {
	over := fmt.Sprintf("OVER (PARTITION BY %s ORDER BY %s %s)", fill.Partition, fill.Place, merge.Running)
	latest := func(condition string) string {
		return fmt.Sprintf("MAX(CASE WHEN %s THEN %s END) %s", condition, fill.Place, over)
	}
	return merge.Filled{
		From: fill.From,
		Value: func(column catalog.Column, group int) string {
			name := catalog.Quote(column.Name)
			value := fmt.Sprintf("LAST_VALUE(%s IGNORE NULLS) %s", name, over)
			if column.Type.Kind == coltype.Bool { // window functions aren't documented to take booleans
				value = fmt.Sprintf("LAST_VALUE(CAST(%s AS integer) IGNORE NULLS) %s = 1", name, over)
			}
			return fmt.Sprintf("CASE WHEN %s = %s THEN %s END", latest(name+" IS NOT NULL"), latest(fill.Has[group]), value)
		},
		Has: func(group int) string { return latest(fill.Has[group]) + " IS NOT NULL" },
	}
}
