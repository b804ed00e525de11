package envelope

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"

	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/value/spell"
)

// connectType is a Kafka Connect schema, as its JsonConverter writes it.
type connectType struct {
	Type       string         `json:"type"`
	Name       string         `json:"name"`
	Field      string         `json:"field"`
	Fields     []*connectType `json:"fields"`
	Items      *connectType   `json:"items"`
	Parameters struct {
		Scale string `json:"scale"`
	} `json:"parameters"`

	members map[string]*connectType
}

// member returns the type of a struct's field, or nil if it is unknown.
func (t *connectType) member(name string) *connectType {
	if t == nil {
		return nil
	}
	if t.members == nil {
		t.members = map[string]*connectType{}
		for _, f := range t.Fields {
			if f != nil {
				t.members[f.Field] = f
			}
		}
	}
	return t.members[name]
}

// schemaCache saves parsing the schema that every event repeats.
type schemaCache struct {
	parsed map[string]*connectType
	size   int
}

const maxCachedSchemaBytes = 4 << 20

// rowType returns the type of an event's before or after; nil if the event has no schema.
func (c *schemaCache) rowType(schema record.Value, side string) (*connectType, bool) {
	if schema.Kind == record.Null {
		return nil, true
	}
	t, ok := c.parsed[string(schema.Text)]
	if !ok {
		t = &connectType{}
		if json.Unmarshal(schema.Text, t) != nil {
			return nil, false
		}
		c.size += len(schema.Text)
		if c.parsed == nil || c.size > maxCachedSchemaBytes {
			c.parsed, c.size = map[string]*connectType{}, len(schema.Text)
		}
		c.parsed[string(schema.Text)] = t
	}
	return t.member(side), true
}

const variableScaleDecimal = "io.debezium.data.VariableScaleDecimal"

// convert gives a value the meaning that its type names.
func (d *debezium) convert(v record.Value, t *connectType) (record.Value, bool) {
	if t == nil && isVariableScaleDecimal(v) {
		return d.variableScaleDecimal(v)
	}
	if t == nil || v.Kind == record.Null {
		return v, true
	}
	switch t.Name {
	case "org.apache.kafka.connect.data.Decimal":
		return d.decimal(v, []byte(t.Parameters.Scale))
	case variableScaleDecimal:
		return d.variableScaleDecimal(v)
	case "io.debezium.time.Date", "org.apache.kafka.connect.data.Date":
		return d.date(v)
	case "io.debezium.time.Time", "org.apache.kafka.connect.data.Time":
		return d.time(v, spell.Millis)
	case "io.debezium.time.MicroTime":
		return d.time(v, spell.Micros)
	case "io.debezium.time.NanoTime":
		return d.time(v, spell.Nanos)
	case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp":
		return d.timestamp(v, spell.Millis)
	case "io.debezium.time.MicroTimestamp":
		return d.timestamp(v, spell.Micros)
	case "io.debezium.time.NanoTimestamp":
		return d.timestamp(v, spell.Nanos)
	case "io.debezium.time.ZonedTimestamp":
		return record.Value{Kind: record.Timestamp, Text: v.Text}, v.Kind == record.String
	case "io.debezium.time.IsoDate":
		return record.Value{Kind: record.Date, Text: bytes.TrimSuffix(v.Text, []byte("Z"))}, v.Kind == record.String
	case "io.debezium.time.IsoTime":
		return record.Value{Kind: record.Time, Text: bytes.TrimSuffix(v.Text, []byte("Z"))}, v.Kind == record.String
	case "io.debezium.time.IsoTimestamp":
		return record.Value{Kind: record.Timestamp, Text: bytes.TrimSuffix(v.Text, []byte("Z"))}, v.Kind == record.String
	case "io.debezium.data.Json":
		return d.row.json.Document(v.Text)
	}
	switch t.Type {
	case "bytes":
		return d.row.decodeBase64(v)
	case "float", "double":
		switch string(v.Text) {
		case "NaN", "Infinity", "-Infinity":
			return record.Value{Kind: record.Float, Text: v.Text}, true
		}
		return record.Value{Kind: record.Float, Text: v.Text}, v.Kind == record.Number
	case "array", "struct":
		if v.Kind != record.Nested {
			return v, false
		}
		d.row.scratch = d.row.scratch[:0]
		ok := d.appendContainer(v.Text, t)
		return d.row.spelled.Copy(record.Nested, d.row.scratch), ok
	}
	return v, true
}

