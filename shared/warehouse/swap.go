package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

// RebuildURL is that of the entry with which a swap ends its ledger.
const RebuildURL = RetryPrefix + "rebuild"

// Undone is the Request of an entry whose file a rebuild has left out. Those bytes are never loaded again.
const Undone = "without"

// Swap gives a live feed what its shadow has, within the transaction that holds its lock. It writes only the
// rows that differ, so the tables stay the same objects, with their views, grants and indexes.
type Swap struct {
	Live, Shadow Copy
	Pairs        []*Pair

	warehouse *Warehouse
	state     State
	surveys   map[*Pair]survey
	// stamps holds the value of each table's watermark columns.
	stamps map[*catalog.Table]map[string]string
}

// Swapped is what became of one table or history.
type Swapped struct {
	Table    string   `json:"table"`
	Inserted int64    `json:"inserted"`
	Updated  int64    `json:"updated"`
	Deleted  int64    `json:"deleted"`
	Changes  []string `json:"changes,omitempty"`
}

// BeginSwap keeps other writers out, and counts what differs.
func (w *Warehouse) BeginSwap(ctx context.Context, live, shadow Copy) (_ *Swap, err error) {
	s := &Swap{Live: live, Shadow: shadow, warehouse: w, state: live.View.State, surveys: map[*Pair]survey{}}
	for _, d := range live.Tables {
		if exclude := w.Driver.Swapping().Exclude; exclude != "" && d.Exists() {
			name := catalog.Qualified(d.Name)
			if err := w.altering(ctx, []string{name}, func() error { return w.Session.Do(ctx, fmt.Sprintf(exclude, name)) }); err != nil {
				return nil, err
			}
		}
	}
	if s.Pairs, err = w.Pairs(ctx, live, shadow); err != nil {
		return nil, err
	}
	for _, p := range s.Pairs {
		if s.surveys[p], err = p.survey(ctx); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Loses says whether the swap would remove or change any of a pair's rows.
func (s *Swap) Loses(p *Pair) bool { return s.surveys[p].extra+s.surveys[p].differing > 0 }

// Write changes the tables and their rows. Children lose theirs before their parents do, and gain theirs after.
func (s *Swap) Write(ctx context.Context) (swapped []Swapped, err error) {
	if err := s.raiseWatermark(ctx); err != nil {
		return nil, err
	}
	swapped = make([]Swapped, len(s.Pairs))
	var later []string
	for i, p := range s.Pairs {
		r, err := s.reshape(ctx, p)
		if err != nil {
			return nil, err
		}
		if len(r.now) > 0 {
			s.surveys[p] = survey{missing: 1, extra: 1, differing: 1}
		}
		swapped[i], later = Swapped{Table: p.Live.Name.String(), Changes: r.changes}, append(later, r.later...)
	}
	for _, p := range s.Pairs {
		restore, err := s.isolate(ctx, p)
		if err != nil {
			return nil, err
		}
		later = append(later, restore...)
	}
	for i, p := range slices.Backward(s.Pairs) {
		if swapped[i].Deleted, err = s.run(ctx, s.surveys[p].extra, p.deleting()); err != nil {
			return nil, err
		}
	}
	for i, p := range s.Pairs {
		if err := s.fill(ctx, p, &swapped[i]); err != nil {
			return nil, err
		}
	}
	return swapped, s.warehouse.Session.Do(ctx, slices.Concat(later, s.ownTables())...)
}

// integrityViolation is the class of the SQLSTATEs of constraints.
const integrityViolation = "23"

// UnfitError means that a live table refuses a row that its shadow took.
type UnfitError struct{ cause error }

func (e *UnfitError) Error() string {
	return "nothing was changed, as the table refuses a row that its files now give: change that constraint, " +
		"such as the primary key after a change of `key`, and run this again: " + e.cause.Error()
}

// run runs a statement, unless the survey found no rows for it.
func (s *Swap) run(ctx context.Context, expected int64, statement string) (int64, error) {
	if expected == 0 || statement == "" {
		return 0, nil
	}
	results, err := s.warehouse.Session.Exec(ctx, statement)
	if strings.HasPrefix(session.Code(err), integrityViolation) {
		return 0, &UnfitError{err}
	}
	if err != nil {
		return 0, err
	}
	return results[0].Affected, nil
}

func (s *Swap) fill(ctx context.Context, p *Pair, swapped *Swapped) (err error) {
	found, stamps := s.surveys[p], s.stamps[p.Owner.Table]
	if swapped.Updated, err = s.run(ctx, found.differing, p.updating(stamps)); err != nil {
		return err
	}
	last, err := s.lastNumber(ctx, p)
	if err != nil {
		return err
	}
	// Without a key, all the copies of a row may have gone if there were too many.
	if swapped.Inserted, err = s.run(ctx, found.missing+swapped.Deleted, p.inserting(stamps, last)); err != nil {
		return err
	}
	p.lastNumber = last + swapped.Inserted
	if found == (survey{}) {
		return nil
	}
	if err := p.checkSize(ctx); err != nil {
		return err
	}
	return s.warehouse.Session.Do(ctx, p.advancing()...)
}

// checkSize has nothing to doubt where one INSERT has filled a table in which nothing can stop it.
func (p *Pair) checkSize(ctx context.Context) error {
	if p.wasEmpty && !p.isHistory && !p.Owner.Intercepted {
		return nil
	}
	live, built, err := p.sizes(ctx)
	if err == nil && live != built {
		return fmt.Errorf("%s would have %d rows where its files give %d, so nothing was changed: look for a trigger, rule or policy that stops writes", p.Live.Name, live, built)
	}
	return err
}

// lastNumber is the highest row number that the table has ever given out.
func (s *Swap) lastNumber(ctx context.Context, p *Pair) (int64, error) {
	numbered := p.columns(numbered)
	if len(numbered) == 0 || p.isHistory {
		return 0, nil
	}
	counts, err := p.counts(ctx, fmt.Sprintf("SELECT MAX(%s) FROM %s", catalog.Quote(numbered[0]), p.live()))
	if err != nil {
		return 0, err
	}
	return max(counts[0], s.state.of(s.Live.View, p.Live.Name).Numbers[numbered[0]]), nil
}

// isolate keeps a pair's writes from reaching other tables. It gives the statements that undo that.
func (s *Swap) isolate(ctx context.Context, p *Pair) (restore []string, _ error) {
	w, found := s.warehouse, s.surveys[p]
	swapping := w.Driver.Swapping()
	if !p.Live.Exists() || found == (survey{}) || swapping.Referrers == "" {
		return nil, nil
	}
	results, err := w.Session.Exec(ctx, fmt.Sprintf(swapping.Referrers, p.Live.ID), fmt.Sprintf(swapping.Triggers, p.Live.ID))
	if err != nil {
		return nil, err
	}
	for _, key := range results[0].Rows {
		if slices.ContainsFunc(s.Pairs, func(own *Pair) bool { return own.Live.ID == key[0] }) {
			continue
		}
		counts, err := p.counts(ctx, fmt.Sprintf("SELECT COUNT(*) FROM %s _r JOIN %s _l ON %s WHERE %s", key[1], p.live(), key[2], p.lost(key[3])))
		if err != nil {
			return nil, err
		}
		if counts[0] > 0 {
			return nil, fmt.Errorf("nothing was changed, as %d rows of %s refer to rows that %s would lose: delete or change those first", counts[0], key[1], p.Live.Name)
		}
	}
	for _, trigger := range results[1].Rows {
		if err := w.Session.Do(ctx, trigger[0]); err != nil {
			return nil, err
		}
		restore = append(restore, trigger[1])
	}
	return restore, nil
}

// ownTables replaces what Penstock keeps beside each table. One that fits stays, with its owner and grants.
func (s *Swap) ownTables() (statements []string) {
	for _, p := range s.Pairs {
		if p.isHistory {
			continue
		}
		built := s.Shadow.named(p.Owner.Settings.Name).Own()
		for i, own := range p.Owner.Own() {
			live, shadow := catalog.Qualified(own.Name), catalog.Qualified(built[i].Name)
			sameColumn := func(a, b catalog.Column) bool { return a.Name == b.Name && a.SQL == b.SQL }
			if own.Exists() && slices.EqualFunc(own.Columns, built[i].Columns, sameColumn) {
				statements = append(statements, "DELETE FROM "+live, "INSERT INTO "+live+" SELECT * FROM "+shadow)
				continue
			}
			if own.Exists() {
				statements = append(statements, "DROP TABLE "+live)
			}
			if built[i].Exists() {
				statements = append(statements, renameTable(built[i].Name, own.Name.Table))
			}
		}
	}
	return statements
}

// Commit replaces the floors, and the loads of some files, with entries that have their numbers and batches.
// After an error, only the ledger can tell whether it committed.
func (s *Swap) Commit(ctx context.Context, forgotten []string, entries []Entry) error {
	w, view := s.warehouse, s.Live.View
	statements, err := s.saveState(ctx)
	if err != nil {
		return err
	}
	if err := w.learnLetters(ctx, forgotten...); err != nil {
		return err
	}
	var urls []string
	for _, url := range forgotten {
		urls = append(urls, w.spellings(url)...)
	}
	for _, condition := range append(w.isAmong("url", urls), fmt.Sprintf("url LIKE '%s%%'", FloorPrefix)) {
		statements = append(statements, fmt.Sprintf("DELETE FROM %s WHERE status IN ('%s', '%s') AND %s", catalog.Qualified(view.Feed.Ledger), Loaded, Partial, condition))
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Batch, b.Batch)) })
	for start, end := 0, 0; start < len(entries); start = end {
		first := entries[start]
		for end < len(entries) && entries[end].Number == first.Number && entries[end].Batch == first.Batch {
			end++
		}
		statements = append(statements, w.insertEntries(view.Feed, first.Number, first.Batch, entries[start:end])...)
	}
	return w.Session.Do(ctx, append(statements, "COMMIT")...)
}

