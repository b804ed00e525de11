package load

import (
	"context"

	"github.com/penstock/penstock/shared/load/review"
	"github.com/penstock/penstock/shared/read/mapping"
)

// reviewSettings checks the settings against the staged records and the stored rows, before anything
// is written. What it learns goes into the batch's commit.
func (a *attempt) reviewSettings(ctx context.Context) error {
	evidence := mapping.Evidence{}
	for _, file := range a.staged.batch.Files {
		evidence.Add(file.Evidence)
	}
	findings := review.Begin(a.view)
	if err := findings.Paths(a.table, a.view, evidence); err != nil {
		return err
	}
	if err := findings.Hashes(ctx, a.loader.Warehouse, a.table, a.view); err != nil {
		return err
	}
	if err := a.reviewTargets(ctx, findings, evidence); err != nil {
		return err
	}
	memory := &a.staged.batch.Targets[0].Memory
	memory.Review, memory.Settings = findings.Memory, a.view.Table().Memory.Settings.With(a.table)
	a.staged.alerts, a.batch.Warnings = findings.Alerts, findings.Warnings
	a.keepFindings()
	return nil
}
