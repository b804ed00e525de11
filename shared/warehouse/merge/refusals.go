package merge

import (
	"maps"
	"slices"
)

// MaxRefusals is how many of a file's records the database may refuse before the file is set aside.
const MaxRefusals = 1000

// Refusal is why the warehouse wouldn't have a record.
type Refusal struct {
	Columns []string
	Reason  string // quotes no value
	Detail  string // the warehouse's own words, where they may
	// MissingParent says that a foreign key names a row that isn't there, and may yet come.
	MissingParent bool
	// Unlimited is set where finding it cost no search, so that MaxRefusals needn't count it.
	Unlimited bool
	// Unfamiliar is the error, if it is of a kind that may be the table's fault as well as a record's.
	// The refusal then stands only if another record succeeds.
	Unfamiliar error
}

// Refusals are the records that the warehouse wouldn't have. They outlast a rollback.
type Refusals struct {
	Refused *Refused
	// Expected is set once an attempt has failed on a record that it couldn't name.
	Expected bool
	// Trials is the search for such a record, where each try takes a transaction of its own.
	Trials  Trials
	counted map[int]int
	// others are those of the feed's other targets, by number.
	others map[int]*Refusals
}

// NewRefusals starts with none.
func NewRefusals() *Refusals { return &Refusals{Refused: new(Refused), counted: map[int]int{}} }

// Of gives the refusals of one of a feed's targets, from those of its first.
func (r *Refusals) Of(number int) *Refusals {
	if number == 0 {
		return r
	}
	if r.others == nil {
		r.others = map[int]*Refusals{}
	}
	if r.others[number] == nil {
		r.others[number] = NewRefusals()
	}
	return r.others[number]
}

// Any says whether a record has been refused here, or by another of the feed's targets.
func (r *Refusals) Any() bool {
	return r.Refused.Len() > 0 || slices.ContainsFunc(slices.Collect(maps.Values(r.others)), (*Refusals).Any)
}

// Take hands over the refused records, and forgets them.
func (r *Refusals) Take() *Refused {
	refused := r.Refused
	r.Refused, r.counted, r.Trials = new(Refused), map[int]int{}, Trials{}
	return refused
}

// Refuse records that the database refused a record.
func (r *Refusals) Refuse(seq Seq, why *Refusal) {
	r.Withdraw(seq)
	r.Refused.Put(seq, why)
	if !why.Unlimited {
		r.counted[seq.File()]++
	}
}

// RefuseAll is Refuse for each of some records.
func (r *Refusals) RefuseAll(records *Refused) {
	for seq, why := range records.All() {
		r.Refuse(seq, why)
	}
}

// Withdraw forgets a record's refusal, if it has one.
func (r *Refusals) Withdraw(seq Seq) {
	if why := r.Refused.remove(seq); why != nil && !why.Unlimited {
		r.counted[seq.File()]--
	}
}

// Mark returns a function that puts the refusals back as they are now.
func (r *Refusals) Mark() (restore func()) {
	refused, counted := r.Refused.Clone(), maps.Clone(r.counted)
	return func() { r.Refused, r.counted = refused.Clone(), maps.Clone(counted) }
}

// Unfamiliar is the first refusal's unfamiliar error, if any has one.
func (r *Refusals) Unfamiliar() error {
	for _, why := range r.Refused.All() {
		if why.Unfamiliar != nil {
			return why.Unfamiliar
		}
	}
	return nil
}

// OverLimit says whether a file has passed MaxRefusals.
func (r *Refusals) OverLimit(file int) bool { return r.counted[file] > MaxRefusals }

// AnyOverLimit says whether any file has, so that the batch must start again without it.
func (r *Refusals) AnyOverLimit() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.counted)), r.OverLimit)
}
