package load

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse"
)

// Only an upsert can take a file twice. So in other modes the ledger says where a batch's rejects are, and they
// can be retried even after the state store is lost.

// placeBytes is how much of a list one entry's URL holds. PostgreSQL can't index much more.
const placeBytes = 2000

// holding is hashes of the entry that counts some rejects, and of their file.
type holding struct{ entry, file int64 }

func holdingOf(counting warehouse.Entry, url string) holding {
	hash := func(text string) int64 {
		h := fnv.New64a()
		h.Write([]byte(text))
		return int64(h.Sum64())
	}
	return holding{entry: hash(counting.URL + counting.Digest), file: hash(url)}
}

// place is where a reject is in its file.
type place struct{ ordinal, line, start, part int64 }

func placeOf(r journal.Reject) place {
	return place{ordinal: r.Origin.Ordinal, line: r.Line, start: r.Origin.Start, part: int64(r.Origin.Part)}
}

// listedPlace is a holding and a place. A list has each number as its difference from the last place's, which compresses well.
type listedPlace [6]int64

// listPlaces marks the rejects of a piece that has been summed up for the batch's list.
func (s *summary) listPlaces(p piece, rejects []fileRejects, listed map[holding]bool) {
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
	// Two versions of a file can't be told apart, so the list of an entry that counts both stays incomplete.
	if held := holdingOf(s.entries[at], url); !listed[held] {
		listed[held], rejects[0].held = true, &held
	}
}

// placeWriter makes one batch's list.
type placeWriter struct {
	packed  bytes.Buffer
	packer  *gzip.Writer
	last    listedPlace
	encoded []byte
}

func (w *placeWriter) add(held holding, at place) {
	if w.packer == nil {
		w.packer, _ = gzip.NewWriterLevel(&w.packed, gzip.BestSpeed) // the level is valid
	}
	next := listedPlace{held.entry, held.file, at.ordinal, at.line, at.start, at.part}
	w.encoded = w.encoded[:0]
	for i := range next {
		w.encoded = binary.AppendVarint(w.encoded, next[i]-w.last[i])
	}
	w.last = next
	_, _ = w.packer.Write(w.encoded) // it writes to memory
}

// entries gives the list in numbered parts.
func (w *placeWriter) entries() (entries []warehouse.Entry) {
	if w.packer == nil {
		return nil
	}
	_ = w.packer.Close() // it writes to memory
	digest := fmt.Sprintf("%x", sha256.Sum256(w.packed.Bytes()))
	for part := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, w.packed.Bytes()), placeBytes) {
		url := fmt.Sprintf("%s%.16s%08d:%s", warehouse.PlacesPrefix, digest, len(entries), part)
		entries = append(entries, warehouse.Entry{URL: url, Status: warehouse.Loaded, Digest: digest})
	}
	return entries
}

// placeLists gives the parts of each batch's list, by the batch's number.
func placeLists(entries warehouse.Entries) map[int64][]string {
	lists := map[int64][]string{}
	for url, list := range entries {
		if part, ok := strings.CutPrefix(url, warehouse.PlacesPrefix); ok {
			for _, e := range list {
				lists[e.Number] = append(lists[e.Number], part)
			}
		}
	}
	return lists
}

// readPlaces reads one batch's list. One that is missing or damaged gives nothing.
func readPlaces(parts []string) map[holding][]place {
	var text strings.Builder
	for _, part := range slices.Sorted(slices.Values(parts)) {
		_, own, _ := strings.Cut(part, ":")
		text.WriteString(own)
	}
	unpacker, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text.String())))
	if err != nil {
		return nil
	}
	places, in := map[holding][]place{}, bufio.NewReader(unpacker)
	var p listedPlace
	for {
		for i := range p {
			step, err := binary.ReadVarint(in)
			if errors.Is(err, io.EOF) {
				return places
			} else if err != nil {
				return nil
			}
			p[i] += step
		}
		held := holding{entry: p[0], file: p[1]}
		places[held] = append(places[held], place{ordinal: p[2], line: p[3], start: p[4], part: p[5]})
	}
}
