package merge

import (
	"iter"
	"maps"
	"slices"
)

const (
	pageSize = 256
	// chunkSize is how many records one statement should list.
	chunkSize = 100_000
)

// Refused is a set of records, each with why it was refused. A check may fail millions, so neighbours
// with one reason take a bit each. The zero Refused is empty, and a nil one may be read.
type Refused struct {
	// pages are by the first Seq that they could hold.
	pages map[Seq][]group
	count int
}

// group is the records of a page that share a reason.
type group struct {
	why  *Refusal
	bits [pageSize / 64]uint64
}

func locate(seq Seq) (page Seq, word int, bit uint64) {
	offset := int(seq & (pageSize - 1))
	return seq - Seq(offset), offset / 64, 1 << (offset % 64)
}

// Len counts the records.
func (r *Refused) Len() int {
	if r == nil {
		return 0
	}
	return r.count
}

// Has says whether a record is one of them.
func (r *Refused) Has(seq Seq) bool { return r.Len() > 0 && r.Why(seq) != nil }

// Why is nil for a record that is not.
func (r *Refused) Why(seq Seq) *Refusal {
	if r == nil {
		return nil
	}
	page, word, bit := locate(seq)
	for _, g := range r.pages[page] {
		if g.bits[word]&bit != 0 {
			return g.why
		}
	}
	return nil
}

// Put adds a record, or changes its reason.
func (r *Refused) Put(seq Seq, why *Refusal) {
	if r.pages == nil {
		r.pages = map[Seq][]group{}
	}
	r.remove(seq)
	page, word, bit := locate(seq)
	groups := r.pages[page]
	at := slices.IndexFunc(groups, func(g group) bool { return g.why.same(why) })
	if at < 0 {
		at, groups = len(groups), append(groups, group{why: why})
		r.pages[page] = groups
	}
	groups[at].bits[word] |= bit
	r.count++
}

func (r *Refusal) same(other *Refusal) bool {
	return r == other || r.Unfamiliar == nil && other.Unfamiliar == nil && r.Detail == other.Detail && r.Reason == other.Reason &&
		r.MissingParent == other.MissingParent && r.Unlimited == other.Unlimited && slices.Equal(r.Columns, other.Columns)
}

// remove gives the reason that the record had, if any.
func (r *Refused) remove(seq Seq) *Refusal {
	page, word, bit := locate(seq)
	groups := r.pages[page]
	for i := range groups {
		if g := &groups[i]; g.bits[word]&bit != 0 {
			g.bits[word] &^= bit
			r.count--
			return g.why
		}
	}
	return nil
}

// Clone gives a set that changes by itself.
func (r *Refused) Clone() *Refused {
	clone := &Refused{pages: make(map[Seq][]group, len(r.pages)), count: r.count}
	for page, groups := range r.pages {
		clone.pages[page] = slices.Clone(groups)
	}
	return clone
}

// All yields the records in order.
func (r *Refused) All() iter.Seq2[Seq, *Refusal] {
	return func(yield func(Seq, *Refusal) bool) {
		for _, page := range slices.Sorted(maps.Keys(r.pages)) {
			for seq := page; seq < page+pageSize; seq++ {
				if why := r.Why(seq); why != nil && !yield(seq, why) {
					return
				}
			}
		}
	}
}

// First gives the lowest record. Its reason is nil if there is none.
func (r *Refused) First() (Seq, *Refusal) {
	for seq, why := range r.All() {
		return seq, why
	}
	return 0, nil
}

// SameRecords says whether two sets differ at most in their reasons.
func (r *Refused) SameRecords(other *Refused) bool {
	for seq := range r.All() {
		if !other.Has(seq) {
			return false
		}
	}
	return r.Len() == other.Len()
}

// Chunks yields the records in order, as many at a time as one statement should list.
func (r *Refused) Chunks() iter.Seq[[]Seq] {
	return func(yield func([]Seq) bool) {
		var chunk []Seq
		for seq := range r.All() {
			if len(chunk) == chunkSize {
				if !yield(chunk) {
					return
				}
				chunk = nil
			}
			chunk = append(chunk, seq)
		}
		if len(chunk) > 0 {
			yield(chunk)
		}
	}
}
