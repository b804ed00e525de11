package conformance

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/internal/testkit/testfile"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate/verify"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// smallDisk has room for about 100 short records in a slice.
const smallDisk = 56 << 10

// slicer loads with little disk, and counts the bytes that it fetches.
type slicer struct {
	load.Files
	rig     *rig.Rig
	loader  *load.Loader
	table   config.Table
	fetched atomic.Int64
	batches []journal.Batch
}

func newSlicer(r *rig.Rig, table config.Table, disk int64) *slicer {
	s := &slicer{Files: r.Files, rig: r, loader: r.Loader(), table: table}
	s.loader.Disk, s.loader.Files = disk, s
	return s
}

type countedBody struct {
	io.ReadCloser
	fetched *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.fetched.Add(int64(n))
	return n, err
}

func (b countedBody) Range(ctx context.Context, offset, size int64) (io.ReadCloser, error) {
	body, err := b.ReadCloser.(source.Ranger).Range(ctx, offset, size)
	return countedBody{body, b.fetched}, err
}

func (s *slicer) Open(ctx context.Context, url string) (io.ReadCloser, source.File, error) {
	body, file, err := s.Files.Open(ctx, url)
	if source.IsS3(url) {
		body = countedBody{body, &s.fetched}
	}
	return body, file, err
}

// one loads a batch, and returns what it left.
func (s *slicer) one(inputs ...pending.Input) []pending.Input {
	s.rig.T.Helper()
	batch, err := s.loader.LoadAround(s.rig.T.Context(), s.table, inputs)
	require.NoError(s.rig.T, err)
	s.batches = append(s.batches, batch.All()...)
	return batch.AllLeft()
}

func (s *slicer) all(inputs ...pending.Input) {
	s.rig.T.Helper()
	for len(inputs) > 0 {
		require.Less(s.rig.T, len(s.batches), 200, "the slices never end")
		inputs = s.one(inputs...)
	}
}

func (s *slicer) alerts() string {
	var all []string
	for _, b := range s.batches {
		all = append(all, b.Alerts...)
	}
	return strings.Join(all, "\n")
}

// account is what must not depend on how the files were sliced. A key's record is applied, and not
// superseded, if its successor is in a later slice.
func (s *slicer) account(queries ...string) (account []string) {
	var counts journal.Counts
	for _, b := range s.batches {
		counts.Add(b.Counts)
		if b.Counts.Rejected == 0 {
			continue
		}
		for reject, err := range s.rig.Journal.Rejects(s.rig.T.Context(), b.Table, b.ID) {
			require.NoError(s.rig.T, err)
			o := reject.Origin
			account = append(account, fmt.Sprint(reject.File, reject.Line, o.Ordinal, o.Start, o.Revision, reject.Text, reject.Reason))
		}
	}
	slices.Sort(account)
	account = append(account, fmt.Sprint(counts.Read, counts.Applied+counts.Superseded, counts.Filtered, counts.Rejected))
	for _, sql := range queries {
		account = append(account, s.rig.Rows(sql)...)
	}
	return account
}

func numbers(from, to int) []string {
	return append([]string{"n,note"}, lines(to-from+1, func(i int) string { return fmt.Sprintf("%d,note", from+i-1) })...)
}

