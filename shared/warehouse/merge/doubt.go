package merge

import (
	"context"
	"fmt"
	"strings"
)

// refuseDoubtful refuses each staged record that would be superseded by a change which was made, and delivered,
// before it. Its lower position may mean that the log has started again, and then it is the newer of the two.
func (r *Run) refuseDoubtful(ctx context.Context) (int64, error) {
	if !r.DoubtsPositions {
		return 0, nil
	}
	losingTo := func(table string, conditions ...string) string {
		madeLater := fmt.Sprintf("%s > %s + INTERVAL '1 second'", r.validFrom("_s"), r.validFrom("_o"))
		return fmt.Sprintf("SELECT _s.%s FROM %s _s, %s _o%s", SeqColumn, r.Staging(), table,
			Where(append(conditions, r.matches("_o"), r.outranks("_o"), madeLater)...))
	}
	queries := []string{losingTo(r.Staging(), fmt.Sprintf("_o.%[1]s < _s.%[1]s", SeqColumn)), losingTo(r.Target())}
	if r.Remembers() {
		queries = append(queries, losingTo(r.Deleted()))
	}
	if len(r.Floors) > 0 { // whose deletes are not remembered yet
		queries = append(queries, losingTo(r.floorDeletes(r.Staging()+" _t")))
	}
	refusal := &Refusal{Unlimited: true, Reason: "an earlier change of this row has a higher position in the source's log: if the positions " +
		"have started again, drop the table and load only the files from a new snapshot on; if not, dismiss this"}
	doubtful, err := r.RefuseEach(ctx, nest(strings.Join(queries, "\nUNION ALL\n"))+" _s", refusal)
	if err != nil {
		return 0, err
	}
	return int64(doubtful.Len()), r.Discard(ctx, doubtful)
}
