package journal

import (
	"time"

	"github.com/penstock/penstock/shared/value/record"
)

// Reject is a record, or a whole file, that was set aside.
type Reject struct {
	Batch string `json:"batch"`
	File  string `json:"file"`
	// WholeFile is set where none of the file was loaded.
	WholeFile bool   `json:"whole_file,omitempty"`
	Line      int64  `json:"line,omitempty"`
	Column    string `json:"column,omitempty"`
	Reason    string `json:"reason,omitempty"`
	// MissingParent says that a foreign key named a row that wasn't there, and may yet come.
	MissingParent bool `json:"missing_parent,omitempty"`
	// Unconfirmed says that the file is of a set which `penstock confirm` would apply.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Value and Text are left out for a table that hashes or drops anything.
	Value string `json:"value,omitempty"`
	Text  string `json:"text,omitempty"`

	Origin Origin `json:"origin"`
}

// Common is the part of a reject that it shares with the others of its file.
func (r Reject) Common() Reject {
	r.Line, r.Column, r.Reason, r.MissingParent, r.Value, r.Text = 0, "", "", false, "", ""
	o := &r.Origin
	o.Ordinal, o.Start, o.Part, o.Bytes, o.Fields, o.DecimalComma, o.Folders = 0, 0, 0, nil, nil, false, ""
	return r
}

// Origin is what a retry needs, to find the record again and to keep its place in the order.
type Origin struct {
	Digest   string            `json:"digest,omitempty"` // of the file's first Size bytes
	Size     int64             `json:"size,omitempty"`
	Arrival  time.Time         `json:"arrival,omitzero"`
	Rank     time.Time         `json:"rank,omitzero"` // the time that orders it: as a rule, its arrival
	Revision int               `json:"revision,omitempty"`
	Ordinal  int64             `json:"ordinal,omitempty"` // among the file's records, from 1
	Start    int64             `json:"start,omitempty"`
	Part     int               `json:"part,omitempty"` // AllParts where the record couldn't be parsed
	Captures map[string]string `json:"captures,omitempty"`
	// Folders are those within an archive.
	Folders string `json:"folders,omitempty"`
	// Bytes is the text exactly, where it is not UTF-8.
	Bytes []byte `json:"bytes,omitempty"`
	// Fields is the record as its format gave it, for when the file is gone or has changed.
	Fields       []record.Field `json:"fields,omitempty"`
	DecimalComma bool           `json:"decimal_comma,omitempty"`
	// Unlisted is set where the reject of a whole file stands in for a lost list of its records.
	Unlisted Unlisted `json:"unlisted,omitempty"`
	// Slice takes the place of Digest if the file was loaded in slices.
	Slice *Slice `json:"slice,omitempty"`
}

// Slice is the part of a file that one batch read.
type Slice struct {
	Stamp string `json:"stamp"`
	// It begins at From, after so many Records. End is the Start of the first record that it lacks.
	From    record.Place `json:"from"`
	Records int64        `json:"records"`
	End     int64        `json:"end"`
}

// Unlisted says how to load rejects of which only the file is known.
type Unlisted string

// The ways.
const (
	ApplyAgain Unlisted = "again"   // an upsert can take the whole file once more
	ByHand     Unlisted = "by hand" // any other mode would double the records that did load
)

// AllParts stands for whatever an envelope may draw from a record.
const AllParts = -1

// Resolution closes a batch's rejects of one file: that of the whole file, or else those of its
// records from an offset on.
type Resolution struct {
	Batch     string `json:"batch"`
	File      string `json:"file"`
	WholeFile bool   `json:"whole_file,omitempty"`
	From      int64  `json:"from,omitempty"`
}
