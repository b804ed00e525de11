package catalog

// Fed says which columns a table's files feed. A record that has them all is whole, and any other is a patch.
type Fed struct {
	// Version names the first version column. It is empty until a batch has ranked records.
	Version string `json:"version"`
	// Columns are in the order that they were first fed. A dropped one keeps its place, with an empty name.
	Columns   []string   `json:"columns,omitempty"`
	Additions []Addition `json:"additions,omitempty"`
	// Objects holds, by path, the flattened objects that have been null.
	Objects map[string]NulledObject `json:"objects,omitempty"`
	// Noted says that something has been written to the table of patches.
	Noted bool `json:"noted,omitempty"`
}

// NulledObject has a Place in Fed.Columns, with an empty name. Later are those of its members' columns that come after it.
type NulledObject struct {
	Place int   `json:"place"`
	Later []int `json:"later,omitempty"`
	// Scalar is set if the field had values in a column of its own before it was first an object.
	Scalar *Scalar `json:"scalar,omitempty"`
}

// Scalar has the Place of that column. Until is the place of the first column that was fed along with the first member's.
type Scalar struct {
	Place int `json:"place"`
	Until int `json:"until"`
}

// Addition is some columns that were first fed when the table had rows, which are not whole for them.
type Addition struct {
	// From and To bound their places in Fed.Columns, as in a slice.
	From int `json:"from"`
	To   int `json:"to"`
	// Highest is the text of the highest version at that time. A row above it was written later.
	Highest string `json:"highest"`
}

// Own lists the tables in Penstock's schema that hold something for each of some keys.
func (t *Table) Own() []*Relation { return []*Relation{&t.Deleted, &t.Patches} }
