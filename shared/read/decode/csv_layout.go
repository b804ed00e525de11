package decode

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
)

// readLayout settles the delimiter and the fields' names, and moves to the first row of data.
func (c *csvReader) readLayout() error {
	format := c.file.options.Format
	delimiter, err := c.readPreamble()
	if err != nil {
		return err
	}
	dms := c.file.options.Envelope == config.DMS
	if dms && c.nulls == nil {
		c.nulls = []string{"NULL"}
	}
	known := c.file.options.knownNames()
	var s sample
	if delimiter != "" {
		s, err = c.takeSample(delimiter)
	} else {
		s, err = c.chooseDelimiter(known)
	}
	defer func() { c.scanner.delimiter = s.delimiter }()
	if err != nil || len(s.rows) == 0 {
		return err
	}

	header := 0
	switch {
	case c.headerless():
		return c.useDeclaredNames(s)
	case dms && format.Header == nil:
		if !c.hasDMSHeader(s, known) {
			return c.useDeclaredNames(s)
		}
		return c.useHeader(s, 0)
	case format.Skip == nil:
		if header, err = c.findHeader(s, known); err != nil {
			return err
		}
	}
	if format.Header == nil && c.looksLikeData(s, header, known) {
		return badFile("line %d should be the header, but looks like data: set the format's `header` to false if the file has none, or to true if these are its headings",
			c.file.lineNo+int64(s.rows[header].linesDown))
	}
	if format.Header == nil && len(s.rows) == header+1 && !c.isLoneHeader(s, header, known) {
		return badFile("the file is one line, which doesn't look like a header: leave it out of the table's `files`, or set the format's `header` to say whether it is one")
	}
	err = c.useHeader(s, header)
	if delimiter == "" && s.rows[header].width == 1 {
		// The guess rested on what the values of a single column hold.
		s.delimiter = c.usualDelimiter()
	}
	return err
}

func (c *csvReader) headerless() bool {
	return c.file.options.Format.Header != nil && !*c.file.options.Format.Header
}

// readPreamble passes Excel's sep= line and the lines to skip, and returns the delimiter if it is given.
func (c *csvReader) readPreamble() (string, error) {
	format := c.file.options.Format
	skip, delimiter := 0, format.Delimiter
	if format.Skip != nil {
		skip = *format.Skip
	}
	first, _ := lineAt(c.in.unread, 0, c.scanner.loneCR)
	line := bytes.TrimPrefix(c.in.unread[:first.end], []byte(`"`))
	if len(line) > 4 && strings.EqualFold(string(line[:4]), "sep=") {
		r, size := utf8.DecodeRune(line[4:])
		if r != '"' && r != utf8.RuneError && len(bytes.Trim(line[4+size:], `" `+string(r))) == 0 {
			skip, delimiter = max(skip, 1), cmp.Or(delimiter, string(r))
		}
	}
	if delimiter == "" && format.Type == "tsv" {
		delimiter = "\t"
	}
	if err := c.file.skipLines(skip, c.scanner.loneCR); err != nil || format.Skip != nil || c.headerless() {
		return delimiter, err
	}
	return delimiter, c.skipRemarks()
}

// skipRemarks passes a block of lines like "# made by hand", which may be longer than the sample.
// It leaves the last, which may be the header.
func (c *csvReader) skipRemarks() error {
	for isRemark(c.in.unread) {
		line, err := c.in.line(0, c.scanner.loneCR)
		if errors.Is(err, errWindowFull) {
			return nil
		}
		if err = cmp.Or(err, c.in.need(min(line.next+2, maxWindow))); err != nil || at(c.in.unread, line.next) != '#' {
			return err
		}
		c.pass(row{span: line})
	}
	return nil
}

func isRemark(line []byte) bool { return at(line, 0) == '#' && isAny(at(line, 1), " #\r\n") }

// mayBeRemark reports a row that begins as a remark does, and is unlike the file's records.
func (c *csvReader) mayBeRemark(cells []record.Field) bool {
	return isRemark(c.in.unread) && c.file.options.Format.Comment == "" && (c.hasRemarks || c.firstIsValue || !c.spaced && isProse(cells))
}

