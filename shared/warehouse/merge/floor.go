package merge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Removal says which stored rows a batch's new floor leaves below it, and so removes or flags.
type Removal struct {
	// Scope is empty for the whole table.
	Scope []ScopeValue
	// Below picks the rows whose order column is lower, before the batch's own are written. In a
	// snapshot it is empty, and the rows are those whose keys the batch lacks.
	Below string
	// Raised are those of the job's Floors that are new. Below is the highest.
	Raised []string
	// At is when the rows end in the history, and when a snapshot's begin.
	At time.Time
	// Spared are keys that keep their rows, as their records were rejected.
	Spared []Key
	// Newer are other scopes whose rows a set must leave to them.
	Newer []ScopeText

	// MaxShrink is the percentage of the scope's rows that may go.
	MaxShrink float64
	// Damage, unless empty, is why the files can't be trusted to name every row. Nothing is then removed.
	Damage string
	// Confirmed lifts MaxShrink. It also has a table without a key swapped in spite of Damage.
	Confirmed bool
	// Records counts those that take the place of the rows, where there is no key.
	Records int64

	// Stored, unless nil, may save a snapshot reading the table.
	Stored *StoredRows `json:"-"`
}

// ScopeValue is a column, and the encoded value that all of a scope's rows have in it. NULL is nil.
type ScopeValue struct {
	Column string
	Value  []byte
}

// Key holds the encoded values of the key's columns.
type Key [][]byte

func (k Key) clone() Key {
	own := make(Key, len(k))
	for i, value := range k {
		own[i] = slices.Clone(value)
	}
	return own
}

// Removed is what came of a Removal. Each count is observed.
type Removed struct {
	Rows int64
	// Withheld rows stay because of Damage, and Refused ones because the database wouldn't let them go.
	Withheld, Refused int64
	Damage            string
	// Unchanged counts a snapshot's records whose rows were as they say already.
	Unchanged int64
}

// GuardError means that a batch must wait for a person's confirmation. Its transaction must be rolled back.
type GuardError struct{ Reason string }

func (e *GuardError) Error() string { return e.Reason }

// guardedRows is the least size of a scope that MaxShrink applies to.
const guardedRows = 100

func (r *Removal) guard(stored, removing int64) error {
	if r.Confirmed || stored < guardedRows || float64(removing)*100 <= r.MaxShrink*float64(stored) {
		return nil
	}
	return &GuardError{fmt.Sprintf("it would remove %d of %d rows, which is more than max_shrink allows (%v%%)", removing, stored, r.MaxShrink)}
}

// Comparer is how a warehouse spells and compares values.
type Comparer interface {
	// Constant is the SQL of an encoded value.
	Constant(column catalog.Column, encoded []byte) string
	// Same is true if two values are exactly alike, false if they differ, and NULL if either is.
	Same(column catalog.Column, a, b string) string
}

// gone is the table of the keys of the rows to remove, and spared that of the keys that keep theirs.
func (p *Plan) gone() string   { return p.TempName("gone") }
func (p *Plan) spared() string { return p.TempName("spared") }

func (p *Plan) keyColumns() (columns []catalog.Column) {
	for _, name := range p.Table.Key {
		columns = append(columns, p.Column(name).Bare())
	}
	return columns
}

func (p *Plan) createKeys(table string) []string {
	return p.Dialect.Create(p.besideTarget(catalog.Definition{Name: table, Temporary: true, Columns: p.keyColumns()}))
}

// insertKeys keeps each statement far below Redshift's limit.
func (p *Plan) insertKeys(table string, keys []Key) (statements []string) {
	const statementBytes = 1 << 20
	columns, rows, size := p.keyColumns(), []string{}, 0
	for n, key := range keys {
		values := make([]string, len(key))
		for i, value := range key {
			values[i] = p.Dialect.Constant(columns[i], value)
			size += len(values[i])
		}
		rows = append(rows, "("+strings.Join(values, ", ")+")")
		if size > statementBytes || n == len(keys)-1 {
			statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES %s", table, strings.Join(rows, ", ")))
			rows, size = rows[:0], 0
		}
	}
	return statements
}

