package config

import "time"

// Table is how one table is loaded. The zero value of every field but Name is its default.
//
// Remembered flags are stored as a Table in JSON, so the names in the tags here and in the types below never change.
type Table struct {
	Name     TableName `json:"Name,omitzero"`
	Files    []string  `json:"Files,omitzero"`
	Firehose bool      `json:"Firehose,omitzero"`
	Kinesis  string    `json:"Kinesis,omitempty"` // the ARN of the data stream that Firehose reads

	Mode       Mode      `json:"Mode,omitzero"` // empty: Upsert with a key, which may be the table's own, else Append
	Key        []string  `json:"Key,omitzero"`
	Version    []string  `json:"Version,omitzero"`
	DeleteWhen Condition `json:"DeleteWhen,omitzero"`
	SoftDelete string    `json:"SoftDelete,omitzero"` // the boolean column that flags deleted rows
	AbsentNull bool      `json:"AbsentNull,omitzero"`
	NewFields  NewFields `json:"NewFields,omitzero"`
	Flatten    int       `json:"Flatten,omitempty"` // how many levels of objects become columns
	Mismatch   Mismatch  `json:"Mismatch,omitempty"`
	Sets       Sets      `json:"Sets,omitzero"` // the key `snapshot`

	Format     Format       `json:"Format,omitzero"`
	Envelope   Envelope     `json:"Envelope,omitzero"`
	Truncate   Truncates    `json:"Truncate,omitempty"`
	Where      Condition    `json:"Where,omitzero"`
	Columns    []Column     `json:"Columns,omitzero"`
	Confirm    []string     `json:"Confirm,omitempty"` // paths that are right, though no record has had them
	MaxRejects *RejectLimit `json:"MaxRejects,omitzero"`

	Route    *Route  `json:"Route,omitempty"`
	Children []Child `json:"Children,omitempty"`

	History   bool     `json:"History,omitzero"`
	RowNumber string   `json:"RowNumber,omitzero"`
	Checks    []Check  `json:"Checks,omitzero"`
	After     []string `json:"After,omitzero"`

	DistKey   string   `json:"DistKey,omitzero"`
	DistStyle string   `json:"DistStyle,omitzero"` // auto, even, key or all
	SortKey   []string `json:"SortKey,omitzero"`

	Interval    time.Duration `json:"Interval,omitzero"`
	ExpectEvery time.Duration `json:"ExpectEvery,omitzero"`
}

// TableName holds two exact identifiers. An empty Schema is the connection's current one.
type TableName struct {
	Schema string `json:"Schema,omitzero"`
	Table  string `json:"Table,omitzero"`
}

// Mode is what a record does to the table.
type Mode string

// The modes.
const (
	Upsert   Mode = "upsert"
	Append   Mode = "append"
	Insert   Mode = "insert"
	Replace  Mode = "replace"
	Snapshot Mode = "snapshot"
)

// NewFields is what becomes of a field that has no column. Empty is AddFields.
type NewFields string

// The choices for a new field.
const (
	AddFields    NewFields = "add"
	IgnoreFields NewFields = "ignore"
	RejectFields NewFields = "reject"
)

// Truncates says what becomes of a Debezium truncate. Empty is RejectTruncates.
type Truncates string

// The choices.
const (
	RejectTruncates Truncates = "reject"
	ApplyTruncates  Truncates = "apply"
)

// Envelope is the change stream that wraps each record, if any.
type Envelope string

// The envelopes.
const (
	DMS        Envelope = "dms"
	Debezium   Envelope = "debezium"
	DynamoDB   Envelope = "dynamodb"
	CloudWatch Envelope = "cloudwatch"
)

// Condition maps fields or nested paths to the values that satisfy it. All fields must match.
type Condition map[string][]string

// Column declares a type, or says where values come from.
type Column struct {
	Name  string `json:"Name,omitzero"` // with Drop, the field or nested path to drop
	Type  string `json:"Type,omitzero"`
	From  string `json:"From,omitzero"` // a field, a nested path, $file, $line, $arrival, $batch, $loaded_at or a {capture}
	At    Span   `json:"At,omitzero"`
	Parse string `json:"Parse,omitzero"` // a layout such as YYYYMMDD, or an epoch unit
	Hash  string `json:"Hash,omitzero"`  // the HMAC key, or its ARN in Secrets Manager
	Drop  bool   `json:"Drop,omitzero"`

	// Century is the first of the hundred years that Parse's two-digit years lie in.
	Century int `json:"Century,omitzero"`
	// Decimal, Dates and Nulls override the Format's.
	Decimal string   `json:"Decimal,omitzero"`
	Dates   string   `json:"Dates,omitzero"`
	Nulls   []string `json:"Nulls,omitzero"`
}

// Span is a fixed-width field's first and last character, from 1. The zero Span is unset.
type Span struct {
	First int `json:"First,omitzero"`
	Last  int `json:"Last,omitzero"`
}

// Format overrides what is otherwise told from a file's bytes.
type Format struct {
	Type      string   `json:"Type,omitzero"` // json, csv, tsv, fixed, xlsx, avro or parquet
	Encoding  string   `json:"Encoding,omitzero"`
	Header    *bool    `json:"Header,omitzero"`
	Delimiter string   `json:"Delimiter,omitzero"`
	Nulls     []string `json:"Nulls,omitzero"`   // spellings of NULL; nil is the usual ones
	Skip      *int     `json:"Skip,omitzero"`    // lines above the header
	Decimal   string   `json:"Decimal,omitzero"` // "." or ","

	Escape  string `json:"Escape,omitempty"`  // Backslash or None
	Quote   string `json:"Quote,omitempty"`   // one ASCII character, or None
	Comment string `json:"Comment,omitempty"` // what a line that is no record begins with
	Totals  string `json:"Totals,omitempty"`  // Skip or Keep
	Dates   string `json:"Dates,omitzero"`    // mdy or dmy
	Records string `json:"Records,omitempty"` // the path of a JSON file's list
	Sheet   string `json:"Sheet,omitempty"`
}

// RejectLimit is how many rejects a file may have: a count, or a percentage of its records.
type RejectLimit struct {
	Amount  float64 `json:"Amount,omitzero"`
	Percent bool    `json:"Percent,omitzero"`
}

// Check is a SQL condition that each record must not make false.
type Check struct {
	Name      string `json:"Name,omitzero"`
	Condition string `json:"Condition,omitzero"`
}
