package erasure

import (
	"reflect"
	"slices"
)

// Following gives the list as it is for a table whose columns may have been renamed. The table has an identity that
// lasts as long as its columns' numbers do, and numbered has their names. An erasure that changes gets a new revision.
func (l List) Following(identity string, numbered []string) List {
	followed := slices.Clone(l)
	for i, e := range l {
		var marks []Mark
		for _, m := range e.Marks {
			marks = append(marks, m.following(identity, numbered)...)
		}
		if !reflect.DeepEqual(marks, e.Marks) {
			followed[i].Marks, followed[i].Revision = marks, e.Revision+1
		}
	}
	return followed
}

// following keeps a mark with the old names too, as older files have those, unless one of them means another column now.
func (m Mark) following(identity string, numbered []string) []Mark {
	old, now := m, m
	old.Numbers, old.In = nil, ""
	now.Columns, now.Numbers, now.In = slices.Clone(m.Columns), nil, identity
	renamed, reused := false, false
	for i, column := range m.Columns {
		named := slices.Index(numbered, column.Name)
		at := named
		if m.In == identity && m.Numbers[i] < len(numbered) && numbered[m.Numbers[i]] != "" {
			at = m.Numbers[i]
		}
		if at < 0 {
			return []Mark{m}
		}
		if at != named {
			renamed, reused = true, reused || named >= 0
		}
		now.Columns[i].Name, now.Numbers = numbered[at], append(now.Numbers, at)
	}
	if renamed && !reused {
		return []Mark{now, old}
	}
	return []Mark{now}
}
