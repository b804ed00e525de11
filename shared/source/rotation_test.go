package source

import (
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// The pattern is too slow for thousands of long names, but says plainly what is meant.
func TestRotatedNamesSplitAsThePatternSays(t *testing.T) {
	pattern := regexp.MustCompile(`^(.+?)([.-])(\d[\d_.-]*)(\.[A-Za-z]\w*)?$`)
	r, pieces := rand.New(rand.NewPCG(1, 2)), []string{"app", ".log", ".", "-", "_", "1", "20", "é", " "}
	for range 20_000 {
		name := ""
		for range r.IntN(8) {
			name += pieces[r.IntN(len(pieces))]
		}
		want := make([]string, 4)
		if parts := pattern.FindStringSubmatch(name); parts != nil {
			want = parts[1:]
		}
		stem, separator, number, extension := splitRotated(name)
		require.Equal(t, want, []string{stem, separator, number, extension}, name)
	}
}
