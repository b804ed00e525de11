package source

import (
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// identity tells apart two files whose size and modification time were made to agree.
func identity(info fs.FileInfo) (changed time.Time, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctim.Unix()), stat.Ino
}

// birth is zero on a file system that doesn't keep it.
func birth(handle *os.File, info fs.FileInfo) time.Time { return birthAt(int(handle.Fd()), "", info) }

// birthByName is zero too if the name has passed to another file.
func birthByName(path string, info fs.FileInfo) time.Time { return birthAt(unix.AT_FDCWD, path, info) }

func birthAt(descriptor int, path string, info fs.FileInfo) time.Time {
	var stat unix.Statx_t
	err := unix.Statx(descriptor, path, unix.AT_EMPTY_PATH, unix.STATX_BTIME|unix.STATX_INO, &stat)
	_, inode := identity(info)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 || stat.Btime.Sec == 0 || path != "" && stat.Ino != inode {
		return time.Time{}
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}
