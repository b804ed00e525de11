package coltype

import (
	"bytes"
	"math"
	"net/netip"

	"github.com/penstock/penstock/shared/value/record"
)

// NumberTally sums up the values that spell numbers.
type NumberTally struct {
	Count int64
	// Likely leaves out JSON strings and the like of 02134; Sure also leaves out what may be a code.
	Likely, Sure int64
	Int64s       int64 // written as integers, and within an int64

	Whole, Places int
	// Least and Greatest bound those that are whole and within an int64, and Beyond is set if any isn't.
	Least, Greatest int64
	Beyond          bool
}

func (t *NumberTally) merge(other *NumberTally) {
	t.Count += other.Count
	t.Likely += other.Likely
	t.Sure += other.Sure
	t.Int64s += other.Int64s
	t.Whole, t.Places = max(t.Whole, other.Whole), max(t.Places, other.Places)
	t.Least, t.Greatest = min(t.Least, other.Least), max(t.Greatest, other.Greatest)
	t.Beyond = t.Beyond || other.Beyond
}

func (t *NumberTally) addNonFinite() { t.merge(&NumberTally{Count: 1, Likely: 1, Sure: 1}) }

// observeNumber reports whether the value spells a number. One that is more likely a code has textShape.
func (g *Guess) observeNumber(v record.Value, r *Reading) (Shape, bool) {
	if i, ok := plainInteger(v.Text); ok {
		return g.observeInteger(v, i), true
	}
	if len(v.Text) == 0 || isLetter(v.Text[0]) || beginsAsDate(v.Text) {
		return textShape, false
	}
	var buf digitBuffer
	n, clue, ok := r.scanAnyMark(buf[:0], v)
	if !ok || !n.storable() || clue != 0 && !r.see(clue, marks) {
		return textShape, false
	}
	if isWritten(v) && (n.spelling != 0 || !isOnlySpelling(v.Text)) || isSpeltOut(v) {
		g.MergesKeys = true
	}
	likely := !isWritten(v) || v.Kind == record.Cell && !n.isText(v.Text)
	sure := likely && (!isWritten(v) || !n.mayBeCode(v.Text, r.DecimalComma || r.Settings&decimalComma != 0))
	if clue&eitherMark == 0 {
		g.Numbers.add(&n, likely, sure)
	} else {
		other, _ := scanNumber(n.digits[len(n.digits):], v.Text, ',')
		g.IfPoint.add(&n, likely, sure)
		g.IfComma.add(&other, likely, sure)
	}
	if !likely {
		return textShape, true
	}
	return n.shape(v, clue), true
}

// beginsAsDate spares the commonest text that begins with a digit two scans as a number.
func beginsAsDate(text []byte) bool {
	return len(text) > 5 && isDigit(text[3]) && text[4] == '-' && isDigit(text[5])
}

func (g *Guess) observeInteger(v record.Value, i int64) Shape {
	digits := v.Text
	if digits[0] == '-' {
		digits = digits[1:]
		g.MergesKeys = g.MergesKeys || i == 0 && isWritten(v)
	}
	t := &g.Numbers
	t.Count++
	t.Int64s++
	t.Whole, t.Least, t.Greatest = max(t.Whole, len(digits)), min(t.Least, i), max(t.Greatest, i)
	if v.Kind == record.String || digits[0] == '0' && len(digits) > 1 {
		return textShape
	}
	t.Likely++
	t.Sure++
	return digitsShape
}

func (t *NumberTally) add(n *number, likely, sure bool) {
	t.Count++
	i, fits := n.truncated()
	t.Whole, t.Places = max(t.Whole, n.whole()), max(t.Places, n.places())
	if fits && n.places() == 0 {
		t.Least, t.Greatest = min(t.Least, i), max(t.Greatest, i)
	} else {
		t.Beyond = true
	}
	if fits && n.spelling&(hasPoint|hasExponent) == 0 {
		t.Int64s++
	}
	if likely {
		t.Likely++
	}
	if sure {
		t.Sure++
	}
}

func (n *number) shape(v record.Value, clue Evidence) Shape {
	switch {
	case clue.answers(marks) == decimalPoint:
		return pointShape
	case clue.answers(marks) == decimalComma:
		return commaShape
	case isWritten(v) && n.hasBareExponent(v.Text):
		return exponentShape
	case n.spelling&(hasPoint|hasExponent) != 0:
		return fractionShape
	}
	return digitsShape
}

