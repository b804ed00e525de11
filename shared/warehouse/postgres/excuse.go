package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// excuse withdraws the refusals of those of some records that are stale, or that another of them replaces.
// They are superseded, as they would be had no search come across them. Where a superseded record
// leaves a trace, its refusal stands.
func (m *merger) excuse(ctx context.Context, records string) error {
	if !m.Keyed() || m.Table.History || m.screens() || m.Refusals.Refused.Len() == 0 {
		return nil
	}
	refused, err := m.isRefused(ctx)
	if err != nil {
		return err
	}
	beats := ">"
	if m.Table.Mode == config.Insert {
		beats = "<"
	}
	best := fmt.Sprintf("SELECT DISTINCT ON (%[1]s) * FROM %[2]s _s WHERE NOT %[3]s ORDER BY %[1]s, %[4]s", m.shape(), records, refused, m.bestFirst())
	replaced := fmt.Sprintf("EXISTS (SELECT 1 FROM (%s) _b WHERE %s AND (%s) %s (%s) AND (%s))",
		best, m.SameKey("_b", "_s"), m.Rising("_b"), beats, m.Rising("_s"), m.replaces())
	for _, superseded := range []string{m.isStale(), replaced} {
		if err := m.EachSeq(ctx, records+" _s"+merge.Where(refused, superseded), m.Refusals.Withdraw); err != nil {
			return err
		}
	}
	return nil
}

// isRefused is the condition that the record _s has been refused by now. If one statement can't list them, a table does.
func (m *merger) isRefused(ctx context.Context) (string, error) {
	table := m.TempName("refused")
	statements := []string{fmt.Sprintf("CREATE TEMP TABLE IF NOT EXISTS %s (%s bigint PRIMARY KEY) ON COMMIT DROP", table, merge.SeqColumn), "TRUNCATE " + table}
	for chunk := range m.Refusals.Refused.Chunks() {
		if len(chunk) == m.Refusals.Refused.Len() {
			return merge.AnyOf("_s."+merge.SeqColumn, chunk), nil
		}
		insert := fmt.Sprintf("INSERT INTO %s SELECT unnest('{%s}'::bigint[])", table, merge.ListNumbers(chunk))
		if err := m.Session.Do(ctx, append(statements, insert)...); err != nil {
			return "", err
		}
		statements = nil
	}
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s _r WHERE _r.%s = _s.%[2]s)", table, merge.SeqColumn), m.Session.Do(ctx, "ANALYZE "+table)
}

// shape lists the key, and what tells deletes and patches of different columns apart. Among records
// that agree in these, the best leaves nothing of the others.
func (m *merger) shape() string {
	return catalog.List("", slices.Concat(m.Table.Key, catalog.Names(m.Marks()[1:])))
}

// bestFirst orders a key's records from the one that wins.
func (m *merger) bestFirst() string {
	if m.Table.Mode == config.Insert {
		return m.Rising("")
	}
	var order []string
	for _, name := range append(slices.Clone(m.Table.Version), merge.SeqColumn) {
		order = append(order, catalog.Quote(name)+" DESC")
	}
	return strings.Join(order, ", ")
}

// replaces is the condition that the record _b leaves nothing of the record _s, which it outranks.
func (m *merger) replaces() string {
	covers := "TRUE"
	if m.Groups > 0 && m.Table.Mode != config.Insert {
		covers = fmt.Sprintf("(_b.%[1]s::varbit | _s.%[1]s::varbit) = _b.%[1]s::varbit", merge.HasColumn)
	}
	if !m.Deletes {
		return covers
	}
	covers = fmt.Sprintf("%s AND %s AND %s", m.NotDelete("_b"), m.NotDelete("_s"), covers)
	if m.Table.SoftDelete != "" {
		return catalog.Of("_s", merge.DeleteColumn) + " OR " + covers
	}
	return catalog.Of("_b", merge.DeleteColumn) + " OR " + covers
}
