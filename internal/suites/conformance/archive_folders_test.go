package conformance

import (
	"archive/zip"
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
)

// zipOfEntries takes pairs of a name and its text.
func zipOfEntries(t *testing.T, pairs ...string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := 0; i < len(pairs); i += 2 {
		entry, err := w.Create(pairs[i])
		require.NoError(t, err)
		_, err = entry.Write([]byte(pairs[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return archive.Bytes()
}

func TestFoldersInAnArchiveAreFields(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		inner := zipOfEntries(t, "month=04/c.csv", "id\n3\n")
		r.Load(r.Table(""), r.Bytes("a.zip", zipOfEntries(t,
			"out/region=eu/month=03/a.csv", "id\n1\n", "b.csv", "id\n2\n", "region=us/c.zip", string(inner))))
		r.Load(r.Table("format: {header: false}"), r.Bytes("b.zip", zipOfEntries(t, `region=uk\month=05\d.csv`, "4\n")))

		checked := r.Table("checks: {small: id < 5}")
		r.Load(checked, r.Bytes("c.zip", zipOfEntries(t, "region=fr/e.csv", "id\n5\n", "region=de/f.csv", "id\n7\n")))
		r.Bytes("c.zip", zipOfEntries(t, "other.csv", "id\n6\n")) // so that the retry has only what was kept
		r.Load(r.Table(""), r.Retries(checked)...)
		r.Want("SELECT id, region, month FROM $.t ORDER BY id", "1|eu|3", "2|NULL|NULL", "3|us|4", "4|uk|5", "5|fr|NULL", "7|de|NULL")
	})
}
