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

// batch describes the rows of a round that needs no other.
func (r *round) batch() (*Batch, error) {
	batch := &Batch{Files: r.results, WrittenEarly: r.early() != nil || r.headStart != nil || r.waves().complete(), HeadStart: r.headStart}
	if !r.hasRecords() {
		// A key that no file has is likely a misspelt setting. Set aside, the files load once it is put right.
		for i, result := range r.results {
			result.SetAside = cmp.Or(result.SetAside, r.first.unkeyed[i])
		}
	}
	passes, err := r.addTargets(batch, PlaceFiles(r.results))
	if err != nil {
		return nil, err
	}
	memory := &batch.Targets[0].Memory
	if r.hasRecords() {
		memory.Dialect = r.first.learntDialect()
	}
	for _, p := range passes {
		if p.survey.Records > 0 {
			p.reportOdd()
		}
		if p != r.first && p.array == nil && r.hasRecords() && !slices.Contains(memory.Routed, p.routed.Table) {
			memory.Routed = append(slices.Clip(memory.Routed), p.routed.Table)
		}
	}
	return batch, nil
}

// addTargets describes the rows so far, and gives each target's pass.
func (r *round) addTargets(batch *Batch, retried []int) (passes []*pass, _ error) {
	routed := slices.DeleteFunc(slices.Clone(r.passes[1:]), func(p *pass) bool { return !p.isRoutedTarget() })
	slices.SortFunc(routed, func(x, y *pass) int { return cmp.Compare(x.name(), y.name()) })
	for _, p := range append([]*pass{r.first}, routed...) {
		target, err := p.target(retried)
		if err != nil {
			return nil, blame(p.routed, err)
		}
		batch.Targets = append(batch.Targets, target)
		children, err := p.addChildTargets(batch, target)
		if err != nil {
			return nil, blame(p.routed, err)
		}
		passes = append(append(passes, p), children...)
	}
	return passes, nil
}

// PlaceFiles gives each file its place by arrival, and lists the places of those that have been overtaken.
func PlaceFiles(results []*Result) (retried []int) {
	byArrival := slices.Clone(results)
	slices.SortStableFunc(byArrival, func(x, y *Result) int { return cmp.Compare(x.File.Rank.UnixMicro(), y.File.Rank.UnixMicro()) })
	for place, result := range byArrival {
		result.Place = place
		if result.File.Overtaken {
			retried = append(retried, place)
		}
	}
	return retried
}

// target describes one table's rows.
func (p *pass) target(retried []int) (*Target, error) {
	l := p.reader.layout
	target := &Target{Layout: merge.Layout{Table: l.table, Found: l.found, Deletes: p.deletes, Memory: l.found.Memory}, Decisions: l.decided}
	if p.survey.Records == 0 {
		return target, nil
	}
	target.Memory, target.Retried = p.survey.Spellings.remember(target.Memory), retried
	p.describeShape(target)
	target.Memory.Flat = l.rememberFlat()
	p.describeStream(target)
	if err := p.describeSourceTable(target); err != nil {
		return nil, err
	}
	if err := p.compareSources(target); err != nil {
		return nil, err
	}
	p.describeSnapshot(target)
	target.Memory.Fields = l.names.toRemember(target.Columns)
	return target, l.resolveStorageKeys(&target.Table)
}

// describeShape settles all that the spelling of a row depends on.
func (p *pass) describeShape(target *Target) {
	p.describeRows(target)
	p.describeRescued(target)
	p.describeObjects(target)
}

// describeRows says which columns the rows carry. Columns that the same rows lack form a group.
func (p *pass) describeRows(target *Target) {
	l := p.reader.layout
	target.Runs, target.CarriedPlaces = p.runs, make([]int, len(l.columns))
	var groups []uint64
	for i, c := range l.columns {
		target.Columns = append(target.Columns, c.Column)
		tally := p.tallies[i]
		carried := merge.Carried{Column: c.Column, Group: merge.Everywhere}
		switch {
		case l.carriesEverywhere(c, tally.presence != 0):
		case tally.presence == 0:
			continue
		case tally.presence != p.everyRow:
			if !slices.Contains(groups, tally.presence) {
				groups = append(groups, tally.presence)
			}
			carried.Group = slices.Index(groups, tally.presence)
		}
		if c.Sequence != "" && tally.highest != nil {
			carried.Highest = coltype.IntegerOf(tally.highest)
		}
		target.CarriedPlaces[i], target.Carried = len(target.Carried), append(target.Carried, carried)
	}
	target.Groups = len(groups)
	if len(l.key) > 0 {
		first := p.tallies[l.key[0].index]
		target.LowestKey, target.HighestKey = first.lowest, first.highest
	}
}

// carriesEverywhere says whether every row has a value for a column, be it a NULL in place of an absent one.
func (l *layout) carriesEverywhere(c *column, someRowHasIt bool) bool {
	appendsNull := someRowHasIt && l.table.Mode == config.Append && !l.isChild && c.Default == "" && c.Identity == catalog.NoIdentity
	return c == l.order || c == l.rescued || c.role != "" || c.nulled || appendsNull || l.clearsAbsent(c, someRowHasIt)
}

// resolveStorageKeys names the distribution and sort keys' columns exactly, for a table yet to be made.
func (l *layout) resolveStorageKeys(table *config.Table) (err error) {
	if l.found.Exists() && (!table.History || l.found.History.Exists()) {
		return nil
	}
	exactly := func(setting, name string) string {
		c, _ := l.names.match(name)
		if c == nil {
			err = warehouse.Misconfigured("%s names %s, which is no column of %s and no field of its files: correct it, or declare it in `columns`", setting, name, l.found.Name)
			return ""
		}
		return c.Name
	}
	table.SortKey = slices.Clone(table.SortKey)
	for i, name := range table.SortKey {
		table.SortKey[i] = exactly("sortkey", name)
	}
	if table.DistKey != "" {
		table.DistKey = exactly("distkey", table.DistKey)
	}
	return err
}
