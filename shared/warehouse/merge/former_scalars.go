package merge

import (
	"fmt"
	"maps"
	"slices"

	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// A number or a text clears an object's columns, as a null does. Until the field is first an object, nothing marks
// such a record. It is known later by having set the field's own column before any member had one.

// endedScalar is nil unless the batch feeds the first members of a field that has a fed column of its own.
func (o Object) endedScalar(fed []string, firstNew int) *catalog.Scalar {
	isAmong := func(names []string) bool {
		return slices.ContainsFunc(o.Columns, func(name string) bool { return slices.Contains(names, name) })
	}
	place := slices.Index(fed[:firstNew], o.Scalar)
	if o.Scalar == "" || place < 0 || isAmong(fed[:firstNew]) || !isAmong(fed[firstNew:]) {
		return nil
	}
	return &catalog.Scalar{Place: place, Until: firstNew}
}

func (p *Plan) formerScalars() (former []catalog.NulledObject) {
	objects := p.Memory.Fed.Objects
	for _, path := range slices.Sorted(maps.Keys(objects)) {
		if objects[path].Scalar != nil {
			former = append(former, objects[path])
		}
	}
	return former
}

// notesScalar is the condition that a note is of such a record. A note has a digit for each column of its time.
func notesScalar(note string, scalar *catalog.Scalar) string {
	return fmt.Sprintf("LENGTH(%s.%s) <= %d AND %s", note, fieldsColumn, scalar.Until, isNoted(note, scalar.Place))
}

// notesNoScalar lists the conditions that a note is of no such record.
func (p *Plan) notesNoScalar(note string) (conditions []string) {
	for _, object := range p.formerScalars() {
		conditions = append(conditions, "NOT ("+notesScalar(note, object.Scalar)+")")
	}
	return conditions
}

// heldScalar is the condition that a row with no note is from such a record.
func (p *Plan) heldScalar(alias string, object catalog.NulledObject) string {
	columns := p.fedColumns()
	first := slices.IndexFunc(columns, func(c fedColumn) bool {
		return slices.Contains(object.Later, c.place) && c.addition != nil && c.addition.From == object.Scalar.Until
	})
	if first < 0 {
		return never
	}
	condition := p.looksUnset(alias, columns[first])
	own := slices.IndexFunc(columns, func(c fedColumn) bool { return c.place == object.Scalar.Place })
	if own >= 0 && columns[own].addition != nil {
		condition += " AND " + not(p.looksUnset(alias, columns[own]))
	}
	return condition
}

// withStoredScalars has a row with no note null those objects, among the conditions for its digits.
func (p *Plan) withStoredScalars(alias string, conditions []string) []string {
	for _, object := range p.formerScalars() {
		held := p.heldScalar(alias, object)
		conditions[object.Place] = held
		for _, place := range object.Later {
			conditions[place] = either([]string{conditions[place], held})
		}
	}
	return conditions
}

// noteScalars gives a note to each such row that the batch may replace, since members may yet be added.
func (p *Plan) noteScalars() (statements []string) {
	for _, object := range p.formerScalars() {
		statements = append(statements, p.noteStored(p.Target(), exists(p.Staging()+" _s", p.matches("_t")), p.heldScalar("_t", object)))
	}
	return statements
}
