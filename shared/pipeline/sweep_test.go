package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/tests3"
	"github.com/penstock/penstock/internal/testkit/testdb"
	"github.com/penstock/penstock/shared/pipeline"
)

func TestASweepThatRunsOutOfTimeResumes(t *testing.T) {
	s3 := tests3.Start(t)
	s3.Bucket(t, "landing")
	ctx, now := t.Context(), time.Now().Add(-time.Hour)
	slowly := func() time.Time { now = now.Add(time.Minute); return now }
	p := open(t, testdb.New(t), pipeline.Options{Now: slowly})
	require.NoError(t, p.Restart(ctx))
	var urls []string
	for i := range 7 {
		key := fmt.Sprintf("orders/%d.json", i)
		s3.Put(t, "landing", key, []byte(`{"id":1}`))
		urls = append(urls, "s3://landing/"+key)
	}

	swept, err := p.ResumeSweep(ctx)
	require.NoError(t, err)
	require.Zero(t, swept, "none is under way")

	swept, err = p.Sweep(ctx)
	require.NoError(t, err)
	require.True(t, swept.Unfinished)
	require.NotEmpty(t, waiting(t, p), "what it has found doesn't wait for the rest")
	seen := swept.Files
	for swept.Unfinished {
		swept, err = p.ResumeSweep(ctx)
		require.NoError(t, err)
		seen += swept.Files
		require.LessOrEqual(t, seen, len(urls), "no file is looked at twice")
	}
	require.Equal(t, urls, waiting(t, p))

	swept, err = p.ResumeSweep(ctx)
	require.NoError(t, err)
	require.Zero(t, swept)
}
