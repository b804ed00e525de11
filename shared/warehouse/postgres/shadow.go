package postgres

import (
	"fmt"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// AsText is a cast.
func (Driver) AsText(_ catalog.Column, value string) string { return "CAST(" + value + " AS text)" }

// RowHash is a uuid, which is half the size of the digest's text and compares by its bytes.
func (Driver) RowHash(alias string, columns []catalog.Column) string {
	return fmt.Sprintf("CAST(md5(CAST(ROW(%s) AS text)) AS uuid)", catalog.List(alias, catalog.Names(columns)))
}

// Replace changes the column in place, so that its indexes and grants stay.
func (Driver) Replace(table string, from, to catalog.Column, keep bool) (now, later []string) {
	name := catalog.Quote(to.Name)
	alter := fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s", table, name)
	value := "NULL"
	switch {
	case keep || to.Type.Kind == coltype.Text && to.Type.Length == 0:
		value = fmt.Sprintf("CAST(CAST(%s AS text) AS %s)", name, to.TypeName())
	case from.NotNull:
		now, later = []string{alter + " DROP NOT NULL"}, []string{alter + " SET NOT NULL"}
	}
	return append(now, fmt.Sprintf("%s TYPE %s USING %s", alter, to.SQL, value)), later
}

// Swapping takes the lock that also keeps out new rows which refer to the table's.
func (Driver) Swapping() warehouse.Swapping {
	return warehouse.Swapping{
		Plan:    []string{"SET LOCAL enable_nestloop = off"},
		Unlog:   "ALTER TABLE %s SET UNLOGGED",
		Exclude: "LOCK TABLE %s IN EXCLUSIVE MODE",
		Views: `SELECT DISTINCT ev_class::regclass::text FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid AND d.classid = 'pg_rewrite'::regclass
JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid WHERE refclassid = 'pg_class'::regclass AND refobjid = %s AND attname = %s ORDER BY 1`,
		Referrers: `SELECT conrelid, conrelid::regclass::text, string_agg(format('_r.%%I = _l.%%I', own.attname, other.attname), ' AND '), array_to_string(confkey, ' ')
FROM pg_constraint c, unnest(conkey, confkey) pair (mine, theirs), pg_attribute own, pg_attribute other
WHERE confrelid = %s AND contype = 'f' AND conparentid = 0
  AND own.attrelid = conrelid AND own.attnum = mine AND other.attrelid = confrelid AND other.attnum = theirs
GROUP BY c.oid, conrelid, confkey`,
		// The second bit of tgtype marks a BEFORE trigger, which may fill columns.
		Triggers: `SELECT format('ALTER TABLE %%s DISABLE TRIGGER %%I', tgrelid::regclass, tgname),
  format('ALTER TABLE %%s ENABLE %%s TRIGGER %%I', tgrelid::regclass, CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname)
FROM pg_trigger WHERE tgrelid = %s AND NOT tgisinternal AND tgconstraint = 0 AND tgenabled IN ('O', 'A') AND tgtype & 2 = 0`,
		Override: " OVERRIDING SYSTEM VALUE",
		Advance: `SELECT setval(seqrelid, LEAST(highest, seqmax)) FROM pg_sequence, (SELECT MAX(%[2]s) AS highest FROM %[3]s) _s
WHERE seqrelid = %[1]s::regclass AND seqincrement > 0 AND highest > COALESCE(pg_sequence_last_value(seqrelid), seqstart - 1)`,
	}
}