// InScope gives the conditions that a stored row is one of the scope's. No record can name a row whose key is NULL.
func (p *Plan) InScope(alias string) (conditions []string) {
	for _, s := range p.Removal.Scope {
		test := " IS NULL"
		if s.Value != nil {
			test = " = " + p.Dialect.Constant(p.Column(s.Column), s.Value)
		}
		conditions = append(conditions, catalog.Of(alias, s.Column)+test)
	}
	for _, name := range p.Table.Key {
		if !p.Column(name).NotNull {
			conditions = append(conditions, catalog.Of(alias, name)+" IS NOT NULL")
		}
	}
	return conditions
}

// isLive is InScope, without the rows that are flagged as deleted.
func (p *Plan) isLive(alias string, more ...string) []string {
	return slices.Concat(p.InScope(alias), []string{p.notFlagged(alias)}, more)
}

// liveRows is what follows FROM to give them, as _t.
func (p *Plan) liveRows(more ...string) string {
	return p.Target() + " _t" + Where(p.isLive("_t", more...)...)
}

// findGone fills the table gone. staged says whether Staging exists.
func (p *Plan) findGone(staged bool) string {
	below := ""
	switch {
	case p.Removal.Below != "":
		below = not(catalog.Of("_t", catalog.OrderColumn) + " >= " + p.Dialect.Literal(p.Removal.Below))
	case staged:
		below = fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s _s WHERE %s)", p.Staging(), p.SameKey("_t", "_s"))
	}
	return fmt.Sprintf("INSERT INTO %s\nSELECT %s\nFROM %s", p.gone(), catalog.List("_t", p.Table.Key), p.liveRows(below))
}

// spare takes keys out of gone. Its last statement counts them.
func (p *Plan) spare(keys []Key) []string {
	return slices.Concat(p.createKeys(p.spared()), p.insertKeys(p.spared(), keys),
		[]string{fmt.Sprintf("DELETE FROM %s USING %s _s WHERE %s", p.gone(), p.spared(), p.SameKey(p.gone(), "_s"))})
}

// remove deletes or flags the rows whose keys a relation has.
func (p *Plan) remove(keys string) string {
	if p.Table.SoftDelete == "" { // Redshift allows no alias for the target
		return fmt.Sprintf("DELETE FROM %s\nUSING %s _s%s", p.Target(), keys, Where(p.isLive(p.Target(), p.SameKey(p.Target(), "_s"))...))
	}
	flag := catalog.Quote(p.Table.SoftDelete) + " = TRUE"
	for _, set := range p.watermarks() {
		flag += ", " + catalog.Quote(set.column) + " = " + set.value
	}
	return fmt.Sprintf("UPDATE %s AS _t\nSET %s\nFROM %s _s%s", p.Target(), flag, keys, Where(p.isLive("_t", p.SameKey("_t", "_s"))...))
}

// forgetStaying takes the keys whose rows are still there out of gone.
func (p *Plan) forgetStaying() string {
	return fmt.Sprintf("DELETE FROM %s\nUSING %s", p.gone(), p.liveRows(p.SameKey("_t", p.gone())))
}

// removeScope is for a table without a key. TRUNCATE would block readers, or commit.
func (p *Plan) removeScope() string {
	return "DELETE FROM " + p.Target() + Where(p.InScope(p.Target())...)
}

// closeGone ends the removed rows' intervals, if there is a history.
func (p *Plan) closeGone() []string {
	if !p.Table.History || p.Rows == nil && !p.Found.History.Exists() {
		return nil
	}
	return []string{p.closeIntervals(p.gone() + " _s")}
}

// closeIntervals ends the open interval, _h, of each key that _s has.
func (p *Plan) closeIntervals(from string, conditions ...string) string {
	return fmt.Sprintf("UPDATE %s AS _h\nSET %s = GREATEST(_h.%s, %s)\nFROM %s%s", p.history(), catalog.ValidTo, catalog.ValidFrom, p.floorTime(), from,
		Where(append([]string{p.SameKey("_h", "_s"), "_h." + catalog.ValidTo + " IS NULL"}, conditions...)...))
}

func (p *Plan) floorTime() string {
	return "CAST('" + p.Removal.At.UTC().Format("2006-01-02 15:04:05.000000") + "+00' AS timestamptz)"
}
