package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
)

const (
	noonMillis  = 1767268800000
	unavailable = `"__debezium_unavailable_value"`
)

// debeziumEvent was made some seconds after noon, and read by the connector at other seconds, unless those are negative.
func debeziumEvent(op, row string, made, read int, position string) string {
	side, captured := "after", ""
	if op == "d" {
		side = "before"
	}
	if read >= 0 {
		captured = fmt.Sprintf(`,"ts_ms":%d`, noonMillis+1000*read)
	}
	return fmt.Sprintf(`{"op":%q,%q:{%s},"source":{"ts_ms":%d,%s}%s}`, op, side, row, noonMillis+1000*made, position, captured)
}

func wal(lastCommit string, lsn int) string {
	return fmt.Sprintf(`"lsn":%d,"sequence":"[%s,%[1]d]"`, lsn, lastCommit)
}

func binlog(file, pos, row int) string {
	return fmt.Sprintf(`"file":"binlog.%06d","pos":%d,"row":%d`, file, pos, row)
}

// deliverEvents loads a new table. Each batch lists its files by their indexes, and each event is a file.
func deliverEvents(r *rig.Rig, events []string, batches ...string) (alerts []string) {
	r.Exec("DROP TABLE IF EXISTS $.t")
	return deliverMore(r, r.Table("envelope: debezium, key: id"), events, batches...)
}

func deliverMore(r *rig.Rig, table config.Table, events []string, batches ...string) (alerts []string) {
	for _, batch := range batches {
		var lines []string
		for _, index := range batch {
			lines = append(lines, events[index-'0'])
		}
		alerts = append(alerts, r.Load(table, r.File(batch+".json", lines...)).Alerts...)
	}
	return alerts
}

func TestTheFirstStreamedTransactionBeatsItsSnapshot(t *testing.T) {
	events := []string{
		debeziumEvent("u", `"id":3,"s":"before the snapshot"`, 0, 0, wal("90", 100)),
		debeziumEvent("r", `"id":1,"s":"snapshot"`, 60, 60, wal("null", 5000)),
		debeziumEvent("r", `"id":3,"s":"snapshot"`, 60, 60, wal("null", 5000)),
		debeziumEvent("u", `"id":1,"s":"first"`, 59, 70, wal("null", 4900)),
		debeziumEvent("c", `"id":2,"s":"first"`, 59, 70, wal("null", 4800)),
		debeziumEvent("u", `"id":2,"s":"second"`, 61, 71, wal("5010", 5020)),
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		for _, batches := range [][]string{{"012345"}, {"0", "12", "3", "45"}, {"3", "12", "5", "4", "0"}, {"543", "0", "21"}} {
			for _, alert := range deliverEvents(r, events, batches...) {
				require.Contains(t, alert, "a new snapshot", batches)
			}
			r.Want("SELECT s FROM $.t ORDER BY id", "first", "second", "snapshot")
		}
	})
}

func TestACompressedTransactionKeepsItsOrder(t *testing.T) {
	events := []string{
		debeziumEvent("c", `"id":1,"s":"new"`, 0, 0, binlog(3, 900, 7)),
		debeziumEvent("u", `"id":1,"s":"paid"`, 0, 0, binlog(3, 900, 0)),
	}
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		for _, batches := range [][]string{{"01"}, {"1", "0"}} {
			deliverEvents(r, events, batches...)
			r.Want("SELECT s FROM $.t", "paid")
		}
	})
}

func TestPositionsThatStartAgain(t *testing.T) {
	events := []string{
		debeziumEvent("c", `"id":1,"s":"old"`, 0, 0, binlog(9, 900, 0)),
		debeziumEvent("u", `"id":1,"s":"old, and late"`, 10, 10, binlog(9, 950, 0)),
		debeziumEvent("u", `"id":1,"s":"new"`, 40, 40, binlog(9, 400, 0)),
		debeziumEvent("c", `"id":2,"s":"new, and late"`, 30, 30, binlog(9, 300, 0)),
		debeziumEvent("c", `"id":2,"s":"old"`, 0, 0, binlog(9, 800, 0)),
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		for _, batches := range [][]string{{"40132"}, {"23104"}, {"40", "2", "1", "3"}} {
			alerts := deliverEvents(r, events, batches...)
			require.Len(t, alerts, 1, batches)
			require.Contains(t, alerts[0], "started again")
			r.Want("SELECT s FROM $.t ORDER BY id", "new", "new, and late")
		}
		deliverEvents(r, events, "2", "0")
		r.Want("SELECT s FROM $.t", "new")
		wantRejects(t, r, r.Table("envelope: debezium, key: id"), "0.json:1:source:")
	})
}

