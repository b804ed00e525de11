package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
)

func parseTables(entries ...string) (*config.Config, error) {
	return config.Parse([]byte("tables:\n  "+strings.Join(entries, "\n  ")+"\n"), nil)
}

func TestARoutedFeedIsNamedWithItsPlaceholder(t *testing.T) {
	c, err := parseTables(
		`acme.ev_paid: {key: receipt}`,
		`"{tenant}.ev_{route}": {files: "{tenant}/**", route: type, columns: {mail: {hash: k}}}`,
		`"acme.ev_{route}": {route: {max: 7}}`)
	require.NoError(t, err)
	for tenant, wantMax := range map[string]int{"acme": 7, "other": 100} {
		matches := c.Match(tenant + "/a.json")
		require.Len(t, matches, 1)
		feed := matches[0].Table
		require.Equal(t, tenant+".ev_{route}", feed.Name.String())
		require.Equal(t, []int{wantMax, 1}, []int{feed.Route.Max, len(feed.Columns)})
		require.False(t, feed.IsRule())

		paid, named := feed.Routed(feed.RoutedName("PAID"))
		require.Equal(t, tenant == "acme", named)
		require.Equal(t, named, len(paid.Key) > 0)
		require.Equal(t, "k", paid.Columns[0].Hash)
	}
	_, isFeed := c.Table("acme.ev_paid")
	require.False(t, isFeed)
}

func TestAFilesCaptureMayStillBeCalledRoute(t *testing.T) {
	c, err := parseTables(`"bus_{route}": {files: "{route}/**"}`)
	require.NoError(t, err)
	require.Equal(t, "bus_12", c.Match("12/a.csv")[0].Table.Name.String())
}

func TestLongValuesGiveDistinctNamesThatFit(t *testing.T) {
	c, err := parseTables(`"ev_{route}": {files: "**", route: type, key: id, children: {items: p}}`)
	require.NoError(t, err)
	feed, names := c.Rules[0], map[string]bool{}
	for _, ending := range []string{"a", "b"} {
		table, _ := feed.Routed(feed.RoutedName(strings.Repeat("é", 80) + ending))
		for _, member := range table.WithChildren() {
			require.LessOrEqual(t, len(member.Name.Table), 63)
			names[member.Name.Table] = true
		}
	}
	require.Len(t, names, 4)
}

func TestMistakesInRouteAndChildrenAreNamed(t *testing.T) {
	const rule = `"ev_{route}": {files: "**", route: type}` + "\n  "
	for entries, want := range map[string]string{
		`ev: {files: "**", route: type}`:                                                        "needs {route} once",
		`"{route}.ev": {files: "**", route: type}`:                                              "not in its schema",
		`"ev_{route}": {files: "**"}`:                                                           "needs `route`",
		`"ev_{route}": {files: "**", route: {max: 5}}`:                                          "needs `by`",
		`"ev_{route}": {files: "**", route: {by: t, max: 5000}}`:                                "500 at most",
		`"ev_{route}": {files: "**", route: t, envelope: debezium}`:                             "source.table",
		`"ev_{route}": {files: "**", route: t, envelope: dms}`:                                  "capture each table's folder",
		`"ev_{route}": {files: "**", route: t, mode: snapshot}`:                                 "snapshot",
		`"ev_{route}": {files: "**", route: source.table, envelope: debezium, truncate: apply}`: "truncates",
		`"ev_{route}": {files: "**", route: t, columns: {u: {from: t, hash: k}}}`:               "hashed value",
		rule + `ev_paid: {format: csv}`:                                                         "line 3: table ev_paid: `format` holds for all",
		rule + `ev_other: {files: "x/**"}`:                                                      "set `else`",
		`t: {files: "**", mode: append, children: {items: p}}`:                                  "mode: insert",
		`t: {files: "**", children: {"Line Items": p}}`:                                         "lower case",
		`t: {files: "**", children: {history: p}}`:                                              "choose another",
		`t: {files: "**", children: {parts: "p[*].parts"}}`:                                     "array within an array",
	} {
		_, err := parseTables(entries)
		require.ErrorContains(t, err, want, entries)
	}
}
