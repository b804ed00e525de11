package dialect

import (
	"fmt"
	"strconv"
)

// [ALTER TABLE], [ALTER USER]
func (p *parser) alter() string {
	if p.take("user") {
		user := p.identifier()
		p.expect("syslog access unrestricted")
		p.out.Tag = "ALTER USER"
		return `grant "sys:monitor" to ` + user
	}
	p.expect("table")
	t := &table{name: p.table()}
	head := "alter table " + t.name.String()
	ownerOnly := head + " set (autovacuum_enabled = false)" // changes nothing, but checks the right to
	check := func(function string, args string) {
		p.out.Before = append(p.out.Before, ownerOnly, fmt.Sprintf("call standin.%s(%s, %s)", function, Literal(t.name.String()), args))
	}
	switch {
	case p.take("owner to"):
		return join(head, "owner to", p.identifier())
	case p.take("rename to"):
		return join(head, "rename to", p.identifier())
	case p.take("rename column", "rename"):
		return join(head, "rename", p.identifier(), p.expect("to"), p.identifier())
	case p.take("drop constraint"):
		return join(head, "drop constraint", p.identifier(), p.choice("restrict", "cascade"))
	case p.take("drop column", "drop"):
		column, behaviour := p.name(), p.choice("restrict", "cascade")
		check("check_drop", fmt.Sprint(Literal(column), ", ", behaviour == "cascade"))
		return join(head, "drop", Identifier(column), behaviour)
	case p.at("add constraint") || p.at("add primary") || p.at("add unique") || p.at("add foreign"):
		p.next()
		constraint := p.tableConstraint(t)
		for _, column := range t.primary {
			check("check_primary", Literal(column))
		}
		p.out.After = []string{t.store("redefine")}
		if constraint == "" {
			return ownerOnly
		}
		return join(head, "add", constraint)
	case p.take("add column", "add"):
		sql := join(head, "add", p.columnDefinition(t, false))
		p.leaderOnly = ""
		p.out.After = []string{t.store("redefine")}
		return sql
	case p.at("alter column") && p.ahead(3).is("type"):
		p.expect("alter column")
		column, _, kind := p.name(), p.next(), p.storedType()
		if kind.name != "varchar" {
			fail(notSupported, `cannot alter column "%s" of relation "%s", target data type is not supported`, column, t.name.name)
		}
		p.out.Alone = "ALTER TABLE ALTER COLUMN"
		check("check_resize", fmt.Sprint(Literal(column), ", ", kind.size))
		return join(head, "alter", Identifier(column), "type", kind.String(), "collate", collations["case_sensitive"])
	}
	for more := true; more; more = p.take(",") {
		p.alterLayout(t)
	}
	t.check()
	check("check_layout", strconv.FormatBool(t.SortStyle != ""))
	p.out.After = []string{t.store("redefine")}
	return ownerOnly
}

func (p *parser) alterLayout(t *table) {
	p.expect("alter")
	switch {
	case p.take("distkey", "diststyle key distkey"):
		t.distribute(p.name())
	case p.take("diststyle"):
		t.DistStyle = p.expect("all", "even", "auto")
	case p.at("sortkey auto") || p.at("sortkey none"):
		p.next()
		t.sort(p.next().text, nil)
	case p.take("compound sortkey", "sortkey"):
		t.sort("compound", p.columnNames())
	case p.take("encode auto"):
	default:
		p.expect("column")
		column := p.name()
		p.expect("encode")
		t.note(column, "encoding", p.encoding())
	}
}
