package stage

import (
	"reflect"

	"github.com/penstock/penstock/shared/warehouse/merge"
)

// Packing is what all workers must agree on, for one COPY to read their rows. Only the whole batch settles it,
// but as a rule a worker's own files show the same, and so it needn't wait to be told.
type Packing struct {
	// Shapes are by table.
	Shapes map[string]Shape
	// Places are those of the files by arrival, by source.
	Places map[int]int
}

// Shape is how one table's rows are spelt, and which are left out. Its fields are a Target's.
type Shape struct {
	Carried       []merge.Carried
	CarriedPlaces []int
	Groups        int
	Deletes       bool
	// All is as in merge.Rows.
	All bool
}

func (t *Target) shape() Shape {
	shape := Shape{CarriedPlaces: t.CarriedPlaces, Groups: t.Groups, Deletes: t.Deletes, All: t.NeedsAll()}
	for _, column := range t.Carried {
		shape.Carried = append(shape.Carried, merge.Carried{Column: column.Column, Group: column.Group})
	}
	return shape
}

// Packing is how the rows of some of the batch's sources must be packed.
func (b *Batch) Packing(indexes []int) Packing {
	p := Packing{Shapes: map[string]Shape{}, Places: map[int]int{}}
	for _, target := range b.Targets {
		if len(target.Columns) > 0 {
			p.Shapes[target.Found.Name.String()] = target.shape()
		}
	}
	for _, index := range indexes {
		p.Places[index] = b.Files[index].Place
	}
	return p
}

// Allows says whether rows that were packed in some way will do.
func (p Packing) Allows(used Packing) bool {
	for name, shape := range used.Shapes {
		if !reflect.DeepEqual(shape, p.Shapes[name]) {
			return false
		}
	}
	for index, place := range used.Places {
		if place != p.Places[index] {
			return false
		}
	}
	return true
}

// Jobs gives a job for each table that the share has records for, and says how they are to be packed. If
// wanted has no shapes, they are the share's own.
func (s *Share) Jobs(wanted Packing) (jobs []*merge.Job, used Packing) {
	r := s.round
	used = Packing{Shapes: map[string]Shape{}, Places: map[int]int{}}
	var retried []int
	for _, index := range s.indexes {
		result := r.results[index]
		result.Place = wanted.Places[index]
		if result.usable() > 0 {
			used.Places[index] = result.Place
		}
		if result.File.Overtaken {
			retried = append(retried, result.Place)
		}
	}
	batch := &Batch{Files: r.results}
	for _, p := range r.passes {
		if p.survey.Records == 0 {
			continue
		}
		l := p.reader.layout
		target := &Target{Layout: merge.Layout{Table: l.table, Found: l.found, Deletes: p.deletes, Retried: retried}}
		p.describeShape(target)
		shape, told := wanted.Shapes[p.name()]
		if told {
			target.Carried, target.CarriedPlaces, target.Groups, target.Deletes = shape.Carried, shape.CarriedPlaces, shape.Groups, shape.Deletes
		} else {
			shape = target.shape()
		}
		batch.Targets, used.Shapes[p.name()] = append(batch.Targets, target), shape
	}
	return batch.Jobs(r.stager.Disk), used
}
