package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// feature is a first load of events with something added: a setting, a variable, or a command after it.
type feature struct {
	name, settings, variable string
	// command, unless empty, is timed in place of the load. erases says how many rows it takes.
	command string
	erases  int
}

// features compares each with the plain load of the same events.
func (r *rig) features(ctx context.Context) error {
	records := r.scaled(500_000)
	source, err := r.jsonFiles("events", 0, records, event)
	if err != nil {
		return err
	}
	fmt.Println("| Case | Records | Time | Against the plain load | Peak memory |")
	fmt.Println(strings.Repeat("|---", 5) + "|")
	var baseline samples
	for _, f := range []feature{
		{name: "plain"},
		{name: "flatten", settings: "flatten: 2"},
		{name: "rescue in every record", settings: "mismatch: rescue, columns: {url: integer}"},
		{name: "watermark", settings: "columns: {loaded_at: {from: $loaded_at}}"},
		{name: "slices", variable: "PENSTOCK_TMP_BYTES=6000000"},
		{name: "verify", command: "verify events"},
		{name: "verify --deep", command: "verify events --deep"},
		{name: "erase", command: "erase events --where id=7 --yes", erases: 1},
	} {
		if baseline != nil && !r.cases.MatchString(f.name) {
			continue
		}
		var runs samples
		for range r.runs {
			s, err := r.timeFeature(ctx, f, source)
			if err == nil {
				err = expect(ctx, r.url(work), "SELECT count(DISTINCT id) FROM events", fmt.Sprint(records-f.erases))
			}
			if err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			runs = append(runs, s)
		}
		if baseline == nil {
			baseline = runs
		}
		fmt.Printf("| %s | %d | %.3f s | %.2fx | %d MB |\n", f.name, records, runs.seconds(), runs.seconds()/baseline.seconds(), runs.peakMB())
	}
	return nil
}

func (r *rig) timeFeature(ctx context.Context, f feature, source string) (sample, error) {
	if err := r.emptyWork(ctx); err != nil {
		return sample{}, err
	}
	dir, err := os.MkdirTemp(r.scratch, "feature-")
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(dir)
	config := fmt.Sprintf("source: %q\ntables:\n  events: {files: \"**\", key: id, version: sent_at, %s}\n", source, f.settings)
	if err := os.WriteFile(filepath.Join(dir, "penstock.yaml"), []byte(config), 0o600); err != nil {
		return sample{}, err
	}
	run := func(command string) (sample, error) {
		args := append(append(strings.Fields("env "+f.variable), r.penstock), strings.Fields(command)...)
		return r.measure(ctx, dir, 0, append(args, "--db", r.url(work), "--state", filepath.Join(dir, "state"))...)
	}
	load, err := run("load")
	if err != nil || f.command == "" {
		return load, err
	}
	return run(f.command)
}
