package warehouse

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A shadow is a feed's tables built again beside the live ones. It is a whole feed, with a ledger of its
// own, whose tables are all in Penstock's schema under one prefix. Only the warehouse knows that: the
// loader goes by the live names and settings.

// Shadower is the part of a Driver that compares a table with its shadow, and swaps the rows.
type Shadower interface {
	// AsText spells a column's value, so that it can be compared with one of another type.
	AsText(column catalog.Column, value string) string
	// RowHash is a text that is equal for rows with equal values in some columns.
	RowHash(alias string, columns []catalog.Column) string
	// Replace changes a column's type. Unless keep is set it may lose the values, and then the statements
	// in later must follow their writing.
	Replace(table string, from, to catalog.Column, keep bool) (now, later []string)
	Swapping() Swapping
}

// Swapping is the SQL that differs between the warehouses in a swap. What one doesn't have is empty.
type Swapping struct {
	// Plan has whole tables joined in one pass. One whose statistics say that it is empty would be scanned for each row.
	Plan []string
	// Unlog has the table %s written faster, at the price that a crash empties it.
	Unlog string
	// Exclude keeps writers from the table %s, and lets readers in.
	Exclude string
	// Views lists the views that read a table's column, given the table's id and the column's name.
	Views string
	// Referrers lists the foreign keys to the table with the id %s: the other table's id and name, a
	// condition that joins its row _r to _l, and the numbers of the columns referred to.
	Referrers string
	// Triggers gives, for each trigger that follows a write to the table with the id %s, the statements that
	// turn it off and on again.
	Triggers string
	// Override lets an INSERT give an identity column its value.
	Override string
	// Advance moves a sequence past a column's values, given the sequence, the column and the table.
	Advance string
}

// shadowLedger begins the id of a ledger that CreateShadow made.
const shadowLedger = "shadow-"

// ShadowPrefix begins the names of all of a feed's shadows for one purpose.
func ShadowPrefix(feed catalog.Feed, purpose string) string {
	return fmt.Sprintf("_%s_%.5x_", purpose, sha256.Sum256([]byte(feed.State.Table)))
}

// Shadow gives a warehouse on the same connection, in which each table's name stands for its shadow. The
// prefix may have up to 32 bytes, which is what the names of a table's ledger and state keep of its own.
func (w *Warehouse) Shadow(prefix string) *Warehouse {
	return &Warehouse{Driver: w.Driver, Session: w.Session, Label: w.Label, shadow: prefix}
}

func (w *Warehouse) shadowed(name config.TableName) config.TableName {
	if w.shadow == "" || strings.HasPrefix(name.Table, w.shadow) {
		return name
	}
	return config.TableName{Schema: catalog.Schema, Table: fmt.Sprintf("%s%.6x", w.shadow, sha256.Sum256([]byte(name.Table)))}
}

// IsShadow says whether the view is of a shadow that still has the tables which it was created with.
func (v *View) IsShadow() bool { return strings.HasPrefix(v.State.Ledger, shadowLedger) }

// Copy is one warehouse's copy of a feed: the live one, or a shadow.
type Copy struct {
	View   *View
	Tables []Described
}

// Described is one of a feed's tables, which need not exist.
type Described struct {
	Settings config.Table
	*catalog.Table
}

// InspectAll describes all of a feed's tables, parents before their children.
func (w *Warehouse) InspectAll(ctx context.Context, feed config.Table) (c Copy, err error) {
	if c.View, err = w.Inspect(ctx, feed.Name); err != nil {
		return c, err
	}
	members, err := w.Members(ctx, feed)
	if err != nil {
		return c, err
	}
	for _, member := range members {
		table := c.View.Table()
		if member.Name != table.Name {
			if table, err = w.InspectTarget(ctx, c.View, member.Settings.Name.Table); err != nil {
				return c, err
			}
		}
		c.Tables = append(c.Tables, Described{member.Settings, table})
	}
	return c, nil
}

// named is a table that doesn't exist if the copy has none of that name.
func (c Copy) named(name config.TableName) *catalog.Table {
	if at := slices.IndexFunc(c.Tables, func(d Described) bool { return d.Settings.Name == name }); at >= 0 {
		return c.Tables[at].Table
	}
	return &catalog.Table{}
}

func (s *State) of(view *View, table config.TableName) TargetState {
	if table == view.Table().Name {
		return s.TargetState
	}
	return s.Others[table.String()]
}