// findHeader tells the header from the titles above it. Where that can't be told, it is an error.
func (c *csvReader) findHeader(s sample, known knownNames) (int, error) {
	used := 0
	for _, r := range s.rows {
		if r.width == s.width {
			used = max(used, r.filled)
		}
	}
	titles := 0
	for titles < len(s.rows)-1 && c.isTitle(s, titles, used) {
		titles++
	}
	header, named := c.bestNamed(s, known)
	switch {
	case named > 0 && header <= titles && (header == titles || 2*named > s.rows[header].filled && named >= min(2, used, len(known))):
		return header, nil
	case named > 1 && header > titles:
		return 0, c.unclearHeader(s, header)
	case titles == 0 && c.isSecondHeader(s):
		return 0, c.unclearHeader(s, 1)
	case titles == 0:
		return 0, nil
	}

	// With no names to go by, the rows must make a table under the supposed header.
	header = titles
	below := sample{rows: s.rows[header:]}
	if s.rows[header].width != s.width || holdsValue(c.cells(s, header)) || !s.rows[header].afterGap && s.rows[0].width == s.width && c.isUnits(s, header) || 2*below.count(s.width) <= len(below.rows) {
		return 0, nil
	}
	if s.rows[header].afterGap || c.standsOut(s, header) {
		return header, nil
	}
	if len(below.rows) == 1 {
		return 0, nil
	}
	for i := range header {
		if isRemark(c.in.unread[s.rows[i].start:]) {
			continue
		}
		phrase := bytes.ContainsAny(c.in.unread[s.rows[i].start:s.rows[i].end], " #") && !isProse(c.cells(s, header))
		if s.rows[i].filled > 1 || !phrase {
			return 0, c.unclearHeader(s, header)
		}
	}
	return header, nil
}

// isSecondHeader reports whether the row under the first is as much like a header, as under a title
// that has a delimiter or two.
func (c *csvReader) isSecondHeader(s sample) bool {
	if len(s.rows) < 3 || s.rows[1].filled < s.width || holdsValue(c.cells(s, 0)) || c.repeatsFirstRow(s) || c.isUnits(s, 1) {
		return false
	}
	words := c.wordsOverValues(s, 1)
	// One word may be an odd value, unless the first row has the gaps of headings that span columns.
	spans := s.rows[0].filled < s.width && !blankCell(c.cells(s, 0)[0].Text)
	return len(slices.CompactFunc(words, bytes.Equal)) > 1 || len(words) > 0 && spans
}

func (c *csvReader) repeatsFirstRow(s sample) bool {
	return bytes.Equal(c.in.unread[s.rows[0].start:s.rows[0].end], c.in.unread[s.rows[1].start:s.rows[1].end])
}

func (c *csvReader) unclearHeader(s sample, header int) error {
	line := c.file.lineNo + int64(s.rows[header].linesDown)
	return badFile("line %d may be the header, but the lines above it may be data: set the format's `skip` to the number of lines above the header (%d, or 0)", line, line-1)
}

// isTitle reports whether a row is too sparse to be the header of a table with so many columns in use.
func (c *csvReader) isTitle(s sample, i, used int) bool {
	r, next := s.rows[i], s.rows[i+1]
	switch {
	case s.width < 2:
		// In a single column, only a phrase that is set apart from a word below it.
		return i == 0 && next.afterGap && len(s.rows) > 2 && !s.rows[2].afterGap &&
			bytes.IndexByte(c.in.unread[r.start:r.end], ' ') > 0 && c.standsOut(s, 1)
	case r.filled < used && (r.width < s.width || 2*r.filled <= used):
		return r.width < s.width || !c.isIndexHeader(s, i)
	}
	comment := c.in.unread[r.start] == '#' && (r.width != s.width || isRemark(c.in.unread[r.start:]) && c.standsOut(s, i+1))
	return comment || isProse(c.cells(s, i)) && !isProse(c.cells(s, i+1))
}

// isIndexHeader recognises ",value", which pandas writes over an index and one column.
func (c *csvReader) isIndexHeader(s sample, i int) bool {
	return blankCell(c.cells(s, i)[0].Text) && holdsValue(c.cells(s, i+1))
}

// isProse reports a row that was split only at the commas of a sentence.
func isProse(cells []record.Field) bool {
	return len(cells) > 1 && !slices.ContainsFunc(cells[1:], func(f record.Field) bool { return at(f.Text, 0) != ' ' })
}

func (c *csvReader) looksLikeData(s sample, header int, known knownNames) bool {
	cells := c.cells(s, header)
	named := known.count(cells)
	switch {
	case 2*named > s.rows[header].filled:
		return false
	case holdsValue(cells):
		return true
	}
	expectsNames := len(c.file.options.TableColumns) > 0 || c.missesDeclared(cells)
	return named == 0 && (expectsNames || c.blendsIn(s, header)) && !c.standsOut(s, header)
}

// missesDeclared reports a row that has a cell for each declared column, but names none of them, even in camel case.
func (c *csvReader) missesDeclared(cells []record.Field) bool {
	declared := c.declaredNames(len(cells))
	return len(cells) > 1 && len(declared) == len(cells) && !slices.ContainsFunc(cells, func(cell record.Field) bool {
		return slices.ContainsFunc(declared, func(name string) bool { return coltype.Joined(name) == coltype.Joined(string(cell.Text)) })
	})
}

