package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/partition"
	"github.com/penstock/penstock/shared/source/route"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/parallel"
)

// Files is the source.
type Files interface {
	Open(ctx context.Context, url string) (io.ReadCloser, source.File, error)
	Stat(ctx context.Context, url string) (source.File, error)
	List(ctx context.Context, location string) iter.Seq2[source.File, error]
}

// Gatherer finds the sets that some files belong to. It serves one Gather.
type Gatherer struct {
	Table config.Table
	Files Files
	// Router, unless it is zero, says which of a folder's other files are the table's.
	Router route.Router
	Now    time.Time
	// Room fails if so many files can't be held.
	Room func(files int) error

	folders map[string]*folder
	// signals has each folder's marker or one of its manifests, or else nil.
	signals map[string]*source.File
	listed  int
}

// Gather gives the inputs' sets, oldest first. It looks at the source, so the order and number of
// announcements don't matter.
func (g *Gatherer) Gather(ctx context.Context, inputs []pending.Input) ([]*Set, error) {
	g.folders, g.signals = map[string]*folder{}, map[string]*source.File{}
	gather := g.gatherFolders
	if g.Table.Sets.Complete == "" {
		gather = g.gatherFiles
	}
	sets, err := gather(ctx, inputs)
	ranks := map[*Set]string{}
	for _, s := range sets {
		ranks[s] = s.Rank()
	}
	slices.SortFunc(sets, func(x, y *Set) int { return cmp.Or(cmp.Compare(ranks[x], ranks[y]), cmp.Compare(x.ID, y.ID)) })
	return sets, err
}

// gatherFiles makes a set of each file.
func (g *Gatherer) gatherFiles(ctx context.Context, inputs []pending.Input) ([]*Set, error) {
	byURL := map[string]*Set{}
	for _, input := range inputs {
		if byURL[input.URL] == nil {
			byURL[input.URL] = newSet(g.Table, input.URL, input)
		}
		byURL[input.URL].Announced = append(byURL[input.URL].Announced, input)
	}
	sets := slices.Collect(maps.Values(byURL))
	return sets, cmp.Or(parallel.Each(16, sets, func(_ int, s *Set) error {
		input := s.Announced[len(s.Announced)-1]
		now, err := g.Files.Stat(ctx, input.URL)
		if err == nil {
			input = refreshed(input, now)
		} else if !source.OutOfReach(err) && !errors.Is(err, source.ErrUnreadable) { // reading it will report those
			return err
		}
		s.add(input)
		return nil
	})...)
}

// refreshed is an input as its file is now. One that is dated in the future keeps the time when it was first seen.
func refreshed(input pending.Input, now source.File) pending.Input {
	if now.Stamp == input.Stamp && !input.Seen.IsZero() {
		now.Seen = input.Seen
	}
	return pending.Input{File: now, Captures: input.Captures}
}

func (g *Gatherer) gatherFolders(ctx context.Context, inputs []pending.Input) (sets []*Set, _ error) {
	for _, input := range inputs {
		f, err := g.folderOf(ctx, input)
		if err != nil {
			return nil, err
		}
		for _, s := range f.setsOf[input.URL] {
			if len(s.Announced) == 0 {
				sets = append(sets, s)
			}
			s.Announced = append(s.Announced, input)
		}
	}
	return sets, nil
}

// IsSignal says whether a file is a marker or may be a manifest, and so is no part of a set.
func IsSignal(table config.Table, url string) bool {
	name := baseName(url)
	return table.AwaitsMarker(name) || table.Mode == config.Snapshot && table.Sets.Complete == config.Manifest && strings.Contains(strings.ToLower(name), "manifest")
}

func baseName(url string) string { return path.Base(filepath.ToSlash(url)) }

// parent is the folder that holds a file or a folder. It is empty above a bucket or the root.
func parent(url string) string {
	if !source.IsS3(url) {
		if above := filepath.Dir(url); above != url {
			return above
		}
		return ""
	}
	if end := strings.LastIndexByte(url, '/'); end >= len("s3://") {
		return url[:end]
	}
	return ""
}

// router returns a function that gives the captures of the table's files within a folder. It reads their
// names from wherever reproduces the captures of one that was announced.
func (g *Gatherer) router(folder string, announced pending.Input) func(source.File) (map[string]string, bool) {
	for top := folder; top != "" && g.Router.Config != nil; top = parent(top) {
		routed := func(file source.File) (map[string]string, bool) {
			for _, to := range g.Router.RoutesFrom(file, top) {
				if to.Table == g.Table.Name.String() {
					return to.Captures, g.Router.State == "" || !g.Router.IsState(file.URL)
				}
			}
			return nil, false
		}
		if captures, ok := routed(announced.File); ok && maps.Equal(captures, announced.Captures) {
			return routed
		}
	}
	// No pattern took it, so a person has named the table, which then takes every file.
	within := func(top string, file source.File) map[string]string {
		name, _ := source.Relative(top, file.URL)
		return partition.Capture(nil, name)
	}
	top := folder
	for parent(top) != "" && len(partition.Fields(within(top, announced.File))) < len(partition.Fields(announced.Captures)) {
		top = parent(top)
	}
	return func(file source.File) (map[string]string, bool) {
		captures := map[string]string{}
		maps.Copy(captures, announced.Captures)
		maps.Copy(captures, within(top, file))
		return captures, baseName(file.URL) != config.FileName
	}
}
