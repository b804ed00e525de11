// Package session is one connection to a warehouse, opened when it is first needed and again after
// it breaks.
package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Dial connects, and has the server's notices sent to the handler.
type Dial func(context.Context, pgconn.NoticeHandler) (*pgconn.PgConn, error)

// Session runs statements by the simple protocol, which both warehouses take and neither caches.
type Session struct {
	Dial Dial
	// Pipelined sends several statements in one message. Redshift can't always take that.
	Pipelined bool
	// TimesOut keeps the session's statement time-out at the deadline of whatever it is doing.
	TimesOut bool
	Trace    func(sql string)
	OnNotice func(severity, message string)

	// Replaced says that a broken connection has given way to a new one. Whoever ends its session on the server clears it.
	Replaced bool

	conn *pgconn.PgConn
	// inTransaction keeps a transaction's later statements from running on a new connection.
	inTransaction bool
	// deadline is what the connection's statement time-out was set for.
	deadline time.Time
}

// ErrLost means that a connection that was open broke.
var ErrLost = errors.New("the connection to the warehouse was lost")

// Result is what one statement did. A NULL reads as the empty string.
type Result struct {
	Rows     [][]string
	Affected int64
}

// Number reads a value of an integer column. NULL is 0.
func Number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// Exec runs statements in turn, and stops at the first that fails.
func (s *Session) Exec(ctx context.Context, statements ...string) ([]Result, error) {
	results := make([]Result, len(statements))
	step := 1
	if s.Pipelined {
		step = max(len(statements), 1)
	}
	for at := 0; at < len(statements); at += step {
		err := s.run(ctx, statements[at:at+step], results[at:at+step], func(result *Result, values [][]byte) {
			row := make([]string, len(values))
			for i, value := range values {
				row[i] = string(value)
			}
			result.Rows = append(result.Rows, row)
		})
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Do is Exec for statements whose results don't matter.
func (s *Session) Do(ctx context.Context, statements ...string) error {
	_, err := s.Exec(ctx, statements...)
	return err
}

// Query runs one statement, and returns its rows.
func (s *Session) Query(ctx context.Context, sql string) ([][]string, error) {
	results, err := s.Exec(ctx, sql)
	if err != nil {
		return nil, err
	}
	return results[0].Rows, nil
}

// Each runs one statement, and visits its rows without keeping them.
func (s *Session) Each(ctx context.Context, sql string, visit func(values [][]byte)) error {
	return s.run(ctx, []string{sql}, make([]Result, 1), func(_ *Result, values [][]byte) { visit(values) })
}

func (s *Session) run(ctx context.Context, statements []string, results []Result, visit func(*Result, [][]byte)) error {
	conn, err := s.open(ctx, statements...)
	if err != nil {
		return err
	}
	replies := conn.Exec(ctx, strings.Join(statements, ";\n"))
	for i := 0; replies.NextResult(); i++ {
		// A user's text may hold more statements than one.
		result, reply := &results[min(i, len(results)-1)], replies.ResultReader()
		for reply.NextRow() {
			visit(result, reply.Values())
		}
		tag, _ := reply.Close() // closing the replies reports it
		result.Affected = tag.RowsAffected()
	}
	return s.afterReply(ctx, replies.Close())
}

// Binary returns the first value of a query in its binary form, or nil.
func (s *Session) Binary(ctx context.Context, sql string) ([]byte, error) {
	conn, err := s.open(ctx, sql)
	if err != nil {
		return nil, err
	}
	result := conn.ExecParams(ctx, sql, nil, nil, nil, []int16{1}).Read()
	if err := s.afterReply(ctx, result.Err); err != nil || len(result.Rows) == 0 {
		return nil, err
	}
	return result.Rows[0][0], nil
}

// Copy runs a COPY FROM STDIN.
func (s *Session) Copy(ctx context.Context, sql string, data io.Reader) (int64, error) {
	conn, err := s.open(ctx, sql)
	if err != nil {
		return 0, err
	}
	tag, err := conn.CopyFrom(ctx, data, sql)
	return tag.RowsAffected(), s.afterReply(ctx, err)
}

// Connect opens the connection now, if it isn't open.
func (s *Session) Connect(ctx context.Context) error {
	_, err := s.open(ctx)
	return err
}

func (s *Session) open(ctx context.Context, statements ...string) (*pgconn.PgConn, error) {
	if s.Trace != nil {
		for _, sql := range statements {
			s.Trace(sql)
		}
	}
	if s.conn != nil && !s.conn.IsClosed() {
		return s.renewTimeout(ctx)
	}
	if s.inTransaction {
		return nil, ErrLost
	}
	s.Replaced = s.Replaced || s.conn != nil
	var err error
	s.conn, err = s.Dial(ctx, func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if s.OnNotice != nil {
			s.OnNotice(notice.Severity, notice.Message)
		}
	})
	s.deadline, _ = ctx.Deadline()
	return s.conn, err
}

// renewTimeout keeps the time-out of a short task, for which the connection may have been opened,
// from cutting off a longer one. A transaction keeps the one that it began with.
func (s *Session) renewTimeout(ctx context.Context) (*pgconn.PgConn, error) {
	deadline, _ := ctx.Deadline()
	if !s.TimesOut || s.inTransaction || deadline.Equal(s.deadline) {
		return s.conn, nil
	}
	if err := s.afterReply(ctx, s.conn.Exec(ctx, SetTimeout(ctx)).Close()); err != nil {
		return nil, err
	}
	s.deadline = deadline
	return s.conn, nil
}

// afterReply notes whether a transaction is open, and tells a lost connection from the server's error.
func (s *Session) afterReply(ctx context.Context, err error) error {
	if !s.conn.IsClosed() {
		s.inTransaction = s.conn.TxStatus() != 'I'
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case s.conn.IsClosed():
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	return err
}

// Parameter is a setting that the server reported on connecting, or empty.
func (s *Session) Parameter(name string) string {
	if s == nil || s.conn == nil {
		return ""
	}
	return s.conn.ParameterStatus(name)
}

// InTransaction says whether the server's last reply left a transaction open, be it a failed one.
func (s *Session) InTransaction() bool { return s.inTransaction }

// Broken says whether the last connection ended by a failure, which the server may not have noticed.
func (s *Session) Broken() bool { return s.conn != nil && s.conn.IsClosed() }

// Rollback ends any open transaction, even if ctx has ended. Failing that it drops the connection,
// which has the same effect.
func (s *Session) Rollback(ctx context.Context) {
	if s.inTransaction && !s.conn.IsClosed() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if s.Do(ctx, "ROLLBACK") != nil {
			_ = s.conn.Close(ctx)
		}
	}
	s.inTransaction = false
}

// Close ends the connection. The session may be used again.
func (s *Session) Close(ctx context.Context) error {
	conn := s.conn
	s.conn, s.inTransaction = nil, false
	if conn == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	return conn.Close(ctx)
}

// Code is the SQLSTATE of an error from the server, and empty for any other.
func Code(err error) string {
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		return server.Code
	}
	return ""
}

// TimedOut says whether the server stopped a statement for taking too long. Redshift words that, and
// a limit of its workload management, as it does a user's cancellation: "Query (150) cancelled on user's
// request", with or without the number. Only the bare "Query cancelled." is a workgroup that is waking.
func TimedOut(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.Code == "57014" &&
		(strings.Contains(server.Message, "timeout") || strings.HasPrefix(server.Message, "Query ") && server.Message != "Query cancelled.")
}
