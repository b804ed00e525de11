package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Columns that exist only inside a statement.
const (
	placeColumn = catalog.OwnPrefix + "place"
	countColumn = catalog.OwnPrefix + "count"
	laterColumn = catalog.OwnPrefix + "later"
)

// Running is the frame of a window that ends at the current row.
const Running = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"

// CreateWinners gives the statements that make the table Winners.
func (p *Plan) CreateWinners() []string {
	return p.Dialect.Create(p.Temporary(p.Winners(), p.winnersMarks()...))
}

// winnersMarks are the columns that a winner has, and a staged row hasn't.
func (p *Plan) winnersMarks() []catalog.Column {
	marks := p.oldestVersion()
	if p.Table.RowNumber != "" {
		marks = append(marks, p.Dialect.Column(FirstColumn, coltype.Type{Kind: coltype.Int64}, false))
	}
	return marks
}

// oldestVersion holds the version of the oldest patch in a winner, where another writer might overtake it.
func (p *Plan) oldestVersion() (columns []catalog.Column) {
	if !p.SeesOthers || p.Groups == 0 || p.Table.Mode == config.Insert {
		return nil
	}
	for i, name := range p.Table.Version {
		column := p.Column(name).Bare()
		column.Name = fmt.Sprintf("%soldest_%d", catalog.OwnPrefix, i+1)
		columns = append(columns, column)
	}
	return columns
}

// pickWinners fills Winners. Once the batch is applied, insert mode can't tell its winners by looking for their rows.
func (p *Plan) pickWinners(applied bool) string {
	names := append(p.Sent(), catalog.Names(p.winnersMarks())...)
	query := p.winners(p.Staging() + " _s" + Where(p.effective(applied)...))
	if p.Groups > 0 && p.Notes {
		query = p.winnersOfPatches(applied)
	}
	return fmt.Sprintf("INSERT INTO %s (%s)\n%s", p.Winners(), catalog.List("", names), query)
}

// winnersOfPatches combines only the records that share their key. Most don't, and combining is slow.
func (p *Plan) winnersOfPatches(applied bool) string {
	shares := p.sharesKey()
	alone := p.Sent()
	if len(p.oldestVersion()) > 0 {
		alone = append(alone, p.Table.Version...)
	}
	if p.Table.RowNumber != "" {
		alone = append(alone, SeqColumn)
	}
	from := func(condition string) string {
		return p.Staging() + " _s" + Where(append(p.effective(applied), condition)...)
	}
	return fmt.Sprintf("SELECT %s\nFROM %s\nUNION ALL\n%s", catalog.List("_s", alone), from("NOT "+shares), p.winners(from(shares)))
}

// WinnersOf is a source made of some staged records, none of which is stale.
func (p *Plan) WinnersOf(from string) Source {
	return Source{From: nest(p.winners(from + " _s")), Arrival: FirstColumn, Combined: true}
}

// winners reduces each key's records to what applying them one at a time comes to: the last delete,
// and one record that has the latest value of each column. In insert mode it is the first record.
func (p *Plan) winners(records string) string {
	partition := p.Table.Key
	if p.Deletes {
		partition = append(slices.Clone(partition), DeleteColumn)
	}
	window := "PARTITION BY " + catalog.List("_s", partition)
	added := fmt.Sprintf("ROW_NUMBER() OVER (%s ORDER BY %s) AS %s", window, p.Rising("_s"), placeColumn)
	winning := placeColumn + " = 1"
	if p.Table.Mode != config.Insert {
		added += fmt.Sprintf(",\n  COUNT(*) OVER (%s) AS %s", window, countColumn)
		winning = placeColumn + " = " + countColumn
	}
	for i, column := range p.oldestVersion() {
		added += fmt.Sprintf(",\n  FIRST_VALUE(%s) OVER (%s ORDER BY %s) AS %s", catalog.Of("_s", p.Table.Version[i]), window, p.Rising("_s"), column.Name)
	}
	if p.Table.RowNumber != "" {
		added += fmt.Sprintf(",\n  MIN(%s) OVER (%s) AS %s", catalog.Of("_s", SeqColumn), window, FirstColumn)
	}
	names := append(p.Sent(), catalog.Names(p.winnersMarks())...)
	from := nest(fmt.Sprintf("SELECT _s.*, %s\nFROM %s", added, p.uncancelled(records)))
	if p.Groups > 0 && p.Table.Mode != config.Insert {
		from = p.combinePatches(from, partition, names)
	}
	return fmt.Sprintf("SELECT %s\nFROM %s _s%s", catalog.List("", names), from, Where(winning))
}

