package shadow

import (
	"context"
	"io"
	"iter"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load"
	"github.com/penstock/penstock/shared/load/snapshot"
	"github.com/penstock/penstock/shared/source"
)

// pastFiles shows a batch's files as the live table saw them, though they may have grown or moved since.
type pastFiles struct {
	now      load.Files
	settings config.Table
	steps    map[string]step
}

// settled hides that a file is local, so that the loader waits for no writer.
type settled struct {
	io.ReadCloser
	source.Ranger
}

func (f pastFiles) Open(ctx context.Context, url string) (io.ReadCloser, source.File, error) {
	st, known := f.steps[url]
	if !known {
		return f.now.Open(ctx, url)
	}
	body, _, err := f.now.Open(ctx, st.found.URL)
	if ranger, ok := body.(source.Ranger); ok {
		body = settled{body, ranger}
	}
	return body, st.asLoaded(), err
}

func (f pastFiles) Stat(ctx context.Context, url string) (source.File, error) {
	if st, known := f.steps[url]; known {
		return st.asLoaded(), nil
	}
	return f.now.Stat(ctx, url)
}

// List gives a snapshot's set only the parts that it was loaded with.
func (f pastFiles) List(ctx context.Context, location string) iter.Seq2[source.File, error] {
	return func(yield func(source.File, error) bool) {
		for file, err := range f.now.List(ctx, location) {
			if st, known := f.steps[file.URL]; known {
				file = st.asLoaded()
			} else if err == nil && f.settings.Mode == config.Snapshot && !snapshot.IsSignal(f.settings, file.URL) {
				continue
			}
			if !yield(file, err) {
				return
			}
		}
	}
}
