package operate

import (
	"errors"
	"syscall"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// smallerBatches gives those to try in place of one that failed after so many records, or nil if its
// size wasn't the trouble. A lone file that the disk has no room for goes on in slices.
func smallerBatches(table config.Table, inputs []pending.Input, records int64, err error) [][]pending.Input {
	noRoom := errors.Is(err, syscall.ENOSPC) && load.Sliceable(table)
	failure, unexplained := errors.AsType[*load.UnexplainedError](err)
	if unexplained && failure.Together || noRoom && len(inputs) > 1 {
		return [][]pending.Input{inputs[:len(inputs)/2], inputs[len(inputs)/2:]}
	}
	if !noRoom || len(inputs) == 0 {
		return nil
	}
	input := inputs[0]
	limit, smaller := load.Smaller(input.MaxRecords, records)
	if !smaller {
		return nil
	}
	input.MaxRecords = limit
	return [][]pending.Input{{input}}
}

// filesGiven counts the files that a batch has dealt with, of so many inputs.
func filesGiven(table config.Table, batch journal.Batch, inputs int) (given int) {
	if table.Mode != config.Snapshot && table.Envelope != config.DMS { // whose batches account for each of their files
		return inputs - len(batch.Left)
	}
	for _, file := range batch.Files {
		if file.Status != journal.InPart {
			given++
		}
	}
	return given
}
