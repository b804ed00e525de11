package warehouse

import (
	"context"

	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Packer is a Driver whose warehouse reads rows from the state store, where many workers can put them.
type Packer interface {
	// Staged is the store that it reads from.
	Staged() store.Store
	// StagedFolder is the part of that store which RemoveStaged empties.
	StagedFolder(feed catalog.Feed) string
	// Pack stores a job's rows in a folder, without connecting. All is as in merge.Rows.
	Pack(ctx context.Context, folder string, job *merge.Job, all bool) (merge.Parts, error)
}