func TestSlicesEndAsOneBatchWould(t *testing.T) {
	changes := lines(450, func(i int) string {
		switch id := i * 7 % 53; {
		case i%41 == 0:
			return `{"id":`
		case i%37 == 0:
			return fmt.Sprintf(`{"id":%d,"v":%d,"x":"many"}`, id, i)
		case i%11 == 0:
			return fmt.Sprintf(`{"id":%d,"v":%d,"op":"D"}`, id, i*13%451)
		case i%3 == 0:
			return fmt.Sprintf(`{"id":%d,"v":%d,"y":"patch %[2]d"}`, id, i*13%451)
		default:
			return fmt.Sprintf(`{"id":%d,"v":%d,"x":%d,"y":"whole"}`, id, i*13%451, i)
		}
	})
	const columns = ", columns: {id: bigint, v: bigint, x: bigint}"
	for name, c := range map[string]struct{ settings, also string }{
		"by arrival": {settings: "key: id, delete_when: {op: D}"},
		"history":    {"key: id, version: v, history: true, delete_when: {op: D}", "SELECT id, valid_from, valid_to, x, y FROM $.t_history ORDER BY 1, 2"},
		"append":     {settings: "row_number: n"},
		"insert":     {settings: "key: id, mode: insert, row_number: n"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				table := r.Table(c.settings + columns)
				inputs := []pending.Input{r.File("z.json", changes[:5]...), r.File("large.json", changes...), r.File("a.json", `{"id":7,"v":900,"x":0,"y":"last"}`)}
				queries := slices.DeleteFunc([]string{"SELECT * FROM $.t ORDER BY id, v, x, y, 1", c.also}, func(sql string) bool { return sql == "" })
				if c.settings == "row_number: n" {
					queries = []string{"SELECT * FROM $.t ORDER BY n"}
				}
				whole := newSlicer(r, table, 0)
				whole.all(inputs...)
				require.Len(t, whole.batches, 1)
				want := whole.account(queries...)

				r.Exec("DROP TABLE $.t", "DROP TABLE IF EXISTS $.t_history")
				sliced := newSlicer(r, table, smallDisk)
				sliced.all(inputs...)
				require.Greater(t, len(sliced.batches), 4)
				require.Equal(t, want, sliced.account(queries...))
				require.Equal(t, journal.Unchanged, r.Load(table, inputs...).Outcome)
			})
		})
	}
}

func TestEveryFormatLoadsInSlicesFromS3(t *testing.T) {
	const rows, disk = 24_000, 1 << 20
	note := func(n int) string { return fmt.Sprintf("%x", uint64(n)*0x9e3779b97f4a7c15) }
	typed := testfile.Table{
		Columns: []testfile.Column{{Name: "n", Type: testfile.Bigint}, {Name: "note", Type: testfile.Text}}, Rows: rows,
		Value: func(row, _ int) (int64, []byte) { return int64(row + 1), []byte(note(row + 1)) },
	}
	text := func(head, format string) func(io.Writer) error {
		return func(w io.Writer) error {
			_, err := io.WriteString(w, head+strings.Join(lines(rows, func(n int) string { return fmt.Sprintf(format, n, note(n)) }), "\n")+"\n")
			return err
		}
	}
	groups := func(w io.Writer) error {
		type row struct {
			N    int64  `parquet:"n"`
			Note string `parquet:"note"`
		}
		all := make([]row, rows)
		for i := range all {
			all[i] = row{int64(i + 1), note(i + 1)}
		}
		return parquet.Write(w, all, parquet.MaxRowsPerRowGroup(700))
	}
	csv := text("n;note\n", "%d;%s")
	for name, c := range map[string]struct {
		packing string
		write   func(io.Writer) error
		seeks   bool
	}{
		"csv": {"none", csv, true}, "json": {"none", text("", `{"n":%d,"note":%q}`), true}, "parquet": {"none", groups, true},
		"avro": {"none", typed.WriteAvro, false}, "xlsx": {"none", typed.WriteXLSX, false},
		"gzip": {"gzip", csv, false}, "zip": {"zip", csv, false}, "tar of parquet": {"tar", groups, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.Standin(t, standin.Options{})
			var data bytes.Buffer
			require.NoError(t, testfile.Pack(&data, c.packing, c.write))
			r.S3.Bucket(t, "source")
			input := putObject(r, "large", data.Bytes())
			s := newSlicer(r, r.Table("row_number: place"), disk)
			s.all(input)
			require.Greater(t, len(s.batches), 3)
			r.Want("SELECT count(*), count(DISTINCT note), max(n) FROM $.t WHERE n = place", "24000|24000|24000")
			if c.seeks { // The first slice is read twice, for its types, and each reads the file's head.
				require.Less(t, s.fetched.Load(), 3*input.Size+int64(len(s.batches))<<17)
			}
			sum := sha256.Sum256(data.Bytes())
			view, err := s.loader.Warehouse.Inspect(t.Context(), s.table.Name)
			require.NoError(t, err)
			entries, err := s.loader.Warehouse.Entries(t.Context(), view, []string{input.URL})
			require.NoError(t, err)
			require.Equal(t, hex.EncodeToString(sum[:]), entries[input.URL][len(s.batches)-1].Digest)
			require.Empty(t, view.Table().Memory.Bookmarks)
		})
	}
}

