package conformance

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

// dmsTable writes the files of one DMS table, at times in 2026 that are given as "03-01 08:00".
type dmsTable struct {
	*rig.Rig
	table config.Table
}

func eachDMS(t *testing.T, settings string, test func(t *testing.T, d dmsTable)) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, s varchar(9))")
		test(t, dmsTable{r, r.Table("envelope: dms" + settings)})
	})
}

func (d dmsTable) file(name, written string, rows ...string) pending.Input {
	at, err := time.Parse("2006-01-02 15:04", "2026-"+written)
	require.NoError(d.T, err)
	return d.FileAt(strings.Replace(name, "TIME", at.Format("20060102-150405")+"000.csv", 1), at, append([]string{"Op,id,s"}, rows...)...)
}

// load gives the alerts of all the batches that it took.
func (d dmsTable) load(inputs ...pending.Input) (alerts string) {
	d.T.Helper()
	for _, batch := range d.Load(d.table, inputs...).All() {
		alerts += strings.Join(batch.Alerts, "\n")
	}
	return alerts
}

func (d dmsTable) january() {
	d.T.Helper()
	require.Empty(d.T, d.load(d.file("LOAD00000001.csv", "01-01 00:00", "I,1,a", "I,2,a", "I,3,a", "I,4,a"), d.file("TIME", "01-02 10:00", "U,1,january")))
}

func (d dmsTable) confirm() {
	d.T.Helper()
	rejects := d.Rejects(d.table)
	require.Len(d.T, rejects, 1)
	require.True(d.T, rejects[0].Unconfirmed)
	d.load(pending.Input{Rejects: rejects[0].Batch, Confirmed: true})
	require.Empty(d.T, d.Rejects(d.table))
}

func TestAReloadDeletesOnceAllItsPartsAndALaterChangeHaveCome(t *testing.T) {
	eachDMS(t, "", func(t *testing.T, d dmsTable) {
		d.january()
		require.Contains(t, d.load(d.file("LOAD00000001.csv", "03-01 08:00", "I,1,march")), "lacks 3 of the table's 4 rows")
		second := d.file("LOAD00000002.csv", "03-01 08:01", "I,2,march")
		d.load(d.file("2026/03/01/TIME", "03-01 09:00", "I,5,after"))
		d.Want(idAndS, "1|march", "2|a", "3|a", "4|a", "5|after")
		require.Equal(t, int64(2), d.Load(d.table, second).Others[0].Counts.Removed)
		require.Empty(t, d.Rejects(d.table))
		require.Equal(t, journal.Counts{Read: 2, Superseded: 2}, d.Load(d.table, d.file("TIME", "02-01 00:00", "U,1,late", "I,9,late")).Counts)
		d.Want(idAndS, "1|march", "2|march", "5|after")
	})
}

func TestAReloadWithNoLaterChangeWaitsForAPerson(t *testing.T) {
	eachDMS(t, "", func(t *testing.T, d dmsTable) {
		d.january()
		require.Contains(t, d.load(d.file("LOAD00000001.csv", "03-01 08:00", "I,1,march")), "penstock confirm")
		d.load(d.Retries(d.table)...)
		d.Want("SELECT COUNT(*) FROM $.t", "4")
		d.confirm()
		d.Want(idAndS, "1|march")
	})
}

