package snapshot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/source/partition"
	"github.com/penstock/penstock/shared/state/pending"
)

// folder is one that a marker, its manifests or a quiet time speak for. It has a set for each scope and order.
type folder struct {
	url   string
	table config.Table
	route func(source.File) (captures map[string]string, ok bool)
	byID  map[string]*Set
	// setsOf has the set of each part, and all the sets of a marker or a manifest.
	setsOf map[string][]*Set
}

// add puts a file, if it is the table's, in its set among those of a name.
func (f *folder) add(name string, file source.File) *Set {
	captures, ok := f.route(file)
	if !ok {
		return nil
	}
	part := pending.Input{File: file, Captures: captures}
	s := newSet(f.table, name, part)
	if f.byID[s.ID] == nil {
		s.Listed, f.byID[s.ID] = true, s
	}
	s = f.byID[s.ID]
	s.add(part)
	f.setsOf[file.URL] = append(f.setsOf[file.URL], s)
	return s
}

// addEmpty makes a set of a marker or a manifest that has no parts. One above the scope's folders says nothing.
func (f *folder) addEmpty(name string, signal source.File) {
	if s := f.add(name, signal); s != nil && s.Problem == "" {
		s.NoParts = true
	} else {
		delete(f.setsOf, signal.URL)
	}
}

func (g *Gatherer) folderOf(ctx context.Context, input pending.Input) (*folder, error) {
	url, err := g.owner(ctx, parent(input.URL))
	if err != nil || g.folders[url] != nil {
		return g.folders[url], err
	}
	f := &folder{url: url, table: g.Table, route: g.router(url, input), byID: map[string]*Set{}, setsOf: map[string][]*Set{}}
	g.folders[url] = f
	files, err := g.list(ctx, url)
	switch {
	case err != nil:
		return nil, err
	case g.Table.Sets.Complete == config.Manifest:
		return f, g.fillByManifests(ctx, f, files)
	case g.Table.Sets.Quiet() > 0:
		g.fillByQuiet(f, files)
		return f, nil
	}
	return f, g.fillByMarker(ctx, f, files)
}

// owner is the nearest folder with a marker or a manifest, or else the one given. It looks only above name=value
// folders, where Spark and UNLOAD put theirs, and above a DynamoDB export's data.
func (g *Gatherer) owner(ctx context.Context, start string) (string, error) {
	for url := start; url != "" && g.Table.Sets.Quiet() == 0; url = parent(url) {
		found, err := g.hasSignal(ctx, url)
		if found || err != nil && (url == start || ctx.Err() != nil) { // those above may lie outside what we may read
			return url, err
		}
		isExport := g.Table.Envelope == config.DynamoDB && baseName(url) == "data"
		if !partition.Is(baseName(url)) && !isExport {
			break
		}
	}
	return start, nil
}

func (g *Gatherer) hasSignal(ctx context.Context, url string) (bool, error) {
	if _, known := g.signals[url]; !known {
		find := g.statMarker
		if g.Table.Sets.Complete == config.Manifest {
			find = g.findManifest
		}
		signal, err := find(ctx, url)
		if err != nil {
			return false, err
		}
		g.signals[url] = signal
	}
	return g.signals[url] != nil, nil
}

// findManifest keeps no listing, as a folder above a set may hold all the sets that there ever were.
func (g *Gatherer) findManifest(ctx context.Context, folder string) (*source.File, error) {
	for file, err := range g.Files.List(ctx, source.Join(folder, "")) {
		if err == nil && g.isManifestOf(folder, file) {
			return &file, nil
		} else if err != nil && !errors.Is(err, source.ErrGone) {
			return nil, err
		}
	}
	return nil, nil
}

func (g *Gatherer) statMarker(ctx context.Context, folder string) (*source.File, error) {
	marker, err := g.Files.Stat(ctx, source.Join(folder, g.Table.Sets.Marker()))
	if errors.Is(err, source.ErrGone) {
		return nil, nil
	}
	return &marker, err
}

// list fails if any of the folder can't be listed, as that may hold parts.
func (g *Gatherer) list(ctx context.Context, folder string) (files []source.File, _ error) {
	for file, err := range g.Files.List(ctx, source.Join(folder, "")) {
		switch {
		case errors.Is(err, source.ErrGone):
		case err != nil:
			return nil, err
		case g.Table.Sets.Quiet() == 0 || parent(file.URL) == folder: // a quiet time speaks for no folder below
			files, g.listed = append(files, file), g.listed+1
			if err := g.Room(g.listed); err != nil {
				return nil, fmt.Errorf("list %s: %w", folder, err)
			}
		}
	}
	return files, nil
}

// fillByMarker takes a marker that is older than a part for that of an earlier job.
func (g *Gatherer) fillByMarker(ctx context.Context, f *folder, files []source.File) error {
	name, marker, hasFiles := g.Table.Sets.Marker(), g.signals[f.url], false
	// A job that has begun to rewrite the folder since has removed the marker first.
	if still, err := g.statMarker(ctx, f.url); err != nil {
		return err
	} else if marker != nil && (still == nil || !still.Modified.Equal(marker.Modified)) {
		marker = nil
	}
	for _, file := range files {
		if IsSignal(g.Table, file.URL) {
			continue
		}
		owner, err := g.owner(ctx, parent(file.URL))
		if err != nil {
			return err
		}
		hasFiles = true
		if owner != f.url {
			continue
		}
		switch s := f.add(f.url, file); {
		case s == nil:
		case marker == nil:
			s.WaitsFor = "its marker " + name
		case file.Modified.After(marker.Modified):
			s.WaitsFor = fmt.Sprintf("a new %s, as %s is newer than the one there", name, baseName(file.URL))
		}
	}
	if marker == nil {
		return nil
	}
	for _, s := range f.byID {
		s.arrivedBy(*marker)
		f.setsOf[marker.URL] = append(f.setsOf[marker.URL], s)
	}
	if !hasFiles {
		f.addEmpty(f.url, *marker)
	}
	return nil
}

func (g *Gatherer) fillByQuiet(f *folder, files []source.File) {
	for _, file := range files {
		f.add(f.url, file)
	}
	for _, s := range f.byID {
		var last time.Time
		for _, file := range s.Files {
			if file.Modified.After(last) {
				last = file.Modified
			}
		}
		if due := last.Add(g.Table.Sets.Quiet()); due.After(g.Now) {
			s.WaitsFor = fmt.Sprintf("%s without a new file, until %s", g.Table.Sets.Complete, due.UTC().Format(time.RFC3339))
		}
	}
}
