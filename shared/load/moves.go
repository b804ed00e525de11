package load

import (
	"context"
	"fmt"
	"math"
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

// reach is the most that a batch reads again.
type reach struct {
	files int
	bytes int64
}

var (
	latestFiles = reach{files: 500, bytes: 64 << 20}
	// allFiles is for a shadow, which must get right what the live table couldn't.
	allFiles = reach{files: math.MaxInt32, bytes: math.MaxInt64}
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
	t, err := a.trace(ctx, latestFiles)
	if err == nil && t.mayMissMoves() && !t.isAll && a.loader.Precedent != nil {
		t, err = a.trace(ctx, allFiles)
	}
	if err != nil {
		return false, err
	}
	if t.mayMissMoves() {
		a.batch.Alerts = append(slices.Clip(a.batch.Alerts), fmt.Sprintf("some changes came after a later change of key whose file is out of reach, "+
			"so a row that got a new key may have stale TOAST values: `penstock rebuild %s` lists such rows, and with --force mends them", shellWord(a.batch.Table)))
	}
	// A value from before the files at hand may have been overwritten in one that isn't at hand.
	mayRewrite := t.isAll || stage.Lowest(t.wide.Files[t.own:]) <= t.lowest
	for _, target := range t.wide.Targets {
		for _, move := range target.Moves {
			switch {
			case len(t.inherited[target.Found.Name.String()][move.Position]) == 0:
			case move.Source < t.own:
				again = true
			case mayRewrite && move.Position >= t.lowest:
				t.earlier[move.Source-t.own].pick(move.Ordinal)
			}
		}
	}
	stager.Inherited = t.inherited
	for _, r := range t.earlier {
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

// trace is what a batch's files show of the moves, together with some earlier files.
type trace struct {
	// earlier are the newest first, and isAll says that no others have been loaded.
	earlier []*recalled
	isAll   bool
	// wide has the batch's own files, and then the earlier. lowest is the lowest position in its own.
	wide      *stage.Batch
	own       int
	lowest    string
	inherited map[string]stage.Inherited
}

func (a *attempt) trace(ctx context.Context, most reach) (_ *trace, err error) {
	t := &trace{own: len(a.staged.stager.Sources), lowest: stage.Lowest(a.staged.batch.Files)}
	if t.earlier, t.isAll, err = a.recall(ctx, most); err != nil {
		return nil, err
	}
	t.wide, t.inherited, err = a.stageWith(ctx, t.earlier)
	return t, err
}

// mayMissMoves says that the batch has a change from before a loaded move, which may be in none of the files at hand.
func (t *trace) mayMissMoves() bool {
	reachesBack := t.isAll || len(t.earlier) > 0 && stage.Lowest(t.wide.Files[len(t.wide.Files)-1:]) <= t.lowest
	return slices.ContainsFunc(t.wide.Targets, func(target *stage.Target) bool {
		latest := target.Found.Memory.Stream.Moved
		atHand := slices.ContainsFunc(target.Moves, func(move stage.Move) bool { return move.Position == latest })
		return t.lowest <= latest && (!reachesBack || !atHand)
	})
}

// stageWith stages the batch's files followed by earlier ones, only to trace each table's moves.
func (a *attempt) stageWith(ctx context.Context, earlier []*recalled) (*stage.Batch, map[string]stage.Inherited, error) {
	tracer, err := a.newStager(ctx)
	if err != nil {
		return nil, nil, err
	}
	tracer.Disk, tracer.ForTrace = new(scratch.Space), true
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
func (a *attempt) recall(ctx context.Context, most reach) (files []*recalled, isAll bool, _ error) {
	if a.table.Mode == config.Replace {
		return nil, true, nil
	}
	const noRequest = "-"
	latest, err := a.loader.Warehouse.LatestLoads(ctx, a.view, noRequest, most.files)
	if err != nil {
		return nil, false, err
	}
	var urls []string
	var size int64
	listed := map[string]bool{}
	for _, entry := range latest {
		size += entry.Size
		counts := entry.Read > 0 && entry.Number >= a.view.Table().Memory.Replaced
		if counts && size <= most.bytes && !listed[entry.URL] {
			urls, listed[entry.URL] = append(urls, entry.URL), true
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
	return files, len(latest) < most.files && size <= most.bytes, err
}
