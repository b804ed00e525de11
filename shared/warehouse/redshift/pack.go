package redshift

import (
	"context"
	"runtime"

	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

func (d Driver) Staged() store.Store { return d.State }

func (Driver) StagedFolder(feed catalog.Feed) string { return stagedPrefix(feed) }

// Pack is a worker's upload. It writes no manifest.
func (d Driver) Pack(ctx context.Context, folder string, job *merge.Job, all bool) (merge.Parts, error) {
	plan, size := merge.Plan{Job: *job}, job.Rows.Size()
	format := csvFormat{columns: job.Carried, seq: true, delete: plan.MarksDeletes(), has: job.Groups > 0}
	u := upload{prefix: folder, parts: countParts(size, 0, runtime.GOMAXPROCS(0))}
	keys, err := d.putParts(ctx, &u, job.Rows.Open(all, nil), format, nil)
	return merge.Parts{Keys: keys, Count: u.rows, Superseded: u.superseded, Bytes: size}, err
}

// adopt is Prepare for rows that workers have packed. No row can be taken out of their parts.
func (m *merger) adopt(ctx context.Context, parts *merge.Parts) error {
	if m.Refusals.Expected || m.Refusals.Refused.Len() > 0 || m.CarriesIdentity() {
		return merge.ErrElsewhere
	}
	m.staged = m.newUpload()
	m.staged.rows, m.staged.superseded, m.staged.objects = parts.Count, parts.Superseded, 1
	return m.putManifest(ctx, m.staged, parts.Keys)
}
