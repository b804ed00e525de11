// Package zone finds the time zone in which a Firehose stream names its files, which the names don't say.
//
// A file is written within minutes of the time in its name, so the two times differ by the zone's offset.
// One file alone can't tell that from a late delivery or a copy, so what a stream has shown is remembered.
package zone

import (
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

const (
	// longestWait is Firehose's longest buffer, and time to deliver it.
	longestWait = 20 * time.Minute
	// skew is how far two clocks may disagree.
	skew = time.Minute
	// maxStreams bounds what a table remembers.
	maxStreams = 200
)

// Known holds a zone for each version of each stream. A new time zone makes a new version.
type Known map[string]catalog.Zone

// delivery is a file of a stream.
type delivery struct {
	stream string
	// named is the time in the name, read as UTC.
	named, written time.Time
}

func deliveryOf(file source.File) (_ delivery, isFirehose bool) {
	stream, named, isFirehose := source.FirehoseParts(file.URL)
	return delivery{stream: stream, named: named, written: file.Modified}, isFirehose
}

// wait is how long the file took to be written, if its zone has an offset.
func (d delivery) wait(offset time.Duration) time.Duration {
	return d.written.Sub(d.named.Add(-offset))
}

func (d delivery) isPunctual(offset time.Duration) bool {
	return d.wait(offset) >= -skew && d.wait(offset) < longestWait
}

// nearest is the offset that gives the shortest wait. There is none if the two times are further apart than zones are.
func (d delivery) nearest() (_ time.Duration, found bool) {
	at := slices.IndexFunc(offsets, func(offset time.Duration) bool { return d.wait(offset) >= -skew })
	if at < 0 || d.written.IsZero() || d.wait(offsets[0]) > time.Hour {
		return 0, false
	}
	return offsets[at], true
}

// offsetIn is the zone's offset for the file. It is the known one, unless the file shows that the clocks have changed.
func (d delivery) offsetIn(zone catalog.Zone) time.Duration {
	known := time.Duration(zone.Offset) * time.Minute
	offset, found := d.nearest()
	if !found || zone.Since == 0 || offset == known || !d.isPunctual(offset) {
		return known
	}
	if mayChange(known, time.Unix(zone.Since, 0), offset, d.named.Add(-offset)) {
		return offset
	}
	return known
}

// Arrival is the file's, with the time in a Firehose name read in its stream's zone.
func (k Known) Arrival(file source.File) time.Time {
	d, isFirehose := deliveryOf(file)
	if !isFirehose {
		return file.Arrival()
	}
	return d.named.Add(-d.offsetIn(k[d.stream]))
}

// Of is as much as one file needs.
func (k Known) Of(url string) Known {
	stream, _, _ := source.FirehoseParts(url)
	if zone, found := k[stream]; found {
		return Known{stream: zone}
	}
	return nil
}

// Guess is Arrival where nothing is known: it takes a Firehose file to be punctual if any zone makes it so.
func Guess(file source.File) time.Time {
	return Known{}.Learn([]source.File{file}).Arrival(file)
}

// Learn returns what is known after a batch's files.
func (k Known) Learn(files []source.File) Known {
	streams := map[string][]delivery{}
	for _, file := range files {
		d, isFirehose := deliveryOf(file)
		if _, found := d.nearest(); isFirehose && found {
			streams[d.stream] = append(streams[d.stream], d)
		}
	}
	if len(streams) == 0 {
		return k
	}
	learnt := Known{}
	maps.Copy(learnt, k)
	for stream, deliveries := range streams {
		if zone := k[stream]; zone.Since == 0 {
			learnt[stream] = discover(zone, deliveries)
		} else {
			learnt[stream] = follow(zone, deliveries)
		}
	}
	learnt.forgetOldest()
	return learnt
}

func (k Known) forgetOldest() {
	streams := slices.SortedFunc(maps.Keys(k), func(a, b string) int {
		return int(max(k[b].Since, k[b].Newest) - max(k[a].Since, k[a].Newest))
	})
	for _, stream := range streams[min(len(streams), maxStreams):] {
		delete(k, stream)
	}
}

// discover looks for a stream's zone. A name that lies in its file's future proves one east of UTC. One to the
// west may be only a backlog or a copy, so most files must fit it, and be newer than those already loaded.
func discover(zone catalog.Zone, deliveries []delivery) catalog.Zone {
	quickest := slices.MinFunc(deliveries, func(a, b delivery) int { return int(a.wait(0) - b.wait(0)) })
	offset, _ := quickest.nearest()
	found := shownBy(quickest, offset)
	fitting := 0
	for _, d := range deliveries {
		if d.isPunctual(d.offsetIn(found)) && d.named.Unix() > zone.Newest {
			fitting++
		}
	}
	if offset > 0 || offset == 0 && quickest.isPunctual(0) || 2*fitting > len(deliveries) {
		return follow(found, deliveries)
	}
	for _, d := range deliveries {
		zone.Newest = max(zone.Newest, d.named.Unix())
	}
	return zone
}

// follow takes up a change of the clocks, and corrects a zone that was learnt from a late file.
func follow(zone catalog.Zone, deliveries []delivery) catalog.Zone {
	latest := slices.MaxFunc(deliveries, func(a, b delivery) int { return a.written.Compare(b.written) })
	offset := latest.offsetIn(zone)
	if nearest, _ := latest.nearest(); nearest > offset && latest.isPunctual(nearest) {
		offset = nearest
	}
	if shown := shownBy(latest, offset); shown.Offset != zone.Offset {
		return shown
	}
	return zone
}

func shownBy(d delivery, offset time.Duration) catalog.Zone {
	return catalog.Zone{Offset: int(offset / time.Minute), Since: d.named.Add(-offset).Unix()}
}
