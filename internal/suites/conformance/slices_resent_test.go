package conformance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/operate/verify"
	"github.com/penstock/penstock/shared/state/pending"
)

func TestAFileSentAnewAfterLateDamageAppendsNothingTwice(t *testing.T) {
	const each = "SELECT count(*) = count(DISTINCT n), count(*) = 350 FROM $.t"
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		s := newSlicer(r, r.Table(""), smallDisk)
		records := lines(350, func(i int) string { return fmt.Sprintf(`{"n":%d}`, i) })
		s.all(r.Bytes("a.json", []byte("["+strings.Join(records, ",\n"))))
		anew := r.File("a.json", records...)
		s.all(anew)
		s.all(r.Retries(s.table)...)
		r.Want(each, "t|f")
		require.Contains(t, r.Rejects(s.table)[0].Reason, "penstock rebuild --force")

		mustRebuild(r, s.table, true)
		s.all(r.Retries(s.table)...)
		s.all(anew)
		r.Want(each, "t|t")
		wantRejects(t, r, s.table)
	})
}

func TestAFileThatIsCopiedAgainBetweenSlicesAppendsNothingTwice(t *testing.T) {
	r := rig.Postgres(t)
	s := newSlicer(r, r.Table("mode: append"), smallDisk)
	s.one(r.File("a.csv", numbers(1, 300)...))
	s.all(r.File("a.csv", numbers(1, 10)...))
	s.all(r.File("a.csv", numbers(1, 300)...))
	r.Want("SELECT count(*), count(DISTINCT n) FROM $.t", "300|300")
	wantRejects(t, r, s.table)
}

func TestAnUpsertTakesAFileThatIsOverwrittenBetweenSlices(t *testing.T) {
	r := rig.Postgres(t)
	s := newSlicer(r, r.Table("key: n"), smallDisk)
	s.one(r.File("a.csv", numbers(1, 300)...))
	corrected := lines(300, func(i int) string { return fmt.Sprintf("%d,new", i) })
	s.all(r.File("a.csv", append([]string{"n,note"}, corrected...)...))
	r.Want("SELECT note, count(*) FROM $.t GROUP BY 1", "new|300")
	require.Equal(t, 1, strings.Count(s.alerts(), "was overwritten"))
}

func TestALogThatIsRotatedOrDeletedBetweenSlices(t *testing.T) {
	r := rig.Postgres(t)
	s := newSlicer(r, r.Table("mode: append"), smallDisk)
	verified := func() verify.Table {
		report, err := verify.Files.Do(t.Context(), siteOf(r, s.table), verify.FilesRequest{Tables: []string{s.table.Name.String()}})
		require.NoError(t, err)
		return report.Tables[0]
	}
	rotate := func(from, to string) pending.Input {
		require.NoError(t, os.Rename(r.Dir+from, r.Dir+to))
		moved, err := r.Files.Stat(t.Context(), r.Dir+to)
		require.NoError(t, err)
		return pending.Input{File: moved}
	}
	s.one(r.File("a.csv", numbers(1, 300)...))
	s.one(rotate("/a.csv", "/b.csv"))
	s.all(rotate("/b.csv", "/c.csv"), r.File("a.csv", numbers(301, 310)...))
	r.Want("SELECT count(*), count(DISTINCT n) FROM $.t", "310|310")
	require.Empty(t, s.alerts())
	require.False(t, verified().Differs())

	left := s.one(r.File("d.csv", numbers(401, 700)...))
	require.NoError(t, os.Remove(left[0].URL))
	require.Equal(t, []string{left[0].URL}, verified().GoneInPart.Names)
	require.Zero(t, verified().NotLoaded.Count)

	mustRebuild(r, s.table, true, left[0])
	r.Want("SELECT count(*), max(n) FROM $.t", "310|310")
	require.False(t, verified().Differs())
}
