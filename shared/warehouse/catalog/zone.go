package catalog

// Zone is what is known of the time zone in which a Firehose stream names its files. Times are in seconds since 1970.
type Zone struct {
	// Offset was the zone's, in minutes east of UTC, at the time Since. Since is 0 until the files have shown it.
	Offset int   `json:"offset,omitempty"`
	Since  int64 `json:"since,omitempty"`
	// Newest is the latest time in a name.
	Newest int64 `json:"newest,omitempty"`
	// Quickest is, until the zone is known, the file that was written soonest after the time in its name.
	Quickest FileTimes `json:"quickest,omitzero"`
	// Misdated is the newest file that was loaded before the zone was learnt, or last corrected.
	Misdated Misdated `json:"misdated,omitzero"`
}

// FileTimes are the time in a file's name, read as UTC, and its modification time.
type FileTimes struct {
	Named   int64 `json:"named"`
	Written int64 `json:"written"`
}

// Misdated is a file's time in its stream's zone, and the arrival that it was given.
type Misdated struct {
	Actual int64 `json:"actual"`
	Given  int64 `json:"given"`
}