func TestAPipelineGivesAReloadsLaterChangeTimeToCome(t *testing.T) {
	eachDMS(t, "", func(t *testing.T, d dmsTable) {
		d.january()
		loader := d.Loader()
		loader.Requeue = func(context.Context, string, []pending.Input) error { return nil }
		load := func(input pending.Input) (alerts, waiting []string) {
			loaded, err := loader.Load(t.Context(), d.table, []pending.Input{input})
			require.NoError(t, err)
			for _, batch := range loaded.All() {
				alerts = append(alerts, batch.Alerts...)
				for _, file := range batch.Files {
					if file.Status == journal.Waiting {
						waiting = append(waiting, file.URL)
					}
				}
			}
			return alerts, waiting
		}
		written := time.Now().UTC().Add(-10 * time.Minute)
		part := d.FileAt("LOAD00000001.csv", written, "Op,id,s", "I,1,new")
		for range 2 {
			alerts, waiting := load(part)
			require.Empty(t, alerts)
			require.Equal(t, []string{part.URL}, waiting)
		}
		written = written.Add(5 * time.Minute)
		for _, input := range []pending.Input{d.FileAt(written.Format("20060102-150405000.csv"), written, "Op,id,s", "I,5,after"), part} {
			alerts, waiting := load(input)
			require.Empty(t, append(alerts, waiting...))
		}
		d.Want(idAndS, "1|new", "5|after")
	})
}

func TestAReloadAsksNothingWhileALaterChangeIsInItsFolder(t *testing.T) {
	eachDMS(t, "", func(t *testing.T, d dmsTable) {
		d.january()
		change := d.file("TIME", "03-01 09:00", "I,5,after")
		require.Empty(t, d.load(d.file("LOAD00000001.csv", "03-01 08:00", "I,1,march")))
		require.Empty(t, d.load(change))
		d.Want(idAndS, "1|march", "5|after")
	})
}

func TestAReloadThatIsEmptyOrShrinksTooMuchWaitsForAPerson(t *testing.T) {
	eachDMS(t, ", snapshot: {max_shrink: 20%}", func(t *testing.T, d dmsTable) {
		rows := lines(100, func(i int) string { return fmt.Sprintf("I,%d,a", i) })
		d.load(d.file("LOAD00000001.csv", "01-01 00:00", rows...))
		require.Contains(t, d.load(d.file("LOAD00000001.csv", "03-01 08:00", rows[:70]...), d.file("TIME", "03-01 09:00", "U,1,after")), "max_shrink")
		require.Empty(t, d.load(d.file("TIME", "03-01 10:00", "U,2,after")))
		d.Want("SELECT COUNT(*) FROM $.t", "100")
		d.confirm()
		d.Want("SELECT COUNT(*) FROM $.t", "70")
		require.Contains(t, d.load(d.file("LOAD00000001.csv", "04-01 08:00"), d.file("TIME", "04-01 09:00", "I,1,april")), "it is empty")
		d.confirm()
		d.Want(idAndS, "1|april")
	})
}

func TestDamageToAReloadDeletesNothing(t *testing.T) {
	eachDMS(t, ", checks: {good: \"s <> 'bad'\"}", func(t *testing.T, d dmsTable) {
		d.january()
		second := d.file("LOAD00000002.csv", "03-01 08:01", "I,2,far too long a value", "I,3,bad")
		require.Contains(t, d.load(d.file("LOAD00000001.csv", "03-01 08:00", "I,one,march"), second, d.file("TIME", "03-01 09:00", "I,5,after")), "its key can't be read")
		d.Want("SELECT COUNT(*) FROM $.t", "5")
		skipped := d.file("LOAD00000001.csv", "03-02 00:00", "I,1,skipped")
		skipped.SetAside = "a person skipped it"
		d.load(skipped)
		d.Want("SELECT COUNT(*) FROM $.t", "5")
		d.load(d.file("LOAD00000001.csv", "03-03 00:00", "I,1,mended"))
		d.Want(idAndS, "1|mended", "2|a", "3|a", "5|after")
	})
}

func TestAReloadOfOneOfSeveralFoldersDeletesNothingByItself(t *testing.T) {
	eachDMS(t, "", func(t *testing.T, d dmsTable) {
		d.january()
		d.load(d.file("LOAD00000001.csv", "02-01 08:00", "I,1,february", "I,2,february"), d.file("TIME", "02-01 09:00", "U,1,after"))
		require.Contains(t, d.load(d.file("other/LOAD00000001.csv", "02-02 00:00", "I,11,other")), "another folder")
		require.Contains(t, d.load(d.file("LOAD00000001.csv", "03-01 08:00", "I,1,march"), d.file("TIME", "03-01 09:00", "I,5,after")), "2 folders")
		d.Want(idAndS, "1|march", "2|february", "5|after", "11|other")
		d.load(d.file("other/LOAD00000001.csv", "03-02 00:00", "I,11,march"))
		d.confirm()
		d.Want(idAndS, "1|march", "5|after", "11|march")
	})
}

