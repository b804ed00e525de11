package source

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/penstock/penstock/shared/sys/cloud"
)

// Lister lists files, as Files does.
type Lister interface {
	List(ctx context.Context, location string) iter.Seq2[File, error]
}

// LakeFinder finds the Delta, Iceberg or Hudi table that a file belongs to. Such a table keeps the
// files of rows that it has removed, and only its log says which those are. The finder remembers what
// it has seen of each folder, so make one for each batch.
type LakeFinder struct {
	Files Lister

	mu   sync.Mutex
	logs map[string]bool
}

// lakeLogs are the folders in which each kind of table keeps its log, and the names of the files in them.
var lakeLogs = []struct {
	kind, folder string
	file         *regexp.Regexp
}{
	{"Delta", "_delta_log", regexp.MustCompile(``)},
	{"Hudi", ".hoodie", regexp.MustCompile(``)},
	{"Iceberg", "metadata", regexp.MustCompile(`\.metadata\.json(\.gz)?$|^snap-\d.*\.avro$|-m\d+\.avro$`)},
}

// The names that such tables' writers give data files have these starts or ends. Trino's have no extension.
var (
	lakeFileStart = regexp.MustCompile(`^(part-|\d{8}_\d{6}_\d{5}_|version-hint\.text$)`)
	lakeFileEnds  = []string{".parquet", ".orc", ".avro", ".metadata.json", ".metadata.json.gz"}
)

// Find gives the kind of table that holds a file, or "" if none does. It looks in the folders above
// the file, as events announce files one by one, and a table's patterns may leave its log out.
func (l *LakeFinder) Find(ctx context.Context, url string) (string, error) {
	url = filepath.ToSlash(url)
	name := path.Base(url)
	if strings.Contains(url, "/_delta_log/") {
		return "Delta", nil
	}
	likely := lakeFileStart.MatchString(name) || slices.ContainsFunc(lakeFileEnds, func(end string) bool { return strings.HasSuffix(name, end) })
	if FirehoseName(name) != "" || !likely && IsS3(url) {
		return "", nil // each look costs a request
	}
	for folder := parent(url); folder != "" && folder != "s3:/"; folder = parent(folder) {
		if strings.Contains(path.Base(folder), "=") { // a partition
			continue
		}
		if kind, err := l.kindAt(ctx, folder); kind != "" || err != nil {
			return kind, err
		}
		if !likely && path.Base(folder) != "data" { // any other file may just lie somewhere below a table
			break
		}
	}
	return "", nil
}

func parent(url string) string { return url[:max(strings.LastIndexByte(url, '/'), 0)] }

// kindAt looks for a table's log in a folder.
func (l *LakeFinder) kindAt(ctx context.Context, folder string) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.logs == nil {
		l.logs = map[string]bool{}
	}
	for _, log := range lakeLogs {
		location := folder + "/" + log.folder + "/"
		found, seen := l.logs[location]
		if !seen {
			var err error
			if found, err = l.holds(ctx, location, log.file); err != nil {
				return "", err
			}
			l.logs[location] = found
		}
		if found {
			return log.kind, nil
		}
	}
	return "", nil
}

// holds looks at the first files of a folder. One that may not be read is outside the source.
func (l *LakeFinder) holds(ctx context.Context, folder string, name *regexp.Regexp) (bool, error) {
	left := 100
	for file, err := range l.Files.List(ctx, folder) {
		switch {
		case errors.Is(err, ErrGone), errors.Is(err, fs.ErrPermission), cloud.ErrorCode(err) == "AccessDenied", left == 0:
			return false, nil
		case err != nil:
			return false, err
		}
		if within, _ := Relative(folder, file.URL); !strings.Contains(within, "/") && name.MatchString(within) {
			return true, nil
		}
		left--
	}
	return false, nil
}
