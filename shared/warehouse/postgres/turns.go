package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penstock/penstock/shared/sys/delay"
	"github.com/penstock/penstock/shared/warehouse/merge"
	"github.com/penstock/penstock/shared/warehouse/session"
)

const (
	// briefWait is well below the default deadlock_timeout, so that in a deadlock the batch gives way, not the application.
	briefWait = 250 * time.Millisecond
	// Each turn waits waitStep longer for the table than the last, so that long transactions can't keep the batch out for ever.
	waitStep    = 500 * time.Millisecond
	longestWait = 30 * time.Second
	// maxOvertaken is how many turns may end with records unaccounted for.
	maxOvertaken = 10
)

// access is how far a turn can rely on what it sees.
type access struct {
	// exclusive says that no one else can write to the table.
	exclusive bool
	// trusting says that a write which comes out oddly is put down to the table itself, not to another writer.
	trusting bool
}

// Merge writes beside any other writers. If one gets in the way, it undoes its work, and takes a turn
// in which they wait. Readers never do.
func (m *merger) Merge(ctx context.Context) error {
	restoreRefusals, overtaken := m.Refusals.Mark(), 0
	m.firstNumber = m.LastNumber
	for turn := 0; ; turn++ {
		err := m.takeTurn(ctx, turn)
		switch {
		case err == nil:
			return nil
		case m.isOvertaken(err) && overtaken < maxOvertaken:
			overtaken++
		case lockTimedOut(err):
		case session.Code(err) == "40P01" && turn == 0: // a second may be over locks that only a new transaction frees
		default:
			return err
		}
		if m.Tentative { // the savepoint wouldn't free the rows that a head start has locked
			return merge.ErrGaveWay
		}
		if err := m.Session.Do(ctx, "ROLLBACK TO SAVEPOINT penstock_turn"); err != nil {
			return err
		}
		restoreRefusals()
		if turn > 0 && lockTimedOut(err) && !pause(ctx, patience(turn)) {
			return fmt.Errorf("another session kept a lock that the batch needs: %w", err)
		}
	}
}

func patience(turn int) time.Duration { return min(waitStep*time.Duration(turn+1), longestWait) }

// pause lets other writers have their turn. It says false if the deadline would fall in the wait that comes
// next: the batch would then be taken for too slow, and its file blamed.
func pause(ctx context.Context, d time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < 3*d {
		return false
	}
	delay.Sleep(ctx, d) // the next statement reports a cancellation
	return true
}

func (m *merger) takeTurn(ctx context.Context, turn int) error {
	m.access = access{trusting: turn >= 2}
	rowWait := briefWait
	var opening []string // which goes with the next statements, to save a round trip
	if turn == 0 {
		opening = []string{"SAVEPOINT penstock_turn"}
	}
	// Without a unique index, nothing else shows a row that is inserted but not yet committed.
	if turn > 0 || m.MayRepeatKeys {
		if err := m.Session.Do(ctx, opening...); err != nil {
			return err
		}
		opening = nil
		err := m.try(ctx, lockTimeout(patience(turn)), m.lockStatement())
		denied := slices.Contains([]string{"42501", "42809"}, session.Code(err)) // to this user, or on a foreign table
		switch {
		case err == nil || denied:
			m.access, rowWait = access{exclusive: err == nil, trusting: true}, patience(turn)
		case !lockTimedOut(err) || m.MayRepeatKeys:
			return err
		}
	}
	// Deferred constraints are checked once all is written, but before the commit, where no record can be blamed.
	if err := m.Session.Do(ctx, append(opening, lockTimeout(rowWait), deferChecks, "SAVEPOINT penstock")...); err != nil {
		return err
	}
	m.reset()
	if err := m.clearWayForNewIDs(ctx); err != nil {
		return err
	}
	return m.write(ctx)
}

// lockStatement also keeps out SELECT … FOR UPDATE, whose row locks would lead to a deadlock.
func (m *merger) lockStatement() string { return "LOCK TABLE " + m.Target() + " IN EXCLUSIVE MODE" }

func lockTimeout(d time.Duration) string {
	return fmt.Sprintf("SET LOCAL lock_timeout = %d", d.Milliseconds())
}

// lockTimedOut is false for the same SQLSTATE from a trigger's NOWAIT, which no waiting here would mend.
func lockTimedOut(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.Code == "55P03" && server.Routine == "ProcessInterrupts"
}

// isOvertaken says whether an error may mean that another writer changed a key between two statements.
func (m *merger) isOvertaken(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || server.Code != "23505" || m.trusting {
		return errors.Is(err, merge.ErrUnaccounted)
	}
	columns := m.blamed(server)
	return m.Keyed() && len(columns) > 0 && withinKey(&m.Layout, columns)
}
