package envelope

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/value/spell"
)

// dynamoDB unwraps an item's changes, as Kinesis Data Streams, DynamoDB Streams or an export report them.
type dynamoDB struct {
	row       *rowBuilder
	key       []string
	kinesis   bool
	exported  time.Time
	onlyItems bool
}

// itemChange is the dynamodb member of an event.
type itemChange struct {
	keys, newImage, oldImage, time, sequenceNumber record.Value
}

func (d *dynamoDB) unwrap(r *record.Record) error {
	if d.onlyItems {
		if item, _ := field(r, "Item"); !isObject(item) {
			return d.row.reject(record.Fault{Reason: "it has no Item, and only a full export is a snapshot; load changes with `mode: upsert`"})
		}
	}
	name, _ := field(r, "eventName")
	_, d.kinesis = field(r, "recordFormat")
	change := d.readChange(r)
	if !isObject(change.keys) {
		return d.unwrapExport(r)
	}
	image := change.newImage
	switch string(name.Text) {
	case "INSERT", "MODIFY":
		if !isObject(image) {
			return d.row.reject(record.Fault{Reason: "the change has no NewImage; set the stream's view type to NEW_AND_OLD_IMAGES"})
		}
	case "REMOVE":
		d.row.out.Delete, image = true, change.oldImage
		if !isObject(image) {
			image = change.keys
		}
	default:
		return d.row.reject(record.Fault{Column: "eventName", Value: string(name.Text),
			Reason: "a DynamoDB change is an INSERT, MODIFY or REMOVE; check `envelope` and `files`"})
	}
	if !d.readOrder(&change) {
		return d.row.reject(record.Fault{
			Reason: "the change's ApproximateCreationDateTime or SequenceNumber is not a number; check what rewrites the stream's records"})
	}
	return d.unwrapImage(image, change.keys)
}

func (d *dynamoDB) unwrapImage(image, keys record.Value) error {
	for w := nested.Walk(image.Text); w.Next(); {
		attribute := d.row.json.Name(w.Key)
		v, ok := d.plain(w.Value)
		if !ok {
			return d.row.reject(record.Fault{Column: attribute, Value: string(w.Value),
				Reason: `it is not a typed DynamoDB value such as {"N":"3"}; check what rewrites the stream's records`})
		}
		d.row.add(attribute, v)
	}
	d.key = d.key[:0]
	for w := nested.Walk(keys.Text); w.Next(); {
		d.key = append(d.key, d.row.json.Name(w.Key))
	}
	slices.Sort(d.key) // Keys is a map, in no fixed order
	d.row.out.Key = d.key
	return d.row.emit()
}

func (d *dynamoDB) readChange(r *record.Record) (c itemChange) {
	body, _ := field(r, "dynamodb")
	if !isObject(body) {
		return c
	}
	for w := nested.Walk(body.Text); w.Next(); {
		switch v := d.row.json.Value(w.Value); string(d.row.json.String(w.Key)) {
		case "Keys":
			c.keys = v
		case "NewImage":
			c.newImage = v
		case "OldImage":
			c.oldImage = v
		case "ApproximateCreationDateTime":
			c.time = v
		case "SequenceNumber":
			c.sequenceNumber = v
		}
	}
	return c
}

// readOrder sets the change's time. DynamoDB Streams gives whole seconds, so there its sequence
// number, which rises for each item, breaks ties.
func (d *dynamoDB) readOrder(c *itemChange) (ok bool) {
	const longestNumber = 40
	p := d.row.position()
	p.Log, p.Number = record.ItemStream, bytes.TrimLeft(c.sequenceNumber.Text, "0")
	if len(p.Number) > longestNumber || len(bytes.TrimLeft(p.Number, "0123456789")) > 0 {
		return false
	}
	if c.time.Kind == record.Null {
		if len(p.Number) > 0 { // which then decides alone
			d.row.out.At, p.Rounded = time.Unix(0, 0).UTC(), time.Second
		}
		return true
	}
	d.row.out.At, p.Rounded, ok = creationTime(c.time)
	return ok
}

