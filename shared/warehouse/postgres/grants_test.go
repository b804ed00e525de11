package postgres_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestAppendingNeedsOnlyTheRightToInsert(t *testing.T) {
	r := rig.Postgres(t)
	address, err := url.Parse(r.Settings.URL)
	require.NoError(t, err)
	database := address.Path[1:]
	r.Exec(fmt.Sprintf(`CREATE TABLE $.t (n int); CREATE ROLE adder_%[1]s LOGIN PASSWORD 'test'; GRANT CREATE ON DATABASE %[1]s TO adder_%[1]s;
		GRANT USAGE ON SCHEMA $ TO adder_%[1]s; GRANT INSERT ON $.t TO adder_%[1]s`, database))
	address.User = url.UserPassword("adder_"+database, "test")
	r.Settings.URL = address.String()
	for _, name := range []string{"a.csv", "b.csv"} {
		require.EqualValues(t, 1, r.Load(r.Table("mode: append"), r.File(name, "n", "1")).Counts.Applied)
	}
}
