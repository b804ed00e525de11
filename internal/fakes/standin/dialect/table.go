package dialect

import (
	"encoding/json"
	"fmt"
	"math"
)

const (
	maxColumns = 1600 // [CREATE TABLE]
	// [Compression encodings]
	encodings = " raw az64 bytedict delta delta32k lzo mostly8 mostly16 mostly32 runlength text255 text32k zstd "
)

// layout is what Redshift knows of a table and PostgreSQL doesn't. standin.define stores it.
type layout struct {
	Like      string                    `json:"like,omitempty"`
	DistStyle string                    `json:"diststyle,omitempty"`
	DistKey   string                    `json:"distkey,omitempty"`
	SortStyle string                    `json:"sortstyle,omitempty"`
	SortKey   []string                  `json:"sortkey,omitempty"`
	Columns   map[string]map[string]any `json:"columns,omitempty"`
}

type table struct {
	name                   qualifiedName
	temporary, ifNotExists string
	primary                []string
	layout
}

func (t *table) head() string {
	return join("create", t.temporary, "table", t.ifNotExists, t.name.String())
}

func (t *table) note(column, fact string, value any) {
	if t.Columns == nil {
		t.Columns = map[string]map[string]any{}
	}
	if t.Columns[column] == nil {
		t.Columns[column] = map[string]any{}
	}
	t.Columns[column][fact] = value
}

// store calls a function of the schema "standin" with the table and its layout.
func (t *table) store(function string) string {
	data, _ := json.Marshal(t.layout) // strings and numbers always marshal
	return fmt.Sprintf("call standin.%s(%s, %s)", function, Literal(t.name.String()), Literal(string(data)))
}

func (p *parser) newTable(temporary, ifNotExists string) *table {
	t := &table{name: p.qualifiedName(), temporary: temporary, ifNotExists: ifNotExists}
	if temporary != "" && t.name.schema != "" {
		fail(badTable, "temporary tables may not specify a schema name")
	}
	if ifNotExists == "" {
		p.out.Replaces = append(p.out.Replaces, t.name.name)
	}
	return t
}

// [CREATE TABLE], [CREATE TABLE AS]
func (p *parser) createTable(temporary string) string {
	t := p.newTable(temporary, p.choice("if not exists"))
	var elements string
	defined := p.at("(") && !p.ahead(2).is(",") && !p.ahead(2).is(")")
	if defined {
		items := p.bracketedItems(func() string { return p.tableElement(t) })
		if len(items) > maxColumns+1 {
			fail("54011", "tables can have at most %d columns", maxColumns)
		}
		for _, item := range items {
			if elements != "" && item != "" {
				elements += ", "
			}
			elements += item
		}
		p.leaderOnly = "" // a default may be CURRENT_TIMESTAMP
	} else {
		elements = p.optionalColumns()
	}
	p.tableAttributes(t)
	if defined {
		p.out.After = []string{t.store("define")}
		return t.head() + " (" + elements + ") with (autovacuum_enabled = false)"
	}
	if t.ifNotExists != "" {
		p.unexpected()
	}
	sql := join(t.head(), elements, p.expect("as"), p.query())
	p.finishTableAs(t)
	return sql
}

func (p *parser) finishTableAs(t *table) {
	p.out.Kind, p.out.Tag, p.out.Analyzes, p.distributed = Define, "SELECT", true, true
	p.out.After = []string{t.store("define")}
}

func (p *parser) tableElement(t *table) string {
	switch {
	case p.take("like"):
		t.Like = p.tableText()
		return join("like", t.Like, p.choice("including defaults", "excluding defaults"))
	case p.at("constraint") || p.at("primary") || p.at("unique") || p.at("foreign"):
		return p.tableConstraint(t)
	}
	return p.columnDefinition(t, true)
}

// tableConstraint leaves keys to PostgreSQL's catalog; standin.define stops their enforcement.
func (p *parser) tableConstraint(t *table) string {
	name := p.clause("constraint", p.identifier)
	kind := p.expect("primary key", "unique", "foreign key")
	columns := p.columnNames()
	if kind == "primary key" {
		t.primary = columns
	}
	if kind != "foreign key" {
		return join(name, kind, columnList(columns))
	}
	p.expect("references")
	p.references(t, columns...)
	return ""
}

func (p *parser) references(t *table, columns ...string) {
	p.table()
	p.optionalColumns()
	for _, column := range columns {
		t.note(column, "foreign", true)
	}
}

