package deployed

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/pipeline"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/sys/cloud"
)

const (
	// MaxWorkers is the most that an inline Map runs at once.
	MaxWorkers = 40
	// ShareBytes is as much as an ordinary batch takes, since a worker has the same time and disk.
	ShareBytes = 256 << 20
)

// Function is the pipeline inside a Lambda function.
type Function struct {
	*pipeline.Pipeline
	Metrics Metrics
}

// NewFunction reads the function's package and environment. It connects to nothing.
func NewFunction() (*Function, error) {
	cfg, err := LoadConfig(os.Getenv("LAMBDA_TASK_ROOT"), os.Getenv)
	if err != nil {
		return nil, err
	}
	megabytes, _ := strconv.ParseInt(os.Getenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE"), 10, 64) // zero is unknown
	clients, pace := cloud.New(), pipeline.LambdaPace(megabytes<<20)
	pace.Workers, pace.ShareBytes = workers(cfg), ShareBytes
	p, err := pipeline.New(cfg, pipeline.Options{
		Cloud:   clients,
		Starter: stateMachine{clients, os.Getenv(EnvStateMachine)},
		Pace:    pace,
		Log:     slog.New(slog.NewJSONHandler(os.Stdout, nil)),
	})
	if err != nil {
		return nil, err
	}
	return &Function{p, Metrics{Pipeline: cfg.Name, Out: os.Stdout}}, nil
}

// workers is none for PostgreSQL, which can't read parts from S3.
func workers(cfg *config.Config) int {
	if !strings.HasPrefix(cfg.Warehouse.URL, "redshift:") {
		return 0
	}
	return min(cmp.Or(cfg.AWS.Workers, MaxWorkers), MaxWorkers)
}

// stateMachine starts each drain as an execution.
type stateMachine struct {
	clients *cloud.Clients
	arn     string
}

func (m stateMachine) Start(ctx context.Context, first drain.Turn) error {
	settings, err := m.clients.Config(ctx)
	if err != nil {
		return err
	}
	input, err := json.Marshal(first)
	if err != nil {
		return err
	}
	_, err = sfn.NewFromConfig(settings).StartExecution(ctx, &sfn.StartExecutionInput{
		StateMachineArn: &m.arn, Name: new(executionName(first)), Input: new(string(input)),
	})
	// The name is new for each drain, so this is the SDK repeating a call whose reply was lost.
	if cloud.ErrorCode(err) == "ExecutionAlreadyExists" {
		return nil
	}
	return err
}

// executionName shows the table in the console's list, within the 80 plain characters that a name may have.
func executionName(turn drain.Turn) string {
	table := []byte(turn.Table[:min(len(turn.Table), 79-len(turn.Token))])
	for i, c := range table {
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') {
			table[i] = '_'
		}
	}
	return string(table) + "-" + turn.Token
}
