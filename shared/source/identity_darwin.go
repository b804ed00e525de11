package source

import (
	"io/fs"
	"os"
	"syscall"
	"time"
)

// identity tells apart two files whose size and modification time were made to agree.
func identity(info fs.FileInfo) (changed time.Time, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctimespec.Unix()), stat.Ino
}

func birth(_ *os.File, info fs.FileInfo) time.Time {
	stat := info.Sys().(*syscall.Stat_t)
	if stat.Birthtimespec.Sec <= 0 {
		return time.Time{}
	}
	return time.Unix(stat.Birthtimespec.Unix())
}

func birthByName(_ string, info fs.FileInfo) time.Time { return birth(nil, info) }
