package order

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// maxMarks bounds each list of marks. A real log fills a few places in it.
const maxMarks = 16

// Trail is what one file shows of the logs that its changes came from. It is plain data.
type Trail struct {
	// Paths holds one for each source database, by its name.
	Paths map[string]*Path
	// Unplaced is the latest time, in milliseconds since 1970, of the changes that lack a position.
	Unplaced int64
}

// Path is a file's way through one log.
type Path struct {
	Log                 record.Log
	Snapshots, Openings []catalog.Mark
	// Stretches are the other changes: one stretch, unless the positions start again.
	Stretches []Stretch
	// Doubtful is as in Lesson, for the changes within one stretch.
	Doubtful bool
}

// Stretch is the lowest and the highest of some changes.
type Stretch struct {
	Foot, Head catalog.Mark
}

// Add notes a record.
func (t *Trail) Add(r *record.Record) {
	position := r.Position
	if position == nil || position.Log == record.ItemStream {
		return
	}
	m := markOf(r)
	if position.Log == record.NoLog {
		t.Unplaced = max(t.Unplaced, m.At)
		return
	}
	p := t.Paths[string(position.Source)]
	if p == nil {
		if t.Paths == nil {
			t.Paths = map[string]*Path{}
		}
		p = &Path{Log: position.Log}
		t.Paths[string(position.Source)] = p
	}
	switch {
	case position.Incremental: // whose place may lag behind the stream's
	case position.Opens && len(p.Openings) < maxMarks:
		p.Openings = addOpening(p.Openings, m)
	case m.Snapshot && position.Log == record.Postgres && len(p.Snapshots) < maxMarks:
		if !slices.ContainsFunc(p.Snapshots, func(s catalog.Mark) bool { return s.Place == m.Place }) {
			p.Snapshots = append(p.Snapshots, m)
		}
	default:
		p.extend(m)
	}
}

// addOpening keeps the lowest change of each transaction, which is known by its time.
func addOpening(openings []catalog.Mark, m catalog.Mark) []catalog.Mark {
	if i := slices.IndexFunc(openings, func(o catalog.Mark) bool { return o.At == m.At }); i >= 0 {
		openings[i] = lower(openings[i], m)
		return openings
	}
	return append(openings, m)
}

func (p *Path) extend(m catalog.Mark) {
	for i, s := range slices.Backward(p.Stretches) {
		if !startsAgain(s.Head, m) && !startsAgain(m, s.Head) && !startsAgain(m, s.Foot) || i == maxMarks {
			p.Doubtful = p.Doubtful || mayStartAgain(s.Head, m)
			p.Stretches[i] = Stretch{Foot: lower(s.Foot, m), Head: advance(s.Head, m)}
			return
		}
	}
	p.Stretches = append(p.Stretches, Stretch{Foot: m, Head: m})
}

// Lesson is what a batch's trails add to the stored order.
type Lesson struct {
	Order catalog.Order
	// Reranks says that some of the batch's records rank otherwise than the stored order had them.
	Reranks bool
	// Restarts are the times by which a log's positions had started again.
	Restarts []time.Time
	// Unplaced says that changes without a position are newer than those with one, which outrank them.
	Unplaced bool
	// Doubtful says that the positions may have started again, though too little shows it to rank by that.
	Doubtful bool
	// Resnapshot says that a snapshot has come after other events.
	Resnapshot bool
}

// Learn leaves the stored order as it is.
func Learn(stored catalog.Order, trails []Trail) Lesson {
	l := Lesson{Order: stored}
	paths, unplaced := map[string]*Path{}, int64(0)
	for _, trail := range trails {
		unplaced = max(unplaced, trail.Unplaced)
		for name, p := range trail.Paths {
			l.Doubtful = l.Doubtful || p.Doubtful
			all := cmp.Or(paths[name], &Path{Log: p.Log})
			all.Snapshots, all.Openings = append(all.Snapshots, p.Snapshots...), append(all.Openings, p.Openings...)
			all.Stretches, paths[name] = append(all.Stretches, p.Stretches...), all
		}
	}
	if len(paths) > 0 {
		l.Order.Timelines = map[string]catalog.Timeline{}
		maps.Copy(l.Order.Timelines, stored.Timelines)
	}
	names := slices.SortedFunc(maps.Keys(paths), func(a, b string) int {
		return cmp.Or(cmp.Compare(paths[a].began(), paths[b].began()), cmp.Compare(a, b))
	})
	for _, name := range names {
		l.learn(name, paths[name])
	}
	for _, t := range l.Order.Timelines {
		l.Unplaced = l.Unplaced || t.Head.At != 0 && unplaced > t.Head.At
	}
	return l
}

