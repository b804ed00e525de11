// Package zone finds the time zone in which a Firehose stream names its files, which the names don't say.
//
// A file is written within minutes of the time in its name, so the two times differ by the zone's offset.
// One file alone can't tell that from a late delivery or a copy, so what a stream has shown is remembered.
// Whatever is learnt, rightly or wrongly, a stream's later files still rank above those that were loaded.
package zone

import (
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
	// squeeze is how much closer together files are dated while they must stay above a misdated one.
	squeeze = 1000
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
	if mayChange(known, unix(zone.Since), offset, d.named.Add(-offset)) {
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
	return d.arrivalIn(k[d.stream])
}

// arrivalIn keeps the file in order with those that were dated otherwise, whose rows can't be dated again.
func (d delivery) arrivalIn(zone catalog.Zone) time.Time {
	at := d.named.Add(-d.offsetIn(zone))
	if zone.Misdated == (catalog.Misdated{}) {
		return at
	}
	given, after := unix(zone.Misdated.Given), at.Sub(unix(zone.Misdated.Actual))
	if after <= 0 {
		return given.Add(after)
	}
	if earliest := given.Add(after / squeeze); earliest.After(at) {
		return earliest
	}
	return at
}

func unix(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }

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
	d, isFirehose := deliveryOf(file)
	if offset, found := d.nearest(); isFirehose && found && d.isPunctual(offset) {
		return d.named.Add(-offset)
	}
	return file.Arrival()
}
