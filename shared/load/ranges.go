package load

import (
	"context"
	"io"
	"sync"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/sys/scratch"
)

// A Parquet file is read a page at a time, from all its columns in turn. A request for each page would
// be slow, so blocks are fetched, and the latest are kept on disk.
const (
	smallestBlock, largestBlock = 4 << 10, 4 << 20
	fewestBlocks, mostBlocks    = 16, 320
)

// ranges reads a large file at any place, without a copy of all of it.
type ranges struct {
	ctx             context.Context
	file            source.Ranger
	size, blockSize int64
	meter           *meter

	mu   sync.Mutex
	disk scratch.Space
	// slots has the place on disk of each block that is kept, and order lists those, oldest first.
	slots    map[int64]int64
	order    []int64
	capacity int
	// reached is where the bytes end that records have come from, or zero if nothing was read. Until
	// the first record it follows each read, as the earliest are of the index at the file's end.
	reached    int64
	hasRecords bool
}

// newRanges keeps about room bytes, or if that is zero as many as are of use.
func newRanges(ctx context.Context, file source.Ranger, size, room int64, m *meter) *ranges {
	r := &ranges{ctx: ctx, file: file, size: size, meter: m, slots: map[int64]int64{}, capacity: mostBlocks}
	r.blockSize = min(max(size/mostBlocks, smallestBlock), largestBlock)
	if room > 0 {
		r.blockSize = min(r.blockSize, max(room/fewestBlocks, smallestBlock))
		r.capacity = int(min(max(room/r.blockSize, fewestBlocks), mostBlocks))
	}
	return r
}

// ReadAt reads within the file's size.
func (r *ranges) ReadAt(p []byte, offset int64) (n int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		block, within := offset/r.blockSize, offset%r.blockSize
		slot, err := r.fetch(block)
		if err != nil {
			return n, err
		}
		more, err := r.disk.ReadAt(p[n:min(int64(len(p)), int64(n)+r.blockSize-within)], slot+within)
		if err != nil {
			return n, err
		}
		n, offset = n+more, offset+int64(more)
	}
	if !r.hasRecords || offset > r.reached {
		r.reached = offset
	}
	return n, nil
}

func (r *ranges) fetch(block int64) (slot int64, err error) {
	if slot, kept := r.slots[block]; kept {
		return slot, nil
	}
	if len(r.order) == r.capacity {
		slot = r.slots[r.order[0]]
		delete(r.slots, r.order[0])
		r.order = r.order[1:]
	} else if slot, err = r.disk.Reserve(r.blockSize); err != nil {
		return 0, err
	}
	start := block * r.blockSize
	body, err := r.file.Range(r.ctx, start, min(r.blockSize, r.size-start))
	if err != nil {
		return 0, err
	}
	defer body.Close()
	n, err := io.Copy(io.NewOffsetWriter(&r.disk, slot), body)
	if err != nil {
		return 0, err
	}
	r.meter.update(func(p *Progress) { p.Bytes += n })
	r.slots[block], r.order = slot, append(r.order, block)
	return slot, nil
}

func (r *ranges) noteRecord() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hasRecords = true
}
