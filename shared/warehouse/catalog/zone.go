package catalog

// Zone is what is known of the time zone in which a Firehose stream names its files.
type Zone struct {
	// Offset was the zone's, in minutes east of UTC, at the time Since. Since is 0 until a file has shown it.
	Offset int   `json:"offset,omitempty"`
	Since  int64 `json:"since,omitempty"`
	// Newest is, until then, the latest time in a name. Both times are in seconds since 1970.
	Newest int64 `json:"newest,omitempty"`
}
