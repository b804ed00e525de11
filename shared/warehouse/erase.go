package warehouse

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// No statement here holds an erased value, since warehouses log statements and keep a history of them.
// So rows are read out and recognised here, and deleted by a digest that the warehouse computes.

const (
	digestsPerStatement = 10_000
	// maxErased bounds the distinct values that one table may lose, which are held in memory.
	maxErased = 100_000
)

// BeginErasure takes a feed's lock, making its ledger if need be, and gives the view under it. It fails
// with ErrChanged as Begin does. The caller ends with CommitErasure, or rolls the session back.
func (w *Warehouse) BeginErasure(ctx context.Context, seen *View) (*View, error) {
	if len(seen.moves) > 0 {
		return nil, ErrChanged
	}
	if !seen.isSetUp() {
		if err := w.Driver.SetUp(ctx, w.Session, seen.Feed, w.createLedger(seen.Feed)); err != nil {
			return nil, err
		}
	}
	locked, err := w.lock(ctx, seen)
	if err != nil {
		return nil, err
	}
	return locked, w.Session.Do(ctx, w.Driver.Keeping().AllRows...)
}

// CommitErasure stores the feed's erasures, and commits.
func (w *Warehouse) CommitErasure(ctx context.Context, locked *View, erased erasure.List) error {
	// The view of a table that starts afresh has had its state cleared, which only a batch may store.
	stored := &View{Feed: locked.Feed}
	if err := w.readState(ctx, stored); err != nil {
		return err
	}
	stored.State.Erased = erased
	return w.Session.Do(ctx, append(w.writeState(stored.Feed, stored.stateRows, stored.State), "COMMIT")...)
}

// Search looks for erased people's rows in one table.
type Search struct {
	Relation catalog.Relation
	// Tests whose columns the table lacks are passed over. A row that passes one of Except isn't found.
	Tests, Except erasure.Filter
	// Aliases gives the table's own name for each column that it has, unless it is nil.
	Aliases map[string]string
	// Show names columns whose values are wanted. Rows that have a null in one show nothing.
	Show []string
}

// Found is what a search has found.
type Found struct {
	Rows int64
	// Shown has each list of values once.
	Shown [][]string

	table string
	// digest is a SQL expression, and digests are its values in the rows.
	digest  string
	digests []string
}

