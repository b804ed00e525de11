package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A record is late if its key's row, or a remembered hard delete, outranks it. It can still fill the fields that no
// newer record has set.

// Late is the table of the Seq of each late record.
func (p *Plan) Late() string { return p.TempName("late") }

// Fills is the table of the Seq of each late record that fills something. Its HasColumn says which fed columns.
func (p *Plan) Fills() string { return p.TempName("fills") }

func (p *Plan) createSeqs(name string, more ...catalog.Column) []string {
	return p.Dialect.Create(catalog.Definition{Name: name, Temporary: true, DistStyle: "even", Columns: append(p.Marks()[:1], more...)})
}

func (p *Plan) pickLate() Step {
	// Most rows are older than the whole batch, and this keeps them out of the join.
	recent := fmt.Sprintf("_t.%[1]s >= (SELECT %[1]s FROM %[2]s ORDER BY 1 LIMIT 1)", catalog.Quote(p.Table.Version[0]), p.Staging())
	query := p.outranked(p.Staging(), p.Remembers() && !p.outlivesDeletes(), recent)
	return Step{Kind: PickLate, Statements: append(p.createSeqs(p.Late()), "INSERT INTO "+p.Late()+"\n"+query), Creates: p.Late()}
}

func (p *Plan) createFills() Step {
	won := p.Dialect.Column(HasColumn, coltype.Type{Kind: coltype.Text, Length: maxFields}, false)
	return Step{Kind: FillLate, Statements: p.createSeqs(p.Fills(), won), Creates: p.Fills()}
}

func among(table string) string {
	return exists(table+" _l", fmt.Sprintf("_l.%[1]s = _s.%[1]s", SeqColumn))
}

func (p *Plan) isLate() string { return among(p.Late()) }

// notLate is empty if no record is late, which saves a join.
func (p *Plan) notLate() string {
	if p.LateCount == 0 {
		return ""
	}
	return "NOT " + p.isLate()
}

// lateOf is a subquery for the late ones among some staged records.
func (p *Plan) lateOf(records string) string {
	return nest("SELECT * FROM " + records + " _s" + Where(p.isLate()))
}

func (p *Plan) keysOf(records string) string {
	return nest(fmt.Sprintf("SELECT DISTINCT %s FROM %s _s", catalog.List("_s", p.Table.Key), records))
}

// RowsOfLate is what follows FROM to give, as _t, the rows of the late ones among some staged records.
func (p *Plan) RowsOfLate(records string) string {
	return p.Target() + " _t" + Where(exists(p.lateOf(records)+" _s", p.matches("_t")))
}

// rememberLate keeps the hard deletes that were stale. Each may yet stand between a row and a late record.
func (p *Plan) rememberLate() string {
	return p.remember(p.Staging(), "NOT "+exists(p.Deleted()+" _d", p.matches("_d"), p.sameRank("_d", "_s")), p.noNewerDelete())
}

// claims lists all that has set a field of the late records' keys: they themselves, the notes, the whole rows and
// the hard deletes. Notes above a row's version are left from a row that someone else has deleted.
func (p *Plan) claims(late string) string {
	part := func(alias, seq, fields, from string, conditions ...string) string {
		return fmt.Sprintf("SELECT %s, %s AS %s, %s AS %s\nFROM %s%s",
			catalog.List(alias, p.identifying()), seq, SeqColumn, fields, HasColumn, from, Where(conditions...))
	}
	keys := p.keysOf(late) + " _s"
	rows := nest(fmt.Sprintf("SELECT %s FROM %s _t, %s%s", catalog.List("_t", p.identifying()), p.Target(), keys, Where(p.matches("_t"))))
	parts := []string{
		part("_s", "_s."+SeqColumn, p.stagedFields(), late+" _s", p.hasRow(p.outranks("_t"))),
		part("_n", storedSeq, p.notedFields(), p.Patches()+" _n, "+rows+" _s", p.matches("_n"), p.yields("_n")),
		part("_t", storedSeq, p.storedFields("_t"), p.Target()+" _t, "+keys, p.matches("_t"), p.unnoted("_t")),
	}
	if p.Remembers() && !p.outlivesDeletes() {
		parts = append(parts, part("_d", storedSeq, p.everyField("1"), p.Deleted()+" _d, "+keys, p.matches("_d")))
	}
	return nest(strings.Join(parts, "\nUNION ALL\n"))
}

// fillable are the fed columns that the batch's records may set.
func (p *Plan) fillable() []fedColumn {
	clears := p.Deletes && p.Table.SoftDelete == ""
	return slices.DeleteFunc(p.fedColumns(), func(c fedColumn) bool {
		return p.CarriedAt(c.Name) < 0 && (!clears || c.Identity != catalog.NoIdentity)
	})
}

