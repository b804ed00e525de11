package conformance

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/tests3"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/pending"
)

// An application has locked a row that the older files change, and goes on to one that the newest does.
func TestAHeadStartGivesWayToAnotherWriter(t *testing.T) {
	r, ctx := rig.Postgres(t), t.Context()
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, v int)", "INSERT INTO $.t VALUES (1, 0), (2, 0)")
	table := r.Table("key: id, version: v")
	inputs := []pending.Input{
		r.File("1.csv", "id,v", "1,1", "1,2", blankLines()), r.File("2.csv", "id,v", "1,3"), r.File("3.csv", "id,v", "1,4"), r.File("4.csv", "id,v", "2,5"),
	}
	application, update := r.Connect(nil).Session, "UPDATE "+r.Schema+".t SET v = 1 WHERE id = "
	require.NoError(t, application.Do(ctx, "BEGIN", "SET LOCAL lock_timeout = 500", update+"1"))
	loaded := make(chan error, 1)
	go func() {
		_, err := r.Try(table, inputs...)
		loaded <- err
	}()
	require.Eventually(t, func() bool {
		waiting, err := application.Query(ctx, "SELECT 1 FROM pg_locks WHERE relation = '"+r.Schema+".t'::regclass AND NOT granted")
		return err == nil && len(waiting) > 0
	}, time.Minute, 10*time.Millisecond)
	require.NoError(t, application.Do(ctx, update+"2", "COMMIT"))
	require.NoError(t, <-loaded)
	r.Want("SELECT id, v FROM $.t ORDER BY id", "1|4", "2|5")
}

func TestAnObjectIsReadOnFromWhereItsRequestEnded(t *testing.T) {
	const mostBytes = 3 << 20
	s3 := tests3.Start(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method != http.MethodGet {
				next.ServeHTTP(w, request)
				return
			}
			whole := httptest.NewRecorder()
			next.ServeHTTP(whole, request)
			for name, values := range whole.Header() {
				w.Header()[name] = values
			}
			w.WriteHeader(whole.Code)
			_, _ = w.Write(whole.Body.Next(mostBytes))
		})
	})
	s3.Bucket(t, "landing")
	s3.Put(t, "landing", "a.csv", []byte(strings.Join(csvRows(0, blankLines()+"9000,1,,last"), "\n")))
	r := rig.Postgres(t)
	loader := r.Loader()
	file, err := loader.Files.Stat(t.Context(), "s3://landing/a.csv")
	require.NoError(t, err)
	_, err = loader.Load(t.Context(), r.Table("key: id"), []pending.Input{{File: file}})
	require.NoError(t, err)
	r.Want("SELECT COUNT(*), MAX(id) FROM $.t", "5001|9000")
}
