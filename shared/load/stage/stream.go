package stage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/order"
	"github.com/penstock/penstock/shared/read/envelope"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Changes is what a file shows of the change stream that it is part of. It is plain data.
type Changes struct {
	Trail order.Trail
	// Moves are its rows that got a new key, and lack values which the old key's row had.
	Moves []Move
	// Arriving are the columns of its last whole row, and Newest is that row's order.
	Arriving []string
	Newest   string
}

// Stored reads what the tables hold.
type Stored interface {
	// HighestOrder is the highest value of the order column below a bound, or empty.
	HighestOrder(ctx context.Context, table *catalog.Table, below string) (string, error)
	// StoredRows reads some columns, as text, for each of some keys. A key without a row has nil.
	StoredRows(ctx context.Context, table *catalog.Table, key []string, keys [][]string, columns []catalog.Column) ([][][]byte, error)
}

// stream is what the rounds have found out about the order of one table's records.
type stream struct {
	// stored is the order as it was before the batch. Rows are spelt against the lesson's.
	stored catalog.Order
	lesson order.Lesson
	// learnt says that the lesson has taken in the batch's files.
	learnt    bool
	inherited Inherited
	forTrace  bool
}

func (s *Stager) streamOf(table *catalog.Table) *stream {
	name := table.Name.String()
	if s.streams[name] == nil {
		stored := table.Memory.Order
		stored.Reference = cmp.Or(stored.Reference, order.Name(s.Reference, table.NarrowText))
		s.streams[name] = &stream{stored: stored, lesson: order.Lesson{Order: stored}, inherited: s.Inherited[name], forTrace: s.ForTrace}
	}
	return s.streams[name]
}

// reviseStreams takes in a round whose layouts are settled. It says whether the rows must be made again.
func (r *round) reviseStreams(ctx context.Context) (again bool, _ error) {
	for _, p := range r.passes {
		revised, err := p.reviseStream(ctx, r.stager.Stored)
		if err != nil {
			return false, err
		}
		again = again || revised
	}
	if again {
		r.stager.guess = nil // whose rows are ranked as the round's were
	}
	return again, nil
}

func (p *pass) reviseStream(ctx context.Context, tables Stored) (again bool, err error) {
	s, l := p.reader.stream, p.reader.layout
	if s.learnt || l.order == nil || p.survey.Records == 0 && !p.hasTruncates() {
		return false, nil
	}
	if !s.stored.Begun && hasOrders(l.found) {
		if s.stored.Long, err = tables.HighestOrder(ctx, l.found, order.ByTime); err != nil {
			return false, err
		}
		again = s.stored.Long != ""
	}
	var trails []order.Trail
	for _, file := range slices.Sorted(maps.Keys(p.changes)) {
		trails = append(trails, p.changes[file].Trail)
	}
	s.stored.Begun, s.learnt = true, true
	s.lesson = order.Learn(s.stored, trails)
	return again || s.lesson.Reranks, nil
}

func hasOrders(table *catalog.Table) bool {
	_, found := catalog.Find(slices.Concat(table.Columns, table.History.Columns), catalog.OrderColumn)
	return found && !table.Unwritten
}

// describeStream gives the target what is to be remembered of its changes, and what a person should hear.
func (p *pass) describeStream(target *Target) {
	s, memory := p.reader.stream, &target.Memory
	alert := func(text string) { target.Alerts = append(target.Alerts, text) }
	if s.learnt {
		memory.Order = s.lesson.Order
	}
	for _, at := range s.lesson.Restarts {
		alert(fmt.Sprintf("the source's log positions started again by %s, as after a failover or a restore: the later changes are applied, "+
			"but rows that the source lost, or deleted unseen, are still here", at.Format(time.RFC3339)))
	}
	if s.lesson.Unplaced {
		alert("some changes have no position in the source's log, so they rank below earlier ones that have: " +
			"take a snapshot that has one, or check what rewrites the events")
	}
	if s.lesson.Doubtful {
		target.DoubtsPositions = true
		alert("some changes have a lower position in the source's log than others that were made well before them, and can't replace those: " +
			"if the positions have started again, drop this table and load only the files from a new snapshot on")
	}
	if s.lesson.Resnapshot {
		alert("a new snapshot has begun, which updates the rows that it has: those that the source deleted unseen are still here")
	}
	if lost := p.describeMoves(target); len(lost) > 0 {
		alert(fmt.Sprintf("a row got a new key, and neither the event nor the old key's row gave its %s: unless the old key's events are "+
			"yet to come, set REPLICA IDENTITY FULL on the source table, and take an incremental snapshot", strings.Join(lost, ", ")))
	}
	if stopped := p.stoppedColumns(&memory.Stream); len(stopped) > 0 {
		alert(fmt.Sprintf("the newest changes no longer have %s, so the stored values go stale: "+
			"if the source dropped or renamed a column, do the same here", strings.Join(stopped, ", ")))
	}
}

