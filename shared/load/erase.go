package load

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/state/erasure"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse"
)

// Erasing is a request about one person.
type Erasing struct {
	// Where must all hold.
	Where []Equality `json:"where"`
	// Lift ends the person's erasure, and removes nothing.
	Lift bool `json:"lift,omitempty"`
	// DryRun changes nothing, and says what would be.
	DryRun bool `json:"dry_run,omitempty"`
}

// Equality is a column's value, as a person gave it.
type Equality struct {
	Column string `json:"column"`
	Value  string `json:"value"`
}

// Erased is what was removed from one feed. It holds no value.
type Erased struct {
	Table string `json:"table"`
	// Erasure is its id in the feed's list. It is empty if there was none to lift.
	Erasure string    `json:"erasure,omitempty"`
	At      time.Time `json:"at,omitzero"`
	Columns []string  `json:"columns"`
	// Keys counts the keys that were found by other columns.
	Keys    int           `json:"keys"`
	Removed []RemovedRows `json:"removed"`
	journal.Scrubbed
	// OtherCase counts the rows that stay, though their value differs only in case.
	OtherCase int64 `json:"other_case,omitempty"`
	// CaseHidden says that an email address or a UUID under a hash was too long to try it with all its capitals.
	CaseHidden bool `json:"case_hidden,omitempty"`
}

// RemovedRows counts those of one table.
type RemovedRows struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
}

// Erase removes a person from a feed's tables, rejects and batch records, and keeps their later records out.
// It may be repeated, and run beside loads. It tells progress what it begins to search.
func (l *Loader) Erase(ctx context.Context, table config.Table, request Erasing, progress func(place string)) (Erased, error) {
	var first Erased
	for retries := 0; ; retries++ {
		erased, err := l.tryErase(ctx, table, request, progress)
		if first.Erasure == "" {
			first = erased
		}
		switch {
		case err == nil && len(erased.Removed) == 0: // an earlier try may have committed, and lost its reply
			first.Erasure, first.At = erased.Erasure, erased.At
			return first, nil
		case !errors.Is(err, warehouse.ErrChanged) && !l.Warehouse.Transient(err), retries == maxRetries:
			return erased, warehouse.Explain(err)
		}
	}
}

func (l *Loader) tryErase(ctx context.Context, table config.Table, request Erasing, progress func(string)) (_ Erased, err error) {
	defer l.Warehouse.Session.Rollback(ctx)
	var view *warehouse.View
	if request.DryRun {
		view, err = l.Warehouse.Inspect(ctx, table.Name)
	} else if view, err = (&reconciliation{loader: l, table: table, noBatch: true}).run(ctx); err == nil {
		view, err = l.Warehouse.BeginErasure(ctx, view)
	}
	if err != nil {
		return Erased{}, err
	}
	p, err := l.newPurge(ctx, table, view, progress)
	if err != nil {
		return Erased{}, err
	}
	p.dryRun = request.DryRun
	list, err := l.erasures(ctx, view)
	if err != nil {
		return Erased{}, err
	}
	list = l.followRenames(view, list)
	asked, err := p.resolve(ctx, request.Where)
	if err != nil {
		return Erased{}, err
	}
	at := slices.IndexFunc(list, asked.isIn)
	person := list.New()
	person.Beside = p.beside(request.Where)
	if at >= 0 {
		person = list[at]
	}
	if request.Lift && at < 0 {
		return p.report, nil
	}
	person.Revision, person.Lifted = person.Revision+1, request.Lift
	if !request.Lift {
		person.At = time.Now().UTC()
		if person, err = p.removeRows(ctx, asked.addTo(person)); err != nil {
			return Erased{}, err
		}
		if err := p.countOtherCase(ctx, asked); err != nil {
			return Erased{}, err
		}
	}
	p.report.Erasure, p.report.At = person.ID, person.At
	if request.Lift {
		return p.report, p.commit(ctx, list.Join(erasure.List{person}), nil)
	}
	err = p.commit(ctx, l.followRenames(view, list.Join(erasure.List{person})), erasure.List{person})
	return p.report, err
}

// erasures gives all that a view's ledger or the state store knows of.
func (l *Loader) erasures(ctx context.Context, view *warehouse.View) (erasure.List, error) {
	kept, err := l.Journal.Erasures(ctx, view.Feed.Name.String())
	if errors.Is(err, store.ErrCorrupt) && len(view.State.Erased) > 0 {
		err = nil
	}
	return view.State.Erased.Join(kept), err
}

