package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A note is a row of the table of patches, _n. It has a record's key and version, and says which fields the
// record set. A stored row with no note of its own version is whole, so whole records need none.

// fieldsColumn has a digit for each of Fed.Columns: 1 if the record set it. Later columns were not set.
const fieldsColumn = catalog.OwnPrefix + "fields"

// maxFields leaves room for dropped columns, which keep their places.
const maxFields = 8192

// Patches is the quoted name of the table of notes.
func (p *Plan) Patches() string { return catalog.Qualified(p.Found.Patches.Name) }

// MayFill says whether a late record may find a field that no newer record has set.
func (p *Plan) MayFill() bool {
	fed := p.Memory.Fed
	return p.Ranked() && (fed.Noted || len(fed.Additions) > 0 || p.outlivesDeletes())
}

// outlivesDeletes says that a record older than a remembered delete still makes a row, which is then flagged.
func (p *Plan) outlivesDeletes() bool { return p.Table.SoftDelete != "" && p.Remembers() }

func (p *Plan) patchesDefinition() catalog.Definition {
	table := p.deletedDefinition()
	table.Name = p.Patches()
	table.Columns = append(table.Columns, p.Dialect.Column(fieldsColumn, coltype.Type{Kind: coltype.Text, Length: maxFields}, false))
	return table
}

// Conditions that digits spells without a test.
const (
	always = "TRUE"
	never  = "FALSE"
)

// digits is the SQL of a text with a digit for each of Fed.Columns: 1 where the column meets its
// condition. A column that is no longer fed takes the condition gone.
func (p *Plan) digits(gone string, condition func(fedColumn) string) string {
	return p.spell(p.perColumn(gone, condition))
}

func (p *Plan) perColumn(gone string, condition func(fedColumn) string) []string {
	conditions := slices.Repeat([]string{gone}, len(p.Memory.Fed.Columns))
	for _, column := range p.fedColumns() {
		conditions[column.place] = condition(column)
	}
	return conditions
}

