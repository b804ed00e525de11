package stage

import (
	"cmp"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// layout is how one pass over the files turns fields into columns.
type layout struct {
	// table has its mode settled, and names columns exactly.
	table   config.Table
	found   *catalog.Table
	dialect merge.Dialect
	limits  coltype.Limits
	decided Decisions

	columns []*column
	names   names
	key     []*column
	version []*column
	scope   []*column
	// required are the columns that a record must have, unless it is a delete.
	required []*column
	// order is the column of arrivals, if the table has one.
	order *column
	// rescued is the column for values that don't fit, if the table has one.
	rescued *column
	// objects are the paths whose nulls a row marks, in order.
	objects []string
	// takesStreamKey is set where the key that an envelope names would be the table's.
	takesStreamKey bool
	// logsChanges is set where DMS's changes are appended, each as a row.
	logsChanges bool
	// isChild is set where each record is an element of another's array.
	isChild bool
	// keyless is the error to end with if there are records, as the settings need a key.
	keyless error
}

type column struct {
	catalog.Column
	index   int
	options coltype.Options
	// encoder is nil while the column's type is yet to be seen.
	encoder *coltype.Encoder
	// provisional is set for a column that the settings name, but that the table doesn't have yet.
	provisional bool
	// own is set for a column that Penstock or the warehouse fills, whatever the files say.
	own bool
	// role is "key" or "version", or empty.
	role string
	// wouldKey is set for a generated primary key, which becomes the key if the files have it.
	wouldKey bool
	// nulled is set where absent means null.
	nulled bool
	// refusesRounded is set for a key that is no float, and so is meant to be exact.
	refusesRounded bool
}

func newLayout(settings config.Table, found *catalog.Table, dialect merge.Dialect, decided Decisions) (*layout, error) {
	l := &layout{table: settings, found: found, dialect: dialect, limits: dialect.Limits(), decided: decided}
	if decided.Owned == nil {
		decided.Owned = ownersAmong(found.Memory.Fields, found.Columns)
	}
	l.names = newNames(settings, l.limits, decided.Owned)
	for _, existing := range slices.Concat(found.Columns, decided.Added) {
		if retyped, ok := decided.Retyped[existing.Name]; ok {
			existing = retyped
		}
		l.add(existing).own = existing.Computed != "" || existing.Name == catalog.OrderColumn
	}
	for _, step := range []func() error{l.declare, l.addWatermarks, l.settleKey, l.settleVersion, l.addOwnColumns, l.addRescued, l.settleScope, l.checkHistory, l.makeEncoders, l.findObjects} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *layout) add(definition catalog.Column) *column {
	c := &column{Column: definition, index: len(l.columns), options: l.options()}
	l.columns = append(l.columns, c)
	l.names.add(c)
	return c
}

func (l *layout) options() coltype.Options {
	format := l.table.Format
	return coltype.Options{Decimal: format.Decimal, Dates: format.Dates, Nulls: format.Nulls, Limits: l.limits}
}

// named finds the column that a setting names, and makes a provisional one if there is none.
func (l *layout) named(name string) *column {
	name = l.names.forSetting(name)
	if c := l.names.exact[name]; c != nil {
		return c
	}
	c := l.add(catalog.Column{Name: name})
	c.provisional = true
	return c
}

func (l *layout) declare() error {
	for _, declared := range l.table.Columns {
		if declared.Drop || declared.IsWatermark() {
			continue
		}
		c := l.named(declared.Name)
		c.readAs(declared)
		if declared.Type == "" {
			continue
		}
		t, err := coltype.ParseType(declared.Type)
		c.options.UUID = t.Kind == coltype.UUID && t.Within(l.limits).Kind == coltype.Text
		if c.provisional || c.Origin == catalog.Untyped {
			if err != nil {
				return warehouse.Misconfigured("column %s: %v", declared.Name, err)
			}
			c.Column = l.dialect.Column(c.Name, t, false)
		}
		c.Origin = catalog.Declared
	}
	return nil
}

// readAs has a column's own settings override the format's.
func (c *column) readAs(declared config.Column) {
	o := &c.options
	o.Parse, o.Century = declared.Parse, declared.Century
	o.Decimal, o.Dates = cmp.Or(declared.Decimal, o.Decimal), cmp.Or(declared.Dates, o.Dates)
	if declared.Nulls != nil {
		o.Nulls, o.NullsInText = declared.Nulls, true
	}
}

// ownColumn finds or adds a column that Penstock fills.
func (l *layout) ownColumn(name string, t coltype.Type) *column {
	c, _ := l.names.match(name)
	if c == nil {
		c = l.add(l.dialect.Column(coltype.ColumnName(name, l.limits), t, false))
	}
	c.own, c.wouldKey = true, false
	return c
}

func (l *layout) addOwnColumns() error {
	for _, own := range []struct {
		setting string
		name    *string
		kinds   []coltype.Kind
	}{
		{"soft_delete", &l.table.SoftDelete, []coltype.Kind{coltype.Bool}},
		{"row_number", &l.table.RowNumber, []coltype.Kind{coltype.Int64, coltype.Int32, coltype.Int16, coltype.Decimal}},
	} {
		if *own.name == "" {
			continue
		}
		wanted := coltype.Type{Kind: own.kinds[0]}
		c := l.ownColumn(*own.name, wanted)
		if c.role != "" || c.Identity == catalog.Always || c.Computed != "" || !slices.Contains(own.kinds, c.Type.Kind) {
			return warehouse.Misconfigured("%s needs a plain %s column of its own, which %s is not: name another, and it will be added", own.setting, wanted, c.Name)
		}
		*own.name, c.provisional = c.Name, false
	}
	return nil
}

func (l *layout) checkHistory() error {
	if !l.table.History {
		return nil
	}
	if l.table.Mode != config.Upsert && !l.isSnapshot() {
		return warehouse.Misconfigured("history needs mode upsert or snapshot, not %s", l.table.Mode)
	}
	for _, name := range []string{catalog.ValidFrom, catalog.ValidTo} {
		if l.names.exact[name] != nil {
			return warehouse.Misconfigured("history needs the name %s, which %s has already: rename that column", name, l.found.Name)
		}
		if _, ok := catalog.Find(l.found.History.Columns, name); !ok && l.found.History.Exists() {
			return warehouse.Misconfigured("the history of %s belongs in a table that exists and has no %s: rename that table", l.found.Name, name)
		}
	}
	return nil
}

func (l *layout) makeEncoders() (err error) {
	absentNull := l.absentIsNull()
	for _, c := range l.columns {
		if c.role == "key" {
			// Debezium's keys are a database's, in which a decimal has its column's scale.
			c.options.KeepsKeysApart = (c.provisional || c.Origin != catalog.Declared) && l.table.Envelope != config.Debezium
			c.refusesRounded = c.Type.Kind != coltype.Float32 && c.Type.Kind != coltype.Float64
		}
		if c.own || c.provisional || c.Origin == catalog.Untyped {
			c.nulled = absentNull && c.Origin == catalog.Untyped
			continue
		}
		c.options.Widens = c.Origin == catalog.Inferred
		c.options.RefusesCodes = c.options.Widens && !slices.Contains(l.version, c)
		if c.encoder, err = coltype.NewEncoder(c.Type, c.options); err != nil {
			return warehouse.Misconfigured("column %s: %v", c.Name, err)
		}
		c.nulled = absentNull && !c.NotNull && c.Identity == catalog.NoIdentity
		if c.Required() && !l.found.Intercepted && (absentNull || l.table.Mode != config.Upsert) {
			l.required = append(l.required, c)
		}
	}
	return nil
}

func (l *layout) absentIsNull() bool {
	return l.table.AbsentNull || l.table.Envelope == config.DynamoDB
}

// hasProvisional says whether the settings name a column whose type is yet to be decided.
func (l *layout) hasProvisional() bool {
	return slices.ContainsFunc(l.columns, func(c *column) bool { return c.provisional })
}

// loadable lists the existing columns that a file without a header fills.
func (l *layout) loadable() (names []string) {
	for _, c := range l.columns[:len(l.found.Columns)] {
		if !c.own {
			names = append(names, c.Name)
		}
	}
	return names
}
