package journal

import (
	"io"
	"runtime"

	"github.com/klauspost/pgzip"

	"github.com/penstock/penstock/shared/sys/scratch"
)

// Blocks of packBlock bytes are compressed on up to packCores cores, which keep up with the one that fills them.
const (
	packBlock = 512 << 10
	packCores = 6
)

// Packer writes a batch's rejects as they are stored: gzipped JSON lines. The zero Packer is ready.
type Packer struct {
	disk     scratch.Space
	lines    lineEncoder
	unpacked *pgzip.Writer
}

// Add appends a reject.
func (p *Packer) Add(reject Reject) error {
	if p.unpacked == nil {
		p.unpacked, _ = pgzip.NewWriterLevel(&p.disk, pgzip.BestSpeed) // the level is valid
		if err := p.unpacked.SetConcurrency(packBlock, min(runtime.GOMAXPROCS(0)+1, packCores)); err != nil {
			return err
		}
	}
	line, err := p.lines.encode(&reject)
	if err != nil {
		return err
	}
	_, err = p.unpacked.Write(line)
	return err
}

// Finish returns the object to store, or nil if there were no rejects.
func (p *Packer) Finish() (io.ReadSeeker, error) {
	if p.unpacked == nil {
		return nil, nil
	}
	if err := p.unpacked.Close(); err != nil {
		return nil, err
	}
	return io.NewSectionReader(&p.disk, 0, p.disk.Size()), nil
}

// Close frees the object.
func (p *Packer) Close() {
	if p.unpacked != nil {
		_ = p.unpacked.Close() // which ends its goroutines; Finish has reported any error that matters
	}
	p.disk.Close()
}
