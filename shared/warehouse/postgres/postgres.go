// Package postgres loads into PostgreSQL, through binary COPY.
package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// Driver is PostgreSQL's warehouse.Driver.
type Driver struct{}

// setUpLock is "penstock" in ASCII, as the key of an advisory lock.
const setUpLock = 0x70656e73746f636b

// SchemaOf finds a table as a query would, and otherwise where CREATE TABLE would put it.
func (d Driver) SchemaOf(ctx context.Context, s *session.Session, table string) (string, error) {
	rows, err := s.Query(ctx, fmt.Sprintf(
		"SELECT COALESCE((pg_identify_object_as_address('pg_class'::regclass, to_regclass(%s), 0)).object_names[1], current_schema())",
		d.Literal(catalog.Quote(table))))
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

// SetUp takes a lock of its own, as CREATE … IF NOT EXISTS fails in a race. It doesn't wait for the
// disk: the batch's commit flushes this one too.
func (d Driver) SetUp(ctx context.Context, s *session.Session, feed catalog.Feed, statements []string) error {
	results, err := s.Exec(ctx, begin, "SET LOCAL synchronous_commit = off", fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", setUpLock),
		fmt.Sprintf("SELECT (SELECT relname FROM pg_class WHERE relnamespace = n.oid AND relname = %s) FROM pg_namespace n WHERE nspname = '%s'",
			d.Literal(feed.State.Table), catalog.Schema))
	if err != nil {
		return err
	}
	if found := results[len(results)-1].Rows; len(found) == 0 {
		statements = append([]string{"CREATE SCHEMA " + catalog.Schema}, statements...)
	} else if found[0][0] != "" {
		statements = nil
	}
	return s.Do(ctx, append(statements, "COMMIT")...)
}

// Each statement must see what the lock's last holder committed, whatever the database's default.
const begin = "BEGIN ISOLATION LEVEL READ COMMITTED"

// Begin sets everything for the transaction alone, which also suits a pooler.
func (Driver) Begin(ctx context.Context, feed catalog.Feed) []string {
	return []string{begin,
		"SET LOCAL statement_timeout = " + session.Timeout(ctx),
		// These end the session of a loader that has died or vanished, and so free its lock.
		"SET LOCAL tcp_keepalives_idle = 30",
		"SET LOCAL tcp_keepalives_interval = 10",
		"SET LOCAL idle_in_transaction_session_timeout = '30min'",
		"SELECT set_config('client_connection_check_interval', '1s', true) " +
			"WHERE current_setting('server_version_num')::int >= 140000 AND strpos(version(), 'linux') > 0",
		"SET LOCAL jit = off",
		"SET LOCAL work_mem = '128MB'",
		// A deferred constraint would fail the commit, where no record can be blamed.
		"SET CONSTRAINTS ALL IMMEDIATE",
		fmt.Sprintf("LOCK TABLE %s IN EXCLUSIVE MODE", catalog.Qualified(feed.State))}
}

// Transient covers serialization failures, deadlocks, and races to create one schema or table.
func (Driver) Transient(err error) bool {
	return slices.Contains([]string{"40001", "40P01", "42P06", "42P07", "23505"}, session.Code(err))
}

// Busy is empty: PostgreSQL has no queue to make way for.
func (Driver) Busy() string { return "" }

// EndSession needs no privilege, as the sessions are the same user's.
func (d Driver) EndSession(ctx context.Context, s *session.Session, label string) error {
	return s.Do(ctx, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "+
		"WHERE datname = current_database() AND usename = session_user AND pid <> pg_backend_pid() AND application_name = "+d.Literal(session.Application(label)))
}

// RemoveStaged has nothing to do: nothing is staged outside the database.
func (Driver) RemoveStaged(context.Context, catalog.Feed) error { return nil }

// NewMerger never fails.
func (Driver) NewMerger(_ catalog.Feed, run *merge.Run) (warehouse.Merger, error) {
	m := &merger{Run: run}
	// With an index, the range of keys saves nothing. It can even mislead the planner into
	// scanning the staged rows once for each stored one.
	unique, indexed := keyIndex(&m.Layout)
	m.Unbounded = indexed || m.StartsEmpty()
	m.SeesOthers, m.MayRepeatKeys = true, m.Keyed() && m.Found.Exists() && !unique
	return m, nil
}
