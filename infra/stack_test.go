package infra_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/testaws"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/pipeline"
	"github.com/penstock/penstock/shared/pipeline/deployed"
	"github.com/penstock/penstock/shared/pipeline/drain"
)

// synth also shows that the template is valid and that cdk-nag finds nothing.
func synth(t *testing.T, path string) (*testaws.Template, string) {
	t.Helper()
	assembly, err := testaws.Synth(t, path, nil)
	require.NoError(t, err)
	return testaws.ReadTemplate(t, assembly), assembly
}

type function struct {
	Role, Runtime string
	Architectures []string
	Environment   struct{ Variables map[string]string }
	VpcConfig     struct{ SubnetIds, SecurityGroupIds []string }
}

func functionOf(t *testing.T, stack *testaws.Template, name string) function {
	return testaws.Decode[function](t, stack.One("AWS::Lambda::Function", name).Properties)
}

func TestCheckedInConfig(t *testing.T) {
	for _, name := range []string{"PENSTOCK_SOURCE", "PENSTOCK_WAREHOUSE_URL", "PENSTOCK_WAREHOUSE_SECRET", "SNS_TOPIC_ARN"} {
		t.Setenv(name, "")
	}
	stack, assembly := synth(t, config.FileName)
	cfg, err := config.Load(filepath.Join(testaws.Root(), config.FileName))
	require.NoError(t, err)
	require.FileExists(t, filepath.Join(assembly, "penstock-"+cfg.Name+".template.json"))

	for _, name := range []string{"StateBucket", "Source", "QueueUrl", "DeadLetterQueueUrl", "StateMachineArn", "UpkeepFunction", "CopyRoleArn"} {
		require.NotEmpty(t, stack.Output(name), name)
	}
	require.NotEmpty(t, stack.All("AWS::KinesisFirehose::DeliveryStream"))
	checkHistoryLimit(t, stack)

	require.Len(t, stack.All("AWS::Lambda::Function"), 3, "no custom resource brings a function of its own")
	for _, name := range []string{"Collector", "Merge", "Upkeep"} {
		f := functionOf(t, stack, name)
		require.Equal(t, "provided.al2023", f.Runtime)
		require.Equal(t, []string{"arm64"}, f.Architectures)
	}
	require.Equal(t, functionOf(t, stack, "Merge").Role, functionOf(t, stack, "Upkeep").Role, "both must be one database user")

	require.Len(t, stack.All("AWS::S3::Bucket"), 2)
	for _, bucket := range stack.All("AWS::S3::Bucket") {
		require.Contains(t, bucket.DeletionPolicy, "Retain")
		require.Contains(t, bucket.Properties, "BucketEncryption")
	}
	require.Contains(t, stack.One("AWS::S3::Bucket", "Landing").Properties, "NotificationConfiguration")
	for _, logs := range stack.All("AWS::Logs::LogGroup") {
		require.Contains(t, logs.Properties, "RetentionInDays")
	}

	state, landing := stack.One("AWS::S3::Bucket", "State").ARN(), stack.One("AWS::S3::Bucket", "Landing").ARN()
	copier := stack.Policy(stack.Output("CopyRoleArn"))
	require.True(t, copier.Allows("s3:GetObject", state+"/staged/t/part.csv.gz"))
	require.False(t, copier.Allows("s3:GetObject", state+"/pending/t/1.json"))
	require.False(t, copier.Allows("s3:GetObject", landing+"/staged/x"))
	require.False(t, copier.Allows("s3:PutObject", state+"/staged/t/part.csv.gz"))

	collector, loader := stack.Policy(functionOf(t, stack, "Collector").Role), stack.Policy(functionOf(t, stack, "Merge").Role)
	require.False(t, collector.Allows("s3:GetObject", state+"/staged/t/part.csv.gz"))
	for _, statement := range collector {
		require.NotRegexp(t, "redshift|secretsmanager", statement.Action)
	}
	for _, policy := range []testaws.Policy{collector, loader} {
		require.False(t, policy.Allows("s3:PutObject", landing+"/orders/1.json"))
		require.False(t, policy.Allows("s3:DeleteObject", landing+"/orders/1.json"))
	}
}

