// Package infra is the CDK construct that runs a penstock.yaml on AWS. A Go stack of your own can
// import it; infra/app is the stack that `cdk deploy` makes of it here.
package infra

import (
	"path"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskinesisfirehose"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/pipeline/deployed"
)

// Props say what to deploy.
type Props struct {
	// Config comes from config.Load or config.Parse, unchanged: the functions get its text.
	Config *config.Config
	// NoEndpoints suits a VPC that reaches AWS already, by a NAT gateway or endpoints of its own.
	NoEndpoints bool
	// Zips is nil where the CDK uploads the functions.
	Zips *Zips
}

// Pipeline is one penstock.yaml's resources.
type Pipeline struct {
	constructs.Construct

	Source, State      Location
	Queue, DeadLetters awssqs.Queue
	// Streams are the delivery streams, by table.
	Streams map[string]awskinesisfirehose.DeliveryStream

	Collector, Merge, Upkeep awslambda.Function
	StateMachine             awsstepfunctions.StateMachine
	Alarms                   []awscloudwatch.Alarm

	// LoaderRole is the role of both Merge and Upkeep.
	LoaderRole awsiam.Role
	// CopyRole is nil unless the warehouse is Redshift and the config has no `copy_role`.
	CopyRole awsiam.Role
	// SubscriptionRole is for CloudWatch Logs' subscriptions. It is nil unless a stream takes them.
	SubscriptionRole awsiam.Role
	// SecurityGroup is nil without a VPC. The warehouse must let it in.
	SecurityGroup awsec2.CfnSecurityGroup

	config    *config.Config
	name      string
	warehouse warehouse
	zips      *Zips
}

// New adds a pipeline to a stack, and builds its functions with the `go` command.
func New(scope constructs.Construct, id string, props Props) (*Pipeline, error) {
	cfg := props.Config
	if err := Validate(cfg); err != nil {
		return nil, err
	}
	p := &Pipeline{Construct: constructs.NewConstruct(scope, &id), config: cfg, name: deployed.StackName(cfg.Name), zips: props.Zips}
	p.warehouse, _ = parseWarehouse(cfg.Warehouse) // Validate has seen its error
	if cfg.Warehouse.URL == "" {
		p.warn("noWarehouse", "Files will queue, and none will load, until you set `warehouse.url` and deploy again.")
	}

	p.Source = p.location("Landing", cfg.Source)
	p.State = p.location("State", cfg.State)
	if cfg.Source == "" {
		announceObjects(p.Source.Bucket)
	}
	p.addQueue()
	p.addStreams()
	p.addCopyRole()
	if err := p.addFunctions(); err != nil {
		return nil, err
	}
	if cfg.AWS.VPC != nil {
		p.joinVPC(!props.NoEndpoints)
	}
	p.addStateMachine()
	p.addTimers()
	p.addAlarms()
	p.addDashboard()
	p.applyCompanyRules()
	return p, nil
}

func (p *Pipeline) warn(id, message string) {
	awscdk.Annotations_Of(p.Construct).AddWarningV2(new("penstock:"+id), &message, nil)
}

// AddOutputs gives the stack the outputs by which `penstock status` and the other commands find
// the pipeline. They look for the stack that deployed.StackName names.
func (p *Pipeline) AddOutputs() {
	stack := awscdk.Stack_Of(p.Construct)
	output := func(name string, value *string, description string) {
		awscdk.NewCfnOutput(stack, new(name+"Output"), &awscdk.CfnOutputProps{Key: &name, Value: value, Description: &description})
	}
	output(deployed.OutputSource, new(p.Source.URL()), "Files that land here are loaded")
	output(deployed.OutputStateBucket, new(path.Join(*p.State.Bucket.BucketName(), p.State.Prefix)),
		"Pending work, rejects and batch records: the bucket, and any prefix")
	output(deployed.OutputQueueURL, p.Queue.QueueUrl(), "Takes S3 events and replays")
	output(deployed.OutputDeadLetterQueueURL, p.DeadLetters.QueueUrl(), "Events that couldn't be collected")
	output(deployed.OutputStateMachineARN, p.StateMachine.StateMachineArn(), "Each execution drains one table")
	output(deployed.OutputUpkeepFunction, p.Upkeep.FunctionName(), "Runs the timers' jobs")
	output("LoaderRoleArn", p.LoaderRole.RoleArn(), "The role that logs in to the warehouse")
	if role := p.copyRoleARN(); role != "" {
		output(deployed.OutputCopyRoleARN, &role, "Attach this role to the Redshift cluster or namespace")
	}
	if p.SubscriptionRole != nil {
		output("SubscriptionRoleArn", p.SubscriptionRole.RoleArn(), "Give this role to a CloudWatch Logs subscription filter")
	}
	if p.SecurityGroup != nil {
		output("SecurityGroupId", p.SecurityGroup.AttrGroupId(), "Let this group in to the warehouse")
	}
}
