package warehouse

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// What an entry can be found by, besides its URL. Both come from what every ledger has always held.
// The end of a Firehose name is random, and a URL that is stored in quotes ends with one.
const (
	inodeOfEntry  = "split_part(stamp, '-', 4)"
	endingOfEntry = `right(rtrim(url, '"'), 36)`
	endingLength  = 36
	// Hardly any entry has both, so each index holds only those that have dashes enough.
	mayHaveInode  = "stamp LIKE '%-%-%-%'"
	mayHaveEnding = "url LIKE '%-%-%-%-%-%-%-%-%-%-%'"
)

// Likeness is what some files may be known by in the ledger.
type Likeness struct {
	// Inodes are those of local files. Zero is none.
	Inodes []uint64
	// Endings are URLs whose names may be there under another prefix, and URLs are asked for exactly.
	Endings, URLs []string
}

// Covers says whether a likeness asks for all that another does.
func (l Likeness) Covers(other Likeness) bool {
	return hasAll(append(slices.Clip(l.Inodes), 0), other.Inodes) && hasAll(l.Endings, other.Endings) && hasAll(l.URLs, other.URLs)
}

func hasAll[T comparable](all, some []T) bool {
	has := map[T]bool{}
	for _, value := range all {
		has[value] = true
	}
	return !slices.ContainsFunc(some, func(value T) bool { return !has[value] })
}

// Lookalikes reads the entries that may be about the same files. Only the caller can tell which are.
func (w *Warehouse) Lookalikes(ctx context.Context, view *View, like Likeness) (Entries, error) {
	if err := w.learnLetters(ctx, slices.Concat(like.Endings, like.URLs)...); err != nil {
		return nil, err
	}
	var inodes, endings, urls []string
	for _, inode := range like.Inodes {
		if inode != 0 {
			inodes = append(inodes, strconv.FormatUint(inode, 16))
		}
	}
	for _, url := range like.Endings {
		letters := []rune(strings.TrimRight(w.storedURL(url), `"`))
		endings = append(endings, string(letters[max(len(letters)-endingLength, 0):]))
	}
	for _, url := range like.URLs {
		urls = append(urls, w.spellings(url)...)
	}
	conditions := slices.Concat(w.isAmong(mayHaveInode+" AND "+inodeOfEntry, inodes), w.isAmong(mayHaveEnding+" AND "+endingOfEntry, endings),
		w.isAmong("url", urls))
	if either := strings.Join(conditions, " OR "); either != "" && len(either) <= statementBytes {
		conditions = []string{either}
	}
	return w.entriesWhere(ctx, view, conditions)
}

// isAmong gives as few conditions as fit a statement each.
func (w *Warehouse) isAmong(expression string, values []string) (conditions []string) {
	literals := slices.Compact(slices.Sorted(slices.Values(values)))
	for i, value := range literals {
		literals[i] = w.Driver.Literal(value)
	}
	for _, list := range split(literals, func(literal string) string { return literal }) {
		conditions = append(conditions, fmt.Sprintf("%s IN (%s)", expression, strings.Join(list, ", ")))
	}
	return conditions
}

// indexLedger keeps Lookalikes quick. It is run once for each ledger, so an older one gains its indexes too.
func (w *Warehouse) indexLedger(view *View) []string {
	if view.State.Indexed {
		return nil
	}
	return w.Driver.IndexExpressions(catalog.Qualified(view.Feed.Ledger),
		"(("+inodeOfEntry+")) WHERE "+mayHaveInode, "(("+endingOfEntry+")) WHERE "+mayHaveEnding)
}
