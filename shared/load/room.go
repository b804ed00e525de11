package load

import (
	"runtime/debug"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse"
)

// A batch holds up to memoryPerFile for each of its files, so alwaysFit of them stay within 256 MB.
// A file that is only listed takes less, by a factor of listedPerLoaded.
const memoryPerFile, alwaysFit, listedPerLoaded = 6 << 10, 30_000, 3

// room is how many files a batch has memory for.
type room int64

func newRoom() room { return roomIn(debug.SetMemoryLimit(-1)) }

func roomIn(memory int64) room { return room(max(memory/memoryPerFile, alwaysFit)) }

// CheckLoadSize refuses a load whose files can't be taken a part at a time, if they are more than Go's memory limit allows.
func CheckLoadSize(table config.Table, files int) error {
	if table.Mode == config.Snapshot {
		return newRoom().checkListing(files)
	}
	return CheckRoom(table, files)
}

// CheckRoom is for a replace or a set, which has to be one batch.
func CheckRoom(table config.Table, files int) error { return newRoom().checkBatch(table, files) }

func (r room) checkBatch(table config.Table, files int) error {
	if Sliceable(table) || room(files) <= r {
		return nil
	}
	return warehouse.Misconfigured("mode %s takes these %d files in one commit, and there is memory for %d: join them into fewer, or set GOMEMLIMIT=%dMiB",
		table.Mode, files, r, files*memoryPerFile>>20+1)
}

// checkListing is for the files that are sorted into sets together.
func (r room) checkListing(files int) error {
	if room(files) <= r*listedPerLoaded {
		return nil
	}
	return warehouse.Misconfigured("mode snapshot sorts a load's files into sets all at once, and there is memory for %d: "+
		"load fewer sets at a time, join a set's files into fewer, or set GOMEMLIMIT to %d KiB for each file", r*listedPerLoaded, memoryPerFile>>10)
}
