package conformance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/rig"
)

// wantOneScope delivers sets out of order under two spellings, which a column of a type must hold equal.
func wantOneScope(r *rig.Rig, columnType, one, other string) {
	for _, key := range []string{"", ", key: id", ", key: [m, id]"} {
		r.Exec("CREATE TABLE $.t (id bigint, s varchar(9), m " + columnType + ")")
		table := r.Table(`mode: snapshot, snapshot: {scope: [m], order: "{day}"}` + key)
		for _, step := range []struct{ spelling, day, want string }{
			{one, "2", "2"}, {other, "1", "2"}, {other, "5", "5"}, {one, "4", "5"}, {one, "7", "7"}, {other, "6", "7"},
		} {
			input := partFile(r, fmt.Sprintf("m=%s/%s.csv", step.spelling, step.day), "id,s", "1,"+step.day)
			input.Captures["day"] = step.day
			batch := r.Load(table, input)
			r.Want(idAndS, "1|"+step.want)
			require.Equal(r.T, step.day != step.want, len(batch.Alerts) > 0)
		}
		r.Exec("DROP TABLE $.t")
	}
}

func TestTwoSpellingsOfAScopeShareAFloor(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		wantOneScope(r, "integer", "03", "3")
		wantOneScope(r, "date", "2026-03-01", "20260301")
	})
	r := rig.Postgres(t)
	wantOneScope(r, "numeric", "1.50", "1.5")
	r.Exec("CREATE COLLATION $.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
	wantOneScope(r, "text COLLATE $.caseless", "EU", "eu")
	wantOneScope(rig.Standin(t, standin.Options{}), "varchar(9) COLLATE CASE_INSENSITIVE", "EU", "eu")
}

func TestSpellingsThatATextColumnTellsApartAreTwoScopes(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("mode: snapshot, snapshot: {scope: [m]}")
		older := partFile(r, "m=EU/a.csv", "id,s", "1,a")
		r.Load(table, partFile(r, "m=eu/b.csv", "id,s", "2,b"))
		r.Load(table, older)
		r.Want(idAndS, "1|a", "2|b")
	})
}

func TestAnExportThatSpellsAScopeTwiceAsksAPerson(t *testing.T) {
	r := rig.Postgres(t)
	table := r.Table("mode: snapshot, snapshot: {scope: [m], complete: _SUCCESS}, columns: {m: int}")
	r.Load(table, partFile(r, "x/m=03/a.csv", "id,s", "1,a"), partFile(r, "x/m=3/a.csv", "id,s", "2,b"), r.File("x/_SUCCESS"))
	r.Want(idAndS, "1|a")
	require.Contains(t, r.Rejects(table)[0].Reason, "spells the same scope another way")
}
