package catalog

import "github.com/penstock/penstock/shared/value/record"

// Memory is what earlier batches have learnt of a table's files, so that later files are read alike.
// It is stored with the ledger, in the batch's commit, and forgotten when the table starts afresh.
// It is shared: a batch that adds to it works on a copy.
type Memory struct {
	// Dialect is how its delimited files are written.
	Dialect record.Dialect `json:"dialect,omitzero"`
	// Wrappers name the lists that its JSON files have held their records in.
	Wrappers []string `json:"wrappers,omitempty"`
	// Fields gives the columns that each field owns: one for each time that a record has had it.
	Fields    map[string][]string `json:"fields,omitempty"`
	Spellings Spellings           `json:"spellings,omitempty"`
	Flat      Flat                `json:"flat,omitzero"`
	// Rescued are the columns that have had a value rescued.
	Rescued []string `json:"rescued,omitempty"`
	Review  Review   `json:"review,omitzero"`
	Fed     Fed      `json:"fed,omitzero"`
	Order   Order    `json:"order,omitzero"`
	Stream  Stream   `json:"stream,omitzero"`
	Floors  Floors   `json:"floors,omitzero"`
	// Zones holds one for each version of each Firehose stream.
	Zones map[string]Zone `json:"zones,omitempty"`
	// FullLoads holds one for each DMS folder.
	FullLoads map[string]FullLoad `json:"full_loads,omitempty"`
	Reloading Reloading           `json:"reloading,omitzero"`
	// Routed names the tables that a routed feed has made, and Children gives the table of each child.
	Routed   []string          `json:"routed,omitempty"`
	Children map[string]string `json:"children,omitempty"`
	// SourceTable is the one whose changes a routed table has.
	SourceTable string `json:"source_table,omitempty"`
	// SourceShape is one of the source tables whose changes a table without a route has.
	SourceShape SourceShape `json:"source_shape,omitzero"`
	// Filled names the columns that a snapshot's files fill.
	Filled []string `json:"filled,omitempty"`
	// Displaced has the floors' URLs of the scopes that lost a key to a newer set. They become Due when rows are removed.
	Displaced []string `json:"displaced,omitempty"`
	Due       []string `json:"due,omitempty"`
	// Settings let a rebuild tell what the files gave earlier from what others wrote.
	Settings Settings `json:"settings,omitempty"`
	// Bookmarks say how to go on with the files that are loaded in part.
	Bookmarks []record.Bookmark `json:"bookmarks,omitempty"`
	// Replaced is the number of the batch that last replaced all rows.
	Replaced int64 `json:"replaced,omitempty"`
}

// SourceShape is what a source table's changes have shown of it.
type SourceShape struct {
	Name   string   `json:"name"`
	Fields []string `json:"fields"`
	// Words are those of its name, and of its fellow partitions' and shards'.
	Words []string `json:"words,omitempty"`
	// Whole says that a whole row was among them. A delete may have only its key.
	Whole bool `json:"whole,omitempty"`
}