func (p *Plan) spell(conditions []string) string {
	var runs []string
	for len(conditions) > 0 {
		first, size := conditions[0], 1
		for size < len(conditions) && conditions[size] == first {
			size++
		}
		switch first {
		case always:
			runs = append(runs, repeated("1", size))
		case never:
			runs = append(runs, repeated("0", size))
		default:
			runs = append(runs, fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", first, repeated("1", size), repeated("0", size)))
		}
		conditions = conditions[size:]
	}
	if len(runs) == 0 {
		runs = []string{"''"}
	}
	return p.asDigits(strings.Join(runs, " || "))
}

func repeated(digit string, count int) string { return "'" + strings.Repeat(digit, count) + "'" }

func (p *Plan) asDigits(text string) string {
	return fmt.Sprintf("CAST(%s AS varchar(%d))", text, max(len(p.Memory.Fed.Columns), 1))
}

// everyField spells all the fed columns as set, or as not.
func (p *Plan) everyField(digit string) string {
	return p.asDigits(repeated(digit, len(p.Memory.Fed.Columns)))
}

// notedFields is what the note _n says, with a digit for each column that has been fed since.
func (p *Plan) notedFields() string {
	if digits, needed := p.notedWithNulls(); needed {
		return digits
	}
	return p.asDigits(fmt.Sprintf("RPAD(_n.%s, %d, '0')", fieldsColumn, len(p.Memory.Fed.Columns)))
}

// stagedFields spells the fields that the record _s sets. A hard delete sets them all, to their defaults.
func (p *Plan) stagedFields() string {
	if p.Table.SoftDelete != "" {
		return p.stagedFieldsOr("0")
	}
	return p.stagedFieldsOr("1")
}

// stagedFieldsOr spells the fields that the record _s has, and one digit throughout for a delete.
func (p *Plan) stagedFieldsOr(ofDelete string) string {
	conditions := p.perColumn(always, func(column fedColumn) string {
		switch at := p.CarriedAt(column.Name); {
		case at < 0:
			return never
		case p.Carried[at].Group == Everywhere:
			return always
		default:
			return p.Has("_s", p.Carried[at].Group)
		}
	})
	fields := p.spell(p.withStagedNulls(conditions))
	if !p.Deletes {
		return fields
	}
	return fmt.Sprintf("CASE WHEN _s.%s THEN %s ELSE %s END", DeleteColumn, p.everyField(ofDelete), fields)
}

// looksUnset is the condition that a row with no note may be older than an added column, and has no value in it
// that a record must have put there. A record that would leave such a row gets a note, even if it is whole.
func (p *Plan) looksUnset(alias string, column fedColumn) string {
	old := catalog.Of(alias, p.Table.Version[0]) + " <= " + p.Dialect.Literal(column.addition.Highest)
	if column.Default != "" {
		return old
	}
	return old + " AND " + catalog.Of(alias, column.Name) + " IS NULL"
}

// anyUnset lists looksUnset for each added column.
func (p *Plan) anyUnset(alias string) (conditions []string) {
	for _, column := range p.fedColumns() {
		if column.addition != nil {
			conditions = append(conditions, p.looksUnset(alias, column))
		}
	}
	return conditions
}

// storedFields spells the fields that have been set in a stored row with no note.
func (p *Plan) storedFields(alias string) string {
	conditions := p.perColumn(always, func(column fedColumn) string {
		if column.addition == nil {
			return always
		}
		return not(p.looksUnset(alias, column))
	})
	return p.spell(p.withStoredScalars(alias, p.withoutNulls(conditions)))
}

// isPartial is the condition that a staged record needs a note.
func (p *Plan) isPartial(alias string) string {
	reasons := []string{always}
	if !p.lacksFed() {
		reasons = p.anyUnset(alias)
		if p.Groups > 0 {
			reasons = append(reasons, p.lacksOrNulls(alias))
		}
	}
	switch {
	case !p.Deletes:
		return either(reasons)
	case p.Table.SoftDelete != "":
		return either(append(reasons, catalog.Of(alias, DeleteColumn)))
	}
	return p.NotDelete(alias) + " AND " + either(reasons)
}

func either(conditions []string) string {
	if len(conditions) == 0 {
		return never
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}

// sameRank joins two relations by key and version.
func (p *Plan) sameRank(a, b string) string {
	var terms []string
	for _, name := range p.identifying() {
		terms = append(terms, catalog.Of(a, name)+" = "+catalog.Of(b, name))
	}
	return strings.Join(terms, " AND ")
}

func exists(from string, conditions ...string) string {
	conditions = slices.DeleteFunc(conditions, func(c string) bool { return c == "" })
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s WHERE %s)", from, strings.Join(conditions, " AND "))
}

func (p *Plan) unnoted(alias string, conditions ...string) string {
	return "NOT " + exists(p.Patches()+" _n", append([]string{p.sameRank("_n", alias)}, conditions...)...)
}

func (p *Plan) note(alias, fields, from string, conditions ...string) string {
	identifying := p.identifying()
	return fmt.Sprintf("INSERT INTO %s (%s, %s)\nSELECT %s, %s\nFROM %s %s%s", p.Patches(), catalog.List("", identifying), fieldsColumn,
		catalog.List(alias, identifying), fields, from, alias, Where(conditions...))
}

// noteStored writes down what some rows, _t, of the table or its history say by having no note. It comes
// before whatever would change that: a patch's version, a filled value, or another note of their version.
func (p *Plan) noteStored(table string, conditions ...string) string {
	return p.note("_t", p.storedFields("_t"), table, append(conditions, p.unnoted("_t"))...)
}

// notesBefore are the steps that come before the writes, in a batch that has patches.
func (p *Plan) notesBefore() []Step {
	if !p.Notes {
		return nil
	}
	var statements []string
	staged := p.Staging() + " _s"
	if p.Table.History && p.Found.Exists() {
		statements = append(statements, p.noteStored(p.history(), exists(staged, p.sameRank("_t", "_s"), p.isPartial("_s"))))
	}
	if !p.StartsEmpty() {
		statements = append(statements, p.noteStored(p.Target(), exists(staged, p.matches("_t"), p.isPartial("_s"), p.yields("_t"))))
		statements = append(statements, p.noteScalars()...)
	}
	steps := []Step{p.pickShared(), p.pickLate()}
	if len(statements) > 0 {
		steps = slices.Insert(steps, 0, Step{Kind: NoteRows, Statements: statements})
	}
	return steps
}

// notesAfter is the step, if one is needed, that follows the writes. A note goes once a record that is no
// older has all its fields, so a key keeps at most one for each shape of record. A history needs the older ones too.
func (p *Plan) notesAfter() []Step {
	var statements []string
	if p.Ranked() && p.Memory.Fed.Noted && p.Found.Patches.Exists() {
		reached := p.yields(p.Patches())
		if p.Table.History {
			reached = p.sameRank(p.Patches(), "_s")
		}
		covered := fmt.Sprintf("%s LIKE REPLACE(%s.%s, '0', '_') || '%%'", p.stagedFields(), p.Patches(), fieldsColumn)
		conditions := append([]string{p.matches(p.Patches()), reached, covered}, p.notesNoScalar(p.Patches())...)
		statements = append(statements, fmt.Sprintf("DELETE FROM %s\nUSING %s _s%s", p.Patches(), p.Staging(), Where(conditions...)))
	}
	if p.Notes {
		conditions := []string{p.notHardDelete()}
		if !p.Table.History && p.LateCount > 0 {
			conditions = append(conditions, p.notedAtOnce())
		}
		statements = append(statements, p.note("_s", p.stagedFields(), p.needingNotes(), conditions...))
	}
	if len(statements) == 0 {
		return nil
	}
	return []Step{{Kind: NotePatches, Statements: statements}}
}

// shared is the table of the keys that have several staged records. Its partialColumn is 1 if any of them needs a note.
func (p *Plan) shared() string { return p.TempName("shared") }

const partialColumn = catalog.OwnPrefix + "partial"

func (p *Plan) pickShared() Step {
	columns := append(p.keyColumns(), p.Dialect.Column(partialColumn, coltype.Type{Kind: coltype.Int32}, false))
	creating := p.Dialect.Create(p.besideTarget(catalog.Definition{Name: p.shared(), Temporary: true, Columns: columns}))
	filling := fmt.Sprintf("INSERT INTO %s\nSELECT %s, MAX(CASE WHEN %s THEN 1 ELSE 0 END)\nFROM %s _s GROUP BY %[2]s HAVING COUNT(*) > 1",
		p.shared(), catalog.List("_s", p.Table.Key), p.isPartial("_s"), p.Staging())
	return Step{Kind: PickShared, Statements: append(creating, filling), Creates: p.shared()}
}

// sharesKey is the condition that another staged record has the key of _s.
func (p *Plan) sharesKey(conditions ...string) string {
	return exists(p.shared()+" _o", append([]string{p.SameKey("_o", "_s")}, conditions...)...)
}

// needingNotes is a subquery for the staged records that are partial, or whole but beside a partial one.
func (p *Plan) needingNotes() string {
	all := "SELECT * FROM " + p.Staging() + " _s"
	return nest(all + Where(p.isPartial("_s")) + "\nUNION ALL\n" + all + Where(not(p.isPartial("_s")), p.sharesKey("_o."+partialColumn+" = 1")))
}

// notHardDelete leaves out the records that are kept as remembered deletes instead.
func (p *Plan) notHardDelete() string {
	if p.Table.SoftDelete != "" {
		return ""
	}
	return p.NotDelete("_s")
}
