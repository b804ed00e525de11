// Package envelope unwraps the records of change streams and log subscriptions into plain rows.
package envelope

import (
	"fmt"
	"strconv"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/value/spell"
)

// File is what an envelope needs to know of a file, and of the table that it is for.
type File struct {
	Envelope config.Envelope
	URL      string
	// IsKey, unless nil, says whether a field is part of the table's key.
	IsKey func(field string) bool
	// Appends is set where each change is to be a row of its own.
	Appends bool
	// Truncates is set where a truncate is applied. Otherwise it is rejected.
	Truncates bool
	// Route, unless empty, is the member of Debezium's source block that becomes each record's one Pick.
	Route string
	// Exported is the time of the DynamoDB export that the file is part of, if that is known.
	Exported time.Time
	// OnlyItems is set where the file must hold whole items, not changes.
	OnlyItems bool
}

// New returns the function that unwraps one file's records and hands them to next.
func New(f File, next record.Emit) record.Emit {
	var unwrap record.Emit
	b, e := &rowBuilder{next: next}, f.Envelope
	switch e {
	case config.DMS:
		unwrap = (&dms{row: b, file: f, fullLoad: FullLoad(e, f.URL)}).unwrap
	case config.Debezium:
		unwrap = (&debezium{row: b, truncates: f.Truncates, route: f.Route}).unwrap
	case config.DynamoDB:
		unwrap = (&dynamoDB{row: b, exported: f.Exported, onlyItems: f.OnlyItems}).unwrap
	case config.CloudWatch:
		unwrap = (&cloudWatch{row: b, key: []string{"id"}}).unwrap
	default:
		return withoutPlaceholders(next)
	}
	noData := e == config.DynamoDB && isExportManifest(f.URL)
	return func(r *record.Record) error {
		b.begin(r)
		switch {
		case noData, e == config.Debezium && isTombstone(r):
			return b.filter()
		case r.Broken != nil || r.Filtered:
			return next(r)
		}
		return unwrap(r)
	}
}

// NeedsKey reports whether an envelope carries changes to rows, which can't be applied without a key.
func NeedsKey(e config.Envelope) bool {
	return e == config.DMS || e == config.Debezium || e == config.DynamoDB
}

// rowBuilder holds the record that an envelope is building, and the memory that it reuses.
type rowBuilder struct {
	next record.Emit

	out    record.Record
	fields []record.Field
	size   int // of the fields' text
	place  record.Position
	fault  record.Fault

	json    nested.Reader
	spelled spell.Buffer
	scratch []byte
	binary  []byte
}

func (b *rowBuilder) begin(r *record.Record) {
	b.out = *r
	b.out.Fields = nil
	b.fields, b.size = b.fields[:0], 0
	b.json.Reset()
	b.spelled.Reset()
}

func (b *rowBuilder) add(name string, v record.Value) {
	b.size += len(v.Text)
	if !b.tooLarge() {
		b.fields = append(b.fields, record.Field{Name: name, Value: v})
	}
}

// tooLarge applies the limits on a record to the row, which the decoder saw only as one nested value.
func (b *rowBuilder) tooLarge() bool {
	return b.size > limit.RecordSize || len(b.fields) > limit.Fields
}

func (b *rowBuilder) emit() error {
	if b.tooLarge() {
		return b.reject(record.Fault{Reason: fmt.Sprintf("the row has more than %d fields or %d MiB; have its producer split it",
			limit.Fields, limit.RecordSize>>20)})
	}
	if b.json.Unpaired {
		return b.reject(record.Fault{Reason: nested.UnpairedReason})
	}
	b.out.Fields = b.fields
	return b.next(&b.out)
}

func (b *rowBuilder) filter() error {
	b.out.Broken, b.out.Filtered = nil, true
	return b.next(&b.out)
}

func (b *rowBuilder) reject(f record.Fault) error {
	b.fault = f
	b.out.Broken = &b.fault
	return b.next(&b.out)
}

// position gives the record an empty position, to be filled in.
func (b *rowBuilder) position() *record.Position {
	b.place = record.Position{}
	b.out.Position = &b.place
	return &b.place
}

// field returns a record's value of that exact name; a null if there is none.
func field(r *record.Record, name string) (record.Value, bool) {
	for i := range r.Fields {
		if r.Fields[i].Name == name {
			return r.Fields[i].Value, true
		}
	}
	return record.Value{}, false
}

func isObject(v record.Value) bool { return v.Kind == record.Nested && nested.IsObject(v.Text) }

func integer(v record.Value) (int64, bool) {
	if v.Kind == record.Null {
		return 0, false
	}
	n, err := strconv.ParseInt(string(v.Text), 10, 64)
	return n, err == nil
}
