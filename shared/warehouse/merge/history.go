package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

const (
	sinceColumn    = catalog.OwnPrefix + "since"
	lifeColumn     = catalog.OwnPrefix + "life"
	replacedColumn = catalog.OwnPrefix + "replaced"
)

// Among events of one version, a stored row that ended as it began comes first, then a remembered delete,
// then any other stored row, then the batch.
const (
	endedSeq      = "-3"
	rememberedSeq = "-2"
	storedSeq     = "-1"
)

func (p *Plan) history() string { return catalog.Qualified(p.Found.History.Name) }

// versioned are the columns that history keeps, besides the interval. They include those that the
// target has since lost, as rows are rewritten whole.
func (p *Plan) versioned() []catalog.Column {
	columns := slices.DeleteFunc(slices.Clone(p.Columns), func(c catalog.Column) bool { return c.Name == p.Table.SoftDelete })
	for _, old := range p.Found.History.Columns {
		if _, ok := catalog.Find(columns, old.Name); !ok && old.Name != catalog.ValidFrom && old.Name != catalog.ValidTo {
			columns = append(columns, old.Bare())
		}
	}
	return columns
}

func (p *Plan) historyColumns() []catalog.Column {
	bound := p.Dialect.Column("", coltype.Type{Kind: coltype.TimestampTZ}, false)
	if !p.IsSnapshot() && p.Table.Version[0] != catalog.OrderColumn {
		bound = p.Column(p.Table.Version[0])
	}
	from, to := bound, bound
	from.Name, to.Name = catalog.ValidFrom, catalog.ValidTo
	columns := append(p.versioned(), from, to)
	for i := range columns {
		columns[i] = columns[i].Bare()
	}
	return columns
}

func (p *Plan) historyDefinition() catalog.Definition {
	table := p.besideTarget(catalog.Definition{
		Name: p.history(), Columns: p.historyColumns(), Lookups: [][]string{p.Table.Key},
		SortKey: slices.DeleteFunc(slices.Clone(p.Table.SortKey), func(name string) bool { return name == p.Table.SoftDelete }),
	})
	table.DistStyle = p.Table.DistStyle
	return table
}

// validFrom is when a row's version began: its first version column, or the time in its order.
func (p *Plan) validFrom(alias string) string {
	if p.IsSnapshot() { // nothing says since when a row has been there
		return "CAST(NULL AS timestamptz)"
	}
	version := catalog.Of(alias, p.Table.Version[0])
	if p.Table.Version[0] != catalog.OrderColumn {
		return version
	}
	// The long spelling has the time in words. The short one has microseconds, with z for unknown digits.
	at := fmt.Sprintf("SPLIT_PART(%s, '|', 2)", version)
	micros := fmt.Sprintf("CAST(REPLACE(SUBSTRING(%s, 1, %d), 'z', '0') AS bigint)", at, catalog.OrderTimeDigits)
	return fmt.Sprintf("CASE WHEN %s < '2' THEN CAST(%s || '+00' AS timestamptz)\n"+
		"  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + %s * INTERVAL '0.000001 seconds' END", version, at, micros)
}

func (p *Plan) startHistory() string {
	names := catalog.Names(p.versioned())
	return fmt.Sprintf("INSERT INTO %s (%s, %s)\nSELECT %s, %s\nFROM %s _t%s", p.history(), catalog.List("", names), catalog.ValidFrom,
		catalog.List("_t", names), p.validFrom("_t"), p.Target(), Where(p.notFlagged("_t")))
}

// Spliced is the table in which history's new rows are put together.
func (p *Plan) Spliced() string { return p.TempName("spliced") }

// CreateSpliced gives the statements that make it.
func (p *Plan) CreateSpliced() []string {
	return p.Dialect.Create(p.besideTarget(catalog.Definition{Name: p.Spliced(), Temporary: true, Columns: p.historyColumns()}))
}

