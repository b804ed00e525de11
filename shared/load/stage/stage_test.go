package stage_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/postgres"
)

// text is a source in memory.
type text struct {
	origin stage.Origin
	lines  string
	reads  int
}

func (s *text) Open(context.Context) (stage.Origin, error) { return s.origin, nil }

func (s *text) Read(ctx context.Context, options decode.Options, emit stage.Emit) error {
	s.reads++
	ordinal := int64(0)
	return decode.Read(ctx, s.origin.URL, strings.NewReader(s.lines), options, func(r *record.Record) error {
		ordinal++
		return emit(r, ordinal, nil)
	})
}

func file(name string, arrival int64, lines ...string) *text {
	at := time.Unix(arrival, 0)
	return &text{origin: stage.Origin{URL: name, Arrival: at, Rank: at}, lines: strings.Join(lines, "\n") + "\n"}
}

// newStager is for a table that has the given bigint columns, or is missing.
func newStager(t *testing.T, table config.Table, columns []string, files ...*text) *stage.Stager {
	compiled, err := mapping.New(table, nil)
	require.NoError(t, err)
	s := &stage.Stager{
		Table: table, Found: catalog.NewTable(config.TableName{Schema: "public", Table: "t"}, 63), Dialect: postgres.Driver{},
		Mapping: compiled, BeforePass: func(context.Context, int) {}, Disk: &scratch.Space{},
	}
	t.Cleanup(s.Disk.Close)
	for _, name := range columns {
		s.Found.ID, s.Found.Columns = "1", append(s.Found.Columns, s.Dialect.Column(name, coltype.Type{Kind: coltype.Int64}, false))
	}
	for _, f := range files {
		s.Sources = append(s.Sources, f)
	}
	return s
}

func staged(t *testing.T, s *stage.Stager) *stage.Batch {
	batch, err := s.Stage(t.Context())
	require.NoError(t, err)
	return batch
}

func rowsOf(t *testing.T, job *merge.Job, all bool) (rows []string) {
	cursor := job.Rows.Open(all, nil)
	for {
		row, err := cursor.Next()
		require.NoError(t, err)
		if row == nil {
			return rows
		}
		var values []string
		for i, value := range row.Values {
			values = append(values, string(coltype.AppendText(nil, job.Carried[i].Type, value)))
		}
		rows = append(rows, strings.Join(values, "|"))
	}
}

func rejectsOf(t *testing.T, pile stage.Pile, disk *scratch.Space) (rejects []string) {
	require.NoError(t, pile.Each(disk, func(r *journal.Reject) error {
		rejects = append(rejects, fmt.Sprintf("%d:%s:%s", r.Line, r.Column, r.Value))
		return nil
	}))
	return rejects
}

var versioned = config.Table{Key: []string{"id"}, Version: []string{"v"}}

func TestRowsComeByKeyAndThenNewestFirst(t *testing.T) {
	s := newStager(t, versioned, []string{"id", "v", "n"},
		file("a", 2, `{"id":2,"v":1,"n":1}`, `{"id":1,"v":5,"n":2}`),
		file("b", 1, `{"id":1,"v":5,"n":3}`, `{"id":1,"v":4,"n":4}`))
	job := staged(t, s).Jobs(s.Disk)[0]
	require.Equal(t, []string{"1|5|2", "1|5|3", "1|4|4", "2|1|1"}, rowsOf(t, job, true))
	require.Equal(t, []string{"1|5|2", "2|1|1"}, rowsOf(t, job, false))
}

func TestFilesAreReadAgainOnlyForNewColumns(t *testing.T) {
	fits, widens := file("a", 1, `{"id":1,"v":1}`), file("a", 1, `{"id":1,"v":1,"price":2}`, `{"id":2,"v":1,"price":2.5}`)
	staged(t, newStager(t, versioned, []string{"id", "v"}, fits))
	batch := staged(t, newStager(t, versioned, []string{"id", "v"}, widens))
	require.Equal(t, []int{1, 2}, []int{fits.reads, widens.reads})
	require.Equal(t, []string{"price"}, catalog.Names(batch.Targets[0].Decisions.Added))
	require.Equal(t, coltype.Decimal, batch.Targets[0].Decisions.Added[0].Type.Kind)
}

func TestAStagedBatchCanBeStored(t *testing.T) {
	var lines []string
	for i := range 200_000 { // enough rows and rejects for both to reach the disk
		lines = append(lines, fmt.Sprintf(`{"id":%d,"v":1}`, i))
		if i%500 == 0 {
			lines = append(lines, `{"id":"x","v":1}`)
		}
	}
	s := newStager(t, versioned, []string{"id", "v"}, file("a", 1, lines...))
	batch := staged(t, s)
	require.Greater(t, len(batch.Targets[0].Runs), 1)
	stored, err := json.Marshal(batch)
	require.NoError(t, err)

	var restored stage.Batch
	require.NoError(t, json.Unmarshal(stored, &restored))
	rows := rowsOf(t, restored.Jobs(s.Disk)[0], false)
	require.Len(t, rows, 200_000)
	require.Equal(t, "199999|1", rows[len(rows)-1])
	rejects := rejectsOf(t, restored.Files[0].Rejects, s.Disk)
	require.Len(t, rejects, 400)
	require.Equal(t, "2:id:x", rejects[0])
}

func TestARefusedRecordIsFoundInItsFile(t *testing.T) {
	s := newStager(t, versioned, []string{"id", "v"}, file("a", 2, `{"id":1,"v":1}`, `{"id":2,"v":7}`), file("b", 1, `{"id":3,"v":1}`))
	batch, refusals := staged(t, s), merge.NewRefusals()
	refusals.Refuse(merge.NewSeq(1, 2), &merge.Refusal{Columns: []string{"v"}, Reason: "no"}) // a is second by arrival
	setAside, err := s.RejectRefused(t.Context(), batch, refusals)
	require.NoError(t, err)
	require.False(t, setAside)
	require.Equal(t, []string{"2:v:7"}, rejectsOf(t, batch.Files[0].Refused, s.Disk))
	require.Zero(t, batch.Files[1].Rejected())
}

func TestAFileWithoutTheKeyIsSetAside(t *testing.T) {
	s := newStager(t, versioned, nil, file("a", 1, `{"ident":1,"v":1}`))
	batch := staged(t, s)
	require.Contains(t, batch.Files[0].SetAside, "no record has the key id")
	require.Nil(t, batch.Jobs(s.Disk)[0].Rows)
}