func TestALaterTimeAloneIsNoRestart(t *testing.T) {
	events := []string{
		debeziumEvent("r", `"id":1,"s":"snapshot"`, 9000, 9000, binlog(1, 4, 0)),
		debeziumEvent("u", `"id":1,"s":"short"`, 8000, 9001, binlog(1, 100, 0)),
		debeziumEvent("u", `"id":1,"s":"a long statement"`, 0, 9002, binlog(5, 100, 0)),
		debeziumEvent("u", `"id":1,"s":"short"`, 8000, 9900, binlog(1, 100, 0)), // sent again
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		for _, batches := range [][]string{{"0123"}, {"0", "1", "2", "3"}, {"2", "1", "0", "3"}} {
			require.Empty(t, deliverEvents(r, events, batches...), batches)
			r.Want("SELECT s FROM $.t", "a long statement")
		}
	})
}

func TestALaterSnapshotOrALowerPositionIsNeverPassedOverInSilence(t *testing.T) {
	events := []string{
		debeziumEvent("r", `"id":1,"s":"first"`, 0, -1, wal("null", 500)),
		debeziumEvent("u", `"id":1,"s":"changed"`, 10, -1, wal("600", 700)),
		debeziumEvent("r", `"id":1,"s":"higher"`, 300, -1, wal("null", 900)),
		debeziumEvent("r", `"id":1,"s":"lower"`, 300, -1, wal("null", 100)),
		debeziumEvent("u", `"id":1,"s":"in doubt"`, 300, -1, wal("90", 100)),
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		for last, want := range map[string][2]string{"2": {"higher", "new snapshot"}, "3": {"lower", "started again by"}, "4": {"changed", "a lower position"}} {
			alerts := deliverEvents(r, events, "0", "1", last)
			require.Len(t, alerts, 1)
			require.Contains(t, alerts[0], want[1])
			r.Want("SELECT s FROM $.t", want[0])
		}
	})
}

func TestAChangeThatMayFollowARestartIsRejectedRatherThanSuperseded(t *testing.T) {
	events := []string{
		debeziumEvent("c", `"id":1,"s":"old"`, 0, -1, binlog(2, 900, 0)),
		debeziumEvent("d", `"id":2`, 0, -1, binlog(2, 950, 0)),
		debeziumEvent("u", `"id":1,"s":"in doubt"`, 300, -1, binlog(1, 100, 0)),
		debeziumEvent("c", `"id":2,"s":"in doubt"`, 300, -1, binlog(1, 200, 0)),
		debeziumEvent("c", `"id":3,"s":"no rival"`, 300, -1, binlog(1, 300, 0)),
		debeziumEvent("u", `"id":1,"s":"a slow statement"`, 290, -1, binlog(1, 400, 0)),
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		for _, batches := range [][]string{{"01", "234"}, {"01234"}} {
			require.Len(t, deliverEvents(r, events, batches...), 1, batches)
			r.Want("SELECT s FROM $.t ORDER BY id", "old", "no rival")
		}
		require.Len(t, r.Rejects(r.Table("envelope: debezium, key: id")), 4)
		require.Len(t, deliverEvents(r, events, "2", "0"), 1)
		for _, batches := range [][]string{{"2", "5"}, {"25"}} {
			require.Empty(t, deliverEvents(r, events, batches...), batches)
			r.Want("SELECT s FROM $.t", "a slow statement")
		}
	})
}

func TestATruncateAndAChangeThatMayHaveARestartBetweenThem(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("envelope: debezium, key: id, truncate: apply")
		r.Load(table, r.File("a.json", debeziumEvent("c", `"id":1`, 0, -1, binlog(2, 800, 0)), debeziumEvent("t", "", 0, -1, binlog(2, 900, 0))))
		require.Empty(t, r.Load(table, r.File("b.json", debeziumEvent("c", `"id":2`, 0, -1, binlog(2, 950, 0)))).Alerts)
		r.Load(table, r.File("c.json", debeziumEvent("t", "", 300, -1, binlog(1, 100, 0))))
		r.Load(table, r.File("d.json", debeziumEvent("c", `"id":3`, 300, -1, binlog(1, 200, 0))))
		r.Want("SELECT id FROM $.t", "2")
		wantRejects(t, r, table, "c.json:1:source:", "d.json:1::")
	})
}

