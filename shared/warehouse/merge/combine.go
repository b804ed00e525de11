package merge

import (
	"bytes"
	"slices"

	"github.com/penstock/penstock/shared/value/coltype"
)

// Where no record is late, a key's winner depends only on the batch. Its patches can then be combined as
// they are read, in a fraction of the time that the warehouse's windows take.

// CanCombine says whether Combined gives the rows that picking winners would. LateCount must be known.
func (p *Plan) CanCombine() bool {
	inOrder := !slices.ContainsFunc(p.Table.Key, func(name string) bool { return !p.Column(name).ByteEqual }) &&
		!slices.ContainsFunc(p.Table.Version, func(name string) bool { return !p.Column(name).ByteOrder })
	onlyValues := p.Table.SoftDelete == "" && p.Table.RowNumber == "" && !p.hasRescued() && p.Parent == nil
	return p.Notes && p.Groups > 0 && p.LateCount == 0 && !p.YieldsTies() && inOrder && onlyValues
}

// CombinedNames are the columns of Winners that a combined row has Values for.
func (p *Plan) CombinedNames() []string {
	names := p.CarriedNames()
	for _, column := range p.oldestVersion() {
		names = append(names, column.Name)
	}
	return names
}

// Combined reads the winners: for each key its last delete, and one record with the latest value of each column since.
func (p *Plan) Combined(refused *Refused) Cursor {
	c := &combiner{Cursor: p.Rows.Open(false, refused), carried: p.Carried}
	for _, name := range p.Table.Key {
		c.keyPlaces = append(c.keyPlaces, p.CarriedAt(name))
	}
	for i := range p.oldestVersion() {
		c.versionPlaces = append(c.versionPlaces, p.CarriedAt(p.Table.Version[i]))
	}
	c.winner.Values = make([][]byte, len(p.Carried)+len(c.versionPlaces))
	return c
}

// combiner reads rows that come by key, and then newest first.
type combiner struct {
	Cursor
	carried                  []Carried
	keyPlaces, versionPlaces []int

	// ahead has been read, but is part of no winner yet.
	ahead         *Row
	aheadKey, key []byte
	begun         bool

	winner Row
	// kept holds the winner's values, as a row is good only until the next is read.
	kept []byte
}

func (c *combiner) Next() (*Row, error) {
	if !c.begun {
		c.begun, c.kept = true, []byte{} // an empty value is no null
		if err := c.advance(); err != nil {
			return nil, err
		}
	}
	if c.ahead == nil {
		return nil, nil
	}
	c.beginWinner()
	for {
		c.takeOlder()
		if err := c.advance(); err != nil {
			return nil, err
		}
		if c.ahead == nil || c.ahead.Delete != c.winner.Delete || !bytes.Equal(c.aheadKey, c.key) {
			return &c.winner, nil
		}
	}
}

func (c *combiner) advance() (err error) {
	c.ahead, err = c.Cursor.Next()
	if c.ahead == nil {
		return err
	}
	c.aheadKey = c.aheadKey[:0]
	for _, at := range c.keyPlaces {
		c.aheadKey = coltype.AppendSortKey(c.aheadKey, c.carried[at].Type, c.ahead.Values[at])
	}
	return nil
}

func (c *combiner) beginWinner() {
	c.key, c.kept = append(c.key[:0], c.aheadKey...), c.kept[:0]
	c.winner.Seq, c.winner.Delete, c.winner.Has = c.ahead.Seq, c.ahead.Delete, append(c.winner.Has[:0], c.ahead.Has...)
	for at, value := range c.ahead.Values {
		c.winner.Values[at] = c.keep(value)
	}
}

// takeOlder gives the winner the columns that it lacks, and the version of its oldest record.
func (c *combiner) takeOlder() {
	for at, column := range c.carried {
		if column.Group != Everywhere && c.winner.Has[column.Group] == '0' {
			c.winner.Values[at] = c.keep(c.ahead.Values[at])
		}
	}
	for group, has := range c.ahead.Has {
		c.winner.Has[group] = max(c.winner.Has[group], has)
	}
	for i, at := range c.versionPlaces {
		c.winner.Values[len(c.carried)+i] = c.keep(c.ahead.Values[at])
	}
}

func (c *combiner) keep(value []byte) []byte {
	if value == nil {
		return nil
	}
	c.kept = append(c.kept, value...)
	return c.kept[len(c.kept)-len(value):]
}
