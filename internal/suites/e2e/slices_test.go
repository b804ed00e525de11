package e2e

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/testaws"
	"github.com/penstock/penstock/internal/testkit/testdb"
	"github.com/penstock/penstock/shared/sys/scratch"
)

// slowClicks makes the large file take 41 s in the warehouse. One stretch of it is too slow for a slice of the usual size.
// That comes late, since slices don't grow again on a busy machine.
const slowClicks = `
CREATE FUNCTION public.dawdle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_sleep(coalesce(sum(CASE WHEN n BETWEEN 94001 AND 97500 THEN 0.002 ELSE 0.00035 END), 0)) FROM added;
  RETURN NULL;
END $$;
CREATE TRIGGER dawdle AFTER INSERT ON public.clicks REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.dawdle()`

func TestAFileOfTenTimesTheDiskAndTheTimeLoadsThroughKills(t *testing.T) {
	executables := testaws.Build(t)
	t.Run("postgres", func(t *testing.T) { onPostgres(t, executables).largeFile(t) })
	t.Run("redshift", func(t *testing.T) { onRedshift(t, executables).largeFile(t) })
}

func (s *stack) largeFile(t *testing.T) {
	const rows, disk, timeout = 100_000, 2 << 20, 4 * time.Second
	var file bytes.Buffer
	file.WriteString("page,n\n")
	for n := 1; n <= rows; n++ {
		fmt.Fprintf(&file, "large-%s,%d\n", strings.Repeat("x", 200), n)
	}
	require.Greater(t, file.Len(), 10*disk)
	s.announce(t, s.landClick("first.csv"))
	s.idle(t)
	testdb.Exec(t, s.database, slowClicks)
	merge := s.Function("merge")
	merge.SetTimeout(timeout)
	merge.SetEnv(scratch.EnvLimit, strconv.Itoa(disk))
	billed := merge.Billed()

	s.announce(t, s.Land(s.bucket, s.prefix+"clicks/large.csv", file.Bytes()))
	for _, row := range []int{5_000, 30_000, 60_000, 80_000, 99_000} {
		s.awaitClick(t, row)
		merge.Kill()
	}
	s.idle(t)
	require.Equal(t, []string{"100000|100000|1|100000"},
		testdb.Rows(t, s.database, "SELECT count(*), count(DISTINCT n), min(n), max(n) FROM public.clicks WHERE page LIKE 'large-%'"))
	require.Greater(t, merge.Billed()-billed, 10*timeout)
	require.Empty(t, s.S3.Keys(t, s.Output("StateBucket"), "pending/"))
	require.Contains(t, s.Logs(), `"kind":"exhausted"`, "a slice had to shrink")
}

// awaitClick waits until a row of the large file is loaded, for as long as slices keep coming.
func (s *stack) awaitClick(t *testing.T, row int) {
	for reached := 0; reached < row; {
		before := reached
		eventually(t, "another slice loads", func() bool {
			time.Sleep(200 * time.Millisecond)
			var err error
			reached, err = strconv.Atoi(testdb.Rows(t, s.database, "SELECT max(n) FROM public.clicks")[0])
			require.NoError(t, err)
			return reached > before
		})
	}
}
