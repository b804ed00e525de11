package pending

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/store"
)

const parallelReads = 32

// Waiting is an input with the manifest that holds it.
type Waiting struct {
	Input
	Manifest Manifest
}

// Limit bounds a batch, which still gets one input of any size.
type Limit struct {
	Files int
	Bytes int64
	// AtLeast is how many inputs it gets, whatever their size.
	AtLeast int
	// At is the time by which held inputs must be due.
	At time.Time
	// PassRests leaves out the files that are loaded in part.
	PassRests bool
}

func (l Limit) exceeded(files int, bytes int64) bool {
	return files > max(l.AtLeast, 1) && (files > l.Files || bytes > l.Bytes)
}

// Work is the oldest part of a table's queue. It stays queued until Finish.
type Work struct {
	Inputs []Waiting
	// More says that the limit left something out.
	More bool
	// Damaged are the URLs to which manifests that couldn't be read were moved.
	Damaged []string

	manifests []Manifest
	rest      []Input // of the last manifest
}

// Take reads a table's oldest inputs.
func (q *Queue) Take(ctx context.Context, table string, limit Limit) (Work, error) {
	var work Work
	var manifests []Manifest
	var taken Limit
	for m, err := range q.Manifests(ctx, table) {
		if err != nil {
			return Work{}, err
		}
		if !m.Ready(limit.At) {
			continue
		}
		if limit.PassRests && m.IsRest() {
			work.More = true
			continue
		}
		if limit.exceeded(taken.Files+1, taken.Bytes+1) {
			work.More = true
			break
		}
		manifests = append(manifests, m)
		taken.Files += m.Files
		taken.Bytes += m.Bytes
	}
	contents, damaged, err := q.readAll(ctx, manifests)
	if err != nil {
		return Work{}, err
	}
	var bytes int64
	for i, m := range manifests {
		if damaged[i] {
			url, err := q.moveAside(ctx, m)
			if err != nil {
				return Work{}, err
			}
			work.Damaged = append(work.Damaged, url)
			continue
		}
		for n, input := range contents[i] {
			bytes += input.Size
			apart := len(work.Inputs) > 0 && limit.AtLeast == 0 && (input.goesAlone() || work.Inputs[0].goesAlone())
			if apart || limit.exceeded(len(work.Inputs)+1, bytes) {
				if n > 0 {
					work.manifests, work.rest = append(work.manifests, m), contents[i][n:]
				}
				work.More = true
				return work, nil
			}
			work.Inputs = append(work.Inputs, Waiting{input, m})
		}
		work.manifests = append(work.manifests, m)
	}
	return work, nil
}

func (q *Queue) readAll(ctx context.Context, manifests []Manifest) ([][]Input, []bool, error) {
	contents, damaged := make([][]Input, len(manifests)), make([]bool, len(manifests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, m := range manifests {
		group.Go(func() (err error) {
			contents[i], err = q.Read(ctx, m)
			if errors.Is(err, store.ErrCorrupt) {
				contents[i], damaged[i], err = nil, true, nil
			}
			return err
		})
	}
	return contents, damaged, group.Wait()
}

// moveAside gets a manifest out of the way. The sweep finds its files again.
func (q *Queue) moveAside(ctx context.Context, m Manifest) (string, error) {
	body, _, err := q.store.Open(ctx, m.key())
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(body)
	if err := errors.Join(err, body.Close()); err != nil {
		return "", err
	}
	key := state.Damaged + strings.TrimPrefix(m.key(), state.Pending)
	if _, err := q.store.Put(ctx, key, strings.NewReader(string(data)), store.Condition{}); err != nil {
		return "", err
	}
	return q.store.URL(key), q.store.Delete(ctx, m.key())
}

// Finish removes work that has been loaded. A failure part of the way leaves repeats, never a gap.
func (q *Queue) Finish(ctx context.Context, work Work) error {
	keys := make([]string, len(work.manifests))
	for i, m := range work.manifests {
		keys[i] = m.key()
	}
	if len(work.rest) > 0 {
		if err := q.write(ctx, work.manifests[len(keys)-1], work.rest); err != nil {
			return err
		}
	}
	return q.store.Delete(ctx, keys...)
}

// All yields everything that waits for a table, oldest first.
func (q *Queue) All(ctx context.Context, table string) iter.Seq2[Waiting, error] {
	return func(yield func(Waiting, error) bool) {
		var manifests []Manifest
		for m, err := range q.Manifests(ctx, table) {
			if err != nil {
				yield(Waiting{}, err)
				return
			}
			manifests = append(manifests, m)
		}
		for chunk := range slices.Chunk(manifests, parallelReads) {
			contents, _, err := q.readAll(ctx, chunk)
			if err != nil {
				yield(Waiting{}, err)
				return
			}
			for i, m := range chunk {
				for _, input := range contents[i] {
					if !yield(Waiting{input, m}, nil) {
						return
					}
				}
			}
		}
	}
}
