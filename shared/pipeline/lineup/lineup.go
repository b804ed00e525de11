// Package lineup puts any number of listed files in order of arrival, table by table, in bounded memory.
package lineup

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/load/spool"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/scratch"
)

// Up to maxHeld inputs are sorted in memory. More go to disk, through a buffer of sortBudget bytes.
const (
	maxHeld    = 20_000
	sortBudget = 8 << 20
)

// Lineup is filled first, and then read. Its tables may be read side by side. The zero Lineup is ready.
type Lineup struct {
	lines  map[string]*Line
	added  int
	disk   scratch.Space
	writer *spool.Writer
}

// Line is one table's inputs. The zero Line has none.
type Line struct {
	// Len counts them.
	Len int

	held   []pending.Input
	stream int
	disk   *scratch.Space
	runs   []scratch.Extent
}

// Add takes an input for a table.
func (l *Lineup) Add(table string, input pending.Input) error {
	line := l.lines[table]
	if line == nil {
		if l.lines == nil {
			l.lines = map[string]*Line{}
		}
		line = &Line{stream: len(l.lines), disk: &l.disk}
		l.lines[table] = line
	}
	line.held = append(line.held, input)
	line.Len++
	l.added++
	if l.added%maxHeld == 0 {
		return l.spill()
	}
	return nil
}

// Len counts the inputs of all tables.
func (l *Lineup) Len() int { return l.added }

// Has says whether a table has any.
func (l *Lineup) Has(table string) bool { return l.lines[table] != nil }

func (l *Lineup) spill() error {
	if l.writer == nil {
		l.writer = spool.NewWriter(&l.disk, sortBudget)
	}
	for _, line := range l.lines {
		for _, input := range line.held {
			// JSON would change a URL that isn't UTF-8, so the key has the only copy.
			key := sortKey(input.File)
			input.URL = ""
			value, err := json.Marshal(input)
			if err != nil {
				return err
			}
			if err := l.writer.Add(line.stream, key, value); err != nil {
				return err
			}
		}
		line.held = nil
	}
	return nil
}

const timeSize = 12

// sortKey orders files as source.SortByArrival does.
func sortKey(file source.File) []byte {
	at := file.Arrival()
	key := binary.BigEndian.AppendUint64(make([]byte, 0, timeSize+len(file.URL)), uint64(at.Unix())^1<<63)
	return append(binary.BigEndian.AppendUint32(key, uint32(at.Nanosecond())), file.URL...)
}

// Sort ends the filling. It gives the tables' names in order, and their lines.
func (l *Lineup) Sort() (tables []string, lines map[string]*Line, _ error) {
	if l.writer != nil {
		if err := l.spill(); err != nil {
			return nil, nil, err
		}
	}
	for _, line := range l.lines {
		source.SortByArrival(line.held, func(in pending.Input) source.File { return in.File })
		if l.writer != nil {
			line.runs = l.writer.Finish(line.stream)
		}
	}
	l.writer = nil
	return slices.Sorted(maps.Keys(l.lines)), l.lines, nil
}

// Close frees the disk.
func (l *Lineup) Close() { l.disk.Close() }

// Chunks yields the inputs in order, so many at a time.
func (line *Line) Chunks(size int) iter.Seq2[[]pending.Input, error] {
	return func(yield func([]pending.Input, error) bool) {
		for chunk := range slices.Chunk(line.held, size) {
			if !yield(chunk, nil) {
				return
			}
		}
		if len(line.runs) == 0 {
			return
		}
		sorted := spool.NewReader(line.disk, line.runs)
		for left := line.Len; left > 0; left -= size {
			chunk, err := readChunk(sorted, min(size, left))
			if !yield(chunk, err) || err != nil {
				return
			}
		}
	}
}

func readChunk(sorted *spool.Reader, size int) ([]pending.Input, error) {
	chunk := make([]pending.Input, size)
	for i := range chunk {
		key, value, err := sorted.Next()
		if errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(value, &chunk[i]); err != nil {
			return nil, err
		}
		chunk[i].URL = string(key[timeSize:])
	}
	return chunk, nil
}
