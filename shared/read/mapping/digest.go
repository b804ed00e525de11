package mapping

import (
	"crypto/hmac"
	"crypto/sha256"

	"github.com/penstock/penstock/shared/value/coltype"
)

// Hasher gives the digest that a column stores, in hex, for a text. It is nil unless the column has `hash`, and serves one goroutine.
func (m *Mapping) Hasher(column string) func(text string) [sha256.Size]byte {
	for _, c := range m.columns {
		if c.hashKey != nil && coltype.Fold(c.name) == coltype.Fold(column) {
			mac, scratch := hmac.New(sha256.New, c.hashKey), []byte{}
			return func(text string) [sha256.Size]byte {
				mac.Reset()
				scratch = append(scratch[:0], text...)
				mac.Write(scratch)
				scratch = mac.Sum(scratch[:0])
				return [sha256.Size]byte(scratch)
			}
		}
	}
	return nil
}
