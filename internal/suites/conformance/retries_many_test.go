package conformance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/state/pending"
)

func TestARetryOfManyBatchesTakesOnlySoManyFilesAtOnce(t *testing.T) {
	const files = load.MaxFiles/2 + 1
	r := rig.Postgres(t)
	r.Exec("CREATE TABLE $.t (n int)")
	s := newSlicer(r, r.Table("mode: append"), 0)
	for batch := range 2 {
		var inputs []pending.Input
		for i := range files {
			inputs = append(inputs, r.File(fmt.Sprintf("%d-%d.json", batch, i), fmt.Sprintf(`{"n":"%d-%d"}`, batch, i)))
		}
		s.all(inputs...)
	}
	r.Exec("ALTER TABLE $.t ALTER n TYPE text")
	left := s.one(r.Retries(s.table)...)
	require.Len(t, left, 1)
	s.all(left...)
	r.Want("SELECT count(*), count(DISTINCT n) FROM $.t", fmt.Sprintf("%d|%[1]d", 2*files))
	wantRejects(t, r, s.table)
}
