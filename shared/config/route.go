package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/penstock/penstock/shared/value/coltype"
)

// RoutePlaceholder stands for a record's route in the name of a routed feed.
const RoutePlaceholder = "{route}"

const (
	defaultElse      = "other"
	defaultMaxRoutes = 100
	// mostRoutes keeps one transaction within the locks that PostgreSQL has by default.
	mostRoutes = 500
	// leastRouteBytes is the room that a name must leave for the route.
	leastRouteBytes = 16
	historySuffix   = "_history"
)

// Route spreads a feed's records over tables, by the value of a field.
type Route struct {
	By   string `json:"By"`
	Else string `json:"Else"`
	// Max bounds the tables that values make. Those that the config names don't count.
	Max int `json:"Max"`
	// Entries are the routed tables that have settings of their own, with the rule's applied.
	Entries []Table `json:"Entries,omitempty"`
	// Reserved are the names, or the rules for them, that belong to the config's other entries.
	Reserved []TableName `json:"Reserved,omitempty"`
}

func route(t *Table) value {
	r := &Route{Else: defaultElse, Max: defaultMaxRoutes}
	if t.Route != nil {
		r.By, r.Else, r.Max = t.Route.By, t.Route.Else, t.Route.Max
	}
	return shortOrLong(text(&r.By), section(
		key{"by", "The field, or nested path, whose value names a record's table.", text(&r.By)},
		key{"else", "Stands in for a missing value, and for those past max. The default is other.", text(&r.Else)},
		key{"max", "The most tables that values may make. The default is 100.", number(0, func(n int) { r.Max = n })},
	)).then(func(string, *yaml.Node) error {
		t.Route = r
		return nil
	})
}

// SourceRoute is the member of Debezium's source block that names a change's table, or empty.
func (t Table) SourceRoute() string {
	if t.Route == nil || t.Envelope != Debezium {
		return ""
	}
	if member, ok := strings.CutPrefix(t.Route.By, "source."); ok {
		return member
	}
	return ""
}

// IsRule says whether the entry stands for many feeds, one for each value of what its files capture.
func (t Table) IsRule() bool { return t.captured().IsRule() }

// captured is the name without its route, which no file supplies.
func (t Table) captured() TableName {
	if t.Route == nil {
		return t.Name
	}
	return TableName{Schema: t.Name.Schema, Table: strings.ReplaceAll(t.Name.Table, RoutePlaceholder, "")}
}