// creationTime tells the unit from the size, which is unambiguous from 1974 until after the year 5000.
// Until 2255 a float64 holds any count of microseconds exactly.
func creationTime(v record.Value) (at time.Time, rounded time.Duration, ok bool) {
	n, err := strconv.ParseFloat(string(v.Text), 64)
	unit := time.Microsecond
	switch {
	case err != nil:
		at, err = time.Parse(time.RFC3339Nano, string(v.Text)) // as the AWS CLI prints it
		n, unit = float64(at.UnixMicro())/1e6, time.Second
	case n < 1e11:
		unit = time.Second
	case n < 1e14:
		unit = time.Millisecond
	}
	if n == math.Trunc(n) {
		rounded = unit
	}
	n *= float64(unit / time.Microsecond)
	return spell.Micros.Since1970(int64(math.Round(n))), rounded, err == nil && n >= 0 && n < 1e17
}

// plain reads a typed value, such as {"N":"3"}.
func (d *dynamoDB) plain(typed []byte) (record.Value, bool) {
	tag, content := d.untag(typed)
	switch string(tag) {
	case "M", "L", "SS", "NS", "BS":
		var ok bool
		d.row.scratch, ok = d.appendContainer(d.row.scratch[:0], tag, content)
		return d.row.spelled.Copy(record.Nested, d.row.scratch), ok
	}
	return d.scalar(tag, content)
}

func (d *dynamoDB) untag(typed []byte) (tag, content []byte) {
	w := nested.Walk(typed)
	if !w.Next() {
		return nil, nil
	}
	tag, content = d.row.json.String(w.Key), w.Value
	if w.Next() {
		return nil, nil
	}
	return tag, content
}

func (d *dynamoDB) scalar(tag, content []byte) (record.Value, bool) {
	v := d.row.json.Value(content)
	switch string(tag) {
	case "S":
		return v, v.Kind == record.String
	case "N":
		return record.Value{Kind: record.Number, Text: v.Text}, isNumber(v.Text)
	case "B":
		return d.binaryValue(v)
	case "BOOL":
		return v, v.Kind == record.Bool
	case "NULL":
		return record.Value{}, true
	}
	return v, false
}

// binaryValue undoes base64, which DynamoDB applies twice on the way to Kinesis.
func (d *dynamoDB) binaryValue(v record.Value) (record.Value, bool) {
	once, ok := d.row.decodeBase64(v)
	if ok && d.kinesis {
		if twice, ok := d.row.decodeBase64(record.Value{Kind: record.String, Text: once.Text}); ok {
			return twice, true
		}
	}
	return once, ok
}

func (d *dynamoDB) appendContainer(dst, tag, content []byte) (_ []byte, ok bool) {
	opener := byte('[')
	if string(tag) == "M" {
		opener = '{'
	}
	if content[0] != opener {
		return dst, false
	}
	dst = append(dst, opener)
	for w := nested.Walk(content); w.Next(); {
		itemTag, item := tag[:1], w.Value // SS holds bare S values, and so on
		if len(tag) == 1 {
			itemTag, item = d.untag(item)
		}
		dst = nested.AppendItem(dst, w.Key)
		switch string(itemTag) {
		case "M", "L", "SS", "NS", "BS":
			dst, ok = d.appendContainer(dst, itemTag, item)
		default:
			var v record.Value
			v, ok = d.scalar(itemTag, item)
			dst = nested.AppendValue(dst, v)
		}
		if !ok {
			return dst, false
		}
	}
	return append(dst, nested.Closer(opener)), true
}

func isNumber(text []byte) bool {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	return len(text) > 0 && (text[0] == '-' || isDigit(text[0])) && isDigit(text[len(text)-1]) && json.Valid(text)
}

func (b *rowBuilder) decodeBase64(v record.Value) (record.Value, bool) {
	var err error
	b.binary, err = base64.StdEncoding.AppendDecode(b.binary[:0], v.Text)
	return b.spelled.Copy(record.Bytes, b.binary), err == nil && v.Kind == record.String
}
