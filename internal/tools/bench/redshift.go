package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"github.com/penstock/penstock/internal/fakes/standin"
)

// wantedOverGzip is the most CPU time that a load may take, over that of unpacking its files.
const wantedOverGzip = 2.5

const copyRole = "arn:aws:iam::123456789012:role/copy"

// redshift times the whole `penstock load` process on the reference JSON workload. What the stand-in
// and its S3 spend is in other processes than that one, and says nothing about Redshift.
func (r *rig) redshift(ctx context.Context) error {
	if err := r.shareBucket(); err != nil {
		return err
	}
	d := newDataset(r.referenceScenarios()[0], r.seed)
	dir, err := r.files(ctx, d)
	if err != nil {
		return err
	}
	var unpacking, loading samples
	for range r.runs {
		unpack, err := r.measure(ctx, dir, 0, "sh", "-c", `cat * | gzip -dc >/dev/null`)
		if err != nil {
			return err
		}
		load, err := r.loadStandin(ctx, d, dir)
		if err != nil {
			return err
		}
		progress("CPU time: gzip -dc %.3f s, penstock %.3f s", unpack.CPU.Seconds(), load.CPU.Seconds())
		unpacking, loading = append(unpacking, unpack), append(loading, load)
	}
	runs := int64(r.runs)
	fmt.Println("| Changes | Files | CPU of gzip -dc | Penstock's CPU | Over gzip -dc | Wanted | Parts | Staged | Peak memory |")
	fmt.Println(strings.Repeat("|---", 9) + "|")
	fmt.Printf("| %d | %d | %.2f s | %.2f s | %.2fx | %.1fx | %d | %.1f MB | %d MB |\n", d.records, d.files, unpacking.cpu(), loading.cpu(),
		loading.cpu()/unpacking.cpu(), wantedOverGzip, r.s3.parts.Load()/runs, float64(r.s3.partBytes.Load()/runs)/(1<<20), loading.peakMB())
	return nil
}

// loadStandin is onStandin for `penstock load`.
func (r *rig) loadStandin(ctx context.Context, d *dataset, files string) (s sample, _ error) {
	err := r.onStandin(ctx, d, func(warehouse string) (err error) {
		s, err = r.measure(ctx, r.scratch, 0, r.penstock, "load", files, "--table", "orders", "--version", "updated_at",
			"--db", warehouse, "--state", "s3://"+bucketName+"/"+rand.Text(), "--copy-role", copyRole)
		return err
	})
	return s, err
}

// onStandin has a workload loaded into its table on a new stand-in, and checks the result.
func (r *rig) onStandin(ctx context.Context, d *dataset, load func(warehouse string) error) error {
	if _, err := query(ctx, r.server.URL(), "DROP DATABASE IF EXISTS "+work+" WITH (FORCE)", "CREATE DATABASE "+work); err != nil {
		return err
	}
	server, err := standin.Open(ctx, r.url(work))
	if err != nil {
		return err
	}
	defer server.Close()
	if _, err := query(ctx, server.DSN(standin.Superuser), d.createTable()); err != nil {
		return err
	}
	if err := fill(ctx, r.url(work), d.writeBase); err != nil {
		return err
	}
	if err := load(server.URL()); err != nil {
		return err
	}
	_, err = d.check(ctx, r.url(work), d.expected())
	return err
}

// shareBucket lets the stand-in, which is in this process, read the staged parts.
func (r *rig) shareBucket() error {
	for _, variable := range r.s3.environment() {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
