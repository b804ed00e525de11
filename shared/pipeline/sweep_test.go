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
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/pipeline"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse/connect"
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

func TestASweepRunsOutOfTimeAmongIgnoredObjects(t *testing.T) {
	s3 := tests3.Start(t)
	s3.Bucket(t, "landing")
	ctx, now := t.Context(), time.Now().Add(-time.Hour)
	p := open(t, testdb.New(t), pipeline.Options{Now: func() time.Time { now = now.Add(time.Minute); return now }})
	require.NoError(t, p.Restart(ctx))
	for i := range 7 {
		s3.Put(t, "landing", fmt.Sprintf("orders/.hidden-%d", i), []byte(`{"id":1}`))
	}
	s3.Put(t, "landing", "orders/a.json", []byte(`{"id":1}`))

	swept, err := p.Sweep(ctx)
	require.NoError(t, err)
	require.Equal(t, pipeline.Swept{Unfinished: true}, swept)
	for legs := 0; swept.Unfinished; legs++ {
		require.Less(t, legs, 8)
		swept, err = p.ResumeSweep(ctx)
		require.NoError(t, err)
	}
	require.Equal(t, []string{"s3://landing/orders/a.json"}, waiting(t, p))
}

func TestASweepOfAnotherSourceStartsAgain(t *testing.T) {
	s3 := tests3.Start(t)
	s3.Bucket(t, "landing")
	s3.Put(t, "landing", "orders/a.json", []byte(`{"id":1}`))
	ctx, p := t.Context(), open(t, testdb.New(t), pipeline.Options{})
	require.NoError(t, p.Queue.SetSweepPlace(ctx, pending.SweepPlace{After: "s3://former/orders/z.json"}))

	swept, err := p.ResumeSweep(ctx)
	require.NoError(t, err)
	require.Equal(t, pipeline.Swept{Files: 1, Queued: 1}, swept)
	place, err := p.Queue.SweepPlace(ctx)
	require.NoError(t, err)
	require.Zero(t, place)
}

func TestASweepAsksTheLedgerAboutFilesThatItHasNoRoomToRemember(t *testing.T) {
	const remembered = 1_000_000
	s3 := tests3.Start(t)
	s3.Bucket(t, "landing")
	s3.Put(t, "landing", "orders/b.json", []byte(`{"id":1}`))
	ctx, p := t.Context(), open(t, testdb.New(t), pipeline.Options{})
	file, err := p.Files.Stat(ctx, "s3://landing/orders/b.json")
	require.NoError(t, err)
	warehouse, err := connect.Open(ctx, p.Config.Warehouse, connect.Options{})
	require.NoError(t, err)
	defer warehouse.Close(ctx)
	table, _ := p.Config.Table("orders")
	_, err = (&load.Loader{Warehouse: warehouse, Files: p.Files, Journal: p.Journal}).Load(ctx, table, []pending.Input{{File: file}})
	require.NoError(t, err)
	require.NoError(t, p.Queue.SetSweepPlace(ctx, pending.SweepPlace{After: "s3://landing/orders/a.json", Loaded: make([]uint64, remembered)}))

	swept, err := p.ResumeSweep(ctx)
	require.NoError(t, err)
	require.Equal(t, pipeline.Swept{Files: 1}, swept)
	known, err := p.Queue.Swept(ctx)
	require.NoError(t, err)
	require.Equal(t, remembered, len(known))
}
