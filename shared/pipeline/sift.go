package pipeline

import (
	"context"
	"hash/fnv"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/pipeline/lineup"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/pending"
)

func fingerprint(table string, file source.File) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(table + "\x00" + file.URL + "\x00" + file.Stamp))
	return hash.Sum64()
}

// sift leaves out the inputs that are waiting, and hands over the rest in order, a chunk at a time, split by whether
// the ledger has them. If the ledger can't be asked within the timeout they are missing: the drain asks again before it reads.
func (p *Pipeline) sift(ctx context.Context, table string, line *lineup.Line, timeout time.Duration, take func(missing, loaded []pending.Input) error) error {
	var waiting []uint64
	for w, err := range p.Queue.All(ctx, table) {
		if err != nil {
			return err
		}
		waiting = append(waiting, fingerprint(table, w.File))
	}
	slices.Sort(waiting)
	ledger := ledgerAsker{pipeline: p, table: table, timeLeft: timeout}
	defer ledger.close(ctx)
	for inputs, err := range line.Chunks(load.MaxFiles) {
		if err != nil {
			return err
		}
		inputs = slices.DeleteFunc(slices.Clone(inputs), func(in pending.Input) bool {
			_, found := slices.BinarySearch(waiting, fingerprint(table, in.File))
			return found
		})
		if len(inputs) == 0 {
			continue
		}
		if err := take(ledger.split(ctx, inputs)); err != nil {
			return err
		}
	}
	return nil
}

// ledgerAsker connects only once it has a question, and asks no more after a failure.
type ledgerAsker struct {
	pipeline *Pipeline
	table    string
	timeLeft time.Duration
	session  *session
	failed   bool
}

func (a *ledgerAsker) split(ctx context.Context, inputs []pending.Input) (missing, loaded []pending.Input) {
	if a.failed {
		return inputs, nil
	}
	unloaded, err := a.unloaded(ctx, inputs)
	if err != nil {
		a.failed = true
		return inputs, nil
	}
	for _, input := range inputs {
		if len(unloaded) > 0 && unloaded[0].URL == input.URL {
			missing, unloaded = append(missing, input), unloaded[1:]
		} else {
			loaded = append(loaded, input)
		}
	}
	return missing, loaded
}

func (a *ledgerAsker) unloaded(ctx context.Context, inputs []pending.Input) ([]source.File, error) {
	if a.session == nil {
		s, err := a.pipeline.connect(ctx, "penstock-"+pending.NewToken())
		if err != nil {
			return nil, err
		}
		a.session = s
	}
	files := make([]source.File, len(inputs))
	for i, input := range inputs {
		files[i] = input.File
	}
	settings, _ := a.pipeline.Config.Table(a.table)
	deadline := time.Now().Add(a.timeLeft)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	unloaded, err := a.session.loader.Unloaded(ctx, settings, files)
	a.timeLeft = time.Until(deadline)
	return unloaded, err
}

func (a *ledgerAsker) close(ctx context.Context) {
	if a.session != nil {
		a.session.Close(ctx)
	}
}