func (s *State) set(view *View, table config.TableName, state TargetState) {
	if table == view.Table().Name {
		s.TargetState = state
	} else {
		s.Others[table.String()] = state
	}
}

// Key is what tells the table's rows apart, if anything does.
func (d Described) Key() []string {
	if d.Settings.Mode == config.Append {
		return nil
	}
	if len(d.Settings.Key) == 0 {
		return d.PrimaryKey
	}
	return d.exactly(d.Settings.Key)
}

// exactly spells some settings' columns as the table does. It gives none if the table lacks one.
func (d Described) exactly(names []string) (exact []string) {
	for _, name := range names {
		column, ok := catalog.Named(d.Columns, name)
		if !ok {
			return nil
		}
		exact = append(exact, column.Name)
	}
	return exact
}

var constant = regexp.MustCompile(`(?i)^('([^']|'')*'|\(?-?[0-9.]+\)?|true|false|null)(::[\w ."]+(\([0-9,]+\))?(\[\])?)*$`)

// isGenerated says whether a column's default differs from row to row, as an identity or the time does.
func isGenerated(column catalog.Column) bool {
	return column.Identity != catalog.NoIdentity || column.Default != "" && !constant.MatchString(column.Default)
}

// NewTypes gives the columns that the settings now want of another type. One whose type is for its values
// to decide again is Untyped.
func (w *Warehouse) NewTypes(d Described) (columns []catalog.Column) {
	for _, setting := range d.Settings.Columns {
		old, exists := catalog.Named(d.Columns, setting.Name)
		if !exists || setting.Drop || old.Computed != "" {
			continue
		}
		isKey, isText := slices.Contains(d.Key(), old.Name), old.Type.Kind == coltype.Text
		if setting.Type == "" {
			reread := setting.Parse != "" || isText && setting.Dates+setting.Decimal != "" || !isText && setting.Hash != ""
			if reread && old.Origin == catalog.Inferred && (!isKey || setting.Hash != "") {
				column := w.Driver.Column(old.Name, coltype.Type{Kind: coltype.Text}, isKey)
				column.Origin = catalog.Untyped
				columns = append(columns, column)
			}
			continue
		}
		t, err := coltype.ParseType(setting.Type)
		column := w.Driver.Column(old.Name, t, isKey)
		anyText := isText && t.Kind == coltype.Text && t.Length == 0 && w.Driver.Limits().TextBytes > 0
		usersOwn := t.Kind == coltype.Other && (old.Domain != "" || strings.HasSuffix(old.TypeName(), t.Name))
		if err == nil && !anyText && !usersOwn && column.Type.String() != old.Type.String() {
			columns = append(columns, column)
		}
	}
	return columns
}

// CreateShadow makes a shadow's empty tables after the live ones, with the settings' new types if retype is set.
// It does nothing if the shadow is there.
func (w *Warehouse) CreateShadow(ctx context.Context, feed config.Table, live Copy, retype bool) error {
	view, err := w.Inspect(ctx, feed.Name)
	if err != nil || view.IsShadow() {
		return err
	}
	if err := w.DropShadows(ctx, w.shadow, ""); err != nil {
		return err
	}
	state := live.View.State
	state.Ledger, state.Indexed, state.Others = shadowLedger+newLedgerID(), false, map[string]TargetState{}
	state.TargetState = TargetState{Memory: inherited(state.Memory)}
	// A crash that empties the tables empties the state too, so the shadow is begun anew.
	statements := slices.Concat(w.createLedger(view.Feed), w.unlog(view.Feed.State), w.unlog(view.Feed.Ledger))
	var tables []*catalog.Table
	for _, d := range live.Tables {
		if !d.Exists() {
			continue
		}
		var newTypes []catalog.Column
		if retype {
			newTypes = w.NewTypes(d)
		}
		table := catalog.NewTable(w.shadowed(config.TableName{Table: d.Settings.Name.Table}), w.Driver.Limits().NameBytes)
		create, origins := w.imitate(d, table.Name, newTypes)
		statements, tables = slices.Concat(statements, create, w.unlog(table.Name)), append(tables, table)
		state.set(view, table.Name, TargetState{Origins: origins, Memory: inherited(d.Memory)})
	}
	defer w.Session.Rollback(ctx)
	if err := w.Session.Do(ctx, append([]string{"BEGIN"}, statements...)...); err != nil {
		return err
	}
	if view.stateID, err = w.Driver.Describe(ctx, w.Session, view.Feed, tables); err != nil {
		return err
	}
	for _, table := range tables {
		seeded := state.of(view, table.Name)
		seeded.TableID = table.ID
		state.set(view, table.Name, seeded)
	}
	view.server = live.View.server
	state.Home = view.home()
	return w.Session.Do(ctx, append(w.writeState(view.Feed, 1, state), w.relabel(view.Feed, state.TableID), "COMMIT")...)
}

