package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/testdb"
)

// verifyAndRebuild leaves the rows as the model has them, which is checked after each step.
func (s *stack) verifyAndRebuild(t *testing.T) {
	const table = "public.orders"
	cli := s.laptop(t)
	// A shadow loads a file that has grown in two batches.
	var grown []byte
	for id := 901; id <= 902; id++ {
		s.orders[id], grown = fmt.Sprintf("%d|%s", id, private), fmt.Appendf(grown, `{"id":%d,"v":1,"note":"%s"}`+"\n", id, private)
		s.announce(t, s.Land(s.bucket, s.prefix+"orders/grown.json", grown))
		s.idle(t)
	}
	s.announce(t, s.Land(s.bucket, s.prefix+"orders/junk.json", []byte(`{"id":2,"v":999999,"note":"junk"}`)))
	s.idle(t)
	require.Contains(t, cli.run(0, "verify", table), "No difference")

	// With so little time, each call stops after one batch.
	defer s.Function("upkeep").SetTimeout(s.Function("upkeep").SetTimeout(5 * time.Minute))
	testdb.Exec(t, s.database, "DELETE FROM public.orders WHERE id = 1")
	require.Contains(t, cli.run(3, "verify", table, "--deep"), "Missing from public.orders: 1 row\n    id=1\n")
	require.Contains(t, cli.run(2, "rebuild", table), "--yes")
	rebuilt := cli.run(3, "rebuild", table, "--without", "orders/junk.json", "--yes")
	require.Contains(t, rebuilt, "Set aside: 2 records", "those of bad.json are as bad as they were")
	require.Contains(t, rebuilt, "left to read")
	require.Contains(t, rebuilt, "1 row inserted, 1 updated, 0 deleted")
}
