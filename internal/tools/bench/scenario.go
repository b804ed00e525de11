package main

import (
	"fmt"
	"strings"
)

// scenario is a case of any mode: the plain load, with something changed.
type scenario struct {
	name string
	stream
	mode                   string
	missing, noIndex, onS3 bool
	history                bool
}

// stream is all of a scenario that decides its files.
type stream struct {
	base, records, files, columns int
	key                           string
	format                        format
	packing                       string
	patches, deletes              bool
	// distinct has every record bring a new key, in rising order.
	distinct bool
	fault    fault
}

// fault is what is wrong with one record in a hundred.
type fault string

const (
	wrongType      fault = "a wrong type"
	failsCheck     fault = "a CHECK"
	duplicatesCode fault = "a second unique index"
	// allWrongType is wrong with every record.
	allWrongType fault = "a wrong type in all"
)

const (
	plainColumns  = 10
	recordsInFile = 10_000
)

// plain upserts gzipped JSON lines into a table of twice as many rows.
func plain(name string, records int) scenario {
	return scenario{name: name, stream: stream{
		base: 2 * records, records: records, files: max(records/recordsInFile, 1), columns: plainColumns,
		format: jsonLines, packing: "gzip",
	}}
}

// as changes the format. Those that compress themselves are not compressed again.
func (s *scenario) as(f format) {
	s.format = f
	if f == avroFile || f == parquetFile || f == workbook {
		s.packing = ""
	}
}

// widen keeps the number of values, and so has fewer rows.
func (s *scenario) widen(columns int) {
	s.columns, s.records = columns, max(s.records*plainColumns/columns, s.files)
	s.base = 2 * s.records
}

// scenarios gives the wide mode's cases, the plain one first.
func scenarios(records int) []scenario {
	all := []scenario{plain("plain", records)}
	add := func(name string, change func(*scenario)) {
		s := plain(name, records)
		change(&s)
		all = append(all, s)
	}
	for _, f := range []format{jsonArray, jsonBackToBack, jsonWrapped, csvText, tsvText, fixedWidth, workbook, avroFile, parquetFile} {
		add("format: "+string(f), func(s *scenario) { s.as(f) })
	}
	for _, packing := range []string{"none", "zstd", "bzip2", "zip", "snappy", "hadoop snappy", "xz", "lz4", "zlib", "tar"} {
		add("compression: "+packing, func(s *scenario) { s.packing = packing })
	}
	for _, columns := range []int{100, 1000} {
		add(fmt.Sprintf("columns: %d", columns), func(s *scenario) { s.widen(columns) })
	}
	for _, key := range []string{"text", "uuid", "compound"} {
		add("key: "+key, func(s *scenario) { s.key = key })
	}
	for _, f := range []format{jsonLines, csvText} {
		add("first load: "+string(f), func(s *scenario) { s.format, s.missing, s.base = f, true, 0 })
	}
	add("mode: append", func(s *scenario) { s.mode, s.noIndex = "append", true })
	add("mode: insert", func(s *scenario) { s.mode = "insert" })
	add("patches", func(s *scenario) { s.patches = true })
	add("deletes", func(s *scenario) { s.deletes = true })
	add("history", func(s *scenario) { s.history = true })
	for _, f := range []format{dms, debezium, dynamodb} {
		add("envelope: "+string(f), func(s *scenario) { s.format = f })
	}
	add("envelope: cloudwatch", func(s *scenario) { s.format, s.missing, s.base = cloudwatch, true, 0 })
	add("mapped columns", func(s *scenario) { s.format = jsonNested })
	for _, f := range []fault{wrongType, failsCheck, duplicatesCode} {
		add("1% bad: "+string(f), func(s *scenario) { s.fault = f })
	}
	add("one file", func(s *scenario) { s.files = 1 })
	add("no unique index", func(s *scenario) { s.noIndex = true })
	add("s3", func(s *scenario) { s.onS3 = true })
	add("s3: small files", func(s *scenario) { s.onS3, s.files = true, max(records/200, 1) })
	add("s3: parquet", func(s *scenario) { s.onS3 = true; s.as(parquetFile) })
	add("ten times", func(s *scenario) { *s = plain(s.name, 10*records) })
	add("ten times: one file", func(s *scenario) { *s = plain(s.name, 10*records); s.files = 1 })
	return all
}

func (d *dataset) names(separator string) string {
	var names []string
	for _, col := range d.table {
		names = append(names, col.name)
	}
	return strings.Join(names, separator)
}

// valueNames leaves out the first column, which is the key.
func (d *dataset) valueNames(separator string) string {
	_, names, _ := strings.Cut(d.names(separator), separator)
	return names
}

func (d *dataset) keyNames() string {
	var names []string
	for _, col := range d.table {
		if col.key {
			names = append(names, col.name)
		}
	}
	return strings.Join(names, ",")
}

func (d *dataset) createTable() string {
	var parts []string
	for _, col := range d.table {
		parts = append(parts, col.name+" "+string(col.typ))
	}
	if !d.noIndex {
		parts = append(parts, "PRIMARY KEY ("+d.keyNames()+")")
	}
	switch d.fault {
	case failsCheck:
		parts = append(parts, "CHECK (quantity >= 0)")
	case duplicatesCode:
		parts = append(parts, "UNIQUE (code)")
	}
	return "CREATE TABLE orders (" + strings.Join(parts, ", ") + ")"
}

// flags are the arguments that `penstock load` needs for the case, besides the table and the source.
func (d *dataset) flags() []string {
	var flags []string
	switch {
	case d.format == cloudwatch:
		return []string{"--envelope", string(d.format)}
	case d.mode == "append":
		return []string{"--mode", d.mode}
	case d.mode != "":
		flags = append(flags, "--mode", d.mode)
	case d.format == dms: // by arrival alone, a late repeat would win
		flags = append(flags, "--envelope", string(d.format), "--version", "updated_at")
	case d.format == debezium || d.format == dynamodb:
		flags = append(flags, "--envelope", string(d.format))
	default:
		flags = append(flags, "--version", "updated_at")
	}
	if d.deletes {
		flags = append(flags, "--delete-when", "op=D")
	}
	if d.history {
		flags = append(flags, "--history")
	}
	return append(flags, "--key", d.keyNames())
}

// config is the penstock.yaml of a case that flags can't describe.
func (d *dataset) config() string {
	var yaml strings.Builder
	yaml.WriteString("tables:\n  orders:\n    files: \"**\"\n")
	switch d.format {
	case fixedWidth:
		yaml.WriteString("    format: {type: fixed}\n    columns:\n")
		end := 0
		for _, col := range d.table {
			fmt.Fprintf(&yaml, "      %s: {at: %d-%d}\n", col.name, end+1, end+col.width)
			end += col.width
		}
	case jsonNested:
		yaml.WriteString("    new_fields: ignore\n    columns:\n")
		for _, col := range d.table {
			fmt.Fprintf(&yaml, "      %s: {from: data.%[1]s}\n", col.name)
		}
	default:
		return ""
	}
	return yaml.String()
}