// definition is a state machine's, or that of a Map's iterations.
type definition struct {
	States map[string]struct {
		Retry []struct {
			MaxAttempts    int
			JitterStrategy string
		}
		ItemProcessor *definition
	}
}

// events is how many some states add to a history, if each uses all its retries.
func (d *definition) events(t *testing.T, names ...string) (count int) {
	const eventsPerState, eventsPerAttempt = 2, 3
	for _, name := range names {
		require.Contains(t, d.States, name)
		count += eventsPerState
		for _, retry := range d.States[name].Retry {
			require.Equal(t, "FULL", retry.JitterStrategy)
			count += eventsPerAttempt * (1 + retry.MaxAttempts)
		}
	}
	return count
}

// checkHistoryLimit takes the worst execution, in which every task of every turn uses all its retries.
func checkHistoryLimit(t *testing.T, stack *testaws.Template) {
	const limit, eventsPerIteration = 25_000, 2
	text := stack.One("AWS::StepFunctions::StateMachine", "").Properties["DefinitionString"].(string)
	machine := testaws.Decode[definition](t, json.RawMessage(text))
	require.Contains(t, text, "Lambda.TooManyRequestsException", "throttles have retries of their own")
	turn := machine.events(t, "Merge", "What next?", "Announce", "Wait")
	require.Less(t, turn*(pipeline.LambdaPace(0).MaxTurns+1), limit)
	worker := eventsPerIteration + machine.States["Fan out"].ItemProcessor.events(t, "Worker", "Left for the next turn")
	require.Less(t, worker, drain.TurnsPerWorker*turn)
}

