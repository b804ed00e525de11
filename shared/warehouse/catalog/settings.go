package catalog

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/penstock/penstock/shared/config"
)

// keptSettings bounds Settings, each of which may cost a rebuild as much as a load.
const keptSettings = 5

// Settings are the different ones that a feed's batches have had, oldest first.
type Settings []config.Table

// With gives the list after a batch with some settings.
func (s Settings) With(table config.Table) Settings {
	if slices.ContainsFunc(s, func(had config.Table) bool { return ShapeAlike(had, table) }) {
		return s
	}
	all := append(slices.Clone(s), table.Shaping())
	if len(all) > keptSettings { // the first most likely loaded the most rows
		all = slices.Delete(all, 1, 2)
	}
	return all
}

// ShapeAlike says whether two settings make the same rows of the same files.
func ShapeAlike(a, b config.Table) bool {
	a.Name = b.Name                       // a table may be renamed
	first, _ := json.Marshal(a.Shaping()) // settings always marshal
	second, _ := json.Marshal(b.Shaping())
	return bytes.Equal(first, second)
}
