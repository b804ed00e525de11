package warehouse

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// PlacesPrefix begins the URLs of the entries that list where a batch's rejects are.
const PlacesPrefix = "places:"

// PlacesInPage is how many parts of a list are held at once. Their numbers differ in the last three digits.
const PlacesInPage = 1000

// PlacesEntry is a numbered part of the list with a digest.
func PlacesEntry(digest string, number int64, part []byte) Entry {
	url := fmt.Sprintf("%s%.16s%08d:%s", PlacesPrefix, digest, number, base64.StdEncoding.EncodeToString(part))
	return Entry{URL: url, Status: Loaded, Digest: digest}
}

// RecordAhead sends some of the batch's entries at once, where they are too many to hold for Record.
func (t *Transaction) RecordAhead(ctx context.Context, batch string, entries []Entry) error {
	return t.session.Do(ctx, t.warehouse.insertEntries(t.View.Feed, t.Number(), batch, entries)...)
}

// ReadPlaces writes the parts of a batch's list in order. If one is damaged or gone, so is what it writes.
func (w *Warehouse) ReadPlaces(ctx context.Context, view *View, batchNumber int64, to io.Writer) error {
	for page := 0; ; page++ {
		pattern := fmt.Sprintf("%s%s%05d%%", PlacesPrefix, strings.Repeat("_", 16), page)
		entries, err := w.entriesWhere(ctx, view, []string{fmt.Sprintf(`"number" = %d AND url LIKE '%s'`, batchNumber, pattern)})
		if err != nil {
			return err
		}
		for _, url := range slices.Sorted(maps.Keys(entries)) {
			part, _ := base64.StdEncoding.DecodeString(url[strings.LastIndexByte(url, ':')+1:])
			if _, err := to.Write(part); err != nil {
				return err
			}
		}
		if len(entries) < PlacesInPage {
			return nil
		}
	}
}
