package mapping

import (
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
)

// Setting is one that names a field or a nested path.
type Setting struct {
	// Kind is its key in the config.
	Kind, Path string
}

// The kinds of setting.
const (
	dropKind     = "drop"
	hashKind     = "hash"
	fromKind     = "from"
	deleteKind   = "delete_when"
	whereKind    = "where"
	routeKind    = "route"
	childrenKind = "children"
)

// ID names the setting in Evidence, and in what is remembered of a table.
func (s Setting) ID() string { return s.Kind + " " + s.Path }

func (s Setting) hides() bool { return s.Kind == dropKind || s.Kind == hashKind }

func (s Setting) isCondition() bool { return s.Kind == deleteKind || s.Kind == whereKind }

// Unconfirmed lists the settings that records are expected to match: all but those under `confirm`.
func Unconfirmed(t config.Table) []Setting {
	all := settings(t)
	return slices.DeleteFunc(slices.Clone(all), func(s Setting) bool {
		confirmed := slices.ContainsFunc(t.Confirm, func(path string) bool { return samePath(path, s.Path) })
		// Nothing looks inside what is dropped whole.
		needless := s.Kind == dropKind && slices.ContainsFunc(all, func(outer Setting) bool {
			return outer.hides() && strings.HasPrefix(s.Path, outer.Path+".")
		})
		return confirmed || needless
	})
}

func settings(t config.Table) (all []Setting) {
	add := func(kind, path string) {
		if s := (Setting{kind, path}); !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	for _, c := range t.Columns {
		switch {
		case c.Drop:
			add(dropKind, c.Name)
		case fromFile(c.From), c.IsWatermark():
		case c.Hash != "":
			add(hashKind, origin(c))
		case c.From != "":
			add(fromKind, c.From)
		}
	}
	addCondition := func(kind string, condition config.Condition) {
		for _, path := range slices.Sorted(maps.Keys(condition)) {
			// A condition on a mapped column is as right as the column's own setting.
			if !slices.ContainsFunc(t.Columns, func(c config.Column) bool { return c.From+c.Hash != "" && samePath(c.Name, path) }) {
				add(kind, path)
			}
		}
	}
	addCondition(deleteKind, t.DeleteWhen)
	addCondition(whereKind, t.Where)
	if t.Route != nil && t.SourceRoute() == "" {
		addCondition(routeKind, config.Condition{t.Route.By: nil})
	}
	for _, c := range t.Children {
		add(childrenKind, c.Path)
	}
	return all
}

// accountedFor lists the paths that are no sign of a slip in a setting, however near to it they are:
// those that other settings of its sort name, and the field that stands in for a missing `from`.
func accountedFor(t config.Table, s Setting) (paths []string) {
	for _, other := range settings(t) {
		if other != s && (other.Kind == s.Kind || other.hides() && !s.isCondition()) {
			paths = append(paths, other.Path)
		}
	}
	for _, c := range t.Columns {
		if c.From == s.Path && !s.isCondition() {
			paths = append(paths, c.Name)
		}
	}
	return paths
}