func putObject(r *rig.Rig, key string, data []byte) pending.Input {
	r.S3.Put(r.T, "source", key, data)
	file, err := r.Files.Stat(r.T.Context(), "s3://source/"+key)
	require.NoError(r.T, err)
	return pending.Input{File: file}
}

func TestAFileThatChangesBetweenSlices(t *testing.T) {
	const each = "SELECT count(*), count(DISTINCT n), max(n) FROM $.t"
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		s := newSlicer(r, r.Table("mode: append"), smallDisk)
		s.one(r.File("a.csv", numbers(1, 300)...))
		s.one(r.File("a.csv", numbers(1, 400)...))
		require.NoError(t, os.Rename(r.Dir+"/a.csv", r.Dir+"/b.csv"))
		moved, err := r.Files.Stat(t.Context(), r.Dir+"/b.csv")
		require.NoError(t, err)
		s.all(pending.Input{File: moved})
		r.Want(each, "400|400|400")
		s.all(r.File("b.csv", numbers(1, 700)...))
		r.Want(each, "700|700|700")
		require.Empty(t, s.alerts())

		r.Exec("DROP TABLE $.t")
		require.NoError(t, os.Remove(moved.URL))
		left := s.one(r.File("c.csv", numbers(1, 300)...))
		r.File("c.csv", numbers(1001, 1300)...)
		s.all(left...)
		r.Want("SELECT count(*) FROM $.t WHERE n > 1000", "0")
		require.Contains(t, r.Rejects(s.table)[0].Reason, "penstock rebuild --force")
		mustRebuild(r, s.table, true)
		s.all(r.Retries(s.table)...)
		r.Want(each, "300|300|1300")
	})
}

func TestAnOverwrittenFileIsNotReadToItsEndBeforeItsFirstSlice(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	r.S3.Bucket(t, "source")
	s := newSlicer(r, r.Table("mode: append"), 4<<20)
	version := func(name string) []byte {
		rows := lines(400, func(i int) string { return fmt.Sprintf("%d,%s", i, strings.Repeat(name, 20_000)) })
		return []byte("n,note\n" + strings.Join(rows, "\n") + "\n")
	}
	s.all(putObject(r, "a.csv", version("x")))
	s.fetched.Store(0)
	overwritten := putObject(r, "a.csv", version("y"))
	left := s.one(overwritten)
	require.Less(t, s.fetched.Load(), overwritten.Size)
	s.all(left...)
	s.all(putObject(r, "a.csv", version("x")))
	s.all(putObject(r, "a.csv", append(version("y"), "0,grown\n"...)))
	r.Want("SELECT count(*), count(DISTINCT note) FROM $.t", "801|3")
}

func TestSlicesKeepTheOrderOfTheHourThatClocksRepeat(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		delivered := func(named, written string, rows ...string) pending.Input {
			file := r.File("s-1-2026-11-01-"+named+"-00-0b9e1c1e-7a3d-4f6b-9d57-0a1b2c3d4e5f", rows...)
			at, err := time.Parse(time.RFC3339, "2026-11-01T"+written+":00Z")
			require.NoError(t, err)
			require.NoError(t, os.Chtimes(file.URL, at, at))
			file.File, err = r.Files.Stat(t.Context(), file.URL)
			require.NoError(t, err)
			return file
		}
		tied := func(note string) []string {
			return lines(200, func(i int) string { return fmt.Sprintf(`{"n":%d,"v":1,"note":%q}`, i, note) })
		}
		s := newSlicer(r, r.Table("key: n, version: v"), smallDisk)
		s.all(delivered("00-10", "04:11", tied("first")[0]))
		s.all(delivered("01-10", "06:11", tied("winter")...), delivered("01-50", "05:51", tied("summer")...))
		r.Want("SELECT note, count(*) FROM $.t GROUP BY 1", "winter|200")
	})
}

