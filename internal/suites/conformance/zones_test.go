package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/state/pending"
)

// delivered is a file as Firehose writes it: a minute after the time in its name, which is in the stream's zone.
func delivered(r *rig.Rig, zoneName string, at time.Time, lines ...string) pending.Input {
	zone, err := time.LoadLocation(zoneName)
	require.NoError(r.T, err)
	name := zoneName + "-1-" + at.In(zone).Format("2006-01-02-15-04-05") + "-0f8fad5b-d9cb-469f-a165-70867728950e"
	return r.FileAt(name, at.Add(time.Minute), lines...)
}

func TestStreamsInOtherZonesRankAmongOtherFiles(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table, noon := r.Table("key: id, columns: {at: {from: $arrival}}"), time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)
		r.Load(table, delivered(r, "Asia/Tokyo", noon, `{"id":1,"x":"east"}`))
		r.Load(table, r.FileAt("fix.json", noon.Add(time.Hour), `{"id":1,"x":"fix"}`, `{"id":2,"x":"fix"}`))
		r.Load(table, delivered(r, "America/Los_Angeles", noon, `{"id":2,"x":"first"}`))
		r.Load(table, delivered(r, "America/Los_Angeles", noon.Add(2*time.Hour), `{"id":2,"x":"west"}`))
		r.Want("SELECT id, x, EXTRACT(epoch FROM at)::bigint % 86400 / 3600 FROM $.t ORDER BY id", "1|fix|13", "2|west|14")
		require.False(t, verifyDeep(r, table).Differs())
	})
}

func TestTheRepeatedHourKeepsItsOrder(t *testing.T) {
	for zone, change := range map[string]time.Time{
		"America/New_York": time.Date(2026, 11, 1, 6, 0, 0, 0, time.UTC),
		"Europe/London":    time.Date(2026, 10, 25, 1, 0, 0, 0, time.UTC),
	} {
		for _, settings := range []string{"key: id", "key: id, version: v"} {
			t.Run(zone+"/"+settings, func(t *testing.T) {
				r := rig.Postgres(t)
				table := r.Table(settings)
				file := func(minutes int, line string) pending.Input {
					return delivered(r, zone, change.Add(time.Duration(minutes)*time.Minute), line)
				}
				r.Load(table, file(-15, `{"id":1,"v":1,"x":"summer"}`))
				r.Load(table, file(-10, `{"id":2,"v":1,"x":"summer"}`), file(10, `{"id":2,"v":1,"x":"winter"}`))
				r.Load(table, file(15, `{"id":1,"v":1,"x":"winter"}`))
				r.Want("SELECT x FROM $.t", "winter", "winter")
				require.False(t, verifyDeep(r, table).Differs())
			})
		}
	}
}

func TestAFirstFileThatIsHoursLateOutranksNoLaterOne(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table, noon := r.Table("key: id"), time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)
		const late = "UTC-1-2026-01-10-12-00-00-0f8fad5b-d9cb-469f-a165-70867728950e"
		r.Load(table, r.FileAt(late, noon.Add(3*time.Hour+time.Minute), `{"id":1,"x":"late"}`, `{"id":2,"x":"late"}`))
		r.Load(table, r.FileAt("fix.json", noon.Add(time.Hour), `{"id":1,"x":"newer"}`))
		r.Load(table, delivered(r, "UTC", noon.Add(2*time.Hour), `{"id":2,"x":"newer"}`))
		r.Want("SELECT x FROM $.t", "newer", "newer")
	})
}
