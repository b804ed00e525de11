package avro_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	avrolib "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/penstock/penstock/internal/testkit/testrecord"
	"github.com/penstock/penstock/shared/read/decode/avro"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/record"
)

// encode writes an int as a long, a string with its length, and bytes as they are.
func encode(parts ...any) (out []byte) {
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			out = binary.AppendVarint(out, int64(part))
		case string:
			out = append(binary.AppendVarint(out, int64(len(part))), part...)
		case []byte:
			out = append(out, part...)
		}
	}
	return out
}

func container(schema, codec string, count int, block []byte) []byte {
	sync := []byte("0123456789abcdef")
	return encode([]byte("Obj\x01"), 2, "avro.schema", schema, "avro.codec", codec, 0, sync, count, string(block), sync)
}

func oneField(fieldType string) string {
	return `{"type":"record","name":"R","namespace":"n","fields":[{"name":"v","type":` + fieldType + `}]}`
}

func read(t testing.TB, file []byte) (shown []string, err error) {
	err = avro.Read(bytes.NewReader(file), 0, testrecord.Collect(t, &shown))
	return shown, err
}

type example struct {
	fieldType string
	data      []byte
	want      string
}

func examples() []example {
	logical := func(base, name string) string { return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, base, name) }
	fixed := func(size int, rest string) string {
		return fmt.Sprintf(`{"type":"fixed","name":"F","size":%d%s}`, size, rest)
	}
	const decimal = `{"type":"bytes","logicalType":"decimal","precision":38,"scale":2}`
	return []example{
		{`"null"`, nil, `v=null`},
		{`"boolean"`, []byte{1}, `v=true`},
		{`"long"`, encode(math.MinInt64), `v=-9223372036854775808`},
		{`"float"`, binary.LittleEndian.AppendUint32(nil, math.Float32bits(1.5)), `v=float:1.5`},
		{`"double"`, binary.LittleEndian.AppendUint64(nil, math.Float64bits(math.Inf(-1))), `v=float:-Infinity`},
		{`"string"`, encode("é\"\n"), `v="é\"\n"`},
		{`"string"`, encode(""), `v=""`},
		{`"bytes"`, encode("\xff\x00"), `v=bytes:ff00`},
		{fixed(2, ""), []byte{1, 2}, `v=bytes:0102`},
		{`{"type":"enum","name":"E","symbols":["A","B"]}`, encode(1), `v="B"`},
		{`["null","string","long"]`, encode(2, 5), `v=5`},
		{`["null","string"],"default":"a default that fits no first branch","aliases":["a-b"]`, encode(0), `v=null`},
		{`"int","default":"x"`, encode(3), `v=3`},
		{decimal, encode("\xfb"), `v=-0.05`},
		{decimal, encode("\x01" + strings.Repeat("\x00", 12)), `v=792281625142643375935439503.36`},
		{fixed(2, `,"logicalType":"decimal","precision":4,"scale":1`), []byte{0xff, 0x00}, `v=-25.6`},
		{logical("bytes", "big-decimal"), encode(string(encode("\x7b", 2))), `v=1.23`},
		{fixed(16, `,"logicalType":"uuid"`), []byte("0123456789abcdef"), `v="30313233-3435-3637-3839-616263646566"`},
		{fixed(12, `,"logicalType":"duration"`), []byte{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0}, `v="P1M2DT0.003S"`},
		{logical("int", "date"), encode(-1), `v=date:1969-12-31`},
		{logical("int", "time-millis"), encode(3_723_004), `v=time:01:02:03.004`},
		{logical("long", "time-micros"), encode(1), `v=time:00:00:00.000001`},
		{logical("long", "timestamp-millis"), encode(-1), `v=timestamp:1969-12-31T23:59:59.999Z`},
		{logical("long", "timestamp-nanos"), encode(1), `v=timestamp:1970-01-01T00:00:00.000000001Z`},
		{logical("long", "local-timestamp-micros"), encode(1_000_000), `v=timestamp:1970-01-01T00:00:01`},
		{logical("long", "unheard-of"), encode(4), `v=4`},
		{`{"type":"array","items":["null",` + decimal + `]}`, encode(1, 0, -1, 3, 1, "\x64", 0), `v=[null,1.00]`},
		{`{"type":"array","items":"bytes"}`, encode(0), `v=[]`},
		{`{"type":"map","values":"bytes"}`, encode(2, `a"`, "\xff", "b", "", 0), `v={"a\"":"/w==","b":""}`},
		{`["null","R"]`, encode(1, 1, 0), `v={"v":{"v":null}}`},
		{`{"type":"record","name":"m.S","fields":[{"name":"a","type":` + fixed(1, "") + `},{"name":"b-c","type":"F"},` +
			`{"name":"d","type":["null","n.R"]}]}`, []byte{1, 2, 0}, `v={"a":"AQ==","b-c":"Ag==","d":null}`},
		{`"string"`, encode("\xff"), `broken v: the string is not UTF-8`},
		{`{"type":"map","values":"int"}`, encode(1, "\xff", 1, 0), `broken v: the string is not UTF-8`},
		{logical("int", "time-millis"), encode(-1), `broken v: the value is not valid for its type`},
		{`["null","R"]`, append(bytes.Repeat(encode(1), limit.Nesting), 0), `broken v: it is nested more than`},
	}
}

func TestValues(t *testing.T) {
	for _, e := range examples() {
		got, err := read(t, container(oneField(e.fieldType), "null", 2, slices.Concat(e.data, e.data)))
		require.NoError(t, err, e.fieldType)
		require.Len(t, got, 2)
		for _, shown := range got {
			if strings.HasPrefix(e.want, "broken") {
				shown = shown[:min(len(shown), len(e.want))]
			}
			require.Equal(t, e.want, shown, e.fieldType)
		}
	}
}

