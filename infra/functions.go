package infra

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambdaeventsources"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"

	"github.com/penstock/penstock/shared/pipeline/deployed"
	"github.com/penstock/penstock/shared/state"
)

const (
	day = 24 * time.Hour

	collectorTimeout = time.Minute
	// batchingWindow lets a burst of small files share one manifest.
	batchingWindow = 5 * time.Second
	longestTimeout = 15 * time.Minute
	watchEvery     = 5 * time.Minute
)

func duration(d time.Duration) awscdk.Duration { return awscdk.Duration_Seconds(new(d.Seconds())) }

func (p *Pipeline) addFunctions() (err error) {
	collectorRole := p.functionRole("CollectorRole", nil)
	for _, prefix := range []string{state.Pending, state.Drains, state.Sweep} {
		allowObjects(collectorRole, p.State.Bucket, p.State.Prefix+prefix, "s3:GetObject", "s3:PutObject")
	}

	// Under IAM the role's name is the database user. So merge and upkeep share one, whose name
	// outlives the stack: only a table's owner may vacuum it, and only a session's user may end it.
	p.LoaderRole = p.functionRole("LoaderRole", new(p.name+"-"+*awscdk.Aws_REGION()))
	allowObjects(p.LoaderRole, p.State.Bucket, p.State.Prefix, "s3:GetObject", "s3:PutObject", "s3:DeleteObject")
	p.allowWarehouse(p.LoaderRole)
	// For what a versioned bucket has overwritten.
	allow(p.LoaderRole, []string{"s3:ListBucketVersions"}, *p.Source.Bucket.BucketArn())
	allowObjects(p.LoaderRole, p.Source.Bucket, p.Source.Prefix, "s3:GetObjectVersion")
	// For `penstock check --deployed`.
	allow(p.LoaderRole, []string{"s3:GetBucketNotification"}, *p.Source.Bucket.BucketArn())
	allow(p.LoaderRole, []string{"s3:GetEncryptionConfiguration"}, *p.Source.Bucket.BucketArn(), *p.State.Bucket.BucketArn())

	if p.Collector, err = p.function("Collector", awslambda.FunctionProps{
		Description: new("Turns S3 events into pending work"),
		Role:        collectorRole, MemorySize: new(256.0), Timeout: duration(collectorTimeout),
	}); err != nil {
		return err
	}
	p.Collector.AddEventSource(awslambdaeventsources.NewSqsEventSource(p.Queue, &awslambdaeventsources.SqsEventSourceProps{
		BatchSize: new(500.0), MaxBatchingWindow: duration(batchingWindow), ReportBatchItemFailures: new(true),
	}))

	// Lambda gives a core for each 1,769 MB, and refuses more than 3,008 MB in a new account.
	if p.Merge, err = p.function("Merge", awslambda.FunctionProps{
		Description: new("Loads one batch into one table"),
		Role:        p.LoaderRole, MemorySize: new(float64(cmp.Or(p.config.AWS.Memory, 3008))), Timeout: duration(longestTimeout),
		EphemeralStorageSize: awscdk.Size_Gibibytes(new(10.0)),
		// A drain starts its own successor, as often as there is work.
		RecursiveLoop: awslambda.RecursiveLoop_ALLOW,
	}); err != nil {
		return err
	}
	p.Upkeep, err = p.function("Upkeep", awslambda.FunctionProps{
		Description: new("Restarts stalled tables, reports health, and does the daily work"),
		Role:        p.LoaderRole, MemorySize: new(1024.0), Timeout: duration(longestTimeout),
		// A rebuild stages the batches that the merge function did.
		EphemeralStorageSize: awscdk.Size_Gibibytes(new(10.0)),
	})
	return err
}

// functionRole has what every function needs: the source, the state's listing, and starting a drain.
func (p *Pipeline) functionRole(id string, name *string) awsiam.Role {
	role := awsiam.NewRole(p.Construct, &id, &awsiam.RoleProps{
		RoleName:  name,
		AssumedBy: awsiam.NewServicePrincipal(new("lambda.amazonaws.com"), nil),
	})
	// Without s3:ListBucket, S3 answers 403 for a missing key, and what is gone would look forbidden.
	allow(role, []string{"s3:ListBucket"}, *p.Source.Bucket.BucketArn(), *p.State.Bucket.BucketArn())
	allowObjects(role, p.Source.Bucket, p.Source.Prefix, "s3:GetObject")
	allow(role, []string{"states:StartExecution"}, p.stateMachineARN())
	p.allowKeys(role, "kms:Decrypt", "kms:GenerateDataKey")
	return role
}

func (p *Pipeline) function(id string, props awslambda.FunctionProps) (awslambda.Function, error) {
	dir, err := os.MkdirTemp("", "penstock-function-")
	if err != nil {
		return nil, fmt.Errorf("package the functions: %w", err)
	}
	defer os.RemoveAll(dir) // the CDK has copied it by then
	if err := bundle(dir, strings.ToLower(id), p.config, *awscdk.Stack_Of(p.Construct).BundlingRequired()); err != nil {
		return nil, err
	}
	if props.Code, err = p.zips.code(strings.ToLower(id), dir); err != nil {
		return nil, err
	}
	logs := p.logGroup(id + "Logs")
	allowLogs(props.Role, logs)

	props.Handler = new("bootstrap")
	props.Runtime, props.Architecture = awslambda.Runtime_PROVIDED_AL2023(), awslambda.Architecture_ARM_64()
	props.LogGroup = logs
	props.Environment = &map[string]*string{
		deployed.EnvSource:       new(p.Source.URL()),
		deployed.EnvState:        new(p.State.URL()),
		deployed.EnvStateMachine: new(p.stateMachineARN()),
	}
	if p.CopyRole != nil {
		(*props.Environment)[deployed.EnvCopyRole] = p.CopyRole.RoleArn()
	}
	return awslambda.NewFunction(p.Construct, &id, &props), nil
}

func (p *Pipeline) logGroup(id string) awslogs.LogGroup {
	return awslogs.NewLogGroup(p.Construct, &id, &awslogs.LogGroupProps{
		Retention: awslogs.RetentionDays_ONE_MONTH, RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
	})
}

func allowLogs(role awsiam.IRole, logs awslogs.LogGroup) {
	allow(role, []string{"logs:CreateLogStream", "logs:PutLogEvents"}, *logs.LogGroupArn())
}

func (p *Pipeline) addTimers() {
	timer := func(id, job string, schedule awsevents.Schedule, lateness time.Duration) {
		awsevents.NewRule(p.Construct, &id, &awsevents.RuleProps{
			Description: new("Runs the " + job + " job of " + p.name),
			Schedule:    schedule,
			Targets: &[]awsevents.IRuleTarget{awseventstargets.NewLambdaFunction(p.Upkeep, &awseventstargets.LambdaFunctionProps{
				Event:       awsevents.RuleTargetInput_FromObject(map[string]any{"format": deployed.JobFormat, "job": job}),
				MaxEventAge: duration(lateness),
			})},
		})
	}
	timer("Watch", deployed.JobWatch, awsevents.Schedule_Rate(duration(watchEvery)), watchEvery)
	// On a round hour, Serverless is awake already for any table that has work.
	timer("Daily", deployed.JobDaily, awsevents.Schedule_Cron(&awsevents.CronOptions{Hour: new("3"), Minute: new("0")}), day/2)
}
