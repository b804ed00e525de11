package dialect

import "fmt"

// dataType is one of Redshift's [Data types].
type dataType struct {
	name        string // PostgreSQL's
	size, scale int64
}

// Longer spellings come before their prefixes.
var typeNames = []struct {
	name      string
	spellings []string
}{
	{"int2", []string{"smallint", "int2"}},
	{"int4", []string{"integer", "int", "int4"}},
	{"int8", []string{"bigint", "int8"}},
	{"numeric", []string{"decimal", "numeric"}},
	{"float4", []string{"real", "float4"}},
	{"float8", []string{"double precision", "float8", "float"}},
	{"bool", []string{"boolean", "bool"}},
	{"varchar", []string{"character varying", "varchar", "nvarchar"}},
	{"text", []string{"text"}},
	{"bpchar", []string{"character", "char", "nchar"}},
	{"date", []string{"date"}},
	{"timestamptz", []string{"timestamp with time zone", "timestamptz"}},
	{"timestamp", []string{"timestamp without time zone", "timestamp", "datetime"}},
	{"timetz", []string{"time with time zone", "timetz"}},
	{"time", []string{"time without time zone", "time"}},
	{"jsonb", []string{"super"}},
	{"bytea", []string{"varbyte", "varbinary", "binary varying"}},
}

// [Character types], [VARBYTE type]
var lengths = map[string]struct{ usual, most int64 }{
	"varchar": {256, 65535}, "bpchar": {1, 4096}, "bytea": {64000, 16777216},
}

// collations gives PostgreSQL's for each of Redshift's. Neither is its default, which would yield to
// the other, where Redshift refuses to mix them. [Database collation limitations]
var collations = map[string]string{"case_sensitive": `"C"`, "case_insensitive": "standin.case_insensitive"}

// [COLLATE function]
func (p *parser) collate() string {
	value, _, name, _ := p.expression(), p.expect(","), p.next().text, p.expect(")")
	if collations[name] == "" {
		fail(badValue, `collation "%s" does not exist`, name)
	}
	return fmt.Sprintf("((%s) collate %s)", value, collations[name])
}

func (p *parser) typeName() string {
	for _, t := range typeNames {
		if p.take(t.spellings...) {
			return t.name
		}
	}
	return ""
}

func (p *parser) dataType() dataType {
	t := dataType{name: p.typeName()}
	switch {
	case t.name == "":
		fail(noObject, `type "%s" does not exist`, p.label())
	case t.name == "text":
		t.name = "varchar"
	case t.name == "numeric":
		t.size, t.scale = p.precision()
	case lengths[t.name].most > 0 && p.take("("):
		t.size = lengths[t.name].most
		if !p.take("max") {
			t.size = p.integer()
		}
		p.expect(")")
		if t.size < 1 || t.size > lengths[t.name].most {
			fail(badValue, "length for type %s must be between 1 and %d", t.name, lengths[t.name].most)
		}
	}
	return t
}

// [Numeric types]
func (p *parser) precision() (precision, scale int64) {
	if !p.take("(") {
		return 18, 0
	}
	precision = p.integer()
	if p.take(",") {
		scale = p.integer()
	}
	p.expect(")")
	if precision < 1 || precision > 38 {
		fail(badValue, "DECIMAL precision %d must be between 1 and 38", precision)
	}
	if most := min(precision, 37); scale < 0 || scale > most {
		fail(badValue, "DECIMAL scale %d must be between 0 and %d", scale, most)
	}
	return precision, scale
}

// storedType reads the type of a column or variable, where a missing length has a default.
func (p *parser) storedType() dataType {
	t := p.dataType()
	if t.size == 0 {
		t.size = lengths[t.name].usual
	}
	return t
}

func (t dataType) String() string {
	switch {
	case t.name == "numeric":
		return fmt.Sprintf("numeric(%d,%d)", t.size, t.scale)
	case t.name == "bpchar":
		return fmt.Sprintf("char(%d)", max(t.size, 1))
	case t.name == "varchar" && t.size > 0:
		return fmt.Sprintf("varchar(%d)", t.size)
	}
	return t.name
}

// cast reads a type and converts value to it.
func (p *parser) cast(value string) string {
	if name := p.choice("regclass", "oid", "name", "interval"); name != "" {
		if name == "regclass" {
			p.leaderOnly = name
		}
		return value + "::" + name
	}
	t := p.dataType()
	if t.name == "jsonb" { // text becomes a SUPER string; only JSON_PARSE parses it
		if value[0] == '\'' || value == "null" {
			value += "::text"
		}
		return "to_jsonb(" + value + ")"
	}
	return value + "::" + t.String()
}
