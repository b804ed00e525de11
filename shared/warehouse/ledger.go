package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// statementBytes keeps a statement well below Redshift's 16 MB.
const statementBytes = 14 << 20

// Entry is the ledger's account of one file in one batch.
type Entry struct {
	Number int64 // the batch's place among the table's
	Batch  string
	URL    string
	Status Status
	Mode   config.Mode
	// Request is the token of the replay that asked for this, if any.
	Request string
	Size    int64
	Stamp   string
	// Born is when a local file was created, in nanoseconds, if that is known.
	Born int64
	// Dated is the time that the file went by, in nanoseconds, unless its stamp holds that.
	Dated  int64
	Digest string // SHA-256 of the first Size bytes
	// ReadTo is where the last record ended, and TailUnused says that it wasn't loaded.
	ReadTo     int64
	TailUnused bool
	Read       int64
	Rejected   int64
}

// Status is what an entry says of its file.
type Status string

// The statuses.
const (
	Loaded  Status = "loaded"
	Partial Status = "partial" // a slice: the records before ReadTo are loaded, and the file has more
	Bad     Status = "bad"     // set aside for its contents; tried again whenever it is announced
	Gone    Status = "gone"    // likewise
	Skipped Status = "skipped" // set aside until a replay asks for it
)

// SetAside says whether the entry is about a file that was.
func (e Entry) SetAside() bool { return e.Status == Bad || e.Status == Gone || e.Status == Skipped }

// Entries holds each file's entries, oldest first.
type Entries map[string][]Entry

func (w *Warehouse) ledgerDefinition(feed catalog.Feed) catalog.Definition {
	text := func(name string, bytes int) catalog.Column {
		return w.Driver.Column(name, coltype.Type{Kind: coltype.Text, Length: bytes, InBytes: true}, false)
	}
	of := func(name string, kind coltype.Kind) catalog.Column {
		return w.Driver.Column(name, coltype.Type{Kind: kind}, false)
	}
	return catalog.Definition{
		Name: catalog.Qualified(feed.Ledger),
		Columns: []catalog.Column{
			of("number", coltype.Int64), text("batch", 64), text("url", 8192), text("status", 16), text("request", 256),
			of("size", coltype.Int64), text("stamp", 256), text("digest", 64), of("read_to", coltype.Int64), of("tail_unused", coltype.Bool),
			of("records", coltype.Int64), of("rejected", coltype.Int64), text("mode", 16), of("loaded_at", coltype.TimestampTZ),
		},
		Lookups:   [][]string{{"url"}, {"number"}},
		DistStyle: "even",
	}
}

// Born and Dated share the stamp's column, each behind its mark.
const bornMark, datedMark = "-@", "-~"

func storedStamp(e Entry) string {
	stamp := e.Stamp
	if e.Born != 0 {
		stamp += bornMark + strconv.FormatInt(e.Born, 10)
	}
	if e.Dated != 0 {
		stamp += datedMark + strconv.FormatInt(e.Dated, 10)
	}
	return stamp
}

// Entries reads what the ledger says of some files.
func (w *Warehouse) Entries(ctx context.Context, view *View, urls []string) (Entries, error) {
	return w.Lookalikes(ctx, view, Likeness{URLs: urls})
}

// entriesWhere reads the entries that meet any of the conditions.
func (w *Warehouse) entriesWhere(ctx context.Context, view *View, conditions []string) (Entries, error) {
	entries := Entries{}
	if view.Head == 0 || view.Afresh {
		return entries, nil
	}
	ledger := w.ledgerDefinition(view.Feed)
	names := catalog.Names(ledger.Columns)
	for _, condition := range conditions {
		rows, err := w.Session.Query(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s", catalog.List("", names[:len(names)-1]), ledger.Name, condition))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			url := unquoteURL(row[2])
			stamp, dated, _ := strings.Cut(row[6], datedMark)
			stamp, born, _ := strings.Cut(stamp, bornMark)
			entries[url] = append(entries[url], Entry{
				Number: session.Number(row[0]), Batch: row[1], URL: url, Status: Status(row[3]), Request: row[4],
				Size: session.Number(row[5]), Stamp: stamp, Born: session.Number(born), Dated: session.Number(dated), Digest: row[7],
				ReadTo: session.Number(row[8]), TailUnused: row[9] == "t", Read: session.Number(row[10]), Rejected: session.Number(row[11]), Mode: config.Mode(row[12]),
			})
		}
	}
	for url, list := range entries {
		slices.SortFunc(list, func(a, b Entry) int {
			return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Request, b.Request))
		})
		entries[url] = slices.Compact(list) // an entry can meet several conditions
	}
	return entries, nil
}

// Holds says whether the ledger has a batch.
func (w *Warehouse) Holds(ctx context.Context, view *View, batchNumber int64, batch string) (bool, error) {
	if batchNumber == 0 || batchNumber > view.Head {
		return false, nil
	}
	rows, err := w.Session.Query(ctx, fmt.Sprintf(`SELECT 1 FROM %s WHERE "number" = %d AND batch = %s LIMIT 1`,
		catalog.Qualified(view.Feed.Ledger), batchNumber, w.Driver.Literal(batch)))
	return len(rows) > 0, err
}

func (w *Warehouse) insertEntries(feed catalog.Feed, batchNumber int64, batch string, entries []Entry) (statements []string) {
	ledger, now := w.ledgerDefinition(feed), time.Now().UTC().Format("2006-01-02 15:04:05.000000+00")
	whole := func(n int64) string { return strconv.FormatInt(n, 10) }
	for _, some := range split(entries, func(e Entry) string { return e.URL }) {
		rows := make([][]string, len(some))
		for i, e := range some {
			rows[i] = []string{
				whole(batchNumber), batch, w.storedURL(e.URL), string(e.Status), e.Request, whole(e.Size), storedStamp(e), e.Digest,
				whole(e.ReadTo), strconv.FormatBool(e.TailUnused), whole(e.Read), whole(e.Rejected), string(e.Mode), now,
			}
		}
		statements = append(statements, fmt.Sprintf("INSERT INTO %s (%s)\n%s",
			ledger.Name, catalog.List("", catalog.Names(ledger.Columns)), w.Driver.Values(ledger.Columns, rows)))
	}
	return statements
}

// split makes as few groups of files as fit a statement each.
func split[T any](files []T, url func(T) string) (groups [][]T) {
	const restOfEntry = 300
	start, size := 0, 0
	for i, file := range files {
		size += len(url(file)) + restOfEntry
		if size > statementBytes || i == len(files)-1 {
			groups, start, size = append(groups, files[start:i+1]), i+1, 0
		}
	}
	return groups
}
