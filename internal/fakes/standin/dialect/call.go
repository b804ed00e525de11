package dialect

import (
	"fmt"
	"regexp"
	"strings"
)

var placeholder = regexp.MustCompile(`@\d?`)

// function reads a call, if one comes next.
func (p *parser) function() string {
	if p.at("approximate count ( distinct") || p.at("pg_catalog .") && p.ahead(3).is("(") {
		p.take("approximate", "pg_catalog .")
	}
	name := p.peek().text
	if p.peek().kind != wordToken {
		return ""
	}
	if !p.ahead(1).is("(") {
		f, ok := bareFunctions[name]
		if ok {
			p.next()
			p.place(name, f.traits)
		}
		return f.template
	}
	if among(name, reserved) && !among(name, " left right collate ") {
		p.unexpected()
	}
	p.pos += 2
	if sql := p.specialCall(name); sql != "" {
		return sql
	}
	f, ok := functions[name]
	if !ok {
		fail(noFunction, "function %s does not exist", name)
	}
	p.place(name, f.traits)
	args := p.arguments(name, f)
	ignoreNulls := p.choice("ignore nulls", "respect nulls") == "ignore nulls"
	p.expect(")")
	ignoreNulls = ignoreNulls || p.choice("ignore nulls", "respect nulls") == "ignore nulls"
	if len(args) < f.least || len(args) > f.most {
		fail(noFunction, "function %s with %d arguments does not exist", name, len(args))
	}
	if ignoreNulls {
		return p.ignoringNulls(name, f, args)
	}
	sql := f.expand(name, args)
	if f.traits&(framed|ranking) != 0 || f.traits&aggregate != 0 && p.at("over") {
		return sql + " over (" + p.window(f) + ")"
	}
	return sql
}

func (p *parser) place(name string, t traits) {
	if t&leader != 0 {
		p.leaderOnly = name
	}
	if t&compute != 0 {
		p.computeOnly = name
	}
}

func (f function) expand(name string, args []string) string {
	if f.template == "" {
		return name + "(" + commas(args) + ")"
	}
	return placeholder.ReplaceAllStringFunc(f.template, func(mark string) string {
		if mark == "@" {
			return commas(args)
		}
		return args[mark[1]-'1']
	})
}

func (p *parser) arguments(name string, f function) []string {
	switch {
	case p.at(")"):
		return nil
	case name == "count" && p.take("*"):
		return []string{"*"}
	case f.traits&aggregate != 0:
		return []string{join(p.choice("distinct", "all"), p.expression())}
	case f.traits&datePart != 0:
		part := Literal(p.datePart())
		p.expect(",")
		return append([]string{part}, p.items(p.expression)...)
	}
	args := p.items(p.expression)
	if name == "substring" && len(args) == 2 { // which only VARBYTE is documented to take [SUBSTRING function]
		fail(noFunction, "SUBSTRING needs a length, or FROM before its start")
	}
	if name == "substring" && p.take("from") {
		args = append(args, p.expression())
		if p.take("for") {
			args = append(args, p.expression())
		}
	}
	return args
}

func (p *parser) datePart() string {
	word := fold(p.next().text)
	for part, spellings := range dateParts {
		if among(word, spellings) {
			return part
		}
	}
	fail(badValue, `invalid datetime part "%s"`, word)
	return ""
}

