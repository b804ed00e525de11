package stage

import (
	"slices"
	"strings"

	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/source/partition"
	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/value/record"
)

// mapFile gives the function that maps a file's records. It starts again where an archive's entry has other folders.
func (r *reader) mapFile(file Origin, evidence mapping.Evidence, next record.Emit) record.Emit {
	begin := func(within string) record.Emit {
		folders, _ := r.layout.folders(Origin{Captures: partition.Within(file.Captures, within)})
		return r.mapping.File(mapping.Provenance{URL: file.URL, Arrival: file.Arrival, Captures: file.Captures, Folders: folders, Evidence: evidence}, next)
	}
	within, emit := "", begin("")
	return func(rec *record.Record) error {
		if rec.Folders != within {
			within, emit = rec.Folders, begin(rec.Folders)
		}
		return emit(rec)
	}
}

// folders says what becomes of a file's name=value folders, and names the columns that they fill. They give
// a new table columns. In any other they are never new fields.
func (l *layout) folders(file Origin) (folders []mapping.Folder, filled []string) {
	for _, field := range partition.Fields(file.Captures) {
		folder := mapping.Folder{Field: field}
		c, ambiguous := l.names.match(field.Name)
		switch {
		case c != nil && !c.own:
			folder.Stored, filled = folderValue(field, c), append(filled, c.Name)
		case c == nil && !ambiguous && !l.found.Exists() && l.takesNewFields():
			folder.Stored = folderValue(field, nil)
		}
		folders = append(folders, folder)
	}
	return folders, filled
}

// folderValue makes month=03 a number, unless its column is text. Any other leading zero marks a code.
func folderValue(field record.Field, c *column) *record.Value {
	value, name := field.Value, coltype.Fold(field.Name)
	unit := name[strings.LastIndexByte(name, '_')+1:]
	padded := len(value.Text) == 2 && value.Text[0] == '0' && '0' <= value.Text[1] && value.Text[1] <= '9'
	isText := c != nil && c.encoder != nil && c.Type.Kind == coltype.Text
	if padded && !isText && slices.Contains(timeUnits(), unit) {
		value.Text = value.Text[1:]
	}
	return &value
}

func timeUnits() []string {
	return strings.Fields("quarter month mon mm m week day dd d hour hr hh h minute min second sec")
}