func TestAFileThatIsFoundCorruptLateCanBeMendedOrUndone(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		s := newSlicer(r, r.Table("mode: append"), smallDisk)
		array := func(from int) []byte {
			return []byte("[" + strings.Join(lines(350, func(i int) string { return fmt.Sprintf(`{"n":%d}`, from+i) }), ",\n") + "]")
		}
		mended, undone := array(0), array(1000)
		s.all(r.Bytes("mended.json", mended[:len(mended)-1]), r.File("next.json", `{"n":-1}`))
		require.Contains(t, s.alerts(), "penstock rebuild "+r.Schema+".t --without '"+r.Dir+"/mended.json'")
		r.Want("SELECT count(*) FROM $.t WHERE n = -1", "1")
		s.all(r.Bytes("mended.json", mended))
		r.Want("SELECT count(*), count(DISTINCT n) FROM $.t", "351|351")
		wantRejects(t, r, s.table)

		cut := r.Bytes("undone.json", undone[:len(undone)-1])
		s.all(cut)
		s.all(cut)
		r.Want("SELECT count(*) > 0, count(*) = count(DISTINCT n) FROM $.t WHERE n > 1000", "t|t")
		mustRebuild(r, s.table, false, cut)
		s.all(cut)
		r.Want("SELECT count(*), max(n) FROM $.t", "351|350")
	})
}

func TestRowsThatContradictTheEarlierSlicesDialectSetTheFileAside(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		s := newSlicer(r, r.Table("format: {delimiter: '|'}"), smallDisk)
		rows := lines(300, func(i int) string { return fmt.Sprintf("%d|", i) })
		s.all(r.File("a.csv", slices.Concat([]string{"n|note"}, rows, []string{`301|\N`})...))
		require.Contains(t, s.alerts(), "was set aside")
		require.Contains(t, r.Rejects(s.table)[0].Reason, "otherwise than its earlier slices")
	})
}

func TestAHalfLoadedFileIsSkippedReplayedVerifiedAndRebuilt(t *testing.T) {
	const each = "SELECT count(*), count(DISTINCT n) FROM $.t"
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		s := newSlicer(r, r.Table("mode: append"), smallDisk)
		s.all(r.File("small.csv", numbers(1, 5)...))
		large := r.File("large.csv", numbers(6, 405)...)
		left := s.one(large)
		view, err := s.loader.Warehouse.Inspect(t.Context(), s.table.Name)
		require.NoError(t, err)
		require.NotContains(t, string(view.Table().Memory.Bookmarks[0].Hash), "note", "the state holds nothing of a record")
		unloaded, err := s.loader.Unloaded(t.Context(), s.table, []source.File{large.File})
		require.NoError(t, err)
		require.Len(t, unloaded, 1)
		report, err := verify.Files.Do(t.Context(), siteOf(r, s.table), verify.FilesRequest{Tables: []string{s.table.Name.String()}})
		require.NoError(t, err)
		require.Equal(t, []string{large.URL}, report.Tables[0].NotLoaded.Names)
		require.Contains(t, strings.Join(verifyDeep(r, s.table).Unjudged, "\n"), "loaded in part")

		mustRebuild(r, s.table, true)
		r.Want(each, "5|5")
		left = s.one(left...)
		left[0].SetAside = "skipped"
		require.Empty(t, s.one(left...))
		require.Empty(t, s.one(large), "it stays skipped")
		s.all(r.Retries(s.table)...)
		r.Want(each, "405|405")
		wantRejects(t, r, s.table)

		site := siteOf(r, s.table)
		site.Until = time.Now().Add(time.Hour)
		deep, err := verify.Rows.Do(t.Context(), site, s.table.Name.String())
		require.NoError(t, err)
		require.False(t, deep.Differs())
	})
}