// hasBareExponent tells the likes of 12345e3, which programs don't write for numbers.
func (n *number) hasBareExponent(text []byte) bool {
	return n.spelling&(hasPoint|hasExponent) == hasExponent && !bytes.ContainsAny(text[1:], "+-")
}

// phoneDigits is the fewest that a telephone number has after its plus.
const phoneDigits = 7

// isText reports a cell that would lose something as a number: 02134, a phone number, an IP address.
func (n *number) isText(text []byte) bool {
	if n.spelling&hasLeadingZero != 0 || n.spelling&(hasPlus|hasPoint) == hasPlus && n.point >= phoneDigits {
		return true
	}
	if n.spelling&(hasGroups|hasPoint|hasComma) != hasGroups|hasComma || bytes.Count(text, []byte(".")) != 3 {
		return false
	}
	_, err := netip.ParseAddr(string(text))
	return err == nil
}

// isCode reports a value that a new column would have kept as text for its first digit or its plus.
func isCode(v record.Value) bool {
	if text := v.Text; v.Kind != record.Cell && v.Kind != record.String || len(text) < 2 || text[0] != '+' && (text[0] != '0' || !isDigit(text[1])) {
		return false
	}
	var buf digitBuffer
	var r Reading
	n, _, ok := r.scanAnyMark(buf[:0], v)
	return ok && n.isText(v.Text)
}

// mayBeCode reports a cell that is a number only among plainer ones: 12E3, 12-, 555 123 456, or 1,2 where
// nothing says that commas are points.
func (n *number) mayBeCode(text []byte, commas bool) bool {
	if n.spelling&hasPoint != 0 {
		return !commas && n.spelling&hasComma != 0 && len(text) == len("1,2")
	}
	return n.spelling&hasOddMinus != 0 ||
		n.hasBareExponent(text) ||
		n.point >= 9 && bytes.IndexByte(text, ' ') >= 0
}

// exactType gives the integer or decimal type for the numbers, if the limits allow one.
func (t *NumberTally) exactType(l Limits) (Type, bool) {
	switch {
	case t.Int64s == t.Count:
		return Type{Kind: Int64}, true
	case l.Precision == 0:
		return Type{Kind: Decimal}, true
	}
	return roomyDecimal(t.Whole, t.Places, l.Precision), t.Whole+t.Places <= l.Precision
}

// roomyDecimal holds so many digits with some to spare, since a decimal is costly to widen. It leaves
// the rest of the precision for that, as it can't be told which side will need it.
func roomyDecimal(whole, places, precision int) Type {
	const leastWhole, leastPlaces = 14, 4
	spare := max(precision-whole-places, 0)
	morePlaces := min(max(leastPlaces-places, 2), (spare+1)/2)
	moreWhole := min(max(leastWhole-whole, 4), spare-morePlaces)
	return Type{Kind: Decimal, Precision: whole + moreWhole + places + morePlaces, Scale: places + morePlaces}
}

func (t *NumberTally) widen(from Type, l Limits) (Type, bool) {
	whole, places := from.size()
	if from.Kind == Decimal {
		if from.Precision == 0 || t.Whole <= whole && t.Places <= places {
			return from, false
		}
	} else if !t.Beyond {
		if from.Kind == Int64 ||
			from.Kind == Int32 && t.Least >= math.MinInt32 && t.Greatest <= math.MaxInt32 ||
			t.Least >= math.MinInt16 && t.Greatest <= math.MaxInt16 {
			return from, false
		}
		return Type{Kind: Int64}, true
	}
	if l.Precision == 0 {
		return Type{Kind: Decimal}, true
	}
	// Where both sides can't be had, whole digits come first. Stored values keep all of theirs.
	moreWhole := max(whole, min(t.Whole, l.Precision-places))
	morePlaces := max(places, min(t.Places, l.Precision-moreWhole))
	if moreWhole == whole && morePlaces == places && (from.Kind == Decimal || whole > l.Precision) {
		return from, false
	}
	return roomyDecimal(moreWhole, morePlaces, l.Precision), true
}
