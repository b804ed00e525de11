package catalog

// Floors is what a batch must know of a change stream's floors without asking the ledger, which has them all.
type Floors struct {
	// Highest is a value of the order column.
	Highest string `json:"highest"`
	Count   int    `json:"count"`
	// Since is a batch's number. The floors of earlier batches no longer hold.
	Since int64 `json:"since"`
	// Folder is the DMS folder whose reloads set them. It is empty for truncates.
	Folder string `json:"folder,omitempty"`
}

// FullLoad is the latest full load in one of DMS's folders. Its times are in microseconds since 1970.
type FullLoad struct {
	// Began is when its earliest part was written. Older parts are left from an earlier load.
	Began int64 `json:"began"`
	// Rank is the time at which a reload's rows rank. It is 0 for a first load, which comes before all changes.
	Rank int64 `json:"rank,omitempty"`
	// Transferred is the time that its first row gives, or Unstamped. It is 0 until a copied change file calls for it.
	Transferred int64 `json:"transferred,omitempty"`
	// Mended are the times at which damaged parts were written again. They began no load.
	Mended []int64 `json:"mended,omitempty"`
	// Open says that the keys which a reload lacks have yet to be deleted.
	Open bool `json:"open,omitempty"`
}

// Unstamped is the Transferred of a full load whose rows give no time.
const Unstamped = -1

// Reloading is how far the open reloads have come.
type Reloading struct {
	// Due says that something has been loaded which may let them close.
	Due bool `json:"due,omitempty"`
	// Obstacle names what kept them open at the last look.
	Obstacle string `json:"obstacle,omitempty"`
	// Question is the batch that asked a person to confirm, with a reject that names QuestionFile.
	Question     string `json:"question,omitempty"`
	QuestionFile string `json:"question_file,omitempty"`
	Confirmed    bool   `json:"confirmed,omitempty"`
}
