package shadow

import (
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/warehouse"
)

// InPart lists the files of which only some slices are loaded. A shadow has none of their records.
func (s *Source) InPart() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Ledger)), func(url string) bool { return !s.HasSlices(url) })
}

// HasSlices says whether a file is among InPart. Its slices may have been finished under another name.
func (s *Source) HasSlices(url string) bool {
	for _, e := range slices.Backward(s.Ledger[url]) {
		if !e.SetAside() {
			return e.Status == warehouse.Partial
		}
	}
	return false
}

// undoneSlices gives a step for each file to leave out that was loaded in part. It shows which rows are that file's.
func (s *Source) undoneSlices() (steps []step) {
	for _, url := range s.InPart() {
		var last warehouse.Entry
		for _, e := range s.Ledger[url] {
			if e.Status == warehouse.Partial {
				last = e
			}
		}
		if s.Without[url] {
			steps = append(steps, step{Entry: last, undone: true})
		}
	}
	return steps
}
