package load

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
)

func TestOneCommitTakesNoMoreFilesThanMemoryAllows(t *testing.T) {
	replace := config.Table{Mode: config.Replace}
	require.NoError(t, checkRoom(replace, alwaysFit, 1))
	require.ErrorContains(t, checkRoom(replace, 50_000, 180<<20), "GOMEMLIMIT=293MiB")
	require.NoError(t, checkRoom(replace, 50_000, 293<<20))
}
