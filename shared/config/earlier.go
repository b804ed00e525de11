package config

import (
	"slices"
	"strings"
)

// unkeptKey stands for a hash key that the config spells out.
const unkeptKey = "(not kept)"

// Shaping gives the settings that decide which rows a feed's files make. They hold no secret, so they may be stored.
func (t Table) Shaping() Table {
	return t.mapTables(func(t Table) Table {
		t.Files, t.Kinesis, t.After, t.Confirm, t.Interval, t.ExpectEvery = nil, "", nil, nil, 0, 0
		t.DistKey, t.DistStyle, t.SortKey = "", "", nil
		return t.mapColumns(func(c Column) Column {
			if c.Hash != "" && !strings.HasPrefix(c.Hash, "arn:") {
				c.Hash = unkeptKey
			}
			return c
		})
	})
}

// Shaped gives a feed's settings as they were when Shaping gave earlier. A hash key that wasn't kept is taken to be today's.
func (t Table) Shaped(earlier Table) Table {
	today := t.AllColumns()
	earlier.Name, earlier.Files = t.Name, t.Files
	return earlier.mapTables(func(table Table) Table {
		return table.mapColumns(func(c Column) Column {
			at := slices.IndexFunc(today, func(now Column) bool { return now.Name == c.Name && now.Hash != "" })
			if c.Hash == unkeptKey && at >= 0 {
				c.Hash = today[at].Hash
			}
			return c
		})
	})
}

// WithoutAfter gives a feed's settings without any table's `after` statements.
func (t Table) WithoutAfter() Table {
	return t.mapTables(func(t Table) Table {
		t.After = nil
		return t
	})
}

// mapTables changes a copy of a feed's settings, and of each routed table's.
func (t Table) mapTables(change func(Table) Table) Table {
	if t.Route != nil {
		t.Route = new(*t.Route)
		t.Route.Entries = mapped(t.Route.Entries, change)
	}
	return change(t)
}

// mapColumns changes a copy of a table's columns, and of its children's.
func (t Table) mapColumns(change func(Column) Column) Table {
	t.Columns = mapped(t.Columns, change)
	t.Children = mapped(t.Children, func(c Child) Child {
		c.Columns = mapped(c.Columns, change)
		return c
	})
	return t
}

func mapped[T any](items []T, change func(T) T) (changed []T) {
	for _, item := range items {
		changed = append(changed, change(item))
	}
	return changed
}