// pickFills fills Fills. Each field goes to its newest claim.
func (p *Plan) pickFills(records string) []string {
	fillable := map[int]bool{}
	for _, column := range p.fillable() {
		fillable[column.place] = true
	}
	falling := append(suffixed("_s", p.Table.Version, " DESC NULLS LAST"), "_s."+SeqColumn+" DESC")
	window := fmt.Sprintf("PARTITION BY %s ORDER BY %s %s", catalog.List("_s", p.Table.Key), strings.Join(falling, ", "), Running)
	won := p.digits(never, func(column fedColumn) string {
		if !fillable[column.place] {
			return never
		}
		return fmt.Sprintf("%[1]s AND SUM(CASE WHEN %[1]s THEN 1 ELSE 0 END) OVER (%[2]s) = 1", p.Has("_s", column.place), window)
	})
	ranked := nest(fmt.Sprintf("SELECT _s.%s, %s AS %s\nFROM %s _s", SeqColumn, won, HasColumn, p.claims(p.lateOf(records))))
	return []string{"DELETE FROM " + p.Fills(),
		fmt.Sprintf("INSERT INTO %s\nSELECT * FROM %s _s%s", p.Fills(), ranked, Where(SeqColumn+" >= 0", HasColumn+" LIKE '%1%'"))}
}

// filling is a subquery for the records in Fills.
func (p *Plan) filling() string {
	return nest("SELECT * FROM " + p.Staging() + " _s" + Where(among(p.Fills())))
}

// noteFills gives a note to each record in Fills, and first to its row.
func (p *Plan) noteFills() []string {
	return []string{
		p.noteStored(p.Target(), exists(p.filling()+" _s", p.matches("_t"))),
		p.note("_s", p.stagedFields(), p.filling(), p.notHardDelete(), p.unnoted("_s", "_n."+fieldsColumn+" = "+p.stagedFields())),
	}
}

// fillsByKey is a subquery with a row for each key in Fills. Its HasColumn has a digit for each fillable column.
func (p *Plan) fillsByKey() string {
	columns := p.fillable()
	window := "PARTITION BY " + catalog.List("_s", p.Table.Key)
	selected := []string{catalog.List("_s", p.Table.Key), "_f." + HasColumn,
		fmt.Sprintf("ROW_NUMBER() OVER (%s ORDER BY %s) AS %s, COUNT(*) OVER (%[1]s) AS %[4]s", window, p.Rising("_s"), placeColumn, countColumn)}
	fill := Fill{Partition: catalog.List("", p.Table.Key), Place: placeColumn}
	for _, column := range columns {
		selected = append(selected, fmt.Sprintf("CASE WHEN %s THEN %s END AS %s", p.Has("_f", column.place), p.lateValue(column.Column), catalog.Quote(column.Name)))
		fill.Has = append(fill.Has, p.Has("", column.place))
	}
	if p.hasRescued() {
		selected = append(selected, catalog.Of("_s", catalog.RescuedColumn))
	}
	fill.From = nest(fmt.Sprintf("SELECT %s\nFROM %s _s, %s _f\nWHERE _f.%s = _s.%[4]s", strings.Join(selected, ",\n  "), p.Staging(), p.Fills(), SeqColumn))
	filled := p.carry(fill, p.fillGroup)
	selected = []string{fill.Partition, placeColumn, countColumn, mask(filled, len(columns)) + " AS " + HasColumn}
	for group, column := range columns {
		selected = append(selected, filled.Value(column.Column, group)+" AS "+catalog.Quote(column.Name))
	}
	if p.hasRescued() {
		selected = append(selected, filled.Value(p.Column(catalog.RescuedColumn), nowhere)+" AS "+catalog.Quote(catalog.RescuedColumn))
	}
	carried := nest(fmt.Sprintf("SELECT %s\nFROM %s _s", strings.Join(selected, ",\n  "), filled.From))
	return nest("SELECT * FROM " + carried + " _s" + Where(placeColumn+" = "+countColumn))
}

// lateValue is what the record _s gives a column. A delete puts its default back.
func (p *Plan) lateValue(column catalog.Column) string {
	value := catalog.Of("_s", column.Name)
	if p.CarriedAt(column.Name) < 0 {
		value = fmt.Sprintf("CAST(NULL AS %s)", column.TypeName())
	}
	if !p.Deletes || column.Default == "" {
		return value
	}
	return fmt.Sprintf("CASE WHEN _s.%s THEN %s ELSE %s END", DeleteColumn, column.Default, value)
}

