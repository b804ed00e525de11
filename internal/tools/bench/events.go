package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/penstock/penstock/internal/fakes/standin"
)

const (
	eventTypes = 30
	// The most time that a routed load may take over one table's, and orders with items over the database's own.
	wantedOverOneTable = 1.5
	wantedOverDatabase = 1.4
)

// events compares a routed load with one into a single table, and a load with children with the database alone.
func (r *rig) events(ctx context.Context) error {
	if err := r.shareBucket(); err != nil {
		return err
	}
	fmt.Println("| Case | Records | Compared with | That | Penstock | Over it | Wanted | Peak memory |")
	fmt.Println(strings.Repeat("|---", 8) + "|")
	routing, orders := r.scaled(1_000_000), r.scaled(300_000)
	for _, c := range []struct {
		name, rival string
		records     int
		wanted      float64
		compare     func(context.Context) (theirs, ours sample, err error)
	}{
		{"route: new tables", "one table", routing, wantedOverOneTable, routeCase{rig: r, records: routing}.compare},
		{"route: existing tables", "one table", routing, wantedOverOneTable, routeCase{rig: r, records: routing, existing: true}.compare},
		{"route: unordered keys", "one table", routing, wantedOverOneTable, routeCase{rig: r, records: routing, unordered: true}.compare},
		{"route: stand-in", "one table", routing, wantedOverOneTable, routeCase{rig: r, records: routing, existing: true, standin: true}.compare},
		{"children: new orders", "the database alone", orders, wantedOverDatabase, ordersCase{r, orders, 0}.compare},
		{"children: half are changes", "the database alone", orders, wantedOverDatabase, ordersCase{r, orders, orders / 2}.compare},
	} {
		if !r.cases.MatchString(c.name) {
			continue
		}
		var theirs, ours samples
		for range r.runs {
			their, our, err := c.compare(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			progress("%s: %s took %.3f s, penstock %.3f s", c.name, c.rival, their.Wall.Seconds(), our.Wall.Seconds())
			theirs, ours = append(theirs, their), append(ours, our)
		}
		fmt.Printf("| %s | %d | %s | %.3f s | %.3f s | %.2fx | %.1fx | %d MB |\n",
			c.name, c.records, c.rival, theirs.seconds(), ours.seconds(), ours.seconds()/theirs.seconds(), c.wanted, ours.peakMB())
	}
	return nil
}

// jsonFiles gives a folder of gzipped JSON lines, with the records from first on.
func (r *rig) jsonFiles(name string, first, count int, line func(n int) string) (string, error) {
	return r.cached(fmt.Sprintf("%s-%d-%d", name, first, count), func(dir string) error {
		for from := first; from < first+count; from += recordsInFile {
			file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%09d.json.gz", from)))
			if err != nil {
				return err
			}
			packed := gzip.NewWriter(file)
			out := bufio.NewWriter(packed)
			for n := from; n < min(from+recordsInFile, first+count); n++ {
				_, _ = out.WriteString(line(n) + "\n") // Flush reports it
			}
			if err := errors.Join(out.Flush(), packed.Close(), file.Close()); err != nil {
				return err
			}
		}
		return nil
	})
}

// loadEntry times a load under a config with one entry, and with fresh state unless the flags name one.
func (r *rig) loadEntry(ctx context.Context, entry, source string, flags ...string) (sample, error) {
	dir, err := os.MkdirTemp(r.scratch, "load-")
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "penstock.yaml"), []byte("tables:\n  "+entry+"\n"), 0o600); err != nil {
		return sample{}, err
	}
	return r.measure(ctx, dir, 0, append([]string{r.penstock, "load", source}, flags...)...)
}

func expect(ctx context.Context, url, sql, want string) error {
	got, err := query(ctx, url, sql)
	if err == nil && got != want {
		return fmt.Errorf("%s gave %s, not %s", sql, got, want)
	}
	return err
}

// routeCase loads events of many types. With existing, a small load has made the tables.
type routeCase struct {
	rig                          *rig
	records                      int
	existing, standin, unordered bool
}

