package operate

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/route"
	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/pending"
)

// Job is one table and its files, by arrival.
type Job struct {
	Table  config.Table
	Inputs []pending.Input
	// Unlisted is why some of the sources' folders couldn't be listed, if so. They may hold more of its files.
	Unlisted error
}

// Batches splits the files. A replace has to be one commit, and the loader splits a snapshot's by set.
func (j *Job) Batches() [][]pending.Input {
	if j.Table.Mode == config.Replace || j.Table.Mode == config.Snapshot || len(j.Inputs) == 0 {
		return [][]pending.Input{j.Inputs}
	}
	return slices.Collect(slices.Chunk(j.Inputs, load.MaxFiles))
}

// Jobs lists the sources, or else the config's, and gives each file to its tables.
func (r Request) Jobs(ctx context.Context, sources []string) ([]*Job, error) {
	named, err := r.namedTable()
	if err != nil {
		return nil, err
	}
	if len(sources) == 0 {
		if r.Config.Source == "" {
			return nil, Usage("name the files, folders or s3:// prefixes to load")
		}
		sources = []string{r.Config.Source}
	}
	jobs := map[string]*Job{}
	var unmatched []string
	unlisted := r.each(ctx, source.NewFiles(r.Cloud).ListWithMarkers, sources, func(file source.File, from string) {
		routes := r.routes(file, from, named)
		if filepath.Base(file.URL) == source.SuccessMarker {
			routes = slices.DeleteFunc(routes, func(to route.Route) bool { return !to.Settings.AwaitsMarker(source.SuccessMarker) })
		} else if len(routes) == 0 {
			unmatched = append(unmatched, file.URL)
		}
		for _, to := range routes {
			if jobs[to.Table] == nil {
				jobs[to.Table] = &Job{Table: to.Settings}
			}
			jobs[to.Table].Inputs = append(jobs[to.Table].Inputs, pending.Input{File: file, Captures: to.Captures})
		}
	})
	if unlisted != nil && (len(jobs) == 0 || !errors.Is(unlisted, source.ErrUnreadable)) {
		return nil, unlisted
	}
	if len(unmatched) > 0 {
		note := fmt.Sprintf("no table's `files` in the config match %s, such as %s", status.Count(len(unmatched), "file"), unmatched[0])
		if len(jobs) == 0 {
			return nil, Usage("%s: name a table with --table, or change the patterns", note)
		}
		r.Warn("Left out: " + note + ".")
	}
	if named != nil && named.Mode == config.Replace && len(jobs) == 0 {
		return nil, errors.New("the table was not replaced, as there are no files")
	}
	var ordered []*Job
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		j := jobs[name]
		if j.Table, err = r.Override(j.Table); err != nil {
			return nil, err
		}
		j.Unlisted = unlisted
		source.SortByArrival(j.Inputs, func(in pending.Input) source.File { return in.File })
		ordered = append(ordered, j)
	}
	return ordered, nil
}

// routes sends every file to the named table, if there is one, with what that table's pattern captures.
func (r Request) routes(file source.File, from string, named *config.Table) []route.Route {
	var routes []route.Route
	router := route.Router{Config: r.Config}
	if len(r.Config.Rules) > 0 {
		routes = router.RoutesFrom(file, from)
	}
	if named == nil {
		return routes
	}
	only := route.Route{Table: named.Name.String(), Settings: *named, Captures: router.FoldersFrom(file, from)}
	if i := slices.IndexFunc(routes, func(to route.Route) bool { return to.Table == only.Table }); i >= 0 {
		only.Captures = routes[i].Captures
	}
	return []route.Route{only}
}

// EachFile visits each data file of the sources once, with the source that it was found in.
// It goes on past a folder that can't be listed, and ends with source.ErrUnreadable.
func (r Request) EachFile(ctx context.Context, sources []string, visit func(file source.File, from string)) error {
	return r.each(ctx, source.NewFiles(r.Cloud).List, sources, visit)
}

func (r Request) each(ctx context.Context, list func(context.Context, string) iter.Seq2[source.File, error], sources []string, visit func(source.File, string)) error {
	router, seen := route.Router{State: state.Root(r.Config.State)}, map[string]bool{}
	var unlisted []error
	for _, given := range sources {
		from, err := source.Absolute(given)
		if err != nil {
			return Usage("%v", err)
		}
		for file, err := range list(ctx, from) {
			if errors.Is(err, source.ErrGone) {
				return Usage("there is no file or folder %s", given)
			}
			if errors.Is(err, source.ErrUnreadable) {
				unlisted = append(unlisted, err)
				continue
			}
			if err != nil {
				return err
			}
			isConfig := file.URL != from && filepath.Base(file.URL) == filepath.Base(r.ConfigFile)
			if !isConfig && !router.IsState(file.URL) && !seen[file.URL] {
				seen[file.URL] = true
				visit(file, from)
			}
		}
	}
	return errors.Join(unlisted...)
}
