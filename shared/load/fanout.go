package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// A batch that fans out is an ordinary load, whose rounds of reading are done by workers. When it lacks their
// reports, it stores their tasks and stops. It is then run again from the start, and finds them.
//
// A task is named by the digest of all that it depends on. So if the ledger, the columns or the settings have
// changed meanwhile, the load asks for other tasks, and no outdated report is ever used.

// Fanout says how to share a batch among workers.
type Fanout struct {
	// ID is the same each time that one batch is tried, and is no other batch's.
	ID      string
	Workers int
	// ShareBytes is how much of the files one process can be given.
	ShareBytes int64
}

// AwaitError means that the load goes on once StageShare has been called for some tasks.
type AwaitError struct {
	// Folder is in the state store, and has all that is staged for the batch. Tasks are folders within it.
	Folder string
	Tasks  []string
}

func (e *AwaitError) Error() string {
	return fmt.Sprintf("the batch waits for %d workers", len(e.Tasks))
}

// ErrUnshared means that nothing was loaded, and that the files have to go in ordinary batches.
var ErrUnshared = errors.New("the files can't be shared among workers")

func unshared(reason error) error { return fmt.Errorf("%w: %w", ErrUnshared, reason) }

// MayShare says whether a table's settings allow its batches to fan out.
func MayShare(table config.Table) bool {
	return table.Mode != config.Snapshot && table.Mode != config.Replace && len(table.Children) == 0
}

// MayShareInput says whether an input can be in a batch that fans out.
func MayShareInput(input pending.Input) bool { return input.Rejects == "" }

// LoadShared is LoadAround for a batch that fans out. It may fail with *AwaitError or ErrUnshared.
func (l *Loader) LoadShared(ctx context.Context, table config.Table, inputs []pending.Input, fanout Fanout) (journal.Batch, error) {
	if _, packs := l.Warehouse.Driver.(warehouse.Packer); !packs || !MayShare(table) {
		return journal.Batch{}, ErrUnshared
	}
	inputs, err := l.keepFirstSightings(ctx, table, inputs)
	if err != nil {
		return journal.Batch{Outcome: journal.Failed}, err
	}
	shared := *l
	shared.fanout = &fanout
	batch, err := shared.Load(ctx, table, inputs)
	if errors.As(err, new(*AwaitError)) || errors.Is(err, ErrUnshared) {
		return batch, err
	}
	// Only ordinary batches search for the file that a failure is due to.
	if needsOneLoader(err) || batch.Outcome == journal.Failed && l.mayBeAFilesFault(err) {
		return batch, unshared(err)
	}
	return batch, err
}

// leavesOff says that an attempt has not failed, but is for workers or for ordinary batches to go on with.
func leavesOff(err error) bool {
	return errors.As(err, new(*AwaitError)) || errors.Is(err, ErrUnshared) || needsOneLoader(err)
}

func needsOneLoader(err error) bool {
	return slices.ContainsFunc([]error{merge.ErrElsewhere},
		func(known error) bool { return errors.Is(err, known) })
}
