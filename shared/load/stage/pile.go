package stage

import (
	"encoding/binary"
	"encoding/json"
	"io"

	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/value/record"
)

const pileChunk = 32 << 10

// Each entry of a pile begins with these flags. A chunk's first holds, as JSON, what its rejects have in
// common. The others hold the rest of one reject each, as varints and texts behind their lengths.
const (
	isCommon = 1 << iota
	hasMissingParent
	hasDecimalComma
	hasWording
)

// Pile holds one file's rejects until the batch stores them. All but the last few are on disk.
// Piles that share a disk may be filled side by side.
type Pile struct {
	Chunks []scratch.Extent
	Tail   []byte
	Count  int64
	// last is the wording of the last reject in Tail.
	last *wording
}

// Add copies a reject onto the pile.
func (p *Pile) Add(disk *scratch.Space, reject *journal.Reject) error {
	if len(p.Tail) == 0 {
		common, err := json.Marshal(reject.Common())
		if err != nil {
			return err
		}
		p.Tail = appendBytes(append(p.Tail, isCommon), common)
	}
	p.Count, p.Tail = p.Count+1, p.appendReject(p.Tail, reject)
	if len(p.Tail) < pileChunk {
		return nil
	}
	buffer := p.Tail[:0]
	err := p.Flush(disk)
	p.Tail = buffer
	return err
}

// Flush moves all of the pile to disk.
func (p *Pile) Flush(disk *scratch.Space) error {
	tail := p.Tail
	p.Tail, p.last = nil, nil
	if len(tail) == 0 {
		return nil
	}
	offset, err := disk.Reserve(int64(len(tail)))
	if err != nil {
		return err
	}
	p.Chunks = append(p.Chunks, scratch.Extent{Offset: offset, Size: int64(len(tail))})
	_, err = disk.WriteAt(tail, offset)
	return err
}

func (p *Pile) appendReject(entry []byte, r *journal.Reject) []byte {
	var flags byte
	if r.MissingParent {
		flags |= hasMissingParent
	}
	if r.Origin.DecimalComma {
		flags |= hasDecimalComma
	}
	if p.last.fits(r) {
		entry = append(entry, flags)
	} else {
		p.last = wordingOf(r)
		entry = p.last.appendTo(append(entry, flags|hasWording))
	}
	for _, n := range [...]int64{r.Line, r.Origin.Ordinal, r.Origin.Start, int64(r.Origin.Part)} {
		entry = binary.AppendUvarint(entry, uint64(n))
	}
	entry = appendBytes(appendText(appendText(entry, r.Value), r.Origin.Folders), r.Origin.Bytes)
	return appendFields(appendText(entry, r.Text), r.Origin.Fields, r.Text)
}

// appendFields gives each field's kind, and then one more than its gap in the text and its size, or else zero and its bytes.
func appendFields(entry []byte, fields []record.Field, text string) []byte {
	for i := range fields {
		field := &fields[i]
		entry = append(entry, byte(field.Kind))
		if len(field.Text) == 0 {
			entry = appendBytes(append(entry, 0), field.Text)
		} else if gap := journal.Gap(text, field.Text); gap < 0 {
			entry, text = appendBytes(append(entry, 0), field.Text), "" // so that a wide record isn't searched for each field
		} else {
			entry = binary.AppendUvarint(binary.AppendUvarint(entry, uint64(gap)+1), uint64(len(field.Text)))
			text = text[gap+len(field.Text):]
		}
	}
	return entry
}

// wording is what a reject mostly shares with the one before it.
type wording struct {
	column, reason string
	names          []string
}

func wordingOf(r *journal.Reject) *wording {
	w := &wording{column: r.Column, reason: r.Reason, names: make([]string, len(r.Origin.Fields))}
	for i := range w.names {
		w.names[i] = r.Origin.Fields[i].Name
	}
	return w
}

func (w *wording) fits(r *journal.Reject) bool {
	return w != nil && w.column == r.Column && w.reason == r.Reason && journal.HasNames(r.Origin.Fields, w.names)
}

func (w *wording) appendTo(entry []byte) []byte {
	entry = binary.AppendUvarint(appendText(appendText(entry, w.column), w.reason), uint64(len(w.names)))
	for _, name := range w.names {
		entry = appendText(entry, name)
	}
	return entry
}

