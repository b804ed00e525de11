package pipeline

import (
	"slices"

	"github.com/penstock/penstock/shared/source"
)

// mark stands for a version of a file in eight bytes, so that millions can be watched. Its lowest bit is left for queuedBit.
type mark uint64

const queuedBit mark = 1

// markOf tells a file's versions apart. An empty marker that is written again has the ETag that it had.
func markOf(file source.File) mark {
	if file.Size == 0 {
		return mark(fingerprint(file.Modified.String(), file)) &^ queuedBit
	}
	return mark(fingerprint("", file)) &^ queuedBit
}

// marks are those of one scan, sorted, each with queuedBit if its file has been queued.
type marks []mark

func (all marks) index(m mark) (int, bool) {
	at, _ := slices.BinarySearch(all, m)
	return at, at < len(all) && all[at]&^queuedBit == m
}

func (all marks) find(m mark) (seen, queued bool) {
	at, seen := all.index(m)
	return seen, seen && all[at]&queuedBit != 0
}

func (all marks) has(m mark) bool {
	_, seen := all.index(m)
	return seen
}

func (all marks) unqueue(m mark) {
	if at, seen := all.index(m); seen {
		all[at] = m
	}
}

// keeping adds those of an earlier scan that these lack.
func (all marks) keeping(earlier marks) marks {
	joined := slices.Clip(all)
	for _, m := range earlier {
		if !all.has(m &^ queuedBit) {
			joined = append(joined, m)
		}
	}
	slices.Sort(joined)
	return joined
}
