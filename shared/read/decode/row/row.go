// Package row builds the records of the binary formats, within the limits that all formats share.
package row

import (
	"fmt"
	"unicode/utf8"

	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/value/spell"
)

// Builder gathers one record after another. For each field, call Field and then Value, or Open and
// Close around any number of Item and value pairs.
type Builder struct {
	spell.Buffer

	emit    record.Emit
	record  record.Record
	fields  []record.Field
	fault   record.Fault
	broken  bool
	size    int
	allowed int64

	json  []byte // the nested values
	start int    // where the current field's begins
	depth int
	key   []byte
}

// New returns a Builder that hands its records to emit.
func New(emit record.Emit) *Builder {
	return &Builder{emit: emit, allowed: limit.FreeExpansion}
}

// Allow raises the limit on unpacked bytes, by limit.Expansion for each byte read from the file.
func (b *Builder) Allow(fileBytes int64) { b.allowed += fileBytes * limit.Expansion }

// Spend counts unpacked bytes, and fails once they pass that limit.
func (b *Builder) Spend(n int) error {
	b.allowed -= int64(n)
	if b.allowed >= 0 {
		return nil
	}
	return &record.BadFileError{Reason: fmt.Sprintf(
		"it unpacks to more than %d times its size: split it into smaller files", limit.Expansion)}
}

// Field begins a field, which is null until it is given a value.
func (b *Builder) Field(name string) {
	b.fields = append(b.fields, record.Field{})
	b.fields[len(b.fields)-1].Name = name // in place, which spares a copy
	b.size++
}

// Value gives the current field or item its value.
func (b *Builder) Value(v record.Value) {
	b.grow(len(v.Text))
	switch {
	case b.broken:
		b.Reset() // nothing will read them, and the rest of the record may be long
	case b.depth == 0:
		b.fields[len(b.fields)-1].Value = v
	default:
		b.json = nested.AppendValue(b.json, v)
	}
}

// Declare gives the current field, once it has its value, the type that the schema has for it.
func (b *Builder) Declare(d record.Declared) { b.fields[len(b.fields)-1].Declared = d }

// Rejected reports whether the record is broken already.
func (b *Builder) Rejected() bool { return b.broken }

// Text is Value for bytes that the file says are text.
func (b *Builder) Text(text []byte) {
	b.checkText(text)
	b.Value(record.Value{Kind: record.String, Text: text})
}

// Checked is Value for the result of a conversion that can fail.
func (b *Builder) Checked(v record.Value, ok bool) {
	if !ok {
		b.Reject("the value is not valid for its type in the file's schema; fix what wrote it")
	}
	b.Value(v)
}

func (b *Builder) checkText(text []byte) {
	if !utf8.Valid(text) {
		b.Reject("the string is not UTF-8; fix what wrote it, or have it write bytes")
	}
}

// Open begins an object or an array, by its opening bracket.
func (b *Builder) Open(opener byte) {
	if b.depth == 0 {
		b.start = len(b.json)
	}
	b.depth++
	b.grow(2)
	if !b.broken {
		b.json = append(b.json, opener)
	}
}

// Item begins an element of an array or, given its quoted name, a member of an object.
func (b *Builder) Item(quotedName []byte) {
	b.grow(len(quotedName) + 4)
	if !b.broken {
		b.json = nested.AppendItem(b.json, quotedName)
	}
}

// Entry is Item for a map's key.
func (b *Builder) Entry(key []byte) {
	b.checkText(key)
	b.key = nested.AppendString(b.key[:0], key[:min(len(key), limit.RecordSize)])
	b.Item(b.key)
}

// EntryOf is Entry for a key of any type, which write gives as it would a value.
func (b *Builder) EntryOf(write func()) {
	b.Item(nil)
	start := len(b.json)
	write()
	if b.broken || len(b.json) == start {
		return
	}
	if b.json[start] != '"' {
		b.key = append(b.key[:0], b.json[start:]...)
		b.json = nested.AppendString(b.json[:start], b.key)
		b.grow(len(b.json) - start - len(b.key))
	}
	b.json = append(b.json, ':')
}

// Close ends what Open began.
func (b *Builder) Close(opener byte) {
	b.depth--
	if b.broken {
		return
	}
	b.json = append(b.json, nested.Closer(opener))
	if b.depth == 0 {
		b.fields[len(b.fields)-1].Value = record.Value{Kind: record.Nested, Text: b.json[b.start:len(b.json):len(b.json)]}
	}
}

func (b *Builder) grow(n int) {
	b.size += n
	if b.size > limit.RecordSize && !b.broken {
		b.Reject(fmt.Sprintf("the record is larger than %d MiB; have its producer split it", limit.RecordSize>>20))
	}
}

// Reject marks the record as broken at the current field. The reader goes on to the record's end.
func (b *Builder) Reject(reason string) {
	if !b.broken {
		b.broken, b.fault = true, record.Fault{Column: b.fields[len(b.fields)-1].Name, Reason: reason}
	}
}

// Skips passes over a block of records if they all come before the one that has first others before it.
func (b *Builder) Skips(count, first int64) bool {
	if count <= 0 || count > first-b.record.Line {
		return false
	}
	b.record.Line += count
	return true
}

// Emit hands the record on, and begins the next.
func (b *Builder) Emit() error {
	if err := b.Spend(b.size + 1); err != nil {
		return err
	}
	n := b.record.Line + 1
	b.record = record.Record{Line: n, Start: n - 1, End: n, Fields: b.fields}
	if b.broken {
		b.record.Fields, b.record.Broken = nil, &b.fault
	}
	err := b.emit(&b.record)
	b.record.Line = n
	b.fields, b.json, b.broken, b.size = b.fields[:0], b.json[:0], false, 0
	b.Reset()
	return err
}
