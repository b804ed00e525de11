package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penstock/penstock/shared/warehouse/embedded"
)

// work is the database that each run loads into.
const work = "work"

// rig holds the servers and folders of one benchmark.
type rig struct {
	options
	server  *embedded.Server
	s3      *bucket
	scratch string
	// templates names the database that holds each base table.
	templates map[string]string
}

func (r *rig) start(ctx context.Context) (err error) {
	r.templates = map[string]string{}
	if r.scratch, err = os.MkdirTemp("", "penstock-bench-"); err != nil {
		return err
	}
	if r.penstock == "" {
		r.penstock = filepath.Join(r.scratch, "penstock")
		if runtime.GOOS == "windows" {
			r.penstock += ".exe"
		}
		progress("building penstock")
		if err := command(ctx, "go", "build", "-o", r.penstock, "github.com/penstock/penstock/cmd/penstock"); err != nil {
			return err
		}
	}
	for _, path := range []*string{&r.penstock, &r.cache} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if r.s3, err = startBucket(); err != nil {
		return err
	}
	r.server, err = embedded.Start(ctx, embedded.Options{
		Settings: map[string]string{"shared_buffers": "2GB", "max_wal_size": "8GB", "checkpoint_timeout": "1h"},
		Notify:   func(message string) { progress("%s", message) },
	})
	if err != nil {
		return err
	}
	version, err := query(ctx, r.server.URL(), "SHOW server_version")
	fmt.Printf("PostgreSQL %s; %s/%s, %d cores; scale %g, seed %d, median of %d\n",
		version, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), r.scale, r.seed, r.runs)
	return err
}

func (r *rig) close() error {
	var err error
	if r.server != nil {
		err = r.server.Close()
	}
	if r.s3 != nil {
		r.s3.Close()
	}
	return errors.Join(err, os.RemoveAll(r.scratch))
}

func (r *rig) url(database string) string {
	u, _ := url.Parse(r.server.URL())
	u.Path = "/" + database
	return u.String()
}

// template gives a database in which schema has run and, if rows is set, orders holds what it
// writes: CSV with no header. It is made once for each key.
func (r *rig) template(ctx context.Context, key, schema string, rows func(io.Writer) error) (string, error) {
	if name, ok := r.templates[key]; ok {
		return name, nil
	}
	name := fmt.Sprintf("base%d", len(r.templates))
	r.templates[key] = name
	if _, err := query(ctx, r.server.URL(), "CREATE DATABASE "+name); err != nil {
		return "", err
	}
	if _, err := query(ctx, r.url(name), "CREATE EXTENSION pg_prewarm", schema); err != nil || rows == nil {
		return name, err
	}
	err := fill(ctx, r.url(name), rows)
	if err == nil {
		_, err = query(ctx, r.url(name), "VACUUM (FREEZE, ANALYZE)")
	}
	return name, err
}

// fill adds to orders the rows that are written as CSV.
func fill(ctx context.Context, url string, rows func(io.Writer) error) error {
	return connected(ctx, url, func(conn *pgconn.PgConn) error {
		from, to := io.Pipe()
		defer from.Close()
		go func() { to.CloseWithError(rows(to)) }()
		_, err := conn.CopyFrom(ctx, from, "COPY orders FROM STDIN (FORMAT csv)")
		return err
	})
}

// restore makes the work database a copy of a template, in memory and with nothing left to write.
func (r *rig) restore(ctx context.Context, template string) error {
	_, err := query(ctx, r.server.URL(), "DROP DATABASE IF EXISTS "+work+" WITH (FORCE)",
		"CREATE DATABASE "+work+" TEMPLATE "+template+" STRATEGY file_copy")
	if err == nil {
		_, err = query(ctx, r.url(work),
			"SELECT pg_prewarm(oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')", "CHECKPOINT")
	}
	return err
}

func (r *rig) emptyWork(ctx context.Context) error {
	_, err := query(ctx, r.server.URL(), "DROP DATABASE IF EXISTS "+work+" WITH (FORCE)", "CREATE DATABASE "+work, "CHECKPOINT")
	return err
}

// load times `penstock load` into the work database, with fresh state. Config may be empty.
func (r *rig) load(ctx context.Context, config string, status int, args ...string) (sample, error) {
	dir, err := os.MkdirTemp(r.scratch, "load-")
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(dir)
	if config != "" {
		if err := os.WriteFile(filepath.Join(dir, "penstock.yaml"), []byte(config), 0o600); err != nil {
			return sample{}, err
		}
	}
	common := []string{r.penstock, "load", "--db", r.url(work), "--table", "orders", "--state", filepath.Join(dir, "state")}
	return r.measure(ctx, dir, status, append(common, args...)...)
}

// cached gives a folder that generate has filled, now or in an earlier benchmark.
func (r *rig) cached(name string, generate func(dir string) error) (string, error) {
	dir := filepath.Join(r.cache, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	progress("generating %s", name)
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o755)); err != nil {
		return "", err
	}
	if err := generate(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

func command(ctx context.Context, name string, args ...string) error {
	if output, err := exec.CommandContext(ctx, name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	return nil
}

func connected(ctx context.Context, url string, use func(*pgconn.PgConn) error) error {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(conn)
}

// query runs each statement by itself, and gives the last value that any returned.
func query(ctx context.Context, url string, statements ...string) (value string, err error) {
	err = connected(ctx, url, func(conn *pgconn.PgConn) error {
		for _, sql := range statements {
			results, err := conn.Exec(ctx, sql).ReadAll()
			if err != nil {
				return fmt.Errorf("%.60s: %w", sql, err)
			}
			if len(results) > 0 && len(results[0].Rows) > 0 {
				value = strings.TrimSpace(string(results[0].Rows[0][0]))
			}
		}
		return nil
	})
	return value, err
}

// export writes what a COPY TO STDOUT gives.
func export(ctx context.Context, url string, to io.Writer, sql string) error {
	return connected(ctx, url, func(conn *pgconn.PgConn) error {
		_, err := conn.CopyTo(ctx, to, sql)
		return err
	})
}
