// Command merge is the Lambda function that takes one turn of a table's drain: at most one batch.
// It is also each worker of a backlog that fans out.
package main

import (
	"context"
	"log"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/penstock/penstock/shared/pipeline/deployed"
	"github.com/penstock/penstock/shared/pipeline/drain"
)

// payload is a turn, or else has nothing but a worker's share.
type payload struct {
	drain.Turn
	Share *drain.Share `json:"share"`
}

func main() {
	f, err := deployed.NewFunction()
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(func(ctx context.Context, in payload) (*drain.Turn, error) {
		if in.Share != nil {
			return nil, f.Work(ctx, *in.Share)
		}
		next, err := f.Turn(ctx, in.Turn)
		if next.Loaded != nil {
			report(f.Metrics, *next.Loaded)
		}
		if next.Stalled || next.Alerts > 0 {
			f.Metrics.Emit(map[deployed.Metric]float64{deployed.Alerts: 1}, map[string]any{"table": next.Table})
		}
		return &next, err
	})
}

func report(metrics deployed.Metrics, batch drain.Loaded) {
	metrics.Emit(map[deployed.Metric]float64{
		deployed.RecordsRead:    float64(batch.Read),
		deployed.RecordsApplied: float64(batch.Applied),
		deployed.SetAside:       float64(batch.Rejected) + float64(batch.FilesSetAside),
		deployed.Alerts:         float64(batch.Alerts),
		deployed.BatchSeconds:   batch.Seconds,
		deployed.LagSeconds:     batch.LagSeconds,
	}, map[string]any{"table": batch.Table, "batch": batch.Batch})
}