// Find reads the columns that a search is about, in all of its table's rows.
func (w *Warehouse) Find(ctx context.Context, s Search) (Found, error) {
	columns, tests := s.resolve(nil, s.Tests)
	columns, exceptions := s.resolve(columns, s.Except)
	if len(tests) == 0 {
		return Found{}, nil
	}
	found := Found{table: catalog.Qualified(s.Relation.Name), digest: digestOf(columns)}
	digests, shown := map[string]bool{}, map[string][]string{}
	names := catalog.Names(columns)
	for _, name := range s.Show {
		column, _ := s.column(name)
		names = append(names, cmp.Or(column.Name, name))
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	tooMany := func() bool { return max(len(digests), len(shown)) > maxErased }
	err := w.Session.Each(ctx, fmt.Sprintf("SELECT %s, %s FROM %s", catalog.List("", names), found.digest, found.table), func(row [][]byte) {
		if tooMany() {
			giveUp()
			return
		}
		if !anyMatches(tests, row) || anyMatches(exceptions, row) {
			return
		}
		found.Rows++
		digests[string(row[len(row)-1])] = true
		if values := row[len(columns) : len(row)-1]; len(values) > 0 && !slices.ContainsFunc(values, isNull) {
			texts := make([]string, len(values))
			for i, value := range values {
				texts[i] = string(value)
			}
			shown[strings.Join(texts, "\x00")] = texts
		}
	})
	if tooMany() {
		err = Misconfigured("more than %d keys of %s match, which is too many for one person: name a column that tells them apart", maxErased, s.Relation.Name)
	}
	found.digests, found.Shown = slices.Collect(maps.Keys(digests)), slices.Collect(maps.Values(shown))
	return found, err
}

func (s Search) column(name string) (catalog.Column, bool) {
	if s.Aliases != nil {
		name = s.Aliases[name]
	}
	return catalog.Named(s.Relation.Columns, name)
}

// Has says whether the table has a column.
func (s Search) Has(column string) bool {
	_, has := s.column(column)
	return has
}

// EachValue visits a column's value in all the rows of a search's table, if it has that column.
func (w *Warehouse) EachValue(ctx context.Context, s Search, name string, visit func(value []byte)) error {
	column, has := s.column(name)
	if !has {
		return nil
	}
	query := fmt.Sprintf("SELECT %s FROM %s", catalog.Quote(column.Name), catalog.Qualified(s.Relation.Name))
	return w.Session.Each(ctx, query, func(row [][]byte) { visit(row[0]) })
}

func isNull(value []byte) bool { return value == nil }

// rowTest is a test, with the place of each of its columns in the rows that are read.
type rowTest struct {
	test   *erasure.Test
	places []int
	values [][]byte
}

func anyMatches(tests []rowTest, row [][]byte) bool {
	return slices.ContainsFunc(tests, func(t rowTest) bool { return t.matches(row) })
}

func (t rowTest) matches(row [][]byte) bool {
	for i, place := range t.places {
		t.values[i] = row[place]
	}
	return !slices.ContainsFunc(t.values, isNull) && t.test.Matches(t.values, time.Time{})
}

// resolve adds to the columns to read, and gives the tests that the table has all the columns for.
func (s Search) resolve(columns []catalog.Column, all erasure.Filter) (_ []catalog.Column, tests []rowTest) {
	for _, test := range all {
		var own []catalog.Column
		for _, wanted := range test.Columns {
			if column, ok := s.column(wanted.Name); ok {
				own = append(own, column)
			}
		}
		if len(own) < len(test.Columns) {
			continue
		}
		next := rowTest{test: test, values: make([][]byte, len(own))}
		for _, column := range own {
			if _, ok := catalog.Find(columns, column.Name); !ok {
				columns = append(columns, column)
			}
			next.places = append(next.places, slices.Index(catalog.Names(columns), column.Name))
		}
		tests = append(tests, next)
	}
	return columns, tests
}

// digestOf is salted anew each time, so that a log's digests match no others.
func digestOf(columns []catalog.Column) string {
	parts := []string{"'" + rand.Text() + "'"}
	for _, column := range columns {
		value := catalog.Quote(column.Name)
		switch column.Type.Kind {
		case coltype.Bool: // which Redshift won't cast to text
			value = fmt.Sprintf("CASE WHEN %[1]s THEN 't' WHEN NOT %[1]s THEN 'f' END", value)
		case coltype.Bytes:
		default:
			value = fmt.Sprintf("CAST(%s AS varchar(%d))", value, rowBytes)
		}
		parts = append(parts, fmt.Sprintf("COALESCE(MD5(%s), '-')", value))
	}
	return "MD5(" + strings.Join(parts, " || ") + ")"
}

// Remove deletes what was found, and makes sure that it is gone.
func (w *Warehouse) Remove(ctx context.Context, found Found) error {
	for some := range slices.Chunk(found.digests, digestsPerStatement) {
		rows := fmt.Sprintf("FROM %s WHERE %s IN ('%s')", found.table, found.digest, strings.Join(some, "', '"))
		results, err := w.Session.Exec(ctx, "DELETE "+rows, "SELECT COUNT(*) "+rows)
		if err != nil {
			return err
		}
		if left := session.Number(results[1].Rows[0][0]); left > 0 {
			return Misconfigured("%s keeps %d of the rows that were deleted, by a trigger or a rule, so nothing was erased: switch that off, and erase again", found.table, left)
		}
	}
	return nil
}
