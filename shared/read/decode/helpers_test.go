package decode

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/value/record"
)

// show spells a record as "line: name=value ...". Strings are quoted; a broken record is "!" and its text.
func show(r *record.Record) string {
	switch {
	case r.Broken != nil:
		return fmt.Sprintf("%d: !%s", r.Line, r.Text)
	case r.Filtered:
		return fmt.Sprintf("%d: filtered", r.Line)
	}
	out := fmt.Sprintf("%d:", r.Line)
	for _, f := range r.Fields {
		switch f.Kind {
		case record.Null:
			out += fmt.Sprintf(" %s=∅", f.Name)
		case record.String:
			out += fmt.Sprintf(" %s=%q", f.Name, f.Text)
		default:
			out += fmt.Sprintf(" %s=%s", f.Name, f.Text)
		}
	}
	return out
}

// readAll reads a file as a load does: again, for as long as it proves to be in another dialect.
func readAll(name string, r io.Reader, o Options) (got []string, err error) {
	var seen bytes.Buffer
	o.Dialects = &Dialects{}
	for again := true; again; again = o.Dialects.Revise() {
		got = nil
		err = Read(context.Background(), name, io.MultiReader(bytes.NewReader(seen.Bytes()), io.TeeReader(r, &seen)), o, func(r *record.Record) error {
			got = append(got, show(r))
			return nil
		})
	}
	return got, err
}

// fileCase is a file and its records, joined by " | ", or else part of the reason it is set aside.
type fileCase struct {
	name, text string
	options    Options
	want, bad  string
}

func runCases(t *testing.T, cases []fileCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := readAll(c.name, strings.NewReader(c.text), c.options)
			if c.bad != "" {
				requireBad(t, err, c.bad)
				return
			}
			require.NoError(t, err)
			require.Equal(t, c.want, strings.Join(got, " | "))
			requireSameInSlices(t, c)
		})
	}
}

func requireBad(t *testing.T, err error, reason string) {
	t.Helper()
	var bad *record.BadFileError
	require.ErrorAs(t, err, &bad)
	require.Contains(t, bad.Reason, reason)
}

// outline keeps all but the values of each record.
type outline struct {
	line, start, end int64
	size, fields     int
	reason           string
}

func outlines(r io.Reader, o Options) (got []outline, err error) {
	err = Read(context.Background(), "file", r, o, func(r *record.Record) error {
		next := outline{line: r.Line, start: r.Start, end: r.End, size: len(r.Text), fields: len(r.Fields)}
		if r.Broken != nil {
			next.reason = r.Broken.Reason
		}
		got = append(got, next)
		return nil
	})
	return got, err
}
