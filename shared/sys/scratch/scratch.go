// Package scratch provides temporary files that don't outlive the process.
package scratch

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
)

// Space is a temporary file that many goroutines may append to. The zero Space is ready, and touches
// the disk only when it is first written.
type Space struct {
	mu   sync.Mutex
	file *os.File
	size int64
	// named is set where the system won't unlink an open file.
	named bool
}

// Reserve returns the offset of size bytes that are the caller's to write.
func (f *Space) Reserve(size int64) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		file, err := os.CreateTemp("", "penstock-")
		if err != nil {
			return 0, noRoom(err)
		}
		f.file, f.named = file, os.Remove(file.Name()) != nil
	}
	if err := take(size); err != nil {
		return 0, noRoom(err)
	}
	f.size += size
	return f.size - size, nil
}

// WriteAt fills reserved bytes.
func (f *Space) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.file.WriteAt(p, offset)
	return n, noRoom(err)
}

// Write appends.
func (f *Space) Write(p []byte) (int, error) {
	offset, err := f.Reserve(int64(len(p)))
	if err != nil {
		return 0, err
	}
	return f.WriteAt(p, offset)
}

// ReadAt reads what was written.
func (f *Space) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Extent is some bytes as plain data: their place in a Space or, if they were never written, themselves.
type Extent struct {
	Offset, Size int64
	Held         []byte
}

// Reader reads an extent.
func (f *Space) Reader(e Extent) io.Reader {
	if e.Held != nil {
		return bytes.NewReader(e.Held)
	}
	return io.NewSectionReader(f, e.Offset, e.Size)
}

// Size is how much was reserved.
func (f *Space) Size() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.size
}

// Close frees the space, which may then be used again.
func (f *Space) Close() {
	if f.file == nil {
		return
	}
	_ = f.file.Close()
	if f.named {
		_ = os.Remove(f.file.Name())
	}
	taken.Add(-f.size)
	f.file, f.size = nil, 0
}

func noRoom(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: set TMPDIR to a folder with room for the batch's unpacked rows", err)
}
