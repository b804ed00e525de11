package infra

import (
	"time"

	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	tasks "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctionstasks"
	"github.com/aws/jsii-runtime-go"

	"github.com/penstock/penstock/shared/pipeline/deployed"
)

const workerThrottleRetries, workerRetries = 30, 2

// fanOut gives each of a turn's shares to a worker, which is the merge function too. It passes the turn
// on as it came, however they fare: the next turn finds their reports in the state bucket, or asks again.
func (p *Pipeline) fanOut() sfn.Map {
	scope := p.Construct
	work := tasks.LambdaInvoke_JsonPath(scope, new("WorkerTask"), &tasks.LambdaInvokeJsonPathProps{
		StateName:                new("Worker"),
		LambdaFunction:           p.Merge,
		ResultPath:               sfn.JsonPath_DISCARD(),
		TaskTimeout:              sfn.Timeout_Duration(duration(longestTimeout + time.Minute)),
		RetryOnServiceExceptions: new(false),
	})
	// Where an account runs only ten functions at once, the workers go in waves. No wait outlasts the drain's lease.
	work.AddRetry(&sfn.RetryProps{
		Errors: jsii.Strings("Lambda.TooManyRequestsException"), MaxAttempts: new(float64(workerThrottleRetries)),
		Interval: duration(10 * time.Second), BackoffRate: new(2.0), MaxDelay: duration(time.Minute), JitterStrategy: sfn.JitterType_FULL,
	})
	work.AddRetry(backoff(workerRetries))
	// An error that left the Map would stop the other workers.
	work.AddCatch(sfn.Succeed_JsonPath(scope, new("Left for the next turn"), nil), &sfn.CatchProps{ResultPath: sfn.JsonPath_DISCARD()})

	return sfn.Map_JsonPath(scope, new("Fan out"), &sfn.MapJsonPathProps{
		ItemsPath:      new("$.shares"),
		ItemSelector:   &map[string]any{"share.$": "$$.Map.Item.Value"},
		MaxConcurrency: new(float64(deployed.MaxWorkers)),
		ResultPath:     sfn.JsonPath_DISCARD(),
	}).ItemProcessor(work, nil)
}
