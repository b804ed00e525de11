package merge

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// Run carries out a plan. Its methods are the steps that both warehouses share.
type Run struct {
	Plan
	Session  *session.Session
	Steps    *journal.Steps
	Refusals *Refusals

	// LastNumber is the highest row number given out.
	LastNumber int64
	Outcome    Outcome
	Rivals     []Rival
	// Temporaries are the tables that its steps have made.
	Temporaries []string
}

// RefuseFailing refuses those of some records that fail a test, and gives them.
func (r *Run) RefuseFailing(ctx context.Context, from string, tests []Test) (*Refused, error) {
	failed := new(Refused)
	err := r.Session.Each(ctx, r.Failing(from, tests), func(row [][]byte) {
		at, _ := strconv.Atoi(string(row[1]))
		failed.Put(ParseSeq(string(row[0])), tests[at].Refusal)
	})
	if err == nil {
		r.Refusals.RefuseAll(failed)
	}
	return failed, err
}

// ParseSeq reads a value of SeqColumn.
func ParseSeq(text string) Seq {
	seq, _ := strconv.ParseInt(text, 10, 64) // the column holds nothing else
	return Seq(seq)
}

// RunChecks refuses the staged records that fail one of the user's checks, or whose rank is in doubt.
// It takes them out, and counts them.
func (r *Run) RunChecks(ctx context.Context) (int64, error) {
	failed, err := r.refuseFailing(ctx)
	if err != nil {
		return 0, err
	}
	doubtful, err := r.refuseDoubtful(ctx)
	return failed + doubtful, err
}

func (r *Run) refuseFailing(ctx context.Context) (int64, error) {
	tests := r.Checks()
	if len(tests) == 0 {
		return 0, nil
	}
	var failed *Refused
	err := r.Steps.Time("checks", func() (_ int64, err error) {
		failed, err = r.RefuseFailing(ctx, r.Staging(), tests)
		if code := session.Code(err); strings.HasPrefix(code, "42") && code != "42501" { // a slip in the SQL, not a lack of grants
			return 0, fmt.Errorf("correct the table's `checks`, which the warehouse can't run: %w", err)
		} else if err != nil {
			return 0, err
		}
		return int64(failed.Len()), r.Discard(ctx, failed)
	})
	return int64(failed.Len()), err
}

// Discard takes records out of Staging.
func (r *Run) Discard(ctx context.Context, records *Refused) error {
	for chunk := range records.Chunks() {
		if err := r.Session.Do(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s", r.Staging(), AnyOf(SeqColumn, chunk))); err != nil {
			return err
		}
	}
	return nil
}

// RefuseEach refuses, for one reason, the records that follow FROM as _s. It gives them.
func (r *Run) RefuseEach(ctx context.Context, from string, why *Refusal) (*Refused, error) {
	found := new(Refused)
	err := r.EachSeq(ctx, from, func(seq Seq) { found.Put(seq, why) })
	if err == nil {
		r.Refusals.RefuseAll(found)
	}
	return found, err
}

// AnyOf is the condition that a column has one of the numbers.
func AnyOf[N ~int | ~int64](column string, numbers []N) string {
	return column + " IN (" + ListNumbers(numbers) + ")"
}

// ListNumbers puts commas between them.
func ListNumbers[N ~int | ~int64](numbers []N) string {
	list := make([]string, len(numbers))
	for i, number := range numbers {
		list[i] = strconv.FormatInt(int64(number), 10)
	}
	return strings.Join(list, ", ")
}

// Do runs steps and times them. It returns how many rows the last affected.
func (r *Run) Do(ctx context.Context, steps ...Step) (affected int64, err error) {
	for _, step := range steps {
		err = r.Steps.Time(string(step.Kind), func() (int64, error) {
			affected, err = r.Exec(ctx, step)
			return affected, err
		})
		if err != nil {
			return 0, err
		}
		r.created(step)
	}
	return affected, nil
}

func (r *Run) created(step Step) {
	if step.Creates != "" {
		r.Temporaries = append(r.Temporaries, step.Creates)
	}
}

// Exec runs a step without recording it, and returns how many rows it affected.
func (r *Run) Exec(ctx context.Context, step Step) (int64, error) {
	results, err := r.Session.Exec(ctx, step.Statements...)
	if err != nil {
		return 0, err
	}
	return results[len(results)-1].Affected, nil
}
