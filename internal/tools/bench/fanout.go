package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/pipeline"
	"github.com/penstock/penstock/shared/pipeline/deployed"
	"github.com/penstock/penstock/shared/pipeline/drain"
	"github.com/penstock/penstock/shared/state/pending"
)

// wantedMergeShare is the most of a batch's CPU time, in percent, that may be spent outside its workers.
const wantedMergeShare = 5

// invocationMode has this program do what one call of the merge function would, with an invocation in a file.
const invocationMode = "invocation"

// invocation is such a call's input, and then its result.
type invocation struct {
	Config     string
	ShareBytes int64
	Turn       drain.Turn
	Share      *drain.Share
}

func (in *invocation) pipeline() (*pipeline.Pipeline, error) {
	cfg, err := config.Parse([]byte(in.Config), nil)
	if err != nil {
		return nil, err
	}
	pace := pipeline.LambdaPace(0)
	pace.Workers, pace.ShareBytes = deployed.MaxWorkers, in.ShareBytes
	return pipeline.New(cfg, pipeline.Options{Pace: pace})
}

func (in *invocation) read(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	*in = invocation{}
	return json.Unmarshal(text, in)
}

func (in *invocation) write(path string) error {
	text, err := json.Marshal(in)
	return errors.Join(err, os.WriteFile(path, text, 0o600))
}

func invoked(ctx context.Context, path string) error {
	var in invocation
	if err := in.read(path); err != nil {
		return err
	}
	p, err := in.pipeline()
	if err != nil {
		return err
	}
	if in.Share != nil {
		return p.Work(ctx, *in.Share)
	}
	in.Turn, err = p.Turn(ctx, in.Turn)
	return errors.Join(err, in.write(path))
}

// invoke gives a call's CPU time. Each has a new process, as if no function were ever warm.
func (r *rig) invoke(ctx context.Context, in *invocation) (time.Duration, error) {
	path := filepath.Join(r.scratch, "invocation.json")
	self, err := os.Executable()
	if err := errors.Join(err, in.write(path)); err != nil {
		return 0, err
	}
	s, err := r.measure(ctx, r.scratch, 0, self, invocationMode, path)
	return s.CPU, errors.Join(err, in.read(path))
}

// fanoutCost is what the calls of one backlog took.
type fanoutCost struct {
	turns, workers    int
	merging, staging  time.Duration
	storedBytes, read int64
}

// fanout splits the CPU time of a backlog between its workers and the merge's turns. The first has files of
// about 1 MB, of which 10,000 fill a batch. The second shows what each file costs the merge.
func (r *rig) fanout(ctx context.Context) error {
	if err := r.shareBucket(); err != nil {
		return err
	}
	fmt.Println("| Changes | Files | As stored | CPU of one loader | Workers | Their CPU | Turns | Their CPU | Over one loader's | Wanted |")
	fmt.Println(strings.Repeat("|---", 10) + "|")
	for _, size := range []struct{ records, files int }{{5_000_000, 200}, {100_000, 2_000}} {
		workload := r.referenceScenarios()[0]
		workload.base, workload.records, workload.files = r.scaled(200_000), r.scaled(size.records), r.scaled(size.files)
		if err := r.splitBacklog(ctx, newDataset(workload, r.seed)); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) splitBacklog(ctx context.Context, d *dataset) error {
	dir, err := r.files(ctx, d)
	if err != nil {
		return err
	}
	url, err := r.s3.upload(dir)
	if err != nil {
		return err
	}
	alone, err := r.loadStandin(ctx, d, url)
	if err != nil {
		return err
	}
	var cost fanoutCost
	err = r.onStandin(ctx, d, func(warehouse string) error { return r.drainBacklog(ctx, warehouse, url, &cost) })
	if err != nil {
		return err
	}
	fmt.Printf("| %d | %d | %.1f MB | %.2f s | %d | %.2f s | %d | %.3f s | %.1f%% | %d%% |\n", cost.read, d.files, float64(cost.storedBytes)/(1<<20),
		alone.CPU.Seconds(), cost.workers, cost.staging.Seconds(), cost.turns, cost.merging.Seconds(), 100*cost.merging.Seconds()/alone.CPU.Seconds(), wantedMergeShare)
	return nil
}

// drainBacklog does the state machine's part, one call at a time. Shares are small enough for every worker to have one.
func (r *rig) drainBacklog(ctx context.Context, warehouse, url string, cost *fanoutCost) error {
	const table = "public.orders"
	in := invocation{Config: fmt.Sprintf("source: %s\nstate: s3://%s/%s\nwarehouse: {url: %q, copy_role: %q}\ntables:\n  %s: {files: '**', version: updated_at}\n",
		url, bucketName, rand.Text(), warehouse, copyRole, table)}
	p, err := in.pipeline()
	if err != nil {
		return err
	}
	var inputs []pending.Input
	for file, err := range p.Files.List(ctx, url) {
		if err != nil {
			return err
		}
		inputs, cost.storedBytes = append(inputs, pending.Input{File: file}), cost.storedBytes+file.Size
	}
	in.ShareBytes = cost.storedBytes/deployed.MaxWorkers + 1
	in.Turn = drain.Turn{Format: drain.Format, Table: table, Token: pending.NewToken(), More: true}
	_, err = p.Queue.Update(ctx, table, func(s *pending.State) error {
		s.Token, s.Hurry = in.Turn.Token, true
		return p.Queue.Add(ctx, table, inputs, time.Now())
	})
	for err == nil && in.Turn.More && !in.Turn.Failed {
		var cpu time.Duration
		cpu, err = r.invoke(ctx, &in)
		cost.turns, cost.merging = cost.turns+1, cost.merging+cpu
		for _, share := range in.Turn.Shares {
			cpu, failure := r.invoke(ctx, &invocation{Config: in.Config, Share: &share})
			cost.workers, cost.staging, err = cost.workers+1, cost.staging+cpu, errors.Join(err, failure)
		}
	}
	if err != nil || in.Turn.Loaded == nil || in.Turn.Loaded.Files != len(inputs) || cost.workers == 0 {
		return errors.Join(err, errors.New("the backlog was not loaded as one batch, by workers"))
	}
	cost.read = in.Turn.Loaded.Read
	return nil
}
