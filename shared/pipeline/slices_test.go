package pipeline_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/tests3"
	"github.com/penstock/penstock/internal/testkit/testdb"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/pipeline"
	"github.com/penstock/penstock/shared/pipeline/drain"
)

// lastStarted keeps a drain's first turn, for the test to take.
type lastStarted struct{ turn drain.Turn }

func (s *lastStarted) Start(_ context.Context, first drain.Turn) error {
	s.turn = first
	return nil
}

func TestAVersionThatIsOverwrittenBetweenSlicesIsFinishedFirst(t *testing.T) {
	s3, db, ctx := tests3.Start(t), testdb.New(t), t.Context()
	s3.VersionedBucket(t, "landing")
	testdb.Rows(t, db, "CREATE TABLE orders (id int, place serial)")
	pace, started := pipeline.LambdaPace(0), &lastStarted{}
	pace.Disk = 56 << 10
	p := open(t, db, pipeline.Options{Pace: pace, Starter: started})
	write := func(first, last int) {
		var text strings.Builder
		for id := first; id <= last; id++ {
			fmt.Fprintf(&text, `{"id":%d}`+"\n", id)
		}
		s3.Put(t, "landing", "orders/a.json", []byte(text.String()))
		versions, err := p.Files.Versions(ctx, "s3://landing/orders/a.json")
		require.NoError(t, err)
		v := versions[len(versions)-1]
		_, err = p.Collect(ctx, fmt.Appendf(nil, `{"source":"aws.s3","detail-type":"Object Created","detail":{"bucket":{"name":"landing"},`+
			`"object":{"key":"orders/a.json","size":%d,"etag":%q,"version-id":%q}}}`, v.Size, v.Stamp, v.Version))
		require.NoError(t, err)
	}
	write(1, 400)
	turn, err := p.Turn(ctx, started.turn)
	require.NoError(t, err)
	tables, err := status.NewReader(p).Tables(ctx, []string{"orders"})
	require.NoError(t, err)
	require.Contains(t, strings.Join(tables[0].Notes, "\n"), "orders/a.json: it loads in slices")

	write(401, 800)
	for turn.More {
		require.Less(t, turn.Count, 30)
		turn, err = p.Turn(ctx, turn)
		require.NoError(t, err)
	}
	require.Equal(t, []string{"800|800"}, testdb.Rows(t, db, "SELECT count(*), count(*) FILTER (WHERE id = place) FROM orders"))
}
