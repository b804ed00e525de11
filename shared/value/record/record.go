// Package record is the form in which every file format hands over its contents.
package record

import "time"

// Kind is what the file itself says a value is. Value.Text spells it.
type Kind uint8

// The kinds of value, each with the spelling of its text. Rejects are stored with these numbers,
// so a new kind takes a new one.
const (
	Null      Kind = 0  // no text
	Cell      Kind = 1  // text from a format without types: CSV, fixed-width
	String    Kind = 2  // text that the format marks as a string, unescaped
	Number    Kind = 3  // an exact decimal in JSON's grammar
	Float     Kind = 4  // a binary float in its shortest exact spelling, or NaN, Infinity, -Infinity
	Bool      Kind = 5  // true or false
	Nested    Kind = 6  // a valid JSON object or array
	Bytes     Kind = 7  // raw bytes
	Date      Kind = 8  // 2006-01-02
	Time      Kind = 9  // 15:04:05.999999999
	Timestamp Kind = 10 // RFC 3339; without a zone it is UTC
)

// Value is one untyped value. Text is valid UTF-8 for every kind but Bytes.
type Value struct {
	Kind Kind `json:"Kind"`
	// Declared is set by the formats that have a schema, for a null too.
	Declared Declared `json:"-"`
	Text     []byte   `json:"Text"`
}

// Field is a named value. Readers reuse one string for a repeated name, so comparing names is cheap.
// Rejects store their fields as JSON, so its tags and Value's never change.
type Field struct {
	Name string `json:"Name"`
	Value
}

// Record is one record of a file. A reader reuses the record and all the bytes it points to, so
// they are good only until the function that received it returns.
type Record struct {
	// Line is where the record begins, from 1; in formats without lines, its number.
	Line int64
	// Start and End bound the record in the unpacked text, without its line end. Formats without
	// text count records instead. Appending to a file changes neither for a finished record.
	Start, End int64
	// Part numbers the records that an envelope draws from one record of the file, from 0.
	Part int
	// Folders are the name=value folders that hold the record's entry in an archive, joined by slashes.
	Folders string
	// Text is the record as written, where the format has text.
	Text []byte
	// Fields leaves out what the record lacks: absent is not null.
	Fields []Field
	// Hidden has the plain values of the fields that were hashed or dropped, to recognise an erased person by.
	Hidden []Field
	// Broken says why the record can't be loaded. Fields then mean nothing.
	Broken *Fault
	// Refused has a shadow reject, by Part, what its live table did, though the fields may do.
	Refused map[int]*Fault
	// Filtered marks a record that counts as read but is not for this table.
	Filtered bool
	// DecimalComma is set where the file's delimiter settles that a comma in a number is its point.
	DecimalComma bool
	// Picks has the record's route, or else each child's array, once the mapping has looked for them.
	Picks []Pick
	// Markers counts the fields that are null because the format's `nulls` lists their text.
	Markers int32

	Change
}

// Change is what a change stream knows about a record, besides its fields.
type Change struct {
	Delete bool
	// Truncate marks a record, which is Filtered too, that deletes every row.
	Truncate bool
	// Key names the fields that identify the row, if the stream carries them.
	Key []string
	// Position, unless nil, outranks arrival.
	Position *Position
	// Partial says that the producer left out values that didn't change. Moved says so of a new row, which
	// must then be an old one under a new key.
	Partial, Moved bool
	// Schemaless says that the event lacks the schema that would give its values their meaning.
	Schemaless bool
	// Vacates marks the delete that an envelope makes of an update's old key. It comes just before that update.
	Vacates bool
	// At, unless zero, stands in for the file's time in this record's arrival.
	At time.Time
}

// Fault is why one record is rejected. Reason quotes none of the record's values, so it may be
// logged anywhere; the offending one goes in Value.
type Fault struct {
	Column string
	Value  string
	Reason string
	// MissingParent says that a foreign key names a row that isn't there, and may yet come.
	MissingParent bool
}

// BadFileError means that a file's own bytes keep it from loading, so that trying again is no use.
// Reason quotes none of its values.
type BadFileError struct {
	Reason string
}

func (e *BadFileError) Error() string { return e.Reason }

// Emit receives each record in turn. An error ends the reading, and is returned as it is.
type Emit func(*Record) error