func TestAFileIsAppliedAgainInSlices(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		s := newSlicer(r, r.Table("key: n"), smallDisk)
		input := r.File("a.csv", numbers(1, 350)...)
		s.all(input)
		r.Exec("UPDATE $.t SET note = 'edited'")
		input.Again = pending.NewAgainSince(time.Time{})
		s.all(input)
		r.Want("SELECT note, count(*) FROM $.t GROUP BY 1", "note|350")
		s.one(input)
		require.Equal(t, journal.Unchanged, s.batches[len(s.batches)-1].Outcome)
	})
}

func TestTheRejectsOfSlicesAreRetriedFromTheFile(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		const private = "columns: {note: {drop: true}, day: {type: date%s}}" // so the rejects keep no copy
		s := newSlicer(r, r.Table(fmt.Sprintf(private, "")), smallDisk)
		rows := lines(350, func(i int) string {
			return fmt.Sprintf("%d,note,%s", i, []string{"03/04/2026", "2026-04-03"}[min(i%50, 1)])
		})
		s.all(r.File("a.csv", append([]string{"n,note,day"}, rows...)...))
		require.Len(t, r.Rejects(s.table), 7)
		s.all(r.Retries(s.table)...)
		require.Len(t, r.Rejects(s.table), 7)
		s.table = r.Table(fmt.Sprintf(private, ", parse: DD/MM/YYYY"))
		s.all(r.Retries(s.table)...)
		wantRejects(t, r, s.table)
		r.Want("SELECT day, count(*), count(DISTINCT n) FROM $.t GROUP BY 1", "2026-04-03|350|350")
	})
}

func TestMaxRejectsCountsAllOfAFilesSlices(t *testing.T) {
	early := lines(400, func(i int) string { return []string{"x", "1"}[min(i/21, 1)] })
	spread := lines(400, func(i int) string { return []string{"x", "1"}[min(i%20, 1)] })
	for limit, c := range map[string]struct {
		rows     []string
		setAside bool
	}{"6%": {early, false}, "4%": {early, true}, "20": {spread, false}, "19": {spread, true}} {
		t.Run(limit, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				s := newSlicer(r, r.Table("columns: {n: bigint}, max_rejects: "+limit), smallDisk)
				s.all(r.File("a.csv", append([]string{"n"}, c.rows...)...))
				require.Equal(t, c.setAside, strings.Contains(s.alerts(), "was set aside"))
			})
		})
	}
}

func TestASetIsNeverSliced(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		for _, mode := range []config.Mode{config.Snapshot, config.Replace} {
			s := newSlicer(r, r.Table("mode: snapshot"), smallDisk)
			s.table.Mode = mode
			require.Empty(t, s.one(r.File(string(mode)+".csv", numbers(1, 400)...)))
			r.Want("SELECT count(*) FROM $.t", "400")
		}
	})
}

func TestAReloadClosesOnlyOnceItsLastSliceIsLoaded(t *testing.T) {
	eachDMS(t, "", func(t *testing.T, d dmsTable) {
		rows := func(last int, s string) []string {
			return lines(last, func(i int) string { return fmt.Sprintf("I,%d,%s", i, s) })
		}
		s := newSlicer(d.Rig, d.table, smallDisk)
		s.all(d.file("LOAD00000001.csv", "01-01 00:00", rows(400, "january")...), d.file("TIME", "01-02 10:00", "U,1,changed"))
		d.Want("SELECT s, count(*) FROM $.t GROUP BY 1 ORDER BY 1", "changed|1", "january|399")

		march := rows(390, "march")
		march[1] = "I,2,far too long" // its row must outlast the reload, though an early slice rejects it
		left := s.one(d.file("LOAD00000001.csv", "03-01 08:00", march...))
		s.all(d.file("TIME", "03-01 09:00", "U,389,after"))
		d.Want("SELECT count(*) FROM $.t", "400")
		s.all(left...)
		d.Want("SELECT s, count(*) FROM $.t GROUP BY 1 ORDER BY 1", "after|1", "january|1", "march|388")
		var changes []string
		for _, b := range s.batches {
			changes = append(changes, b.Changes...)
		}
		require.Equal(t, 1, strings.Count(strings.Join(changes, "\n"), "DMS has reloaded"))
	})
}
