package source

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFolderIsListedWholeAFewNamesAtATime(t *testing.T) {
	dir := t.TempDir()
	var want []string
	for i := range 6 {
		want = append(want, fmt.Sprint(i))
		require.NoError(t, os.WriteFile(filepath.Join(dir, want[i]), nil, 0o600))
	}
	for most := 1; most <= len(want)+1; most++ {
		var names []string
		for name, err := range namesIn(dir, most) {
			require.NoError(t, err)
			names = append(names, name)
		}
		require.ElementsMatch(t, want, names)
	}
}
