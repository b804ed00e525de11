package stage

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/decode"
	"github.com/penstock/penstock/shared/read/envelope"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Source supplies one file's records, the same each time it is read. Each Open that succeeds is
// followed by one Read. Either fails with *record.BadFileError if the file is to be set aside.
type Source interface {
	Open(ctx context.Context) (Origin, error)
	Read(ctx context.Context, options decode.Options, emit Emit) error
}

// Emit takes a record, and its place among all of its file's, from 1. If an envelope draws several
// records from it, parts picks those to load; nil is all.
type Emit func(r *record.Record, ordinal int64, parts []int) error

// Origin is what a Source knows of its file.
type Origin struct {
	URL      string
	Captures map[string]string
	Arrival  time.Time
	// Rank is the time that orders the file's records: as a rule, its arrival.
	Rank time.Time
	// Revision counts the times that the file was loaded before. It orders contents of one name and time.
	Revision int
	// Retry says that the records are earlier rejects, to which max_rejects doesn't apply.
	Retry bool
	// Overtaken says that they are being tried again, and that later ones may have been loaded meanwhile.
	Overtaken bool
	// Exported is the time of the DynamoDB export that the file is part of, if that is known.
	Exported time.Time
	// Findings, unless nil, is filled in as the file is read.
	Findings *decode.Findings
	// Slice may be nil for a file that is read whole.
	Slice *Slice
}

// Slice is what max_rejects must know of the rest of a file that is loaded in slices.
type Slice struct {
	// Read and Rejected count the records of the earlier slices.
	Read, Rejected int64
	// More is set, as the file is read, if another slice follows.
	More bool
}

// item is a record as the table sees it, and as its file had it.
type item struct {
	*record.Record
	original *record.Record
	ordinal  int64
	// count is its place among the records that the source gave, from 1.
	count int64
}

// refusal is nil unless a shadow has to reject the item.
func (it *item) refusal() *record.Fault {
	return cmp.Or(it.original.Refused[it.Part], it.original.Refused[journal.AllParts])
}

// reader reads sources under one layout.
type reader struct {
	layout  *layout
	mapping *mapping.Mapping
	options decode.Options
	disk    *scratch.Space
	stream  *stream
	erased  erasure.Filter
	// private says that some table of the feed hashes or drops. label names a routed table in its rejects.
	private bool
	label   string
	// largeReject is held while one is stored, which takes several times its size in memory.
	largeReject sync.Mutex
}

// DecodeOptions are those by which a table's files are read.
func DecodeOptions(table config.Table, found *catalog.Table, dialect merge.Dialect) (decode.Options, error) {
	l, err := newLayout(table, found, dialect, Decisions{})
	if err != nil {
		return decode.Options{}, err
	}
	return l.decodeOptions(), nil
}

func (l *layout) decodeOptions() decode.Options {
	return decode.Options{Format: l.table.Format, Columns: l.table.Columns, TableColumns: l.loadable(), Envelope: l.table.Envelope}
}

func (s *Stager) newReader(l *layout) *reader {
	options := l.decodeOptions()
	options.Dialects, options.Wrappers = &s.dialects, l.found.Memory.Wrappers
	options.SpareCore = len(s.Sources) < runtime.GOMAXPROCS(0)
	return &reader{layout: l, mapping: s.Mapping, erased: s.Erased, private: s.Mapping.Private(), options: options, disk: s.Disk, stream: s.streamOf(l.found)}
}

// read takes the records of an open source through the envelope and the mapping, to take.
func (r *reader) read(ctx context.Context, source Source, file Origin, evidence mapping.Evidence, take func(*item) error) error {
	return source.Read(ctx, r.optionsFor(file), r.newFlow(file, evidence, take))
}

func (r *reader) optionsFor(file Origin) decode.Options {
	options := r.options
	options.Findings = file.Findings
	_, options.FolderColumns = r.layout.folders(file)
	return options
}

func (r *reader) newFlow(file Origin, evidence mapping.Evidence, take func(*item) error) Emit {
	f := &flow{take: take}
	f.unwrap = envelope.New(r.layout.envelopeFile(file), r.mapFile(file, evidence, f.mapped))
	return f.decoded
}

// flow follows the current record from the decoder to the end of the mapping.
type flow struct {
	unwrap  record.Emit
	take    func(*item) error
	current item
	parts   []int
}

func (f *flow) decoded(r *record.Record, ordinal int64, parts []int) error {
	f.current.original, f.current.ordinal, f.parts = r, ordinal, parts
	return f.unwrap(r)
}

func (f *flow) mapped(r *record.Record) error {
	if f.parts != nil && !slices.Contains(f.parts, r.Part) && !slices.Contains(f.parts, journal.AllParts) {
		return nil
	}
	f.current.Record = r
	f.current.count++
	return f.take(&f.current)
}
