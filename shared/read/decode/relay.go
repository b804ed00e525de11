package decode

import (
	"cmp"

	"github.com/penstock/penstock/shared/value/record"
)

const (
	// relayAfter is how many records a file must have before it is worth a goroutine.
	relayAfter = 4096
	// A load of records is small enough to stay in the processors' caches.
	relayLoads, loadFields, loadBytes = 4, 4096, 128 << 10
)

// relay hands a large file's records to emit in a second goroutine, so that parsing overlaps what is done
// with them. They keep their order.
type relay struct {
	emit  record.Emit
	count int

	current     *load
	full, empty chan *load
	// done is closed once the goroutine has ended. err and panicked then say why, if it stopped early.
	done     chan struct{}
	err      error
	panicked any
}

// load is copies of some records, and all that they point to.
type load struct {
	records []record.Record
	fields  []record.Field
	text    []byte
}

// relayed runs parse, and returns once emit has had all that it gave. An error of emit comes first.
func relayed(parse func(record.Emit) error, emit record.Emit) (err error) {
	r := &relay{emit: emit}
	defer func() { err = cmp.Or(r.finish(), err) }()
	return parse(r.take)
}

func (r *relay) take(next *record.Record) error {
	r.count++
	if r.count <= relayAfter || isLarge(next) {
		if err := r.finish(); err != nil {
			return err
		}
		return r.emit(next)
	}
	if r.current == nil {
		r.start()
	}
	r.current.add(next)
	if len(r.current.fields)+len(r.current.records) < loadFields && len(r.current.text) < loadBytes {
		return nil
	}
	r.full <- r.current
	select {
	case r.current = <-r.empty:
		return nil
	case <-r.done:
		r.current = &load{}
		return r.finish()
	}
}

// isLarge says that a copy would cost more than it saves.
func isLarge(r *record.Record) bool {
	size := len(r.Text)
	for i := 0; r.Text == nil && i < len(r.Fields); i++ {
		size += len(r.Fields[i].Text)
	}
	return size > loadBytes
}

func (r *relay) start() {
	r.current, r.full, r.empty, r.done = &load{}, make(chan *load, relayLoads+1), make(chan *load, relayLoads), make(chan struct{})
	for range relayLoads - 1 {
		r.empty <- &load{}
	}
	go func() {
		defer close(r.done)
		defer func() { r.panicked = recover() }()
		for l := range r.full {
			for i := range l.records {
				if r.err = r.emit(&l.records[i]); r.err != nil {
					return
				}
			}
			l.records, l.fields, l.text = l.records[:0], l.fields[:0], l.text[:0]
			r.empty <- l
		}
	}()
}

// finish returns once emit has had all the records so far, or has failed. More may follow.
func (r *relay) finish() error {
	if r.current != nil {
		r.full <- r.current
		close(r.full)
		<-r.done
		r.current = nil
		if r.panicked != nil {
			panic(r.panicked) // to where it can be recovered
		}
	}
	return r.err
}

func (l *load) add(r *record.Record) {
	l.records = append(l.records, *r)
	copied, first := &l.records[len(l.records)-1], len(l.fields)
	copied.Text = l.keep(r.Text)
	if r.Broken != nil {
		copied.Broken = new(*r.Broken)
	}
	l.fields = append(l.fields, r.Fields...)
	copied.Fields = l.fields[first:len(l.fields):len(l.fields)]
	for i := range copied.Fields {
		copied.Fields[i].Text = l.keep(copied.Fields[i].Text)
	}
}

func (l *load) keep(text []byte) []byte {
	if len(text) == 0 {
		return text[:0:0]
	}
	start := len(l.text)
	l.text = append(l.text, text...)
	return l.text[start:len(l.text):len(l.text)]
}
