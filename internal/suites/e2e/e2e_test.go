package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/testaws"
	"github.com/penstock/penstock/internal/testkit/testdb"
	"github.com/penstock/penstock/shared/pipeline"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/event"
)

type step struct {
	name string
	run  func(*stack, *testing.T)
}

// The steps share one deployment, and the tables must be right after each.
func TestStack(t *testing.T) {
	executables := testaws.Build(t)
	steps := []step{
		{"objects land", (*stack).objectsLand},
		{"one stream fills routed and child tables", (*stack).routedEvents},
		{"events repeat and are lost", (*stack).eventsRepeatAndAreLost},
		{"a record is bad and a message is junk", (*stack).badInput},
		{"a person replays a file", (*stack).replay},
		{"EventBridge is down", (*stack).busDown},
		{"a drain never starts", (*stack).drainNeverStarts},
		{"a merge is killed in its transaction", (*stack).killedInTransaction},
		{"a merge is killed after its commit", (*stack).killedAfterCommit},
		{"a merge times out", (*stack).timesOut},
		{"a person checks, and asks for upkeep", (*stack).checkAndUpkeep},
		{"a person is erased", (*stack).erasePerson},
		{"a person verifies, and rebuilds", (*stack).verifyAndRebuild},
		{"the warehouse is down", (*stack).warehouseDown},
	}
	for _, warehouse := range []struct {
		name   string
		deploy func(testing.TB, string) *stack
		only   []step
	}{
		{"postgres", onPostgres, []step{{"max_loads holds a table back", (*stack).maxLoads}, {"a table falls silent", (*stack).fallsSilent}}},
		{"redshift", onRedshift, []step{{"requests are as the docs count them", (*stack).countRequests}, {"a backlog fans out", (*stack).fansOut}}},
	} {
		t.Run(warehouse.name, func(t *testing.T) {
			s := warehouse.deploy(t, executables)
			for _, step := range slices.Concat(steps, warehouse.only, []step{{"nothing leaks or is left", (*stack).nothingLeaks}}) {
				if !t.Run(step.name, func(t *testing.T) { step.run(s, t); s.settle(t) }) {
					return
				}
			}
		})
	}
}

func (s *stack) objectsLand(t *testing.T) {
	require.True(t, s.Breached("SilentTimer"))
	require.Nil(t, s.Fire("Watch"))
	require.False(t, s.Breached("SilentTimer"))

	s.announce(t, s.landOrders("1.json", 1, 2, 3), s.landOrders("2.json", 2, 4),
		s.landClick("a b.csv"), s.landClick("a+b.csv"), s.landClick("100% café.csv"),
		s.Land(s.bucket, s.prefix+"firehose-errors/clicks/failed", []byte("{}")))
	require.Zero(t, s.Publish(strings.ReplaceAll(s.Land(s.bucket, s.prefix+"other", nil), s.bucket, "another-bucket")))
	s.idle(t)

	read := map[string]int64{}
	for _, e := range s.Events() {
		require.Equal(t, "penstock-shop: Batch Loaded", e.Source+": "+e.DetailType)
		batch := testaws.Decode[drain.Loaded](t, e.Detail)
		read[batch.Table] += batch.Read
	}
	require.Equal(t, map[string]int64{"public.orders": 5, "public.clicks": 3}, read)
	require.ElementsMatch(t, []float64{5, 3}, s.Datapoints("Penstock", "RecordsRead", map[string]string{"Pipeline": "shop"}))
	require.False(t, s.Breached("SetAside"))
}

func (s *stack) eventsRepeatAndAreLost(t *testing.T) {
	older, newer, click := s.landOrders("3.json", 1, 5), s.landOrders("4.json", 1), s.landClick("repeated.csv")
	s.announce(t, newer, click, click)
	s.idle(t)
	s.announce(t, click, older, newer)
	s.settle(t)

	s.landOrders("lost.json", 6)
	s.landClick("lost.csv")
	require.Nil(t, s.Fire("Daily"))
}

func (s *stack) badInput(t *testing.T) {
	s.Send("junk")
	s.announce(t, s.landOrders("5.json", 7), s.Land(s.bucket, s.prefix+"orders/bad.json", []byte(`{"id":"`+private+`","v":1}`+"\n{"+private)))
	require.Equal(t, []string{"junk"}, s.Poll(), "only the junk is a dead letter")
	s.idle(t)
	require.True(t, s.Breached("SetAside"))
}

// replay also covers the other shapes of event, which a bucket's owner may send to the queue.
func (s *stack) replay(t *testing.T) {
	s.landClick("replayed.csv")
	request, err := event.Replay{Files: []source.File{{URL: s.Output("Source") + "clicks/replayed.csv"}}}.Encode()
	require.NoError(t, err)
	s.Send(string(request))

	s.landClick("x y.csv")
	s.landClick("x+y.csv")
	for _, key := range []string{"x+y.csv", "x%2By.csv"} {
		s.Send(fmt.Sprintf(`{"Records":[{"eventVersion":"2.1","eventSource":"aws:s3","eventName":"ObjectCreated:Put",`+
			`"s3":{"bucket":{"name":%q},"object":{"key":%q,"size":20}}}]}`, s.bucket, s.prefix+"clicks/"+key))
	}
	s.Send(`{"Service":"Amazon S3","Event":"s3:TestEvent"}`)
	require.Len(t, s.Poll(), 1, "there is no new dead letter")
}

