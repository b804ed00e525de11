package postgres

import (
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// WritesEarly is false where the rows are read more than once, where a trigger would act on a guess, where
// readers would wait for a new or retyped column, and where other writers would for lack of a unique index.
func (Driver) WritesEarly(l *merge.Layout) bool {
	unique, _ := keyIndex(l)
	alters := slices.ContainsFunc(l.Columns, func(c catalog.Column) bool {
		found, _ := catalog.Find(l.Found.Columns, c.Name)
		return found.SQL != c.SQL && c.Name != catalog.OrderColumn // which only a table's first batch adds
	})
	return !l.NeedsAll() && !l.Found.Intercepted && (!l.Found.Exists() || !alters && (unique || !l.Keyed()))
}
