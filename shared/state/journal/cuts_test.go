package journal

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/value/record"
)

func TestARejectsFieldsComeBackAsTheyWere(t *testing.T) {
	field := func(name string, kind record.Kind, text []byte) record.Field {
		return record.Field{Name: name, Value: record.Value{Kind: kind, Text: text}}
	}
	cells := []record.Field{field("a", record.Cell, []byte("é<\u2028")), field("b", record.Null, nil), field("c", record.Cell, []byte{}), field("d", record.Timestamp, []byte("1"))}
	var lines lineEncoder
	for _, c := range []struct {
		text   string
		fields []record.Field
		cut    bool
	}{
		{"é<\u2028,,\"\",1", cells, true},
		{"1,é<\u2028", cells, false},
		{`{"n\"":"0123456789ab","m":1}`, []record.Field{field(`n"`, record.String, []byte("0123456789ab")), field("m", record.Number, []byte("1"))}, true},
		{`{"n":"\n"}`, []record.Field{field("n", record.String, []byte("\n"))}, false},
		{"\xff,1", cells[3:], false},
		{"", cells[1:3], true},
		{"broken", nil, false},
	} {
		line, err := lines.encode(&Reject{File: "f", Text: c.text, Origin: Origin{Fields: c.fields}})
		require.NoError(t, err)
		require.Equal(t, c.cut, strings.Contains(string(line), `"cuts"`), c.text)
		var stored storedReject
		require.NoError(t, json.Unmarshal(line, &stored))
		reject, err := stored.whole()
		require.NoError(t, err)
		require.Equal(t, c.fields, reject.Origin.Fields, c.text)
	}
}

func TestCutsPastTheTextAreDamage(t *testing.T) {
	for _, cuts := range [][]int{{1, 0}, {1, 2, 1}, {1, -1, 1}, {1, 0, -2}, {1, 3, 0}} {
		stored := storedReject{Reject: Reject{Text: "ab"}, Names: []string{"n"}, Cuts: cuts}
		_, err := stored.whole()
		require.ErrorIs(t, err, errBadCuts)
	}
}
