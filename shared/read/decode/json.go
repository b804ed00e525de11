package decode

import (
	"bytes"
	"errors"
	"sync"

	"github.com/penstock/penstock/shared/config"
)

// Scanners outlive a file so that many small files share their names and buffers.
var jsonScanners = sync.Pool{New: func() any { return new(jsonScanner) }}

// jsonReader reads objects that follow each other, on lines or not, or that arrays hold.
type jsonReader struct {
	in      *window
	file    *textFile
	scanner *jsonScanner

	arrays        bool // the file began with an array, so arrays hold its records
	inArray       bool
	sawObject     bool
	sawBroken     bool // an object that is not well formed
	sawCommas     bool // between records
	indent        int  // of the current line
	lineHasRecord bool // so its indent is known
	sharesLine    bool // the current record is not the first on its line

	// Once a record is broken, only indents tell the objects within it from the records after it.
	pretty       bool // records take several lines
	recordIndent int  // of the line on which the last record began
	lastBroken   bool

	wrapper wrapper
	// suggestion is about the first object, and is dropped if there is another.
	suggestion suggestion
}

func readJSON(t *textFile) error {
	j := jsonReader{in: t.window, file: t, scanner: jsonScanners.Get().(*jsonScanner)}
	defer j.release()
	if err := j.findWrapper(); err != nil {
		return err
	}
	if err := j.resume(); err != nil {
		return err
	}
	for {
		if err := j.skipSeparators(); err != nil {
			return err
		}
		if len(j.in.unread) == 0 {
			break
		}
		offset := j.in.offset
		if err := j.next(); err != nil {
			return j.notePlace(err, offset)
		}
	}
	if j.inArray {
		return badFile("the JSON array has no closing ]: the file is cut off or damaged, so send it again")
	}
	return j.finishSuggestion()
}

func (j *jsonReader) release() {
	s := j.scanner
	clear(s.fields[:cap(s.fields)])
	if cap(s.unescaped) > windowSize {
		s.unescaped = nil
	}
	jsonScanners.Put(s)
}

// skipSeparators moves to the next value, or to the end of the file.
func (j *jsonReader) skipSeparators() error {
	for {
		if !j.inArray && j.wrapper.path != "" {
			if err := j.nextList(); err != nil {
				return err
			}
		}
		if len(j.in.unread) < len(utf8BOM) {
			if err := j.in.need(len(utf8BOM)); err != nil || len(j.in.unread) == 0 {
				return err
			}
		}
		switch c := j.in.unread[0]; {
		case c == '{':
			return nil
		case c == '\n':
			j.file.lineNo++
			j.indent, j.lineHasRecord = -1, false
		case isBlank(c), c == recordSeparator, c == endOfFile:
		case c == ',' && j.file.records > 0:
			j.sawCommas = true
		case c == '[' && !j.inArray && (j.arrays || !j.sawObject && !isFlatList(j.in.unread)):
			j.arrays, j.inArray = true, true
		case c == ']' && j.inArray:
			j.inArray = false
		case hasPrefixAt(j.in.unread, 0, utf8BOM): // left where files were joined
			j.in.advance(len(utf8BOM) - 1)
		default:
			return nil
		}
		if !j.lineHasRecord {
			j.indent++
		}
		j.in.advance(1)
	}
}

// isFlatList reports a line such as [1,2], which is one stray value and not an array of records.
func isFlatList(b []byte) bool {
	s, _ := lineAt(b, 0, false)
	line := bytes.TrimSpace(b[:s.end])
	return last(line) == ']' && skipBlanks(line, 1) < len(line)-1 && bytes.IndexByte(line, '{') < 0
}

// next reads the value that the unread bytes begin with.
func (j *jsonReader) next() error {
	s := j.scanner
	j.sharesLine, j.lineHasRecord = j.lineHasRecord, true
	object := j.in.unread[0] == '{'
	end := s.scan(j.in.unread)
	for !j.in.eof && (end == failed && s.failedAt >= len(j.in.unread) || !object && end == len(j.in.unread)) {
		if err := j.in.fill(); errors.Is(err, errWindowFull) {
			j.suggestList(j.in.unread, true)
			return j.file.sendOversize(j.skipOversize)
		} else if err != nil {
			return err
		}
		end = s.scan(j.in.unread)
	}

	field := end != failed && j.in.unread[0] == '"' && at(j.in.unread, end) == ':' && j.indent > 0
	if j.lastBroken && j.pretty && j.indent > j.recordIndent {
		return j.rejectBroken(restOfBroken)
	}
	j.lastBroken = !object || end == failed
	if object || !j.pretty {
		j.recordIndent = j.indent
	}

	var err error
	switch {
	case field:
		if !j.pretty {
			j.pretty, j.recordIndent = true, j.indent-1
		}
		return j.rejectBroken(restOfBroken)
	case end == failed:
		j.sawBroken = j.sawBroken || object
		j.pretty = j.pretty || object && isAny(at(j.in.unread, 1), "\r\n")
		return j.rejectBroken(j.syntaxFault())
	case object:
		if !j.sawObject || j.suggestion.path != "" {
			j.suggestList(j.in.unread[:end], false)
		}
		j.sawObject = true
		err = j.file.send(end, s.fields, s.rejection)
	case j.file.options.Envelope == config.Debezium && j.in.unread[0] == 'n':
		err = j.file.sendFiltered(end) // a tombstone
	case !j.inArray && !endsValue(j.in.unread[end:]):
		return j.rejectBroken(notAnObject)
	default:
		err = j.file.send(end, nil, notAnObject)
	}
	j.pass(end)
	return err
}

const (
	notAnObject  = "the record is not a JSON object: write each as {\"name\": value}, or set the format's `type`"
	restOfBroken = "the text belongs to a record whose brackets don't pair up: mend that record"
)

// endsValue reports whether rest shows what came before it to be a whole value, not the start of other text.
func endsValue(rest []byte) bool {
	rest = bytes.TrimLeft(rest, " \t\r")
	return len(rest) == 0 || rest[0] == '\n' || rest[0] == '{'
}

func (j *jsonReader) pass(n int) {
	if passed := j.in.unread[:n]; bytes.IndexByte(passed, '\n') >= 0 {
		j.pretty = j.pretty || !j.lastBroken
		j.file.lineNo += int64(bytes.Count(passed, []byte{'\n'}))
		j.indent = indentOf(passed[bytes.LastIndexByte(passed, '\n')+1:])
	}
	j.in.advance(n)
}
