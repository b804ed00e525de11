package redshift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// Redshift refuses to compare or unite text of two collations. So the tables beside a target, and its
// staged rows, take the collation of each of its columns.

// opposite holds both of Redshift's collations.
var opposite = map[string]string{"case_sensitive": "case_insensitive", "case_insensitive": "case_sensitive"}

// Collations holds the collation of each text column that has been described, or "" for the database's.
// No column's can change, so they are read once, before a batch takes its lock.
type Collations map[columnID]string

// columnID is a table's OID and a column's number, which no later column takes.
type columnID struct{ table, number string }

func (a attribute) columnID() columnID { return columnID{a.id, a.number} }

// learn reads the collations of the attributes that it doesn't have.
func (c Collations) learn(ctx context.Context, s *session.Session, attributes []attribute) error {
	var tables []string
	unknown := map[[3]string]columnID{}
	for _, a := range attributes {
		if _, known := c[a.columnID()]; known {
			continue
		}
		unknown[[3]string{a.table.Schema, a.table.Table, a.name}] = a.columnID()
		tables = append(tables, fmt.Sprintf("table_schema = %s AND table_name = %s", Driver{}.Literal(a.table.Schema), Driver{}.Literal(a.table.Table)))
	}
	if len(unknown) == 0 {
		return nil
	}
	results, err := s.Exec(ctx, "SELECT db_collation()",
		"SELECT table_schema, table_name, column_name, collation_name FROM svv_columns\nWHERE "+strings.Join(slices.Compact(tables), "\n  OR "))
	if err != nil {
		return err
	}
	for _, id := range unknown {
		c[id] = ""
	}
	other := opposite[results[0].Rows[0][0]]
	for _, row := range results[1].Rows {
		if id, asked := unknown[[3]string(row[:3])]; asked && row[3] == other {
			c[id] = other
		}
	}
	return nil
}

// followHistory has a column staged as an existing history has it, since the two are united and a
// column's collation can't be changed.
func followHistory(table *catalog.Table) {
	for i, column := range table.Columns {
		if kept, found := catalog.Find(table.History.Columns, column.Name); found {
			table.Columns[i].Collation = kept.Collation
		}
	}
}

// inDatabaseCollation gives a column's value in a form that can be joined to any other text.
func inDatabaseCollation(column catalog.Column, value string) string {
	if column.CollateClause() == "" {
		return value
	}
	return fmt.Sprintf("COLLATE(%s, '%s')", value, opposite[column.Collation])
}
