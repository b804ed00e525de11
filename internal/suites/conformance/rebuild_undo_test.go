package conformance

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/operate/rebuild"
	"github.com/penstock/penstock/shared/operate/verify"
	"github.com/penstock/penstock/shared/state/pending"
)

func refusedRebuild(r *rig.Rig, table config.Table, without ...pending.Input) rebuild.Report {
	r.T.Helper()
	report, err := tryRebuild(r, table, false, without...)
	require.NoError(r.T, err)
	require.True(r.T, report.Refused)
	return report
}

func TestOnlyTheDismissedEventsOfACloudWatchRecordStayOut(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("envelope: cloudwatch, columns: {message: bigint}")
		name := table.Name.String()
		events := func(messages ...string) string {
			for i, message := range messages {
				messages[i] = fmt.Sprintf(`{"id":%[1]q,"timestamp":1,"message":%[1]q}`, message)
			}
			return `{"messageType":"DATA_MESSAGE","logEvents":[` + strings.Join(messages, ",") + `]}`
		}
		r.Load(table, r.File("dismissed.json", events("1", "two", "3")))
		sets, err := r.Journal.OpenRejects(t.Context(), name)
		require.NoError(t, err)
		_, _, err = r.Journal.Dismiss(t.Context(), name, sets[0], "")
		require.NoError(t, err)
		r.Load(table, r.File("open.json", events("4", "five")))
		require.False(t, verifyDeep(r, table).Differs())

		for range 2 {
			require.Zero(t, mustRebuild(r, r.Table("envelope: cloudwatch, columns: {message: text}"), false).Rejected)
			r.Want("SELECT message FROM $.t ORDER BY message", "1", "3", "4", "five")
			require.NoError(t, r.Journal.Expire(t.Context(), name, time.Now().Add(time.Hour)))
		}
	})
}

func TestAFileThatIsGoneIsUndoneIfItsRowsCanBeTold(t *testing.T) {
	for settings, traced := range map[string]bool{
		"key: id":                true,
		"key: id, history: true": true,
		"key: id, version: v, columns: {f: {from: $file}}": true,
		"mode: append, columns: {f: {from: $file}}":        true,
		"mode: append": false,
	} {
		t.Run(settings, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				table := r.Table(settings)
				r.Load(table, r.File("a.csv", "id,v,s", "1,1,a", "2,1,a"))
				bad := r.File("b.csv", "id,v,s", "2,2,junk", "3,2,junk")
				r.Load(table, bad)
				r.Load(table, r.File("b.csv.csv", "id,v,s", "4,1,c"))
				require.NoError(t, os.Remove(bad.URL))

				r.Exec("INSERT INTO $.t (id, v, s) VALUES (9, 1, 'by hand')")
				refusal := refusedRebuild(r, table, bad)
				require.Equal(t, traced, refusal.Untraced == nil)
				require.Equal(t, traced, refusal.Unexplained[0].Rows.Count == 1)
				r.Exec("DELETE FROM $.t WHERE id = 9")

				if !traced { // as many rows as the file gave may still be someone else's
					r.Exec("UPDATE $.t SET s = 'mine' WHERE id = 3")
					require.NotNil(t, refusedRebuild(r, table, bad).Untraced)
				}
				mustRebuild(r, table, !traced, bad)
				r.Want(idAndS, "1|a", "2|a", "4|c")
			})
		})
	}
}

func TestARebuildSaysThatItCannotTellTheRowsOfAFileThatIsGone(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v")
		r.Load(table, r.File("a.csv", "id,v,s", "1,1,a"))
		bad := r.File("b.csv", "id,v,s", "1,2,junk", "2,2,junk")
		r.Load(table, bad)
		require.NoError(t, os.Remove(bad.URL))
		untraced := refusedRebuild(r, table, bad).Untraced
		require.Equal(t, []string{bad.URL}, untraced.URLs)
		require.EqualValues(t, 2, untraced.Records)

		mustRebuild(r, table, false, r.File("b.csv", "id,v,s", "1,2,junk", "2,2,junk"))
		r.Want(idAndS, "1|a")
	})
}

func TestUndoingAFileThatIsGoneSparesAUsersOwnColumn(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id")
		r.Load(table, r.File("a.csv", "id,s", "1,a"))
		r.Exec("ALTER TABLE $.t ADD COLUMN note varchar(9)", "UPDATE $.t SET note = 'mine'")
		bad := r.File("b.csv", "id,s", "1,junk")
		r.Load(table, bad)
		require.NoError(t, os.Remove(bad.URL))
		require.Equal(t, []string{"id=1 (note)"}, refusedRebuild(r, table, bad).Unexplained[0].Values.Names)
	})
}

