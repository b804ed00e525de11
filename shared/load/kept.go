package load

import (
	"slices"

	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/value/record"
)

// keptRejects holds one file's stored rejects on disk, and gives them back in the file's order.
type keptRejects struct {
	disk *scratch.Space
	// runs are each in that order. There are few: those found in reading, then those that the warehouse refused.
	runs []stage.Pile
	last int64
}

func (k *keptRejects) add(reject journal.Reject) error {
	if len(k.runs) == 0 || reject.Origin.Ordinal < k.last {
		if err := k.flush(); err != nil {
			return err
		}
		k.runs = append(k.runs, stage.Pile{})
	}
	k.last = reject.Origin.Ordinal
	return k.runs[len(k.runs)-1].Add(k.disk, &reject)
}

func (k *keptRejects) flush() error {
	if len(k.runs) == 0 {
		return nil
	}
	return k.runs[len(k.runs)-1].Flush(k.disk)
}

// all gives them as they were stored, once they are flushed.
func (k *keptRejects) all() (all stage.Pile) {
	for _, run := range k.runs {
		all.Chunks, all.Count = append(all.Chunks, run.Chunks...), all.Count+run.Count
	}
	return all
}

// keptReader merges the runs.
type keptReader struct {
	// runs are those that haven't ended, each at its next reject.
	runs  []*stage.PileReader
	parts []int
	err   error
}

func (k *keptRejects) read() *keptReader {
	r := &keptReader{}
	for i := range k.runs {
		run := k.runs[i].Read(k.disk)
		r.runs = append(r.runs, run)
		r.advance(run)
	}
	return r
}

func (r *keptReader) advance(run *stage.PileReader) {
	if run.Next() {
		return
	}
	r.runs = slices.DeleteFunc(r.runs, func(other *stage.PileReader) bool { return other == run })
	if err := run.Err(); err != nil {
		r.runs, r.err = nil, err
	}
}

// lowest is the run whose next reject comes first, or nil if that lies past a limit.
func (r *keptReader) lowest(limit int64) (lowest *stage.PileReader) {
	for _, run := range slices.Backward(r.runs) {
		if ordinal := run.Reject.Origin.Ordinal; ordinal <= limit {
			lowest, limit = run, ordinal
		}
	}
	return lowest
}

// upTo gives what was kept of each further record up to an ordinal: once, with those of its parts that were rejected.
func (r *keptReader) upTo(limit int64, emit stage.Emit) error {
	for run := r.lowest(limit); run != nil; run = r.lowest(limit) {
		kept, ordinal := keptRecord(run.Reject), run.Reject.Origin.Ordinal
		r.parts = r.parts[:0]
		for ; run != nil; run = r.lowest(ordinal) {
			r.parts = append(r.parts, run.Reject.Origin.Part)
			r.advance(run)
		}
		if err := emit(kept, ordinal, r.parts); err != nil {
			return err
		}
	}
	return r.err
}

func keptRecord(reject journal.Reject) *record.Record {
	origin := reject.Origin
	r := &record.Record{Line: reject.Line, Start: origin.Start, Text: origin.Bytes, Fields: slices.Clone(origin.Fields), DecimalComma: origin.DecimalComma}
	r.Folders = origin.Folders
	if r.Text == nil {
		r.Text = []byte(reject.Text)
	}
	if r.Fields == nil {
		r.Part, r.Broken = max(origin.Part, 0), &record.Fault{Column: reject.Column, Value: reject.Value, Reason: reject.Reason}
	}
	return r
}
