package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/rig"
)

func TestARowOfWordsIsNoHeaderAgainstTheEvidence(t *testing.T) {
	rig.Each(t, func(t *testing.T, r *rig.Rig) {
		const declared = "columns: {first_name: text, home_town: text}"
		words := r.File("a.csv", "ann,leeds", "bo,york")
		require.Contains(t, r.Load(r.Table(declared), words).Files[0].Reason, "`header`")
		require.Contains(t, r.Load(r.Table(""), r.File("b.csv", "ann,leeds", "bo,york", "cy,leeds")).Files[0].Reason, "`header`")
		r.Load(r.Table(declared), r.File("c.csv", "firstName,homeTown", "di,hull"))
		r.Want("SELECT * FROM $.t", "di|hull")
	})
}
