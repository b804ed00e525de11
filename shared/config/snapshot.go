package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Sets says which files of a snapshot table belong together, and what they replace.
type Sets struct {
	// Scope names the columns whose values a set's rows share. Without any, it replaces the whole table.
	Scope []string `json:"Scope,omitempty"`
	// Complete is Manifest, a quiet time or a marker's name. Without it, each file is a set.
	Complete string `json:"Complete,omitempty"`
	// Order is text with {captures}. Without it, sets go by arrival.
	Order string `json:"Order,omitempty"`
	// MaxShrink is a percentage. Nil is half.
	MaxShrink *float64 `json:"MaxShrink,omitempty"`
}

// Manifest is the Complete of sets whose parts a manifest lists.
const Manifest = "manifest"

func snapshotKeys(s *Sets) []key {
	return []key{
		{"scope", "The columns whose values say which rows a set replaces: from name=value folders, captures or $file. The default is all rows.", list(&s.Scope)},
		{"complete", "What says that a folder's files are a whole set: a marker such as _SUCCESS, manifest, or a quiet time such as 10m. By default each file is a set.", text(&s.Complete)},
		{"order", "The {captures} or name=value folders that say which set is newest. The default is arrival.", origin(&s.Order)},
		{"max_shrink", "The share of a scope's rows that a set may remove unconfirmed. The default is 50%.", scalar(s.SetMaxShrink, ofType("string"))},
	}
}

// SetMaxShrink reads a percentage.
func (s *Sets) SetMaxShrink(text string) error {
	amount, isPercent := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(amount), 64)
	if err != nil || !isPercent || !(percent >= 0) || percent > 100 {
		return fmt.Errorf("is a percentage such as 20%%, not %q", text)
	}
	s.MaxShrink = &percent
	return nil
}

// ShrinkLimit is MaxShrink, or its default.
func (s Sets) ShrinkLimit() float64 {
	if s.MaxShrink == nil {
		return 50
	}
	return *s.MaxShrink
}

// Quiet is how long a folder must be left alone to be whole, or zero.
func (s Sets) Quiet() time.Duration {
	quiet, _ := ParseDuration(s.Complete) // anything else is a marker or a manifest
	return quiet
}

// Marker is the name of the file that says a folder is whole, or empty.
func (s Sets) Marker() string {
	if s.Complete == Manifest || s.Quiet() > 0 {
		return ""
	}
	return s.Complete
}

// OrderNames are the captures or folders that Order draws on.
func (s Sets) OrderNames() []string { return captureNames(s.Order) }

// AwaitsMarker says whether a file of this name tells the table that a folder is whole.
func (t Table) AwaitsMarker(name string) bool { return t.Mode == Snapshot && t.Sets.Marker() == name }

func (t Table) validateSnapshot() error {
	s := t.Sets
	if t.Mode != Snapshot {
		if t.Mode != Replace && (len(s.Scope) > 0 || s.Complete != "" || s.Order != "") {
			return atKey(errors.New("a `snapshot` with `scope`, `complete` or `order` needs `mode: snapshot`"), "snapshot")
		}
		return nil
	}
	unfit := func(c Column) bool {
		return slices.Contains(s.Scope, c.Name) && (c.Drop || c.Hash != "" || strings.HasPrefix(c.From, "$") && c.From != "$file")
	}
	for _, rule := range []struct {
		key, problem string
		broken       bool
	}{
		{"version", "has no use in a snapshot, whose newest set always wins: order the sets with `snapshot.order`", len(t.Version) > 0},
		{"delete_when", "has no use in a snapshot, which deletes what it lacks: leave records out with `where`", len(t.DeleteWhen) > 0},
		{"envelope", "carries changes, and a snapshot is all rows: use `mode: upsert`", t.Envelope != "" && t.Envelope != DynamoDB},
		{"snapshot", `has an order without a capture: write it as "{day}"`, s.Order != "" && len(s.OrderNames()) == 0},
		{"snapshot", "has a `complete` that is neither a file's name, such as _SUCCESS, nor a time, such as 10m",
			strings.ContainsAny(s.Marker(), `/\*{`) || strings.IndexAny(s.Marker(), "-0123456789") == 0},
		{"snapshot", "has a scope column that is hashed, dropped or differs from row to row: take it from a folder, a capture or $file", slices.ContainsFunc(t.Columns, unfit)},
	} {
		if rule.broken {
			return atKey(fmt.Errorf("`%s` %s", rule.key, rule.problem), rule.key)
		}
	}
	return atKey(distinctNames("scope", s.Scope), "snapshot")
}
