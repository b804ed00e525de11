package merge

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/value/coltype"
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

// ScopeSpeller returns a function that spells scopes alike if their columns hold them equal.
func (r *Run) ScopeSpeller(ctx context.Context) (func(ScopeText) ScopeText, error) {
	spellers := make([]func([]byte) []byte, len(r.Removal.Scope))
	for i, s := range r.Removal.Scope {
		column := r.Column(s.Column)
		switch caseless, err := r.ignoresCase(ctx, column); {
		case err != nil:
			return nil, err
		case caseless:
			spellers[i] = bytes.ToLower
		case column.Type.Kind == coltype.Decimal:
			spellers[i] = withoutLastZeros
		}
	}
	return func(scope ScopeText) ScopeText {
		scope = slices.Clone(scope)
		for i, spell := range spellers {
			if spell != nil && len(scope[i]) > 0 {
				scope[i] = spell(scope[i])
			}
		}
		return scope
	}, nil
}

func withoutLastZeros(number []byte) []byte {
	if !bytes.ContainsRune(number, '.') {
		return number
	}
	return bytes.TrimSuffix(bytes.TrimRight(number, "0"), []byte("."))
}

func (r *Run) ignoresCase(ctx context.Context, column catalog.Column) (bool, error) {
	switch {
	case strings.HasSuffix(column.TypeName(), "citext"):
		return true, nil
	case column.ByteEqual || column.Type.Kind != coltype.Text:
		return false, nil
	case column.Collation != "":
		return column.Collation == "case_insensitive", nil
	}
	collate := strings.TrimPrefix(column.SQL, column.TypeName())
	rows, err := r.Session.Query(ctx, fmt.Sprintf("SELECT 1 WHERE CAST('a' AS %s)%s = 'A'", column.TypeName(), collate))
	return len(rows) > 0, err
}

// isStaleInSet is the condition that a stored row is to stay as it is: the record _s wouldn't change it, or a newer set has its key.
func (p *Plan) isStaleInSet(stored string) string {
	if p.Removal == nil || len(p.Removal.Newer) == 0 {
		return p.isUnchanged(stored)
	}
	return "(" + strings.Join(append([]string{p.isUnchanged(stored)}, p.inNewerScopes(stored)...), "\n    OR ") + ")"
}

// inNewerScopes has a condition for each scope with a newer set: that a stored row is in it.
func (p *Plan) inNewerScopes(stored string) (conditions []string) {
	for _, scope := range p.Removal.Newer {
		terms := []string{p.notFlagged(stored)}
		for i, value := range scope {
			test := " IS NULL"
			if value != nil {
				test = " = " + p.Dialect.Literal(string(value))
			}
			terms = append(terms, catalog.Of(stored, p.Removal.Scope[i].Column)+test)
		}
		conditions = append(conditions, "COALESCE("+allOf(terms)+", FALSE)")
	}
	return conditions
}
