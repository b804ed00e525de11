package merge

import (
	"fmt"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A record that nulls a flattened object has set the columns that its members add later, too. So it gets a note,
// in which the object has a digit of its own. Only a newer null or a delete covers that note.

// Object is a field that is flattened, or may come to be.
type Object struct {
	Path string
	// Columns are those of its members.
	Columns []string
	// Scalar is the column, if any, for the field's values that are no objects.
	Scalar string
	// Nulled says that some record nulls it. Group is then the place in Row.Has that says which do.
	Nulled bool
	Group  int
}

// placeObjects gives a digit to each object that is nulled for the first time, and tells the others of their new columns.
// The batch has added the fed columns from firstNew on.
func (l *Layout) placeObjects(fed *catalog.Fed, firstNew int) {
	placed := map[string]catalog.NulledObject{}
	maps.Copy(placed, fed.Objects)
	for _, object := range l.Objects {
		known, isKnown := placed[object.Path]
		if known.Scalar == nil {
			known.Scalar = object.endedScalar(fed.Columns, firstNew)
		}
		if !isKnown && !object.Nulled && known.Scalar == nil {
			continue
		}
		if !isKnown {
			known.Place, fed.Columns = len(fed.Columns), append(fed.Columns, "")
		}
		for _, name := range object.Columns {
			place := slices.Index(fed.Columns, name)
			isLater := place > known.Place || known.Scalar != nil && place >= known.Scalar.Until
			if isLater && !slices.Contains(known.Later, place) {
				known.Later = append(slices.Clip(known.Later), place)
			}
		}
		placed[object.Path], fed.Objects = known, placed
	}
}

// columnGroups counts the groups of columns, which come before those of objects.
func (l *Layout) columnGroups() int {
	count := l.Groups
	for _, object := range l.Objects {
		if object.Nulled {
			count = min(count, object.Group)
		}
	}
	return count
}

// nullsObject is the condition that a staged record nulls some object.
func (p *Plan) nullsObject(alias string) string {
	return fmt.Sprintf("SUBSTRING(%s FROM %d) LIKE '%%1%%'", catalog.Of(alias, HasColumn), p.columnGroups()+1)
}

// lacksOrNulls is the condition that a staged record lacks a carried column, or nulls an object.
func (p *Plan) lacksOrNulls(alias string) string {
	has := catalog.Of(alias, HasColumn)
	if count := p.columnGroups(); count < p.Groups {
		return fmt.Sprintf("SUBSTRING(%s, 1, %d) LIKE '%%0%%' OR %s", has, count, p.nullsObject(alias))
	}
	return has + " LIKE '%0%'"
}

// notedAtOnce is the condition that the record _s needn't first prove to fill something.
func (p *Plan) notedAtOnce() string {
	if p.columnGroups() < p.Groups {
		return either([]string{"NOT " + p.isLate(), p.nullsObject("_s")})
	}
	return "NOT " + p.isLate()
}

// withoutNulls sets the objects' conditions among those for a note's digits, for a row that nulls none.
func (p *Plan) withoutNulls(conditions []string) []string {
	for _, object := range p.Memory.Fed.Objects {
		conditions[object.Place] = never
	}
	return conditions
}

// withStagedNulls sets them for the record _s.
func (p *Plan) withStagedNulls(conditions []string) []string {
	conditions = p.withoutNulls(conditions)
	for _, object := range p.Objects {
		if object.Nulled {
			conditions[p.Memory.Fed.Objects[object.Path].Place] = p.Has("_s", object.Group)
		}
	}
	return conditions
}

// notedWithNulls is notedFields, if some column was first fed after an object around it had been nulled.
func (p *Plan) notedWithNulls() (digits string, needed bool) {
	objects, nulled := p.Memory.Fed.Objects, map[int][]string{}
	for _, path := range slices.Sorted(maps.Keys(objects)) {
		for _, place := range objects[path].Later {
			nulled[place] = append(nulled[place], isNoted("_n", objects[path].Place))
			if scalar := objects[path].Scalar; scalar != nil {
				nulled[place] = append(nulled[place], notesScalar("_n", scalar))
			}
		}
	}
	if len(nulled) == 0 {
		return "", false
	}
	return p.digits(never, func(column fedColumn) string {
		return either(append(nulled[column.place], isNoted("_n", column.place)))
	}), true
}

// isNoted is the condition that a note has a 1 at a place.
func isNoted(note string, place int) string {
	return fmt.Sprintf("SUBSTRING(%s.%s, %d, 1) = '1'", note, fieldsColumn, place+1)
}
