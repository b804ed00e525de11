package order

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/source"
)

// What breaks a tie of times begins with one of these, unless it is a difference, which begins lower.
const (
	byDatedName      = 'y'
	bySequenceNumber = 'z'
)

// name is a file's name in few bytes, none of which is the start of another file's.
type name struct {
	// date is the time in the name, if any, which orders records that have times of their own.
	date []byte
	code []byte
}

var firehoseID = regexp.MustCompile(`-([0-9a-f]{5})[0-9a-f]{3}(?:-[0-9a-f]{4}){3}-[0-9a-f]{9}([0-9a-f]{3})[^/]*$`)

// newName keeps little of a name that Firehose or DMS dated, as the rest of it says nothing about order.
func newName(url, reference string) name {
	date := source.File{URL: url}.Arrival()
	if date.IsZero() {
		return name{code: difference(terminated(url), terminated(reference))}
	}
	n := name{date: appendNumber(nil, uint64(max(date.Unix(), 0)))}
	hashDigits := 8
	if id := firehoseID.FindStringSubmatch(url); id != nil {
		n.code, hashDigits = []byte(id[1]+id[2]), 3
	}
	hash := fnv.New64a()
	hash.Write([]byte(url))
	spelt := appendPadded(nil, hash.Sum64(), 36, hashDigits)
	n.code = append(n.code, spelt[len(spelt)-hashDigits:]...)
	return n
}

func (n *name) append(out []byte, withDate bool) []byte {
	if n.date != nil {
		out = append(out, byDatedName)
	}
	if withDate {
		out = append(out, n.date...)
	}
	return append(out, n.code...)
}

// Codes gives what may follow the time in the orders of a file's records, and follows it in no other's.
func Codes(url, reference string) []string {
	n := newName(url, reference)
	return slices.Compact([]string{string(n.append(nil, false)), string(n.append(nil, true))})
}

// Reference picks, for a table that has none, the name against which the others are to be spelt.
func Reference(urls []string) string {
	for _, url := range urls {
		if (source.File{URL: url}).Arrival().IsZero() {
			return storable(url, maxName)
		}
	}
	return ""
}

// Name is a file's URL as it is spelt in orders. For a database that takes only some letters it is
// ASCII, in such a way that names still sort as they did.
func Name(url string, ascii bool) string {
	if !ascii {
		return url
	}
	var name []byte
	for _, letter := range url {
		if letter < '~' {
			name = append(name, byte(letter))
		} else {
			name = fmt.Appendf(name, "~%06x", letter)
		}
	}
	return string(name)
}

// maxName is longer than any S3 URL, and short enough that its difference fits the column.
const maxName = 1100

// storable makes any name text, and keeps the end of one that is too long.
func storable(url string, limit int) string {
	name := strings.ReplaceAll(strings.ToValidUTF8(url, "\uFFFD"), "\x00", "\uFFFD")
	return strings.ToValidUTF8(name[max(len(name)-limit, 0):], "")
}

// terminated ends a name with a tab, which sorts below whatever a longer name has there.
func terminated(url string) []rune { return []rune(storable(url, maxName) + "\t") }

// difference spells a name so that names keep their order. Where it has agreed with the reference for
// a few characters, two digits say how much further it agrees, and whether it then goes above or below.
func difference(name, reference []rune) (code []byte) {
	const (
		runAfter   = 3
		longestRun = 600 // twice this fits two digits
	)
	agrees := func(i int) bool { return i < len(name) && i < len(reference) && name[i] == reference[i] }
	for i, agreed := 0, runAfter; i < len(name); {
		if agreed < runAfter {
			code = append(code, string(name[i])...)
			switch {
			case !agrees(i):
				agreed = 0
			case name[i] == '.': // the extension is likely the same
				agreed = runAfter
			default:
				agreed++
			}
			i++
			continue
		}
		run := 0
		for ; run < longestRun && agrees(i); run++ {
			i++
		}
		// Of two names that go below, the one that agrees for longer is the higher. Above, it is the lower.
		if run < longestRun && i < len(name) && (i >= len(reference) || name[i] > reference[i]) {
			run = 2*longestRun - run
		} else if i == len(name) {
			run = longestRun
		}
		code, agreed = appendPadded(code, uint64(run), 36, 2), 0
	}
	return code
}