// stoppedColumns names those that earlier rows had and the newest lacks, unless they have been named before.
func (p *pass) stoppedColumns(memory *catalog.Stream) (stopped []string) {
	before, named := memory.Arriving, memory.Stopped
	for _, c := range p.changes {
		if c.Newest > memory.Newest {
			memory.Arriving, memory.Newest = c.Arriving, c.Newest
		}
	}
	if memory.Newest == "" {
		return nil
	}
	memory.Stopped = nil
	l := p.reader.layout
	for i, c := range l.columns {
		// A nested path is missing whenever its parent is null.
		fromPath := slices.ContainsFunc(l.table.Columns, func(declared config.Column) bool {
			return declared.Name == c.Name && strings.ContainsAny(declared.From, ".[")
		})
		switch {
		case c.own || fromPath || slices.Contains(memory.Arriving, c.Name):
		case slices.Contains(named, c.Name):
			memory.Stopped = append(memory.Stopped, c.Name)
		case p.tallies[i].presence != 0 || slices.Contains(before, c.Name):
			memory.Stopped, stopped = append(memory.Stopped, c.Name), append(stopped, c.Name)
		}
	}
	return stopped
}

// envelopeFile describes a file to its envelope.
func (l *layout) envelopeFile(file Origin) envelope.File {
	f := envelope.File{Envelope: l.table.Envelope, URL: file.URL, Appends: l.logsChanges, Exported: file.Exported, Route: l.table.SourceRoute()}
	f.Truncates, f.OnlyItems = l.table.Truncate == config.ApplyTruncates, l.isSnapshot()
	if l.table.Envelope != config.DMS {
		return f
	}
	var fields []string
	for _, c := range l.key {
		fields = append(fields, c.Name)
		for _, declared := range l.table.Columns {
			if declared.From != "" && coltype.Joined(declared.Name) == coltype.Joined(c.Name) {
				fields = append(fields, declared.From)
			}
		}
	}
	known := map[string]bool{}
	f.IsKey = func(field string) bool {
		isKey, asked := known[field]
		if !asked {
			isKey = slices.ContainsFunc(fields, func(name string) bool { return coltype.Joined(name) == coltype.Joined(field) })
			known[field] = isKey
		}
		return isKey
	}
	return f
}

// predatesFault rejects a change that would outrank newer ones.
func (w *worker) predatesFault(r *record.Record) *record.Fault {
	if r.Position == nil || !w.layout.ranksByOrder() || !order.Predates(&w.pass.reader.stream.stored, r) {
		return nil
	}
	return &record.Fault{Column: "source", Reason: "the change is from before the source's log positions started again, and later ones were " +
		"loaded first: dismiss it, or drop the table and load all its files together"}
}

// ranksByOrder says that the order column alone decides between a key's records.
func (l *layout) ranksByOrder() bool { return len(l.version) == 1 && l.version[0] == l.order }

// noteChange takes in the record that has just been encoded, and gives a moved row its values.
func (w *worker) noteChange(it *item) {
	l, e := w.layout, w.encoder
	if it.Position != nil && l.ranksByOrder() {
		w.changes.Trail.Add(it.Record)
	}
	if l.ranksByLSN() {
		w.order = appendLSNOrder(w.order[:0], l.version, e)
	}
	w.noteLowest()
	if it.Moved && len(l.key) > 0 {
		w.noteMove(it)
	}
	if wholeRows := l.table.Envelope == config.DMS || l.table.Envelope == config.Debezium; wholeRows && !it.Delete && !it.Partial && l.order != nil {
		c := &w.changes
		c.lastWhole, c.lastOrder = append(c.lastWhole[:0], e.present...), append(c.lastOrder[:0], w.order...)
	}
	w.changes.shift.fit(e.present)
}

// fileChanges gathers the Changes of the file that is being read.
type fileChanges struct {
	Changes
	lastWhole []*slot
	lastOrder []byte
	shift     shift
}

func (f *fileChanges) end() *Changes {
	changes := f.Changes
	for _, s := range f.lastWhole {
		changes.Arriving = append(changes.Arriving, s.Name)
	}
	changes.Newest = string(f.lastOrder)
	return &changes
}
