package standin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/penstock/penstock/internal/fakes/standin/dialect"
)

// session is one client's connection.
type session struct {
	server *Server
	client *pgproto3.Backend
	secret []byte
	userID string

	config     *pgconn.Config
	main, side *pgconn.PgConn
	settings   []string // the SETs that side has yet to run

	dialect    dialect.Session
	queryGroup string
	queryID    int64
	tx         transaction
	hangUp     bool // the reply is to be lost

	prepared map[string]*prepared
	portal   *request
	age      int
	replaced map[string]int // the age at which a table was last created or dropped
}

func (c *session) exec(ctx context.Context, statements ...string) error {
	if len(statements) == 0 {
		return nil
	}
	return c.main.Exec(ctx, strings.Join(statements, "; ")).Close()
}

func (c *session) record(sql string) {
	if c.tx.id == 0 {
		c.tx.id = c.server.ids.Add(1)
	}
	c.queryID = c.server.ids.Add(1)
	c.server.count(func(stats *Stats) {
		stats.Statements = append(stats.Statements, Statement{SQL: sql, Session: int(c.main.PID()), Transaction: c.tx.id})
	})
}

// execute runs a statement and answers it.
func (c *session) execute(ctx context.Context, r *request) error {
	if r.sql == "" {
		if r.describe {
			c.sendColumns(r, nil)
		}
		c.client.Send(&pgproto3.EmptyQueryResponse{})
		return nil
	}
	if c.tx.failed { // no statement of an aborted transaction reaches PostgreSQL, which may have ended the session
		if err := c.main.Ping(ctx); err != nil {
			return err
		}
	}
	c.record(r.sql)
	start, transaction := now(), c.tx.id
	fault := c.server.takeFault(r.sql)
	c.hangUp = c.hangUp || fault.Failure == LostReply

	var res result
	s, err := c.translate(r)
	if struck := fault.strike(); struck != nil {
		if err == nil && s.Kind == dialect.Commit {
			c.tx.explicit = false // a COMMIT that fails still ends its transaction
		}
		err = struck
	}
	if err == nil {
		res, err = c.run(ctx, s, r)
	}
	c.logQuery(r.sql, transaction, start, err)
	if err := cmp.Or(c.server.logs.flush(ctx, false), err); err != nil {
		return err
	}
	c.sendResult(r, res)
	return nil
}

func (c *session) logQuery(sql string, transaction int64, start time.Time, err error) {
	status, message := "success", ""
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		status, message = "failed", refusal.Message
		c.logMessage(refusal)
	}
	kind := strings.ToUpper(strings.Fields(sql)[0])
	if !slices.Contains([]string{"SELECT", "INSERT", "UPDATE", "DELETE", "COPY"}, kind) {
		kind = "UTILITY"
	}
	elapsed := time.Since(start).Microseconds()
	c.server.logs.add(queryLog, row{
		"user_id": c.userID, "query_id": c.queryID, "query_label": cmp.Or(c.queryGroup, "default"),
		"transaction_id": transaction, "session_id": c.main.PID(), "query_type": kind, "status": status,
		"start_time": start, "end_time": now(), "elapsed_time": elapsed, "queue_time": 0, "execution_time": elapsed,
		"error_message": message, "query_text": dialect.Cut(sql, 4000),
	})
}

// translate also refuses what the session's state forbids.
func (c *session) translate(r *request) (*dialect.Statement, error) {
	s, err := dialect.Translate(r.sql, c.dialect)
	switch {
	case err != nil:
		return nil, err
	case c.tx.failed && s.Kind != dialect.Commit && s.Kind != dialect.Rollback:
		return nil, dialect.Errorf("25P02", "current transaction is aborted, commands ignored until end of transaction block")
	case s.Alone != "" && c.inPostgresTransaction():
		return nil, dialect.Errorf("25001", "%s cannot run inside a transaction block", s.Alone)
	case s.Alone != "" && r.crowded:
		return nil, dialect.Errorf("25001", "%s cannot run inside a multiple commands statement", s.Alone)
	}
	if r.from != nil && s.Kind != dialect.Define {
		if slices.ContainsFunc(s.Tables, func(table string) bool { return c.replaced[table] > r.from.age }) {
			return nil, dialect.Errorf("XX000", "could not open relation with OID 100000")
		}
	}
	if len(s.Tables) == 0 && s.Kind == dialect.Query { // it may look a long name up
		s.SQL = c.server.names.Shorten(s.SQL)
		for i, value := range r.values {
			if value != nil && len(s.System) > 0 {
				r.values[i] = []byte(c.server.names.Shorten(string(value)))
			}
		}
	}
	return s, nil
}

