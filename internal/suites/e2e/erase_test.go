package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// The value that is erased is private, so the last step looks for it in the logs and the executions' history.
func (s *stack) erasePerson(t *testing.T) {
	cli := s.laptop(t)
	s.announce(t, s.landClick("to-erase.csv"))
	s.settle(t)
	last := len(s.clicks) - 1
	page := s.clicks[last]
	require.NotContains(t, cli.run(2, "erase", "public.clicks", "--where", "n="+page, "--yes"), private)
	receipt := cli.run(0, "erase", "public.clicks", "--where", "page="+page, "--yes")
	require.Contains(t, receipt, "1 row of public.clicks")
	require.NotContains(t, receipt, private)

	// Her later record is filtered, and the other takes her place in the model.
	s.announce(t, s.Land(s.bucket, s.prefix+"clicks/erased-again.csv", []byte("page,n\n"+page+",2\n"+page+"-other,1\n")))
	s.clicks = slices.Replace(s.clicks, last, last+1, page+"-other")
}
