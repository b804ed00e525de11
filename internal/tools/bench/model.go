package main

import (
	"bufio"
	"bytes"
	"hash/crc64"
	"io"
	"math/rand/v2"
)

// change is one record. Versions rise through the stream, from 1; a repeat has its original's.
type change struct {
	key, version        int
	patch, deletes, bad bool
}

// dataset is a scenario's table and records.
type dataset struct {
	scenario
	table   []column
	changes []change
	events  int // log events written so far
}

// newDataset mixes changes: 30% new keys, 45% old ones, 20% those
// changed shortly before, and 5% repeats.
func newDataset(s scenario, seed uint64) *dataset {
	d := &dataset{scenario: s, table: columnsOf(s.key, s.columns, seed), changes: make([]change, 0, s.records)}
	r := rand.New(rand.NewPCG(seed, 0))
	recent := func(within int) change { return d.changes[len(d.changes)-1-r.IntN(min(len(d.changes), within))] }
	newest := s.base
	for n := range s.records {
		c := change{version: n + 1, patch: s.patches}
		switch roll := r.Float64(); {
		case s.distinct:
			c.key = n + 1
		case n > 0 && roll < 0.05:
			d.changes = append(d.changes, recent(500))
			continue
		case n > 0 && roll < 0.25:
			c.key = recent(20_000).key
		case s.base > 0 && roll < 0.70:
			age := r.Float64()
			c.key = s.base - int(float64(s.base)*age*age)
		default:
			newest++
			c.key, c.patch = newest, false
		}
		c.deletes = s.deletes && r.IntN(10) == 0
		c.bad = s.fault == allWrongType || s.fault != "" && c.key != 1 && r.IntN(100) == 0
		d.changes = append(d.changes, c)
	}
	return d
}

// has reports whether a record carries a column. A patch has the key, the version and every other one.
func (d *dataset) has(c change, i int) bool {
	return !c.patch || d.table[i].key || d.table[i].name == "updated_at" || i%2 == c.version%2
}

// appendValue spells a record's value, and spoils a bad record's.
func (d *dataset) appendValue(dst []byte, c change, col *column) []byte {
	switch {
	case !c.bad:
	case (d.fault == wrongType || d.fault == allWrongType) && col.name == "quantity":
		return append(dst, `"tbc"`...)
	case d.fault == failsCheck && col.name == "quantity":
		return append(dst, "-1"...)
	case d.fault == duplicatesCode && col.name == "code":
		c.key = 1
	}
	return col.appendText(dst, col.value(c.key, c.version), false)
}

// row is what the table holds for a key: the versions of its even and its odd columns.
type row struct {
	versions [2]int
	exists   bool
}

func (d *dataset) appendRow(dst []byte, key int, r row) []byte {
	for i := range d.table {
		col, version := &d.table[i], r.versions[i%2]
		if col.name == "updated_at" {
			version = max(r.versions[0], r.versions[1])
		}
		dst = append(col.appendText(dst, col.value(key, version), true), ',')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

func (d *dataset) writeBase(to io.Writer) error {
	w := bufio.NewWriter(to)
	for key := 1; key <= d.base; key++ {
		if _, err := w.Write(d.appendRow(w.AvailableBuffer(), key, row{})); err != nil {
			return err
		}
	}
	return w.Flush()
}

// outcome is what a load should come to.
type outcome struct {
	table digest
	// written counts the rows inserted, updated or deleted, and versions the distinct good records.
	written, versions int
	rejects           bool
}

// expected applies the records one at a time.
func (d *dataset) expected() outcome {
	var o outcome
	rows := make([]row, d.base+len(d.changes)+1)
	for key := 1; key <= d.base; key++ {
		rows[key].exists = true
	}
	var line []byte
	for n, c := range d.changes {
		whole, r := row{[2]int{c.version, c.version}, !c.deletes}, &rows[c.key]
		switch {
		case d.format == cloudwatch:
			o.table.add(d.appendDelimited(line[:0], c, ' '))
			o.written++
		case d.mode == "append":
			line = d.appendRow(line[:0], c.key, whole)
			o.table.add(line)
			o.written++
		case c.bad:
			o.rejects = true
		case c.version != n+1, d.mode == "insert" && r.exists:
		default:
			o.versions++
			if r.versions == [2]int{} {
				o.written++
			}
			if c.patch {
				r.versions[c.version%2] = c.version
			} else {
				*r = whole
			}
		}
	}
	for key, r := range rows {
		if r.exists {
			line = d.appendRow(line[:0], key, r)
			o.table.add(line)
		}
	}
	return o
}

// digest sums up lines in any order.
type digest struct {
	rows int
	sum  uint64
}

func (d *digest) add(line []byte) {
	d.rows++
	d.sum += mix(crc64.Checksum(line, crc64.MakeTable(crc64.ECMA)))
}

// Write takes whole lines, as COPY sends them.
func (d *digest) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		d.add(line)
	}
	return len(p), nil
}
