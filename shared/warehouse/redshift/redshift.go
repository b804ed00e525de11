// Package redshift loads into Amazon Redshift, through gzip CSV parts in S3 and one COPY.
package redshift

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// QueryGroup labels Penstock's queries, for workload management and the system views.
const QueryGroup = "penstock"

// Driver is Redshift's warehouse.Driver.
type Driver struct {
	// State is where parts are staged. It must be in S3.
	State store.Store
	// CopyRole is the ARN of the role with which COPY reads them. Empty is the warehouse's default.
	CopyRole string
	Label    string
	// Collations must not be nil, unless no table is ever described.
	Collations Collations
}

// Role is what follows IAM_ROLE.
func (d Driver) Role() string {
	if d.CopyRole == "" || d.CopyRole == defaultRole {
		return defaultRole
	}
	return d.Literal(d.CopyRole)
}

// SchemaOf takes a table without a schema to be in the current one.
func (Driver) SchemaOf(ctx context.Context, s *session.Session, _ string) (string, error) {
	rows, err := s.Query(ctx, "SELECT current_schema()")
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

// SetUp has no lock to take yet. The loser of a race fails, as Transient, and then finds it done.
func (d Driver) SetUp(ctx context.Context, s *session.Session, _ catalog.Feed, statements []string) error {
	found, err := s.Query(ctx, fmt.Sprintf("SELECT 1 FROM pg_namespace WHERE nspname = '%s'", catalog.Schema))
	if err != nil {
		return err
	}
	first := []string{d.begin()}
	if len(found) == 0 { // even IF NOT EXISTS needs the privilege to create one
		first = append(first, "CREATE SCHEMA IF NOT EXISTS "+catalog.Schema)
	}
	return s.Do(ctx, slices.Concat(first, statements, []string{"COMMIT"})...)
}

// Begin locks first: any statement that touched a table would fix the snapshot, and what the lock's
// last holder committed would then be invisible, or end in error 1023. The lock is on the state
// table, as it blocks that table's readers.
func (d Driver) Begin(ctx context.Context, feed catalog.Feed) []string {
	return []string{session.SetTimeout(ctx), d.begin(), "LOCK " + mark(d.Label) + catalog.Qualified(feed.State)}
}

// begin is marked as LOCK is: a ledger that is half set up blocks its next loader too.
func (d Driver) begin() string {
	if d.Label == "" {
		return "BEGIN"
	}
	return "BEGIN " + mark(d.Label) + "TRANSACTION"
}

// mark is a comment by which a session that holds a lock can be found in the query history. The
// views that show application names are for superusers only.
func mark(label string) string {
	if label == "" {
		return ""
	}
	return fmt.Sprintf("/* penstock %.12x */ ", sha256.Sum256([]byte(label)))
}

// EndSession ends sessions that began a transaction under the label, and are still the same sessions.
func (d Driver) EndSession(ctx context.Context, s *session.Session, label string) error {
	rows, err := s.Query(ctx, fmt.Sprintf(`SELECT DISTINCT q.session_id FROM sys_query_history q
JOIN sys_session_history s ON s.session_id = q.session_id AND s.start_time <= q.start_time AND s.status = 'active'
WHERE q.start_time > %s AND (q.query_text LIKE %s OR q.query_text LIKE %s)`,
		ago(7*time.Hour), d.Literal("LOCK "+mark(label)+"%"), d.Literal("BEGIN "+mark(label)+"%")))
	for _, row := range rows {
		if pid, parseErr := strconv.Atoi(row[0]); parseErr == nil && err == nil {
			err = s.Do(ctx, fmt.Sprintf("SELECT pg_terminate_backend(%d)", pid))
		}
	}
	return err
}

// Busy finds other users' queued queries. A user sees those only with the role sys:monitor. User 1 is
// Redshift itself, whose background work no load should wait for. The bound on time keeps the query cheap,
// as Serverless bills for it.
func (Driver) Busy() string {
	return "SELECT 1 FROM sys_query_history WHERE start_time > " + ago(time.Hour) +
		" AND status = 'queued' AND user_id > 1 AND user_id <> CURRENT_USER_ID LIMIT 1"
}

// ago is a time as the system views hold it, in UTC. GETDATE() would be in the session's time zone.
func ago(d time.Duration) string {
	return "CAST('" + time.Now().UTC().Add(-d).Format(time.DateTime) + "' AS timestamp)"
}

// Transient is the one place that knows Redshift's passing errors. Most of them come as XX000, so
// only their words tell them apart.
func (Driver) Transient(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return false
	}
	switch server.Code {
	case "40P01", "40001": // a deadlock
		return true
	case "42P06", "42P07", "23505": // a race to create one schema or table
		return true
	case "57014": // a workgroup that is waking cancels its first statement
		return !session.TimedOut(err)
	}
	return server.Message == "1023" || server.Message == "1018" || strings.HasPrefix(server.Detail, "Serializable isolation violation") ||
		mentions(server, "conflict with concurrent transaction", "dropped by concurrent transaction", "could not open relation with oid")
}

// isLoadError says whether a COPY failed on its data.
func isLoadError(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && strings.HasPrefix(server.Message, "Load into table")
}

// isValueError says whether a query failed on some row's value.
func isValueError(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(server.Code, "22") ||
		server.Code == "XX000" && mentions(server, "by zero", "overflow", "out of range", "invalid d", "invalid input", "error converting", "parsing error"))
}

// mentions takes phrases in lower case.
func mentions(server *pgconn.PgError, phrases ...string) bool {
	message := strings.ToLower(server.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// WritesEarly is false: COPY reads whole objects.
func (Driver) WritesEarly(*merge.Layout) bool { return false }