// scatteredEvent has an id in no order, as a message's usually is. The odd factor keeps the ids distinct.
func scatteredEvent(n int) string { return event(int(uint32(n) * 2654435761)) }

func event(n int) string {
	return fmt.Sprintf(`{"id":%d,"type":"type %d","user_id":%d,"sent_at":"2026-03-01T%02d:%02d:%02dZ","url":"/products/%d?from=search",`+
		`"amount":%d.%02d,"returning":%t,"context":{"ip":"192.0.2.%d","locale":"en-GB"}}`,
		n, n*7%eventTypes, n*7919%100_000, n/3600%24, n/60%60, n%60, n*31%5000, n%900, n%100, n%3 == 0, n%250)
}

func (c routeCase) compare(ctx context.Context) (one, routed sample, err error) {
	const settings = `files: "**", mode: insert, key: id`
	if one, err = c.load(ctx, "events: {"+settings+"}", []string{"events"}); err != nil {
		return one, routed, err
	}
	var tables []string
	for n := range eventTypes {
		tables = append(tables, fmt.Sprint("type_", n))
	}
	routed, err = c.load(ctx, `"{route}": {route: type, `+settings+"}", tables)
	return one, routed, err
}

func (c routeCase) load(ctx context.Context, entry string, tables []string) (s sample, err error) {
	const earlier = 3000
	r := c.rig
	if err := r.emptyWork(ctx); err != nil {
		return s, err
	}
	flags, commits := []string{"--db", r.url(work), "--state", filepath.Join(r.scratch, rand.Text())}, func() int { return 0 }
	if c.standin {
		server, err := standin.Open(ctx, r.url(work))
		if err != nil {
			return s, err
		}
		defer server.Close()
		flags = []string{"--db", server.URL(), "--state", "s3://" + bucketName + "/" + rand.Text(), "--copy-role", "arn:aws:iam::123456789012:role/copy"}
		commits = func() int { return server.Stats().Commits }
	}
	load := func(first, count int) (sample, error) {
		name, line := "events", event
		if c.unordered {
			name, line = "scattered-events", scatteredEvent
		}
		source, err := r.jsonFiles(name, first, count, line)
		if err != nil {
			return sample{}, err
		}
		return r.loadEntry(ctx, entry, source, flags...)
	}
	want := c.records
	if c.existing {
		want += earlier
		if _, err := load(0, earlier); err != nil {
			return s, err
		}
	}
	before := commits()
	if s, err = load(earlier, c.records); err != nil {
		return s, err
	}
	if took := commits() - before; c.standin && took != 1 {
		return s, fmt.Errorf("the load took %d commits", took)
	}
	return s, expect(ctx, r.url(work), "SELECT count(DISTINCT id) FROM (SELECT id FROM "+strings.Join(tables, " UNION ALL SELECT id FROM ")+") rows", fmt.Sprint(want))
}

// ordersCase loads orders, with three items each on average, into tables that have as many. Some of them change stored orders.
type ordersCase struct {
	rig              *rig
	records, changes int
}

const ordersEntry = `orders: {files: "**", key: id, version: version, children: {items: items}}`

func itemsOf(n, version int) int { return 1 + (n+version)%5 }

func orderWithItems(version int) func(int) string {
	return func(n int) string {
		items := make([]string, itemsOf(n, version))
		for i := range items {
			items[i] = fmt.Sprintf(`{"sku":"SKU-%06d","name":"Product %d","quantity":%d,"price":%d.%02d}`, (n*13+i)%100_000, (n*13+i)%100_000, 1+i, 1+n%300, n%100)
		}
		return fmt.Sprintf(`{"id":%d,"version":%d,"customer_id":%d,"status":"paid","placed_at":"2026-03-01T%02d:%02d:%02dZ","total":%d.%02d,"items":[%s]}`,
			n, version, n*7919%100_000, n/3600%24, n/60%60, n%60, n%900, n%100, strings.Join(items, ","))
	}
}