// blendsIn reports whether a row has a cell like those below it: a word that comes again, or a code
// of the same pattern, as A-17 is over B-20.
func (c *csvReader) blendsIn(s sample, header int) bool {
	if header+1 == len(s.rows) || holdsValue(c.cells(s, header+1)) {
		return false
	}
	var top []string
	for _, cell := range c.cells(s, header) {
		top = append(top, string(cell.Text))
	}
	patterned := make([]record.Answer, len(top))
	for i := header + 1; i < len(s.rows) && len(top) > 1; i++ {
		cells := c.cells(s, i)
		if len(cells) != len(top) {
			continue
		}
		same := 0
		for column, cell := range cells {
			if len(cell.Text) > 0 && string(heading(cell.Text)) == top[column] {
				same++
			}
			patterned[column] |= answer(len(top[column]) > 2 && isSameCode(top[column], cell.Text))
		}
		if same > 0 && same < s.rows[header].filled && len(top[0]) > 1 {
			return true
		}
	}
	return slices.Contains(patterned, record.Yes)
}

// isSameCode reports two texts that have digits, and have them in the same places.
func isSameCode(a string, b []byte) bool {
	if len(a) != len(b) || !strings.ContainsAny(a, "0123456789") {
		return false
	}
	for i := range b {
		if isDigit(a[i]) != isDigit(b[i]) {
			return false
		}
	}
	return true
}

// isLoneHeader tells an export with no rows from a stray line, such as an error message or a few random bytes.
func (c *csvReader) isLoneHeader(s sample, header int, known knownNames) bool {
	const longestName = 64
	r, cells := s.rows[header], c.cells(s, header)
	if known.count(cells) > 0 || r.width == 0 || r.width > limit.Fields || !utf8.Valid(c.in.unread[r.start:r.end]) {
		return true // the last three have errors of their own
	}
	if r.width > 1 {
		return !isProse(cells) || r.next > r.end
	}
	name := heading(cells[0].Text)
	return r.next > r.end && len(name) <= longestName && strings.EqualFold(string(name), coltype.Fold(string(name)))
}

// useHeader takes the names from a row of the sample, and moves past it.
func (c *csvReader) useHeader(s sample, header int) error {
	r := s.rows[header]
	line := c.file.lineNo + int64(r.linesDown)
	switch {
	case !utf8.Valid(c.in.unread[r.start:r.end]):
		return c.file.wrongEncoding(line)
	case r.width == 0:
		return badFile("line %d should be the header, but its quotes don't pair up: mend it, or set the format's `skip` or `delimiter`", line)
	case r.width > limit.Fields:
		return badFile("line %d: %s", line, tooManyFields())
	}
	if header > 0 {
		c.hasRemarks = isRemark(c.in.unread[s.rows[0].start:])
		c.file.options.note("line %d is the header, and the text above it was left out: set the format's `skip` to say where the header is", line)
	}
	cells := c.cells(s, header)
	if slices.ContainsFunc(cells, func(f record.Field) bool { return slices.ContainsFunc(f.Text, isControl) }) {
		return notText()
	}
	if slices.ContainsFunc(cells, isQuoted) {
		c.evidence.shown.Quotes = record.Yes
	}
	for len(cells) > 1 && len(heading(last(cells).Text)) == 0 {
		cells = cells[:len(cells)-1]
	}
	c.names, c.origin = make([]string, len(cells)), "the header's is"
	for i, cell := range cells {
		c.names[i] = string(heading(cell.Text))
		if c.names[i] == "" {
			if c.unnamed == nil {
				c.unnamed = make([]bool, len(cells))
			}
			c.names[i], c.unnamed[i] = "column_"+strconv.Itoa(i+1), true
		}
	}
	c.widest = max(r.width, c.paddedWidth(s, header+1))
	c.spaced = c.isSpaced(s, header)
	first := header + 1
	if c.file.options.Envelope == "" && c.isUnits(s, first) {
		c.unitsLine = c.file.lineNo + int64(s.rows[first].linesDown)
		first++
	}
	c.firstIsValue = first < len(s.rows) && s.rows[first].width > 1 && isValue(c.cells(s, first)[0].Text)
	c.file.lineNo = line
	c.pass(r.row)
	return nil
}

// paddedWidth is the width of the sample's rows if every one of them ends in empty cells past the
// named ones. In only some rows, those more likely show a delimiter that should have been quoted.
func (c *csvReader) paddedWidth(s sample, from int) int {
	if s.width <= len(c.names) || len(s.rows)-from < 2 {
		return len(c.names)
	}
	for i := from; i < len(s.rows); i++ {
		if s.rows[i].width != s.width || s.width > limit.Fields || countFilled(c.cells(s, i)[len(c.names):]) > 0 {
			return len(c.names)
		}
	}
	return s.width
}

// isSpaced reports whether the header and every row under it have a blank after each delimiter.
func (c *csvReader) isSpaced(s sample, header int) bool {
	for i := header; i < len(s.rows); i++ {
		for column, cell := range c.cells(s, i) {
			if column > 0 && cell.Kind == record.Cell && len(cell.Text) > 0 && cell.Text[0] != ' ' {
				return false
			}
		}
	}
	return bytes.Contains(c.in.unread[s.rows[header].start:s.rows[header].end], []byte(s.delimiter+" "))
}

func heading(cell []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(cell, []byte(utf8BOM)))
}
