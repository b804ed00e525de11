package merge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Ranked says whether a key's records take effect in order of version.
func (l *Layout) Ranked() bool {
	return l.Keyed() && l.Table.Mode != config.Insert && !l.IsSnapshot() && len(l.Table.Version) > 0
}

// LearnFed brings Memory.Fed up to date, and settles Notes. renamed maps the old names of columns to their
// new ones. It says whether it has read the table's rows, which must then still be the same under the lock.
func (r *Run) LearnFed(ctx context.Context, renamed map[string]string) (readRows bool, err error) {
	fed := r.rememberedFed(renamed)
	r.Memory.Fed = fed
	if !r.Ranked() {
		return false, nil
	}
	isFirst, known := fed.Version == "", len(fed.Columns)
	if fed.Version != r.Table.Version[0] {
		fed.Version, fed.Additions = r.Table.Version[0], nil
	}
	added := r.feedable(func(c catalog.Column) bool { return r.CarriedAt(c.Name) >= 0 && !slices.Contains(fed.Columns, c.Name) })
	if isFirst && !r.StartsEmpty() {
		readRows = true
		rows, err := r.Session.Query(ctx, "SELECT 1 FROM "+r.Target()+" LIMIT 1")
		if err != nil {
			return true, err
		}
		if len(rows) > 0 {
			fed.Columns = r.feedable(r.mayHaveBeenFed)
		}
		known = len(fed.Columns)
		added = slices.DeleteFunc(added, func(name string) bool { return slices.Contains(fed.Columns, name) })
	}
	fed.Columns = append(fed.Columns, added...)
	if !r.StartsEmpty() && slices.ContainsFunc(added, r.tellsAbsentFromNull) {
		readRows = true
		highest, err := r.highestVersion(ctx)
		if err != nil {
			return true, err
		}
		if len(highest) > 0 {
			fed.Additions = append(fed.Additions, catalog.Addition{From: known, To: len(fed.Columns), Highest: highest[0][0]})
		}
	}
	r.placeObjects(&fed, known)
	r.Memory.Fed = fed
	r.Notes, err = r.needsNotes()
	r.Memory.Fed.Noted = fed.Noted || r.Notes
	return readRows, err
}

var errNeedsNotes = errors.New("some rows need notes, which their transaction was begun without")

// CheckNotes is for Rows that have replaced those which LearnFed saw.
func (p *Plan) CheckNotes() error {
	if !p.Ranked() || p.Notes {
		return nil
	}
	needed, err := p.needsNotes()
	if needed {
		return errNeedsNotes
	}
	return err
}

// rememberedFed is a copy of what was known, under the columns' present names.
func (p *Plan) rememberedFed(renamed map[string]string) catalog.Fed {
	if p.StartsEmpty() {
		return catalog.Fed{}
	}
	fed := p.Memory.Fed
	fed.Columns, fed.Additions = slices.Clone(fed.Columns), slices.Clone(fed.Additions)
	for i, name := range fed.Columns {
		if to, ok := renamed[name]; ok {
			fed.Columns[i] = to
		} else if _, exists := catalog.Find(p.Found.Columns, name); !exists || isRenamedTo(renamed, name) {
			fed.Columns[i] = ""
		}
	}
	if to, ok := renamed[fed.Version]; ok {
		fed.Version = to
	}
	return fed
}

func isRenamedTo(renamed map[string]string, name string) bool {
	for _, to := range renamed {
		if to == name {
			return true
		}
	}
	return false
}

