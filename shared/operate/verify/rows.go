package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/operate/command"
	"github.com/penstock/penstock/shared/operate/shadow"
	"github.com/penstock/penstock/shared/operate/status"
	"github.com/penstock/penstock/shared/warehouse"
)

// Rows compares the table that it is given the name of with its shadow.
var Rows = command.Command[string, Deep]{Name: "verify-deep", Do: compareRows}

// Deep is what was found of a feed's rows.
type Deep struct {
	Tables []Compared `json:"tables"`
	// Unjudged says what couldn't be told.
	Unjudged []string `json:"unjudged,omitempty"`
}

// Compared is one table or history.
type Compared struct {
	Name string `json:"table"`
	warehouse.Differences
}

// Differs is false for nil.
func (d *Deep) Differs() bool {
	return d != nil && slices.ContainsFunc(d.Tables, func(c Compared) bool { return c.Any() })
}

func (d *Deep) cannotJudge(format string, arguments ...any) {
	d.Unjudged = append(d.Unjudged, fmt.Sprintf(format, arguments...))
}

func compareRows(ctx context.Context, site command.Site, table string) (deep Deep, _ error) {
	open := func() (*shadow.Source, error) { return shadow.Open(ctx, site, "verify", table, nil) }
	err := shadow.With(ctx, open, func(s *shadow.Source) error {
		built, err := s.Shadow(ctx, shadow.Recipe{Name: "a"})
		if err != nil {
			return err
		}
		return s.Level(ctx, []*shadow.Shadow{built}, func(locked shadow.Locked) error {
			deep = Deep{}
			return deep.compare(ctx, s, built, locked)
		})
	})
	if errors.Is(err, shadow.ErrNoFiles) {
		deep.cannotJudge("any rows: %v", err)
		return deep, nil
	}
	return deep, err
}

func (d *Deep) compare(ctx context.Context, s *shadow.Source, built *shadow.Shadow, locked shadow.Locked) error {
	_, _, losses := s.Files()
	setAside := built.SetAside()
	var inPart status.Files
	for _, url := range s.InPart() {
		inPart.Add(url)
	}
	for _, kind := range []struct {
		files status.Files
		what  string
	}{
		{losses.Gone, "gone"}, {losses.Overwritten, "overwritten"}, {losses.Replaced, "replaced by a later version"},
		{setAside, "refused by today's settings"}, {inPart, "loaded in part"},
	} {
		if kind.files.Count > 0 {
			d.cannotJudge("the rows of %s %s: %s", status.Count(kind.files.Count, "file"), kind.what, kind.files.List())
		}
	}
	if len(s.Rejects.Unlisted) > 0 {
		d.cannotJudge("whether a missing row is a dismissed reject, as their lists have expired")
	}
	pairs, err := locked.Loader.Warehouse.Pairs(ctx, locked.Live, locked.Shadows[0])
	if err != nil {
		return err
	}
	for _, pair := range pairs {
		if err := d.comparePair(ctx, s, pair, losses.Count()+setAside.Count+inPart.Count > 0); err != nil {
			return err
		}
	}
	return nil
}

// comparePair takes partial to mean that the shadow lacks some files, which may have added or removed any row.
func (d *Deep) comparePair(ctx context.Context, s *shadow.Source, pair *warehouse.Pair, partial bool) error {
	feed, name, settings := s.Settings, pair.Live.Name.String(), pair.Owner.Settings
	unfilled, err := pair.SpareUnfilled(ctx)
	if err != nil {
		return err
	}
	if len(unfilled) > 0 {
		d.cannotJudge("the columns of %s that no file fills: %s", name, strings.Join(unfilled, ", "))
	}
	found, err := pair.Compare(ctx, partial)
	if err != nil {
		return err
	}
	if partial && found.Extra.Count > 0 {
		d.cannotJudge("%s of %s that those files may explain", status.Count(found.Extra.Count, "row"), name)
		found.Extra = warehouse.Rows{}
	}
	isBeside := pair.Live.Name != pair.Owner.Name || feed.Route == nil && settings.Name != feed.Name || len(feed.Children) > 0 && settings.Mode == config.Append
	if partial && found.Missing.Count > 0 && (isBeside || settings.Deletes()) {
		d.cannotJudge("%s that %s lacks, which those files may have removed", status.Count(found.Missing.Count, "row"), name)
		found.Missing = warehouse.Rows{}
	}
	if found.Any() && (pair.Owner.Intercepted || len(feed.After) > 0) {
		d.cannotJudge("whether a trigger or an `after` statement made the differences in %s: a shadow runs neither", name)
	}
	if found.Any() && s.HasRetriedInserts() {
		d.cannotJudge("whether a row of %s differs only because it was inserted before an older reject of its key was retried", name)
	}
	d.Tables = append(d.Tables, Compared{Name: name, Differences: found})
	return nil
}
