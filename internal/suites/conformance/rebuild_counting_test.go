package conformance

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestDismissedRejectsStayOutOnceTheyHaveExpired(t *testing.T) {
	for _, mode := range []string{"upsert", "snapshot"} {
		t.Run(mode, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				settings := "key: id, mode: " + mode
				table := r.Table(settings + ", columns: {s: bigint}")
				name := table.Name.String()
				r.Load(table, r.File("a.csv", "id,s", "1,1", "2,private"))
				sets, err := r.Journal.OpenRejects(t.Context(), name)
				require.NoError(t, err)
				_, _, err = r.Journal.Dismiss(t.Context(), name, sets[0], "")
				require.NoError(t, err)

				for range 2 {
					require.NoError(t, r.Journal.Expire(t.Context(), name, time.Now().Add(time.Hour)))
					requireForgotten(r, table, "private")
					require.Zero(t, mustRebuild(r, r.Table(settings+", columns: {s: text}"), false).Rejected)
					r.Want(idAndS, "1|1")
				}
			})
		})
	}
}

func TestFilesFromBeforeAReloadCountOnlyForAHistory(t *testing.T) {
	for settings, count := range map[string]bool{"": false, ", history: true": true} {
		eachDMS(t, settings, func(t *testing.T, d dmsTable) {
			expired := d.file("TIME", "01-02 10:00", "U,1,january")
			d.load(d.file("LOAD00000001.csv", "01-01 00:00", "I,1,a", "I,2,a", "I,3,a"), expired)
			d.load(d.file("LOAD00000001.csv", "03-01 08:00", "I,1,march", "I,2,march"))
			d.load(d.file("TIME", "03-01 09:00", "U,2,after"))
			require.NoError(t, os.Remove(expired.URL))

			report, err := tryRebuild(d.Rig, d.table, false)
			require.NoError(t, err)
			require.Equal(t, count, report.Refused)
			d.load(d.file("TIME", "02-01 00:00", "I,9,late"))
			d.Want(idAndS, "1|march", "2|after")
		})
	}
}