func TestDecimalsWithoutASchemaNeverLoadAsText(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		const settings = "envelope: debezium, key: id"
		events := r.File("a.json",
			debeziumEvent("c", `"id":1,"price":"B88=","pay":"TEuA","blob":"aGVsbG8=","state":"paid","rate":{"scale":3,"value":"B88="},"note":"abc="`, 0, 0, binlog(1, 4, 0)),
			debeziumEvent("c", `"id":2,"price":"AYag","pay":null,"state":"Open","rate":null,"note":"no code"`, 0, 0, binlog(1, 5, 0)))
		_, err := r.Try(r.Table(settings), events)
		require.ErrorContains(t, err, "the values of pay, price are in base64")
		_, err = r.Try(r.Table("key: id"), r.File("flat.json", `{"id":1,"price":"B88=","__deleted":"false"}`))
		require.ErrorContains(t, err, "parse: base64")

		r.Load(r.Table(settings+`, columns: {price: {type: "numeric(10,2)", parse: base64}, pay: {type: text}}`), events)
		r.Want("SELECT price, pay, state, note FROM $.t WHERE rate = 1.999", "19.99|TEuA|paid|abc=")
		r.Load(r.Table(settings), r.File("b.json", debeziumEvent("u", `"id":1,"price":"B88="`, 1, 1, binlog(1, 6, 0))))
		require.Contains(t, r.Rejects(r.Table(settings))[0].Reason, "`parse: base64`")
	})
}

func TestAnotherSourceTakesOverOrIsAShard(t *testing.T) {
	events := []string{
		debeziumEvent("c", `"id":1,"s":"old"`, 0, 0, `"name":"a",`+binlog(9, 900, 0)),
		debeziumEvent("u", `"id":1,"s":"new"`, 50, 50, `"name":"b",`+binlog(1, 4, 0)),
		debeziumEvent("c", `"id":2,"s":"shard"`, 20, 20, `"name":"a",`+binlog(9, 950, 0)),
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		for _, batches := range [][]string{{"012"}, {"0", "1", "2"}, {"1", "2", "0"}} {
			require.Empty(t, deliverEvents(r, events, batches...), batches)
			r.Want("SELECT s FROM $.t ORDER BY id", "new", "shard")
		}
	})
}

func TestAChangeWithoutAPositionIsNotSupersededInSilence(t *testing.T) {
	events := []string{debeziumEvent("c", `"id":1`, 0, 0, binlog(9, 900, 0)), debeziumEvent("r", `"id":1`, 50, 50, `"file":"","pos":0`)}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		require.Contains(t, strings.Join(deliverEvents(r, events, "0", "1"), ""), "no position")
	})
}

func TestToastValuesFollowAChangeOfKey(t *testing.T) {
	at := func(op, row string, lsn int) string { return debeziumEvent(op, row, 0, 0, wal("1", lsn)) }
	lacking := `,"s":` + unavailable + `,"doc":` + unavailable
	events := []string{
		at("c", `"id":1,"s":"it's \\long","doc":{"a":[1]}`, 10),
		at("u", `"id":1,"s":"longer","doc":`+unavailable, 20),
		at("d", `"id":1`, 30), at("c", `"id":2`+lacking, 30),
		at("d", `"id":2`, 40), at("c", `"id":3`+lacking, 40),
		at("c", `"id":1,"s":"another","doc":null`, 50),
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		for _, batches := range [][]string{{"0123456"}, {"0", "1234562345"}, {"01", "23", "456"}} {
			require.Empty(t, deliverEvents(r, events, batches...), batches)
			r.Want("SELECT id, s, CASE WHEN doc IS NULL THEN 'none' ELSE 'kept' END FROM $.t ORDER BY id", "1|another|none", "3|longer|kept")
		}
		require.Empty(t, deliverEvents(r, events, "0", "23"))
		require.Equal(t, []string{`2|it's\long|{"a":[1]}`}, []string{strings.ReplaceAll(r.Rows("SELECT id, s, doc FROM $.t")[0], " ", "")})

		for _, batches := range []string{"0 1 2 3 4 5 6", "6 5 4 3 2 1 0", "0 3 5 2 4 6 1", "0 6 2345 1"} {
			deliverEvents(r, events, strings.Fields(batches)...)
			r.Want("SELECT id, s, CASE WHEN doc IS NULL THEN 'none' ELSE 'kept' END FROM $.t ORDER BY id", "1|another|none", "3|longer|kept")
		}

		// Without the old key's file, only its row has the values, and only until it is deleted.
		table := r.Table("envelope: debezium, key: id")
		for later, want := range map[string]string{"23": "2|longer", "3 2": "2|longer", "2 3": "2|NULL"} {
			deliverEvents(r, events, "01")
			require.NoError(t, os.Remove(filepath.Join(r.Dir, "01.json")))
			alerts := deliverMore(r, table, events, strings.Fields(later)...)
			r.Want("SELECT id, s FROM $.t", want)
			require.Equal(t, later != "23", strings.Contains(strings.Join(alerts, ""), "gave its doc, s"), later)
		}
	})
}