// stretches are all of the path's changes, at the places where they rank, by time.
func (p *Path) stretches(t catalog.Timeline) []Stretch {
	all := slices.Clone(p.Stretches)
	for _, m := range p.Snapshots {
		m.Place = snapshotRank(t, m)
		all = append(all, Stretch{m, m})
	}
	for _, m := range p.Openings {
		m.Place = openingRank(t, m)
		all = append(all, Stretch{m, m})
	}
	slices.SortFunc(all, func(a, b Stretch) int {
		return cmp.Or(cmp.Compare(a.Foot.At, b.Foot.At), cmp.Compare(a.Foot.Captured, b.Foot.Captured), a.Foot.Place.Compare(b.Foot.Place))
	})
	return all
}

func (p *Path) began() int64 {
	if all := p.stretches(catalog.Timeline{}); len(all) > 0 {
		return all[0].Foot.At
	}
	return 0
}

func (l *Lesson) learn(name string, p *Path) {
	stored, known := l.Order.Timelines[name]
	t := stored
	if !known {
		t = l.newTimeline(p)
	}
	t.Snapshots = withSnapshots(t, p.Snapshots)
	for _, s := range p.stretches(t) {
		t = l.follow(t, s)
	}
	t.Openings = slices.Clone(t.Openings)
	for _, m := range p.Openings {
		l.Reranks = l.Reranks || openingRank(t, m) != openingRank(stored, m)
		t.Openings = addOpening(t.Openings, m)
	}
	for _, m := range p.Snapshots {
		l.Reranks = l.Reranks || snapshotRank(t, m) != snapshotRank(stored, m)
	}
	slices.SortFunc(t.Openings, func(a, b catalog.Mark) int { return cmp.Compare(a.At, b.At) })
	t.Openings, t.Snapshots = latest(t.Openings), latest(t.Snapshots)
	l.Reranks = l.Reranks || t.FirstEra != stored.FirstEra || !reflect.DeepEqual(t.Restarts, stored.Restarts)
	l.Order.Timelines[name] = t
}

func latest[T catalog.Mark | catalog.Snapshot](marks []T) []T {
	return marks[max(len(marks)-maxMarks, 0):]
}

// newTimeline puts a source after the others, or before them if it is older. That is right if one took
// over from another, and does no harm if they are shards, which share no key.
func (l *Lesson) newTimeline(p *Path) (t catalog.Timeline) {
	if len(l.Order.Timelines) == 0 {
		if long, ok := longTimeline(l.Order.Long, p.Log); ok {
			return long
		}
		return t
	}
	began, older, first, last := p.began(), true, 0, 0
	for _, other := range l.Order.Timelines {
		older = older && began < other.Foot.At && len(other.Restarts) == 0
		first, last = min(first, other.FirstEra), max(last, other.FirstEra+len(other.Restarts))
	}
	t.FirstEra = last + 1
	if older {
		t.FirstEra = max(first-1, lowestEra)
	}
	return t
}

// withSnapshots adds those that are new. One whose first transaction is stored already, at a lower
// place, has to rank there.
func withSnapshots(t catalog.Timeline, seen []catalog.Mark) []catalog.Snapshot {
	snapshots := slices.Clone(t.Snapshots)
	slices.SortFunc(seen, func(a, b catalog.Mark) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Captured, b.Captured))
	})
	for _, m := range seen {
		if slices.ContainsFunc(snapshots, func(s catalog.Snapshot) bool { return s.Place == m.Place }) {
			continue
		}
		lowest := m
		for _, opening := range t.Openings {
			if follows(opening, m) {
				lowest = lower(lowest, opening)
			}
		}
		snapshots = append(snapshots, catalog.Snapshot{Mark: m, Rank: lowest.Place})
	}
	return snapshots
}

// follow takes a timeline through one more stretch.
func (l *Lesson) follow(t catalog.Timeline, s Stretch) catalog.Timeline {
	if restartsBefore(t, s.Head) < len(t.Restarts) {
		return t
	}
	for _, m := range []catalog.Mark{s.Foot, s.Head} {
		if startsAgain(t.Head, m) || isLowerSnapshot(t, m) {
			t.Restarts = append(slices.Clip(t.Restarts), catalog.Restart{Last: t.Head, Next: m.At})
			t.Foot, t.Head = m, s.Head
			l.Restarts = append(l.Restarts, time.UnixMilli(m.At).UTC())
			return t
		}
	}
	if t.Head == (catalog.Mark{}) {
		t.Foot = s.Foot
	} else {
		l.Doubtful = l.Doubtful || mayStartAgain(t.Head, s.Foot) || mayStartAgain(t.Head, s.Head) || mayPredate(s.Head, t.Head)
		l.Resnapshot = l.Resnapshot || s.Foot.Snapshot && s.Foot.Place.Compare(t.Head.Place) > 0
	}
	t.Foot, t.Head = lower(t.Foot, s.Foot), advance(t.Head, s.Head)
	return t
}
