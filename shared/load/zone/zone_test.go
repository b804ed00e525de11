package zone

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/source"
)

func delivered(at time.Time, zone *time.Location, wait time.Duration) source.File {
	name := "s3://b/orders-1-" + at.In(zone).Format("2006-01-02-15-04-05") + "-0f8fad5b-d9cb-469f-a165-70867728950e.gz"
	return source.File{URL: name, Modified: at.Add(wait)}
}

// The files come every half hour for a year, so each zone's skipped and repeated hours are among them.
func TestPunctualFilesAreDatedExactly(t *testing.T) {
	zones := slices.Clone(changingZones())
	for _, name := range []string{"UTC", "Asia/Tokyo", "Asia/Kolkata", "Asia/Kathmandu", "America/Phoenix", "Pacific/Honolulu", "Pacific/Kiritimati"} {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		zones = append(zones, zone)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range zones {
		var known Known
		at := time.Date(2026, time.Month(1+random.IntN(12)), 1, 0, 25, 0, 0, time.UTC)
		for end := at.AddDate(1, 0, 0); at.Before(end); {
			var files []source.File
			var want []time.Time
			for range 2 - min(len(known), 1) + random.IntN(4) { // one file alone shows no zone to the west
				at = at.Add(30 * time.Minute)
				files, want = append(files, delivered(at, zone, time.Duration(random.IntN(600))*time.Second)), append(want, at)
			}
			known = known.Learn(files)
			for i, file := range files {
				if got := known.Arrival(file); !got.Equal(want[i]) {
					t.Fatalf("%s: %s is dated %s, not %s", zone, file.URL, got, want[i])
				}
			}
		}
	}
}

func TestLateFilesAndCopiesKeepTheirTimes(t *testing.T) {
	start := time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)
	for _, zone := range []*time.Location{time.UTC, time.FixedZone("", 9*3600), time.FixedZone("", -5*3600)} {
		known := Known{}.Learn([]source.File{delivered(start.Add(-time.Hour), zone, time.Minute), delivered(start, zone, time.Minute)})
		for wait := time.Duration(0); wait < 30*time.Hour; wait += 7 * time.Minute {
			file := delivered(start.Add(time.Hour), zone, wait)
			known = known.Learn([]source.File{file})
			require.Equal(t, start.Add(time.Hour), known.Arrival(file), wait)
		}
	}
}

func TestABacklogIsNoZone(t *testing.T) {
	start := time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)
	var files []source.File
	for age := 3*time.Hour + 5*time.Minute; age < 9*time.Hour; age += 10 * time.Minute {
		files = append(files, delivered(start.Add(-age), time.UTC, age))
	}
	known := Known{}.Learn(files)
	for _, file := range files {
		known = known.Learn([]source.File{file}) // as a replay brings them, one by one
		require.Equal(t, file.Arrival(), known.Arrival(file))
	}
}

func TestOneCopyIsNoZone(t *testing.T) {
	start := time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)
	for late := 15 * time.Minute; late < 15*time.Hour; late += 5 * time.Minute {
		var known Known
		for age := 15 * time.Minute; age >= 0; age -= 5 * time.Minute {
			file := delivered(start.Add(-age), time.UTC, late+age)
			known = known.Learn([]source.File{file})
			require.Equal(t, file.Arrival(), known.Arrival(file), late)
		}
	}
}

// Each stream's delay changes now and then, so that a wrong zone is learnt, and corrected.
func TestAStreamKeepsItsOrderWhateverItsDelays(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		zone := time.FixedZone("", []int{0, 0, 9, -5}[random.IntN(4)]*3600)
		var known Known
		var last time.Time
		var delay time.Duration
		at := time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)
		for i := range 60 {
			if i%10 == 0 {
				delay = time.Duration(random.IntN(28)) * 30 * time.Minute
			}
			at = at.Add(time.Duration(1+random.IntN(900)) * time.Second)
			file := delivered(at, zone, delay+time.Minute)
			known = known.Learn([]source.File{file})
			arrival := known.Arrival(file).Truncate(time.Millisecond)
			require.True(t, arrival.After(last), "%s is dated %s, after one of %s", file.URL, arrival, last)
			last = arrival
		}
	}
}

func TestAStragglerKeepsItsPlaceAmongFilesThatWereReadAsUTC(t *testing.T) {
	start, west := time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC), time.FixedZone("", -5*3600)
	first, later := delivered(start, west, time.Minute), delivered(start.Add(time.Hour), west, time.Minute)
	known := Known{}.Learn([]source.File{first}).Learn([]source.File{later})
	require.Equal(t, start.Add(time.Hour), known.Arrival(later))
	for _, file := range []source.File{first, delivered(start.Add(-time.Minute), west, 2*time.Hour)} {
		require.Equal(t, file.Arrival(), known.Arrival(file))
	}
}
