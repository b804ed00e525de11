package catalog

import "github.com/penstock/penstock/shared/value/record"

// Order is what the values of a table's OrderColumn are spelt against.
type Order struct {
	// Begun says that the table has been searched for values in the long spelling, and Long is the
	// highest that was found.
	Begun bool   `json:"begun,omitempty"`
	Long  string `json:"long,omitempty"`
	// Reference is a file's name. Other names are spelt by how they differ from it.
	Reference string `json:"reference,omitempty"`
	// Timelines holds one for each source database, by its name.
	Timelines map[string]Timeline `json:"timelines,omitempty"`
}

// Timeline is what has been seen of one database's log. Its era rises each time that the log's
// positions start again.
type Timeline struct {
	FirstEra int       `json:"first_era,omitempty"`
	Restarts []Restart `json:"restarts,omitempty"`
	// Foot and Head are the lowest and highest changes of the latest era.
	Foot Mark `json:"foot"`
	Head Mark `json:"head"`
	// Snapshots and Openings are PostgreSQL's latest snapshots, and the transactions that followed them.
	Snapshots []Snapshot `json:"snapshots,omitempty"`
	Openings  []Mark     `json:"openings,omitempty"`
}

// Mark is a place in a log. At and Captured, in milliseconds since 1970, are when the change was made
// and when its producer read it.
type Mark struct {
	Place    record.Offset `json:"place"`
	At       int64         `json:"at"`
	Captured int64         `json:"captured,omitempty"`
	Snapshot bool          `json:"snapshot,omitempty"`
}

// Restart lies between the Last change known of one era, and the Next era's first known time.
type Restart struct {
	Last Mark  `json:"last"`
	Next int64 `json:"next"`
}

// Snapshot ranks at a place of its own, which may be lower than where it was taken.
type Snapshot struct {
	Mark
	Rank record.Offset `json:"rank"`
}

// Stream is what is remembered of a change stream's files.
type Stream struct {
	// Arriving are the columns of the newest whole row, and Newest is that row's order.
	Arriving []string `json:"arriving,omitempty"`
	Newest   string   `json:"newest,omitempty"`
	// Stopped are the columns that arrived once, and no longer do.
	Stopped []string `json:"stopped,omitempty"`
	// Moved is the highest position at which a row got a new key, and lacked values that the old key's row had.
	Moved string `json:"moved,omitempty"`
	// Undated are the URLs of the manifests that DynamoDB's exports lacked when their items were loaded.
	Undated []string `json:"undated,omitempty"`
	// Witness is the DMS file that was written last. When it is gone, so are the table's other files.
	Witness Witness `json:"witness,omitzero"`
}

// Witness is a loaded file. Written and Expires are in milliseconds since 1970.
type Witness struct {
	URL     string `json:"url"`
	Written int64  `json:"written"`
	// Expires is when a lifecycle rule may delete it, or 0.
	Expires int64 `json:"expires,omitempty"`
}
