package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestAFileSentAnewAfterLateDamageAppendsNothingTwice(t *testing.T) {
	const each = "SELECT count(*) = count(DISTINCT n), count(*) = 350 FROM $.t"
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		s := newSlicer(r, r.Table(""), smallDisk)
		records := lines(350, func(i int) string { return fmt.Sprintf(`{"n":%d}`, i) })
		s.all(r.Bytes("a.json", []byte("["+strings.Join(records, ",\n"))))
		anew := r.File("a.json", records...)
		s.all(anew)
		s.all(r.Retries(s.table)...)
		r.Want(each, "t|f")
		require.Contains(t, r.Rejects(s.table)[0].Reason, "penstock rebuild --force")

		mustRebuild(r, s.table, true)
		s.all(r.Retries(s.table)...)
		s.all(anew)
		r.Want(each, "t|t")
		wantRejects(t, r, s.table)
	})
}
