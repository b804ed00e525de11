package decode

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/testfile"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/record"
)

// readInSlices reads so many records at a time. It also counts those that a reading gave though an earlier one had.
func readInSlices(t *testing.T, name, text string, o Options, each int) (got []string, repeated int, err error) {
	t.Helper()
	for {
		var slice []string
		o.Dialects = &Dialects{}
		for again := true; again; again = o.Dialects.Revise() {
			slice = nil
			err = Read(t.Context(), name, strings.NewReader(text), o, func(r *record.Record) error {
				switch {
				case o.From != nil && r.Start < o.From.Start:
					repeated++
				case len(slice) == each:
					return StopBefore(r)
				default:
					slice = append(slice, show(r))
				}
				return nil
			})
		}
		got = append(got, slice...)
		stop, stopped := errors.AsType[*Stop](err)
		if !stopped {
			return got, repeated, err
		}
		stored, err := json.Marshal(stop.Place)
		require.NoError(t, err)
		o.From = new(record.Place)
		require.NoError(t, json.Unmarshal(stored, o.From))
	}
}

// requireSameInSlices allows only a delimited file to be refused, since a slice may lack the evidence for its dialect.
func requireSameInSlices(t *testing.T, c fileCase) {
	t.Helper()
	got, _, err := readInSlices(t, c.name, c.text, c.options, 1)
	if err != nil {
		requireBad(t, err, "set the format's `")
		return
	}
	require.Equal(t, c.want, strings.Join(got, " | "), "in slices")
}

func TestAReadingGoesStraightToWhereTheLastStopped(t *testing.T) {
	const rows, each = 9000, 2000
	join := func(format, between string) string {
		all := make([]string, rows)
		for i := range all {
			all[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(all, between)
	}
	csv := "id,note\n" + join("%d,\"é\nand, more text\"", "\n")
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, name := range []string{"a.csv", ".hidden", "b.csv"} {
		entry, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(entry, csv)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	cases := []fileCase{
		{name: "entries", text: zipped.String()},
		{name: "latin", text: strings.ReplaceAll(csv, "é", "\xe9"), options: format(config.Format{Encoding: "windows-1252"})},
		{name: "lines", text: join(`{"id":%d,"note":"some text"}`, "\n")},
		{name: "array", text: "[\n" + join("  {\n    \"id\": %d\n  }", ",\n") + "\n]"},
		{name: "wrapped", text: `{"a":{"b":[` + join(`{"id":%d,"note":"text"}`, ",") + `]},"c":1}`, options: format(config.Format{Records: "a.b"})},
	}
	for _, packing := range testfile.Packings() {
		var packed bytes.Buffer
		require.NoError(t, testfile.Pack(&packed, packing, func(w io.Writer) error {
			_, err := io.WriteString(w, csv)
			return err
		}))
		cases = append(cases, fileCase{name: packing, text: packed.String()})
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			want, err := readAll(c.name, strings.NewReader(c.text), c.options)
			require.NoError(t, err)
			require.GreaterOrEqual(t, len(want), rows)
			got, repeated, err := readInSlices(t, c.name, c.text, c.options, each)
			require.NoError(t, err)
			require.Equal(t, want, got)
			require.Zero(t, repeated)
		})
	}
}
