package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/testaws"
	"github.com/penstock/penstock/shared/pipeline/deployed"
	"github.com/penstock/penstock/shared/pipeline/drain"
)

var eventSize = regexp.MustCompile(`"size":\d+`)

// landBacklog stores files whose keys overlap. Their events claim sizes that are worth a worker each.
func (s *stack) landBacklog(name string, files int) (events []string) {
	for file := range files {
		event := s.landOrders(fmt.Sprintf("%s-%d.json", name, file), 100+file, 101+file, 102+file, 100)
		events = append(events, eventSize.ReplaceAllString(event, fmt.Sprintf(`"size":%d`, deployed.ShareBytes/2)))
	}
	return events
}

// fansOut has Lambda throttle some of the workers, and kills those that run once one has stored a part.
func (s *stack) fansOut(t *testing.T) {
	const files = 5
	merge := s.Function("merge")
	merge.SetConcurrency(3)
	defer merge.SetConcurrency(0)
	var once sync.Once
	killed := make(chan struct{})
	s.Watch(func(call testaws.Call) (serve bool) {
		serve = true
		if call.Action == "s3:PutObject" && strings.HasSuffix(call.Resource, "/report.json") {
			once.Do(func() { merge.Kill(); serve = false; close(killed) })
		}
		return serve
	})
	defer s.Watch(nil)
	before := len(s.Events())
	s.TakeCalls()
	s.announce(t, s.landBacklog("backlog", files)...)
	await(t, "a worker is about to report", killed)
	s.idle(t)

	require.Len(t, s.Events(), before+1, "one batch has them all")
	batch := testaws.Decode[drain.Loaded](t, s.Events()[before].Detail)
	require.Equal(t, files, batch.Files)
	require.EqualValues(t, 4*files, batch.Read)
	require.EqualValues(t, files+2, batch.Applied)

	history := fmt.Sprintf("%s", s.Executions()[len(s.Executions())-1].History)
	require.Contains(t, history, `"type":"MapIterationSucceeded"`)
	require.Contains(t, history, "Runtime.ExitError")
	require.Contains(t, history, "Lambda.TooManyRequestsException")
	copied := slices.DeleteFunc(s.TakeCalls(), func(c testaws.Call) bool { return c.Caller != "redshift" || !strings.Contains(c.Resource, "/shares-") })
	require.Len(t, copied, files, "COPY reads each worker's part, and none of a dead one")
	require.Empty(t, s.S3.Keys(t, s.Output("StateBucket"), "staged/"))
}
