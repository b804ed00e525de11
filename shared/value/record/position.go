package record

import (
	"bytes"
	"slices"
	"strconv"
	"time"
)

// Log is the kind of log that a change was read from.
type Log uint8

// The kinds of log.
const (
	NoLog    Log = iota // the change should have a place, but its producer gave none
	Postgres            // the write-ahead log
	Binlog              // of MySQL or MariaDB
	SQLServer
	DB2
	Oracle
	ItemStream // DynamoDB's, in which changes go by their time
)

// Offset is a segment of a log, such as a binlog's file, and a place within that segment.
type Offset [2]uint64

// segmentBits makes segments of 16 MB, as in PostgreSQL.
const segmentBits = 24

// OffsetOf is for a log whose places are single numbers.
func OffsetOf(n uint64) Offset { return Offset{n >> segmentBits, n & (1<<segmentBits - 1)} }

// Number undoes OffsetOf.
func (o Offset) Number() uint64 { return o[0]<<segmentBits | o[1] }

// Compare orders two places in one log.
func (o Offset) Compare(other Offset) int { return slices.Compare(o[:], other[:]) }

// Position is where a change lies in its source's log.
type Position struct {
	Log Log
	// Source names the log, as several databases may feed one table.
	Source []byte
	// Table names the source's table, with its database and schema.
	Table []byte
	// Place orders transactions. Change and then Serial order the changes at one place.
	Place, Change Offset
	Serial        uint64
	// Captured is when the producer read the change, in milliseconds since 1970, or 0.
	Captured int64
	// Snapshot marks a row that was read from the table, which comes before the changes at its place.
	// An Incremental snapshot is read piece by piece, between changes.
	Snapshot, Incremental bool
	// Opens marks PostgreSQL's first streamed transaction, whose place may lie below the snapshot's.
	Opens bool

	// Number is the digits of DynamoDB's sequence number, if it has one.
	Number []byte
	// Rounded is the unit to which an ItemStream's time was rounded down, or 0.
	Rounded time.Duration
}

// ParseLSN reads SQL Server's 00000027:00000758:0005, or Db2's, whose last part is longer.
func ParseLSN(text []byte) (lsn Offset, log Log, ok bool) {
	first, rest, _ := bytes.Cut(text, []byte(":"))
	second, third, _ := bytes.Cut(rest, []byte(":"))
	a, errA := strconv.ParseUint(string(first), 16, 32)
	b, errB := strconv.ParseUint(string(second), 16, 32)
	c, errC := strconv.ParseUint(string(third), 16, 64)
	ok = errA == nil && errB == nil && errC == nil
	if len(third) > 4 {
		return Offset{a<<32 | b, c}, DB2, ok
	}
	return Offset{a, b<<16 | c}, SQLServer, ok
}
