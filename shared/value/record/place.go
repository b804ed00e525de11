package record

// Place is where a reading stopped: before the record with this Start and Line. The rest is what the
// readers knew there, and lets a later reading go straight to it. Tables remember it as JSON.
type Place struct {
	Start int64 `json:"start"`
	Line  int64 `json:"line"`
	// Members are the archives' entries that the record lies in, from the outermost.
	Members []Member `json:"members,omitempty"`
	// Text counts the records before it, in a format that has text.
	Text TextCounts `json:"text,omitzero"`
	// CSV and JSON are set by those readers. Without its own, a reader goes through the earlier records.
	CSV  *CSVPlace  `json:"csv,omitempty"`
	JSON *JSONPlace `json:"json,omitempty"`
}

// Member is an archive's entry, by its number from 0, and what is added to its records' Start and Line.
type Member struct {
	Index int   `json:"index"`
	Start int64 `json:"start"`
	Line  int64 `json:"line"`
}

// TextCounts are of records: all, those with valid characters beyond ASCII, and those that aren't valid text.
type TextCounts struct {
	Records  int64 `json:"records"`
	Accented int64 `json:"accented,omitempty"`
	Garbled  int64 `json:"garbled,omitempty"`
	// FirstGarbled is a line.
	FirstGarbled int64 `json:"first_garbled,omitempty"`
}

// CSVPlace has what the earlier rows showed of their dialect, and what was assumed in reading them.
type CSVPlace struct {
	Shown   Dialect `json:"shown,omitzero"`
	Assumed Dialect `json:"assumed,omitzero"`
}

// JSONPlace says how a record lies among brackets and lines.
type JSONPlace struct {
	Arrays     bool `json:"arrays,omitempty"`
	InArray    bool `json:"in_array,omitempty"`
	SawBroken  bool `json:"saw_broken,omitempty"`
	SawCommas  bool `json:"saw_commas,omitempty"`
	Pretty     bool `json:"pretty,omitempty"`
	SharesLine bool `json:"shares_line,omitempty"`
	Indent     int  `json:"indent,omitempty"`
	// Wrappers has what is left of the path to the records, within each object that is open around them.
	Wrappers []string `json:"wrappers,omitempty"`
	Listed   bool     `json:"listed,omitempty"`
}

// Bookmark is how far a version of a file has been read.
type Bookmark struct {
	Place Place `json:"place"`
	// Records counts those before Place.
	Records int64 `json:"records"`
	// Digest is the SHA-256 of the file's first Size bytes, and Hash its state after their last whole block.
	Digest string `json:"digest,omitempty"`
	Size   int64  `json:"size,omitempty"`
	Hash   []byte `json:"hash,omitempty"`
}
