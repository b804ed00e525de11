package load

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// purge removes erased people from all that a feed keeps. Unless it is a dry run, it holds the feed's lock.
type purge struct {
	loader   *Loader
	table    config.Table
	view     *warehouse.View
	families []family
	dryRun   bool
	progress func(place string)
	report   Erased
	// digests has, by hashed column, those of the value in all the spellings that are tried, in order.
	digests map[string][]shortDigest
}

// family is the feed's table, or one that it routes to, with its children.
type family struct {
	settings config.Table
	found    *catalog.Table
	children []*catalog.Table
	// renamed maps old names of columns to new ones. The tables beside it have the old ones until its next batch.
	renamed map[string]string
}

func (l *Loader) newPurge(ctx context.Context, table config.Table, view *warehouse.View, progress func(string)) (_ *purge, err error) {
	p := &purge{loader: l, table: table, view: view, progress: progress, report: Erased{Table: table.Name.String(), Removed: []RemovedRows{}}}
	p.digests = map[string][]shortDigest{}
	parents := []config.Table{table}
	if table.Route != nil {
		// One that was dropped may have left a history.
		parents = table.RoutedTables(view.State.Memory.Routed)
	}
	for _, settings := range parents {
		f := family{settings: settings, found: view.Table()}
		if table.Route != nil {
			if f.found, err = l.Warehouse.InspectTarget(ctx, view, settings.Name.Table); err != nil {
				return nil, err
			}
		}
		names := slices.Collect(maps.Values(f.found.Memory.Children)) // which the config may no longer have
		for _, child := range settings.Children {
			names = append(names, settings.Child(child).Name.Table)
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			child, err := l.Warehouse.InspectTarget(ctx, view, name)
			if err != nil {
				return nil, err
			}
			f.children = append(f.children, child)
		}
		f.renamed = view.RenamedColumns(f.found, catalog.Names(f.key()), settings)
		p.families = append(p.families, f)
	}
	return p, nil
}

// hasHistory goes by the table's shape, as `history` may have been switched off since.
func (f family) hasHistory() bool {
	_, from := catalog.Find(f.found.History.Columns, catalog.ValidFrom)
	_, to := catalog.Find(f.found.History.Columns, catalog.ValidTo)
	return from && to
}

// wide are the tables that have all the columns.
func (f family) wide() []catalog.Relation {
	if f.hasHistory() {
		return []catalog.Relation{f.found.Relation, f.found.History}
	}
	return []catalog.Relation{f.found.Relation}
}

// own are the tables in which Penstock remembers keys. A child's has its parent's.
func (f family) own() []*catalog.Relation {
	own := f.found.Own()
	for _, child := range f.children {
		own = append(own, child.Own()...)
	}
	return own
}

// key is empty unless records find their rows by it. A number that the table gives out by itself may, after a
// restore or a rebuild, be another person's.
func (f family) key() (key []catalog.Column) {
	names := f.settings.Key
	if len(names) == 0 {
		names = f.found.PrimaryKey
	}
	_, ordered := catalog.Find(f.found.Columns, catalog.OrderColumn)
	supplied := len(f.settings.Key)+len(f.settings.Version)+len(f.children) > 0 || ordered || f.hasHistory() || f.found.Deleted.Exists()
	for _, name := range names {
		column, ok := catalog.Named(slices.Concat(f.found.Columns, f.found.History.Columns), name)
		generated := column.Identity != catalog.NoIdentity || column.Default != "" || column.Computed != "" || column.Name == f.settings.RowNumber
		if !ok || f.settings.Mode == config.Append || generated && !supplied {
			return nil
		}
		key = append(key, column)
	}
	return key
}

// removeRows deletes the rows of a person and of any others, and all else that has their keys. It gives
// the person with those keys added.
func (p *purge) removeRows(ctx context.Context, person erasure.Erasure, others ...erasure.Erasure) (_ erasure.Erasure, err error) {
	for _, f := range p.families {
		tests := func() erasure.Filter {
			return slices.DeleteFunc(append(erasure.List{person}, others...).Filter(), func(t *erasure.Test) bool { return !t.Covers(f.settings.Name.Table) })
		}
		key, mark := f.key(), erasure.Mark{Key: true}
		if p.table.Route != nil {
			mark.Table = f.settings.Name.Table
		}
		for _, column := range key {
			mark.Columns = append(mark.Columns, erasure.ColumnOf(column.Name, column.Type))
		}
		if len(key) > 0 && len(tests()) > 0 {
			if err := f.checkKeyed(p.loader.Warehouse.Driver.Limits()); err != nil {
				return person, err
			}
			keys, err := p.findKeys(ctx, f, slices.DeleteFunc(tests(), func(t *erasure.Test) bool { return slices.Equal(t.Columns, mark.Columns) }), catalog.Names(key))
			if err != nil {
				return person, err
			}
			person = person.Add(mark, keys...)
			p.report.Keys += len(keys)
		}
		for _, search := range f.searches(tests(), p.loader.Warehouse.Driver.Limits()) {
			if err := p.remove(ctx, search); err != nil {
				return person, err
			}
		}
	}
	return person, nil
}

