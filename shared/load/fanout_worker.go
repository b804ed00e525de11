package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// The objects of a task's folder. Each try at the task has a folder within it, for its parts and rejects.
const (
	taskName    = "task.json"
	reportName  = "report.json"
	rejectsName = "rejects"
)

// task is one worker's part of a round. Only the build that wrote it reads it, so it needs no version.
type task struct {
	// Terms is a digest of what the worker has by itself, and must have as the loader has it.
	Terms  string
	Brief  json.RawMessage
	Erased erasure.List
	Files  []sharedFile
	// Packing is nil until the batch has settled it. Till then, Guess stands in for its places.
	Packing *stage.Packing
	Guess   map[int]int
}

// report is a task's result. It is stored last, and only once.
type report struct {
	// Failure is set, and nothing else, if trying again is unlikely to help.
	Failure string
	Round   *stage.Report
	Files   map[int]fileReading
	// Packed is nil if the worker saw that there would be another round.
	Packed *packed
}

// packed is a share's rows and rejects in the state store.
type packed struct {
	Packing stage.Packing
	// Parts are by table. Piles are by source, and point into the object with the key Rejects.
	Parts   map[string]merge.Parts
	Piles   map[int]stage.Pile
	Rejects string
}

// build tells this program from one that is deployed later, and may read files otherwise.
var build = sync.OnceValue(func() string {
	sum := crc32.NewIEEE()
	path, _ := os.Executable()
	if program, err := os.Open(path); err == nil { // a Lambda function can always read its own
		defer program.Close()
		_, _ = io.Copy(sum, program)
	}
	return fmt.Sprint(sum.Sum32())
})

// terms covers the program, the table's settings and its hash keys, none of which is stored.
func (a *attempt) terms() string {
	keys := map[string][]byte{}
	for _, column := range a.table.Columns {
		keys[column.Hash] = a.hashKeys[column.Hash]
	}
	return digest([]string{build(), digest(a.table), digest(keys)})
}

// StageShare does a task of an AwaitError, unless it is done or was set by another deployment. It may be
// repeated at any time. It connects to the warehouse only for a routed feed, to describe its tables.
func (l *Loader) StageShare(ctx context.Context, table config.Table, folder string) error {
	packer, packs := l.Warehouse.Driver.(warehouse.Packer)
	if !packs {
		return nil
	}
	if _, err := store.GetJSON(ctx, packer.Staged(), folder+reportName, new(report)); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	w := &shareWorker{attempt: newAttempt(l, table), packer: packer, own: folder + pending.NewToken() + "/"}
	defer w.attempt.close()
	switch _, err := store.GetJSON(ctx, packer.Staged(), folder+taskName, &w.task); {
	case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrCorrupt):
		return nil
	case err != nil:
		return err
	}
	result, err := w.run(ctx)
	if err != nil && w.mayPass(err) {
		return warehouse.Explain(err)
	} else if err != nil {
		result = &report{Failure: config.Redact(err.Error())}
	}
	if result == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second) // running out of time is reported too
	defer cancel()
	_, err = store.PutJSON(ctx, packer.Staged(), folder+reportName, result, store.Condition{Absent: true})
	if err != nil && !errors.Is(err, store.ErrConflict) {
		return err
	}
	return removeIfWithdrawn(ctx, packer.Staged(), folder)
}

// removeIfWithdrawn empties the folder of a task that was removed meanwhile, as it may hold someone who has been erased.
func removeIfWithdrawn(ctx context.Context, staged store.Store, folder string) error {
	var keys []string
	for object, err := range staged.List(ctx, folder, "") {
		if err != nil || object.Key == folder+taskName {
			return err
		}
		keys = append(keys, object.Key)
	}
	return staged.Delete(ctx, keys...)
}

// shareWorker is one try at a task.
type shareWorker struct {
	attempt *attempt
	packer  warehouse.Packer
	task    task
	// own is the folder of this try, so that no two write one key.
	own string
}

// mayPass says whether the task is worth trying again.
func (w *shareWorker) mayPass(err error) bool {
	lasting := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, syscall.ENOSPC) || errors.As(err, new(*ConfigError))
	return !lasting && w.attempt.loader.Warehouse.Circumstantial(err)
}

// run gives no report if the task has other terms.
func (w *shareWorker) run(ctx context.Context) (_ *report, err error) {
	defer survivePanic(&err)
	a := w.attempt
	var brief stage.Brief
	if json.Unmarshal(w.task.Brief, &brief) != nil || brief.Found == nil { // another build wrote it
		return nil, nil
	}
	stager, files, err := w.newStager(ctx, brief.Found)
	if err != nil || a.terms() != w.task.Terms {
		return nil, err
	}
	var indexes []int
	excluded := map[int]string{}
	for _, f := range w.task.Files {
		indexes, excluded[f.Index] = append(indexes, f.Index), f.Excluded
	}
	share, err := stager.ReadShare(ctx, &brief, indexes, excluded)
	if err != nil {
		return nil, err
	}
	result := &report{Round: share.Report(), Files: map[int]fileReading{}}
	for i, f := range files {
		result.Files[indexes[i]] = f.saveReading()
	}
	switch {
	case w.task.Packing != nil:
		result.Packed, err = w.pack(ctx, share, *w.task.Packing)
	case share.LooksFinal():
		result.Packed, err = w.pack(ctx, share, stage.Packing{Places: w.task.Guess})
	}
	return result, err
}

func (w *shareWorker) newStager(ctx context.Context, found *catalog.Table) (_ *stage.Stager, files []*file, err error) {
	a := w.attempt
	a.view, a.chosen = &warehouse.View{}, &selection{}
	if a.table.Route != nil {
		if a.view, err = a.loader.Warehouse.Inspect(ctx, a.table.Name); err != nil {
			return nil, nil, err
		}
	}
	a.view.Targets, a.view.State.Erased = []*catalog.Table{found}, w.task.Erased
	for _, shared := range w.task.Files {
		f := a.sharedFile(shared)
		files, a.chosen.pieces = append(files, f), append(a.chosen.pieces, f)
	}
	stager, err := a.newStager(ctx)
	return stager, files, err
}

func (w *shareWorker) pack(ctx context.Context, share *stage.Share, wanted stage.Packing) (*packed, error) {
	jobs, used := share.Jobs(wanted)
	p := &packed{Packing: used, Parts: map[string]merge.Parts{}, Piles: share.Rejects(), Rejects: w.own + rejectsName}
	for number, job := range jobs {
		name := job.Found.Name.String()
		parts, err := w.packer.Pack(ctx, fmt.Sprintf("%s%d/", w.own, number), job, used.Shapes[name].All)
		if err != nil {
			return nil, err
		}
		p.Parts[name] = parts
	}
	if len(p.Piles) == 0 {
		return p, nil
	}
	var rejects scratch.Space
	defer rejects.Close()
	for _, pile := range p.Piles {
		for i, chunk := range pile.Chunks {
			pile.Chunks[i] = scratch.Extent{Offset: rejects.Size(), Size: chunk.Size}
			if _, err := io.Copy(&rejects, w.attempt.disk.Reader(chunk)); err != nil {
				return nil, err
			}
		}
	}
	_, err := w.packer.Staged().Put(ctx, p.Rejects, io.NewSectionReader(&rejects, 0, rejects.Size()), store.Condition{})
	return p, err
}
