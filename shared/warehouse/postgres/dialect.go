package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Limits are PostgreSQL's.
func (Driver) Limits() coltype.Limits { return coltype.Limits{NameBytes: 63, Columns: 1600} }

// Literal means the same whatever standard_conforming_strings is.
func (Driver) Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// Column has the type's default collation. Penstock's own text, which it measures in bytes, is
// ordered by them too.
func (Driver) Column(name string, t coltype.Type, _ bool) catalog.Column {
	column := catalog.Column{Name: name, Type: t, SQL: t.String(), ByteEqual: t.Ordered(), ByteOrder: t.Ordered() && t.Kind != coltype.Text}
	if t.Kind == coltype.Other || t.Kind == coltype.Array {
		column.Cast = column.SQL
	}
	if name == catalog.OrderColumn || t.InBytes {
		column.Type, column.SQL, column.ByteOrder = coltype.Type{Kind: coltype.Text}, `text COLLATE "C"`, true
	}
	return column
}

// Values has an array for each column, which takes a fraction of the time to parse that VALUES does.
func (d Driver) Values(columns []catalog.Column, rows [][]string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	arrays := make([]string, len(columns))
	var array []byte
	for i, column := range columns {
		array = array[:0]
		for _, row := range rows {
			array = append(append(append(array, `,"`...), escape.Replace(row[i])...), '"')
		}
		array[0] = '{'
		arrays[i] = d.Literal(string(append(array, '}'))) + "::" + column.Type.String() + "[]"
	}
	return "SELECT * FROM unnest(\n  " + strings.Join(arrays, ",\n  ") + ")"
}

// Create makes an index of each lookup, and of the sort key.
func (d Driver) Create(table catalog.Definition) []string {
	var parts []string
	for _, column := range table.Columns {
		parts = append(parts, catalog.Quote(column.Name)+" "+column.SQL)
	}
	if table.Temporary {
		return []string{fmt.Sprintf("CREATE TEMP TABLE %s (%s) ON COMMIT DROP", table.Name, strings.Join(parts, ", "))}
	}
	if len(table.PrimaryKey) > 0 {
		parts = append(parts, "PRIMARY KEY ("+catalog.List("", table.PrimaryKey)+")")
	}
	statements := []string{fmt.Sprintf("CREATE TABLE %s (\n  %s\n)", table.Name, strings.Join(parts, ",\n  "))}
	if len(table.PrimaryKey) == 0 { // a database that publishes all tables would refuse to change its rows
		statements = append(statements, "ALTER TABLE "+table.Name+" REPLICA IDENTITY FULL")
	}
	indexes := table.Lookups
	if len(table.SortKey) > 0 && !slices.Equal(table.SortKey, table.PrimaryKey) {
		indexes = append(slices.Clone(indexes), table.SortKey)
	}
	for _, columns := range slices.Concat(indexes, table.Indexes) {
		statements = append(statements, d.Index(table.Name, columns...))
	}
	return statements
}

// Index leaves the name to PostgreSQL.
func (Driver) Index(table string, columns ...string) string {
	return fmt.Sprintf("CREATE INDEX ON %s (%s)", table, catalog.List("", columns))
}

// Retype changes the column in place.
func (Driver) Retype(r merge.Retype) ([]string, bool) {
	name, value := catalog.Quote(r.To.Name), r.Cast()
	if r.To.Type.Kind == coltype.Text { // a cast would cut what is too long
		value = name
	}
	return []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s USING %s", r.Table, name, r.To.SQL, value)}, false
}

// IsMarked reads a byte. SUBSTRING counts the whole text's characters each time, which for a table
// of many optional columns takes longer than all else.
func (Driver) IsMarked(digits string, offset int) string {
	return fmt.Sprintf("get_byte(textsend(%s), %d) = %d", digits, offset, '1')
}

// Carry finds the latest row that has each group, and looks back to it, as PostgreSQL has no IGNORE
// NULLS. The places share one array, since a row may have only so many columns.
func (Driver) Carry(fill merge.Fill) merge.Filled {
	const latest = catalog.OwnPrefix + "latest"
	window := fmt.Sprintf("PARTITION BY %s ORDER BY %s", fill.Partition, fill.Place)
	places := make([]string, len(fill.Has))
	for group, has := range fill.Has {
		places[group] = fmt.Sprintf("MAX(CASE WHEN %s THEN %s END) OVER so_far", has, fill.Place)
	}
	return merge.Filled{
		From: fmt.Sprintf("(\nSELECT *, ARRAY[%s] AS %s\nFROM %s _s\nWINDOW so_far AS (%s %s)\n)", strings.Join(places, ",\n  "), latest, fill.From, window, merge.Running),
		Value: func(column catalog.Column, group int) string {
			return fmt.Sprintf("LAG(%s, CAST(%s - %s[%d] AS integer)) OVER (%s)", catalog.Quote(column.Name), fill.Place, latest, group+1, window)
		},
		Has: func(group int) string { return fmt.Sprintf("%s[%d] IS NOT NULL", latest, group+1) },
	}
}
