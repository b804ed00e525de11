package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/review"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// otherTables is an attempt's stage.Tables.
type otherTables struct {
	attempt *attempt
	opened  map[config.TableName]openTable
}

type openTable struct {
	found   *catalog.Table
	mapping *mapping.Mapping
}

func (o *otherTables) Open(ctx context.Context, table config.Table) (_ *catalog.Table, _ *mapping.Mapping, err error) {
	a := o.attempt
	t, known := o.opened[table.Name]
	if known {
		return t.found, t.mapping, nil
	}
	defer a.early.interrupt(ctx)()
	if t.found, err = a.loader.Warehouse.InspectTarget(ctx, a.view, table.Name.Table); err != nil {
		return nil, nil, err
	}
	if t.mapping, err = a.mapping(ctx, table); err != nil {
		return nil, nil, err
	}
	o.opened[table.Name] = t
	return t.found, t.mapping, nil
}

func (o *otherTables) IsTaken(ctx context.Context, table config.Table) (bool, error) {
	var names []string
	for _, member := range table.WithChildren() {
		names = append(names, member.Name.Table)
	}
	w := o.attempt.loader.Warehouse
	if history := table.Name.Table + catalog.HistorySuffix; table.History && len(history) <= w.Driver.Limits().NameBytes {
		names = append(names, history)
	}
	defer o.attempt.early.interrupt(ctx)()
	return w.IsTaken(ctx, o.attempt.view, names...)
}

func (o *otherTables) HasValues(ctx context.Context, table config.TableName, column string) (bool, error) {
	defer o.attempt.early.interrupt(ctx)()
	return o.attempt.loader.Warehouse.HasValues(ctx, table, column)
}

// giveUpOn says whether an error is that of a broken routed table, which the batch will now do without.
func (a *attempt) giveUpOn(err error) bool {
	table, reason, broken := a.loader.Warehouse.Broken(err)
	stager := a.staged.stager
	if !broken || a.table.Mode == config.Replace || stager.Broken[table.Table] != "" {
		return false
	}
	if len(stager.Broken) == 0 {
		stager.Broken, a.firstBreak = map[string]string{}, err
	}
	stager.Broken[table.Table] = fmt.Sprintf("%s can't take its records: %s", table, reason)
	return true
}

// checkSomeTableWorks fails a feed's first batch if it has only broken tables: the settings are the likelier fault.
func (a *attempt) checkSomeTableWorks() error {
	if a.view.Head == 0 && len(a.staged.batch.Targets) == 1 {
		return a.firstBreak
	}
	return nil
}

// reviewTargets is reviewSettings for the feed's routed and child tables.
func (a *attempt) reviewTargets(ctx context.Context, feed *review.Findings, evidence mapping.Evidence) error {
	for _, target := range a.staged.batch.Targets[1:] {
		routed := target.Parent == nil
		if routed {
			// What a path has matched is remembered for the whole feed, as one table's records may never have it.
			if err := feed.Paths(target.Table, a.view, evidence); err != nil {
				return err
			}
		}
		view := a.view.Only(target.Found)
		findings := review.Begin(view)
		err := findings.Hashes(ctx, a.loader.Warehouse, target.Table, view)
		if err != nil && routed {
			return &warehouse.TargetError{Table: target.Table.Name, Err: err}
		} else if err != nil {
			return err
		}
		target.Memory.Review = findings.Memory
		for _, alert := range target.Alerts {
			feed.Alerts = append(feed.Alerts, fmt.Sprintf("%s: %s", target.Found.Name, alert))
		}
		feed.Alerts, feed.Warnings = append(feed.Alerts, findings.Alerts...), append(feed.Warnings, findings.Warnings...)
		if a.view.HasLost(target.Found) {
			feed.Alerts = append(feed.Alerts, fmt.Sprintf("%s was missing, and has been made again without its earlier rows: "+
				"to load all the files afresh, drop the other tables that its files fill too", target.Found.Name))
		}
	}
	reportRouting(a.table, a.staged.batch.Files, feed)
	feed.Alerts, feed.Warnings = distinct(feed.Alerts), distinct(feed.Warnings)
	return nil
}

// reportRouting says which records didn't reach the table that they asked for.
func reportRouting(table config.Table, files []*stage.Result, findings *review.Findings) {
	if table.Route == nil {
		return
	}
	other, overflow := table.RoutedName(table.Route.Else), int64(0)
	for _, file := range files {
		if file.SetAside != "" {
			continue
		}
		overflow += file.Routing.Overflow
		for _, name := range file.Routing.Foreign {
			findings.Warnings = append(findings.Warnings, fmt.Sprintf(
				"the records for %[1]s went to %s, as this rule can't make a table of that name: to load them into one that exists, give %[1]s an entry under `tables`",
				config.TableName{Schema: table.Name.Schema, Table: name}, other))
		}
		for _, reason := range file.Routing.Reasons {
			findings.Alerts = append(findings.Alerts, reason+"; they were rejected, so mend it and run `penstock replay --rejects`")
		}
	}
	if overflow > 0 {
		findings.Warnings = append(findings.Warnings, fmt.Sprintf(
			"`route` has reached its `max` of %d tables, so the records with further values went to %s (%d in this batch)", table.Route.Max, other, overflow))
	}
}

func distinct(texts []string) (once []string) {
	for _, text := range texts {
		if !slices.Contains(once, text) {
			once = append(once, text)
		}
	}
	return once
}