// columnDefinition reads a column of a new table, or the fewer attributes of an added one.
func (p *parser) columnDefinition(t *table, creating bool) string {
	name := p.name()
	if among(name, " oid insertxid deletexid ") {
		fail("42701", `column name "%s" conflicts with a system column name`, name)
	}
	kind := p.storedType()
	if kind.name == "bytea" {
		t.note(name, "size", kind.size)
	}
	sql := join(Identifier(name), kind.String())
	var notNull, hasDefault bool
	collation := collations["case_sensitive"]
	collated := func() string {
		if kind.name != "varchar" && kind.name != "bpchar" {
			return sql
		}
		return join(sql, "collate", collation)
	}
	for {
		switch {
		case p.take("default"):
			sql, hasDefault = join(sql, "default (", p.sum(), ")"), true
		case p.take("encode"):
			t.note(name, "encoding", p.encoding())
		case p.take("not null"):
			sql, notNull = sql+" not null", true
		case p.take("null"):
		case p.take("collate"):
			collation = collations[p.expect("case_sensitive", "case_insensitive")]
		case !creating && notNull && !hasDefault:
			fail(notSupported, "ALTER TABLE ADD COLUMN defined as NOT NULL must have a non-null default expression")
		case !creating:
			return collated()
		case p.at("identity") || p.at("generated"):
			sql = join(sql, p.identity(t, name, kind))
		case p.take("distkey"):
			t.distribute(name)
		case p.take("sortkey"):
			t.sort("compound", []string{name})
		case p.at("primary key") || p.at("unique"):
			sql = join(sql, p.expect("primary key", "unique"))
		case p.take("references"):
			p.references(t, name)
		default:
			return collated()
		}
	}
}

func (p *parser) encoding() string {
	if !among(p.peek().text, encodings) {
		p.unexpected()
	}
	return p.next().text
}

// identity steps by the number of slices, as a load does.
func (p *parser) identity(t *table, column string, kind dataType) string {
	when := "always"
	if p.expect("identity", "generated by default as identity") != "identity" {
		when = "by default"
	}
	if kind.name != "int4" && kind.name != "int8" {
		fail(notSupported, "identity columns must be of type INT or BIGINT")
	}
	p.expect("(")
	seed, _, step, _ := p.integer(), p.expect(","), p.integer(), p.expect(")")
	t.note(column, "identity", fmt.Sprintf("%d,%d", seed, step))
	return fmt.Sprintf("generated %s as identity (start %d increment %d minvalue %d maxvalue %d)",
		when, seed, step*int64(p.session.Slices), min(seed, math.MinInt32), map[string]int64{"int4": math.MaxInt32, "int8": math.MaxInt64}[kind.name])
}

func (t *table) distribute(column string) {
	if t.DistKey != "" {
		fail(badTable, "multiple DISTKEY columns are not allowed")
	}
	t.DistKey = column
}

func (t *table) sort(style string, columns []string) {
	if t.SortStyle != "" {
		fail(badTable, "multiple SORTKEY definitions are not allowed")
	}
	if most := map[string]int{"compound": 400, "interleaved": 8}[style]; len(columns) > most {
		fail(badTable, "a %s sort key has at most %d columns", style, most)
	}
	t.SortStyle, t.SortKey = style, columns
}

func (p *parser) tableAttributes(t *table) {
	for {
		switch {
		case p.take("backup yes", "backup no", "encode auto"):
		case p.take("diststyle"):
			t.DistStyle = p.expect("auto", "even", "key", "all")
		case p.take("distkey ("):
			t.distribute(p.name())
			p.expect(")")
		case p.take("sortkey auto"):
			t.sort("auto", nil)
		case p.take("compound sortkey", "sortkey"):
			t.sort("compound", p.columnNames())
		case p.take("interleaved sortkey"):
			t.sort("interleaved", p.columnNames())
		default:
			t.check()
			return
		}
	}
}

func (t *table) check() {
	if t.DistKey != "" && t.DistStyle == "" {
		t.DistStyle = "key"
	}
	if (t.DistStyle == "key") != (t.DistKey != "") {
		fail(badTable, "DISTSTYLE KEY needs a DISTKEY, and no other style takes one")
	}
	if t.Like != "" && (t.DistStyle != "" || t.SortStyle != "") { // [Performing a deep copy]
		fail(notSupported, "a table made with LIKE takes its parent's distribution and sort keys")
	}
}