func TestChildrenFollowAChangeOfKey(t *testing.T) {
	at := func(op, row string, lsn int) string { return debeziumEvent(op, row, 0, 0, wal("1", lsn)) }
	events := []string{
		at("c", `"id":1,"tags":["a"]`, 10), at("u", `"id":1,"tags":["b","c"]`, 20),
		at("d", `"id":1`, 30), at("c", `"id":2,"tags":[`+unavailable+`]`, 30),
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("envelope: debezium, key: id, children: {tags: tags}")
		for batches, alerts := range map[string]int{"0123": 0, "01 23": 0, "0 23 1": 0, "3 2 1 0": 2} {
			r.Exec("DROP TABLE IF EXISTS $.t_tags", "DROP TABLE IF EXISTS $.t")
			require.LessOrEqual(t, len(deliverMore(r, table, events, strings.Fields(batches)...)), alerts, batches)
			r.Want("SELECT * FROM $.t_tags ORDER BY 2", "2|0|b", "2|1|c")
		}
	})
}

func TestAFlattenedObjectFollowsAChangeOfKey(t *testing.T) {
	at := func(op, row string, lsn int) string { return debeziumEvent(op, row, 0, 0, wal("1", lsn)) }
	events := []string{
		at("c", `"id":1,"doc":{"a":"x"},"s":"long"`, 10), at("u", `"id":1,"doc":null,"s":`+unavailable, 20),
		at("d", `"id":1`, 30), at("c", `"id":2,"doc":`+unavailable+`,"s":`+unavailable, 30),
	}
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		deliverMore(r, r.Table("envelope: debezium, key: id, flatten: 1"), events, "0123")
		r.Want("SELECT id, doc_a, s FROM $.t", "2|NULL|long")
	})
}

func TestToastValuesFollowAChangeOfKeyInFlattenedEvents(t *testing.T) {
	events := []string{
		`{"id":1,"s":"long","__op":"c","__lsn":9}`, `{"id":1,"s":"longer","__op":"u","__lsn":20}`,
		`{"id":1,"__op":"d","__lsn":300}`, `{"id":2,"s":` + unavailable + `,"__op":"c","__lsn":300}`,
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: __lsn, delete_when: {__op: d}")
		for _, batches := range []string{"0123", "01 23", "0 23 1", "3 2 1 0"} {
			r.Exec("DROP TABLE IF EXISTS $.t")
			deliverMore(r, table, events, strings.Fields(batches)...)
			r.Want("SELECT id, s FROM $.t", "2|longer")
		}
		r.Exec("DROP TABLE $.t")
		deliverMore(r, table, events, "01")
		require.NoError(t, os.Remove(filepath.Join(r.Dir, "01.json")))
		require.Empty(t, deliverMore(r, table, events, "23"))
		r.Want("SELECT id, s FROM $.t", "2|longer")
	})
}

