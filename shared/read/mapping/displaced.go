package mapping

import (
	"bytes"
	"strings"

	"github.com/penstock/penstock/shared/value/record"
)

// displaced finds the record's own field that has the name of column i, if the column took its value from
// elsewhere. It is handed on under that name again, and so gets a second column, as a repeated heading does.
func (p *mapper) displaced(r *record.Record, i int, taken *hit) *hit {
	c := &p.mapping.columns[i]
	own := &p.finder.hits[c.nameNode]
	if !c.keepsOwn || !own.found || own.field < 0 || own.field == taken.field || !p.consumed[own.field] || own.visible == hidden {
		return nil
	}
	isFolder := own.field >= len(r.Fields)-len(p.filler.lacked)
	repeatsFileName := c.source == 0 && bytes.Equal(own.Text, taken.Text)
	if isFolder || repeatsFileName {
		return nil
	}
	return own
}

// unwrapsOwn reports a column that is to hold a part of the field of its name, as price does with price.amount.
func (c *column) unwrapsOwn() bool {
	end := strings.IndexAny(c.from, ".[")
	return end > 0 && samePath(c.from[:end], c.name)
}
