package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/warehouse"
)

const maxManifestBytes = 64 << 20

// listed is a part as its manifest names it.
type listed struct {
	URL string `json:"url"`
	// Key is S3 Inventory's name for it.
	Key  string `json:"key"`
	Meta struct {
		Size *int64 `json:"content_length"`
	} `json:"meta"`
}

func (l *listed) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &l.URL)
	}
	type members listed
	err := json.Unmarshal(data, (*members)(l))
	l.URL += l.Key
	return err
}

var errNoManifest = errors.New("it is cut short, or is neither JSON that lists files nor a name on each line")

// parseManifest reads UNLOAD's, S3 Inventory's and the cost reports' JSON, and DynamoDB's and Athena's lines.
func parseManifest(data []byte) (parts []listed, _ error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if !bytes.HasPrefix(data, []byte("{")) {
		for line := range strings.Lines(string(data)) {
			if name := strings.TrimSpace(line); name != "" {
				parts = append(parts, listed{URL: name})
			}
		}
		if len(parts) == 0 {
			return nil, errNoManifest
		}
		return parts, nil
	}
	for documents := json.NewDecoder(bytes.NewReader(data)); documents.InputOffset() < int64(len(data)); {
		var document manifest
		if err := documents.Decode(&document); err != nil || document.parts() == nil {
			return nil, errNoManifest
		}
		parts = append(parts, document.parts()...)
	}
	return parts, nil
}

// manifest has the members in which AWS's services list files.
type manifest struct {
	Entries, DataFiles, ReportKeys, Files []listed
	DataFileS3Key                         string
}

// parts is nil if it has no such member.
func (m manifest) parts() []listed {
	if m.DataFileS3Key != "" {
		return []listed{{URL: m.DataFileS3Key}}
	}
	for _, list := range [][]listed{m.Entries, m.DataFiles, m.ReportKeys, m.Files} {
		if list != nil {
			return list
		}
	}
	return nil
}

func (g *Gatherer) readManifest(ctx context.Context, url string) ([]listed, error) {
	body, _, err := g.Files.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxManifestBytes))
	if err != nil {
		return nil, err
	}
	return parseManifest(data)
}

func (g *Gatherer) isManifestOf(folder string, file source.File) bool {
	checksum := slices.Contains([]string{".checksum", ".md5", ".sha256"}, path.Ext(file.URL))
	return IsSignal(g.Table, file.URL) && parent(file.URL) == folder && !checksum
}

// fillByManifests makes the sets of each manifest. A part that none names waits for its own, unless one
// has been written since: then an earlier job left it behind.
func (g *Gatherer) fillByManifests(ctx context.Context, f *folder, files []source.File) error {
	byName, waitsFor := map[string]source.File{}, "a manifest that names its files"
	for _, file := range files {
		name, _ := source.Relative(f.url, file.URL)
		byName[name] = file
	}
	var newest source.File
	for _, file := range files {
		if !g.isManifestOf(f.url, file) {
			continue
		}
		parts, err := g.readManifest(ctx, file.URL)
		if errors.Is(err, errNoManifest) || errors.Is(err, source.ErrUnreadable) || source.OutOfReach(err) {
			waitsFor = fmt.Sprintf("a manifest that can be read (%s: %v)", baseName(file.URL), err)
			continue
		} else if err != nil {
			return err
		}
		f.addManifest(file, parts, byName)
		if file.Modified.After(newest.Modified) {
			newest = file
		}
	}
	for _, file := range files {
		if IsSignal(g.Table, file.URL) || f.setsOf[file.URL] != nil || file.Modified.Before(newest.Modified) {
			continue
		}
		if s := f.add(f.url, file); s != nil {
			s.WaitsFor = waitsFor
		}
	}
	return nil
}

func (f *folder) addManifest(manifest source.File, parts []listed, byName map[string]source.File) {
	var sets []*Set
	var missing []string
	seen := map[string]bool{}
	for _, part := range parts {
		file, found := match(part.URL, byName)
		if !found || part.Meta.Size != nil && *part.Meta.Size != file.Size {
			missing = append(missing, path.Base(part.URL))
		}
		if !found || seen[file.URL] {
			continue
		}
		seen[file.URL] = true
		if s := f.add(manifest.URL, file); s != nil && len(s.Files) == 1 {
			sets = append(sets, s)
		}
	}
	if len(sets) == 0 && (len(parts) == 0 || len(missing) > 0) {
		f.addEmpty(manifest.URL, manifest)
		sets = f.setsOf[manifest.URL]
	}
	for _, s := range sets {
		s.arrivedBy(manifest)
		s.ManifestStamp = warehouse.EntryURL("", fmt.Sprint(manifest.Stamp, manifest.Modified.UnixNano()))
		if len(missing) > 0 {
			s.WaitsFor = fmt.Sprintf("%d of the %d files that its manifest names, such as %s, to be there at their full size", len(missing), len(parts), missing[0])
		}
	}
	f.setsOf[manifest.URL] = sets
}

// match finds the file with the longest name that a URL ends with, since the set may have been copied elsewhere.
func match(url string, byName map[string]source.File) (source.File, bool) {
	for name, more := url, true; more; _, name, more = strings.Cut(name, "/") {
		if file, found := byName[name]; found {
			return file, true
		}
	}
	return source.File{}, false
}
