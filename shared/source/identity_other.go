//go:build !linux && !darwin

package source

import (
	"io/fs"
	"os"
	"time"
)

func identity(fs.FileInfo) (changed time.Time, inode uint64) { return time.Time{}, 0 }

func birth(*os.File, fs.FileInfo) time.Time { return time.Time{} }

func birthByName(string, fs.FileInfo) time.Time { return time.Time{} }