// Splice rebuilds, for each key of some staged records, its history from their earliest version on. It
// runs after the writes, and needs the superseded records too.
func (p *Plan) Splice(records string) []string {
	if p.IsSnapshot() {
		return p.snapshotHistory(records)
	}
	statements := p.noteOlderVersions(records)
	if p.Deletes { // even a stale delete closes an interval, perhaps of a record that is yet to come
		same := append([]string{p.matches("_d")}, p.sameVersion("_d")...)
		statements = append(statements, p.remember(records,
			fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s _d WHERE %s)", p.Deleted(), strings.Join(same, " AND "))))
	}
	names, spliced := catalog.List("", catalog.Names(p.historyColumns())), p.Spliced()
	return append(statements,
		fmt.Sprintf("INSERT INTO %s (%s)\n%s", spliced, names, p.intervals(records)),
		fmt.Sprintf("DELETE FROM %s\nUSING %s _s%s", p.history(), p.earliest(records), Where(p.matches(p.history()), p.touched(p.history()))),
		fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM %s", p.history(), names, names, spliced))
}

func (p *Plan) sameVersion(stored string) (terms []string) {
	for _, name := range p.Table.Version {
		terms = append(terms, catalog.Of(stored, name)+" = "+catalog.Of("_s", name))
	}
	return terms
}

func (p *Plan) earliest(records string) string {
	key := catalog.List("_s", p.Table.Key)
	return fmt.Sprintf("(SELECT %s, MIN(%s) AS %s FROM %s _s GROUP BY %s)", key, p.validFrom("_s"), sinceColumn, records, key)
}

// touched picks the stored intervals that the batch may change or draw values from. A soft delete
// keeps a row's values, so those may come from any.
func (p *Plan) touched(alias string) string {
	if p.Table.SoftDelete != "" {
		return ""
	}
	end := catalog.Of(alias, catalog.ValidTo)
	return fmt.Sprintf("(%s IS NULL OR %s >= _s.%s)", end, end, sinceColumn)
}

// historyGroup is as Carried.Group, with one more group for the columns that no record has.
func (p *Plan) historyGroup(column catalog.Column) int {
	if _, current := catalog.Find(p.Columns, column.Name); !current || column.Computed != "" || p.IsWatermark(column.Name) {
		return Everywhere
	}
	if p.isRescued(column.Name) && p.hasRescued() {
		return p.historyGroups()
	}
	if p.reworksHistory() {
		return p.reworkedGroup(column)
	}
	if at := p.CarriedAt(column.Name); at >= 0 {
		return p.Carried[at].Group
	}
	return p.Groups
}

// events lists the stored rows, the staged records and the remembered deletes, in one shape.
func (p *Plan) events(records string) string {
	part := func(alias string, have []string, validFrom, seq, isDelete, has, from string) string {
		var values []string
		for _, column := range p.versioned() {
			value := catalog.Of(alias, column.Name)
			if !slices.Contains(have, column.Name) {
				value = fmt.Sprintf("CAST(%s AS %s) AS %s", p.unstaged(column.Name), column.TypeName(), catalog.Quote(column.Name))
			}
			values = append(values, value)
		}
		return fmt.Sprintf("SELECT %s,\n  %s AS %s, %s AS %s, %s AS %s, CAST(%s AS varchar(%d)) AS %s\nFROM %s", strings.Join(values, ", "),
			validFrom, catalog.ValidFrom, seq, SeqColumn, isDelete, DeleteColumn, has, p.historyGroups()+1, HasColumn, from)
	}
	stored := fmt.Sprintf("%s _h, %s _s%s", p.history(), p.earliest(records), Where(p.matches("_h"), p.touched("_h")))
	storedHas, none := repeated("1", p.historyGroups()+1), repeated("0", p.historyGroups()+1)
	isDelete, has := "FALSE", "'0'"
	if p.Deletes {
		isDelete = catalog.Of("_s", DeleteColumn)
	}
	if p.Groups > 0 {
		has = catalog.Of("_s", HasColumn) + " || '0'"
	}
	if p.reworksHistory() {
		stored, storedHas, has = p.notedVersions(records)+" _h", "_h."+HasColumn, p.stagedFieldsOr("0")+" || '0'"
	}
	seq := storedSeq
	if p.outlivesDeletes() {
		seq = fmt.Sprintf("CASE WHEN _h.%s = _h.%s THEN %s ELSE %s END", catalog.ValidTo, catalog.ValidFrom, endedSeq, storedSeq)
	}
	parts := []string{
		part("_h", catalog.Names(p.versioned()), "_h."+catalog.ValidFrom, seq, "FALSE", storedHas, stored),
		part("_s", p.CarriedNames(), p.validFrom("_s"), catalog.Of("_s", SeqColumn), isDelete, has, records+" _s"),
	}
	if p.Remembers() {
		recent := ""
		if p.Table.SoftDelete == "" {
			recent = p.validFrom("_d") + " >= _s." + sinceColumn
		}
		parts = append(parts, part("_d", p.identifying(), p.validFrom("_d"), rememberedSeq, "TRUE", none,
			fmt.Sprintf("%s _d, %s _s%s", p.Deleted(), p.earliest(records), Where(p.matches("_d"), recent))))
	}
	return nest(strings.Join(parts, "\nUNION ALL\n"))
}

// intervals turns the events into history rows.
func (p *Plan) intervals(records string) string {
	key := catalog.List("_s", p.Table.Key)
	window := fmt.Sprintf("PARTITION BY %s ORDER BY %s, %s", key, strings.Join(suffixed("_s", p.Table.Version, " NULLS FIRST"), ", "), catalog.Of("_s", SeqColumn))
	life := ""
	if p.hasLives() {
		life = fmt.Sprintf(",\n  SUM(CASE WHEN _s.%s THEN 1 ELSE 0 END) OVER (%s %s) AS %s", DeleteColumn, window, Running, lifeColumn)
	}
	from := nest(fmt.Sprintf("SELECT _s.*, ROW_NUMBER() OVER (%s) AS %s%s\nFROM %s _s", window, placeColumn, life, p.events(records)))
	from = nest(fmt.Sprintf("SELECT _s.*, %s AS %s\nFROM %s _s", p.isReplaced(), replacedColumn, from))
	from = nest(fmt.Sprintf("SELECT _s.*, LEAD(_s.%s) OVER (%s) AS %s\nFROM %s _s%s",
		catalog.ValidFrom, window, catalog.ValidTo, p.carryForward(from), Where("NOT _s."+replacedColumn)))
	return p.withComputed(p.withDefaults(from))
}

// isReplaced is the condition that a later event has the version of the event _s. A soft delete replaces
// no record, as the key's next version may need that record's values.
func (p *Plan) isReplaced() string {
	tiesNext := func(partition ...string) string {
		var terms []string
		for _, name := range p.Table.Version {
			terms = append(terms, fmt.Sprintf("LEAD(%[1]s) OVER (PARTITION BY %[2]s ORDER BY %[3]s) = %[1]s",
				catalog.Of("_s", name), catalog.List("_s", slices.Concat(p.Table.Key, partition)), placeColumn))
		}
		return "COALESCE(" + strings.Join(terms, " AND ") + ", FALSE)"
	}
	if !p.outlivesDeletes() {
		return tiesNext()
	}
	return fmt.Sprintf("CASE WHEN _s.%s THEN %s ELSE %s END", DeleteColumn, tiesNext(), tiesNext(DeleteColumn))
}

func (p *Plan) carryForward(from string) string {
	columns := p.versioned()
	if !slices.ContainsFunc(columns, func(c catalog.Column) bool { return p.historyGroup(c) != Everywhere }) {
		return from
	}
	fill := Fill{From: from, Partition: catalog.List("", p.Table.Key), Place: placeColumn}
	selected := []string{catalog.ValidFrom, SeqColumn, DeleteColumn, replacedColumn}
	if p.hasLives() { // Redshift takes no constant in a PARTITION BY
		fill.Partition, selected = fill.Partition+", "+lifeColumn, append(selected, lifeColumn)
	}
	for group := range p.historyGroups() + 1 {
		fill.Has = append(fill.Has, p.Has("", group))
	}
	filled := p.carry(fill, p.versionGroup)
	selected = append(selected, mask(filled, len(fill.Has))+" AS "+HasColumn)
	for _, column := range columns {
		value := catalog.Quote(column.Name)
		if group := p.historyGroup(column); group != Everywhere {
			value = filled.Value(column, group) + " AS " + value
		}
		selected = append(selected, value)
	}
	return nest(fmt.Sprintf("SELECT %s\nFROM %s _s", strings.Join(selected, ",\n  "), filled.From))
}

// withDefaults fills in what no earlier version had. A default that differs each time it is asked
// for, such as an identity or the time, is taken from the row itself.
func (p *Plan) withDefaults(from string) string {
	var values []string
	from += " _s"
	joined := false
	for _, column := range p.versioned() {
		if p.isRescued(column.Name) && p.hasRescued() {
			values = append(values, p.rescuedInVersion()+" AS "+catalog.Quote(column.Name))
			continue
		}
		fallback := column.Default
		if column.Identity != catalog.NoIdentity || column.Name == p.Table.RowNumber || varies(fallback) {
			fallback, joined = catalog.Of("_t", column.Name), true
		}
		if p.reworksHistory() {
			fallback = p.storedOr(column, fallback)
		}
		values = append(values, p.valueOr(Carried{Column: column, Group: p.historyGroup(column)}, fallback)+" AS "+catalog.Quote(column.Name))
	}
	if p.reworksHistory() {
		from += fmt.Sprintf("\nLEFT JOIN %s _h ON %s", p.history(), p.sameRank("_h", "_s"))
	}
	if joined {
		from += fmt.Sprintf("\nLEFT JOIN %s _t ON %s", p.Target(), p.matches("_t"))
	}
	return fmt.Sprintf("SELECT %s, _s.%s, _s.%s\nFROM %s%s", strings.Join(values, ", "), catalog.ValidFrom, catalog.ValidTo, from, Where("NOT _s."+DeleteColumn))
}

// varies says whether a default, as the catalog spells it, is anything but a constant.
func varies(expression string) bool {
	constant := expression == "" || expression == "true" || expression == "false" || strings.ContainsAny(expression[:1], "'0123456789")
	return !constant || strings.HasPrefix(expression, "'now'")
}

func (p *Plan) withComputed(query string) string {
	columns := p.versioned()
	if !slices.ContainsFunc(columns, func(c catalog.Column) bool { return c.Computed != "" }) {
		return query
	}
	var values []string
	for _, column := range columns {
		values = append(values, cmp.Or(column.Computed, catalog.Quote(column.Name)))
	}
	return fmt.Sprintf("SELECT %s, %s, %s\nFROM %s _s", strings.Join(values, ", "), catalog.ValidFrom, catalog.ValidTo, nest(query))
}
