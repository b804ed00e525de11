package status

import (
	"context"
	"fmt"
	"io"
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
	Open    int64    `json:"open"`
	Rejects []Reject `json:"rejects"`
}

// Rejects lists each table's newest batches first, up to limit rejects unless that is zero.
func (r Reader) Rejects(ctx context.Context, tables []string, limit int) (Rejects, error) {
	all := Rejects{Rejects: []Reject{}}
	full := func() bool { return limit > 0 && len(all.Rejects) >= limit }
	for _, table := range tables {
		sets, err := r.Journal.OpenRejects(ctx, table)
		if err != nil {
			return all, err
		}
		for _, set := range slices.Backward(sets) {
			all.Open += set.Records + set.Files
			if full() {
				continue
			}
			for j, err := range r.Journal.Rejects(ctx, table, set.Batch) {
				if err != nil {
					return all, err
				}
				if full() {
					break
				}
				all.Rejects = append(all.Rejects, Reject{table, set.Batch, j.File, j.WholeFile, j.Line, j.Column, j.Value, j.Reason, j.Text})
			}
		}
	}
	return all, nil
}

// Write prints a row for each, with files named as shorten has them.
func (r Rejects) Write(w io.Writer, shorten func(url string) string) {
	if r.Open == 0 {
		fmt.Fprintln(w, "Nothing is set aside.")
		return
	}
	rows := [][]string{{"TABLE", "FILE", "LINE", "COLUMN", "VALUE", "REASON"}}
	for _, reject := range r.Rejects {
		line := strconv.FormatInt(reject.Line, 10)
		if reject.WholeFile {
			line = "all"
		}
		rows = append(rows, []string{reject.Table, shorten(reject.File), line, reject.Column, Shorten(reject.Value, 40), reject.Reason})
	}
	Align(w, rows)
	fmt.Fprintln(w)
	if more := r.Open - int64(len(r.Rejects)); more > 0 {
		fmt.Fprintf(w, "There are %d more; --limit 0 shows them all.\n", more)
	}
	fmt.Fprintln(w, "Once the table, the config or the file is fixed: penstock replay --rejects")
	fmt.Fprintln(w, "To give up on them: penstock rejects TABLE --dismiss, with --file FILE for one file's")
}
