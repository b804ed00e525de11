package zone

import (
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // Lambda and a bare container have no zones of their own
)

// offsets are those that a zone has today, from west to east.
var offsets = inHours(-12, -11, -10, -9.5, -9, -8, -7, -6, -5, -4, -3.5, -3, -2.5, -2, -1, 0,
	1, 2, 3, 3.5, 4, 4.5, 5, 5.5, 5.75, 6, 6.5, 7, 8, 8.75, 9, 9.5, 10, 10.5, 11, 12, 12.75, 13, 13.75, 14)

func inHours(hours ...float64) (all []time.Duration) {
	for _, h := range hours {
		all = append(all, time.Duration(h*float64(time.Hour)))
	}
	return all
}

// changingZones has one zone for each way in which clocks change. The Azores are left out: they go
// from UTC to an hour behind it, which is also how a stream in UTC looks when it is an hour late.
var changingZones = sync.OnceValue(func() (zones []*time.Location) {
	for _, name := range []string{
		"America/Adak", "America/Anchorage", "America/Los_Angeles", "America/Denver", "America/Chicago", "America/New_York",
		"America/Havana", "America/Halifax", "America/St_Johns", "America/Miquelon", "America/Nuuk", "America/Santiago",
		"Pacific/Easter", "Europe/London", "Europe/Berlin", "Europe/Athens", "Africa/Casablanca", "Africa/Cairo", "Asia/Beirut",
		"Asia/Jerusalem", "Australia/Adelaide", "Australia/Sydney", "Australia/Lord_Howe", "Pacific/Norfolk", "Pacific/Auckland",
		"Pacific/Chatham",
	} {
		if zone, err := time.LoadLocation(name); err == nil { // an old system's own list may lack one
			zones = append(zones, zone)
		}
	}
	return zones
})

// mayChange says whether some zone that had one offset at one time has the other at the other.
func mayChange(from time.Duration, then time.Time, to time.Duration, now time.Time) bool {
	return slices.ContainsFunc(changingZones(), func(zone *time.Location) bool {
		return offsetAt(zone, then) == from && offsetAt(zone, now) == to
	})
}

func offsetAt(zone *time.Location, at time.Time) time.Duration {
	_, seconds := at.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}
