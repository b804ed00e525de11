package redshift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// traceLoadErrors refuses the records that COPY passed over. The staging table says which they are,
// since Redshift's line numbers may or may not count the line ends inside a value. The system view
// gives the reasons, in the same order.
func (m *merger) traceLoadErrors(ctx context.Context) error {
	loaded, err := m.Seqs(ctx, m.Staging()+" _s")
	if err != nil {
		return err
	}
	m.Session.Rollback(ctx)
	reasons, err := m.loadErrors(ctx)
	if err != nil && session.Code(err) == "" { // if only the view is refused, the rejects get a general reason
		return err
	}
	missing := map[string][]merge.Seq{}
	err = deal(m.open(), m.staged.parts, m.Refusals.Trials.Includes, func(part int, row *merge.Row, _ bool) error {
		if _, found := slices.BinarySearch(loaded, row.Seq); !found {
			url := m.driver.url(m.staged.part(part))
			missing[url] = append(missing[url], row.Seq)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for url, seqs := range missing {
		for i, seq := range seqs {
			why := &merge.Refusal{Reason: "Redshift's COPY refused it; SYS_LOAD_ERROR_DETAIL may say why"}
			if len(reasons[url]) == len(seqs) {
				why = reasons[url][i]
			}
			m.Refusals.Refuse(seq, why)
		}
	}
	return warehouse.ErrRefused
}

// loadErrors lists why COPY refused rows, by part and in the order of their lines.
func (m *merger) loadErrors(ctx context.Context) (map[string][]*merge.Refusal, error) {
	var urls []string
	for part := range m.staged.parts {
		urls = append(urls, m.driver.Literal(m.driver.url(m.staged.part(part))))
	}
	rows, err := m.Session.Query(ctx, "SELECT TRIM(file_name), line_number, TRIM(column_name), error_code, TRIM(error_message)\n"+
		"FROM sys_load_error_detail\nWHERE file_name IN ("+strings.Join(urls, ", ")+")\nORDER BY 1, 2")
	reasons := map[string][]*merge.Refusal{}
	for i, row := range rows {
		if i > 0 && slices.Equal(row[:2], rows[i-1][:2]) {
			continue
		}
		// The message may quote a character of the value, as in "Invalid digit, Value 'x'".
		reason, _, _ := strings.Cut(row[4], ",")
		why := &merge.Refusal{Reason: fmt.Sprintf("Redshift's COPY refused it: %s (%s)", reason, row[3]), Detail: row[4]}
		if row[2] != "" {
			why.Columns = []string{row[2]}
		}
		reasons[row[0]] = append(reasons[row[0]], why)
	}
	return reasons, err
}

// findIncomplete refuses the patches that would make a new row without a NOT NULL column. Redshift
// would fail the whole INSERT, and name none of them.
func (m *merger) findIncomplete(ctx context.Context, source merge.Source) error {
	found := false
	for _, column := range m.Columns {
		at := m.CarriedAt(column.Name)
		own := column.Name == m.Table.RowNumber || column.Name == m.Table.SoftDelete
		if !m.Keyed() || !column.Required() || own || at >= 0 && m.Carried[at].Group == merge.Everywhere {
			continue
		}
		lacks := func(alias string) string {
			if at < 0 {
				return ""
			}
			return catalog.Of(alias, column.Name) + " IS NULL"
		}
		seqs, err := m.Seqs(ctx, fmt.Sprintf("%s _s, (SELECT _s.* FROM %s) _w%s",
			m.Staging(), m.NewRows(source.From), merge.Where(m.SameKey("_w", "_s"), m.NotDelete("_s"), lacks("_w"), lacks("_s"))))
		if err != nil {
			return err
		}
		if len(seqs) > 0 && m.Refusals.Trials.Running() { // the rest of the row may be in another trial
			if err := m.Session.Do(ctx, "DELETE FROM "+source.From+" WHERE "+merge.AnyOf(merge.SeqColumn, seqs)); err != nil {
				return err
			}
			continue
		}
		for _, seq := range seqs {
			if !m.Refusals.Refused.Has(seq) {
				m.Refusals.Refuse(seq, &merge.Refusal{Columns: []string{column.Name}, Reason: "missing from a new row, but the column is NOT NULL and has no default"})
				found = true
			}
		}
	}
	if found {
		m.Refusals.Expected = true
		return warehouse.ErrRefused
	}
	return nil
}

// findIncompleteVersions is findIncomplete for the history. A trial may lack a row's other records.
func (m *merger) findIncompleteVersions(ctx context.Context) error {
	if m.Refusals.Trials.Running() {
		return nil
	}
	found, err := m.RefuseIncomplete(ctx)
	if err != nil || !found {
		return err
	}
	m.Refusals.Expected = true
	return warehouse.ErrRefused
}

// findClearing refuses the late deletes that would clear a NOT NULL column.
func (m *merger) findClearing(ctx context.Context) error {
	known := m.Refusals.Refused.Len()
	for _, column := range m.Columns {
		if !m.Deletes || !column.Required() || !slices.Contains(m.Memory.Fed.Columns, column.Name) {
			continue
		}
		seqs, err := m.Seqs(ctx, m.Clearing(column))
		if err != nil {
			return err
		}
		for _, seq := range seqs {
			m.Refusals.Refuse(seq, &merge.Refusal{Columns: []string{column.Name}, Reason: "a late delete would clear the column, which is NOT NULL and has no default"})
		}
	}
	if m.Refusals.Refused.Len() == known {
		return nil
	}
	m.Refusals.Expected = true
	return warehouse.ErrRefused
}

// findUncheckable refuses the records on which a check can't be worked out, such as one that divides
// by zero. Each failure ends a transaction, so it searches a staging table that is committed.
func (m *merger) findUncheckable(ctx context.Context, cause error) error {
	m.Session.Rollback(ctx)
	defer m.Session.Close(ctx) // which drops that table
	if err := m.stage(ctx); err != nil {
		return err
	}
	seqs, err := m.Seqs(ctx, m.Staging()+" _s")
	if err != nil {
		return err
	}
	var search func(seqs []merge.Seq) error
	search = func(seqs []merge.Seq) error {
		if len(seqs) == 0 || m.Refusals.OverLimit(seqs[0].File()) && seqs[0].File() == seqs[len(seqs)-1].File() {
			return nil
		}
		from := fmt.Sprintf("(SELECT * FROM %s WHERE %s BETWEEN %d AND %d)", m.Staging(), merge.SeqColumn, seqs[0], seqs[len(seqs)-1])
		err := m.Session.Each(ctx, m.Failing(from, m.Checks()), func([][]byte) {})
		switch {
		case !isValueError(err):
			return err
		case len(seqs) == 1:
			m.Refusals.Refuse(seqs[0], &merge.Refusal{Reason: "a check can't be worked out for it", Detail: err.Error()})
			return nil
		}
		if err := search(seqs[:len(seqs)/2]); err != nil {
			return err
		}
		return search(seqs[len(seqs)/2:])
	}
	before := m.Refusals.Refused.Len()
	if err := search(seqs); err != nil {
		return err
	}
	if m.Refusals.Refused.Len() == before {
		return cause
	}
	return warehouse.ErrRefused
}
