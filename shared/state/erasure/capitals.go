package erasure

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxLetters is the length up to which a text is spelt in every way, which takes about a second to hash.
	maxLetters = 20
	// maxWords bounds the words that are each tried in three ways.
	maxWords = 10
)

// Capitalisations spells a text with other capitals: in all ways, or else in the likeliest. Those have each
// word in lower case, in capitals or with a first capital, or have as few capitals as there is time to try.
func Capitalisations(text string) (spellings iter.Seq[string], all bool) {
	runes := []rune(strings.ToLower(text))
	var letters []int
	var words [][]int
	for i, r := range runes {
		if unicode.ToUpper(r) == r {
			continue
		}
		if !slices.Contains(letters, i-1) {
			words = append(words, nil)
		}
		letters, words[len(words)-1] = append(letters, i), append(words[len(words)-1], i)
	}
	return func(yield func(string) bool) {
		s := speller{runes: slices.Clone(runes), yield: yield}
		_ = yield(text) && yield(strings.ToUpper(text)) && s.byWords(words[:min(len(words), maxWords)]) && s.byLetters(letters, mostCapitals(len(letters)))
	}, len(letters) <= maxLetters
}

// mostCapitals is how many of some letters can be capitals, in no more ways than a text of maxLetters has.
func mostCapitals(letters int) (most int) {
	for ways, sum := 1, 1; most < letters; most++ {
		ways = ways * (letters - most) / (most + 1)
		sum += ways
		if sum > 1<<maxLetters {
			break
		}
	}
	return most
}

// speller changes its text in place. Its methods return false once yield has.
type speller struct {
	runes []rune
	yield func(string) bool
}

func (s speller) byWords(words [][]int) bool {
	if len(words) == 0 {
		return s.yield(string(s.runes))
	}
	word, rest := words[0], func() bool { return s.byWords(words[1:]) }
	return rest() && s.withCapitals(word[:1], rest) && s.withCapitals(word, rest)
}

func (s speller) byLetters(letters []int, most int) bool {
	if len(letters) == 0 || most == 0 {
		return s.yield(string(s.runes))
	}
	return s.byLetters(letters[1:], most) && s.withCapitals(letters[:1], func() bool { return s.byLetters(letters[1:], most-1) })
}

func (s speller) withCapitals(letters []int, do func() bool) bool {
	for _, i := range letters {
		s.runes[i] = unicode.ToUpper(s.runes[i])
	}
	more := do()
	for _, i := range letters {
		s.runes[i] = unicode.ToLower(s.runes[i])
	}
	return more
}
