package stage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/load/spool"
	"github.com/penstock/penstock/shared/value/record"
)

// worker makes one table's rows, of one file at a time.
type worker struct {
	pass    *pass
	layout  *layout
	encoder *encoder
	writer  *spool.Writer
	// guessed is set where a record that needs another round ends this one.
	guessed bool
	// early and inlet are nil unless the rows are written early.
	early *earlyRows
	inlet *spool.Inlet
	// keys are tallied only for rows that are written in waves.
	inWaves bool
	keys    keyRange
	// sieve is nil unless someone was erased.
	sieve *sieve
	// order is the current record's, if the table has an order column.
	order, sortKey []byte
	// splitters has one for each of the table's children.
	splitters []*splitter
	// bounded are the slots whose lowest and highest values are wanted.
	bounded []*slot
	// salt makes this worker's row hashes differ from the others'.
	salt     uint64
	everyRow uint64
	deletes  bool

	// The rest is about the current file.
	result   *Result
	arrival  arrival
	findings findings
	claims   claims
	changes  fileChanges
	// records counts those that were neither filtered nor rejected.
	records int64
	// lacking counts the records without lacked: a key or version that is no column yet.
	lacking int64
	lacked  *column
}

func newWorker(p *pass, id int, writer *spool.Writer) *worker {
	l := p.reader.layout
	w := &worker{pass: p, layout: l, encoder: newEncoder(l), writer: writer, salt: uint64(id) << 48}
	w.sieve = newSieve(p.reader.erased, w.encoder)
	for _, s := range w.encoder.slots {
		if isWhole(s.Type) && (s.Sequence != "" || len(l.key) > 0 && s.column == l.key[0]) {
			w.bounded = append(w.bounded, s)
		}
	}
	return w
}

func (w *worker) beginFile(index int, result *Result) {
	w.result, w.arrival = result, w.pass.reader.newArrival(index, result.File)
	w.changes = fileChanges{}
	w.findings, w.claims, w.records, w.lacking = findings{}, w.claims.emptied(), 0, 0
	w.encoder.beginReadings(index)
	if len(w.layout.scope) > 0 {
		result.Coverage.Scope = w.encoder.encodeScope(result.File)
	}
}

// endFile adds to the pass what a file has shown. It isn't called for one that is set aside.
func (w *worker) endFile() {
	p, result, spellings := w.pass, w.result, w.encoder.endReadings(w.findings)
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.lacking > 0 && w.lacking == result.Read && !result.File.Retry {
		p.unkeyed[w.arrival.index] = fmt.Sprintf("no record has the %[1]s %[2]s, nor has the table: check `%[1]s` (--%[1]s); the first is at %[3]s",
			w.lacked.role, w.lacked.Name, result.FirstReject)
	}
	p.changes[w.arrival.index] = w.changes.end()
	p.survey.Merge(&Survey{Fields: w.findings, Claims: w.claims, Spellings: spellings, Crowded: w.encoder.flattener.takeCrowded(), Records: w.records})
}

func (w *worker) take(it *item) error {
	w.result.Read++
	w.changes.shift.begin(w.layout, w.result.File, it)
	w.result.LastSkipped = true
	it.Record = w.encoder.flattener.flatten(it.Record)
	switch {
	case it.Broken != nil:
		return w.reject(it, it.Broken)
	case it.original.Refused != nil && it.refusal() != nil:
		return w.refuseAgain(it)
	case it.Truncate:
		return w.takeTruncate(it)
	case it.Filtered:
		w.result.Filtered++
		w.encoder.witnessFiltered(it.original)
		return nil
	case w.sieve != nil && w.dropsErased(it):
		return nil
	}
	if fault := cmp.Or(w.sieve.doubt(it.Record, w.result.File.Arrival), w.predatesFault(it.Record)); fault != nil {
		return w.reject(it, fault)
	}
	w.records++
	fields, place := &w.encoder.fields, Place{File: w.arrival.index, Record: it.count}
	fields.arrange(it.Fields)
	if fields.contested { // there will be another pass, unless this file is set aside
		fields.survey(w.claims, w.result, place)
		return w.holdBack()
	}
	fault := w.encoder.encode(it.Record)
	if len(w.layout.key) == 0 && w.foundKey(it.Record) {
		return errKeyFound
	}
	if fault == nil && w.splitters != nil {
		fault = w.splitArrays(it, place)
	}
	if fault != nil {
		w.records--
		w.changes.shift.misfit(w.layout, fault)
		w.encoder.witness(it.Record)
		return w.reject(it, fault)
	}
	w.result.LastSkipped = false
	fields.survey(w.claims, w.result, place)
	held := w.splitters != nil && w.surveyArrays()
	if observed := w.encoder.observed; len(observed) > 0 || w.encoder.deferred || held { // there will be another pass, unless this file is set aside
		w.findings.observe(it.Record, observed, place, w.pass.reader.private)
		return w.holdBack()
	}
	if fault := w.outsideScope(); fault != nil {
		w.records--
		return w.reject(it, fault)
	}
	w.result.Markers += w.encoder.markers
	countRescued(w.result, w.encoder.rescuer.slots)
	return w.spoolRow(it)
}

