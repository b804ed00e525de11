package stage

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// maxValue bounds the value that a reject shows. Its text has all of it.
const maxValue = 1 << 10

// largeRecord is the size past which a reject keeps its text but not its fields too.
const largeRecord = 1 << 20

func (r *reader) reject(result *Result, pile *Pile, it *item, fault *record.Fault) error {
	reject := journal.Reject{
		File: result.File.URL, Line: it.original.Line, Column: fault.Column, Reason: fault.Reason, MissingParent: fault.MissingParent,
		Origin: journal.Origin{
			Arrival: result.File.Arrival, Rank: result.File.Rank, Revision: result.File.Revision, Captures: result.File.Captures,
			Ordinal: it.ordinal, Start: it.original.Start, Part: it.Part,
		},
	}
	if r.label != "" {
		reject.Reason += " (for " + r.label + ")"
	}
	if it.original.Broken != nil {
		reject.Origin.Part = journal.AllParts
	}
	large := len(it.original.Text) > largeRecord
	if large {
		r.largeReject.Lock()
		defer r.largeReject.Unlock()
	}
	if !r.private {
		reject.Value, reject.Text = fault.Value, string(it.original.Text)
		if len(reject.Value) > maxValue {
			reject.Value = strings.ToValidUTF8(reject.Value[:maxValue], "") + "…"
		}
		if !utf8.Valid(it.original.Text) {
			reject.Origin.Bytes = it.original.Text
		}
		if it.original.Broken == nil && !large {
			reject.Origin.Fields, reject.Origin.DecimalComma = it.original.Fields, it.original.DecimalComma
			reject.Origin.Folders = it.original.Folders
		}
	}
	reject.Withhold(r.erased, r.ownerOf(it))
	if result.FirstReject == "" {
		result.FirstReject = strings.Join(slices.DeleteFunc([]string{fmt.Sprint("line ", reject.Line), reject.Column, reject.Reason},
			func(s string) bool { return s == "" }), ": ")
	}
	return pile.Add(r.disk, &reject)
}

// RejectRefused makes rejects of the records that the warehouse refused. Rows keep no text, so it
// reads their files again. A file that then has too many is set aside, and it says whether any was:
// the batch must then be staged anew.
func (s *Stager) RejectRefused(ctx context.Context, b *Batch, refusals *merge.Refusals) (setAside bool, _ error) {
	for _, result := range b.Files {
		result.Refused, result.LastRefused = Pile{}, false
	}
	r, byFile, err := s.refusedByFile(ctx, b, refusals)
	if err != nil {
		return false, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	refusedFrom := map[int]bool{}
	for i, result := range b.Files {
		if tables := byFile[result.Place]; len(tables) > 0 {
			refusedFrom[i] = true
			group.Go(func() error { return r.rejectRefused(ctx, s.Sources[i], result, tables, refusals) })
		}
	}
	err = group.Wait()
	return s.excludeSetAside(b.Files, refusedFrom), err
}

// refused are the records that the warehouse wouldn't have in one table, and that table's reader.
type refused struct {
	records *merge.Refused
	table   *reader
	// first is why it refused the first of those in the file at hand.
	first *merge.Refusal
}

// refusedByFile lists the tables that refused some of a file's records, by its place. It gives the reader of the feed's first table too.
func (s *Stager) refusedByFile(ctx context.Context, b *Batch, refusals *merge.Refusals) (*reader, map[int][]refused, error) {
	l, err := newLayout(s.Table, s.Found, s.Dialect, b.Targets[0].Decisions)
	if err != nil {
		return nil, nil, err
	}
	first, byFile := s.newReader(l), map[int][]refused{}
	for number, target := range b.Targets {
		table, own := first, refusals.Of(number).Refused
		if number > 0 && own.Len() > 0 {
			settings, _ := s.Table.Routed(target.Table.Name)
			if table, err = s.openTable(ctx, settings, func(*catalog.Table) Decisions { return target.Decisions }); err != nil {
				return nil, nil, err
			}
			table.label = settings.Name.Table
		}
		file := -1
		for seq, why := range own.All() {
			if seq.File() != file {
				file = seq.File()
				byFile[file] = append(byFile[file], refused{own, table, why})
			}
		}
	}
	return first, byFile, nil
}

// rejectRefused is for one file.
func (r *reader) rejectRefused(ctx context.Context, source Source, result *Result, tables []refused, refusals *merge.Refusals) error {
	if refusals.OverLimit(result.Place) {
		result.SetAside = fmt.Sprintf("the database refused more than %d of its records; the first: %s", merge.MaxRefusals, tables[0].first.Reason)
		return nil
	}
	var table *reader
	var why *merge.Refusal
	find := func(record int64) bool {
		for _, t := range tables {
			table, why = t.table, t.records.Why(merge.NewSeq(result.Place, record))
			if why != nil {
				return true
			}
		}
		return false
	}
	result.LastRefused = find(result.Read)
	origin, err := source.Open(ctx)
	if err != nil {
		return err
	}
	reject := func(it *item) error {
		return table.reject(result, &result.Refused, it, table.layout.fault(it.Record, why))
	}
	detours := map[*reader]*detour{}
	err = r.read(ctx, source, origin, nil, func(it *item) error {
		if !find(it.count) {
			return nil
		}
		if table == r {
			return reject(it)
		}
		if detours[table] == nil {
			detours[table] = table.newDetour(origin, nil, reject)
		}
		return detours[table].send(it)
	})
	if err != nil {
		return err
	}
	result.SetAside = result.overLimit(r.layout.table.MaxRejects, true)
	return result.Refused.Flush(r.disk)
}

// fault shows the record's values in the columns that a refusal is about, or else the database's words.
func (l *layout) fault(r *record.Record, refusal *merge.Refusal) *record.Fault {
	var values []string
	for _, name := range refusal.Columns {
		for _, field := range r.Fields {
			if c, _ := l.names.match(field.Name); c != nil && c.Name == name {
				values = append(values, string(field.Text))
			}
		}
	}
	if len(refusal.Columns) == 0 { // a value that the database can't parse is quoted in its words
		for _, field := range r.Fields {
			if c, _ := l.names.match(field.Name); c != nil && c.Cast != "" && strings.Contains(refusal.Detail, `"`+string(field.Text)+`"`) {
				return &record.Fault{Column: c.Name, Value: string(field.Text), Reason: "not a value of type " + c.SQL}
			}
		}
	}
	if len(values) == 0 {
		values = []string{refusal.Detail}
	}
	return &record.Fault{Column: strings.Join(refusal.Columns, ", "), Value: strings.Join(values, ", "), Reason: refusal.Reason, MissingParent: refusal.MissingParent}
}
