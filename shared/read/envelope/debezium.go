package envelope

import (
	"bytes"

	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

// debezium unwraps Debezium's change events, bare or inside Kafka Connect's {schema, payload}.
type debezium struct {
	row       *rowBuilder
	schemas   schemaCache
	source    []byte
	table     []byte
	truncates bool
	route     string
	picks     [1]record.Pick
}

// changeEvent is the part of an event that matters here.
type changeEvent struct {
	op, before, after, source, captured record.Value
	members                             int
	hasTime, isMetadata                 bool
}

func (e *changeEvent) set(name string, v record.Value) {
	e.members++
	switch name {
	case "op":
		e.op = v
	case "before":
		e.before = v
	case "after":
		e.after = v
	case "source":
		e.source = v
	case "ts_ms":
		e.hasTime, e.captured = true, v
	case "event_count", "data_collections", "ddl", "tableChanges": // a transaction's boundary, or a schema change
		e.isMetadata = true
	}
}

// isTombstone recognises the null that follows each delete, for Kafka's log compaction.
func isTombstone(r *record.Record) bool {
	return len(r.Text) < 16 && string(bytes.TrimSpace(r.Text)) == "null"
}

func (d *debezium) unwrap(r *record.Record) error {
	var event changeEvent
	payload, wrapped := field(r, "payload")
	switch {
	case !wrapped || len(r.Fields) > 2:
		for _, f := range r.Fields {
			event.set(f.Name, f.Value)
		}
	case payload.Kind == record.Null:
		return d.row.filter()
	case isObject(payload):
		for w := nested.Walk(payload.Text); w.Next(); {
			event.set(d.row.json.Name(w.Key), d.row.json.Value(w.Value))
		}
	}

	side, row := "after", event.after
	switch string(event.op.Text) {
	case "c", "u", "r":
	case "d":
		side, row, d.row.out.Delete = "before", event.before, true
	case "m":
		return d.row.filter()
	case "t":
		return d.truncate(&event)
	default:
		if heartbeat := event.hasTime && event.members == 1; heartbeat || event.isMetadata && event.op.Kind == record.Null {
			return d.row.filter()
		}
		return d.row.reject(record.Fault{Column: "op", Value: string(event.op.Text),
			Reason: "a Debezium change has an op of c, u, d or r; if the events are flattened, use `delete_when` instead of `envelope`"})
	}
	if !isObject(row) {
		return d.row.reject(record.Fault{Column: side, Reason: "the change holds no row here; it must come from a relational connector, " +
			"and for deletes the source table needs a primary key or REPLICA IDENTITY FULL"})
	}
	if !d.readSource(&event) {
		return d.rejectSource(&event)
	}
	if d.route != "" {
		d.pickRoute(event.source)
	}
	schema, _ := field(r, "schema")
	types, ok := d.schemas.rowType(schema, side)
	if !ok {
		return d.row.reject(record.Fault{Column: "schema", Reason: "it is not a Kafka Connect schema; write the events with the JsonConverter"})
	}
	return d.unwrapRow(row.Text, types, string(event.op.Text) == "c")
}

// pickRoute finds the name of the change's table. Without one, it would be mixed with other tables' changes.
func (d *debezium) pickRoute(source record.Value) {
	d.picks[0], d.row.out.Picks = record.Pick{Problem: "the change's source doesn't have this: check `route`"}, d.picks[:]
	for w := nested.Walk(source.Text); w.Next(); {
		if v := d.row.json.Value(w.Value); v.Kind == record.String && d.row.json.Name(w.Key) == d.route {
			d.picks[0] = record.Pick{Value: v, Found: true}
		}
	}
}

func (d *debezium) truncate(event *changeEvent) error {
	if !d.truncates {
		return d.row.reject(record.Fault{Column: "op", Value: "t", Reason: "the source table was truncated: to remove the earlier rows, " +
			"set `truncate: apply` and retry this; to keep them, dismiss it"})
	}
	if !d.readSource(event) {
		return d.rejectSource(event)
	}
	d.row.out.Truncate = true
	return d.row.filter()
}

func (d *debezium) rejectSource(event *changeEvent) error {
	return d.row.reject(record.Fault{Column: "source", Value: string(event.source.Text),
		Reason: "the position in the source's log is malformed, so the change can't be put in order; check what rewrites the events"})
}

func (d *debezium) unwrapRow(row []byte, types *connectType, created bool) error {
	d.row.out.Schemaless = types == nil
	for w := nested.Walk(row); !d.row.tooLarge() && w.Next(); {
		name, v := d.row.json.Name(w.Key), d.row.json.Value(w.Value)
		if isUnavailable(&v) {
			d.row.out.Partial, d.row.out.Moved = true, created
			continue
		}
		// A delete has nulls for the columns that the log leaves out, and they must not clear a kept row.
		if d.row.out.Delete && v.Kind == record.Null {
			continue
		}
		v, ok := d.convert(v, types.member(name))
		if !ok {
			return d.row.reject(record.Fault{Column: name, Value: string(w.Value),
				Reason: "the value doesn't fit the type that the event's schema gives it; check what rewrites the events"})
		}
		d.row.add(name, v)
	}
	return d.row.emit()
}
