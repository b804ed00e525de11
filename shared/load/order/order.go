// Package order spells the values of _penstock_order: text that sorts by its bytes as records rank.
//
// A value is "2|" and a time, or else "3", a place in a log, "|" and a time. Then comes what breaks
// ties. docs/internals/architecture.md has the format. It has no capitals, but for those in files' names, so
// that it sorts rightly in a database that ignores case.
package order

import (
	"strconv"
	"time"

	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// The first byte of a value. Those of the long spelling are lower.
const (
	ByTime     = "2"
	byPosition = "3"
)

// File spells the orders of one file's records.
type File struct {
	known    *catalog.Order
	rank     []byte
	name     name
	revision []byte
	long     *longFile // nil if the table has no values in the long spelling
}

// NewFile takes the time that ranks the file, and how often it was loaded before.
func NewFile(known *catalog.Order, url string, rank time.Time, revision int) *File {
	f := &File{known: known, rank: appendTime(nil, rank, 0), name: newName(url, known.Reference)}
	if revision > 0 { // z is above the first digit of any ordinal
		f.revision = appendNumber([]byte("z"), uint64(revision))
	}
	if known.Long != "" {
		f.long = newLongFile(known.Long, url, rank, revision)
	}
	return f
}

// Append spells the order of a record, whose ordinal is its place in the file from 1.
func (f *File) Append(out []byte, r *record.Record, ordinal int64) []byte {
	part := r.Part
	if r.Vacates {
		ordinal-- // after the record before, and before the row under its new key
	}
	var era int
	var place record.Offset
	if inLog(r.Position) {
		era, place = locate(f.known.Timelines[string(r.Position.Source)], r)
	}
	if f.long != nil && era == 0 {
		if long, ok := f.long.append(out, r, place, ordinal); ok {
			return long
		}
	}
	if inLog(r.Position) {
		out = appendPosition(append(out, byPosition...), era, place, r.Position)
	} else {
		out = append(out, ByTime...)
	}
	out = f.appendTime(append(out, '|'), r)
	if p := r.Position; p != nil && len(p.Number) > 0 { // which no other change has
		return appendDigits(append(out, bySequenceNumber), p.Number)
	}
	out = append(f.name.append(out, !r.At.IsZero()), f.revision...)
	if part == 0 {
		return appendNumber(out, 2*uint64(ordinal))
	}
	return appendNumber(appendNumber(out, 2*uint64(ordinal)+1), uint64(part))
}

// inLog says whether a position outranks its record's time.
func inLog(p *record.Position) bool {
	return p != nil && p.Log != record.NoLog && p.Log != record.ItemStream
}

// lowestEra is as far as sources can be put before the table's first.
const lowestEra = -10

func appendPosition(out []byte, era int, place record.Offset, p *record.Position) []byte {
	out = appendOffset(appendNumber(out, uint64(era-lowestEra)), place)
	if p.Snapshot {
		return append(out, '0')
	}
	side := p.Change.Compare(place)
	out = append(out, byte('2'+side))
	if side != 0 {
		out = appendOffset(out, p.Change)
	}
	if p.Log == record.SQLServer || p.Log == record.DB2 {
		out = appendNumber(out, p.Serial)
	}
	return out
}

func (f *File) appendTime(out []byte, r *record.Record) []byte {
	switch {
	case r.At.IsZero():
		return append(out, f.rank...)
	case r.Position != nil:
		return appendTime(out, r.At, r.Position.Rounded)
	}
	return appendTime(out, r.At, 0)
}

// appendTime gives microseconds since 1970, in decimal so that SQL can read them. The digits that
// rounding lost are spelt z: such a change must not rank below an exact time that it may have followed.
func appendTime(out []byte, at time.Time, rounded time.Duration) []byte {
	const latest = 1e16 - 1 // in the year 2286
	out = appendPadded(out, uint64(min(max(at.UnixMicro(), 0), latest)), 10, catalog.OrderTimeDigits)
	for i := len(out) - 1; rounded > time.Microsecond; i, rounded = i-1, rounded/10 {
		out[i] = 'z'
	}
	return out
}

func appendOffset(out []byte, o record.Offset) []byte {
	return appendNumber(appendNumber(out, o[0]), o[1])
}

const (
	base36 = "0123456789abcdefghijklmnopqrstuvwxyz"
	// smallNumbers take one digit. The digits above them give the lengths of the others.
	smallNumbers = 20
)

// appendNumber spells a number so that higher ones sort later, and none is the start of another.
func appendNumber(out []byte, n uint64) []byte {
	if n < smallNumbers {
		return append(out, base36[n])
	}
	at := len(out)
	out = strconv.AppendUint(append(out, 0), n, 36)
	out[at] = base36[smallNumbers+len(out)-at-2]
	return out
}

// appendDigits is appendNumber for a decimal number of any length, without leading zeros.
func appendDigits(out, digits []byte) []byte {
	const chunk = 14 // as many as nine digits of base 36 hold
	out = appendNumber(out, uint64(len(digits)))
	for ; len(digits) > 0; digits = digits[min(chunk, len(digits)):] {
		var n uint64
		for _, c := range digits[:min(chunk, len(digits))] {
			n = 10*n + uint64(c-'0')
		}
		out = appendNumber(out, n)
	}
	return out
}

func appendPadded(out []byte, n uint64, base, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, base)
	for range width - len(digits) {
		out = append(out, '0')
	}
	return append(out, digits...)
}
