package postgres

import (
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// WritesEarly is false where the rows are read more than once, where a trigger would act on a guess, where
// a wrong guess would have rewritten the table, and where other writers would wait for lack of a unique index.
func (Driver) WritesEarly(l *merge.Layout) bool {
	unique, _ := keyIndex(l)
	retypes := slices.ContainsFunc(l.Found.Columns, func(c catalog.Column) bool { return l.Column(c.Name).SQL != c.SQL })
	return !l.NeedsAll() && !l.Found.Intercepted && !retypes && (unique || !l.Keyed() || !l.Found.Exists())
}
