package redshift

import (
	"fmt"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// AsText spells out the types that Redshift won't cast to text.
func (d Driver) AsText(column catalog.Column, value string) string {
	switch column.Type.Kind {
	case coltype.Bool:
		return fmt.Sprintf("CASE WHEN %[1]s THEN 'true' WHEN NOT %[1]s THEN 'false' END", value)
	case coltype.JSONB:
		return d.JSONText(value)
	case coltype.Bytes:
		return "TO_HEX(" + value + ")"
	}
	return "CAST(" + inDatabaseCollation(column, value) + " AS varchar(65535))"
}

// RowHash digests each value first, so that the widest row fits a VARCHAR.
func (d Driver) RowHash(alias string, columns []catalog.Column) string {
	parts := []string{"'-'"}
	for _, column := range columns {
		parts = append(parts, fmt.Sprintf("COALESCE(MD5(%s), '-')", d.AsText(column, catalog.Of(alias, column.Name))))
	}
	return "MD5(" + strings.Join(parts, " || ") + ")"
}

// Replace takes a new column, which comes last in the table.
func (d Driver) Replace(table string, from, to catalog.Column, keep bool) (now, later []string) {
	alter, name, next := "ALTER TABLE "+table, catalog.Quote(to.Name), catalog.Quote(catalog.OwnPrefix+"next")
	now = []string{fmt.Sprintf("%s ADD COLUMN %s %s", alter, next, to.SQL)}
	if keep {
		now = append(now, fmt.Sprintf("UPDATE %s SET %s = CAST(%s AS %s)", table, next, d.AsText(from, name), to.SQL))
	}
	return append(now, fmt.Sprintf("%s DROP COLUMN %s", alter, name), fmt.Sprintf("%s RENAME COLUMN %s TO %s", alter, next, name)), nil
}

// Swapping is empty: Redshift has no triggers, enforces no foreign key, and has no lock that lets readers in.
func (Driver) Swapping() warehouse.Swapping { return warehouse.Swapping{} }
