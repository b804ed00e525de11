package stage

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

// addChildren adds a pass for each of a table's children. A table that has yet to show its key has none.
func (r *round) addChildren(ctx context.Context, parent *pass) error {
	l := parent.reader.layout
	for _, child := range l.table.Children {
		if len(l.key) == 0 {
			break
		}
		opened, err := r.stager.openTable(ctx, l.table.Child(child), r.decisionsFor)
		if err != nil {
			return err
		}
		links, err := opened.layout.linkTo(l, child)
		if err != nil {
			return err
		}
		p := r.addPass(opened)
		p.routed, p.array = parent.routed, &array{Child: child, parent: parent, links: links}
		parent.children = append(parent.children, p)
	}
	return nil
}

// array is the part of a pass that only a child's has.
type array struct {
	config.Child
	parent *pass
	links  links
	// set says that some record has the array or is a delete, and lacked that some other hasn't.
	set, lacked bool
}

// splitter makes a child's rows of the current record's array. They wait until the whole record has proved good.
type splitter struct {
	worker *worker
	array  *array
	parent *encoder
	// emit maps an element, which then goes to encode.
	emit    record.Emit
	json    nested.Reader
	names   nested.NameCache[string]
	element record.Record
	// lastKeys are the last element's, which the next probably has too.
	lastKeys []elementKey
	// set and lacked are as in array.
	set, lacked bool

	// The rest is about the current record.
	pick  record.Pick
	place Place
	index int
	fault *record.Fault
	// sets says that the record replaces its key's children.
	sets bool
	rows []byte
	// held is set if the rows can't be made in this round. unplaced has the values that their columns can't take yet.
	held     bool
	unplaced record.Record
	observed []observation
	markers  int64
	rescued  []*slot
	text     []byte
	entry    []byte
}

func (s *splitter) beginFile(w *worker) {
	file := w.result.File
	s.worker = w
	s.emit = s.worker.pass.reader.mapping.File(mapping.Provenance{URL: file.URL, Arrival: file.Arrival, Captures: file.Captures}, s.encode)
}

// splitArrays encodes the elements of all the record's arrays, or says why it is rejected.
func (w *worker) splitArrays(it *item, place Place) *record.Fault {
	for i, s := range w.splitters {
		s.pick = it.Picks[i]
		if it.Moved && !s.pick.Found {
			s.pick = w.inheritedArray(it, s.array.Path)
		}
		if fault := s.split(it.Record, s.pick, place); fault != nil {
			return fault
		}
	}
	return nil
}

// surveyArrays follows splitArrays for a record that is good. It says whether any row waits for another round.
func (w *worker) surveyArrays() (held bool) {
	for _, s := range w.splitters {
		s.worker.records += int64(max(s.index, 1))
		s.worker.findings.observe(&s.unplaced, s.observed, s.place, s.worker.pass.reader.private)
		held = held || s.held
	}
	return held
}

func (s *splitter) split(r *record.Record, pick record.Pick, place Place) *record.Fault {
	s.place, s.index, s.fault, s.rows, s.markers = place, 0, nil, s.rows[:0], 0
	s.rescued = s.rescued[:0]
	s.unplaced.Line, s.unplaced.Fields, s.observed, s.text = r.Line, s.unplaced.Fields[:0], s.observed[:0], s.text[:0]
	s.held = len(s.parent.observed) > 0 || s.parent.deferred
	s.sets = r.Delete || pick.Found || s.parent.layout.absentIsNull() || s.parent.layout.isSnapshot()
	switch {
	case r.Delete:
		return nil
	case pick.Problem != "":
		return &record.Fault{Column: s.array.Path, Reason: pick.Problem}
	case pick.Kind == record.Null, pick.Kind == record.Cell && len(pick.Text) == 0:
		return nil
	}
	elements := nested.Container(pick.Value)
	if elements == nil || nested.IsObject(elements) {
		return &record.Fault{Column: s.array.Path, Value: string(pick.Text), Reason: "not an array, which `children` needs"}
	}
	s.element.Line, s.element.At = r.Line, r.At
	for each := nested.Walk(elements); each.Next(); s.index++ {
		s.read(each.Value)
		if err := s.emit(&s.element); err != nil || s.fault != nil {
			return s.placed(s.fault)
		}
	}
	return nil
}

// placed says in which element a fault lies.
func (s *splitter) placed(fault *record.Fault) *record.Fault {
	placed := *fault
	placed.Column = elementPath(s.array.Path, s.index, fault.Column)
	return &placed
}

