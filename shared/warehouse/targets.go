package warehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// A feed's other targets are its routed and child tables, in the schema of its first. The first target of a
// routed feed has {route} in its name. It never exists, and holds what is remembered of the whole feed.

// TargetError is a failure in one routed table, or in one of its children.
type TargetError struct {
	// Table is as the config spells it.
	Table config.TableName
	Err   error
}

func (e *TargetError) Error() string { return e.Err.Error() }
func (e *TargetError) Unwrap() error { return e.Err }

// Broken gives the routed table whose own fault an error is, if any, and says what is wrong without quoting a value.
func (w *Warehouse) Broken(err error) (table config.TableName, reason string, _ bool) {
	failure, ok := errors.AsType[*TargetError](err)
	if !ok || errors.Is(err, ErrRefused) || errors.Is(err, merge.ErrElsewhere) || errors.Is(err, merge.ErrNotUploaded) {
		return table, "", false
	}
	code := session.Code(err)
	if audit, ok := errors.AsType[*AuditError](err); ok { // one that can run, and fails, is meant to stop the batch
		reason = fmt.Sprintf("`after` statement %d can't run on it: %v", audit.Statement, audit.Err)
		return failure.Table, reason, !audit.Committed && strings.HasPrefix(code, "42")
	}
	const notPermitted, nameInUse = "42501", "42P07" // as by the index of a table that the batch has just made
	// Redshift has XX000 for a COPY that can't reach S3, which would fail every table alike.
	own := errors.As(err, new(*ConfigError)) || code == notPermitted || code == nameInUse || !w.Circumstantial(err) && code != "XX000"
	return failure.Table, config.Redact(Explain(failure.Err).Error()), own
}

// beside gives the exact names of some of a view's other targets.
func (w *Warehouse) beside(ctx context.Context, view *View, tables ...string) ([]config.TableName, error) {
	names := []config.TableName{view.Table().Name}
	for _, table := range tables {
		names = append(names, config.TableName{Schema: names[0].Schema, Table: table})
	}
	named, err := w.AssumeNew(ctx, names...)
	if err != nil {
		return nil, err
	}
	return named.targetNames()[1:], nil
}

// InspectTarget describes another target of a view's feed.
func (w *Warehouse) InspectTarget(ctx context.Context, view *View, table string) (*catalog.Table, error) {
	names, err := w.beside(ctx, view, table)
	if err != nil {
		return nil, err
	}
	found := catalog.NewTable(names[0], w.Driver.Limits().NameBytes)
	if !view.described {
		return found, nil
	}
	if _, err := w.Driver.Describe(ctx, w.Session, view.Feed, []*catalog.Table{found}); err != nil {
		return nil, err
	}
	w.recall(found, view.stateOf(found))
	found.Unwritten = w.isUnwritten(view)
	return found, nil
}

// stateOf is what is remembered of one of the feed's other targets. Nothing is, once it has been dropped.
func (v *View) stateOf(table *catalog.Table) TargetState {
	if !table.Exists() {
		return TargetState{}
	}
	return v.State.Others[table.Name.String()]
}

// HasLost says whether one of the feed's other targets has been dropped since a batch wrote to it.
func (v *View) HasLost(table *catalog.Table) bool {
	return !table.Exists() && v.State.Others[table.Name.String()].TableID != ""
}

// Only is the view of one of the feed's other targets, as if it were a feed's first.
func (v *View) Only(table *catalog.Table) *View {
	return &View{Feed: v.Feed, Targets: []*catalog.Table{table}}
}

// withTargets gives the view with the tables that some jobs were staged for.
func (v *View) withTargets(jobs []*merge.Job) *View {
	view := *v
	view.Targets = slices.Clone(v.Targets[:1])
	for _, job := range jobs[1:] {
		view.Targets = append(view.Targets, job.Found)
	}
	return &view
}

// occupant is a table, or anything else in the way of one.
type occupant struct {
	name    config.TableName
	id      string
	isTable bool
}

// occupants finds what has some names in the schema of a view's feed. A name that is free has no id.
func (w *Warehouse) occupants(ctx context.Context, view *View, tables []string) ([]occupant, error) {
	names, err := w.beside(ctx, view, tables...)
	if err != nil {
		return nil, err
	}
	all, literals := make([]occupant, len(names)), make([]string, len(names))
	for i, name := range names {
		all[i].name, literals[i] = name, w.Driver.Literal(name.Table)
	}
	rows, err := w.Session.Query(ctx, fmt.Sprintf("SELECT relname, c.oid, relkind FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace\n"+
		"WHERE nspname = %s AND relname IN (%s)", w.Driver.Literal(names[0].Schema), strings.Join(literals, ", ")))
	for _, row := range rows {
		if at := slices.IndexFunc(names, func(name config.TableName) bool { return name.Table == row[0] }); at >= 0 {
			all[at].id, all[at].isTable = row[1], row[2] == "r" || row[2] == "p"
		}
	}
	return all, err
}

// IsTaken says whether any of some names is in use in the schema of a view's feed, or can't be spelt in the database's encoding.
func (w *Warehouse) IsTaken(ctx context.Context, view *View, tables ...string) (bool, error) {
	if !view.described {
		return false, nil
	}
	all, err := w.occupants(ctx, view, tables)
	if session.Code(err) == untranslatable {
		return true, nil
	}
	return slices.ContainsFunc(all, func(o occupant) bool { return o.id != "" }), err
}

// describeRouted finds which of the tables that a feed has made are there. It starts afresh once all have
// been dropped, as a single table does.
func (w *Warehouse) describeRouted(ctx context.Context, view *View) error {
	made := view.State.Memory.Routed
	if len(made) == 0 {
		return nil
	}
	all, err := w.occupants(ctx, view, made)
	if err != nil {
		return err
	}
	var recreated []config.TableName
	view.Afresh = len(view.State.Others) > 0
	for i, o := range all {
		if o.id == "" {
			continue
		}
		view.Routed, recreated = append(view.Routed, made[i]), append(recreated, o.name)
		view.Afresh = view.Afresh && o.isTable && o.id != view.State.Others[o.name.String()].TableID
	}
	for i := 0; view.Afresh && i < len(recreated); i++ {
		hasRows, err := w.HasValues(ctx, recreated[i], "")
		if err != nil {
			return err
		}
		view.Afresh = !hasRows
	}
	return nil
}

// Member is one of a feed's tables, with its settings.
type Member struct {
	Settings config.Table
	// Name is exact, and has its schema.
	Name    config.TableName
	IsChild bool
}

// Members lists the tables that a feed writes: its own or else those that it has routed to, each followed by its children.
func (w *Warehouse) Members(ctx context.Context, table config.Table) (members []Member, _ error) {
	look := w.Locate
	if table.Route != nil {
		look = w.Inspect
	}
	view, err := look(ctx, table.Name)
	if err != nil {
		return nil, err
	}
	parents := []config.Table{table}
	if table.Route != nil {
		parents = table.RoutedTables(view.Routed)
	}
	for _, parent := range parents {
		for i, settings := range parent.WithChildren() {
			names, err := w.beside(ctx, view, settings.Name.Table)
			if err != nil {
				return nil, err
			}
			members = append(members, Member{Settings: settings, Name: names[0], IsChild: i > 0})
		}
	}
	return members, nil
}
