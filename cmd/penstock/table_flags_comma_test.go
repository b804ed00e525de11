package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/testdb"
)

func TestACommaInDeleteWhenIsNeverGuessedAt(t *testing.T) {
	t.Parallel()
	w, db := newWorkspace(t, map[string]string{"a.csv": "id,op\n1,D\n2,\"D,x\"\n"}), testdb.New(t)
	load := []string{"load", "a.csv", "--db", db, "--table", "t", "--key", "id", "--delete-when"}
	for _, list := range []string{"op=D,x", `op="D","x"`, "op=D,id=1"} {
		_, errOut := w.run(exitUsage, append(load, list)...)
		require.Contains(t, errOut, "repeat the flag")
	}
	w.run(exitOK, append(load, `op="D,x"`)...)
	require.Equal(t, []string{"1"}, testdb.Rows(t, db, "SELECT id FROM t"))
	w.run(exitOK, "load", "a.csv", "--db", db, "--table", "u", "--key", "id", "--delete-when", `op="D"`)
	require.Equal(t, []string{"2"}, testdb.Rows(t, db, "SELECT id FROM u"))
}
