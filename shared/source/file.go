// Package source lists and opens the files that producers drop, in folders or in S3.
package source

import (
	"errors"
	"time"
)

// File is one source file as it was seen at some moment.
type File struct {
	// URL is s3://bucket/key, with the key as it is, not escaped, or an absolute path.
	URL  string `json:"url"`
	Size int64  `json:"size"`
	// Stamp changes whenever the bytes may have: an ETag, or a local file's times. It is empty
	// where an event didn't say.
	Stamp    string    `json:"stamp,omitempty"`
	Modified time.Time `json:"modified,omitzero"`
	// Version is an object's id in a versioned bucket. Only an event, or a listing of versions, tells.
	Version string `json:"version,omitempty"`
	// Seen is when the file was looked at. It is set only if Modified lay in the future then, and stands in for it.
	Seen time.Time `json:"seen,omitzero"`
	// Born is when a local file was created. A listing doesn't tell, nor does every file system.
	Born time.Time `json:"-"`
	// Expires is when a lifecycle rule may delete an object. Only opening it tells.
	Expires time.Time `json:"-"`
}

// ErrGone means that a file is not there any more.
var ErrGone = errors.New("the file is gone")

// ErrArchived means that an object is in cold storage, and can't be read until it is restored.
var ErrArchived = errors.New("the object is archived")

// ErrUnreadable means that one file or folder can't be read for now, while others may be.
var ErrUnreadable = errors.New("can't be read")

// OutOfReach says that no retry of a read would help, though nothing is known to be wrong with the bytes.
func OutOfReach(err error) bool { return errors.Is(err, ErrGone) || errors.Is(err, ErrArchived) }
