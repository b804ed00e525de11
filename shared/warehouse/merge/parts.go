package merge

import "errors"

// ErrNotUploaded marks a failure of the store that holds parts, which is no table's fault.
var ErrNotUploaded = errors.New("the rows couldn't be uploaded")

// ErrElsewhere is what comes of reading Parts.
var ErrElsewhere = errors.New("the merge would have to read the rows, which only the workers had")

// Parts are Rows that workers have packed for the warehouse already. Each row has its Seq, and a key
// may be in any number of them.
type Parts struct {
	// Keys are those of the parts in the state store.
	Keys []string
	// Count is that of their rows, and Superseded of those that were left out as pointless.
	Count, Superseded int64
	Bytes             int64
}

// Add takes in another worker's parts.
func (p *Parts) Add(other Parts) {
	p.Keys = append(p.Keys, other.Keys...)
	p.Count, p.Superseded, p.Bytes = p.Count+other.Count, p.Superseded+other.Superseded, p.Bytes+other.Bytes
}

func (p *Parts) Open(bool, *Refused) Cursor { return elsewhere{} }
func (p *Parts) OnePerKey() bool            { return false }
func (p *Parts) Size() int64                { return p.Bytes }

type elsewhere struct{}

func (elsewhere) Next() (*Row, error) { return nil, ErrElsewhere }
func (elsewhere) Settled() bool       { return false }
func (elsewhere) Superseded() int64   { return 0 }
