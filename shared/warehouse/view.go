package warehouse

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// View is a feed's targets, and the state of its ledger, at one moment.
type View struct {
	Feed catalog.Feed
	// Targets are the tables that a batch writes. The feed is named after the first.
	Targets []*catalog.Table
	State   State
	// Head is the number of the latest batch, or 0, and HeadBatch its id.
	Head      int64
	HeadBatch string
	// Afresh says that the table was dropped, and perhaps re-created empty, so the ledger no longer applies.
	Afresh bool

	// Routed names the tables that a routed feed has made, and that are still there.
	Routed []string

	// SeenRows says that Glance saw a row in the first target, and glances that it is to look.
	SeenRows bool
	glances  bool

	// described is false of a view that has only its names.
	described bool
	// stateID is that of the state's table, and is empty until the ledger is set up.
	stateID   string
	stateRows int
	// server and published are as in Keeping.
	server    string
	published bool
	// moves are what Settle has yet to do. Until then, Feed may name another table's ledger.
	moves []move
}

func (v *View) isSetUp() bool { return v.stateID != "" }

// Table is the feed's first target.
func (v *View) Table() *catalog.Table { return v.Targets[0] }

func (v *View) targetNames() (names []config.TableName) {
	for _, target := range v.Targets {
		names = append(names, target.Name)
	}
	return names
}

// Inspect reads the definitions of a feed's targets, and its state. It takes no lock.
func (w *Warehouse) Inspect(ctx context.Context, targets ...config.TableName) (*View, error) {
	return w.inspect(ctx, false, targets)
}

// Glance is Inspect, which also looks whether the table has rows. That takes no further statement.
func (w *Warehouse) Glance(ctx context.Context, table config.TableName) (*View, error) {
	return w.inspect(ctx, true, []config.TableName{table})
}

func (w *Warehouse) inspect(ctx context.Context, glances bool, targets []config.TableName) (*View, error) {
	if err := w.Reconnect(ctx); err != nil {
		return nil, err
	}
	view, err := w.Locate(ctx, targets...)
	if err != nil {
		return nil, err
	}
	view.glances = glances
	if err := w.describe(ctx, view); err != nil {
		return nil, err
	}
	if err := w.checkNotRenamed(ctx, view); err != nil {
		return nil, err
	}
	return w.follow(ctx, view)
}

// Locate gives a view that has only its names. It asks the warehouse only if a name lacks a schema.
func (w *Warehouse) Locate(ctx context.Context, targets ...config.TableName) (_ *View, err error) {
	targets = slices.Clone(targets)
	for i, name := range targets {
		if name.Schema != "" {
			continue
		}
		if name.Schema, err = w.Driver.SchemaOf(ctx, w.Session, name.Table); err != nil {
			return nil, err
		}
		if name.Schema != catalog.Schema { // the default search path begins there for a user of that name
			targets[i] = name
		}
	}
	return w.AssumeNew(ctx, targets...)
}

// AssumeNew is Inspect for a warehouse that is not to be asked, and is taken to have no tables.
func (w *Warehouse) AssumeNew(_ context.Context, targets ...config.TableName) (*View, error) {
	limits, names := w.Driver.Limits(), make([]config.TableName, len(targets))
	for i, name := range targets {
		name = w.shadowed(name)
		name.Schema = cmp.Or(name.Schema, catalog.PublicSchema)
		if limits.LowerNames {
			name.Schema, name.Table = lowerASCII(name.Schema), lowerASCII(name.Table)
		}
		if len(name.Table) > limits.NameBytes || len(name.Schema) > limits.NameBytes {
			return nil, Misconfigured("the name %s is longer than the %d bytes that the warehouse allows: shorten it", name, limits.NameBytes)
		}
		names[i] = name
	}
	return w.newView(names), nil
}

func lowerASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return unicode.ToLower(r)
		}
		return r
	}, name)
}

func (w *Warehouse) newView(targets []config.TableName) *View {
	view := &View{Feed: catalog.FeedOf(targets[0])}
	for _, name := range targets {
		view.Targets = append(view.Targets, catalog.NewTable(name, w.Driver.Limits().NameBytes))
	}
	return view
}

// describe fills in a view that has only its names.
func (w *Warehouse) describe(ctx context.Context, view *View) (err error) {
	if view.stateID, err = w.Driver.Describe(ctx, w.Session, view.Feed, view.Targets); err != nil {
		return err
	}
	if view.isSetUp() {
		if err := w.readState(ctx, view); err != nil {
			return err
		}
	}
	if view.Afresh, err = w.isRecreated(ctx, view); err != nil {
		return err
	}
	if err := w.describeRouted(ctx, view); err != nil {
		return err
	}
	if view.Afresh {
		// The history stays, and files that are loaded again must get the orders that they have there.
		kept := catalog.Memory{Routed: view.State.Memory.Routed, Order: catalog.Order{Reference: view.State.Memory.Order.Reference}}
		view.State.TargetState, view.State.Others = TargetState{TableID: view.State.TableID, Memory: kept}, nil
	}
	for number, table := range view.Targets {
		w.recall(table, view.TargetState(number))
		table.Unwritten = w.isUnwritten(view)
	}
	view.described = true
	return nil
}

// recall adds to a table's description what the catalog doesn't have.
func (w *Warehouse) recall(table *catalog.Table, state TargetState) {
	table.Memory, table.NarrowText = state.Memory, !w.takesAnyText()
	for i, column := range table.Columns {
		table.Columns[i].Origin = state.Origins[fingerprint(column)]
	}
	w.applyPins(table)
}