func (p *purge) findKeys(ctx context.Context, f family, tests erasure.Filter, key []string) (keys [][]string, _ error) {
	for _, search := range f.ownSearches(tests) { // Penstock's own tables too, as a part of the key may find their rows
		p.progress(search.Relation.Name.String())
		search.Show = key
		found, err := p.loader.Warehouse.Find(ctx, search)
		if err != nil {
			return nil, err
		}
		keys = append(keys, found.Shown...)
	}
	slices.SortFunc(keys, slices.Compare)
	return slices.CompactFunc(keys, slices.Equal), nil
}

// searches has the children first, for the sake of a foreign key, and the history last, for that of a trigger.
func (f family) searches(tests erasure.Filter, limits coltype.Limits) (all []warehouse.Search) {
	links := map[string]string{}
	for _, column := range f.key() {
		links[column.Name] = stage.LinkName(column.Name, limits)
	}
	for _, child := range f.children {
		all = append(all, warehouse.Search{Relation: child.Relation, Tests: tests, Aliases: links})
	}
	return append(all, f.ownSearches(tests)...)
}

// ownSearches are of the tables that have the columns under the table's own names, or those from before a rename.
func (f family) ownSearches(tests erasure.Filter) (all []warehouse.Search) {
	var relations []catalog.Relation
	for _, own := range f.own() {
		relations = append(relations, *own)
	}
	for _, relation := range append(relations, f.wide()...) {
		search := warehouse.Search{Relation: relation, Tests: tests}
		if len(f.renamed) > 0 && relation.Name != f.found.Name {
			search.Aliases = map[string]string{}
			for _, name := range catalog.Names(relation.Columns) {
				search.Aliases[name] = name
			}
			for old, now := range f.renamed {
				if _, has := catalog.Find(relation.Columns, old); has {
					search.Aliases[now] = old
				}
			}
		}
		all = append(all, search)
	}
	return all
}

// checkKeyed fails if a child or the history can't be searched by the key, so that the person would stay there.
func (f family) checkKeyed(limits coltype.Limits) error {
	for _, search := range f.searches(nil, limits) {
		for _, column := range f.key() {
			if table := search.Relation; table.Exists() && !f.isOwn(table) && !search.Has(column.Name) {
				return warehouse.Misconfigured("%s has no column %s, so the person's rows there can't be told, and nothing was erased: "+
					"if the key was renamed, rename it there too", table.Name, cmp.Or(search.Aliases[column.Name], column.Name))
			}
		}
	}
	return nil
}

func (f family) isOwn(table catalog.Relation) bool {
	return slices.ContainsFunc(f.own(), func(own *catalog.Relation) bool { return own.Name == table.Name })
}

func (p *purge) remove(ctx context.Context, search warehouse.Search) error {
	p.progress(search.Relation.Name.String())
	found, err := p.loader.Warehouse.Find(ctx, search)
	if err != nil || found.Rows == 0 {
		return err
	}
	p.report.Removed = append(p.report.Removed, RemovedRows{Table: search.Relation.Name.String(), Rows: found.Rows})
	if p.dryRun {
		return nil
	}
	return p.loader.Warehouse.Remove(ctx, found)
}

// commit stores the feed's list, and takes some of those on it out of the state store. The store's copy is
// written first and the ledger's last, so that whoever next loads the table finishes what was cut short.
func (p *purge) commit(ctx context.Context, list, toScrub erasure.List) error {
	l := p.loader
	if !p.dryRun {
		if err := l.Journal.KeepErasures(ctx, p.table.Name.String(), p.view.Feed.Name.String(), list); err != nil {
			return err
		}
	}
	if len(toScrub) > 0 {
		if err := p.scrub(ctx, toScrub.Filter()); err != nil {
			return err
		}
	}
	if p.dryRun {
		return nil
	}
	if err := p.dropShadows(ctx); err != nil {
		return err
	}
	if err := l.Warehouse.Driver.RemoveStaged(ctx, p.view.Feed); err != nil {
		return err
	}
	if err := l.Warehouse.CommitErasure(ctx, p.view, list); err != nil {
		return err
	}
	// A worker may have stored its share during the first removal. One that ends later finds its task gone.
	return l.Warehouse.Driver.RemoveStaged(ctx, p.view.Feed)
}

func (p *purge) scrub(ctx context.Context, erased erasure.Filter) error {
	p.progress("rejects and batch records")
	whose, err := p.recogniser(ctx, erased)
	if err != nil {
		return err
	}
	names, err := p.journalNames(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		counts, err := p.loader.Journal.Scrub(ctx, journal.Scrub{Table: name, Erased: erased, Whose: whose, DryRun: p.dryRun})
		if err != nil {
			return err
		}
		p.report.Add(counts)
	}
	return nil
}

func (p *purge) recogniser(ctx context.Context, erased erasure.Filter) (func(journal.Reject) journal.Owner, error) {
	stager, err := p.stagerFor(ctx, family{settings: p.table, found: p.view.Table()})
	if err != nil {
		return nil, err
	}
	stager.Erased = erased
	return stager.Recogniser(ctx, keptRecord)
}

// journalNames gives the table's name, and any that it had before or is also spelt by.
func (p *purge) journalNames(ctx context.Context) ([]string, error) {
	j, names := p.loader.Journal, []string{p.table.Name.String()}
	all, err := j.Tables(ctx)
	if err != nil || p.view.State.Ledger == "" {
		return names, err
	}
	for _, name := range all {
		summary, err := j.Summary(ctx, name)
		if err != nil {
			return nil, err
		}
		if _, had := summary.Heads[p.view.State.Ledger]; had && name != names[0] {
			names = append(names, name)
		}
	}
	return names, nil
}
