// Package spell writes binary numbers and times as text, in the spelling that each record.Kind has.
package spell

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/penstock/penstock/shared/value/record"
)

// Unit is how much time a count of 1 stands for, as the number of them in a second.
type Unit int64

// The units.
const (
	Millis Unit = 1e3
	Micros Unit = 1e6
	Nanos  Unit = 1e9
)

// Since1970 is the instant n units after the Unix epoch, in UTC.
func (u Unit) Since1970(n int64) time.Time {
	return time.Unix(n/int64(u), n%int64(u)*int64(Nanos/u)).UTC()
}

// Bounds on a decimal, both above the 1,000 digits that PostgreSQL lets a column declare. They keep a
// few bytes of input from becoming much text or much work.
const (
	MaxScale        = 16383
	MaxDecimalBytes = 8192
)

const secondsPerDay = 24 * 60 * 60

// Buffer holds the text of the values that it makes, which are good until the next Reset.
type Buffer struct {
	text   []byte
	digits []byte
	big    big.Int
}

// Reset starts on a new record.
func (b *Buffer) Reset() { b.text = b.text[:0] }

// keep takes b.text with one more value appended, and returns that value.
func (b *Buffer) keep(kind record.Kind, grown []byte) record.Value {
	start := len(b.text)
	b.text = grown
	return record.Value{Kind: kind, Text: grown[start:len(grown):len(grown)]}
}

// Copy makes a value from text that the caller will overwrite.
func (b *Buffer) Copy(kind record.Kind, text []byte) record.Value {
	return b.keep(kind, append(b.text, text...))
}

// Bool spells true or false.
func (b *Buffer) Bool(v bool) record.Value {
	return b.keep(record.Bool, strconv.AppendBool(b.text, v))
}

// Int spells an integer.
func (b *Buffer) Int(n int64) record.Value {
	return b.keep(record.Number, strconv.AppendInt(b.text, n, 10))
}

// Uint spells an unsigned integer.
func (b *Buffer) Uint(n uint64) record.Value {
	return b.keep(record.Number, strconv.AppendUint(b.text, n, 10))
}

// Float spells a float, with an exponent only where JavaScript would use one. A narrower float is
// spelled widened, so that it keeps its value in a column of either width.
func (b *Buffer) Float(f float64) record.Value {
	format := byte('f')
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return b.keep(record.Float, append(b.text, "Infinity"...))
	case math.IsInf(f, -1):
		return b.keep(record.Float, append(b.text, "-Infinity"...))
	case size != 0 && size < 1e-6, size >= 1e21:
		format = 'e'
	}
	return b.keep(record.Float, strconv.AppendFloat(b.text, f, format, -1, 64))
}

// Decimal spells unscaled / 10^scale.
func (b *Buffer) Decimal(unscaled int64, scale int) record.Value {
	b.digits = strconv.AppendInt(b.digits[:0], unscaled, 10)
	return b.scaled(scale)
}

// BigDecimal is Decimal for a big-endian two's complement integer. It reports false if there are no
// bytes, or past MaxDecimalBytes or MaxScale.
func (b *Buffer) BigDecimal(unscaled []byte, scale int) (record.Value, bool) {
	if len(unscaled) == 0 || len(unscaled) > MaxDecimalBytes || scale > MaxScale || scale < -MaxScale {
		return record.Value{}, false
	}
	// Bytes that only repeat the sign are dropped, so that most values fit an int64.
	for len(unscaled) > 8 && int8(unscaled[0]) == int8(unscaled[1])>>7 {
		unscaled = unscaled[1:]
	}
	if len(unscaled) <= 8 {
		n := int64(int8(unscaled[0]))
		for _, c := range unscaled[1:] {
			n = n<<8 | int64(c)
		}
		return b.Decimal(n, scale), true
	}
	if unscaled[0] < 0x80 {
		b.big.SetBytes(unscaled)
	} else {
		b.digits = b.digits[:0]
		for _, c := range unscaled {
			b.digits = append(b.digits, ^c)
		}
		b.big.Not(b.big.SetBytes(b.digits))
	}
	b.digits = b.big.Append(b.digits[:0], 10)
	return b.scaled(scale), true
}

