// Package catalog describes a table, and the tables that Penstock keeps beside it, in terms that
// suit both warehouses.
package catalog

import (
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
)

// Table is a target as the warehouse has it. It need not exist.
type Table struct {
	Relation
	SchemaExists bool
	PrimaryKey   []string
	Indexes      []Index
	Constraints  []Constraint
	DistKey      string
	// Intercepted is set where triggers, rules, policies or child tables stand between a statement
	// and the rows, so that nothing may be concluded from the definition alone.
	Intercepted bool

	History, Deleted, Patches Relation
	// Memory is filled from the ledger's state, not from the warehouse's catalog.
	Memory Memory
	// Unaddable says why the warehouse has refused to add each of some columns.
	Unaddable map[string]string
	// NarrowText is set where the database's encoding lacks some characters.
	NarrowText bool
	// Unwritten is set for a shadow's table before its first batch, which is sure to be empty.
	Unwritten bool
}

// Relation is the identity and columns of any table.
type Relation struct {
	Name    config.TableName // with its schema
	ID      string           // changes when the table is re-created; empty if it is missing
	Columns []Column
	// Numbered holds a target's columns' names by their numbers, which a rename keeps. A dropped column's is empty.
	Numbered []string
}

// Exists says whether the table is there.
func (r Relation) Exists() bool { return r.ID != "" }

// Index is one that finds rows by equality.
type Index struct {
	Columns []string
	Unique  bool
}

// Constraint is one that can be tested on a row alone.
type Constraint struct {
	Name      string
	Kind      string // check or foreign key
	Condition string
	Columns   []string
}

// Column is one column of a table.
type Column struct {
	Name string
	Type coltype.Type
	// SQL declares a column that holds and compares the same values, but has no constraint.
	SQL string
	// Collation is set on Redshift, where it isn't the database's. PostgreSQL's is part of SQL.
	Collation string
	// Cast is set for a type that only the database can parse: what to cast its text to.
	Cast     string
	Domain   string // the name of its domain, if it is of one
	NotNull  bool
	Default  string // a SQL expression
	Computed string // the SQL expression of a generated column
	Identity Identity
	Sequence string // the quoted name of the sequence behind an identity or serial column
	// ByteEqual and ByteOrder say that the warehouse compares values as their sort keys compare.
	ByteEqual, ByteOrder bool
	// Pinned says why the warehouse would refuse to change the type, if it would.
	Pinned string
	// Origin is filled from the ledger's state, not from the warehouse's catalog.
	Origin Origin
}

// Identity says whether the warehouse numbers a column.
type Identity uint8

// The kinds of identity. A serial column counts as ByDefault.
const (
	NoIdentity Identity = iota
	ByDefault
	Always
)

// Origin says who chose a column's type, and so whether it may change.
type Origin uint8

// The origins. A table's state stores these numbers, so a new origin takes a new one.
const (
	Declared Origin = 0
	Inferred Origin = 1 // may widen within its kind
	Untyped  Origin = 2 // made for a field that was always null; the first values decide
)

// Find returns the column of that name.
func Find(columns []Column, name string) (Column, bool) {
	at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
	if at < 0 {
		return Column{}, false
	}
	return columns[at], true
}

// Named finds the column that a setting means: the one of that name, or else of another spelling of it.
func Named(columns []Column, name string) (Column, bool) {
	if column, ok := Find(columns, name); ok {
		return column, true
	}
	for _, column := range columns {
		if coltype.Fold(column.Name) == coltype.Fold(name) {
			return column, true
		}
	}
	return Column{}, false
}

// Bare is the column without constraints, defaults or anything that the warehouse fills in.
func (c Column) Bare() Column {
	c.NotNull, c.Default, c.Computed, c.Identity, c.Sequence = false, "", "", NoIdentity, ""
	return c
}

// CollateClause ends the declaration of a column that has a Collation.
func (c Column) CollateClause() string {
	if c.Collation == "" || c.Type.Kind != coltype.Text {
		return ""
	}
	return " COLLATE " + strings.ToUpper(c.Collation)
}

// TypeName is SQL without its collation, as a cast takes it.
func (c Column) TypeName() string {
	name, _, _ := strings.Cut(c.SQL, " COLLATE ")
	return name
}

// Required says whether a new row must be given a value.
func (c Column) Required() bool {
	return c.NotNull && c.Default == "" && c.Computed == "" && c.Identity == NoIdentity
}

// Definition is a table to create.
type Definition struct {
	Name       string // quoted
	Temporary  bool
	Columns    []Column
	PrimaryKey []string
	// Lookups are the lists of columns by which Penstock finds rows.
	Lookups [][]string
	// Indexes are lookups that must not become a sort key, whose types Redshift won't change.
	Indexes   [][]string
	SortKey   []string
	DistKey   string
	DistStyle string // auto, even or all, where there is no DistKey
}