func TestSchemaThatIsNotARecord(t *testing.T) {
	got, err := read(t, container(`["long",`+oneField(`"int"`)+`]`, "", 2, encode(0, 5, 1, 6)))
	require.NoError(t, err)
	require.Equal(t, []string{"value=5", "v=6"}, got)
}

func TestHugeRecordCostsOnlyItself(t *testing.T) {
	got, err := read(t, container(oneField(`"string"`), "null", 2, encode(strings.Repeat("x", limit.RecordSize+1), "y")))
	require.NoError(t, err)
	require.Contains(t, got[0], "larger than 16 MiB")
	require.Equal(t, `v="y"`, got[1])
}

func TestSamples(t *testing.T) {
	for _, path := range testrecord.Samples(t, "avro/*.avro") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.ReadFile(path)
			require.NoError(t, err)
			testrecord.RequireAnswer(t, filepath.Join(filepath.Dir(path), "weather.json"), func(emit record.Emit) error {
				return avro.Read(bytes.NewReader(file), 0, emit)
			})
		})
	}
}

func orders(t testing.TB, n int, options ...ocf.WriterOpt) []byte {
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, avrolib.MustParse(`{"type":"record","name":"Order","fields":[
		{"name":"id","type":"long"},{"name":"name","type":"string"},{"name":"tags","type":{"type":"array","items":"string"}},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}}]}`), options...)
	require.NoError(t, err)
	for i := range n {
		require.NoError(t, w.Encode(map[string]any{"id": i, "name": fmt.Sprint("order ", i), "tags": []string{"a"}, "at": int64(i)}))
	}
	require.NoError(t, w.Close())
	return file.Bytes()
}

func codecs() []ocf.Codec {
	return []ocf.Codec{ocf.DeflateCodec(1), ocf.SnappyCodec(), ocf.MustZstdCodec(nil, nil)}
}

func TestCodecsOverManyBlocks(t *testing.T) {
	want, err := read(t, orders(t, 500))
	require.NoError(t, err)
	require.Equal(t, `id=499 name="order 499" tags=["a"] at=timestamp:1970-01-01T00:00:00.499Z`, want[499])
	for _, codec := range codecs() {
		got, err := read(t, orders(t, 500, ocf.WithCodec(codec), ocf.WithBlockBytes(300)))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestBadFiles(t *testing.T) {
	sound := container(oneField(`"long"`), "null", 1, encode(1))
	for reason, files := range map[string][][]byte{
		"not an object container": {[]byte("id,name\n")},
		"cut off":                 {nil, sound[:20], sound[:len(sound)-1], append(slices.Clone(sound), 2)},
		"a block is damaged":      {append(slices.Clone(sound[:len(sound)-1]), 'x')},
		"above 64 MiB":            {append(slices.Clone(sound), encode(1, 1<<40)...)},
		"schema is not":           {container(`{`, "null", 0, nil), container(oneField(`"Unknown"`), "null", 0, nil)},
		"codec is not supported":  {container(`"long"`, "xz", 0, nil)},
		"doesn't unpack":          {container(`"long"`, "snappy", 1, []byte("\xff\xff\xff\xff\x0fabcd")), container(`"long"`, "bzip2", 1, []byte("x"))},
		"nested too deeply":       {container(oneField(`"R"`), "null", 1, nil)},
		"times its size":          {container(oneField(`{"type":"array","items":"null"}`), "null", 1, encode(1<<60, 0))},
		"doesn't match the schema": {
			container(`"long"`, "null", 2, encode(1)), container(`"long"`, "null", 1, encode(1, 2)),
			container(`"string"`, "null", 1, encode(1<<40)), container(`["null"]`, "null", 1, encode(1)),
		},
	} {
		for _, file := range files {
			_, err := read(t, file)
			require.ErrorAs(t, err, new(*record.BadFileError), reason)
			require.ErrorContains(t, err, reason)
		}
	}
}

func TestOthersErrorsAreNotTheFilesFault(t *testing.T) {
	file := orders(t, 3)
	for _, failure := range []error{errors.New("connection reset"), io.ErrUnexpectedEOF} {
		for n := range len(file) + 1 {
			r := io.MultiReader(bytes.NewReader(file[:n]), iotest.ErrReader(failure))
			require.Equal(t, failure, avro.Read(r, 0, func(*record.Record) error { return nil }), n)
		}
		require.Equal(t, failure, avro.Read(bytes.NewReader(file), 0, func(*record.Record) error { return failure }))
	}
}

func FuzzRead(f *testing.F) {
	for _, codec := range codecs() {
		f.Add(orders(f, 5, ocf.WithCodec(codec)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		testrecord.Survives(t, func(emit record.Emit) error { return avro.Read(bytes.NewReader(file), 0, emit) })
	})
}

func FuzzBlock(f *testing.F) {
	for _, e := range examples() {
		f.Add(e.fieldType, e.data)
	}
	f.Fuzz(func(t *testing.T, fieldType string, data []byte) {
		file := container(oneField(fieldType), "null", 1, data)
		testrecord.Survives(t, func(emit record.Emit) error { return avro.Read(bytes.NewReader(file), 0, emit) })
	})
}

func BenchmarkRead(b *testing.B) {
	const records = 100_000
	file := orders(b, records, ocf.WithCodec(ocf.SnappyCodec()))
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, avro.Read(bytes.NewReader(file), 0, func(*record.Record) error { return nil }))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
}