func TestPrivateServerlessAndExistingBuckets(t *testing.T) {
	stack, _ := synth(t, filepath.Join("infra", "testdata", "private.yaml"))
	merge := functionOf(t, stack, "Merge")
	loader := stack.Policy(merge.Role)

	t.Run("existing buckets are used within their prefixes, and never changed", func(t *testing.T) {
		require.Empty(t, stack.All("AWS::S3::Bucket"))
		require.Empty(t, stack.All("AWS::S3::BucketPolicy"))
		require.Len(t, stack.All("AWS::Lambda::Function"), 3)
		require.Equal(t, "s3://acme-landing/in/día 1/", stack.Output("Source"))
		require.Equal(t, "acme-state/penstock", stack.Output("StateBucket"))
		require.True(t, loader.Allows("s3:GetObject", "arn:aws:s3:::acme-landing/in/día 1/x"))
		require.False(t, loader.Allows("s3:GetObject", "arn:aws:s3:::acme-landing/in/día 10/x"))
		require.True(t, loader.Allows("s3:GetObjectVersion", "arn:aws:s3:::acme-landing/in/día 1/x"))
		require.True(t, loader.Allows("s3:ListBucketVersions", "arn:aws:s3:::acme-landing"))
		require.True(t, loader.Allows("s3:PutObject", "arn:aws:s3:::acme-state/penstock/x"))
		require.False(t, loader.Allows("s3:PutObject", "arn:aws:s3:::acme-state/x"))
		require.Contains(t, stack.One("AWS::Events::Rule", "Landed").JSON(t), `"key":[{"prefix":"in/d"}]`)
	})

	t.Run("the warehouse's functions join the VPC, with an endpoint for each service they call", func(t *testing.T) {
		require.Empty(t, functionOf(t, stack, "Collector").VpcConfig.SubnetIds)
		for _, f := range []function{merge, functionOf(t, stack, "Upkeep")} {
			require.Len(t, f.VpcConfig.SubnetIds, 2)
			require.Equal(t, []string{stack.Output("SecurityGroupId"), "sg-0123456789abcdef0"}, f.VpcConfig.SecurityGroupIds)
			require.Subset(t, f.Environment.Variables, map[string]string{
				"AWS_ENDPOINT_URL_S3":                  "https://bucket.vpce-1.s3.eu-west-1.vpce.amazonaws.com",
				"AWS_ENDPOINT_URL_SFN":                 "https://vpce-1.states.eu-west-1.vpce.amazonaws.com",
				"AWS_ENDPOINT_URL_SECRETS_MANAGER":     "https://vpce-1.secretsmanager.eu-west-1.vpce.amazonaws.com",
				"AWS_ENDPOINT_URL_REDSHIFT_SERVERLESS": "https://vpce-1.redshift-serverless.eu-west-1.vpce.amazonaws.com",
			})
		}
		require.Len(t, stack.All("AWS::EC2::VPCEndpoint"), 4)
		for _, endpoint := range stack.All("AWS::EC2::VPCEndpoint") {
			require.Equal(t, false, endpoint.Properties["PrivateDnsEnabled"])
		}
	})

	t.Run("the loader may log in, and read its key and secret", func(t *testing.T) {
		require.Equal(t, "arn:aws:iam::123456789012:role/penstock-vault-eu-west-1", merge.Role)
		require.True(t, loader.Allows("redshift-serverless:GetCredentials", "arn:aws:redshift-serverless:eu-west-1:123456789012:workgroup/1a2b"))
		require.True(t, loader.Allows("secretsmanager:GetSecretValue", "arn:aws:secretsmanager:eu-west-1:123456789012:secret:hmac-a1B2c3"))
		require.False(t, loader.Allows("secretsmanager:GetSecretValue", "arn:aws:secretsmanager:eu-west-1:123456789012:secret:other-a1B2c3"))
		require.Regexp(t, `"kms:Decrypt"[^}]*"kms:ViaService"[^/]*key/0f8fad5b`, stack.One("AWS::IAM::Policy", "LoaderRole").JSON(t))
	})

	t.Run("each stream writes where its table reads, and errors elsewhere", func(t *testing.T) {
		type stream struct {
			DeliveryStreamName                 string
			ExtendedS3DestinationConfiguration struct{ Prefix, ErrorOutputPrefix, CompressionFormat, RoleARN string }
		}
		clicks := testaws.Decode[stream](t, stack.One("AWS::KinesisFirehose::DeliveryStream", "clicks").Properties)
		to := clicks.ExtendedS3DestinationConfiguration
		require.Equal(t, "penstock-vault-web.clicks", clicks.DeliveryStreamName)
		require.Equal(t, "in/día 1/events/clicks/", to.Prefix)
		require.Equal(t, "in/día 1/firehose-errors/penstock-vault-web.clicks/!{firehose:error-output-type}/", to.ErrorOutputPrefix)
		require.Equal(t, "GZIP", to.CompressionFormat)
		require.True(t, stack.Policy(to.RoleARN).Allows("s3:PutObject", "arn:aws:s3:::acme-landing/"+to.Prefix+"x"))
		require.False(t, stack.Policy(to.RoleARN).Allows("s3:PutObject", "arn:aws:s3:::acme-landing/in/día 1/logs/x"))
		require.NotRegexp(t, "GZIP|AppendDelimiter", stack.One("AWS::KinesisFirehose::DeliveryStream", "opslogs").JSON(t))
	})

	t.Run("a stream reads Kinesis, and CloudWatch Logs may write to its own", func(t *testing.T) {
		const source = "arn:aws:kinesis:eu-west-1:123456789012:stream/items"
		items := stack.One("AWS::KinesisFirehose::DeliveryStream", "items").Properties
		require.Equal(t, "KinesisStreamAsSource", items["DeliveryStreamType"])
		require.NotContains(t, items, "DeliveryStreamEncryptionConfigurationInput")
		from := testaws.Decode[struct{ KinesisStreamARN, RoleARN string }](t, items["KinesisStreamSourceConfiguration"])
		require.Equal(t, source, from.KinesisStreamARN)
		require.True(t, stack.Policy(from.RoleARN).Allows("kinesis:GetRecords", source))

		logs := stack.Policy(stack.Output("SubscriptionRoleArn"))
		require.True(t, logs.Allows("firehose:PutRecord", stack.One("AWS::KinesisFirehose::DeliveryStream", "opslogs").ARN()))
		require.False(t, logs.Allows("firehose:PutRecord", stack.One("AWS::KinesisFirehose::DeliveryStream", "clicks").ARN()))
		require.Regexp(t, `aws:SourceArn.*logs\.amazonaws\.com`, stack.One("AWS::IAM::Role", "SubscriptionRole").JSON(t))
		for _, table := range []string{"items", "web.clicks", "ops.logs"} {
			require.Contains(t, stack.One("AWS::CloudWatch::Alarm", "FirehoseStalled").JSON(t), "penstock-vault-"+table)
		}
	})

	t.Run("the company's rules cover everything", func(t *testing.T) {
		for _, role := range stack.All("AWS::IAM::Role") {
			require.Equal(t, "arn:aws:iam::123456789012:policy/company-boundary", role.Properties["PermissionsBoundary"])
		}
		for _, kind := range []string{"IAM::Role", "Lambda::Function", "SQS::Queue", "KinesisFirehose::DeliveryStream", "StepFunctions::StateMachine", "Logs::LogGroup"} {
			for _, resource := range stack.All("AWS::" + kind) {
				require.Contains(t, resource.JSON(t), `{"Key":"team","Value":"data"}`)
			}
		}
		require.EqualValues(t, 6000, stack.One("AWS::Lambda::Function", "Merge").Properties["MemorySize"])
	})

	t.Run("every alarm reaches the topic", func(t *testing.T) {
		for _, name := range []string{"OldestPending", "SetAside", "FailingTable", "DeadLetters", "SilentTimer", "Overdue", "FirehoseStalled", "FirehoseThrottled", "FirehoseBehind"} {
			stack.One("AWS::CloudWatch::Alarm", name)
		}
		for _, alarm := range stack.All("AWS::CloudWatch::Alarm") {
			require.Equal(t, []any{"arn:aws:sns:eu-west-1:123456789012:on-call"}, alarm.Properties["AlarmActions"])
		}
		require.Len(t, stack.All("AWS::CloudWatch::Dashboard"), 1)
	})

	t.Run("the config and the CA bundle travel in the package", func(t *testing.T) {
		asset := stack.Asset(stack.One("AWS::Lambda::Function", "Merge"))
		want, err := os.ReadFile(filepath.Join("testdata", "ca.pem"))
		require.NoError(t, err)
		cfg, err := deployed.LoadConfig(asset, func(name string) string { return merge.Environment.Variables[name] })
		require.NoError(t, err)
		require.Equal(t, asset, filepath.Dir(cfg.Warehouse.CA))
		got, err := os.ReadFile(cfg.Warehouse.CA)
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Equal(t, stack.Output("CopyRoleArn"), cfg.Warehouse.CopyRole)
		require.Len(t, cfg.Rules, 3)
	})
}

func TestSynthRefusesAPassword(t *testing.T) {
	path := filepath.Join(t.TempDir(), config.FileName)
	require.NoError(t, os.WriteFile(path, []byte("warehouse: {url: 'postgres://loader:hunter2@db/shop'}\ntables: {t: {files: t/**}}"), 0o600))
	_, err := testaws.Synth(t, path, nil)
	require.ErrorContains(t, err, "`warehouse.url` holds a password")
	require.NotContains(t, err.Error(), "hunter2")
}
