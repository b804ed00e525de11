// Package spool sorts any number of keyed entries in bounded memory.
package spool

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"

	"github.com/penstock/penstock/shared/sys/scratch"
)

// An entry is its key's length, its value's length, the key and the value.
const headerSize = 8

// Writer sorts one goroutine's entries into runs, and moves each to disk once it fills its budget.
// Entries belong to numbered streams, which share the budget and are sorted apart.
type Writer struct {
	disk    *scratch.Space
	budget  int
	entries []byte
	streams []stream
	spills  int
	out     *bufio.Writer
}

type stream struct {
	index []slot
	runs  []scratch.Extent
}

// slot places an entry. The key's first bytes decide most comparisons without a look at the entry.
type slot struct {
	prefix       uint64
	offset, size uint32
}

// NewWriter returns a Writer that holds about budget bytes. Several may share a disk.
func NewWriter(disk *scratch.Space, budget int) *Writer { return &Writer{disk: disk, budget: budget} }

// Add copies an entry.
func (w *Writer) Add(stream int, key, value []byte) error {
	size := headerSize + len(key) + len(value)
	if len(w.entries)+size > cap(w.entries) {
		if err := w.makeRoom(); err != nil {
			return err
		}
	}
	s := w.stream(stream)
	s.index = append(s.index, slot{prefix: prefixOf(key), offset: uint32(len(w.entries)), size: uint32(size)})
	w.entries = appendEntry(w.entries, key, value)
	return nil
}

func appendEntry(entries, key, value []byte) []byte {
	entries = binary.LittleEndian.AppendUint64(entries, uint64(len(key))|uint64(len(value))<<32)
	return append(append(entries, key...), value...)
}

func (w *Writer) stream(number int) *stream {
	for len(w.streams) <= number {
		w.streams = append(w.streams, stream{})
	}
	return &w.streams[number]
}

// Runs start small enough to be sorted within the processor's cache. They grow towards the budget only
// as the job does, which keeps their number down.
const (
	firstRoom = 512 << 10
	smallRun  = 4 << 20
	smallRuns = 32
)

func (w *Writer) makeRoom() error {
	if cap(w.entries) >= min(smallRun, w.budget) {
		if err := w.Spill(); err != nil {
			return err
		}
	}
	room := smallRun << min(w.spills/smallRuns, 8)
	if cap(w.entries) == 0 {
		room = firstRoom
	}
	room = min(room, w.budget)
	if room > cap(w.entries) {
		w.entries = append(make([]byte, 0, room), w.entries...)
	}
	return nil
}

// Finish returns a stream's sorted runs. The last stays in memory, so that a small job needs no disk.
func (w *Writer) Finish(stream int) []scratch.Extent {
	s := w.stream(stream)
	if len(s.index) == 0 {
		return s.runs
	}
	w.sort(s)
	sorted := make([]byte, 0, s.size())
	for _, at := range s.index {
		sorted = append(sorted, w.entry(at)...)
	}
	return append(s.runs, scratch.Extent{Size: int64(len(sorted)), Held: sorted})
}

func (s *stream) size() (size int64) {
	for _, at := range s.index {
		size += int64(at.size)
	}
	return size
}

func (w *Writer) sort(s *stream) {
	slices.SortFunc(s.index, func(a, b slot) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		keyA, _ := split(w.entry(a))
		keyB, _ := split(w.entry(b))
		return bytes.Compare(keyA, keyB)
	})
}

// Spill moves all the entries that are in memory to disk.
func (w *Writer) Spill() error {
	offset, err := w.disk.Reserve(int64(len(w.entries)))
	if err != nil {
		return err
	}
	if w.out == nil {
		w.out = bufio.NewWriterSize(nil, 256<<10)
	}
	w.out.Reset(io.NewOffsetWriter(w.disk, offset))
	for i := range w.streams {
		s := &w.streams[i]
		w.sort(s)
		for _, at := range s.index {
			_, _ = w.out.Write(w.entry(at)) // Flush reports it
		}
		if size := s.size(); size > 0 {
			s.runs = append(s.runs, scratch.Extent{Offset: offset, Size: size})
			offset += size
		}
		if len(s.index) < cap(s.index)/4 { // or each stream in turn could come to hold a full index
			s.index = nil
		}
		s.index = s.index[:0]
	}
	w.entries = w.entries[:0]
	w.spills++
	return w.out.Flush()
}

func (w *Writer) entry(s slot) []byte { return w.entries[s.offset : s.offset+s.size] }

func sizes(header []byte) (key, value int) {
	both := binary.LittleEndian.Uint64(header)
	return int(uint32(both)), int(both >> 32)
}

func split(entry []byte) (key, value []byte) {
	keySize, _ := sizes(entry)
	return entry[headerSize : headerSize+keySize], entry[headerSize+keySize:]
}

func prefixOf(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}
