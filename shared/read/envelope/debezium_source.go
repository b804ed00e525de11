package envelope

import (
	"bytes"
	"strconv"

	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/value/spell"
)

// sourceBlock is every connector's way of saying where in its log a change lies.
type sourceBlock struct {
	schema, table                       []byte
	name, db, snapshot                  []byte
	lsn, sequence                       []byte // PostgreSQL
	file, pos, row                      []byte // MySQL and MariaDB
	commitLSN, changeLSN, eventSerialNo []byte // SQL Server and Db2
	commitSCN, scn                      []byte // Oracle

	malformed bool
}

// readSource sets the change's time and position. It reports false if the position is malformed.
func (d *debezium) readSource(event *changeEvent) bool {
	if !isObject(event.source) {
		return true
	}
	s := d.readBlock(event.source.Text)
	p := d.row.position()
	p.Snapshot, p.Incremental = string(event.op.Text) == "r", string(s.snapshot) == "incremental"
	p.Captured, _ = integer(event.captured)
	d.source = append(d.source[:0], s.name...)
	switch {
	case s.commitLSN != nil:
		p.Place, p.Log = s.lsnOf(s.commitLSN)
		p.Change, _ = s.lsnOf(s.changeLSN)
		p.Serial = s.number(s.eventSerialNo)
		d.source = append(append(d.source, '/'), s.db...) // each database has its own log
	case s.scn != nil:
		scn := s.number(s.scn)
		p.Log, p.Place, p.Change = record.Oracle, record.OffsetOf(max(s.number(s.commitSCN), scn)), record.OffsetOf(scn)
	case len(s.file) > 0:
		// All statements of a compressed transaction share pos, and each counts its rows from 0. So
		// row can't order them, and their order in the files does.
		p.Log, p.Place = record.Binlog, record.Offset{s.number(s.file[bytes.LastIndexByte(s.file, '.')+1:]), s.number(s.pos)}
		p.Change, p.Serial = p.Place, s.number(s.row)
	default:
		d.readPostgres(&s, p)
	}
	p.Source = d.source
	d.table = s.appendTable(d.table[:0])
	p.Table = d.table
	return !s.malformed
}

// appendTable leaves out the parts of the name that a connector doesn't have.
func (s *sourceBlock) appendTable(name []byte) []byte {
	for _, part := range [][]byte{s.db, s.schema} {
		if len(part) > 0 {
			name = append(append(name, part...), '.')
		}
	}
	return append(name, s.table...)
}

// readPostgres places a change. Its lsn alone would put a transaction that was open during a snapshot
// before the snapshot. The position of the previous commit is not before it, so the place is the
// greater of the two. For any one row, that never decreases.
func (d *debezium) readPostgres(s *sourceBlock, p *record.Position) {
	var pair [2][]byte // the last commit, and this change
	w := nested.Walk(s.sequence)
	for i := 0; i < len(pair) && w.Next(); i++ {
		pair[i] = d.row.json.Value(w.Value).Text
	}
	if s.lsn == nil { // as in an incremental snapshot
		s.lsn = pair[1]
	}
	if s.lsn == nil && pair[0] == nil {
		return
	}
	lsn := s.number(s.lsn)
	p.Log, p.Place, p.Change = record.Postgres, record.OffsetOf(max(s.number(pair[0]), lsn)), record.OffsetOf(lsn)
	p.Opens = !p.Snapshot && pair[0] == nil && pair[1] != nil
}

// number is 0 for a member that is missing.
func (s *sourceBlock) number(digits []byte) uint64 {
	if len(digits) == 0 {
		return 0
	}
	n, err := strconv.ParseUint(string(digits), 10, 64)
	s.malformed = s.malformed || err != nil
	return n
}

func (s *sourceBlock) lsnOf(text []byte) (record.Offset, record.Log) {
	if len(text) == 0 || string(text) == "NULL" {
		return record.Offset{}, record.NoLog
	}
	lsn, log, ok := record.ParseLSN(text)
	s.malformed = s.malformed || !ok
	return lsn, log
}

func (d *debezium) readBlock(source []byte) (s sourceBlock) {
	for w := nested.Walk(source); w.Next(); {
		switch v := d.row.json.Value(w.Value); string(d.row.json.String(w.Key)) {
		case "ts_ms":
			if millis, ok := integer(v); ok && millis > 0 {
				d.row.out.At = spell.Millis.Since1970(millis)
			}
		case "name":
			s.name = v.Text
		case "db":
			s.db = v.Text
		case "schema":
			s.schema = v.Text
		case "table":
			s.table = v.Text
		case "snapshot":
			s.snapshot = v.Text
		case "lsn":
			s.lsn = v.Text
		case "sequence":
			s.sequence = v.Text
		case "file":
			s.file = v.Text
		case "pos":
			s.pos = v.Text
		case "row":
			s.row = v.Text
		case "commit_lsn":
			s.commitLSN = v.Text
		case "change_lsn":
			s.changeLSN = v.Text
		case "event_serial_no":
			s.eventSerialNo = v.Text
		case "commit_scn":
			s.commitSCN = v.Text
		case "scn":
			s.scn = v.Text
		}
	}
	return s
}