func TestKnownBytesAreNoReload(t *testing.T) {
	eachDMS(t, "", func(t *testing.T, d dmsTable) {
		d.january()
		again := func(written string) pending.Input {
			return d.file("LOAD00000001.csv", written, "I,1,a", "I,2,a", "I,3,a", "I,4,a")
		}
		require.Empty(t, d.load(again("02-01 00:00")))
		d.Want("SELECT s FROM $.t WHERE id = 1", "january")
		d.load(d.file("LOAD00000001.csv", "03-01 08:00", "I,1,march"), d.file("TIME", "03-01 09:00", "I,5,after"))
		require.Empty(t, d.load(again("04-01 00:00")))
		d.Want(idAndS, "1|march", "5|after")
	})
}

func TestAReloadIsSeenWhenTheChangesBeforeItComeLast(t *testing.T) {
	eachDMS(t, "", func(_ *testing.T, d dmsTable) {
		d.load(d.file("LOAD00000001.csv", "03-01 08:00", "I,1,march"), d.file("TIME", "03-01 09:00", "I,5,after"))
		d.load(d.file("TIME", "01-02 10:00", "U,1,january", "I,4,january"))
		d.Want(idAndS, "1|march", "5|after")
	})
}

func TestAPipelineQueuesTheUnchangedPartsOfAReload(t *testing.T) {
	eachDMS(t, "", func(t *testing.T, d dmsTable) {
		d.load(d.file("LOAD00000001.csv", "01-01 00:00", "I,1,a"), d.file("LOAD00000002.csv", "01-01 00:01", "I,2,a"), d.file("TIME", "01-02 10:00", "U,1,january"))
		d.load(d.file("LOAD00000001.csv", "03-01 08:00", "I,1,a"))
		loader := d.Loader()
		var queued []pending.Input
		loader.Requeue = func(_ context.Context, _ string, inputs []pending.Input) error {
			queued = append(queued, inputs...)
			return nil
		}
		_, err := loader.Load(t.Context(), d.table, []pending.Input{d.file("LOAD00000002.csv", "03-01 08:01", "I,3,march"), d.file("TIME", "03-01 09:00", "I,5,after")})
		require.NoError(t, err)
		d.Want(idAndS, "1|january", "2|a", "3|march", "5|after")
		_, err = loader.Load(t.Context(), d.table, queued)
		require.NoError(t, err)
		require.Len(t, queued, 1)
		d.Want(idAndS, "1|a", "3|march", "5|after")
	})
}

func TestAReloadUnderOtherNamesAfterDMSHasEmptiedTheFolder(t *testing.T) {
	eachDMS(t, "", func(t *testing.T, d dmsTable) {
		d.january()
		require.NoError(t, os.RemoveAll(d.Dir))
		d.load()
		d.load(d.file("SEGMENT1_LOAD00000001.csv", "03-01 08:00", "I,1,march"), d.file("TIME", "03-01 09:00", "I,5,after"))
		d.Want(idAndS, "1|march", "5|after")
	})
}

