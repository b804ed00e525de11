package envelope

import (
	"bytes"

	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

// The spellings of what Debezium writes for a TOAST value that an update left alone.
const (
	placeholder        = "__debezium_unavailable_value"
	placeholderBase64  = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
	placeholderHex     = "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565"
	placeholderNumbers = "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]"
	placeholderUUID    = "b68a35a7-17ad-35b3-af2a-ae46edb4545a"
	// Points that stand for a geometry and a geography.
	placeholderGeometry  = `"wkb":"AQEAACDmEAAAAAAA/IPXl8EAAAD8g9eXwQ=="`
	placeholderGeography = `"wkb":"AQEAACDmEAAADCHn/f9/ZkAYQs77/39WQA=="`

	// longestPlaceholder allows for JSON that is laid out on many lines.
	longestPlaceholder = 512
)

// isUnavailable recognises the placeholder, for a column of any type.
func isUnavailable(v *record.Value) bool {
	return len(v.Text) >= len(placeholder) && len(v.Text) <= longestPlaceholder && isPlaceholder(v.Text)
}

func isPlaceholder(text []byte) bool {
	if text[0] != '[' && text[0] != '{' {
		return string(text) == placeholder || string(text) == placeholderBase64 || string(text) == placeholderHex
	}
	// This test is quick, and few other arrays or objects pass it.
	start := text[1:]
	for len(start) > 0 && (start[0] <= ' ' || start[0] == '"') {
		start = start[1:]
	}
	switch string(start[:min(len(start), 3)]) {
	case "__d", "X19", "5f5", "95,", "b68", "wkb", "sri", "sca", "val":
	default:
		return false
	}
	var buffer [longestPlaceholder]byte
	text = nested.AppendCompact(buffer[:0], text)
	switch string(text) {
	case placeholderNumbers, `["` + placeholder + `"]`, `["` + placeholderBase64 + `"]`, `["` + placeholderHex + `"]`, `["` + placeholderUUID + `"]`,
		`{"` + placeholder + `":"` + placeholder + `"}`, `{"scale":0,"value":"` + placeholderBase64 + `"}`:
		return true
	}
	return bytes.Contains(text, []byte(placeholderGeometry)) || bytes.Contains(text, []byte(placeholderGeography))
}

// withoutPlaceholders is for records without an envelope, which may be Debezium's events after they
// have been flattened. Those keep the placeholder.
func withoutPlaceholders(next record.Emit) record.Emit {
	var out record.Record
	var fields []record.Field
	return func(r *record.Record) error {
		found := false
		for i := range r.Fields {
			found = found || isUnavailable(&r.Fields[i].Value)
		}
		if !found {
			return next(r)
		}
		fields = fields[:0]
		for _, f := range r.Fields {
			if !isUnavailable(&f.Value) {
				fields = append(fields, f)
			}
		}
		op, _ := field(r, "__op")
		out = *r
		out.Fields, out.Partial, out.Moved = fields, true, string(op.Text) == "c"
		return next(&out)
	}
}
