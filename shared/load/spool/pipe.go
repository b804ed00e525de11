package spool

import (
	"context"
	"errors"
	"io"
)

// blockSize is about what a reader takes over at a time.
const blockSize = 256 << 10

// ErrClosed means that a Pipe's reader wants no more.
var ErrClosed = errors.New("the pipe is closed")

// Pipe hands entries to one reader as they come, unsorted and without a disk. They come in numbered
// parts, which may be written side by side, and are read in turn.
type Pipe struct {
	// writers delivers, for each part, the inlet that has begun it.
	writers []chan *Inlet
	closed  context.Context
	close   context.CancelFunc

	// The rest is the reader's.
	part   int
	from   *Inlet
	block  block
	unread []byte
}

type block struct {
	entries  []byte
	endsPart bool
}

// NewPipe returns a pipe for so many parts. It closes when ctx ends.
func NewPipe(ctx context.Context, parts int) *Pipe {
	p := &Pipe{writers: make([]chan *Inlet, parts)}
	p.closed, p.close = context.WithCancel(ctx)
	for i := range p.writers {
		p.writers[i] = make(chan *Inlet, 1)
	}
	return p
}

// Close has all who wait, or come to wait, fail with ErrClosed. Any goroutine may call it.
func (p *Pipe) Close() { p.close() }

// Next returns an entry that is good until the next call, or io.EOF after the last part.
func (p *Pipe) Next() (key, value []byte, err error) {
	for len(p.unread) == 0 {
		if err := p.nextBlock(); err != nil {
			return nil, nil, err
		}
	}
	keySize, valueSize := sizes(p.unread)
	size := headerSize + keySize + valueSize
	key, value = split(p.unread[:size])
	p.unread = p.unread[size:]
	return key, value, nil
}

func (p *Pipe) nextBlock() (err error) {
	if p.from != nil {
		p.from.giveBack(p.block.entries)
		if p.block.endsPart {
			p.from, p.part = nil, p.part+1
		}
	}
	if p.part == len(p.writers) {
		return io.EOF
	}
	if p.from == nil {
		if p.from, err = receive(p.closed, p.writers[p.part]); err != nil {
			return err
		}
	}
	if p.block, err = receive(p.closed, p.from.full); err != nil {
		p.from = nil
	}
	p.unread = p.block.entries
	return err
}

func receive[T any](ctx context.Context, from <-chan T) (value T, _ error) {
	if ctx.Err() != nil {
		return value, ErrClosed
	}
	select {
	case value = <-from:
		return value, nil
	case <-ctx.Done():
		return value, ErrClosed
	}
}

// Inlet is one goroutine's way into a Pipe. It must take its parts in rising order.
type Inlet struct {
	pipe    *Pipe
	entries []byte
	full    chan block
	// spare has a buffer for each block that the inlet may yet be ahead of the reader.
	spare chan []byte
}

// NewInlet returns an Inlet that holds about budget bytes.
func (p *Pipe) NewInlet(budget int) *Inlet {
	blocks := max(budget/blockSize, 2)
	in := &Inlet{pipe: p, full: make(chan block, blocks+1), spare: make(chan []byte, blocks)}
	for range blocks {
		in.spare <- nil
	}
	return in
}

// Begin starts a part.
func (in *Inlet) Begin(part int) { in.pipe.writers[part] <- in }

// Add copies an entry, and waits if the reader is too far behind.
func (in *Inlet) Add(key, value []byte) error {
	in.entries = appendEntry(in.entries, key, value)
	if len(in.entries) < blockSize {
		return nil
	}
	return in.send(false)
}

// End ends the part.
func (in *Inlet) End() error { return in.send(true) }

func (in *Inlet) send(endsPart bool) (err error) {
	in.full <- block{in.entries, endsPart}
	in.entries, err = receive(in.pipe.closed, in.spare)
	return err
}

func (in *Inlet) giveBack(entries []byte) {
	if cap(entries) > 2*blockSize { // it has held a huge row
		entries = nil
	}
	in.spare <- entries[:0]
}
