package conformance

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

func moveTo(r *rig.Rig, input pending.Input, name string) pending.Input {
	path := filepath.Join(r.Dir, name)
	require.NoError(r.T, os.Rename(input.URL, path))
	file, err := r.Files.Stat(r.T.Context(), path)
	require.NoError(r.T, err)
	return pending.Input{File: file}
}

func TestAnAppendsLostRejectsLoadOnce(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (x bigint, s varchar(10))")
		a, b := r.File("a.csv", "x,s", "1,a", "20,a", "30,a"), r.File("b.csv", "x,s", "21,b", "2,b")
		r.Load(r.Table("checks: {small: x < 10}"), a, b)
		looser, table := r.Table("checks: {small: x < 25}"), r.Table("")
		r.Load(looser, r.Retries(looser)...)
		loseStateStore(r)

		notes, err := r.Loader().CatchUp(t.Context(), table)
		require.NoError(t, err)
		require.Len(t, notes, 1)
		wantRejects(t, r, table, "a.csv:4::")
		r.Load(table, r.Retries(table)...)
		r.Want("SELECT x FROM $.t ORDER BY x", "1", "2", "20", "21", "30")
		wantRejects(t, r, table)
	})
}

func TestAnyNumberOfAnAppendsLostRejectsLoadOnce(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (x bigint, s varchar(50))")
		lines, random := []string{"x,s"}, rand.New(rand.NewPCG(1, 2))
		for x := range 6000 { // lines of uneven lengths make a list of several parts
			lines = append(lines, fmt.Sprint(x, ",", strings.Repeat("a", 1+random.IntN(50))))
		}
		table, file := r.Table(""), r.File("a.csv", lines...)
		r.Load(r.Table("checks: {some: x % 3 = 0}"), file, r.File("b.csv", "x,s", "6000,b", "6001,b"))
		loseStateStore(r)
		r.Load(table, file)
		r.Load(table, r.Retries(table)...)
		r.Want("SELECT COUNT(*) FROM $.t", "6002")
		r.Want("SELECT COUNT(DISTINCT x) FROM $.t", "6002")
		wantRejects(t, r, table)
	})
}

// Commit 16f6938 stored no places.
func TestLostRejectsThatTheLedgerDoesNotListDoubleNothing(t *testing.T) {
	r := rig.Postgres(t)
	table, file := r.Table(""), r.File("a.csv", "x,s", "1,a", "20,a")
	r.Load(r.Table("checks: {small: x < 10}"), file)
	r.Exec("DELETE FROM " + catalog.Qualified(catalog.FeedOf(table.Name).Ledger) + " WHERE url LIKE 'places:%'")
	loseStateStore(r)
	r.Load(table, file)
	r.Load(table, r.Retries(table)...)
	r.Want("SELECT x FROM $.t", "1")
	wantRejects(t, r, table, "a.csv:0::")
}

func TestAMovedFilesRejectsAreReadWhereItIsNow(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		table, log := r.Table("columns: {secret: drop}"), r.File("app.csv", "x,secret", "1,a", "20,b")
		r.Load(r.Table("columns: {secret: drop}, checks: {small: x < 10}"), log)
		r.Load(table, moveTo(r, log, "old.csv"), r.File("app.csv", "x,secret", "3,c", "4,d"))
		r.Load(table, r.Retries(table)...)
		r.Want("SELECT x FROM $.t ORDER BY x", "1", "3", "4", "20")
	})
}

func TestAReplayKnowsMovedAndLateFiles(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: v")
		late, early := r.File("late.csv", "id,v,x", "1,1,late"), r.File("early.csv", "id,v,x", "1,1,early")
		a, b := r.File("a.csv", "id,v,x", "1,1,a"), r.File("b.csv", "id,v,x", "1,1,b")
		r.Load(table, early, a)
		r.Load(table, b)
		b = moveTo(r, b, "moved.csv")
		r.Load(table, b)

		for _, since := range []time.Time{{}, a.Modified} {
			r.Exec("UPDATE $.t SET x = NULL")
			token := pending.NewAgainSince(since)
			require.Empty(t, r.Load(table, again(token, a)).Alerts)
			require.Empty(t, r.Load(table, again(token, b)).Alerts)
			r.Want("SELECT x FROM $.t", "b")
		}

		r.Load(table, late)
		token := pending.NewAgainSince(a.Modified)
		require.Len(t, r.Load(table, again(token, a), again(token, b)).Alerts, 1, "it leaves out the file that was loaded last")
		r.Want("SELECT x FROM $.t", "late")
	})
}

