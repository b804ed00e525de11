// Bench times `penstock load` against a PostgreSQL of its own, and checks every result.
//
//	go run ./internal/tools/bench [flags] [reference | wide | snapshot | rebuild | events | plot | redshift | fanout | rejects]
//
// The reference mode compares Penstock with a hand-written upsert and with the database alone. The
// wide mode compares each feature with the plain load. The snapshot mode compares a snapshot with
// TRUNCATE and COPY. The plot mode draws time by format, records
// and columns. The redshift mode compares the CPU time of a load into the Redshift stand-in with that
// of unpacking its files. The fanout mode splits a backlog's CPU time between its workers and its merge.
// The events mode times `route` and `children`. The rejects mode rejects every record. Tables go to standard output as Markdown, and progress to standard error.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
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
	flag.StringVar(&o.svg, "svg", "docs/performance.svg", "the `file` that plot writes")
	flag.Parse()
	name := cmp.Or(flag.Arg(0), "reference")
	if err := flag.CommandLine.Parse(flag.Args()[min(flag.NArg(), 1):]); err != nil {
		return err
	}
	mode := map[string]func(*rig, context.Context) error{
		"reference": (*rig).reference, "wide": (*rig).wide, "snapshot": (*rig).snapshot, "rebuild": (*rig).rebuild, "events": (*rig).events, "plot": (*rig).plot, "redshift": (*rig).redshift,
		"rejects": (*rig).rejects, "fanout": (*rig).fanout,
	}[name]
	if mode == nil || flag.NArg() > 0 || o.scale <= 0 || o.runs < 1 {
		return errors.New("give one mode of reference, wide, snapshot, rebuild, events, plot, redshift, fanout and rejects, and a -scale and -runs above 0; -help lists the flags")
	}

	r := &rig{options: o}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.start(ctx); err != nil {
		return err
	}
	return mode(r, ctx)
}

func (o options) scaled(n int) int { return max(int(float64(n)*o.scale), 1) }

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