// feedable names the columns that a late record could fill, and that pass a test.
func (p *Plan) feedable(test func(catalog.Column) bool) (names []string) {
	own := append(p.identifying(), p.Table.SoftDelete, p.Table.RowNumber)
	for _, c := range p.Columns {
		if c.Computed == "" && c.Identity != catalog.Always && !slices.Contains(own, c.Name) && !p.IsWatermark(c.Name) && !p.isRescued(c.Name) && test(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

// mayHaveBeenFed is for rows of unknown origin, which count as whole. A column that the database fills by
// itself is left out, or every record would be a patch.
func (p *Plan) mayHaveBeenFed(c catalog.Column) bool {
	_, exists := catalog.Find(p.Found.Columns, c.Name)
	return exists && (p.CarriedAt(c.Name) >= 0 || c.Identity == catalog.NoIdentity && !varies(c.Default))
}

// tellsAbsentFromNull is false for a column that every record sets, even one from before it was added.
func (p *Plan) tellsAbsentFromNull(name string) bool {
	column := p.Column(name)
	absentNull := p.Table.AbsentNull || p.Table.Envelope == config.DynamoDB
	return !absentNull || column.NotNull || column.Identity != catalog.NoIdentity
}

// highestVersion gives one row with one value, or no row. A history may have outlived the table's highest.
func (r *Run) highestVersion(ctx context.Context) ([][]string, error) {
	version := r.Table.Version[0]
	var queries []string
	for _, relation := range []catalog.Relation{r.Found.Relation, r.Found.History} {
		if _, has := catalog.Find(relation.Columns, version); has && (r.Table.History || relation.Name == r.Found.Name) {
			queries = append(queries, fmt.Sprintf("SELECT %[1]s FROM %[2]s WHERE %[1]s IS NOT NULL", catalog.Quote(version), catalog.Qualified(relation.Name)))
		}
	}
	if len(queries) == 0 {
		return nil, nil
	}
	return r.Session.Query(ctx, strings.Join(queries, "\nUNION ALL\n")+"\nORDER BY 1 DESC LIMIT 1")
}

// fedColumn is one of Fed.Columns that the table still has.
type fedColumn struct {
	catalog.Column
	place int
	// addition is set if some rows may be older than the column.
	addition *catalog.Addition
}

func (p *Plan) fedColumns() (columns []fedColumn) {
	fed, identifying := p.Memory.Fed, p.identifying()
	for place, name := range fed.Columns {
		column := fedColumn{Column: p.Column(name), place: place}
		if column.Name == "" || slices.Contains(identifying, name) {
			continue
		}
		for i, addition := range fed.Additions {
			if addition.From <= place && place < addition.To && p.tellsAbsentFromNull(name) {
				column.addition = &fed.Additions[i]
			}
		}
		columns = append(columns, column)
	}
	return columns
}

// lacksFed says whether some fed column is in none of the batch's records.
func (p *Plan) lacksFed() bool {
	return slices.ContainsFunc(p.fedColumns(), func(c fedColumn) bool { return p.CarriedAt(c.Name) < 0 })
}

// needsNotes says whether some record would leave a row that doesn't show which fields were set.
func (p *Plan) needsNotes() (bool, error) {
	switch {
	case p.Rows == nil:
		return false, nil
	case p.Deletes && p.Table.SoftDelete != "":
		return true, nil
	case p.Groups > 0, len(p.formerScalars()) > 0:
		return true, nil
	case p.lacksFed():
		return p.anyRecord(func(*Row) bool { return true })
	}
	return p.anyLooksUnset()
}

// anyLooksUnset is looksUnset for the batch's records, which are whole. Asking here spares them any statement.
func (p *Plan) anyLooksUnset() (bool, error) {
	var tests []func(*Row) bool
	version := p.CarriedAt(p.Table.Version[0])
	for _, column := range p.fedColumns() {
		if column.addition != nil {
			at, isAbove := p.CarriedAt(column.Name), p.versionAbove(column.addition.Highest)
			tests = append(tests, func(row *Row) bool {
				return (row.Values[at] == nil || column.Default != "") && !isAbove(row.Values[version])
			})
		}
	}
	if len(tests) == 0 {
		return false, nil
	}
	return p.anyRecord(func(row *Row) bool {
		return slices.ContainsFunc(tests, func(test func(*Row) bool) bool { return test(row) })
	})
}

// anyRecord says whether some staged row that is no delete passes a test. Of rows that are elsewhere, any may.
func (p *Plan) anyRecord(test func(*Row) bool) (bool, error) {
	for rows := p.Rows.Open(true, nil); ; {
		row, err := rows.Next()
		if errors.Is(err, ErrElsewhere) {
			return true, nil
		}
		if row == nil {
			return false, err
		}
		if !row.Delete && test(row) {
			return true, nil
		}
	}
}

// versionAbove returns a test that an encoded version is sure to be above one that is given as text.
func (p *Plan) versionAbove(text string) func([]byte) bool {
	column := p.Column(p.Table.Version[0])
	encoded, err := p.encode(column, text)
	if err != nil || !column.ByteOrder { // only the warehouse can tell
		return func([]byte) bool { return false }
	}
	bound := coltype.AppendSortKey(nil, column.Type, encoded)
	var sortKey []byte
	return func(version []byte) bool {
		sortKey = coltype.AppendSortKey(sortKey[:0], column.Type, version)
		return bytes.Compare(sortKey, bound) > 0
	}
}
