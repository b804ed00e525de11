package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// ScopeText is a scope's values as the warehouse spells them. NULL is nil.
type ScopeText [][]byte

// Rival is another scope that has rows for some of a set's keys.
type Rival struct {
	Scope ScopeText
	Rows  int64
}

// MayHaveRivals says whether a set's key can have its row in another scope.
func (l *Layout) MayHaveRivals() bool {
	return l.Removal != nil && l.Keyed() && slices.ContainsFunc(l.Removal.Scope, func(s ScopeValue) bool { return !slices.Contains(l.Table.Key, s.Column) })
}

// findRivals looks at the rows of the staged keys, before they are written.
func (r *Run) findRivals(ctx context.Context) error {
	r.Rivals = nil
	if !r.MayHaveRivals() || !r.Found.Exists() {
		return nil
	}
	var names []string
	for _, s := range r.Removal.Scope {
		names = append(names, s.Column)
	}
	columns := catalog.List("_t", names)
	query := fmt.Sprintf("SELECT %s, COUNT(*)\nFROM %s _t, %s _s%s\nGROUP BY %[1]s", columns, r.Target(), r.Staging(),
		Where(r.matches("_t"), r.notFlagged("_t"), not(allOf(r.InScope("_t")))))
	return r.Session.Each(ctx, query, func(row [][]byte) {
		r.Rivals = append(r.Rivals, Rival{Scope: ScopeText(Key(row[:len(names)]).clone()), Rows: session.Number(string(row[len(names)]))})
	})
}

// OwnScope has the warehouse spell the set's scope, as it would a rival's.
func (r *Run) OwnScope(ctx context.Context) (own ScopeText, _ error) {
	var values []string
	for _, s := range r.Removal.Scope {
		value, column := "NULL", r.Column(s.Column)
		if s.Value != nil {
			value = r.Dialect.Constant(column, s.Value)
		}
		values = append(values, fmt.Sprintf("CAST(%s AS %s)", value, column.TypeName()))
	}
	err := r.Session.Each(ctx, "SELECT "+strings.Join(values, ", "), func(row [][]byte) { own = ScopeText(Key(row).clone()) })
	return own, err
}

// isStaleInSet is the condition that a stored row is to stay as it is: the record _s wouldn't change it, or a newer set has its key.
func (p *Plan) isStaleInSet(stored string) string {
	if p.Removal == nil || len(p.Removal.Newer) == 0 {
		return p.isUnchanged(stored)
	}
	reasons := []string{p.isUnchanged(stored)}
	for _, scope := range p.Removal.Newer {
		terms := []string{p.notFlagged(stored)}
		for i, value := range scope {
			test := " IS NULL"
			if value != nil {
				test = " = " + p.Dialect.Literal(string(value))
			}
			terms = append(terms, catalog.Of(stored, p.Removal.Scope[i].Column)+test)
		}
		reasons = append(reasons, "COALESCE("+allOf(terms)+", FALSE)")
	}
	return "(" + strings.Join(reasons, "\n    OR ") + ")"
}