// IsRoute says whether a value can name a table, which takes a letter or a digit.
func IsRoute(value string) bool {
	return strings.ContainsFunc(value, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

// RoutedName is the table of a routed feed for a value that IsRoute.
func (t Table) RoutedName(value string) TableName {
	room := maxNameBytes - len(t.captured().Table)
	part := coltype.ColumnName(value, coltype.Limits{NameBytes: max(room, leastRouteBytes)})
	return TableName{Schema: t.Name.Schema, Table: strings.ReplaceAll(t.Name.Table, RoutePlaceholder, part)}
}

// Routed gives the settings of one of a routed feed's tables, and says whether the config names it.
func (t Table) Routed(name TableName) (_ Table, named bool) {
	if at := slices.IndexFunc(t.Route.Entries, func(entry Table) bool { return entry.Name == name }); at >= 0 {
		entry := t.Route.Entries[at]
		if t.Mode == Replace { // which only a flag can ask for
			entry.Mode = Replace
		}
		return entry, true
	}
	named = name == t.RoutedName(t.Route.Else)
	t.Name, t.Route = name, nil
	return t, named
}

// Reserves says whether a routed feed must leave a name to another entry of the config.
func (t Table) Reserves(name TableName) bool {
	return slices.ContainsFunc(t.Route.Reserved, func(other TableName) bool { return other.covers(name) })
}

// IsBesideRouted says whether a name could be that of another routed table's history or child.
func (t Table) IsBesideRouted(name TableName) bool {
	for _, table := range t.withEntries() {
		for _, suffix := range table.suffixes() {
			owner, cut := strings.CutSuffix(name.Table, suffix)
			if cut && fits(table.Name.Table, owner) {
				return true
			}
		}
	}
	return false
}

// suffixes follow a table's name in those of the tables beside it.
func (t Table) suffixes() (suffixes []string) {
	if t.History {
		suffixes = append(suffixes, historySuffix)
	}
	for _, c := range t.Children {
		suffixes = append(suffixes, "_"+c.Name)
	}
	return suffixes
}

func (t Table) withEntries() []Table {
	if t.Route == nil {
		return []Table{t}
	}
	return append([]Table{t}, t.Route.Entries...)
}

// AllColumns lists the settings of columns in all of a feed's tables.
func (t Table) AllColumns() (columns []Column) {
	for _, table := range t.withEntries() {
		columns = append(columns, table.Columns...)
		for _, c := range table.Children {
			columns = append(columns, c.Columns...)
		}
	}
	return columns
}

// FileMode is the mode by which a feed's files are treated. Bytes are loaded again only if no table would add them again.
func (t Table) FileMode() Mode {
	if t.SourceRoute() != "" {
		return cmp.Or(t.Mode, Upsert)
	}
	for _, entry := range t.withEntries()[1:] {
		if t.Mode != Replace && entry.Mode != Upsert && (entry.Mode != "" || len(entry.Key) == 0) {
			return cmp.Or(entry.Mode, Append)
		}
	}
	return t.Mode
}

// FeedOf gives the feed that would write a routed or child table.
func (c *Config) FeedOf(name TableName) (Table, bool) {
	for _, rule := range c.Rules {
		if slices.ContainsFunc(rule.Children, func(child Child) bool { return rule.Child(child).Name == name }) {
			return rule, true
		}
	}
	if at := bestFit(c.Rules, name, func(rule Table) bool { return rule.Route != nil && !rule.IsRule() }); at >= 0 {
		return c.Rules[at], true
	}
	return Table{}, false
}

func (t Table) validateRoute() error {
	r := t.Route
	if r == nil {
		return nil
	}
	hashed := slices.ContainsFunc(t.Columns, func(c Column) bool {
		return c.Hash != "" && (coltype.Joined(c.Name) == coltype.Joined(r.By) || coltype.Joined(c.From) == coltype.Joined(r.By))
	})
	for _, rule := range []struct {
		problem string
		broken  bool
	}{
		{"needs `by`: the field whose value names a record's table", strings.TrimSpace(r.By) == ""},
		{"needs {route} once in the table's name, and not in its schema, as in \"web.{route}\"",
			strings.Count(t.Name.Table, RoutePlaceholder) != 1 || strings.Contains(t.Name.Schema, RoutePlaceholder)},
		{"needs more room in the table's name: shorten the rest", len(t.captured().Table) > maxNameBytes-leastRouteBytes},
		{"needs a letter or a digit in `else`", !IsRoute(r.Else)},
		{fmt.Sprintf("can have a `max` of %d at most, as its tables share one transaction", mostRoutes), r.Max > mostRoutes},
		{"would spell out a hashed value in a table's name: route by another field", hashed},
		{"can't take a snapshot, whose guards are for one table: give each table an entry with `where`", t.Mode == Snapshot},
		{"can follow Debezium only by its source, as in `route: source.table`, since a delete may lack the row's fields", t.Envelope == Debezium && t.SourceRoute() == ""},
		{"can't follow DMS, whose deletes may lack the field: capture each table's folder, as in \"replica.{table}\" with `files: shop/{table}/**`", t.Envelope == DMS},
		{"can't follow DynamoDB, whose deletes may lack the field: give each table an entry with `where`", t.Envelope == DynamoDB},
		{"can't apply truncates: give a table that needs them an entry with files of its own", t.Truncate == ApplyTruncates},
	} {
		if rule.broken {
			return atKey(errors.New("`route` "+rule.problem), "route")
		}
	}
	return nil
}

// validateRoutedEntry refuses the keys that are about files, which all of a feed's tables share.
func validateRoutedEntry(body *yaml.Node, rule TableName) error {
	for _, name := range []string{"route", "firehose", "format", "envelope", "truncate", "max_rejects", "interval", "expect_every"} {
		if k, _ := child(body, name); k != nil {
			return atKey(fmt.Errorf("`%s` holds for all the tables of %s: set it there", name, rule), name)
		}
	}
	return nil
}

// reserveNames keeps each routed feed from the tables of other entries, and of rules that spell out more of a name.
func reserveNames(rules []Table) error {
	for i, feed := range rules {
		if feed.Route == nil {
			continue
		}
		for j, other := range rules {
			if i == j || other.Name.IsRule() && other.Name.spelt() <= feed.Name.spelt() {
				continue
			}
			for _, suffix := range append(other.suffixes(), "") {
				name := TableName{Schema: other.Name.Schema, Table: other.Name.Table + suffix}
				if name.IsRule() || feed.Name.covers(name) {
					feed.Route.Reserved = append(feed.Route.Reserved, name)
				}
			}
		}
		if other := feed.RoutedName(feed.Route.Else); slices.Contains(feed.Route.Reserved, other) {
			return &Error{Message: fmt.Sprintf("table %s: %s is for the records without a route, but another entry loads it: set `else`", feed.Name, other)}
		}
	}
	return nil
}

// RoutedTables gives the settings of the tables that a feed has made, and of those with entries of their own.
func (t Table) RoutedTables(made []string) (tables []Table) {
	for _, name := range made {
		table, _ := t.Routed(TableName{Schema: t.Name.Schema, Table: name})
		tables = append(tables, table)
	}
	for _, entry := range t.Route.Entries {
		if t.Name.covers(entry.Name) && !slices.Contains(made, entry.Name.Table) {
			tables = append(tables, entry)
		}
	}
	return tables
}