func elementPath(path string, index int, column string) string {
	if column == "" {
		return fmt.Sprintf("%s[%d]", path, index)
	}
	return fmt.Sprintf("%s[%d].%s", path, index, column)
}

// read makes a record of an element.
func (s *splitter) read(element []byte) {
	s.json.Reset()
	fields := s.element.Fields[:0]
	if element[0] != '{' {
		fields = append(fields, record.Field{Name: config.ValueField, Value: s.json.Value(element)})
	} else {
		for member := nested.Walk(element); member.Next(); {
			fields = append(fields, record.Field{Name: s.nameAt(len(fields), member.Key), Value: s.json.Value(member.Value)})
		}
	}
	s.element.Fields, s.element.Broken = fields, nil
	if s.json.Unpaired {
		s.element.Broken = &record.Fault{Reason: nested.UnpairedReason}
	}
}

type elementKey struct{ quoted, name string }

func (s *splitter) nameAt(place int, quoted []byte) string {
	if place < len(s.lastKeys) && s.lastKeys[place].quoted == string(quoted) {
		return s.lastKeys[place].name
	}
	name := s.name(quoted)
	if !s.json.Unpaired && place <= len(s.lastKeys) {
		s.lastKeys = append(s.lastKeys[:place], elementKey{string(quoted), name})
	}
	return name
}

// name gives a closing underscore to a member that has the name of a link.
func (s *splitter) name(quoted []byte) string {
	if name, known := s.names[string(quoted)]; known {
		return name
	}
	name := string(s.json.String(quoted))
	if s.array.links.has(coltype.Fold(name)) {
		name += "_"
	}
	if !s.json.Unpaired {
		s.names.Put(string(quoted), name)
	}
	return name
}

// encode leaves what is wrong with an element in s.fault.
func (s *splitter) encode(element *record.Record) error {
	w, e := s.worker, s.worker.encoder
	element = e.flattener.flatten(element)
	s.fault = element.Broken
	if s.fault != nil {
		return nil
	}
	e.fields.arrange(element.Fields)
	if e.fields.contested {
		e.fields.survey(w.claims, w.result, s.place)
		s.held = true
		return nil
	}
	s.fault = e.encode(element)
	if s.fault != nil {
		e.witness(element)
		return nil
	}
	e.fields.survey(w.claims, w.result, s.place)
	for _, o := range e.observed {
		s.hold(o.slot, element.Fields[o.field].Value)
	}
	s.held = s.held || e.deferred
	if !s.held {
		s.addRow()
	}
	return nil
}

// hold copies a value, as the next element reuses its bytes.
func (s *splitter) hold(in *slot, value record.Value) {
	start := len(s.text)
	s.text = append(s.text, value.Text...)
	value.Text = s.text[start:]
	s.observed = append(s.observed, observation{in, len(s.unplaced.Fields)})
	s.unplaced.Fields, s.held = append(s.unplaced.Fields, record.Field{Value: value}), true
}

func (s *splitter) addRow() {
	e := s.worker.encoder
	e.row, s.fault = s.array.links.append(e.row, s.parent, s.index)
	s.worker.tallyRow(false)
	s.markers += e.markers
	s.rescued = append(s.rescued, e.rescuer.slots...)
	s.rows = append(binary.LittleEndian.AppendUint32(s.rows, uint32(len(e.row))), e.row...)
}

// spoolArrays follows the parent's row, whose sort key it shares.
func (w *worker) spoolArrays() error {
	for _, s := range w.splitters {
		s.set, s.lacked = s.set || s.sets, s.lacked || !s.sets
		w.result.Markers += s.markers
		countRescued(w.result, s.rescued)
		s.entry = appendEntry(s.entry[:0], w.layout, w.encoder.row, s.sets, s.index, s.rows)
		if err := w.writer.Add(s.worker.pass.number, w.sortKey, s.entry); err != nil {
			return err
		}
	}
	if w.pass.reader.stream.forTrace {
		w.appendArrays()
	}
	return nil
}

func (s *splitter) finish() {
	p := s.worker.pass
	p.mu.Lock()
	defer p.mu.Unlock()
	s.array.set, s.array.lacked = s.array.set || s.set, s.array.lacked || s.lacked
}

// isArray says whether a field is one that a child keeps.
func (l *layout) isArray(field string) bool {
	return slices.ContainsFunc(l.table.Children, func(c config.Child) bool {
		return coltype.Fold(field) == coltype.Fold(c.Path) || coltype.IsCamel(field) && coltype.Joined(field) == coltype.Joined(c.Path)
	})
}
