package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/penstock/penstock/shared/sys/cloud"
)

func localFile(path string, info fs.FileInfo) File {
	changed, inode := identity(info)
	stamp := LocalStamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changed.UnixNano(), Inode: inode}
	file := File{URL: path, Size: info.Size(), Stamp: stamp.String(), Modified: info.ModTime().UTC()}
	file.noteFutureTime(changed)
	return file
}

// classify tells a failure that is about one path from one of the whole process.
func classify(path string, err error) error {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, fs.ErrNotExist), errno == syscall.ENOTDIR:
		return fmt.Errorf("read %s: %w", path, ErrGone)
	case errno == 0, errno == syscall.EMFILE, errno == syscall.ENFILE, errno == syscall.ENOMEM:
		return err
	}
	return fmt.Errorf("%s %w: %w", path, ErrUnreadable, errno)
}

func statLocal(path string) (File, error) {
	path, err := Absolute(path)
	if err != nil {
		return File{}, err
	}
	info, err := os.Stat(path)
	file, err := describeLocal(path, info, err)
	if err == nil {
		file.Born = birthByName(path, info)
	}
	return file, err
}

func describeLocal(path string, info fs.FileInfo, err error) (File, error) {
	switch {
	case err != nil:
		return File{}, classify(path, err)
	case info.IsDir():
		return File{}, fmt.Errorf("read %s: a folder is in its place: %w", path, ErrGone)
	case !info.Mode().IsRegular():
		return File{}, fmt.Errorf("%s %w: it is a pipe or a device: save its bytes to a file, and load that", path, ErrUnreadable)
	}
	return localFile(path, info), nil
}

func openLocal(path string) (*Local, File, error) {
	path, err := Absolute(path)
	if err != nil {
		return nil, File{}, err
	}
	handle, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a pipe would otherwise block
	if err != nil {
		return nil, File{}, classify(path, err)
	}
	info, err := handle.Stat()
	file, err := describeLocal(path, info, err)
	if err != nil {
		return nil, File{}, errors.Join(err, handle.Close())
	}
	file.Born = birth(handle, info)
	return &Local{handle: handle, body: cloud.Exactly(handle, file.Size, path)}, file, nil
}

// Local is an open local file. It stays the same file, whatever becomes of its name.
type Local struct {
	handle *os.File
	body   io.Reader
}

func (l *Local) Read(p []byte) (int, error) {
	n, err := l.body.Read(p)
	if err != nil {
		err = classify(l.handle.Name(), err)
	}
	return n, err
}

// ReadAt reads the file as it is now.
func (l *Local) ReadAt(p []byte, offset int64) (int, error) {
	n, err := l.handle.ReadAt(p, offset)
	if err != nil {
		err = classify(l.handle.Name(), err)
	}
	return n, err
}

// Close closes the file.
func (l *Local) Close() error { return l.handle.Close() }

// Stat describes the file as it is now.
func (l *Local) Stat() (File, error) {
	info, err := l.handle.Stat()
	return describeLocal(l.handle.Name(), info, err)
}

func listLocal(ctx context.Context, location string, yield func(File, error) bool) {
	path, err := Absolute(location)
	if err != nil {
		yield(File{}, err)
		return
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		walk(ctx, path, []fs.FileInfo{info}, yield)
		return
	}
	yield(statLocal(path))
}

// maxNames is how many of a folder's names are held at once.
const maxNames = 100_000

// namesIn yields a folder's names, and ends with any error. They are in order unless there are more than most.
func namesIn(dir string, most int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			yield("", err)
			return
		}
		defer folder.Close()
		for err == nil {
			var names []string
			names, err = folder.Readdirnames(most)
			slices.Sort(names)
			for _, name := range names {
				if !yield(name, nil) {
					return
				}
			}
			if len(names) < most && err == nil { // what has come since is for the next listing
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield("", err)
		}
	}
}

// walk follows links, except to a folder that it is already in.
func walk(ctx context.Context, dir string, above []fs.FileInfo, yield func(File, error) bool) bool {
	if err := ctx.Err(); err != nil {
		yield(File{}, err)
		return false
	}
	for name, err := range namesIn(dir, maxNames) {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return true
		case errors.Is(err, fs.ErrPermission) && filepath.Base(dir) == "lost+found":
			return true // the root of a volume has one, which is the system's
		case err != nil:
			return yield(File{}, classify(dir, err))
		case hidden(name):
			continue
		}
		path := filepath.Join(dir, name)
		more := true
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ELOOP), errors.Is(err, syscall.ENOTDIR):
		case err != nil:
			more = yield(File{}, classify(path, err))
		case info.IsDir():
			if !ignoredFolder(name) && !slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
				more = walk(ctx, path, append(above, info), yield)
			}
		case info.Mode().IsRegular() && (!ignoredFile(name) || IsMarker(name)):
			more = yield(localFile(path, info), nil)
		}
		if !more {
			return false
		}
	}
	return true
}