// saveState takes what the shadow has learnt, and keeps what identifies the live tables.
func (s *Swap) saveState(ctx context.Context) ([]string, error) {
	w, view, built := s.warehouse, s.Live.View, s.Shadow.View
	state := s.state
	state.Others = map[string]TargetState{}
	maps.Copy(state.Others, s.state.Others)
	state.Memory = built.State.Memory
	for _, p := range s.Pairs {
		if p.isHistory {
			continue
		}
		now := catalog.NewTable(p.Live.Name, w.Driver.Limits().NameBytes)
		if _, err := w.Driver.Describe(ctx, w.Session, view.Feed, []*catalog.Table{now}); err != nil {
			return nil, err
		}
		old, next := s.state.of(view, now.Name), built.State.of(built, p.Shadow.Name)
		next.TableID, next.HistoryID, next.Memory.Replaced = now.ID, old.HistoryID, old.Memory.Replaced
		if len(next.Numbers) == 0 {
			next.Numbers = old.Numbers
		}
		if p.Owner.Settings.History {
			next.HistoryID = now.History.ID
		}
		if next.Columns != nil {
			next.Columns = now.Numbered
		}
		for _, column := range p.columns(numbered) {
			next.Numbers = map[string]int64{column: p.lastNumber}
		}
		state.set(view, now.Name, next)
	}
	return w.writeState(view.Feed, view.stateRows, state), nil
}
