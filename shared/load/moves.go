package load

import (
	"context"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/value/record"
)

// A row that gets a new key takes its TOAST values from the old key's records. Those, the old key's delete and the
// new key's create may come in any order, and the table keeps nothing of a deleted row. So a batch that bears on
// such a move reads the table's latest files again, and writes anew the creates whose values it may have changed.

// The most that a batch reads again.
const (
	maxRecalledFiles = 500
	maxRecalledBytes = 64 << 20
)

// recalled is a file that an earlier batch has loaded.
type recalled struct {
	file *file
	// digest is that of the bytes which were loaded.
	digest string
	// creates, unless nil, holds the ordinals of the only records to give.
	creates map[int64]bool
}

func (r *recalled) name() (string, int) { return r.file.name() }

func (r *recalled) Open(ctx context.Context) (stage.Origin, error) { return r.file.Open(ctx) }

func (r *recalled) Read(ctx context.Context, options decode.Options, emit stage.Emit) error {
	return r.file.Read(ctx, options, func(rec *record.Record, ordinal int64, parts []int) error {
		if r.creates != nil && !r.creates[ordinal] {
			return nil
		}
		return emit(rec, ordinal, parts)
	})
}

// summarize makes no ledger entry, as the file has one.
func (r *recalled) summarize(s *summary, result *stage.Result, staged *staged) {
	if result.SetAside == "" {
		s.addRecords(&r.file.content, result, staged.stager.Disk)
	}
}

// traceMoves gives the stager the values of the moved rows. It says whether the batch must be staged again.
func (a *attempt) traceMoves(ctx context.Context) (again bool, _ error) {
	stager := a.staged.stager
	if stager.Inherited != nil || !a.staged.batch.BearsOnMoves() {
		return false, nil
	}
	earlier, isAll, err := a.recall(ctx)
	if err != nil {
		return false, err
	}
	wide, inherited, err := a.stageWith(ctx, earlier)
	if err != nil {
		return false, err
	}
	own, lowest := len(stager.Sources), stage.Lowest(a.staged.batch.Files)
	// A value from before the files at hand may have been overwritten in one that isn't at hand.
	mayRewrite := isAll || stage.Lowest(wide.Files[own:]) <= lowest
	for _, target := range wide.Targets {
		for _, move := range target.Moves {
			switch {
			case len(inherited[target.Found.Name.String()][move.Position]) == 0:
			case move.Source < own:
				again = true
			case mayRewrite && move.Position >= lowest:
				earlier[move.Source-own].pick(move.Ordinal)
			}
		}
	}
	stager.Inherited = inherited
	for _, r := range earlier {
		if r.creates != nil && r.file.digest == r.digest {
			a.chosen.pieces, stager.Sources, again = append(a.chosen.pieces, r), append(stager.Sources, r), true
		}
	}
	return again, nil
}

func (r *recalled) pick(ordinal int64) {
	if r.creates == nil {
		r.creates = map[int64]bool{}
	}
	r.creates[ordinal] = true
}

// stageWith stages the batch's files followed by earlier ones, only to trace each table's moves.
func (a *attempt) stageWith(ctx context.Context, earlier []*recalled) (*stage.Batch, map[string]stage.Inherited, error) {
	tracer, err := a.newStager(ctx)
	if err != nil {
		return nil, nil, err
	}
	tracer.Disk = new(scratch.Space)
	defer tracer.Disk.Close()
	for _, r := range earlier {
		tracer.Sources = append(tracer.Sources, r)
	}
	wide, err := tracer.Stage(ctx)
	if err != nil {
		return nil, nil, err
	}
	inherited := map[string]stage.Inherited{}
	for _, target := range wide.Targets {
		if inherited[target.Found.Name.String()], err = tracer.Trace(ctx, target); err != nil {
			return nil, nil, err
		}
	}
	return wide, inherited, nil
}

// recall gives the files that were loaded last, and says whether those are all.
func (a *attempt) recall(ctx context.Context) (files []*recalled, isAll bool, _ error) {
	if a.table.Mode == config.Replace {
		return nil, true, nil
	}
	const noRequest = "-"
	latest, err := a.loader.Warehouse.LatestLoads(ctx, a.view, noRequest, maxRecalledFiles)
	if err != nil {
		return nil, false, err
	}
	var urls []string
	var size int64
	for _, entry := range latest {
		size += entry.Size
		counts := entry.Read > 0 && entry.Number >= a.view.Table().Memory.Replaced
		if counts && size <= maxRecalledBytes && !slices.Contains(urls, entry.URL) {
			urls = append(urls, entry.URL)
		}
	}
	entries, err := a.loader.Warehouse.Entries(ctx, a.view, urls)
	for _, url := range urls {
		r := &recalled{file: &file{content: a.newContent(url), mode: a.table.FileMode(), precedent: a.loader.Precedent}}
		r.file.captures, _ = a.loader.route(a.table, source.File{URL: url})
		for revision, entry := range past(entries[url]).loaded() {
			if entry.Read > 0 {
				r.file.revision, r.digest = revision, entry.Digest
			}
		}
		files = append(files, r)
	}
	return files, len(latest) < maxRecalledFiles && size <= maxRecalledBytes, err
}
