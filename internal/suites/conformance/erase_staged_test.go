package conformance

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse"
)

// annsBacklog gives a batch whose workers have their tasks. Each has a row and a reject of Ann's.
func annsBacklog(t *testing.T) (*rig.Rig, config.Table, *rig.Fanout, []string) {
	r := rig.Standin(t, standin.Options{})
	table := r.Table("mode: append, columns: {id: bigint}")
	r.Load(table, r.File("0.csv", "id,s", "0,bob@example.com"))
	fanout := r.Fanout(table,
		r.File("1.csv", "id,s", "1,cy", "7,"+ann, "x,"+ann), r.File("2.csv", "id,s", "2,di", "8,"+ann, "y,"+ann), r.File("3.csv", "id,s", "3,ed", "9,"+ann, "z,"+ann))
	_, tasks, err := fanout.Turn()
	require.NoError(t, err)
	require.Len(t, tasks, 3)
	return r, table, fanout, tasks
}

func finishWithoutAnn(r *rig.Rig, table config.Table, fanout *rig.Fanout) {
	r.T.Helper()
	require.Empty(r.T, r.S3.Keys(r.T, "state", "staged/"))
	_, err := fanout.Finish()
	require.NoError(r.T, err)
	r.Want("SELECT id FROM $.t ORDER BY id", "0", "1", "2", "3")
	requireForgotten(r, table, ann)
}

func TestErasingRemovesWhatWorkersHaveStaged(t *testing.T) {
	r, table, fanout, tasks := annsBacklog(t)
	fanout.Work(tasks...)
	staged := strings.Join(r.S3.Keys(t, "state", "staged/"), " ")
	for _, kind := range []string{".gz", "/rejects", "/report.json"} {
		require.Contains(t, staged, kind)
	}
	erase(r, table, "s="+ann)
	finishWithoutAnn(r, table, fanout)
}

// interruptedFiles does something when a file is first opened.
type interruptedFiles struct {
	load.Files
	interrupt func()
}

func (f interruptedFiles) Open(ctx context.Context, url string) (io.ReadCloser, source.File, error) {
	f.interrupt()
	return f.Files.Open(ctx, url)
}

func TestAWorkerThatAnErasureOvertakesLeavesNothing(t *testing.T) {
	r, table, fanout, tasks := annsBacklog(t)
	worker := r.Loader()
	worker.Files = interruptedFiles{r.Files, sync.OnceFunc(func() { erase(r, table, "s="+ann) })}
	require.NoError(t, worker.StageShare(t.Context(), table, tasks[0]))
	finishWithoutAnn(r, table, fanout)
}

func TestWorkersResultsFromBeforeAnErasureAreNeverCommitted(t *testing.T) {
	r, table, fanout, tasks := annsBacklog(t)
	fanout.Work(tasks...)
	putBack := saveStaged(r)
	erase(r, table, "s="+ann)
	require.NoError(t, putBack())

	_, err := fanout.Finish()
	require.NoError(t, err)
	r.Want("SELECT id FROM $.t ORDER BY id", "0", "1", "2", "3")
	requireForgotten(r, table, ann)
}

// saveStaged gives a function that stores again what is staged now.
func saveStaged(r *rig.Rig) func() error {
	saved := map[string]string{}
	for _, key := range r.S3.Keys(r.T, "state", "staged/") {
		body, _, err := r.State.Open(r.T.Context(), key)
		require.NoError(r.T, err)
		data, err := io.ReadAll(body)
		require.NoError(r.T, errors.Join(err, body.Close()))
		saved[key] = string(data)
	}
	return func() error {
		for key, data := range saved {
			if _, err := r.State.Put(r.T.Context(), key, strings.NewReader(data), store.Condition{}); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestErasingRemovesThePartsOfAKilledLoadAndOfAKilledRebuild(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	table, w := r.Table("key: id"), r.Connect(nil)
	r.Load(table, r.File("a.csv", "id,s", "1,"+ann))
	live, err := w.InspectAll(t.Context(), table)
	require.NoError(t, err)
	shadow := w.Shadow(warehouse.ShadowPrefix(live.View.Feed, "rebuild") + "a_")
	require.NoError(t, shadow.CreateShadow(t.Context(), table, live, false))
	built, err := shadow.Inspect(t.Context(), table.Name)
	require.NoError(t, err)
	for _, view := range []*warehouse.View{live.View, built} {
		key := w.Driver.(warehouse.Packer).StagedFolder(view.Feed) + "killed/0.csv.gz"
		_, err := r.State.Put(t.Context(), key, strings.NewReader(ann), store.Condition{})
		require.NoError(t, err)
	}
	erase(r, table, "s="+ann)
	requireForgotten(r, table, ann)
}
