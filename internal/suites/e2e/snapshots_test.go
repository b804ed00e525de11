package e2e

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/testaws"
	"github.com/penstock/penstock/internal/testkit/testdb"
)

const snapshotTables = `
  public.sales: {files: sales/**, mode: snapshot, snapshot: {scope: [dt], complete: _SUCCESS}}
  public.stock: {files: stock/**, mode: snapshot, key: id, snapshot: {complete: 5s}}
`

func TestSnapshotsOnTheStack(t *testing.T) {
	database := testdb.New(t)
	address, err := url.Parse(database)
	require.NoError(t, err)
	password, _ := address.User.Password()
	address.User = url.User(address.User.Username())
	s := deploy(t, database, fmt.Sprintf("%swarehouse: {url: %q, secret: shop/db}", snapshotTables, address), testaws.Options{
		Executables: testaws.Build(t), Secrets: map[string]string{"shop/db": fmt.Sprintf(`{"password":%q}`, password)},
	})
	t.Run("partitions wait for their markers", s.partitionsWaitForMarkers)
	t.Run("a folder falls quiet", s.folderFallsQuiet)
}

// watchUntilNothingWaits fires the frequent timer, which wakes the drains whose held files are due.
func (s *stack) watchUntilNothingWaits(t *testing.T) {
	t.Helper()
	eventually(t, "no file waits", func() bool {
		time.Sleep(500 * time.Millisecond)
		require.Nil(t, s.Fire("Watch"))
		s.idle(t)
		return len(s.S3.Keys(t, s.Output("StateBucket"), "pending/")) == 0
	})
}

func (s *stack) partitionsWaitForMarkers(t *testing.T) {
	const all = "SELECT id, dt FROM public.sales ORDER BY id"
	land := func(name, text string) string { return s.Land(s.bucket, s.prefix+"sales/"+name, []byte(text)) }
	s.announce(t, land("dt=1/a.csv", "id\n1\n2\n"), land("dt=1/_SUCCESS", ""), land("dt=2/a.csv", "id\n9\n"), land("dt=2/_SUCCESS", ""))
	s.idle(t)
	require.Equal(t, []string{"1|1", "2|1", "9|2"}, testdb.Rows(t, s.database, all))

	s.S3.Delete(t, s.bucket, s.prefix+"sales/dt=1/a.csv")
	s.S3.Delete(t, s.bucket, s.prefix+"sales/dt=1/_SUCCESS")
	event := land("dt=1/b.csv", "id\n3\n")
	s.S3.PutAt(t, s.bucket, s.prefix+"sales/dt=1/b.csv", []byte("id\n3\n"), time.Now().Add(-2*time.Hour))
	s.announce(t, event)
	s.idle(t)
	require.Equal(t, []string{"1|1", "2|1", "9|2"}, testdb.Rows(t, s.database, all))
	require.Contains(t, s.Logs(), "has had no new file for over an hour")
	require.True(t, s.Breached("BatchAlert"))

	land("dt=1/c.csv", "id\n4\n") // whose event is lost
	s.announce(t, land("dt=1/_SUCCESS", ""))
	s.watchUntilNothingWaits(t)
	require.Equal(t, []string{"3|1", "4|1", "9|2"}, testdb.Rows(t, s.database, all))
}

func (s *stack) folderFallsQuiet(t *testing.T) {
	const all = "SELECT id, s FROM public.stock ORDER BY id"
	land := func(name, text string) string { return s.Land(s.bucket, s.prefix+"stock/"+name, []byte(text)) }
	s.announce(t, land("mon/a.csv", "id,s\n1,a\n2,b\n"), land("mon/b.csv", "id,s\n3,c\n"))
	s.watchUntilNothingWaits(t)
	require.Equal(t, []string{"1|a", "2|b", "3|c"}, testdb.Rows(t, s.database, all))
	s.announce(t, land("tue/a.csv", "id,s\n1,a\n"), land("tue/b.csv", "id,s\n3,C\n"))
	s.watchUntilNothingWaits(t)
	require.Equal(t, []string{"1|a", "3|C"}, testdb.Rows(t, s.database, all))
}
