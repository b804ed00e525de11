package zone

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Learn returns what is known after a batch's files.
func (k Known) Learn(files []source.File) Known {
	streams := map[string][]delivery{}
	for _, file := range files {
		if d, isFirehose := deliveryOf(file); isFirehose {
			streams[d.stream] = append(streams[d.stream], d)
		}
	}
	if len(streams) == 0 {
		return k
	}
	learnt := Known{}
	maps.Copy(learnt, k)
	for stream, deliveries := range streams {
		learnt[stream] = learn(k[stream], deliveries)
	}
	learnt.forgetOldest()
	return learnt
}

func (k Known) forgetOldest() {
	streams := slices.SortedFunc(maps.Keys(k), func(a, b string) int { return cmp.Compare(k[b].Newest, k[a].Newest) })
	for _, stream := range streams[min(len(streams), maxStreams):] {
		delete(k, stream)
	}
}

func learn(zone catalog.Zone, deliveries []delivery) catalog.Zone {
	telling := slices.DeleteFunc(slices.Clone(deliveries), func(d delivery) bool {
		_, found := d.nearest()
		return !found
	})
	if len(telling) > 0 && zone.Since == 0 {
		zone = discover(zone, telling)
	}
	if len(telling) > 0 && zone.Since != 0 {
		zone = follow(zone, telling)
	}
	for _, d := range deliveries {
		zone.Newest = max(zone.Newest, d.named.Unix())
	}
	return zone
}

// discover looks for a stream's zone. No file is written before its time, so the quickest says how far west the zone
// can be, and most others must agree. A backlog or a copy looks like a zone to the west, but only for a moment.
func discover(zone catalog.Zone, deliveries []delivery) catalog.Zone {
	seen := deliveries
	if earlier := zone.Quickest; earlier != (catalog.FileTimes{}) {
		seen = append([]delivery{{named: unix(earlier.Named), written: unix(earlier.Written)}}, deliveries...)
	}
	quickest := slices.MinFunc(seen, func(a, b delivery) int { return cmp.Compare(a.wait(0), b.wait(0)) })
	offset, _ := quickest.nearest()
	found := corrected(zone, quickest, offset)
	fitting := slices.DeleteFunc(slices.Clone(seen), func(d delivery) bool { return !d.isPunctual(d.offsetIn(found)) })
	mostFit := 2*len(fitting) > len(seen)
	if offset == 0 || mostFit && (offset > 0 || lasted(fitting)) {
		return found
	}
	zone.Quickest = catalog.FileTimes{Named: quickest.named.Unix(), Written: quickest.written.Unix()}
	return zone
}

// lasted says whether punctual files are too far apart to have been written in one go.
func lasted(deliveries []delivery) bool {
	first := deliveries[0]
	return slices.ContainsFunc(deliveries, func(d delivery) bool {
		return max(d.named.Sub(first.named).Abs(), d.written.Sub(first.written).Abs()) > longestWait+skew
	})
}

// follow takes up a change of the clocks, and corrects a zone that was learnt from late files.
func follow(zone catalog.Zone, deliveries []delivery) catalog.Zone {
	latest := slices.MaxFunc(deliveries, func(a, b delivery) int { return a.written.Compare(b.written) })
	offset := latest.offsetIn(zone)
	if nearest, _ := latest.nearest(); nearest > offset && latest.isPunctual(nearest) {
		return corrected(zone, latest, nearest)
	}
	if minutes(offset) != zone.Offset {
		zone.Offset, zone.Since = minutes(offset), latest.named.Add(-offset).Unix()
	}
	return zone
}

// corrected is the zone with the offset that a file has shown.
func corrected(zone catalog.Zone, shownBy delivery, offset time.Duration) catalog.Zone {
	next := catalog.Zone{Offset: minutes(offset), Since: shownBy.named.Add(-offset).Unix(), Newest: zone.Newest}
	if zone.Newest != 0 && next.Offset != zone.Offset {
		newest := delivery{named: unix(zone.Newest)}
		given := newest.arrivalIn(zone).Add(time.Second - 1) // rounded up
		next.Misdated = catalog.Misdated{Actual: newest.named.Add(-offset).Unix(), Given: given.Unix()}
	}
	return next
}

func minutes(offset time.Duration) int { return int(offset / time.Minute) }
