// Package snapshot works out a snapshot table's sets from its files alone: which belong together,
// whether they are all there, which rows they replace and which set is newest.
package snapshot

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/partition"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Set is the files that together say what one scope holds.
type Set struct {
	// Name is its file, its folder or its manifest. ID tells it from the others of that name.
	Name, ID string
	// Files are as they are now. Announced are the inputs that led to the set.
	Files, Announced []pending.Input
	// Listed says that the files were found in a folder. NoParts says that its marker or manifest stands for them.
	Listed, NoParts bool

	// Scope names the rows that it replaces.
	Scope string
	// Order is the text of the table's `order`. Arrival is when the set became whole.
	Order   string
	Arrival time.Time
	// ManifestStamp changes each time that its manifest is written, even with the same bytes. It is empty without one.
	ManifestStamp string

	// WaitsFor says what is missing, if anything. Problem is why it can never be loaded as it is.
	WaitsFor, Problem string
}

func newSet(table config.Table, name string, file pending.Input) *Set {
	s := &Set{Name: name}
	values, err := ScopeOf(table, file.URL, file.Captures)
	if err == nil {
		s.Order, err = orderOf(table.Sets, file.Captures)
	}
	if err != nil {
		s.Problem = err.Error()
	}
	for _, value := range values {
		s.Scope += fmt.Sprintf("%q=%q ", value.Name, value.Text)
	}
	s.ID = fmt.Sprintf("%q %q %s%s", name, s.Order, s.Scope, s.Problem)
	return s
}

// Vanished is the set that a file was in, without any files.
func Vanished(table config.Table, file pending.Input) *Set {
	s := newSet(table, file.URL, file)
	s.arrivedBy(file.File)
	return s
}

func (s *Set) add(file pending.Input) {
	s.Files = append(s.Files, file)
	s.arrivedBy(file.File)
}

func (s *Set) arrivedBy(file source.File) {
	if at := file.Arrival(); at.After(s.Arrival) {
		s.Arrival = at
	}
}

// Listing is a digest of the files' names. It shows a set that has lost a part, though no other has changed.
func (s *Set) Listing() string {
	var names []string
	for _, file := range s.Files {
		names = append(names, file.URL)
	}
	slices.Sort(names)
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return hex.EncodeToString(sum[:])
}

// ScopeValue is what one of the scope's columns holds for all of a file's records.
type ScopeValue struct {
	// Field has the column's name, as the settings spell it.
	record.Field
	// Folder is the name in the name=value folder that gives it, if one does.
	Folder string
}

// ScopeOf gives a file's value for each of the scope's columns.
func ScopeOf(table config.Table, url string, captures map[string]string) (values []ScopeValue, _ error) {
	for _, name := range table.Sets.Scope {
		value, from := ScopeValue{Field: record.Field{Name: name}}, cmp.Or(declared(table, name).From, name)
		captured, isCaptured := captures[strings.Trim(from, "{}")]
		switch folder, inFolder := folderNamed(captures, from); {
		case from == "$file":
			value.Value = record.Value{Kind: record.String, Text: []byte(strings.ToValidUTF8(url, "\uFFFD"))}
		case inFolder:
			value.Value, value.Folder = folder.Value, folder.Name
		case isCaptured:
			value.Value = record.Value{Kind: record.Cell, Text: []byte(strings.ToValidUTF8(captured, "\uFFFD"))}
		default:
			return nil, fmt.Errorf("its name doesn't give the scope's %[1]s: put it in a folder %[1]s=VALUE, capture {%[1]s} in `files`, "+
				"or take the column `from` a capture or $file", name)
		}
		values = append(values, value)
	}
	return values, nil
}

// IsIncidental says whether a column only tells where a row came from, and so never makes it a changed one.
func IsIncidental(table config.Table, column string) bool {
	among := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return coltype.Fold(other) == coltype.Fold(name) })
	}
	from := cmp.Or(declared(table, column).From, column)
	if among(table.Sets.Scope, column) {
		return false
	}
	return slices.Contains([]string{"$file", "$line", "$arrival", catalog.OrderColumn}, from) || among(table.Sets.OrderNames(), strings.Trim(from, "{}"))
}

func declared(table config.Table, name string) config.Column {
	for _, column := range table.Columns {
		if coltype.Fold(column.Name) == coltype.Fold(name) {
			return column
		}
	}
	return config.Column{}
}

func folderNamed(captures map[string]string, name string) (record.Field, bool) {
	for _, folder := range partition.Fields(captures) {
		if !strings.ContainsAny(name, "{$") && coltype.Fold(folder.Name) == coltype.Fold(name) {
			return folder, true
		}
	}
	return record.Field{}, false
}

// Settings are the table's, with a column for each capture that the scope names by itself.
func (s *Set) Settings(table config.Table) config.Table {
	if len(s.Files) == 0 {
		return table
	}
	captures := s.Files[0].Captures
	for _, name := range table.Sets.Scope {
		column := declared(table, name)
		_, captured := captures[name]
		if _, inFolder := folderNamed(captures, name); captured && !inFolder && column.From == "" {
			table.Columns = slices.DeleteFunc(slices.Clone(table.Columns), func(c config.Column) bool { return c.Name == column.Name })
			column.Name, column.From = cmp.Or(column.Name, name), "{"+name+"}"
			table.Columns = append(table.Columns, column)
		}
	}
	return table
}