func TestAChangeThatComesLongAfterAChangeOfKeyRaisesAnAlert(t *testing.T) {
	at := func(op, row string, lsn int) string { return debeziumEvent(op, row, 0, 0, wal("1", lsn)) }
	events := []string{at("c", `"id":1,"s":"long"`, 10), at("u", `"id":1,"s":"longer"`, 20), at("d", `"id":1`, 30), at("c", `"id":2,"s":`+unavailable, 30)}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("envelope: debezium, key: id")
		require.Empty(t, deliverMore(r, table, events, "0", "23"))
		var others []pending.Input
		for n := 100; n < 600; n++ {
			others = append(others, r.File(fmt.Sprint(n, ".json"), at("c", `"id":9,"s":"other"`, n)))
		}
		require.Empty(t, r.Load(table, others...).Alerts)
		require.Contains(t, strings.Join(deliverMore(r, table, events, "1"), ""), "penstock rebuild")
	})
}

func TestFlattenedEventsLeaveToastValuesAlone(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("key: id, version: __lsn")
		r.Load(table, r.File("a.json", `{"id":1,"__lsn":1,"s":"long"}`))
		r.Load(table, r.File("b.json", `{"id":1,"__lsn":2,"s":`+unavailable+`}`))
		r.Want("SELECT s FROM $.t", "long")
	})
}

func TestBase64Decimals(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table(`key: id, columns: {price: {type: "numeric(10,2)", parse: base64}}`)
		r.Load(table, r.File("a.json", `{"id":1,"price":"B88="}`, `{"id":2,"price":"/w=="}`, `{"id":3,"price":1.5}`,
			`{"id":4,"price":{"scale":1,"value":"B88="}}`, `{"id":5,"price":null}`, `{"id":6,"price":"19.99"}`))
		r.Want("SELECT price FROM $.t ORDER BY id", "19.99", "-0.01", "1.50", "199.90", "NULL")
		wantRejects(t, r, table, "a.json:6:price:19.99")
	})
}

func TestDMSBeforeImagesMoveARow(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("envelope: dms, key: [shop, number], columns: {number: {from: OrderNo}}, history: true")
		r.Load(table, r.File("20260102-100000000.csv", "Op,shop,OrderNo,s,BI_shop,BI_OrderNo",
			"U,a,77,moved,a,1", "U,a,2,changed,a,2", "I,a,1,reused,,", "U,b,3,moved,a,3", "U,a,3,back,b,3"))
		r.Load(table, r.File("SEGMENT2_LOAD00000001.csv", "shop,OrderNo,s", "a,1,full", "a,2,full", "a,3,full", "a,4,full"))
		r.Want(`SELECT shop, "number", s FROM $.t ORDER BY 1, 2`, "a|1|reused", "a|2|changed", "a|3|back", "a|4|full", "a|77|moved")
		require.Len(t, columnTypes(r), 4)
	})
}

func TestDMSBeforeImagesNeedNoHeader(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("envelope: dms, key: id, columns: {id: {}, s: {}, BI_id: {drop: true}}")
		r.Load(table, r.File("LOAD00000001.csv", "1,a", "2,b"), r.File("20260102-100000000.csv", "U,7,a,1", "I,9,z,"))
		r.Want("SELECT id, s FROM $.t ORDER BY id", "2|b", "7|a", "9|z")
		require.Len(t, columnTypes(r), 3)
	})
}

func TestDMSChangesCanBeAppended(t *testing.T) {
	rig.Each(t, func(_ *testing.T, r *rig.Rig) {
		table := r.Table("envelope: dms, mode: append")
		r.Load(table, r.File("20260102-100000000.csv", "Op,n,s", "U,1,b", "D,1,b"))
		r.Load(table, r.File("LOAD00000001.csv", "n,s", "1,a"), r.File("20260102-110000000.csv", "I,2,c"))
		r.Want("SELECT op, n, s FROM $.t ORDER BY _penstock_order", "I|1|a", "U|1|b", "D|1|b", "I|2|c")
	})
}

func TestDMSFilesThatCannotBeTrustedAreSetAside(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint PRIMARY KEY, s varchar(9), n bigint)")
		table := r.Table("envelope: dms")
		for name, c := range map[string]struct {
			lines  []string
			reason string
		}{
			"CDC_TXN-20260102100000123.csv": {[]string{"I,t,shop,1,a,1"}, "PreserveTransactions"},
			"20260102-100000000.csv":        {[]string{"U,1,5,", "U,2,6,red"}, "no longer fit the column n"},
			"20260102-110000000.csv":        {[]string{"U,1,a,5", "U,2,6,red", "U,3,7,", "U,4,8,blue"}, "no longer fit the column n"},
		} {
			outcome := r.Load(table, r.File(name, c.lines...)).Files[0]
			require.Equal(t, journal.SetAside, outcome.Status, name)
			require.Contains(t, outcome.Reason, c.reason)
		}
		r.Load(table, r.File("20260102-120000000.csv", "U,1,a,5", "U,2,b,odd", "U,3,c,7"))
		r.Want("SELECT id FROM $.t ORDER BY id", "1", "3")
	})
}