func TestTheSlicesOfACorruptFileAreToldFromOthersRows(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		s := newSlicer(r, r.Table("key: id, version: v"), smallDisk)
		s.all(r.File("a.json", `{"id":1,"v":1,"s":"a"}`))
		records := lines(350, func(i int) string { return fmt.Sprintf(`{"id":%d,"v":2,"s":"junk"}`, i) })
		cut := r.Bytes("cut.json", []byte("["+strings.Join(records, ",\n")))
		s.all(cut)
		r.Want("SELECT s FROM $.t WHERE id = 1", "junk")

		r.Exec("INSERT INTO $.t (id, v, s) VALUES (349, 2, 'junk')") // which the file has, after its last slice
		require.Equal(t, []string{"id=349"}, refusedRebuild(r, s.table, cut).Unexplained[0].Rows.Names)
		r.Exec("DELETE FROM $.t WHERE id = 349")
		mustRebuild(r, s.table, false, cut)
		r.Want(idAndS, "1|a")
	})
}

func TestAReplayThatReordersEqualVersionsIsNoDifference(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, now := r.Table("key: id, version: v"), time.Now()
		newer := r.FileAt("newer.csv", now.Add(-time.Hour), "id,v,s", "1,1,newer", "2,1,newer")
		older := r.FileAt("older.csv", now.Add(-2*time.Hour), "id,v,s", "1,1,older")
		r.Load(table, newer)
		r.Load(table, older)
		r.Want(idAndS, "1|older", "2|newer")
		applyAgain(r, table, older, newer)
		r.Want(idAndS, "1|newer", "2|newer")
		require.False(t, verifyDeep(r, table).Differs())
		applyAgain(r, table, older)
		require.False(t, verifyDeep(r, table).Differs())

		r.Exec("UPDATE $.t SET s = 'by hand' WHERE id = 2")
		require.Equal(t, []string{"id=2 (s)"}, verifyDeep(r, table).Tables[0].Differing.Names)
		r.Exec("UPDATE $.t SET s = 'newer' WHERE id = 2")
		require.Zero(t, mustRebuild(r, table, false).Swapped[0].Updated)
	})
}

func applyAgain(r *rig.Rig, table config.Table, inputs ...pending.Input) {
	token := pending.NewToken()
	for i := range inputs {
		inputs[i].Again = token
	}
	r.Load(table, inputs...)
}

func TestARejectThatAReplayLoadedIsNoDifference(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint, s varchar(2))")
		table, file := r.Table("key: id"), r.File("a.csv", "id,s", "1,a", "2,long")
		r.Load(table, file)
		r.Exec("ALTER TABLE $.t ALTER COLUMN s TYPE varchar(9)")
		applyAgain(r, table, file)
		require.False(t, verifyDeep(r, table).Differs())
		require.Zero(t, mustRebuild(r, table, false).Rejected)
		r.Want(idAndS, "1|a", "2|long")
	})
}

func TestAFileFromTheFutureKeepsItsRankInARebuild(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id")
		r.Load(table, r.FileAt("a.csv", time.Now().AddDate(1, 0, 0), "id,s", "1,a"))
		r.Load(table, r.FileAt("b.csv", time.Now(), "id,s", "1,b"))
		for range 2 {
			mustRebuild(r, table, false)
			r.Want(idAndS, "1|b")
		}
	})
}

func TestAnObjectThatIsUploadedAgainKeepsItsRankInARebuild(t *testing.T) {
	r := rig.Standin(t, standin.Options{})
	r.S3.Bucket(t, "landing")
	table := r.Table("key: id")
	upload := func(s string, age time.Duration) pending.Input {
		r.S3.PutAt(t, "landing", s+".csv", []byte("id,s\n1,"+s+"\n"), time.Now().Add(-age))
		file, err := r.Files.Stat(t.Context(), "s3://landing/"+s+".csv")
		require.NoError(t, err)
		return pending.Input{File: file}
	}
	r.Load(table, upload("a", 3*time.Hour), upload("b", 2*time.Hour))
	again := upload("a", time.Hour)
	r.Load(table, again)
	for range 2 {
		mustRebuild(r, table, false)
		r.Want(idAndS, "1|b")
	}

	applyAgain(r, table, again)
	r.Want(idAndS, "1|a")
	mustRebuild(r, table, false)
	r.Want(idAndS, "1|a")
}