func appendText(entry []byte, text string) []byte {
	return append(binary.AppendUvarint(entry, uint64(len(text))), text...)
}

// appendBytes adds one to the length, and keeps zero for nil.
func appendBytes(entry, data []byte) []byte {
	if data == nil {
		return append(entry, 0)
	}
	return append(binary.AppendUvarint(entry, uint64(len(data))+1), data...)
}

// Each lends the rejects to visit, as a PileReader does. A change that it makes to one may stay for the next.
func (p *Pile) Each(disk *scratch.Space, visit func(*journal.Reject) error) error {
	r := p.Read(disk)
	for r.Next() {
		if err := visit(&r.Reject); err != nil {
			return err
		}
	}
	return r.Err()
}

// PileReader gives a pile's rejects in the order they were added.
type PileReader struct {
	// Reject is the current one. The next reuses its slice of Fields, so whoever keeps it must clone that.
	Reject journal.Reject

	disk   *scratch.Space
	unread Pile
	// The current chunk is held both ways, so that its texts and bytes need no copying.
	chunk  []byte
	copied string
	at     int
	fields []record.Field
	err    error
}

// Read begins before the first reject.
func (p *Pile) Read(disk *scratch.Space) *PileReader { return &PileReader{disk: disk, unread: *p} }

// Err is why Next stopped early, if it did.
func (r *PileReader) Err() error { return r.err }

// Next moves to the next reject, and says whether there is one.
func (r *PileReader) Next() bool {
	for r.err == nil && (r.at < len(r.chunk) || r.nextChunk()) {
		flags := r.byte()
		if flags != isCommon {
			r.readReject(flags)
			return true
		}
		r.Reject = journal.Reject{}
		r.err = json.Unmarshal(r.bytes(), &r.Reject)
	}
	return false
}

func (r *PileReader) nextChunk() bool {
	if len(r.unread.Chunks) == 0 {
		r.chunk, r.unread.Tail = r.unread.Tail, nil
	} else {
		r.chunk = make([]byte, r.unread.Chunks[0].Size)
		_, r.err = io.ReadFull(r.disk.Reader(r.unread.Chunks[0]), r.chunk)
		r.unread.Chunks = r.unread.Chunks[1:]
	}
	r.copied, r.at = string(r.chunk), 0
	return r.err == nil && len(r.chunk) > 0
}

func (r *PileReader) readReject(flags byte) {
	reject, origin := &r.Reject, &r.Reject.Origin
	reject.MissingParent, origin.DecimalComma = flags&hasMissingParent != 0, flags&hasDecimalComma != 0
	if flags&hasWording != 0 {
		reject.Column, reject.Reason, r.fields = r.text(), r.text(), r.fields[:0]
		for range r.number() {
			r.fields = append(r.fields, record.Field{Name: r.text()})
		}
	}
	reject.Line, origin.Ordinal, origin.Start, origin.Part = r.number(), r.number(), r.number(), int(r.number())
	reject.Value, origin.Folders, origin.Bytes, reject.Text = r.text(), r.text(), r.bytes(), r.text()
	r.readFields(r.chunk[r.at-len(reject.Text) : r.at])
	origin.Fields = nil
	if len(r.fields) > 0 {
		origin.Fields = r.fields
	}
}

func (r *PileReader) readFields(text []byte) {
	for i := range r.fields {
		field := &r.fields[i]
		field.Kind = record.Kind(r.byte())
		if start := r.number() - 1; start < 0 {
			field.Text = r.bytes()
		} else {
			end := start + r.number()
			field.Text, text = text[start:end:end], text[end:]
		}
	}
}

func (r *PileReader) byte() byte {
	r.at++
	return r.chunk[r.at-1]
}

func (r *PileReader) number() int64 {
	if r.chunk[r.at] < 0x80 {
		return int64(r.byte())
	}
	n, size := binary.Uvarint(r.chunk[r.at:])
	r.at += size
	return int64(n)
}

func (r *PileReader) text() string {
	size := int(r.number())
	r.at += size
	return r.copied[r.at-size : r.at]
}

func (r *PileReader) bytes() []byte {
	size := int(r.number()) - 1
	if size < 0 {
		return nil
	}
	r.at += size
	return r.chunk[r.at-size : r.at : r.at]
}
