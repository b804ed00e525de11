package pending

import (
	"cmp"

	"github.com/penstock/penstock/shared/source"
)

// Input is one piece of work for a batch. Pending manifests store it as it is.
type Input struct {
	source.File
	// Captures are the {names} that the table's `files` pattern matched.
	Captures map[string]string `json:"captures,omitempty"`
	// Again reapplies a file that an upsert table has had. It is a token that is new for each
	// request, so that repeating the request changes nothing.
	Again string `json:"again,omitempty"`
	// SetAside, if not empty, is a reason to set the file aside unread.
	SetAside string `json:"set_aside,omitempty"`
	// Growing says that the file is still being written, so a last line without a line end must wait.
	Growing bool `json:"growing,omitempty"`
	// Deleted says that the file has gone. There is nothing to load, but the batch looks for a truncate.
	Deleted bool `json:"deleted,omitempty"`
	// Hold is set if the input has had its turn, and is to be tried again.
	Hold *Hold `json:"hold,omitempty"`
	// Slices is set for the rest of a file that is loaded in part.
	Slices *Slices `json:"slices,omitempty"`
	// MaxRecords, unless zero, is the most that this batch may read of the file.
	MaxRecords int64 `json:"-"`
	// Rejects names a batch whose rejects are to be retried. The other fields are then unused.
	Rejects string `json:"rejects,omitempty"`
	// Confirmed goes with Rejects, and says that a person wants the set applied, however much it removes.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Name is the input's URL, or the batch whose rejects it retries.
func (in Input) Name() string { return cmp.Or(in.Rejects, in.URL) }

// IsStalled says that the input was held because no batch could be made small enough for it.
func (in Input) IsStalled() bool { return in.Hold != nil && in.Hold.Stalled }

// goesAlone says that the input is a batch of its own. So are rejects that await a parent, so that
// newer ones never prolong their wait.
func (in Input) goesAlone() bool {
	return in.Slices != nil || in.IsStalled() || in.Rejects != "" && in.Hold != nil
}
