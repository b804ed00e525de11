package redshift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// describeQuery reads a whole feed in one statement, on the leader node alone.
const describeQuery = `SELECT n.nspname, c.relname, c.oid, c.relkind, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod),
  a.attnotnull, pg_get_expr(d.adbin, d.adrelid), a.attisdistkey, a.attsortkeyord, i.indkey
FROM pg_namespace n
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname IN (%s)
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisprimary
WHERE n.nspname IN (%s, '%s')
ORDER BY c.oid, a.attnum`

type attribute struct {
	table                           config.TableName
	id, kind, number, name, sqlType string
	notNull, distKey, sortKey       bool
	fallback                        string
	// primaryKey holds the numbers of its table's primary key.
	primaryKey []string
}

// Describe reads the catalog, in one statement however many targets there are.
func (d Driver) Describe(ctx context.Context, s *session.Session, feed catalog.Feed, targets []*catalog.Table) (stateID string, _ error) {
	var names, schemas []string
	relations, tables := map[config.TableName]*catalog.Relation{}, map[config.TableName]*catalog.Table{}
	for _, table := range targets {
		for _, name := range feed.Tables(table) {
			names = append(names, d.Literal(name.Table))
		}
		for _, relation := range []*catalog.Relation{&table.Relation, &table.History, &table.Deleted, &table.Patches} {
			relations[relation.Name] = relation
		}
		tables[table.Name], schemas = table, append(schemas, d.Literal(table.Name.Schema))
	}
	rows, err := s.Query(ctx, fmt.Sprintf(describeQuery, strings.Join(names, ", "), strings.Join(schemas, ", "), catalog.Schema))
	if err != nil {
		return "", err
	}
	var attributes, texts []attribute
	for _, row := range rows {
		a := attribute{
			table: config.TableName{Schema: row[0], Table: row[1]}, id: row[2], kind: row[3], number: row[4], name: row[5], sqlType: row[6],
			notNull: row[7] == "t", fallback: row[8], distKey: row[9] == "t", sortKey: row[10] != "0", primaryKey: strings.Fields(row[11]),
		}
		attributes = append(attributes, a)
		if relations[a.table] != nil && strings.HasPrefix(a.sqlType, "character") {
			texts = append(texts, a)
		}
	}
	if err := d.Collations.learn(ctx, s, texts); err != nil {
		return "", err
	}
	for _, a := range attributes {
		if a.table == feed.State {
			stateID = a.id
		}
		if relation := relations[a.table]; relation != nil {
			if a.kind != "r" {
				return "", warehouse.Misconfigured("%s is a view or the like, not a table: load into a table", a.table)
			}
			relation.ID, relation.Columns = a.id, append(relation.Columns, d.describeColumn(a))
		}
		if table := tables[a.table]; table != nil {
			a.addKeys(table)
			table.SetNumber(a.name, int(session.Number(a.number)))
		}
	}
	for _, table := range targets {
		followHistory(table)
		table.SchemaExists = table.SchemaExists || slices.ContainsFunc(rows, func(row []string) bool { return row[0] == table.Name.Schema })
	}
	return stateID, nil
}

func (a attribute) addKeys(table *catalog.Table) {
	if a.distKey {
		table.DistKey = a.name
	}
	if at := slices.Index(a.primaryKey, a.number); at >= 0 {
		if table.PrimaryKey == nil {
			table.PrimaryKey = make([]string, len(a.primaryKey))
		}
		table.PrimaryKey[at] = a.name
	}
}

func (d Driver) describeColumn(a attribute) catalog.Column {
	t, err := coltype.ParseType(a.sqlType)
	if err != nil {
		t = coltype.Type{Kind: coltype.Other, Name: a.sqlType}
	}
	column := d.Column(a.name, t, false)
	column.NotNull, column.Collation = a.notNull, d.Collations[a.columnID()]
	switch {
	case strings.HasPrefix(a.fallback, `"identity"(`):
		column.Identity = catalog.Always
	case strings.HasPrefix(a.fallback, "default_identity("):
		column.Identity = catalog.ByDefault
	default:
		column.Default = a.fallback
	}
	switch {
	case slices.Contains(a.primaryKey, a.number):
		column.Pinned = "it is in the primary key"
	case (a.distKey || a.sortKey) && t.Kind != coltype.Text:
		column.Pinned = "it is a distribution or sort key"
	case column.Collation != "": // AWS doesn't say that a resize keeps it
		column.Pinned = "it has a collation of its own"
	}
	return column
}
