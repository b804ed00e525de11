// Package merge is the plan by which staged rows change a table: one for both warehouses, in SQL
// that both run. A Dialect supplies the few forms in which they differ.
package merge

import (
	"errors"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Job is a batch's rows for one target.
type Job struct {
	Layout
	// Rows is nil if there are none.
	Rows Rows
	// Arrays is set with the Rows of a child.
	Arrays Arrays
	// OnlyStoredKeys lets the write stop at the first row from which all keys are sure to be new.
	OnlyStoredKeys bool
	// InWaves says that the transaction writes other rows to the table too, before or after these.
	InWaves bool
	// Tentative has the write fail with ErrGaveWay, rather than wait for other writers or lock them out.
	Tentative bool
}

// ErrGaveWay means that a tentative write has met another writer.
var ErrGaveWay = errors.New("the batch gave way to another writer")

// Layout is all that is known about those rows, as plain data.
type Layout struct {
	// Table has its Mode settled, and names columns exactly.
	Table config.Table
	Found *catalog.Table
	// Columns are the table's as they will be after the batch.
	Columns []catalog.Column
	// Carried are the columns that any record has.
	Carried []Carried
	// Groups counts the different ways in which carried columns are absent from some records.
	Groups  int
	Deletes bool
	// Objects are given for a flattened table whose records are ranked. Those that are nulled have the last groups.
	Objects []Object
	// LowestKey and HighestKey bound the first key column, if it is a whole number or a time.
	LowestKey, HighestKey []byte
	// Retried are the places of the files whose records are being tried again, though later ones may have been loaded.
	Retried []int
	// Removal is set if the batch raises a floor. ScopeColumns are those that a snapshot's scope is told by.
	Removal      *Removal
	ScopeColumns []string
	// Floors are a change stream's, lowest first. They are given only if the batch raises one, or has a record below one.
	Floors []string
	// DoubtsPositions says that the positions in the source's log may have started again, though too little shows it.
	DoubtsPositions bool
	// Parent is nil unless the table is a child.
	Parent *Parent
	// Memory is Found.Memory, with what this batch has learnt.
	Memory catalog.Memory
}

// Carried is a column that the batch has values for.
type Carried struct {
	catalog.Column
	// Group is Everywhere, or else the place in Row.Has that says whether a row has the column.
	Group int
	// Highest is the largest value, for a column with a sequence.
	Highest int64
	// Incidental is set for a snapshot's column that only says where a row came from, and so changes none.
	Incidental bool
}

// Everywhere is the Group of a column that no record lacks.
const Everywhere = -1

// Rows can be read any number of times, and always come in the same order: by key.
type Rows interface {
	// Open leaves out the refused and, unless all is set, those that it can tell have no effect.
	Open(all bool, refused *Refused) Cursor
	// OnePerKey says whether that is sure to leave one row for each key.
	OnePerKey() bool
	// Size is roughly how many bytes all the rows take.
	Size() int64
}

// Rest is a batch's rows but for those that have been written ahead of them.
type Rest interface {
	Rows
	// Overtaken counts the written ones that the latest Cursor has found to be superseded.
	Overtaken() int64
}

// Cursor reads rows.
type Cursor interface {
	// Next returns a row that is good until the next call, or nil at the end.
	Next() (*Row, error)
	// Settled says whether the rows so far are known to hold, for each key, no more than one delete
	// and one other record, to be applied in the order that Plan.Writes has.
	Settled() bool
	// Superseded counts the rows so far that were left out because another of their key replaces them.
	Superseded() int64
}

// Settled reads a cursor to its end, where its own Settled has the answer.
func Settled(rows Cursor) (bool, error) {
	for {
		if row, err := rows.Next(); row == nil {
			return rows.Settled(), err
		}
	}
}

// Row is one record, typed.
type Row struct {
	// Values go with Job.Carried, encoded as coltype.Kind says. One that is null or absent is nil.
	Values [][]byte
	Has    []byte // '1' or '0' for each group
	Seq    Seq
	Delete bool
}

// Seq is a record's place in the batch's order of arrival.
type Seq int64

const recordBits = 40

// NewSeq combines a file's place among the batch's files with a record's place in the file.
func NewSeq(file int, record int64) Seq { return Seq(int64(file)<<recordBits | record) }

// File is the place of the record's file.
func (s Seq) File() int { return int(s >> recordBits) }

// Record is the record's place in its file.
func (s Seq) Record() int64 { return int64(s) & (1<<recordBits - 1) }

// Dialect is what differs between the warehouses' SQL.
type Dialect interface {
	Comparer
	Limits() coltype.Limits
	Literal(text string) string
	// Column is a new column as the catalog will describe it. A key's may get more room.
	Column(name string, t coltype.Type, key bool) catalog.Column
	Create(catalog.Definition) []string
	// Retype changes a column's type, by statements that may have to run outside any transaction.
	Retype(Retype) (statements []string, alone bool)
	// Carry fills in absent values from earlier rows.
	Carry(Fill) Filled
	JSONDialect
}

// MarkReader is a Dialect with a quicker way than SUBSTRING to tell whether a text of digits has a 1
// at an offset.
type MarkReader interface {
	IsMarked(digits string, offset int) string
}

// Retype is a change of a column's type.
type Retype struct {
	Table    string // quoted
	From, To catalog.Column
}

// Fill asks, for each row, for values from the latest row up to it that has them.
type Fill struct {
	From      string // a subquery in parentheses
	Partition string
	Place     string   // a column that numbers each partition's rows without gaps
	Has       []string // for each group, whether a row has its columns
}

// Filled holds expressions to select from From.
type Filled struct {
	From  string
	Value func(column catalog.Column, group int) string
	Has   func(group int) string
}

// What an `after` statement may have in place of the batch's rows, and of the table's name.
const (
	StagedPlaceholder = "{staged}"
	TablePlaceholder  = "{table}"
)

// Keyed says whether records with equal keys are about one row.
func (l *Layout) Keyed() bool { return l.Table.Mode != config.Append && len(l.Table.Key) > 0 }

// SharesStaged says whether the user's statements read the batch's rows.
func (l *Layout) SharesStaged() bool {
	return slices.ContainsFunc(l.Table.After, func(sql string) bool { return strings.Contains(sql, StagedPlaceholder) })
}

// NeedsAll says whether the warehouse must see even the records that a later one supersedes.
func (l *Layout) NeedsAll() bool {
	return len(l.Table.Checks) > 0 || l.Table.History || l.Table.RowNumber != "" || l.YieldsTies() || l.DoubtsPositions
}

// YieldsTies says whether some records must give way to a stored row of their own version. With the
// order column among the versions, such a row can only be the record's own.
func (l *Layout) YieldsTies() bool {
	return len(l.Retried) > 0 && l.Table.Mode == config.Upsert && !slices.Contains(l.Table.Version, catalog.OrderColumn)
}

// StartsEmpty says whether the table is known to have no rows before the batch's.
func (l *Layout) StartsEmpty() bool {
	return !l.Found.Exists() || l.Found.Unwritten || l.Table.Mode == config.Replace
}

// CarriedAt is the place of a column in Carried, or -1.
func (l *Layout) CarriedAt(name string) int {
	return slices.IndexFunc(l.Carried, func(c Carried) bool { return c.Name == name })
}

// CarriedNames lists the carried columns.
func (l *Layout) CarriedNames() []string {
	names := make([]string, len(l.Carried))
	for i, column := range l.Carried {
		names[i] = column.Name
	}
	return names
}

// Column is one of Columns.
func (l *Layout) Column(name string) catalog.Column {
	column, _ := catalog.Find(l.Columns, name)
	return column
}
