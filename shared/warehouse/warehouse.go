// Package warehouse keeps each feed's ledger, and applies a batch in one transaction. A Driver
// supplies what is particular to PostgreSQL or Redshift.
package warehouse

import (
	"cmp"
	"context"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// Driver is one kind of warehouse.
type Driver interface {
	merge.Dialect
	Admin
	Keeper
	Shadower
	// Values is a query for rows that are given as their values' text.
	Values(columns []catalog.Column, rows [][]string) string
	// SchemaOf gives the schema of a table that is named without one, or nothing.
	SchemaOf(ctx context.Context, s *session.Session, table string) (string, error)
	// Describe fills in targets that have only their names, and gives the id of the feed's state table, if it has one.
	Describe(ctx context.Context, s *session.Session, feed catalog.Feed, targets []*catalog.Table) (stateID string, err error)
	// SetUp creates the penstock schema, unless it is there, and runs the statements, unless
	// another loader has just created the feed's ledger.
	SetUp(ctx context.Context, s *session.Session, feed catalog.Feed, statements []string) error
	// NewMerger runs nothing. It fails if the warehouse can't do what the table's settings ask.
	NewMerger(feed catalog.Feed, run *merge.Run) (Merger, error)
	// WritesEarly says whether a Merger can take rows of this layout while their files are still being read.
	WritesEarly(*merge.Layout) bool
	// NewStaging is NewMerger for rows that are only to be staged.
	NewStaging(feed catalog.Feed, run *merge.Run) Staging
	// Begin gives the statements that open a transaction, to end by ctx's deadline, and take the feed's lock.
	Begin(ctx context.Context, feed catalog.Feed) []string
	// RemoveStaged removes what was staged for the feed outside the warehouse, by any loader. It is
	// called once a batch has committed.
	RemoveStaged(ctx context.Context, feed catalog.Feed) error
	// Transient says whether trying again at once may get past an error from the server.
	Transient(err error) bool
	// Busy is the query that loads wait on unless the user has another. It may be empty.
	Busy() string
	// IndexExpressions gives the statements that index a table by some expressions, unless it has such indexes.
	// Each definition is what follows the table's name in CREATE INDEX.
	IndexExpressions(table string, definitions ...string) []string
	// LockWait is a query for the lock that a load waits for. It gives its mode, the schema and name of
	// its table, and the process, user and application that hold it.
	LockWait(label string, table config.TableName) string
	// References is a query for pairs of places among the tables: a child's, and its parent's. It may be empty.
	References(tables []config.TableName) string
	// EndSession ends the sessions with this label.
	EndSession(ctx context.Context, s *session.Session, label string) error
}

// Merger is one attempt to write a batch's rows to one target.
type Merger interface {
	// Preview lists the statements by which Merge would write, if no record were refused.
	Preview() ([]string, error)
	// Prepare does what must come before the transaction.
	Prepare(ctx context.Context) error
	// Merge stages and writes the rows. It fails with ErrRefused if it has found refusals that it
	// can't get past without a new transaction.
	Merge(ctx context.Context) error
	// Finish returns any statements that must precede the commit.
	Finish() []string
	// Close removes what Prepare made, for an attempt that has failed.
	Close(ctx context.Context)
}

// Warehouse is one connection's worth of a warehouse: it does one thing at a time.
type Warehouse struct {
	Driver  Driver
	Session *session.Session
	// BusyQuery overrides the driver's.
	BusyQuery string
	// Label, unless empty, is that of this warehouse's sessions and of no others.
	Label string

	// shadow, unless empty, begins the names that stand in for all tables'.
	shadow string
	pinned pins
	// letters says which characters the database's encoding has, as far as it has been asked.
	letters map[rune]bool
}

// Close ends the connection, if there is one.
func (w *Warehouse) Close(ctx context.Context) error { return w.Session.Close(ctx) }

// Busy says whether loads should make way for other work.
func (w *Warehouse) Busy(ctx context.Context) (bool, error) {
	query := cmp.Or(w.BusyQuery, w.Driver.Busy())
	if query == "" {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	busy := false
	err := w.Session.Each(ctx, query, func([][]byte) { busy = true })
	return busy, Explain(err)
}

// EndSession ends the sessions that were opened with a label, and so frees their locks.
func (w *Warehouse) EndSession(ctx context.Context, label string) error {
	if label == "" {
		return nil
	}
	return Explain(w.Driver.EndSession(ctx, w.Session, label))
}

// Reconnect ends the session behind a broken connection. If only this end saw it break, that session
// still holds the lock that the next one would wait for.
func (w *Warehouse) Reconnect(ctx context.Context) error {
	if !w.Session.Broken() && !w.Session.Replaced || w.Label == "" {
		return nil
	}
	if err := w.Session.Connect(ctx); err != nil {
		return err
	}
	if err := w.Driver.EndSession(ctx, w.Session, w.Label); Unreachable(err) {
		return err
	}
	w.Session.Replaced = false
	return nil // the server won't, and there may be nothing to end
}

// HasValues says whether a table has a row or, given a column, one in which that is not null.
func (w *Warehouse) HasValues(ctx context.Context, name config.TableName, column string) (bool, error) {
	condition := ""
	if column != "" {
		condition = " WHERE " + catalog.Quote(column) + " IS NOT NULL"
	}
	rows, err := w.Session.Query(ctx, "SELECT 1 FROM "+catalog.Qualified(name)+condition+" LIMIT 1")
	return len(rows) > 0, err
}
