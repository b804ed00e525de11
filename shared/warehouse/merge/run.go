package merge

import (
	"context"
	"fmt"
	"slices"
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

// RefuseFailing takes one row of Failing's result.
func (r *Run) RefuseFailing(tests []Test, seqText, testText string) Seq {
	at, _ := strconv.Atoi(testText)
	seq := ParseSeq(seqText)
	r.Refusals.Refuse(seq, tests[at].Refusal)
	return seq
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
	var failed []Seq
	err := r.Steps.Time("checks", func() (int64, error) {
		err := r.Session.Each(ctx, r.Failing(r.Staging(), tests), func(row [][]byte) {
			failed = append(failed, r.RefuseFailing(tests, string(row[0]), string(row[1])))
		})
		if code := session.Code(err); strings.HasPrefix(code, "42") && code != "42501" { // a slip in the SQL, not a lack of grants
			return 0, fmt.Errorf("correct the table's `checks`, which the warehouse can't run: %w", err)
		} else if err != nil {
			return 0, err
		}
		return int64(len(failed)), r.Discard(ctx, failed)
	})
	return int64(len(failed)), err
}

// Discard takes records out of Staging.
func (r *Run) Discard(ctx context.Context, seqs []Seq) error {
	for chunk := range slices.Chunk(seqs, 100_000) {
		if err := r.Session.Do(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s", r.Staging(), AnyOf(SeqColumn, chunk))); err != nil {
			return err
		}
	}
	return nil
}

// AnyOf is the condition that a column has one of the numbers.
func AnyOf[N ~int | ~int64](column string, numbers []N) string {
	list := make([]string, len(numbers))
	for i, number := range numbers {
		list[i] = strconv.FormatInt(int64(number), 10)
	}
	return column + " IN (" + strings.Join(list, ", ") + ")"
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
