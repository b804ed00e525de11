package merge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
)

// Reshaping is what makes the tables fit a batch.
type Reshaping struct {
	// Retypes come before the Statements. The target's are last, so it is never wider than the others.
	Retypes    []Retype
	Statements []string
	// Adds names the column of each statement that adds one.
	Adds map[string]string
	// Changes says in words what becomes of the target.
	Changes []string
}

// Reshape creates or alters the target, and the tables beside it.
func (p *Plan) Reshape() Reshaping {
	var r Reshaping
	if !p.Found.SchemaExists {
		r.Statements = append(r.Statements, "CREATE SCHEMA IF NOT EXISTS "+catalog.Quote(p.Found.Name.Schema))
	}
	r.Changes = r.fit(p.Dialect, p.Found.Relation, p.definition())
	r.Statements = append(r.Statements, p.indexAddedNumber()...)
	if p.Remembers() {
		r.fit(p.Dialect, p.Found.Deleted, p.deletedDefinition())
	}
	if p.MayFill() {
		r.fit(p.Dialect, p.Found.Patches, p.patchesDefinition())
	}
	if p.Table.History {
		r.fit(p.Dialect, p.Found.History, p.historyDefinition())
		if !p.Found.History.Exists() && p.Found.Exists() {
			r.Statements = append(r.Statements, p.startHistory())
		}
	}
	return r
}

// Indexer is a Dialect that has indexes. The table's name is quoted.
type Indexer interface {
	Index(table string, columns ...string) string
}

// indexAddedNumber indexes a row number that the batch adds to a table, which that has locked anyway.
func (p *Plan) indexAddedNumber() []string {
	indexer, hasIndexes := p.Dialect.(Indexer)
	_, found := catalog.Find(p.Found.Columns, p.Table.RowNumber)
	if !hasIndexes || p.Table.RowNumber == "" || !p.Found.Exists() || found {
		return nil
	}
	return []string{indexer.Index(p.Target(), p.Table.RowNumber)}
}

func (r *Reshaping) fit(dialect Dialect, found catalog.Relation, wanted catalog.Definition) (changes []string) {
	if !found.Exists() {
		r.Statements = append(r.Statements, dialect.Create(wanted)...)
		return []string{created(wanted.Columns)}
	}
	for _, column := range wanted.Columns {
		switch old, ok := catalog.Find(found.Columns, column.Name); {
		case !ok:
			r.add(wanted.Name, column)
			changes = append(changes, fmt.Sprintf("added column %s %s", column.Name, column.SQL))
		case !holds(old.Type, column.Type):
			r.Retypes = slices.Insert(r.Retypes, 0, Retype{Table: wanted.Name, From: old, To: column})
			changes = append(changes, r.Retypes[0].String())
		}
	}
	return changes
}

// created counts Penstock's own column apart, as no file has it.
func created(columns []catalog.Column) string {
	count, own := len(columns), ""
	if _, ordered := catalog.Find(columns, catalog.OrderColumn); ordered {
		count, own = count-1, " and "+catalog.OrderColumn
	}
	if count == 1 {
		return "created the table, with 1 column" + own
	}
	return fmt.Sprintf("created the table, with %d columns%s", count, own)
}

func (r *Reshaping) add(table string, column catalog.Column) {
	statement := fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", table, catalog.Quote(column.Name), column.SQL+column.CollateClause())
	if r.Adds == nil {
		r.Adds = map[string]string{}
	}
	r.Statements, r.Adds[statement] = append(r.Statements, statement), column.Name
}

func (r Retype) String() string {
	return fmt.Sprintf("changed column %s from %s to %s", r.To.Name, r.From.SQL, r.To.SQL)
}

// Cast is the column's value in its new type. A time without a zone is UTC, whatever the session's zone.
func (r Retype) Cast() string {
	name := catalog.Quote(r.To.Name)
	if r.To.Type.Kind == coltype.TimestampTZ && r.From.Type.Kind != coltype.TimestampTZ {
		return fmt.Sprintf("CAST(%s AS timestamp) AT TIME ZONE 'UTC'", name)
	}
	return fmt.Sprintf("CAST(%s AS %s)", name, r.To.TypeName())
}

func holds(old, wanted coltype.Type) bool {
	roomier := old.Kind == coltype.Text && wanted.Kind == coltype.Text && !old.Padded && wanted.Length > 0 && old.Length > wanted.Length
	return roomier || old.String() == wanted.String()
}

// definition spreads a keyed table by its key, unless told otherwise, so that the merge is local.
func (p *Plan) definition() catalog.Definition {
	table := catalog.Definition{
		Name: p.Target(), Columns: p.Columns,
		SortKey: p.Table.SortKey, DistKey: p.Table.DistKey, DistStyle: p.Table.DistStyle,
	}
	if len(p.ScopeColumns) > 0 {
		table.Indexes = append(table.Indexes, p.ScopeColumns)
	}
	if p.Table.RowNumber != "" { // each batch asks for the highest
		table.Indexes = append(table.Indexes, []string{p.Table.RowNumber})
	}
	if p.Parent != nil {
		table.PrimaryKey = p.Parent.Links
	}
	if p.Keyed() {
		table.PrimaryKey = p.Table.Key
		if table.DistStyle == "" || table.DistStyle == "key" {
			table.DistKey = cmp.Or(table.DistKey, p.Table.Key[0])
		}
	}
	return table
}

// identifying names the key and version columns, each once.
func (p *Plan) identifying() []string {
	names := slices.Clone(p.Table.Key)
	for _, name := range p.Table.Version {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (p *Plan) deletedDefinition() catalog.Definition {
	table := catalog.Definition{Name: p.Deleted(), Lookups: [][]string{p.Table.Key}}
	for _, name := range p.identifying() {
		table.Columns = append(table.Columns, p.Column(name).Bare())
	}
	return p.besideTarget(table)
}
