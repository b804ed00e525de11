package load

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/config"
)

func TestOneCommitTakesNoMoreFilesThanMemoryAllows(t *testing.T) {
	replace := config.Table{Mode: config.Replace}
	require.NoError(t, roomIn(1).checkBatch(replace, alwaysFit))
	require.ErrorContains(t, roomIn(180<<20).checkBatch(replace, 50_000), "GOMEMLIMIT=293MiB")
	require.NoError(t, roomIn(293<<20).checkBatch(replace, 50_000))
	require.NoError(t, roomIn(1).checkListing(90_000))
	require.ErrorContains(t, roomIn(1).checkListing(90_001), "memory for 90000")
}