func (s *stack) busDown(t *testing.T) {
	before := len(s.Events())
	s.Watch(func(call testaws.Call) bool { return call.Action != "events:PutEvents" })
	defer s.Watch(nil)
	s.announce(t, s.landOrders("unannounced.json", 2))
	s.idle(t)
	require.Len(t, s.Events(), before)
}

func (s *stack) drainNeverStarts(t *testing.T) {
	before := len(s.Executions())
	s.Watch(func(call testaws.Call) bool { return call.Action != "states:StartExecution" })
	s.announce(t, s.landClick("stalled.csv"))
	s.Watch(nil)
	require.Len(t, s.Executions(), before)
	require.Nil(t, s.Fire("Watch"))
}

func (s *stack) killedInTransaction(t *testing.T) {
	release := s.stall(t, "public.clicks", s.landClick("killed.csv"))
	s.Function("merge").Kill()
	release()
	s.idle(t)
	require.Contains(t, s.history(), "Runtime.ExitError")
}

func (s *stack) killedAfterCommit(t *testing.T) {
	var once sync.Once
	killed := make(chan struct{})
	s.Watch(func(call testaws.Call) bool {
		if call.Action == "s3:DeleteObject" && strings.Contains(call.Resource, "/pending/") {
			once.Do(func() { s.Function("merge").Kill(); close(killed) })
		}
		return true
	})
	defer s.Watch(nil)
	before := len(s.Events())
	s.announce(t, s.landClick("committed.csv"))
	await(t, "the merge tidies up", killed)
	s.idle(t)
	require.Len(t, s.Events(), before+1)
	require.EqualValues(t, 1, testaws.Decode[drain.Loaded](t, s.Events()[before].Detail).Read)
}

// timesOut has S3 stop answering, so that the merge can't even note that it is out of time.
func (s *stack) timesOut(t *testing.T) {
	merge := s.Function("merge")
	usual := merge.SetTimeout(2 * time.Second)
	var hung sync.Once
	began, over := make(chan struct{}), make(chan struct{})
	defer close(over)
	defer s.Watch(nil)
	s.Watch(func(call testaws.Call) bool {
		if strings.HasSuffix(call.Resource, "slow.csv") {
			hung.Do(func() { close(began) })
		}
		select {
		case <-began:
			<-over
		default:
		}
		return true
	})
	s.announce(t, s.landClick("slow.csv"))
	await(t, "the merge reads the file", began)
	merge.SetTimeout(usual)
	eventually(t, "Lambda ends the merge", func() bool { return strings.Contains(s.Logs(), "Sandbox.Timedout") })
}

func (s *stack) warehouseDown(t *testing.T) {
	admin, err := url.Parse(s.database)
	require.NoError(t, err)
	name := admin.Path[1:]
	admin.Path = "/postgres"
	allowConnections := func(allow bool) {
		testdb.Exec(t, admin.String(), fmt.Sprintf("ALTER DATABASE %s ALLOW_CONNECTIONS %t", name, allow))
	}
	allowConnections(false)
	s.announce(t, s.landOrders("6.json", 1, 8), s.landClick("down.csv"))
	s.watchUntil(t, "FailingTable")
	require.Positive(t, slices.Max(s.Datapoints("Penstock", "OldestPendingSeconds", map[string]string{"Pipeline": "shop"})))
	s.announce(t, s.landOrders("7.json", 8, 9))
	eventually(t, "both tables have been retried", func() bool { return strings.Count(s.Logs(), `"failures":3`) >= 2 })

	// In a long outage, a drain comes to its last turn, and starts its successor.
	executions := s.Executions()
	last := testaws.Decode[drain.Turn](t, json.RawMessage(executions[len(executions)-1].Input))
	last.Count = pipeline.LambdaPace(0).MaxTurns
	_, failure := s.Function("merge").Invoke(testaws.Decode[json.RawMessage](t, last))
	require.Nil(t, failure)
	require.Len(t, s.Executions(), len(executions)+1)

	allowConnections(true)
	s.idle(t)
	require.Nil(t, s.Fire("Watch"))
	require.False(t, s.Breached("FailingTable"))
	require.False(t, s.Breached("OldestPending"))
}

func (s *stack) maxLoads(t *testing.T) {
	release := s.stall(t, "public.orders", s.landOrders("8.json", 10))
	s.announce(t, s.landClick("held.csv"))
	eventually(t, "the other table waits its turn", func() bool {
		return strings.Contains(string(s.S3.Get(t, s.Output("StateBucket"), "drains/public.clicks.json")), `"max_loads"`)
	})
	require.Len(t, testdb.Rows(t, s.database, "SELECT page FROM public.clicks"), len(s.clicks)-1)
	release()
}

func (s *stack) fallsSilent(t *testing.T) { s.watchUntil(t, "Overdue") }

func (s *stack) nothingLeaks(t *testing.T) {
	require.Empty(t, s.S3.Keys(t, s.Output("StateBucket"), "staged/"))
	for _, execution := range s.Executions() {
		require.Empty(t, execution.Failure)
	}
	alarms := ""
	for _, alarm := range s.All("AWS::CloudWatch::Alarm") {
		alarms += alarm.JSON(t)
	}
	for place, text := range map[string]string{"logs": s.Logs(), "history": s.history(), "events": fmt.Sprintf("%s", s.Events()), "alarms": alarms} {
		require.NotEmpty(t, text, place)
		require.NotContains(t, text, private, place)
	}
}
