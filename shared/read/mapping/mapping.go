// Package mapping applies a table's where, delete_when and columns settings to its records.
package mapping

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
)

// Mapping is one table's settings, compiled. Any number of files may use it at once.
type Mapping struct {
	readPaths, hiddenPaths tree // the paths that are read, and those that are hashed or dropped
	columns                []column
	where, deleteWhen      []test
	named                  map[int]bool // by node of readPaths: it is the name of one of columns
	watched                []watched

	// picks are what a picker finds. picker, unless nil, finds the table's arrays before its fields are changed.
	picks  []pick
	picker *Mapping
	// privateFeed is set in a router if any of its tables hashes or drops anything.
	privateFeed bool
}

// Provenance is what a column can take from the file that a record is in.
type Provenance struct {
	URL      string
	Arrival  time.Time
	Captures map[string]string
	Folders  []Folder
	// Evidence, unless nil, is filled with what the file's records show of the watched settings.
	Evidence Evidence
}

// column is a column whose value is not simply the field of its name.
type column struct {
	name      string
	from      string
	source    int  // its node of readPaths; 0 if it comes from the file
	nameNode  int  // the node of the field that has the column's name, which the column replaces
	fallsBack bool // that field is used when the source is absent
	keepsOwn  bool // where a record has both, that field is loaded too
	hashKey   []byte
}

// New compiles a table's settings. hashKeys holds the key for each Column.Hash.
func New(t config.Table, hashKeys map[string][]byte) (*Mapping, error) {
	if t.Route != nil {
		return newRouter(t)
	}
	m := &Mapping{readPaths: newTree(), hiddenPaths: newTree()}
	if err := m.pickArrays(t); err != nil {
		return nil, err
	}
	for _, c := range t.Columns {
		if err := m.addColumn(c, hashKeys[c.Hash]); err != nil {
			return nil, err
		}
	}
	if err := checkHiddenNotCopied(t.Columns); err != nil {
		return nil, err
	}
	m.where, m.deleteWhen = m.compile(t.Where), m.compile(t.DeleteWhen)
	m.followFlatten(t)

	m.named = map[int]bool{}
	sources := map[string]bool{}
	for _, c := range m.columns {
		m.named[c.nameNode] = true
		sources[coltype.Fold(c.from)] = true
	}
	for i := range m.columns {
		c := &m.columns[i]
		c.fallsBack = c.source != 0 && !sources[coltype.Fold(c.name)]
		c.keepsOwn = !sources[coltype.Fold(c.name)] && !c.unwrapsOwn()
	}
	return m, nil
}

func (m *Mapping) addColumn(c config.Column, hashKey []byte) error {
	if c.Drop {
		m.hiddenPaths.add(c.Name)
		return nil
	}
	if c.From == "" && c.Hash == "" || c.IsWatermark() {
		return nil
	}
	mapped := column{name: c.Name, from: origin(c), nameNode: m.readPaths.addName(c.Name)}
	if !fromFile(mapped.from) {
		mapped.source = m.readPaths.add(mapped.from)
		m.readPaths[mapped.source].source = true
	}
	if c.Hash != "" {
		if len(hashKey) == 0 {
			return fmt.Errorf("column %q: its hash key is empty; give `hash` a secret key", c.Name)
		}
		mapped.hashKey = hashKey
		if mapped.source != 0 {
			m.hiddenPaths.add(mapped.from)
		}
	}
	m.columns = append(m.columns, mapped)
	return nil
}

// origin is the path, or other source, that a column's setting is about.
func origin(c config.Column) string {
	if c.From == "" || c.Drop {
		return c.Name
	}
	return c.From
}

func fromFile(from string) bool {
	return from == "$file" || from == "$line" || from == "$arrival" ||
		strings.HasPrefix(from, "{") && strings.HasSuffix(from, "}")
}

func checkHiddenNotCopied(columns []config.Column) error {
	for _, c := range columns {
		by := slices.IndexFunc(columns, func(hiding config.Column) bool {
			return (hiding.Drop || hiding.Hash != "") && !fromFile(origin(hiding)) && spells(c.From, origin(hiding))
		})
		if by >= 0 && c.From != "" && !c.Drop && c.Hash == "" {
			return fmt.Errorf("column %q would store %q, which %q hashes or drops; hash it too, or remove one of the two",
				c.Name, c.From, columns[by].Name)
		}
	}
	return nil
}

// Private reports whether anything is hashed or dropped. A record's Text then holds what must not be
// stored.
func (m *Mapping) Private() bool {
	return m.privateFeed || len(m.hiddenPaths) > 1 || slices.ContainsFunc(m.columns, func(c column) bool { return c.hashKey != nil })
}

// File returns the function that maps one file's records and hands them to next.
func (m *Mapping) File(f Provenance, next record.Emit) record.Emit {
	if m.picker != nil {
		return newMapper(m.picker, f, m.mapFields(f, next)).emit
	}
	return m.mapFields(f, next)
}

func (m *Mapping) mapFields(f Provenance, next record.Emit) record.Emit {
	if len(m.readPaths) == 1 && len(m.hiddenPaths) == 1 && len(f.Folders) == 0 {
		return next
	}
	return newMapper(m, f, next).emit
}
