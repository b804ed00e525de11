package runtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

func dmsDeletesItsFiles(s site) {
	const alert = "has been deleted"
	s.write("penstock.yaml", fmt.Sprintf("source: in\nwarehouse: {url: %q}\ntables:\n  t: {files: 't/**', envelope: dms, key: id, interval: 0s}\n", s.db))
	remove := func(name string) { require.NoError(s, os.RemoveAll(filepath.Join(s.dir, "in/t", name))) }
	s.write("in/t/LOAD00000001.csv", "id\n1\n")
	s.write("in/t/20260102-100000000.csv", "Op,id\nI,2\n")
	s.cli(0, "load")
	remove("LOAD00000001.csv")
	require.NotContains(s, s.cli(0, "load"), alert, "older files may expire")
	remove("")
	require.Contains(s, s.cli(3, "load"), alert)
	require.NotContains(s, s.cli(0, "load"), alert, "once is enough")

	run := s.start()
	s.write("in/t/20260102-110000000.csv", "Op,id\nI,3\n")
	s.untilIDs("t", "1", "2", "3")
	require.NotContains(s, run.log(), alert)
	remove("")
	s.until("the alert", func() bool { return strings.Contains(run.log(), alert) })
}
