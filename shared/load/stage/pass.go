package stage

import (
	"sync"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/sys/scratch"
)

// pass is what a round gathers for one table.
type pass struct {
	reader *reader
	// number is its place among the round's passes.
	number int
	// routed is the routed table that it is for, or whose child it is for, if any.
	routed config.TableName
	// children are the passes of its children, and array is nil unless it is one.
	children []*pass
	array    *array
	// results are the round's.
	results []*Result
	// unkeyed says, for a file in which no record has the key or version, why to set it aside.
	unkeyed map[int]string

	// mu guards unkeyed and the rest, which the workers add to.
	mu     sync.Mutex
	survey Survey
	// changes holds those of each file that isn't set aside.
	changes map[int]*Changes
	runs    []scratch.Extent
	tallies []tally
	// keys are those of the current wave.
	keys keyRange
	// everyRow is the presence of a column that no row lacks.
	everyRow uint64
	deletes  bool
}

func (p *pass) name() string { return p.reader.layout.found.Name.String() }
