// Package rebuild loads a table again from its files, and swaps the result in with one commit.
package rebuild

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/penstock/penstock/shared/operate/command"
	"github.com/penstock/penstock/shared/operate/shadow"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Plan says what Run would do, and changes no row.
var (
	Plan = command.Command[Request, Report]{Name: "rebuild-plan", Do: plan}
	Run  = command.Command[Request, Report]{Name: "rebuild", Do: run}
)

// Request is what a person asks for.
type Request struct {
	Table string `json:"table"`
	// Without has, for each file to leave out, the URLs that its name may stand for.
	Without [][]string `json:"without,omitempty"`
	// Force goes on though files are lost, or rows unexplained.
	Force bool `json:"force,omitempty"`
}

// Report is a plan, and what came of it.
type Report struct {
	Table string `json:"table"`
	// Files and Bytes are what is loaded again.
	Files    int           `json:"files"`
	Bytes    int64         `json:"bytes"`
	Without  []string      `json:"without,omitempty"`
	NewTypes []string      `json:"new_types,omitempty"`
	Lost     shadow.Losses `json:"lost"`

	// Refused says that nothing was changed, because of Lost, SetAside or Unexplained.
	Refused bool `json:"refused"`
	// SetAside are loaded files that today's settings refuse.
	SetAside    status.Files  `json:"set_aside"`
	Unexplained []Unexplained `json:"unexplained,omitempty"`
	// Untraced, unless nil, are files to leave out that are gone, and may have given some of what is unexplained.
	Untraced *shadow.Absent `json:"untraced,omitempty"`
	// RetriedInserts says that an unexplained row may have been inserted before an older reject of its key was retried.
	RetriedInserts bool `json:"retried_inserts,omitempty"`

	Swapped []warehouse.Swapped `json:"swapped,omitempty"`
	// Rejected counts the records that are open rejects afterwards.
	Rejected int64 `json:"rejected"`
}

// Unexplained is what one table holds that no loaded file gives: whole rows, and rows with such a value.
type Unexplained struct {
	Table  string         `json:"table"`
	Rows   warehouse.Rows `json:"rows"`
	Values warehouse.Rows `json:"values"`
}

const purpose = "rebuild"

// open first has the table's ledger and rejects catch up with a rename, a restore or a lost state store.
func open(ctx context.Context, site command.Site, request Request) (*shadow.Source, error) {
	settings, err := site.Table(request.Table)
	if err != nil {
		return nil, err
	}
	if _, err := site.CatchUp(ctx, settings); err != nil {
		return nil, err
	}
	source, err := shadow.Open(ctx, site, purpose, request.Table, request.Without)
	if errors.Is(err, shadow.ErrNoFiles) {
		return nil, warehouse.Misconfigured("%s can't be rebuilt: %v", request.Table, err)
	}
	return source, err
}

func plan(ctx context.Context, site command.Site, request Request) (Report, error) {
	source, err := open(ctx, site, request)
	if err != nil {
		return Report{}, err
	}
	defer source.Close(ctx)
	report := describe(source, request)
	report.NewTypes, err = source.Loader.Warehouse.CheckNewTypes(ctx, source.Live)
	return report, err
}

// describe lets a replaced version pass where all that it did would show as unexplained rows. Deletes wouldn't.
func describe(source *shadow.Source, request Request) Report {
	report := Report{Table: request.Table, Without: slices.Sorted(maps.Keys(source.Without))}
	report.Files, report.Bytes, report.Lost = source.Files()
	lost := report.Lost.Count()
	if !source.Settings.Deletes() {
		lost -= report.Lost.Replaced.Count
	}
	report.Refused = lost > 0 && !request.Force
	return report
}

func run(ctx context.Context, site command.Site, request Request) (report Report, _ error) {
	err := shadow.With(ctx, func() (*shadow.Source, error) { return open(ctx, site, request) }, func(source *shadow.Source) error {
		report = describe(source, request)
		if report.Refused {
			return nil
		}
		r := &rebuilding{source: source, request: request, report: &report}
		return r.run(ctx)
	})
	return report, err
}

