package pipeline_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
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

func TestASweepWhoseListingFailsKeepsItsPlace(t *testing.T) {
	var failing atomic.Bool
	s3 := tests3.Start(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if failing.Load() && strings.HasPrefix(r.URL.Path, "/landing") {
				http.Error(w, "<Error><Code>ExpiredToken</Code></Error>", http.StatusBadRequest)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	s3.Bucket(t, "landing")
	ctx, now := t.Context(), time.Now().Add(-time.Hour)
	p := open(t, testdb.New(t), pipeline.Options{Now: func() time.Time { now = now.Add(time.Minute); return now }})
	require.NoError(t, p.Restart(ctx))
	for i := range 7 {
		s3.Put(t, "landing", fmt.Sprintf("orders/%d.json", i), []byte(`{"id":1}`))
	}
	swept, err := p.Sweep(ctx)
	require.NoError(t, err)
	seen := swept.Files

	failing.Store(true)
	swept, err = p.ResumeSweep(ctx)
	require.ErrorContains(t, err, "ExpiredToken")
	failing.Store(false)
	for swept.Unfinished {
		swept, err = p.ResumeSweep(ctx)
		require.NoError(t, err)
		seen += swept.Files
	}
	require.Equal(t, 7, seen)
	require.Len(t, waiting(t, p), 7)
}
