package infra

import (
	"time"

	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	tasks "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctionstasks"
	"github.com/aws/jsii-runtime-go"
)

// stateMachineARN is spelt out, since the merge function both serves the machine and starts it.
func (p *Pipeline) stateMachineARN() string { return arn("states", "stateMachine:"+p.name) }

// addStateMachine defines a table's drain. Its payload is a drain.Turn: the merge function decides
// how long to wait and when to stop, and hands over to a new execution before this one's history fills.
func (p *Pipeline) addStateMachine() {
	scope := p.Construct
	merge := tasks.LambdaInvoke_JsonPath(scope, new("MergeTask"), &tasks.LambdaInvokeJsonPathProps{
		StateName:                new("Merge"),
		LambdaFunction:           p.Merge,
		OutputPath:               new("$.Payload"),
		TaskTimeout:              sfn.Timeout_Duration(duration(longestTimeout + time.Minute)),
		RetryOnServiceExceptions: new(false),
	})
	// A new account may run only ten functions at once, so a turn may have to wait for many others.
	merge.AddRetry(&sfn.RetryProps{
		Errors: jsii.Strings("Lambda.TooManyRequestsException"), MaxAttempts: new(float64(throttleRetries)),
		Interval: duration(10 * time.Second), BackoffRate: new(2.0), MaxDelay: duration(5 * time.Minute), JitterStrategy: sfn.JitterType_FULL,
	})
	// A load that fails is no error here. These are crashes, time-outs and S3's failures,
	// and a turn is safe to take again. Past the last retry the lease runs out, and the timer starts afresh.
	merge.AddRetry(backoff(mergeRetries))

	wait := sfn.Wait_JsonPath(scope, new("Wait"), &sfn.WaitJsonPathProps{Time: sfn.WaitTime_SecondsPath(new("$.wait_seconds"))})
	wait.Next(merge)
	done := sfn.Succeed_JsonPath(scope, new("Done"), nil)

	// Two states announce, so that no batch pays for a second Choice.
	announce := func(name string, onFailure sfn.IChainable) sfn.TaskStateBase {
		task := tasks.EventBridgePutEvents_JsonPath(scope, &name, &tasks.EventBridgePutEventsJsonPathProps{
			Entries: &[]*tasks.EventBridgePutEventsEntry{{
				Source: &p.name, DetailType: new("Batch Loaded"), Detail: sfn.TaskInput_FromJsonPathAt(new("$.loaded")),
			}},
			ResultPath:  sfn.JsonPath_DISCARD(),
			TaskTimeout: sfn.Timeout_Duration(duration(time.Minute)),
		})
		// EventBridge's trouble must not stop the loads.
		return task.AddRetry(backoff(announceRetries)).AddCatch(onFailure, &sfn.CatchProps{ResultPath: sfn.JsonPath_DISCARD()})
	}
	loaded, more := sfn.Condition_IsPresent(new("$.loaded")), sfn.Condition_BooleanEquals(new("$.more"), new(true))
	next := sfn.Choice_JsonPath(scope, new("What next?"), nil).
		When(sfn.Condition_And(loaded, more), announce("Announce", wait).Next(wait), nil).
		When(loaded, announce("Announce the last", done), nil).
		When(sfn.Condition_IsPresent(new("$.shares")), p.fanOut().Next(merge), nil).
		When(more, wait, nil).
		Otherwise(done)

	p.StateMachine = sfn.NewStateMachine(scope, new("Drain"), &sfn.StateMachineProps{
		StateMachineName: &p.name,
		Comment:          new("Drains one table: merge, wait, again"),
		DefinitionBody:   sfn.DefinitionBody_FromChainable(merge.Next(next)),
	})
	waive(p.StateMachine, "AwsSolutions-SF1", "Standard executions keep their own history for 90 days, and the merge function logs each batch.")
	waive(p.StateMachine, "AwsSolutions-SF2", "Each batch record times its steps, which a trace of one function call would not.")
	waive(p.StateMachine, "AwsSolutions-IAM5", "The CDK's grant to invoke the merge function covers that function's versions too.",
		`/^Resource::<.*Merge.*\.Arn>:\*$/`)
}

const throttleRetries, mergeRetries, announceRetries = 10, 6, 3

func backoff(attempts float64) *sfn.RetryProps {
	return &sfn.RetryProps{
		Errors: jsii.Strings("States.ALL"), MaxAttempts: &attempts,
		Interval: duration(2 * time.Second), BackoffRate: new(2.0), MaxDelay: duration(time.Minute), JitterStrategy: sfn.JitterType_FULL,
	}
}