// effective gives the conditions that a staged record is one to pick from. A whole
// record that is stale may stay, as the writes pass over it; a stale patch must not be combined.
func (p *Plan) effective(applied bool) []string {
	switch {
	case p.IsSnapshot(): // whose unchanged records stay, for the user's statements to see
	case p.Table.Mode == config.Insert:
		if p.SharesStaged() && !applied {
			return []string{p.noRow()}
		}
	case p.Notes && !applied && p.Table.SoftDelete == "":
		return []string{p.notLate()}
	case p.Groups > 0 || p.SharesStaged():
		return []string{p.noNewerRow(), p.noNewerDelete()}
	}
	return nil
}

// uncancelled leaves, of the records that follow FROM, those that no later one cancels.
func (p *Plan) uncancelled(from string) string {
	if !p.Deletes {
		return from
	}
	// A delete cancels all before it. A soft one cancels nothing, and is cancelled by all after it.
	isDelete := catalog.Of("_s", DeleteColumn)
	cancels, survives := "CASE WHEN "+isDelete+" THEN 1 ELSE 0 END", laterColumn+" IS NULL OR "+laterColumn+" = 0"
	if p.Table.SoftDelete != "" {
		cancels, survives = "1", laterColumn+" IS NULL OR NOT "+isDelete
	}
	falling := strings.Join(suffixed("_s", append(slices.Clone(p.Table.Version), SeqColumn), " DESC"), ", ")
	return nest(fmt.Sprintf("SELECT _s.*, SUM(%s) OVER (PARTITION BY %s ORDER BY %s\n  ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS %s\nFROM %s",
		cancels, catalog.List("_s", p.Table.Key), falling, laterColumn, from)) + " _s" + Where(survives)
}

// combinePatches gives each record the values that it lacks from the records before it.
func (p *Plan) combinePatches(from string, partition, names []string) string {
	fill := Fill{From: from, Partition: catalog.List("", partition), Place: placeColumn}
	for group := range p.Groups {
		fill.Has = append(fill.Has, p.Has("", group))
	}
	filled := p.carry(fill, p.carriedGroup)
	selected := []string{placeColumn, countColumn}
	for i, name := range names {
		value := catalog.Quote(name)
		if i < len(p.Carried) && p.Carried[i].Group != Everywhere {
			value = filled.Value(p.Carried[i].Column, p.Carried[i].Group) + " AS " + value
		} else if name == HasColumn {
			value = mask(filled, p.Groups) + " AS " + value
		}
		selected = append(selected, value)
	}
	return nest(fmt.Sprintf("SELECT %s\nFROM %s _s", strings.Join(selected, ",\n  "), filled.From))
}

// mask spells which groups a filled row has, as HasColumn does.
func mask(filled Filled, groups int) string {
	digits := make([]string, groups)
	for group := range digits {
		digits[group] = "CASE WHEN " + filled.Has(group) + " THEN '1' ELSE '0' END"
	}
	return strings.Join(digits, " || ")
}

func suffixed(alias string, columns []string, suffix string) []string {
	terms := make([]string, len(columns))
	for i, column := range columns {
		terms[i] = catalog.Of(alias, column) + suffix
	}
	return terms
}