// specialCall reads the rest of a call that has a syntax of its own, or the session's state as its value.
func (p *parser) specialCall(name string) string {
	switch name {
	case "extract":
		part, _, source, _ := p.datePart(), p.expect("from"), p.expression(), p.expect(")")
		return fmt.Sprintf("standin.extracted(extract(%s from %s), pg_typeof(%[2]s))", part, source)
	case "position":
		return join("position(", p.sum(), p.expect("in"), p.sum(), p.expect(")"))
	case "trim":
		sql := join("trim(", p.choice("both", "leading", "trailing"))
		if !p.at("from") {
			sql = join(sql, p.expression())
		}
		return join(sql, p.clause("from", p.expression), p.expect(")"))
	case "collate":
		return p.collate()
	case "decode":
		return p.decode()
	case "listagg":
		return p.listagg()
	case "pg_last_copy_count":
		return p.sessionValue(name, p.session.LastCopyCount)
	case "pg_last_copy_id":
		return p.sessionValue(name, p.session.LastCopyID)
	case "pg_last_query_id":
		return p.sessionValue(name, p.session.LastQueryID)
	}
	return ""
}

func (p *parser) sessionValue(name string, value int64) string {
	if p.procedure != nil {
		fail(notSupported, "the stand-in can't run %s in a procedure", name)
	}
	p.expect(")")
	return fmt.Sprintf("(%d)::int8", value)
}

// [DECODE function]
func (p *parser) decode() string {
	args := p.items(p.expression)
	p.expect(")")
	if len(args) < 3 {
		fail(noFunction, "function decode with %d arguments does not exist", len(args))
	}
	sql, rest := "case", args[1:]
	for ; len(rest) > 1; rest = rest[2:] {
		sql += fmt.Sprintf(" when (%s) is not distinct from (%s) then %s", args[0], rest[0], rest[1])
	}
	if len(rest) == 1 {
		sql += " else " + rest[0]
	}
	return sql + " end"
}

// [LISTAGG function]
func (p *parser) listagg() string {
	p.place("listagg", compute)
	distinct, value, delimiter, order := p.choice("distinct"), p.expression(), "''", ""
	if p.take(",") {
		delimiter = p.literal()
	}
	p.expect(")")
	if p.take("within group (") {
		order = p.orderBy()
		p.expect(")")
	}
	text := "(" + value + ")::text"
	if distinct != "" { // PostgreSQL wants the two spelt alike
		order = strings.Replace(order, value, text, 1)
	}
	return join("string_agg(", distinct, text, ",", delimiter, order, ")::varchar(65535)")
}

// [Window function syntax summary]
func (p *parser) window(f function) string {
	p.expect("over (")
	if p.block != nil {
		p.block.uncoupled, p.block.windowed = true, true
	}
	partition, order, frame := p.clause("partition by", func() string { return p.list(p.partitionTerm) }), p.orderBy(), ""
	if f.traits&ranking == 0 && order != "" {
		frame = p.clause("rows", p.frame)
		if frame == "" {
			fail(syntaxError, "Aggregate window functions with an ORDER BY clause require a frame clause")
		}
	} else if f.traits&ranking == 0 {
		frame = p.clause("rows", p.frame)
	}
	p.expect(")")
	return join(partition, order, frame)
}

func (p *parser) frame() string {
	bound := func() string {
		if fixed := p.choice("unbounded preceding", "unbounded following", "current row"); fixed != "" {
			return fixed
		}
		return fmt.Sprint(p.integer(), " ", p.expect("preceding", "following"))
	}
	if p.take("between") {
		return join("between", bound(), p.expect("and"), bound())
	}
	return bound()
}

// PostgreSQL has no IGNORE NULLS, but its aggregates skip them.
var nullSkippers = map[string]struct{ aggregate, frame string }{
	"first_value": {"first_known", ""},
	"last_value":  {"last_known", ""},
	"lag":         {"last_known", "rows between unbounded preceding and 1 preceding"},
	"lead":        {"first_known", "rows between 1 following and unbounded following"},
}

func (p *parser) ignoringNulls(name string, f function, args []string) string {
	s, ok := nullSkippers[name]
	if !ok || len(args) > 1 && args[1] != "1" {
		fail(notSupported, "IGNORE NULLS is not supported in this call of %s", name)
	}
	return fmt.Sprintf("standin.%s(%s) over (%s)", s.aggregate, args[0], join(p.window(f), s.frame))
}
