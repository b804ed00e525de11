package load

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/state/erasure"
)

// shortDigest is as much of a digest as tells it from all others.
type shortDigest [16]byte

func (a shortDigest) compare(b shortDigest) int { return bytes.Compare(a[:], b[:]) }

// hashedSpellings gives what a column with `hash` may hold for a value. A hash hides capitals, so the value is hashed
// in its other spellings too, and those are looked for in the table.
func (p *purge) hashedSpellings(ctx context.Context, f family, column, value string, digest func(string) [sha256.Size]byte) (s spellings, _ error) {
	stored := func(text string) string {
		sum := digest(text)
		return hex.EncodeToString(sum[:])
	}
	// The value itself outlasts a change of the key, and may be a hash that was copied from the table.
	s.same = []string{stored(value), stored(erasure.Text.Spell(value)), value}
	if _, err := hex.DecodeString(value); err == nil && len(value) == 2*sha256.Size {
		return s, nil
	}
	others, all := erasure.Capitalisations(strings.TrimSpace(value))
	p.report.CaseHidden = p.report.CaseHidden || !all && erasure.IgnoresCase(value)
	if p.digests[column] == nil { // routed tables share them
		for text := range others {
			sum := digest(text)
			p.digests[column] = append(p.digests[column], shortDigest(sum[:]))
		}
		slices.SortFunc(p.digests[column], shortDigest.compare)
	}
	found := map[string]bool{}
	for _, search := range f.ownSearches(nil) {
		err := p.loader.Warehouse.EachValue(ctx, search, column, func(text []byte) {
			var sum [sha256.Size]byte
			if decoded, _ := hex.AppendDecode(sum[:0], text); len(decoded) == sha256.Size {
				if _, has := slices.BinarySearchFunc(p.digests[column], shortDigest(decoded), shortDigest.compare); has {
					found[string(text)] = true
				}
			}
		})
		if err != nil {
			return s, err
		}
	}
	s.otherCase = slices.Collect(maps.Keys(found))
	if erasure.IgnoresCase(value) {
		s.same, s.otherCase = append(s.same, s.otherCase...), nil
	}
	return s, nil
}
