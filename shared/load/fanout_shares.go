package load

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/sys/parallel"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

const (
	// sharesPerLoad is into how many shares the most that one process can take is split, while there are workers to spare.
	sharesPerLoad = 4
	// openingCost is how many bytes take as long to read as a file takes to open.
	openingCost = 64 << 10
	// maxSharedRejects bounds the bytes of rejects that the merge takes over, and stores.
	maxSharedRejects = 1 << 30
)

// shares is an attempt's stage.Workers.
type shares struct {
	Fanout
	attempt *attempt
	store   store.Store
	folder  string
	// files are the batch's pieces, described are those as they were chosen, and members has each share's indexes.
	files     []*file
	described []sharedFile
	members   [][]int
	// digests are those that the files were first read with.
	digests map[int]string
	// tasks and reports are those of the last round.
	tasks   []task
	reports []*report
}

// fanOut gives the stager workers, unless the ledger has left so little that this process can read it.
func (a *attempt) fanOut(stager *stage.Stager) error {
	fanout := a.loader.fanout
	if fanout == nil || a.closing != nil {
		return nil
	}
	a.batch.Changes, a.batch.Alerts = distinct(slices.Concat(fanout.Changes, a.batch.Changes)), distinct(slices.Concat(fanout.Alerts, a.batch.Alerts))
	packer := a.loader.Warehouse.Driver.(warehouse.Packer)
	s := &shares{Fanout: *fanout, attempt: a, store: packer.Staged(), digests: map[int]string{}}
	s.folder = packer.StagedFolder(a.view.Feed) + "shares-" + s.ID + "/"
	size := int64(0)
	for _, p := range a.chosen.pieces {
		if f, isFile := p.(*file); isFile {
			s.files, s.described, size = append(s.files, f), append(s.described, f.share(len(s.files))), size+f.announced.Size
		}
	}
	switch {
	case slices.ContainsFunc(s.files, func(f *file) bool { return f.resumes() || f.abandons }):
		return unshared(errors.New("one is partly loaded, in slices"))
	case size <= s.ShareBytes:
		return nil
	case len(s.files) < len(a.chosen.pieces):
		return unshared(errors.New("rejects are retried with them"))
	}
	s.members = deal(s.files, min(int((size*sharesPerLoad-1)/s.ShareBytes)+1, s.Workers, len(s.files)))
	a.shares, stager.Workers = s, s
	return nil
}

// deal gives each file, the largest first, to the share that has the least so far.
func deal(files []*file, count int) [][]int {
	bySize := make([]int, len(files))
	for i := range bySize {
		bySize[i] = i
	}
	slices.SortStableFunc(bySize, func(x, y int) int { return cmp.Compare(files[y].announced.Size, files[x].announced.Size) })
	members, sizes := make([][]int, count), make([]int64, count)
	for _, index := range bySize {
		least := slices.Index(sizes, slices.Min(sizes))
		members[least] = append(members[least], index)
		sizes[least] += max(files[index].announced.Size, 0) + openingCost
	}
	for _, indexes := range members {
		slices.Sort(indexes)
	}
	return members
}

func (s *shares) Read(ctx context.Context, brief *stage.Brief, excluded map[int]string) (reports []*stage.Report, _ error) {
	a := s.attempt
	text, err := json.Marshal(brief)
	if err != nil {
		return nil, err
	}
	s.tasks = nil
	for _, indexes := range s.members {
		t := task{Terms: a.terms(), Brief: text, Erased: a.view.State.Erased}
		for _, index := range indexes {
			f := s.described[index]
			f.Excluded, f.Before.Unreadable = excluded[index], s.files[index].saveReading().Unreadable
			t.Files = append(t.Files, f)
		}
		s.tasks = append(s.tasks, t)
	}
	if s.reports, err = s.await(ctx, s.tasks); err != nil {
		return nil, err
	}
	for _, report := range s.reports {
		for index, reading := range report.Files {
			if known := s.digests[index]; known != "" && (reading.Gone || known != cmp.Or(reading.Digest, known)) {
				return nil, s.rewritten(index)
			}
			s.digests[index] = cmp.Or(s.digests[index], reading.Digest)
			s.files[index].restoreReading(reading)
		}
		reports = append(reports, report.Round)
	}
	return reports, nil
}

func (s *shares) rewritten(index int) error {
	return unshared(fmt.Errorf("%s changed while the workers read it", s.files[index].url))
}