func TestUndoingASecondDeliveryKeepsTheIdsOfTheFirst(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		identity := "GENERATED ALWAYS AS IDENTITY"
		if r.Redshift {
			identity = "IDENTITY(1, 1)"
		}
		r.Exec("CREATE TABLE $.t (n bigint " + identity + ", s varchar(9))")
		table := r.Table("mode: append")
		r.Load(table, r.File("a.csv", "s", "a", "a", "b"))
		before := r.Rows("SELECT n, s FROM $.t ORDER BY n")
		twice := r.File("b.csv", "s", "a", "b", "c")
		r.Load(table, twice)
		mustRebuild(r, table, false, twice)
		r.Want("SELECT n, s FROM $.t ORDER BY n", before...)
	})
}

func TestAnUndoneFileStaysOutThoughItGrows(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, bad := r.Table(""), r.File("b.csv", "id,s", "2,junk")
		r.Load(table, r.File("a.csv", "id,s", "1,a"), bad)
		mustRebuild(r, table, false, bad)
		r.Load(table, r.File("b.csv", "id,s", "2,junk", "3,b"))
		mustRebuild(r, table, false)
		r.Load(table, r.File("b.csv", "id,s", "2,junk", "3,b", "4,b"))
		retryOpen(r, table)
		r.Want(idAndS, "1|a")
		rejects := r.Rejects(table)
		require.Len(t, rejects, 1)
		require.Contains(t, rejects[0].Reason, "stays out")

		r.Load(table, r.File("b.csv", "id,s", "2,mended", "3,b", "4,b"))
		r.Want(idAndS, "1|a", "2|mended", "3|b", "4|b")
		require.Empty(t, r.Rejects(table))
	})
}

func TestAReplayLeavesEachRejectOpenOnce(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, file := r.Table("key: id, columns: {n: bigint}"), r.File("a.csv", "id,n", "1,1", "2,two")
		r.Load(table, file, r.File("b.csv", "id,n", "3,3", "4,four"))
		for range 2 {
			applyAgain(r, table, file)
			require.Len(t, r.Rejects(table), 2)
			retryOpen(r, table)
		}
		applyAgain(r, table, file)
		require.False(t, verifyDeep(r, table).Differs())
		require.EqualValues(t, 2, mustRebuild(r, table, false).Rejected)
	})
}

func retryOpen(r *rig.Rig, table config.Table) {
	sets, err := r.Journal.OpenRejects(r.T.Context(), table.Name.String())
	require.NoError(r.T, err)
	for _, set := range sets {
		r.Load(table, pending.Input{Rejects: set.Batch})
	}
}

func TestAnInsertThatOvertookARetriedRejectIsNamedAsACause(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint, s varchar(2))")
		table := r.Table("mode: insert, key: id")
		r.Load(table, r.File("a.csv", "id,s", "1,long", "2,a"))
		r.Load(table, r.File("b.csv", "id,s", "1,b"))
		r.Exec("ALTER TABLE $.t ALTER COLUMN s TYPE varchar(9)")
		retryOpen(r, table)
		require.Contains(t, strings.Join(verifyDeep(r, table).Unjudged, " "), "older reject of its key")
		require.True(t, refusedRebuild(r, table).RetriedInserts)

		mustRebuild(r, table, true)
		r.Want(idAndS, "1|long", "2|a")
		r.Exec("UPDATE $.t SET s = 'mine'")
		require.False(t, refusedRebuild(r, table).RetriedInserts)
	})
}

func TestErasingWithholdsWhyAFileWasSetAside(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, failing := r.Table("key: id"), r.File("b.csv", "id,email", "2,"+ann)
		failing.SetAside = "it fails alone: no account for " + ann
		r.Load(table, r.File("a.csv", "id,email", "1,"+ann), failing)
		require.EqualValues(t, 1, erase(r, table, "email="+ann).Batches)
		require.NotContains(t, r.Rejects(table)[0].Reason, ann)
	})
}

func TestVerifyNamesADismissedFileThatCameBackUnread(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table, gone := r.Table("key: id"), r.FileAt("b.csv", time.Now().Add(-time.Hour), "id", "2")
		require.NoError(t, os.Remove(gone.URL))
		r.Load(table, r.File("a.csv", "id", "1"), gone)
		sets, err := r.Journal.OpenRejects(t.Context(), table.Name.String())
		require.NoError(t, err)
		_, _, err = r.Journal.Dismiss(t.Context(), table.Name.String(), sets[0], "")
		require.NoError(t, err)
		r.File("b.csv", "id", "3")
		report, err := verify.Files.Do(t.Context(), siteOf(r, table), verify.FilesRequest{Tables: []string{table.Name.String()}})
		require.NoError(t, err)
		require.Equal(t, 1, report.Tables[0].Changed.Count)
	})
}
