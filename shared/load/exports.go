package load

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/read/envelope"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// A DynamoDB export's items rank at the time in its manifest, which DynamoDB writes last. Items that
// are loaded before it comes rank below every change, and are read again when it does.

// maxUndated is how many exports can wait for their manifests at once.
const maxUndated = 16

// export is a file that may be part of one. taken is zero if its time isn't known.
type export struct {
	stage.Source
	taken time.Time
}

func (e export) Open(ctx context.Context) (stage.Origin, error) {
	origin, err := e.Source.Open(ctx)
	origin.Exported = e.taken
	return origin, err
}

// dateExports looks for the manifest of each folder that may be a full export.
func (a *attempt) dateExports(ctx context.Context, sources []stage.Source, urls []string) (err error) {
	times := map[string]time.Time{"": {}}
	for i, url := range urls {
		summary := envelope.ExportSummary(url)
		if _, asked := times[summary]; !asked {
			if times[summary], err = a.exportTime(ctx, summary); err != nil {
				return err
			}
		}
		sources[i] = export{sources[i], times[summary]}
	}
	return nil
}

// exportTime is zero if there is no such manifest, or it holds no time.
func (a *attempt) exportTime(ctx context.Context, summary string) (time.Time, error) {
	const longest = 1 << 20
	body, _, err := a.loader.Files.Open(ctx, summary)
	if source.OutOfReach(err) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, longest))
	var manifest struct {
		ExportTime time.Time `json:"exportTime"`
	}
	if err != nil || json.Unmarshal(text, &manifest) != nil {
		return time.Time{}, err
	}
	return manifest.ExportTime.UTC(), nil
}

// rememberUndated has the batch store which manifests its files lacked, and which of those have come.
func (a *attempt) rememberUndated() {
	memory := &a.staged.batch.Targets[0].Memory.Stream
	undated := slices.Clone(memory.Undated)
	for _, result := range a.staged.batch.Files {
		undated = slices.DeleteFunc(undated, func(summary string) bool { return summary == result.File.URL })
		summary := envelope.ExportSummary(result.File.URL)
		if summary != "" && result.File.Exported.IsZero() && !slices.Contains(undated, summary) {
			undated = append(undated, summary)
		}
	}
	memory.Undated = undated[max(len(undated)-maxUndated, 0):]
}

// redateExports announces again the files of each export whose awaited manifest is among the inputs.
func (r *reconciliation) redateExports(ctx context.Context, view *warehouse.View) error {
	var items []pending.Input
	for _, summary := range view.Table().Memory.Stream.Undated {
		if !slices.ContainsFunc(r.inputs, func(in pending.Input) bool { return in.URL == summary }) {
			continue
		}
		for file, err := range r.loader.Files.List(ctx, strings.TrimSuffix(summary, envelope.ExportSummaryName)) {
			if ignoreCannotOpen(err) != nil {
				return err
			}
			if captures, routed := r.loader.route(r.table, file); err == nil && envelope.ExportSummary(file.URL) == summary && (routed || !r.takes(summary)) {
				items = append(items, pending.Input{File: file, Captures: captures, Again: "dated"})
			}
		}
	}
	if r.loader.Requeue != nil && len(items) > 0 {
		return r.loader.Requeue(ctx, r.table.Name.String(), items)
	}
	r.inputs = slices.Concat(r.inputs, items)
	return nil
}
