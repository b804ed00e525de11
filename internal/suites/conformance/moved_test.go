package conformance

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// landing is a folder that people and programs do things to. Its table has no key, so a repeat shows.
type landing struct {
	*rig.Rig
	table config.Table
}

func (l landing) path(name string) string {
	path := filepath.Join(l.Dir, name)
	require.NoError(l.T, os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (l landing) move(from, to string) { require.NoError(l.T, os.Rename(l.path(from), l.path(to))) }
func (l landing) remove(name string)   { require.NoError(l.T, os.Remove(l.path(name))) }

// inputs lists the folder as it is now.
func (l landing) inputs() (inputs []pending.Input) {
	for file, err := range l.Files.List(context.Background(), l.Dir) {
		require.NoError(l.T, err)
		inputs = append(inputs, pending.Input{File: file})
	}
	return inputs
}

func (l landing) load() journal.Batch { return l.Load(l.table, l.inputs()...) }

func TestAFileIsLoadedOnceWhateverBecomesOfItsName(t *testing.T) {
	const firehose = "s-1-2026-03-04-10-15-30-0b9e1c1e-7a3d-4f6b-9d57-0a1b2c3d4e5f"
	for name, c := range map[string]struct {
		change func(l landing)
		want   string
	}{
		"renamed":      {func(l landing) { l.move("in/a.log", "in/b.log") }, "1"},
		"folder moved": {func(l landing) { l.move("in", "archive") }, "1"},
		"hard link":    {func(l landing) { require.NoError(l.T, os.Link(l.path("in/a.log"), l.path("b.log"))) }, "1"},
		"renamed, then replaced by a longer copy": {func(l landing) {
			l.move("in/a.log", "in/b.log")
			l.load()
			l.File("in/copy", "n", "1", "2")
			l.move("in/copy", "in/b.log")
		}, "1 2"},
		"new file under two names": {func(l landing) {
			l.File("z.log", "n", "2")
			require.NoError(l.T, os.Symlink(l.path("z.log"), l.path("latest.log")))
		}, "1 2"},
		"rotated twice": {func(l landing) {
			l.File("in/a.log", "n", "1", "2")
			l.move("in/a.log", "in/a.log.1")
			l.File("in/a.log", "n", "3")
			l.load()
			l.move("in/a.log.1", "in/a.log.2")
			l.move("in/a.log", "in/a.log.1")
			l.File("in/a.log", "n", "4")
		}, "1 2 3 4"},
		"rotated, and the new log is the same": {func(l landing) {
			l.move("in/a.log", "in/a.log.1")
			l.File("in/a.log", "n", "1")
		}, "1 1"},
		"copied and truncated": {func(l landing) {
			l.File("in/a.log.1", "n", "1", "2")
			l.File("in/a.log", "n", "3")
		}, "1 2 3"},
		"copied over an empty rotation": {func(l landing) {
			l.Bytes("in/a.log.1", nil)
			l.load()
			l.remove("in/a.log.1")
			l.File("in/a.log.1", "n", "1", "2")
			l.File("in/a.log", "n", "3")
		}, "1 2 3"},
		"rotated and compressed": {func(l landing) {
			l.Bytes("in/a.log.1.gz", gzipped(t, "n\n1\n2\n"))
			l.remove("in/a.log")
		}, "1 2"},
		"copied under a rotation's name": {func(l landing) { l.File("in/a.log.1", "n", "1") }, "1 1"},
		"deleted, and an equal file comes": {func(l landing) {
			l.remove("in/a.log")
			l.File("in/b.log", "n", "1")
		}, "1 1"},
		"replaced by a longer copy": {func(l landing) {
			l.File("in/a.tmp", "n", "1", "2")
			l.move("in/a.tmp", "in/a.log")
		}, "1 2"},
		"moved before its turn": {func(l landing) {
			stale := l.File("b.log", "n", "2")
			l.move("b.log", "c.log")
			l.Load(l.table, stale)
		}, "1 2"},
		"Firehose object under other prefixes": {func(l landing) {
			l.File("x/"+firehose, "n", "2")
			l.File("y/"+firehose, "n", "2")
			l.load()
			l.File("z/"+firehose, "n", "2")
			l.File("other/"+firehose, "n", "3")
		}, "1 2 3"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				l := landing{r, r.Table("")}
				l.File("in/a.log", "n", "1")
				l.load()
				c.change(l)
				l.load()
				r.Want("SELECT n FROM $.t ORDER BY n", strings.Fields(c.want)...)
				wantRejects(t, r, l.table)
			})
		})
	}
}

