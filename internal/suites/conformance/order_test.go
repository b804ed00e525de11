package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/journal"
)

func TestWithoutAVersionArrivalDecides(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, delete_when: {op: D}, history: true")
		early := r.File("z.csv", "id,x", "1,early", "2,early", "3,early")
		late := r.File("a.csv", "id,x,op", "1,first,", "1,late,", "2,,D")
		r.Load(table, late)
		r.Load(table, early)
		r.Want("SELECT id, x FROM $.t ORDER BY id", "1|late", "3|early")
		r.Want("SELECT x, EXTRACT(epoch FROM valid_from)::bigint % 60, EXTRACT(epoch FROM valid_to)::bigint % 60 FROM $.t_history WHERE id < 3 ORDER BY id, _penstock_order",
			"early|1|2", "first|2|2", "late|2|NULL", "early|1|2")
		require.Len(r.T, columnTypes(r), 3)
	})
}

func TestVersionsCompareAsTheirTypes(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: [id, part], version: [day, v]")
		batch := r.Load(table, r.File("a.json",
			`{"id":1,"part":"a","day":"2026-01-02","v":"10","x":"ten"}`, `{"id":1,"part":"a","day":"2026-01-02","v":"9","x":"nine"}`,
			`{"id":1,"part":"b","day":"2026-01-02","v":"1","x":"new"}`, `{"id":1,"part":"b","day":"2026-01-01","v":"2","x":"old"}`,
			`{"id":1,"part":"c","day":"2026-01-01","x":"unversioned"}`, `{"part":"c","day":"2026-01-01","v":"1"}`))
		require.Equal(t, journal.Counts{Read: 6, Applied: 2, Superseded: 2, Rejected: 2}, batch.Counts)
		r.Exec("INSERT INTO $.t (id, part) VALUES (2, 'a')")
		r.Load(table, r.File("b.csv", "id,part,day,v,x", "1,a,2026-01-02,10,tie", "1,b,2026-01-01,99,stale", "2,a,2020-01-01,0,over null"))
		r.Want("SELECT x FROM $.t ORDER BY id, part", "tie", "new", "over null")
	})
}

func TestOrderLastInTheVersionMakesTiesExact(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: [v, _penstock_order]")
		early, late := r.File("b.csv", "id,v,x", "1,1,early"), r.File("a.csv", "id,v,x", "1,1,late")
		r.Load(table, late)
		r.Load(table, early)
		r.Want("SELECT x FROM $.t", "late")
	})
}

func TestInsertKeepsTheFirstRecordLoaded(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("mode: insert, key: id")
		r.Load(table, r.File("a.csv", "id,x", "a,first", "a,second"))
		r.Load(table, r.File("b.json", `{"id":"a","x":"third"}`, `{"id":"b"}`, `{"id":"b","x":"second"}`))
		r.Want("SELECT * FROM $.t ORDER BY id", "a|first", "b|NULL")
	})
}

func TestAbsentIsNotNull(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint NOT NULL, x varchar(9) DEFAULT 'default', y varchar(9))")
		table := r.Table("key: id")
		r.Load(table, r.File("a.csv", "id,x,y", `1,"",`, "2,x,y", "3,x,y", `4," x ","a,""b""`+"\n\\\""))
		r.Load(table, r.File("b.json", `{"id":2,"x":null}`, `{"id":5}`))
		r.Load(r.Table("key: id, absent: null"), r.File("c.json", `{"id":3,"y":"kept"}`))
		r.Want("SELECT id, x, y FROM $.t ORDER BY id", "1||NULL", "2|NULL|y", "3|NULL|kept", "4| x |a,\"b\"\n\\", "5|default|NULL")
	})
}

func TestDuplicatesInTheTargetGainNoMore(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint, v bigint)", "INSERT INTO $.t VALUES (1, 1), (1, 2)")
		r.Load(r.Table("key: id, version: v"), r.File("a.csv", "id,v", "1,3", "0,3"))
		r.Want("SELECT * FROM $.t ORDER BY id", "0|3", "1|3", "1|3")
	})
}

func TestKeysAreEqualByTheWarehousesRule(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		r.Load(r.Table("key: id, version: v"), r.File("a.json", `{"id":"a ","v":2}`, `{"id":"a","v":1}`))
		if r.Redshift {
			r.Want("SELECT v FROM $.t", "2")
		} else {
			r.Want("SELECT v FROM $.t ORDER BY v", "1", "2")
		}
	})
}

func TestAChangeStreamNeedsAKey(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		_, err := r.Try(r.Table("envelope: dms"), r.File("20260101-000000000.csv", "Op,id", "I,1"))
		require.ErrorAs(t, err, new(*load.ConfigError))
	})
}

func TestDMSFullLoadComesBeforeChangesUnlessItIsAReload(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint PRIMARY KEY, x varchar(9))")
		table := r.Table("envelope: dms")
		r.Load(table, r.File("20251201-000000000.csv", "U,1,changed", "D,2,"))
		require.Empty(t, r.Load(table, r.File("LOAD00000001.csv", "1,full", "2,full", "3,full")).Alerts)
		r.Want("SELECT id, x FROM $.t ORDER BY id", "1|changed", "3|full")
		require.Contains(t, r.Load(table, r.File("LOAD00000001.csv", "1,reload", "3,reload")).Changes[0], "DMS has reloaded")
		r.Want("SELECT id, x FROM $.t ORDER BY id", "1|reload", "3|reload")
	})
}

func TestStreamsSupplyTheirKeyAndVersion(t *testing.T) {
	item := func(event, id, millis, more string) string {
		key := `"id":{"S":"` + id + `"}`
		return `{"eventName":"` + event + `","dynamodb":{"ApproximateCreationDateTime":` + millis + `,"Keys":{` + key + `},"NewImage":{` + key + more + `}}}`
	}
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("envelope: dynamodb")
		r.Load(table, r.File("a.json", item("INSERT", "a", "1767225600001", `,"n":{"N":"1"},"x":{"S":"x"}`), item("REMOVE", "b", "1767225600005", "")))
		r.Load(table, r.File("b.json", item("MODIFY", "a", "1767225600003", `,"n":{"N":"3"}`),
			item("MODIFY", "a", "1767225600002", `,"n":{"N":"2"}`), item("INSERT", "b", "1767225600004", "")))
		r.Want("SELECT id, n, x FROM $.t", "a|3|NULL")
	})
}