// rebuilding is one try.
type rebuilding struct {
	source  *shadow.Source
	request Request
	report  *Report
	// shadows are the one to swap in, and then the witnesses. unheard are witnesses that are yet to be built.
	shadows []*shadow.Shadow
	unheard []shadow.Recipe
}

// errUnexplained asks for another witness.
var errUnexplained = errors.New("the table holds something that its shadows lack")

func (r *rebuilding) run(ctx context.Context) error {
	// A shadow has no trigger, foreign key or second unique index, so it can't tell whether a reject would now pass those.
	retry := len(r.source.Rejects.Open) > 0 && !r.source.HasOwnRules()
	err := r.try(ctx, shadow.Recipe{Name: "a", Retype: true, Undo: true, Retry: retry})
	if retry && errors.As(err, new(*warehouse.UnfitError)) {
		err = r.try(ctx, shadow.Recipe{Name: "b", Retype: true, Undo: true})
	}
	return err
}

// try swaps in the shadow of a recipe. It builds witnesses only while something is unexplained.
func (r *rebuilding) try(ctx context.Context, recipe shadow.Recipe) error {
	r.shadows, r.unheard = nil, r.witnesses(recipe)
	err := r.add(ctx, recipe)
	for err == nil {
		err = r.source.Level(ctx, r.shadows, func(locked shadow.Locked) error { return r.swap(ctx, locked) })
		narrow, isNarrow := errors.AsType[*warehouse.NarrowError](err)
		switch {
		case isNarrow:
			err = r.source.Loader.Warehouse.Lengthen(ctx, r.source.Live.View, narrow)
		case errors.Is(err, errUnexplained):
			err = r.add(ctx, r.unheard[0])
			r.unheard = r.unheard[1:]
		case len(r.shadows) > 1 && errors.As(err, new(*warehouse.ConfigError)): // a witness's settings may no longer suit the table
			r.shadows, err = r.shadows[:len(r.shadows)-1], nil
		default:
			return err
		}
	}
	return err
}

func (r *rebuilding) add(ctx context.Context, recipe shadow.Recipe) error {
	built, err := r.source.Shadow(ctx, recipe)
	r.shadows = append(r.shadows, built)
	return err
}

// witnesses are shadows as the table was loaded: from all its files, with its old types, and
// under each of the settings that it has had. What the rebuild removes or changes is explained if one of them has it.
func (r *rebuilding) witnesses(swapped shadow.Recipe) (recipes []shadow.Recipe) {
	s := r.source
	for i, earlier := range slices.Backward(s.Live.View.State.Memory.Settings) {
		if !catalog.ShapeAlike(earlier, s.Settings) {
			recipes = append(recipes, shadow.Recipe{Name: strconv.Itoa(i), Earlier: &earlier})
		}
	}
	retypes := slices.ContainsFunc(s.Live.Tables, func(d warehouse.Described) bool { return len(s.Loader.Warehouse.NewTypes(d)) > 0 })
	if len(s.Without) > 0 || retypes || swapped.Retry {
		recipes = append(recipes, shadow.Recipe{Name: "c"})
	}
	return recipes
}

func (r *rebuilding) swap(ctx context.Context, locked shadow.Locked) error {
	*r.report = describe(r.source, r.request)
	r.report.SetAside = r.shadows[0].SetAside()
	r.report.Refused = r.report.Refused || r.report.SetAside.Count > 0 && !r.request.Force
	if r.report.Refused {
		return nil
	}
	swap, err := locked.Loader.Warehouse.BeginSwap(ctx, locked.Live, locked.Shadows[0])
	if err != nil {
		return err
	}
	if !r.request.Force {
		if err := r.explain(ctx, swap, locked.Shadows[1:]); err != nil || r.report.Refused {
			return err
		}
	}
	r.shadows = r.shadows[:1] // no later failure is a witness's
	if r.report.Swapped, err = swap.Write(ctx); err != nil {
		return err
	}
	return r.commit(ctx, swap, locked)
}
