package conformance

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// oneRow is the rows of a job, and their cursor: a single bigint.
type oneRow struct {
	id   byte
	read bool
}

func (r oneRow) Open(bool, *merge.Refused) merge.Cursor { return &r }
func (oneRow) OnePerKey() bool                          { return true }
func (oneRow) Size() int64                              { return 8 }
func (*oneRow) Superseded() int64                       { return 0 }
func (*oneRow) Settled() bool                           { return true }

func (r *oneRow) Next() (*merge.Row, error) {
	if r.read {
		return nil, nil
	}
	r.read = true
	return &merge.Row{Values: [][]byte{{0, 0, 0, 0, 0, 0, 0, r.id}}}, nil
}

func TestAFeedsTargetsShareOneCommit(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		ctx, w := t.Context(), r.Connect(nil)
		write := func(id byte, after string) error {
			view, err := w.Inspect(ctx, config.TableName{Schema: r.Schema, Table: "a"}, config.TableName{Schema: r.Schema, Table: "b"})
			require.NoError(t, err)
			column := w.Driver.Column("id", coltype.Type{Kind: coltype.Int64}, false)
			var jobs []*merge.Job
			for _, found := range view.Targets {
				jobs = append(jobs, &merge.Job{Rows: oneRow{id: id}, Layout: merge.Layout{
					Table: config.Table{Mode: config.Append, RowNumber: "n", After: []string{after}}, Found: found,
					Columns: []catalog.Column{column, w.Driver.Column("n", column.Type, false)}, Carried: []merge.Carried{{Column: column, Group: merge.Everywhere}},
				}})
			}
			tx, err := w.Begin(ctx, view, jobs, merge.NewRefusals(), &journal.Steps{})
			require.NoError(t, err)
			defer tx.Close(ctx)
			require.NoError(t, tx.Merge(ctx))
			require.NoError(t, tx.Record(ctx, "batch", []warehouse.Entry{{URL: "file", Status: warehouse.Loaded}}))
			if err := tx.After(ctx); err != nil {
				return err
			}
			return tx.Commit(ctx)
		}
		require.NoError(t, write(7, "SELECT 1"))
		require.Error(t, write(8, "SELECT 1 / (id - 8) FROM {staged}"))
		require.NoError(t, write(9, "SELECT 1"))
		r.Want("SELECT n, id FROM $.a ORDER BY n", "1|7", "2|9")
		r.Want("SELECT n, id FROM $.b ORDER BY n", "1|7", "2|9")
	})
}

func TestAPlanListsTheWritesThatALoadRuns(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		table, loader := r.Table("key: id, version: v, delete_when: {op: D}, history: true, checks: {positive: v > 0}"), r.Loader()
		r.Load(table, r.File("a.json", `{"id":1,"v":1,"x":"a"}`))
		next := r.File("b.json", `{"id":1,"v":2,"y":1}`, `{"id":1,"v":3,"x":"b"}`, `{"id":2,"v":1,"op":"D"}`)
		plan, err := loader.Plan(t.Context(), loader.Warehouse.Inspect, table, []pending.Input{next})
		require.NoError(t, err)
		r.Statements()
		r.Load(table, next)
		writes, rest := 0, plan
		for _, sql := range r.Statements() {
			if regexp.MustCompile(`^(CREATE|ALTER|INSERT|UPDATE|DELETE|DROP) `).MatchString(sql) && !regexp.MustCompile(`_(ledger|state)"`).MatchString(sql) {
				_, after, found := strings.Cut(rest, sql)
				require.True(t, found, "%s\nis missing or out of place in\n%s", sql, plan)
				writes, rest = writes+1, after
			}
		}
		require.Greater(t, writes, 10)
	})
}
