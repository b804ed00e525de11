package stage

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/penstock/penstock/shared/warehouse/merge"
)

// One connection can't stream rows to several tables at once. So a batch with routes or children is read
// in waves of files, and each wave's rows are written while the next is read. That is the same as one
// write of them all, provided that each table's keys rise from wave to wave.

const (
	// mostWaves leaves the warehouse little to wait for, and each wave costs every table a few statements.
	mostWaves = 12
	// leastWaveFiles gives two cores a file each.
	leastWaveFiles = 2
)

// waves follows a guessed round's rows to the warehouse.
type waves struct {
	round *round
	// sent holds, for each table, how many of its runs have been handed over, and their highest key.
	sent map[*pass]sentRuns
	// jobs has room for one wave that waits and for the last, so the reading never waits.
	jobs  chan []*merge.Job
	cores chan struct{}
	// abandoned says that the batch must be written the ordinary way.
	abandoned atomic.Bool
}

type sentRuns struct {
	count   int
	highest []byte
}

// suitsWaves says whether a sample has several tables, whose rows all came in order.
func (s *Stager) suitsWaves(sample *round) bool {
	if s.Early == nil || len(sample.passes) == 1 || len(s.Sources) < 2*leastWaveFiles || s.Table.Envelope != "" {
		return false
	}
	return !slices.ContainsFunc(sample.passes, func(p *pass) bool {
		if p.array != nil || p.survey.Records == 0 {
			return false
		}
		target := s.earlyTarget(p)
		// The user's statements must find all of a table's rows staged together.
		return target == nil || target.SharesStaged() || !cameInOrder(target, sample)
	})
}

// read has a round read all the sources. It is the guessed round, or the one that feeds it.
func (w *waves) read(ctx context.Context, reading *round, cores int) error {
	w.sent, w.jobs, w.cores = map[*pass]sentRuns{}, make(chan []*merge.Job, 2), make(chan struct{}, cores)
	var writing sync.WaitGroup
	writing.Go(func() { w.write(ctx) })
	defer writing.Wait()
	defer close(w.jobs)
	count, waveStart := len(reading.results), 0
	step := max((count+mostWaves-1)/mostWaves, leastWaveFiles)
	for from := 0; from < count; from += step {
		to := min(from+step, count)
		if err := reading.readFiles(ctx, from, to, cores); err != nil {
			w.abandoned.Store(true)
			return err
		}
		if len(w.jobs) > 0 && to < count { // the warehouse is behind, and a larger wave costs it less
			continue
		}
		if w.abandoned.Load() || w.round.guess.failed.Load() || !w.handOver(waveStart, to) {
			w.abandoned.Store(true)
		}
		waveStart = to
	}
	return nil
}

func (w *waves) write(ctx context.Context) {
	early := w.round.stager.Early
	write := early.Write
	for jobs := range w.jobs {
		if w.abandoned.Load() {
			continue
		}
		release := w.takeCore()
		if write(ctx, jobs...) != nil {
			w.abandoned.Store(true)
		}
		release()
		write = early.WriteMore
	}
}

// takeCore has readers and the writer share the cores. Otherwise each of the writer's many statements would wait for one.
func (w *waves) takeCore() (release func()) {
	if w == nil {
		return func() {}
	}
	w.cores <- struct{}{}
	return func() { <-w.cores }
}

// complete says that the warehouse has had all the rows. It is false of a round without waves.
func (w *waves) complete() bool { return w != nil && !w.abandoned.Load() }

// handOver sends the rows of a range of the sources, or says that they can't be written apart from the others.
func (w *waves) handOver(from, to int) bool {
	r := w.round
	files := make([]*Result, len(r.results))
	for i := range files {
		files[i] = &Result{}
		if from <= i && i < to {
			*files[i] = *r.results[i]
		}
	}
	retried := PlaceFiles(files[from:to])
	if len(retried) > 0 || slices.ContainsFunc(files, func(file *Result) bool { return file.SetAside != "" }) {
		return false
	}
	batch := &Batch{Files: files}
	if !batch.hasRows() { // its jobs would have the transaction take the whole batch for empty
		return true
	}
	passes, err := r.addTargets(batch, nil)
	if err != nil {
		return false
	}
	for i, target := range batch.Targets {
		if !r.stager.takesEarly(target) || target.SharesStaged() || !w.narrow(passes[i], target) {
			return false
		}
	}
	jobs := batch.Jobs(r.stager.Disk)
	for _, job := range jobs {
		job.InWaves = true
	}
	w.jobs <- jobs
	return true
}

// narrow leaves a target the runs that are new. It fails unless their keys are above those of the earlier ones.
func (w *waves) narrow(p *pass, target *Target) bool {
	before, keys := w.sent[p], p.keys
	p.keys = keyRange{}
	w.sent[p] = sentRuns{count: len(target.Runs), highest: slices.MaxFunc([][]byte{before.highest, keys.highest}, bytes.Compare)}
	target.Runs = slices.Clone(target.Runs[before.count:])
	if p.array != nil || len(target.Runs) == 0 || !keepsOrder(target) { // an element goes with its parent
		return true
	}
	return bytes.Compare(keys.lowest, before.highest) > 0
}

// keyRange bounds what orders some rows.
type keyRange struct{ lowest, highest []byte }

func (k *keyRange) add(key []byte) {
	if k.lowest == nil || bytes.Compare(key, k.lowest) < 0 {
		k.lowest = append(k.lowest[:0], key...)
	}
	if bytes.Compare(key, k.highest) > 0 {
		k.highest = append(k.highest[:0], key...)
	}
}

func (k *keyRange) merge(other keyRange) {
	if other.lowest != nil {
		k.add(other.lowest)
		k.add(other.highest)
	}
}