func TestAMovedFileIsKnownToALedgerWithoutBirthTimes(t *testing.T) {
	r := rig.Postgres(t)
	l := landing{r, r.Table("")}
	l.File("a.log", "n", "1")
	l.File("b.log", "n", "2")
	l.load()
	ledger := r.Rows("SELECT tablename FROM pg_tables WHERE schemaname = 'penstock' AND tablename LIKE '%ledger'")[0]
	r.Exec("UPDATE penstock." + ledger + " SET stamp = split_part(stamp, '-@', 1)")
	l.move("a.log", "moved.log")
	l.remove("b.log")
	l.File("c.log", "n", "2")
	l.load()
	r.Want("SELECT n FROM $.t ORDER BY n", "1", "2", "2")
}

func TestAFileThatWasSetAsideStaysSoWhenItMoves(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		l := landing{r, r.Table("")}
		skipped := l.File("a.log", "n", "1")
		skipped.SetAside = "skipped by request"
		r.Load(l.table, skipped, l.File("b.log", "n", "2"))
		l.move("a.log", "c.log")
		l.load()
		wantRejects(t, r, l.table, "c.log:0::")
		r.Load(l.table, r.Retries(l.table)...)
		r.Want("SELECT n FROM $.t ORDER BY n", "1", "2")
	})
}

func TestALineThatIsBeingWrittenWaits(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("")
		growing := func(text string) pending.Input {
			input := r.Bytes("a.csv", []byte(text))
			input.Growing = true
			return input
		}
		r.Load(table, growing("n\n1\n2"))
		r.Want("SELECT n FROM $.t", "1")
		require.Empty(t, r.Load(table, r.Bytes("a.csv", []byte("n\n1\n23"))).Alerts)
		r.Load(table, growing("n\n1\n234"))
		r.Want("SELECT n FROM $.t ORDER BY n", "1", "23")
		require.Contains(t, r.Load(table, r.Bytes("a.csv", []byte("n\n1\n234\n"))).Alerts[0], "line 3")
	})
}

// meddlingFiles does something to a file each time that it has been opened.
type meddlingFiles struct {
	*source.Files
	meddle func()
}

func (m meddlingFiles) Open(ctx context.Context, url string) (io.ReadCloser, source.File, error) {
	defer m.meddle()
	return m.Files.Open(ctx, url)
}

func TestAFileThatIsOverwrittenWhileItIsReadIsNoSplice(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (n int)")
	input, loader, opens := r.File("a.csv", "n", "1", "1"), r.Loader(), 0
	loader.Files = meddlingFiles{r.Files, func() {
		opens++
		switch opens {
		case 1:
			r.File("a.csv", "n", "2", "1")
		case 2:
			r.File("a.csv", "n", "2", "2")
		}
	}}
	_, err := loader.Load(t.Context(), r.Table(""), []pending.Input{input})
	require.NoError(t, err)
	r.Want("SELECT n FROM $.t", "2", "2")
}

func TestAnArchiveThatIsOverwrittenWhileItIsReadInPlaceIsReadAgain(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (n int)")
	write := func(n string, age time.Duration) pending.Input {
		input, at := r.Bytes("a.zip", zipOfEntries(t, "a.csv", "n\n"+strings.Repeat(n+"\n", pastSample))), time.Now().Add(-age)
		require.NoError(t, os.Chtimes(input.URL, at, at))
		return input
	}
	input, loader, overwritten := write("1", time.Hour), r.Loader(), false
	loader.Progress = func(p load.Progress) {
		if p.Records > 0 && !overwritten {
			overwritten = true
			write("2", time.Minute)
		}
	}
	_, err := loader.Load(t.Context(), r.Table(""), []pending.Input{input})
	require.NoError(t, err)
	r.Want("SELECT n, COUNT(*) FROM $.t GROUP BY n", fmt.Sprint("2|", pastSample))
}

func TestAFileFromTheFutureKeepsItsFirstSighting(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		l, loader := landing{r, r.Table("key: id")}, r.Loader()
		write := func(name, row string, at time.Time) {
			require.NoError(t, os.Chtimes(l.File(name, "id,x", row).URL, at, at))
			_, err := loader.LoadAround(t.Context(), l.table, l.inputs())
			require.NoError(t, err)
		}
		write("a.csv", "1,old", time.Now().AddDate(1, 0, 0))
		write("b.csv", "1,new", time.Now())
		again := l.inputs()[0]
		again.Again = "request"
		_, err := loader.LoadAround(t.Context(), l.table, []pending.Input{again})
		require.NoError(t, err)
		r.Want("SELECT x FROM $.t", "new")
	})
}
