package order

import (
	"slices"
	"time"

	"github.com/penstock/penstock/shared/value/record"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// markOf has no time if the record has none.
func markOf(r *record.Record) catalog.Mark {
	m := catalog.Mark{Place: r.Position.Place, Captured: r.Position.Captured, Snapshot: r.Position.Snapshot}
	if !r.At.IsZero() {
		m.At = r.At.UnixMilli()
	}
	return m
}

// locate gives a change's era, and the place at which it ranks there.
func locate(t catalog.Timeline, r *record.Record) (era int, place record.Offset) {
	m := markOf(r)
	era = t.FirstEra + restartsBefore(t, m)
	switch {
	case r.Position.Opens:
		return era, openingRank(t, m)
	case m.Snapshot:
		return era, snapshotRank(t, m)
	}
	return era, m.Place
}

// restartsBefore goes by a change's time. In the gap between two eras, where nothing has been seen yet,
// a change belongs to the earlier if it goes on from that one's last position.
func restartsBefore(t catalog.Timeline, m catalog.Mark) int {
	if m.At == 0 {
		return len(t.Restarts)
	}
	for i, restart := range slices.Backward(t.Restarts) {
		if m.At >= restart.Next || m.At > restart.Last.At && m.Place.Compare(restart.Last.Place) < 0 {
			return i + 1
		}
	}
	return 0
}

// openingRank lifts PostgreSQL's first streamed transaction to the snapshot that it follows.
func openingRank(t catalog.Timeline, m catalog.Mark) record.Offset {
	rank := m.Place
	for _, s := range t.Snapshots {
		if follows(m, s.Mark) && s.Rank.Compare(rank) > 0 && restartsBefore(t, s.Mark) == restartsBefore(t, m) {
			rank = s.Rank
		}
	}
	return rank
}

func snapshotRank(t catalog.Timeline, m catalog.Mark) record.Offset {
	for _, s := range t.Snapshots {
		if s.Place == m.Place {
			return s.Rank
		}
	}
	return m.Place
}

func bothCaptured(a, b catalog.Mark) bool { return a.Captured != 0 && b.Captured != 0 }

// follows says whether a change was streamed after a snapshot began.
func follows(change, snapshot catalog.Mark) bool {
	if bothCaptured(change, snapshot) {
		return change.Captured >= snapshot.Captured
	}
	return change.At >= snapshot.At
}

// startsAgain says that a log's positions started again between two changes: the newer has the lower.
//
// A lower position with a later time is not enough. A snapshot's rows are dated after the changes made
// while it ran, a binlog dates a long statement by its start, and clocks are set back. But in all of
// those the producer reads the lower position first. If it doesn't say when it read them, either the
// position must have fallen far or much time must have passed.
func startsAgain(older, newer catalog.Mark) bool {
	if newer.Place.Compare(older.Place) >= 0 || older.At == 0 {
		return false
	}
	gap := timeBetween(older, newer)
	switch {
	case bothCaptured(older, newer):
		return gap > time.Second && newer.Captured > older.Captured
	case newer.Snapshot:
		return gap > 12*time.Hour || gap > time.Second && older.Place[0]-newer.Place[0] > 100
	}
	return gap > time.Hour || gap > time.Second && older.Place[0]-newer.Place[0] > 1
}

// mayStartAgain is for two changes that don't say when they were read, and have too little between them for startsAgain.
func mayStartAgain(older, newer catalog.Mark) bool {
	side := newer.Place.Compare(older.Place)
	ranksLower := side < 0 || side == 0 && newer.Snapshot && !older.Snapshot
	return !bothCaptured(older, newer) && older.At != 0 && ranksLower && timeBetween(older, newer) > time.Second
}

// mayPredate is mayStartAgain for an older change that comes last. So does any slow statement in a binlog,
// and therefore more time must lie between the two.
func mayPredate(older, newer catalog.Mark) bool {
	return mayStartAgain(older, newer) && timeBetween(older, newer) > time.Minute
}

func timeBetween(older, newer catalog.Mark) time.Duration {
	return time.Duration(newer.At-older.At) * time.Millisecond
}

// isLowerSnapshot says that a snapshot is later than the one that began the era, yet lower. No log that goes on gives that.
func isLowerSnapshot(t catalog.Timeline, m catalog.Mark) bool {
	return m.Snapshot && t.Foot.Snapshot && t.Head.At != 0 && m.At > t.Head.At && m.Place.Compare(t.Foot.Place) < 0
}

// advance takes a change into the head of its era. The head has the latest time of all that was read
// up to it, so that a change which is sent again doesn't look newer.
func advance(head, m catalog.Mark) catalog.Mark {
	if m.Place.Compare(head.Place) >= 0 {
		m.At = max(m.At, head.At)
		return m
	}
	if bothCaptured(head, m) && m.Captured <= head.Captured {
		head.At = max(head.At, m.At)
	}
	return head
}

func lower(a, b catalog.Mark) catalog.Mark {
	if b.Place.Compare(a.Place) < 0 {
		return b
	}
	return a
}

// InDoubt says that a change was made after the head of its log, yet has a lower position, and too little shows a restart.
func InDoubt(known *catalog.Order, r *record.Record) bool {
	if !inLog(r.Position) {
		return false
	}
	t, m := known.Timelines[string(r.Position.Source)], markOf(r)
	return mayStartAgain(t.Head, m) && !startsAgain(t.Head, m)
}

// Predates says that a change is from an era before the stored changes, which didn't allow for one.
// It would outrank them all.
func Predates(stored *catalog.Order, r *record.Record) bool {
	if !inLog(r.Position) || r.Position.Incremental {
		return false
	}
	t, known := stored.Timelines[string(r.Position.Source)]
	m := markOf(r)
	if !known || restartsBefore(t, m) < len(t.Restarts) {
		return false
	}
	return startsAgain(m, t.Head) || startsAgain(m, t.Foot)
}
