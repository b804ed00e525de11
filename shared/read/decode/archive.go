package decode

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/source/partition"
	"github.com/penstock/penstock/shared/value/record"
)

var lakeLog = regexp.MustCompile(`(^|/)(_delta_log/|\.hoodie/|metadata/[^/]*\.metadata\.json)`)

// joiner moves the records of each entry of an archive past those of the entries before it.
type joiner struct {
	next       record.Emit
	base, end  struct{ line, offset int64 }
	moved      record.Record
	nextFailed bool
	// folders are the current entry's name=value folders.
	folders string

	file *file
	// from is where the reading of the archive is to go on, and entries counts those that have been met.
	from    *record.Place
	entries int
}

func (f *file) newJoiner(emit record.Emit) joiner { return joiner{next: emit, file: f, from: f.from} }

func (j *joiner) emit(r *record.Record) error {
	j.moved = *r
	r = &j.moved
	r.Line, r.Start, r.End = r.Line+j.base.line, r.Start+j.base.offset, r.End+j.base.offset
	j.end.line, j.end.offset = r.Line+int64(bytes.Count(r.Text, []byte{'\n'})), r.End+1
	if r.Folders == "" {
		r.Folders = j.folders
	} else { // from an archive within this one
		r.Folders = path.Join(j.folders, r.Folders)
	}
	err := j.next(r)
	j.nextFailed = err != nil
	return err
}

// read calls readEntry, unless the entry is never data, and names the entry if it is at fault.
func (j *joiner) read(archive, name string, readEntry func() error) error {
	if lakeLog.MatchString(name) {
		return badFile("the %s archive holds a Delta, Iceberg or Hudi table, which keeps rows that it has removed: export the table to plain files, and load those", archive)
	}
	if isFolderOrMetadata(name) || !j.enter() {
		return nil
	}
	j.folders = partition.Folders(strings.ReplaceAll(name, `\`, "/"))
	options := &j.file.options
	outer := options.FolderColumns
	for _, folder := range partition.Fields(partition.Within(nil, j.folders)) {
		options.FolderColumns = append(slices.Clip(options.FolderColumns), folder.Name)
	}
	err := readEntry()
	options.FolderColumns = outer
	j.noteMember(err)
	if bad, ok := errors.AsType[*record.BadFileError](err); ok && !j.nextFailed {
		return badFile("in %q of the %s archive: %s", name, archive, bad.Reason)
	}
	j.base = j.end
	return err
}

// isFolderOrMetadata reports a folder, or a file that a desktop adds to one.
func isFolderOrMetadata(name string) bool {
	name = strings.ReplaceAll(name, `\`, "/")
	base := path.Base(name)
	return strings.HasSuffix(name, "/") || strings.Contains("/"+name, "/__MACOSX/") ||
		strings.HasPrefix(base, ".") || base == "Thumbs.db" || base == "desktop.ini"
}
