package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/record"
)

// csvReader reads delimited text.
type csvReader struct {
	in      *window
	file    *textFile
	scanner csvScanner
	nulls   []string

	// names has one for each cell of a row, but for empty ones at the end of the header.
	names   []string
	unnamed []bool // of names: made up for a column without a heading
	widest  int    // how many cells a row may have, if those past names are empty
	origin  string // of names, for messages
	opField *opField
	spaced  bool // a blank follows each delimiter
	// firstIsValue says that the first column holds numbers or dates, among which a label is no record.
	firstIsValue bool
	// hasRemarks says that lines like "# made by hand" stand above the header.
	hasRemarks bool
	// unitsLine is that of a row of units under the header, if there is one.
	unitsLine int64

	// known is the dialect that the rows are read by, and evidence what they show of it.
	known       record.Dialect
	evidence    evidence
	emptyIsText bool
	totals      *totals // nil where no row can be one
	// earlier is nil unless the reading goes on from another.
	earlier *record.CSVPlace
}

func readCSV(t *textFile) error {
	if log := newLogReader(t); log != nil {
		return log.read()
	}
	c := newCSVReader(t)
	if err := c.readLayout(); err != nil {
		return err
	}
	c.scanner.maxCells = c.widest + 1
	c.recall(t.from)
	c.assumeDialect()
	c.watchTotals()
	decimal := t.options.Format.Decimal
	t.decimalComma = decimal == "," || decimal == "" && c.scanner.delimiter == ";"
	err := c.resume()
	for err == nil && (len(c.in.unread) > 0 || !c.in.eof) {
		err = c.next()
	}
	return c.end(err)
}

func newCSVReader(t *textFile) *csvReader {
	c := &csvReader{in: t.window, file: t, nulls: t.options.Format.Nulls, known: t.options.Dialects.of(t.options.file)}
	text, escaped := t.window.unread, t.options.Format.Escape == config.Backslash
	first, _ := lineAt(text, 0, false)
	c.scanner = csvScanner{
		loneCR: endsLinesWithCR(text), crlf: at(text, first.end) == '\r' && at(text, first.end-1) != '\\',
		bareEscapes: escaped, quotedEscapes: escaped, maxCells: limit.Fields,
	}
	c.assumeQuotes()
	return c
}

func (c *csvReader) next() error {
	if c.file.isComment(0) {
		return c.file.filterLine(c.scanner.loneCR)
	}
	r := c.scanner.scan(c.in.unread, 0, c.in.eof)
	if r.state == rowPartial {
		if err := c.in.fill(); !errors.Is(err, errWindowFull) {
			return err
		}
		r.state = rowUnclosed
	}
	if c.evidence.watchBackslashes && c.hasBackslash(r.end) {
		if string(c.in.unread[:r.end]) == endMark {
			return c.file.filterLine(c.scanner.loneCR)
		}
		if needsMore, err := c.weighBackslashes(r); err != nil {
			return err
		} else if needsMore {
			return c.in.fill()
		}
	}
	if c.evidence.watchQuotes && (r.breaks > 0 || !c.evidence.quotesUsual) {
		c.weighQuotes(r)
	}
	if r.state != rowWhole {
		return c.reject(r, "")
	}
	cells := c.scanner.cells
	if emptyRow(cells) && c.holdsNothing(r) {
		c.pass(r)
		return nil
	}
	var err error
	switch names, fits := c.namesFor(cells, r.width); {
	case c.file.lineNo == c.unitsLine:
		err = c.file.sendFiltered(r.end)
	case c.totals != nil && totalLabelOf(cells) != nil && (fits || r.breaks == 0):
		err = c.sendLabelled(r)
	case c.totals != nil && c.totals.closed && isNote(cells):
		err = c.file.sendFiltered(r.end)
	case !fits:
		return c.reject(r, c.wrongWidth(r.width, names))
	case c.repeatsHeader(cells):
		c.totals.reset()
		err = c.file.sendFiltered(r.end)
	case c.in.unread[0] == '#' && c.mayBeRemark(cells):
		err = c.file.send(r.end, nil, "the line may be a remark, or a record: set the format's `comment` to \"#\" or none")
	default:
		if c.totals != nil && c.totals.sums != nil {
			c.totals.add(cells, false, c.file.decimalComma)
		}
		err = c.file.send(r.end, c.fields(cells, names), "")
	}
	c.pass(r)
	return err
}

func (c *csvReader) pass(r row) {
	c.file.lineNo += int64(r.breaks) + 1
	c.in.advance(r.next)
}

// holdsNothing makes sure of a row whose cells are blank: none was escaped, or lies past those that were kept.
func (c *csvReader) holdsNothing(r row) bool {
	text := c.in.unread[:r.end]
	return r.width == len(c.scanner.cells) && c.scanner.inBare == 0 || len(bytes.Trim(text, c.scanner.delimiter)) == 0
}

func emptyRow(cells []record.Field) bool {
	for i := range cells {
		if cells[i].Kind != record.Cell || !blankCell(cells[i].Text) {
			return false
		}
	}
	return true
}

