package pipeline_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/tests3"
	"github.com/penstock/penstock/internal/testkit/testdb"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/pipeline"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/event"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
)

func TestAnArchivedObjectIsSetAsideUntilItIsRestored(t *testing.T) {
	var archived atomic.Bool
	s3 := tests3.Start(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if archived.Load() && r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/cold") {
				http.Error(w, "<Error><Code>InvalidObjectState</Code></Error>", http.StatusForbidden)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	})
	s3.Bucket(t, "landing")
	ctx, db := t.Context(), testdb.New(t)
	p := open(t, db, pipeline.Options{})
	land := func(name string, id int) event.Replay {
		s3.Put(t, "landing", "orders/"+name, fmt.Appendf(nil, `{"id":%d}`, id))
		file, err := p.Files.Stat(ctx, "s3://landing/orders/"+name)
		require.NoError(t, err)
		return event.Replay{Files: []source.File{file}}
	}
	// drain returns the ids in the table, and a request to retry what is open.
	drain := func(setAside int, replays ...event.Replay) ([]string, event.Replay) {
		require.NoError(t, p.CollectMessages(ctx, []event.Message{{Replays: replays}})[0])
		_, err := p.DrainNow(ctx, "orders")
		require.NoError(t, err)
		rejects, err := status.NewReader(p).Rejects(ctx, []string{"orders"}, 0)
		require.NoError(t, err)
		retry := event.Replay{Table: "orders"}
		for reject, err := range rejects.Shown {
			require.NoError(t, err)
			require.Contains(t, reject.Reason, "restore")
			retry.Rejects = append(retry.Rejects, reject.Batch)
		}
		require.Len(t, retry.Rejects, setAside)
		return testdb.Rows(t, db, "SELECT id FROM orders ORDER BY 1"), retry
	}
	drain(0, land("cold-rewritten", 1))
	archived.Store(true)
	ids, retry := drain(2, land("cold-rewritten", 2), land("cold", 3), land("warm", 4))
	require.Equal(t, []string{"1", "4"}, ids)
	_, retry = drain(2, retry)
	archived.Store(false)
	ids, _ = drain(0, retry)
	require.Equal(t, []string{"1", "2", "3", "4"}, ids)
}

func TestHealthCostsTheSameHoweverManyRejectsAreOpen(t *testing.T) {
	var requests atomic.Int32
	tests3.Start(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			next.ServeHTTP(w, r)
		})
	}).Bucket(t, "state")
	state, err := store.Open("s3://state", open(t, unused, pipeline.Options{}).Cloud)
	require.NoError(t, err)
	p := open(t, unused, pipeline.Options{State: state})
	var costs []int32
	for range 2 {
		for range 25 {
			batch := journal.NewBatch("orders")
			batch.Counts.Rejected = 1
			require.NoError(t, p.Journal.Confirm(t.Context(), batch))
		}
		requests.Store(0)
		health, err := status.NewReader(p).Health(t.Context())
		require.NoError(t, err)
		require.True(t, health[0].MoreSetAside && health[0].NeedsPerson)
		costs = append(costs, requests.Load())
	}
	require.Equal(t, costs[0], costs[1])
}

func TestTheEndpointQuotesNoError(t *testing.T) {
	p := open(t, unused, pipeline.Options{})
	require.NoError(t, p.Queue.Add(t.Context(), "orders", make([]pending.Input, 1), time.Now()))
	_, err := p.Queue.Update(t.Context(), "orders", func(s *pending.State) error {
		s.Failure = &pending.Failure{Kind: pending.Audit, Error: "card 4111-1111 is over its limit"}
		return nil
	})
	require.NoError(t, err)
	byHand := journal.NewBatch("cards")
	byHand.Outcome, byHand.Error = journal.Failed, "card 4111-1111 is over its limit"
	require.NoError(t, p.Journal.Record(t.Context(), byHand))

	reply := httptest.NewRecorder()
	(&status.Monitor{Reader: status.NewReader(p)}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/status", nil))
	require.Contains(t, reply.Body.String(), `"kind":"audit"`)
	require.Contains(t, reply.Body.String(), `"kind":"load"`)
	require.NotContains(t, reply.Body.String(), "4111-1111")
}

func TestOnlyFilesFromBeforeAFailedAuditAreSuspects(t *testing.T) {
	p, failed := open(t, unused, pipeline.Options{}), time.Now()
	for _, queued := range []time.Time{failed.Add(-time.Second), failed.Add(time.Second)} {
		require.NoError(t, p.Queue.Add(t.Context(), "orders", make([]pending.Input, 1), queued))
	}
	_, err := p.Queue.Update(t.Context(), "orders", func(s *pending.State) error {
		s.Failure = &pending.Failure{Kind: pending.Audit, Since: failed}
		return nil
	})
	require.NoError(t, err)
	fates, err := status.NewReader(p).Queued(t.Context(), []string{"orders"}, "")
	require.NoError(t, err)
	require.Contains(t, fates[0].Reason, "suspect")
	require.Empty(t, fates[1].Reason)
}