func (w *Warehouse) unlog(table config.TableName) []string {
	statement := w.Driver.Swapping().Unlog
	if statement == "" {
		return nil
	}
	return []string{fmt.Sprintf(statement, catalog.Qualified(table))}
}

// inherited is what a shadow must know to read files as the live table did. It learns the rest from them.
func inherited(live catalog.Memory) catalog.Memory {
	return catalog.Memory{
		Dialect: live.Dialect, Wrappers: live.Wrappers, Fields: live.Fields, Spellings: live.Spellings, Flat: live.Flat, Routed: live.Routed,
		Order: catalog.Order{Reference: live.Order.Reference}, Zones: live.Zones, SourceTable: live.SourceTable,
	}
}

// imitate defines a table like a live one. Generated values are left NULL, so that no sequence moves.
func (w *Warehouse) imitate(d Described, name config.TableName, newTypes []catalog.Column) (statements []string, origins map[string]catalog.Origin) {
	table := catalog.Definition{Name: catalog.Qualified(name), DistKey: d.DistKey}
	if key := d.Key(); slices.Equal(key, d.PrimaryKey) {
		table.PrimaryKey = key
	} else if len(key) > 0 {
		table.Indexes = [][]string{key}
	}
	origins = map[string]catalog.Origin{}
	for _, live := range d.Columns {
		column, retyped := catalog.Find(newTypes, live.Name)
		if !retyped {
			column = live
		}
		column.Collation = live.Collation
		if column.Origin != catalog.Declared {
			origins[fingerprint(column)] = column.Origin
		}
		switch {
		case live.Computed != "":
			column.SQL += " GENERATED ALWAYS AS (" + live.Computed + ") STORED"
		case isGenerated(live):
		case live.Default != "":
			column.SQL += " DEFAULT " + live.Default
		case live.NotNull && !d.Intercepted && column.Origin != catalog.Untyped: // a trigger may fill it
			column.SQL += " NOT NULL"
		}
		table.Columns = append(table.Columns, column)
	}
	statements = w.Driver.Create(table)
	for _, constraint := range d.Constraints {
		if constraint.Kind == "check" {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s)", table.Name, catalog.Quote(constraint.Name), constraint.Condition))
		}
	}
	return statements, origins
}

// DropShadows drops the tables of the shadows with a prefix, but for those with a longer one, unless that is empty.
func (w *Warehouse) DropShadows(ctx context.Context, prefix, except string) error {
	c, err := w.takeCensus(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, table := range c.tables {
		if !strings.HasPrefix(table.name, prefix) || except != "" && strings.HasPrefix(table.name, except) {
			continue
		}
		name := config.TableName{Schema: catalog.Schema, Table: table.name}
		names = append(names, catalog.Qualified(name))
		if strings.HasSuffix(name.Table, "_ledger") { // a build that was killed may have left rows staged
			if err := w.Driver.RemoveStaged(ctx, catalog.Feed{Ledger: name}); err != nil {
				return err
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return w.Session.Do(ctx, "DROP TABLE IF EXISTS "+strings.Join(names, ", "))
}

// Holding runs work under a feed's lock, and rolls back what it hasn't committed. It starts work again if a
// table that it alters is in use. Redshift's snapshot begins only with work's first query on this connection.
func (w *Warehouse) Holding(ctx context.Context, view *View, work func() error) error {
	defer w.Session.Rollback(ctx)
	return w.patiently(ctx, func() error {
		if err := w.Session.Do(ctx, w.Driver.Begin(ctx, view.Feed)...); err != nil {
			return unlessMoved(err)
		}
		return work()
	})
}

func (w *Warehouse) isUnwritten(view *View) bool { return w.shadow != "" && view.Head == 0 }