// followRenames has erasures go by the names that their columns have now. A shadow has the live table's.
func (l *Loader) followRenames(view *warehouse.View, list erasure.List) erasure.List {
	if l.Precedent != nil || view.TableIdentity() == "" {
		return list
	}
	return list.Following(view.TableIdentity(), view.Table().Numbered)
}

// renewErasures is for a table that has been replaced by a copy, which may be older than an erasure. It raises each
// one's revision in the state store, so that shareErasures applies it again, even after a crash.
func (r *reconciliation) renewErasures(ctx context.Context, view *warehouse.View) error {
	known := view.State.Erased
	if len(known) == 0 || view.Afresh || view.State.TableID == "" || view.State.TableID == view.Table().ID {
		return nil
	}
	latest, err := r.loader.erasures(ctx, view)
	if err != nil {
		return err
	}
	var renewed erasure.List
	for _, e := range latest {
		ledgerHasIt := len(erasure.List{e}.Without(known)) == 0
		if ledgerHasIt && !e.Lifted {
			e.Revision++
		}
		renewed = append(renewed, e)
	}
	return r.loader.Journal.KeepErasures(ctx, r.table.Name.String(), view.Feed.Name.String(), renewed)
}

// shareErasures gives the ledger and the state store each the erasures that only the other has. A ledger that
// lacks one has been restored, or `erase` was cut short, so the person is removed again.
func (r *reconciliation) shareErasures(ctx context.Context, view *warehouse.View, summary journal.Summary) (*warehouse.View, error) {
	l, known := r.loader, view.State.Erased
	if len(known) == 0 && !summary.HasErasures && summary.Heads[view.State.Ledger].Batch != "" {
		return view, nil
	}
	kept, err := l.Journal.Erasures(ctx, view.Feed.Name.String())
	if err != nil && (!errors.Is(err, store.ErrCorrupt) || len(known) == 0) {
		return nil, err
	}
	if len(kept.Without(known)) > 0 || !l.followRenames(view, known).Equal(known) {
		if err := r.eraseAgain(ctx, view); err != nil {
			return nil, err
		}
		return l.Warehouse.Inspect(ctx, r.table.Name)
	}
	if len(known.Without(kept)) > 0 || len(known) > 0 && !summary.HasErasures {
		return view, l.Journal.KeepErasures(ctx, r.table.Name.String(), view.Feed.Name.String(), known)
	}
	return view, nil
}

func (r *reconciliation) eraseAgain(ctx context.Context, seen *warehouse.View) error {
	l := r.loader
	defer l.Warehouse.Session.Rollback(ctx)
	view, err := l.Warehouse.BeginErasure(ctx, seen)
	if err != nil {
		return err
	}
	list, err := l.erasures(ctx, view)
	if err != nil {
		return err
	}
	// A ledger that has had an erasure, and lacks only its lifting, holds nothing from before it.
	missed := slices.DeleteFunc(list.Without(view.State.Erased), func(e erasure.Erasure) bool {
		return e.Lifted && slices.ContainsFunc(view.State.Erased, func(had erasure.Erasure) bool { return had.ID == e.ID && had.At.Equal(e.At) })
	})
	list, missed = l.followRenames(view, list), l.followRenames(view, missed)
	p, err := l.newPurge(ctx, r.table, view, func(string) {})
	if err != nil {
		return err
	}
	if _, err := p.removeRows(ctx, list.New(), missed...); err != nil {
		return err
	}
	if err := p.commit(ctx, list, missed); err != nil {
		return err
	}
	if len(p.report.Removed) > 0 {
		r.harmlessAlert("the database held people who had been erased, as after a restore or an `erase` that was cut short: they have been removed")
	}
	return nil
}

// stagerFor gives a stager without sources, which only reads values as one of a feed's tables would.
func (p *purge) stagerFor(ctx context.Context, f family) (*stage.Stager, error) {
	a := newAttempt(p.loader, p.table)
	a.view = p.view
	compiled, err := a.mapping(ctx, f.settings)
	return &stage.Stager{Table: f.settings, Found: f.found, Dialect: p.loader.Warehouse.Driver, Mapping: compiled}, err
}
