package load

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/fnv"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse"
)

// Only an upsert can take a file twice. So in other modes the ledger says where a batch's rejects are, and they
// can be retried even after the state store is lost.

// placeBytes is how much of a list one entry's URL holds, as base64. PostgreSQL can't index much more.
const placeBytes = 1500

const placeBuffer = 64 << 10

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

// placeWriter makes one batch's list, on disk. The zero placeWriter is ready.
type placeWriter struct {
	disk   scratch.Space
	packed *bufio.Writer
	packer *gzip.Writer
	last   listedPlace
	// encoded is what the packer has yet to be given.
	encoded []byte
}

func (w *placeWriter) add(held holding, at place) {
	if w.packer == nil {
		w.packed = bufio.NewWriterSize(&w.disk, placeBuffer)
		w.packer, _ = gzip.NewWriterLevel(w.packed, gzip.BestSpeed) // the level is valid
	}
	next := listedPlace{held.entry, held.file, at.ordinal, at.line, at.start, at.part}
	for i := range next {
		w.encoded = binary.AppendVarint(w.encoded, next[i]-w.last[i])
	}
	w.last = next
	if len(w.encoded) >= placeBuffer {
		_, _ = w.packer.Write(w.encoded) // Close repeats any error
		w.encoded = w.encoded[:0]
	}
}

// finish cuts the list into numbered parts. It sends each full page of them, and returns the last.
func (w *placeWriter) finish(send func([]warehouse.Entry) error) (page []warehouse.Entry, _ error) {
	if w.packer == nil {
		return nil, nil
	}
	_, err := w.packer.Write(w.encoded)
	if err := cmp.Or(err, w.packer.Close(), w.packed.Flush()); err != nil {
		return nil, err
	}
	hash, size := sha256.New(), w.disk.Size()
	if _, err := io.Copy(hash, w.disk.Reader(scratch.Extent{Size: size})); err != nil {
		return nil, err
	}
	digest := hex.EncodeToString(hash.Sum(nil))
	for at := int64(0); at < size; at += placeBytes {
		if len(page) == warehouse.PlacesInPage {
			if err := send(page); err != nil {
				return nil, err
			}
			page = nil
		}
		part := make([]byte, min(placeBytes, size-at))
		if _, err := w.disk.ReadAt(part, at); err != nil {
			return nil, err
		}
		page = append(page, warehouse.PlacesEntry(digest, at/placeBytes, part))
	}
	return page, nil
}

// placeList is one batch's list, unpacked to disk. The zero placeList is empty.
type placeList struct {
	disk  scratch.Space
	files map[holding]filePlaces
	// counts are by the entry that holds them.
	counts map[int64]int64
}

// filePlaces are one file's, in the order in which they were rejected. The zero filePlaces has none.
type filePlaces struct {
	disk   *scratch.Space
	extent scratch.Extent
}

func (p filePlaces) isEmpty() bool { return p.extent.Size == 0 }

// read fetches the list of the batch with a number. One that is missing or damaged stays empty.
func (l *placeList) read(ctx context.Context, w *warehouse.Warehouse, view *warehouse.View, number int64) error {
	var packed scratch.Space
	defer packed.Close()
	if err := w.ReadPlaces(ctx, view, number, &packed); err != nil || packed.Size() == 0 {
		return err
	}
	return l.unpack(packed.Reader(scratch.Extent{Size: packed.Size()}))
}

func (l *placeList) unpack(packed io.Reader) error {
	unpacker, err := gzip.NewReader(packed)
	if err != nil {
		return nil //nolint:nilerr // it is damaged
	}
	in, out := bufio.NewReader(unpacker), bufio.NewWriterSize(&l.disk, placeBuffer)
	files, counts := map[holding]filePlaces{}, map[int64]int64{}
	var p listedPlace
	for size := int64(0); ; {
		if err := readSteps(in, p[:]); errors.Is(err, io.EOF) {
			l.files, l.counts = files, counts
			return out.Flush()
		} else if err != nil {
			return nil //nolint:nilerr // likewise
		}
		encoded := out.AvailableBuffer()
		for _, n := range p[2:] {
			encoded = binary.AppendVarint(encoded, n)
		}
		_, _ = out.Write(encoded) // Flush repeats any error
		held := holding{entry: p[0], file: p[1]}
		file := files[held]
		if file.isEmpty() { // a file's places are listed together
			file = filePlaces{disk: &l.disk, extent: scratch.Extent{Offset: size}}
		}
		size += int64(len(encoded))
		file.extent.Size = size - file.extent.Offset
		files[held] = file
		counts[held.entry]++
	}
}

// readSteps adds the next varints to the numbers.
func readSteps(in io.ByteReader, numbers []int64) error {
	for i := range numbers {
		step, err := binary.ReadVarint(in)
		if err != nil {
			return err
		}
		numbers[i] += step
	}
	return nil
}

// placeCursor goes through a file's places.
type placeCursor struct {
	in *bufio.Reader
	// at is the current place, unless there is an err. That is io.EOF after the last.
	at  place
	err error
}

func (p filePlaces) open() *placeCursor {
	c := &placeCursor{in: bufio.NewReader(p.disk.Reader(p.extent))}
	c.advance()
	return c
}

func (c *placeCursor) advance() {
	var n [4]int64
	c.err = readSteps(c.in, n[:])
	c.at = place{ordinal: n[0], line: n[1], start: n[2], part: n[3]}
}

// passTo gives visit each further place, up to the first that is not before the limit.
func (c *placeCursor) passTo(limit place, visit func(place) error) error {
	for ; c.err == nil && cmp.Or(cmp.Compare(c.at.ordinal, limit.ordinal), cmp.Compare(c.at.part, limit.part)) < 0; c.advance() {
		if err := visit(c.at); err != nil {
			return err
		}
	}
	if errors.Is(c.err, io.EOF) {
		return nil
	}
	return c.err
}

// take moves past a place if it is the current one, and says whether it was.
func (c *placeCursor) take(p place) bool {
	if c.err != nil || c.at != p {
		return false
	}
	c.advance()
	return true
}