func (p *Plan) fillAssignments() (assignments []assignment) {
	for group, column := range p.fillable() {
		value := fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", p.Has("_s", group), catalog.Of("_s", column.Name), catalog.Of("_t", column.Name))
		assignments = append(assignments, assignment{column.Name, value})
	}
	if p.hasRescued() {
		assignments = append(assignments, assignment{catalog.RescuedColumn, p.rescuedOr(p.fillGroup, p.rescuedInRow)})
	}
	return assignments
}

// fill passes over a row that has lost its note, as another writer has since changed its version.
func (p *Plan) fill() string {
	return p.set(p.fillAssignments(), p.fillsByKey(), exists(p.Patches()+" _n", p.sameRank("_n", "_t")))
}

// Unfilled is what follows FROM to give the rows that Fills would still change.
func (p *Plan) Unfilled() string {
	return fmt.Sprintf("%s _s, %s _t%s", p.fillsByKey(), p.Target(), Where(p.matches("_t"), differs(p.fillAssignments())))
}

// Clearing is what follows FROM to give, as _s, the deletes in Fills that would clear a fed column.
func (p *Plan) Clearing(column catalog.Column) string {
	place := slices.Index(p.Memory.Fed.Columns, column.Name)
	return fmt.Sprintf("%s _s, %s _f%s", p.Staging(), p.Fills(), Where(fmt.Sprintf("_f.%[1]s = _s.%[1]s", SeqColumn), "_s."+DeleteColumn, p.Has("_f", place)))
}

// overdue is a subquery for the newest soft delete of each of some records' keys, if it outranks the key's
// row. It came when there was no row to flag.
func (p *Plan) overdue(records string) string {
	falling := strings.Join(suffixed("_d", p.Table.Version, " DESC NULLS LAST"), ", ")
	deletes := nest(fmt.Sprintf("SELECT _d.*, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s) AS %s\nFROM %s _d%s",
		catalog.List("_d", p.Table.Key), falling, placeColumn, p.Deleted(), Where(exists(records+" _s", p.matches("_d")))))
	known := catalog.Of("_s", p.Table.Version[0]) + " IS NOT NULL"
	return nest("SELECT * FROM " + deletes + " _s" + Where(placeColumn+" = 1", known, p.hasRow(p.Behind())))
}

// flagOverdue applies those deletes.
func (p *Plan) flagOverdue(records string) []string {
	deletes := p.overdue(records)
	return []string{
		p.noteStored(deletes+" _s, "+p.Target(), p.matches("_t")), // Redshift takes no window in a correlated subquery
		p.note("_s", p.everyField("0"), deletes, p.unnoted("_s")),
		p.flag(deletes, p.yields("_t")),
	}
}

// clearBelowFloor is the step, if one is needed, that does to patched rows what a late delete at the floor
// would. A NOT NULL column keeps its value, as a floor is no record that could be refused.
func (p *Plan) clearBelowFloor() []Step {
	hasNotes := p.Memory.Fed.Noted && (p.Found.Patches.Exists() || p.Rows != nil) && p.Memory.Fed.Version == catalog.OrderColumn
	if p.Removal.Below == "" || p.Table.SoftDelete != "" || !hasNotes {
		return nil
	}
	var assignments []assignment
	cleared := map[int]bool{}
	for _, column := range p.fedColumns() {
		if !column.Required() && column.Identity == catalog.NoIdentity {
			value := fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", p.Has("_s", column.place), catalog.Of("_t", column.Name), cmp.Or(column.Default, "NULL"))
			assignments, cleared[column.place] = append(assignments, assignment{column.Name, value}), true
		}
	}
	if len(assignments) == 0 {
		return nil
	}
	kept := p.digits(always, func(column fedColumn) string {
		if !cleared[column.place] {
			return always
		}
		return fmt.Sprintf("MAX(CASE WHEN %s THEN 1 ELSE 0 END) = 1", p.Has("_s", column.place))
	})
	key := catalog.List("", p.Table.Key)
	above := nest(fmt.Sprintf("SELECT %s, %s AS %s FROM %s _n%s", key, p.notedFields(), HasColumn, p.Patches(),
		Where(catalog.OrderColumn+" >= "+p.Dialect.Literal(p.Removal.Below))))
	byKey := nest(fmt.Sprintf("SELECT %s, %s AS %s FROM %s _s GROUP BY %[1]s", key, kept, HasColumn, above))
	everywhere := *p
	everywhere.Unbounded = true
	return []Step{single(Remove, everywhere.set(assignments, byKey, "_s."+HasColumn+" LIKE '%0%'", exists(p.Patches()+" _n", p.sameRank("_n", "_t"))))}
}