// holdBack leaves a record for the next round.
func (w *worker) holdBack() error {
	if w.guessed {
		return ErrMisguessed
	}
	return nil
}

// refuseAgain arranges the record's fields, as a snapshot reads a reject's key.
func (w *worker) refuseAgain(it *item) error {
	if w.dropsErased(it) {
		return nil
	}
	w.encoder.fields.arrange(it.Fields)
	return w.reject(it, it.refusal())
}

// refuse is take for a record that is known to be a reject.
func (w *worker) refuse(it *item, fault *record.Fault) error {
	w.result.Read++
	w.result.LastSkipped = true
	if w.dropsErased(it) {
		return nil
	}
	return w.reject(it, fault)
}

func (w *worker) reject(it *item, fault *record.Fault) error {
	if c := w.layout.names.exact[fault.Column]; c != nil && c.provisional && fault.Reason == missing(c) {
		w.lacked, w.lacking = c, w.lacking+1
	}
	w.spare(it, fault)
	if err := w.pass.reader.reject(w.result, &w.result.Rejects, it, fault); err != nil {
		return err
	}
	if reason := w.result.overLimit(w.layout.table.MaxRejects, false); reason != "" {
		return &record.BadFileError{Reason: reason}
	}
	return nil
}

// foundKey notes a key that the record shows the table to have.
func (w *worker) foundKey(r *record.Record) bool {
	fromStream := len(r.Key) > 0 && w.layout.takesStreamKey
	if !w.encoder.sawKey && !fromStream {
		return false
	}
	p := w.pass
	p.mu.Lock()
	defer p.mu.Unlock()
	p.survey.KeyFiles[w.arrival.index] = true
	p.survey.KeyCarried = p.survey.KeyCarried || w.encoder.sawKey
	if fromStream {
		p.survey.StreamKey = slices.Clone(r.Key)
	}
	return true
}

func (w *worker) spoolRow(it *item) error {
	e := w.encoder
	if order := w.layout.order; order != nil {
		w.order = w.arrival.order.Append(w.order[:0], it.Record, it.ordinal)
		e.row, _ = endValue(append(startValue(e.row, order.index), w.order...), len(e.row))
	}
	if w.layout.table.Envelope != "" || it.Moved || w.layout.ranksByLSN() {
		w.noteChange(it)
	}
	w.tallyRow(it.Delete)
	w.sortKey = e.sortKey(w.sortKey[:0], &w.arrival, w.order, it.count)
	if w.early != nil {
		return w.sendRow(it)
	}
	if w.inWaves {
		w.keys.add(orderOf(w.sortKey, e.row))
	}
	if err := w.spoolArrays(); err != nil {
		return err
	}
	return w.writer.Add(w.pass.number, w.sortKey, e.row)
}

// tallyRow takes in the row that has just been encoded.
func (w *worker) tallyRow(isDelete bool) {
	e := w.encoder
	if isDelete {
		w.deletes = true
	} else {
		hash := mix(w.salt + e.stamp)
		w.everyRow += hash
		e.flattener.tallyNulled(hash)
		for _, s := range e.present {
			s.tally.presence += hash
		}
	}
	for _, s := range w.bounded {
		if s.stamp == e.stamp && !s.null {
			s.tally.bound(e.row[s.start:s.end])
		}
	}
}

func (w *worker) finish() {
	for _, s := range w.splitters {
		s.finish()
	}
	p, runs := w.pass, w.writer.Finish(w.pass.number)
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, s := range w.encoder.slots {
		p.tallies[i].add(s.tally)
	}
	w.encoder.flattener.addTallies(p.tallies)
	p.keys.merge(w.keys)
	p.runs, p.everyRow, p.deletes = append(p.runs, runs...), p.everyRow+w.everyRow, p.deletes || w.deletes
}
