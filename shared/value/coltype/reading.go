package coltype

import "github.com/penstock/penstock/shared/value/record"

// Reading follows one column through one file. It gathers the values' evidence, and reads those that
// have two meanings by the settings, or else by the file's evidence so far, or else by other files'.
// Once all the evidence is in, Holds says whether that came out right.
type Reading struct {
	// Seen is this file's evidence, and Others that of the column's other files.
	Seen, Others Evidence
	// Took holds the answers that values were read by, and the possible lists that were read as numbers.
	Took Evidence
	// Deferred says that a value has been left for a later reading.
	Deferred bool
	// Final says that Seen and Others were whole from the start.
	Final bool
	// DecimalComma is that of the current record.
	DecimalComma bool
	// Settings holds the answers that the column's options give.
	Settings Evidence

	nulls []string
}

// NewReading begins with what the column's options settle. The zero Reading has no options.
func NewReading(o Options, others Evidence) Reading {
	return Reading{Others: others, Settings: o.settled(), nulls: o.Nulls}
}

// answer gives one of the question's answers. It gives none without evidence, and both if that is divided.
func (r *Reading) answer(question Evidence) Evidence {
	if set := r.Settings & question; set != 0 {
		return set
	}
	own, others := r.Seen.answers(question), r.Others.answers(question)
	switch {
	case own != 0 && (r.Seen|r.Others)&own == 0: // what may be lists doesn't overrule other files
		return own | others
	case own != 0:
		return own
	case question == marks && others != 0 && others != r.usualMark() && r.Seen&r.Others&origins == 0:
		return marks
	}
	return others
}

// usualMark is the one that files of this kind have, as a rule.
func (r *Reading) usualMark() Evidence {
	if r.Seen&inSemicolonCells != 0 {
		return decimalComma
	}
	return decimalPoint
}

// conflicts reports whether the file's own values go against each other, or against the column's.
func (r *Reading) conflicts(question Evidence) bool {
	return r.Seen.answers(question) != 0 && r.answer(question) == question
}

// refusesLists reports whether digits with commas between them can't be trusted to be numbers.
func (r *Reading) refusesLists() bool {
	return r.conflicts(marks) && (r.Seen&pointOrList != 0 || r.Seen&decimalComma == 0)
}

// see takes in a value's clue, unless the settings rule that way of writing out.
func (r *Reading) see(clue, question Evidence) (allowed bool) {
	set := r.Settings & question
	if set == 0 {
		r.Seen |= clue
		return true
	}
	if clue.answers(question)&^set != 0 {
		return false
	}
	r.Seen |= set | clue&origins
	return true
}

// Witness takes in the evidence of a value that is not to be loaded.
func (r *Reading) Witness(v record.Value) {
	if _, ok := plainInteger(v.Text); ok { // which has none
		return
	}
	var g Guess
	g.Observe(v, r)
}

// Defer reports whether a value that was refused might be read otherwise once all the evidence is in.
// If so, the reading no longer Holds.
func (r *Reading) Defer(v record.Value) bool {
	alone := Reading{DecimalComma: r.DecimalComma, Settings: r.Settings}
	alone.Witness(v)
	if r.Final || alone.Seen&(twoWays|lists) == 0 {
		return false
	}
	r.Deferred = true
	return true
}

// Plain reports whether no other file's evidence could change how this one is read, or its column typed.
func (r *Reading) Plain() bool {
	return !r.Deferred && r.Seen&(twoWays|lists) == 0 && !r.conflicts(marks) && !r.conflicts(orders) && !r.conflicts(dottedOrders)
}

// StandsAlone reports whether the file's own evidence settles the decimal mark, and other files' leaves it so.
func (r *Reading) StandsAlone() bool { return r.Seen.answers(marks) != 0 && !r.conflicts(marks) }

// Holds reports whether the values were read as the evidence now says that they should be.
func (r *Reading) Holds() bool {
	for _, question := range questions() {
		took, answer := r.Took&question, r.answer(question)
		if took != 0 && answer != 0 && (answer == question || took != answer) {
			return false
		}
	}
	return !r.Deferred && (r.Took&lists == 0 || !r.refusesLists())
}

// Lesson is what later files may go by. Possible lists that were loaded as numbers count as numbers.
func (r *Reading) Lesson() Evidence {
	lesson := r.Seen
	if !r.conflicts(marks) {
		lesson |= lesson.answers(marks)
	}
	return lesson.ForOtherFiles()
}

// GoesByEvidence reports whether the column's values can have two readings.
func (e *Encoder) GoesByEvidence() bool {
	switch e.t.Kind {
	case Int16, Int32, Int64, Decimal, Float32, Float64:
		return true
	case Date, Timestamp, TimestampTZ:
		return e.layout == nil
	}
	return false
}

// settleOrder gives a date that was written in numbers its day and month.
func (r *Reading) settleOrder(m *moment) reason {
	question := m.question()
	if !r.see(m.clue, question) {
		return errOtherOrder
	}
	if m.clue&twoWays == 0 {
		return ""
	}
	answer := r.answer(question)
	if answer == 0 && question == dottedOrders {
		answer = dottedDayFirst // nearly everyone who writes dots puts the day first
	}
	switch answer {
	case monthFirst, dottedMonthFirst:
		m.days = m.daysIfMonthFirst
	case dayFirst, dottedDayFirst:
	default:
		return errTwoDates
	}
	r.Took |= answer
	return ""
}
