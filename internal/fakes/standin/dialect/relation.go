package dialect

import (
	"slices"
	"strings"
)

// The catalog and the system views. Each is a view of that name in the schema "standin".
const (
	catalogTables = " pg_class pg_class_info pg_namespace pg_attribute pg_attrdef pg_index pg_constraint pg_type" +
		" pg_description pg_proc pg_user pg_tables pg_views pg_table_def "
	informationSchema = " columns tables schemata table_constraints key_column_usage "
	systemViews       = " svv_columns svv_tables svv_redshift_columns svv_table_info svv_alter_table_recommendations" +
		" svv_transactions stv_slices stv_sessions stl_load_errors sys_load_error_detail sys_query_history" +
		" sys_session_history sys_procedure_messages "
)

type qualifiedName struct{ schema, name string }

func (q qualifiedName) String() string {
	if q.schema == "" {
		return Identifier(q.name)
	}
	return Identifier(q.schema) + "." + Identifier(q.name)
}

func (p *parser) qualifiedName() qualifiedName {
	q := qualifiedName{name: p.name()}
	if p.take(".") {
		q = qualifiedName{q.name, p.label()}
	}
	if q.schema == "standin" || q.schema == "pg_temp" {
		fail("3F000", `schema "%s" does not exist`, q.schema)
	}
	return q
}

// table reads the name of a user's table.
func (p *parser) table() qualifiedName {
	q := p.qualifiedName()
	if q.isSystem() {
		fail("42501", `permission denied: "%s" is a system catalog`, q.name)
	}
	p.use(q)
	return q
}

func (p *parser) tableText() string { return p.table().String() }

func (p *parser) use(q qualifiedName) {
	p.out.Tables = append(p.out.Tables, q.name)
	p.distributed = true
}

func (q qualifiedName) isSystem() bool {
	prefix, _, found := strings.Cut(q.name, "_")
	return q.schema == "pg_catalog" || q.schema == "information_schema" ||
		q.schema == "" && found && (among(prefix, " pg stl stv svl svv ") || among(q.name, systemViews))
}

// relation resolves a name that is read from.
func (p *parser) relation(q qualifiedName) string {
	if q.schema == "" && slices.Contains(p.ctes, q.name) {
		return q.String()
	}
	if !q.isSystem() {
		p.use(q)
		return q.String()
	}
	view := q.name
	switch {
	case q.schema == "information_schema" && among(q.name, informationSchema):
		view = "information_schema_" + q.name
		p.leaderOnly = "information_schema." + q.name
	case q.schema != "information_schema" && among(q.name, catalogTables):
	case q.schema != "information_schema" && among(q.name, systemViews):
		if p.session.Serverless && among(q.name[:3], " stl stv svl ") { // [Monitoring Serverless]
			fail("42501", "permission denied for relation %s", q.name)
		}
		p.distributed = true
	default:
		fail(noTable, `relation "%s" does not exist`, q.name)
	}
	p.out.System = append(p.out.System, view)
	return "standin." + view
}

// checkNodes refuses a statement that no one kind of node can run.
// [Leader node–only functions], [Compute node–only functions]
func (p *parser) checkNodes() {
	if p.leaderOnly != "" && p.distributed {
		fail(notSupported, "Specified types or functions (one per INFO message) not supported on Redshift tables: %s", p.leaderOnly)
	}
	if p.computeOnly != "" && !p.distributed {
		fail("XX000", "One or more of the used functions must be applied on at least one user created tables: %s", p.computeOnly)
	}
}

// block is one SELECT, UPDATE or DELETE, as far as correlated subqueries go.
type block struct {
	parent    *block
	tables    []string
	uses      []reference
	uncoupled bool // has a LIMIT or a window, which the planner can't decorrelate
	windowed  bool // has a window, or a subquery with one
}

// reference is a column's qualifier that is so many blocks away from its table.
type reference struct {
	table     string
	depth     int
	uncoupled bool
}

func (p *parser) enter() { p.block = &block{parent: p.block} }

// leave refuses the patterns of [Correlated subqueries] that qualified names reveal.
func (p *parser) leave() {
	b := p.block
	p.block = b.parent
	if b.windowed && b.parent != nil {
		b.parent.windowed = true
	}
	for _, r := range b.uses {
		switch {
		case slices.Contains(b.tables, r.table):
			if r.depth > 1 || r.uncoupled {
				fail(notSupported, "This type of correlated subquery pattern is not supported yet")
			}
		case b.parent != nil:
			b.parent.uses = append(b.parent.uses, reference{r.table, r.depth + 1, r.uncoupled || b.uncoupled || b.windowed})
		}
	}
}
