package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/pipeline/lineup"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/route"
	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/pending"
)

// Job is one table and its files, by arrival.
type Job struct {
	Table  config.Table
	Inputs lineup.Line
	// Unlisted is why some of the sources' folders couldn't be listed, if so. They may hold more of its files.
	Unlisted error
}

// BatchSize is the most files that a batch has. A replace has to be one commit, and the loader splits a snapshot's by set.
func (j *Job) BatchSize() int {
	if j.Table.Mode == config.Replace || j.Table.Mode == config.Snapshot {
		return max(j.Inputs.Len, 1)
	}
	return load.MaxFiles
}

// Batches splits the files. A job that has none is one empty batch.
func (j *Job) Batches() iter.Seq2[[]pending.Input, error] {
	if j.Inputs.Len == 0 {
		return func(yield func([]pending.Input, error) bool) { yield(nil, nil) }
	}
	return j.Inputs.Chunks(j.BatchSize())
}

// First gives the first of the job's files, up to a number.
func (j *Job) First(most int) ([]pending.Input, error) {
	for inputs, err := range j.Inputs.Chunks(most) {
		return inputs, err
	}
	return nil, nil
}

// Jobs lists the sources, or else the config's, and gives each file to its tables. The caller's lineup holds the files.
func (r Request) Jobs(ctx context.Context, sources []string, files *lineup.Lineup) ([]*Job, error) {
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
	var unmatched int
	var firstUnmatched string
	unlisted := r.each(ctx, source.NewFiles(r.Cloud).ListWithMarkers, sources, func(file source.File, from string) error {
		routes := r.routes(file, from, named)
		if filepath.Base(file.URL) == source.SuccessMarker {
			routes = slices.DeleteFunc(routes, func(to route.Route) bool { return !to.Settings.AwaitsMarker(source.SuccessMarker) })
		} else if len(routes) == 0 {
			unmatched, firstUnmatched = unmatched+1, cmp.Or(firstUnmatched, file.URL)
		}
		for _, to := range routes {
			if jobs[to.Table] == nil {
				jobs[to.Table] = &Job{Table: to.Settings}
			}
			if err := files.Add(to.Table, pending.Input{File: file, Captures: to.Captures}); err != nil {
				return err
			}
		}
		return nil
	})
	if unlisted != nil && (len(jobs) == 0 || !errors.Is(unlisted, source.ErrUnreadable)) {
		return nil, unlisted
	}
	if unmatched > 0 {
		note := fmt.Sprintf("no table's `files` in the config match %s, such as %s", status.Count(unmatched, "file"), firstUnmatched)
		if len(jobs) == 0 {
			return nil, Usage("%s: name a table with --table, or change the patterns", note)
		}
		r.Warn("Left out: " + note + ".")
	}
	if named != nil && named.Mode == config.Replace && len(jobs) == 0 {
		return nil, errors.New("the table was not replaced, as there are no files")
	}
	tables, lines, err := files.Sort()
	if err != nil {
		return nil, err
	}
	var ordered []*Job
	for _, name := range tables {
		j := jobs[name]
		if j.Table, err = r.Override(j.Table); err != nil {
			return nil, err
		}
		j.Inputs, j.Unlisted = *lines[name], unlisted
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
	return r.each(ctx, source.NewFiles(r.Cloud).List, sources, func(file source.File, from string) error {
		visit(file, from)
		return nil
	})
}

func (r Request) each(ctx context.Context, list func(context.Context, string) iter.Seq2[source.File, error], sources []string, visit func(source.File, string) error) error {
	router, seen, repeats := route.Router{State: state.Root(r.Config.State)}, map[string]bool{}, overlap(sources)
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
			if isConfig || router.IsState(file.URL) || seen[file.URL] {
				continue
			}
			if repeats {
				seen[file.URL] = true
			}
			if err := visit(file, from); err != nil {
				return err
			}
		}
	}
	return errors.Join(unlisted...)
}

// overlap says whether one source may lie within another. Only then need their files be remembered, to visit none twice.
func overlap(sources []string) bool {
	var folders []string
	for _, given := range sources {
		from, _ := source.Absolute(given) // the listing reports its error
		folders = append(folders, strings.TrimSuffix(filepath.ToSlash(from), "/")+"/")
	}
	slices.Sort(folders)
	for i := 1; i < len(folders); i++ {
		if strings.HasPrefix(folders[i], folders[i-1]) {
			return true
		}
	}
	return false
}
