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
)

// Pile holds one file's rejects until the batch stores them. All but the last few are on disk.
// Piles that share a disk may be filled side by side.
type Pile struct {
	Chunks []scratch.Extent
	Tail   []byte
	Count  int64
}

// Add copies a reject onto the pile.
func (p *Pile) Add(disk *scratch.Space, reject journal.Reject) error {
	if len(p.Tail) == 0 {
		common, err := json.Marshal(reject.Common())
		if err != nil {
			return err
		}
		p.Tail = appendBytes(append(p.Tail, isCommon), common)
	}
	p.Count, p.Tail = p.Count+1, appendReject(p.Tail, &reject)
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
	p.Tail = nil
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

func appendReject(entry []byte, r *journal.Reject) []byte {
	var flags byte
	if r.MissingParent {
		flags |= hasMissingParent
	}
	if r.Origin.DecimalComma {
		flags |= hasDecimalComma
	}
	entry = append(entry, flags)
	for _, n := range [...]int64{r.Line, r.Origin.Ordinal, r.Origin.Start, int64(r.Origin.Part), int64(len(r.Origin.Fields))} {
		entry = binary.AppendUvarint(entry, uint64(n))
	}
	for _, text := range [...]string{r.Column, r.Reason, r.Value, r.Text, r.Origin.Folders} {
		entry = appendText(entry, text)
	}
	entry = appendBytes(entry, r.Origin.Bytes)
	for i := range r.Origin.Fields {
		field := &r.Origin.Fields[i]
		entry = appendBytes(appendText(append(entry, byte(field.Kind)), field.Name), field.Text)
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

// Each lends the rejects to visit, as a PileReader does.
func (p *Pile) Each(disk *scratch.Space, visit func(journal.Reject) error) error {
	r := p.Read(disk)
	for r.Next() {
		if err := visit(r.Reject); err != nil {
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
	reject.Line, origin.Ordinal, origin.Start, origin.Part = r.number(), r.number(), r.number(), int(r.number())
	fields := r.number()
	reject.Column, reject.Reason, reject.Value, reject.Text = r.text(), r.text(), r.text(), r.text()
	origin.Folders = r.text()
	origin.Bytes, origin.Fields, r.fields = r.bytes(), nil, r.fields[:0]
	for range fields {
		kind, name := record.Kind(r.byte()), r.text()
		r.fields = append(r.fields, record.Field{Name: name, Value: record.Value{Kind: kind, Text: r.bytes()}})
	}
	if fields > 0 {
		origin.Fields = r.fields
	}
}

func (r *PileReader) byte() byte {
	r.at++
	return r.chunk[r.at-1]
}

func (r *PileReader) number() int64 {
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