func TestATruncateIsCountedAndFreesUniqueValues(t *testing.T) {
	event := func(op string, lsn int, row string) string {
		return fmt.Sprintf(`{"op":%q,"after":%s,"source":{"name":"a","lsn":%d,"ts_ms":1767225600000}}`, op, row, lsn)
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, s varchar(9) UNIQUE)", "INSERT INTO $.t VALUES (9, 'old')")
		table := r.Table("envelope: debezium, truncate: apply")
		require.Equal(t, journal.Counts{Read: 1, Applied: 1, Removed: 1}, r.Load(table, r.File("0.json", event("t", 5, "null"))).Counts)
		r.Load(table, r.File("1.json", event("c", 10, `{"id":1,"s":"x"}`)))
		batch := r.Load(table, r.File("2.json", event("t", 3, "null"), event("c", 15, `{"id":3,"s":"y"}`), event("t", 20, "null"),
			event("c", 30, `{"id":2,"s":"x"}`), event("c", 31, `{"id":4,"s":"y"}`)))
		require.Equal(t, journal.Counts{Read: 5, Applied: 3, Superseded: 2, Removed: 1}, batch.Counts)
		shard := strings.NewReplacer(`"a"`, `"b"`)
		r.Load(table, r.File("3.json", shard.Replace(event("c", 1, `{"id":7,"s":"z"}`)), shard.Replace(event("t", 2, "null"))))
		wantRejects(t, r, table, "3.json:2:op:t")
		r.Want(idAndS, "2|x", "4|y", "7|z")
	})
}

func TestATruncateTakesTheChildrenToo(t *testing.T) {
	event := func(op string, id int) string {
		return fmt.Sprintf(`{"op":%q,"after":{"id":%d,"items":[{"n":1}]},"source":{"lsn":%[2]d,"ts_ms":1767225600000}}`, op, id)
	}
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("envelope: debezium, key: id, truncate: apply, children: {items: items}")
		for i, line := range []string{event("c", 1), event("c", 4), event("t", 3), event("c", 2)} {
			r.Load(table, r.File(fmt.Sprint(i, ".json"), line))
		}
		r.Want("SELECT id FROM $.t", "4")
		r.Want("SELECT COUNT(*) FROM $.t_items", "1")
	})
}

func TestTheTimesInItsRowsShowAReloadInACopiedBucket(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("envelope: dms, key: id")
		copied := func(name string, rows ...string) pending.Input {
			return r.FileAt(name, time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC), append([]string{"Op,at,id,s"}, rows...)...)
		}
		files := map[rune]func(folder string) pending.Input{
			'b': func(folder string) pending.Input {
				return copied(folder+"/20260102-100000000.csv", "U,2026-01-02 09:59:30.000000,1,january", "I,2026-01-02 09:59:31.000000,9,january")
			},
			'L': func(folder string) pending.Input {
				return copied(folder+"/LOAD00000001.csv", "I,2026-03-01 08:00:00.120000,1,march", "I,2026-03-01 08:00:00.120000,2,march")
			},
			'M': func(folder string) pending.Input {
				return copied(folder+"/LOAD00000002.csv", "I,2026-03-01 08:00:10.120000,3,march")
			},
			'a': func(folder string) pending.Input {
				return copied(folder+"/20260301-090000000.csv", "U,2026-03-01 08:59:30.000000,2,after")
			},
		}
		for _, order := range []string{"bLMa", "b L a M", "LM a b", "a b M L"} {
			r.Exec("DROP TABLE IF EXISTS $.t")
			for batch := range strings.FieldsSeq(order) {
				var inputs []pending.Input
				for _, name := range batch {
					inputs = append(inputs, files[name](strings.ReplaceAll(order, " ", "_")))
				}
				r.Load(table, inputs...)
			}
			r.Want(idAndS, "1|march", "2|after", "3|march")
		}
	})
}

func TestATimeOfTheSourcesOwnShowsNoReload(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		copied := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
		r.Load(r.Table("envelope: dms, key: id"), r.FileAt("LOAD00000001.csv", copied, "expires,id,s", "2026-05-01 08:00:00.120000,1,first"),
			r.FileAt("20260102-100000000.csv", copied, "Op,expires,id,s", "U,2026-05-02 09:59:30.120000,1,changed"))
		r.Want(idAndS, "1|changed")
	})
}
