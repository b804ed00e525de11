package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/testaws"
)

// The rows of the table in docs/reference/deploy.md, by which AWS bills.
const (
	transitions = "State transitions"
	s3Writes    = "S3 PUT and LIST"
	s3Reads     = "S3 GET"
)

// countRequests keeps the docs' costs honest: a count more than a quarter above theirs fails.
func (s *stack) countRequests(t *testing.T) {
	count := func() map[string]int {
		rows := map[string]string{"s3:PutObject": s3Writes, "s3:ListBucket": s3Writes, "s3:GetObject": s3Reads}
		counts := map[string]int{}
		for _, call := range s.TakeCalls() {
			row, ok := rows[call.Action]
			if !ok {
				row = call.Action
			}
			counts[row]++
		}
		return counts
	}
	// The second file comes within the first one's interval, as a busy table's do.
	s.announce(t, s.landOrders("first.json", 1))
	s.idle(t)
	count()
	s.announce(t, s.landOrders("second.json", 1))
	s.idle(t)
	batch, executions := count(), s.Executions()
	batch[transitions] = executions[len(executions)-1].Transitions()
	require.Nil(t, s.Fire("Watch"))
	tick := count()
	t.Logf("a batch of one file: %v", batch)
	t.Logf("an idle tick: %v", tick)

	docs, err := os.ReadFile(filepath.Join(testaws.Root(), "docs", "reference", "deploy.md"))
	require.NoError(t, err)
	for _, row := range []string{transitions, s3Writes, s3Reads} {
		cells := regexp.MustCompile(`\| ` + row + ` \| (\d+) \| (\d+) \|`).FindStringSubmatch(string(docs))
		require.NotNil(t, cells, "docs/reference/deploy.md has no row for %s", row)
		for i, counts := range []map[string]int{batch, tick} {
			stated, err := strconv.Atoi(cells[i+1])
			require.NoError(t, err)
			require.LessOrEqual(t, counts[row], stated+stated/4, "%s: work the costs in docs/reference/deploy.md out again", row)
		}
	}
}
