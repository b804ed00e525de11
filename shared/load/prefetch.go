package load

import (
	"context"
	"io"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/penstock/penstock/shared/source"
)

// Small objects are fetched well ahead of the decoders, which would otherwise spend most of their
// time waiting for S3's first byte. Each takes at least a share of the budget, which bounds how many
// requests are under way.
const (
	prefetchBudget = 32 << 20
	prefetchShare  = prefetchBudget / 64
	prefetchSize   = 4 << 20
)

// fetched has no data if the fetch failed. The decoder then opens the file itself, and meets the error.
type fetched struct {
	data    []byte
	file    source.File
	release func()
}

// startPass resets the progress, and starts to fetch the small objects in the order that they will be read.
func (a *attempt) startPass(ctx context.Context, first int) {
	type fetch struct {
		source.File
		to chan fetched
	}
	var fetches []fetch
	progress := Progress{Reading: true, TotalFiles: len(a.chosen.pieces)}
	for _, p := range slices.Concat(a.chosen.pieces[first:], a.chosen.pieces[:first]) {
		if f, ok := p.(*file); ok {
			progress.TotalBytes += f.announced.Size
			f.ahead = nil
			if source.IsS3(f.url) && f.announced.Size <= prefetchSize && (f.cutter == nil || !f.cutter.ready) {
				f.ahead = make(chan fetched, 1)
				fetches = append(fetches, fetch{f.announced, f.ahead})
			}
		}
	}
	a.meter.update(func(p *Progress) { *p = progress })
	budget := semaphore.NewWeighted(prefetchBudget)
	go func() {
		for _, f := range fetches {
			weight := max(f.Size, prefetchShare)
			if budget.Acquire(ctx, weight) != nil {
				return
			}
			go func() {
				result := prefetch(ctx, a.loader.Files, f.URL, weight)
				result.release = func() { budget.Release(weight) }
				f.to <- result
			}()
		}
	}()
}

func prefetch(ctx context.Context, files Files, url string, limit int64) fetched {
	body, file, err := files.Open(ctx, url)
	if err != nil {
		return fetched{}
	}
	defer body.Close()
	if file.Size > limit {
		return fetched{}
	}
	data := make([]byte, file.Size)
	if _, err := io.ReadFull(body, data); err != nil {
		return fetched{}
	}
	// Reading on to the end has the checksum verified, and the connection kept.
	if _, err := io.Copy(io.Discard, body); err != nil {
		return fetched{}
	}
	return fetched{data: data, file: file}
}
