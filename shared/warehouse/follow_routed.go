package warehouse

import (
	"context"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// checkNotRenamed stops a new routed feed that is an old one under another name. A ledger follows only a feed's first
// table, which a routed feed lacks, so this one would load every file again.
func (w *Warehouse) checkNotRenamed(ctx context.Context, view *View) error {
	if view.Head > 0 || !strings.Contains(view.Feed.Name.Table, config.RoutePlaceholder) {
		return nil
	}
	c, err := w.takeCensus(ctx)
	if err != nil {
		return err
	}
	for _, table := range c.tables {
		feed, isState := catalog.FeedWithState(table.name)
		if !isState || table.comment != label("") || c.idOf(feed.Ledger) == "" {
			continue
		}
		old := &View{Feed: feed, stateID: table.id}
		if err := w.readState(ctx, old); err != nil {
			return err
		}
		if was, now, err := w.renamedInto(ctx, old, view.Feed.Name); err != nil {
			return err
		} else if was != "" {
			return Misconfigured("%s was loaded as %s, and the ledger of a rule with `route` can't follow a rename: "+
				"give its tables and its entry their old names, or drop the tables to load all the files afresh", now, was)
		}
	}
	return nil
}

// renamedInto finds a table of an old feed that now fits a rule's name. It finds none if any still has its old name.
func (w *Warehouse) renamedInto(ctx context.Context, old *View, rule config.TableName) (was string, now config.TableName, _ error) {
	names, ids := map[string]string{}, []string{}
	for name, state := range old.State.Others {
		if state.TableID != "" {
			names[state.TableID], ids = name, append(ids, w.Driver.Literal(state.TableID))
		}
	}
	if len(ids) == 0 || old.State.Home != old.home() {
		return "", now, nil
	}
	tables, err := w.tablesWhere(ctx, "CAST(c.oid AS bigint) IN ("+strings.Join(ids, ", ")+")")
	prefix, suffix, _ := strings.Cut(rule.Table, config.RoutePlaceholder)
	for _, table := range tables {
		switch name := table.Name; {
		case name.String() == names[table.ID]:
			return "", now, nil
		case name.Schema == rule.Schema && strings.HasPrefix(name.Table, prefix) && strings.HasSuffix(name.Table, suffix):
			was, now = names[table.ID], name
		}
	}
	return was, now, err
}
