// Bench times `penstock load` against a PostgreSQL of its own, and checks every result.
//
//	go run ./internal/tools/bench [flags] [MODE] [flags]
//
// Without a mode it runs all but plot. Tables go to standard output as Markdown, and progress to standard error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
)

type options struct {
	scale    float64
	seed     uint64
	runs     int
	cases    *regexp.Regexp
	cache    string
	penstock string
	svg      string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	if len(os.Args) > 2 && os.Args[1] == stopwatchMode {
		return stopwatch(ctx, os.Args[2:])
	}
	if len(os.Args) == 3 && os.Args[1] == invocationMode {
		return invoked(ctx, os.Args[2])
	}
	o := options{cases: regexp.MustCompile("")}
	flag.Float64Var(&o.scale, "scale", 1, "multiplies the rows and records")
	flag.Uint64Var(&o.seed, "seed", 1, "seeds the data")
	flag.IntVar(&o.runs, "runs", 3, "runs of each case, of which the median is reported")
	flag.Func("cases", "run only the cases whose names match this `regexp`", func(s string) (err error) {
		o.cases, err = regexp.Compile(s)
		return err
	})
	flag.StringVar(&o.cache, "cache", ".cache/bench", "the `folder` that keeps generated data")
	flag.StringVar(&o.penstock, "penstock", "", "the `program` to time (default: built from ./cmd/penstock)")
	flag.StringVar(&o.svg, "svg", ".cache/performance.svg", "the `file` that plot writes")
	flag.Parse()
	name := flag.Arg(0)
	if err := flag.CommandLine.Parse(flag.Args()[min(flag.NArg(), 1):]); err != nil {
		return err
	}
	chosen := slices.DeleteFunc(modes(), func(m mode) bool { return m.name != name && (name != "" || m.name == "plot") })
	if len(chosen) == 0 || flag.NArg() > 0 || o.scale <= 0 || o.runs < 1 {
		for _, m := range modes() {
			progress("%-10s %s", m.name, m.about)
		}
		return errors.New("give one of those modes or none, and a -scale and -runs above 0; -help lists the flags")
	}

	r := &rig{options: o}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.start(ctx); err != nil {
		return err
	}
	for _, m := range chosen {
		fmt.Printf("\n%s:\n\n", m.about)
		if err := m.run(r, ctx); err != nil {
			return err
		}
	}
	return nil
}

type mode struct {
	name, about string
	run         func(*rig, context.Context) error
}

func modes() []mode {
	return []mode{
		{"reference", "Penstock against an expert's scripts, and the database alone", (*rig).reference},
		{"wide", "Formats, keys and change streams against the plain upsert", (*rig).wide},
		{"features", "Settings and commands against a plain first load", (*rig).features},
		{"snapshot", "A snapshot against TRUNCATE and COPY", (*rig).snapshot},
		{"events", "Routes against one table, and children against the database alone", (*rig).events},
		{"rebuild", "A rebuild against the first load", (*rig).rebuild},
		{"rejects", "A load of nothing but rejects against a clean one", (*rig).rejects},
		{"redshift", "The CPU time of staging for Redshift against that of unpacking", (*rig).redshift},
		{"fanout", "A backlog's CPU time in its workers and in its merge", (*rig).fanout},
		{"plot", "Time by format, records and columns, as a picture", (*rig).plot},
	}
}

func (o options) scaled(n int) int { return max(int(float64(n)*o.scale), 1) }

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