func (c *session) describe(ctx context.Context, r *request) (*pgconn.StatementDescription, error) {
	if r.sql == "" {
		return &pgconn.StatementDescription{}, nil
	}
	s, err := c.translate(r)
	if err != nil || !slices.Contains([]dialect.Kind{dialect.Query, dialect.Change, dialect.Call, dialect.Define}, s.Kind) {
		return &pgconn.StatementDescription{}, err
	}
	conn, err := c.connection(ctx, s)
	if err == nil && s.Kind == dialect.Change && c.tx.explicit {
		err = c.exec(ctx, s.Before...) // parsing takes the snapshot, which must follow the write lock
	}
	if err != nil {
		return nil, err
	}
	return conn.Prepare(ctx, "", s.SQL, r.types)
}

func (c *session) run(ctx context.Context, s *dialect.Statement, r *request) (res result, err error) {
	if s.Kind == dialect.Begin || s.Kind == dialect.Commit || s.Kind == dialect.Rollback {
		return c.control(ctx, s)
	}
	if err := c.prepareFor(ctx, s, r); err != nil {
		return res, err
	}
	if s.Kind == dialect.Load {
		err = c.copy(ctx, s.Copy)
	} else {
		res, err = c.query(ctx, s, r)
	}
	if err != nil {
		return res, err
	}
	res.tag = cmp.Or(s.Tag, res.tag)
	return res, c.conclude(ctx, s)
}

func (c *session) prepareFor(ctx context.Context, s *dialect.Statement, r *request) error {
	if slices.Contains(s.System, "sys_query_history") {
		if err := c.server.logs.flush(ctx, true); err != nil {
			return err
		}
	}
	// A CALL on its own stays outside a transaction, so that the procedure may commit.
	if r.crowded || !slices.Contains([]dialect.Kind{dialect.Query, dialect.Call, dialect.Vacuum, dialect.Set}, s.Kind) {
		if err := c.begin(ctx, ""); err != nil {
			return err
		}
	}
	return c.exec(ctx, s.Before...)
}

func (c *session) query(ctx context.Context, s *dialect.Statement, r *request) (res result, err error) {
	conn, err := c.connection(ctx, s)
	if err != nil {
		return res, err
	}
	reader := conn.ExecParams(ctx, s.SQL, r.values, r.types, r.formats, r.resultFormats)
	res.columns = slices.Clone(reader.FieldDescriptions())
	for reader.NextRow() {
		values := make([][]byte, len(res.columns))
		for i, value := range reader.Values() {
			values[i] = c.redshiftValue(value, res.columns[i], len(s.System) > 0)
		}
		res.rows = append(res.rows, values)
	}
	tag, err := reader.Close()
	res.tag = tag.String()
	return res, err
}

// conclude does what follows a statement that succeeded.
func (c *session) conclude(ctx context.Context, s *dialect.Statement) error {
	if err := c.exec(ctx, s.After...); err != nil {
		return err
	}
	c.tx.wrote = c.tx.wrote || !slices.Contains([]dialect.Kind{dialect.Query, dialect.Call, dialect.Lock, dialect.Set}, s.Kind)
	c.tx.defined = c.tx.defined || s.Kind == dialect.Define || s.Kind == dialect.Call
	if len(s.Tables) > 0 {
		c.dialect.LastQueryID = c.queryID
	}
	for _, table := range s.Replaces {
		c.age++
		c.replaced[table] = c.age
	}
	if s.Analyzes {
		c.server.count(func(stats *Stats) { stats.Analyses++ })
	}
	if s.Setting != "" {
		c.settings = append(c.settings, s.SQL)
		c.remember(s.Setting, s.Value)
	}
	if s.Kind == dialect.Truncate {
		return c.truncated(ctx)
	}
	return nil
}

// remember keeps the settings that PostgreSQL doesn't act on.
func (c *session) remember(setting, value string) {
	switch setting {
	case "query_group":
		c.queryGroup = value
	case "enable_case_sensitive_identifier":
		c.dialect.CaseSensitive = value == "true" || value == "on"
	}
}