func (t *connectType) isContainer() bool {
	return t != nil && (t.Type == "array" || t.Type == "struct" && t.Name != variableScaleDecimal)
}

// appendContainer adds an array or struct to scratch with its items converted. It stops early once
// that is more than a record may hold, as a decimal's scale can make four bytes into thousands.
func (d *debezium) appendContainer(text []byte, t *connectType) (ok bool) {
	d.row.scratch = append(d.row.scratch, text[0])
	for w := nested.Walk(text); len(d.row.scratch) <= limit.RecordSize && w.Next(); {
		item, itemType := d.row.json.Value(w.Value), t.Items
		if w.Key != nil {
			itemType = t.member(d.row.json.Name(w.Key))
		}
		d.row.scratch = nested.AppendItem(d.row.scratch, w.Key)
		if item.Kind == record.Nested && itemType.isContainer() {
			ok = d.appendContainer(item.Text, itemType)
		} else {
			item, ok = d.convert(item, itemType)
			d.row.scratch = nested.AppendValue(d.row.scratch, item)
		}
		if !ok {
			return false
		}
	}
	d.row.scratch = append(d.row.scratch, nested.Closer(text[0]))
	return true
}

func (d *debezium) decimal(v record.Value, scale []byte) (record.Value, bool) {
	if v.Kind == record.Number { // the converter's decimal.format is NUMERIC
		return v, true
	}
	places, err := strconv.Atoi(string(scale))
	unscaled, ok := d.row.decodeBase64(v)
	if err != nil || !ok {
		return v, false
	}
	return d.row.spelled.BigDecimal(unscaled.Text, places)
}

// isVariableScaleDecimal tells one without its schema. A JSON column's objects come as strings, so none is mistaken for it.
func isVariableScaleDecimal(v record.Value) bool {
	if !isObject(v) {
		return false
	}
	var hasScale, hasValue bool
	for w := nested.Walk(v.Text); w.Next(); {
		switch string(w.Key) {
		case `"scale"`:
			hasScale = true
		case `"value"`:
			hasValue = w.Value[0] == '"'
		default:
			return false
		}
	}
	return hasScale && hasValue
}

func (d *debezium) variableScaleDecimal(v record.Value) (record.Value, bool) {
	var scale, unscaled record.Value
	for w := nested.Walk(nested.Container(v)); w.Next(); {
		switch string(d.row.json.String(w.Key)) {
		case "scale":
			scale = d.row.json.Value(w.Value)
		case "value":
			unscaled = d.row.json.Value(w.Value)
		}
	}
	if unscaled.Kind != record.String {
		return v, false
	}
	return d.decimal(unscaled, scale.Text)
}

func (d *debezium) date(v record.Value) (record.Value, bool) {
	days, ok := integer(v)
	switch days {
	case positiveInfinityDays:
		return d.row.spelled.Copy(record.Date, []byte("infinity")), true
	case negativeInfinityDays:
		return d.row.spelled.Copy(record.Date, []byte("-infinity")), true
	}
	return d.row.spelled.Date(int32(days)), ok && days >= math.MinInt32 && days <= math.MaxInt32
}

func (d *debezium) time(v record.Value, unit spell.Unit) (record.Value, bool) {
	n, ok := integer(v)
	if !ok {
		return v, false
	}
	return d.row.spelled.Time(n, unit)
}

// What the PostgreSQL connector writes for an infinite date, and for an infinite timestamp in any unit.
const (
	positiveInfinityDays = -2147472692
	negativeInfinityDays = -2147472691

	positiveInfinity = 9223372036825200000
	negativeInfinity = -9223372036832400000
)

func (d *debezium) timestamp(v record.Value, unit spell.Unit) (record.Value, bool) {
	switch n, ok := integer(v); {
	case n >= positiveInfinity:
		return d.row.spelled.Copy(record.Timestamp, []byte("infinity")), ok
	case n <= negativeInfinity:
		return d.row.spelled.Copy(record.Timestamp, []byte("-infinity")), ok
	default:
		return d.row.spelled.Timestamp(unit.Since1970(n), false), ok
	}
}