func (b *Buffer) scaled(scale int) record.Value {
	text := b.text
	digits, negative := bytes.CutPrefix(b.digits, []byte("-"))
	if negative {
		text = append(text, '-')
	}
	switch whole := len(digits) - scale; {
	case scale <= 0 && digits[0] == '0':
		text = append(text, '0')
	case scale <= 0:
		text = appendZeros(append(text, digits...), -scale)
	case whole > 0:
		text = append(append(append(text, digits[:whole]...), '.'), digits[whole:]...)
	default:
		text = append(appendZeros(append(text, "0."...), -whole), digits...)
	}
	return b.keep(record.Number, text)
}

func appendZeros(text []byte, n int) []byte {
	for range n {
		text = append(text, '0')
	}
	return text
}

// Date spells the day that is so many after 1970-01-01.
func (b *Buffer) Date(days int32) record.Value {
	return b.keep(record.Date, time.Unix(int64(days)*secondsPerDay, 0).UTC().AppendFormat(b.text, time.DateOnly))
}

// Time spells the time n units after midnight, up to 24:00:00. Outside the day it reports false.
func (b *Buffer) Time(n int64, u Unit) (record.Value, bool) {
	switch day := secondsPerDay * int64(u); {
	case n < 0 || n > day:
		return record.Value{}, false
	case n == day:
		return b.keep(record.Time, append(b.text, "24:00:00"...)), true
	}
	return b.keep(record.Time, u.Since1970(n).AppendFormat(b.text, "15:04:05.999999999")), true
}

// Timestamp spells an instant in UTC. It leaves out the Z unless zoned is set.
func (b *Buffer) Timestamp(t time.Time, zoned bool) record.Value {
	text := appendMoment(b.text, t.UTC())
	if zoned {
		text = append(text, 'Z')
	}
	return b.keep(record.Timestamp, text)
}

// appendMoment is quicker than AppendFormat, which took a tenth of the time of a Parquet load.
func appendMoment(text []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 || year > 9999 {
		return t.AppendFormat(text, "2006-01-02T15:04:05.999999999")
	}
	hour, minute, second := t.Clock()
	text = append(appendPair(appendPair(text, year/100), year%100), '-')
	text = append(appendPair(append(appendPair(text, int(month)), '-'), day), 'T')
	text = append(appendPair(append(appendPair(text, hour), ':'), minute), ':')
	text = appendPair(text, second)
	for nanos, separator := t.Nanosecond(), "."; nanos > 0; nanos, separator = nanos%1e8*10, "" {
		text = append(append(text, separator...), byte('0'+nanos/1e8))
	}
	return text
}

func appendPair(text []byte, n int) []byte { return append(text, byte('0'+n/10), byte('0'+n%10)) }

// UUID spells 16 bytes as a UUID.
func (b *Buffer) UUID(id [16]byte) record.Value {
	text := hex.AppendEncode(b.text, id[:4])
	for _, group := range [][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		text = hex.AppendEncode(append(text, '-'), group)
	}
	return b.keep(record.String, text)
}

// Duration spells Avro's duration and Parquet's interval, which are little-endian counts of months,
// days and milliseconds, in ISO 8601.
func (b *Buffer) Duration(d [12]byte) record.Value {
	part := func(i int) int64 { return int64(binary.LittleEndian.Uint32(d[4*i:])) }
	start := len(b.text)
	b.text = append(strconv.AppendInt(append(b.text, 'P'), part(0), 10), 'M')
	b.text = append(strconv.AppendInt(b.text, part(1), 10), "DT"...)
	b.Decimal(part(2), 3)
	b.text = append(b.text, 'S')
	return record.Value{Kind: record.String, Text: b.text[start:len(b.text):len(b.text)]}
}
