package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/stage"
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
	// Changes and Alerts are those of the batch when it last left off. What they tell of may not be seen twice.
	Changes, Alerts []string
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

// MayShareInput says whether an input can be in a batch that fans out, to workers with so much disk.
func MayShareInput(input pending.Input, disk int64) bool {
	return input.Rejects == "" && input.Slices == nil && !input.IsStalled() && !TooLarge(input.Size, disk)
}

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
	return slices.ContainsFunc([]error{merge.ErrElsewhere, stage.ErrChildren, stage.ErrOutdated},
		func(known error) bool { return errors.Is(err, known) })
}

// checkRereading keeps a batch that has fanned out from reading more than an ordinary one, for the text of refused records.
func (a *attempt) checkRereading(refusals *merge.Refusals) error {
	if a.shares == nil {
		return nil
	}
	places := map[int]bool{}
	for number := range a.staged.batch.Targets {
		for seq := range refusals.Of(number).Refused.All() {
			places[seq.File()] = true
		}
	}
	size := int64(0)
	for i, result := range a.staged.batch.Files {
		if places[result.Place] {
			size += a.shares.files[i].announced.Size
		}
	}
	if size > a.shares.ShareBytes {
		return unshared(errors.New("too many of them have records that fail `checks`"))
	}
	return nil
}
