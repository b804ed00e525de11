package status

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/penstock/penstock/shared/state/journal"
)

// Report is all of `penstock status`.
type Report struct {
	// Where names the stack or the state store.
	Where       string  `json:"where,omitempty"`
	Tables      []Table `json:"tables"`
	DeadLetters int     `json:"dead_letters"`
	// Unlisted says what a running `penstock run` can't list of its source.
	Unlisted []string `json:"unlisted,omitempty"`
	// Unmatched are files in the source that no table takes.
	Unmatched Files `json:"unmatched,omitzero"`
	// UnmatchedAmong, unless 0, is how many files were looked at, of a source that has more.
	UnmatchedAmong int `json:"unmatched_among,omitempty"`
}

// NeedsPerson says whether anything won't recover by itself.
func (r Report) NeedsPerson() bool {
	return r.DeadLetters > 0 || r.Unmatched.Count > 0 || len(r.Unlisted) > 0 || slices.ContainsFunc(r.Tables, func(t Table) bool { return t.NeedsPerson })
}

// Write prints a row for each table, and then the notes.
func (r Report) Write(w io.Writer, now time.Time) {
	fmt.Fprintf(w, "%s\n\n", Printable(r.Where))
	for _, trouble := range r.Unlisted {
		fmt.Fprintf(w, "`penstock run` can't see all of its source, and keeps trying: %s\n\n", Printable(trouble))
	}
	if r.Unmatched.Count > 0 {
		fmt.Fprintf(w, "No table matches %s, such as %s. To see more: penstock verify\n%s\n\n", Count(r.Unmatched.Count, "file"), Printable(r.Unmatched.Names[0]), StrayAdvice)
	} else if r.UnmatchedAmong > 0 {
		fmt.Fprintf(w, "Each of the source's first %s has a table. To look at the rest: penstock verify\n\n", Count(r.UnmatchedAmong, "file"))
	}
	if len(r.Tables) == 0 {
		fmt.Fprintln(w, "No table has been loaded here yet. Start with `penstock load` or `penstock run`.")
		return
	}
	rows := [][]string{{"TABLE", "STATE", "WAITING", "LAG", "SET ASIDE", "LAST LOAD", "RECORDS A BATCH", "LAG A BATCH"}}
	for _, t := range r.Tables {
		row := []string{t.Name, t.State, "-", "-", "-", "-", "-", "-"}
		if t.Waiting.Files > 0 {
			row[2], row[3] = Count(t.Waiting.Files, "file"), Span(time.Duration(t.LagSeconds*float64(time.Second)))
		}
		if n := t.RejectedRecords + t.FilesSetAside; n > 0 {
			row[4] = strconv.FormatInt(n, 10)
			if t.MoreSetAside {
				row[4] += "+"
			}
		}
		if len(t.Recent) > 0 {
			volume, most := chart(t.Recent, func(b journal.Brief) int64 { return b.Counts.Read })
			lag, longest := chart(t.Recent, batchLag)
			row[5], row[6], row[7] = Span(now.Sub(t.LastLoad))+" ago", fmt.Sprintf("%s max %d", volume, most), lag+" max "+Span(time.Duration(longest))
		}
		rows = append(rows, row)
	}
	Align(w, rows)
	for _, t := range r.Tables {
		if len(t.Notes) > 0 {
			fmt.Fprintf(w, "\n%s\n", Printable(t.Name))
		}
		for _, line := range t.Notes {
			fmt.Fprintf(w, "  %s\n", Printable(line))
		}
	}
	if r.DeadLetters > 0 {
		fmt.Fprintf(w, "\n%s couldn't be collected. To list them: penstock replay --dead-letters --dry-run. To send them again: penstock replay --dead-letters\n", Count(r.DeadLetters, "event"))
	}
}

func batchLag(b journal.Brief) int64 {
	if b.Oldest.IsZero() {
		return 0
	}
	return max(int64(b.Finished.Sub(b.Oldest)), 0)
}

// chart draws the latest batches, oldest first, and returns the value of its tallest bar.
func chart(batches []journal.Brief, value func(journal.Brief) int64) (string, int64) {
	const width = 12
	batches = batches[max(len(batches)-width, 0):]
	var top int64
	for _, b := range batches {
		top = max(top, value(b))
	}
	bars := []rune("▁▂▃▄▅▆▇█")
	var drawn strings.Builder
	for _, b := range batches {
		drawn.WriteRune(bars[int(float64(value(b))/float64(max(top, 1))*float64(len(bars)-1))])
	}
	return drawn.String(), top
}

// Align prints rows in columns.
func Align(w io.Writer, rows [][]string) {
	var padded strings.Builder
	columns := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush()
	for line := range strings.Lines(padded.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// oneLine joins an error's lines, and drops repeats, as the driver gives one for each try at an address.
func oneLine(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(slices.Compact(lines), " ")
}

// Printable escapes whatever a terminal would act on.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Quote makes a name safe to paste into a shell.
func Quote(name string) string {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:=+-") == "" {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}

// Count is a number with its noun.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// RecordsAndFiles counts what is set aside.
func RecordsAndFiles(records, files int64) string {
	switch {
	case files == 0:
		return Count(records, "record")
	case records == 0:
		return Count(files, "whole file")
	}
	return Count(records, "record") + " and " + Count(files, "whole file")
}

// Span is a duration in one unit.
func Span(d time.Duration) string {
	d = max(d, 0)
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0fs", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0fm", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	}
	return fmt.Sprintf("%.0fd", d.Hours()/24)
}

// Shorten cuts a text to so many characters, and marks the cut.
func Shorten(text string, limit int) string {
	if short := fmt.Sprintf("%.*s", limit, text); short != text {
		return short + "…"
	}
	return text
}
