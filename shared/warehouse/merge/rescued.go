package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Each member of _rescued stands for the value of one column, so it must come from the record that
// gives that column its value. With patches, those are several records, and the object is put together anew.

// JSONDialect takes JSON objects apart, and puts them together.
type JSONDialect interface {
	// Member is the JSON text of a member of a column's object, or NULL.
	Member(alias, column, name string) string
	ParseJSON(text string) string
}

// GroupRescued gives _rescued a group, as if some records lacked it, where some lack a column that it may speak of.
func (l *Layout) GroupRescued() {
	mayBeLacked := func(name string) bool { return l.carriedGroup(name) != Everywhere }
	if l.Keyed() && l.Table.Mode != config.Insert && slices.ContainsFunc(l.Memory.Rescued, mayBeLacked) {
		l.Carried[l.CarriedAt(catalog.RescuedColumn)].Group = l.Groups
		l.Groups++
	}
}

// isRescued says whether a column is _rescued, and Penstock's to fill.
func (l *Layout) isRescued(name string) bool {
	return name == catalog.RescuedColumn && (l.Table.Mismatch == config.RescueMismatch || l.hasRescued())
}

// hasRescued says whether any row or record may have a rescued value.
func (l *Layout) hasRescued() bool { return len(l.Memory.Rescued) > 0 }

func (p *Plan) rescuedValue(alias, name string) string {
	return p.Dialect.Member(alias, catalog.RescuedColumn, name)
}

// rescuedObject is NULL if it would be empty. member gives the JSON text for one of Memory.Rescued.
func (p *Plan) rescuedObject(member func(name string) string) string {
	parts := make([]string, len(p.Memory.Rescued))
	for i, name := range p.Memory.Rescued {
		label := "," + string(nested.AppendString(nil, []byte(name))) + ":"
		parts[i] = fmt.Sprintf("COALESCE(%s || %s, '')", p.Dialect.Literal(label), member(name))
	}
	return p.Dialect.ParseJSON(fmt.Sprintf("'{' || SUBSTRING(NULLIF(%s, '') FROM 2) || '}'", strings.Join(parts, "\n    || ")))
}

// grouping gives a column's group among some records, or nowhere if none of them has it.
type grouping func(name string) int

const nowhere = -2

func (l *Layout) carriedGroup(name string) int {
	if at := l.CarriedAt(name); at >= 0 {
		return l.Carried[at].Group
	}
	return nowhere
}

func (p *Plan) fillGroup(name string) int {
	if at := slices.IndexFunc(p.fillable(), func(c fedColumn) bool { return c.Name == name }); at >= 0 {
		return at
	}
	return nowhere
}

func (p *Plan) versionGroup(name string) int { return p.historyGroup(p.Column(name)) }

// rescuedOr takes each member from _s if that has the member's column, and otherwise from stored.
func (p *Plan) rescuedOr(groupOf grouping, stored func(name string) string) string {
	return p.rescuedObject(func(name string) string {
		switch group := groupOf(name); group {
		case nowhere:
			return stored(name)
		case Everywhere:
			return p.rescuedValue("_s", name)
		default:
			return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", p.Has("_s", group), p.rescuedValue("_s", name), stored(name))
		}
	})
}

func (p *Plan) rescuedInRow(name string) string { return p.rescuedValue("_t", name) }

// patched is a column's value in the row _t, once the record _s has been applied.
func (p *Plan) patched(column Carried) string {
	if p.isRescued(column.Name) && column.Group != Everywhere {
		return p.rescuedOr(p.carriedGroup, p.rescuedInRow)
	}
	return p.valueOr(column, catalog.Of("_t", column.Name))
}

// rescuedInVersion is _rescued for the new row of history, _s.
func (p *Plan) rescuedInVersion() string {
	if !p.reworksHistory() {
		return catalog.Of("_s", catalog.RescuedColumn)
	}
	return p.rescuedOr(p.versionGroup, func(name string) string {
		return fmt.Sprintf("CASE WHEN %s THEN %s END", p.keepsStored(), p.rescuedValue("_h", name))
	})
}

// carry is the dialect's Carry, but carries each member of _rescued along with its own column.
func (p *Plan) carry(fill Fill, groupOf grouping) Filled {
	if !p.hasRescued() {
		return p.Dialect.Carry(fill)
	}
	members, selected := map[string]catalog.Column{}, []string{"_s.*"}
	for i, name := range p.Memory.Rescued {
		value := p.rescuedValue("_s", name)
		if group := groupOf(name); group >= 0 { // a stored row also has the members that it has inherited
			value = fmt.Sprintf("CASE WHEN %s THEN %s END", fill.Has[group], value)
		}
		members[name] = catalog.Column{Name: fmt.Sprintf("%srescued_%d", catalog.OwnPrefix, i+1)}
		selected = append(selected, value+" AS "+members[name].Name)
	}
	fill.From = nest(fmt.Sprintf("SELECT %s\nFROM %s _s", strings.Join(selected, ",\n  "), fill.From))
	filled := p.Dialect.Carry(fill)
	plain := filled.Value
	filled.Value = func(column catalog.Column, group int) string {
		if !p.isRescued(column.Name) {
			return plain(column, group)
		}
		return p.rescuedObject(func(name string) string {
			if own := groupOf(name); own >= 0 {
				return plain(members[name], own)
			}
			return members[name].Name
		})
	}
	return filled
}
