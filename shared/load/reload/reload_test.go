package reload

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

func TestFolderOf(t *testing.T) {
	for url, want := range map[string]string{
		"s3://b/t/LOAD00000001.csv":                     "s3://b/t",
		"s3://b/t/2026/03/01/20260301-090000000.csv":    "s3://b/t",
		"s3://b/t/2026/03/01/09/20260301-090000000.csv": "s3://b/t",
		"s3://b/t/01-03-2026/20260301-090000000.csv":    "s3://b/t",
		"s3://b/t/2026_02/20260301-010000000.csv":       "s3://b/t",
		"/shards/12/2026/03/01/20260301-090000000.csv":  "/shards/12",
		"/shards/12/20260301-090000000.csv":             "/shards/12",
	} {
		require.Equal(t, want, FolderOf(url), url)
	}
}

func TestWhatAFolderShowsFromScratch(t *testing.T) {
	noon := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	at := func(minutes int) time.Time { return noon.Add(time.Duration(minutes) * time.Minute) }
	part := func(name string, minutes int) Part { return Part{URL: "/t/" + name, Written: at(minutes), New: true} }
	change := func(named, written int) source.File {
		return source.File{URL: "/t/" + at(named).Format("20060102-150405") + "000.csv", Modified: at(written)}
	}
	first, reloaded := catalog.FullLoad{Began: noon.UnixMicro()}, catalog.FullLoad{Began: noon.UnixMicro(), Rank: noon.UnixMicro()}
	for name, c := range map[string]struct {
		parts   []Part
		changes []source.File
		want    catalog.FullLoad
	}{
		"a reload":                    {[]Part{part("LOAD1", 0), part("LOAD2", 90)}, []source.File{change(-5, -5)}, reloaded},
		"with fewer parts, soon":      {[]Part{part("LOAD1", 0), part("LOAD2", -10)}, []source.File{change(-5, -5)}, reloaded},
		"with fewer, and no changes":  {[]Part{part("LOAD1", 0), part("LOAD2", -9000)}, nil, reloaded},
		"a copy":                      {[]Part{part("LOAD1", 3), part("LOAD2", 0)}, []source.File{change(-9000, -5), change(-8000, 1)}, first},
		"a copy of a busy folder":     {[]Part{part("LOAD1", 0)}, []source.File{change(-9000, -9), change(-6, -5)}, first},
		"a reload after a copy":       {[]Part{part("LOAD1", 0)}, []source.File{change(-9000, -900), change(-6, -5)}, reloaded},
		"a late part":                 {[]Part{part("LOAD1", 0), part("LOAD2", 9000)}, []source.File{change(5, 5)}, first},
		"a segment that is days late": {[]Part{part("A_LOAD1", -9001), part("A_LOAD2", -9000), part("B_LOAD1", 0)}, nil, first},
		"a change between segments":   {[]Part{part("A_LOAD1", 0), part("B_LOAD1", 10)}, []source.File{change(5, 5)}, first},
	} {
		require.Equal(t, c.want, Folder{Parts: c.parts, Changes: c.changes}.Latest(catalog.FullLoad{}), name)
	}
}