func TestAColumnThatStopsArrivingIsNamedOnce(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE $.t (id bigint PRIMARY KEY, a bigint, b bigint, mine bigint)")
		table := r.Table("envelope: dms")
		alerts := func(name string, lines ...string) string {
			return strings.Join(r.Load(table, r.File(name, lines...)).Alerts, "\n")
		}
		require.Empty(t, alerts("20260102-100000000.csv", "Op,id,a,b", "I,1,1,1"))
		require.Empty(t, alerts("LOAD00000001.csv", "id,a", "2,2"), "b was added later")
		require.Contains(t, alerts("20260102-120000000.csv", "Op,id,b", "U,1,3"), "no longer have a, so")
		require.Empty(t, alerts("20260102-110000000.csv", "Op,id,a,b", "U,1,2,2"))
		require.Empty(t, alerts("20260102-130000000.csv", "Op,id,b", "U,1,4"))
	})
}

func TestDynamoDBExportsRankWithTheStream(t *testing.T) {
	item := func(id, s string) string { return `{"id":{"S":"` + id + `"},"s":{"S":"` + s + `"}}` }
	streamed := func(id string, seconds int) string {
		return fmt.Sprintf(`{"eventName":"MODIFY","dynamodb":{"ApproximateCreationDateTime":%d,"SequenceNumber":"1","Keys":{"id":{"S":%q}},"NewImage":%s}}`,
			noonMillis/1000+seconds, id, item(id, "streamed"))
	}
	written := func(id, images string) string {
		return fmt.Sprintf(`{"Metadata":{"WriteTimestampMicros":{"N":"%d000"}},"Keys":{"id":{"S":%q}}%s}`, noonMillis+30_000, id, images)
	}
	exported := func(s string, ids ...string) (lines []string) {
		for _, id := range ids {
			lines = append(lines, `{"Item":`+item(id, s)+`}`)
		}
		return lines
	}
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		table := r.Table("envelope: dynamodb, history: true")
		r.Load(table, r.File("stream.json", streamed("a", -60), streamed("b", 60), streamed("c", 0), streamed("d", 0), streamed("e", -60)))
		r.Load(table, r.File("AWSDynamoDB/data/x.json", written("b", ""), written("c", `,"NewImage":`+item("c", "written")), written("d", "")))
		batch := r.Load(table, r.File("AWSDynamoDB/01-a/data/y.json", exported("exported", "a", "b", "c", "d")...),
			r.File("AWSDynamoDB/01-a/manifest-summary.json", `{"exportArn":"a","tableArn":"b","exportTime":"2026-01-01T12:00:10.000Z"}`),
			r.File("AWSDynamoDB/01-a/manifest-files.json", `{"itemCount":4,"dataFileS3Key":"y.json"}`),
			r.File("AWSDynamoDB/01-a/manifest-files.md5", "nTa2mpIEjuqVvpBxXb2YJQ=="), r.Bytes("AWSDynamoDB/01-a/_started", nil),
			r.File("undated/data/z.json", exported("undated", "e", "f")...))
		require.Zero(t, batch.Counts.Rejected)
		wantRejects(t, r, table)
		r.Want("SELECT id, s FROM $.t ORDER BY id", "a|exported", "b|streamed", "c|written", "e|streamed", "f|undated")
		r.Want("SELECT valid_from AT TIME ZONE 'UTC' FROM $.t_history WHERE id = 'a' ORDER BY 1", "2026-01-01 11:59:00", "2026-01-01 12:00:10")

		manifest := r.File("undated/manifest-summary.json", `{"exportTime":"2026-01-01T12:00:10.000Z"}`)
		r.Load(table, manifest)
		r.Want("SELECT id, s FROM $.t WHERE id > 'c' ORDER BY id", "e|undated", "f|undated")
		require.Zero(t, r.Load(table, manifest).Counts.Read)
	})
}
