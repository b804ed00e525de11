package load

import (
	"slices"
)

const (
	// maxFileNotes bounds what a batch says of its files, which may all be alike.
	maxFileNotes = 5
	// maxWrappers bounds the names that a table remembers, as some feeds name the list after the day.
	maxWrappers = 20
)

// keepFindings passes on the readers' notes, and remembers the wrappers that they opened, and the files' time zones.
func (a *attempt) keepFindings() {
	a.batch.Warnings = append(a.batch.Warnings, a.staged.batch.RescueWarnings()...)
	memory, notes := &a.staged.batch.Targets[0].Memory, 0
	memory.Zones = a.chosen.zones
	for _, file := range a.staged.batch.Files {
		found := file.File.Findings
		if found == nil || file.SetAside != "" {
			continue
		}
		for _, note := range found.Notes[:min(len(found.Notes), maxFileNotes-notes)] {
			a.batch.Warnings, notes = append(a.batch.Warnings, file.File.URL+": "+note), notes+1
		}
		for _, name := range found.Wrappers {
			if len(memory.Wrappers) < maxWrappers && !slices.Contains(memory.Wrappers, name) {
				memory.Wrappers = append(slices.Clip(memory.Wrappers), name)
			}
		}
	}
}
