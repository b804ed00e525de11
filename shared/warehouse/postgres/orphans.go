package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// selfReference is a foreign key from the table to itself. It holds of a set of records, not of each alone.
type selfReference struct {
	name          string
	child, parent []string
	// hidden says that row security may hide parents from a query.
	hidden bool
}

type selfReferences []selfReference

const selfReferenceQuery = `SELECT conname, own.attname, other.attname, row_security_active(conrelid)
FROM pg_constraint, unnest(conkey, confkey) WITH ORDINALITY pair (mine, theirs, place), pg_attribute own, pg_attribute other
WHERE conrelid = %s::regclass AND confrelid = conrelid AND contype = 'f'
  AND own.attrelid = conrelid AND own.attnum = mine AND other.attrelid = conrelid AND other.attnum = theirs
ORDER BY conname, place`

func (m *merger) describeSelfReferences(ctx context.Context) (links selfReferences, _ error) {
	rows, err := m.Session.Query(ctx, fmt.Sprintf(selfReferenceQuery, m.Dialect.Literal(m.Target())))
	for i, row := range rows {
		if i == 0 || row[0] != rows[i-1][0] {
			links = append(links, selfReference{name: row[0], hidden: row[3] == "t"})
		}
		link := &links[len(links)-1]
		link.child, link.parent = append(link.child, row[1]), append(link.parent, row[2])
	}
	return links, err
}

// broken says whether an error is the violation of one of them.
func (links selfReferences) broken(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.Code == "23503" && slices.ContainsFunc(links, func(link selfReference) bool { return link.name == server.ConstraintName })
}

// refuseOrphans refuses the records whose parent is neither in the table nor in the batch, and their descendants.
func (s *search) refuseOrphans(ctx context.Context) error {
	var links selfReferences
	for _, link := range s.links {
		if link.hidden || slices.ContainsFunc(slices.Concat(link.child, link.parent), func(name string) bool { return s.CarriedAt(name) < 0 }) {
			continue
		}
		links = append(links, link)
		for _, columns := range [][]string{link.child, link.parent} {
			if err := s.Session.Do(ctx, fmt.Sprintf("CREATE INDEX ON %s (%s)", s.Staging(), catalog.List("", columns))); err != nil {
				return err
			}
		}
	}
	for known := -1; known != s.Refusals.Refused.Len() && !s.Refusals.AnyOverLimit(); {
		known = s.Refusals.Refused.Len()
		if err := s.Discard(ctx, s.Refusals.Refused); err != nil {
			return err
		}
		for _, link := range links {
			why := violation(catalog.Constraint{Name: link.name, Kind: foreignKey, Columns: link.child})
			if _, err := s.RefuseEach(ctx, s.orphans(link), why); err != nil {
				return err
			}
		}
		if err := s.excuse(ctx, s.Staging()); err != nil {
			return err
		}
	}
	return nil
}

// orphans is what follows FROM to give them as _s. It follows a line down only through parents that have
// a single record, since another might be sound. The next round finds the rest.
func (m *merger) orphans(link selfReference) string {
	equal := func(a string, columnsOfA []string, b string, columnsOfB []string) string {
		return fmt.Sprintf("(%s) = (%s)", catalog.List(a, columnsOfA), catalog.List(b, columnsOfB))
	}
	noParentIn := func(table string, conditions ...string) string {
		conditions = append(conditions, equal("_p", link.parent, "_s", link.child))
		return fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s _p%s)", table, merge.Where(conditions...))
	}
	selected := fmt.Sprintf("SELECT _s.%s, %s FROM %s _s", merge.SeqColumn, catalog.List("_s", link.parent), m.Staging())
	first := selected + merge.Where(fmt.Sprintf("(%s) IS NOT NULL", catalog.List("_s", link.child)),
		noParentIn(m.Target()), noParentIn(m.Staging(), m.NotDelete("_p")))
	next := selected + ", _orphans _o" + merge.Where(equal("_o", link.parent, "_s", link.child),
		noParentIn(m.Target()), noParentIn(m.Staging(), fmt.Sprintf("_p.%[1]s <> _o.%[1]s", merge.SeqColumn)))
	return fmt.Sprintf("(WITH RECURSIVE _orphans AS (\n%s\n) SELECT * FROM _orphans) _s", strings.Join([]string{first, next}, "\nUNION\n"))
}
