package load

import (
	"runtime/debug"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse"
)

// A batch holds up to memoryPerFile for each of its files, so alwaysFit of them stay within 256 MB.
const memoryPerFile, alwaysFit = 6 << 10, 30_000

// CheckRoom refuses a replace or a set, which has to be one batch, if it has more files than Go's memory limit allows.
func CheckRoom(table config.Table, files int) error {
	return checkRoom(table, int64(files), debug.SetMemoryLimit(-1))
}

func checkRoom(table config.Table, files, memory int64) error {
	most := max(memory/memoryPerFile, alwaysFit)
	if Sliceable(table) || files <= most {
		return nil
	}
	return warehouse.Misconfigured("mode %s takes these %d files in one commit, and there is memory for %d: join them into fewer, or set GOMEMLIMIT=%dMiB",
		table.Mode, files, most, files*memoryPerFile>>20+1)
}
