// Package state names what Penstock keeps in the state store. docs/internals/architecture.md has the formats.
package state

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/penstock/penstock/shared/state/store"
)

// The prefixes and keys. Users' stores and policies hold them, so none may be renamed.
const (
	Pending     = "pending/"      // a folder of manifests for each table
	Damaged     = "damaged/"      // manifests that couldn't be read
	Drains      = "drains/"       // each table's lease, pause and current attempt
	Slots       = "slots/"        // the leases that `max_loads` counts
	Staged      = "staged/"       // rows for Redshift, and all that the role for COPY may read
	Committing  = "committing/"   // batches that may or may not have committed
	Batches     = "batches/"      // batches that have ended
	Summaries   = "summaries/"    // each table's recent batches
	Rejects     = "rejects/"      // each batch's rejects, open or closed
	OpenRejects = "open-rejects/" // which of those are open
	Dismissed   = "dismissed/"    // where dismissed rejects are in their files
	Sightings   = "sightings/"    // when files with a future modification time were first seen
	Runs        = "runs/"         // that a `penstock run` is alive
	Waits       = "waits/"        // what each table's load waits for in the warehouse
	Logins      = "logins/"       // each Redshift user's failed password logins
	Shadows     = "shadows/"      // the batches and rejects of each shadow
	Erased      = "erased/"       // salted hashes of the people who were erased from each feed
	Check       = "check/"        // what `penstock check` writes to test the store
	Upkeep      = "upkeep/"       // how far each ledger's step logs have been archived

	Sweep       = "sweep/"
	SweepBegan  = Sweep + "began.json"  // when the pipeline first ran
	SweepPlace  = Sweep + "place.json"  // how far an unfinished sweep has come
	SweepLoaded = Sweep + "loaded.json" // the files that the last sweep found loaded

	Owners     = "warehouses.json" // which warehouse has the root, and which has each folder below
	Warehouses = "warehouses/"     // a whole state for each of the other warehouses

	Settings       = "settings/"
	ConfigSettings = Settings + "config.json" // the flags last given with a config
	TableSettings  = Settings + "tables/"     // the flags of each table that no config has
)

// Key is that of the JSON object with this name, which may be any text.
func Key(prefix, name string) string { return prefix + store.Segment(name) + ".json" }

// NameOf is the inverse of Key. It is empty for a key whose escapes can't be read.
func NameOf(prefix, key string) string {
	name, _ := url.PathUnescape(strings.TrimSuffix(strings.TrimPrefix(key, prefix), ".json"))
	return name
}

// Folder is a table's part of a prefix.
func Folder(prefix, table string) string { return prefix + store.Segment(table) + "/" }

var warehouseFolder = regexp.MustCompile(`[/\\]warehouses[/\\][^/\\]+-[0-9a-f]{8,}/?$`)

// Root is the whole store, given the URL of one warehouse's state.
func Root(url string) string { return warehouseFolder.ReplaceAllString(url, "") }