func TestARestoreFindsAFileThatHasMoved(t *testing.T) {
	for _, seenThere := range []bool{false, true} {
		r := rig.Postgres(t)
		table := r.Table("")
		r.Load(table, r.File("a.csv", "x", "1"))
		restore := backUp(r)
		b := r.File("b.csv", "x", "2")
		r.Load(table, b)
		next := moveTo(r, b, "moved.csv")
		if seenThere {
			r.Load(table, next)
			next = r.File("empty.csv", "x")
		}
		restore()
		r.Load(table, next)
		r.Want("SELECT x FROM $.t ORDER BY x", "1", "2")
		wantRejects(t, r, table)
	}
}

func TestARestoreToALaterBackupKeepsItsRejects(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (x bigint)")
	table, b := r.Table(""), r.File("b.csv", "x", "2", "many")
	r.Load(table, r.File("a.csv", "x", "1"))
	restoreEarlier := backUp(r)
	r.Load(table, b)
	r.Exec("ALTER SCHEMA saved RENAME TO earlier")
	restoreLater := backUp(r)
	r.Exec("ALTER SCHEMA saved RENAME TO later", "ALTER SCHEMA earlier RENAME TO saved")
	restoreEarlier()
	r.Load(table, b)
	r.Exec("DROP SCHEMA saved CASCADE", "ALTER SCHEMA later RENAME TO saved")
	restoreLater()
	r.Load(table, b)
	r.Want("SELECT x FROM $.t ORDER BY x", "1", "2")
	wantRejects(t, r, table, "b.csv:3:x:many")
}

func TestRejectsThatAnotherStateStoreHasLoadedAreClosed(t *testing.T) {
	r := rig.Postgres(t)
	table, file := r.Table(""), r.File("a.csv", "x,s", "1,a", "20,b")
	retries := []pending.Input{{Rejects: r.Load(r.Table("checks: {small: x < 10}"), file).ID}}
	laptop := r.Loader()
	laptop.Journal = journal.New(store.NewFolder(t.TempDir()))
	_, err := laptop.Load(t.Context(), table, retries)
	require.NoError(t, err)
	r.Load(table, retries...)
	r.Want("SELECT x FROM $.t ORDER BY x", "1", "20")
	wantRejects(t, r, table)
}

func TestAQueueGetsTheFilesThatASwappedInTableLacks(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		table, next := r.Table(""), r.Table("")
		next.Name.Table = "next"
		a, b, c := r.File("a.csv", "x", "1"), r.File("b.csv", "x", "2"), r.File("c.csv", "x", "3")
		r.Load(table, a)
		r.Load(next, a)
		r.Load(table, b, r.File("excluded.txt", "x", "9"))
		r.Exec("ALTER TABLE $.t RENAME TO former", "ALTER TABLE $.next RENAME TO t")

		table.Files = []string{"*.csv"}
		var queued []pending.Input
		loader := r.Loader()
		loader.Router.Config = &config.Config{Source: r.Dir, Rules: []config.Table{table}}
		loader.Requeue = func(_ context.Context, _ string, inputs []pending.Input) error {
			queued = append(queued, inputs...)
			return nil
		}
		_, err := loader.Load(t.Context(), table, []pending.Input{c})
		require.NoError(t, err)
		_, err = loader.Load(t.Context(), table, queued)
		require.NoError(t, err)
		require.Len(t, queued, 2)
		r.Want("SELECT x FROM $.t ORDER BY x", "1", "2", "3")
	})
}

func TestAListOfPlacesThatFillsSeveralPagesIsReadWhole(t *testing.T) {
	rig.EachLocal(t, func(t *testing.T, r *rig.Rig) {
		table, w := r.Table(""), r.Loader().Warehouse
		r.Load(table, r.File("a.csv", "x", "1"))
		var want, got bytes.Buffer
		var rows []string
		for number := range int64(2 * warehouse.PlacesInPage) {
			part := fmt.Append(nil, number, ",")
			want.Write(part)
			rows = append(rows, fmt.Sprintf("(1, '%s')", warehouse.PlacesEntry(strings.Repeat("a", 64), number, part).URL))
		}
		r.Exec("INSERT INTO " + catalog.Qualified(catalog.FeedOf(table.Name).Ledger) + ` ("number", url) VALUES ` + strings.Join(rows, ", "))
		view, err := w.Inspect(t.Context(), table.Name)
		require.NoError(t, err)
		require.NoError(t, w.ReadPlaces(t.Context(), view, 1, &got))
		require.Equal(t, want.String(), got.String())
	})
}