// await gives the tasks' reports, or stores the tasks that have none.
func (s *shares) await(ctx context.Context, tasks []task) ([]*report, error) {
	reports, folders := make([]*report, len(tasks)), make([]string, len(tasks))
	err := cmp.Or(parallel.Each(probes, tasks, func(i int, t task) error {
		t.Guess = nil
		folders[i] = s.folder + digest(t) + "/"
		_, err := store.GetJSON(ctx, s.store, folders[i]+reportName, &reports[i])
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		return err
	})...)
	if err != nil {
		return nil, err
	}
	missing := &AwaitError{Folder: s.folder}
	var unanswered []task
	for i, report := range reports {
		if report == nil {
			missing.Tasks, unanswered = append(missing.Tasks, folders[i]), append(unanswered, tasks[i])
		} else if report.Failure != "" {
			return nil, unshared(fmt.Errorf("a worker failed: %s", report.Failure))
		}
	}
	if len(unanswered) == 0 {
		return reports, nil
	}
	places := s.guessPlaces(ctx)
	err = cmp.Or(parallel.Each(probes, unanswered, func(i int, t task) error {
		t.Guess = map[int]int{}
		for _, f := range t.Files {
			t.Guess[f.Index] = places[f.Index]
		}
		_, err := store.PutJSON(ctx, s.store, missing.Tasks[i]+taskName, t, store.Condition{})
		return err
	})...)
	return nil, cmp.Or(err, error(missing))
}

// guessPlaces orders the files by arrival. An event's time is not quite its object's, so it asks for those that no one has opened.
func (s *shares) guessPlaces(ctx context.Context) []int {
	results := make([]*stage.Result, len(s.files))
	parallel.Each(2*probes, s.files, func(i int, f *file) error {
		probe := *f
		probe.seen = cmp.Or(f.seen, f.announced)
		if f.seen.URL == "" && source.FirehoseName(f.url) == "" {
			if now, err := f.files.Stat(ctx, f.url); err == nil { // otherwise its worker meets the error
				probe.seen = now
			}
		}
		results[i] = &stage.Result{File: stage.Origin{Rank: probe.ranksAt()}}
		return nil
	})
	stage.PlaceFiles(results)
	places := make([]int, len(results))
	for i, result := range results {
		places[i] = result.Place
	}
	return places
}

// collect gives a staged batch the workers' rows and rejects. It does nothing for one that has no workers.
func (s *shares) collect(ctx context.Context, batch *stage.Batch) error {
	if s == nil {
		return nil
	}
	if batch.BearsOnMoves() {
		return unshared(errors.New("a row that got a new key takes values from other records"))
	}
	if err := s.repack(ctx, batch); err != nil {
		return err
	}
	for _, target := range batch.Targets {
		target.Parts = &merge.Parts{}
		for _, report := range s.reports {
			target.Parts.Add(report.Packed.Parts[target.Found.Name.String()])
		}
	}
	for _, report := range s.reports {
		if err := s.takeRejects(ctx, report.Packed, batch); err != nil {
			return err
		}
	}
	return nil
}

// repack has the shares read once more whose workers packed nothing, or guessed wrongly how.
func (s *shares) repack(ctx context.Context, batch *stage.Batch) error {
	var numbers []int
	var tasks []task
	for number, report := range s.reports {
		if wanted := batch.Packing(s.members[number]); report.Packed == nil || !wanted.Allows(report.Packed.Packing) {
			t := s.tasks[number]
			t.Packing = &wanted
			numbers, tasks = append(numbers, number), append(tasks, t)
		}
	}
	reports, err := s.await(ctx, tasks)
	if err != nil {
		return err
	}
	for i, number := range numbers {
		for index, reading := range s.reports[number].Files {
			if digest(reading) != digest(reports[i].Files[index]) {
				return s.rewritten(index)
			}
		}
		s.reports[number] = reports[i]
	}
	return nil
}

// takeRejects copies a worker's piles to the attempt's disk.
func (s *shares) takeRejects(ctx context.Context, p *packed, batch *stage.Batch) error {
	if len(p.Piles) == 0 {
		return nil
	}
	body, object, err := s.store.Open(ctx, p.Rejects)
	if err != nil {
		return err
	}
	defer body.Close()
	disk := &s.attempt.disk
	start := disk.Size()
	if start+object.Size > maxSharedRejects {
		return unshared(errors.New("too many of their records are rejected"))
	}
	if _, err := io.Copy(disk, body); err != nil {
		return err
	}
	for index, pile := range p.Piles {
		for i := range pile.Chunks {
			pile.Chunks[i].Offset += start
		}
		batch.Files[index].Rejects = pile
	}
	return nil
}

// digest names some plain data.
func digest[T any](value T) string {
	var text bytes.Buffer
	_ = json.NewEncoder(&text).Encode(value) // what can't be encoded fails when it is stored
	return fmt.Sprintf("%.16x", sha256.Sum256(text.Bytes()))
}
