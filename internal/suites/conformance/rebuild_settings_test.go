package conformance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestRebuildKnowsWhatEarlierSettingsLoaded(t *testing.T) {
	const keyed = "key: id, version: v"
	for _, c := range []struct {
		name, before, after, query string
		want                       []string
	}{
		{"from", keyed, keyed + ", columns: {s: {from: alt}}", idAndS, []string{"1|x", "2|z"}},
		{"version", "key: id", keyed, idAndS, []string{"1|new", "2|n/a"}},
		{"key", "mode: append", keyed, idAndS, []string{"1|new", "2|n/a"}},
		{"where", keyed + ", where: {alt: y}", keyed, idAndS, []string{"1|new", "2|n/a"}},
		{"nulls", keyed, keyed + ", columns: {s: {nulls: [n/a]}}", idAndS, []string{"1|new", "2|NULL"}},
		{"parse", keyed, keyed + ", columns: {at: {type: timestamp, parse: epoch_s}}", "SELECT at FROM $.t WHERE id = 1", []string{"1970-01-02 00:00:00"}},
		{"row_number", keyed, keyed + ", row_number: n", "SELECT n, id FROM $.t ORDER BY id", []string{"1|1", "2|2"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				r.Load(r.Table(c.before), r.File("a.json", `{"id":1,"v":2,"s":"new","alt":"x","at":86400}`))
				r.Load(r.Table(c.before), r.File("b.json", `{"id":1,"v":1,"s":"old","alt":"y","at":1}`, `{"id":2,"v":1,"s":"n/a","alt":"z"}`))
				mustRebuild(r, r.Table(c.after), false)
				r.Want(c.query, c.want...)
			})
		})
	}
}

func TestEarlierSettingsKeepNoKeyAndExplainNoEdit(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		const settings = "key: id, columns: {mail: {hash: secret-key-for-tests}, s: {from: %s}}"
		before, after := r.Table(fmt.Sprintf(settings, "a")), r.Table(fmt.Sprintf(settings, "b"))
		r.Load(before, r.File("a.csv", "id,mail,a,b", "1,m,a,b", "2,m,a,b"))
		_, state, _ := ownTable(r, before)
		require.NotContains(t, fmt.Sprint(r.Rows("SELECT * FROM "+state)), "secret-key")

		r.Exec("UPDATE $.t SET s = 'mine' WHERE id = 2")
		refusal, err := tryRebuild(r, after, false)
		require.NoError(t, err)
		require.True(t, refusal.Refused)
		require.Equal(t, []string{"id=2 (s)"}, refusal.Unexplained[0].Values.Names)
	})
}

func TestDeepVerifyNamesAColumnThatWasDropped(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id")
		r.Load(table, r.File("a.csv", "id,s", "1,a"))
		r.Exec("ALTER TABLE $.t DROP COLUMN s")
		require.Equal(t, []string{"s"}, verifyDeep(r, table).Tables[0].MissingColumns)
		mustRebuild(r, table, false)
		r.Want(idAndS, "1|a")
	})
}

func TestRebuildLeavesOpenARejectThatTheTableStillRefuses(t *testing.T) {
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (id int PRIMARY KEY, s text) PARTITION BY RANGE (id)", "CREATE TABLE $.low PARTITION OF $.t FOR VALUES FROM (0) TO (10)")
	table := r.Table("key: id")
	r.Load(table, r.File("a.csv", "id,s", "1,a", "11,b"))
	require.EqualValues(t, 1, mustRebuild(r, table, false).Rejected)
	r.Want(idAndS, "1|a")
}

func TestAnErasureOutlivesAChangeOfWhatIsHidden(t *testing.T) {
	const plain, hashed = "mode: append", "mode: append, columns: {email: {hash: secret-key-for-tests}}"
	for name, c := range map[string]struct{ before, after string }{
		"hash added": {plain, hashed}, "hash removed": {hashed, plain}, "dropped": {plain, "mode: append, columns: {email: drop}"},
		"another key": {hashed, "mode: append, columns: {email: {hash: another-key-for-tests}}"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Each(t, func(t *testing.T, r *rig.Rig) {
				r.Load(r.Table(c.before), r.File("a.csv", "email,n", ann+",1", "bo@example.com,2"))
				erase(r, r.Table(c.before), "email="+ann)
				mustRebuild(r, r.Table(c.after), true)
				r.Load(r.Table(c.after), r.File("b.csv", "email,n", "Ann@Example.com,3"))
				r.Want("SELECT n FROM $.t", "2")
			})
		})
	}
}

func TestErasingTakesWhatIsRememberedOfChildren(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: email, version: v, children: {pets: pets}")
		file := r.File("a.json", `{"email":"ann@example.com","v":1,"pets":["rex"]}`)
		r.Load(table, file)
		r.Load(table, r.File("b.json", `{"email":"ann@example.com","v":2,"n":1}`))
		remembered := r.Rows("SELECT 'penstock.' || tablename FROM pg_tables WHERE schemaname = 'penstock' AND tablename LIKE 't_pets%deleted'")[0]
		r.Want("SELECT email FROM "+remembered, ann)
		erase(r, table, "email="+ann)
		r.Want("SELECT email FROM " + remembered)
		require.Empty(t, r.Load(table, file).Alerts, "the table is empty, but was not emptied")
	})
}