// namesFor names a row's cells, and reports whether there are as many as there should be.
func (c *csvReader) namesFor(cells []record.Field, width int) (names []string, fits bool) {
	names, widest := c.names, c.widest
	if c.opField != nil && c.opField.begins(cells, width) {
		names, widest = c.opField.names, widest+1
	}
	return names, width == len(names) || width > len(names) && width <= widest && countFilled(cells[len(names):]) == 0
}

func (c *csvReader) wrongWidth(width int, names []string) string {
	return fmt.Sprintf("the row's number of fields is %d, but %s %d: look for a missing quote or delimiter, or set the format's `delimiter`, `quote` or `comment`",
		width, c.origin, len(names))
}

func (c *csvReader) repeatsHeader(cells []record.Field) bool {
	if len(c.names) < 2 || len(cells) < len(c.names) {
		return false
	}
	// The last heading rules most rows out at a glance; the first may follow a byte order mark.
	if n := len(c.names) - 1; at(cells[n].Text, 0) > ' ' && cells[n].Text[0] != c.names[n][0] {
		return false
	}
	for i, name := range c.names {
		if text := heading(cells[i].Text); string(text) != name && (len(text) > 0 || c.unnamed == nil || !c.unnamed[i]) {
			return false
		}
	}
	return true
}

// fields turns the scanner's cells into the record's fields, in place.
func (c *csvReader) fields(cells []record.Field, names []string) []record.Field {
	cells = cells[:len(names)]
	for i := range cells {
		f := &cells[i]
		f.Name = names[i]
		if f.Kind == record.String {
			f.Kind = record.Cell
			continue
		}
		if c.spaced && i > 0 && at(f.Text, 0) == ' ' {
			f.Text = f.Text[1:]
		}
		if (len(f.Text) < 3 || c.nulls != nil) && c.isNull(f.Value) {
			f.Value = record.Value{}
		}
	}
	if c.unnamed == nil {
		return cells
	}
	kept := cells[:0]
	for i, f := range cells {
		if !c.unnamed[i] || len(f.Text) > 0 {
			kept = append(kept, f)
		}
	}
	return kept
}

// isNull judges an unquoted cell, and notes what it shows of how the writer marks NULL.
func (c *csvReader) isNull(cell record.Value) bool {
	e := &c.evidence
	isMark := e.watchNulls && string(cell.Text) == nullMark
	switch {
	case cell.Kind == record.Null, isMark && !c.scanner.bareEscapes && !c.scanner.quotedEscapes:
		if e.watchNulls {
			e.shown.MarksNull = record.Yes
		}
		return true
	case len(cell.Text) == 0, isMark: // Snowflake and Redshift escape the mark's own backslash
		e.hasEmpty = true
		return !c.emptyIsText
	}
	return c.nulls != nil && c.file.takeNull(cell.Text, c.nulls)
}

func spellsNull(text []byte, nulls []string) bool {
	return len(text) == 0 || slices.ContainsFunc(nulls, func(null string) bool { return string(text) == null })
}

const (
	unclosedQuote = "a quote is never closed: close it and write each quote within a field twice, or set the format's `quote` to none"
	strayQuote    = "text follows a closing quote: write each quote within a field twice, or set the format's `quote` or `escape`"
)

// reject sets aside a row with bad quotes or, given a reason, the wrong fields. If the row ran on
// into lines that are rows themselves, a quote was left open, and only its first line is at fault.
func (c *csvReader) reject(r row, reason string) error {
	loneCR := c.scanner.loneCR
	line, err := c.line(0)
	if errors.Is(err, errWindowFull) {
		err = c.file.sendOversize(func() (int64, error) { return c.in.skipLine(loneCR) })
		c.file.lineNo++
		return err
	} else if err != nil {
		return err
	}
	broken := line
	for r.state != rowUnclosed && broken.next <= r.end && broken.next < len(c.in.unread) {
		more, err := c.line(broken.next)
		if err != nil && !errors.Is(err, errWindowFull) {
			return err
		}
		if err != nil || c.isRow(more.span) {
			broken, r.state = line, rowUnclosed
			break
		}
		broken.end, broken.next = more.end, more.next
		broken.breaks += more.breaks + 1
	}
	switch r.state {
	case rowUnclosed:
		reason = unclosedQuote
	case rowMisquoted:
		reason = strayQuote
	}
	err = c.file.send(broken.end, nil, reason)
	c.pass(broken)
	return err
}

// line makes visible the line that begins at start, with those that escaped line ends join to it.
func (c *csvReader) line(start int) (row, error) {
	joined := row{span: span{start: start, next: start}}
	for ; ; joined.breaks++ {
		line, err := c.in.line(joined.next, c.scanner.loneCR)
		if err != nil {
			return joined, err
		}
		joined.end, joined.next = line.end, line.next
		text := c.in.unread[line.start:line.end]
		backslashes := len(text) - len(bytes.TrimRight(text, `\`))
		if !c.scanner.bareEscapes || backslashes%2 == 0 || line.next == line.end {
			return joined, nil
		}
	}
}

// isRow reports whether a line is a sound row, or the start of one that runs on.
func (c *csvReader) isRow(line span) bool {
	r := c.scanner.scan(c.in.unread, line.start, c.in.eof)
	return r.end > r.start && c.fits(&c.scanner, r)
}
