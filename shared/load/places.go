package load

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse"
)

// Only an upsert can take a file twice. So in other modes an entry says where its rejects are, if they
// are few, and they can be retried even after the state store is lost.
//
// Entry.Places has a word for each file, which is a checksum of its URL, and then one for each of its rejects.
const placeFormat = "%x,%x,%x,%x"

var errTooManyPlaces = errors.New("the ledger has no room for so many places")

func checksum(url string) string { return fmt.Sprintf("%x", crc32.ChecksumIEEE([]byte(url))) }

// notePlaces adds the rejects of a piece that has been summed up to the entry that counts them.
func (s *summary) notePlaces(p piece, rejects []fileRejects) {
	if len(rejects) == 0 || rejects[0].whole != nil {
		return
	}
	url, _ := p.name()
	countedBy := url
	if retried, ok := p.(*rejected); ok {
		countedBy = retried.retry
	}
	at := len(s.entries) - 1
	for s.entries[at].URL != countedBy {
		at--
	}
	entry := &s.entries[at]
	places := entry.Places + warehouse.PlacesMark + checksum(url)
	err := (&summary{rejects: rejects}).eachReject(func(r journal.Reject) error {
		places += " " + fmt.Sprintf(placeFormat, r.Origin.Ordinal, r.Line, r.Origin.Start, r.Origin.Part)
		if len(places) > warehouse.MaxPlaces {
			return errTooManyPlaces
		}
		return nil
	})
	if err == nil { // any other error is met again when the rejects are stored
		entry.Places = places
	}
}

// placesIn gives those of an entry's rejects that are from one file, with no more than their places.
// It says false unless the entry lists all of its rejects.
func placesIn(entry warehouse.Entry, url string) (rejects []journal.Reject, listed bool) {
	if entry.Places == "" || int64(strings.Count(entry.Places, " ")) != entry.Rejected {
		return nil, false
	}
	for file := range strings.SplitSeq(entry.Places, warehouse.PlacesMark) {
		words := strings.Split(file, " ")
		if words[0] != checksum(url) {
			continue
		}
		for _, word := range words[1:] {
			r := journal.Reject{File: url}
			if _, err := fmt.Sscanf(word, placeFormat, &r.Origin.Ordinal, &r.Line, &r.Origin.Start, &r.Origin.Part); err != nil {
				return nil, false
			}
			rejects = append(rejects, r)
		}
	}
	return rejects, true
}

// fillIn replaces the reject that has a fuller one's place, if any has.
func fillIn(rejects []journal.Reject, full journal.Reject) {
	at := slices.IndexFunc(rejects, func(r journal.Reject) bool {
		return r.Origin.Ordinal == full.Origin.Ordinal && r.Line == full.Line && r.Origin.Part == full.Origin.Part
	})
	if at >= 0 {
		full.Origin.Fields = slices.Clone(full.Origin.Fields)
		rejects[at] = full
	}
}
