package scratch

import (
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
)

// EnvLimit names the variable that says how many bytes a process's temporary files may take together.
const EnvLimit = "PENSTOCK_TMP_BYTES"

// taken is what all Spaces have reserved.
var taken atomic.Int64

// Limit is zero if there is none.
func Limit() int64 {
	limit, _ := strconv.ParseInt(os.Getenv(EnvLimit), 10, 64) // take reports one that is no number
	return max(limit, 0)
}

func take(size int64) error {
	limit := Limit()
	if limit == 0 && os.Getenv(EnvLimit) != "" {
		return fmt.Errorf("%s must be a number of bytes, such as 2000000000: %w", EnvLimit, syscall.EINVAL)
	}
	if taken.Add(size) > limit && limit > 0 {
		taken.Add(-size)
		return fmt.Errorf("%w within %s", syscall.ENOSPC, EnvLimit)
	}
	return nil
}