// base gives a database whose tables Penstock has made and filled.
func (c ordersCase) base(ctx context.Context) (string, error) {
	r, key := c.rig, fmt.Sprint("orders with items ", c.records)
	if name, ok := r.templates[key]; ok {
		return name, nil
	}
	source, err := r.jsonFiles("orders-v1", 0, c.records, orderWithItems(1))
	if err != nil {
		return "", err
	}
	name, err := r.template(ctx, key, "SELECT 1", nil)
	if err != nil {
		return "", err
	}
	if _, err := r.loadEntry(ctx, ordersEntry, source, "--db", r.url(name), "--state", filepath.Join(r.scratch, rand.Text())); err != nil {
		return "", err
	}
	_, err = query(ctx, r.url(name), "VACUUM (FREEZE, ANALYZE)")
	return name, err
}

func (c ordersCase) compare(ctx context.Context) (alone, ours sample, err error) {
	r, first := c.rig, c.records-c.changes
	base, err := c.base(ctx)
	if err != nil {
		return alone, ours, err
	}
	source, err := r.jsonFiles("orders-v2", first, c.records, orderWithItems(2))
	if err != nil {
		return alone, ours, err
	}
	items := 0
	for n := range first + c.records {
		items += itemsOf(n, 1+min(n/first, 1))
	}
	timed := func(run func() (sample, error)) (sample, error) {
		if err := r.restore(ctx, base); err != nil {
			return sample{}, err
		}
		s, err := run()
		if err != nil {
			return s, err
		}
		return s, expect(ctx, r.url(work), "SELECT (SELECT count(*) FROM orders WHERE version = 2) || ' ' || count(*) FROM orders_items", fmt.Sprint(c.records, items))
	}
	ours, err = timed(func() (sample, error) {
		return r.loadEntry(ctx, ordersEntry, source, "--db", r.url(work), "--state", filepath.Join(r.scratch, rand.Text()))
	})
	if err == nil {
		err = c.saveWritten(ctx)
	}
	if err != nil {
		return alone, ours, err
	}
	alone, err = timed(func() (sample, error) {
		return r.measure(ctx, r.scratch, 0, "bash", "-c", c.databaseAlone(), "bash", r.url(work))
	})
	return alone, ours, err
}

// saveWritten keeps the rows that the load wrote, sorted and in binary.
func (c ordersCase) saveWritten(ctx context.Context) error {
	first := c.records - c.changes
	for name, rows := range map[string]string{
		"old.bin":   fmt.Sprintf("orders WHERE id >= %d AND id < %d ORDER BY id", first, c.records),
		"new.bin":   fmt.Sprintf("orders WHERE id >= %d ORDER BY id", c.records),
		"items.bin": fmt.Sprintf("orders_items WHERE _parent_id >= %d ORDER BY _parent_id, _index", first),
	} {
		file, err := os.Create(filepath.Join(c.rig.scratch, name))
		if err != nil {
			return err
		}
		err = export(ctx, c.rig.url(work), file, "COPY (SELECT * FROM "+rows+") TO STDOUT (FORMAT binary)")
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// databaseAlone is the least that the database must do, given those rows.
func (c ordersCase) databaseAlone() string {
	var steps []string
	if c.changes > 0 {
		const columns = "version, customer_id, status, placed_at, total"
		steps = []string{
			rivalSettings + "; SET enable_hashjoin = off; SET enable_mergejoin = off", "CREATE TEMP TABLE incoming (LIKE orders)",
			`\copy incoming FROM 'old.bin' (FORMAT binary)`,
			fmt.Sprintf("UPDATE orders old SET (%s) = (s.%s) FROM incoming s WHERE old.id = s.id AND s.version >= old.version", columns, strings.ReplaceAll(columns, ", ", ", s.")),
			"DELETE FROM orders_items USING incoming WHERE _parent_id = id",
		}
	}
	return pipe("true", append(steps, `\copy orders FROM 'new.bin' (FORMAT binary)`, `\copy orders_items FROM 'items.bin' (FORMAT binary)`)...)
}
