package status

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
)

// Reject is a record or a file that is still set aside.
type Reject struct {
	Table     string `json:"table"`
	Batch     string `json:"batch"`
	File      string `json:"file"`
	WholeFile bool   `json:"whole_file"`
	Line      int64  `json:"line,omitempty"`
	Column    string `json:"column,omitempty"`
	Value     string `json:"value,omitempty"`
	Reason    string `json:"reason"`
	Text      string `json:"text,omitempty"`
}

// Rejects is the first part of what is open, and how much that is in all.
type Rejects struct {
	Open int64
	// Shown reads them as it goes, as there may be millions.
	Shown iter.Seq2[Reject, error]
}

// Rejects lists each table's newest batches first, up to limit rejects unless that is zero.
func (r Reader) Rejects(ctx context.Context, tables []string, limit int) (Rejects, error) {
	var all Rejects
	var batches []Reject // with only their Table and Batch
	for _, table := range tables {
		sets, err := r.Journal.OpenRejects(ctx, table)
		if err != nil {
			return all, err
		}
		for _, set := range slices.Backward(sets) {
			all.Open += set.Records + set.Files
			batches = append(batches, Reject{Table: table, Batch: set.Batch})
		}
	}
	all.Shown = func(yield func(Reject, error) bool) {
		shown := 0
		for _, of := range batches {
			for j, err := range r.Journal.Rejects(ctx, of.Table, of.Batch) {
				shown++
				if !yield(Reject{of.Table, of.Batch, j.File, j.WholeFile, j.Line, j.Column, j.Value, j.Reason, j.Text}, err) || err != nil || shown == limit {
					return
				}
			}
		}
	}
	return all, nil
}

// WriteJSON prints an object of `open` and `rejects`, indented as any other report is.
func (r Rejects) WriteJSON(w io.Writer) error {
	var one bytes.Buffer
	encoder := json.NewEncoder(&one)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("    ", "  ")
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "{\n  \"open\": %d,\n  \"rejects\": [", r.Open)
	before, end := "\n    ", "]\n}\n"
	for reject, err := range r.Shown {
		if err != nil {
			return err
		}
		one.Reset()
		if err := encoder.Encode(reject); err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "%s%s", before, bytes.TrimSpace(one.Bytes())); err != nil {
			return err
		}
		before, end = ",\n    ", "\n  ]\n}\n"
	}
	fmt.Fprint(out, end)
	return out.Flush()
}

// alignedRows is how many rows are held, to align their columns.
const alignedRows = 10_000

// Write prints a row for each, with files named as shorten has them.
func (r Rejects) Write(to io.Writer, shorten func(url string) string) error {
	w := bufio.NewWriter(to)
	defer w.Flush() // as with every line of a report, a closed pipe is no failure
	if r.Open == 0 {
		fmt.Fprintln(w, "Nothing is set aside.")
		return nil
	}
	rows, more := [][]string{{"TABLE", "FILE", "LINE", "COLUMN", "VALUE", "REASON"}}, r.Open
	for reject, err := range r.Shown {
		if err != nil {
			return err
		}
		line := strconv.FormatInt(reject.Line, 10)
		if reject.WholeFile {
			line = "all"
		}
		rows, more = append(rows, []string{reject.Table, shorten(reject.File), line, reject.Column, Shorten(reject.Value, 40), reject.Reason}), more-1
		if len(rows) == alignedRows {
			Align(w, rows)
			rows = nil
		}
	}
	Align(w, rows)
	fmt.Fprintln(w)
	if more > 0 {
		fmt.Fprintf(w, "There are %d more; --limit 0 shows them all.\n", more)
	}
	fmt.Fprintln(w, "Once the table, the config or the file is fixed: penstock replay --rejects")
	fmt.Fprintln(w, "To give up on them: penstock rejects TABLE --dismiss, with --file FILE for one file's")
	return nil
}
